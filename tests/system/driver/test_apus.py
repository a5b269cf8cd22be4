"""An APU says that it is one, and its VRAM is the host's memory."""

import json
import os

import pytest

import harness

HOST_BYTES = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE")
DRM_HEADERS = f"-I{harness.BUILD}/src/driver"
BANK = "/sys/class/kfd/kfd/topology/nodes/1/mem_banks/0/properties"
# Prints DRM's flag for an APU. Then it allocates the bytes that its arguments give, as VRAM or as
# pinned memory in turn, and prints whether each worked.
ALLOCATE = r"""
#include <drm/amdgpu_drm.h>
#include <fcntl.h>
#include <linux/kfd_ioctl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>

int main(int count, char **words) {
    struct drm_amdgpu_info_device device = {0};
    struct drm_amdgpu_info query = {(__u64)&device, sizeof device, AMDGPU_INFO_DEV_INFO};
    int kfd = open("/dev/kfd", O_RDWR);
    unsigned id;
    if (ioctl(open("/dev/dri/renderD128", O_RDWR), DRM_IOCTL_AMDGPU_INFO, &query) ||
        fscanf(fopen("/sys/class/kfd/kfd/topology/nodes/1/gpu_id", "r"), "%u", &id) != 1)
        return 1;
    printf("%d", !!(device.ids_flags & AMDGPU_IDS_FLAGS_FUSION));
    for (int i = 1; i < count; i++) {
        struct kfd_ioctl_alloc_memory_of_gpu_args block = {
            .va_addr = (__u64)i << 42, .size = atoll(words[i]), .gpu_id = id,
            .flags = i % 2 ? KFD_IOC_ALLOC_MEM_FLAGS_VRAM : KFD_IOC_ALLOC_MEM_FLAGS_GTT};
        printf(" %s", ioctl(kfd, AMDKFD_IOC_ALLOC_MEMORY_OF_GPU, &block) ? "no" : "yes");
    }
}"""


def vram_bytes(*options):
    text = harness.run("cat", BANK, options=options).check().stdout
    return int(dict(map(str.split, text.splitlines()))["size_in_bytes"])


@pytest.mark.parametrize("gpus", [1, 4])
def test_apus_divide_half_of_the_hosts_memory(gpus):
    assert 0 <= HOST_BYTES // 2 // gpus - vram_bytes("--gpu", "gfx1103", "--gpus", gpus) < 1 << 20


def test_a_configuration_may_give_the_size_and_a_printed_one_does_not(tmp_path):
    assert vram_bytes("--gpu", "gfx1103", "--config", "ci") == 4 << 30
    printed = harness.execute([harness.WAVEJIT, "--gpu", "gfx1103", "--print-config"]).check()
    assert "local_mem_size" not in json.loads(printed.stdout)["vm"]["gpu"]["device"]
    (tmp_path / "apu.json").write_text(printed.stdout)
    assert vram_bytes("--config", tmp_path / "apu.json") == vram_bytes("--gpu", "gfx1103")


@pytest.mark.parametrize(
    ("gpu", "sizes", "answers"),
    [
        ("gfx1103", ("third", "limit", "third"), "1 yes no no"),
        ("gfx1103", ("page", "limit", "third"), "1 yes yes no"),
        ("gfx950", ("third", "limit", "third"), "0 yes yes yes"),
    ],
)
def test_vram_and_pinned_memory_draw_on_one_limit(gpu, sizes, answers):
    usable = HOST_BYTES - HOST_BYTES // 64  # As in Linux's amdgpu_amdkfd_gpuvm_init_mem_limits.
    limit = usable // 2 if usable < 3 << 30 else usable - (3 << 29)
    named = {"page": 4096, "third": HOST_BYTES // 3, "limit": limit - (1 << 20)}
    program = harness.build_host(harness.cached_text("allocate.c", ALLOCATE), DRM_HEADERS)
    result = harness.run(program, *(named[size] for size in sizes), options=["--gpu", gpu])
    assert result.check().stdout == answers

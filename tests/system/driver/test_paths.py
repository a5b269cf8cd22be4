"""The GPUs' part of /dev and /sys, through each way that programs have to reach it."""

import os
import sys
import textwrap
from pathlib import Path

import pytest

import harness

DEVICE = "/sys/devices/pci0000:c1/0000:c1:00.0"
ENTRIES = {
    "/dev": {"kfd", "dri"},
    "/sys/class": {"kfd", "drm"},
    "/sys/module": {"amdgpu"},
    "/sys/devices": {"pci0000:c1", "pci0000:c2"},
    "/sys/bus/pci/devices": {"0000:c1:00.0", "0000:c2:00.0"},
    "/sys/bus/pci/drivers": {"amdgpu"},
}
PRELUDE = f"""
import ctypes, glob, os, pathlib, stat, subprocess
libc = ctypes.CDLL(None)
device = "{DEVICE}"
def read(path):
    return pathlib.Path(path).read_text()
"""


def python(script, *options):
    program = PRELUDE + textwrap.dedent(script)
    return harness.run(sys.executable, "-c", program, options=options).check().stdout


def shell(hip, script, *options):
    result = hip.run("bash", "-ec", script, options=options).check()
    assert not result.stderr, result
    return result.stdout


def test_walks_agree_with_libcs_own_over_a_copy(hip, tmp_path):
    program = harness.build_host(Path(__file__).with_name("walks.c"), stack=hip.stack)
    topology = "/sys/class/kfd/kfd/topology"
    shell(hip, f"cp -r {topology} {tmp_path}", "--gpus", 2)
    expected = harness.execute([program, tmp_path / "topology"], stack=hip.stack).check().stdout
    actual = hip.run(program, topology, options=["--gpus", 2]).check().stdout
    assert "glob 4: /nodes/2/gpu_id" in expected
    assert sorted(actual.splitlines()) == sorted(expected.splitlines())


def test_walks_cross_from_the_hosts_folders_to_the_gpus(hip):
    program = harness.build_host(Path(__file__).with_name("walks.c"), stack=hip.stack)
    source = """
        names = []
        visit = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_char_p)(lambda at: names.append(at) or 0)
        physical = 1
        assert libc.nftw(b"/sys/class", visit, 8, physical) == 0
        assert {b"/sys/class/drm/card0", b"/sys/class/net/lo"} <= set(names)
    """
    python(source)
    assert " amdgpu 4\n" in hip.run(program, "/sys/module").check().stdout


@pytest.mark.parametrize("folder", ENTRIES)
def test_a_listing_has_the_hosts_entries_and_the_gpus(folder):
    script = f"""
        fd = os.open("{folder}", os.O_RDONLY)
        names = os.listdir("{folder}/")
        assert names == os.listdir(fd) == os.listdir(fd)
        for name in names:
            os.lstat(name, dir_fd=fd)
        print(*names)
    """
    names = python(script, "--gpus", 2).split()
    assert sorted(names) == sorted({*os.listdir(folder), *ENTRIES[folder]})


def test_every_spelling_of_a_path_names_one_file():
    python("""
        vendor = os.stat(device + "/vendor")
        for path in [
            "//sys///class/./drm/card0/device/vendor",
            "/sys/class/net/../drm/renderD128/../../vendor",
            "/sys/bus/pci/drivers/amdgpu/0000:c1:00.0/subsystem/devices/0000:c1:00.0/vendor",
            "/usr/../sys/dev/char/226:0/device/vendor",
            os.path.relpath(device + "/vendor"),
        ]:
            assert os.path.samestat(os.stat(path), vendor), path
        assert os.path.samefile("/dev/dri/../null", "/dev/null")
        assert os.path.samefile("/sys/class/kfd/kfd/../../..", "/sys/devices")
        for path in ["/dev/kfd/", "/dev/kfd/..", "/dev/dri/no/../card0", "/sys/no/../class/kfd"]:
            assert not os.path.exists(path), path
        libc.canonicalize_file_name.restype = ctypes.c_char_p
        assert libc.canonicalize_file_name(b"/sys/class/drm/card0/device") == device.encode()
        link = pathlib.Path("/dev/dri/by-path/pci-0000:c1:00.0-render")
        assert str(link.resolve()) == "/dev/dri/renderD128"
    """)


def test_the_working_directory_may_be_a_gpus():
    python("""
        os.chdir("/sys/class/drm/card0/device")
        assert os.getcwd() == os.readlink("/proc/self/cwd") == os.path.realpath(".") == device
        assert libc.getcwd(ctypes.create_string_buffer(64), len(device) + 1)
        assert not libc.getcwd(ctypes.create_string_buffer(64), len(device))
        assert read("vendor") == "0x1002\\n"
        printed = subprocess.check_output(["pwd", "-P"], cwd="driver")
        assert printed == b"/sys/bus/pci/drivers/amdgpu\\n"
        os.chdir("../..")
        assert os.getcwd() == "/sys/devices" and "system" in os.listdir()
        os.chdir("/dev")
        assert stat.S_ISCHR(os.fstat(os.open("kfd", os.O_RDWR)).st_mode)
    """)


def test_the_same_names_elsewhere_are_left_alone(tmp_path):
    (tmp_path / "dev" / "dri").mkdir(parents=True)
    python(f"""
        os.chdir("{tmp_path}")
        assert os.listdir("dev/dri") == os.listdir("dev/../dev/dri") == []
        assert glob.glob("dev/*") == ["dev/dri"]
    """)


def test_shell_tools(hip):
    script = """
        find /dev -name shm -prune -o -type c \\( -name kfd -o -name 'render*' \\) -print | sort
        find /sys/devices -name mec_fw_version
        ls -lR /sys/class/drm /dev/dri >/dev/null
        ls -l /dev | grep -c '^c.* kfd$'
        cd /sys/class && echo k*/kfd/topology/nodes/*
        cd -P drm/card0/device && pwd
        stat -f -c %T . /sys/class/kfd
    """
    assert shell(hip, script).splitlines() == [
        "/dev/dri/renderD128",
        "/dev/kfd",
        f"{DEVICE}/fw_version/mec_fw_version",
        "1",
        "kfd/kfd/topology/nodes/0 kfd/kfd/topology/nodes/1",
        DEVICE,
        "sysfs",
        "sysfs",
    ]


def test_a_walk_of_the_daemons_own_folder_stays_in_it(hip):
    script = 'cd "$WAVEJIT_DAEMON_DIR"; find . | sort; echo =; env -u LD_PRELOAD find . | sort'
    preloaded, plain = shell(hip, script).split("=\n")
    assert "/gpu_id" in plain and preloaded == plain


def test_lspci_lists_the_gpus():
    harness.install("debian13", "pciutils")
    result = harness.run("lspci", "-nvx", "-d", "1002:", stack="debian13").check()
    assert "c1:00.0 0380: 1002:740f (rev 02)" in result.stdout
    assert "Kernel driver in use: amdgpu" in result.stdout
    assert "00: 02 10 0f 74 06 00 00 00 02 00 80 03" in result.stdout


def test_no_setting_can_be_changed():
    python("""
        try:
            open(device + "/current_compute_partition", "w")
        except PermissionError:
            assert read(device + "/current_compute_partition") == "SPX\\n"
        else:
            assert False
    """)


@pytest.mark.parametrize(("gpu", "least"), [("gfx942", 177), ("gfx950", 24)])
def test_firmware_suits_rccl_and_leaves_scratch_to_the_queue(gpu, least):
    """RCCL 7.2 wants `least` of sysfs. Given that by KFD, ROCr would reclaim scratch in use."""
    script = """
        print(int(read(device + "/fw_version/mec_fw_version"), 16))
        words = read("/sys/class/kfd/kfd/topology/nodes/1/properties").split()
        print(words[words.index("fw_version") + 1])
    """
    in_sysfs, in_kfd = map(int, python(script, "--gpu", gpu).split())
    assert in_kfd < least <= in_sysfs


def test_the_files_that_smi_needs():
    script = """
        nodes = glob.glob("/sys/class/kfd/kfd/topology/nodes/*/p2p_links")
        assert len(nodes) == 4
        assert read(device + "/xgmi_num_hops") == "00 01 01 \\n"
        assert os.path.realpath(device + "/xgmi_hive_info/node3").endswith("c3:00.0")
        assert read(device + "/hwmon/hwmon0/freq1_input") == "1700000000\\n"
        assert not glob.glob(device + "/hwmon/*/temp*")
        assert read(device + "/local_cpulist") == read("/sys/devices/system/cpu/possible")
        assert int(read(device + "/local_cpus").replace(",", ""), 16) & 1
    """
    python(script, "--gpus", 3)


BUSY = r"""
#include <hip/hip_runtime.h>
#include <cstdio>
__global__ void spin(volatile int *flags) {
    for (flags[0] = 1; !flags[1];) {
    }
}
int main() {
    const char *show = "cd /sys/class/drm; cat card?/device/gpu_busy_percent";
    volatile int *flags;
    if (hipSetDevice(1) || hipHostMalloc((void **)&flags, 8) || system(show))
        return 1;
    spin<<<1, 1>>>(flags);
    while (!flags[0]) {
    }
    int failed = system(show);
    flags[1] = 1;
    return hipDeviceSynchronize() || failed;
}
"""


def test_a_gpu_is_busy_while_it_runs_a_kernel(hip):
    result = hip.run(hip.build(BUSY, "-O3"), options=["--gpus", 2]).check()
    assert result.stdout.split() == ["0", "0", "0", "100"]

"""What programs and tools see of several GPUs."""

import json
import re
from pathlib import Path

import pytest

import harness

LIST_GPUS = r"""
#include <hip/hip_runtime.h>
#include <cstdio>
__global__ void mark(int *out, int value) { *out = value; }
int main() {
    int count = 0, *device, value;
    char address[32];
    (void)hipGetDeviceCount(&count);
    for (int gpu = 0; gpu < count; gpu++) {
        if (hipSetDevice(gpu) || hipMalloc(&device, 4) || hipDeviceGetPCIBusId(address, 32, gpu))
            return 1;
        mark<<<1, 1>>>(device, gpu + 1);
        if (hipMemcpy(&value, device, 4, hipMemcpyDeviceToHost) || value != gpu + 1)
            return 1;
        puts(address);
    }
}
"""


@pytest.mark.parametrize(
    ("env", "gpus"),
    [
        ({"HIP_VISIBLE_DEVICES": "3,1"}, [3, 1]),
        ({"ROCR_VISIBLE_DEVICES": "2"}, [2]),
        ({"ROCR_VISIBLE_DEVICES": "1,2,3", "HIP_VISIBLE_DEVICES": "2"}, [3]),
    ],
)
def test_visible_devices(hip, env, gpus):
    result = hip.run(hip.build(LIST_GPUS), options=["--gpus", 4], env=env).check()
    assert result.stdout.split() == [f"0000:{0xC1 + gpu:02x}:00.0" for gpu in gpus]


def test_rocm_smi_shows_the_gpus_their_links_and_their_use(hip):
    stack = "debian13" if hip.stack == "host" else hip.stack
    harness.install(stack, "rocm-smi", "procps")
    script = (
        "import os, subprocess, kfd; kfd.allocate(kfd.open_device(), 6 << 20); print(os.getpid());"
        "smi = lambda flags: subprocess.run(['rocm-smi', *flags.split()], check=True);"
        "smi('--showuniqueid --showmeminfo vram --json'); smi('--showtopotype'); smi('--showpids')"
    )
    env = {"PYTHONPATH": str(Path(__file__).parent)}
    result = harness.run("python3", "-uc", script, options=["--gpus", 8], env=env, stack=stack)
    pid, report, rest = result.check().stdout.split("\n", 2)
    cards = list(json.loads(report).values())
    assert len({card["Unique ID"] for card in cards}) == 8
    assert [int(card["VRAM Total Used Memory (B)"]) for card in cards] == [6 << 20] + [0] * 7
    assert rest.count("XGMI") == 8 * 7
    assert re.search(rf"^{pid}\s+python3\s+1\s+{6 << 20}\s", rest, re.MULTILINE), result

"""overruns of one element, planted in kernels of CuPy, JAX and PyTorch"""

import json
import tempfile
from functools import partial
from pathlib import Path

import clients
import harness
import slim_torch
from conformance import Case, client_scripts
from pytorch import build

STACKS = ("rocm7",)
SCRIPT = clients.SCRIPTS / "planted_overrun.py"
EXTENSION = """#include <hip/hip_runtime.h>
__global__ void planted(float *out, int count) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        out[i] = 1;
}
extern "C" void fill(float *out, int count) { planted<<<4, 256>>>(out, count); }
"""


def with_wheels(prepare, stack, arguments, options, timeout):
    env = client_scripts.environment(prepare(stack))
    command = "python3", SCRIPT, *arguments
    return harness.run(*command, options=options, env=env, timeout=timeout, stack=stack)


def with_torch(stack, arguments, options, timeout):
    extension = harness.build_hip_text(EXTENSION, "-O2", "-g", "-shared", "-fPIC", stack=stack)
    with slim_torch.loading(build):
        command = build.commands() / "python", SCRIPT, *arguments, extension
        return slim_torch.run(*command, gpus=1, options=options, timeout=timeout)


FRAMEWORKS = {
    "cupy": ("CuPy", partial(with_wheels, clients.cupy)),
    "jax": ("XLA", partial(with_wheels, clients.jax)),
    "torch": ("PyTorch", with_torch),
}


def watch(stack, framework, extra, pools, timeout):
    with tempfile.TemporaryDirectory(dir=harness.BUILD) as folder:
        path = Path(folder) / "report.json"
        options = ["--check", "all", "--report-json", path, *["--no-pools"] * (pools == "off")]
        result = FRAMEWORKS[framework][1](stack, [framework, extra, pools], options, timeout)
        assert "the sum is 1000.0\n" in result.stdout, result
        return result, json.loads(path.read_text())["findings"]


def check(stack, framework, timeout):
    result, findings = watch(stack, framework, 1, "off", timeout)
    assert [each["kind"] for each in findings] == ["out-of-bounds"], result
    assert "0 bytes after an allocation of 4000 bytes" in findings[0]["message"], result
    (side,) = findings[0]["sides"]
    functions = [frame["function"] for call in side["launch"] for frame in call.get("frames", ())]
    assert "planted" in side["kernel"] and f"{framework}_sum" in functions, result
    hint = f"{FRAMEWORKS[framework][0]} seems to use a pool"
    for pools in "off", "on":
        result, findings = watch(stack, framework, 0, pools, timeout)
        assert (result.returncode, findings) == (0, []), result
        assert (hint in result.stderr) == (pools == "on"), result


def cases(stack, _seed):
    return [Case(name, partial(check, stack, name), 600) for name in FRAMEWORKS]

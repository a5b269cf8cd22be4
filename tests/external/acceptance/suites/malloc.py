"""AMD's hipMallocConcurrency.cpp. Its byte-exact hipMemGetInfo checks hold only on ROCm 5.2."""

import re
from functools import partial

import harness
from acceptance import Case

STACKS = ("host",)

# Each case, with the GPUs that must report a validated kernel. Cases 5 and 6 pass with no GPU.
CASES = {
    "ArgValidation": [],
    "LoopRegression_AllocFreeCycle": [0],
    "LoopRegression_AllocPool": [0],
    "Child_Concurrency_DefaultGpu": [0, 0],
    "Child_Concurrency_MultiGpu": [0, 1],
    "MultiThreaded_MultiGpu": [0, 1],
}


def build(folder, stack):
    return harness.build_hip(folder / "hipMallocConcurrency.cpp", "-O2", "-w", stack=stack)


def run_case(folder, stack, number, gpus):
    program = build(folder, stack)
    wavejit = [harness.WAVEJIT, "--gpus", 2, "--", program, "--tests", number]
    command = ["prlimit", "--nofile=1024", *wavejit]
    result = harness.execute(command, timeout=600, stack=stack).check()
    assert "PASSED" in result.stdout.splitlines(), result
    validated = sorted(map(int, re.findall(r"Validation PASSED for gpu (\d+)", result.stdout)))
    assert validated == gpus, f"GPUs {validated} validated a kernel, not {gpus}: {result}"


def cases(folder, stack):
    return [
        Case(name, partial(run_case, folder, stack, number, gpus))
        for number, (name, gpus) in enumerate(CASES.items(), start=1)
    ]

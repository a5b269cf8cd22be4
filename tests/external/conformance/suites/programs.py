"""the project's HIP programs on every target, each built by a stack that knows it"""

import functools

import harness
from conformance import Case

STACKS = ("host",)
COMPILERS = {gpu: chip.oldest_stack for gpu, chip in harness.TARGETS.chips.items()}
COMPILERS["gfx942"] = "rocm7"


def check(gpu, level, timeout):
    # Unoptimised, LLVM 17 reloads registers before it restores EXEC, so even blockDim.y is wrong.
    stack = "rocm7" if (COMPILERS[gpu], level) == ("debian13", "O0") else COMPILERS[gpu]
    command = [harness.CHECKOUT / "dev", "test", "tests/system/test_hip.py", "--every-program"]
    command += harness.COMMON_OPTIONS
    command += ["--gpu", gpu, "--stack", stack, "-k", f"test_program and {level}"]
    print(
        f"{gpu} -{level}:",
        harness.execute(command, timeout=timeout).check().stdout.splitlines()[-1],
    )


def cases(_stack, _seed):
    for level in ("O3", "O0"):
        for gpu in COMPILERS:
            yield Case(f"{gpu} -{level}", functools.partial(check, gpu, level), seconds=3600)

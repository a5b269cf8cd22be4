"""llama.cpp's test-backend-ops, which compares its HIP back end with its CPU one"""

import re
from functools import partial

import harness
from conformance import Case

STACKS = ("rocm7",)
PROGRAM = "/usr/libexec/x86_64-linux-gnu/llama.cpp-tests/test-backend-ops"
GPU = "gfx1100"


def run(stack, *arguments, timeout):
    return harness.run(PROGRAM, *arguments, options=["--gpu", GPU], timeout=timeout, stack=stack)


def check(stack, operation, timeout):
    result = run(stack, "-b", "ROCm0", "-o", operation, timeout=timeout).check()
    passed, total = map(int, re.search(r"(\d+)/(\d+) tests passed", result.stdout).groups())
    assert passed == total > 0, result


def cases(stack, _seed):
    """One for each operation that the back end supports."""
    harness.install(stack, "libggml0-backend-hip", "llama.cpp-tests", rocm=False)
    table = run(stack, "support", "-b", "ROCm0", timeout=1200).check().stdout
    supported = re.findall(r"^ +(\w+)\(.*\): \S*SUPPORTED", table, re.MULTILINE)
    for operation in sorted(set(supported)):
        yield Case(f"{operation}, {GPU}", partial(check, stack, operation), seconds=1200)

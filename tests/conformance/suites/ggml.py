"""llama.cpp's test-backend-ops, which compares its HIP back end with its CPU one"""

import re
from collections import Counter
from functools import partial

import harness
from conformance import Case

STACKS = ("rocm7",)
PROGRAM = "/usr/libexec/x86_64-linux-gnu/llama.cpp-tests/test-backend-ops"
GPU = "gfx1100"
MOST_AT_ONCE = 2400


def run(stack, *arguments, timeout):
    return harness.run(PROGRAM, *arguments, options=["--gpu", GPU], timeout=timeout, stack=stack)


def check(stack, selection, count, timeout):
    result = run(stack, "-b", "ROCm0", *selection, timeout=timeout).check()
    passed, total = map(int, re.search(r"(\d+)/(\d+) tests passed", result.stdout).groups())
    assert passed == total >= count, result


def selections(supported):
    """Gives a name, the program's options and how many tests they choose."""
    totals = Counter(operation for operation, _ in supported)
    parts = Counter((name, first * (totals[name] > MOST_AT_ONCE)) for name, first in supported)
    for (operation, first), count in sorted(parts.items()):
        only = ("-p", f"^{re.escape(first)},") if first else ()
        yield f"{operation} {first}".strip(), ("-o", operation, *only), count


def cases(stack, _seed):
    """One for each operation that the back end supports, or for each value of its first field."""
    harness.install(stack, "libggml0-backend-hip", "llama.cpp-tests", rocm=False)
    table = run(stack, "support", "-b", "ROCm0", timeout=1200).check().stdout
    supported = re.findall(r"^ +(\w+)\(([^,]*).*\): \S*SUPPORTED", table, re.MULTILINE)
    for name, selection, count in selections(supported):
        case = partial(check, stack, selection, count)
        yield Case(f"{name} ({count} tests), {GPU}", case, seconds=2400)

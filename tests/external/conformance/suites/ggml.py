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
# Each of these runs alone. One takes up to 17 GB, and llama.cpp keeps what the last one took.
HUGE = r",n=\d{7}"


def run(stack, *arguments, timeout):
    return harness.run(PROGRAM, *arguments, options=["--gpu", GPU], timeout=timeout, stack=stack)


def check(stack, selection, count, timeout):
    result = run(stack, "-b", "ROCm0", *selection, timeout=timeout).check()
    passed, total = map(int, re.search(r"(\d+)/(\d+) tests passed", result.stdout).groups())
    assert passed == total >= count, result


def selections(supported):
    """Gives an operation, a name, a pattern for the tests' fields, and how many tests have it."""
    totals = Counter(operation for operation, _ in supported)
    parts = Counter()
    for operation, fields in supported:
        first = fields.partition(",")[0] + "," if totals[operation] > MOST_AT_ONCE else ""
        if re.search(HUGE, fields):
            parts[operation, fields, f"^{re.escape(fields)}$"] += 1
        else:
            parts[operation, first.rstrip(","), f"^(?!.*{HUGE}){re.escape(first)}"] += 1
    return [(*part, count) for part, count in sorted(parts.items())]


def cases(stack, _seed):
    """One for each operation that the back end supports, or for each value of its first field."""
    harness.install(stack, "libggml0-backend-hip", "llama.cpp-tests", rocm=False)
    table = run(stack, "support", "-b", "ROCm0", timeout=1200).check().stdout
    supported = re.findall(r"^ +(\w+)\((.*)\): \S*SUPPORTED", table, re.MULTILINE)
    for operation, name, pattern, count in selections(supported):
        case = partial(check, stack, ("-o", operation, "-p", pattern), count)
        yield Case(f"{operation} {name}".strip() + f" ({count} tests), {GPU}", case, seconds=2400)

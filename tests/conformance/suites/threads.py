"""the unit tests of the scheduler and the driver, under ThreadSanitizer"""

import functools

import harness
from conformance import Case

STACKS = ("host",)
FOLDERS = ("base", "driver", "gpu")
STRICT = {"TSAN_OPTIONS": "halt_on_error=1 die_after_fork=0"}


def unit_test(target, timeout):
    program = harness.build_native(target, "thread") / "tests" / "unit" / target
    harness.execute([program], env=STRICT, timeout=timeout).check()


def cases(_stack, _seed):
    for folder in FOLDERS:
        for source in sorted(harness.CHECKOUT.glob(f"tests/unit/{folder}/*_test.c")):
            target = f"{folder}_{source.stem}"
            yield Case(target, functools.partial(unit_test, target))

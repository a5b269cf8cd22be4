"""every instruction of every target against its independent answer, on all paths of the engine"""

import re

import harness
from conformance import Case

STACKS = ("host",)


def dev(*arguments, timeout=1800):
    return harness.execute([harness.CHECKOUT / "dev", *arguments], timeout=timeout).check().stdout


def case(name, *arguments):
    return Case(name, lambda timeout: dev(*arguments, timeout=timeout), seconds=1800)


def cases(_stack, seed):
    for gpu in harness.GPUS:
        options = "--gpu", gpu, "--seed", seed
        listing = dev("test", "tests/instructions", "--collect-only", "--verbosity=-1", *options)
        families = re.findall(r"^(\S+::test_family\[(\S+)\])$", listing, re.MULTILINE)
        assert families, listing
        for test, label in families:
            yield case(label, "test", test, *options)
        others = "not (test_family or test_sample_of_other_target)"
        yield case(f"{gpu}-kernels-{seed}", "test", "tests/instructions", "-k", others, *options)
    for gpu in ("gfx908", "gfx90a", "gfx942"):
        test = "tests/instructions/against_mmasim.py"
        yield case(f"{gpu}-mmasim-{seed}", "test", test, "--gpu", gpu, "--seed", seed)
    yield case("table of coverage", "coverage", "--check")

"""RCCL's collectives over each transport, its own tests, and a cluster"""

import itertools
import random
import re

import harness
import rccl
from conformance import Case

STACKS = ("debian13", "rocm7")
SIZES = {"to 1 MiB": (4, 100, 4096, 65540, 1 << 20), "to 64 MiB": (5000004, 64 << 20)}
UNIT_TESTS = "/usr/libexec/rocm/librccl1-tests/UnitTests"


def collectives(stack, name, *arguments, **options):
    def run(timeout):
        rccl.check_collectives(stack, *arguments, timeout=timeout, **options)

    return Case(name, run, seconds=900)


def matrix(stack):
    for sizes, gpus, transport, protocol, layout in itertools.product(
        SIZES, (2, 4, 8), rccl.TRANSPORTS, ("Simple", "LL"), rccl.LAYOUTS
    ):
        name = f"{gpus} GPUs, {transport}, {protocol}, {rccl.LAYOUTS[layout]}, {sizes}"
        arguments = gpus, layout, transport, SIZES[sizes]
        yield collectives(stack, name, *arguments, protocol=protocol, options=["--threads", 1])


def variations(stack):
    """With RCCL's own choice of protocol."""
    sizes = (*SIZES["to 1 MiB"], 5000004)
    for gpus in (2, 3, 8):
        name = f"{gpus} GPUs, two threads"
        yield collectives(stack, name, gpus, "each", "peer", sizes, options=["--threads", 2])
    options = ["--engine", "interpreter"]
    yield collectives(stack, "2 GPUs, interpreted", 2, "each", "peer", sizes, options=options)
    if stack == "rocm7":
        env = {"HSA_ENABLE_IPC_MODE_LEGACY": "1"}
        yield collectives(stack, "2 GPUs, legacy IPC", 2, "each", "peer", sizes, env=env)
        # On these RCCL refuses to start unless sysfs shows recent firmware.
        for gpu, layout in itertools.product(("gfx942", "gfx950"), rccl.LAYOUTS):
            name = f"2 GPUs, {gpu}, {rccl.LAYOUTS[layout]}"
            yield collectives(stack, name, 2, layout, "peer", sizes, gpu=gpu)


def unit_test(stack, test, gpus, layout):
    def run(timeout):
        env = {
            **harness.RCCL_ON_LOOPBACK,
            "UT_MIN_GPUS": str(gpus),
            "UT_MAX_GPUS": str(gpus),
            "UT_PROCESS_MASK": {"one": "1", "each": "2"}[layout],
        }
        result = harness.run(
            UNIT_TESTS,
            f"--gtest_filter={test}",
            options=["--gpus", gpus],
            env=env,
            timeout=timeout,
            stack=stack,
        ).check()
        assert "[  PASSED  ] 1 test." in result.stdout, result
        assert re.search(r"Total executed cases: [1-9]", result.stdout), result

    return Case(f"librccl1-tests {test}, {gpus} GPUs, {rccl.LAYOUTS[layout]}", run, seconds=900)


def unit_tests(stack, seed):
    harness.install(stack, "librccl1-tests")
    listing = harness.run(UNIT_TESTS, "--gtest_list_tests", stack=stack).check().stdout
    tests = [
        group + name
        for group, names in re.findall(r"^(\w+\.)\n((?:  \w+\n)+)", listing, re.MULTILINE)
        for name in names.split()
        if not name.startswith("DISABLED")
    ]
    chance = random.Random(seed)
    for test in chance.sample(tests, len(tests)):
        yield unit_test(stack, test, chance.choice((2, 3, 4)), chance.choice(list(rccl.LAYOUTS)))


def cases(stack, seed):
    rccl.build_collectives(stack)
    yield Case("two hosts under mpirun", lambda timeout: rccl.check_cluster(stack, timeout))
    yield from variations(stack)
    if stack == "debian13":
        yield from unit_tests(stack, seed)
    yield from matrix(stack)

"""racy kernels and litmus tests on every target and path, against the stated schedule"""

import harness
from conformance.suites.instructions import case

STACKS = ("host",)
BATCHES, ROUNDS = 10, 10


def cases(_stack, seed):
    for gpu in harness.GPUS:
        yield case(f"{gpu} litmus", "test", "tests/instructions/test_ordering.py", "--gpu", gpu)
    for batch in range(BATCHES):
        first = (seed * BATCHES + batch) * ROUNDS
        for gpu in harness.GPUS:
            options = "--gpu", gpu, "--seed", first, "--rounds", ROUNDS, "-k", "not other_target"
            name = f"{gpu}, seeds {first} to {first + ROUNDS - 1}"
            yield case(name, "test", "tests/instructions/test_in_step.py", *options)

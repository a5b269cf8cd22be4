"""Random HIP kernels, compared with the same source on the host."""

from pathlib import Path

import harness
from random_programs import generator

RUNNER = Path(__file__).with_name("runner.h")
ENGINES = ("interpreter", "jit")
CHECKS_PER_KERNEL = 6


def check(numbers, level, gpu, stack, timeout=300, engines=ENGINES):
    text = f'#include "{RUNNER}"\n#pragma clang diagnostic ignored "-Weverything"\n'
    program = harness.build_hip_text(text + generator.program(numbers), level, gpu=gpu, stack=stack)
    for engine in engines:
        options = ["--gpu", gpu, "--engine", engine]
        result = harness.run(program, options=options, stack=stack, timeout=timeout).check()
        assert int(result.stdout.split()[-4]) >= CHECKS_PER_KERNEL * len(numbers), result

"""Random HIP kernels, compared with the same source on the host."""

from pathlib import Path

import harness
from random_programs import generator

RUNNER = Path(__file__).with_name("runner.h")
CHECKS_PER_KERNEL = 6


def build_text(text, level, gpu, stack):
    start = f'#include "{RUNNER}"\n#pragma clang diagnostic ignored "-Weverything"\n'
    # HIP 7 refuses a partial workgroup unless the kernel was built to allow one.
    flags = ["-fno-offload-uniform-block"] if stack == "rocm7" else []
    return harness.build_hip_text(start + text, level, *flags, gpu=gpu, stack=stack)


def build(numbers, level, gpu, stack):
    return build_text(generator.program(numbers), level, gpu, stack)


def run(text, level, gpu, stack, engine, timeout):
    program, env = build_text(text, level, gpu, stack), harness.ENGINES[engine]
    return harness.run(program, options=["--gpu", gpu], env=env, stack=stack, timeout=timeout)


def check(numbers, level, gpu, stack, timeout=300, engines=harness.ENGINES):
    for engine in engines:
        result = run(generator.program(numbers), level, gpu, stack, engine, timeout).check()
        assert int(result.stdout.split()[-4]) >= CHECKS_PER_KERNEL * len(numbers), result

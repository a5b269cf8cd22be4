"""over 500 random kernels on all targets, against the host and the interpreter"""

import os
from concurrent.futures import ThreadPoolExecutor

import random_programs
from card import ON_CARD, ON_CPU, Case, Part
from conformance.suites import random as suite

STACK = "rocm7"
# Each target once at each level.
PROGRAMS = len(suite.COMPILERS) * len(suite.LEVELS)


def make(_options):
    part = Part(share=0.95)
    # The driver takes about a minute for each kernel that is not optimised.
    wanted = [
        (numbers[:1] if level == "-O0" else numbers, level, gpu)
        for numbers, level, gpu in list(suite.programs(STACK, seed=1))[:PROGRAMS]
    ]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        built = pool.map(lambda each: random_programs.build(*each, STACK), wanted)
        for (numbers, level, gpu), path in zip(wanted, built, strict=True):
            part.files[str(numbers[0])] = path
            program = ["--gpu", gpu, "--", f"random/{numbers[0]}"]
            name = f"all {gpu} {level}, kernels {numbers[0]} to {numbers[-1]}"
            reference = [*ON_CPU, "--engine", "interpreter", *program]
            part.cases.append(
                Case(name, STACK, [*ON_CARD, *program], r"^digest \w+$", reference=reference)
            )
    return part

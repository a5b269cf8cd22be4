"""200 random kernels and launches for each target, on each engine, against the host"""

import functools

import harness
import random_programs
from conformance import Case
from conformance.suites.programs import COMPILERS

STACKS = ("rocm7", "debian13", "host")
LEVELS = ("-O3", "-O1", "-O2", "-Os", "-O0")
PROGRAMS = 2 * len(COMPILERS) * len(LEVELS)
KERNELS = 20


def programs(stack, seed):
    gpus = [gpu for gpu, oldest in COMPILERS.items() if oldest in STACKS[STACKS.index(stack) :]]
    for index in range(PROGRAMS):
        gpu, level = gpus[index % len(gpus)], LEVELS[index // len(gpus) % len(LEVELS)]
        first = (seed * PROGRAMS + index) * KERNELS
        yield range(first, first + KERNELS), level, gpu


def cases(stack, seed):
    for numbers, level, gpu in programs(stack, seed):
        run = functools.partial(random_programs.check, numbers, level, gpu, stack)
        for engine in harness.ENGINES:
            name = f"{gpu} {level}, kernels {numbers[0]} to {numbers[-1]}, {engine}"
            yield Case(name, functools.partial(run, engines=[engine]))

"""2,100 random kernels and launches over all targets, on both engines, against the host"""

import functools

import harness
import random_programs
from conformance import Case

STACKS = ("rocm7", "debian13", "host")
GPUS = {
    "rocm7": ("gfx90a", "gfx1100", "gfx942", "gfx1201", "gfx1030", "gfx950", "gfx908"),
    "debian13": ("gfx90a", "gfx1100", "gfx1030", "gfx908"),
    "host": ("gfx90a", "gfx1030", "gfx908"),
}
LEVELS = ("-O3", "-O1", "-O2", "-Os", "-O0")
PROGRAMS = 105  # Three for each of seven targets at each level.
KERNELS = 20


def cases(stack, seed):
    for index in range(PROGRAMS):
        gpu, level = GPUS[stack][index % len(GPUS[stack])], LEVELS[index % len(LEVELS)]
        first = (seed * PROGRAMS + index) * KERNELS
        numbers = range(first, first + KERNELS)
        run = functools.partial(random_programs.check, numbers, level, gpu, stack)
        for engine in harness.ENGINES:
            name = f"{gpu} {level}, kernels {first} to {numbers[-1]}, {engine}"
            yield Case(name, functools.partial(run, engines=[engine]))

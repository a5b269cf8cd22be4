"""the project's HIP programs, on four targets"""

import os
from concurrent.futures import ThreadPoolExecutor

import hip_programs
from card import ON_CARD, Case, Part

BUILDS = (
    ("gfx90a", "host", "-O3"),
    ("gfx90a", "host", "-O0"),
    ("gfx1030", "host", "-O3"),
    ("gfx942", "rocm7", "-O3"),
    ("gfx1100", "rocm7", "-O3"),
)


def make(_options):
    part = Part(share=0.95)
    wanted = [
        (name, gpu, stack, level)
        for gpu, stack, level in BUILDS
        for name in hip_programs.names(stack)
        if hip_programs.suits(name, gpu)
    ]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        built = pool.map(lambda each: hip_programs.build(*each), wanted)
        for (name, gpu, stack, level), paths in zip(wanted, built, strict=True):
            files = {f"{name}/{gpu}{level}.{number}": path for number, path in enumerate(paths)}
            options = ["--gpu", gpu, *hip_programs.directive(name, "wavejit")]
            command = [*ON_CARD, *options, "--", *(f"programs/{place}" for place in files)]
            part.files |= files
            part.cases.append(Case(f"{gpu}{level} {name}", stack, command, hip_programs.PASSED))
    return part

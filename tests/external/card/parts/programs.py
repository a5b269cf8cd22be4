"""the project's HIP programs, on four targets"""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import harness
import hip_programs
from card import ON_CARD, Case, Part, runtime

BUILDS = (
    ("gfx90a", "host", "-O3"),
    ("gfx90a", "host", "-O0"),
    ("gfx1030", "host", "-O3"),
    ("gfx942", "rocm7", "-O3"),
    ("gfx1100", "rocm7", "-O3"),
)


# It fills the emulated GPU, which may be larger than the card.
OPTIONS = {"vram_limits": ["--config", "programs/modest.json"]}


def build(*choice):
    """The newest libm has new versions of its symbols, which the other machine may lack."""
    paths = hip_programs.build(*choice)
    if b"GLIBC_2.4" not in paths[0].read_bytes():
        return paths
    older = harness.cache_entry("libm.so", [])
    older.parent.mkdir(parents=True, exist_ok=True)
    if not older.exists():
        shutil.copy(runtime.inside("host", f"{runtime.FOLDER}/libm.so.6"), older)
    return hip_programs.build(*choice, f"-L{older.parent}", "-Wl,--allow-shlib-undefined")


def make(_options):
    part = Part({"modest.json": hip_programs.FOLDER.parent / "cuda" / "modest.json"}, share=0.95)
    wanted = [
        (name, gpu, stack, level)
        for gpu, stack, level in BUILDS
        for name in hip_programs.names(stack)
        if hip_programs.suits(name, gpu)
    ]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        built = pool.map(lambda each: build(*each), wanted)
        for (name, gpu, stack, level), paths in zip(wanted, built, strict=True):
            files = {f"{name}/{gpu}{level}.{number}": path for number, path in enumerate(paths)}
            options = ["--gpu", gpu, *hip_programs.directive(name, "wavejit")]
            options += OPTIONS.get(name, [])
            command = [*ON_CARD, *options, "--", *(f"programs/{place}" for place in files)]
            part.files |= files
            part.cases.append(Case(f"{gpu}{level} {name}", stack, command, hip_programs.PASSED))
    return part

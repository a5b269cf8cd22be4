"""the OpenCL workloads on the newer targets, against gfx90a"""

import shutil
from collections.abc import Iterator

import harness
from bench import RESULTS, Figure, readings, save
from bench.comparison import BASELINE, against_baseline
from bench.platforms import on_wavejit, opencl_program

STACK = "rocm7"
OTHERS = ("gfx942", "gfx1100", "gfx1201")
ROUNDS = 2


def measure() -> Iterator[Figure]:
    harness.install(STACK, "rocm-opencl-icd", "ocl-icd-libopencl1", "libgomp1")
    # The program keeps its code objects under its own name, and these come from another compiler.
    program = shutil.copy(opencl_program(), RESULTS / f"opencl.{STACK}")
    seconds: dict[str, dict[str, float]] = {gpu: {} for gpu in (BASELINE, *OTHERS)}
    for _ in range(ROUNDS):
        for gpu, least in seconds.items():
            result = on_wavejit(program, options=["--gpu", gpu, "--engine", "jit"], stack=STACK)
            for name, time in readings(result).items():
                least[name] = min(time, least.get(name, time))
            del least["launch"]
    save("targets", seconds)
    yield from against_baseline(seconds)

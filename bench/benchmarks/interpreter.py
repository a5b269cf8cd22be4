"""millions of wave64 vector instructions a second, on one worker thread"""

import os
from collections.abc import Iterator

import harness
from bench import Figure, has_avx512, program, readings
from bench.disassembly import vector_instructions_per_iteration

KERNELS = ("polynomial", "doubles", "hash", "selects", "gravity")


def measure() -> Iterator[Figure]:
    arithmetic = program("arithmetic")
    widest = os.environ.get("WAVEJIT_SIMD", "auto") in ("auto", "avx512")
    target = 100 if widest and has_avx512() else 50
    for kernel in KERNELS:
        count = vector_instructions_per_iteration(arithmetic, kernel)
        engine = {"WAVEJIT_ENGINE": "interpreter"}
        run = readings(harness.run(arithmetic, kernel, options=["--threads", 1], env=engine))
        rate = count * run["wave_iterations"] / run["seconds"] / 1e6
        yield Figure(f"{kernel} ({count} in its loop)", rate, "M/s", target)

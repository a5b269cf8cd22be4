"""Runs an OpenCL program on wavejit or on PoCL, with the same cores."""

import os
from collections.abc import Sequence
from pathlib import Path

import harness
from bench import RESULTS
from bench.native import STACK, build

# pocl-opencl-icd conflicts with rocm-opencl-icd, and only names this library.
PACKAGES = ("rocm-opencl-icd", "libpocl2t64", "ocl-icd-opencl-dev")
AMD_OPENCL = {"OCL_ICD_VENDORS": "libamdocl64.so"}
THREADS = str(len(os.sched_getaffinity(0)))
TIMEOUT = 900


def opencl_program() -> Path:
    harness.install(STACK, *PACKAGES)
    folder = Path(__file__).parent / "opencl"
    flags = [f"-Wa,-I{folder}", "-lOpenCL", "-lm"]
    return build("opencl", sorted(folder.glob("*.c")), flags, sorted(folder.glob("workloads/*.c")))


def on_wavejit(
    *command: harness.Argument,
    options: Sequence[harness.Argument] = (),
    timeout: float = TIMEOUT,
    stack: str = STACK,
) -> harness.Result:
    env = {**AMD_OPENCL, "WAVEJIT_THREADS": THREADS}
    return harness.run(*command, options=options, env=env, stack=stack, timeout=timeout).check()


def on_pocl(*command: harness.Argument, timeout: float = TIMEOUT) -> harness.Result:
    env = {
        "OCL_ICD_VENDORS": "libpocl.so.2",
        "POCL_CPU_MAX_CU_COUNT": THREADS,
        "POCL_CACHE_DIR": str(RESULTS / "pocl-cache"),
    }
    return harness.execute(command, env=env, stack=STACK, timeout=timeout).check()


def on_host(*command: harness.Argument, stack: str = STACK) -> harness.Result:
    env = {"OMP_NUM_THREADS": THREADS, "OPENBLAS_NUM_THREADS": THREADS}
    return harness.execute(command, env=env, stack=stack, timeout=TIMEOUT).check()

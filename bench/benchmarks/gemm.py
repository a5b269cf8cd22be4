"""rocBLAS on wavejit, beside OpenBLAS on the same cores, for 2048 x 2048 matrices"""

from collections.abc import Iterator
from pathlib import Path

import harness
from bench import PROGRAMS, Figure, has_avx512, native, readings
from bench.platforms import on_host, on_wavejit

ROCM_STACK = "rocm7"  # debian13's HIP takes a minute to load rocBLAS.
SOURCES = [PROGRAMS / "gemm.c"]
SIZE = 2048
WARM_UP_SECONDS = 2
KINDS = ("sgemm", "hgemm", "mixed")


def openblas_program() -> Path:
    harness.install(native.STACK, "libopenblas-dev")
    return native.build("gemm-openblas", SOURCES, ["-DOPENBLAS", "-lopenblas", "-lm"])


def rocblas_program(name: str = "gemm-rocblas", *macros: str) -> Path:
    harness.install(ROCM_STACK, "librocblas-dev")
    flags = [*macros, "-D__HIP_PLATFORM_AMD__", "-lrocblas", "-lamdhip64", "-lm"]
    return native.build(name, SOURCES, flags, stack=ROCM_STACK)


def rates(result: harness.Result) -> dict[str, float]:
    return {kind: 2 * SIZE**3 / seconds / 1e9 for kind, seconds in readings(result).items()}


def measure() -> Iterator[Figure]:
    gemm = openblas_program()
    # OpenBLAS falls back to old instructions on a processor that it does not know.
    widest = f"OPENBLAS_CORETYPE={'SkylakeX' if has_avx512() else 'Haswell'}"
    openblas = max(
        rates(on_host("env", *choice, gemm, SIZE, 1, "sgemm"))["sgemm"] for choice in ([], [widest])
    )
    yield Figure("OpenBLAS SGEMM", openblas, "GFLOP/s")
    rocblas = rates(on_wavejit(rocblas_program(), SIZE, WARM_UP_SECONDS, *KINDS, stack=ROCM_STACK))
    yield Figure("rocBLAS SGEMM", rocblas["sgemm"], "GFLOP/s")
    yield Figure("as a share of OpenBLAS SGEMM", 100 * rocblas["sgemm"] / openblas, "%", 60)
    yield Figure("rocBLAS HGEMM", rocblas["hgemm"], "GFLOP/s")
    yield Figure("as a share of rocBLAS SGEMM", 100 * rocblas["hgemm"] / rocblas["sgemm"], "%", 50)
    yield Figure("rocBLAS HGEMM with float sums", rocblas["mixed"], "GFLOP/s")

"""rocBLAS on wavejit, beside OpenBLAS on the same cores, for 2048 x 2048 matrices"""

from collections.abc import Iterator
from pathlib import Path

import harness
from bench import PROGRAMS, Figure, has_avx512, native, readings
from bench.platforms import on_host, on_wavejit

SIZE = 2048
WARM_UP_SECONDS = 2
KINDS = {"sgemm": "SGEMM", "hgemm": "HGEMM", "mixed": "HGEMM with float sums"}


def build() -> Path:
    harness.install(native.STACK, "librocblas-dev", "libopenblas-dev")
    flags = ["-D__HIP_PLATFORM_AMD__", "-lrocblas", "-lamdhip64", "-lopenblas", "-lm"]
    return native.build("gemm", [PROGRAMS / "gemm.c"], flags)


def rates(result: harness.Result) -> dict[str, float]:
    return {kind: 2 * SIZE**3 / seconds / 1e9 for kind, seconds in readings(result).items()}


def measure() -> Iterator[Figure]:
    gemm = build()
    # OpenBLAS falls back to old instructions on a processor that it does not know.
    widest = f"OPENBLAS_CORETYPE={'SkylakeX' if has_avx512() else 'Haswell'}"
    openblas = max(
        rates(on_host("env", *choice, gemm, SIZE, 1, "openblas"))["openblas"]
        for choice in ([], [widest])
    )
    yield Figure("OpenBLAS SGEMM", openblas, "GFLOP/s")
    rocblas = rates(on_wavejit(gemm, SIZE, WARM_UP_SECONDS, *KINDS))
    for kind, name in KINDS.items():
        target = 25 if kind == "sgemm" else None
        yield Figure(f"rocBLAS {name}", rocblas[kind], "GFLOP/s")
        yield Figure("as a share of OpenBLAS SGEMM", 100 * rocblas[kind] / openblas, "%", target)

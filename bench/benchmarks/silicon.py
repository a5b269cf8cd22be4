"""What --numerics silicon costs rocBLAS's products of halves"""

from collections.abc import Iterator

from bench import Figure, readings
from bench.benchmarks import gemm
from bench.platforms import on_wavejit

GPUS = ("gfx908", "gfx90a", "gfx942", "gfx1100", "gfx1201")  # One for each model.
SUMS = {"mixed": "floats", "hgemm": "halves"}


def measure() -> Iterator[Figure]:
    command = gemm.rocblas_program("gemm-one-sign", "-DONE_SIGN"), gemm.SIZE, gemm.WARM_UP_SECONDS
    for gpu in GPUS:
        fast, silicon = (
            readings(
                on_wavejit(
                    *command,
                    *SUMS,
                    stack=gemm.ROCM_STACK,
                    options=["--gpu", gpu, "--numerics", numerics],
                )
            )
            for numerics in ("fast", "silicon")
        )
        for kind, sums in SUMS.items():
            yield Figure(f"{gpu}: sums in {sums}", 1e3 * silicon[kind], "ms")
            yield Figure("over the default's time", silicon[kind] / fast[kind], "x", at_most=10)

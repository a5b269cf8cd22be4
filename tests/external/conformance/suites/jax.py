"""JAX against its CPU back end, with pmap on two GPUs"""

import clients
from conformance import client_scripts

STACKS = ("rocm7",)
PRODUCT = "Cijk_|gemm_fusion"
# Functions of the script, with their GPUs and the kernels that they must launch.
PARTS = (
    ("arrays", ("gfx90a", "gfx942", "gfx1100", "gfx1201"), ["scatter", "sort"]),
    ("libraries", ("gfx90a",), [PRODUCT, "potf2", "getf2", "fft_rtc"]),
    ("convolution", ("gfx90a",), ["conv|Im2"]),
    ("training", ("gfx90a", "gfx1100"), [PRODUCT]),
    ("pmap", ("gfx942",), [PRODUCT, "ncclDevKernel"]),
)


def cases(stack, _seed):
    for part, gpus, kernels in PARTS:
        for gpu in gpus:
            count = 2 if part == "pmap" else 1
            yield client_scripts.case(clients.jax, stack, "with_jax.py", part, gpu, kernels, count)

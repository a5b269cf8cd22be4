"""CuPy against NumPy"""

import clients
from conformance import client_scripts

STACKS = ("rocm7",)
# Functions of the script, with their GPUs and the kernels that they must launch.
PARTS = (
    ("arrays", ("gfx90a", "gfx1100"), ["cupy_exp", "cupy_argmax", "rocprim"]),
    ("libraries", ("gfx90a",), ["Cijk_", "potf2", "getf2", "fft_rtc"]),
    ("raw_kernel", ("gfx90a", "gfx942", "gfx1100", "gfx1201"), ["reverse_rows"]),
)


def cases(stack, _seed):
    for part, gpus, kernels in PARTS:
        for gpu in gpus:
            yield client_scripts.case(clients.cupy, stack, "with_cupy.py", part, gpu, kernels)

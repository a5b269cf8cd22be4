"""Has a framework fill an array with a kernel of the user's, which may write too many elements.

The arguments are the framework, how many too many, whether pools are on, and any extension.
"""

import sys

COUNT = 1000
FRAMEWORK, EXTRA, POOLS = sys.argv[1], int(sys.argv[2]), sys.argv[3]
SOURCE = """
extern "C" __global__ void planted(float *out, int count) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        out[i] = 1;
}
"""


def cupy_sum():
    import cupy

    if POOLS == "off":
        cupy.cuda.set_allocator(None)
    out = cupy.zeros(COUNT, cupy.float32)
    cupy.RawKernel(SOURCE, "planted")((4,), (256,), (out, cupy.int32(COUNT + EXTRA)))
    return out.sum()


def jax_sum():
    import jax
    import jax.numpy as jnp
    from jax.experimental import pallas
    from jax.experimental.pallas import triton

    def planted(out):
        i = jnp.arange(1024)
        triton.store(out.at[i], jnp.ones(1024), mask=i < COUNT + EXTRA)

    shape = jax.ShapeDtypeStruct((COUNT,), jnp.float32)
    fill = pallas.pallas_call(planted, shape, compiler_params=triton.CompilerParams())
    return fill().sum()


def torch_sum():
    """The kernel is an extension's."""
    import ctypes

    import torch

    out = torch.zeros(COUNT, device="cuda")
    ctypes.CDLL(sys.argv[4]).fill(ctypes.c_void_p(out.data_ptr()), COUNT + EXTRA)
    return out.sum()


print("the sum is", float(globals()[f"{FRAMEWORK}_sum"]()))

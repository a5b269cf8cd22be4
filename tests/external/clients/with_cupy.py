"""Runs the function that the argument names with CuPy and with NumPy, and compares them."""

import sys

import cupy
import numpy as np

TOLERANCE = 1e-10  # Of each array's largest element. All are doubles or integers.
SOURCE = """
extern "C" __global__ void reverse_rows(double *rows) {
    __shared__ double row[256];
    row[threadIdx.x] = rows[blockIdx.x * 256 + threadIdx.x];
    __syncthreads();
    rows[blockIdx.x * 256 + threadIdx.x] = row[255 - threadIdx.x];
}
"""


def normal(xp, *shape):
    return xp.asarray(np.random.default_rng(shape).standard_normal(shape))


def arrays(xp):
    x = normal(xp, 100, 300)
    return xp.exp(x) * x[0], x.sum(0), x.argmax(1), xp.cumsum(x), x[x > 1], xp.argsort(x.ravel())


def libraries(xp):
    a, b = normal(xp, 48, 96), normal(xp, 48, 64)
    square = a @ a.T
    return square, xp.linalg.solve(square, b), xp.linalg.cholesky(square), xp.fft.fft(b)


def raw_kernel(xp):
    rows = normal(xp, 40, 256)
    if xp is np:
        return [rows[:, ::-1]]
    cupy.RawKernel(SOURCE, "reverse_rows")((40,), (256,), (rows,))
    return [rows]


compute = globals()[sys.argv[1]]
for found, expected in zip(compute(cupy), compute(np), strict=True):
    limit = TOLERANCE * np.abs(expected).max()
    np.testing.assert_allclose(found.get(), expected, rtol=0, atol=limit)
print("matches the host's")

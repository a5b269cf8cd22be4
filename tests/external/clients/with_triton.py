"""A matrix product and a softmax. Triton's own launcher needs PyTorch, so HIP's is used."""

import sys

import numpy as np
import triton
import triton.language as tl
from hip_calls import launch
from triton.backends.compiler import GPUTarget


@triton.jit
def multiply(a, b, c, N: tl.constexpr, TILE: tl.constexpr):
    rows = tl.program_id(0) * TILE + tl.arange(0, TILE)[:, None]
    columns = tl.program_id(1) * TILE + tl.arange(0, TILE)[None, :]
    depths = tl.arange(0, TILE)
    total = tl.zeros((TILE, TILE), tl.float32)
    for k in range(0, N, TILE):
        left = tl.load(a + rows * N + k + depths[None, :])
        total += tl.dot(left, tl.load(b + (k + depths[:, None]) * N + columns))
    tl.store(c + rows * N + columns, total)


@triton.jit
def softmax(x, y, N: tl.constexpr, TILE: tl.constexpr):
    at = tl.program_id(0) * N + tl.arange(0, TILE)
    inside = tl.arange(0, TILE) < N
    row = tl.load(x + at, mask=inside, other=-float("inf"))
    powers = tl.exp(row - tl.max(row, 0))
    tl.store(y + at, powers / tl.sum(powers, 0), mask=inside)


def run(kernel, grid, arrays, **constants):
    lanes = 64 if sys.argv[1].startswith("gfx9") else 32
    types = [f"*fp{8 * array.itemsize}" for array in arrays] + ["constexpr"] * len(constants)
    signature = dict(zip(kernel.arg_names, types, strict=True))
    source = triton.compiler.ASTSource(kernel, signature, constants)
    built = triton.compile(source, target=GPUTarget("hip", sys.argv[1], lanes))
    facts = built.metadata
    launch(built.asm["hsaco"], facts.name, grid, facts.num_warps * lanes, arrays, facts.shared)


chance = np.random.default_rng(1)
a, b = chance.integers(-8, 8, (2, 256, 256)).astype(np.float16)
c = np.zeros((256, 256), np.float32)
run(multiply, (4, 4), [a, b, c], N=256, TILE=64)
np.testing.assert_array_equal(c, a.astype(np.float64) @ b.astype(np.float64))

x = chance.standard_normal((100, 781), np.float32)
y = np.zeros_like(x)
run(softmax, (100, 1), [x, y], N=781, TILE=1024)
powers = np.exp(x.astype(np.float64))
np.testing.assert_allclose(y, powers / powers.sum(axis=1, keepdims=True), rtol=1e-5)
print("matches the host's")

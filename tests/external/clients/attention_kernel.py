"""Compiles attention with an online softmax, for bench/programs/attention.c: GPU OUTPUT

It prints the threads and the bytes of LDS that a workgroup needs.
"""

import sys
from pathlib import Path

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget


@triton.jit
def attend(q, k, v, out, LENGTH: tl.constexpr, DEPTH: tl.constexpr, TILE: tl.constexpr):
    head = tl.program_id(1) * LENGTH * DEPTH
    tile = tl.arange(0, TILE)[:, None] * DEPTH + tl.arange(0, DEPTH)[None, :]
    own = head + tl.program_id(0) * TILE * DEPTH + tile
    queries = tl.load(q + own)
    top = tl.full((TILE,), -float("inf"), tl.float32)
    total = tl.zeros((TILE,), tl.float32)
    sums = tl.zeros((TILE, DEPTH), tl.float32)
    for start in range(head, head + LENGTH * DEPTH, TILE * DEPTH):
        scores = tl.dot(queries, tl.trans(tl.load(k + start + tile))) * DEPTH**-0.5
        higher = tl.maximum(top, tl.max(scores, 1))
        weights, fade = tl.exp(scores - higher[:, None]), tl.exp(top - higher)
        total = total * fade + tl.sum(weights, 1)
        sums = tl.dot(weights.to(tl.float16), tl.load(v + start + tile), sums * fade[:, None])
        top = higher
    tl.store(out + own, sums / total[:, None])


_, gpu, output = sys.argv
lanes = 64 if gpu.startswith("gfx9") else 32
types = ["*fp16"] * 3 + ["*fp32"] + ["constexpr"] * 3
aligned = {(index,): [["tt.divisibility", 16]] for index in range(4)}
signature = dict(zip(attend.arg_names, types, strict=True))
constants = {"LENGTH": 1024, "DEPTH": 64, "TILE": 64}
source = triton.compiler.ASTSource(attend, signature, constants, aligned)
built = triton.compile(source, target=GPUTarget("hip", gpu, lanes))
Path(output).write_bytes(built.asm["hsaco"])
print(built.metadata.num_warps * lanes, built.metadata.shared)

"""A small network, compiled by IREE and run by its HIP driver."""

import sys

import iree.compiler
import iree.runtime
import numpy as np

MODEL = """
func.func @main(%x: tensor<64x256xf16>, %w1: tensor<256x128xf16>, %w2: tensor<128x10xf32>)
    -> tensor<64x10xf32> {
  %zeros = arith.constant dense<0.0> : tensor<64x128xf32>
  %sums = linalg.matmul ins(%x, %w1 : tensor<64x256xf16>, tensor<256x128xf16>)
      outs(%zeros : tensor<64x128xf32>) -> tensor<64x128xf32>
  %hidden = math.tanh %sums : tensor<64x128xf32>
  %more = arith.constant dense<0.0> : tensor<64x10xf32>
  %scores = linalg.matmul ins(%hidden, %w2 : tensor<64x128xf32>, tensor<128x10xf32>)
      outs(%more : tensor<64x10xf32>) -> tensor<64x10xf32>
  %room = tensor.empty() : tensor<64x10xf32>
  %shares = linalg.softmax dimension(1) ins(%scores : tensor<64x10xf32>)
      outs(%room : tensor<64x10xf32>) -> tensor<64x10xf32>
  return %shares : tensor<64x10xf32>
}
"""
flags = ["--iree-hal-target-device=hip", f"--iree-rocm-target={sys.argv[1]}"]
model = iree.runtime.load_vm_flatbuffer(
    iree.compiler.compile_str(MODEL, extra_args=flags), driver="hip"
)
chance = np.random.default_rng(1)
x = chance.standard_normal((64, 256)).astype(np.float16)
w1 = (chance.standard_normal((256, 128)) / 16).astype(np.float16)
w2 = (chance.standard_normal((128, 10)) / 8).astype(np.float32)
powers = np.exp(np.tanh(x.astype(np.float64) @ w1.astype(np.float64)) @ w2)
expected = powers / powers.sum(axis=1, keepdims=True)
np.testing.assert_allclose(model.main(x, w1, w2).to_host(), expected, rtol=1e-4)
print("matches the host's")

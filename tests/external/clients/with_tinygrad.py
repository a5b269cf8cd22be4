"""Operators and training steps on the device that DEV names, against NumPy."""

import numpy as np
from tinygrad import Context, Tensor, TinyJit, nn

chance = np.random.default_rng(1)
a, b = chance.standard_normal((2, 96, 96), np.float32)
OPERATORS = (
    (lambda x, y: x @ y, a @ b),
    (lambda x, y: x.half().matmul(y.half(), dtype="float"), np.float32(np.half(a)) @ np.half(b)),
    (lambda x, y: x.softmax(), np.exp(a) / np.exp(a).sum(1, keepdims=True)),
    (lambda x, y: x.cumsum(1) + y.T.max(0), a.cumsum(1) + b.max(1)),
    (
        lambda x, y: (x > y).where(x.sin(), y.abs().log()),
        np.where(a > b, np.sin(a), np.log(abs(b))),
    ),
    (lambda x, y: x.argmax(1), a.argmax(1)),
    (lambda x, y: x[3].sort()[0], np.sort(a[3])),
)
for operator, expected in OPERATORS:
    np.testing.assert_allclose(operator(Tensor(a), Tensor(b)).numpy(), expected, 1e-4, 1e-4)

RATE = 0.05
x, wanted = a[:64, :32].copy(), b[:64, :8].copy()
w1, w2 = a[64:, :48] / 8, b[:48, 8:16] / 8
first, second = Tensor(w1.copy()).realize(), Tensor(w2.copy()).realize()
optimiser = nn.optim.SGD([first, second], RATE)


@TinyJit
def step(inputs, targets):
    optimiser.zero_grad()
    ((inputs @ first).relu() @ second - targets).square().mean().backward()
    optimiser.step()


for _ in range(6):
    with Context(TRAINING=1):
        step(Tensor(x), Tensor(wanted))
    hidden = np.maximum(x @ w1, 0)
    slope = 2 * (hidden @ w2 - wanted) / wanted.size
    w1, w2 = w1 - RATE * x.T @ (slope @ w2.T * (hidden > 0)), w2 - RATE * hidden.T @ slope
np.testing.assert_allclose(first.numpy(), w1, atol=1e-5)
np.testing.assert_allclose(second.numpy(), w2, atol=1e-5)
print("matches the host's")

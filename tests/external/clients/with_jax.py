"""Runs the function that the argument names on JAX's GPU and CPU back ends, and compares them."""

import sys
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np

REPLICAS = 2
STEPS = 5
TOLERANCE = 1e-4  # Of each array's largest element.


def normal(*shape):
    return np.random.default_rng(shape).standard_normal(shape, np.float32)


def arrays(_devices):
    @jax.jit
    def compute(x, key):
        places = jax.random.randint(key, x.shape[:1], 0, 10)
        _, running = jax.lax.scan(lambda h, row: (jnp.tanh(h + row),) * 2, x[0], x[:20])
        sums = jnp.zeros((10, x.shape[1])).at[places].add(x)
        return places, running, sums, jax.nn.softmax(x), jnp.cumsum(x, 0), jnp.argsort(x[0])

    return compute(normal(100, 300), jax.random.key(1))


def libraries(_devices):
    @jax.jit
    def compute(a, b):
        square = a @ a.T + jnp.eye(len(a))
        halves = jnp.matmul(
            a.astype("bfloat16"), a.T.astype("bfloat16"), preferred_element_type="f"
        )
        return halves, jnp.linalg.solve(square, b), jnp.linalg.cholesky(square), jnp.fft.rfft(b)

    return compute(normal(48, 96), normal(48, 64))


def convolution(_devices):
    def loss(images, filters):
        return jnp.tanh(jax.lax.conv(images, filters, (1, 1), "SAME")).sum()

    return jax.jit(jax.value_and_grad(loss, (0, 1)))(normal(2, 3, 12, 12), normal(8, 3, 3, 3) / 5)


def step(weights, x, labels, average=lambda tree: tree):
    def loss_of(weights):
        chances = jax.nn.log_softmax(jnp.tanh(x @ weights[0]) @ weights[1])
        return -jnp.take_along_axis(chances, labels[:, None], 1).mean()

    loss, slopes = average(jax.value_and_grad(loss_of)(weights))
    return loss, [weight - slope / 2 for weight, slope in zip(weights, slopes, strict=True)]


def train(function, weights, x):
    losses = []
    for _ in range(STEPS):
        loss, weights = function(weights, x, x[..., :10].argmax(-1))
        losses.append(loss)
    assert np.max(losses[-1]) < np.min(losses[0]), losses
    return losses, weights


def training(_devices):
    return train(jax.jit(step), [normal(32, 64) / 6, normal(64, 10) / 8], normal(64, 32))


def pmap(devices):
    """Each replica has its own examples, so the weights are right only if RCCL averages."""
    assert len(devices) == REPLICAS, devices
    averaged = partial(step, average=partial(jax.lax.pmean, axis_name="replica"))
    weights = [np.stack([each] * REPLICAS) for each in (normal(32, 64) / 6, normal(64, 10) / 8)]
    return train(jax.pmap(averaged, "replica", devices=devices), weights, normal(REPLICAS, 64, 32))


def results_on(platform):
    devices = jax.devices(platform)
    with jax.default_device(devices[0]):
        results = jax.tree.leaves(globals()[sys.argv[1]](devices))
    assert {device.platform for each in results for device in each.devices()} == {platform}
    return [np.asarray(each) for each in results]


jax.config.update("jax_num_cpu_devices", REPLICAS)
jax.config.update("jax_default_matmul_precision", "highest")  # gfx942 would use xf32.
for found, expected in zip(results_on("gpu"), results_on("cpu"), strict=True):
    np.testing.assert_allclose(found, expected, rtol=0, atol=TOLERANCE * np.abs(expected).max())
print("matches the host's")

"""A step of gradient descent on the GPT-2 model whose safetensors file WEIGHTS names, in JAX."""

import os
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from safetensors.numpy import load_file

from bench.apps import arguments, report, timed

TOKENS = 64
LAYERS = 6
HEADS = 12
RATE = 0.01
SAMPLES = 256  # Of each tensor's change, for the check.

Array = Any
Weights = dict[str, Array]


def normalise(weights: Weights, name: str, x: Array) -> Array:
    scaled = (x - x.mean(-1, keepdims=True)) * jax.lax.rsqrt(x.var(-1, keepdims=True) + 1e-5)
    return scaled * weights[f"{name}.weight"] + weights[f"{name}.bias"]


def project(weights: Weights, name: str, x: Array) -> Array:
    return x @ weights[f"{name}.weight"] + weights[f"{name}.bias"]


def attend(weights: Weights, name: str, x: Array) -> Array:
    parts = jnp.split(project(weights, f"{name}.c_attn", x), 3, axis=-1)
    query, key, value = (part.reshape(TOKENS, HEADS, -1) for part in parts)
    scores = jnp.einsum("qhd,khd->hqk", query, key) * query.shape[-1] ** -0.5
    shares = jax.nn.softmax(jnp.where(jnp.tri(TOKENS, dtype=bool), scores, -1e30))
    mixed = jnp.einsum("hqk,khd->qhd", shares, value).reshape(TOKENS, -1)
    return project(weights, f"{name}.c_proj", mixed)


def loss_of(weights: Weights, tokens: Array) -> Array:
    x = weights["wte.weight"][tokens[:-1]] + weights["wpe.weight"][:TOKENS]
    for name in (f"h.{layer}" for layer in range(LAYERS)):
        x += attend(weights, f"{name}.attn", normalise(weights, f"{name}.ln_1", x))
        hidden = project(weights, f"{name}.mlp.c_fc", normalise(weights, f"{name}.ln_2", x))
        x += project(weights, f"{name}.mlp.c_proj", jax.nn.gelu(hidden))
    chances = jax.nn.log_softmax(normalise(weights, "ln_f", x) @ weights["wte.weight"].T)
    return -jnp.take_along_axis(chances, tokens[1:, None], axis=-1).mean()


def train(weights: Weights, tokens: Array) -> tuple[Array, Weights]:
    loss, slopes = jax.value_and_grad(loss_of)(weights, tokens)
    return loss, {name: weights[name] - RATE * slopes[name] for name in weights}


def sample(tensor: Array) -> Array:
    return np.asarray(tensor).ravel()[:: tensor.size // SAMPLES + 1]


def main() -> None:
    on_gpu, rounds = arguments()
    jax.config.update("jax_platforms", "rocm" if on_gpu else "cpu")
    assert jax.default_backend() == ("gpu" if on_gpu else "cpu")
    stored = {
        name.removeprefix("transformer."): tensor
        for name, tensor in load_file(os.environ["WEIGHTS"]).items()
        if not name.endswith(".attn.bias")  # The causal mask.
    }
    tokens = np.random.default_rng(1).integers(len(stored["wte.weight"]), size=TOKENS + 1)
    inputs = jax.block_until_ready(jax.device_put((stored, tokens)))
    step = jax.jit(train).lower(*inputs).compile()
    outputs: list[Any] = []
    seconds = []
    for _ in range(rounds):
        outputs.clear()
        seconds.append(timed(lambda: outputs.extend(jax.block_until_ready(step(*inputs)))))
    loss, trained = outputs
    changes = np.concatenate([sample(trained[name]) - sample(stored[name]) for name in stored])
    report({"a step": seconds}, {"loss": [float(loss)], "changes": changes.tolist()})


main()

"""Attention that scans the keys a block at a time, and so never holds all N x N scores."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp


def inputs(N: int, D: int) -> tuple[Any, ...]:
    return tuple(jax.random.normal(jax.random.key(0), (3, N, D)))


def attention(N: int, D: int, BLOCK: int, UNROLL: int) -> Callable[[], Any]:
    """Only the callable is timed. Its first call compiles, and is not a sample."""

    def attend(q: Any, k: Any, v: Any) -> Any:
        def step(carry: Any, block: Any) -> Any:
            peak, total, out = carry
            keys, values = block
            scores = jnp.matmul(q, keys.T, precision="highest") / D**0.5
            new_peak = jnp.maximum(peak, scores.max(axis=1, keepdims=True))
            weights, decay = jnp.exp(scores - new_peak), jnp.exp(peak - new_peak)
            total = total * decay + weights.sum(axis=1, keepdims=True)
            out = out * decay + jnp.matmul(weights, values, precision="highest")
            return (new_peak, total, out), None

        start = jnp.full((N, 1), -jnp.inf), jnp.zeros((N, 1)), jnp.zeros((N, D))
        blocks = k.reshape(-1, BLOCK, D), v.reshape(-1, BLOCK, D)
        (_, total, out), _ = jax.lax.scan(step, start, blocks, unroll=UNROLL)
        return out / total

    compiled = jax.jit(attend)
    q, k, v = inputs(N, D)
    return lambda: compiled(q, k, v)


def reference(N: int, D: int) -> Callable[[], Any]:
    q, k, v = inputs(N, D)
    weights = jax.nn.softmax(jnp.matmul(q, k.T, precision="highest") / D**0.5)
    return lambda: jnp.matmul(weights, v, precision="highest")

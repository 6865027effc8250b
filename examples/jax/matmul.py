"""Profiles a matrix product. kbench takes the times from the trace."""

import sys

import jax
import jax.numpy as jnp

size, dtype, folder = int(sys.argv[1]), sys.argv[2], sys.argv[3]
matrix = jnp.ones((size, size), dtype)
product = jax.jit(jnp.matmul)

product(matrix, matrix).block_until_ready()  # compiles it, outside the profile
with jax.profiler.trace(folder):
    for _ in range(10):
        with jax.profiler.TraceAnnotation("timed_matmul"):
            product(matrix, matrix).block_until_ready()

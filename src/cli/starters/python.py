"""Each function gets only the keywords that it names.

Inputs and outputs may be numbers, lists, or arrays of NumPy, JAX or PyTorch.
"""

import random


def make(N: int) -> dict[str, list[int]]:
    """All configs share these inputs. kbench seeds the random generators."""
    return {"values": random.choices(range(1000), k=N)}


def total(N: int, CHUNK: int) -> object:
    """Sets one config up, and returns the callable that is timed."""
    return lambda values: sum(sum(values[i : i + CHUNK]) for i in range(0, N, CHUNK))


def total_reference(values: list[int]) -> int:
    """Every config must agree with this."""
    return sum(values)

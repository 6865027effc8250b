"""Each function gets the parameters as keywords, makes its inputs, and returns what is timed.

That callable returns its outputs: numbers, lists, or arrays of NumPy, JAX or PyTorch.
"""


def total(N: int, CHUNK: int, **_: object) -> object:
    values = list(range(N))
    return lambda: sum(sum(values[i : i + CHUNK]) for i in range(0, N, CHUNK))


def total_reference(N: int, **_: object) -> object:
    """Every config must agree with this."""
    return lambda: N * (N - 1) // 2

"""The matrix and the right answer. Each function gets only the keywords that it names."""

from typing import Any

import numpy as np


def make(N: int, PER_ROW: int) -> dict[str, Any]:
    """kbench seeds NumPy, and calls this under other seeds for more inputs of the same sizes."""
    row_of = np.sort(np.random.randint(N, size=N * PER_ROW))
    return {
        "rows": np.searchsorted(row_of, np.arange(N + 1)),
        "cols": np.random.randint(N, size=N * PER_ROW),
        "values": np.random.randn(N * PER_ROW),
        "x": np.random.randn(N),
    }


def answer(n: int, rows: Any, cols: Any, values: Any, x: Any) -> Any:
    row_of = np.repeat(np.arange(n), np.diff(rows))
    return np.bincount(row_of, values.astype("float64") * x[cols], minlength=n)

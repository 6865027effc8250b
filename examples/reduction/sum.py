"""Configs share the elements out in different ways, so only the sum of their results must agree."""

from typing import Any

import numpy as np


def answer(x: Any, partial: Any) -> None:
    partial[:] = 0
    partial[0] = x.sum(dtype="float64")


def close(got: dict[str, Any], want: dict[str, Any], x: Any) -> None:
    """The rounding of a sum grows with its terms, and not with the sum, which may cancel."""
    total, right = got["partial"].sum(dtype="float64"), want["partial"][0]
    allowed = 1e-6 * abs(right) + 1e-5 * np.linalg.norm(x)
    assert abs(total - right) <= allowed, f"the sum is {total}, not {right}"

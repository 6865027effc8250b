"""Tunes kernels, and reads kbench's history, from Python.

    run = kbench.tune(matmul, params={"BM": [16, 32], "M": [256, 512]}, problem=["M"],
                      inputs=make, reference=answer)
    run.best(M=256)

The `kbench` program does the work, so kbench-tui can watch a run that began here. Its options are
keywords: `time_budget="5m"` is `--time-budget 5m`. See docs/python.md.
"""

from ._command import Error, InputError
from ._comparison import Comparison, GateError, diff
from ._run import Run, load, run, runs
from ._tune import tune

__all__ = [
    "Comparison",
    "Error",
    "GateError",
    "InputError",
    "Run",
    "diff",
    "load",
    "run",
    "runs",
    "tune",
]

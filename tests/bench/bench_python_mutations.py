"""Planted bugs and honest variants of kernels in NumPy and PyTorch, over many seeds."""

import os
import sys

from bench_mutations import count_misjudged
from peers import HERE, python_with

sys.path.insert(0, str(HERE.parent))
import python_mutation_suite


def measure(folder):
    python = os.environ.get("KBENCH_TORCH_PYTHON") or python_with("torch", "numpy")
    os.environ["PYTHON"] = str(python)
    yield count_misjudged(folder, python_mutation_suite.EVERY)

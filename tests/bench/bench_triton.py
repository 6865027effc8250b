"""The 48 configs of examples/triton, compiled for sm_90 by kbench and by Triton's own loop.

Both sides are whole processes that start with empty caches, on two cores. $KBENCH_TORCH_PYTHON
names the Python. BENCH_CONFIGS=N takes only the first N configs, for a quick trial.
"""

import os
import re
import subprocess
import time

from peers import HERE, KBENCH, Figure

EXAMPLE = HERE.parent.parent / "examples/triton/matmul_autotune.py"
SCRIPT = """
import torch
from matmul_autotune import matmul, multiply

del matmul.configs[{count}:]
a = torch.zeros(1024, 1024, dtype=torch.float16)
"""
OURS = "multiply(a, a)\n"
# Autotuner.warmup is the autotuner's loop over the configs, without its launches.
THEIRS = """
import triton
from types import SimpleNamespace
from triton.backends.compiler import GPUTarget

triton.runtime.driver.set_active(SimpleNamespace(
    get_current_device=lambda: 0,
    get_current_stream=lambda device: 0,
    get_current_target=lambda: GPUTarget("cuda", 90, 32),
))
assert len(matmul.warmup(a, a, a, 1024, 1024, 1024, grid=(1,))) == {count}
"""


def wall_ms(command, cache, python):
    cores = sorted(os.sched_getaffinity(0))[:2]
    start = time.perf_counter()
    done = subprocess.run(
        command,
        env={**os.environ, "TRITON_CACHE_DIR": str(cache), "PYTHON": python},
        preexec_fn=lambda: os.sched_setaffinity(0, cores),
        capture_output=True,
        text=True,
        check=True,
    )
    assert not re.search(r"[1-9]\d* failed", done.stderr), done.stderr
    return 1000 * (time.perf_counter() - start)


def measure(folder):
    python = os.environ["KBENCH_TORCH_PYTHON"]
    count = int(os.environ.get("BENCH_CONFIGS", 48))
    (folder / EXAMPLE.name).write_text(EXAMPLE.read_text())
    (folder / "ours.py").write_text((SCRIPT + OURS).format(count=count))
    (folder / "theirs.py").write_text((SCRIPT + THEIRS).format(count=count))
    subprocess.run([python, "-c", "import matmul_autotune"], check=True)  # into the page cache
    serial = wall_ms([python, "theirs.py"], folder / "their-cache", python)
    command = [KBENCH, "triton", "--build", "--target-accelerator", "nvidia:sm_90", "ours.py"]
    for name, limit in (f"{count} Triton configs", 0.65), ("the same again", 0.1):
        ours = wall_ms(command, folder / "our-cache", python)
        yield Figure(name, ours, "Triton's serial loop", serial, limit)

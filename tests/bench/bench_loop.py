"""The loop: the time from a save of examples/gemm to the first verdict of `retune --watch`.

The edits take turns: one stops GCC from vectorising, and the next undoes that. Each also has a
comment of its own, so that no build comes from the cache. The machine should be idle.
"""

import shutil
import signal
import statistics
import subprocess
import time
from pathlib import Path

from peers import HERE, KBENCH, Figure

SAVES = 6
NO_VECTORS = '#pragma GCC optimize("no-tree-vectorize")\n'


def read_until(stream, text):
    return next(line for line in stream if text in line)


def measure(folder):
    shutil.copytree(HERE.parent.parent / "examples" / "gemm", folder, dirs_exist_ok=True)
    subprocess.run([KBENCH, "run", "gemm.yaml"], capture_output=True, check=True)
    source = Path("gemm.c")
    original = source.read_text()
    watch = subprocess.Popen(
        [KBENCH, "retune", "--watch"], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    )
    read_until(watch.stderr, "first verdict")
    seconds = {True: [], False: []}
    undecided = 0
    for number in range(SAVES):
        slows = number % 2 == 0
        start = time.perf_counter()
        source.write_text(NO_VECTORS * slows + original + f"/* {number} */\n")
        read_until(watch.stderr, "was saved")
        verdict = read_until(watch.stderr, "first verdict")
        undecided += slows and "unsure" in verdict
        seconds[slows].append(time.perf_counter() - start)
    watch.send_signal(signal.SIGINT)
    watch.communicate()
    for slows, name in ((True, "an edit that changes the time"), (False, "one that does not")):
        median = statistics.median(seconds[slows])
        yield Figure(f"save to first verdict, {name}", median, "allowed", 2, limit=1, unit="s")
    yield Figure("changes that the first verdict left open", undecided, "allowed", 1, 1, unit="")

"""The loop: the time from a save of examples/gemm to the first verdict of `retune --watch`.

The edits take turns: one swaps two loops, the next swaps them back. Each also has a comment of its
own, so that no build comes from the cache. The machine should be idle.
"""

import shutil
import signal
import statistics
import subprocess
import time
from pathlib import Path

from peers import HERE, KBENCH, Figure

SAVES = 6
DEPTH, WIDTH = "for (size_t k = 0; k < BK; k++)", "for (size_t j = 0; j < BN; j++)"


def swap_loops(text):
    return text.replace(DEPTH, "\0").replace(WIDTH, DEPTH).replace("\0", WIDTH)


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
        swaps = number % 2 == 0
        start = time.perf_counter()
        source.write_text((swap_loops(original) if swaps else original) + f"/* {number} */\n")
        read_until(watch.stderr, "was saved")
        verdict = read_until(watch.stderr, "first verdict")
        undecided += swaps and "unsure" in verdict
        seconds[swaps].append(time.perf_counter() - start)
    watch.send_signal(signal.SIGINT)
    watch.communicate()
    for swaps, name in ((True, "an edit that changes the time"), (False, "one that does not")):
        median = statistics.median(seconds[swaps])
        yield Figure(f"save to first verdict, {name}", median, "allowed", 2, limit=1, unit="s")
    yield Figure("changes that the first verdict left open", undecided, "allowed", 1, 1, unit="")

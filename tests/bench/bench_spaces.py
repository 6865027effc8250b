"""Scale: eight published spaces against Kernel Tuner, a million labels, and 10^12 raw points."""

import json
import os
import re
import subprocess
from pathlib import Path
from statistics import geometric_mean, median

from peers import BUILD_DIR, KBENCH, Figure, peak_mb_so_far, python_with

COUNTS = {
    "atf_prl_2x2": 1200,
    "atf_prl_4x4": 10800,
    "atf_prl_8x8": 48720,
    "dedispersion": 11130,
    "expdist": 294000,
    "gemm": 116928,
    "hotspot": 349853,
    "microhh": 138600,
}
PEER = """
import json, sys, time
from kernel_tuner.searchspace import Searchspace
for params, rules in json.load(sys.stdin):
    times = []
    for _ in range(3):
        start = time.process_time()
        size = Searchspace(dict(params), list(rules), max_threads=2**30).size
        times.append(1000 * (time.process_time() - start))
    print(size, min(times))
"""
# Both rules read every name, so nothing is hoisted, and they leave exactly a million points.
MILLION = (
    "params:\n  f: range(11)\n"
    + "".join(f"  {name}: range(10)\n" for name in "abcde")
    + "rules: ['(a + b + c + d + e + f) % 11 != 0', 'a * b * c + d * e * f < 4096']\n"
)
TRILLION = "params:\n" + "".join(f"  {name}: range(1, 101)\n" for name in "abcdef")
# The second rule can cut off loops only once the first is known to have no error.
HUGE = TRILLION + "rules: ['(a * b + c * d + e) % f == 0', 'a + b > 190']\n"
# Exactly one point in 10,000 is valid.
SPARSE = TRILLION + "rules: ['(a + c + e) % 100 == 0', '(b + d + f) % 100 == 0']\n"


def counts_and_times(*command, given=None):
    done = subprocess.run(command, input=given, stdout=subprocess.PIPE, text=True, check=True)
    return [(int(count), float(ms)) for count, ms in map(str.split, done.stdout.splitlines())]


def read_space(path):
    """These files have one parameter or rule a line, each in JSON's syntax."""
    text = path.read_text()
    params = {name: json.loads(values) for name, values in re.findall(r"(\w+): (\[.*\])", text)}
    return params, re.findall(r'^- "(.*)"$', text, re.MULTILINE)


def published_spaces(corpus):
    python = os.environ.get("KERNEL_TUNER_PYTHON") or python_with("kernel_tuner==1.5.0")
    subprocess.run(["make", "-s", "-C", BUILD_DIR, "tests/bench/enumerate"], check=True)
    paths = [corpus / "spaces" / f"{name}.yaml" for name in COUNTS]
    peer = counts_and_times(python, "-c", PEER, given=json.dumps(list(map(read_space, paths))))
    rows = []
    for path, built in zip(paths, peer, strict=True):
        counts, times = zip(*counts_and_times(BUILD_DIR / "tests/bench/enumerate", path), built)
        if set(counts) != {COUNTS[path.stem]}:
            raise SystemExit(f"{path.stem} has {COUNTS[path.stem]} points, not {counts}")
        print("{}: counted in {:.2f} ms, visited in {:.2f}; peer {:.1f}".format(path.stem, *times))
        rows.append(times)
    counted, visited, theirs = map(geometric_mean, zip(*rows))
    yield Figure("eight spaces, counted", counted, "Kernel Tuner", theirs, limit=1 / 30)
    yield Figure("eight spaces, each point visited", visited, "Kernel Tuner", theirs, limit=1 / 30)


def cpu_ms(child):
    """Waits for `child` to end, and returns its CPU time in ms."""
    usage = os.wait4(child.pid, 0)[2]
    return 1000 * (usage.ru_utime + usage.ru_stime)


def cost_of_lines(count, *args):
    """Returns the CPU ms that `kbench mesh` takes for `count` lines, and its peak MB."""
    with subprocess.Popen([KBENCH, "mesh", *args], stdout=subprocess.PIPE) as child:
        for left in range(count, 0, -1):
            if left == min(count, 10000):  # more than a pipe holds, so it is still running
                peak = peak_mb_so_far(child.pid)
            if not child.stdout.readline():
                raise SystemExit(f"kbench mesh {' '.join(args)} is {left} lines short")
        child.stdout.close()
        return cpu_ms(child), peak


def cost_of_a_random_point(seed):
    """Returns the CPU ms that it takes to draw one point."""
    command = [KBENCH, "mesh", "sparse.yaml", "--sample", "1", "--seed", str(seed)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as child:
        if len(child.stdout.readlines()) != 1:
            raise SystemExit(f"seed {seed} gives no single point")
        return cpu_ms(child)


def measure(folder):
    (folder / "million.yaml").write_text(MILLION)
    (folder / "huge.yaml").write_text(HUGE)
    (folder / "sparse.yaml").write_text(SPARSE)
    runs = [cost_of_lines(10**6, "million.yaml") for _ in range(9)]
    ms, megabytes = map(median, zip(*runs))
    yield Figure("a million points printed", ms, "allowed", 260, limit=1)
    yield Figure("memory for them", megabytes, "allowed", 20, limit=1, unit="MB")
    for page, args in ("first", []), ("filtered", ["--filter", "c + d > 150", "--filter", "e=7"]):
        ms, _ = cost_of_lines(50, "huge.yaml", *args)
        yield Figure(f"{page} page of 10^12 raw points", ms, "allowed", 100, limit=1)
    ms = max(map(cost_of_a_random_point, range(1, 31)))
    yield Figure("a random valid point of 10^12 raw ones", ms, "allowed", 100, limit=1)
    if corpus := os.environ.get("KBENCH_CORPUS"):
        yield from published_spaces(Path(corpus))
    else:
        print("eight spaces: skipped, as KBENCH_CORPUS is not set")

"""kbench-tui in tmux: a million results beside VisiData, keys during a run, and an idle screen."""

import itertools
import os
import random
import re
import runpy
import shutil
import statistics
import subprocess
import time
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

from peers import BUILD_DIR, HERE, KBENCH, Figure, peak_mb_so_far

Screen = runpy.run_path(str(HERE.parent / "ui" / "screen.py"))["Screen"]

ROWS = 10**6
NAMES = "M,N,BM,BN,BK,WM,WN,stages,unroll,vector"
WAIT_SECS = 300
IDLE_SECS = 5
ROUNDS = 5
VALUES = list(range(300))
QUICK_SPEC = f"""
name: quick
run: "echo Time: 1.{{A}}{{B}} ms"
measure: lines
problem: []
params:
- $A: {VALUES}
  $B: {VALUES}
"""


def write_rows(path):
    """Writes the results, and returns how many of them have BM=16."""
    rng = random.Random(1)
    points = itertools.product(["16", "32", "64", "128"], repeat=NAMES.count(",") + 1)
    matches = 0
    with open(path, "w") as out:
        out.write(f"{NAMES},time_ms,status\n")
        for point in itertools.islice(points, ROWS):
            out.write(f"{','.join(point)},{rng.uniform(0.1, 50):.6f},ok\n")
            matches += point[2] == "16"
    return matches


def open_screen(*args, **options):
    place = SimpleNamespace(build_dir=BUILD_DIR, env=os.environ, dir=Path.cwd())
    return closing(Screen(place, args, size=(200, 50), **options))


def ms_until(screen, pattern, start, pause=0.002):
    while not re.search(pattern, text := screen.text(), re.MULTILINE):
        if time.perf_counter() - start > WAIT_SECS:
            raise RuntimeError(f"no {pattern} in:\n{text}")
        time.sleep(pause)
    return 1000 * (time.perf_counter() - start)


def answer_ms(screen, key, pattern, **options):
    if re.search(pattern, screen.text(), re.MULTILINE):
        raise RuntimeError(f"{pattern} shows before {key} is pressed")
    start = time.perf_counter()
    screen.press(key)
    return ms_until(screen, pattern, start, **options)


def cpu_secs(screen):
    return int(Path(f"/proc/{screen.pid}/schedstat").read_text().split()[0]) / 1e9


def idle_percent(screen):
    before = cpu_secs(screen)
    time.sleep(IDLE_SECS)
    return 100 * (cpu_secs(screen) - before) / IDLE_SECS


def filter_ms(screen, matches):
    """Times the key that turns a filter that matches nothing into one that matches a quarter."""
    screen.type("/BM=1")
    times = []
    for _ in range(ROUNDS):
        screen.wait("No result matches")
        times.append(answer_ms(screen, "6", f"{matches:,} of {ROWS:,}"))
        screen.press("BSpace")
    screen.press("Escape")
    screen.wait("winners", without="/ BM=1")
    return statistics.median(times)


def sort_ms(screen):
    """Times sorting all rows by time, ascending and descending in turn."""
    screen.press("b")
    screen.wait(f"· {ROWS:,} results")
    screen.press("<", "<")
    screen.wait("time▲")
    arrows = itertools.islice(itertools.cycle("▼▲"), ROUNDS)
    return statistics.median(answer_ms(screen, "i", f"time{arrow}") for arrow in arrows)


def p95_key_ms(screen, view):
    """Returns the 95th percentile of the time that opening or closing the help takes."""
    keys = [("?", "Everywhere"), ("?", rf"(?s)\A(?!.*Everywhere).*{view}")] * 50
    return statistics.quantiles([answer_ms(screen, *key) for key in keys], n=20)[-1]


def exporting_key_ms(screen):
    screen.type("xj\r\r")
    screen.wait("Writing")
    ms = p95_key_ms(screen, "time[▲▼]")
    screen.press("Escape")
    screen.wait("was not written")
    return ms


def measure_ours(matches):
    start = time.perf_counter()
    with open_screen("1") as screen:
        return SimpleNamespace(
            first=ms_until(screen, r"\d [mu]s", start),
            load=ms_until(screen, f"{ROWS:,} results(?! · loading)", start, pause=0.02),
            filter=filter_ms(screen, matches),
            sort=sort_ms(screen),
            idle=idle_percent(screen),
            mb=peak_mb_so_far(screen.pid),
            exporting=exporting_key_ms(screen),
        )


def measure_visidata(matches):
    start = time.perf_counter()
    offline = ["--motd-url=", "--plugins-url="]  # or it asks its web site for news as it starts
    with open_screen("-N", *offline, "rows.csv", program="vd", env={"HOME": Path.cwd()}) as screen:
        load = ms_until(screen, f"{ROWS} rows", start, pause=0.05)
        screen.type("z|BM == '16'")
        screen.wait("BM == '16'")
        select = answer_ms(screen, "Enter", f"•{matches}", pause=0.05)
        return SimpleNamespace(load=load, select=select, mb=peak_mb_so_far(screen.pid))


def busy_key_ms(folder):
    (folder / "quick.yaml").write_text(QUICK_SPEC)
    command = [KBENCH, "run", "quick.yaml", "--repeat", "1"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as run:
        try:
            with open_screen() as screen:
                screen.wait("quick.*running")
                screen.press("2")
                screen.wait(r"ok [\d,]{3}")
                ms = p95_key_ms(screen, "Workers")
                screen.wait("running")
        finally:
            run.terminate()
    return ms


def measure(folder):
    if not shutil.which("vd"):
        raise RuntimeError("the peer is not installed: it is Debian's package visidata")
    matches = write_rows(folder / "rows.csv")
    subprocess.run(
        [KBENCH, "import", "rows.csv", "--problem", "M,N"], stdout=subprocess.DEVNULL, check=True
    )
    ours = measure_ours(matches)
    yield Figure("first rows of a million", ours.first, "allowed", 200, limit=1)
    yield Figure("all loaded", ours.load, "allowed", 2000, limit=1)
    yield Figure("a filter key", ours.filter, "allowed", 50, limit=1)
    yield Figure("a sort", ours.sort, "allowed", 300, limit=1)
    yield Figure("memory", ours.mb, "allowed", 200, limit=1, unit="MB")
    yield Figure("an idle screen", ours.idle, "allowed", 0.5, limit=1, unit="% of a core")
    yield Figure("a key during a run", busy_key_ms(folder), "allowed", 50, limit=1)
    yield Figure("a key during an export", ours.exporting, "allowed", 50, limit=1)
    theirs = measure_visidata(matches)
    yield Figure("all loaded", ours.load, "VisiData", theirs.load, limit=0.5)
    yield Figure("a filter key", ours.filter, "VisiData's selection", theirs.select, limit=0.01)
    yield Figure("memory", ours.mb, "VisiData", theirs.mb, limit=0.25, unit="MB")

"""The worst CPU time and peak memory with which input past the limits is refused."""

import os
import runpy
import subprocess

from peers import HERE, KBENCH, Figure, peak_mb

INPUTS = runpy.run_path(str(HERE.parent / "past_limits.py"))
CASES = INPUTS["CASES"] | INPUTS["COSTLY"]


def refuse(folder, name):
    """Returns the CPU time in ms and the memory in MB that the refusal takes."""
    (folder / "s.yaml").write_text(CASES[name].spec)
    command = [KBENCH, "mesh", "s.yaml", *CASES[name].options]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as child:
        message = child.stderr.read()
        _, status, usage = os.wait4(child.pid, 0)
    if os.waitstatus_to_exitcode(status) != 2 or CASES[name].cause not in message:
        raise RuntimeError(f"{name} was not refused for its cause: {message}")
    return 1000 * (usage.ru_utime + usage.ru_stime), peak_mb(command, status=2)


def measure(folder):
    costs = {name: refuse(folder, name) for name in CASES}
    ms, name = max((ms, name) for name, (ms, _) in costs.items())
    yield Figure(f"the slowest refusal ({name})", ms, "allowed", 1000, limit=1)
    mb, name = max((mb, name) for name, (_, mb) in costs.items())
    yield Figure(f"the largest refusal ({name})", mb, "allowed", 256, limit=1, unit="MB")

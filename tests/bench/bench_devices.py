"""Scaling: benchmarks that sleep, on eight stand-in GPUs against one."""

from peers import HERE, KBENCH, Figure, median_ms

SPEC = """\
run: "sh -c 'sleep 0.25; echo Time: 1 ms'"
measure: lines
race: false
params:
- $M: "range(8)"
  X: "range(10)"
"""


def measure(folder):
    (folder / "s.yaml").write_text(SPEC)
    # The stand-in is a slow script and is not what is measured, so its answers are cached.
    tool = folder / "nvidia-smi"
    tool.write_text(
        '#!/bin/sh\nkept="$0.$(echo "$*" | cksum)"\n'
        f'[ -e "$kept" ] || STANDIN_GPUS=8 "{HERE.parent}/standins/nvidia-smi" "$@" >"$kept"\n'
        'cat "$kept"\n'
    )
    tool.chmod(0o755)
    run = ["sh", "-c", 'PATH="$PWD:$PATH" exec "$@" 2>/dev/null', "sh", KBENCH, "run", "s.yaml"]
    median_ms([*run, "--num-gpu=8"], rounds=1)
    eight, one = median_ms([*run, "--num-gpu=8"], [*run, "--num-gpu=1"], rounds=1)
    yield Figure("80 points on eight devices", eight, "on one", one, limit=1 / 7)

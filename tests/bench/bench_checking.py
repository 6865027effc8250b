"""What a config with 32 million bf16 outputs costs, in launches of its own memory-bound kernel."""

import json
import resource
import subprocess

from peers import KBENCH, Figure, peak_mb

COUNT = 32 << 20
ARRAYS_MB = 2 * 2 * COUNT / 1e6
FEW, MANY = 2, 12

# With ROUNDS, a quarter of the outputs differ from the reference's by one step.
KERNEL = """\
#include <stdint.h>
void scale(int n, const uint16_t *restrict x, uint16_t *restrict y)
{
    for (int i = 0; i < n; i++)
        y[i] = x[i] + 0x80 + (ROUNDS ? (x[i] & 3) == 1 : 0);
}
"""


def command(folder, configs, rounds):
    (folder / "scale.c").write_text(KERNEL)
    args = [
        {"name": "n", "type": "i32", "value": "N"},
        {"name": "x", "type": "bf16", "size": "N"},
        {"name": "y", "type": "bf16", "size": "N", "role": "out"},
    ]
    reference = {"params": {"ROUNDS": 0}}
    kernel = {"name": "scale", "args": args, "options": "-O3", "reference": reference}
    params = {"V": list(range(configs)), "ROUNDS": rounds, "$N": COUNT}
    spec = {"file": "scale.c", "params": params, "problem": ["N"], "kernel": kernel}
    (folder / "scale.yaml").write_text(json.dumps(spec))
    return [KBENCH, "run", folder / "scale.yaml", "--repeat=10", "--format=jsonl"]


def cpu_ms():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return 1000 * (usage.ru_utime + usage.ru_stime)


def tune(words):
    """Returns the CPU time of a run whose builds are cached, and the time of its fastest launch."""
    subprocess.run([*words, "--build"], capture_output=True, check=True)
    before = cpu_ms()
    out = subprocess.run(words, capture_output=True, text=True, check=True).stdout
    rows = [json.loads(line) for line in out.splitlines()]
    if not all(row["verified"] for row in rows):
        raise RuntimeError(out)
    return cpu_ms() - before, min(min(row["samples_ms"]) for row in rows)


def measure(folder):
    """Both kernels are bound by memory, so the fastest launch of either serves as the unit."""
    runs = [[tune(command(folder, count, rounds)) for count in (FEW, MANY)] for rounds in (0, 1)]
    launch = min(launch for pair in runs for _, launch in pair)
    for outputs, ((few, _), (many, _)) in zip(["equal", "rounded otherwise"], runs):
        each = (many - few) / (MANY - FEW)
        yield Figure(f"a config whose outputs are {outputs}", each, "a launch", launch, 30)
    peak = peak_mb(command(folder, FEW, 1))
    yield Figure("the worker's memory", peak, "the arrays", ARRAYS_MB, 4, "MB")

"""Planted bugs and honest variants of eight kernels, in every type and over many seeds."""

import json
import os
import subprocess
import sys

from peers import HERE, KBENCH, Figure

sys.path.insert(0, str(HERE.parent))
import mutation_suite

SEEDS = int(os.environ.get("KBENCH_SEEDS", "20"))


def count_misjudged(folder, subjects):
    misjudged = verdicts = 0
    for subject in subjects:
        spec = folder / "s.yaml"
        spec.write_text(json.dumps(subject.spec()))
        for seed in range(SEEDS):
            command = [KBENCH, "run", spec, "--repeat=2", f"--seed={seed}", "--format=jsonl"]
            done = subprocess.run(command, capture_output=True, text=True, check=False)
            rows = [json.loads(line) for line in done.stdout.splitlines()]
            if not rows:
                raise RuntimeError(done.stderr)
            verdicts += len(rows)
            for line in subject.misjudged(rows):
                print(f"seed {seed}: {line}", flush=True)
                misjudged += 1
    return Figure(f"wrong verdicts, of {verdicts}", misjudged, "the limit", 1, 1, "verdicts")


def measure(folder):
    yield count_misjudged(folder, mutation_suite.EVERY)

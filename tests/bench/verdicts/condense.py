"""Writes the files of tests/recorded from the folders that bench_verdicts.py has recorded.

python3 condense.py OUTPUT FOLDER...
"""

import json
import sys
from collections import defaultdict
from pathlib import Path

CHANGES = {"0": "same", "1": "5", "2": "10"}
MOST_LINES, MOST_RUNS, MOST_SAMPLES = 48, 12, 24


def line(numbers):
    return " ".join(f"{number:.4g}" for number in numbers) + "\n"


def main(output, *folders):
    pairs, apart = defaultdict(list), []
    for path in sorted(path for folder in folders for path in Path(folder).glob("*.json")):
        work, _, index, number = path.stem.split("-")
        change, kept = CHANGES.get(index), json.loads(path.read_text())
        if change == "same":
            apart.append([line(row[:MOST_SAMPLES]) for run in kept["unpaired"] for row in run])
        for point, (base, other) in enumerate(zip(*kept["paired"])):
            if change and (change != "10" or point == int(number) // 2 % 4 * 3):
                pairs[f"{work}-{change}"].append(line(b / a for a, b in zip(base, other)))
    pairs.pop("memory-10", None)  # See test_recorded.c.
    for name, lines in pairs.items():
        step = -(-len(lines) // MOST_LINES)
        Path(output, f"{name}.txt").write_text("".join(lines[::step]))
    chosen = apart[:: -(-len(apart) // MOST_RUNS)]
    Path(output, "same-apart.txt").write_text("".join(row for run in chosen for row in run))


if __name__ == "__main__":
    main(*sys.argv[1:])

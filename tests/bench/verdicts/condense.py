"""Writes the files of tests/recorded from the folders that bench_verdicts.py has recorded.

python3 condense.py OUTPUT FOLDER...
"""

import json
import sys
from collections import defaultdict
from pathlib import Path

CHANGES = {"0": "same", "1": "5", "2": "10"}
MOST_LINES, MOST_RUNS, MOST_SAMPLES = 96, 40, 10


def line(numbers):
    return " ".join(f"{number:.4g}" for number in numbers) + "\n"


def main(output, *folders):
    pairs, apart = defaultdict(list), defaultdict(list)
    for path in sorted(path for folder in folders for path in Path(folder).glob("*.json")):
        work, _, index, number = path.stem.split("-")
        change, kept = CHANGES.get(index), json.loads(path.read_text())
        if change in ("same", "5"):
            runs = kept["unpaired"]
            apart[change].append([line(row[:MOST_SAMPLES]) for run in runs for row in run])
        for point, (base, other) in enumerate(zip(*kept["paired"])):
            if change and (change != "10" or point == int(number) // 2 % 4 * 3):
                pairs[f"{work}-{change}"].append(line(b / a for a, b in zip(base, other)))
    for name, lines in pairs.items():
        step = -(-len(lines) // MOST_LINES)
        Path(output, f"{name}.txt").write_text("".join(lines[::step]))
    for change, runs in apart.items():
        rows = (row for run in runs[:: -(-len(runs) // MOST_RUNS)] for row in run)
        Path(output, f"{change}-apart.txt").write_text("".join(rows))


if __name__ == "__main__":
    main(*sys.argv[1:])

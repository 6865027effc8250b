"""Records real runs of a shell benchmark whose times the test chooses."""

import json

BENCH = """\
answer=$(sed -n "s/^$1 $2 //p" times.txt)
case $answer in
fail) echo "tile $2 is too large" >&2; exit 1 ;;
*) echo "Time: $answer ms" ;;
esac
"""


def record(kb, times, *args, **spec):
    """Runs the points of `times`, a map from (M, X) to ms or "fail". `spec` adds keys."""
    kb.write("bench.sh", BENCH)
    kb.write("times.txt", "".join(f"{m} {x} {ms}\n" for (m, x), ms in times.items()))
    spec = {
        "name": "tiles",
        "run": "sh bench.sh {M} {X}",
        "measure": "lines",
        "race": False,
        "params": [{"$M": m, "X": x, "K": 8} for m, x in times],
        **spec,
    }
    kb.write("tiles.yaml", json.dumps(spec))
    return kb("run", "tiles.yaml", *args)


def words(text):
    """Returns the lines of `text`, with single spaces between their words."""
    return [" ".join(line.split()) for line in text.splitlines()]

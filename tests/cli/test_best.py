"""best: winners, covers and --fill."""

import itertools
import json
import math
import random

import pytest


def write(kb, times):
    """times[config][problem] is in ms; inf has failed, and None was not measured."""
    lines = ["BM,M,time_ms,status"]
    for config, row in enumerate(times):
        for problem, ms in enumerate(row):
            if ms is not None:
                lines.append(f"{config},{problem}," + (",failed" if ms == math.inf else f"{ms},ok"))
    kb.write("t.csv", "\n".join(lines) + "\n")


def best(kb, *args, status=0):
    done = kb("best", *args, "--problem", "M", "--format", "json", status=status)
    return json.loads(done.stdout), done.stderr


def brute_force(times, count):
    times = [[ms or math.inf for ms in row] for row in times]
    least = [min(column) for column in zip(*times, strict=True)]
    return min(
        max(min(row[p] for row in rows) / ms for p, ms in enumerate(least))
        for rows in itertools.combinations(times, count)
    )


@pytest.mark.parametrize("seed", range(6))
def test_agrees_with_brute_force(kb, seed):
    rng = random.Random(seed)
    problems = 70 if seed == 0 else 10
    times = [[9.0] * problems] + [
        [rng.choice([None, math.inf, *[rng.uniform(1, 2)] * 12]) for _ in range(problems)]
        for _ in range(13)
    ]
    write(kb, times)
    worst = {count: brute_force(times, count) for count in (1, 2, 3, 4)}
    for count in worst:
        cover, _ = best(kb, "t.csv", "--cover", count)
        assert cover["exact"]
        assert len(cover["configs"]) <= count
        assert cover["worst_slowdown"] == pytest.approx(worst[count])
    cover, _ = best(kb, "t.csv", "--within", f"{(worst[3] - 1) * 100 + 1e-6}%")
    assert len(cover["configs"]) == min(count for count in worst if worst[count] <= worst[3])


def test_winners(kb):
    write(kb, [[1, 4, math.inf], [2, 3, math.inf]])
    cover, notes = best(kb, "t.csv")
    assert [row["config"] for row in cover["problems"]] == [{"BM": 0}, {"BM": 1}, None]
    assert "no config works for M=2" in notes
    assert kb("best", "t.csv", "M=1", "--format", "csv").stdout.split()[1] == "1,1,3.0,1.0"


def test_says_what_stands_in_the_way(kb):
    write(kb, [[1, 1.5], [2, 1]])
    cover, notes = best(kb, "t.csv", "--cover", 1, "--within", "3%", status=1)
    assert cover["worst_slowdown"] == 1.5
    assert "in the way: M=1" in notes
    write(kb, [[1, None], [math.inf, 1]])
    cover, notes = best(kb, "t.csv", "--cover", 1, status=1)
    assert cover["worst_slowdown"] is None


def test_fill_adds_the_gaps_to_the_run(kb):
    kb.write("b.sh", 'echo "$1$2" >>calls; echo "Time: $2 ms"\n')
    kb.write(
        "b.yaml",
        'run: "sh b.sh {T} {M}"\nmeasure: lines\nproblem: [M]\n'
        "race: false\nparams:\n- {$T: [a, b, c], $M: [1, 2]}\n",
    )
    kb("run", "b.yaml", "--filter", "(T == 'a' and M == 1) or (T == 'b' and M == 2)")
    assert "--fill" in best(kb, "--cover", 1, status=1)[1]
    assert best(kb, "--cover", 1, "--fill")[0]["worst_slowdown"] == 1
    assert "no gaps" in best(kb, "--cover", 1, "--fill")[1]
    assert sorted((kb.dir / "calls").read_text().split()) == ["a1", "a2", "b1", "b2"]
    assert [(run["state"], run["points"], run["ok"]) for run in kb.rows("runs")] == [("done", 4, 4)]


def test_a_gap_that_beats_the_finalists_wins(kb):
    kb.write("b.sh", 'case $1$2 in a3) t=2;; a*) t=5;; b*) t=3;; *) t=9;; esac; echo "Time: $t ms"')
    kb.write(
        "b.yaml",
        'run: "sh b.sh {T} {M}"\nmeasure: lines\nproblem: [M]\n'
        "params: {$M: [1, 2, 3], $T: [a, b, c], $block-size: 8}\n",
    )
    kb("run", "b.yaml", "--race", "--filter", "(M, T) not in [(1, 'a'), (3, 'a'), (2, 'b')]")
    assert best(kb, "--fill")[0]["worst_slowdown"] == 1
    ranked = [(r["params"]["M"], r["params"]["T"], r["rank"]) for r in kb.rows("show", "rank<=2")]
    assert ranked == [(1, "b", 1), (1, "a", 2), (2, "b", 1), (2, "a", 2), (3, "a", 1), (3, "b", 2)]


def test_a_search_that_is_cut_short_says_so(kb):
    rng = random.Random(1)
    times = [[rng.uniform(1, 2) for _ in range(100)] for _ in range(200)]
    write(kb, times)
    cover, notes = best(kb, "t.csv", "--cover", 10)
    assert (cover["exact"], len(cover["configs"])) == (False, 10)
    assert "cut short" in notes
    chosen = [times[config["BM"]] for config in cover["configs"]]
    worst = max(min(row[p] for row in chosen) / min(row[p] for row in times) for p in range(100))
    assert cover["worst_slowdown"] == pytest.approx(worst)

"""Weights, from --shapes, from a spec and from a file of results."""

import itertools
import json
import random

import pytest

# T=1 suits M=1 and is three times slower at M=2. T=2 is twice as slow at M=1, and suits M=2.
SCRIPT = """#!/bin/sh
case "$*" in *-weight=*) exit 1 ;; *T=1*M=2*) t=3 ;; *T=2*M=1*) t=2 ;; *) t=1 ;; esac
echo "Time: $t ms"
"""
SPEC = "file: b.sh\nmeasure: lines\nrace: false\nparams: {$T: [1, 2], $M: [1, 2]}\nproblem: [M]\n"


def cover(kb, *args):
    return json.loads(kb("best", *args, "--format", "json").stdout)


@pytest.mark.parametrize("search", [(), ("--budget", 2)])
def test_the_weights_of_shapes_choose_the_cover(kb, search):
    kb.write("b.sh", SCRIPT)
    kb.write("shapes.csv", "M,weight\n1,2\n2,1\n1,1\n")
    kb("run", kb.write("s.yaml", SPEC), "--shapes", "shapes.csv", *search)
    found = cover(kb, "--cover", 1)
    assert (found["configs"], found["weighted_slowdown"]) == ([{"T": 1}], 1.5)
    assert [p["problem"] for p in found["problems"]] == [{"M": 1}, {"M": 2}]
    kb("show", "--format", "csv", "-o", "saved.csv")
    assert cover(kb, "saved.csv", "--problem", "M", "--cover", 1)["configs"] == [{"T": 1}]


@pytest.mark.parametrize(("weight", "tile"), [("", 2), ("weight: 10 / D\nderived: {D: M**2}", 1)])
def test_the_weight_of_a_spec_chooses_the_cover(kb, weight, tile):
    kb.write("b.sh", SCRIPT)
    kb("run", kb.write("s.yaml", SPEC + weight.replace("{D", "{$D")))
    assert cover(kb, "--cover", 1)["configs"] == [{"T": tile}]


def test_a_weight_is_no_define(kb):
    kb.write("b.c", "int weight;")
    kb.write("shapes.csv", "M,weight\n1,2\n")
    kb.write("s.yaml", "file: b.c\nparams: {T: 1}")
    commands = kb("run", "s.yaml", "--shapes", "shapes.csv", "--dryrun").stdout
    assert "-DM=1" in commands
    assert "-Dweight" not in commands
    assert "--weight" not in commands


@pytest.mark.parametrize("weight", ["-1", "often"])
def test_a_bad_weight_is_refused(kb, weight):
    kb.write("shapes.csv", f"M,weight\n1,{weight}\n")
    done = kb("mesh", kb.write("s.yaml", SPEC), "--shapes", "shapes.csv", status=2)
    assert f"not '{weight}'" in done.stderr


@pytest.mark.parametrize("seed", range(6))
def test_a_weighted_cover_has_the_least_total(kb, seed):
    rng = random.Random(seed)
    weights = [rng.randrange(50) for _ in range(12)]
    times = [[rng.uniform(1, 4) * (m + 1) for _ in range(14)] for m in range(12)]
    rows = [f"{m},{w},{t},{times[m][t]}" for m, w in enumerate(weights) for t in range(14)]
    kb.write("r.csv", "M,weight,T,time_ms\n" + "\n".join(rows))

    def total(configs):
        return sum(w * min(times[m][t] for t in configs) for m, w in enumerate(weights))

    found = cover(kb, "r.csv", "--problem", "M", "--cover", 3)
    least = min(map(total, itertools.combinations(range(14), 3)))
    assert total([c["T"] for c in found["configs"]]) == pytest.approx(least)
    assert found["weighted_slowdown"] == pytest.approx(least / total(range(14)))

"""kbench mesh --explain and --sample, and the messages for empty and huge meshes."""

import json

import pytest

TILES = "file: gone.c\nparams: {BM: [16, 32, 64], BN: [16, 32], $M: [1, 2]}\n"
RULES = "rules: [BM < 64, BM * BN < 1024]\n"


def test_explain_needs_no_source(kb):
    kb.write("k.yaml", TILES + RULES)
    text = kb("mesh", "k.yaml", "--explain").stdout
    assert "6 / 12 points (actual / max possible), 2 problems, 3 distinct builds" in text
    rows = json.loads(kb("mesh", "k.yaml", "--explain", "--format", "json").stdout)
    assert [row["count"] for row in rows] == [6, 12, 4, 2, 2, 3]
    assert rows[2] == {"what": "removed", "count": 4, "exact": True, "rule": "BM < 64"}


@pytest.mark.parametrize(("command", "status"), [("mesh", 0), ("run", 2)])
def test_an_empty_mesh_names_the_cause(kb, command, status):
    kb.write("k.yaml", "run: echo\nparams: {A: [1, 2, 3]}\nrules: [A > 1, A < 2, A < 9]\n")
    assert "the rule A < 2 removes the last 2" in kb(command, "k.yaml", status=status).stderr
    assert "matches the filter" in kb(command, "k.yaml", "--filter", "A=7", status=status).stderr


def test_a_sample_past_64_bits_is_valid_and_repeats_with_its_seed(kb):
    axes = "".join(f"  {name}: range(100)\n" for name in "abcdefghijk")
    kb.write("k.yaml", f"params:\n{axes}rules: [a == k, b + j == 99]\n")

    def draw(seed):
        done = kb("mesh", "k.yaml", "--sample", 3, "--seed", seed, "--format", "json")
        return json.loads(done.stdout)

    points = draw(1)
    assert [(p["a"] - p["k"], p["b"] + p["j"]) for p in points] == [(0, 99)] * 3
    assert points == draw(1) != draw(2)


def test_a_sample_of_a_small_mesh_is_all_of_it(kb):
    kb.write("k.yaml", TILES + RULES)
    done = kb("mesh", "k.yaml", "--sample", 50, "--seed", 1)
    assert sorted(done.stdout.split()) == sorted(kb("mesh", "k.yaml").stdout.split())
    assert "only 6" in done.stderr
    assert "BM < 64" in kb("mesh", "k.yaml", "--sample", 1, "--filter", "BM=64", status=2).stderr


def test_a_huge_grid_suggests_a_budget(kb):
    kb.write("k.yaml", "run: echo\nflops: 1 // a\nparams: {a: range(2000), b: range(2000)}\n")
    assert "--budget" in kb("run", "k.yaml", status=2).stderr  # the bad formula ends it early

"""The spec keys constants, groups and pool."""

import pytest

SPEC = """\
run: [sh, -c, "echo Time: {B} ms"]
measure: lines
problem: [M]
"""


def mesh(kb, spec, *args):
    kb.write("k.yaml", spec)
    lines = kb("mesh", "k.yaml", *args).stdout.splitlines()
    return [line.partition("/")[2] for line in lines]


def test_constants(kb):
    spec = "constants: {C: 2, A: 9}\nparams: {A: [1, 2, 3]}\nrules: [A >= C]\n"
    assert mesh(kb, spec) == ["C=2/A=2", "C=2/A=3"]
    assert mesh(kb, spec, "--set", "C:3") == ["C=3/A=3"]


def test_groups_replace_axes_and_the_later_one_wins(kb):
    spec = "params: {$B: [1, 2]}\ngroups:\n- [{X: 0}, {X: 1, B: 9}]\n- [{Y: p}, {X: 5}]\n"
    points = ["$B=1/X=0/Y=p", "$B=2/X=0/Y=p", "$B=1/X=5", "$B=2/X=5", "$B=9/X=1/Y=p", "$B=9/X=5"]
    assert mesh(kb, spec) == points
    assert mesh(kb, kb("mesh", "k.yaml", "--format", "yaml").stdout) == points
    choices = mesh(kb, "groups: [[{P: [0, 1], Q: [5, 6]}]]")
    assert choices == ["P=0/Q=5", "P=0/Q=6", "P=1/Q=5", "P=1/Q=6"]


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("constants: {A: [1, 2]}", "A has 2 values"),
        ("groups: [{A: 1}]", "expected a list of entries"),
        ("groups: [[{A: []}]]", "A has no values"),
        ("groups: [[{A: range(2000)}], [{B: range(2000)}]]", "too many combinations"),
        ("pool: {run: x, top: 0}", "top must be"),
        ("pool: {run: absent}", "absent"),
        ("pool: absent.csv", "absent.csv"),
    ],
)
def test_refusals(kb, spec, message):
    kb.write("k.yaml", spec)
    error = kb("mesh", "k.yaml", status=2).stderr
    assert "k.yaml:1: " in error
    assert message in error


@pytest.mark.parametrize(
    "table",
    [
        "B,$U,$M,time_ms,energy\n1,-x,7,2.5,3\n2,y,7,1,3\n1,-x,8,2,3\n9,y,8,1,3\n",
        "\ufeffBest so far;;;\r\n;B;$U;Time (ms)\r\n0;1;'-x;2,5\r\n;;;\r\n1; 2 ;y;1,5\r\n",
    ],
)
def test_pool_from_a_file(kb, table):
    kb.write("p.csv", table)
    spec = SPEC + "params: [{B: 4, $M: [1, 2]}, {B: 5, $M: 2}]\nrules: [B < 9]\npool: p.csv\n"
    points = [f"$M={m}/{config}" for m in (1, 2) for config in ("B=1/$U=-x", "B=2/$U=y")]
    assert mesh(kb, spec) == points
    assert mesh(kb, kb("mesh", "k.yaml", "--format", "yaml").stdout) == points


def test_pool_from_a_run_and_from_its_export(kb):
    kb.write("old.yaml", SPEC + "params: {$B: [3, 1, 2], $M: [1, 2]}\n")
    kb("run", "old.yaml", "--tag", "old")
    spec = SPEC + "params: {$B: [7, 8], $M: 5}\n"
    kb.write("p.csv", kb("show", "old", "--format", "csv").stdout)
    assert mesh(kb, spec + "pool: p.csv") == ["$M=5/$B=1", "$M=5/$B=2", "$M=5/$B=3"]
    assert mesh(kb, spec + "pool: p.csv", "--set", "B:4") == ["$M=5/$B=4"]
    assert mesh(kb, spec + "pool: {run: old, top: 2}") == ["$M=5/$B=1", "$M=5/$B=2"]


def test_resume_keeps_the_candidates(kb):
    kb.write("old.yaml", SPEC + "params: {B: [3, 1, 2], $M: 1}\n")
    kb("run", "old.yaml")
    failing = SPEC.replace("echo", "test -e go && echo")
    kb.write("k.yaml", failing + "params: {$M: 5}\npool: {run: 1, top: 2}\n")
    kb("run", "k.yaml", status=None)
    kb("rm", "1")
    kb.write("go", "")
    kb("resume", "2", "--retry-failed")
    rows = kb("show", "2", "--format", "csv").stdout.splitlines()[1:]
    assert [row.split(",")[:2] + row.split(",")[3:4] for row in rows] == [
        ["5", "1", "ok"],
        ["5", "2", "ok"],
    ]


def test_a_column_after_the_time_is_not_dropped_in_silence(kb):
    kb.write("p.csv", "A,time_ms,B\n1,2.5,3\n")
    kb.write("k.yaml", "pool: p.csv")
    done = kb("mesh", "k.yaml")
    assert done.stdout == "k/A=1\n"
    assert "the column B is taken for a result" in done.stderr

"""kbench show."""

import csv
import io
import json

import pytest
from scripted import record, words

TIMES = {(256, 1): "fail", (256, 2): 3, (256, 4): 1.5, (512, 1): 8, (512, 2): 8.01, (512, 4): 20}


def points(rows):
    return [(row["params"]["M"], row["params"]["X"]) for row in rows]


def test_rows_are_ranked_within_each_problem(kb):
    record(kb, TIMES)
    rows = kb.rows("show")
    assert points(rows) == [(256, 4), (256, 2), (256, 1), (512, 1), (512, 2), (512, 4)]
    assert [row["rank"] for row in rows] == [1, 2, None, 1, 2, 3]
    expected = {
        "run": 1,
        "params": {"M": 256, "X": 4, "K": 8},
        "status": "ok",
        "tied": None,
        "time_ms": 1.5,
        "samples_ms": [1.5],
        "error": None,
        "problem": ["M", "K"],
        "stage": "measured",
        "flags": [],
    }
    assert {key: rows[0][key] for key in expected} == expected
    assert rows[0]["point"].endswith("/$M=256/X=4/K=8")
    assert (rows[2]["status"], rows[2]["time_ms"]) == ("run-failed", None)


def test_the_table_has_a_block_a_problem(kb):
    record(kb, TIMES, "--repeat", 5, flops="M*3e6")
    lines = words(kb("show").stdout)
    assert "all with K=8" in lines
    assert any("guessed" in line for line in lines)
    assert lines[lines.index("M=512") :] == [
        "M=512",
        "rank X time spread GFLOP/s vs best",
        "1 1 8.00 ms 0.0% 192 best",
        "=2 2 8.01 ms 0.0% 192 tied 1.00x",
        "3 4 20.0 ms 0.0% 76.8 2.50x",
    ]
    failure = lines[lines.index("M=512") - 2]
    assert failure.startswith("- 1 run-failed: ") and "tile 1 is too large" in failure


def test_filters_top_and_another_split(kb):
    record(kb, TIMES)
    assert points(kb.rows("show", "M=256", "status=ok")) == [(256, 4), (256, 2)]
    assert points(kb.rows("show", "1", "time>5ms", "--filter", "X*M > 1024")) == [(512, 4)]
    assert points(kb.rows("show", "--top", 1)) == [(256, 4), (512, 1)]
    assert points(kb.rows("show", "--top", 1, "--problem", "X")) == [(512, 1), (256, 2), (256, 4)]
    assert "no result matches" in kb("show", "M=1").stderr


def test_a_guess_is_labelled_for_programs_too(kb):
    record(kb, TIMES)
    assert "guessed" in kb("show", "--format", "csv").stderr
    assert kb("show", "--format", "csv", "--tune", "X").stderr == ""


def test_a_plain_benchmark_keeps_mesh_order(kb):
    record(kb, TIMES, problem=["M", "X", "K"])
    rows = kb.rows("show")
    assert points(rows) == list(TIMES)
    assert {row["rank"] for row in rows} == {None}
    assert "best" not in kb("show").stdout


def test_json_and_csv_hold_the_same_rows(kb):
    record(kb, TIMES, "--tag", "main", "--repeat", 2)
    rows = kb.rows("show")
    assert kb("show", "main", "--format", "json", "-o", "run.json").stdout == ""
    whole = json.loads((kb.dir / "run.json").read_text())
    assert whole["results"] == rows
    assert (whole["run"]["name"], whole["run"]["tags"]) == ("tiles", ["main"])
    assert whole["run"]["positions"] == [2, 1, 0, 3, 4, 5]
    table = list(csv.reader(io.StringIO(kb("show", "--format", "csv").stdout)))
    assert table[0][:6] == ["M", "X", "K", "time_ms", "status", "samples_ms"]
    assert table[1][:6] == ["256", "4", "8", "1.5", "ok", "1.5 1.5"]
    assert table[3][:6] == ["256", "1", "8", "", "run-failed", ""]


def test_logs(kb):
    record(kb, TIMES)
    lines = words(kb("show", "status=run-failed", "--logs").stdout)
    assert lines[-3].startswith("$ ") and lines[-3].endswith("sh bench.sh 256 1")
    assert lines[-2:] == ["[standard error]", "tile 1 is too large"]
    (row,) = kb.rows("show", "status=run-failed", "--logs")
    assert [(a["exit_status"], a["stderr"]) for a in row["attempts"]] == [
        (1, "tile 1 is too large\n")
    ]


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["m=256"], "did you mean M?"),
        (["7"], "7"),
        (["--metric", "watts"], "watts is not one of time"),
        (["--format", "xml"], "xml"),
        (["--tune", "Y"], "no parameter is named Y"),
    ],
)
def test_a_mistake_leaves_the_output_file_alone(kb, args, message):
    record(kb, {(256, 1): 1})
    kept = kb.write("out.txt", "kept")
    assert message in kb("show", *args, "-o", "out.txt", status=2).stderr
    assert kept.read_text() == "kept"


@pytest.mark.parametrize(
    ("term", "kept"),
    [
        ("BM=[16, 32, 64]", [16, 32, 64]),
        ("BM!=[16,32]", [64]),
        ("BM=(16)", [16]),
        ("BM=16|64", [16, 64]),
        ("not BM=16", [32, 64]),
        ("BM=0x10", [16]),
        ("BM=16..32", [16, 32]),
        ("BM!=16..32", [64]),
        ("BM=16-32", [16, 32]),
        ("BM in 16,32", [16, 32]),
        ("BM in (16)", [16]),
        ("BM NOT IN 16, 32", [64]),
        ("BM in 16,32 AND time>1", [32]),
        ("BM=16 OR BM=64", [16, 64]),
        ("BM>16 AND BM<64", [32]),
        ("time<2.5 ms BM>16", [32]),
        ("status!=OK", []),
    ],
)
def test_filters_as_people_type_them(kb, term, kept):
    kb.write("t.csv", "BM,time_ms\n16,1\n32,2\n64,3\n")
    assert [row["params"]["BM"] for row in kb.rows("show", "t.csv", term)] == kept


def test_an_operator_the_wrong_way_round_is_refused(kb):
    kb.write("t.csv", "BM,time_ms\n16,1\n")
    assert "write >=" in kb("show", "t.csv", "BM=>16", status=2).stderr


@pytest.mark.parametrize("command", [["show"], ["best"], ["why"], ["diff", "1", "1"]])
def test_output_never_replaces_a_file_of_the_run(kb, command):
    files = {"s.yaml": "params: {A: 1}\nrun: sh b.sh\nmeasure: lines", "b.sh": "echo Time: 1 ms"}
    for name, text in files.items():
        kb.write(name, text)
    kb("run", "s.yaml")
    for name, text in files.items():
        assert "not replaced" in kb(*command, "-o", name, status=2).stderr
        assert (kb.dir / name).read_text() == text


def test_an_export_that_the_run_included_may_be_replaced(kb):
    kb.write("t.csv", "BM,time_ms\n16,1\n32,2\n")
    kb("best", "t.csv", "--tune=BM", "--format", "c-header", "-o", "t.h")
    kb.write("s.yaml", "params: {A: 1}\nrun: 'echo Time: 1 ms'\nmeasure: lines\ndepends: t.h")
    kb("run", "s.yaml")
    kb("show", "-o", "t.h")
    assert "BM" not in (kb.dir / "t.h").read_text()

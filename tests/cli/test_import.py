"""kbench import, and files in place of runs: tables and Modular's CSV."""

import gzip

import pytest

CLEAN = "M,alpha,time_ms,status\n256,0.5,1.5,ok\n256,1.5,1250,ok\n512,0.5,,compile_failed\n"
RESULTS = [
    ({"M": 256, "alpha": 0.5}, 1.5, "ok"),
    ({"M": 256, "alpha": 1.5}, 1250, "ok"),
    ({"M": 512, "alpha": 0.5}, None, "build-failed"),
]
SAVED = {
    "semicolons": CLEAN.replace(",", ";").replace(".", ","),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "title": "Results of May,,,\n,,,\n" + CLEAN.replace("\n", "\n\n"),
    "case": CLEAN.replace("time_ms,status", "Time_MS,STATUS").replace("ok", "OK"),
    "unit": CLEAN.replace("_ms", " (s)").replace("1.5,ok", "0.0015,ok").replace("1250", "1.25"),
    "remarks": CLEAN.replace("status", "status,Remarks").replace("ok", "ok,checked"),
    "grouped": CLEAN.replace("1250", '"1,250.0"'),
    "gzip": gzip.compress(CLEAN.encode()),
}


def results(kb, run):
    return [(row["params"], row["time_ms"], row["status"]) for row in kb.rows("show", run)]


@pytest.mark.parametrize("form", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(kb, form):
    kb.write("saved", SAVED[form])
    assert results(kb, "saved") == RESULTS
    assert not kb.db.exists()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("M,time\n1,2\n", 'line 2: time: "2" has no unit'),
        ('M,time_ms\n1,"1,234"\n', "thousands separator"),
        ("M;time_ms\n1;0,5\n2;1.234\n", "line 3"),
        ("M,time_ms\n1,2,5\n", "3 cells"),
        ("M,time_ms,status\n1,2,odd\n", '"odd" is no status'),
        ("M,time (us),latency_ns\n1,2,3\n", "keep or rename one"),
        ("M,time_ms\n1,2\nTotal,2\n", "sums up"),
        ("M,time_ms\n", "no results"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "cut short"),
        (b"SQLite format 3\0", "history"),
    ],
)
def test_one_bad_file_stops_the_whole_import(kb, content, cause):
    kb.write("good.csv", CLEAN)
    kb.write("bad.csv", content)
    message = kb("import", "good.csv", "bad.csv", status=2).stderr
    assert "bad.csv: " in message and cause in message
    assert kb.rows("runs") == []


def test_a_file_is_imported_once(kb):
    kb.write("a.csv", CLEAN)
    kb.write("b.csv", CLEAN + "256,0.5,2,ok\n")
    kb("import", "a.csv", "b.csv", "a.csv", "--tune", "M")
    assert "already imported" in kb("import", "a.csv", "--tag", "base").stdout
    assert sorted(run["points"] for run in kb.rows("runs")) == [3, 4]
    assert sorted(results(kb, "base"), key=str) == RESULTS
    assert kb.rows("show", "base")[0]["problem"] == ["alpha"]
    assert {row["ratio"] for row in kb.rows("diff", "a.csv", "base", "M=256")} == {1}


def test_our_csv_comes_back_whole(kb):
    text = "status,op,time_ms,.status,samples_ms,gflops\n7,'=A1,2.0,ok,1.0 2.0 4.0,9.5\n"
    kb.write("ours.csv", text)
    kb("import", "ours.csv")
    assert results(kb, "last") == [({"status": 7, "op": "=A1"}, 2, "ok")]
    assert kb("show", "--format", "csv").stdout == text.replace(
        "gflops", "gflops,rank,error,verified"
    ).replace("9.5", "9.5,1,,")


def test_modular_ranks_give_the_slowest_and_zero_is_no_result(kb):
    rows = [f"0,g,{ms},9,g/f=a/b/$M=1" for ms in (2, 3, 1)] + ["1,-,0,0,g/f=c/$M=2"]
    kb.write("out.csv", "\n".join(["mesh_idx,name,met (ms),iters,spec", *rows]))
    assert results(kb, "out.csv") == [
        ({"f": "a/b", "M": 1}, 3, "ok"),
        ({"f": "c", "M": 2}, None, "no-result"),
    ]


def test_a_recorded_search_space_keeps_its_rows(kb, corpus):
    path = corpus / "replay" / "pnpoly_RTX3090.csv"
    lines = path.read_text().splitlines()[1:]
    kb("import", path)
    (run,) = kb.rows("runs")
    assert (run["points"], run["ok"]) == (len(lines), sum(",ok," in line for line in lines))

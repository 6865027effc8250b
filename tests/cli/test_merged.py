"""The merged files of Modular's kbench: .csv, .txt, .failures.json and .pkl."""

import json
import pickle
import re
import signal

import pytest
from scripted import record

HEAD = '"name","met (ms)","iters",'


def bench(kb, script, params, *args, start=False, **options):
    """Runs `script`, which gets the CSV file's path as $1 and X as $2."""
    kb.write("b.sh", script)
    kb.write("s.yaml", json.dumps({"name": "k", "run": "sh b.sh {csv} {X}", "params": [params]}))
    return (kb.start if start else kb)("run", "s.yaml", *args, **options)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "kbench-output"


MIXED = r"""
case $2 in
1) printf 'name,met (ms),iters,GB/s,samples (ms)\r\n"é""b",1,10,N/A,1 1\r\n' >$1 ;;
2) printf 'name,met (ms),iters,GB/s\nf/input_id:8,2.5e-5,3,7\ng,2,4,8\n' >$1 ;;
3) echo said; echo broke >&2; exit 1 ;;
esac
"""


def test_rows_are_printed_as_pandas_prints_them(kb, out):
    bench(kb, MIXED, {"$X": [1, 2, 3, 4], "T": "a"})
    assert (out / "output.csv").read_bytes().decode().split("\n") == [
        HEAD + '"GB/s","spec","kbench_filter"',
        '"é""b",1.0,10,"","k/$X=1/T=a","X=1 T=a"',
        '"f/input_id:8",2.5e-05,3,7.0,"k/$X=2/T=a/input_id=8","X=2 T=a"',
        '"g",2.0,4,8.0,"k/$X=2/T=a/input_id=g","X=2 T=a"',
        '"-",0.0,0,"","k/$X=4/T=a","X=4 T=a"',
        "",
    ]
    report = json.loads((out / "output.failures.json").read_text())
    assert (report["spec_name"], report["num_valid"], report["num_total"]) == ("k", 2, 4)
    first = report["failures"][0]
    assert (first["mesh_idx"], first["params"]) == (2, {"$X": 3, "T": "a"})
    assert (first["failure_type"], first["exec_stderr"]) == ("execution", "broke\n")
    text = (out / "output.txt").read_text()
    assert "Number of invalid specs: 2 (out of 4)" in text
    assert "Number of valid executed specs: 2 (out of 4)" in text


def test_pandas_loads_the_pickle(kb, out):
    pandas = pytest.importorskip("pandas")
    bench(kb, MIXED, {"$X": [1, 2, 3, 4]})
    data = pickle.loads((out / "output.pkl").read_bytes())
    assert list(data["merged_df"]["mesh_idx"]) == [0, 1, 1, 3]
    rows = data["merged_df"].drop(columns="mesh_idx")
    pandas.testing.assert_frame_equal(rows, pandas.read_csv(out / "output.csv"))
    assert list(data["build_df"]) == ["mesh_idx", "name", "met (ms)", "iters", "spec"]
    assert data["name"] == "k"


def test_every_rank_keeps_its_row_and_seconds_stay(kb, out):
    script = r"for r in 0 1; do printf 'name,met (s),iters\nf,%s.5,1\n' $r >${1%.csv}_$r.csv; done"
    bench(kb, script, {"X": 1}, "-o", "sub/t.pkl")
    assert (out / "sub/t.csv").read_text().splitlines() == [
        '"name","met (s)","iters","spec","kbench_filter"',
        '"f",0.5,1,"k/X=1","X=1"',
        '"f",1.5,1,"k/X=1","X=1"',
    ]


def test_a_repeated_point_gives_its_median_execution(kb, out):
    kb.write("left", "9\n1\n30\n")
    script = r"printf 'name,met (ms),iters\nf,%s,1\n' $(head -1 left) >$1; sed -i 1d left"
    bench(kb, script, {"X": 1}, "--repeat", "3")
    assert (out / "output.csv").read_text().splitlines()[1:] == ['"f",9,1,"k/X=1","X=1"']


def test_a_printed_time_makes_a_row_and_no_stale_file_stays(kb, out):
    record(kb, {(1, 2): 1.5})
    assert (out / "output.csv").read_text().splitlines()[1].startswith('"tiles",1.5,1,"tiles/$M=1')
    bench(kb, "exit 1", {"X": 1}, status=1)
    assert not (out / "output.csv").exists()
    assert b"tiles" not in (out / "output.pkl").read_bytes()


def test_each_shape_has_its_files(kb, out):
    kb.write("sh.yaml", "name: sh\nparams:\n- {$M: [1, 2]}\n")
    bench(kb, MIXED, {"X": [1, 3]}, "--shapes", "sh.yaml")
    for m in 1, 2:
        assert f"$M={m}" in (out / f"sh_M-{m}.csv").read_text()
        report = json.loads((out / f"sh_M-{m}.failures.json").read_text())
        assert (report["num_total"], report["failures"][0]["mesh_idx"]) == (2, 1)


def test_a_search_files_each_result_under_its_own_shape(kb, out):
    kb.write("sh.yaml", "params: {$M: [1, 2, 3]}")
    kb.write("b.yaml", "run: echo Time {M} ms\nmeasure: {from: lines, regex: 'Time (.)', unit: ms}")
    kb("run", "b.yaml", "--set", "$X:1,2,3", "--shapes", "sh.yaml", "--tune", "X", "--budget", 2)
    for m in 1, 2, 3:
        assert re.findall(r"\$M=(.)", (out / f"sh_M-{m}.csv").read_text()) == [str(m)] * 2


def test_an_interrupted_run_keeps_what_it_has(kb, out, wait_until):
    script = MIXED + "[ $2 = 1 ] || { touch waiting; sleep 60; }"
    run = bench(kb, script, {"X": [1, 5, 6]}, start=True)
    wait_until((out.parent / "waiting").exists)
    run.send_signal(signal.SIGINT)
    assert run.wait(30) == 130
    assert len((out / "output.csv").read_text().splitlines()) == 2
    assert "executed specs: 1 (out of 3)" in (out / "output.txt").read_text()


def test_an_unwritable_target_is_refused_first(kb, out):
    (out / "t.txt").mkdir(parents=True)
    assert "t.txt" in bench(kb, "touch ran", {"X": 1}, "-o", "t", status=1).stderr
    assert not (out.parent / "ran").exists()


def test_build_reports_compile_times(kb, out):
    kb.write("k.c", "#if X == 2\n#error too wide\n#endif\nint main(void) { return 0; }\n")
    kb.write("s.yaml", "name: k\nfile: k.c\nparams:\n- {X: [1, 2]}\n")
    assert "Number of valid built specs: 1 (out of 2)" in kb("s.yaml", "--build").stdout
    header, row = (out / "output.csv").read_text().splitlines()
    assert header == '"mesh_idx",' + HEAD + '"spec"'
    index, name, ms, _, spec = row.split(",")
    assert (index, name, spec) == ("0", '"build"', '"k/X=1"')
    assert int(ms) > 0
    assert "#error too wide" in (out / "output.txt").read_text()
    (failure,) = json.loads((out / "output.failures.json").read_text())["failures"]
    assert failure["failure_type"] == "build"

"""The `baseline` key, and the metric `speedup`."""

import csv
import signal

import pytest

SPEC = """
file: b.sh
params: {$T: [2, 4, 8, 16], $U: [1, 3], $M: [1, 10]}
problem: [M]
"""
# It takes T * U * M ms, and twice that after so many executions as the file `drift` says.
SCRIPT = """\
t=${1#*=} u=${2#*=} m=${3#*=}
echo "$t $u $m" >>"$HERE/log"
count=$(wc -l <"$HERE/log")
if [ -e "$HERE/hold.$count" ]; then : >"$HERE/held"; sleep 60; fi
if [ -e "$HERE/fail.$t" ]; then exit 1; fi
if [ -e "$HERE/drift" ] && [ "$count" -gt "$(cat "$HERE/drift")" ]; then t=$((2 * t)); fi
printf "name,met (ms)\\nb,$((t * u * m))\\n" >"$5"
"""


def spec(kb, more="", baseline="{params: {T: 8}}"):
    kb.write("b.sh", SCRIPT.replace("$HERE", str(kb.dir)))
    kb.write("s.yaml", f"{SPEC}baseline: {baseline}\n{more}")
    return "s.yaml"


def baselines(rows):
    """Checks every speedup, and returns the config of each problem's baseline."""
    marked = [row for row in rows if "baseline" in row["flags"]]
    times = {row["params"]["M"]: row["time_ms"] for row in marked}
    assert len(times) == len(marked)
    assert len({row["point"] for row in rows}) == len(rows)
    assert all(len(row["samples_ms"]) >= 5 for row in marked)
    for row in rows:
        if row["status"] == "ok":
            want = times[row["params"]["M"]] / row["time_ms"]
            assert row["metrics"]["speedup"] == pytest.approx(want)
    return {row["params"]["M"]: (row["params"]["T"], row["params"]["U"]) for row in marked}


@pytest.mark.parametrize(
    "more, options",
    [
        ("", []),
        ("", ["--repeat=1"]),
        ("", ["--repeat=6", "--filter=T<=2"]),
        ("", ["--filter=U=3"]),
        ("", ["--set=T:2,4"]),
        ("", ["--budget=1", "--search=grid"]),
        ("", ["--budget=8", "--seed=1"]),
        ("search: random\n", ["--time-budget=0.001s"]),
        ("race: {min_samples: 2}\n", []),
        ("race: {good_enough: 1000}\n", []),
        ("race: {priority: [-T, U]}\n", []),
    ],
)
def test_every_problem_gets_its_baseline(kb, more, options):
    rows = kb.rows("run", spec(kb, more), *options)
    assert baselines(rows) == {1: (8, 1), 10: (8, 1)}
    log = (kb.dir / "log").read_text()
    kb("resume")
    assert (kb.rows("show"), (kb.dir / "log").read_text()) == (rows, log)


def test_it_is_shown_filtered_and_exported(kb):
    lines = kb("run", spec(kb), "--filter=M=1", "--filter=U=1").stdout.splitlines()
    assert any("speedup" in line for line in lines)
    assert [line.split()[1] for line in lines if "baseline" in line] == ["8"]
    assert [row["params"]["T"] for row in kb.rows("show", "speedup>1")] == [2, 4]
    table = csv.DictReader(kb("show", "--format=csv").stdout.splitlines())
    assert [float(row["speedup"]) for row in table] == [4, 2, 1, 0.5]
    kb("mesh", "s.yaml", "--format=yaml", "-o", "again.yaml")
    assert baselines(kb.rows("run", "again.yaml", "--filter=T=2")) == {1: (8, 1), 10: (8, 1)}


def test_it_follows_the_times_of_a_final(kb):
    kb.write("drift", "6")
    rows = kb.rows("run", spec(kb), "--filter=M=1", "--filter=U=1", "--filter=T=4")
    assert baselines(rows) == {1: (8, 1)}
    assert (rows[0]["stage"], rows[0]["time_ms"]) == ("finalist", 8)


@pytest.mark.parametrize("options", [["--repeat=1"], ["--budget=3", "--seed=1", "--cold"]])
@pytest.mark.parametrize("stop", [3, 7])
def test_a_resume_ends_as_a_whole_run_does(kb, wait_until, options, stop):
    whole = {row["point"] for row in kb.rows("run", spec(kb), *options)}
    (kb.dir / "log").unlink()
    kb.write(f"hold.{stop}", "")
    child = kb.start("run", "s.yaml", *options)
    wait_until((kb.dir / "held").exists)
    child.send_signal(signal.SIGKILL)
    child.communicate(timeout=30)
    rows = kb.rows("resume")
    assert baselines(rows) == {1: (8, 1), 10: (8, 1)}
    assert {row["point"] for row in rows} == whole


def test_it_is_the_first_config_that_the_rules_allow(kb):
    rules = "rules: [M == 1 or U == 3]\n"
    for value in 8, 5:
        rows = kb.rows("run", spec(kb, rules, f"{{params: {{T: {value}}}}}"), "--budget=1")
        assert baselines(rows) == {1: (value, 1), 10: (value, 3)}


def test_a_problem_without_one_has_no_speedup_and_says_why(kb):
    done = kb("run", spec(kb, "rules: [T * M < 50]\n"), "--repeat=1")
    assert "gets none, since it breaks the rule T * M < 50" in done.stderr
    assert {row["params"]["M"] for row in kb.rows("show", "speedup>0")} == {1}
    kb.write("fail.8", "")
    assert "the baseline failed on 2 problems" in kb("run", spec(kb)).stdout
    assert not any("speedup" in row["metrics"] for row in kb.rows("show"))


@pytest.mark.parametrize("baseline", ["old.sh", "{file: old.sh}"])
@pytest.mark.parametrize("configs, options", [("$T: [1, 2], ", ["--filter=T=2"]), ("", [])])
def test_a_file_is_a_custom_kernel(kb, baseline, configs, options):
    kb.write("new.sh", "echo Time: 2 ms")
    kb.write("old.sh", "echo Time: 6 ms")
    keys = f"params: {{{configs}$M: 1}}\nproblem: [M]\nbaseline: {baseline}\n"
    kb.write("s.yaml", "file: new.sh\nmeasure: lines\n" + keys)
    rows = kb.rows("run", "s.yaml", *options)
    found = [(row["params"].get("custom"), row["metrics"]["speedup"]) for row in rows]
    assert found == [(None, 3), ("old", 1)]


@pytest.mark.parametrize(
    "baseline, more, cause",
    [
        ("{params: {TT: 8}}", "", "s.yaml:5: baseline: no parameter is named TT"),
        ("{params: {M: 1}}", "", "part of the problem"),
        ("{params: {D: 1}}", "derived: {D: T * 2}", "derived"),
        ("{params: {T: [2, 4]}}", "", "one value"),
        ("{params: {}}", "", "at least one"),
        ("{T: 8}", "", "params"),
        ("{params: {T: 8}, file: b.sh}", "", "expected"),
        ("gone.sh", "", "no such file"),
        ("{params: {T: 8}}", "objective: {max: speedup}", "lowest time"),
        ("{params: {T: 8}}", "metrics: {gain: speedup - 1}", "no metric may use it"),
    ],
)
def test_a_bad_baseline_is_refused(kb, baseline, more, cause):
    assert cause in kb("run", spec(kb, more, baseline), status=2).stderr

"""Races, with a benchmark whose every time the test chooses."""

import json
import signal

import pytest
from execution_log import executed, state, sweep

# Point T takes T ms. Each execution, its nth, first runs the hook in the file `any`.
BENCH = """\
T=$1 time=$1 n=0 D=$CUDA_VISIBLE_DEVICES
echo $T >>"$EXEC_LOG"
test -e count.$T && read n <count.$T
echo $((n += 1)) >count.$T
test -e any && . ./any
echo "Time: $time ms"
"""
HOLD = ": >held; sleep 30"
# Conditions for a hook. Warming a device takes no fixed number of executions, so they ask how far
# the run has come. The last holds at the third sample of the final.
IN_RACE = "[ $T$n = 1303 ]"
LEADERS_KNOWN = "kbench show --format jsonl | grep -q racing"
IN_FINAL = f"[ $T = 101 ] && {LEADERS_KNOWN} && echo >>late && [ $(wc -l <late) = 2 ]"
FIELD = [100, 101, 130, 400]
STAGES = [(100, "finalist"), (101, "finalist"), (130, "measured"), (400, "eliminated")]
SHORT = {"max_samples": 4}


def race(kb, values=FIELD, race=SHORT, **keys):
    return sweep(kb, values, BENCH, **{"race": race, "problem": [], **keys})


def stages(kb):
    rows = kb.rows("show")
    assert not any("racing" in row["flags"] for row in rows)
    return [(row["params"]["T"], row["stage"]) for row in rows if row["status"] == "ok"]


def with_status(kb, status):
    return sorted(row["params"]["T"] for row in kb.rows("show") if row["status"] == status)


@pytest.fixture
def interrupt(kb, wait_until):
    """interrupt(sign, *args) runs kbench, and ends it once a benchmark holds."""

    def run(sign, *args):
        child = kb.start("run", *args)
        wait_until((kb.dir / "held").exists)
        child.send_signal(sign)
        child.communicate(timeout=30)

    return run


@pytest.mark.parametrize(
    ("keys", "args", "races"),
    [
        ({"race": None}, [], False),
        ({"race": None}, ["--race"], True),
        ({}, ["--repeat", 2], False),
        ({"race": None, "measure": "wall"}, [], True),
        ({"race": False, "measure": "wall"}, [], False),
    ],
)
def test_what_races(kb, keys, args, races):
    if "measure" in keys:
        kb.write("any", "[ $T != 50 ] || sleep 0.3")
    kb("run", race(kb, [1, 2, 30, 40, 50], **keys), *args)
    assert ("eliminated" in {stage for _, stage in stages(kb)}) == races


def test_finalists_are_ranked_on_fresh_samples(kb):
    kb.write("any", f"[ $T = 100 ] && {LEADERS_KNOWN} && time=150")
    kb("run", race(kb, race={"min_samples": 4, "max_samples": 4}))
    rows = [(r["params"]["T"], r["rank"], r["stage"], r["samples_ms"]) for r in kb.rows("show")]
    assert rows[0] == (101, 1, "finalist", [101] * 4)
    assert rows[1] == (100, 2, "finalist", [150] * 4)
    assert rows[2:] == [(130, 3, "measured", [130] * 4), (400, 4, "eliminated", [400])]
    assert executed(kb)[-8:] == [100, 101, 101, 100] * 2


@pytest.mark.parametrize("when", ["[ $n = 3 ]", LEADERS_KNOWN], ids=["race", "final"])
def test_a_late_failure_disqualifies(kb, when):
    kb.write("any", f"[ $T = 99 ] && {when} && exit 1")
    kb("run", race(kb, [99, 100, 101]), status=None)
    assert (with_status(kb, "run-failed"), stages(kb)) == ([99], STAGES[:2])


def test_the_recorded_seed_gives_the_same_order(kb):
    spec = race(kb, [1, 2, *range(10, 20)], {"min_samples": 1, "max_samples": 1})
    orders = []
    kb("run", spec)
    seed = json.loads(kb("show", "--format", "json").stdout)["run"]["facts"]["seed"]
    first = list(dict.fromkeys(executed(kb)))
    for given in (seed, int(seed) ^ 1):
        kb("run", spec, "--seed", given)
        orders.append(list(dict.fromkeys(executed(kb))))
    assert orders[0] == first != orders[1]


@pytest.mark.parametrize("limit", ["50ms", {"share": 0.5, "gflops": 1}])
def test_good_enough_skips_the_rest_unbuilt(kb, limit):
    kb.write("x.c", "")
    kb.write("make.sh", 'echo $1 >>built; echo $1 >"$2"')
    keys = {"file": "x.c", "build": "sh make.sh {T} {out}", "flops": 25e6}
    settings = {**SHORT, "good_enough": limit, "priority": "99 - T"}
    kb("run", race(kb, range(10, 50), settings, **keys))
    assert set(executed(kb)) == {10}
    assert with_status(kb, "skipped") == list(range(11, 50))
    assert (kb.dir / "built").read_text() == "10\n"


def test_good_enough_ends_a_grid(kb):
    """Builds after the first wait for the race to be won."""
    kb.add_gpus(2)
    kb.write("x.c", "")
    wait = f"[ $1 = 10 ] || until {LEADERS_KNOWN}; do sleep 0.02; done"
    kb.write("make.sh", f'{wait}; echo $1 >>built; echo $1 >"$2"')
    keys = {"file": "x.c", "build": "sh make.sh {T} {out}"}
    spec = race(kb, range(10, 20), {**SHORT, "good_enough": "50ms"}, **keys)
    kb("run", spec, "--device", 0, "--num-cpu", 1, timeout=15)
    assert (set(executed(kb)), with_status(kb, "skipped")) == ({10}, list(range(11, 20)))
    assert (kb.dir / "built").read_text().split() == ["10", "11"]


def test_a_priority_falls_back_when_its_batch_fails(kb):
    kb.write("any", "[ $T -lt 10 ] && exit 1")
    kb("run", race(kb, [1, 2, 10, 11, 20], {**SHORT, "priority": "5 - T // 10"}), status=None)
    assert stages(kb) == [(10, "finalist"), (11, "finalist")]
    assert (with_status(kb, "run-failed"), with_status(kb, "skipped")) == ([1, 2], [20])


@pytest.mark.parametrize("name", ["GFLOP/s", "gflop", "Scor"])
def test_the_objective_decides_the_race(kb, name):
    kb.write("any", 'echo "score: $T"; echo "scope: 1"')
    kb("run", race(kb, flops="T * T", objective={"max": name}))
    assert stages(kb) == [(400, "finalist"), (130, "finalist"), (101, "eliminated"),
                          (100, "eliminated")]  # fmt: skip


def test_time_is_the_objective_in_any_letter_case(kb):
    kb("run", race(kb, objective={"min": "Time"}))
    assert stages(kb) == STAGES


def test_good_enough_refuses_a_rate_that_no_time_gives(kb):
    spec = race(kb, race={"good_enough": "50ms"}, objective={"max": "items/s"})
    assert "good_enough is a time" in kb("run", spec, status=2).stderr


def test_a_spike_in_the_first_sample_does_not_eliminate(kb):
    """A config's second execution is its first sample, unless it warms up the device."""
    kb.write("any", "[ $T$n = 992 ] && time=900")
    kb("run", race(kb, [99, 100, 101, 102]), "--seed", 1)
    assert executed(kb)[0] != 99
    assert stages(kb)[0] == (99, "finalist")


@pytest.mark.threads
@pytest.mark.parametrize("sign", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.parametrize("in_final", [False, True])
def test_an_interrupted_race_resumes(kb, interrupt, sign, in_final):
    when = IN_FINAL if in_final else IN_RACE
    hook = kb.write("any", f"{when} && {{ {HOLD}; }}")
    interrupt(sign, race(kb))
    assert sum("racing" in row["flags"] for row in kb.rows("show")) == (2 if in_final else 0)
    hook.unlink()
    executed(kb)
    kb("resume")
    assert not in_final or set(executed(kb)) == {100, 101}
    assert (stages(kb), state(kb)) == (STAGES, "done")
    assert kb.rows("show")[0]["samples_ms"] == [100] * 4
    executed(kb)
    kb("resume")
    assert (executed(kb), stages(kb)) == ([], STAGES)


def test_reuse_races_only_when_there_is_a_newcomer(kb):
    kb("run", race(kb))
    executed(kb)
    kb("run", race(kb), "--reuse")
    assert (executed(kb), stages(kb)) == ([], STAGES)
    kb("run", race(kb, [99, *FIELD]), "--reuse")
    assert stages(kb) == [(99, "finalist"), *STAGES]
    assert 400 not in executed(kb)
    assert kb.rows("show")[1]["samples_ms"] == [100] * 4


@pytest.mark.threads
@pytest.mark.parametrize("dies_when", ["false", IN_RACE, IN_FINAL], ids=["never", "race", "final"])
def test_finalists_meet_on_one_device(kb, dies_when):
    """A time's last digit names its device, which may die in the race or in the final."""
    kb.add_gpus(2)
    dies = f"{dies_when} && mkdir once && : >dead.$D"
    kb.write("any", f"{dies}; test -e dead.$D && exit 1; time=$T.$D")
    kb("run", race(kb), "--num-gpu", 2)
    assert stages(kb) == STAGES
    first, second = (row["samples_ms"] for row in kb.rows("show")[:2])
    assert [ms + 1 for ms in first] == second == second[:1] * 4
    assert len(list(kb.dir.glob("dead.*"))) == (dies_when != "false")


def test_a_time_budget_still_holds_the_final(kb):
    kb.write("any", "[ $n = 2 ] && sleep 0.02")
    kb("run", race(kb, range(100, 400)), "--search", "grid", "--time-budget", "0.2s")
    assert stages(kb)[0][1] == "finalist"
    assert (len(set(executed(kb))) < 300, state(kb)) == (True, "done")
    kb("resume")
    assert executed(kb) == []


def test_a_final_resumes_after_the_time_is_spent(kb, interrupt):
    hook = kb.write("any", f"{IN_FINAL} && {{ sleep 0.8; {HOLD}; }}")
    interrupt(signal.SIGINT, race(kb, [100, 101]), "--search", "grid", "--time-budget", "0.5s")
    hook.unlink()
    kb("resume")
    assert stages(kb) == STAGES[:2]


def test_the_merged_file_holds_no_warm_up(kb):
    script = BENCH + 'printf "name,met (ms),iters\\nx,$time,1\\n" >"$2"'
    kb.write("any", "[ $n = 1 ] && time=999")
    keys = {"run": "sh bench.sh {T} {csv}", "measure": "csv", "race": SHORT, "problem": []}
    kb("run", sweep(kb, FIELD, script, **keys))
    merged = (kb.dir / "kbench-output/output.csv").read_text()
    assert "999" not in merged
    assert all(f",{ms}" in merged for ms in FIELD)


def test_two_seeds_are_no_difference_between_runs(kb):
    kb.write("two.yaml", "run: 'echo Time: 1 ms'\nmeasure: lines\nparams: [{$A: [1, 2]}]\n")
    for seed in (1, 2):
        kb("two.yaml", "--race", "--tune", "A", "--seed", seed)
    assert "differs" not in kb("diff", 1, 2).stdout


def run_inputs(kb, times):
    """Runs a benchmark that reports the inputs a and b. `times` has their two times for each T."""
    arms = "".join(f"{t}) a={a} b={b};; " for t, (a, b) in times.items())
    (kb.dir / "two.sh").write_text(
        f"case $1 in {arms}esac\n"
        "printf 'name,met (ms),iters\\nk/input_id:a,%s,1\\nk/input_id:b,%s,1\\n' $a $b >$2\n"
    )
    spec = {"run": "sh two.sh {T} {csv}", "params": {"T": [*times]}, "tune": ["T"], "race": SHORT}
    (kb.dir / "two.yaml").write_text(json.dumps(spec))
    kb.start("run", "two.yaml").communicate(timeout=60)
    return kb.rows("show")


def ranked_on(rows, input_id):
    ranked = [row for row in rows if row["params"]["input_id"] == input_id and row["rank"]]
    return [row["params"]["T"] for row in sorted(ranked, key=lambda row: row["rank"])]


def test_each_input_is_raced_and_ranked_alone(kb):
    times = {1: (1, 900), 2: (1.1, 800), 3: (5, 700), 4: (8, 110), 5: (9, 100), 6: (4, 600)}
    rows = run_inputs(kb, times)
    assert ranked_on(rows, "a") == [1, 2, 6, 3, 4, 5]
    assert ranked_on(rows, "b") == [5, 4, 6, 3, 2, 1]
    assert {row["params"]["T"] for row in rows if row["stage"] == "finalist"} == {1, 2, 4, 5}
    assert {row["params"]["T"] for row in rows if row["stage"] == "eliminated"} == {3, 6}


def test_a_missing_time_eliminates_nobody(kb):
    rows = run_inputs(kb, {1: (1, "nan"), 2: (1.1, "nan"), 3: (7, 50), 4: (8, 52), 5: (9, 300)})
    assert ranked_on(rows, "a") == [1, 2, 3, 4, 5]
    assert ranked_on(rows, "b") == [3, 4, 5]
    assert {row["params"]["T"] for row in rows if row["stage"] == "eliminated"} == {5}

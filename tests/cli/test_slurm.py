"""`--slurm`, on a real controller and real nodes."""

import csv
import json
import shutil
from collections import Counter

import pytest
from slurm_cluster import ADMIN_PATH, Cluster, can_isolate

pytestmark = pytest.mark.xdist_group("slurm")

# While the file `hold` exists, the point M=2 T=3 waits.
SCRIPT = """#!/bin/sh
cd "$(dirname "$0")"
while test -e hold && test "$1 $2" = "2 3"; do touch held; sleep 0.05; done
echo "$1 $2 $SLURM_ARRAY_TASK_ID $SLURMD_NODENAME:$CUDA_VISIBLE_DEVICES" >> executions
echo "Time: $(($1 * 10 + $2)) ms"
"""
SPEC = """name: s
run: ./b.sh {M} {T}
measure: lines
params:
- {$M: [1, 2, 3], $T: [1, 2, 3, 4]}
problem: [M]
"""
TIMES = [m * 10 + t for m in (1, 2, 3) for t in (1, 2, 3, 4)]
RUN = ("run", "s.yaml", "--repeat", 1, "--slurm", 3, "--slurm-opts", "--gres=gpu:1")
RUN += ("--target-accelerator", "nvidia:sm_90")


@pytest.fixture(scope="module")
def cluster(wait_until):
    if not shutil.which("slurmctld", path=ADMIN_PATH) or not can_isolate():
        pytest.skip("Slurm's daemons need to be installed, and root with a network namespace")
    cluster = Cluster()
    try:
        cluster.start(wait_until)
        yield cluster
    finally:
        cluster.stop()


@pytest.fixture(autouse=True)
def slurm(kb, cluster, wait_until):
    kb.env["PATH"] = f"{cluster.bin}:{kb.source_dir}/tests/standins:{kb.env['PATH']}"
    kb.write("b.sh", SCRIPT)
    kb.write("s.yaml", SPEC)
    yield
    (kb.dir / "hold").unlink(missing_ok=True)
    wait_until(lambda: not cluster("squeue", "-h"))


@pytest.fixture
def held(kb, wait_until):
    """Returns the submitter of a run that lacks only the last two points of its second task."""
    kb.write("hold", "")
    submitter = kb.start(*RUN)
    wait_until(lambda: (kb.dir / "held").exists() and len(times(kb)) == 10)
    return submitter


def executions(kb):
    return [line.split() for line in (kb.dir / "executions").read_text().splitlines()]


def times(kb):
    return sorted(row["time_ms"] for row in kb.rows("show", status=None))


def expect_each_point_once(kb):
    assert times(kb) == TIMES
    assert len(executions(kb)) == len(TIMES)
    assert [run["state"] for run in kb.rows("runs")] == ["done"]


def test_problems_stay_whole_within_a_task(kb):
    kb(*RUN)
    expect_each_point_once(kb)
    assert len({(m, task) for m, _, task, _ in executions(kb)}) == 3
    assert {gpu for *_, gpu in executions(kb)} <= {"n1:0", "n1:1", "n2:0", "n2:1"}
    assert "Time: 23 ms" in kb("show", "M=2", "T=3", "--logs").stdout


def test_a_grid_with_one_problem_is_dealt_out_by_point(kb):
    kb.env["SQUEUE_PARTITION"] = "another"
    kb("run", "s.yaml", "--slurm", 2, "--repeat", 1, "--filter", "M=1",
       "--output-dir", "100%j of it's")  # fmt: skip
    assert times(kb) == TIMES[:4]
    shutil.rmtree(kb.dir / "100%j of it's")
    assert "already done" in kb("resume").stderr
    assert Counter(task for _, _, task, _ in executions(kb)) == {"0": 2, "1": 2}


def test_a_search_keeps_its_budget(kb):
    kb("run", "s.yaml", "--slurm", 2, "--search", "random", "--budget", 2, "--seed", 1)
    assert Counter(row["params"]["M"] for row in kb.rows("show")) == {1: 2, 2: 2, 3: 2}
    with (kb.dir / "kbench-output/output.csv").open() as file:
        written = {row["spec"]: float(row["met (ms)"]) for row in csv.DictReader(file)}
    assert written == {row["point"]: row["time_ms"] for row in kb.rows("show")}
    assert "added" in kb("best", "--cover", 1, "--fill").stderr


KERNEL = """void f(float *out) {
    if (T == 3) __builtin_trap();
    for (int i = 0; i < 8; i++) out[i] = i + (T == 2);
}
"""
KERNEL_SPEC = """file: k.c
params: {$M: [1, 2], T: [1, 2, 3]}
problem: [M]
kernel: {name: f, args: [{name: out, type: f32, size: 8, role: out}], reference: {params: {T: 1}}}
"""


def test_a_kernel_is_raced_and_checked_in_its_tasks(kb):
    kb.write("k.c", KERNEL)
    kb.write("k.yaml", KERNEL_SPEC)
    done = kb("run", "k.yaml", "--slurm", 2, "--strict", "--format", "json", status=None)
    whole = json.loads(done.stdout)
    assert [row["status"] for row in whole["results"]] == ["ok", "wrong", "run-failed"] * 2
    assert whole["results"][0]["verified"]
    assert whole["run"]["spent_s"]["measuring"] > 0
    assert done.returncode > 128


def test_a_killed_task_loses_nothing_and_is_alone_submitted_again(kb, cluster, held):
    jobs = dict(line.split() for line in cluster("squeue", "-h", "-r", "-o", "%K %i").splitlines())
    cluster("scancel", "--full", "--signal=KILL", jobs["1"])
    assert "1 of 3 tasks did not finish" in held.communicate(timeout=60)[1]
    assert (held.returncode, len(times(kb))) == (1, 10)
    before = cluster("squeue", "-h", "-r", "-t", "all").count("\n")
    (kb.dir / "hold").unlink()
    kb("resume")
    assert cluster("squeue", "-h", "-r", "-t", "all").count("\n") == before + 1
    assert times(kb) == TIMES
    assert len([line for line in executions(kb) if line[:2] != ["2", "3"]]) == len(TIMES) - 1


def test_the_job_outlives_its_submitter(kb, held):
    held.kill()
    held.wait()
    (kb.dir / "hold").unlink()
    kb("resume")
    expect_each_point_once(kb)


@pytest.mark.parametrize("submitter_lives", [True, False])
def test_stop_cancels_the_job(kb, cluster, held, wait_until, submitter_lives):
    if not submitter_lives:
        held.kill()
        held.wait()
    kb("stop", 1)
    wait_until(lambda: not cluster("squeue", "-h"))
    held.wait(60)
    assert len(times(kb)) == 10


def test_a_failed_cancel_is_told_to_both_terminals(kb, cluster, wait_until):
    kb.write("hold", "")
    kb.write("broken/scancel", "#!/bin/sh\necho 'scancel: error: no controller' >&2\nexit 1\n")
    submitter = kb.start(*RUN, env={"PATH": f"{kb.dir}/broken:{kb.env['PATH']}"})
    wait_until((kb.dir / "held").exists)
    for told in (kb("stop", 1, status=1).stderr, submitter.communicate(timeout=60)[1]):
        assert "could not be cancelled" in told
        assert "no controller" in told
    assert submitter.returncode == 1
    kb("stop", 1)
    wait_until(lambda: not cluster("squeue", "-h"))


def test_an_unreadable_task_history_is_named(kb, held):
    (history,) = kb.dir.glob("kbench-output/slurm-*/task_0.db")
    held.kill()
    held.wait()
    history.write_text("This is no longer a history.")
    (kb.dir / "hold").unlink()
    told = kb("resume", status=1).stderr
    assert f"the results of task 0 cannot be read: {history}" in told


def test_the_submitter_never_undoes_a_task_s_write(kb, cluster, held, wait_until):
    """Where locks hold on one node alone, a write under way looks like this one, which has none."""
    (history,) = kb.dir.glob("kbench-output/slurm-*/task_0.db")
    write = """
import os, sqlite3, sys
db = sqlite3.connect(sys.argv[1], timeout=60)
db.executescript("PRAGMA cache_size = 1; BEGIN; CREATE TABLE big AS SELECT zeroblob(1 << 20)")
os._exit(0)
"""
    held.kill()
    held.wait()
    wait_until(lambda: "0" not in cluster("squeue", "-h", "-r", "-o", "%K").split())
    kb.run("python3", "-c", write, history)
    journal = history.with_name("task_0.db-journal")
    before = history.read_bytes(), journal.read_bytes()
    (kb.dir / "hold").unlink()
    kb("resume")
    expect_each_point_once(kb)
    assert (history.read_bytes(), journal.read_bytes()) == before


def test_a_refusal_is_shown_as_it_is(kb):
    done = kb("run", "s.yaml", "--slurm", 2, "--slurm-opts", "-p nowhere", status=1)
    assert "sbatch: error: invalid partition specified: nowhere" in done.stderr


def test_a_rerun_measures_on_the_device_that_is_asked_for(kb):
    kb(*RUN)
    kb("diff", 1, 1, "M=1", "T=1", "--rerun", "--repeat", 1, "--device", "cuda:1")
    assert [row["device"] for row in kb.rows("show", 3)] == ["cuda:1"]
    last = (kb.dir / "executions").read_text().splitlines()[-1]
    assert last.startswith("1 1  :") and not last.endswith(":")

"""diff --check, on programs whose times are a function of how often they have been executed."""

import json

import pytest

# The file `clock` counts the executions, and `noise` is between -1 and 1.
SOURCE = r"""
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
int main(int argc, char **argv)
{
    FILE *clock = fopen("clock", "a");
    long ticks = ftell(clock);
    fputc('.', clock);
    fclose(clock);
    int n = atoi(argv[1]);
    srand48(ticks * 7919);
    drand48();
    double noise = 2 * drand48() - 1;
    %s
}
"""
SPEC = 'file: b.c\nrun: "{bin} {N}"\nmeasure: lines\nparams: {$N: [1, 2, 3]}\n'


def time(expression):
    return f'printf("Time: %f ms\\n", (double)({expression}));'


def two_runs(kb, base, new, spec=SPEC, repeat=1):
    kb.write("b.yaml", spec)
    for statement in (base, new):
        kb.write("b.c", SOURCE % statement)
        kb("run", "b.yaml", "--repeat", repeat)


def check(kb, *args, status=0):
    done = kb("diff", 1, 2, "--check", "--format", "json", *args, status=status)
    return json.loads(done.stdout) | {"stderr": done.stderr}


def verdicts(report):
    return [row["verdict"] for row in report["results"]]


def test_a_machine_that_became_slower_is_not_a_regression(kb):
    slows_down = time("n * (ticks < 9 ? 1 : 1.4) * (1 + noise / 200)")
    two_runs(kb, slows_down, slows_down + " /* the same */", repeat=3)
    stored = check(kb, "--no-rerun", status=4)
    assert not stored["paired"] and "undecided" in stored["stderr"]
    assert stored["overall"]["verdict"] == "unsure"
    assert stored["overall"]["ci"][0] <= 1 < 1.39 < stored["overall"]["ratio"]
    check(kb, "--no-rerun", "--allow", "unsure")

    report = check(kb)
    assert report["paired"] and verdicts(report) == ["same"] * 3
    assert report["overall"]["ratio"] == pytest.approx(1, abs=0.01)


def test_a_small_change_everywhere_is_caught(kb):
    two_runs(kb, time("n * (1 + noise / 50)"), time("1.06 * n * (1 + noise / 50)"))
    report = check(kb, status=3)
    assert report["overall"]["verdict"] == "slower"
    assert "slower overall" in report["stderr"]
    check(kb, "--allow", "unsure", status=3)
    check(kb, "--threshold", "20%")


def test_samples_go_where_the_doubt_is(kb):
    two_runs(kb, time("n"), time("n == 2 ? 2.5 * (1 + noise / 4) : n"))
    rows = kb.rows("diff", 1, 2, "--rerun", "--threshold", "10%")
    assert [row["verdict"] for row in rows] == ["same", "slower", "same"]
    assert rows[1]["pairs"] > max(rows[0]["pairs"], rows[2]["pairs"])


def test_what_is_clearly_the_same_is_not_measured_again(kb):
    two_runs(kb, time("n"), time("n == 3 ? 6 : n"), repeat=3)
    report = check(kb, status=3)
    assert [bool(row["pairs"]) for row in report["results"]] == [False, False, True]
    executions = (kb.dir / "clock").read_text()
    assert not check(kb, "N<3")["paired"]
    assert (kb.dir / "clock").read_text() == executions


def test_too_few_pairs_or_too_little_time_leave_it_undecided(kb):
    two_runs(kb, time("n"), "if (n == 1) usleep(300000);" + time("n * (1.2 + noise / 2)"))
    check(kb, "N=2", "--repeat", 1, status=4)
    report = check(kb, "N=1", "--time-budget", "0.1s", status=4)
    assert (report["results"][0]["pairs"] or 0) < 5
    assert "only if it may measure" in kb("diff", 1, 2, "--time-budget", "1s", status=2).stderr
    assert "not both" in kb("diff", 1, 2, "--rerun", "--no-rerun", status=2).stderr


def test_the_objective_is_what_counts(kb):
    rate = time(1) + 'printf("Rate: %f tok/s\\n", RATE * (1 + noise / 100));'
    spec = SPEC + "objective: {max: Rate}\n"
    two_runs(kb, rate.replace("RATE", "100"), rate.replace("RATE", "80"), spec)
    report = check(kb, status=3)
    assert report["objective"] == "Rate (tok/s)"
    assert report["overall"]["ratio"] == pytest.approx(1.25, rel=0.02)
    assert report["results"][0]["new_value"] == pytest.approx(80, rel=0.02)
    check(kb, "--metric", "time")


def test_each_execution_has_another_layout(kb):
    log = 'if (getenv("KBENCH_PADDING")) fputs(getenv("KBENCH_PADDING"), log); fputc(10, log);'
    statement = 'FILE *log = fopen("padding", "a");' + log + time("n")
    two_runs(kb, statement, statement)
    kb("diff", 1, 2, "--rerun", "--repeat", 4)
    assert len(set((kb.dir / "padding").read_text().split())) > 12


def test_files_of_results_are_judged_as_they_are(kb):
    def write(name, factor):
        samples = " ".join(str(factor * ms) for ms in (9.9, 10, 10.1, 10, 9.95))
        rows = "".join(f"{n},{10 * factor},{samples}\n" for n in range(6))
        kb.write(name, "N,time_ms,samples_ms\n" + rows)

    for name, factor in {"a.csv": 1, "b.csv": 1.3, "c.csv": 1.001}.items():
        write(name, factor)
    assert "the stored samples decide" in kb("diff", "a.csv", "b.csv", "--check", status=3).stderr
    kb("diff", "a.csv", "c.csv", "--check")


@pytest.mark.parametrize(
    "new, args, status, heading",
    [
        ("n == 1 ? 1.2 : n == 2 ? 1.7 : 3", (), 3, "Regression: B "),
        ("n == 1 ? 0 : n", (), 3, "Regression: B "),
        ("n * 0.7", ("--no-rerun",), 0, "B seems 1.43x faster"),
        ("n * 1.3", ("--no-rerun",), 4, "Undecided: B seems 1.30x slower"),
    ],
)
def test_the_heading_agrees_with_the_exit_status(kb, new, args, status, heading):
    noisy = "(%s) * (1 + noise / 1000)"
    two_runs(kb, time(noisy % "n"), time(noisy % new), repeat=3)
    assert kb("diff", 1, 2, "--check", *args, status=status).stdout.startswith(heading)


def test_a_config_that_a_search_did_not_try_is_not_removed(kb):
    kb.write("b.sh", 'echo "Time: $1 ms"')
    spec = "run: sh b.sh {T}\nmeasure: lines\nrace: false\nproblem: [N]\nparams: {N: %s, T: %s}"
    search = ("--search", "random", "--budget", 2)
    for problems, args in [([1, 2], ()), ([1, 2], search), ([1], search)]:
        kb.write("b.yaml", spec % (problems, [1, 2, 3]))
        kb("run", "b.yaml", *args)
    assert "did not try 2 of A's configs" in kb("diff", 1, 2, "--check").stderr
    assert "failed: 3 removed" in kb("diff", 1, 3, "--check", status=3).stderr


def test_a_problem_with_no_feasible_config_has_no_winner(kb):
    spec = "run: sh b.sh {T}\nmeasure: lines\nrace: false\nparams: {T: [1, 2]}\n"
    kb.write("b.yaml", spec + 'objective: {min: time, subject_to: ["Memory <= 100"]}')
    for memory in (100, 120):
        kb.write("b.sh", f'echo "Time: $1 ms"; echo "Memory: {memory}"')
        kb("run", "b.yaml")
    for args in [(), ("--rerun",)]:
        assert verdicts(check(kb, "--best", *args, status=3)) == ["broke"]
    assert [row["run"] for row in kb.rows("trend")] == [1]


def test_a_point_that_crashes_now_and_then_broke_only_if_the_base_does_not(kb):
    steady = time("n * (1 + noise / 10)")
    # Each source counts its own executions, and the base is the last to crash.
    crashing = (
        'FILE *own = fopen("%s", "a"); fputc(0, own); fflush(own);'
        "if (ftell(own) > 9 && ftell(own) %% %d == 0) return 1;" + steady.replace("%", "%%")
    )
    two_runs(kb, crashing % ("a", 13), crashing % ("b", 5), repeat=3)
    report = check(kb, "--allow", "unsure", "--threshold", "0.2%", "--repeat", 60)
    assert "broke" not in verdicts(report) and "has failed in B" in report["stderr"]

    kb.write("b.c", SOURCE % steady)
    kb("run", "b.yaml", "--repeat", 3)
    assert "broke" in kb("diff", "last", 2, "--check", status=3).stdout


def test_load_on_the_base_does_not_hide_a_slowdown(kb):
    speeds_up = "n * (ticks < 9 ? 1.2 + n / 20. : 1) * (1 + noise / 200)"
    two_runs(kb, time(speeds_up), time("1.1 * " + speeds_up), repeat=3)
    stored = check(kb, "--no-rerun", status=4)
    assert stored["overall"]["ratio"] < 0.9 and stored["overall"]["ci"][1] > 1.1
    check(kb, status=3)


# It is slow in one process alone. Its start is slow too, so that workers are not replaced anyway.
UNLUCKY_KERNEL = """
#include <unistd.h>
static int is_unlucky;
__attribute__((constructor)) static void start(void)
{
    usleep(150000);
    is_unlucky = unlink("%s") == 0;
}
void wait_a_while(int *out)
{
    usleep(is_unlucky ? 8000 : 5000);
    *out = 1;
}
"""


def test_the_luck_of_one_worker_is_no_regression(kb):
    output = {"name": "out", "type": "i32", "size": 1, "role": "out"}
    spec = {"file": "k.c", "kernel": {"name": "wait_a_while", "args": [output]}}
    kb.write("k.yaml", json.dumps(spec))
    for name in "lucky", "unlucky":
        kb.write("k.c", UNLUCKY_KERNEL % (kb.dir / name))
        kb("run", "k.yaml", "--repeat", 1)
    kb.write("unlucky", "")
    report = check(kb, "--threshold", "20%", "--allow", "unsure")
    assert report["paired"] and not (kb.dir / "unlucky").exists()

"""A program's default final, --repeat in turns, and the ranks and ties that follow."""

import signal

import pytest
from execution_log import executed, state, sweep
from scripted import words

# Point T takes T ms. Each execution, its nth, first runs the hook in the file `hook`.
BENCH = """\
T=$1 time=$1 n=0
echo $T >>"$EXEC_LOG"
test -e count.$T && read n <count.$T
echo $((n += 1)) >count.$T
test -e hook && . ./hook
echo "Time: $time ms"
echo "Memory: $((100000 / T)) MB"
"""


def tune(kb, values, *args, hook="", **keys):
    kb.write("hook", hook)
    return kb("run", sweep(kb, values, BENCH, **{"problem": [], "race": None, **keys}), *args)


def ranking(kb, *fields, args=()):
    return [(row["params"]["T"], *(row[f] for f in fields)) for row in kb.rows("show", *args)]


def test_a_lucky_reading_does_not_win(kb):
    tune(kb, [100, 110, 120, 300], hook="[ $T$n = 1101 ] && time=90")
    assert ranking(kb, "time_ms", "stage") == [
        (100, 100, "finalist"),
        (110, 110, "finalist"),
        (120, 120, "measured"),
        (300, 300, "measured"),
    ]
    order = executed(kb)
    assert order[:4] == [100, 110, 120, 300]
    assert [sorted(order[i : i + 3]) for i in range(4, len(order), 3)] == [[100, 110, 120]] * 3


def test_the_best_config_wins_though_its_first_execution_was_slow(kb):
    tune(kb, list(range(100, 180, 5)), hook="[ $T$n = 1001 ] && time=190")
    assert ranking(kb)[0] == (100,)


def test_when_all_finalists_were_lucky_the_rest_get_a_final(kb):
    tune(kb, [100, 105, 400, 410, 420], hook="[ $T -gt 300 -a $n = 1 ] && time=10")
    assert [t for t, *_ in ranking(kb)] == [100, 105, 400, 410, 420]


@pytest.mark.parametrize(
    ("args", "keys"), [(["--repeat", 1], {}), ([], {"race": False}), ([], {"problem": ["T"]})]
)
def test_what_has_no_final(kb, args, keys):
    tune(kb, [100, 101, 102], *args, **keys)
    assert executed(kb) == [100, 101, 102]


def test_a_slow_program_gets_no_more_than_half_its_time_again(kb):
    tune(kb, [100, 101], hook="sleep 1.1")
    assert executed(kb) == [100, 101]


def test_a_config_that_fails_in_the_final_has_failed(kb):
    out = tune(kb, [100, 101, 102], hook="[ $T$n = 1003 ] && exit 1")
    assert ranking(kb, "status") == [(101, "ok"), (102, "ok"), (100, "run-failed")]
    assert "2 ok, 1 failed" in out.stderr


def test_each_input_has_its_own_final(kb):
    script = """\
echo $1 >>"$EXEC_LOG"; a=$1; test $1 = 110 -a ! -e seen && touch seen && a=90
printf 'name,met (ms),iters\\nb/input_id:a,%s,1\\nb/input_id:b,%s,1\\n' $a $((1000 - $1)) >$2
"""
    kb("run", sweep(kb, [100, 110, 400, 500, 600], script, problem=[], race=None, measure="csv",
                    run="sh bench.sh {T} {csv}"))  # fmt: skip
    rows = kb.rows("show")
    assert len(rows) == 10
    winners = [(row["params"]["T"], len(row["samples_ms"])) for row in rows if row["rank"] == 1]
    assert winners == [(100, 3), (600, 3)]


def test_an_interrupted_final_is_held_again(kb, wait_until):
    kb.write("hook", "[ $T$n = 1003 ] && { : >held; sleep 30; }")
    child = kb.start("run", sweep(kb, [100, 110], BENCH, problem=[], race=None))
    wait_until((kb.dir / "held").exists)
    child.send_signal(signal.SIGINT)
    child.communicate(timeout=30)
    assert state(kb) == "stopped"
    executed(kb)
    kb("resume")
    assert sorted(executed(kb)) == [100] * 3 + [110] * 3
    assert ranking(kb, "samples_ms") == [(100, [100] * 3), (110, [110] * 3)]


def test_reuse_holds_a_final_only_for_a_new_contender(kb):
    tune(kb, [100, 110])
    executed(kb)
    tune(kb, [100, 110, 500], "--reuse")
    assert executed(kb) == [500]
    tune(kb, [95, 100, 110, 500], "--reuse")
    assert executed(kb).count(100) == 3
    assert ranking(kb, "stage")[0] == (95, "finalist")


def test_on_a_busy_machine_the_disturbed_samples_are_left_out(kb):
    hook = "[ $T = 100 -a $((n % 3)) != 2 -o $((n % 4)) = 0 ] && time=$((2 * T))"
    tune(kb, [100, 106], hook=hook)
    assert ranking(kb, "time_ms", "flags", "tied") == [
        (100, 100, ["busy"], None),
        (106, 106, ["busy"], None),
    ]


def test_a_benchmark_that_varies_by_itself_keeps_its_median(kb):
    # The times go through 60% to 140% of T, in steps of 8%.
    tune(kb, [1000, 1060], hook="time=$((T * (60 + n * 7 % 11 * 8) / 100))")
    for size, time_ms, flags in ranking(kb, "time_ms", "flags"):
        assert time_ms == pytest.approx(size, rel=0.17) and not flags


def test_repeat_takes_turns_and_so_drift_is_a_tie(kb):
    drift = 'time=$((1000 + 4 * $(wc -l <"$EXEC_LOG")))'
    out = tune(kb, [1, 2, 3], "--repeat", 8, hook=drift).stdout
    assert executed(kb) == [1, 2, 3, 3, 2, 1] * 4
    assert [tied for _, tied in ranking(kb, "tied")] == [True] * 3
    assert sum(line.endswith("tied 1.00x") for line in words(out)) == 2


def test_noise_is_not_a_tie(kb):
    out = tune(kb, [100, 110], "--repeat", 6, hook="time=$((T + n % 3 * 30))").stdout
    assert ranking(kb, "tied") == [(100, None), (110, None)]
    assert "unsure 1.08x" in out


def test_two_equal_samples_are_not_a_tie(kb):
    tune(kb, [1, 2], "--repeat", 2, hook="time=5")
    assert ranking(kb, "tied") == [(1, None), (2, None)]


def test_with_a_metric_only_the_metric_counts(kb):
    tune(kb, [100, 110, 500])
    assert ranking(kb, args=["--metric", "Memory"]) == [(500,), (110,), (100,)]


def test_a_time_that_no_device_reaches_has_no_rank(kb):
    out = tune(kb, [1, 100, 110], bytes=10**12).stdout
    assert ranking(kb, "rank", "flags") == [(100, 1, []), (110, 2, []), (1, None, ["too-fast"])]
    assert "too-fast: no device could do the work in the time of 1 result" in out
    assert kb.rows("best", "--cover", 1)[0]["config"] == {"T": 100}

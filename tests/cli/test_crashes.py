"""The history survives kills, full disks and many writers. KBENCH_KILLS sets how many kills."""

import os
import random
import resource
import signal
import sqlite3
import time

import pytest
from execution_log import executed, is_intact, state, sweep, times

POINTS = list(range(1, 61))


def finish_despite_kills(kb, chance, span):
    """Kills a run and each resume within `span` seconds, until it ends. Returns the kill count."""
    kills, stored = 0, []
    while not (runs := kb.rows("runs")) or runs[0]["state"] != "done":
        # A benchmark may briefly outlive its kbench, and must not write to the next one's log.
        kb.env["EXEC_LOG"] = f"{kb.db}.executions{kills}"
        run = kb.start("resume" if runs else "s.yaml")
        time.sleep(chance.uniform(0, span * (1 + kills / 10)))
        run.send_signal(chance.choice([signal.SIGKILL] * 4 + [signal.SIGTERM, signal.SIGINT]))
        run.communicate(timeout=30)
        kills += run.returncode != 0
        assert run.returncode in (0, 130) or run.returncode < 0
        ran, before = executed(kb), stored
        stored = times(kb) if kb.rows("runs") else []
        assert not set(ran) & set(before), "a stored point was measured again"
        assert len(ran) == len(set(ran))
        assert len(set(ran) - set(stored)) <= 1, "more was lost than the point under way"
        assert set(before) <= set(stored) <= {*before, *ran}
        assert not kb.db.exists() or is_intact(kb.db)
    assert stored == POINTS
    return kills


def test_kills_at_random_moments_leave_no_gap_and_no_repeat(kb):
    started = time.monotonic()
    kb(sweep(kb, POINTS))
    span = (time.monotonic() - started) / 2
    chance, kills = random.Random(1), 0
    while kills < int(os.environ.get("KBENCH_KILLS", "20")):
        kb.db = kb.db.with_name(f"{chance.random()}.db")
        kb.env["KBENCH_DB"] = str(kb.db)
        kills += finish_despite_kills(kb, chance, span)


# The disk is filled to within $ROOM. After the first command it is emptied for the second.
ON_A_SMALL_DISK = """
mount -t tmpfs -o size=8m tmpfs disk || exit
head -c $((8192 - ROOM))K /dev/zero >disk/ballast
kbench s.yaml "$@"; echo $? >status
rm disk/ballast
kbench resume $DB && kbench show $DB --format csv >rows.csv && cp -r disk kept
"""
CSV_WRITER = """\
echo $1 >>"$EXEC_LOG"
printf 'name,met (ms),iters\\nk,%s,1\\n' $1 >"$2"
"""


@pytest.mark.parametrize("place", ["--db", "--output-dir", "--cache-dir"])
def test_a_full_disk_stops_the_run_and_blames_no_point(kb, need, place):
    (kb.dir / "disk").mkdir()
    inside = [need("unshare"), "--map-root-user", "--mount"]
    if kb.run(*inside, "mount", "-t", "tmpfs", "tmpfs", "disk", status=None).returncode:
        pytest.skip("a user cannot mount a tmpfs here")
    points, room, keys = POINTS, 64, {"run": "sh bench.sh {T} {csv}"}
    if place == "--cache-dir":
        # The second binary does not fit, and the linker frees the room that it had.
        points, room, keys = POINTS[:3], 500, {"run": keys["run"] + " {bin}", "file": "k.c"}
    kb.write("k.c", "char big[300000] = {T};\nint main(void) { return big[0]; }\n")
    sweep(kb, points, CSV_WRITER, measure="csv", **keys)
    env = {"ROOM": 500, "DB": "--db disk/it"} if place == "--db" else {"ROOM": room, "DB": ""}
    ran = kb.run(*inside, "sh", "-c", ON_A_SMALL_DISK, "sh", place, "disk/it", env=env)
    assert (kb.dir / "status").read_text() == "1\n"
    assert "can be resumed" in ran.stderr
    assert (kb.dir / "rows.csv").read_text().count(",ok,") == len(points)
    assert len(points) <= len(executed(kb)) <= len(points) + 1
    assert is_intact(kb.dir / "kept/it" if place == "--db" else kb.db)


def test_a_limit_on_file_size_is_like_a_full_disk(kb):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (400_000, 400_000))

    assert "can be resumed" in kb(sweep(kb, POINTS), preexec_fn=limit, status=1).stderr
    kb("resume")
    assert (times(kb), state(kb)) == (POINTS, "done")
    assert len(executed(kb)) <= len(POINTS) + 1
    assert is_intact(kb.db)


@pytest.mark.threads
def test_eight_writers_and_readers_never_find_it_locked(kb, wait_until):
    points = POINTS[:20]
    spec = sweep(kb, points)
    # With locks of their own they do not take turns at the CPU.
    runs = [kb.start(spec, env={"KBENCH_LOCK_DIR": kb.dir / f"locks{i}"}) for i in range(8)]
    wait_until(lambda: kb.rows("runs"))
    viewer = sqlite3.connect(kb.db)
    viewer.executescript("BEGIN; SELECT count(*) FROM sqlite_master")
    while any(run.poll() is None for run in runs):
        kb("show")
    viewer.close()
    assert [run.returncode for run in runs] == [0] * 8, [run.stderr.read() for run in runs]
    assert [times(kb, run) for run in range(1, 9)] == [points] * 8
    assert is_intact(kb.db)

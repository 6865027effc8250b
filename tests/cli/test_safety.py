"""Nothing of the user's is lost or leaked."""

import os
import re
import shutil
import stat

import pytest

ONE_POINT = 'run: "echo Time: 1 ms"\nmeasure: lines\n'
WAITS = """touch started
until [ -e go ]; do sleep 0.02; done
printf 'name,met (ms),iters\\na,1,1\\n' > "${@: -1}"
"""


@pytest.mark.parametrize(
    "command",
    ["show", "best", "runs", "why", "devices", "diff 1 1", "mesh s.yaml", "run s.yaml"],
)
def test_no_output_replaces_the_history(kb, command):
    kb.write("s.yaml", ONE_POINT + "params: {T: [1, 2]}\nproblem: []\n")
    kb("run", "s.yaml")
    link = kb.dir / "link.txt"
    link.symlink_to(kb.db)
    for name in [link] if command.startswith("run ") else [kb.db, link, f"{kb.db}-wal"]:
        assert "belongs to a history" in kb(*command.split(), "-o", name, status=2).stderr
    assert len(kb.rows("runs")) == 1


@pytest.mark.parametrize(
    "command",
    [
        "best --template t.in -o t.in",
        "show r.json --format csv -o ./r.json",
        "diff 1 r.json -o hard.json",
        "mesh s.yaml --format yaml -o s.yaml",
        "mesh s.yaml -o p.sh",
        "run s.yaml --output-dir . -o pool",
        "run s.yaml --output-dir . -o data",
    ],
)
def test_no_output_replaces_an_input(kb, command):
    kb.write("p.sh", 'echo "Time: ${1#*=} ms"\n')
    kb.write("pool.csv", "T\n1\n2\n")
    kb.write("data.txt", "read by the benchmark\n")
    kb.write("t.in", "T=[@T]\n")
    kb.write(
        "s.yaml",
        "file: p.sh\nmeasure: lines\nparams: {T: [1, 2]}\nproblem: []\npool: pool.csv\n"
        "depends: data.txt\n",
    )
    kb("run", "s.yaml")
    kb("show", "--format", "json", "-o", "r.json")
    os.link(kb.dir / "r.json", kb.dir / "hard.json")
    before = {path: path.read_bytes() for path in kb.dir.iterdir() if path.is_file()}
    assert "is an input of this command" in kb(*command.split(), status=2).stderr
    assert {path: path.read_bytes() for path in before} == before


def start_waiting_run(kb, wait_until):
    kb.write("p.sh", WAITS)
    kb.write("s.yaml", "file: p.sh\nparams: {T: [1, 2]}\nproblem: []\n")
    run = kb.start("run", "s.yaml", "--repeat", "1")
    wait_until((kb.dir / "started").exists)
    return run


@pytest.mark.parametrize("folder", ["kbench-output", "kbench-output/out_0"])
def test_a_deleted_output_folder_blames_no_point(kb, wait_until, folder):
    run = start_waiting_run(kb, wait_until)
    shutil.rmtree(kb.dir / folder)
    kb.write("go", "")
    assert "was deleted during the run" in run.communicate()[1]
    assert run.returncode == 1
    assert [(row["state"], row["failed"]) for row in kb.rows("runs")] == [("stopped", 0)]
    kb("resume")
    assert [row["status"] for row in kb.rows("show")] == ["ok", "ok"]


def test_a_deleted_history_is_saved_and_the_run_is_not_done(kb, wait_until):
    run = start_waiting_run(kb, wait_until)
    for path in kb.db.parent.glob("history.db*"):
        path.unlink()
    kb.write("go", "")
    err = run.communicate()[1]
    assert run.returncode == 1
    assert "was deleted or replaced during the run" in err
    assert "is done" not in err
    kb(*re.search("`kbench (.*)`", err)[1].split())
    [copy] = (kb.dir / "kbench-output").glob("history-*.db")
    assert [row["status"] for row in kb.rows("show", "--db", copy)] == ["ok", "ok"]


def test_a_new_history_is_private(kb):
    kb.write("s.yaml", ONE_POINT)
    kb("run", "s.yaml", umask=0)
    assert stat.S_IMODE(kb.db.stat().st_mode) == 0o600


def test_a_tag_does_not_move_to_a_run_that_failed_whole(kb):
    kb.write("s.yaml", 'run: "cat time"\nmeasure: lines\n')
    time = kb.write("time", "Time: 1 ms\n")
    kb("run", "s.yaml", "--tag", "main")
    time.unlink()
    assert "main stays on run 1" in kb("run", "s.yaml", "--tag", "main", status=1).stderr
    assert "main stays on run 1" in kb("tag", "2", "main", status=2).stderr
    kb.write("time", "Time: 2 ms\n")
    assert kb.rows("show", "main")[0]["time_ms"] == 1
    kb("resume", "2", "--retry-failed")
    assert kb.rows("show", "main")[0]["time_ms"] == 2


def files_with(text, *folders):
    paths = [path for folder in folders for path in folder.rglob("*") if path.is_file()]
    return [path for path in paths if text.encode() in path.read_bytes()]


def test_variables_are_shown_unexpanded_and_a_shell_expands_them(kb):
    kb.env["WHERE"] = "some where"
    kb.write("p.sh", 'echo "Time: ${#1} ms"; echo "$PLACE" > place\n')
    kb.write("s.yaml", 'run: sh p.sh ${WHERE}!\nenv: {PLACE: "at ${WHERE}"}\nmeasure: lines\n')
    kb("run", "s.yaml")
    assert not files_with("some where", kb.db.parent, kb.dir / "kbench-output")
    command = kb("run", "s.yaml", "--dryrun").stdout
    assert '"PLACE=at ${WHERE}"' in command
    (kb.dir / "place").unlink()
    line = next(line for line in command.splitlines() if "p.sh" in line)
    assert kb.run("sh", "-c", line[line.index("env ") :]).stdout == "Time: 11 ms\n"
    assert (kb.dir / "place").read_text() == "at some where\n"


def test_no_secret_is_stored_or_shown_even_if_it_is_printed(kb):
    kb.env.update(HF_TOKEN="hf_FAKE1", db_password="FAKE2", MAX_TOKENS="4096")
    kb.write("login.sh", "export SERVICE_KEY=sk-0123FAKE4\n")
    kb.write(
        "p.sh",
        """. ./login.sh
echo "$@ $MAX_TOKENS $SERVICE_KEY"; env >&2
printf 'name,met (ms),iters\\n%s,1,1\\n' $HF_TOKEN > $2
[ $1 = 1 ]
""",
    )
    kb.write(
        "s.yaml",
        "run: sh p.sh {T} {csv} --token=${HF_TOKEN}\nenv: {API_KEY: FAKE3}\n"
        "params: {T: [1, 2]}\nproblem: []\ndepends: login.sh\n",
    )
    run = kb("run", "s.yaml", "-v", "--exec-suffix", "FAKE2")
    shown = run.stdout + run.stderr + kb("resume", "--retry-failed").stderr
    for command in ("why --format markdown", "show --logs", "show --format json", "runs"):
        shown += kb(*command.split()).stdout
    assert "FAKE" not in shown
    assert "--token=${HF_TOKEN} ${db_password} 4096 ${SERVICE_KEY}" in shown
    assert not files_with("FAKE", kb.db.parent)
    own = [path for path in files_with("FAKE", kb.dir / "kbench-output") if "out_" not in str(path)]
    assert not own


def test_no_escaped_secret_and_no_login_of_a_url_is_stored(kb):
    kb.env.update(A_TOKEN='a"b/c+FAKE1', S3_CREDENTIALS="id-FAKE2")
    kb.env["DATABASE_URL"] = "postgres://me:FAKE3@localhost/db"
    kb.write(
        "p.py",
        """import json, os, urllib.parse
print(json.dumps(dict(os.environ)), urllib.parse.quote(os.environ["A_TOKEN"], safe=""))
print("Time: 1 ms")
""",
    )
    kb.write("s.yaml", "run: python3 p.py\nmeasure: lines\n")
    assert "postgres://${DATABASE_URL}localhost/db" in kb("run", "s.yaml", "-v").stderr
    assert not files_with("FAKE", kb.db.parent)


def test_a_secret_at_the_cut_of_a_long_log_leaves_no_part(kb):
    kb.env["A_TOKEN"] = "<" + "Q" * 35 + ">"
    kb.write("p.sh", 'echo Time: 1 ms; yes $A_TOKEN | head -9000 | tr -d "\\n"\n')
    kb.write("s.yaml", "file: p.sh\nmeasure: lines\n")
    kb("run", "s.yaml")
    assert not files_with("QQQ", kb.db.parent)


def test_no_secret_becomes_a_metrics_name_or_a_parameter(kb):
    kb.env.update(HF_TOKEN="hf_FAKE1", TOKENIZER="llama-3-8b")
    kb.write("b.sh", 'echo "login as $HF_TOKEN: 3 ms"; echo Time: 1 ms\n')
    kb.write("s.yaml", "file: b.sh\nmeasure: lines\n")
    [row] = kb.rows("run", "s.yaml", "--set", "$MODEL:llama-3-8b")
    assert row["metrics"] == {"login as <secret:HF_TOKEN> (ms)": 3}
    refusal = kb("run", "s.yaml", "--set", "$AUTH:hf_FAKE1", status=2).stderr
    assert "AUTH holds the value of HF_TOKEN" in refusal and "FAKE" not in refusal
    assert not files_with("FAKE", kb.db.parent)

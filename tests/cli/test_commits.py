"""diff --against and bisect. The benchmarks print their times, so nothing here is timed."""

import json
import signal
from pathlib import Path

import pytest
from repository import SCRIPT, SPEC, Repository


@pytest.fixture
def repo(kb):
    return Repository(kb)


def against(kb, *args, **options):
    """Returns the overall ratio."""
    done = kb("diff", "--against", *args, "--repeat", 2, "--format", "json", **options)
    return pytest.approx(json.loads(done.stdout)["overall"]["ratio"])


def checkouts(kb):
    return [p for p in Path(kb.env["XDG_CACHE_HOME"]).glob("kbench-checkouts/*") if p.is_dir()]


def test_the_gate_leaves_a_dirty_tree_and_the_list_of_runs_alone(kb, repo):
    repo.start()
    repo.write({"times.sh": "TIME=110\n"})
    repo.git("add", "times.sh")
    repo.write({"times.sh": "TIME=150\n", "notes": "untracked"})
    before = repo.snapshot()
    # These are set when git runs a hook.
    hook = {"GIT_DIR": repo.dir / ".git", "GIT_INDEX_FILE": repo.dir / ".git/index"}
    done = kb("diff", "--against", "HEAD", "b.yaml", "--check", status=3, env=hook)
    assert "1.50x slower overall" in done.stdout and "script differs: times.sh\n" in done.stdout
    assert repo.snapshot() == before
    assert kb.rows("runs") == [] and checkouts(kb) == []
    repo.git("checkout", "HEAD", ".")
    kb("diff", "--against", "main", "b.yaml", "--check")


@pytest.mark.compilers
def test_a_commit_is_built_by_its_own_spec_from_a_subfolder(kb, repo):
    source = '#include <stdio.h>\n#include "../k.h"\nint main() {printf("Time: %d ms\\n", A*B*N);}'
    spec = "file: b.c\nmeasure: lines\nbuild: cc -DB=%d {defines} {file} -o {out}\n"
    spec += "params: {N: [1, 2]}"
    first = repo.commit("one", {"a b/b.c": source, "k.h": "#define A 1", "a b/b.yaml": spec % 1})
    repo.commit("two", {"k.h": "#define A 2", "a b/b.yaml": spec % 3})
    assert against(kb, first, "b.yaml", "N=1", cwd=repo.dir / "a b") == 6
    assert against(kb, first, repo.dir / "a b/b.yaml", "--set", "N:5", cwd="/") == 6
    assert [row["commit"] for row in kb.rows("runs", "--all")].count(first[:7]) == 4


def test_untracked_files_are_borrowed_but_ignored_code_is_not(kb, repo):
    repo.commit("one", {"times.sh": "TIME=100\n"})
    repo.step(200)
    repo.write({"b.yaml": SPEC, "b.sh": SCRIPT.format(times="times.sh")})
    assert against(kb, "HEAD~", "b.yaml") == 2
    repo.write({"b.sh": SCRIPT.format(times="made.sh"), "made.sh": "TIME=200"})
    repo.write({".gitignore": "made*"})
    done = kb("diff", "--against", "HEAD~", "b.yaml", status=2)
    assert "lacks b.yaml, b.sh" in done.stderr and "no point works" in done.stderr


def test_a_spec_that_reaches_into_the_working_tree_is_refused(kb, repo):
    repo.start()
    repo.commit("absolute", {"b.yaml": SPEC.replace("b.sh", str(repo.dir / "b.sh"))})
    repo.step(200)
    done = kb("diff", "--against", "HEAD~", "b.yaml", "--check", status=2)
    assert "it used times.sh of the working tree" in done.stderr


def test_a_submodule_is_taken_at_its_old_commit(kb):
    library, repo = Repository(kb, "library"), Repository(kb, "repo")
    library.step(100)
    repo.git("submodule", "add", library.dir, "lib")
    repo.start(times="lib/times.sh")
    library.step(300)
    repo.git("submodule", "update", "--remote")
    before = repo.snapshot()
    assert against(kb, "HEAD", "b.yaml", cwd=repo.dir) == 3
    assert repo.snapshot() == before


def test_a_linked_sparse_worktree_of_a_shallow_clone(kb):
    origin = Repository(kb, "origin")
    origin.start()
    origin.step(200)
    origin.step(300)
    kb.run("git", "clone", "--depth", 2, f"file://{origin.dir}", "clone")
    kb.run("git", "-C", "clone", "worktree", "add", "../linked")
    kb.run("git", "-C", "linked", "sparse-checkout", "set", "none")
    assert against(kb, "HEAD~", "linked/b.yaml") == 1.5
    assert "shallow clone" in kb("diff", "--against", "HEAD~2", "linked/b.yaml", status=2).stderr


def test_bad_input(kb):
    kb.write("b.yaml", SPEC)
    ceiling = {"GIT_CEILING_DIRECTORIES": kb.dir.parent}
    done = kb("diff", "--against", "HEAD", "b.yaml", status=2, env=ceiling)
    assert "no git working tree" in done.stderr
    repo = Repository(kb)
    repo.start()
    repo.step(100)
    for args, message in [
        (("diff", "--against", "nowhere", "b.yaml"), "nowhere names no commit"),
        (("diff", "--against=--all", "b.yaml"), "--all names no commit"),
        (("diff", "--against", "HEAD"), "needs a spec"),
        (("diff", 1, 2, "-O3"), "without --against"),
        (("bisect", "HEAD~", "HEAD"), "two commits and a spec"),
        (("bisect", "HEAD", "HEAD~", "b.yaml"), "give the older commit first"),
        (("bisect", "HEAD~", "HEAD", "b.yaml"), "HEAD is not slower than HEAD~"),
    ]:
        assert message in kb(*args, status=2).stderr


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_no_checkout_outlasts_an_interruption(kb, repo, wait_until, how):
    started = kb.db.parent / "started"
    repo.start()
    repo.commit("hang", {"times.sh": f"touch {started}; sleep 100"})
    repo.step(100)
    child = kb.start("diff", "--against", "HEAD~", "b.yaml")
    wait_until(started.exists)
    child.send_signal(how)
    assert child.wait() == (130 if how == signal.SIGINT else -how)
    if how == signal.SIGKILL:
        assert against(kb, "HEAD", "b.yaml") == 1
    assert checkouts(kb) == []


def bisect(kb, good, *args, status=0):
    done = kb("bisect", good, "main", "b.yaml", "N=1", *args, "--format", "json", status=status)
    return json.loads(done.stdout)


def test_bisect_skips_broken_commits_and_finds_the_first_of_two_steps(kb, repo):
    good = repo.start()
    commits = [repo.step(time) for time in (100, 110, 110, None, None, 110, 300, 300)]
    before = repo.snapshot()
    found = bisect(kb, good)
    assert (found["commit"], found["ratio"]) == (commits[1], pytest.approx(1.1))
    assert "skipped" in [step["verdict"] for step in found["steps"]]
    assert repo.snapshot() == before
    assert kb.rows("runs") == [] and checkouts(kb) == []


def test_a_skipped_neighbour_leaves_it_undecided(kb, repo):
    good = repo.start()
    broken, slow = repo.step(None), repo.step(200)
    done = kb("bisect", good, slow, "b.yaml", "N=1", status=4)
    assert done.stdout.startswith(f"{slow[:7]} may be the first slower commit: take 200\n")
    assert f"It may also be {broken[:7]}" in done.stdout


def test_a_slow_creep_is_not_blamed_on_one_commit(kb, repo):
    good = repo.start()
    for time in (102, 104):
        repo.step(time)
    assert bisect(kb, good, status=4)["certain"] is False


def test_bisect_enters_a_branch_that_forked_before_a_speed_up(kb, repo):
    repo.start(200, times="all.sh")
    repo.commit("parts", {"all.sh": ". ./times.sh; . ./more.sh", "more.sh": ""})
    repo.git("checkout", "-b", "side")
    repo.commit("harmless", {"a": ""})
    culprit = repo.commit("more", {"more.sh": "TIME=$((TIME + 50))"})
    repo.commit("harmless", {"b": ""})
    repo.git("checkout", "main")
    good = repo.step(100)
    repo.git("merge", "side", "-m", "merge")
    assert bisect(kb, good)["commit"] == culprit


def test_a_merge_may_itself_be_the_change(kb, repo):
    repo.start(times="all.sh")
    good = repo.commit("parts", {"all.sh": "TIME=100; [ -e a ] && [ -e b ] && TIME=50"})
    repo.git("checkout", "-b", "side")
    repo.commit("one half", {"a": ""})
    repo.git("checkout", "main")
    repo.commit("the other", {"b": ""})
    repo.git("merge", "side", "-m", "merge")
    found = bisect(kb, good, "--faster")
    assert (found["subject"], found["ratio"]) == ("merge", pytest.approx(0.5))


def test_bisect_builds_only_the_points_that_changed(kb, repo):
    good = repo.start()
    repo.step(100)
    slow = repo.commit("one point", {"times.sh": "TIME=$((100 + 50 * ($1 == 2)))"})
    assert kb("bisect", good, slow, "b.yaml").stdout.startswith(f"{slow[:7]} is the first slower")
    assert min(row["points"] for row in kb.rows("runs", "--all")) == 1


def test_a_renamed_spec_is_followed(kb, repo):
    repo.start()
    spec = SPEC.replace("{N}", "{N}%s")
    good = repo.commit("good", {"b.yaml": spec % ""})
    culprit = repo.commit("ten times the work", {"b.yaml": spec % "0"})
    repo.git("mv", "b.yaml", "c.yaml")
    repo.git("commit", "-m", "rename")
    repo.commit("grow", {"c.yaml": spec % "0" + "# Now it is too unlike the old one.\n" * 9})
    repo.git("mv", "c.yaml", "d.yaml")
    before = repo.snapshot()
    assert against(kb, good, "d.yaml") == 10
    done = kb("bisect", good, "HEAD", "d.yaml")
    assert done.stdout.startswith(f"{culprit[:7]} is") and "has d.yaml as b.yaml" in done.stderr
    assert repo.snapshot() == before


def test_the_luck_of_a_search_is_not_a_change(kb, repo):
    repo.start()
    spec = SPEC.replace("[1, 2]", '"range(1, 99)"') + "tune: [N]\nrace: false\n"
    spec += "search: {strategy: random, budget: 2, seed: %d}\n"
    repo.commit("search", {"b.yaml": spec % 1})
    repo.write({"b.yaml": spec % 2})
    assert against(kb, "HEAD", "b.yaml", "--best") == 1
    repo.write({"times.sh": "TIME=150"})
    assert against(kb, "HEAD", "b.yaml", "--best") == 1.5
    assert "search differs" not in kb("diff", "--against", "HEAD", "b.yaml", "--repeat", 1).stdout


@pytest.mark.parametrize("time, subject, status", [(200, "take 200", 0), (100, "merge", 4)])
def test_a_branch_that_ends_broken_does_not_clear_itself(kb, repo, time, subject, status):
    good = repo.start()
    repo.git("checkout", "-b", "side")
    repo.step(time)
    broken = repo.step(None)
    repo.git("checkout", "main")
    repo.commit("harmless", {"a": ""})
    repo.git("merge", "--no-commit", "side")
    repo.commit("merge", {"times.sh": "TIME=200"})
    found = bisect(kb, good, status=status)
    assert (found["subject"], found["skipped"]) == (subject, [broken] if status else [])


def test_a_creep_does_not_hide_a_large_step_after_it(kb, repo):
    good = repo.start()
    commits = [repo.step(time) for time in (104, 106, 150, 150)]
    assert bisect(kb, good)["commit"] == commits[2]


def test_a_step_tells_a_slower_point_from_a_faster_whole(kb, repo):
    good = repo.start()
    repo.commit("mixed", {"times.sh": "TIME=$(($1 == 1 ? 130 : 50))"})
    assert ": slower at 1 point, overall -19%" in kb("bisect", good, "HEAD", "b.yaml").stderr


def test_a_link_into_the_working_tree_is_refused(kb, repo):
    repo.start(times="link.sh")
    (repo.dir / "link.sh").symlink_to(repo.dir / "times.sh")
    repo.git("add", "link.sh")
    repo.git("commit", "-m", "link")
    assert against(kb, "HEAD", "b.yaml") == 1
    repo.write({"times.sh": "TIME=200"})
    done = kb("diff", "--against", "HEAD", "b.yaml", "--check", status=2)
    assert "it used times.sh of the working tree" in done.stderr


def test_data_of_the_working_tree_is_refused(kb, repo):
    repo.start()
    repo.commit("data", {"times.sh": f"read TIME < {repo.dir}/n.txt", "n.txt": "100\n"})
    repo.write({"n.txt": "200\n"})
    done = kb("diff", "--against", "HEAD", "b.yaml", "--check", status=2)
    assert "it used n.txt of the working tree" in done.stderr


def test_a_benchmark_of_an_installed_copy_gets_a_warning(kb):
    installed, repo = Repository(kb, "installed"), Repository(kb, "repo")
    installed.start()
    repo.start()
    args = ("diff", "--against", "HEAD", "repo/b.yaml", "--repeat", 1)
    assert "reads no file" not in kb(*args).stderr
    repo.commit("use it", {"b.yaml": SPEC.replace("b.sh", str(installed.dir / "b.sh"))})
    assert "reads no file" in kb(*args).stderr

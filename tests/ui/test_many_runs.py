"""The first start, more than two runs in Compare, and going from one run to the next."""

import pytest


def test_a_first_start_offers_the_specs_of_the_folder(kb, tui, spec):
    kb.write("notes.yml", "[unclosed\n")
    screen = tui()
    screen.wait("No runs yet", r"▸ notes\.yml +.*notes\.yml:\d", r"tiles\.yaml +tiles")
    screen.press("Enter")
    screen.wait(r"^ \S*notes\.yml:\d", r"\[4 History\]")
    screen.press("Down", "Enter")
    screen.wait(r"\[1 Mesh\]", "6 of 8 points")
    (kb.dir / spec).unlink()
    (kb.dir / "notes.yml").unlink()
    screen.press("O")
    screen.wait("No spec is open", "kbench new")
    screen.quit()


@pytest.mark.usefixtures("two_runs")
def test_three_runs_are_each_held_against_the_first(kb, tui, spec):
    kb("run", spec, "--repeat", 3, "--filter", "M=256", env={"SLOWER": 2})
    screen = tui()
    screen.wait("3 runs")
    screen.press("Space", "Space", "Space", "c")
    screen.wait(
        "C run 3",
        r"C is 1\.41. slower",
        r"256 +32 +3\.20 ms +800 us +-75% faster +6\.40 ms +\+100% slower",
        r"512 +32 .*-75% faster +· +removed",
    )
    screen.press("s")
    screen.wait("A run 2", "C run 1", r"256 +32 +800 us +6\.40 ms +\+700% slower +3\.20 ms")
    screen.press("4", "d", "y")
    screen.wait("Deleted run 1", "2 marked")
    screen.press("u")
    screen.wait("2 runs", without="marked")
    screen.press("5")
    screen.wait("A run 2.*B run 3", "verdict", without="C run")
    screen.quit()


def test_a_stopped_run_is_tagged_and_resumed_where_it_is_watched(kb, tui, spec):
    kb.write("hold", "")
    screen = tui(spec, "--start")
    screen.wait("ok 2", without="r resume")
    screen.press("s")
    screen.wait("· stopped", "r resume")
    screen.type("tnight")
    screen.press("Enter")
    screen.wait('run 1 "night"')
    (kb.dir / "hold").unlink()
    screen.press("r")
    screen.wait("· done", "6/6")
    screen.quit()


def test_the_mesh_tells_the_time_from_the_last_run(kb, tui):
    kb.write("nap.sh", "sleep 0.1; echo Time: 1 ms")
    kb.write("nap.yaml", "name: nap\nrun: sh nap.sh\nmeasure: lines\nparams:\n- {$N: [1]}\n")
    kb("run", "nap.yaml", "--repeat", 1)
    screen = tui("nap.yaml", "--param", "N:" + str(list(range(1, 101))))
    screen.wait(r"100 points.*about \d+:\d\d")
    screen.quit()


@pytest.mark.usefixtures("two_runs")
def test_any_of_many_runs_can_be_b(kb, tui, spec):
    kb("run", spec, "--repeat", 3, env={"SLOWER": 2})
    screen = tui("main", "2", "3", "main", "--problem", "M", size=(120, 70))
    screen.wait("B run 2", "C run 3", 'D run 1 "main"')
    screen.press("Enter")
    screen.wait(r"(?s)A run 1.*B run 2.*verdict +faster.*C run 3.*verdict +slower.*D run 1")
    screen.press("q", "n", "y")
    screen.wait("B run 3", "D run 2", "Copied: kbench diff 1 3 --problem M$")
    screen.quit()
    assert "at most 8 runs" in kb.run("kbench-tui", *["1"] * 9, status=2).stderr


@pytest.mark.usefixtures("two_runs")
def test_runs_that_another_program_deletes_are_closed(kb, tui, spec):
    kb("run", spec)
    screen = tui("1", "2", "3")
    screen.wait("C run 3")
    screen.press("3", "x")
    screen.wait("run 3 · tiles", "Export as")
    kb("rm", 2, 3)
    screen.wait("has been deleted", 'run 1 "main"', without="Export as")
    screen.press("5")
    screen.wait("No runs are being compared")
    screen.quit()


@pytest.mark.usefixtures("two_runs")
def test_a_split_and_a_metric_are_given_up_where_they_do_not_fit(kb, tui):
    kb("import", kb.write("other.csv", "A,B,time_ms,status,watts\n1,1,1,ok,9\n1,2,2,ok,5\n"))
    screen = tui("3")
    screen.wait("2 results")
    screen.type("PA\rMG\r")
    screen.wait("by watts", "problem: A")
    screen.type("4j\r")
    screen.wait("run 2 · tiles", "problem: M", "Back to each run's own", without="by ")
    screen.press("y")
    screen.wait("Copied: kbench show 2$")
    screen.quit()

"""kbench-tui triton, on the script that `kbench new` writes."""

import pytest


@pytest.mark.compilers
def test_the_starter_is_watched_to_its_end(kb, tui, torch):
    assert "kbench triton add.py" in kb("new", "add", "--lang", "triton").stdout
    screen = tui("triton", "add.py", size=(120, 30), env={"TRITON_INTERPRET": "1"})
    screen.wait(r"\[2 Live\]", timeout=200)
    screen.wait("ended with status 0", "4/4", timeout=200)
    screen.wait("interpreted: these times say nothing", "4 right, 0 wrong")
    screen.press("3")
    screen.wait("interpreted: these times", "full check: 1 of 1", "max_error", "! interpreted")
    screen.quit()
    assert [row["verified"] for row in kb.rows("show")] == [True] * 4


def test_a_script_that_makes_no_run_has_its_output_printed(kb):
    kb.write("s.py", "")
    program = kb.build_dir / "kbench-tui"
    done = kb.run(program, "triton", "s.py", status=2, env={"PYTHON": "python3 -S"})
    assert "has no Triton" in done.stderr

"""From a spec to a winner to a comparison, by keys alone."""

import pytest


@pytest.mark.threads
def test_browse_run_filter_inspect_and_compare(kb, tui, spec):
    kb("run", spec, "--repeat", 3, "--tag", "main")
    hold = kb.write("hold", "")
    screen = tui(spec, "--repeat", 3, env={"SLOWER": 0.25})
    screen.wait(r"\[1 Mesh\]", "6 of 8 points · 3 builds", r"0 +256 +32 +3\.20 ms", "r run")

    screen.press("r")
    screen.wait(r"\[2 Live\]", "run 2 · tiles · running", "Workers", "M=512", "p pause")
    hold.unlink()
    screen.wait("· done", "ok 4 +failed 2", "6/6", "2 build-failed.*tile exceeds the buffer")

    screen.press("3")
    screen.wait(r"\[3 Results\]", "· 6 results", r"1 +512 +32 +1\.60 ms")
    screen.type("/M=256")
    screen.wait(
        "M=256 · 3 of 6 results", r"▸ +1 +32 +800 us .*best", r"2 +16 .*2\.00×", without="512"
    )
    screen.press("Enter", ">")
    screen.wait("BM▲", r"▸ +2 +16 +1\.60 ms")

    screen.press("G", "Enter")
    screen.wait(r"tiles/\$M=256/BM=64", "Compiler log", "#error tile exceeds the buffer")
    screen.press("q", "4")
    screen.wait(r"\[4 History\]", "2 runs", "1 +tiles +done +main +4 +2", "/ M=256")
    screen.press("Space", "Space")
    screen.wait("2 marked")
    screen.press("c")
    screen.wait(
        r"\[5 Compare\]",
        'A run 1 "main".*B run 2',
        r"32 +3\.20 ms +800 us +-75% .*faster",
        r"16 +1\.60 ms +1\.60 ms +\+0% .*same",
        without="512",
    )
    screen.quit()

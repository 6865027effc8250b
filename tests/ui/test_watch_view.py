"""The keys E and W."""

import pytest


def save(kb, old, new):
    source = kb.dir / "tiles.c"
    kb.write("tiles.c~", source.read_text().replace(old, new)).replace(source)


@pytest.fixture
def editor(kb):
    """An editor that only writes down its arguments."""
    return {
        "VISUAL": kb.write("editor", '#!/bin/sh\necho "$@" >edited.new; mv edited.new edited\n')
    }


def take_edit(kb, wait_until):
    wait_until((kb.dir / "edited").exists)
    words = (kb.dir / "edited").read_text().replace(f"{kb.dir}/", "").split()
    (kb.dir / "edited").unlink()
    return words


@pytest.mark.parametrize("size", [(80, 24), (200, 50)])
def test_each_save_is_judged(kb, tui, spec, editor, wait_until, size):
    kb("run", spec, "--repeat", 2)
    screen = tui("last", env=editor, size=size)
    screen.wait("6 results")
    screen.press("W")
    screen.wait("against run 1", "Save a source", r"256 +16 +1.60 ms")

    save(kb, "/ 2560", "/ 5120")
    faster = r"512 +32 +6.40 ms +3.20 ms +-50% ±\d+ +"
    screen.wait("watching tiles.c", "The edit is 2.00× faster", faster + "faster", r"^ ?\+.*5120")

    save(kb, "return 0;", "return 0")
    screen.wait(r"tiles.c:18:\d+: error", faster + "outdated", "2 edits")
    screen.press("E")
    assert take_edit(kb, wait_until) == ["+18", "tiles.c"]

    save(kb, "return 0", 'return m == 512 && fputs("out of range", stderr) >= 0;')
    screen.wait(r"512 +16 +3.20 ms +failed .*out of range", "3 edits")
    screen.wait("The edit broke 2 of 4. The rest is 2.00× faster")
    screen.press("d")
    screen.wait(r"^ ?-.*2560", "Sources")
    screen.press("q", "Enter")
    screen.wait("samples")
    screen.press("q", "W")
    screen.wait("4 results", without="watching")
    screen.quit()


def test_changed_sources_are_marked_and_all_can_be_tuned_again(kb, tui, spec):
    kb("run", spec, "--repeat", 2)
    screen = tui("last")
    screen.wait("6 results", without="has changed")
    save(kb, "/ 2560", "/ 1280")
    screen.wait("tiles.c has changed since this run")
    screen.press("W")
    screen.wait("The edit is 2.00× slower")
    screen.press("r")
    screen.wait(r"\[2 Live\]", "6/6", "done", without="watching")
    screen.quit()


def test_the_spec_may_change_and_the_watch_is_reached_by_name(kb, tui, spec):
    kb("run", spec, "--repeat", 2)
    screen = tui("last", "--watch")
    screen.wait("Save a source")
    text = (kb.dir / spec).read_text().replace("BM:", "U: [7, 8], BM:")
    save(kb, "/ 2560", "/ (U * 2560)")
    kb.write("new.yaml", text.replace("BM < 128", "BM * M < 16000")).replace(kb.dir / spec)
    screen.wait("U is new, and has its first value, 7", "The edit is 7.00× faster")
    screen.wait(r"512 +32 +6.40 ms +a rule now forbids it", r"^ \+ rules", r"^ \+ .*U \* 2560")
    screen.type("4:stop watching\r")
    screen.wait(r"\[4 History\]", without="● watch")
    screen.quit()


def test_the_editor_opens_at_a_failed_result(kb, tui, spec, editor, wait_until):
    kb("run", spec, "--repeat", 1)
    screen = tui("last", env=editor)
    screen.wait("6 results")
    screen.press("E")
    assert take_edit(kb, wait_until) == ["tiles.c"]
    screen.wait("6 results")
    screen.press("G", "E")
    assert take_edit(kb, wait_until) == ["+6", "tiles.c"]

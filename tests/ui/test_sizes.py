"""Every view, at the two sizes that it is designed for and at all the odd ones."""

import itertools

import pytest

pytestmark = pytest.mark.usefixtures("two_runs")

# The keys that lead to each screen from the one before, and its lines from the top.
TOUR = [
    (
        "1",
        r"tiles · 6 of 8 points · 3 builds, 3 cached · 2 problems",
        r"(?=(?s:.*)build +\S*cc .*-DBM=32)Problem +│ +# +M +BM +last time",
        r"\$M +\[x\]256 \[x\]512 +│. +0 +256 +32 +800 us",
        r"BM < 128 +2 │",
        "r run",
    ),
    (
        "2",
        r"run 2 · tiles · done .* ok 4  failed 2",
        r"build +█+ +3/3",
        r"measure +█+ +6/6",
        r"▸ +1 +256 +32 +800 us",
        "enter inspect",
    ),
    (
        "3",
        r"run 2 · tiles · 6 results +problem: M",
        r"rank▲ +M +BM +time +± +vs best",
        r"▸ +1 +256 +32 +800 us +0\.0% +best +█",
        r"2 +256 +16 +1\.60 ms +0\.0% +2\.00× +█",
        r"· +256 +64 +build-failed: .*tile exceeds the",
        "3 samples",
        "enter details",
    ),
    ("\r", "point +.*M=256", "ok · rank 1", r"run 1 +3\.20 ms +█+", r"run 2 +800 us +█+", "back"),
    (
        "q4",
        "2 runs",
        r"run▼ +name +state +tags +ok +failed",
        r"▸ +2 +tiles +done +4 +2",
        r"1 +tiles +done +main +4 +2",
        "c compare",
    ),
    (
        "5",
        r'A run 1 "main" · tiles +B run 2 · tiles',
        r"B is 2\.00. faster overall \(.*\) · 2 faster",
        r"M +BM +A +B +change +verdict",
        r"▸ +256 +32 +3\.20 ms +800 us +-75% ±\d+ +faster +│█+",
        "s swap",
    ),
    (
        "6",
        "6 results · 2 failed",
        "Change one thing",
        r"▸ BM +\S+ .*\[\d+\]",
        r"2 build-failed when BM \S+ \d+ .*tile exceeds the buffer",
        "time against BM",
        "space pane",
    ),
    ("?", "Insight", r"a d +put the next parameter", "Everywhere", "esc back"),
]


@pytest.mark.threads
@pytest.mark.parametrize("size", [(80, 24), (200, 50)])
def test_every_view(tui, spec, size):
    screen = tui(spec, "1", "2", size=size)
    screen.wait("overall")
    for keys, *lines in TOUR:
        screen.type(keys)
        screen.wait("(?s:.*)".join(lines))
    screen.press("q")
    screen.quit()


def test_every_width_and_every_height(tui, spec):
    screen = tui(spec, "1", "2")
    screen.wait("overall")
    widths = [*range(20, 126), *range(130, 201, 10)]
    for width, height in zip(widths, itertools.cycle(range(5, 51))):
        screen.resize(width, height)
        screen.type(f"2?q3\r?6451/w{width}")
        screen.wait(f"/ w{width}")
        screen.type("\x15\r")
    screen.quit()


def test_long_titles_fold_where_that_makes_room(kb, tui):
    names = ["block_size_x", "block_size_y", "tileSizeRows", "use_shared_memory", "vector_width"]
    rows = [",".join([*[str(n)] * 5, str(n), "ok"]) for n in (1, 2)]
    kb("import", kb.write("long.csv", "\n".join([",".join([*names, "time_ms,status"]), *rows])))
    screen = tui("last")
    screen.wait(r"block_ +block_ +tileSize +use_shared_ +vector_.*\n.* size_y +Rows +memory")
    screen.resize(200, 50)
    screen.wait(" +".join(names))
    screen.quit()


def test_titles_that_are_off_the_screen_take_no_rows(kb, tui):
    names = [*"ACDEFGIJLO", "a_very_long_name_of_many_parts"]
    rows = [",".join([str(n)] * (len(names) + 1)) for n in (1000, 2000)]
    kb("import", kb.write("wide.csv", "\n".join([",".join([*names, "time_ms"]), *rows])))
    screen = tui("last", size=(59, 24))
    screen.wait(r"2 results.*\n +(rank|#). +A ")
    screen.press(*"lllllll")
    screen.wait(r"2 results.*\n +a_very_")
    screen.quit()


def test_a_column_that_does_not_fit_is_cut_short(kb, tui):
    rows = "".join(f"{n},{n}_{'long' * 6},{n}\n" for n in (1, 2))
    kb("import", kb.write("text.csv", "A,C,time_ms\n" + rows))
    screen = tui("last", size=(40, 12))
    screen.wait("time.*›", r"▸ +1 +1 +1_long\w*… +1\.00 ms")
    screen.quit()


def test_the_smallest_mesh_shows_a_point(tui, spec):
    screen = tui(spec, size=(20, 5))
    screen.wait("▸ +0 +256")
    screen.quit()


def test_a_narrow_comparison_keeps_its_figures(tui):
    screen = tui("1", "2", size=(40, 12))
    screen.wait(r"▸ +256 +32 +3\.20 ms +800 us +-75% ±\d+$", without="…")
    screen.quit()

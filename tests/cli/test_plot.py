"""kbench plot: what the SVG says, and where it puts it."""

import itertools
import json
from xml.etree import ElementTree

import pytest

GRID = """M,A,B,time_ms,status
1,1,1,8,ok
1,1,2,4,ok
1,2,1,,build-failed
1,2,2,6,ok
1,4,1,2,ok
1,4,2,3,ok
2,1,1,10,ok
2,2,1,20,ok
"""


def plot(kb, *args):
    return ElementTree.fromstring(kb("plot", *args).stdout)


def marks(svg):
    """Returns the shapes that stand for results, keyed by their tooltips."""
    return {shape[0].text: shape.attrib for shape in svg if len(shape)}


def texts(svg):
    return [text.text for text in svg.findall("{*}text")]


@pytest.fixture
def grid(kb):
    kb.write("grid.csv", GRID)
    kb("import", "grid.csv", "--problem", "M", "--tag", "old")
    return kb


def test_bars_pair_the_runs_and_say_what_is_absent(grid):
    grid.write("new.csv", "M,A,B,time_ms\n1,1,1,4\n")
    svg = plot(grid, "old", "new.csv", "M=1")
    old, new = marks(svg)["old, A=1 B=1: 8.00 ms"], marks(svg)["new.csv, A=1 B=1: 4.00 ms"]
    assert float(old["width"]) == 2 * float(new["width"])
    assert old["fill"] != new["fill"]
    assert {"old", "new.csv", "build-failed"} <= set(texts(svg))
    assert texts(svg).count("not measured") == 5


def test_best_has_a_bar_for_each_problem(grid):
    assert list(marks(plot(grid, "--best"))) == ["old, M=1: 2.00 ms", "old, M=2: 10.0 ms"]


def test_runs_can_be_compared_at_a_tiny_problem_beside_a_large_one(kb):
    kb.write("a.csv", "M,A,time_ms\n1,1,0.001\n2,1,100\n")
    kb.write("b.csv", "M,A,time_ms\n1,1,0.002\n2,1,50\n")
    svg = plot(kb, "a.csv", "b.csv", "--best")
    widths = [float(bar["width"]) for bar in marks(svg).values()]
    assert [width / widths[0] for width in widths] == [1, 2, 1, 0.5]
    assert {"2.00 us", "1x", "time, as a ratio to the first bar of each group"} <= set(texts(svg))


def test_a_heat_map_of_200_values_fits_a_screen(kb):
    kb.write("a.csv", "A,B,time_ms\n" + "".join(f"{1000 + i},1,{i}\n" for i in range(1, 201)))
    svg = plot(kb, "a.csv", "--x", "A", "--y", "B", "--tune", "A,B")
    xs = [float(e.get("x")) for e in svg.findall("{*}text") if e.text.isdigit() and e.text != "1"]
    assert (len(marks(svg)), float(svg.get("width")) < 1800) == (200, True)
    assert min(b - a for a, b in itertools.pairwise(xs)) > 32


def test_a_line_takes_the_best_of_each_problem_alone(grid):
    assert list(marks(plot(grid, "--x", "A"))) == [
        "M=1, 1: 4.00 ms",
        "M=1, 2: 6.00 ms",
        "M=1, 4: 2.00 ms",
        "M=2, 1: 10.0 ms",
        "M=2, 2: 20.0 ms",
    ]


def test_throughput_takes_the_highest(kb):
    kb.write("a.csv", "A,B,time_ms,GFLOPS/s\n1,1,8,50\n1,2,4,30\n2,1,1,70\n")
    svg = plot(kb, "a.csv", "--tune", "A,B", "--x", "A", "--metric", "gflops")
    assert list(marks(svg)) == ["a.csv, 1: 50.0", "a.csv, 2: 70.0"]
    assert {"GFLOPS/s", "more is better"} <= set(texts(svg))


def test_a_heat_map_is_lighter_where_it_is_faster(grid):
    cells = marks(plot(grid, "M=1", "--x", "A", "--y", "B"))
    assert len(cells) == 6
    assert "1, 2: build-failed" in cells
    rising = ["1, 4: 2.00 ms", "2, 4: 3.00 ms", "2, 1: 4.00 ms", "2, 2: 6.00 ms", "1, 1: 8.00 ms"]
    light = [sum(bytes.fromhex(cells[name]["fill"][1:])) for name in rising]
    assert all(a > b for a, b in itertools.pairwise(light))


def test_progress_marks_each_gain_and_the_end(grid):
    assert list(marks(plot(grid, "M=1", "--progress"))) == [
        "old, 1: 8.00 ms",
        "old, 2: 4.00 ms",
        "old, 5: 2.00 ms",
        "old, 6: 2.00 ms",
    ]


def test_a_searchs_progress_goes_by_the_order_of_its_choices(grid):
    run = json.loads(grid("show", "M=2", "--format", "json").stdout)
    run["run"]["facts"]["search"] = "auto"
    run["run"]["positions"] = [1, 0]
    grid.write("s.json", json.dumps(run))
    gains = list(marks(plot(grid, "s.json", "--progress")))
    assert gains == ["s.json, 1: 20.0 ms", "s.json, 2: 10.0 ms"]


def test_error_bars_are_wider_for_noisier_samples(kb):
    kb.write("a.csv", "A,time_ms,samples_ms\n1,10,9.9 10 10.1\n2,10,9.5 10 10.5\n3,10,10\n")
    lines = plot(kb, "a.csv").findall("{*}line[@stroke='#222222']")
    quiet, noisy = (float(e.get("x2")) - float(e.get("x1")) for e in lines[::3])
    assert noisy / quiet == pytest.approx(5, rel=0.05)


def test_200_labels_do_not_overlap_and_more_are_noted(kb):
    kb.write("a.csv", "A,time_ms\n" + "".join(f"{i},{i}\n" for i in range(1, 202)))
    svg = plot(kb, "a.csv", "--tune", "A")
    ys = [float(e.get("y")) for e in svg.findall("{*}text") if e.text.startswith("A=")]
    assert len(ys) == 200
    assert min(b - a for a, b in itertools.pairwise(ys)) >= 14
    assert ys[-1] < float(svg.get("height"))
    assert any("only the first 200" in text for text in texts(svg))


def test_text_stays_text(kb):
    kb.write("a.csv", "A,time_ms\n<b>&\x1b\uffff,1\nplain,2\n")
    assert "A=<b>&\\x1b\\uffff" in texts(plot(kb, "a.csv"))


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ("--x a", "no parameter is named a (did you mean A?)"),
        ("--y A", "a heat map needs two parameters"),
        ("--progress --x A", "takes no --x"),
        ("--best --x A", "are for bars"),
        ("M=3", "no result matches"),
        ("-o a.png", "name the file .svg"),
        ("old " * 9, "at most 8 runs"),
    ],
)
def test_a_refusal_keeps_the_old_file(grid, tmp_path, args, message):
    grid.write("a.svg", "old")
    assert message in grid("plot", "-o", "a.svg", *args.split(), status=2).stderr
    assert (tmp_path / "a.svg").read_text() == "old"

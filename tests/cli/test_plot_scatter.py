"""kbench plot --scatter and --roofline."""

import json
from xml.etree import ElementTree

import pytest

FRONT, WINNER = "#0072b2", "#d55e00"
CSV = """T,time_ms,registers,GFLOP/s,GB/s
1,8,16,1,4
2,4,32,2,8
3,5,48,1.6,6.4
4,2,64,4,16
5,3,128,2.7,10.8
"""


def marked(svg, colour):
    shapes = [shape for shape in ElementTree.fromstring(svg) if shape.get("fill") == colour]
    return [shape[0].text for shape in shapes if len(shape)]


@pytest.fixture
def results(kb):
    header, *rows = (line.split(",") for line in CSV.split())
    rows = [
        {
            "params": {"T": int(row[0])},
            "status": "ok",
            "time_ms": float(row[1]),
            "metrics": dict(zip(header[2:], map(float, row[2:]), strict=True)),
        }
        for row in rows
    ]
    kb.write("r.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
    return "r.jsonl", "--tune", "T"


@pytest.mark.parametrize(
    ("axes", "front"),
    [
        (["--x", "registers"], [1, 2, 4]),
        (["--x", "reg", "--y", "gflop/s"], [1, 2, 4]),
        (["--x", "1000 - registers * T"], [5, 4]),
    ],
)
def test_the_front_follows_each_axis(kb, results, axes, front):
    svg = kb("plot", *results, "--scatter", *axes).stdout
    assert marked(svg, FRONT) == [f"T={value}" for value in front]
    assert marked(svg, WINNER) == ["T=4"]


def test_a_bad_figure_is_named(kb, results):
    assert "named nothing" in kb("plot", *results, "--scatter", "--x", "T*nothing", status=2).stderr
    assert "no result has" in kb("plot", *results, "--scatter", "--x", "T/0", status=2).stderr
    assert "needs --x" in kb("plot", *results, "--scatter", status=2).stderr
    plain = kb.write("p.csv", "A,time_ms\n1,1\n")
    assert "flops and bytes" in kb("plot", plain, "--roofline", status=2).stderr


@pytest.mark.parametrize(
    ("peaks", "verdict"),
    [
        ({"gbps": 10, "gflops": 31}, "2.00 of 10.0 GB/s, memory-bound"),
        ({"gbps": 100, "gflops": 31}, "4.00 of 31.0 GFLOP/s, compute-bound"),
        ({"gbps": 1, "gflops": 31}, "2.00 of 1.00 GB/s, faster than main memory"),
    ],
)
def test_the_roof_is_the_devices(kb, peaks, verdict):
    spec = {"run": "echo Time: {T} ms", "measure": "lines", "problem": [], "params": {"$T": [1, 2]}}
    kb("run", kb.write("s.yaml", json.dumps(spec | {"flops": 4e6, "bytes": 2e6})), "--repeat", 1)
    assert "no roof" in kb("plot", "--roofline").stderr
    shown = json.loads(kb("show", "--format", "json").stdout)
    shown["run"]["facts"]["device"] = "toy"
    path = kb.write("toy.json", json.dumps(shown))
    kb.env["XDG_DATA_HOME"] = str(kb.dir / "data")
    kb.write("data/kbench/peaks/toy.json", json.dumps(peaks))
    assert f"winner: 1.00 ms, {verdict}" in kb("why", path).stdout
    assert kb("plot", path, "--roofline").stdout.count('stroke="#222222"') == 2

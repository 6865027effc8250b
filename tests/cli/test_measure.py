"""The readers: what a benchmark leaves behind, and the results that come of it."""

import pytest


def from_csv(kb, content, **options):
    kb.write("given.csv", content)
    kb.write("s.yaml", "params: [{A: 1}]\nrun: cp given.csv {csv}")
    return kb.rows("s.yaml", **options)


def from_lines(kb, output, measure="lines", **options):
    kb.write("given.txt", output)
    kb.write("s.yaml", f"params: [{{A: 1}}]\nrun: cat given.txt\nmeasure: {measure}")
    (row,) = kb.rows("s.yaml", **options)
    return row


@pytest.mark.parametrize(
    "content",
    [
        'name,met (ms),iters\n"copy",1.5,10\n',
        "name,met (s),iters\r\ncopy,0.0015,10\r\n",
        '\ufeff"name", "met (ms)", "iters"\n"copy/input_id:4", 1.5e0, 10',
        "name;met (ms);iters\ncopy;1,5;10\n\n",
        "name,met (us),iters\n'\"a,b\"',1500,10\n",
        'name,met (ms),iters\n"a "quoted", name",1.5,10\n',
        "name,met (ms),iters\ncopy,1.5,10\n".encode("utf-16"),
        "name,met (ms),iters\nкопия,1.5,10\n".encode("cp1251"),
    ],
)
def test_forms_of_one_row(kb, content):
    (row,) = from_csv(kb, content)
    assert (row["params"], row["time_ms"], row["metrics"]) == ({"A": 1}, 1.5, {})


def test_metrics_and_samples(kb):
    header = "name,met (ms),iters,samples (ms),DataMovement (GB/s),Arithmetic (GFLOPS/s)"
    (row,) = from_csv(kb, f"{header}\nk,2,3,1 2 6,83.25,N/A\n")
    assert (row["samples_ms"], row["metrics"]) == ([1, 2, 6], {"DataMovement (GB/s)": 83.25})


def test_rows_of_one_name_are_samples(kb):
    (row,) = from_csv(kb, "name,met (ms),iters\nk,1,1\nk,5,1\nk,2,1\n")
    assert (row["samples_ms"], row["time_ms"]) == ([1, 5, 2], 2)


def test_rows_of_several_inputs_are_results(kb):
    rows = from_csv(kb, "name,met (ms),iters\nk/input_id:8,1,1\nk/input_id:16,0,1\nother,3,1\n")
    assert [(r["point"], r["status"], r["rank"]) for r in rows] == [
        ("s/A=1/input_id=8", "ok", 1),
        ("s/A=1/input_id=16", "no-result", None),
        ("s/A=1/input_id=other", "ok", 1),
    ]


def test_two_functions_of_one_input_stay_apart(kb):
    rows = from_csv(kb, "name,met (ms),iters\na/input_id:8,1,1\nb/input_id:8,2,1\n")
    assert [r["params"]["input_id"] for r in rows] == ["a/input_id:8", "b/input_id:8"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("name,met (ms),iters\n", "no row"),
        ("name,time\nk,1\n", "met (ms)"),
        ("name,met (ms)\nk,0.0\n", "is 0 ms"),
        ("name,met (ms)\nk,-1\n", "is -1.00 ms"),
        ("name,met (ms)\nk,nan\n", "not a number"),
        ("name,met (ms)\nk,inf\n", "inf"),
        (b"\x7fELF\x02\x00\x00\x81", "not a text file"),
    ],
)
def test_an_unusable_csv_is_no_result(kb, content, cause):
    (row,) = from_csv(kb, content, status=1)
    assert (row["status"], row["time_ms"], row["rank"]) == ("no-result", None, None)
    assert cause in row["error"]


def test_an_old_csv_is_never_read(kb):
    from_csv(kb, "name,met (ms)\nk,1\n")
    kb.write("s.yaml", "params: [{A: 1}]\nrun: echo done")
    (row,) = kb.rows("s.yaml", status=1)
    assert 'its last line was "done"' in row["error"]


@pytest.mark.parametrize(
    ("output", "samples", "metrics"),
    [
        ("Time: 1.5 ms\n", [1.5], {}),
        ("noise\r\nTime:1.5e3us", [1.5], {}),
        (
            "Kernel: 2 s\nCopy: 500 µs\nKernel: 3 s\n",
            [2000, 3000],
            {"Copy (ms)": 0.5, "Kernel (ms)": 2500},
        ),
        ("Setup: 9 ms\ntime: 1 ms\nRate: 3 GB/s\n", [1], {"Setup (ms)": 9, "Rate (GB/s)": 3}),
        ("12:30:01 starting\nSize: 4 M\nTime: 2 ms.\n", [2], {"Size (M)": 4}),
        (b"\xff\x00\xfe\nTime: 1 ms\n", [1], {}),
        ("x" * 300_000 + "\nTime: 1 ms\n" + "y\n" * 300_000, [1], {}),
    ],
    ids=range(7),
)
def test_stat_lines(kb, output, samples, metrics):
    row = from_lines(kb, output)
    assert (row["samples_ms"], row["metrics"]) == (samples, metrics)


def test_a_decimal_comma_is_not_misread(kb):
    assert from_lines(kb, "Time: 1,5 ms\n", status=1)["status"] == "no-result"


def test_a_regex(kb):
    measure = r"{from: lines, regex: 'elapsed (\S+) s', unit: s}"
    assert from_lines(kb, "elapsed 0.25 s\nelapsed 1 s\n", measure)["samples_ms"] == [250, 1000]


def test_wall_time(kb):
    kb.write("s.yaml", "params: [{S: 0.2}]\nrun: sleep {S}\nmeasure: wall")
    assert kb.rows("s.yaml", "--repeat", "1")[0]["time_ms"] >= 200


def test_a_lines_own_unit_wins(kb):
    measure = r"{from: lines, regex: 'elapsed (\S+)', unit: s}"
    row = from_lines(kb, "elapsed 500 us\nelapsed 2\nelapsed 3ms\n", measure)
    assert row["samples_ms"] == [0.5, 2000, 3]


def test_colours_do_not_hide_a_time(kb):
    assert from_lines(kb, "\033[1;32mTime: 1.5 ms\033[0m\n")["time_ms"] == 1.5


def test_an_ambiguous_comma_is_no_time(kb):
    assert from_csv(kb, 'name,met (ms)\nk,"1,234"\n', status=1)[0]["status"] == "no-result"


def test_other_files_are_left_alone(kb):
    other = kb.write("kbench-output/out_0/output_matrix.csv", "1,2\n")
    assert from_csv(kb, "name,met (ms)\nk,1\n")[0]["time_ms"] == 1
    assert other.exists()


@pytest.mark.parametrize(
    ("line", "ms"),
    [
        ("Time: 3,200.5 ms", 3200.5),
        ("Time: 1m 30.5s", 90500),
        ("Time: 1 s 200 ms", 1200),
        ("Time: 2 ± 0.1 s", 2000),
        ("Time: 1500 us/iter", 1.5),
        ("Time (us): 1500", 1.5),
        ("Time: 2031-05-06 12:30", 5),
    ],
)
def test_a_time_is_read_whole(kb, line, ms):
    assert from_lines(kb, f"Setup: 5 ms\n{line}\n")["time_ms"] == ms


@pytest.mark.parametrize(
    "output",
    [
        f"Setup: 5 ms\nTime: {time}\n"
        for time in ("3,200 ms", "3 200 ms", "3_200 ms", "0:01:30", "3200", "N/A", ">3 s")
    ]
    + ["Time: 900 ms\nTime: 3,200 ms\n", "Kernel: 3,200 ms\nCopy: 5 ms\n"],
)
def test_an_unreadable_time_never_gives_way_to_another(kb, output):
    row = from_lines(kb, output, status=1)
    assert row["status"] == "no-result" and "cannot read the time in" in row["error"]


@pytest.mark.parametrize(
    ("regex", "line"),
    [
        (r"(\d+) ms", "3,200 ms"),
        (r"(\d+) ms", "3.25 ms"),
        (r"t=(\d+)", "t=3.25"),
        (r"t=([\d.]+)", "t=1.5e-3"),
        (r".*(\d+) ms", "in 320 ms"),
    ],
)
def test_a_regex_may_not_take_part_of_a_number(kb, regex, line):
    row = from_lines(kb, line, f"{{from: lines, regex: '{regex}'}}", status=1)
    assert "no whole time" in row["error"]


ANY_TIME = r"{from: lines, regex: '([\d.]+) ms'}"


@pytest.mark.parametrize(
    "output",
    [
        "copy: 1 ms\ngemm: 2 ms",
        "copy/8 1 ms\ncopy/9 2 ms",
        "N=1: 1 ms\nN=2: 2 ms",
        "128 1 ms\n256 2 ms",
        "1 ms copy\n2 ms gemm",
    ],
)
def test_a_regex_does_not_pool_different_benchmarks(kb, output):
    assert "matches different benchmarks" in from_lines(kb, output, ANY_TIME, status=1)["error"]


@pytest.mark.parametrize(
    "output",
    [
        "iter 10: 1 ms\niter 20: 2 ms",
        "[0] 1 ms, 95 GB/s\n[1] 2 ms, 47.5 GB/s",
        "12:00:01 loss=0.5 1 ms\n12:00:03 loss=0.25 2 ms",
    ],
)
def test_a_regex_pools_repetitions(kb, output):
    assert from_lines(kb, output, ANY_TIME)["samples_ms"] == [1, 2]


def test_a_time_after_a_progress_bar(kb):
    kb.write("given.txt", b"Setup: 5 ms\n[==  ]\rTime: 2 ms\r")
    kb.write("s.yaml", "run: cat given.txt\nmeasure: lines")
    assert [row["time_ms"] for row in kb.rows("s.yaml")] == [2]


def test_a_regex_that_names_its_benchmarks(kb):
    kb.write("given.txt", "copy: 1 us/iter\ngemm: 5 ms\ncopy: 3 us/iter\n")
    kb.write("s.yaml", "run: cat given.txt\nmeasure: {from: lines, regex: '(?<name>\\w+): (\\d+)'}")
    rows = kb.rows("s.yaml")
    assert {row["params"]["input_id"]: row["samples_ms"] for row in rows} == {
        "copy": [0.001, 0.003],
        "gemm": [5],
    }


def test_json_in_place_of_csv_is_called_json(kb):
    assert "it is JSON" in from_csv(kb, '{"benchmarks": [{"name": "a', status=1)[0]["error"]


def test_times_of_different_sizes_are_not_pooled(kb):
    lines = "Time: 5 ms (M=16, run=1)\nTime: 7 ms (M={}, run=2)\n"
    assert from_lines(kb, lines.format(16))["samples_ms"] == [5, 7]
    assert "different benchmarks" in from_lines(kb, lines.format(256), status=1)["error"]


@pytest.mark.parametrize("line", ["time = 5 us", "Time=5us", "time 5 us", "time (us) = 5"])
def test_a_time_without_a_colon_does_not_give_way(kb, line):
    assert from_lines(kb, f"Setup: 9 ms\n{line}\nTotal: 20 ms\n")["samples_ms"] == [0.005]
    assert from_lines(kb, f"{line}\nTime: 2 ms\n")["samples_ms"] == [2]


@pytest.mark.parametrize("line", ["time = 3,200 ms", "N=16 time=5 us"])
def test_an_unclear_time_without_a_colon_is_no_result(kb, line):
    assert line in from_lines(kb, f"Setup: 9 ms\n{line}\n", status=1)["error"]

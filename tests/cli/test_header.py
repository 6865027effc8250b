"""include/kbench.h, under real compilers."""

import csv
import io
import statistics
import subprocess

import pytest
from harness import SOURCE_DIR

STRICT = ["-Wall", "-Wextra", "-pedantic", "-Wshadow", "-Wconversion", "-Werror"]
INCLUDE = f"-I{SOURCE_DIR}/include"

pytestmark = pytest.mark.xdist_group("header")

# Valid C and C++. `--do=` picks what it does.
PROBE = r"""
#include <stdio.h>
#include <locale.h>
#include <kbench.h>

static long long calls, syncs, queued;

static void count(void *context) { (void)context; calls++; }
static void spin(long long ms)
{
    long long start = kbench_now_ns_();
    while (kbench_now_ns_() - start < ms * 1000000) {}
}
static void slow_at_first(void *context) { (void)context; spin(calls++ ? 0 : 20); }
static void enqueue(void *context) { (void)context; queued++; }
static void drain(void) { syncs++; spin(2 * queued); queued = 0; }

int main(int argc, char **argv)
{
    KBench *bench = kbench_start(argc, argv);
    const char *job = kbench_text(bench, "do", "report");
    const double samples[] = {4.5, 1.25, 2.5, 1e-7};
    if (!setlocale(LC_ALL, ""))
        kbench_fail("no such locale");
    bench->warmup_secs = 0.001;
    bench->min_secs = 0.01;

    if (strcmp(job, "arguments") == 0) {
        kbench_report(bench, kbench_text(bench, "name", "none"), samples, 1);
        kbench_metric(bench, "M", (double)kbench_int(bench, "M", 7));
        kbench_metric(bench, "x", kbench_double(bench, "x", 0.5));
        kbench_metric(bench, "on", kbench_bool(bench, "on", false));
    } else if (strcmp(job, "report") == 0) {
        kbench_input(bench, "1024");
        kbench_report(bench, "copy, \"fast\"", samples, 4);
        kbench_metric(bench, "rate (GB/s)", 83.25);
        kbench_input(bench, NULL);
        kbench_report(bench, "plain", samples, (size_t)kbench_int(bench, "samples", 3));
        kbench_metric(bench, kbench_text(bench, "metric", "a,b"), 1234567890123.0);
    } else {
        bool queue = strcmp(job, "queue") == 0, cold = strcmp(job, "cold") == 0;
        bench->sync = queue ? drain : NULL;
        kbench_time(bench, job, queue ? enqueue : cold ? slow_at_first : count, NULL);
        kbench_metric(bench, "calls", (double)calls);
        kbench_metric(bench, "syncs", (double)syncs);
    }
#ifdef __cplusplus
    if (kbench_bool(bench, "lambda", false))
        kbench_time(bench, "lambda", [&] { spin(argc); });
#endif
    if (kbench_bool(bench, "fail", false))
        kbench_fail("C[%d] is wrong", 3);
    return kbench_finish(bench);
}
"""


@pytest.fixture(scope="module")
def probe(tmp_path_factory):
    program = tmp_path_factory.mktemp("header") / "probe"
    command = ["cc", "-std=c11", "-O2", *STRICT, INCLUDE, "-xc", "-", "-o", program]
    subprocess.run(command, input=PROBE, text=True, check=True)
    return program


def rows(done):
    return list(csv.DictReader(io.StringIO(done.stdout)))


def samples(row):
    return [float(word) for word in row["samples (ms)"].split()]


REPORT = (
    'name,met (ms),iters,samples (ms),rate (GB/s),"a,b"\n'
    '"copy, ""fast""/input_id:1024",1.875,4,4.5 1.25 2.5 1e-07,83.25,N/A\n'
    '"plain",2.5,3,4.5 1.25 2.5,N/A,1234567890123\n'
)


@pytest.mark.parametrize(
    "command",
    ["gcc -std=c99", "gcc -std=gnu17 -O3 -ffast-math", "clang -std=c99"]
    + ["g++ -xc++ -std=c++11", "g++ -xc++ -std=c++20", "clang++ -xc++ -std=c++20"],
)
def test_compiles_without_a_warning(kb, need, command):
    compiler, *flags = command.split()
    kb.write("probe.c", PROBE)
    kb.write("unused.c", "#include <kbench.h>\n#include <kbench.h>\n")
    kb.run(need(compiler), *flags, *STRICT, INCLUDE, "probe.c", "unused.c", "-o", "probe")
    assert kb.run("./probe").stdout == REPORT
    if "++" in compiler:
        assert float(rows(kb.run("./probe", "--lambda"))[-1]["met (ms)"]) >= 2


def test_compiles_beside_a_cuda_kernel(kb, need):
    kb.write("probe.cu", PROBE + "__global__ void fill(float *x) { x[threadIdx.x] = 1; }\n")
    strict = ["--Werror=all-warnings", "-Xcompiler=-Wall,-Wextra,-Werror"]
    kb.run(need("nvcc"), *strict, INCLUDE, "probe.cu", "-o", "probe")
    assert kb.run("./probe").stdout == REPORT


def test_frees_what_it_takes(kb):
    kb.write("probe.c", PROBE)
    sanitize = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
    kb.run("cc", *sanitize, INCLUDE, "probe.c", "-o", "probe")
    assert kb.run("./probe").stdout == REPORT
    for job in ("arguments", "count"):
        kb.run("./probe", f"--do={job}", "--x=1.5", "-o", "out.csv")


@pytest.mark.parametrize(
    ("args", "expected"),
    [
        ("", ("none", "7", "0.5", "0")),
        ("--MODE=1 --xx=2 -M=3 M=4", ("none", "7", "0.5", "0")),
        ("--M=1 --M=-010 --x=1e-06 --on=True --name=a=b", ("a=b", "-10", "1e-06", "1")),
        ("--on --x=3 --name=", ("", "7", "3", "1")),
        ("--on=1 --on=FALSE", ("none", "7", "0.5", "0")),
    ],
)
def test_reads_arguments(kb, probe, args, expected):
    [row] = rows(kb.run(probe, "--do=arguments", *args.split()))
    assert (row["name"], row["M"], row["x"], row["on"]) == expected


@pytest.mark.parametrize(
    "arg",
    ["--M", "--M=", "--M=1.5", "--M=12k", "--M=9223372036854775808", "--on=yes", "--on="]
    + ["--x=", "--x=1,5", "--x=nan", "--x=1e999", "--x=1.2.3"],
)
def test_refuses_a_bad_value(kb, probe, arg):
    assert kb.run(probe, "--do=arguments", arg, status=1).stderr.startswith(f"error: {arg}")


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ("--fail", "C[3] is wrong"),
        ("--samples=0", "plain: no samples"),
        ("--metric=iters", 'cannot be named "iters"'),
        ("--do=count --bench-max-iters=-1", "cannot be negative"),
        ("-o no/out.csv", "cannot write no/out.csv: No such file"),
        ("-o /dev/full", "cannot write /dev/full: No space"),
        ("-o", "-o needs a file name"),
    ],
)
def test_fails_with_a_message_and_no_result(kb, probe, args, message):
    assert message in kb.run(probe, "-o", "out.csv", *args.split(), status=1).stderr
    assert not (kb.dir / "out.csv").exists()


def test_ignores_a_decimal_comma(kb, need, probe):
    kb.run(need("localedef"), "-i", "de_DE", "-f", "ISO-8859-1", kb.dir / "de_DE")
    kb.env.update(LOCPATH=str(kb.dir), LC_ALL="de_DE")
    assert kb.run("locale", "decimal_point").stdout == ",\n"
    assert kb.run(probe).stdout == REPORT
    assert rows(kb.run(probe, "--do=arguments", "--x=2.75"))[0]["x"] == "2.75"
    kb.run(probe, "--do=arguments", "--x=2,75", status=1)


@pytest.mark.parametrize(
    ("ranks", "given", "written"),
    [(1, "out.csv", "out.csv"), (4, "out.csv", "out_3.csv"), (4, "./out", "out_3")],
)
def test_writes_a_file_a_rank(kb, probe, ranks, given, written):
    kb.run(probe, "-o", given, env={"OMPI_COMM_WORLD_SIZE": ranks, "OMPI_COMM_WORLD_RANK": 3})
    assert {path.name: path.read_text() for path in kb.dir.iterdir()} == {written: REPORT}


@pytest.mark.parametrize("args", ["--do=count", "--do=cold --bench-num-warmup-iters=0"])
def test_batches_short_calls(kb, probe, args):
    [row] = rows(kb.run(probe, *args.split()))
    assert len(samples(row)) >= 10
    assert float(row["met (ms)"]) == pytest.approx(statistics.median(samples(row)))
    assert float(row["calls"]) > int(row["iters"]) > 50 * len(samples(row))


def test_times_the_wait_for_queued_work(kb, probe):
    [row] = rows(kb.run(probe, "--do=queue"))
    assert min(samples(row)) >= 2
    assert int(row["syncs"]) >= 2 * len(samples(row))


@pytest.mark.parametrize(
    ("flags", "calls", "iters"),
    [
        ("max-iters=0 max-batch-size=1", 1, 1),
        ("max-iters=0", 1, 1),
        ("max-iters=5 num-warmup-iters=3", 8, 5),
        ("max-iters=50 max-batch-size=1 num-warmup-iters=0", 50, 50),
        ("min-runtime-secs=0 max-batch-size=1 num-warmup-iters=1", 11, 10),
        ("max-runtime-secs=0 max-batch-size=1 num-warmup-iters=1", 2, 1),
    ],
)
def test_honours_the_bench_flags(kb, probe, flags, calls, iters):
    [row] = rows(kb.run(probe, "--do=count", *(f"--bench-{flag}" for flag in flags.split())))
    assert (int(row["calls"]), int(row["iters"])) == (calls, iters)

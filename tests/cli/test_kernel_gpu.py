"""The CUDA and HIP launch paths, on the stand-ins of tests/standins/gpu."""

import json
import os
from collections import namedtuple
from itertools import accumulate

import gpu_standins
import pytest

pytestmark = pytest.mark.compilers

both = pytest.mark.parametrize("gpu", ["cuda", "hip"], indirect=True)
Call = namedtuple("Call", "process gpu name number")

# Reverses each run of 8 numbers. On the scripted clock it takes TS / 8 ms.
KERNEL = """\
enum { NONE, NO_BARRIER, OVERRUN, TRAP, HANG };

extern "C" __global__ void flip(int n, const float *in, float *out)
{
    __shared__ float tile[TS];
    int t = threadIdx.x, i = blockIdx.x * TS + t;
    tile[t] = in[i];
    if (BUG != NO_BARRIER)
        __syncthreads();
    out[BUG == OVERRUN ? i + 64 * n : i] = tile[t ^ 7];
#ifdef STANDIN
    standin_ms = TS / 8.0;
    if (BUG == TRAP)
        __trap();
    while (BUG == HANG) {
    }
#endif
}
"""
TEMPLATE = """\
__constant__ float weights[8];

template <class T, int BLOCK> __global__ void flip(int n, const T *in, T *out)
{
    extern __shared__ float tile[];
    int t = threadIdx.x, i = blockIdx.x * BLOCK + t;
    tile[t] = in[i];
    __syncthreads();
    out[i] = tile[t ^ 7] * weights[t % 8];
}
"""
REFERENCES = """\
void plain(int n, const float *in, float *out)
{
    for (int i = 0; i < n; i++)
        out[i] = in[i ^ 7];
}

void weighted(int n, const float *in, float *out, const float *weights)
{
    for (int i = 0; i < n; i++)
        out[i] = in[i ^ 7] * weights[i % 8];
}
"""
NONE, NO_BARRIER, OVERRUN, TRAP, HANG = range(5)
ARGS = [
    {"name": "n", "type": "i32", "value": "N"},
    {"name": "in", "type": "f32", "size": "N"},
    {"name": "out", "type": "f32", "size": "N", "role": "out"},
]


class Gpu:
    def __init__(self, kb, backend):
        self.kb, self.backend = kb, backend

    def spec(self, source=KERNEL, params=(), **keys):
        file = "flip.cu" if self.backend == "cuda" else "flip.hip"
        self.kb.write(file, source)
        self.kb.write("references.c", REFERENCES)
        kernel = {"name": "flip", "grid": ["N // TS"], "block": ["TS"], "args": ARGS}
        kernel["reference"] = {"file": "references.c", "name": "plain"}
        mesh = {"TS": 8, "BUG": NONE, "$N": 64, **dict(params)}
        spec = {"name": "flip", "file": file, "params": [mesh], "kernel": {**kernel, **keys}}
        return self.kb.write("flip.yaml", json.dumps(spec))

    def calls(self, *names):
        """Returns the calls that the driver received, if they are among `names`."""
        lines = (self.kb.dir / "calls").read_text().splitlines()
        calls = [Call(int(p), int(g), name, int(n)) for p, g, name, n in map(str.split, lines)]
        return [call for call in calls if call.name in names]


@pytest.fixture(scope="session")
def standins(tmp_path_factory):
    """standins("cuda") gives their environment. All of xdist's workers share one folder."""
    top = tmp_path_factory.getbasetemp()
    top = top.parent if "PYTEST_XDIST_WORKER" in os.environ else top
    return lambda backend: gpu_standins.environment(top / "standins", backend)


@pytest.fixture
def gpu(request, kb, standins):
    backend = getattr(request, "param", "cuda")
    kb.env = {k: v for k, v in kb.env.items() if not k.endswith("_VISIBLE_DEVICES")}
    kb.env.update(standins(backend), STANDIN_LOG=str(kb.dir / "calls"))
    return Gpu(kb, backend)


def by(name, rows):
    return {row["params"][name]: row for row in rows}


@both
def test_a_right_kernel_is_timed_and_verified(kb, gpu):
    (row,) = kb.rows(gpu.spec())
    assert (row["status"], row["verified"], row["error"]) == ("ok", True, None)
    assert row["device"].startswith(gpu.backend)
    assert row["metrics"]["registers"] > 0
    assert min(row["samples_ms"]) > 0
    assert row["samples_ms"] == [1] * 10


@both
def test_template_with_constant_and_dynamic_shared_memory(kb, gpu):
    spec = gpu.spec(
        TEMPLATE,
        name="flip<float, TS>",
        shared="4 * TS",
        symbols=[{"name": "weights", "type": "f32", "size": 8}],
        reference={"file": "references.c", "name": "weighted"},
    )
    (row,) = kb.rows(spec)
    assert (row["status"], row["verified"]) == ("ok", True)


def test_a_wrong_answer_is_not_ranked(kb, gpu):
    (row,) = kb.rows(gpu.spec(KERNEL.replace("t ^ 7", "t ^ 3")), status=1)
    assert (row["status"], row["rank"]) == ("wrong", None)


@both
def test_a_missing_barrier_is_wrong(kb, gpu):
    rows = by("BUG", kb.rows(gpu.spec(params={"BUG": [NONE, NO_BARRIER]})))
    assert (rows[NONE]["status"], rows[NONE]["rank"]) == ("ok", 1)
    assert (rows[NO_BARRIER]["status"], rows[NO_BARRIER]["rank"]) == ("wrong", None)
    assert "out[0]" in rows[NO_BARRIER]["error"]


@both
def test_a_sticky_error_blames_only_its_config(kb, gpu):
    bugs = [OVERRUN, NONE, TRAP] if gpu.backend == "cuda" else [OVERRUN, NONE]
    rows = by("BUG", kb.rows(gpu.spec(params={"BUG": bugs}), "--num-cpu", 1))
    assert {bug: row["status"] for bug, row in rows.items()} == {
        bug: "ok" if bug == NONE else "run-failed" for bug in bugs
    }
    assert "ILLEGAL" in rows[OVERRUN]["error"].upper()
    assert rows[NONE]["samples_ms"] == [1] * 10


def test_a_hang_blames_only_its_config(kb, gpu):
    spec = gpu.spec(params={"BUG": [HANG, NONE]})
    rows = by("BUG", kb.rows(spec, "--timeout-secs", 3, "--num-cpu", 1))
    assert (rows[HANG]["status"], rows[NONE]["status"]) == ("timeout", "ok")


@both
def test_the_cache_is_flushed_outside_each_span(kb, gpu):
    (row,) = kb.rows(gpu.spec())
    assert row["samples_ms"] == [1] * 10
    calls = gpu.calls("set", "record", "launch")
    # The launches of the full check come last, and flush nothing.
    last = max(i for i, call in enumerate(calls) if call.name == "set" and call.number >= 1 << 20)
    calls = calls[last - 36 : last + 4]
    assert [call.name for call in calls] == ["set", "record", "launch", "record"] * 10
    assert all(call.number >= 1 << 20 for call in calls[::4])


def test_throttled_samples_are_taken_again(kb, gpu):
    (row,) = kb.rows(gpu.spec(), env={"STANDIN_THROTTLED": "4-5"})
    assert (row["samples_ms"], row["flags"]) == ([1] * 10, [])
    assert len(gpu.calls("launch")) >= 1 + 10 + 2


def test_lasting_throttling_is_flagged(kb, gpu):
    (row,) = kb.rows(gpu.spec(), "--repeat", 10, env={"STANDIN_THROTTLED": "1-1000000"})
    assert (row["status"], row["samples_ms"], row["flags"]) == ("ok", [2] * 10, ["throttled"])
    assert all(value is not None and value >= 0 for value in row["metrics"].values())
    assert len(gpu.calls("launch")) < 100


def test_drift_shows_in_the_samples(kb, gpu):
    (row,) = kb.rows(gpu.spec(), env={"STANDIN_DRIFT": 0.25})
    first = row["samples_ms"][0]
    assert first > 1, "the launch that is checked is no sample"
    assert row["samples_ms"] == [first + 0.25 * i for i in range(10)]


def test_sensors_are_metrics(kb, gpu):
    spec = gpu.spec(params={"TS": 1024, "$N": 1024})
    (row,) = kb.rows(spec, env={"CUDA_VISIBLE_DEVICES": 1})
    metrics = row["metrics"]
    assert (row["time_ms"], metrics["clock_mhz"], metrics["temperature_c"]) == (128, 1500, 56)
    assert "energy_j" not in metrics


def spec_of_lengths(gpu, microseconds, **keys):
    """On the stand-in, the kernel takes $NS nanoseconds."""
    source = KERNEL.replace("(int n,", "(int ns, int n,").replace("TS / 8.0", "ns / 1e6")
    args = [{"name": "ns", "type": "i32", "value": "NS"}, *ARGS]
    params = {"$N": 8, "$NS": [round(us * 1000) for us in microseconds]}
    return gpu.spec(source, params, args=args, reference={"params": {"TS": 8}}, **keys)


@both
@pytest.mark.parametrize(("cache", "batch"), [("cold", 1), ("warm", 16)])
def test_short_kernels_read_true_in_equal_batches(kb, gpu, cache, batch):
    rows = kb.rows(spec_of_lengths(gpu, [2, 4.9, 5.1, 20], cache=cache))
    assert len(rows) == 4
    for row in rows:
        assert row["samples_ms"] == pytest.approx([row["params"]["NS"] / 1e6] * 10, rel=0.02)
    log = "".join(call.name + " " for call in gpu.calls("set", "sense", "record", "launch"))
    spans = [span.count("launch") for span in log.split("record")]
    assert max(spans) == batch
    assert spans.count(batch) >= 40
    assert "set sense" not in log


def test_a_slow_first_launch_does_not_choose_the_batch(kb, gpu):
    source = KERNEL.replace("TS / 8.0", "0.005")
    spec = gpu.spec(source, {"TS": [8, 16, 32], "$N": 32}, cache="warm")
    rows = kb.rows(spec, "--race", env={"STANDIN_FIRST_MS": 3, "STANDIN_EVENT_MS": 0.016})
    assert {round(ms, 5) for row in rows for ms in row["samples_ms"]} == {0.006}


def test_launches_that_wait_do_not_hang(kb, gpu):
    (row,) = kb.rows(gpu.spec(), env={"CUDA_LAUNCH_BLOCKING": 1})
    assert row["time_ms"] == pytest.approx(1, rel=0.02)
    assert len(gpu.calls("callback")) == 3


def test_energy_is_finer_than_the_counter_s_steps(kb, gpu):
    spec = spec_of_lengths(gpu, [2, 4.9, 5.1, 20, 11000, 14000, 130000])
    rows = kb.rows(spec, "--metric", "energy_j", "--repeat", 1)
    assert len(rows) == 7
    for row in rows:
        joules = 200 * row["params"]["NS"] / 1e9
        assert row["metrics"]["energy_j"] == pytest.approx(joules, rel=0.05)


def test_a_mig_slice_has_a_clock_but_no_energy(kb, gpu):
    spec = gpu.spec()
    kb.write(spec, (kb.dir / spec).read_text() + "\n# energy_j\n")
    assert "energy_j" in kb.rows(spec, "--repeat", 1)[0]["metrics"]
    (row,) = kb.rows(spec, "--repeat", 1, env={"STANDIN_MIG": 1})
    assert (row["metrics"]["clock_mhz"], row["metrics"].get("energy_j")) == (1500, None)


def test_the_power_cap_is_not_throttling(kb, gpu):
    (row,) = kb.rows(gpu.spec(), "--repeat", 10, env={"STANDIN_POWER_CAP": 0.8})
    assert (row["samples_ms"], row["flags"]) == ([1.25] * 10, [])
    assert len(gpu.calls("sense")) == 10


def test_configs_are_ranked_by_the_device_s_clock(kb, gpu):
    rows = by("TS", kb.rows(gpu.spec(params={"TS": [32, 16, 8]})))
    assert {size: (row["time_ms"], row["rank"]) for size, row in rows.items()} == {
        8: (1, 1),
        16: (2, 2),
        32: (4, 3),
    }


def test_modules_are_unloaded(kb, gpu):
    """Each size of shared memory is a module of its own, from one build."""
    rows = kb.rows(gpu.spec(params={"$N": [8 * n for n in range(1, 61)]}, shared="N"))
    assert [row["status"] for row in rows] == ["ok"] * 60
    calls = gpu.calls("load", "unload")
    held = list(accumulate(1 if call.name == "load" else -1 for call in calls))
    assert len(gpu.calls("load")) >= 60
    assert max(held) <= 48


@both
def test_arguments_that_do_not_fit(kb, gpu):
    for args, cause in [
        (ARGS[1:], "flip takes 3 arguments, but the spec gives 2"),
        ([{**ARGS[0], "type": "i64"}, *ARGS[1:]], "has 4 bytes, but n (i64) has 8"),
    ]:
        (row,) = kb.rows(gpu.spec(args=args, reference={"params": {"TS": 8}}), status=1)
        assert row["status"] == "run-failed"
        assert cause in row["error"]


@pytest.mark.parametrize(
    ("gpu", "prefix"), [("cuda", "CUDA"), ("hip", "ROCR"), ("hip", "CUDA")], indirect=["gpu"]
)
def test_two_devices_under_a_mask(kb, gpu, prefix):
    mask = f"{prefix}_VISIBLE_DEVICES"
    spec = gpu.spec(params={"$N": [64 * n for n in range(1, 41)]})
    rows = kb.rows(spec, "--device", "all", env={"STANDIN_GPUS": 4, mask: "3,1"})
    assert [(row["status"], row["time_ms"]) for row in rows] == [("ok", 1)] * 40
    assert {row["device"] for row in rows} == {f"{gpu.backend}:1", f"{gpu.backend}:3"}
    assert {call.gpu for call in gpu.calls("launch")} == {1, 3}


def test_no_device(kb, gpu):
    done = kb(gpu.spec(), env={"STANDIN_GPUS": 0}, status=1)
    assert "no cuda device" in done.stderr


def test_launches_at_the_device_s_limits(kb, gpu):
    """More than 48 KiB of shared memory must be requested. A refused launch harms no later one."""
    rows = by("S", kb.rows(gpu.spec(params={"$S": [128, 64]}, shared="S * 1024")))
    assert (rows[64]["status"], rows[128]["status"]) == ("ok", "run-failed")
    assert "the device allows 98304" in rows[128]["error"]
    assert len({call.process for call in gpu.calls("load")}) == 1


# The second launch needs the first one's scratch, and a variable of their module.
CHAIN = """\
struct Shape { char tag; int n; const float *in; };
__device__ float factor;

template <int BLOCK> __global__ void first(Shape shape, float *half)
{
    int i = blockIdx.x * BLOCK + threadIdx.x;
    if (i < shape.n)
        half[i] = shape.in[i ^ 7] / 2;
    factor = shape.tag;
#ifdef STANDIN
    standin_ms = 1;
#endif
}

extern "C" __global__ void second(const float *half, const float *bias, float *out)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = half[i] * factor + (bias ? bias[i] : 0);
#ifdef STANDIN
    standin_ms = 2;
#endif
}
"""


def chain(gpu, first=(), second=(), params=()):
    fields = [{"type": "i8", "value": 2}, {"type": "i32", "value": "N"}, {"pointer": "in"}]
    own = [
        {"name": "half", "type": "f32", "size": "N + TS", "role": "scratch"},
        {"name": "shape", "struct": fields},
        {"name": "bias", "type": "f32", "value": None},
    ]
    launches = [
        {"name": "first<TS>", "grid": ["N // TS"], "block": ["TS"], "args": ["shape", "half"]},
        {"name": "second", "grid": ["N // 16"], "block": [16], "args": ["half", "bias", "out"]},
    ]
    launches = [{**launches[0], **dict(first)}, {**launches[1], **dict(second)}]
    reference = {"file": "references.c", "name": "plain", "args": ["n", "in", "out"]}
    keys = {"args": ARGS + own, "launches": launches, "reference": reference}
    return gpu.spec(CHAIN, params, name=None, grid=None, block=None, **keys)


@both
def test_launches_are_timed_and_checked_as_one(kb, gpu):
    (row,) = kb.rows(chain(gpu, second={"cooperative": True}))
    assert (row["status"], row["verified"], row["error"]) == ("ok", True, None)
    assert row["time_ms"] == pytest.approx(3, rel=0.01)
    assert {call.number for call in gpu.calls("cooperative")} == {1}


def test_earlier_problems_that_fill_the_device_fail_no_config(kb, gpu):
    """With their margins, a problem's arrays take 33 kB, and the scratch array takes 17 kB."""
    spec = chain(gpu, params={"$N": [16, 32, 48]})
    flush = 8 << 20
    rows = kb.rows(spec, "--repeat=1", env={"STANDIN_MEMORY": flush + 75_000})
    assert [row["status"] for row in rows] == ["ok"] * 3
    rows = kb.rows(spec, "--repeat=1", env={"STANDIN_MEMORY": 40_000}, status=1)
    assert len(rows) == 3 and all("OUT_OF_MEMORY" in row["error"] for row in rows)


def test_clusters_and_the_limits_of_special_launches(kb, gpu):
    spec = chain(gpu, {"cluster": [2]}, {"cooperative": True}, {"$N": [64, 8, 256]})
    rows = by("N", kb.rows(spec))
    assert rows[64]["status"] == "ok"
    assert {call.number for call in gpu.calls("cluster")} == {211}
    assert "a grid of 1 blocks cannot be split into clusters of 2" in rows[8]["error"]
    assert "launch second: CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE" in rows[256]["error"]


# It reads the fields that the stand-in's driver puts in a map.
MAPPED = """\
struct alignas(64) Map { const float *start; long type, dims[2], stride, box[2], swizzle, z[8]; };

extern "C" __global__ void flip(const __grid_constant__ Map map, float *out)
{
    int i = blockIdx.x * TS + threadIdx.x;
    bool is_right = map.type == 7 && map.dims[0] == 16 && map.dims[1] == 4 && map.stride == 64 &&
                    map.box[0] == 8 && map.box[1] == 2 && map.swizzle == 2;
    out[i] = is_right ? map.start[i ^ 7] : 0;
}
"""


def test_a_tensor_map_reaches_the_kernel_unless_it_breaks_a_rule(kb, gpu):
    shape = {"dims": ["[16, 16, 16, 16, 15][V]", "4 + (V == 1)"], "box": ["[8, 8, 32, 6, 8][V]", 2]}
    args = [*ARGS, {"name": "map", "tensor_map": {"of": "in", "swizzle": 64, **shape}}]
    launches = [{"name": "flip", "grid": ["N // TS"], "block": ["TS"], "args": ["map", "out"]}]
    keys = {"name": None, "grid": None, "block": None, "args": args, "launches": launches}
    rows = by("V", kb.rows(gpu.spec(MAPPED, {"$V": [0, 1, 2, 3, 4]}, **keys)))
    assert (rows[0]["status"], rows[0]["verified"]) == ("ok", True)
    assert "map: it spans 320 bytes, but in has 256" in rows[1]["error"]
    assert "128 bytes, which is more than its swizzle" in rows[2]["error"]
    assert "24 bytes, which is no multiple of 16" in rows[3]["error"]
    assert "a stride of 60 bytes" in rows[4]["error"]


def test_a_compiler_that_is_newer_than_the_driver_is_named(kb, gpu):
    done = kb(gpu.spec(), env={"STANDIN_DRIVER": 10020}, status=1)
    assert "but the driver is for CUDA 10.2" in done.stderr


def test_a_profiler_sees_one_launch_of_the_kernel_alone(kb, gpu):
    kb.write("bin/ncu", f"""#!/bin/sh
echo "$1 $2" >>{kb.dir}/words
shift 3
STANDIN_LOG={kb.dir}/profiled exec "$@"
""")
    env = {"PATH": f"{kb.dir}/bin:{kb.env['PATH']}"}
    (row,) = kb.rows(gpu.spec(), "--profile=ncu", "--repeat=3", env=env)
    assert (row["status"], row["verified"]) == ("ok", True)
    assert (kb.dir / "words").read_text() == "-f -o\n"
    assert (kb.dir / "profiled").read_text().count(" launch ") == 1

"""kbench doctor, for real on the CPU and OpenCL, and on the stand-ins for the GPUs."""

import json
from pathlib import Path

import pytest
from test_kernel_gpu import gpu, standins  # noqa: F401

pytestmark = pytest.mark.compilers

CHECKS = ["launch", "wrong value", "unwritten value", "overrun", "changed input", "fault"]
LENGTHS = ["2 us", "5 us", "20 us", "100 us", "1000 us"]


def doctor(kb, device, **options):
    scratch = kb.dir / "tmp"
    scratch.mkdir(exist_ok=True)
    kb.env["TMPDIR"] = scratch
    done = kb("doctor", "--device", device, "--format=json", timeout=150, **options)
    rows = json.loads(done.stdout)
    assert done.returncode == any(row["status"] == "failed" for row in rows)
    assert not list(scratch.glob("kbench-doctor-*")) and not kb.db.exists()
    return rows


@pytest.mark.parametrize("device", ["cpu", "opencl:0"])
def test_a_real_device(kb, device):
    """Only the tests of timing depend on how busy the machine is."""
    rows = {row["test"]: row for row in doctor(kb, device, status=None) if row["device"] == device}
    for test in [*CHECKS, "bandwidth", "peak rate"]:
        assert rows[test]["status"] == "ok", rows[test]
    assert all(rows[test]["time_ms"] > 0 and rows[test]["noise"] >= 0 for test in LENGTHS)
    (path,) = Path(kb.env["XDG_DATA_HOME"]).glob("kbench/peaks/*.json")
    stored = json.loads(path.read_text())
    assert stored["gbps"] == pytest.approx(rows["bandwidth"]["gbps"])
    assert stored["gflops"] == pytest.approx(rows["peak rate"]["gflops"])
    if device == "cpu":
        expect_rooflines_to_use(kb, path)


def expect_rooflines_to_use(kb, peaks):
    """Any time is good enough for so much work. The rate of f32 says nothing of a narrower type."""
    kb.write("k.c", "void k(void *out) { (void)out; }")

    def skips(work, element):
        kernel = {"name": "k", "args": [{"name": "out", "type": element, "size": 1, "role": "out"}]}
        race = {"good_enough": {"share": 1e-15}, "short_circuit_samples": 1}
        spec = {"name": "k", "file": "k.c", "params": [{"$T": [1, 2]}], "problem": []}
        kb.write("k.yaml", json.dumps({**spec, work: 10, "kernel": kernel, "race": race}))
        return "skipped" in [row["status"] for row in kb.rows("run", "k.yaml")]

    assert [skips("bytes", "f16"), skips("flops", "f32"), skips("flops", "f16")] == [1, 1, 0]
    peaks.unlink()
    assert not skips("bytes", "f32")
    assert "until `kbench doctor` has measured" in kb("run", "k.yaml").stderr


def test_a_gpu_s_kernels_read_true_and_its_hazards_are_named(kb, gpu):  # noqa: F811
    kb.add_gpus(2)
    kb.env.update(STANDIN_UNIT_MS=1e-4, STANDIN_display_active_1="Enabled", CC="no-such-cc")
    rows = {row["test"]: row for row in doctor(kb, "cuda:1")}
    assert [rows[test]["status"] for test in CHECKS] == ["ok"] * len(CHECKS)
    for test in LENGTHS:
        assert abs(rows[test]["error"]) < 0.02 and abs(rows[f"{test}, cold"]["error"]) < 0.02
    assert "drives a display" in rows["conditions"]["detail"]


def test_a_missing_compiler_fails(kb):
    rows = doctor(kb, "cpu", env={"CC": "no-such-cc"}, status=1)
    (failed,) = [row for row in rows if row["status"] == "failed"]
    assert failed["test"] == "launch" and "no-such-cc" in failed["detail"]


def test_a_device_that_is_not_there(kb):
    assert "there is no abacus" in kb("doctor", "--device=abacus", status=2).stderr
    env = {"CUDA_VISIBLE_DEVICES": ""}
    assert "no cuda device" in kb("doctor", "--device=cuda", env=env, status=1).stderr

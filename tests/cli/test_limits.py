"""device.* in rules, and kbench devices."""

import os

import pytest

NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}


def mesh(kb, rest, *args, file="k.cu", **options):
    kb.write("k.yaml", f"name: k\nfile: {file}\nparams:\n- {{B: [32, 64, 2048]}}\n{rest}\n")
    return kb("mesh", "k.yaml", "--format", "csv", *args, env=NO_GPU, **options)


@pytest.mark.parametrize(
    ("target", "rule", "kept"),
    [
        ("nvidia:sm_90a", "B <= device.max_threads", ["32", "64"]),
        ("nvidia:sm_80", "B == device.warp", ["32"]),
        ("amdgpu:gfx90a", "B == device.warp", ["64"]),
        ("amdgpu:mi300x", "B * 1024 == device.max_shared and device.arch == 'gfx942'", ["64"]),
    ],
)
def test_a_target_gives_its_limits(kb, target, rule, kept):
    done = mesh(kb, f'rules: ["{rule}"]', "--target-accelerator", target)
    assert (done.stdout.split()[1:], done.stderr) == (kept, "")


def test_an_unknown_limit_passes_with_a_note(kb):
    done = mesh(kb, "rules: [B <= device.max_threads]")
    assert done.stdout.split()[1:] == ["32", "64", "2048"]
    assert "k.yaml:5: rules: device.max_threads is not known" in done.stderr


def test_a_mistyped_limit_is_refused(kb):
    done = mesh(kb, "rules: [B <= device.max_thread]", status=2)
    assert "k.yaml:5" in done.stderr and "device.max_threads" in done.stderr


def test_a_cpu_program_has_the_cores_that_devices_lists(kb):
    cores = len(os.sched_getaffinity(0))
    assert f"32,{cores}" in mesh(kb, "derived: {T: device.cores}", file="k.c").stdout.split()
    rows = kb.rows("devices", env=NO_GPU)
    assert (rows[0]["device"], rows[0]["cores"]) == ("cpu", cores)
    assert all(bool(row["device"]) != bool(row["error"]) for row in rows)


def test_a_run_leaves_out_what_the_mesh_does(kb):
    kb.write(
        "k.yaml",
        "name: k\nrun: 'true'\nmeasure: wall\nparams:\n- {B: [1, 1000000]}\n"
        "rules: [B <= device.cores]\n",
    )
    assert [row["params"] for row in kb.rows("run", "k.yaml", env=NO_GPU)] == [{"B": 1}]

"""The run flags of Modular's kbench."""

import shutil

import pytest
from harness import SOURCE_DIR

SOURCE = """\
#include <stdio.h>
#include "scale.h"
int main(int argc, char **argv)
{
    FILE *csv = fopen(argv[argc - 1], "w");
    fprintf(csv, "name,met (ms),iters\\nk,%d,1\\n", T * SCALE);
    return fclose(csv);
}
"""
SCRIPT = """\
while [ "$1" != -o ]; do shift; done
echo "$CUDA_VISIBLE_DEVICES$ROCR_VISIBLE_DEVICES" >>seen
printf 'name,met (ms),iters\\nk,1,1\\n' >"$2"
"""
NO_COMPILER = {"PATH": "/nonexistent", "CC": None}


@pytest.fixture
def compiled(kb):
    """Writes src/k.yaml, whose points take T ms. Returns a function that counts compilations."""
    kb.write("src/k.c", SOURCE)
    kb.write("src/scale.h", "#define SCALE 1\n")
    kb.write("src/k.yaml", "name: k\nfile: k.c\nparams:\n- {T: [1, 2], $M: [8, 16]}\n")
    log = kb.write("compilations", "")
    script = f'#!/bin/sh\n[ "$1" = --version ] || echo >>"{log}"\nexec cc "$@"\n'
    kb.env["CC"] = kb.write("counting-cc", script)
    return lambda: log.read_text().count("\n")


@pytest.fixture
def script(kb):
    """Writes s.yaml, of two points that need no build, and puts the stand-ins on the path."""
    kb.write("s.sh", SCRIPT)
    kb.write("s.yaml", "name: s\nfile: s.sh\nparams:\n- {T: [1, 2], $M: 8}\n")
    kb.env["PATH"] = f"{SOURCE_DIR}/tests/standins:{kb.env['PATH']}"
    kb.env["STANDIN_LOG"] = kb.dir / "log"
    for variable in ("CUDA", "ROCR", "HIP"):
        kb.env.pop(f"{variable}_VISIBLE_DEVICES", None)


def times(kb, **options):
    return sorted(row["time_ms"] for row in kb.rows("show", **options))


def lines(path):
    return path.read_text().splitlines()


def test_build_then_run_only(kb, compiled):
    kb("src/k.yaml", "--build", "--run-only")
    assert {row["status"] for row in kb.rows("show")} == {"built"}
    assert not list(kb.dir.glob("kbench-output/out_*/output.csv"))
    kb("src/k.yaml", "--run-only")
    assert (times(kb), compiled()) == ([1, 1, 2, 2], 2)


def test_run_only_on_another_machine(kb, compiled):
    kb("src/k.yaml", "--build", "--cache-dir", "cache")
    for name in ("src", "cache"):
        shutil.copytree(kb.dir / name, kb.dir / "far away" / name)
        shutil.rmtree(kb.dir / name)
    args = ("src/k.yaml", "--run-only", "--cache-dir", "cache")
    kb(*args, cwd=kb.dir / "far away", env=NO_COMPILER)
    assert times(kb, cwd=kb.dir / "far away") == [1, 1, 2, 2]
    kb.write("far away/src/scale.h", "#define SCALE 2\n")
    assert "--build" in kb(*args, cwd=kb.dir / "far away", status=2).stderr


def test_run_only_refuses_what_was_not_built(kb, compiled):
    def refusal(*args):
        return kb("src/k.yaml", "--run-only", "--cache-dir=cache", *args, status=2).stderr

    assert "no build of k/T=1" in refusal()
    kb("src/k.yaml", "--build", "--cache-dir=cache")
    assert "no build of k/T=3" in refusal("--param=T:3")
    assert "--build-opts" in refusal("--build-opts=-g")
    assert "--run-only" in refusal("-cc")
    kb.write("src/k.c", SOURCE + "\n")
    assert "as it is now" in refusal()
    kb.write("src/k.c", SOURCE)
    kb("src/k.yaml", "--run-only", "--cache-dir=cache")
    next(kb.dir.glob("cache/builds/*/*/bin/k")).unlink()
    assert "no build of" in refusal()
    assert compiled() == 2


def test_run_only_takes_the_build_of_the_flags_that_it_is_given(kb, compiled):
    kb.write("src/scale.h", "#define SCALE (1 + __OPTIMIZE_SIZE__)\n")
    spec = ("src/k.yaml", "--set=T:1", "--set=M:8")
    kb(*spec, "--build", "-Os", "--debug-level=full")
    kb(*spec, "--build", "-O0", "--build-opts=-D__OPTIMIZE_SIZE__=0")
    for flags, time in (((), 1), (("-Os",), 2), (("-O0",), 1)):
        kb(*spec, "--run-only", *flags)
        assert times(kb) == [time]
    assert "with these flags" in kb(*spec, "--run-only", "-O2", status=2).stderr


@pytest.mark.parametrize("flags", [["--dryrun"], ["-dryrun", "-cc"], ["--dryrun", "--build", "-c"]])
def test_dryrun_changes_nothing(kb, compiled, flags):
    def snapshot():
        paths = [*kb.dir.rglob("*"), *kb.db.parent.rglob("*")]
        return {path: path.lstat().st_mtime_ns for path in paths}

    for _ in ("before any run", "after one"):
        before = snapshot()
        assert "-DT=2" in kb("src/k.yaml", *flags).stdout
        assert snapshot() == before
        kb("src/k.yaml", "--set=T:1")


def test_dryrun_has_modulars_word_order(kb):
    kb.write("k.mojo", "")
    kb.write("k.yaml", "name: k\nfile: k.mojo\nparams:\n- {T: 1, $M: [8, 16], B: true}\n")
    flags = (
        "--dryrun --disable-warnings --target-accelerator nvidia:sm_999 -O 2 --mpirun-np 2 "
        "--use-experimental-kernels --debug-level full --profile ncu-single"
    )
    words = ("--build-opts", "-I lib", "--exec-prefix", "nice -n1", "--exec-suffix", "-r 2")
    build, run, other = kb("k.yaml", *flags.split(), *words).stdout.splitlines()
    out = f"{kb.dir}/kbench-output/out_0"
    binary = f"{out}/k_T-1_B-True"
    assert build == (
        "mojo build -I lib --debug-level full -O2 -D USE_EXPERIMENTAL_KERNELS=1 "
        "--target-accelerator nvidia:sm_999 --disable-warnings -D T=1 -D B=True "
        f"{kb.dir}/k.mojo -o {binary}"
    )
    assert run == (
        f"nice -n1 mpirun -np 2 ncu -f -o {binary}_profile {binary} --M=8 -o {out}/output.csv "
        "-r 2 --bench-max-iters=0 --bench-max-batch-size=1"
    )
    assert f"{binary} --M=16" in other


def test_cached_is_never_stale_and_clear_cache_forgets(kb, compiled):
    spec = ("src/k.yaml", "--set=T:1", "-c")
    kb(*spec)
    kb(*spec)
    assert compiled() == 1
    kb.write("src/scale.h", "#define SCALE 5\n")
    kb(*spec)
    assert (times(kb), compiled()) == ([5, 5], 2)
    kb(*spec, "-cc")
    assert compiled() == 3
    kb("-cc")
    kb(*spec)
    assert compiled() == 4


def test_compiler_flags_reach_a_c_compiler(kb, compiled):
    checks = "#warning loud\n#ifndef __OPTIMIZE__\n#define SCALE (USE_EXPERIMENTAL_KERNELS * X)\n"
    kb.write("src/scale.h", checks + "#endif\n")
    flags = "--set=T:1 -O0 --use-experimental-kernels --disable-warnings --march=native"
    kb("src/k.yaml", *flags.split(), "--debug-level=full", "--build-opts", "'-DX=(3 + 4)'")
    assert times(kb) == [7, 7]
    logs = kb("show", "--logs").stdout
    assert " -g -march=native " in logs
    assert "loud" not in logs


def test_one_build_serves_every_shape(kb, compiled):
    kb.write("shapes.yaml", "name: shapes\nparams:\n- {$N: [1, 2, 3]}\n")
    kb("src/k.yaml", "--shapes=shapes.yaml", "--set=M:8")
    assert (times(kb), compiled()) == ([1, 1, 1, 2, 2, 2], 2)
    assert (kb.dir / "kbench-output/shapes_N-3/out_1/output.csv").exists()


def test_the_binary_is_in_its_first_points_folder(kb, compiled):
    kb("src/k.yaml")
    kb.run("kbench-output/out_2/k_T-2", "-o", "by-hand.csv")
    assert lines(kb.dir / "by-hand.csv")[1] == "k,2,1"


def test_binaries_whose_names_would_collide_stay_apart(kb, compiled):
    long = "x" * 300
    groups = f"- {{A: [a/b, a_b], L: {long}, T: 1}}\n- {{A: a/b, L: {long}, T: 2}}\n"
    kb.write("src/k.yaml", f"name: k\nfile: k.c\nparams:\n{groups}")
    kb("src/k.yaml")
    assert (times(kb), compiled()) == ([1, 1, 2], 3)
    assert len({path.name for path in kb.dir.glob("kbench-output/out_*/k_*")}) == 3


@pytest.mark.usefixtures("script")
class TestScript:
    def test_prefix_and_suffix(self, kb):
        kb.write("wrap", '#!/bin/sh\nprintf "%s\\n" "$@" >words\nshift\nexec "$@"\n')
        kb("s.yaml", "--set=T:1", "--exec-prefix", "./wrap 'a b'", "--exec-suffix", "-r '$x;'")
        words = lines(kb.dir / "words")
        assert (words[0], words[-2:], times(kb)) == ("a b", ["-r", "$x;"], [1])
        assert "cannot find absent" in kb("s.yaml", "--exec-prefix=absent", status=2).stderr

    @pytest.mark.parametrize(
        ("profile", "head", "tail"),
        [
            ("ncu", "ncu -f -o {}", ""),
            ("ncu-single", "ncu -f -o {}", " --bench-max-iters=0 --bench-max-batch-size=1"),
            ("rocm", "rocprof-compute profile --name s --output-directory {} --", ""),
            ("rocprof-compute", "rocprof-compute profile --name s --output-directory {} --", ""),
        ],
    )
    def test_profile(self, kb, profile, head, tail):
        kb("s.yaml", "--set=T:1", "--profile", profile)
        out = kb.dir / "kbench-output/out_0"
        command = f"bash {kb.dir}/s.sh --T=1 --M=8 -o {out}/output.csv"
        assert lines(kb.dir / "log") == [f"{head.format(out / 's_T-1_profile')} {command}{tail}"]

    def test_an_unknown_profiler_is_refused(self, kb):
        assert "ncu-single" in kb("s.yaml", "--profile=nsys", status=2).stderr

    def test_persistence_mode_is_noted_for_the_gpus_in_use(self, kb):
        kb.env["STANDIN_persistence_mode_1"] = "Disabled"
        assert "persistence" not in kb("s.yaml").stderr
        assert "cuda:1: persistence mode is off" in kb("s.yaml", "--device", 1).stderr
        for flag in ("--dryrun", "--build", "--skip-clock-check", "--force", "-f"):
            assert "persistence" not in kb("s.yaml", "--device", 1, flag).stderr

    @pytest.mark.threads
    @pytest.mark.parametrize(
        ("target", "env", "seen"),
        [
            ("nvidia:sm_90", {}, ["0", "1"]),
            ("nvidia:sm_999", {"CUDA_VISIBLE_DEVICES": "4,5"}, ["4", "5"]),
            ("amdgpu:gfx9999", {"ROCR_VISIBLE_DEVICES": "3,2,1"}, ["2", "3"]),
        ],
    )
    def test_num_gpu_runs_side_by_side(self, kb, target, env, seen):
        kb.write("s.sh", SCRIPT + 'until [ "$(wc -l <seen)" = 2 ]; do sleep 0.02; done\n')
        options = ["--num-gpu=2", "--target-accelerator", target, "--strict", "--repeat=1"]
        kb("s.yaml", *options, env=env)
        assert sorted(lines(kb.dir / "seen")) == seen

    def test_num_gpu_is_checked(self, kb):
        assert "has 2" in kb("s.yaml", "--num-gpu=3", status=2).stderr
        assert "not both" in kb("s.yaml", "--num-gpu=2", "--mpirun-np=2", status=2).stderr
        none = {"STANDIN_GPUS": 0}
        assert "--target-accelerator" in kb("s.yaml", "--num-gpu=2", env=none, status=2).stderr

    def test_an_unknown_accelerator_is_accepted(self, kb):
        kb("s.yaml", "--target-accelerator=acme:9000")
        assert times(kb) == [1, 1]

    def test_build_working_directory(self, kb):
        (kb.dir / "runfiles").mkdir()
        kb("s.yaml", cwd=kb.dir / "runfiles", env={"BUILD_WORKING_DIRECTORY": kb.dir})
        assert (kb.dir / "kbench-output/out_1/output.csv").exists()
        assert not list(kb.dir.glob("runfiles/*"))

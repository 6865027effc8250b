"""The examples run as they are shipped."""

import re
import shutil
import textwrap

import pytest
from harness import SOURCE_DIR

pytestmark = pytest.mark.compilers

GEMM = SOURCE_DIR / "examples/gemm"


@pytest.mark.threads
def test_gemm_has_winners_and_failures(kb):
    kb(
        "run",
        GEMM / "gemm.yaml",
        *(f"--filter={term}" for term in ("M=16", "BM=64", "BK=64", "ROWS=4")),
    )
    rows = kb.rows("show")
    assert {row["params"]["BN"]: row["status"] for row in rows} == {
        16: "ok",
        64: "ok",
        256: "build-failed",
    }
    assert rows[0]["metrics"]["GFLOP/s"] == pytest.approx(
        2 * 16 * 256 * 256 / rows[0]["time_ms"] / 1e6, rel=1e-3
    )
    assert "do not fit in the scratchpad" in kb("show", "--logs").stdout


@pytest.mark.parametrize(("operator", "status"), [("+=", 0), ("=", 1)])
def test_gemm_checks_its_answer(kb, operator, status):
    source = (GEMM / "gemm.c").read_text()
    kb.write("gemm.c", source.replace("c[row][j] +=", f"c[row][j] {operator}"))
    kb.run("cc", f"-I{SOURCE_DIR}/include", "gemm.c", "-o", "gemm")
    done = kb.run("./gemm", "--M=65", "--N=70", "--K=129", "--bench-max-iters=0", status=status)
    assert ("wrong answer" in done.stderr) == bool(status)


def test_the_readme_example_runs(kb):
    section = (SOURCE_DIR / "README").read_text().split("Tune a program")[1]
    source, spec, commands = map(textwrap.dedent, re.findall(r"(?m)(?:^    .*\n+)+", section)[:3])
    kb.write("sum.c", source)
    kb.write("sum.yaml", spec)
    # The rest needs a terminal, and the pairs are bounded so that a busy machine ends them soon.
    commands = commands.split("kbench-tui")[0].replace("--rerun", "--rerun --repeat 3")
    kb.run("sh", "-ec", commands)
    assert [row["status"] for row in kb.rows("show", "before")] == ["ok"] * 6
    assert len(kb.rows("diff", "before", "after")) == 6
    one_pair = kb("diff", "before", "after", "--rerun", "--repeat=1").stdout
    assert "too few pairs" in one_pair and "--rerun" not in one_pair


def test_the_cmake_example_compiles_one_file_for_a_further_config(kb, need):
    need("cmake")
    shutil.copytree(SOURCE_DIR / "examples/cmake", kb.dir / "p")
    kb.write("p/CMakeLists.txt", (kb.dir / "p/CMakeLists.txt").read_text().replace("1 98", "1 3"))
    launcher = kb.write("count", f'#!/bin/sh\necho "$@" >>{kb.dir}/log\nexec "$@"\n')
    env = {"CMAKE_C_COMPILER_LAUNCHER": launcher}
    rows = kb.rows("p/pipeline.yaml", "--filter=ROWS=8", "--repeat=1", "--num-cpu=1", env=env)
    assert [row["status"] for row in rows] == ["ok"] * 4
    log = (kb.dir / "log").read_text()
    assert log.count("-DCOLUMNS=") == 4
    assert len(re.findall(r"stage\d\.c$", log, re.M)) == 3

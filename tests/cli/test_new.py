"""kbench new, and how the results of its kernels show that they were checked."""

import pytest

FOREIGN = pytest.mark.compilers


@pytest.mark.parametrize("language", ["c", "cpp", "python", pytest.param("opencl", marks=FOREIGN)])
def test_a_starter_kernel_runs_and_is_checked(kb, language):
    if language == "opencl" and not any(r["device"] == "opencl:0" for r in kb.rows("devices")):
        pytest.skip("there is no OpenCL device")
    assert "kbench run sub/my-k.yaml" in kb("new", "sub/my-k", "--lang", language).stdout
    narrow = ["--filter", "BLOCK=64"] if language == "opencl" else []
    rows = kb.rows("run", "sub/my-k.yaml", *narrow)
    assert {(row["status"], row["verified"]) for row in rows} == {("ok", True)}
    assert f"checked against the reference: {len(rows)} right, 0 wrong" in kb("show").stdout


@pytest.mark.parametrize("language", ["shell", pytest.param("mojo", marks=FOREIGN)])
def test_a_starter_program_runs(kb, need, language):
    need("mojo" if language == "mojo" else "bash")
    kb("new", "k", "--lang", language)
    assert {row["status"] for row in kb.rows("run", "k.yaml", "--partition", "0:2")} == {"ok"}
    assert "checked" not in kb("show").stdout


@FOREIGN
@pytest.mark.parametrize("language", ["cuda", "hip"])
def test_a_gpu_starter_builds_as_it_says(kb, language):
    if not any(r["backend"] == language and r["compiler"] for r in kb.rows("devices")):
        pytest.skip(f"there is no compiler for {language}")
    command = kb("new", "k", "--lang", language).stdout.splitlines()[-1].split()
    assert [row["status"] for row in kb.rows(*command[1:], "--partition", "0:4")] == ["built"]


def test_results_without_a_reference_say_so(kb):
    kb("new", "k")
    spec = kb.dir / "k.yaml"
    spec.write_text(spec.read_text().split("  reference:")[0])
    assert {row["verified"] for row in kb.rows("run", "k.yaml", "--filter", "LANES=1")} == {False}
    for form in ("table", "markdown"):
        assert "unchecked" in kb("show", "--format", form).stdout


@pytest.mark.parametrize(
    "args", [["k"], ['a"b'], ["x", "--lang", "cobol"], ["triton", "--lang=triton"], []]
)
def test_a_refusal_writes_nothing(kb, args):
    mine = kb.write("k.c", "mine")
    kb("new", *args, status=2)
    assert (list(kb.dir.iterdir()), mine.read_text()) == ([mine], "mine")

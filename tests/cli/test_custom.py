"""The `custom` key: ready-made kernels beside a spec's own points."""

import pytest

SPEC = "file: k.c\nconstants: {T: 2}\nparams: [{BM: [1, 2], $M: [8, 12]}, {BM: 3, $M: [12, 16]}]\n"
PROGRAM = '#include <stdio.h>\nint main(void) { printf("Time: %%d ms\\n", %s); }\n'
ALONE = "#if defined BM || defined custom\n#error more than the constants\n#endif\n"


def points(kb, spec="s.yaml"):
    return [(p.get("custom"), p["M"]) for p in (r.get("params", r) for r in kb.rows("mesh", spec))]


@pytest.mark.parametrize("leader", [" * ", "// ", "# ", ""])
def test_each_problem_that_it_fits_comes_once_and_last(kb, leader):
    block = ["---", "constants:", "  T: 2", "rules: [M % 8 == 0]", "..."]
    kb.write("t/a.c", "/*\r\n" + "".join(f"{leader}{line}\r\n" for line in block) + "*/\r\n")
    kb.write("s.yaml", SPEC + "custom: [t/a.c, 't/*.c']\nrules: [BM < 3]")
    assert points(kb) == [(None, 8), (None, 12)] * 2 + [("a", 8), ("a", 16)]


def test_a_misfit_is_an_error_only_if_named(kb):
    kb.write("t/a.c", "// ---\n// constants: {T: 4, U: x}\n// ...\n")
    both = "it has T=4 U=x, the spec has T=2 no U"
    kb.write("s.yaml", SPEC + "custom: ['t/*.c']")
    assert f"passed over: {both}" in kb("mesh", "s.yaml").stderr
    kb.write("s.yaml", SPEC + "custom: ['t/*.c', t/a.c]")
    assert f"does not fit: {both}" in kb("mesh", "s.yaml", status=2).stderr


def test_kernels_alone_need_their_files_only_to_run(kb):
    kb.write("s.yaml", "params: {$M: [1, 2]}\ncustom: [a.c, b.c]")
    assert points(kb) == [("a", 1), ("a", 2), ("b", 1), ("b", 2)]
    assert "no such file" in kb("s.yaml", status=2).stderr
    kb.write("s.yaml", "custom: [a.c, t/a.c]")
    assert "both be custom=a" in kb("mesh", "s.yaml", status=2).stderr


def test_it_is_built_from_its_own_file(kb):
    kb.write("k.c", PROGRAM % "BM")
    spec = "file: k.c\nconstants: {T: 2}\nparams: {BM: 9, $M: 1}\ntune: [BM]\ncustom: a.c\n"
    kb.write("s.yaml", spec + "measure: {from: lines}")
    for more in (0, 1):
        kb.write("a.c", "// ---\n// params: {W: 3}\n// ...\n" + ALONE + PROGRAM % f"T * W + {more}")
        kb("s.yaml")
        times = {r["params"].get("custom"): r["time_ms"] for r in kb.rows("show")}
        assert times == {None: 9, "a": 6 + more}


def test_a_kernel_is_checked_against_the_reference(kb):
    body = "void %s(float *y) { for (int i = 0; i < 4; i++) y[i] = %s; }\n"
    kb.write("k.c", body % ("f", "BM / BM") + body % ("plain", "1"))
    kb.write("good.c", body % ("f", "1"))
    kb.write("bad.c", body % ("f", "2"))
    args = "[{name: y, type: f32, size: 4, role: out}]"
    kernel = f"kernel: {{name: f, reference: {{name: plain}}, args: {args}}}"
    kb.write("s.yaml", "file: k.c\nparams: {BM: 2}\ncustom: [good.c, bad.c]\n" + kernel)
    kb("s.yaml", status=None)
    ok = {r["params"].get("custom"): r["status"] == "ok" for r in kb.rows("show")}
    assert ok == {None: True, "good": True, "bad": False}

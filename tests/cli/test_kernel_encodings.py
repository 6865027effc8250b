"""Sources reach compilers as the bytes that they are, whatever their encoding."""

import json
from pathlib import Path

import pytest

pytestmark = pytest.mark.compilers

ENCODINGS = {
    "latin-1": ("größe", "latin-1", "\n"),
    "shift-jis": ("行列の積", "shift_jis", "\n"),
    "utf-8 with a mark and CRLF": ("größe", "utf-8-sig", "\r\n"),
}
encodings = pytest.mark.parametrize("word, encoding, newline", ENCODINGS.values(), ids=ENCODINGS)
OUT = [{"name": "out", "type": "i32", "size": 1, "role": "out"}]
LAUNCH = {"grid": [1], "block": [1]}


def write(kb, name, text, encoding, newline):
    (kb.dir / name).write_bytes(text.replace("\n", newline).encode(encoding))


def write_spec(kb, file, **kernel):
    spec = {"file": file, "params": [{"V": 1}], "kernel": {"name": "k", "args": OUT, **kernel}}
    kb.write("k.yaml", json.dumps(spec))


def literal_size(word, encoding):
    return len(word.encode(encoding.removesuffix("-sig"))) + 1


def need_pocl(kb):
    if not Path("/etc/OpenCL/vendors/pocl.icd").exists():
        pytest.skip("PoCL is not installed")
    kb.env.setdefault("OCL_ICD_VENDORS", "/etc/OpenCL/vendors/pocl.icd")


@encodings
@pytest.mark.parametrize("file", ["k.c", "k.cl"])
def test_a_string_keeps_its_bytes_and_its_header_is_tracked(kb, file, word, encoding, newline):
    head, launch = "void k(int *out)", {}
    if file == "k.cl":
        need_pocl(kb)
        head, launch = "__kernel void k(__global int *out)", LAUNCH
    source = f'#include "more.h"\n// {word}\n{head} {{ *out = sizeof "{word}" + MORE; }}\n'
    write(kb, file, source, encoding, newline)
    kb.write("ref.c", f"void ref(int *out) {{ *out = {literal_size(word, encoding)}; }}\n")
    write_spec(kb, file, reference={"file": "ref.c", "name": "ref"}, **launch)
    for more, status in enumerate(["ok", "wrong"]):
        write(kb, "more.h", f"// {word}\n#define MORE {more}\n", encoding, newline)
        kb("run", "k.yaml", "-c", status=more)
        assert kb.rows("show")[0]["status"] == status


@encodings
def test_nvrtc_gets_the_bytes_of_a_string(kb, need, word, encoding, newline):
    need("nvcc")
    source = f"""// {word}
        __global__ void k(int *out)
        {{
            __shared__ volatile char bytes[16 * sizeof "{word}"];
            bytes[threadIdx.x] = 1;
            *out = bytes[*out];
        }}
    """
    write(kb, "k.cu", source, encoding, newline)
    write_spec(kb, "k.cu", **LAUNCH)
    kb("k.yaml", "--build", "--target-accelerator", "nvidia:sm_90")
    assert kb.rows("show")[0]["metrics"]["shared (B)"] == 16 * literal_size(word, encoding)


def test_a_source_in_utf_16_is_refused_with_the_mend(kb):
    need_pocl(kb)
    write(kb, "k.cl", "__kernel void k(__global int *out) { *out = 1; }\n", "utf-16", "\n")
    write_spec(kb, "k.cl", **LAUNCH)
    kb("run", "k.yaml", status=1)
    assert "save it as UTF-8" in kb.rows("show")[0]["error"]


def test_a_module_that_a_latin_1_kernel_imports_is_tracked(kb):
    source = "# coding: latin-1\n# größe\nimport helper\ndef k():\n    return lambda: helper.N\n"
    write(kb, "k.py", source, "latin-1", "\n")
    kb.write("k.yaml", "file: k.py\nparams: [{V: 1}]\nkernel: {name: k}\n")
    kb.write("helper.py", "N = 1\n")
    kb("run", "k.yaml")
    kb.write("helper.py", "N = 1 // 0\n")
    assert "ZeroDivisionError" in kb("run", "k.yaml", "--reuse", status=None).stderr

"""What an export refuses, the keys that it leaves out, and `best --into` with `--check`."""

import json

import pytest

TABLE = ("r.csv", "--problem", "M")
TEMPLATE = (*TABLE, "--template", "t")


@pytest.fixture
def table(kb):
    kb.write("r.csv", "M,T,time_ms\n1,16,1\n1,32,2\n9,16,2\n9,32,1\n")
    kb.write("t", "  {[@M], [@T]},\n")


@pytest.mark.parametrize(
    ("encoding", "newline", "start"),
    [
        ("utf-8", "\n", ""),
        ("utf-8", "\r\n", "\ufeff"),
        ("latin-1", "\n", ""),
        ("utf-16", "\r\n", ""),
    ],
)
def test_into_keeps_every_other_byte(kb, table, encoding, newline, start):
    def saved(lines):
        text = f"{start}// é\n// kbench:begin\n{lines} // kbench:end\nlast"
        return text.replace("\n", newline).encode(encoding)

    source = kb.write("real.c", saved("old\n"))
    source.chmod(0o750)
    (kb.dir / "k.c").symlink_to("real.c")
    assert "out of date" in kb("best", *TEMPLATE, "--into", "k.c", "--check", status=3).stderr
    assert source.read_bytes() == saved("old\n")
    kb("best", *TEMPLATE, "--into", "k.c")
    assert source.read_bytes() == saved("  {1, 16},\n  {9, 32},\n")
    before = source.stat()
    kb("best", *TEMPLATE, "--into", "k.c", "--check")
    kb("best", *TEMPLATE, "--into", "k.c")
    assert (source.stat().st_ino, before.st_mode & 0o777) == (before.st_ino, 0o750)


def test_into_takes_other_markers_and_the_format_from_the_name(kb, table):
    kb.write("k.py", "# TUNED\n# TUNED END\nprint(select(M=8))\n")
    kb("best", *TABLE, "--into", "k.py", "--begin", "# TUNED", "--end", "# TUNED END")
    assert kb.run("python3", "k.py").stdout == "{'T': 32}\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("kbench:begin\n", "no line has kbench:end"),
        ("kbench:end\nkbench:begin\n", "comes before"),
        ("kbench:begin\nkbench:end\n" * 2, "2 lines have kbench:begin"),
    ],
)
def test_bad_markers_leave_the_file(kb, table, text, message):
    source = kb.write("k.c", text)
    assert message in kb("best", *TABLE, "--into", "k.c", status=2).stderr
    assert source.read_text() == text


def test_check_guards_a_whole_file(kb, table):
    args = ("best", *TABLE, "--format", "c-header", "-o", "k.h")
    kb(*args, "--check", status=3)
    kb(*args)
    kb(*args, "--check")
    kb(*args, "--check", "--cover", 1, status=3)


def test_into_may_rewrite_the_benchmark_itself(kb):
    source = kb.write("k.sh", "#!/bin/sh\n# kbench:begin\n# kbench:end\necho 'Time: 1 ms'\n")
    kb("run", kb.write("k.yaml", "file: k.sh\nmeasure: lines\nparams: {T: 1}\nproblem: []"))
    kb("best", "--template", kb.write("t", "T=[@T]"), "--into", "k.sh")
    assert "begin\nT=1\n# kbench:end" in source.read_text()


@pytest.mark.parametrize("form", ["c-header", "python", "triton", "tuning-yaml"])
def test_an_unfinished_run_is_exported_only_on_request(kb, table, form):
    saved = json.loads(kb("show", *TABLE, "--format", "json").stdout)
    saved["run"]["state"] = "stopped"
    args = ("best", kb.write("r.json", json.dumps(saved)), "--problem", "M", "--format", form)
    assert "--allow unfinished" in kb(*args, status=2).stderr
    assert "was unfinished" in kb(*args, "--allow", "unfinished").stdout


KEYS = """file: k.sh
measure: lines
problem: [M]
constants: {DTYPE: bf16, num_stages: 2}
params: {BM: 16, NUM_WARPS: 4, $M: 1}
derived: {SMEM: 2 * BM, TILES: M // BM}
"""


def test_only_tuned_keys_are_keywords_unless_kept(kb):
    kb.write("k.sh", "#!/bin/sh\necho 'Time: 1 ms'\n")
    kb("run", kb.write("k.yaml", KEYS))
    tuned = {"BM": 16, "num_warps": 4, "num_stages": 2}
    assert json.loads(kb("best", "--format", "vllm").stdout) == {"1": tuned}
    kept = kb("best", "--format", "vllm", "--keep", "DTYPE,SMEM").stdout
    assert json.loads(kept) == {"1": {**tuned, "DTYPE": "bf16", "SMEM": 32}}
    assert 'Config({"BM": 16}, num_warps=4, num_stages=2' in kb("best", "--format", "triton").stdout
    refusal = kb("best", "--format", "vllm", "--keep", "TILES", status=2).stderr
    assert "changes with the problem" in refusal


def test_no_key_is_written_twice(kb):
    kb.write("r.csv", "M,bias,T,num_warps,NUM_WARPS,time_ms\n1,0,16,4,4,1\n1,1,32,4,4,1\n")
    args = ("best", "r.csv", "--problem", "M,bias")
    template = kb.write("t", "table[[@M]] = [@T]")
    assert "lacks bias" in kb(*args, "--template", template, status=2).stderr
    assert "one key" in kb(*args, "--format", "triton", status=2).stderr


@pytest.mark.parametrize(
    ("name", "status"),
    [
        ("E=8,N=64,device_name=X_1,dtype=fp8_w8a8,block_shape=[128,128].json", 0),
        ("E=8,N=64,device_name=X_1,dtype=fp8_w8a8,block_shape=[128, 128]_down.json", 0),
        ("E=4,N=64,device_name=X_1,dtype=fp8_w8a8,block_shape=[128,128].json", 2),
        ("E=8,N=32,device_name=X_1,dtype=fp8_w8a8,block_shape=[128,128].json", 2),
        ("E=8,N=64,device_name=X_2,dtype=fp8_w8a8,block_shape=[128,128].json", 2),
        ("E=8,N=64,device_name=X_1,block_shape=[128,128].json", 2),
        ("E=8,N=64,device_name=X_1,dtype=fp8_w8a8,block_shape=[64,128].json", 2),
        ("moe.json", 0),
    ],
)
def test_a_files_name_must_agree_with_its_table(kb, name, status):
    kb.write("r.csv", "M,E,N,device_name,dtype,block_shape,T,time_ms\n1,8,64,X 1,fp8,128x128,4,1\n")
    kb("best", "r.csv", "--tune", "T", "--format", "vllm", "-o", name, status=status)
    assert (kb.dir / name).exists() == (status == 0)


def test_into_leaves_a_read_only_file(kb, table):
    source = kb.write("k.c", "// kbench:begin\n// kbench:end\n")
    source.chmod(0o444)
    assert "read-only" in kb("best", *TABLE, "--into", "k.c", status=1).stderr
    assert source.read_text() == "// kbench:begin\n// kbench:end\n"


def test_into_puts_only_a_template_within_a_python_block(kb, table):
    text = "class Table:\n    # kbench:begin\n    # kbench:end\n    pass\n"
    source = kb.write("k.py", text)
    assert "is indented" in kb("best", *TABLE, "--into", "k.py", status=2).stderr
    assert source.read_text() == text
    kb("best", *TABLE, "--template", kb.write("t", "    M[@M] = [@T]"), "--into", "k.py")
    kb.run("python3", "k.py")


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_source_with_a_table_compiles_without_warnings(kb, table, need, compiler):
    kb.write("k.c", "// kbench:begin\n// kbench:end\nint f(void) { return !r_csv_select(3); }\n")
    kb("best", *TABLE, "--into", "k.c")
    kb.run(need(compiler), "-Wall", "-Wextra", "-Werror", "-fsyntax-only", "k.c")

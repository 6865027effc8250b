"""A bad spec gets one message with its file, line and cause; a doubtful one gets a warning."""

import pytest

HEAD = "file: k.c\nparams:\n- {M: [1, 2], BM: 4}\n"
BOMB = "l0: &l0 [x, x]\n" + "".join(f"l{i + 1}: &l{i + 1} [*l{i}, *l{i}]\n" for i in range(40))

ERRORS = [
    ("", "1: expected keys such as file and params, found nothing"),
    ("- a\n", "1: expected keys such as file and params, found a list"),
    ("params:\n\t- a: 1\n", "2: YAML does not allow tabs for indentation"),
    ("params:\n- a: 1\n\tb: 2\n", "3: YAML does not allow tabs for indentation"),
    ("params:\n- a: [1, 2\n  b: 3\n", "3: not valid YAML"),
    ("params: *nowhere\n", "1: *nowhere has no anchor"),
    ("params: &p [*p]\n", "1: *p has no anchor"),
    ("params:\n- <<: 3\n", "2: << takes a map"),
    ("params: {a: !shell ls}\n", "1: the tag !shell is not supported"),
    ('params: {a: "x\\0y"}\n', "1: text cannot hold a NUL"),
    (HEAD + "---\nx: 1\n", "4: a second YAML document"),
    ("x: " + "[" * 5000 + "]" * 5000, "1: nested more than 200 deep"),
    (BOMB, "24: larger than the limit of 64 MiB"),
    ("params: [3]\n", "1: params: expected a group"),
    ("params:\n- M: 1\n  $M: 2\n", "3: params: M is given twice"),
    ("params:\n- a: range(10**12)\n", "2: params: a: "),
    ("params:\n- a: [range(600000), range(600001)]\n", "2: params: a: "),
    (HEAD + "rules:\n- M > 0\n- M >\n", "6: rules: "),
    (HEAD + "rules:\n- {M: 1}\n", "5: rules: expected an expression, found a map"),
    (HEAD + "rules:\n- BM // (M - 2)\n", "5: rules: BM // (M - 2) fails at M=2 BM=4: "),
    (HEAD + "derived:\n  D: BM // (M - 2)\n", "5: derived: BM // (M - 2) fails at M=2 BM=4: "),
    (HEAD + "derived: {BM: M}\n", "4: derived: BM is also given values"),
    (HEAD + "derived:\n  A: B\n  B: M\n", "6: derived: B is used before it is computed"),
    (HEAD + "problem: [m]\n", "4: problem: no parameter is named m (did you mean M?)"),
    (HEAD + "problem: [M]\ntune: [BM]\n", "5: tune: problem and tune"),
    (HEAD + "build: make\n", "4: build: nothing says where the program goes"),
    (HEAD + "output: prog\n", "4: output: it names what a build makes"),
    (HEAD + "build: make\noutput: /bin/prog\n", "5: output: all builds would write"),
    (HEAD + "run: echo 'a\n", "4: run: "),
    (HEAD + "run: {bin}\n", "4: run: expected text, found a map (if it is text, put it in quotes)"),
    (HEAD + "env: [A=1]\n", "4: env: expected a map"),
    (HEAD + "env: {T: {M}}\n", "4: env: expected text, found a map"),
    (HEAD + "flops: 2 M\n", "4: flops: "),
    (
        HEAD + "measure: line\n",
        "4: measure: line is not one of csv, lines, wall, trace, google-benchmark, nvbench,"
        " hyperfine (did you mean",
    ),
    (HEAD + "measure:\n  from: lines\n  units: s\n", "6: measure: units is not one of"),
    (HEAD + "measure: {from: lines, regex: 'took .*'}\n", "4: measure: regex has no group"),
    (HEAD + "measure: {from: lines, regex: '('}\n", "4: measure: "),
    (HEAD + "measure: {from: lines, unit: GB}\n", "4: measure: GB is no unit of time"),
    (HEAD + "measure: {from: wall, unit: s}\n", "4: measure: regex and unit need from: lines"),
    (HEAD + "kernel: {nmae: k}\n", "4: kernel: nmae is not one of name,"),
]


def refusal(kb, *args):
    done = kb("mesh", *args, status=2)
    assert done.stdout == ""
    [message] = done.stderr.splitlines()
    return message


@pytest.mark.parametrize(("spec", "message"), ERRORS, ids=[message for _, message in ERRORS])
def test_bad_spec(kb, spec, message):
    kb.write("k.yaml", spec)
    assert refusal(kb, "k.yaml").startswith(f"kbench: k.yaml:{message}")


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["gone.yaml"], "gone.yaml"),
        (["other.yaml"], "other.yaml:1: file: differs from that of an earlier spec"),
        (["--param", "M"], "--param M: no values"),
        (["--set", "M:"], "--set M:: a value is empty"),
        (["--set", ":1"], "--set :1: a parameter has no name"),
        (["--filter", "bm=4"], "did you mean BM?"),
        (["--problem", "m"], "did you mean M?"),
        (["--format", "xml"], "xml"),
        (["--shapes", "short.csv"], "short.csv:3: only 1 of the header's 2 cells"),
        (["--shapes", "long.csv"], "long.csv:2: 3 cells, but the header has 2"),
        (["--shapes", "bare.csv"], "bare.csv:1: 1 is no name"),
        (["--shapes", "empty.csv"], "empty.csv:1: no shapes"),
    ],
)
def test_bad_option(kb, args, message):
    kb.write("k.yaml", HEAD)
    kb.write("other.yaml", "file: other.c\n")
    kb.write("short.csv", "M,N\n1,2\n3\n")
    kb.write("long.csv", "M,N\n1,2,3\n")
    kb.write("bare.csv", "1,2\n3,4\n")
    kb.write("empty.csv", "M,N\n")
    assert message in refusal(kb, "k.yaml", *args)


def test_no_spec(kb):
    assert "no spec" in refusal(kb)


def test_an_error_leaves_the_output_file_as_it_was(kb):
    kb.write("k.yaml", HEAD + "rules: [BM // (M - 2)]\n")
    kept = kb.write("mesh.txt", "old\n")
    refusal(kb, "k.yaml", "-o", "mesh.txt")
    assert kept.read_text() == "old\n"


@pytest.mark.parametrize(
    ("more", "args", "warning"),
    [
        ("rule: [M > 1]\n", [], "k.yaml:4: rule: unknown key, ignored (did you mean rules?)"),
        ("rules: [m > 1]\n", [], "k.yaml:4: rules: no parameter is named m, so this rule passes"),
        ("derived: {D: m}\n", [], "k.yaml:4: derived: no parameter is named m"),
        ("- {M: 1, T: M*2}\n", [], "k.yaml:4: params: T: M*2 stays text"),
        ("- M: [range(1,5)]\n", [], "k.yaml:4: params: M: range(1 ends at a comma"),
        ("- M: {a: 1}\n", [], "k.yaml:4: params: M: only the keys of a map"),
        ("run: a | b\n", [], "k.yaml:4: run: no shell runs"),
        ("", ["--param", "M:3"], "--set replaces"),
        ("", ["--set", "bm:3"], "bm is a new parameter (did you mean BM?)"),
    ],
)
def test_warning(kb, more, args, warning):
    kb.write("k.yaml", HEAD + more)
    [message] = kb("mesh", "k.yaml", *args).stderr.splitlines()
    assert warning in message


def test_other_keys_get_no_warning(kb):
    kb.write("k.yaml", HEAD + "x-rules: 1\ncommon: {a: 1}\nparam: &p {a: 1}\n")
    assert kb("mesh", "k.yaml", "--param", "N:1").stderr == ""

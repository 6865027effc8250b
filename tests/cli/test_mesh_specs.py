"""Sweeps, meshes written as specs, and specs as people save them."""

import pytest

SWEEP = """\
file: k.sh
sweep: true
params:
- {heads: 8, $seq: [6, 8192], $cache: range(2)}
- {heads: 4, $seq: 1}
"""
AWKWARD = r"""
params:
- a: ["'010'", "'1.5'", "'True'", "'None'", "'2*4'", "'[1, 2]'", "''", "'yes'", "'~'", "'1:30'"]
- a: [1.0e-6, 1.0e+22, -0.0, .inf, -.inf, .nan, null, true, -9223372036854775808, 2.0]
- a: ["é 😀", "a\nb\tc", " x ", "a: #b", "\u2028\u0085\ufeff\e", 'it''s "\', inf, "'a'"]
- {a: ["\"'q'\"", '"1\\\n"', "'open(1)'"], "<<": 1, "$on": 2024-01-01, "x, y": 99999999999999999999}
- {}
"""
COMMANDS = r"""
params: {a: [1, 2, 3], $n: [10, 20]}
derived: {$b: a * 2}
rules: [b != 4]
tune: [a]
build: cp {file} {out}
file: k.sh
run: sh {bin} {b} 'x y'
env: {N: "{n}"}
depends: "*.sh"
measure: {from: lines, regex: 'took=(\d+)', unit: us}
flops: 2 * n
bytes: n
"""


def labels(kb, *args, **options):
    return kb("mesh", *args, **options).stdout.splitlines()


def test_a_sweep_has_one_point_a_group(kb):
    kb.write("k.yaml", SWEEP)
    assert labels(kb, "k.yaml") == ["k/heads=8/$seq=6,8192/$cache=0,1", "k/heads=4/$seq=1"]
    changed = labels(kb, "k.yaml", "--set", "seq:2,3", "--param", "$cache:7", "--filter", "heads=8")
    assert changed == ["k/heads=8/$seq=2,3/$cache=0,1,7"]
    assert labels(kb, "k.yaml", "--filter", "seq=6,8192") == ["k/heads=8/$seq=6,8192/$cache=0,1"]
    assert "use --set" in kb("mesh", "k.yaml", "--filter", "seq=6").stderr
    kb.write("k.yaml", SWEEP.replace("true", "false"))
    assert len(labels(kb, "k.yaml")) == 5


def test_a_sweep_gets_lists_and_gives_a_result_a_row(kb):
    kb.write("k.yaml", "file: k.sh\nsweep: true\nparams: {$seq: [6, 8]}")
    kb.write("k.sh", 'printf \'name,met (ms),iters\\n"a %s",1,1\\nb,2,1\\n\' "$1" >"$3"')
    rows = kb.rows("run", "k.yaml")
    assert [row["params"]["input_id"] for row in rows] == ["a --seq=6,8", "b"]


@pytest.mark.parametrize(
    ("more", "args", "message"),
    [
        ("params: {a: [1, 2]}", [], "group 1: a has 2 values"),
        ("params: {a: 1}", ["--param", "a:2"], "group 1: a has 2 values"),
        ("params: {$a: }", [], "group 1: a has no values"),
        ("params: {$a: []}", [], "group 1: a has no values"),
        ("", [], "it needs at least one params group"),
        ("params: {$a: 1}\nrules: [a > 0]", [], "rules are not supported"),
        ("params: {$a: [1, 2]}\nderived: {b: a * 2}", [], "group 1: a is passed as a list"),
        ("params: {$a: 1}", ["plain.yaml"], "a sweep can be joined only with other sweeps"),
    ],
)
def test_bad_sweep(kb, more, args, message):
    kb.write("k.yaml", f"sweep: true\n{more}")
    kb.write("plain.yaml", "params: {$a: 2}")
    assert f"k.yaml:1: sweep: {message}" in kb("mesh", "k.yaml", *args, status=2).stderr


def check_round_trip(kb, *args):
    """Labels hold the order and the $, and JSON the types."""
    kb("mesh", *args, "--format", "yaml", "-o", "copy.yaml")
    for form in ([], ["--format", "jsonl"]):
        ours, theirs = (kb("mesh", *spec, *form).stdout for spec in (["copy.yaml"], args))
        assert ours == theirs, args
    return (kb.dir / "copy.yaml").read_text()


def test_real_specs_come_back_from_yaml(kb, corpus):
    meshes = sorted((corpus / "specs").glob("*.mesh"))
    assert meshes
    for path in meshes:
        kb("mesh", path.with_suffix(".yaml"), "--format", "yaml", "-o", "copy.yaml")
        assert labels(kb, "copy.yaml") == path.read_text().splitlines(), path.name


@pytest.mark.parametrize("spec", [AWKWARD, SWEEP, COMMANDS, "params: {a: 1}\nrules: [a > 1]"])
def test_a_mesh_comes_back_from_yaml(kb, spec):
    check_round_trip(kb, kb.write("k.yaml", spec))


def test_yaml_keeps_unlike_derived_values_and_the_problem_of_shapes(kb):
    specs = [kb.write(f"k{i}.yaml", f"params: {{a: {i}}}\nderived: {{c: a+{i}}}") for i in (1, 2)]
    assert "problem" not in check_round_trip(kb, *specs)
    shapes = kb.write("s.csv", "rows\n1\n2\n")
    assert "problem: [rows]\n" in check_round_trip(kb, specs[0], "--shapes", shapes)


SETTINGS = [
    """measure:
  from: trace
  path: "{dir}/t"
  event: "gemm.*"
  per: event
devices: a
artifacts:
  naming: xla
  files: ["*.ptx"]
objective:
  min: energy
search:
  strategy: random
  budget: 5
  time_budget: 90
  seed: "7"
race:
  adaptive: false
  min_samples: 2
  cutoff: false
  priority: [a, "-a"]
  good_enough:
    share: 0.9
    gbps: 100
""",
    """kernel:
  name: "k<float, a>"
  grid: ["ceil_div(a, 2)", a]
  block: [a]
  shared: a
  backend: cuda
  args:
  - name: x
    type: f16
    size: a
    fill: x.npy
    role: inout
  symbols:
  - name: c
    type: u8
    size: a
    fill: a
  reference:
    name: ref
    file: ref.c
  tolerance:
    rtol: 1e-06
  cache: cold
race: false
""",
]


@pytest.mark.parametrize("settings", SETTINGS)
def test_yaml_keeps_every_setting(kb, settings):
    spec = kb.write("k.yaml", "file: k.cu\nparams: {a: 1}\n" + settings)
    assert settings in check_round_trip(kb, spec)


def test_a_mesh_from_yaml_runs_the_same(kb):
    kb.write("k.sh", 'test "$2" = "x y" && echo took=$(($1 * N))')
    copy = check_round_trip(kb, kb.write("k.yaml", COMMANDS))
    assert 'depends: ["*.sh"]' in copy
    original, again = (
        [
            (row["params"], row["rank"], row["time_ms"], row["metrics"])
            for row in kb.rows("run", spec)
        ]
        for spec in ("k.yaml", "copy.yaml")
    )
    assert again == original
    assert [row[2] for row in again] == pytest.approx([0.02, 0.06, 0.04, 0.12])


def test_a_comma_decimal_locale_changes_nothing(kb, need):
    kb.run(need("localedef"), "-i", "de_DE", "-f", "ISO-8859-1", "./de_DE")
    german = {"LOCPATH": kb.dir, "LC_ALL": "de_DE"}
    assert kb.run("locale", "decimal_point", env=german).stdout == ",\n"
    kb.write("k.yaml", "params: {a: [1.5, 1/4]}\nrules: [a < 1.75]\nderived: {b: a * 0.5}")
    kb.write("s.csv", "x;y\r\n2,5;3.5\r\n")
    args = ["k.yaml", "--shapes", "s.csv", "--param", "a:0.5", "--filter", "a>0.3"]
    expected = ["k/a=1.5/x=2.5/y=3.5/b=0.75", "k/a=0.5/x=2.5/y=3.5/b=0.25"]
    assert labels(kb, *args, env=german) == expected
    kb("mesh", *args, "--format", "yaml", "-o", "copy.yaml", env=german)
    assert labels(kb, "copy.yaml") == expected


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-8"])
@pytest.mark.parametrize(
    "text", ["M,t\r\n1.5,é a\r\n", "sep=;\r\nM;t\r\n1,5;é a\r\n", "M\tt\n1,5\té a\n\t\n"]
)
def test_shapes_as_people_save_them(kb, text, encoding):
    kb.write("k.yaml", "name: k")
    done = kb("mesh", "k.yaml", "--shapes", kb.write("é s.csv", text.encode(encoding)))
    assert (done.stdout, done.stderr) == ("k/M=1.5/t=é a\n", "")


def test_a_shape_that_may_have_a_thousands_separator_gets_a_warning(kb):
    kb.write("k.yaml", "name: k")
    said = kb("mesh", "k.yaml", "--shapes", kb.write("s.csv", 'M,N\n"8,192",1')).stderr
    assert "s.csv:2: 8,192 is read as the text 8,192" in said


@pytest.mark.parametrize("pattern", ["bench_matmul*.mesh", "tuning_table_*.mesh"])
def test_no_two_matrix_sizes_of_a_real_spec_compete(kb, corpus, pattern):
    """The real parameters, with a command that needs no compiler."""
    meshes = sorted((corpus / "specs").glob(pattern))
    assert meshes
    for path in meshes:
        spec = path.with_suffix(".yaml").read_text() + "\nrun: 'echo Time: 1 ms'\nmeasure: lines"
        lines = [line for line in spec.splitlines() if not line.startswith("file:")]
        kb.write("k.yaml", "\n".join(lines))
        kb("run", "k.yaml", "--partition", "0:8")
        rows = kb.rows("show")
        assert rows
        for row in rows:
            assert {"M", "N", "K"} <= set(row["problem"]), path.name
        plain = all(row["rank"] is None for row in rows)
        assert plain or "guessed" in kb("show", "--format", "csv").stderr, path.name

"""kbench mesh: the points of a spec, in order."""

import itertools
import json
import random

import pytest

GEMM = """\
file: gemm.c
params:
- {BM: [16, 32], BN: [16, 32], $M: [256, 512]}
rules: [BM * BN <= 512]
"""
# 10^12 raw points.
HUGE = "params:\n" + "".join(f"  {name}: range(100)\n" for name in "abcdef")


def mesh(kb, spec, *args):
    kb.write("k.yaml", spec)
    return kb("mesh", "k.yaml", *args).stdout.splitlines()


def test_recorded_cases(kb, corpus):
    wrong = []
    for case in json.loads((corpus / "spec-cases.json").read_text()):
        args = [kb.write(f"s{i}.yaml", text) for i, text in enumerate(case["specs"])]
        for i, text in enumerate(case.get("shapes", [])):
            args += ["--shapes", kb.write(f"shapes{i}.yaml", text)]
        done = kb("mesh", *args, *case.get("args", []), status=None)
        expected = (2, []) if case.get("refused") else (0, case["points"])
        if (done.returncode, done.stdout.splitlines()) != expected:
            wrong.append((case["label"], done.stdout, done.stderr))
    assert wrong == []


def test_real_specs(kb, corpus):
    meshes = sorted((corpus / "specs").glob("*.mesh"))
    assert meshes
    for path in meshes:
        done = kb("mesh", path.with_suffix(".yaml"))
        assert done.stdout.splitlines() == path.read_text().splitlines(), path.name


def test_real_specs_that_modular_cannot_read(kb, corpus):
    specs = corpus / "specs"
    assert kb("mesh", "--count", specs / "gemm.yaml").stdout == "72\n"
    assert kb("mesh", "--count", specs / "bench_apple_gpu_matmul.yaml").stdout == "1\n"
    assert "not valid YAML" in kb("mesh", specs / "bench_rmsnorm.yaml", status=2).stderr


@pytest.mark.parametrize(
    ("name", "count"), [("atf_prl_8x8", 48720), ("dedispersion", 11130), ("gemm", 116928)]
)
def test_published_spaces(kb, corpus, name, count):
    assert kb("mesh", "--count", corpus / "spaces" / f"{name}.yaml").stdout == f"{count}\n"


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    ],
)
def test_specs_as_people_save_them(kb, save):
    kb.write("é a.yaml", save("file: café.c\nparams:\n- a: [1.5, déjà vu]\n"))
    assert kb("mesh", "é a.yaml").stdout == "café/a=1.5\ncafé/a=déjà vu\n"


@pytest.mark.parametrize(
    ("keys", "stem"), [("", "k"), ("name: n\n", "n"), ("name: n\nfile: $UNSET/x.y.c\n", "x")]
)
def test_stem(kb, keys, stem):
    assert mesh(kb, keys + "params: {a: 1}") == [f"{stem}/a=1"]


def test_a_label_is_one_line_and_safe_for_a_terminal(kb):
    [label] = mesh(kb, 'params: {a: "x\\ny\\e[2J"}')
    assert label.isprintable()


def test_derived_values_come_last_and_serve_rules_and_filters(kb):
    spec = "params: {X: [2, 4, 8]}\nderived: {T: X*X, $U: T+1}\nrules: [U < 20]"
    assert mesh(kb, spec, "--param", "c:0") == ["k/X=2/c=0/T=4/$U=5", "k/X=4/c=0/T=16/$U=17"]
    assert mesh(kb, spec, "--filter", "T=16") == ["k/X=4/T=16/$U=17"]


def test_a_derived_value_without_its_names_is_absent(kb):
    assert mesh(kb, "params: [{a: 1}, {b: 2}]\nderived: {d: a+1}") == ["k/a=1/d=2", "k/b=2"]


def test_a_rule_guards_a_derived_value(kb):
    spec = "params: {a: [0, 2]}\nderived: {d: 4 // a}\nrules: [d > 0, a != 0]"
    assert mesh(kb, spec) == ["k/a=2/d=2"]


def test_shapes_from_csv_replace_the_specs_values(kb):
    kb.write("shapes.csv", "\ufeffM;$alpha;t\r\n64;1,5;TRUE\r\n;2;no\r\n")
    assert mesh(kb, "params: {$M: [1, 2], B: 8}", "--shapes", "shapes.csv") == [
        "k/$M=64/B=8/$alpha=1.5/t=True",
        "k/$M=1/B=8/$alpha=2/t=no",
        "k/$M=2/B=8/$alpha=2/t=no",
    ]


def test_param_and_set_reach_the_shapes(kb):
    kb.write("s.csv", "M,N\n1,2\n")
    args = ["--shapes", "s.csv", "--param", "M:3", "--set", "N:4"]
    assert mesh(kb, "params: {a: 0}", *args) == ["k/a=0/M=1/N=4", "k/a=0/M=3/N=4"]


def test_many_shapes(kb):
    kb.write("s.yaml", "params: {S: range(20000)}")
    assert mesh(kb, GEMM, "--shapes", "s.yaml", "--count") == ["120000"]


def test_param_adds_to_groups_that_share_an_anchor(kb):
    spec = "x-a: &a [1]\nparams: [{a: *a, b: *a}, {a: 2}, {a: *a}]"
    assert mesh(kb, spec, "--param", "a:2") == ["k/a=1/b=1", "k/a=2/b=1", "k/a=2", "k/a=1", "k/a=2"]


def test_a_partition_without_shapes_deals_out_the_points(kb):
    whole = mesh(kb, GEMM)
    for part in range(4):
        option = ("--partition", f"{part}:4")
        assert mesh(kb, GEMM, *option) == whole[part::4]
        assert mesh(kb, GEMM, *option, "--count") == [str(len(whole[part::4]))]


def test_formats(kb):
    spec = "params: [{$M: 256, t: true}, {$M: 1.5, s: 'a,b c'}]"
    assert mesh(kb, spec, "--format", "csv") == ["$M,t,s", "256,True,", '1.5,,"a,b c"']
    rows = [{"M": 256, "t": True}, {"M": 1.5, "s": "a,b c"}]
    assert kb.rows("mesh", "k.yaml") == rows
    assert json.loads(kb("mesh", "k.yaml", "--format", "json").stdout) == rows
    assert mesh(kb, spec, "--format", "table")[0].split() == ["$M", "t", "s"]


def test_a_mesh_saved_as_csv_comes_back_as_shapes(kb):
    assert mesh(kb, GEMM, "--format", "csv", "-o", "m.csv") == []
    assert mesh(kb, "name: gemm", "--shapes", "m.csv") == mesh(kb, GEMM)


def test_a_huge_mesh_is_counted_and_filtered_without_being_listed(kb):
    assert mesh(kb, HUGE, "--count") == [str(10**12)]
    assert mesh(kb, HUGE + "rules: [b % 2 == 0, a > 89]", "--count") == [str(5 * 10**10)]
    filters = [word for name in "abcde" for word in ("--filter", f"{name}=99")]
    assert mesh(kb, HUGE, *filters, "--filter", "f>98") == ["k/a=99/b=99/c=99/d=99/e=99/f=99"]


def test_a_closed_pipe_ends_a_huge_mesh_quietly(kb):
    kb.write("k.yaml", HUGE + "rules: [f % 2 == 1, a == 99]")
    for prelude in ("", "trap '' PIPE;"):
        done = kb.run("sh", "-c", prelude + "kbench mesh k.yaml | head -n 1")
        assert (done.stdout, done.stderr) == ("k/a=99/b=0/c=0/d=0/e=0/f=1\n", "")


def test_a_full_disk_is_an_error(kb):
    kb.write("k.yaml", HUGE)
    assert "No space" in kb("mesh", "k.yaml", "-o", "/dev/full", status=1).stderr


def attempt(source, point):
    """Returns an expression's value, its error, or None if it reaches a missing name."""
    try:
        return eval(source, {}, point)
    except NameError:
        return None
    except (ZeroDivisionError, TypeError, ValueError) as error:
        return error


def plain_loops(groups, derived, rules, wanted):
    """Returns the labels, or the source of the first expression whose error counts."""
    labels = []
    for group in groups:
        for values in itertools.product(*group.values()):
            point = dict(zip(group, values, strict=True))
            value = attempt(derived, point)
            if isinstance(value, int | float):
                point["t"] = value
            if attempt(wanted, point) is not True:
                continue
            outcomes = [(rule, attempt(rule, point)) for rule in rules]
            outcomes.append((derived, value if isinstance(value, Exception) else None))
            objections = [(s, r) for s, r in outcomes if r is False or isinstance(r, Exception)]
            if not objections:
                labels.append("k/" + "/".join(f"{k}={v}" for k, v in point.items()))
            elif objections[0][1] is not False:
                return objections[0][0]
    return labels


def test_random_specs_give_what_plain_loops_give(kb):
    rng = random.Random(1)
    tests = ["{} < {}", "{} != 0", "{} > 1", "{} % {} == 0", "{} + {} > 2", "{} > 1 or {} < 3"]
    tests += ["{} // {} < 1", "7 % ({} - {}) < 2", "{} / ({} + 1) >= 1", "0 < {} <= {}", "not {}"]
    tests += ["{} != 0 and 5 // {} > 1", "1 << {} > 2", "1 / min({}, {}) < 1", "{} in (1, 2, 4)"]
    tests += ["5 % ({} // 2) == 0", "3 / (-{} * {} + 4) > 0", "1 // ({} % 3) == 0"]
    pools = [range(5), range(1, 6), range(1, 6), range(-2, 3), [0.5, 1.5, 2, 3, 4]]
    outcomes = set()
    for _ in range(120):
        pool = rng.choice(pools)
        groups = [
            {n: rng.sample(pool, rng.randint(1, 4)) for n in rng.sample(names, size)}
            for names, size in (("abcdu", 5), ("abcd", 3))
        ]
        derived = rng.choice(["{} + {}", "{} * {}", "{} // {}"]).format(*rng.sample("abcd", 2))
        rules = [rng.choice(tests).format(*rng.sample("abcdt", 2)) for _ in range(3)]
        wanted = rng.choice(["a >= 0", "b > 1", "c + d > 2", "t != 2"])
        spec = json.dumps({"params": groups, "derived": {"t": derived}, "rules": rules})
        expected = plain_loops(groups, derived, rules, wanted)
        kb.write("k.yaml", spec)
        done = kb("mesh", "k.yaml", "--filter", wanted, status=None)
        if isinstance(expected, str):
            assert (done.returncode, done.stdout) == (2, ""), (spec, wanted)
            assert f": {expected} fails at " in done.stderr, (spec, wanted)
        else:
            assert (done.returncode, done.stdout.splitlines()) == (0, expected), (spec, wanted)
        counted = kb("mesh", "k.yaml", "--filter", wanted, "--count", status=done.returncode)
        assert counted.stdout == ("" if done.returncode else f"{len(expected)}\n"), (spec, wanted)
        outcomes.add(done.returncode)
    assert outcomes == {0, 2}


def test_a_later_rule_prunes_a_huge_mesh_if_bounds_show_the_earlier_safe(kb):
    rules = "rules: ['(a * b + c * d + e) % (f + 1) >= 0', a + b < 1, c + d < 1]"
    assert mesh(kb, HUGE + rules, "--count") == ["10000"]


@pytest.mark.parametrize("rule", ["b * b * b > 0", "b * b + b * b > 0", "1 << b > 0", "c < 1"])
def test_a_later_rule_hides_no_overflow_or_wrong_type(kb, rule):
    kb.write(
        "k.yaml", f"params: {{a: [1, 2], b: [1, 3000000000], c: [0, x]}}\nrules: [{rule}, a > 2]"
    )
    assert f"{rule} fails at a=1 " in kb("mesh", "k.yaml", status=2).stderr


def test_labels_tell_apart_equal_values_of_neighbouring_points(kb):
    spec = "params: [{a: 1, b: 2}, {a: 1}, {a: true}, {a: 1.0}, {$a: 1.0}]"
    assert mesh(kb, spec) == ["k/a=1/b=2", "k/a=1", "k/a=True", "k/a=1.0", "k/$a=1.0"]


def test_labels_of_more_values_than_are_remembered(kb):
    expected = [f"k/a={a}/b={b}" for a in range(3) for b in range(3000)]
    assert mesh(kb, "params: {a: range(3), b: range(3000)}") == expected

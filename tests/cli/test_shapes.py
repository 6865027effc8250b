"""Tables of shapes as people have them."""

import pytest

SPEC = "params: {$M: 1, $N: 1, BM: [16, 32]}"
WANTED = [(256, 8, 16), (256, 8, 32), (1024, 8, 16), (1024, 8, 32)]


def mesh(kb, table, name="shapes.csv", **options):
    kb.write("s.yaml", SPEC)
    kb.write(name, table)
    return kb("mesh", "s.yaml", "--shapes", name, **options)


@pytest.mark.parametrize(
    "table",
    [
        "m,n\n256,8\n1024,8",
        "M,N,Remarks\n256.0,8,checked\n1.024E+03,8.0,",
        "M (rows),n [elements]\n256,8\n1024,8",
        "M,N\nrows,(elements)\n256,8\n1024,8",
        "Shapes of May\n\n,M,N\n0,256,8\n,M,N\n1,1024,8",
        'M,N\n256,8\n"1,024",8',
        "M;N;time_ms\n256;8;0,5\n1.024;8;1.250,5",
        "M,N,BM,us,tflops\n256,8,64,1,1\n256,8,128,2,1\n1024,8,64,3,1",
    ],
)
def test_forms_of_one_table(kb, table):
    assert mesh(kb, table).stdout.split() == [f"s/$M={m}/$N={n}/BM={bm}" for m, n, bm in WANTED]


def test_a_point_groups_thousands_beside_a_decimal_comma(kb):
    assert "s/$M=1024/$N=1/BM=16/alpha=1250.5" in mesh(kb, "M;alpha\n1.024;1.250,5").stdout


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("M;N\n1.024;8", 'shapes.csv:2: M: "1.024" may have a decimal mark'),
        ("M\tN\n1,024\t8", 'shapes.csv:2: M: "1,024" may have a decimal mark'),
        ("M,N\nheight,width\n1,2", "shapes.csv:2: it has words where the other rows have numbers"),
        ("M,N\n1,2\nTotal,2", "sums up"),
        ("M,N\n4k,2", 'M: "4k" is no whole number'),
        ("M,N\n1,2**4", 'N: "2**4" is no whole number'),
        ("M,N\n1,N/A", 'N: "N/A" is no whole number'),
        ("M N\n16 32", '"M N" is one cell'),
        ("BM,time_ms\n1,2", "it holds results"),
        ('{"shapes": ["a', "it is JSON"),
    ],
)
def test_refusals(kb, table, cause):
    assert cause in mesh(kb, table, status=2).stderr


def test_a_spec_of_shapes_must_spell_the_names_alike(kb):
    assert (
        "m would leave the spec's M" in mesh(kb, "params: {m: 4}", "shapes.yaml", status=2).stderr
    )


def test_a_pool_takes_the_specs_spelling(kb):
    kb.write("pool.csv", "bm,us\n64,1\n")
    kb.write("s.yaml", SPEC + "\npool: pool.csv")
    assert kb("mesh", "s.yaml").stdout == "s/$M=1/$N=1/BM=64\n"


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("params:\n- BM: 16\n  BM: 64\n", "s.yaml:3: BM is given twice, first on line 2"),
        (
            "rules: [1]\nparams: {A: 1}\nrules: [2]\n",
            "s.yaml:3: rules is given twice, first on line 1",
        ),
    ],
)
def test_a_repeated_key_is_refused(kb, spec, cause):
    kb.write("s.yaml", spec)
    assert cause in kb("mesh", "s.yaml", status=2).stderr


def test_merges_may_be_repeated_and_overridden(kb):
    kb.write("s.yaml", "x-a: &a {A: 1}\nx-b: &b {B: 2}\nparams: {<<: *a, <<: *b, A: 3}")
    assert kb("mesh", "s.yaml").stdout == "s/A=3/B=2\n"


def test_shapes_with_none_of_the_specs_names_get_a_warning(kb):
    assert "the spec's own M" in mesh(kb, "rows,cols\n256,8").stderr
    assert "the spec's own" not in mesh(kb, "M,batch\n256,8").stderr

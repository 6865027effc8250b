"""Text is UTF-8, or UTF-16 with its mark. Anything else is refused, and never guessed at."""

import codecs
import gzip

import pytest

PLAIN_SPEC = "name: k\nparams: {BM: [8]}\n"

# For each reader: the file's name, its text with a word on the second line, and the command.
READERS = {
    "spec": ("s.yaml", "name: k\nparams: {{KIND: [{}]}}\n", ["mesh", "s.yaml"]),
    "shapes": ("s.csv", "M,KIND\n64,{}\n", ["mesh", "plain.yaml", "--shapes", "s.csv"]),
    "pool": ("p.csv", "BM,KIND\n16,{}\n", ["mesh", "pool.yaml"]),
    "results": ("r.csv", "KIND,time_ms\n{},1.5\n", ["show", "r.csv"]),
    "gzip": ("r.csv.gz", "KIND,time_ms\n{},1.5\n", ["show", "r.csv.gz"]),
    "template": ("t.txt", "[@BM]\n{}\n", ["best", "plain.csv", "--tune=BM", "--template", "t.txt"]),
}


def read(kb, reader, word, encode, status=0):
    name, text, command = READERS[reader]
    kb.write("plain.yaml", PLAIN_SPEC)
    kb.write("pool.yaml", PLAIN_SPEC + "pool: p.csv\n")
    kb.write("plain.csv", "BM,time_ms\n8,1.5\n")
    data = encode(text.format(word))
    kb.write(name, gzip.compress(data) if reader == "gzip" else data)
    return kb(*command, status=status)


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize(
    ("mark", "encoding"),
    [
        (b"", "utf-8"),
        (codecs.BOM_UTF8, "utf-8"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (codecs.BOM_UTF16_BE, "utf-16-be"),
    ],
)
def test_unambiguous_text_is_read(kb, reader, mark, encoding):
    word = "ядро行列é"
    assert word in read(kb, reader, word, lambda text: mark + text.encode(encoding)).stdout


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize(
    ("word", "encoding", "cause"),
    [
        ("ядро", "cp1251", "line 2: it is not UTF-8"),
        ("行列", "shift_jis", "line 2: it is not UTF-8"),
        ("café", "cp1252", "line 2: it is not UTF-8"),
        ("plain", "utf-16-le", "line 1: it holds a zero byte"),
        ("plain", "utf-16-be", "line 1: it holds a zero byte"),
        ("plain", "utf-32", "line 1: it holds a zero byte"),
        ("plain", "utf-32-be", "line 1: it holds a zero byte"),
    ],
)
def test_ambiguous_text_is_refused(kb, reader, word, encoding, cause):
    done = read(kb, reader, word, lambda text: text.encode(encoding), status=2)
    assert f"{READERS[reader][0]}: {cause}" in done.stderr
    assert "save it as UTF-8" in done.stderr


def test_stray_bytes_in_a_benchmarks_output_are_measured(kb):
    kb.write("out.txt", "Ядро готово\nTime: 1.5 ms \N{DEGREE SIGN}\n".encode("cp1251"))
    kb.write("s.yaml", "run: cat out.txt\nmeasure: lines\nparams: {A: 1}\n")
    (row,) = kb.rows("s.yaml")
    assert row["time_ms"] == 1.5


def test_names_that_differ_only_in_stray_bytes_stay_apart(kb):
    kb.write("out.csv", "name,met (ms),iters\nда,1,1\nно,2,1\n".encode("cp1251"))
    kb.write("s.yaml", "run: cp out.csv {csv}\nparams: {A: 1}\n")
    times = {row["params"]["input_id"]: row["time_ms"] for row in kb.rows("s.yaml")}
    assert times == {"\\xe4\\xe0": 1, "\\xed\\xee": 2}

"""The check catches every planted bug, and passes every honest variant, under default settings."""

import json

import mutation_suite
import pytest
import python_mutation_suite


@pytest.mark.compilers
@pytest.mark.parametrize("subject", mutation_suite.QUICK, ids=str)
def test_bugs_are_caught_and_honest_variants_pass(kb, subject):
    kb.write("s.yaml", json.dumps(subject.spec()))
    assert subject.misjudged(kb.rows("s.yaml", "--repeat=2", status=None)) == []


def test_the_suite_is_as_large_as_the_docs_say():
    numbers = [n for kernel in mutation_suite.KERNELS for n in kernel("f32").variants()]
    assert (sum(n >= 100 for n in numbers), sum(n < 100 for n in numbers)) == (103, 39)


@pytest.mark.compilers
@pytest.mark.parametrize("subject", python_mutation_suite.EVERY, ids=str)
def test_python_bugs_are_caught_and_honest_variants_pass(kb, torch, subject):
    kb.write("s.yaml", json.dumps(subject.spec()))
    assert subject.misjudged(kb.rows("s.yaml", "--repeat=2", status=None)) == []

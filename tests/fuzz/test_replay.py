"""The fuzzers' seeds and findings, given to the readers again."""

import pytest


@pytest.mark.parametrize("target", ["spec", "expr", "filter", "results"])
def test_the_reader_survives_its_inputs(kb, target):
    inputs = sorted(map(str, (kb.source_dir / "tests/fuzz/inputs" / target).iterdir()))
    assert inputs
    assert kb.run(kb.build_dir / "tests/fuzz" / target, *inputs).stdout.splitlines() == inputs

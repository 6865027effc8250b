"""Input past the limits gets one short error."""

import pytest
from past_limits import CASES


@pytest.mark.parametrize("name", CASES)
def test_it_is_refused_with_its_cause(kb, name):
    case = CASES[name]
    kb.write("s.yaml", case.spec)
    done = kb("mesh", "s.yaml", *case.options, status=2)
    [message] = done.stderr.splitlines()
    assert case.cause in message
    assert case.options or message.startswith("kbench: s.yaml:")
    assert len(message) < 400
    assert not done.stdout


def test_a_filter_that_is_not_utf8_is_refused(kb):
    kb.write("s.yaml", "params:\n- T: [a, b]\n")
    assert "UTF-8" in kb("mesh", "s.yaml", "--filter", "T=*a\udce1", status=2).stderr

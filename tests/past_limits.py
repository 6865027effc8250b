"""Input past the limits, for cli/test_past_limits.py and bench/bench_limits.py."""

from typing import NamedTuple

PLAIN = "params:\n- M: [1, 2]\n"
DEEP = 30_000


class Case(NamedTuple):
    spec: str
    cause: str  # a part of the message
    options: tuple = ()


def nested(text, opening="(", closing=")"):
    return opening * DEEP + text + closing * DEEP


def values(text):
    return f'params:\n- M: "{text}"\n'


def rule(text):
    return f'{PLAIN}rules: ["{text}"]\n'


def bomb(first, level):
    lines = [f"  A{i}: &a{i} {level % ', '.join([f'*a{i - 1}'] * 9)}\n" for i in range(1, 13)]
    return f"params:\n- A0: &a0 {first}\n{''.join(lines)}"


CASES = {
    "alias bomb": Case(bomb("[x, y]", "[%s]"), "64 MiB"),
    "alias bomb of empty lists": Case(bomb("[]", "[%s]"), "64 MiB"),
    "merge bomb": Case(bomb("{x: 1}", "{<<: [%s]}"), "64 MiB"),
    "long range": Case(values("range(10**12)"), "limit is 1000000"),
    "many long texts": Case(values("['a' * 10**6] * 10**6"), "limit"),
    "huge power": Case(values("9**9**9"), "64 bits"),
    "huge text": Case(values("'a'*10**10"), "1 MiB"),
    "huge list": Case(values("[0]*10**10"), "128 MiB"),
    "huge power in a rule": Case(rule("M < 9**9**9"), "64 bits"),
    "huge text in a rule": Case(rule("M != 'a'*10**10"), "1 MiB"),
    "long sum in a rule": Case(rule("M < sum(range(10**12))"), "steps"),
    "deep lists": Case(f"params:\n- M: {nested('1', '[', ']')}\n", "200"),
    "deep maps": Case(f"params:\n- M: {nested('1', '{a: ', '}')}\n", "200"),
    "deep values": Case(values(nested("1", "[", "]")), "200"),
    "deep rule": Case(rule(nested("M")), "200"),
    "deep signs in a rule": Case(rule(nested("M", "-", "")), "200"),
    "deep filter": Case(PLAIN, "200", ("--filter", nested("M") + " > 1")),
    "huge power in a filter": Case(PLAIN, "64 bits", ("--filter", "M*2 < 9**9**9")),
    "huge text in a filter": Case(PLAIN, "1 MiB", ("--filter", "M*2 != 'a'*10**10")),
    "long range in an option": Case(PLAIN, "limit is 1000000", ("--param", "N:range(10**12)")),
}

# These are refused only once a whole budget is spent, which is slow under a sanitizer.
COSTLY = {
    "long comprehension": Case(values("[0 for i in range(9**9) for j in range(9**9)]"), "128 MiB"),
    "long loop": Case(values("[0 for i in range(10**12) if i < 0]"), "steps"),
    "long loop of text": Case(values("[0 for i in range(10**12) if not str(i / 7)]"), "limit"),
    "many long ranges": Case(f"params:\n- M: [{'range(999999), ' * 1000}]\n", "limit"),
    "long list": Case(f"params:\n- M: [{'1,' * 10**6}1]\n", "limit"),
}

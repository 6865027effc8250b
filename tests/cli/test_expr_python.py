"""Compares the expression evaluator with Python 3.11, on random expressions."""

import ast
import math
import random
import subprocess
import sys
import warnings
from functools import reduce

import pytest
from harness import BUILD_DIR

pytestmark = pytest.mark.skipif(sys.version_info[:2] != (3, 11), reason="needs Python 3.11")

DRIVER = BUILD_DIR / "tests/unit/expr_driver"
CASES = 3000

# In a rule, <name> stands for a random expansion of that rule. The first of a rule's two lists
# holds the choices that end the recursion.
GRAMMAR = {
    "small": ("0|1|2|3|5|-1|-2|-4|True", ""),
    "bound": ("<small>|<small>||None", ""),
    "int": (
        "<small>|<small>|7|12|25|-15|64|255|1_000|0x1f|0o17|0b101|1234567|False|"
        "9007199254740993|9223372036854775807|-9223372036854775808",
        "(<int> <arith> <int>)|<int> <arith> <int>|<int> <bits> <int>|(<int> << <small>)|"
        "(<int> >> <small>)|(<int>)**(<small>)|-<int>|~<int>|+<int>|len(<seq>)|sum(<ints>)|"
        "sum(<ints>, start=<int>)|min(<ints>)|max(<int>, <int>, key=abs)|abs(<int>)|"
        "max(<ints>, default=<int>)|min(*<ints>, <int>)|int(<real>)|int(<str>)|int(<str>, 0)|"
        "int(<str>, base=16)|round(<real>)|round(<int>, <small>)|pow(<int>, <int>, <int> or 0)|"
        "(<ints>)[<small>]|ceil_div(<int>, <int>)|math.<whole>(<real>)|math.isqrt(<int>)|"
        "math.gcd(<int>, <int>)|math.lcm(<int>, <int>)|math.comb(<int>, <small>)|"
        "math.perm(<int>, <small>)|math.factorial(<small>)|math.prod(<ints>)|(<bool>)",
    ),
    "arith": ("+|-|*|//|%", ""),
    "bits": ("&|^|\N{BROKEN BAR}", ""),
    "whole": ("ceil|floor|trunc", ""),
    "real": (
        "<int>|0.0|-0.0|0.5|1.5|2.5|-2.5|2.675|0.1|.25|3.|1e3|1e-7|1e16|123456.789|-7.25|1e308|"
        "5e-324|99.96|9007199254740992.0|math.pi|math.e|math.tau|math.inf|-math.inf",
        "(<real> <arith> <real>)|<real> / <real>|<int> / <int>|(<real>)**(<small>)|"
        "float(<real>)**(<real>)|-<real>|abs(<real>)|round(<real>, <small>)|float(<str>)|"
        "min(<real>, <real>)|math.<of_one>(<real>)|math.<of_two>(<real>, <real>)|"
        "math.ldexp(<real>, <int>)|math.fsum([<real>, <real>, <real>, <real>])|"
        "math.modf(<real>)[0]|math.frexp(<real>)[<small>]|(<real> if <bool> else <real>)",
    ),
    "of_one": (
        "sqrt|cbrt|exp|exp2|expm1|log|log2|log10|log1p|sin|cos|tan|asin|acos|atan|sinh|cosh|tanh|"
        "asinh|acosh|atanh|erf|erfc|fabs|degrees|radians|ulp",
        "",
    ),
    "of_two": ("log|pow|atan2|copysign|fmod|remainder|nextafter", ""),
    "bool": (
        "True|False",
        "<real> <order> <real>|<int> <order> <real> <order> <int>|<str> <order> <str>|"
        "<seq> <order> <seq>|<any> == <any>|(not <any>)|<bool> and <bool> or <bool>|"
        "<real> in <ints>|<str> not in <str>|(<int> in {<int>, <small>})|(<any>) is None|"
        "(<any>) is not True|any(6 // x > <small> for x in <ints>)|all(x for x in <seq>)|"
        "all(<seq>)|math.isclose(<real>, <real>, rel_tol=0.5)|math.isfinite(<real>)",
    ),
    "order": ("<|<=|>|>=|==|!=", ""),
    "str": (
        r"""''|'a'|'abc'|'b' 'c'|"it's"|'é漢'|'\x41\n\101\u00e9\\'|r'\n'|'12'|' -1_0 '|'0x1F'|"""
        r"""'010'|'1e3'|'-Inf'|'.5'""",
        "<str> + <str>|<small> * (<str>)|(<str>)[<small>]|(<str>)[<bound>:<bound>:<bound>]|"
        "str(<real>)|str([<str>, (<real>,), None])|max(<str>)|<f_string>|<percent>",
    ),
    "f_string": (
        'f"{<real>:<spec>}"|f"{<int>:<spec>}"|f"{<word><conversion>:<spec>}"|f"{{{<real> = }}}"|'
        'f"{<real>:{<small>}.{<small>}}x{<word><conversion>}"',
        "",
    ),
    "word": ("'ab'|'é漢z'|None|[1, 'a']", ""),
    "conversion": ("|!s|!r|!a", ""),
    "spec": (
        "<align><sign><zero><flag><width><group><precision><type>|<width><precision><type>",
        "",
    ),
    "align": ("|||<|>|^|=|*^|0=|é>", ""),
    "sign": ("|||+|-| ", ""),
    "zero": ("|||||||z", ""),
    "flag": ("||||#|0|#0", ""),
    "width": ("|1|8|13", ""),
    "group": ("|||,|_", ""),
    "precision": ("|||.0|.1|.3|.20", ""),
    "type": ("|||d|b|o|x|X|n|e|E|f|F|g|G|%|s", ""),
    "percent": (
        "'<directive><letter>' % (<real>)|'%%<directive><radix>!<directive>d' % (<int>, -2.5)|"
        "'%<sign><width><precision>s %r %a %c' % (<word>, <word>, <word>, 233)|"
        "'%*.*f' % (<small>, <small>, <real>)",
        "",
    ),
    "directive": ("%<sign><flag><width><precision>", ""),
    "letter": ("x|e|E|f|F|g|G|s|r", ""),
    "radix": ("d|i|u|o|x|X", ""),
    "ints": (
        "[]|()|[3, 1, 2]|(4, -4, 0,)|range(<small>)|range(<small>, 9)|range(9, <small>, <small>)",
        "[<int>, <int>]|[*<ints>, <int>]|list(<ints>) + [<int>]|[<int>] * <small>|"
        "(<ints>)[<bound>:<bound>]|(<ints>)[<bound>:<bound>:<bound>]|sorted(<ints>)|"
        "sorted(<ints>, key=abs, reverse=<bool>)|[x <arith> <int> for x in <ints> if x % 2]|"
        "[x * y for x in <ints> for y in (x, 2) if x != y if y]|"
        "[a - c for a, (b, c) in [(x, [1, <int>]) for x in <ints>]]|"
        "[sum(x for x in [x, 1]) + x for x in <ints>]",
    ),
    "seq": ("<ints>|<str>", "<ints>|(<ints>, <str>)|sorted(<str>)|[[x] for x in <seq>]"),
    "any": (
        "<int>|<real>|<str>|<seq>|<bool>|None",
        "<int>|<real>|<str>|<seq>|<bool>|(<any>) <mixed> (<any>)|(<any> or <any>)|"
        "(<any> and <any>)|<function>(<any>)|(<any>)[<any>]|<any> <order> <any>",
    ),
    "mixed": ("+|-|/|//|&|@", ""),
    "function": ("len|min|abs|int|float|round|list|sorted|any|math.sqrt|unknown", ""),
    "token": (
        "1|08|0|0x|1e|2.|.5|_|x|e3|max|float|math|pi|.|,|(|)|[|]|-|+|/|:|=|'a'|'| | |in|if|else|"
        "not|for|is|None|$|#|!|<",
        "",
    ),
    "noise": ("<token><token>|<token><token><token>|<token><token><token><token><token>", ""),
}


def generate(rng, rule, depth):
    leaves, branches = GRAMMAR[rule]
    choices = branches if branches and rng.random() < depth / 2.5 else leaves
    first, *parts = rng.choice(choices.split("|")).split("<")
    text = first
    for part in parts:
        name, _, rest = part.partition(">")
        text += generate(rng, name, depth - 1) + rest if name in GRAMMAR else "<" + part
    return text.replace("\N{BROKEN BAR}", "|")


class OutOfRangeError(Exception):
    """Python made a number that the evaluator has no type for."""


def in_range(value):
    if isinstance(value, complex) or (isinstance(value, int) and not -(2**63) <= value < 2**63):
        raise OutOfRangeError
    return value


NAMES = {
    "math": math,
    "ceil_div": lambda a, b: -(-a // b),
    "abs": lambda x: in_range(abs(x)),
    "sum": lambda items, start=0: reduce(lambda a, b: in_range(a + b), items, start),
    "in_range": in_range,
}


class CheckEachStep(ast.NodeTransformer):
    def visit(self, node):
        node = self.generic_visit(node)
        if isinstance(node, (ast.BinOp, ast.UnaryOp, ast.Call)):
            return ast.Call(ast.Name("in_range", ast.Load()), [node], [])
        return node


def flatten(value):
    if isinstance(value, (list, tuple, range)):
        return [word for item in value for word in flatten(item)]
    if not isinstance(value, (int, float, str, type(None))):
        raise TypeError("a function or a module is no value")
    return [f"{type(value).__name__}:{str(value).encode().hex()}"]


def python_answer(source):
    """Returns what the driver should print, without the reason for a refusal."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = CheckEachStep().visit(ast.parse(source.strip(), mode="eval"))
            code = compile(ast.fix_missing_locations(tree), "<test>", "eval")
        return " ".join(["values", *flatten(eval(code, dict(NAMES)))])
    except OutOfRangeError:
        return "refused"
    except Exception:
        return "text"


def agrees(ours, python):
    return ours == python or (ours.startswith("refused") and python == "refused")


@pytest.mark.parametrize(
    "rule", ["int", "real", "bool", "str", "f_string", "percent", "any", "noise"]
)
def test_agrees_with_python(rule):
    rng = random.Random(rule)
    sources = [generate(rng, rule, 1 + case % 3) for case in range(CASES)]
    printed = subprocess.run(
        [DRIVER], input="\n".join(sources) + "\n", capture_output=True, encoding="utf-8", check=True
    ).stdout.splitlines()

    answers = zip(sources, printed, map(python_answer, sources), strict=True)
    assert [answer for answer in answers if not agrees(*answer[1:])] == []
    assert sum(line.startswith("values") for line in printed) > CASES / 100

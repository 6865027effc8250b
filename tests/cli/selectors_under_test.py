"""Asks an exported selector for its configs, in C and in Python."""

import runpy

STRICT = ("-Wall", "-Wextra", "-Wshadow", "-pedantic", "-Werror")


def ask_python(kb, args, names, shapes):
    kb("best", *args, "--format", "python", "-o", "tuned.py")
    select = runpy.run_path(str(kb.dir / "tuned.py"))["select"]
    return [select(**dict(zip(names, shape, strict=True))) for shape in shapes]


def ask_c(kb, args, prefix, fields, shapes):
    """Returns what _select and _nearest give each shape of integers. Only `fields` are read."""
    kb("best", *args, "--format", "c-header", "-o", "tuned.h")
    sizes = ", ".join(f"s[i][{d}]" for d in range(len(shapes[0])))
    rows = ", ".join("{" + ", ".join(map(str, shape)) + "}" for shape in shapes)
    prints = "".join(f'printf("%lld ", c->{field}); ' for field in fields)
    kb.write(
        "ask.c",
        f"""#include <stdio.h>
#include "tuned.h"
static const long long s[][{len(shapes[0])}] = {{{rows}}};
static void show(const {prefix}_config *c) {{ if (c) {{ {prints}}} puts(""); }}
int main(void) {{
    for (int i = 0; i < {len(shapes)}; i++) {{
        show({prefix}_select({sizes}));
        show({prefix}_nearest({sizes}));
    }}
}}
""",
    )
    kb.run("cc", "-std=c99", *STRICT, "ask.c", "-o", "ask", "-lm")
    lines = kb.run(kb.dir / "ask").stdout.splitlines()
    configs = [dict(zip(fields, map(int, line.split()), strict=False)) or None for line in lines]
    return configs[::2], configs[1::2]

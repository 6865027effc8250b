"""The Results view says what was checked, and checks what it exports."""

import json

# A config takes about W units of time. The one with W=20 keeps its first answer.
KERNEL = """
#include <string.h>
void r(const float *x, float *y) { for (int i = 0; i < 999; i++) y[i] = 3 * x[i]; }
void k(const float *x, float *y, char *spare)
{
    static float kept[999];
    static int calls;
    for (volatile int i = 0; i < W * 20000; i++) {}
    if (W != 20 || !calls++)
        r(x, kept);
    memcpy(y, kept, sizeof kept);
}
"""
SPEC = """
name: scale
file: k.c
params: {W: [0, 20, 200]}
problem: []
kernel:
  name: k
  args:
  - {name: x, type: f32, size: 999}
  - {name: y, type: f32, size: 999, role: out}
  - {name: spare, type: u8, size: 34000000, fill: 0}  # A small problem is fully checked.
  reference: {params: {W: 0}}
"""


def test_an_export_of_winners_checks_them_first(kb, tui):
    kb.write("k.c", KERNEL)
    kb("run", kb.write("s.yaml", SPEC).name, "--repeat", 3)
    screen = tui("1")
    screen.wait("3 right, 0 wrong · full check: 1 of 1 winner")
    screen.press("/")
    screen.type("W>0")
    screen.press("Enter", "b")
    screen.wait("winners")
    screen.press("x")
    screen.click("jsonl")
    screen.wait("Write to:")
    screen.press("Enter")
    screen.wait("Wrote 1 result", "2 right, 1 wrong")
    row = json.loads((kb.dir / "scale-results.jsonl").read_text())
    assert (row["params"]["W"], row["fully_checked"]) == (200, True)

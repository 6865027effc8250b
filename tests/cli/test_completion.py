"""The completion scripts, in real shells."""

import pytest

CASES = [
    ("kbench res", ["resume"]),
    ("kbench show --to", ["--top"]),
    ("kbench s.yaml --slu", ["--slurm", "--slurm-opts"]),
    ("kbench run --search r", ["random"]),
    ("kbench show --format t", ["table", "t4"]),
    ("kbench best --format t", ["table", "triton", "tuning-yaml"]),
    ("kbench-tui --sta", ["--start"]),
    ("kbench show --slu", []),
]
# Each driver sets the variables that its shell's line editor would set.
DRIVERS = {
    "bash": """. ./script; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        _kbench "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}" """,
    "zsh": """words=("$@") CURRENT=$# PREFIX=$@[-1]
        compadd() { shift; print -r -- ${(M)@:#$PREFIX*} }; () { . ./script }""",
}


@pytest.mark.parametrize("shell", DRIVERS)
def test_offers(kb, need, shell):
    kb.write("script", kb("--completion", shell).stdout)
    for line, offers in CASES:
        done = kb.run(need(shell), "-c", DRIVERS[shell], shell, *line.split())
        assert (done.stdout.split(), done.stderr) == (offers, ""), line

"""Start-up: `kbench mesh` on a small spec, against starting another small C program."""

from peers import KBENCH, Figure, median_ms

SPEC = """\
file: gemm.c
params:
- BM: [16, 32, 64]
  BN: "[2**i for i in range(4, 8)]"
  $M: [256, 512]
rules: [BM * BN <= 4096]
"""


def measure(folder):
    (folder / "gemm.yaml").write_text(SPEC)
    ours, theirs = median_ms([KBENCH, "mesh", "gemm.yaml"], ["sqlite3", "--version"], rounds=500)
    yield Figure("kbench mesh, 22 points", ours, "sqlite3 --version", theirs, limit=3)

"""Makes specs for the kernels of tests/mutations, and judges what the check says of them."""

import re
from dataclasses import dataclass, field
from pathlib import Path

SOURCES = Path(__file__).resolve().parent / "mutations"
TYPES = ("f32", "f16", "bf16")


def array(name, size, dtype="{DTYPE}", **keys):
    return {"name": name, "type": dtype, "size": size, **keys}


def output(name, size, dtype="{DTYPE}"):
    return array(name, size, dtype, role="out")


@dataclass
class Subject:
    """One kernel at one size and in one type. Its scalar arguments are the variant and `sizes`."""

    file: str
    dtype: str
    sizes: dict
    arrays: list
    defines: dict = field(default_factory=dict)
    keys: dict = field(default_factory=dict)

    def __str__(self):
        words = [self.file, self.dtype, self.keys.get("precision")]
        return "-".join(filter(None, [*words, self.defines.get("SQUARES") and "squares"]))

    def variants(self):
        """Returns the name of each variant by its number. Those from 100 up are bugs."""
        text = (SOURCES / self.file).read_text()
        is_f32 = self.dtype == "f32" and "precision" not in self.keys
        names = {}
        for group, first in [("Honest", 0), ("Bugs", 100), ("SmallBugs", 200)][: 2 + is_f32]:
            body = re.search(rf"enum {group} {{(.*?)}}", text, re.DOTALL)[1]
            names.update(enumerate(re.findall(r"[A-Z]\w+", body), first))
        return names

    def spec(self):
        name = Path(self.file).stem
        scalars = {"V": list(self.variants()), **self.sizes}
        args = [{"name": key.lower(), "type": "i32", "value": key} for key in scalars]
        kernel = {"name": name, "args": args + self.arrays, **self.keys}
        if self.file.endswith(".cl"):
            kernel["reference"] = {"file": str(SOURCES / "references.c"), "name": name}
        else:
            kernel["reference"] = {"name": "reference"}
        params = {"DTYPE": self.dtype, **self.defines}
        params.update({f"${key}": value for key, value in scalars.items()})
        return {
            "name": name,
            "file": str(SOURCES / self.file),
            "params": params,
            "problem": ["DTYPE", *self.defines, *scalars],
            "kernel": kernel,
        }

    def misjudged(self, rows):
        """Returns a line for each bug that passed, and for each honest variant that did not."""
        by_number = {row["params"]["V"]: row for row in rows}
        lines = []
        for number, name in self.variants().items():
            row = by_number[number]
            error = row.get("error") or ""
            if number < 100:
                is_right = row["status"] == "ok" and row["verified"]
            else:
                is_right = row["status"] in ("wrong", "run-failed")
                is_right = is_right and "reference failed" not in error
            if not is_right:
                lines.append(f"{self} {name}: {row['status']} {error}".strip())
        return lines


def gemm(dtype, out=None, fraction=23, **keys):
    arrays = [array("a", "M * K"), array("b", "K * N"), output("c", "M * N", "{OUT}")]
    defines = {"OUT": out or dtype, "FRACTION": fraction}
    return Subject("gemm.c", dtype, {"M": 17, "N": 18, "K": 528}, arrays, defines, keys)


def attention(dtype):
    arrays = [array("q", "32 * M"), array("keys", "32 * S"), array("values", "32 * S")]
    return Subject("attention.c", dtype, {"M": 4, "S": 1040}, [*arrays, output("out", "32 * M")])


def softmax(dtype):
    arrays = [array("x", "M * N"), output("y", "M * N")]
    return Subject("softmax.c", dtype, {"M": 12, "N": 1000}, arrays)


def norm(dtype):
    arrays = [array("x", "M * N"), array("gain", "N"), array("bias", "N"), output("y", "M * N")]
    return Subject("norm.c", dtype, {"M": 12, "N": 1000}, arrays)


def reduction(dtype, squares=0):
    arrays = [array("x", "N"), output("y", 1, "f32")]
    return Subject("reduction.c", dtype, {"N": 100003}, arrays, {"SQUARES": squares})


def scan(dtype):
    arrays = [array("x", "M * N"), output("y", "M * N")]
    launch = {"grid": ["M"], "block": [32]}
    return Subject("scan.cl", dtype, {"M": 4, "N": 2001}, arrays, keys=launch)


def stencil(dtype):
    arrays = [array("x", "M * N"), output("y", "M * N")]
    launch = {"grid": ["ceil_div(N, 8)", "ceil_div(M, 8)"], "block": [8, 8]}
    return Subject("stencil.cl", dtype, {"M": 61, "N": 83}, arrays, keys=launch)


def spmv(dtype):
    """The rows have 0, 12, 24 and 36 elements, in turn."""
    arrays = [
        array("rows", "M + 1", "i32", fill={"index": "i // 4 * 72 + 6 * (i % 4) * (i % 4 - 1)"}),
        array("columns", "18 * M", "i32", fill={"range": [0, "N"]}),
        array("a", "18 * M"),
        array("x", "N"),
        output("y", "M"),
    ]
    launch = {"grid": ["M"], "block": [8]}
    return Subject("spmv.cl", dtype, {"M": 200, "N": 300}, arrays, keys=launch)


KERNELS = (gemm, attention, softmax, norm, reduction, scan, stencil, spmv)
COARSE = [
    gemm("f32", fraction=10, precision="tf32"),
    gemm("f32", fraction=3, precision="f8e4m3"),
    gemm("f8e4m3", out="bf16"),
]
EVERY = [kernel(dtype) for kernel in KERNELS for dtype in TYPES]
EVERY += [reduction(dtype, squares=1) for dtype in TYPES] + COARSE
# These have every variant, and each type.
QUICK = [kernel("f32") for kernel in KERNELS]
QUICK += [attention("bf16"), softmax("f16"), norm("bf16"), reduction("bf16", squares=1), *COARSE]

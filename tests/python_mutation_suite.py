"""Makes specs for the Python kernels of tests/mutations, and judges what the check says of them."""

import ast
from dataclasses import dataclass

from mutation_suite import SOURCES


@dataclass
class Subject:
    """All the kernels of one file. They get their inputs from kbench, or make their own."""

    file: str
    is_given: bool

    def __str__(self):
        return f"{self.file}-{'given' if self.is_given else 'own'}"

    def variants(self):
        """Returns the names of the variants of each kernel."""
        prefixes = ("ok_", "bug_", "given_")[: 2 + self.is_given]
        tree = ast.parse((SOURCES / f"{self.file}.py").read_text())
        return {
            kernel.name: [each.name for each in kernel.body if each.name.startswith(prefixes)]
            for kernel in tree.body
            if isinstance(kernel, ast.ClassDef)
        }

    def spec(self):
        kernel = {"name": "own_kernel", "reference": {"name": "own_answer"}}
        if self.is_given:
            kernel = dict(name="kernel", inputs={"name": "inputs"}, reference={"name": "answer"})
        variants = self.variants().items()
        return {
            "file": str(SOURCES / "python_entry.py"),
            "params": [{"$FILE": self.file, "$KERNEL": k, "V": names} for k, names in variants],
            # Only a problem's winner is sure to get new values, so each variant is then a problem.
            "problem": ["FILE", "KERNEL", "V"][: 2 + self.is_given],
            "kernel": kernel,
        }

    def misjudged(self, rows):
        """Returns a line for each bug that passed, and for each honest variant that did not."""
        by_name = {(row["params"]["KERNEL"], row["params"]["V"]): row for row in rows}
        lines = []
        for kernel, names in self.variants().items():
            for name in names:
                row = by_name[kernel, name]
                error = row.get("error") or ""
                if name.startswith("ok_"):
                    is_right = row["status"] == "ok" and row["verified"]
                else:
                    is_right = row["status"] == "wrong" or "it wrote to" in error
                if not is_right:
                    lines.append(f"{self} {kernel}.{name}: {row['status']} {error}".strip())
        return lines


EVERY = [
    Subject(file, given) for file in ("numpy_kernels", "torch_kernels") for given in (True, False)
]

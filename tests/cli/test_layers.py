"""The structure that docs/architecture.md describes."""

import re
from collections import Counter

from harness import SOURCE_DIR

FOLDERS = re.findall(
    r"(?m)^\| `(src/[\w/]+|db|ui)` \|", (SOURCE_DIR / "docs/architecture.md").read_text()
)
ORDER = [folder.removeprefix("src/") for folder in FOLDERS]


def includes():
    """Each file, its folder, and a folder that it includes."""
    for folder, name in zip(FOLDERS, ORDER):
        for path in (SOURCE_DIR / folder).rglob("*.[ch]"):
            for included in re.findall(r'#include "((?:compat/)?\w+)/', path.read_text()):
                yield path, name, included


def test_every_folder_has_a_place():
    folders = [*SOURCE_DIR.glob("src/*"), *SOURCE_DIR.glob("src/compat/*")]
    assert {str(path.relative_to(SOURCE_DIR)) for path in folders if path.is_dir()} <= {
        *FOLDERS,
        "src/compat",
    }


def test_no_folder_includes_a_later_one():
    assert [
        (path, other) for path, own, other in includes() if ORDER.index(other) > ORDER.index(own)
    ] == []


def test_neither_front_end_includes_the_other():
    assert [path for path, own, other in includes() if {own, other} == {"cli", "ui"}] == []


def test_no_two_headers_define_one_type_name():
    names = Counter(
        name
        for folder in FOLDERS
        for path in (SOURCE_DIR / folder).rglob("*.h")
        for name in re.findall(r"(?m)^(?:typedef enum .*)?\} (\w+);", path.read_text())
    )
    assert len(names) > 100
    assert [name for name, count in names.items() if count > 1] == []


def test_nothing_changes_the_working_directory():
    """A run's folder is data. Only `bazel run` needs a change, before anything else happens."""
    calls = [
        str(path.relative_to(SOURCE_DIR))
        for folder in FOLDERS
        for path in (SOURCE_DIR / folder).rglob("*.c")
        if folder != "src/backends"  # An OpenCL compiler moves, in a process of its own.
        for _ in re.findall(r"\bf?chdir\(|\bg_chdir\(", path.read_text())
    ]
    # A library's worker only undoes what a benchmark did to its process.
    assert sorted(calls) == ["src/cli/main.c", "src/worker/library_main.c"]

"""Includes keep to the order of the folders in docs/architecture.md."""

import re

from harness import SOURCE_DIR


def test_no_folder_includes_a_later_one():
    table = (SOURCE_DIR / "docs/architecture.md").read_text()
    folders = re.findall(r"(?m)^\| `(src/\w+|db|ui)` \|", table)
    assert {f"src/{path.name}" for path in SOURCE_DIR.glob("src/*/") if path.is_dir()} <= {*folders}
    order = [folder.removeprefix("src/") for folder in folders]
    upward = [
        f"{folder}/{path.name} includes {included}"
        for place, folder in enumerate(folders)
        for path in (SOURCE_DIR / folder).glob("*.[ch]")
        for included in re.findall(r'#include "(\w+)/', path.read_text())
        if order.index(included) > place
    ]
    assert upward == []

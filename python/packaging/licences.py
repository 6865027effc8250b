"""Copies the licences of the libraries in a wheel from the packages that installed them."""

from __future__ import annotations

import re
import shutil
import subprocess
import sys
from pathlib import Path

COMMON = Path("/usr/share/common-licenses")


def ask(*words: str | Path) -> str:
    """Returns nothing if the package manager is absent or does not know the answer."""
    if not shutil.which(words[0]):
        return ""
    done = subprocess.run(words, capture_output=True, text=True)
    return "" if done.returncode else done.stdout.strip()


def from_dpkg(library: Path) -> tuple[str, list[Path]]:
    # A package may list under /lib what is found under /usr/lib.
    paths = [str(library), str(library).removeprefix("/usr")]
    owner = "".join(ask("dpkg-query", "--search", path) for path in paths).partition(": ")[0]
    notice = Path("/usr/share/doc", owner.partition(":")[0], "copyright")
    if not owner or not notice.is_file():
        return "", []
    cited = set(re.findall(rf"{COMMON}/([\w.-]*\w)", notice.read_text(errors="replace")))
    source = ask("dpkg-query", "--show", "--showformat=${source:Package} ${source:Version}", owner)
    return source, [notice, *(COMMON / name for name in cited)]


def from_rpm(library: Path) -> tuple[str, list[Path]]:
    source = ask("rpm", "--query", "--file", library, "--queryformat=%{SOURCERPM}")
    names = ask("rpm", "--query", "--file", library, "--licensefiles").splitlines()
    return source, [Path(name) for name in names]


def copy_licences(libraries: dict[str, Path], folder: Path) -> None:
    """Gives each library a folder, and lists the source packages in SOURCES."""
    lines = ["Each bundled library was built from this source package of the build system.\n"]
    for name, path in sorted(libraries.items()):
        source, files = from_dpkg(path.resolve())
        if not source:
            source, files = from_rpm(path.resolve())
        files = [file for file in files if file.is_file()]
        (folder / name).mkdir(parents=True)
        for file in files:
            shutil.copy(file, folder / name)
        if not files:
            warning = f"kbench: found no licence for {path}; add it before you publish the wheel"
            print(warning, file=sys.stderr)
        lines.append(f"{name}: {source or 'unknown'}")
    (folder / "SOURCES").write_text("\n".join(lines) + "\n")

"""The hooks by which pip builds kbench (PEP 517). They run Autotools in a temporary folder."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from make_wheel import metadata

HERE = Path(__file__).resolve().parent
SOURCE = HERE.parent.parent


def run(*words: str | Path, folder: Path) -> None:
    if not shutil.which(words[0]):
        sys.exit(f"kbench: {words[0]} is missing (Debian packages: autoconf automake make)")
    # The command has said what is wrong, and a traceback would only bury that.
    if subprocess.run(words, cwd=folder).returncode:
        sys.exit(f"kbench: {Path(words[0]).name} failed")


@contextmanager
def configured() -> Iterator[Path]:
    """Yields a build folder. A source that is configured in place allows no other."""
    if (SOURCE / "config.status").exists():
        yield SOURCE
        return
    if not (SOURCE / "configure").exists():
        run("autoreconf", "--install", folder=SOURCE)
    with tempfile.TemporaryDirectory() as name:
        # Autotools refuses a source whose path has a space, so the build reaches it by a link.
        Path(name, "source").symlink_to(SOURCE)
        folder = Path(name, "build")
        folder.mkdir()
        run("sh", "../source/configure", "--quiet", folder=folder)
        yield folder


def get_requires_for_build_wheel(config_settings: object = None) -> list[str]:
    return (HERE / "requirements.txt").read_text().split()


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    jobs = len(os.sched_getaffinity(0))
    with configured() as folder, tempfile.TemporaryDirectory() as out:
        settings = [f"WHEEL_INTERPRETER={sys.executable}", f"WHEEL_DIR={out}"]
        run("make", "-s", f"-j{jobs}", "wheel", *settings, folder=folder)
        (wheel,) = Path(out).iterdir()
        shutil.copy(wheel, wheel_directory)
        return wheel.name


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    with configured() as folder, tempfile.TemporaryDirectory() as out:
        run("make", "-s", "distdir", f"distdir={out}/tree", folder=folder)
        tree = Path(out, "tree")
        about = subprocess.check_output([tree / "configure", "--version"], text=True)
        version = about.splitlines()[0].split()[-1]
        (tree / "PKG-INFO").write_text(metadata(version))
        name = f"kbench-{version}.tar.gz"
        with tarfile.open(Path(sdist_directory, name), "w:gz") as archive:
            archive.add(tree, f"kbench-{version}")
        return name

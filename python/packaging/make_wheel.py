"""make_wheel.py PREFIX VERSION FOLDER turns what `make install` left in PREFIX into a wheel.

The prefix becomes the wheel's data, which pip puts beside the `bin` folder of whatever it installs
into. The programs therefore need no launcher, and find their libraries by a path that is relative
to themselves. auditwheel copies those libraries in under names of their own, so that a vendor's
driver or a user's kernel still finds the system's."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

from licences import copy_licences

# ui/terminal.c knows this folder too.
PRIVATE = "libexec/kbench"
TERMINALS = """ansi linux rxvt-unicode rxvt-unicode-256color screen screen-256color
    screen.xterm-256color tmux tmux-256color vt100 vt220 xterm xterm-256color""".split()
# auditwheel assumes that every system has these, but many a container has not.
ASSUMED = {"libglib-2.0.so.0", "libz.so.1"}
GLIBC = re.compile(r"(libc|libm|libdl|librt|libpthread)\.so|ld-linux")


def metadata(version: str) -> str:
    return (
        f"Metadata-Version: 2.1\nName: kbench\nVersion: {version}\n"
        "Summary: A workbench for tuning GPU and CPU kernels\nRequires-Python: >=3.9\n"
    )


def run(*words: str | Path) -> str:
    done = subprocess.run(words, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{done.stderr}kbench: {' '.join(map(str, words))} failed")
    return done.stdout


def find_libraries(programs: list[Path]) -> dict[str, Path]:
    """Returns the file of each library that the programs need, apart from glibc."""
    pairs = re.findall(r"^\t(\S+) => (/.*) \(0x", run("ldd", *programs), re.MULTILINE)
    return {name: Path(path) for name, path in pairs if not GLIBC.match(name)}


def rename_assumed(programs: list[Path], libraries: dict[str, Path], folder: Path) -> None:
    """Makes the programs need the assumed libraries under names that auditwheel will bundle."""
    for name in ASSUMED & libraries.keys():
        other = name.replace("lib", "libkbench-", 1)
        shutil.copy(libraries[name], folder / other)
        for program in programs:
            run("patchelf", "--replace-needed", name, other, program)
    os.environ["LD_LIBRARY_PATH"] = os.pathsep.join(
        filter(None, [str(folder), os.environ.get("LD_LIBRARY_PATH")])
    )


def add_terminfo(folder: Path) -> None:
    folder.mkdir(parents=True)
    with tempfile.NamedTemporaryFile("w") as source:
        for name in TERMINALS:
            # This system's database may lack some of them.
            subprocess.run(["infocmp", "-x", name], stdout=source, stderr=subprocess.DEVNULL)
        run("tic", "-x", "-o", folder, source.name)


def lay_out(prefix: Path, version: str, root: Path) -> Path:
    """Makes the wheel's tree in `root`, and returns the place of the prefix in it."""
    data = root / f"kbench-{version}.data/data"
    shutil.copytree(prefix, data)
    for module in (data / "share/kbench").iterdir():
        module.rename(root / module.name)
    add_terminfo(data / PRIVATE / "terminfo")
    info = root / f"kbench-{version}.dist-info"
    info.mkdir()
    (info / "METADATA").write_text(metadata(version))
    platform = sysconfig.get_platform().replace("-", "_")
    (info / "WHEEL").write_text(
        f"Wheel-Version: 1.0\nGenerator: kbench\nRoot-Is-Purelib: false\nTag: py3-none-{platform}\n"
    )
    return data


def make_wheel(prefix: Path, version: str, out: Path, work: Path) -> Path:
    root = work / "root"
    data = lay_out(prefix, version, root)
    programs = sorted((data / "bin").iterdir())
    libraries = find_libraries(programs)
    copy_licences(libraries, root / f"kbench-{version}.dist-info/licenses")
    rename_assumed(programs, libraries, work)
    run(sys.executable, "-m", "wheel", "pack", "--dest-dir", work, root)
    (plain,) = work.glob("*.whl")
    # auditwheel puts the project's name before this.
    place = f"--lib-sdir=-{version}.data/data/{PRIVATE}/lib"
    run(sys.executable, "-m", "auditwheel", "repair", place, "--wheel-dir", work / "out", plain)
    (wheel,) = (work / "out").iterdir()
    out.mkdir(parents=True, exist_ok=True)
    return Path(shutil.copy(wheel, out))


def main() -> None:
    prefix, version, out = sys.argv[1:]
    # patchelf is beside this Python, whose environment need not be active.
    os.environ["PATH"] = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
    with tempfile.TemporaryDirectory() as work:
        print(make_wheel(Path(prefix), version, Path(out), Path(work)))


if __name__ == "__main__":
    main()

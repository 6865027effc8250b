"""After random edits to a random project, a run gives what it would give with an empty cache.

BUILD_SEEDS=200 tries more projects.
"""

import os
import random

import pytest

HEADERS = ["a.h", "b.h", "c.h"]
FOLDERS = ["first", "second", "last"]
FLAGS = " ".join(f"-I{folder}" for folder in FOLDERS) + " @flags"
BUILDS = [
    f"build: [sh, -c, 'cc {FLAGS} -DP={{P}} src/*.c -o {{out}}']",
    "build: make P={P}\noutput: m",
]
MAKEFILE = f"""P = 9
CFLAGS = {FLAGS} -DP=$(P)
m: $(patsubst %.c,%.o,$(wildcard src/*.c))
\tcc $^ -o m
"""
MAIN = """int printf(const char *, ...);
int total = P + FLAG;
int main(void) { printf("Time: %d ms\\n", total); }
"""


class Project:
    def __init__(self, kb, seed):
        self.kb, self.random = kb, random.Random(seed)
        kb.write("p/Makefile", MAKEFILE)
        kb.write("p/src/main.c", MAIN)
        keys = "run: '{bin}'\nmeasure: lines\nparams: {P: [1, 2]}\nrace: false"
        kb.write("p/s.yaml", f"{BUILDS[seed % len(BUILDS)]}\n{keys}")
        for name in HEADERS:
            self.write_header("last", name)
        self.change_flags()
        self.write_source()

    def number(self):
        """All numbers are equally long, so that many edits keep a file's size."""
        return self.random.randrange(1000, 10000)

    def write(self, name, text):
        """Saves in place or through a link, and may keep the old date."""
        path = self.kb.dir / "p" / name
        old = path.stat() if path.exists() else None
        if self.random.random() < 0.3:
            target = self.kb.write(f"elsewhere/{self.number()}{self.number()}", text)
            path.parent.mkdir(exist_ok=True)
            path.unlink(missing_ok=True)
            path.symlink_to(target)
        else:
            self.kb.write(path, text)
        if old and self.random.random() < 0.5:
            os.utime(path, ns=(old.st_atime_ns, old.st_mtime_ns))

    def terms(self, headers):
        included = [name for name in headers if self.random.random() < 0.7]
        return f"+ {self.number()}\n" + "".join(f"#include <{name}>\n" for name in included)

    def write_header(self, folder=None, name=None):
        name = name or self.random.choice(HEADERS)
        later = HEADERS[HEADERS.index(name) + 1 :]
        self.write(f"{folder or self.random.choice(FOLDERS)}/{name}", self.terms(later))

    def write_source(self):
        start = "extern int total;\n__attribute__((constructor)) static void add(void) { total +=\n"
        self.write(f"src/{self.random.choice('xy')}.c", start + self.terms(HEADERS) + "; }\n")

    def change_flags(self):
        self.write("flags", f"-DFLAG={self.number()}")

    def remove_file(self):
        patterns = ["p/first/*", "p/second/*", "p/src/[xy].c"]
        paths = sorted(path for pattern in patterns for path in self.kb.dir.glob(pattern))
        if paths:
            self.random.choice(paths).unlink()

    def build_by_hand(self):
        self.kb.run("make", "-C", "p")

    def edit(self):
        others = [self.write_source, self.change_flags, self.remove_file, self.build_by_hand]
        self.random.choice([self.write_header] * 4 + others)()

    def times(self, *args):
        return sorted(row["time_ms"] for row in self.kb.rows("p/s.yaml", *args))


@pytest.mark.compilers
@pytest.mark.parametrize("seed", range(int(os.environ.get("BUILD_SEEDS", "4"))))
def test_a_cache_never_changes_a_result(kb, seed):
    project = Project(kb, seed)
    project.times()
    for step in range(5):
        project.edit()
        low, high = project.times("--cache-dir", f"empty{step}")
        assert high == low + 1
        assert project.times() == [low, high], f"step {step}"

"""Building with real compilers, and the cache."""

import pytest

SOURCE = """
#include <stdio.h>
#include "base.h"
#if A == 3
#error three will not do
#endif
int main(void) { printf("Time: %d ms\\n", BASE + A); return 0; }
"""
COUNTING_CC = '#!/bin/sh\ntest "$1" = --version || echo x >>"$COUNT"\nexec cc "$@"\n'


class Project:
    def __init__(self, kb, keys="", params="{A: [1, 2], $n: [1, 2]}", file="k.c"):
        self.kb = kb
        kb.write(file, SOURCE)
        kb.write("base.h", "#define BASE 10\n")
        kb.write("s.yaml", f"file: {file}\nparams: [{params}]\nmeasure: lines\n{keys}")
        kb.env.update(CC=str(kb.write("tools/mycc", COUNTING_CC)), COUNT=str(kb.db) + ".count")

    def run(self, *args, **options):
        """Returns the times in mesh order, and how often the compiler ran."""
        count = self.kb.write(self.kb.env["COUNT"], "")
        self.rows = sorted(self.kb.rows("s.yaml", *args, **options), key=lambda r: r["point"])
        return [r["time_ms"] for r in self.rows], count.read_text().count("x")


@pytest.mark.threads
def test_each_distinct_build_happens_once(kb):
    project = Project(kb)
    assert project.run() == ([11, 11, 12, 12], 2)
    assert project.run() == ([11, 11, 12, 12], 0)


@pytest.mark.parametrize("keys", ["", "build: tools/mycc {defines} {file} -o {out}"])
def test_what_rebuilds(kb, keys):
    project = Project(kb, keys, "{A: 1}")
    assert project.run() == ([11], 1)
    kb.write("base.h", "#define BASE 20\n")
    assert project.run() == ([21], 1)
    kb.write("k.c", SOURCE.replace("BASE + A", "BASE - A"))
    assert project.run() == ([19], 1)
    assert project.run(env={"CFLAGS": "-O1"}) == ([19], 1)
    assert project.run("--build-opts", "-O0") == ([19], 1)
    kb.write("tools/mycc", COUNTING_CC + "# a newer one\n")
    assert project.run() == ([19], 1)


@pytest.mark.parametrize("keys", ["", "build: tools/mycc {defines} {file} -o {out}"])
def test_what_does_not_rebuild(kb, keys):
    project = Project(kb, keys, "{A: 1}")
    project.run()
    kb.write("base.h", "#define BASE 20\n")
    project.run()
    kb.write("base.h", "#define BASE 10\n")
    kb.write("other.h", "unrelated")
    (kb.dir / "k.c").touch()
    assert project.run("--param", "$n:5", env={"SSH_TTY": "/dev/pts/9", "SHLVL": "7"}) == ([11], 0)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_specs_own_command_follows_headers(kb, need, compiler):
    need(compiler)
    project = Project(kb, f"build: {compiler} {{defines}} k.c -o {{out}}", "{A: 1}")
    assert project.run()[0] == [11]
    assert "k.c" not in kb("s.yaml", "-v").stderr
    kb.write("base.h", "#define BASE 20\n")
    assert project.run()[0] == [21]


def test_a_failed_build_is_a_result_and_is_remembered(kb):
    project = Project(kb, params="{A: [3, 4]}")
    for compilations in (2, 0):
        assert project.run() == ([None, 14], compilations)
        assert project.rows[0]["status"] == "build-failed"
        assert project.rows[0]["error"].startswith("k.c:5:2: error: #error three will not do")
        assert "#error three" in kb("show", "A=3", "--logs").stdout


def test_a_missing_header_is_not_remembered(kb):
    project = Project(kb, params="{A: 1}")
    (kb.dir / "base.h").unlink()
    assert project.run(status=1) == ([None], 1)
    kb.write("base.h", "#define BASE 10\n")
    assert project.run() == ([11], 1)


def test_a_damaged_binary_is_built_again(kb):
    project = Project(kb, params="{A: 1}")
    project.run()
    (binary,) = (kb.db.parent / "cache").glob("kbench/builds/*/*/bin/k")
    binary.write_bytes(b"")
    assert project.run() == ([11], 1)


def test_cxx_and_booleans(kb):
    assert Project(kb, params="{A: [false, true]}", file="k.cpp").run()[0] == [10, 11]


def test_make_builds_in_copies_of_the_folder(kb):
    project = Project(kb, "build: make A={A}\noutput: prog", "{A: [1, 2]}")
    kb.write("Makefile", "prog: k.c\n\t$(CC) -DA=$(A) k.c -o prog\n")
    kb.write("prog", "#!/bin/sh\necho 'Time: 99 ms'\n")
    assert project.run() == ([11, 12], 2)
    assert project.run() == ([11, 12], 0)
    kb.write("base.h", "#define BASE 20\n")
    assert project.run() == ([21, 22], 2)


def test_equal_binaries_are_warned_of(kb):
    Project(kb, "build: make B={A}\noutput: prog", "{A: [1, 2]}")
    kb.write("Makefile", "prog: k.c\n\t$(CC) -DA=1 k.c -o prog\n")
    assert "gave the same binary" in kb("s.yaml").stderr


def test_what_a_script_reads_counts(kb):
    project = Project(kb, "build: sh make.sh {out}", "{A: 1}")
    kb.write("make.sh", 'echo x >>"$COUNT"; cp part "$1"')
    kb.write("part", "#!/bin/sh\necho 'Time: 1 ms'\n")
    assert [project.run(), project.run()] == [([1], 1), ([1], 0)]
    kb.write("part", "#!/bin/sh\necho 'Time: 2 ms'\n")
    assert project.run() == ([2], 1)


def test_a_build_that_makes_nothing_fails(kb):
    project = Project(kb, "build: echo {out}", "{A: 1}")
    project.run(status=1)
    assert "did not make" in project.rows[0]["error"]


@pytest.mark.threads
def test_builds_never_overlap_a_cpu_measurement(kb):
    kb.write("bench", '#!/bin/sh\necho run >>"$LOG"; sleep 0.02; echo ran >>"$LOG"\n')
    kb.write("make.sh", 'echo make >>"$LOG"; sleep 0.0$2; cp bench "$1"; echo made >>"$LOG"')
    kb.write("s.yaml", "params: [{A: 'range(1, 9)'}]\nbuild: sh make.sh {out} {A}\nmeasure: wall")
    kb("s.yaml", "--num-cpu", "3", "--repeat", "1", env={"LOG": kb.dir / "log"})
    building, most, events = 0, 0, (kb.dir / "log").read_text().split()
    for event, following in zip(events, [*events[1:], None], strict=True):
        building += {"make": 1, "made": -1}.get(event, 0)
        most = max(most, building)
        assert event != "run" or (building, following) == (0, "ran")
    assert events.count("ran") == 8
    assert 1 < most <= 3
    assert "make" in events[events.index("run") :]


def test_a_new_header_that_hides_another_rebuilds(kb):
    project = Project(kb, params="{A: 1}")
    (kb.dir / "base.h").rename(kb.write("inc/base.h", ""))
    assert project.run("--build-opts=-Iinc") == ([11], 1)
    kb.write("base.h", "#define BASE 20\n")
    assert project.run("--build-opts=-Iinc") == ([21], 1)


@pytest.mark.parametrize(
    "keys", ["", """build: sh -c 'cc $0 {file} f.o -o {out}' {defines}""", "build: sh b.sh {out}"]
)
def test_what_is_linked_counts(kb, keys):
    project = Project(kb, keys, "{A: 1}")
    kb.write("base.h", "extern int BASE;")
    kb.write("b.sh", 'cc -DA=1 k.c -lf -o "$1"')
    for base in (10, 20):
        kb.write("f.c", f"int BASE = {base};")
        kb.run("sh", "-c", "cc -c f.c && ar rcs libf.a f.o")
        assert project.run(env={"LIBRARY_PATH": kb.dir, "LDLIBS": "-lf"})[0] == [base + 1]


def test_a_scripts_variables_count(kb):
    project = Project(kb, "build: sh b.sh {out}", "{B: 1}")
    kb.write("b.sh", '"$CC" -DA=$WANTED k.c -o "$1"')
    runs = [project.run(env={"WANTED": a}) for a in (1, 2, 2)]
    assert runs == [([11], 1), ([12], 1), ([12], 0)]


def test_a_scripts_own_failure_is_not_remembered(kb):
    project = Project(kb, "build: sh b.sh {out}", "{B: 1}")
    kb.write("b.sh", 'cc -DA=1 k.c -o "$1"; test -e up || { echo licence server down; exit 1; }')
    project.run(status=1)
    kb.write("up", "")
    assert project.run()[0] == [11]


@pytest.mark.parametrize("edited", ["k.c", "base.h"])
def test_an_edit_during_a_run_does_not_reach_it(kb, edited):
    Project(kb, f"""run: sh -c 'echo junk >>{edited}; exec "$0"' {{bin}}""", "{A: [1, 2]}")
    assert [row["time_ms"] for row in kb.rows("s.yaml", "--num-cpu", "1")] == [11, 12]


def test_a_compiler_that_cannot_start_is_not_the_points_fault(kb):
    kb.write("k.c", "int main(void) {}\n")
    kb.write("s.yaml", "file: k.c\nparams: [{A: 1}]\n")
    said = ""
    for files in range(12, 32):
        done = kb.run("sh", "-c", f"ulimit -n {files}; exec kbench s.yaml --build", status=None)
        said += done.stderr
        if done.returncode == 0:
            break
    assert "can be resumed: cannot start cc: Too many open files" in said
    assert "1 failed" not in said

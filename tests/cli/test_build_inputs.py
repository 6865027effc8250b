"""Ordinary ways to build. Each is cached while nothing changes, and follows an edit."""

import os
import socket
from dataclasses import dataclass, field

import pytest

pytestmark = pytest.mark.compilers

PRINT = 'int printf(const char *, ...);\nint main(void) { printf("Time: %d ms\\n", V); }\n'
MAIN = '#include "v.h"\n' + PRINT
CALLER = "int v(void);\n#define V v()\n" + PRINT
CALLEE = '#include "v.h"\nint v(void) { return V; }\n'
OPTIONAL = "#ifndef V\n#define V 1\n#endif\n" + PRINT
ONE, TWO = "#define V 1\n", "#define V 2\n"
EDIT = "sed -i s/1/2/ v.h"
KEEPING_DATE = "cp -p {0} ../old; sed s/1/2/ ../old >{0}; touch -r ../old {0}"
CC = "cc m.c -o {out}"
CMAKE = "cmake_minimum_required(VERSION 3.16)\nproject(m C)\n"
RULES = "m: m.o\n\tcc m.o -o m\n"


@dataclass
class Way:
    """The program prints 1, and then 2 once the shell has run `edit`."""

    build: str
    edit: str = EDIT
    files: dict = field(default_factory=dict)
    before: str = ""
    output: str = ""
    needs: str = "cc"


WAYS = {
    "response file": Way(
        "cc @opts m.c -o {out}", "echo -DV=2 >opts", {"opts": "", "m.c": OPTIONAL}
    ),
    "macro include": Way(
        "clang m.c -o {out}", files={"m.c": '#define H "v.h"\n#include H\n' + PRINT}, needs="clang"
    ),
    "forced include": Way("cc -include v.h m.c -o {out}", files={"m.c": PRINT}),
    "has_include": Way(
        CC,
        "cp two new.h",
        {"m.c": '#if __has_include("new.h")\n#include "new.h"\n#endif\n' + OPTIONAL},
    ),
    "incbin": Way(
        CC,
        "printf 2 >data",
        {
            "data": "1",
            "m.c": 'asm(".data; d: .incbin \\"data\\"; .text");\nextern char d;\n'
            "#define V d - '0'\n" + PRINT,
        },
    ),
    "static library": Way(
        "cc caller.c -L. -lv -o {out}",
        f"{EDIT}; cc -c v.c; ar rc libv.a v.o",
        before="cc -c v.c; ar rc libv.a v.o",
    ),
    "thin archive": Way(
        "cc caller.c libv.a -o {out}", f"{EDIT}; cc -c v.c", before="cc -c v.c; ar rcT libv.a v.o"
    ),
    "shared library hides a static one": Way(
        "cc caller.c -L. -lv -Wl,-rpath,$PWD -o {out}",
        f"{EDIT}; cc -shared -fPIC v.c -o libv.so",
        before="cc -c v.c; ar rc libv.a v.o",
    ),
    "linker script": Way(
        "cc caller.c link.ld -o {out}",
        "echo 'INPUT(b.o)' >link.ld",
        {"link.ld": "INPUT(a.o)"},
        f"cc -c v.c -o a.o; {EDIT}; cc -c v.c -o b.o",
    ),
    "precompiled header": Way(CC, "cc -x c-header two -o v.h.gch", before="cc v.h"),
    "precompiled header left for make": Way(
        "make", files={"Makefile": RULES}, before="cc v.h", output="m"
    ),
    "ccache": Way(
        "ccache cc -c m.c -o {out}.o && cc {out}.o -o {out}",
        KEEPING_DATE.format("v.h"),
        before="touch -d yesterday *; sleep 1; ccache cc -c m.c",
        needs="ccache",
    ),
    "ccache and a hidden header": Way(
        "ccache cc -Ia -Ib -c m.c -o {out}.o && cc {out}.o -o {out}",
        "cp two a/v.h",
        before="mkdir a b; mv v.h b; sleep 2",
        needs="ccache",
    ),
    "hidden header": Way(
        "cc -Ia -Ib m.c -o {out}", "mkdir a; cp two a/v.h", before="mkdir b; mv v.h b"
    ),
    "link to a header": Way(CC, "ln -sf two v.h", before="mv v.h one; ln -s one v.h"),
    "link to a folder": Way(
        "cc -Inow/../inc m.c -o {out}",
        "ln -sfn b/x now",
        before="mkdir -p a/x a/inc b/x b/inc; mv v.h a/inc; cp two b/inc/v.h; ln -s a/x now",
    ),
    "same size and date": Way(CC, KEEPING_DATE.format("v.h")),
    "generated header": Way(
        "python3 gen.py >{out}.h && cc -include {out}.h m.c -o {out}",
        "echo 'N = 2 ' >value.py",
        {"gen.py": "import value\nprint('#define V', value.N)", "value.py": "N = 1", "m.c": PRINT},
    ),
    "header generated in place": Way("cp one v.h && " + CC, "cp two one", {"one": ONE}),
    "wrapper script": Way(
        "./wrap m.c -o {out}",
        "echo F=-DV=2 >flags",
        {"wrap": '#!/bin/sh\n. ./flags\nexec cc $F "$@"\n', "flags": "", "m.c": OPTIONAL},
    ),
    "new program on the path": Way(
        "PATH=$PWD/tools:$PATH; " + CC,
        "mv tools/off tools/cc",
        {"tools/off": '#!/bin/sh\nexec gcc -DV=2 "$@"\n', "m.c": OPTIONAL},
    ),
    "pkg-config": Way(
        "cc $(PKG_CONFIG_PATH=pc pkg-config --cflags v) m.c -o {out}",
        "sed -i s/V=1/V=2/ pc/v.pc",
        {"pc/v.pc": "Name: v\nDescription: v\nVersion: 1\nCflags: -DV=1\n", "m.c": PRINT},
        needs="pkg-config",
    ),
    "wildcard": Way(
        "cc src/*.c -o {out}",
        f"{EDIT}; cp v.c v.h src",
        {"src/m.c": "__attribute__((weak)) int v(void) { return 1; }\n" + CALLER},
    ),
    "wildcard that matched nothing": Way(
        "cc $(cat *.txt) m.c -o {out}", "echo -DV=2 >flags.txt", {"m.c": OPTIONAL}
    ),
    "wildcard of make that matched nothing": Way(
        "make",
        "echo -DV=2 >flags.txt",
        {"m.c": OPTIONAL, "Makefile": "CFLAGS = $(addprefix @,$(wildcard *.txt))\n" + RULES},
        output="m",
    ),
    "wildcard for a whole folder": Way(
        "cc $(cat conf/*) m.c -o {out}",
        "echo -DV=2 >conf/b.txt",
        {"conf/a.cfg": "", "m.c": OPTIONAL},
    ),
    "removed file": Way(
        "cc $(test -e off || echo -DV=2) m.c -o {out}", "rm off", {"off": "", "m.c": OPTIONAL}
    ),
    "changed mode": Way(
        "cc $(test -x on && echo -DV=2) m.c -o {out}", "chmod +x on", {"on": "", "m.c": OPTIONAL}
    ),
    "tarball": Way(
        "mkdir {out}.d && tar xf s.tar -C {out}.d && cc {out}.d/m.c -o {out}",
        f"{EDIT}; tar cf s.tar m.c v.h",
        before="tar cf s.tar m.c v.h",
    ),
    "make with leftovers": Way("make", files={"Makefile": RULES}, before="make", output="m"),
    "make with an optional include": Way(
        "make -j2",
        "echo CFLAGS=-DV=2 >local.mk",
        {"Makefile": "-include local.mk\n" + RULES, "m.c": OPTIONAL},
        output="m",
    ),
    "recursive make with an archive": Way(
        "make",
        files={
            "Makefile": "m: lib/libv.a\n\tcc caller.c $< -o m\nlib/libv.a:\n\t$(MAKE) -C lib\n",
            "lib/Makefile": "libv.a:\n\tcc -c ../v.c -o impl.o\n\tar q $@ impl.o\n",
        },
        before="make",
        output="m",
    ),
    "script that skips what exists": Way(
        "test -e v.o || cc -c v.c; cc caller.c v.o -o m", before="cc -c v.c", output="m"
    ),
    "script that goes by dates": Way(
        "test impl.o -nt v.c || cc -c v.c -o impl.o; cc caller.c impl.o -o m",
        before="touch -d yesterday v.c; cc -c v.c -o impl.o",
        output="m",
    ),
    "make with a shared library": Way(
        "make",
        files={
            "Makefile": "m:\n\tcc -shared -fPIC v.c -o libv.so.1 -Wl,-soname,libv.so.1\n"
            "\tln -sf libv.so.1 libv.so\n\tcc caller.c -L. -lv -Wl,-rpath,$(CURDIR) -o m\n"
        },
        before="make",
        output="m",
    ),
    "ninja": Way(
        "ninja",
        files={"build.ninja": "rule cc\n command = cc $in -o $out\nbuild m: cc m.c\n"},
        before="ninja",
        output="m",
        needs="ninja",
    ),
    "meson": Way(
        "meson setup b && ninja -C b",
        files={"meson.build": "project('m', 'c')\nexecutable('m', 'm.c')\n"},
        output="b/m",
        needs="meson",
    ),
    "cmake with a glob": Way(
        "cmake -B b -G Ninja && cmake --build b",
        f"{EDIT}; cp v.c v.h src",
        {
            "CMakeLists.txt": CMAKE + "file(GLOB all src/*.c)\nadd_executable(m ${all})\n",
            "src/m.c": "__attribute__((weak)) int v(void) { return 1; }\n" + CALLER,
        },
        output="b/m",
        needs="cmake",
    ),
    "nvcc": Way(
        "nvcc -x cu -E v.h -Xcompiler -dM | grep -w V >{out}.h && cc -include {out}.h m.c -o {out}",
        files={"m.c": PRINT},
        needs="nvcc",
    ),
}


def write_project(kb, build, files=(), keys=""):
    usual = {"m.c": MAIN, "caller.c": CALLER, "v.c": CALLEE, "v.h": ONE, "two": TWO}
    for name, text in {**usual, **dict(files)}.items():
        kb.write(f"p/{name}", text)
    kb.write("p/s.yaml", f"build: [sh, -c, '{build}']\nrun: '{{bin}}'\nmeasure: lines\n{keys}")
    kb.env["CCACHE_DIR"] = str(kb.db.parent / "ccache")


def measure(kb, *args, **options):
    """Returns the time, and how many builds the cache then holds."""
    (row,) = kb.rows("p/s.yaml", *args, **options)
    return row["time_ms"], len(list(kb.db.parent.glob("cache/kbench/builds/*/*/record")))


@pytest.mark.parametrize("name", WAYS)
def test_a_way_to_build_follows_an_edit(kb, need, name):
    way = WAYS[name]
    need(way.needs)
    write_project(kb, way.build, way.files, way.output and f"output: {way.output}")
    kb.run("sh", "-ec", way.before, cwd=kb.dir / "p")
    assert measure(kb) == (1, 1)
    if way.output:
        kb.write("p/NOTES.md", "Try larger tiles.")
    assert measure(kb) == (1, 1)
    kb.run("sh", "-ec", way.edit, cwd=kb.dir / "p")
    assert measure(kb) == (2, 2)


@pytest.mark.parametrize(
    "build",
    [
        "make T={T} && cp m {out}",
        "echo \\#define V {T} >v.h; sleep 0.1; " + CC,
    ],
)
def test_builds_that_work_in_the_specs_folder_do_not_mix(kb, build):
    files = {"Makefile": "CFLAGS = -DV=$(T)\n" + RULES, "v.h": ""}
    write_project(kb, build, files, "params: {T: [1, 2, 3]}\nrace: false")
    kb.run("make", "-C", "p", "T=9")
    rows = kb.rows("p/s.yaml", "--num-cpu", "3")
    assert {row["params"]["T"]: row["time_ms"] for row in rows} == {1: 1, 2: 2, 3: 3}


@pytest.mark.parametrize("keys", ["", "output: m"])
def test_an_edit_during_a_build_is_not_lost(kb, keys):
    """The edit comes from outside the build, after the compiler has read the header."""
    pipe = kb.dir / "pipe"
    os.mkfifo(pipe)
    out = "m" if keys else "{out}"
    write_project(kb, f"cc m.c -o {out}; if grep -q 1 v.h; then cat {pipe}; fi", keys=keys)
    first = kb.start("p/s.yaml")
    with open(pipe, "w"):
        kb.write("p/v.h", TWO)
        pipe.unlink()
    first.communicate()
    assert measure(kb)[0] == 2


def test_every_variable_counts_except_those_of_a_login(kb):
    write_project(kb, "cc -DV=$(printenv ODD_NAME) m.c -o {out}", {"m.c": PRINT})
    assert measure(kb, env={"ODD_NAME": 1}) == (1, 1)
    assert measure(kb, env={"ODD_NAME": 1, "SSH_TTY": "/dev/pts/9", "SHLVL": 7}) == (1, 1)
    assert measure(kb, env={"ODD_NAME": 2}) == (2, 2)


def test_a_build_that_asks_a_server_serves_only_its_own_run(kb):
    ask = "import socket; socket.socket(socket.AF_UNIX).connect('server')"
    write_project(kb, "python3 ask.py && " + CC, {"ask.py": ask})
    with socket.socket(socket.AF_UNIX) as server:
        server.bind(str(kb.dir / "p/server"))
        server.listen()
        assert measure(kb) == (1, 1)
        assert "it talks to a server" in kb("show", "--logs").stdout
        assert measure(kb, "--cache-dir", kb.db.parent / "cache/kbench") == (1, 2)
        assert measure(kb, "-c") == (1, 2)


REFUSER = """
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>
int main(int argc, char **argv)
{
    struct sock_filter code[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
                                 BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, CALL, 0, 1),
                                 BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
                                 BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, code}) ||
           execvp(argv[1], argv + 1);
}
"""


@pytest.mark.parametrize("call", ["seccomp", "process_vm_readv"])
def test_a_container_that_forbids_observing_only_costs_builds(kb, call):
    kb.run("cc", f"-DCALL=SYS_{call}", kb.write("refuser.c", REFUSER), "-o", "refuser")
    write_project(kb, CC)

    def time(*args):
        kb.run("./refuser", "kbench", "p/s.yaml", *args)
        return kb.rows("show")[0]["time_ms"]

    assert time() == 1
    kb.write("p/v.h", TWO)
    assert time("-c") == 1
    assert time() == 2


def test_an_execution_is_not_observed(kb):
    status = "grep -E 'Seccomp|NoNewPrivs' /proc/self/status"
    write_project(kb, "cp probe {out}", {"probe": f"#!/bin/sh\n{status} >seen; echo Time: 1 ms"})
    measure(kb)
    assert (kb.dir / "p/seen").read_text() == kb.run("sh", "-c", status).stdout


@pytest.mark.parametrize("command", [["p/s.yaml"], ["-cc"], ["gc"]])
def test_a_folder_that_is_not_a_cache_is_left_alone(kb, command):
    write_project(kb, CC)
    kept = [kb.write(f"mine/{name}", "mine") for name in ("builds/a", "include/kbench.h")]
    assert "not a build cache" in kb(*command, "--cache-dir", "mine", status=2).stderr
    assert sorted(kb.dir.glob("mine/*/*")) == kept
    assert [path.read_text() for path in kept] == ["mine", "mine"]
    assert len(list(kb.dir.glob("mine/*"))) == 2


def test_only_what_running_needs_is_kept(kb):
    build = "head -c 2000000 /dev/zero >scratch.bin; cc -c m.c; cc m.o -o m"
    write_project(kb, build, {"weights.bin": "x" * 2000000}, "output: m")
    assert measure(kb) == (1, 1)
    kept = kb.db.parent.glob("cache/kbench/builds/*/*/tree/*")
    assert [path.name for path in kept if not path.is_symlink()] == ["m"]

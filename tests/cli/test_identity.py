"""A stored time is used again, or measured again, only for the very same program."""

import json
import shutil
import sqlite3
import sys
from contextlib import closing

import pytest

LINES = "measure: lines\nproblem: []\n"
PRINTS_F = '#include <stdio.h>\nint f(void);\nint main(void) { printf("Time: %d ms\\n", f()); }\n'
OPENS_F = """#include <dlfcn.h>
#include <stdio.h>
int main(void) {
    int (*f)(void) = dlsym(dlopen("lib/libf.so", RTLD_NOW), "f");
    printf("Time: %d ms\\n", f());
}
"""


def times(kb, *args, **options):
    return [row["time_ms"] for row in kb.rows(*args, **options)]


def reuse(kb, **options):
    [row] = kb.rows("run", "s.yaml", "--reuse", **options)
    return row["time_ms"], "reused" in row["flags"]


def make_library(kb, time, folder="lib"):
    kb.write(f"{folder}/f.c", f"int f(void) {{ return {time}; }}\n")
    kb.run("cc", "-shared", "-fPIC", f"{folder}/f.c", "-o", f"{folder}/libf.so")


def linked(kb):
    kb.write("main.c", PRINTS_F)
    build = f"cc {{file}} -o {{out}} -Llib -lf -Wl,-rpath,{kb.dir}/lib"
    return f"file: main.c\nbuild: {build}\nrun: '{{bin}}'\n"


def prebuilt(kb):
    kb.write("main.c", PRINTS_F)
    kb.run("cc", "main.c", "-o", "main", "-Llib", "-lf")
    return "run: ./main\nenv: {LD_LIBRARY_PATH: lib}\n"


def opened(kb):
    kb.write("main.c", OPENS_F)
    return "file: main.c\nbuild: cc {file} -o {out} -ldl\nrun: '{bin}'\n"


def through_ctypes(kb):
    kb.write("b.py", "import ctypes\nprint('Time:', ctypes.CDLL('lib/libf.so').f(), 'ms')\n")
    return "file: b.py\n"


@pytest.mark.parametrize("spec", [linked, prebuilt, opened, through_ctypes])
def test_a_rebuilt_library_is_another_program(kb, spec):
    make_library(kb, 10)
    kb.write("s.yaml", spec(kb) + LINES)
    assert [reuse(kb), reuse(kb)] == [(10, False), (10, True)]
    make_library(kb, 50)
    assert reuse(kb) == (50, False)
    assert "library differs: lib/libf.so" in kb("diff", 2, 3).stdout
    assert "libf.so has changed" in kb("diff", 2, 3, "--rerun", status=2).stderr
    assert "libf.so has changed" in kb("resume", 1, status=2).stderr
    make_library(kb, 10)
    assert reuse(kb) == (10, True)


@pytest.mark.parametrize(
    ("opens", "link", "target"),
    [
        ("../lib/libf.so", "lib/libf.so", "../{}/libf.so"),
        ("../work/libf.so", "work/libf.so", "../{}/libf.so"),
        ("../work/z/libf.so", "work/z", "{}"),
        ("../current/libf.so", "current", "work/{}"),
    ],
    ids=["outside", "one of several", "folder", "outside folder"],
)
def test_a_link_that_leads_elsewhere_is_another_program(kb, opens, link, target):
    for time in 10, 50:
        make_library(kb, time, f"work/v{time}")
        (kb.dir / f"v{time}").symlink_to(f"work/v{time}")
    (kb.dir / "lib").mkdir()
    for name in "a.so", "z.so":
        (kb.dir / "work" / name).symlink_to("v10/libf.so")
    kb.write("work/main.c", OPENS_F.replace("lib/libf.so", opens))
    kb.write("work/s.yaml", "file: main.c\nbuild: cc {file} -o {out} -ldl\nrun: '{bin}'\n" + LINES)
    for time in 10, 50:
        (kb.dir / link).unlink(missing_ok=True)
        (kb.dir / link).symlink_to(target.format(f"v{time}"))
        assert [reuse(kb, cwd=kb.dir / "work") for _ in range(2)] == [(time, False), (time, True)]


SCRIPTS = {
    "sourced": ("b.sh", '. ./t.sh; echo "Time: $T ms"', "t.sh", "T={}"),
    "called": ("b.sh", "sh sub/t.sh", "sub/t.sh", "echo Time: {} ms"),
    "absolute": ("b.sh", "sh {dir}/t.sh", "t.sh", "echo Time: {} ms"),
    "imported": ("b.py", "from pkg.t import T; print('Time:', T, 'ms')", "pkg/t.py", "T = {}"),
    "computed": ("b.py", "__import__('tu'[0])", "t.py", "print('Time: {} ms')"),
}


@pytest.mark.parametrize("way", SCRIPTS)
def test_an_old_script_is_measured_again_as_it_was(kb, way):
    main, text, part, template = SCRIPTS[way]
    kb.env.pop("PYTHONDONTWRITEBYTECODE", None)
    kb.write(main, text.format(dir=kb.dir) + "\n")
    kb.write("s.yaml", f"file: {main}\n" + LINES)
    for time in (1, 2):
        kb.write(part, template.format(time) + "\n")
        assert reuse(kb) == (time, False)
    assert f"script differs: {part}" in kb("diff", 1, 2).stdout
    patch = kb("diff", 1, 2, "--sources").stdout
    assert f"-{template.format(1)}\n+{template.format(2)}\n" in patch
    for name in (main, part):
        (kb.dir / name).unlink()
    [row] = kb.rows("diff", 1, 2, "--rerun", "--repeat", 2)
    assert (row["base_ms"], row["new_ms"]) == (1, 2)
    assert not (kb.dir / part).exists()


OUTSIDE = {
    "variable": ("b.sh", "python3 $OTHER/t.py"),
    "link": ("b.sh", "python3 link.py"),
    "computed": (
        "b.py",
        "import pathlib, sys\n"
        "sys.path.append(str(pathlib.Path(__file__).resolve().parent.with_name('other')))\n"
        "import t",
    ),
}


@pytest.mark.parametrize("way", OUTSIDE)
def test_a_script_outside_the_specs_folder_counts(kb, way):
    main, text = OUTSIDE[way]
    kb.env["OTHER"] = kb.dir / "other"
    kb.write(f"own/{main}", text + "\n")
    kb.write("own/s.yaml", f"file: {main}\n" + LINES)
    if way == "link":
        (kb.dir / "own/link.py").symlink_to("../other/t.py")
    for time in (1, 2):
        kb.write("other/t.py", f"print('Time: {time} ms')\n")
        assert reuse(kb, cwd=kb.dir / "own") == (time, False)
    assert kb.rows("diff", 1, 2, "--rerun", "--repeat", 2)[0]["ratio"] == 2


def test_a_script_that_was_missing_is_not_passed_over(kb):
    kb.write("b.sh", "T=1; [ -e t.sh ] && . ./t.sh; echo Time: $T ms\n")
    kb.write("s.yaml", "file: b.sh\n" + LINES)
    assert [reuse(kb), reuse(kb)] == [(1, False), (1, True)]
    kb.write("t.sh", "T=2\n")
    assert reuse(kb) == (2, False)


def test_an_old_python_kernel_is_measured_again_as_it_was(kb):
    kb.env["PYTHON"] = sys.executable
    log = kb.db.parent / "log"
    source = "import mark\ndef make():\n    print({}, mark.M, file=open({!r}, 'a'))\n"
    source += "    return lambda: 1\n"
    kb.write("s.yaml", "file: k.py\nkernel: {name: make}\n")
    for version in (1, 2):
        kb.write("k.py", source.format(version, str(log)))
        kb.write("mark.py", f"M = {version}\n")
        kb("run", "s.yaml", "--repeat", 2)
    kb.write("k.py", "raise SystemExit")
    (kb.dir / "mark.py").unlink()
    log.unlink()
    kb("diff", 1, 2, "--rerun", "--repeat", 2)
    assert set(log.read_text().splitlines()) == {"1 1", "2 2"}


@pytest.mark.parametrize("saved", ["b.sh", "t.sh"])
def test_a_save_does_not_reach_the_run(kb, wait_until, saved):
    wait = "[ $1 = 1 ] || { touch started; until [ -e go ]; do sleep 0.02; done; }"
    kb.write("b.sh", f'{wait}\n. ./t.sh\necho $1 >> made\necho "Time: $(($1 * T)) ms"\n')
    kb.write("t.sh", "T=10\n")
    kb.write("s.yaml", "run: sh b.sh {N}\nparams: {N: [1, 2, 3]}\n" + LINES)
    run = kb.start("run", "s.yaml", "--repeat", 1)
    wait_until((kb.dir / "started").exists)
    kb.write(saved, "T=7; echo Time: 7 ms; exit\n")
    kb.write("go", "")
    assert run.wait() == 0, run.communicate()
    assert times(kb, "show") == [10, 20, 30]
    assert (kb.dir / "made").read_text().endswith("3\n")


def test_changed_data_is_named_and_not_reused(kb):
    kb.write("s.yaml", "run: cat time.txt\n" + LINES)
    for time in (1, 2):
        kb.write("time.txt", f"Time: {time} ms\n")
        assert reuse(kb) == (time, False)
    assert "data differs: time.txt" in kb("diff", 1, 2).stdout
    assert "time.txt has changed" in kb("diff", 1, 2, "--rerun", status=2).stderr


def test_every_variable_counts_but_those_of_a_login(kb):
    kb.write("b.sh", 'echo "Time: $((100 / ${WIDTH:-1})) ms"\n')
    kb.write("s.yaml", "file: b.sh\n" + LINES)
    assert reuse(kb) == (100, False)
    assert reuse(kb, env={"SSH_TTY": "/dev/pts/9", "GITHUB_RUN_ID": 5}) == (100, True)
    assert reuse(kb, env={"WIDTH": 4}) == (25, False)
    assert "variable differs: WIDTH" in kb("diff", 1, 3).stdout
    assert "WIDTH is no longer set" in kb("diff", 1, 3, "--rerun", status=2).stderr
    assert "WIDTH" in kb("resume", 1, env={"WIDTH": 4}, status=2).stderr
    assert "variable differs" in kb("resume", 1, env={"UNREAD": 1}).stderr
    [row] = kb.rows("diff", 1, 3, "--rerun", "--repeat", 2, env={"WIDTH": 4})
    assert (row["base_ms"], row["new_ms"]) == (100, 25)


def test_another_version_of_a_package_is_named_and_not_reused(kb):
    site = kb.db.parent / "site"
    (site / "torch-2.4.0.dist-info").mkdir(parents=True)
    kb.env["PYTHONPATH"] = site
    kb.write("b.py", "print('Time: 1 ms')\n")
    kb.write("s.yaml", "file: b.py\n" + LINES)
    reuse(kb)
    (site / "torch-2.4.0.dist-info").rename(site / "torch-2.5.0.dist-info")
    assert reuse(kb) == (1, False)
    assert "torch differs: 2.4.0 -> 2.5.0" in kb("diff", 1, 2).stdout
    assert "torch 2.4.0" in kb("diff", 1, 2, "--rerun", status=2).stderr
    assert "began with the torch 2.4.0" in kb("resume", 1).stderr


def test_partitions_of_other_sources_do_not_join(kb):
    kb.write("a/b.sh", ". ./t.sh\n")
    kb.write("a/t.sh", "echo Time: 1 ms\n")
    kb.write("a/s.yaml", "file: b.sh\nparams: {N: [1, 2]}\n" + LINES)
    for copy in "bc":
        shutil.copytree(kb.dir / "a", kb.dir / copy)
    kb.write("b/t.sh", "echo Time: 2 ms\n")
    for folder, part in ("a0", "b1", "c1"):
        flags = ("--partition", f"{part}:2", "--db", "h.db")
        kb("run", "s.yaml", *flags, cwd=kb.dir / folder, env={"PLACE": folder})
    assert "another version of t.sh" in kb("import", "a/h.db", "b/h.db", status=2).stderr
    assert "PLACE" in kb("import", "a/h.db", "c/h.db").stderr
    assert times(kb, "show") == [1, 1]


def count_sources(kb):
    with closing(sqlite3.connect(kb.db)) as db:
        return db.execute("SELECT count(*) FROM sources").fetchone()[0]


def test_what_a_stranger_reads_in_a_shared_folder_is_no_input(kb, tmp_path_factory, wait_until):
    shared = tmp_path_factory.mktemp("shared")
    shared.chmod(0o1777)
    (shared / "other3.1-x.py").write_text("pass\n")
    kb.write("s.yaml", "file: b.sh\nparams: {$T: 1}\n" + LINES)
    kb.write("b.sh", f"until [ -e {shared}/go ]; do : >began; sleep 0.02; done; echo Time: 1 ms\n")
    child = kb.start("run", "s.yaml")
    wait_until((kb.dir / "began").exists)
    (shared / "other3.1-x.py").read_text()
    (shared / "go").mkdir()
    assert child.wait() == 0
    (shared / "other3.1-x.py").unlink()
    assert reuse(kb) == (1, True)


def test_sources_are_stored_once_and_trimmed(kb):
    kb.write("s.yaml", "file: b.sh\n" + LINES)
    for time in (1, 2, 2, 3):
        kb.write("b.sh", f"echo Time: {time} ms\n")
        kb("run", "s.yaml")
    kb("tag", 1, "kept")
    assert count_sources(kb) == 3
    assert "would free" in kb("gc", "--max-age", "0", "--dryrun").stdout
    assert count_sources(kb) == 3
    assert "in 2 sources" in kb("gc", "--max-age", "0").stdout
    assert "not kept" in kb("diff", 1, 2, "--rerun", status=2).stderr
    assert "the copy of run 2 is not kept" in kb("diff", 1, 2, "--sources").stdout
    assert kb.rows("diff", 1, 4, "--rerun", "--repeat", 2)[0]["ratio"] == 3


def test_a_kept_source_holds_no_secret_and_still_works(kb):
    kb.env["HF_TOKEN"] = "hf_FAKE1"
    kb.write("s.yaml", "file: b.py\n" + LINES)
    for time in (1, 2):
        text = f"print('Time:', {time} * len(API_KEY + 'hf_FAKE1'), 'ms')\n"
        kb.write("b.py", "API_KEY = 'sk-0123FAKE2'\n" + text)
        kb("run", "s.yaml")
    assert "FAKE" not in kb("diff", 1, 2, "--sources").stdout
    [row] = kb.rows("diff", 1, 2, "--rerun", "--repeat", 2)
    assert (row["base_ms"], row["new_ms"]) == (20, 40)
    for path in kb.db.parent.rglob("*"):
        assert not path.is_file() or b"FAKE" not in path.read_bytes(), path


@pytest.mark.parametrize(
    ("files", "added"),
    [
        ("a.txt more.conf", "more.conf"),
        ("a.txt conf/more", "conf/more"),
        ("*.txt", "b.txt"),
        ("in/*", "in/b.txt"),
    ],
)
def test_data_that_has_appeared_prevents_reuse(kb, files, added):
    kb.write("b.sh", f'echo "Time: $(cat {files} 2>/dev/null | wc -l) ms"; date >log\n')
    kb.write("s.yaml", "file: b.sh\n" + LINES)
    for name in ("a.txt", "in/a.txt"):
        kb.write(name, "x\n")
    assert reuse(kb) == (1, False)
    kb.write("in/NOTES.md" if "in/" not in files else "NOTES.md", "")
    assert reuse(kb) == (1, True)
    kb.write(added, "x\n")
    assert reuse(kb) == (2, False)


def test_json_lists_what_differs(kb):
    kb.write("s.yaml", "file: b.sh\n" + LINES)
    for time in (1, 2):
        kb.write("b.sh", f"echo Time: {time} ms\n")
        kb("run", "s.yaml", env={"WIDTH": time})
    differences = json.loads(kb("diff", 1, 2, "--format", "json").stdout)["differences"]
    assert {"what": "script", "names": ["b.sh"]} in differences
    assert {"what": "variable", "names": ["WIDTH"]} in differences


def test_a_file_that_was_only_tested_for_counts(kb):
    kb.write("b.sh", "if [ -e fast ]; then echo Time: 1 ms; else echo Time: 5 ms; fi\n")
    kb.write("s.yaml", LINES + "run: sh b.sh\n")
    flag = kb.write("fast", "")
    assert [reuse(kb), reuse(kb)] == [(1, False), (1, True)]
    flag.unlink()
    assert reuse(kb) == (5, False)

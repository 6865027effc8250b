"""Bare kernels on the CPU: built by the real compiler, then checked and timed in a worker."""

import json
import os
import re
import signal
import sqlite3
import struct
from contextlib import closing

import pytest
from harness import SOURCE_DIR

N = {"name": "n", "type": "i32", "value": "N"}
X = {"name": "x", "type": "f32", "size": "N"}
Y = {"name": "y", "type": "f32", "size": "N", "role": "out"}
HEADERS = "".join(
    f"#include <{name}.h>\n"
    for name in ("math", "pthread", "stdint", "stdio", "stdlib", "string", "unistd")
)
SIGNATURE = "(int n, float *x, float *y)"
DOUBLE = "for (int i = 0; i < n; i++) y[i] = 2 * x[i];"
NOTE = 'FILE *f = fopen(getenv("NOTES"), "a"); fprintf(f, {}); fclose(f);'


def write(kb, body, reference=DOUBLE, params=None, signature=SIGNATURE, **kernel):
    """Writes k.yaml for a kernel with that body. `reference` is a function's body, or None."""
    params = {**(params or {}), "$N": (params or {}).get("$N", 100)}
    kb.env["NOTES"] = str(kb.dir / "notes")
    kb.write("k.c", f"{HEADERS}void k{signature} {{ {body} }}\n")
    kernel = {"name": "k", "args": [N, X, Y], **kernel}
    if isinstance(reference, str):
        kb.write("ref.c", f"{HEADERS}void ref{signature} {{ {reference} }}\n")
        reference = {"file": "ref.c", "name": "ref"}
    spec = {"name": "k", "file": "k.c", "params": [params]}
    spec.update(problem=["N"], kernel={**kernel, "reference": reference})
    kb.write("k.yaml", json.dumps(spec, indent=1))


def run(kb, *flags):
    """Returns the rows in order of V."""
    done = kb("run", "k.yaml", *flags, status=None)
    assert done.returncode in (0, 1), done.stderr
    return sorted(kb.rows("show"), key=lambda row: row["params"].get("V", 0))


def variants(kb, *bodies, flags=(), **options):
    cases = "".join(f"if (V == {v}) {{ {body} }}\n" for v, body in enumerate(bodies))
    write(kb, cases, params={"V": list(range(len(bodies)))}, **options)
    return run(kb, *flags)


def statuses(rows):
    return [row["status"] for row in rows]


def notes(kb):
    return (kb.dir / "notes").read_text().split()


def npy(code, shape, data, fortran=False):
    header = f"{{'descr': '{code}', 'fortran_order': {fortran}, 'shape': {shape}, }}\n".encode()
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + data


@pytest.mark.threads
def test_only_right_answers_are_timed(kb):
    rows = variants(
        kb,
        DOUBLE,
        DOUBLE.replace("i < n", "i < n - 1"),
        DOUBLE + "y[7] = y[9] = 50; memset(x, 0, 4 * n);",
        DOUBLE + "y[3] = NAN;",
        DOUBLE,
    )
    assert statuses(rows) == ["ok", "wrong", "wrong", "wrong", "ok"]
    assert rows[0]["verified"] is True
    assert 0 < rows[0]["time_ms"] < 1
    assert rows[1]["error"].startswith("y[99] is nan (never set), expected ")
    assert re.fullmatch(r"y\[7\] is 50, expected \S+; 2 of 100 elements differ", rows[2]["error"])
    assert rows[3]["error"].startswith("y[3] is nan, expected ")


@pytest.mark.threads
def test_only_the_guilty_config_is_blamed(kb):
    kb.env["ASAN_OPTIONS"] += ":handle_segv=0"
    kb.env["TSAN_OPTIONS"] += ":handle_segv=0"
    kb.env["UBSAN_OPTIONS"] += ":handle_segv=0"
    faults = ["y[n + 2000] = 1;", "y[n] = 1;", "exit(0);", "for (;;) pause();"]
    rows = variants(kb, DOUBLE, *(DOUBLE + f for f in faults), DOUBLE, flags=["--timeout-secs=1"])
    assert statuses(rows) == ["ok", "run-failed", "run-failed", "run-failed", "timeout", "ok"]
    assert "Segmentation fault" in rows[1]["error"]
    assert "y[100], past the end" in rows[2]["error"]


def test_a_leak_does_not_pile_up(kb):
    leak = "static int calls; volatile char *p = malloc(8 << 20);"
    leak += "for (int i = 0; i < 8 << 20; i += 4096) p[i] = 1;"
    write(kb, leak + NOTE.format('"%d ", ++calls'), None, {"$V": list(range(40))})
    assert statuses(run(kb, "--repeat=1")) == ["ok"] * 40
    assert 2 < max(map(int, notes(kb))) < 30


def test_without_a_reference_results_are_unchecked(kb):
    write(kb, DOUBLE, None, cache="cold")
    [row] = run(kb, "--repeat=2")
    assert (row["status"], row["verified"]) == ("ok", False)


def test_a_sum_may_be_reordered_but_not_shortened(kb):
    dot = "float s = 0; for ({}) s += x[i] * x[(i + j) % n]; y[j] = s;"
    loops = ["int i = 0; i < n; i++", "int i = n - 1; i >= 0; i--", "int i = 1; i < n; i++"]
    forward, backward, short = (f"for (int j = 0; j < n; j++) {{{dot.format(x)}}}" for x in loops)
    write(kb, f"if (V) {{{short}}} else {{{backward}}}", forward, {"$N": 1024, "V": [0, 1]})
    assert statuses(run(kb, "--repeat=1")) == ["ok", "wrong"]


def test_a_tolerance_can_be_given(kb):
    off = [DOUBLE + f"y[0] *= {factor};" for factor in (1.01, 1.2)]
    assert statuses(variants(kb, *off, tolerance={"rtol": 0.05, "atol": 0})) == ["ok", "wrong"]


def test_every_type_is_filled_poisoned_and_checked(kb):
    # The bits of 3 in each type.
    types = {f"{kind}{bits}": 3 for kind in "iu" for bits in (8, 16, 32, 64)}
    types.update(f16=0x4200, bf16=0x4040, f32=0x40400000, f64=0x4008000000000000)
    args, words, copies = [{**N, "value": "V"}], ["int v"], []
    for i, (name, three) in enumerate(types.items()):
        array = {"type": name, "size": 2}
        args += [{"name": f"x{name}", "fill": 3, **array}, {"name": name, "role": "out", **array}]
        words += [f"void *x{name}", f"void *{name}"]
        size = int(name.lstrip("iubf")) // 8
        copies += [(i, name, size, three)]
    signature = f"({', '.join(words)})"
    body = "".join(f"memcpy({t}, x{t}, v == {i} ? {s} : 2 * {s});" for i, t, s, _ in copies)
    reference = "".join(
        f"*(uint{8 * s}_t *){t} = ((uint{8 * s}_t *){t})[1] = {three};" for _, t, s, three in copies
    )
    write(kb, body, reference, {"$V": list(range(13))}, signature, args=args)
    *wrong, right = run(kb)
    assert right["status"] == "ok"
    for name, row in zip(types, wrong, strict=True):
        assert re.match(rf"{name}\[1\] is \S+ \(never set\), expected 3; 1 of 2", row["error"])


def test_inout_is_restored_for_every_sample(kb):
    body = "if (y[0] != 5) abort(); y[0] += x[0]; usleep(50);"
    write(kb, body, body, {"$V": [0, 1]}, args=[N, X, {**Y, "role": "inout", "fill": 5}])
    assert statuses(run(kb)) == ["ok", "ok"]


def test_a_reference_that_sets_nothing_proves_nothing(kb):
    add = DOUBLE.replace("y[i] =", "y[i] +=")
    write(kb, add, add)
    assert "role: inout" in run(kb)[0]["error"]


def test_the_reference_runs_once_an_input_set_though_workers_die(kb):
    params = {"V": [0, 1, 2, 3], "$N": [100, 200]}
    note = NOTE.format('"%d:%a:%a ", n, x[0], x[5]')
    write(kb, "if (V % 2) _exit(1);" + DOUBLE, DOUBLE + note, params)
    assert statuses(run(kb)) == ["ok", "ok", "run-failed", "run-failed"] * 2
    assert len(set(notes(kb))) == len(notes(kb)) > 10


def test_a_config_can_be_the_reference(kb):
    for v, expected in enumerate((["ok", "wrong"], ["wrong", "ok"])):
        options = {"reference": {"params": {"V": v}}, "flags": ["--reuse"]}
        assert statuses(variants(kb, DOUBLE + "y[0]++;", DOUBLE, **options)) == expected


def test_a_template_is_instantiated(kb):
    write(kb, "", params={"V": [2, 3]}, name="k<float, V>")
    kb.write("k.yaml", (kb.dir / "k.yaml").read_text().replace('"k.c"', '"k.cpp"'))
    body = DOUBLE.replace("2 *", "F *")
    kb.write("k.cpp", f"template <class T, int F> void k(int n, const T *x, T *y) {{ {body} }}")
    assert statuses(run(kb)) == ["ok", "wrong"]


@pytest.mark.parametrize("args", [[N, X], [X, N, Y], [N, {**X, "type": "f64"}, Y]])
def test_arguments_that_do_not_fit_are_refused(kb, args):
    write(kb, DOUBLE, None, args=args)
    [row] = run(kb)
    assert row["status"] == "build-failed"
    assert "argument" in row["error"]


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="it needs two cores")
def test_threads_are_not_confined_to_one_core(kb):
    count = "cpu_set_t s; sched_getaffinity(0, sizeof s, &s);" + NOTE.format('"%d ", CPU_COUNT(&s)')
    threads = "pthread_t t; pthread_create(&t, 0, (void *)getpid, 0); pthread_join(t, 0);"
    for body, cores in ((count, 1), (threads + count, len(os.sched_getaffinity(0)))):
        write(kb, body, None, options="-D_GNU_SOURCE -pthread")
        assert statuses(run(kb)) == ["ok"]
        assert int(notes(kb)[-1]) == cores


@pytest.mark.parametrize(("code", "letter"), [("<f4", "f"), ("<f2", "e"), ("<i8", "q")])
def test_inputs_come_from_npy_files(kb, code, letter):
    kb.write("x.npy", npy(code, (2, 50), struct.pack(f"<100{letter}", *range(-50, 50))))
    reference = "for (int i = 0; i < n; i++) y[i] = 2 * (i - 50);"
    write(kb, DOUBLE, reference, {"$N": [100, 101]}, args=[N, {**X, "fill": "x.npy"}, Y])
    fitting, other = sorted(run(kb), key=lambda row: row["params"]["N"])
    assert fitting["status"] == "ok"
    assert "x.npy has 100 elements" in other["error"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"1, 2, 3, 4, 5, 6", "not a .npy file"),
        (npy("<f4", (100,), bytes(40)), "holds 10 elements"),
        (npy(">f4", (100,), bytes(400)), "little-endian"),
        (npy("<f4", (2, 50), bytes(400), fortran=True), "Fortran order"),
    ],
    ids=["text", "short", "big-endian", "fortran"],
)
def test_a_bad_npy_file_is_refused_before_the_run(kb, content, cause):
    kb.write("x.npy", content)
    write(kb, DOUBLE, args=[N, {**X, "fill": "x.npy"}, Y])
    assert re.search(rf"k\.yaml:\d+.*x\.npy.*{cause}", kb("run", "k.yaml", status=2).stderr)


@pytest.mark.parametrize(
    ("kernel", "cause"),
    [
        ({"args": [N, X]}, "no argument with `role: out`"),
        ({"args": [N, {**X, "type": "f33"}, Y]}, "f33"),
        ({"args": [N, {**X, "size": "Q"}, Y]}, "Q"),
        ({"args": [N, {**X, "value": 1}, Y]}, "either a `value`"),
        ({"grid": [1]}, "takes no grid"),
        ({"reference": {"params": {"Q": 1}}}, "no parameter is named Q"),
        ({"reference": "oops;"}, "the reference does not build"),
    ],
)
def test_a_fault_in_the_spec_is_named(kb, kernel, cause):
    write(kb, DOUBLE, **kernel)
    assert re.search(rf"k\.yaml:\d+.*{cause}", kb("run", "k.yaml", status=2).stderr)


def test_results_are_reused_only_while_nothing_has_changed(kb):
    def launches(reference=DOUBLE, first=0):
        kb.write("notes", "")
        kb.write("x.npy", npy("<f4", (100,), struct.pack("<100f", first, *range(99))))
        write(kb, DOUBLE + NOTE.format('"k "'), reference, args=[N, {**X, "fill": "x.npy"}, Y])
        return statuses(run(kb, "--reuse")), bool(notes(kb))

    assert launches() == (["ok"], True)
    assert launches() == (["ok"], False)
    assert launches(first=1) == (["ok"], True)
    assert launches(DOUBLE + "y[0]++;") == (["wrong"], True)


def test_a_run_resumes_where_it_was_stopped(kb, wait_until):
    body = NOTE.format('"%d ", V') + 'while (V == 1 && access(getenv("GATE"), F_OK)) usleep(999);'
    write(kb, body + DOUBLE, params={"V": [0, 1]})
    kb.env["GATE"] = str(kb.dir / "gate")
    kb.write("notes", "")
    engine = kb.start("run", "k.yaml", "--num-cpu=1", "--repeat=3")
    wait_until(lambda: "1" in notes(kb))
    engine.send_signal(signal.SIGINT)
    assert engine.wait(30) == 130
    kb.write("notes", "")
    kb.write("gate", "")
    kb("resume")
    assert statuses(kb.rows("show")) == ["ok", "ok"]
    assert [len(row["samples_ms"]) for row in kb.rows("show")] == [3, 3]
    with closing(sqlite3.connect(kb.db)) as db:
        assert db.execute("SELECT count(*) FROM attempts WHERE phase = 'sample'").fetchone() == (6,)


def test_the_stencil_example_is_right(kb):
    kb("run", SOURCE_DIR / "examples/stencil/stencil.yaml", "--filter=N=250", "--filter=WIDTH=32")
    assert [(row["status"], row["verified"]) for row in kb.rows("show")] == [("ok", True)] * 3


def test_reuse_sees_a_header_that_only_the_reference_includes(kb):
    write(kb, DOUBLE, reference='\n#include "body.h"\n')
    for body, status in (DOUBLE, "ok"), (DOUBLE.replace("2", "3"), "wrong"):
        kb.write("body.h", body)
        assert kb.rows("k.yaml", "--reuse", status=None)[0]["status"] == status


def test_a_kernel_races_unless_its_samples_are_counted(kb):
    rows = variants(kb, DOUBLE, DOUBLE, DOUBLE + "usleep(2000);")
    assert [row["stage"] for row in rows] == ["finalist", "finalist", "eliminated"]
    assert all(row["verified"] for row in rows)
    counted = run(kb, "--repeat", 2)
    assert [(row["stage"], len(row["samples_ms"])) for row in counted] == [("measured", 2)] * 3


@pytest.mark.parametrize("reference", [DOUBLE, {"params": {"V": 9}}])
def test_what_is_built_elsewhere_runs_and_is_checked_without_a_compiler(kb, reference):
    body = DOUBLE + "y[0] += V == 1;"
    write(kb, body, reference, {"V": [0, 1]})
    kb("k.yaml", "--build", "--cache-dir", "built")
    kb.env["CC"] = "no-such-compiler"
    assert statuses(run(kb, "--run-only", "--cache-dir", "built")) == ["ok", "wrong"]
    for change in {"options": "-DMORE"}, {"args": [N, X | {"type": "f64"}, Y]}:
        write(kb, body, reference, {"V": [0, 1]}, **change)
        assert "has no build" in kb("k.yaml", "--run-only", "--cache-dir", "built", status=2).stderr


def test_a_kernel_for_the_cpu_takes_no_other_device(kb):
    write(kb, DOUBLE)
    assert "back end is the CPU" in kb("k.yaml", "--device", "opencl:0", status=2).stderr


@pytest.mark.parametrize("flags", [[], ["--repeat=1"]])
def test_a_kernel_that_is_right_only_once_is_wrong(kb, flags):
    once = "static int calls; if (calls++) return;" + DOUBLE
    slow = "usleep(2000);"
    rows = variants(kb, DOUBLE, once, slow + once, slow + DOUBLE + "x[0] = 9;", flags=flags)
    assert statuses(rows) == ["ok", "wrong", "wrong", "wrong"]
    assert "it changed its input x[0]" in rows[3]["error"]
    assert "when it was timed: y[0] is nan (never set)" in rows[1]["error"]


def test_a_kernel_that_exits_is_said_to(kb):
    assert variants(kb, "exit(0);")[0]["error"] == "it ended its worker with exit status 0"


def test_a_folder_may_be_named_by_any_bytes(kb):
    folder = os.fsdecode(b'caf\xe9 "\\')
    kb.write("x.npy", npy("<f4", (100,), bytes(400)))
    write(kb, DOUBLE, args=[N, X | {"fill": "x.npy"}, Y])
    kb.write("p.py", "def k():\n    return lambda: 1\n")
    kb.write("p.yaml", "file: p.py\nparams: [{V: 1}]\nkernel: {name: k}\n")
    for path in list(kb.dir.iterdir()):
        kb.write(f"{folder}/{path.name}", path.read_bytes())
    for spec in "k.yaml", "p.yaml":
        assert statuses(kb.rows(f"{folder}/{spec}", "--cache-dir", f"{folder}/c")) == ["ok"]


def test_a_spike_in_a_kernels_first_sample_does_not_eliminate(kb):
    """A kernel's second launch is its first sample. An earlier config warms up the device."""
    spike = "static int calls; usleep(++calls == 2 ? 400000 : 2000);"
    bodies = [*["usleep(30000);"] * 3, "usleep(400000);", spike]
    rows = variants(kb, *bodies, reference=None, flags=["--race", "--seed=1", "--num-cpu=1"])
    assert (rows[4]["rank"], rows[4]["stage"]) == (1, "finalist")
    assert rows[3]["stage"] == "eliminated"

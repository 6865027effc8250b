"""The rules of the check, and the spec's keys for inputs, references and tolerances."""

import io
import json
import struct
import zipfile
from pathlib import Path

import pytest
from test_kernel_cpu import DOUBLE, NOTE, N, X, Y, notes, npy, run, statuses, variants, write

ONCE = ["--repeat=1"]
EACH = "for (int i = 0; i < n; i++)"


def npz(compression=zipfile.ZIP_STORED, **arrays):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", compression) as archive:
        for name, values in arrays.items():
            data = struct.pack(f"<{len(values)}f", *values)
            archive.writestr(f"{name}.npy", npy("<f4", (len(values),), data))
    return file.getvalue()


@pytest.mark.parametrize(
    ("fill", "holds", "varies"),
    [
        ({"uniform": [2, 3]}, "x[i] >= 2 && x[i] <= 3", True),
        ({"normal": [50, 1]}, "fabs(x[i] - 50) < 6", True),
        ({"range": [-2, "N"]}, "x[i] == (int)x[i] && x[i] >= -2 && x[i] < n", True),
        ({"index": "8 * i + N"}, "x[i] == 8 * i + n", False),
        (list(range(100)), "x[i] == i", False),
    ],
    ids=["uniform", "normal", "range", "index", "list"],
)
def test_a_fill_holds_on_every_input_set(kb, fill, holds, varies):
    body = f"{EACH} if (!({holds})) abort();" + NOTE.format('"%a ", x[1] + x[2]') + DOUBLE
    write(kb, body, args=[N, {**X, "fill": fill}, Y])
    [row] = run(kb, *ONCE)
    assert (row["status"], row["verified"]) == ("ok", True)
    assert (len(set(notes(kb))) > 1) == varies


def test_a_type_may_follow_a_parameter(kb):
    args = [N, {**X, "type": "{T}"}, {**Y, "type": "{T}"}]
    params = {"$T": ["bool", "f8e4m3", "f8e5m2"], "LESS": [0, 1]}
    signature = "(int n, uint8_t *x, uint8_t *y)"
    write(kb, "memcpy(y, x, n - LESS);", "memcpy(y, x, n);", params, signature, args=args)
    outcomes = [(row["params"]["LESS"], row["status"], row["verified"]) for row in run(kb, *ONCE)]
    assert sorted(outcomes, key=str) == [(0, "ok", True)] * 3 + [(1, "wrong", None)] * 3


@pytest.mark.parametrize("kind", ["u32", "i32"])
def test_every_field_of_packed_integers_counts(kb, kind):
    def product(field):
        term = f"(((int)(w[8 * i + j / 8] >> 4 * ({field}) & 15)) - 8) * x[j]"
        return f"{EACH} {{ y[i] = 0; for (int j = 0; j < 64; j++) y[i] += {term}; }}"

    right, swapped, repeated = (
        product(field) for field in ("j % 8", "j % 8 ^ j % 8 / 4", "j % 8 == 7 ? 6 : j % 8")
    )
    args = [N, {"name": "w", "type": kind, "size": "8 * N"}, X, Y]
    signature = f"(int n, {'u' * (kind == 'u32')}int32_t *w, float *x, float *y)"
    options = {"reference": right, "signature": signature, "args": args, "flags": ONCE}
    rows = variants(kb, right, swapped, repeated, **options)
    assert statuses(rows) == ["ok", "wrong", "wrong"]
    assert "on integers that use every bit" in rows[1]["error"]


@pytest.mark.parametrize(
    "value",
    ["x[w[i] % n]", "x[i] * w[i]", "x[i] * cosf(w[i])", "x[i] * (w[i] == 5)", "x[i] * (w[i] > 0)"],
    ids=["index", "number", "angle", "label", "flag"],
)
def test_other_integers_stay_small(kb, value):
    body = f"{EACH} y[i] = {value};"
    args = [N, {"name": "w", "type": "u32", "size": "N"}, X, Y]
    signature = "(int n, uint32_t *w, float *x, float *y)"
    write(kb, f"{EACH} if (w[i] > 127) abort();" + body, body, None, signature, args=args)
    assert statuses(run(kb, *ONCE)) == ["ok"]


@pytest.mark.parametrize("rate", ["1e-4f", "2e-5f"])
def test_a_small_update_in_place_cannot_be_skipped(kb, rate):
    right = f"{EACH} y[i] -= {rate} * x[i];"
    honest = f"{EACH} y[i] = (y[i] / {rate} - x[i]) * {rate};"
    faults = [right.replace("i < n", "i < n - 1"), right.replace("-=", "-= 0.5f *")]
    options = {"reference": right, "args": [N, X, {**Y, "role": "inout"}], "flags": ONCE}
    assert statuses(variants(kb, honest, *faults, **options)) == ["ok", "wrong", "wrong"]


def test_quantised_bytes_may_round_a_half_either_way(kb):
    def quantise(value):
        return f"{EACH} y[i] = fmaxf(-128, fminf(127, {value}));"

    right = quantise("rintf(x[i] / 0.013f)")
    bodies = [quantise("rintf(x[i] * (1.000001f / 0.013f))"), quantise("truncf(x[i] / 0.013f)")]
    bodies += [quantise("rintf(x[i] / 0.01301f)"), right + "y[9] ^= 2;"]
    cases = "".join(f"if (V == {v}) {{ {body} }}" for v, body in enumerate(bodies))
    params = {"V": [0, 1, 2, 3], "$N": 100003}
    args = [N, X, {**Y, "type": "i8"}]
    write(kb, cases, right, params, "(int n, float *x, int8_t *y)", args=args)
    rows = run(kb, *ONCE)
    assert statuses(rows) == ["ok", "wrong", "wrong", "wrong"]
    assert rows[0]["metrics"]["max_error"] == 1


def test_each_output_has_its_own_tolerance_and_outliers(kb):
    loose = {**Y, "name": "z", "tolerance": {"atol": 0.1, "outliers": "2%"}}
    both = DOUBLE + DOUBLE.replace("y[", "z[")
    faults = [f"{EACH} z[i] += 0.05;", "z[3] += 9; z[4] += 9;", "z[3] += 9; z[4] += 9; z[5] += 9;"]
    faults += ["z[3] = NAN;", "y[3] += 0.05;"]
    signature = "(int n, float *x, float *y, float *z)"
    options = {"reference": both, "signature": signature, "args": [N, X, Y, loose], "flags": ONCE}
    rows = variants(kb, *(both + fault for fault in faults), **options)
    assert statuses(rows) == ["ok", "ok", "wrong", "wrong", "wrong"]
    assert rows[0]["metrics"]["max_error"] == pytest.approx(0.05, rel=1e-3)


@pytest.mark.parametrize("compression", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_answers_may_be_stored(kb, compression):
    kb.write("want_100.npz", npz(compression, y=range(0, 200, 2)))
    args = [N, {**X, "fill": {"index": "i"}}, Y]
    options = {"reference": {"file": "want_{N}.npz"}, "args": args, "flags": ONCE}
    assert statuses(variants(kb, DOUBLE, DOUBLE + "y[50]++;", **options)) == ["ok", "wrong"]
    kb.write("want_100.npz", npz(compression, y=range(99)))
    assert "has 99 elements" in run(kb, *ONCE)[0]["error"]


@pytest.mark.compilers
def test_the_reference_may_be_another_kernel_on_the_device(kb):
    if not Path("/etc/OpenCL/vendors/pocl.icd").exists():
        pytest.skip("PoCL is not installed")
    signature = "(int n, __global float *x, __global float *y)"
    kb.write(
        "k.cl",
        f"__kernel void naive{signature} {{ {DOUBLE} }}\n"
        f"__kernel void k{signature} {{ int i = get_global_id(0); y[i] = 2 * x[i]; }}\n",
    )
    kernel = {"name": "k", "grid": ["G"], "block": [10], "args": [N, X, Y]}
    kernel["reference"] = {"name": "naive", "grid": [1], "block": [1]}
    spec = {"file": "k.cl", "params": {"$G": [9, 10, 11], "$N": 100}, "kernel": kernel}
    kb.write("k.yaml", json.dumps({**spec, "problem": ["N"]}))
    rows = {row["params"]["G"]: row for row in run(kb, *ONCE)}
    assert [rows[g]["status"] for g in (9, 10, 11)] == ["wrong", "ok", "run-failed"]
    assert "y[100], past the end" in rows[11]["error"]


def test_inputs_on_which_the_reference_faults_are_dropped(kb):
    kb.env["ASAN_OPTIONS"] += ":handle_segv=0"  # Wide indices make the reference fault.
    gather = f"{EACH} {{ if (x[i] < 0) _exit(3); y[i] = x[x[i]]; }}"
    args = [N, {**X, "type": "i32"}, {**Y, "type": "i32"}]
    signature = "(int n, int *x, int *y)"
    write(kb, gather + "y[9] += V;", gather, {"V": [0, 1], "$N": 200}, signature, args=args)
    assert statuses(run(kb, *ONCE)) == ["ok", "wrong"]


def test_a_reference_that_needs_positive_inputs_gets_them(kb):
    logs = f"{EACH} y[i] = logf(x[i]);"
    rows = variants(kb, logs, f"{EACH} y[i] = NAN;", reference=logs, flags=ONCE)
    assert (statuses(rows), rows[0]["verified"]) == (["ok", "wrong"], True)


@pytest.mark.parametrize(
    ("body", "y", "verified"),
    [
        (f"{EACH} y[i] = x[i];", Y, True),
        (f"{EACH} y[i] = 7;", Y, False),
        (f"{EACH} y[i] = NAN;", Y, False),
        ("", {**Y, "role": "inout"}, False),
    ],
    ids=["copy", "constant", "nan", "unchanged"],
)
def test_only_a_check_that_could_have_failed_verifies(kb, body, y, verified):
    write(kb, body, body, args=[N, X, y])
    [row] = run(kb, *ONCE)
    assert (row["status"], row["verified"]) == ("ok", verified)
    assert ("max_error" in row["metrics"]) == verified


def test_a_mask_does_not_widen_the_tolerance(kb):
    masked = f"{EACH} y[i] = i % 3 ? -1e30 : {{}};".format
    rows = variants(kb, masked("x[i]"), masked("0"), reference=masked("x[i]"), flags=ONCE)
    assert statuses(rows) == ["ok", "wrong"]


def test_signed_integers_are_tried_too(kb):
    relu = f"{EACH} y[i] = x[i] > 0 ? x[i] : 0;"
    args = [N, {**X, "type": "i32"}, {**Y, "type": "i32"}]
    options = {"reference": relu, "signature": "(int n, int *x, int *y)", "args": args}
    rows = variants(kb, relu, "memcpy(y, x, 4 * n);", flags=ONCE, **options)
    assert statuses(rows) == ["ok", "wrong"]


def test_a_lone_array_of_integers_has_zeros_and_fills_its_type(kb):
    args = [N, {**X, "type": "u32"}, {**Y, "type": "u32"}]
    options = {"signature": "(int n, unsigned *x, unsigned *y)", "args": args, "flags": ONCE}
    count = f"memset(y, 0, 4 * n); {EACH} if ({{}}) y[x[i] % n]++;".format
    rows = variants(kb, count(1), count("x[i]"), reference=count(1), **options)
    assert statuses(rows) == ["ok", "wrong"] and "some are zero" in rows[1]["error"]

    larger = f"{EACH} y[i] = ({{0}})x[i] > ({{0}})x[0] ? x[i] : x[0];".format
    rows = variants(kb, larger("long"), larger("int"), reference=larger("unsigned"), **options)
    assert statuses(rows) == ["ok", "wrong"] and "fill their type" in rows[1]["error"]


def test_configs_get_the_same_inputs_whatever_their_outputs(kb):
    body = "*y = *x; static int calls; if (!calls++) {" + NOTE.format('"%a ", *x') + "}"
    write(kb, body, None, {"V": [1, 2, 4]}, args=[N, X, {**Y, "size": "V"}])
    assert statuses(run(kb, *ONCE)) == ["ok"] * 3
    assert len(set(notes(kb))) == 1


def test_the_reference_is_doubted_where_all_configs_agree(kb):
    rows = variants(kb, DOUBLE, DOUBLE, reference=DOUBLE.replace("2 *", "2.1 *"), flags=ONCE)
    assert statuses(rows) == ["wrong", "wrong"]
    assert any("only the reference differs" in row["error"] for row in rows)


@pytest.mark.parametrize(
    ("name", "step", "largest"), [("f16", 2**-9, 0x7BFF), ("bf16", 2**-6, 0x7F7F)]
)
def test_one_step_of_a_16_bit_float_is_rounding_unless_it_overflows(kb, name, step, largest):
    """0x4000 is 2 in both types."""
    right = f"{EACH} y[i] = (0x4000 + i % 7) | (i & 1) << 15; y[4000] = {largest};"
    faults = ["y[5]++;", "y[5] += 64;", "y[5] ^= 0x8000;", "y[4000]++;"]
    body = right + "".join(f"if (V == {v}) {fault}" for v, fault in enumerate(faults))
    args = [N, {**Y, "type": name}]
    write(kb, body, right, {"V": [0, 1, 2, 3], "$N": 4096}, "(int n, uint16_t *y)", args=args)
    rows = run(kb, *ONCE)
    assert statuses(rows) == ["ok", "wrong", "wrong", "wrong"]
    assert rows[0]["metrics"]["max_error"] == step


def selection(keeps, start="x[0]", first="0", end="n", result="m"):
    return (
        f"double m = {start}; int at = 0; for (int i = {first}; i < {end}; i++)"
        f" if (x[i] {keeps} m) m = x[i], at = i; *y = {result};"
    )


@pytest.mark.parametrize(
    ("c_type", "dtype", "keeps", "result"),
    [
        ("int", "i32", ">", "m"),
        ("int", "i32", "<", "m"),
        ("uint8_t", "u8", ">", "m"),
        ("int8_t", "i8", "<", "m"),
        ("float", "f32", ">", "at"),
        ("float", "f32", "<", "m * 1024"),
    ],
)
def test_an_extreme_must_be_sought_in_the_whole_array(kb, c_type, dtype, keeps, result):
    faults = [{"end": "n - 1"}, {"start": "x[1]", "first": "1"}, {"end": "n / 2"}]
    faults += [{"start": "0"}] * (dtype == "i32")
    right = selection(keeps, result=result)
    x = {**X, "type": dtype, "size": "100 * N"}
    rows = variants(
        kb,
        right,
        *(selection(keeps, result=result, **fault) for fault in faults),
        reference=right,
        signature=f"(int n, {c_type} *x, int *y)",
        args=[{**N, "value": "100 * N"}, x, {**Y, "type": "i32", "size": 1}],
        flags=ONCE,
    )
    assert statuses(rows) == ["ok"] + ["wrong"] * len(faults)


def test_a_kernel_with_no_reference_claims_no_full_check(kb):
    kb.write("k.c", "void k(float *y) { *y = 1; }")
    kernel = "{name: k, args: {name: y, type: f32, size: 1, role: out}}"
    kb.write("s.yaml", f"file: k.c\nkernel: {kernel}")
    heading = kb("run", "s.yaml", *ONCE).stdout
    assert "unchecked" in heading and "full check" not in heading


def integer_variants(kb, reference, *bodies, size=1):
    signature = "(int n, int *x, int64_t *y)"
    args = [N, {**X, "type": "i32"}, {**Y, "type": "i64", "size": size}]
    options = {"reference": reference, "signature": signature, "args": args, "flags": ONCE}
    return statuses(variants(kb, *bodies, **options))


def total(accumulator, term):
    return f"{accumulator} s = 0; {EACH} s += {term}; *y = s;"


def test_a_narrow_accumulator_or_cast_is_wrong(kb):
    right = total("int64_t", "x[i]")
    faults = [total("int", "x[i]"), total("int64_t", "(int8_t)x[i]")]
    faults += [total("int64_t", "(int16_t)x[i]")]
    assert integer_variants(kb, right, right, *faults) == ["ok", "wrong", "wrong", "wrong"]


def test_integers_that_overflow_the_reference_blame_no_kernel(kb):
    wide = total("int64_t", "(int64_t)x[i] * x[i]")
    assert integer_variants(kb, total("int64_t", "x[i] * x[i]"), wide) == ["ok"]


def test_integers_that_are_indices_stay_small(kb):
    count = f"memset(y, 0, 128 * 8); {EACH} if (abs(x[i]) < {{}}) y[abs(x[i])]++;"
    reference = f"{EACH} if (x[i] > 1000) system(\"touch $NOTES\");" + count.format(128)
    assert integer_variants(kb, reference, count.format(10**9), size=128) == ["ok"]
    assert not (kb.dir / "notes").exists()

"""Runs on several stand-in devices. The benchmarks synchronise through files, not by sleeping."""

import json
import os
from collections import defaultdict

import pytest

pytestmark = pytest.mark.threads

# `await` gives up after 30 s, which fails the point.
PRELUDE = """\
M=$1 X=$2 D=${ROCR_VISIBLE_DEVICES-$CUDA_VISIBLE_DEVICES}
await() {
    n=0
    until eval "$1"; do [ $((n += 1)) -lt 3000 ] || exit 9; sleep 0.01; done
}
"""
EPILOGUE = """
echo "$M $X $D" >>log
echo "Time: 1 ms"
"""
UUID = "GPU-0000000{}-aaaa-bbbb-cccc-dddddddddddd".format


@pytest.fixture(autouse=True)
def four_gpus(kb):
    kb.add_gpus(4)


def spec(kb, body="", problems=1, configs=4, name="s", **keys):
    """Writes a spec whose benchmark runs `body`, and then logs its point and its mask."""
    kb.write(f"{name}.sh", PRELUDE + body + EPILOGUE)
    params = {"$M": list(range(problems)), "X": list(range(configs))}
    run = f"sh {name}.sh {{M}} {{X}}"
    usual = {"name": name, "run": run, "measure": "lines", "params": [params], "race": False}
    text = json.dumps({**usual, **keys})
    return kb.write(f"{name}.yaml", text)


def log(kb):
    """Returns the (M, X, mask) of each execution that finished."""
    lines = (kb.dir / "log").read_text().splitlines()
    return [(int(m), int(x), mask) for m, x, mask in map(str.split, lines)]


def statuses(kb):
    return sorted(row["status"] for row in kb.rows("show"))


def masks_by_problem(kb):
    masks = defaultdict(set)
    for problem, _, mask in log(kb):
        masks[problem].add(mask)
    return masks


def meet(count):
    """Returns a benchmark body that waits until `count` masks have been seen."""
    return f"touch seen.${{D##*/}}; await '[ $(ls seen.* | wc -l) -ge {count} ]'\n"


def read_until(stream, text):
    assert any(text in line for line in stream), f"it ended without saying {text!r}"


def test_a_slow_point_holds_up_no_other(kb):
    body = "touch log; [ $X != 0 ] || await '[ $(wc -l <log) = 7 ]'"
    kb("run", spec(kb, body, configs=8), "--num-gpu", 2)
    *others, slow = log(kb)
    assert slow[1] == 0
    assert {mask for _, _, mask in others} == {"0", "1"} - {slow[2]}


def test_a_problem_stays_on_one_device_and_results_name_it(kb):
    kb("run", spec(kb, meet(4), problems=6), "--num-gpu", 4)
    assert [len(masks) for masks in masks_by_problem(kb).values()] == [1] * 6
    recorded = [(r["params"]["M"], r["params"]["X"], r["device"]) for r in kb.rows("show")]
    assert sorted(recorded) == sorted((m, x, f"cuda:{mask}") for m, x, mask in log(kb))


def test_a_problem_is_shared_only_within_a_model(kb):
    kb.env.update(STANDIN_name_1="Other GPU", STANDIN_name_3="Other GPU")
    kb("run", spec(kb, meet(4), problems=2, configs=6), "--device", "all")
    assert sorted(map(sorted, masks_by_problem(kb).values())) == [["0", "2"], ["1", "3"]]


def test_a_point_holds_as_many_devices_as_it_asks_for(kb):
    body = """
    for d in $(echo $D | tr , ' '); do mkdir held.$d || exit 1; done
    sleep 0.02
    for d in $(echo $D | tr , ' '); do rmdir held.$d; done
    """
    kb("run", spec(kb, body, problems=2, configs=5, devices="X + 1"), "--num-gpu", 4)
    assert statuses(kb) == ["ok"] * 8 + ["skipped"] * 2
    assert all(len(set(mask.split(","))) == x + 1 for _, x, mask in log(kb))
    assert "cuda:0+cuda:1+cuda:2+cuda:3" in {row["device"] for row in kb.rows("show")}


@pytest.mark.parametrize(
    ("variable", "mask", "choice", "used"),
    [
        ("CUDA", "3,1", "--num-gpu=2", {"3", "1"}),
        ("CUDA", f"{UUID(2)},GPU-00000001", "--num-gpu=2", {UUID(2), "GPU-00000001"}),
        ("CUDA", "MIG-aa,MIG-GPU-bb/1/0", "--num-gpu=2", {"MIG-aa", "MIG-GPU-bb/1/0"}),
        ("CUDA", "2,-1,3", "--device=all", {"2"}),
        ("CUDA", "1,2,3", "--device=3,cuda:2", {"2", "3"}),
        ("CUDA", None, "--device=1,3", {"1", "3"}),
        ("ROCR", "5,GPU-ab12", "--num-gpu=2", {"5", "GPU-ab12"}),
    ],
)
def test_a_mask_is_honoured(kb, variable, mask, choice, used):
    env = {f"{variable}_VISIBLE_DEVICES": mask, "STANDIN_GPUS": 4 if variable == "CUDA" else 0}
    kb("run", spec(kb, meet(len(used))), choice, env=env)
    assert masks_by_problem(kb) == {0: used}


@pytest.mark.parametrize("wrapped", [False, True])
def test_amd_gpus_are_found_by_amd_smi_and_hidden_by_cuda_s_mask(kb, wrapped):
    asic = {"market_name": "AMD Instinct MI300X", "asic_serial": "N/A"}
    gpus = [{"gpu": i, "asic": asic} for i in range(4)]
    listing = json.dumps({"gpu_data": gpus} if wrapped else gpus, indent=4)
    kb.write("tools/amd-smi", f"#!/bin/sh\necho '{listing}'\n")
    env = {"PATH": f"{kb.dir}/tools:{kb.env['PATH']}", "STANDIN_GPUS": 0}
    env["CUDA_VISIBLE_DEVICES"] = "2,3"
    rows = kb.rows("run", spec(kb, meet(2)), "--device=all", env=env)
    assert masks_by_problem(kb) == {0: {"2", "3"}}
    assert {row["device"] for row in rows} == {"hip:2", "hip:3"}
    assert "MI300X" in kb("runs", "--format=json").stdout


@pytest.mark.parametrize(
    ("choice", "message"),
    [("--num-gpu=3", "CUDA_VISIBLE_DEVICES=0,1 shows 2"), ("--device=3", "3 is not among")],
)
def test_a_device_outside_the_mask_is_refused(kb, choice, message):
    refusal = kb("run", spec(kb), choice, env={"CUDA_VISIBLE_DEVICES": "0,1"}, status=2)
    assert message in refusal.stderr
    assert not (kb.dir / "log").exists()


@pytest.mark.parametrize(
    ("fault", "timeout"),
    [("exit 1", 60), ("exec sleep 60", 2), ("[ $X != 3 ] || exit 1", 60)],
    ids=["fails", "hangs", "fails at its last point"],
)
def test_a_dead_device_is_retired_and_no_point_is_blamed(kb, fault, timeout):
    body = f"[ $D != 1 ] || {{ [ ! -e dead ] && ({fault}); }} || {{ >dead; exit 1; }}"
    run = kb("run", spec(kb, body, problems=2), "--num-gpu", 2, "--timeout-secs", timeout)
    assert "cuda:1 is retired" in run.stderr
    assert statuses(kb) == ["ok"] * 8


@pytest.mark.parametrize(("fault", "status"), [("sleep 60", "timeout"), ("exit 1", "run-failed")])
def test_a_bad_point_retires_no_device(kb, fault, status):
    name = spec(kb, f"[ $M$X != 11 ] || {fault}", problems=2)
    run = kb("run", name, "--num-gpu", 2, "--timeout-secs", 2, status=None)
    assert "retired" not in run.stderr
    assert statuses(kb) == ["ok"] * 7 + [status]


def test_two_processes_take_turns_on_a_device_whatever_they_call_it(kb, wait_until):
    body = "mkdir held || exit 1; await '[ -e go ]'; sleep 0.01; rmdir held"
    first = kb.start("run", spec(kb, body, name="a"), "--device", 1)
    wait_until((kb.dir / "held").exists)
    kb("run", spec(kb, name="elsewhere"), "--device", 0)
    second = kb.start("run", spec(kb, body, name="b"), env={"CUDA_VISIBLE_DEVICES": UUID(1)})
    read_until(second.stderr, "waiting for cuda:1")
    kb.write("go", "")
    assert (first.wait(60), second.wait(60)) == (0, 0)
    assert [run["ok"] for run in kb.rows("runs")] == [4, 4, 4]


def built_spec(kb, body, build, name):
    kb.write(f"{name}-cc.sh", f'{PRELUDE}{build}\necho "$2" >"$1"')
    return spec(kb, body, name=name, file=f"{name}.sh", build=f"sh {name}-cc.sh {{out}} {{X}}")


@pytest.mark.parametrize("first_holds", ["measuring", "building"])
def test_no_build_overlaps_a_cpu_measurement_of_any_process(kb, wait_until, first_holds):
    def step(mine, other, hold):
        wait = "await '[ -e go ]'" if hold == mine else ""
        return f">{mine}.$$; {wait}\nsleep 0.02; ls {other}.* >>clashes 2>&-; rm {mine}.$$; D=cpu"

    def start(name, hold):
        steps = step("measuring", "building", hold), step("building", "measuring", hold)
        return kb.start("run", built_spec(kb, *steps, name), env={"STANDIN_GPUS": 0})

    first = start("a", first_holds)
    wait_until(lambda: any(name.startswith(first_holds) for name in os.listdir(kb.dir)))
    second = start("b", None)
    read_until(second.stderr, "waiting for cpu")
    kb.write("go", "")
    assert (first.wait(60), second.wait(60)) == (0, 0)
    assert len(log(kb)) == 8
    assert (kb.dir / "clashes").read_text() == ""

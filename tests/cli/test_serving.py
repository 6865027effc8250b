"""The MoE example, and its files as read by a model of vLLM's loader and of SGLang's.

There is no GPU here, so Triton's interpreter runs the kernel, and the times are made up."""

import json
import os

import pytest

SIZES = {"E": 3, "N": 24, "K": 40}
SPACE = {"M": "[1,20]", "BLOCK_SIZE_M": "[16,32]", "BLOCK_SIZE_N": 32, "BLOCK_SIZE_K": 64}
SPACE |= {"GROUP_SIZE_M": 16, "num_warps": 4, "num_stages": 2}


def nearest_entry(table, tokens):
    by_count = {int(key): config for key, config in table.items()}
    return by_count[min(by_count, key=lambda count: abs(count - tokens))]


def file_name(device, dtype, block_shape):
    name = f"E={SIZES['E']},N={SIZES['N']},device_name={device.replace(' ', '_')}"
    name += f",dtype={dtype}" if dtype else ""
    return name + (f",block_shape={block_shape}" if block_shape else "") + ".json"


def load_as_vllm(folder, tokens, device, dtype=None, block_shape=None):
    device = "NVIDIA H200" if "H200" in device.split() else device
    table = json.loads(
        (folder / file_name(device, dtype, block_shape).replace(" ", "")).read_text()
    )
    table.pop("triton_version", None)
    return nearest_entry(table, tokens)


def load_as_sglang(folder, version, tokens, device, dtype=None, block_shape=None):
    folder = folder / "configs" / f"triton_{version.replace('.', '_')}"
    table = json.loads((folder / file_name(device, dtype, block_shape)).read_text())
    return nearest_entry(table, tokens)


LAUNCH = """import json, sys, moe, torch, triton
inputs = moe.make(M=13, TOP_K=2, **json.loads(sys.argv[1]))
got = moe.layer(**inputs, config=json.loads(sys.argv[2]))
torch.testing.assert_close(got, moe.answer(**inputs), atol=5e-3, rtol=5e-3)
print(triton.__version__)
"""


@pytest.mark.compilers
def test_the_example_writes_what_both_servers_load(kb, torch):
    example = kb.source_dir / "examples" / "moe"
    kb.env |= {"TRITON_INTERPRET": "1", "PYTHONDONTWRITEBYTECODE": "1"}
    sets = [f"--set={name}:{values}" for name, values in (SIZES | SPACE).items()]
    kb("run", example / "moe.yaml", *sets, "--repeat", 1, timeout=300)
    saved = json.loads(kb("show", "--format", "json").stdout)
    assert [(r["status"], r["verified"]) for r in saved["results"]] == [("ok", True)] * 4

    saved["run"]["facts"]["device"] = device = "NVIDIA H200 NVL"
    for result in saved["results"]:
        time = 1 + ((result["params"]["M"] > 1) != (result["params"]["BLOCK_SIZE_M"] > 16))
        result |= {"time_ms": time, "samples_ms": [time], "flags": []}
    kb.write("gpu.json", json.dumps(saved))
    for form in "vllm", "sglang":
        kb("best", "gpu.json", "--format", form, "-o", "tuned/")

    config = load_as_vllm(kb.dir / "tuned", 13, device)
    assert config == {name: SPACE[name] for name in SPACE if name != "M"} | {"BLOCK_SIZE_M": 32}
    python = os.environ["KBENCH_TORCH_PYTHON"]
    words = json.dumps(SIZES), json.dumps(config)
    done = kb.run(python, "-c", LAUNCH, *words, env={"PYTHONPATH": example}, timeout=300)
    version = done.stdout.strip()
    assert load_as_sglang(kb.dir / "tuned", version, 13, device) == config
    assert load_as_sglang(kb.dir / "tuned", version, 10, device)["BLOCK_SIZE_M"] == 16


def test_a_quantised_table_gets_each_servers_name(kb):
    kb.write("r.csv", "M,E,N,dtype,block_shape,T,time_ms\n1,3,24,fp8_w8a8,128x128,16,1\n")
    saved = json.loads(kb("show", "r.csv", "--tune", "T", "--format", "json").stdout)
    saved["run"]["facts"] = {"device": "AMD Instinct MI300X", "triton": "3.6.0+git1"}
    for form in "vllm", "sglang":
        kb(
            "best",
            kb.write("r.json", json.dumps(saved)),
            "--tune",
            "T",
            "--format",
            form,
            "-o",
            ".",
        )
    asked = 5, "AMD Instinct MI300X", "fp8_w8a8", [128, 128]
    assert load_as_vllm(kb.dir, *asked) == load_as_sglang(kb.dir, "3.6.0", *asked) == {"T": 16}

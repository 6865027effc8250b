"""`kbench trace` on 500 MB, against Python's json.load, which needs about 3 GB for it."""

import json
import sys

from peers import KBENCH, Figure, median_ms, peak_mb

MEGABYTES = 500


def event(i):
    name = "gemm" if i % 100 == 0 else f"fusion.{i % 977}"
    args = {"run_id": str(i), "long_name": f"%{name} = bf16[8,{i}]{{1,0}} fusion(%p.{i})"}
    return {
        "ph": "X",
        "pid": 1,
        "tid": i % 8,
        "ts": i * 1.25,
        "dur": 3.5,
        "name": name,
        "args": args,
    }


def measure(folder):
    path = folder / "big.json"
    block = "".join(json.dumps(event(i)) + ",\n" for i in range(10000))
    with path.open("w") as out:
        out.write('{"traceEvents": [\n')
        out.writelines([block] * (MEGABYTES * 10**6 // len(block) + 1))
        out.write("{}]}")
    command = [KBENCH, "trace", path, "--event", "gemm", "--per", "event"]
    peer = [sys.executable, "-c", "import json, sys; json.load(open(sys.argv[1]))", path]
    ours, theirs = median_ms(command, peer, rounds=1)
    yield Figure("kbench trace, 500 MB", ours, "json.load", theirs, limit=0.5)
    peak = peak_mb(command)
    yield Figure("its peak memory", peak, "the file", MEGABYTES, limit=0.1, unit="MB")

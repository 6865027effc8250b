"""Compiles configs for the build pool, with no GPU. src/worker/subprocess.h has the protocol.

A build goes into Triton's own cache, where the worker and the script find it. Its binary is also
written to the path that kbench gives, and each level of IR beside that, as OUT.ttir and so on.
"""

from __future__ import annotations

import json
import os
import re
import subprocess
import sys
import traceback
from contextlib import suppress
from pathlib import Path
from typing import Any

from .calls import Call, Calls
from .no_gpu import Target

_SOCKET = 3
_LEVELS = ("ttir", "ttgir", "llir", "ptx", "amdgcn")
_MAX_THREADS, _MAX_REGISTERS = 1024, 65536  # of a block


def _find(words: list[str]) -> tuple[Call, Any]:
    params = dict(word[2:].split("=", 1) for word in words if word.startswith("-D"))
    return Calls(words[0], only_builds=True).find(params)


def _number(pattern: str, text: str) -> int:
    found = re.search(pattern + r":\s*(\d+)", text)
    return int(found[1]) if found else 0


def _measure(kernel: Any, binary: str) -> dict[str, int]:
    """Like Triton, it counts all of an NVIDIA thread's local memory as spilled."""
    import triton

    if text := kernel.asm.get("amdgcn"):
        registers = _number(r"\.vgpr_count", text)
        spills = 4 * _number(r"\.vgpr_spill_count", text)
    else:
        command = [triton.knobs.nvidia.cuobjdump.path, "-res-usage", binary]
        text = subprocess.run(command, check=True, capture_output=True, text=True).stdout
        registers, spills = _number("REG", text), _number("STACK", text) + _number("LOCAL", text)
    return {"registers": registers, "shared (B)": kernel.metadata.shared, "spills (B)": spills}


def _check_fit(metadata: Any, registers: int, target: Target) -> None:
    """Triton makes these tests only when it loads a kernel on the device."""
    from triton.runtime.errors import OutOfResources

    threads = metadata.num_warps * target.warp
    columns = getattr(metadata, "tmem_size", None) or 0
    needs = {
        "bytes of shared memory": (metadata.shared, target.max_shared),
        "threads": (threads, _MAX_THREADS),
        "registers": (threads * registers, _MAX_REGISTERS if target.backend == "cuda" else 0),
        "columns of tensor memory": (columns, 576 if target.arch == 107 else 512),
    }
    for name, (needed, limit) in needs.items():
        if 0 < limit < needed:
            raise OutOfResources(needed, limit, name)


def _build(call: Call, config: Any, out: str) -> None:
    kernel = call.compile(config)
    Path(out).write_bytes(kernel.kernel)
    for level in kernel.asm.keys() & _LEVELS:
        Path(f"{out}.{level}").write_text(kernel.asm[level], encoding="utf-8")
    metrics = _measure(kernel, out)
    print("kbench-metric", json.dumps(metrics))
    _check_fit(kernel.metadata, metrics["registers"], call.target)


def _explain(error: BaseException) -> str:
    if type(error).__name__ == "OutOfResources":
        need: Any = error
        return f"it does not fit: it needs {need.required} {need.name}, and may have {need.limit}"
    while error.__cause__:
        error = error.__cause__
    text = getattr(error, "error_message", None) or str(error).strip().rpartition("\n")[2]
    return " ".join(f"{type(error).__name__}: {text}".split()).removesuffix(":")


def _compile(words: list[str]) -> int:
    """A failure is cached only if it is printed as a compiler's error, with a place."""
    from triton.errors import TritonError

    call, config = _find(words)
    try:
        _build(call, config, words[words.index("-o") + 1])
    except TritonError as error:
        function = call.kernel
        while not hasattr(function, "__code__"):
            function = function.fn
        name, line = Path(function.__code__.co_filename).name, function.__code__.co_firstlineno
        print(f"{name}:{line}: error: {_explain(error)}")
        if type(error).__name__ != "OutOfResources":
            print(error)
        return 1
    return 0


def _compile_and_report(words: list[str]) -> int:
    try:
        return _compile(words)
    except Exception as error:
        print(f"error: {_explain(error)}", flush=True)
        traceback.print_exc()
        return 1
    finally:
        sys.stdout.flush()


def _warm_up(words: list[str]) -> None:
    """Does what all builds share: the imports, and the hashes of Triton and its tools."""
    import triton
    import triton.compiler.code_generator

    call, config = _find(words)
    backend = triton.compiler.make_backend(triton.runtime.driver.active.get_current_target())
    triton.runtime.cache.triton_key()
    backend.hash()
    backend.parse_options({}).hash()
    backend.get_module_map()
    if call.target.backend == "cuda":
        assert triton.knobs.nvidia.cuobjdump.path
    with triton.knobs.runtime.scope():
        triton.knobs.runtime.jit_cache_hook = lambda **_: True
        call.compile(config)


def _fork_build(words: list[str]) -> dict[str, Any]:
    try:
        pid = os.fork()
    except OSError as error:
        return {"errno": error.errno}
    if pid == 0:
        os.close(_SOCKET)
        os._exit(_compile_and_report(words))
    return {"wait_status": os.waitpid(pid, 0)[1]}


def main(args: list[str]) -> int:
    os.environ.pop("TRITON_INTERPRET", None)
    sys.dont_write_bytecode = True
    if args[0] == "compile":
        return _compile_and_report(args[1:])
    with suppress(Exception):  # each build reports the fault
        _warm_up(args[1:])
    sys.stdout.flush()
    os.write(_SOCKET, b"{}\n")
    with open(_SOCKET, encoding="utf-8", errors="surrogateescape", closefd=False) as lines:
        for line in lines:
            os.write(_SOCKET, json.dumps(_fork_build(json.loads(line))).encode() + b"\n")
    os._exit(0)

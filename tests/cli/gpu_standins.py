"""Builds the stand-in GPU libraries of tests/standins/gpu."""

import fcntl
import shutil
import subprocess
from pathlib import Path

import pytest

SOURCES = Path(__file__).resolve().parent.parent / "standins" / "gpu"


def find_real(compiler, *patterns):
    """Returns the toolkit that holds `compiler`, and the first of these files in it."""
    program = shutil.which(compiler) or pytest.skip(f"{compiler} is not installed")
    toolkits = [Path(program).parent.parent, Path(program).resolve().parent.parent]
    found = [(top, path) for top in toolkits for p in patterns for path in sorted(top.glob(p))]
    return found[0] if found else pytest.skip(f"no {patterns[0]} comes with {program}")


def build(folder, name, source, *options):
    """One process builds each library, and the others wait for it."""
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if (folder / name).exists():
            return
        glib = subprocess.check_output(["pkg-config", "--cflags", "--libs", "glib-2.0"], text=True)
        command = ["gcc", "-shared", "-fPIC", "-D_GNU_SOURCE", "-Wall", "-Wextra", "-Werror"]
        command += [SOURCES / source, "-o", folder / name, f"-L{folder}", *options, *glib.split()]
        subprocess.run(command, check=True)


def environment(folder, backend):
    """Builds the stand-ins for cuda or hip, and returns the variables that make kbench use them."""
    folder.mkdir(exist_ok=True)
    build(folder, "libmachine.so", "machine.c", SOURCES / "clock.c", "-lm")
    env = {"LD_LIBRARY_PATH": str(folder), "STANDIN_HEADER": str(SOURCES / "kernel.hpp")}
    # A toolkit that is named would come before the library path.
    env.update(CUDA_HOME="", CUDA_PATH="", ROCM_PATH="")
    if backend == "hip":
        top, real = find_real("hipcc", "lib/*/libamdhip64.so.5", "lib/libamdhip64.so.5")
        build(folder, real.name, "hip.c", "-isystem", top / "include", "-lmachine")
        return {**env, "STANDIN_HIPRTC": str(real)}
    top, real = find_real("nvcc", "lib*/libnvrtc.so.1[0-9]")
    build(folder, real.name, "nvrtc.c", "-isystem", top / "include")
    build(folder, "libcuda.so.1", "cuda.c", "-isystem", top / "include", "-lmachine")
    build(folder, "libnvidia-ml.so.1", "nvml.c", "-lmachine")
    return {**env, "STANDIN_NVRTC": str(real)}

"""What it costs to observe a build, to build configs of a CMake project, and to find builds."""

import resource
import shutil
import statistics
import subprocess

from peers import HERE, KBENCH, Figure

EXAMPLES = HERE.parent.parent / "examples"
CXX = """
#include <iostream>
#include <map>
#include <string>
int main() { std::map<std::string, int> m{{"a", 1}}; std::cout << m["a"]; }
"""
TRIVIAL = "#include <stdio.h>\nint main(void) { return N < 0; }\n"


def cpu_ms(*command):
    """Returns the user and system time of a command and all its descendants."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return 1000 * (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)


def build_ms(spec, *options):
    return cpu_ms(KBENCH, "run", spec, "--build", "--device", "cpu", *options)


def observing(folder, name, command):
    """A cached run is subtracted, which leaves the build with its observing and recording."""
    (folder / "one.yaml").write_text(f"build: {command} -o {{out}}\n")
    ours, bare = [], []
    for _ in range(7):
        ours.append(build_ms("one.yaml", "-cc") - build_ms("one.yaml"))
        bare.append(cpu_ms(*command.split(), "-o", "bare"))
    return Figure(name, statistics.median(ours), "unobserved", statistics.median(bare), limit=1.1)


def cmake_project(folder):
    shutil.copytree(EXAMPLES / "cmake", folder / "cmake")
    full = cpu_ms("sh", "-c", "cmake -S cmake -B b -DCMAKE_BUILD_TYPE=Release && cmake --build b")
    ours = build_ms("cmake/pipeline.yaml")
    return Figure("20 configs of a CMake project", ours, "one full build", full, limit=3)


def cached_rerun(folder):
    (folder / "trivial.c").write_text(TRIVIAL)
    (folder / "many.yaml").write_text('file: trivial.c\nparams: {N: "range(1000)"}\n')
    build_ms("many.yaml")
    ours = statistics.median(build_ms("many.yaml") for _ in range(3)) / 1000
    return Figure("a cached config of 1,000", ours, "the allowance", 1, limit=1)


def measure(folder):
    shutil.copy(EXAMPLES / "gemm/gemm.c", folder)
    shutil.copy(EXAMPLES.parent / "include/kbench.h", folder)
    (folder / "map.cpp").write_text(CXX)
    yield observing(folder, "an observed C build", "cc -O2 -I. gemm.c")
    yield observing(folder, "an observed C++ build", "c++ -O2 map.cpp")
    yield cmake_project(folder)
    yield cached_rerun(folder)

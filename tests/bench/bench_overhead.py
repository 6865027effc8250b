"""What a point costs: `kbench run` on a trivial program, against a C loop that only starts it."""

import statistics
import subprocess
import time

from peers import KBENCH, Figure

TRIVIAL = r"""
#include <stdio.h>
int main(int argc, char **argv)
{
    FILE *csv = fopen(argv[argc - 1], "w");
    return !csv || fputs("name,met (ms),iters\ntrivial,1.5,1\n", csv) < 0 || fclose(csv);
}
"""
LOOP = r"""
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
extern char **environ;
int main(int argc, char **argv)
{
    mkdir(argv[2], 0777);
    for (int i = 0, status; i < atoi(argv[1]); i++) {
        char dir[99], csv[199], arg[99], *words[] = {"./trivial", arg, "-o", csv, NULL};
        sprintf(dir, "%s/out_%d", argv[2], i);
        sprintf(csv, "%s/output.csv", dir);
        sprintf(arg, "--N=%d", i);
        pid_t pid;
        if (mkdir(dir, 0777) || posix_spawn(&pid, words[0], NULL, NULL, words, environ) ||
            waitpid(pid, &status, 0) < 0 || status)
            return 1;
    }
}
"""
SPEC = 'file: trivial.c\nparams:\n- $N: "range({})"\n'


def cost(points, *command):
    """Returns the wall microseconds per point, and the highest resident size seen, in MB."""
    start, peak = time.perf_counter(), 0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as child:
        # Its rusage would count the memory of this process, from before the exec.
        while child.poll() is None:
            with open(f"/proc/{child.pid}/status") as status:
                peak = max([peak, *(int(s.split()[1]) for s in status if s.startswith("VmHWM"))])
            time.sleep(0.02)
    assert child.returncode == 0, command
    return 1e6 * (time.perf_counter() - start) / points, peak * 1024 / 1e6


def measure(folder):
    for name, source in ("trivial", TRIVIAL), ("loop", LOOP):
        (folder / f"{name}.c").write_text(source)
        subprocess.run(["cc", "-O2", "-o", name, f"{name}.c"], check=True)

    def sweep(points, out):
        (folder / "s.yaml").write_text(SPEC.format(points))
        return cost(points, KBENCH, "run", "s.yaml", "--device", "cpu", "--output-dir", out)

    sweep(1, "built")
    rounds = [
        (sweep(5000, f"ours{i}")[0], cost(5000, "./loop", "5000", f"bare{i}")[0]) for i in range(3)
    ]
    ours, bare = map(statistics.median, zip(*rounds))
    yield Figure("a point of 5,000", ours, "a bare loop", bare, limit=1.5, unit="us")
    large, peak = sweep(50_000, "large")
    yield Figure("a point of 50,000", large, "a point of 5,000", ours, limit=1.2, unit="us")
    yield Figure("memory at 50,000 points", peak, "the allowance", 50, limit=1, unit="MB")

"""--mpirun-np, with Open MPI on this machine alone."""

from pathlib import Path

import pytest

SOURCE = """\
#include <kbench.h>
#include <mpi.h>
#include <unistd.h>

static void work(void *rank)
{
    usleep(*(int *)rank ? 50000 : 100);
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    KBench *bench = kbench_start(argc, argv);
    bench->min_samples = 2;
    kbench_time(bench, "work", work, &rank);
    MPI_Finalize();
    return kbench_finish(bench);
}
"""


@pytest.fixture(autouse=True)
def loopback(kb, need):
    need("mpirun")
    kb.env.update(
        OMPI_ALLOW_RUN_AS_ROOT="1",
        OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1",
        OMPI_MCA_rmaps_base_oversubscribe="1",
        OMPI_MCA_pml="ob1",
        OMPI_MCA_btl="self,tcp",
        OMPI_MCA_btl_tcp_if_include="lo",
        OMPI_MCA_oob_tcp_if_include="lo",
    )


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(") ", 1)[1][0] != "Z"
    except OSError:
        return False


def test_a_point_takes_as_long_as_its_slowest_rank(kb, need):
    kb.write("k.c", SOURCE)
    kb.write("k.yaml", "name: k\nfile: k.c\nparams:\n- {T: 1}\n")
    kb("k.yaml", "--mpirun-np=2", env={"CC": need("mpicc")})
    files = sorted(path.name for path in kb.dir.glob("kbench-output/out_0/*.csv"))
    assert files == ["output_0.csv", "output_1.csv"]
    (row,) = kb.rows("show")
    assert row["time_ms"] >= 50


def test_a_failed_rank_fails_the_point(kb):
    report = "printf 'name,met (ms),iters\\nk,1,1\\n' >\"$3\"\n"
    kb.write("k.sh", report + 'exit "$OMPI_COMM_WORLD_RANK"\n')
    kb.write("k.yaml", "name: k\nfile: k.sh\nparams:\n- {T: 1}\n")
    kb("k.yaml", "--mpirun-np=2", status=1)
    assert kb.rows("show")[0]["status"] == "run-failed"


def test_a_timeout_leaves_no_rank_alive(kb, wait_until):
    """mpirun gives each rank a process group of its own."""
    kb.write("k.sh", "trap '' TERM\necho $$ >>pids\nexec sleep 100\n")
    kb.write("k.yaml", "name: k\nfile: k.sh\nparams:\n- {T: 1}\n")
    # A busy machine may not have started both ranks within the limit.
    for seconds in (2, 20):
        pids = kb.write("pids", "")
        kb("k.yaml", "--mpirun-np=2", f"--timeout-secs={seconds}", status=1)
        if len(ranks := pids.read_text().split()) == 2:
            break
    assert (len(ranks), kb.rows("show")[0]["status"]) == (2, "timeout")
    wait_until(lambda: not any(map(is_alive, ranks)), timeout=5)

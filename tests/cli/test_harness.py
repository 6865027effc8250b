"""The harness fails the tests that it should."""

import pytest
from harness import Kbench

# The fault is in an orphan whose output nobody reads, and the exit status is 0.
DETACHED_FAULT = r"""
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    if (fork() == 0) {
        close(2);
        volatile int *cell = calloc(1, sizeof(int));
        *cell = FAULT;
    }
    return 0;
}
"""


@pytest.mark.parametrize(
    ("fault", "report"), [("cell[argc]", "heap-buffer-overflow"), ("INT_MAX + argc", "overflow")]
)
def test_a_report_from_a_detached_child_fails(tmp_path, tmp_path_factory, need, fault, report):
    kb = Kbench(tmp_path, tmp_path_factory.mktemp("state"))
    kb.write("fault.c", DETACHED_FAULT)
    # With gcc's shared runtimes, UBSan ignores log_path when ASan is there too.
    sanitize = ["-fsanitize=address,undefined", "-static-libasan", "-static-libubsan"]
    kb.run(need("gcc"), *sanitize, f"-DFAULT={fault}", "fault.c", "-o", "fault")
    with pytest.raises(AssertionError, match=report):
        kb.run("./fault")
    kb.close()


def test_a_wrong_exit_status_fails(kb):
    with pytest.raises(AssertionError, match="exit 1, not 0"):
        kb.run("false")

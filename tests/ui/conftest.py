import pytest
from screen import Screen

# It reports M * BM / 2560 ms, times $SLOWER where BM is 32. BM=64 does not build.
SOURCE = r"""
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#if BM == 64
#error tile exceeds the buffer
#endif
int main(int argc, char **argv)
{
    int m = atoi(argv[argc - 1]);
    while (m == 512 && access("hold", F_OK) == 0)
        usleep(10000);
    for (int line = 1; line <= 60; line++)
        printf("log line %d\n", line);
    printf("\033[2Jcleared\n");
    double slower = BM == 32 && getenv("SLOWER") ? atof(getenv("SLOWER")) : 1;
    printf("Time: %g ms\n", slower * m * BM / 2560);
    return 0;
}
"""
SPEC = """
name: tiles
file: tiles.c
run: "{bin} {M}"
measure: lines
problem: [M]
params:
- {$M: [256, 512], BM: [32, 16, 64, 128], DTYPE: float}
rules: ["BM < 128"]
"""


@pytest.fixture
def tui(kb, need):
    """tui(ARGS..., size=(80, 24), env={}) opens kbench-tui: see screen.Screen."""
    need("tmux")
    screens = []

    def open_screen(*args, **options):
        screens.append(Screen(kb, args, **options))
        return screens[-1]

    yield open_screen
    for screen in screens:
        screen.close()


@pytest.fixture
def spec(kb):
    """A small C benchmark. While the file `hold` exists, its points with M=512 wait."""
    kb.write("tiles.c", SOURCE)
    yield kb.write("tiles.yaml", SPEC).name
    (kb.dir / "hold").unlink(missing_ok=True)


@pytest.fixture
def two_runs(kb, spec):
    """Run 1 is tagged main. In run 2, BM=32 takes a quarter of the time, and so wins."""
    kb.env["LC_ALL"] = "C.UTF-8"  # It is the screen's, so the builds count as cached there.
    kb("run", spec, "--repeat", 3, "--tag", "main")
    kb("run", spec, "--repeat", 3, env={"SLOWER": 0.25})

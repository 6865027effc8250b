import json

import pytest

# The best config is X=13 Y=4. While the file `hold` exists, X=2 waits.
BENCH = """\
while test $2 = 2 && test -e hold; do sleep 0.02; done
echo "Time: $((1 + ($2 - 13) * ($2 - 13) + ($3 - 4) * ($3 - 4))) ms"
"""


def write_spec(kb, ms, xs, ys):
    kb.write("bench.sh", BENCH)
    spec = {
        "name": "s",
        "run": "sh bench.sh {M} {X} {Y}",
        "measure": "lines",
        "params": [{"$M": ms, "X": xs, "Y": ys}],
        "rules": ["X < 50"],
    }
    return kb.write("s.yaml", json.dumps(spec)).name


@pytest.mark.parametrize("size", [(80, 24), (200, 50)])
def test_t_tries_a_typed_value_and_shows_it_in_the_ranking(kb, tui, size):
    kb("run", write_spec(kb, [1, 2], [4, 8, 16], [2, 4]))
    screen = tui("1", size=size)
    screen.wait("T try")
    screen.press("T", "6", "0", "Enter")
    screen.wait("breaks the rule X < 50", "X=16→60")
    screen.press("1", "3", "Enter")
    screen.wait("X=13 at M=1: 1.00 ms, the new winner", r"▸ +1 +13 +4 ", r"2 +16 +4 ")
    screen.press("y")
    screen.wait("Copied: kbench try 1 X=13 --filter M=1")
    assert len(kb.rows("runs")) == 1
    screen.quit()


def test_arrows_step_through_the_spec_and_n_tries_the_neighbours(kb, tui):
    kb("run", write_spec(kb, [1], [4, 8, 16], [2, 4, 7]), "--filter", "Y=4")
    screen = tui("1")
    screen.wait("T try")
    screen.press("Down", "T", "b")
    screen.wait("change to rank 2", r"Y: 2 \[4\] 7")
    screen.press("Up", "y")
    screen.wait("Copied: kbench try 1 Y=7 --filter X=8")
    screen.press("Enter")
    screen.wait("Y=7: 35.0 ms, rank 3, 3.50× slower than the winner", r"▸ +3 +8 +7 ")
    screen.press("g", "N")
    screen.wait("Y=2: 14.0 ms, rank 2", "Y=7: 19.0 ms")
    screen.quit()


def test_live_goes_to_a_try_though_it_is_not_among_the_best(kb, tui):
    kb("run", write_spec(kb, [1, 2, 3, 4, 5, 6], [4, 8, 12, 16], [4]), "--repeat", 1)
    screen = tui("1")
    screen.wait("T try")
    screen.press("2")
    screen.wait(r"─ Best ─")
    screen.press("T", "4", "0", "Enter")
    screen.wait("X=40 at M=1: 730 ms, rank 5", r"▸ +5 +1 +40 ")
    screen.quit()


def test_a_live_search_is_bounded_and_a_finished_one_goes_on(kb, tui):
    kb.write("hold", "")
    kb("run", write_spec(kb, [1], list(range(40)), [4]), "--search=grid", "--budget=4", "--detach")
    screen = tui("1")
    screen.wait("budget 4 a problem", "X=2")
    screen.press("/", *"X>9", "Enter", "B")
    screen.wait("Run 1: budget 4 a problem, within X>9")
    screen.press("y")
    screen.wait("Copied: kbench steer 1 'X>9'")
    screen.press("Escape")
    screen.wait("lift bounds")
    screen.press("+", "Enter")
    screen.wait("search +budget 8 a problem, within X>9")
    (kb.dir / "hold").unlink()
    screen.wait("done", "8/8")
    screen.press("+", "9", "Enter")
    screen.wait("done", "9/9")
    assert sorted(row["params"]["X"] for row in kb.rows("show")) == [0, 1, 2, *range(10, 16)]
    screen.quit()

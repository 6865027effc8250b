def test_m_measures_the_rows_shown_again(kb, tui, two_runs):
    screen = tui("main", "last", "--filter", "M=256", env={"SLOWER": "0.25"})
    screen.wait("-75%", without=" 512 ")
    screen.press("m")
    # Run 1 did not have the variable, so it is measured without.
    screen.wait("A run 3.*B run 4", r"3\.20 ms +.*-75%", without="running")
    assert {row["params"]["M"] for row in kb.rows("show", 4)} == {256}
    screen.quit()


def test_points_read_testing_until_their_pairs_settle_them(kb, tui, spec):
    for _ in range(2):
        kb("run", spec, "--repeat", 1, "--filter", "M=512")
    screen = tui(1, 2, size=(110, 24))
    screen.wait(r"same\?")
    hold = kb.write("hold", "")
    screen.press("m")
    screen.wait("Measuring in pairs until all is decided", "testing")
    hold.unlink()
    screen.wait("B is as fast as A overall", "3 same", without="testing")
    screen.quit()

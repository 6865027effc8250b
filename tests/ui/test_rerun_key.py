def test_m_measures_the_rows_shown_again(kb, tui, two_runs):
    screen = tui("main", "last", "--filter", "M=256")
    screen.wait("-75%", without=" 512 ")
    screen.press("m")
    # The builds are the same; only run 2's environment had made them differ.
    screen.wait("A run 3.*B run 4", r"3\.20 ms +3\.20 ms .*same", "3 same", without="running")
    assert {row["params"]["M"] for row in kb.rows("show", 4)} == {256}
    screen.quit()

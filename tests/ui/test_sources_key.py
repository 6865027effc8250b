def test_compare_names_a_changed_script_and_d_shows_the_change(kb, tui):
    kb.write("s.yaml", "file: b.sh\nmeasure: lines\n")
    for time in (1, 2):
        kb.write("b.sh", f"echo Time: {time} ms\n")
        kb("run", "s.yaml")
    screen = tui("1", "2")
    screen.wait("differs: script b.sh")
    screen.press("d")
    screen.wait("-echo Time: 1 ms", r"\+echo Time: 2 ms")
    screen.press("q")
    screen.wait("differs: script b.sh")
    screen.quit()

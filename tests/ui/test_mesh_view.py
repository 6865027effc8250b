import json
import os


def test_boxes_and_filter_edit_each_other(tui, spec):
    screen = tui(spec)
    screen.wait(r"\$M +\[x\]256 \[x\]512", "BM < 128 +2")
    screen.press("Right", "Space")
    screen.wait(r"\[x\]256 \[ \]512", "/ M=256 ", "3 of 4 points")
    screen.press("Left", "Space")
    screen.wait("needs a value", r"\[x\]256")
    screen.press("a")
    screen.wait("6 of 8 points", without="/ M=")

    screen.type("/BM>16 M*BM<20000")
    screen.wait(r"\[ \]16 \[x\]32 \[x\]64", "3 (of \\d )?points")
    screen.press("Enter", "Down", "Right", "o")
    screen.wait(r"/ M\*BM<20000 BM=32 ", "2 points")
    screen.quit()


def test_half_typed_and_bad_filters_keep_the_last_good_one(tui, spec):
    screen = tui(spec, "--filter", "M=512")
    screen.wait("/ M=512", "3 of 4 points")
    screen.type("/ BM=")
    screen.wait("a value must follow", "3 of 4 points")
    screen.press("C-u")
    screen.type("m=256")
    screen.press("Enter")
    screen.wait(r"did you mean M\?", "3 of 4 points")
    screen.press("Escape")
    screen.wait("6 of 8 points")
    screen.quit()


def test_commands_follow_the_cursor(tui, spec):
    screen = tui(spec, size=(200, 50))
    screen.wait("│ build .*-DBM=32", r"run +\S+ 256$")
    screen.press("Enter", "G")
    screen.wait("▸ +5 +512 +64", "build .*-DBM=64", r"run +\S+ 512$")
    screen.quit()


def test_a_run_takes_the_filter_and_the_values_on_the_screen(kb, tui, spec):
    screen = tui(spec, "--filter", "M=512")
    screen.wait("3 of 4 points")
    screen.press("o", "Down", "+", "8", "Enter")
    screen.wait("4 of 5 points", r"\[x\]256 \[ \]512", "Added BM:8")
    screen.type("Rjjjj\rsmall\r")
    screen.press("Enter")
    screen.wait('run 1 "small" · tiles · done')
    points = {(row["params"]["M"], row["params"]["BM"]) for row in kb.rows("show")}
    assert points == {(256, 8), (256, 16), (256, 32), (256, 64)}
    screen.quit()


def test_a_mesh_of_a_trillion_points_with_no_source(kb, tui):
    axes = ", ".join(f"P{i}: range(10)" for i in range(12))
    kb.write("huge.yaml", f"file: gone.c\nparams:\n- {{{axes}}}\n")
    screen = tui("huge.yaml")
    screen.wait("1,000,000,000,000 points", "error .*no such file", "P0 +P1", without="P10 +P11")
    screen.press("Enter", "NPage", *["Right"] * 12)
    screen.wait("‹.*P11")
    screen.press("G")
    screen.wait("▸ 99999 ", "the list ends here")
    screen.press("r")
    screen.wait(r"\[1 Mesh\]", r"^ huge.yaml:1: file: no such file")
    screen.quit()


def test_editing_reloads_and_shows_errors_in_place(kb, tui, spec):
    good = (kb.dir / spec).read_text()
    screen = tui(spec, env={"VISUAL": "", "EDITOR": "cp next.yaml"})
    screen.wait("6 of 8 points")
    kb.write("next.yaml", good.replace("[M]", "[m]"))
    screen.press("e")
    screen.wait(r"tiles.yaml:6: .*did you mean M\?", without="r run")
    kb.write("next.yaml", good.replace("< 128", "< 64"))
    screen.press("e")
    screen.wait("4 of 8 points", "BM < 64 +4")
    screen.quit()


def test_an_empty_mesh_names_its_rule(tui, spec):
    screen = tui(spec, "--filter", "BM=128")
    screen.wait("the rule BM < 128 removes the last 2")
    screen.quit()


def test_a_long_count_can_be_stopped(kb, tui):
    axes = ", ".join(f"{name}: range(100)" for name in "abcdef")
    kb.write("slow.yaml", f"run: echo\nparams: {{{axes}}}\nrules: [(a*b + c*d + e*f) % 7]\n")
    screen = tui("slow.yaml")
    screen.wait(r"counting… \d+%")
    screen.press("c")
    screen.wait("count stopped")
    screen.quit()


def test_a_pool_takes_the_place_of_the_configs(kb, tui):
    kb.write("pool.csv", "BM,time_ms\n48,1\n96,2\n")
    kb.write("p.yaml", "run: echo\nparams: [{BM: 1, $M: 8}]\nproblem: [M]\npool: pool.csv")
    screen = tui("p.yaml")
    screen.wait("2 points", "0 +48", "1 +96")
    screen.quit()


def test_a_long_command_leaves_room_for_the_rest(kb, tui, spec):
    flags = " ".join(f"-DFLAG_{n}" for n in range(60))
    build = f"build: cc {flags} {{defines}} {{file}} -o {{out}}\n"
    screen = tui(kb.write("long.yaml", (kb.dir / spec).read_text() + build + "rule: []\n").name)
    screen.wait(r"build +cc -DFLAG_0 (.*\n)+.*…\n run +\S+ 256\n note .*rule", without="FLAG_59")
    screen.press("i", "y")
    screen.wait("^ M=256 BM=32", "FLAG_59", "Copied: cc -DFLAG_0")
    screen.press("q")
    screen.quit()


def test_options_that_were_refused_can_be_mended(kb, tui, spec):
    screen = tui(spec)
    screen.wait("6 of 8 points")
    screen.press("R")
    screen.click("budget")
    screen.wait("the most configs.*\n Budget:")
    screen.type("1x\rj\rrandom\rG\r--repeat 2\r")
    screen.wait("▸ start the run", "search +random", "budget +1x", "more +--repeat 2")
    screen.press("Enter")
    screen.wait("not '1x'")
    screen.press("R", "j", "j", "Enter", "BSpace", "Enter", "Enter")
    screen.wait("run 1 · tiles · done", "2/2")
    args = " ".join(json.loads(kb("show", "--format=json", status=None).stdout)["run"]["args"])
    assert "--search random --budget 1" in args
    assert "--repeat 2" in args
    screen.quit()


def test_values_go_to_the_parameter_that_is_named_and_can_be_taken_back(tui, spec):
    screen = tui(spec)
    screen.wait("6 of 8 points", without="u undo")
    screen.press("+")
    screen.wait("values for M, or NAME:VALUES")
    screen.type("BM:8\r")
    screen.wait(r"\$M +\[x\]256 \[x\]512 +│", r"BM +\[x\]8 ", "8 of 10 points", "u undo")
    screen.press("u")
    screen.wait("Took back BM:8", "6 of 8 points", without="u undo")
    screen.quit()


def test_the_list_of_specs_can_be_filtered(kb, tui, spec):
    kb.write("other.yaml", "name: softmax\nrun: echo\nparams: {A: [1, 2]}\n")
    screen = tui()
    screen.wait("other.yaml +softmax", "tiles.yaml +tiles")
    screen.type("/SOFT")
    screen.wait("▸ other.yaml", without="tiles")
    screen.type("\x15til\r\r")
    screen.wait("6 of 8 points", without="/ til")
    screen.quit()


def test_keys_work_while_a_spec_is_read(kb, tui):
    kb.write("p.yaml", "run: echo\nparams: {M: 8}\n")
    screen = tui("p.yaml", env={"VISUAL": "true"})
    screen.wait("1 point")
    text = (kb.dir / "p.yaml").read_text()
    (kb.dir / "p.yaml").unlink()
    os.mkfifo(kb.dir / "p.yaml")
    screen.press("e")
    screen.wait("Reading p.yaml…")
    screen.press("r")
    screen.wait("Reading p.yaml is not done yet")
    screen.press("?")
    screen.wait("Everywhere")
    (kb.dir / "p.yaml").write_text(text.replace("8", "[8, 9]"))
    screen.press("q")
    screen.wait("2 points")
    screen.quit()

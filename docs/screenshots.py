"""Makes docs/screens/*.svg from the real kbench-tui, in tmux. Run it with `make screenshots`.

It tunes the demo's matrix multiply in a scratch folder, first with two loops in the wrong order.
The times are this machine's, so it should be idle.
The pictures call that folder ~/gemm.
"""

import html
import itertools
import os
import re
import runpy
import shutil
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple

TOP = Path(__file__).resolve().parent.parent
BUILD_DIR = Path(os.environ.get("KBENCH_BUILD", TOP / "build")).resolve()
Screen = runpy.run_path(str(TOP / "tests" / "ui" / "screen.py"))["Screen"]

COLUMNS, LINES = 100, 26
WAIT_SECS = 300
LOOPS = "size_t k = 0; k < BK; k++", "size_t j = 0; j < BN; j++"
CELL_WIDTH, CELL_HEIGHT, MARGIN = 9, 18, 10
PAPER, INK = "#1b1d23", "#d8dce3"
BASIC_COLOURS = [PAPER, "#e5646e", "#8fc46f", "#e5b05c", "#5c9ff0", "#c678dd", "#56b6c2", INK]
BLOCKS_FROM_BELOW, BLOCKS_FROM_LEFT = "▁▂▃▄▅▆▇█", "▏▎▍▌▋▊▉█"


class Pen(NamedTuple):
    ink: str = INK
    paper: str = PAPER
    bold: bool = False
    dim: bool = False
    reverse: bool = False


def colour(number):
    """Returns one of xterm's 256 colours."""
    if number < 16:
        return BASIC_COLOURS[number % 8]
    if number >= 232:
        return "#" + f"{8 + 10 * (number - 232):02x}" * 3
    levels = [(number - 16) // unit % 6 for unit in (36, 6, 1)]
    return "#" + "".join(f"{level and 55 + 40 * level:02x}" for level in levels)


CHANGES = {
    0: Pen()._asdict(),
    1: {"bold": True},
    2: {"dim": True},
    7: {"reverse": True},
    22: {"bold": False, "dim": False},
    27: {"reverse": False},
    39: {"ink": INK},
    49: {"paper": PAPER},
    **{base + n: {"ink": colour(n)} for n in range(8) for base in (30, 90)},
    **{base + n: {"paper": colour(n)} for n in range(8) for base in (40, 100)},
}


def change_pen(pen, parameters):
    codes = (int(code or 0) for code in parameters.split(";"))
    for code in codes:
        if code in (38, 48):
            _, number = itertools.islice(codes, 2)
            pen = pen._replace(**{"ink" if code == 38 else "paper": colour(number)})
        else:
            pen = pen._replace(**CHANGES.get(code, {}))
    return pen


def read_runs(capture):
    """Yields (line, column, pen, text) for each stretch of one style."""
    pen = Pen()
    for line, content in enumerate(capture.splitlines()):
        column = 0
        for parameters, text in re.findall(r"\x1b\[([\d;]*)m|([^\x1b]+)", content):
            if text:
                yield line, column, pen, text
                column += len(text)
            else:
                pen = change_pen(pen, parameters)


def rectangle(column, line, width, height, paint):
    return (
        f'<rect x="{column * CELL_WIDTH:g}" y="{line * CELL_HEIGHT:g}"'
        f' width="{width * CELL_WIDTH:g}" height="{height * CELL_HEIGHT:g}" {paint}/>'
    )


def draw_piece(line, column, text, paint):
    """Blocks and lines are drawn as shapes, since a font leaves gaps between them."""
    if text[0] in BLOCKS_FROM_BELOW:
        height = (BLOCKS_FROM_BELOW.index(text[0]) + 1) / 9
        return rectangle(column, line + 1 - height, len(text), height, paint)
    if text in BLOCKS_FROM_LEFT:
        return rectangle(column, line + 1 / 9, (BLOCKS_FROM_LEFT.index(text) + 1) / 8, 8 / 9, paint)
    if text == "▐":
        return rectangle(column + 0.5, line + 1 / 9, 0.5, 8 / 9, paint)
    if text[0] == "░":
        return rectangle(column, line + 1 / 9, len(text), 8 / 9, f'{paint} fill-opacity=".25"')
    if text[0] == "─":
        return rectangle(column, line + 0.5, len(text), 1 / CELL_HEIGHT, paint)
    if text == "│":
        return rectangle(column + 4 / 9, line, 1 / CELL_WIDTH, 1, paint)
    x, y = column * CELL_WIDTH, line * CELL_HEIGHT + 14
    return f'<text x="{x}" y="{y}" {paint}>{html.escape(text)}</text>'


def draw_run(line, column, pen, text):
    ink, paper = (pen.paper, pen.ink) if pen.reverse else (pen.ink, pen.paper)
    if paper != PAPER:
        yield rectangle(column, line, len(text), 1, f'fill="{paper}"')
    paint = f'fill="{ink}"' + ' font-weight="bold"' * pen.bold + ' opacity=".6"' * pen.dim
    for piece in re.finditer(r"[!-~]+|█+|░+|─+|\S", text):
        yield draw_piece(line, column + piece.start(), piece[0], paint)


def save(screen, name, *patterns, without=None):
    screen.wait(*patterns, without=without, timeout=WAIT_SECS)
    capture = screen.tmux("capture-pane", "-p", "-e", "-N")
    capture = re.sub(rf"{re.escape(tempfile.gettempdir())}/kbench\w+", "~/gemm", capture)
    width, height = COLUMNS * CELL_WIDTH + 2 * MARGIN, LINES * CELL_HEIGHT + 2 * MARGIN
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}"'
        f' viewBox="0 0 {width} {height}" font-size="15"'
        ' font-family="DejaVu Sans Mono,Menlo,Consolas,monospace">',
        f'<rect width="{width}" height="{height}" rx="6" fill="{PAPER}"/>',
        f'<g transform="translate({MARGIN} {MARGIN})" shape-rendering="crispEdges">',
        *("".join(draw_run(*run)) for run in read_runs(capture)),
        "</g></svg>",
    ]
    path = TOP / "docs" / "screens" / f"{name}.svg"
    path.write_text("".join(f"{line}\n" for line in lines if line), encoding="utf-8")


def tour(screen):
    save(screen, "mesh", "Rules", r"\d+ builds")
    screen.press("r")
    save(screen, "live", r"\bok [4-9]\d")
    screen.wait("gemm · done", timeout=WAIT_SECS)
    screen.press("3")
    screen.type("/M=256\r")
    save(screen, "results", "M=256.* of .* results", "esc clears")
    screen.press("6")
    save(screen, "insight", "Change one thing")
    screen.press("3", "c")
    screen.type("/ BK=64\r")
    save(screen, "compare", "overall", "BK=64 +esc clears", without="added")


def swap_loops(source):
    return LOOPS[0].join(part.replace(*LOOPS) for part in source.split(LOOPS[1]))


def main():
    with tempfile.TemporaryDirectory(prefix="kbench") as folder:
        shutil.copytree(TOP / "examples" / "gemm", folder, dirs_exist_ok=True)
        env = os.environ | {
            "KBENCH_DB": f"{folder}/history.db",
            "KBENCH_LOCK_DIR": folder,
            "LC_ALL": "C.UTF-8",
            "XDG_CACHE_HOME": f"{folder}/cache",
        }
        kernel = Path(folder) / "gemm.c"
        source = kernel.read_text()
        kernel.write_text(swap_loops(source))
        baseline = ["run", "gemm.yaml", "--filter", "M=256 BK=64", "--tag", "baseline"]
        subprocess.run(
            [BUILD_DIR / "kbench", *baseline],
            cwd=folder,
            env=env,
            capture_output=True,
            check=True,
        )
        kernel.write_text(source)
        place = SimpleNamespace(build_dir=BUILD_DIR, env=env, dir=folder)
        args = ["gemm.yaml", "--tag", "tuned"]
        with closing(Screen(place, args, (COLUMNS, LINES))) as screen:
            tour(screen)
        with closing(Screen(place, ["baseline", "--watch"], (COLUMNS, LINES))) as screen:
            save(screen, "watch", "[Tt]he edit (is|seems)", "What changed")


if __name__ == "__main__":
    main()

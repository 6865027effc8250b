"""Gives the tests a real terminal: tmux, on a socket of its own."""

import contextlib
import os
import re
import shlex
import signal
import subprocess
import tempfile
import time
from pathlib import Path

WAIT_SECS = 30
# The wrapper outlives the program, to print its exit status and whether it restored the terminal.
WRAPPER = (
    'trap : INT; before=$(stty -g); sh -c \'echo $$ >"$0"; exec "$@"\' "$0" "$@"; status=$?; '
    '[ "$before" = "$(stty -g)" ] && echo modes restored; echo "exit $status"; exec cat'
)


class Screen:
    """Runs `kbench-tui ARGS` in a window of the given size."""

    def __init__(self, kb, args, size=(80, 24), env=None, program=None):
        self._folder = tempfile.TemporaryDirectory(prefix="tmux")  # a socket needs a short path
        self._pid_file = f"{self._folder.name}/pid"
        self._kb = kb
        settings = {"LC_ALL": "C.UTF-8", "TERM": "screen-256color", "NO_COLOR": "", **(env or {})}
        program = program or kb.build_dir / "kbench-tui"
        program = ["env", *(f"{k}={v}" for k, v in settings.items()), program]
        command = shlex.join(map(str, ["sh", "-c", WRAPPER, self._pid_file, *program, *args]))
        self.tmux(
            *("start-server", ";", "set", "-g", "status", "off", ";"),
            *("set", "-g", "set-clipboard", "on", ";"),
            *("new-session", "-d", "-x", size[0], "-y", size[1], command),
        )

    def tmux(self, *args):
        base = ["tmux", "-u", "-f", "/dev/null", "-S", f"{self._folder.name}/socket"]
        return subprocess.run(
            [*base, *map(str, args)],
            env={**self._kb.env, "SHELL": "/bin/sh"},
            cwd=self._kb.dir,
            check=True,
            stdout=subprocess.PIPE,
            encoding="utf-8",
        ).stdout

    @property
    def pid(self):
        with open(self._pid_file) as file:
            return int(file.read())

    def text(self, colours=False):
        return self.tmux("capture-pane", "-p", *(["-e"] if colours else []))

    def press(self, *keys):
        """Presses keys, named as tmux names them: "Enter", "Space", "C-u", "q"."""
        self.tmux("send-keys", "--", *keys)

    def type(self, text):
        self.tmux("send-keys", "-l", "--", text)

    def click(self, pattern):
        """Waits until the screen matches the regex, and clicks the first cell of the match."""
        text = self.wait(pattern)
        above = text[: re.search(pattern, text, re.MULTILINE).start()].split("\n")
        place = f"{len(above[-1]) + 1};{len(above)}"
        self.type(f"\033[<0;{place}M\033[<0;{place}m")

    def resize(self, width, height):
        self.tmux("resize-window", "-x", width, "-y", height)

    def wait(self, *patterns, without=None, timeout=WAIT_SECS):
        """Returns the screen once it has every regex of `patterns`, and not `without`."""
        deadline = time.monotonic() + timeout
        while True:
            text = self.text()
            unwanted = without and re.search(without, text, re.MULTILINE)
            if not unwanted and all(re.search(p, text, re.MULTILINE) for p in patterns):
                return text
            assert time.monotonic() < deadline, f"{patterns}, without {without}, in:\n{text}"
            time.sleep(0.02)

    def quit(self):
        """Quits normally, so that a sanitizer can check for leaks."""
        self.press("q")
        # A run whose last result is on the screen may not have ended yet.
        if "still going" in self.wait("^exit 0$|still going"):
            self.press("l")
        self.wait("^exit 0$")

    def close(self):
        # The program is killed first, so that it is gone before its files are removed.
        with contextlib.suppress(OSError, ValueError):
            if self._folder.name in Path(f"/proc/{self.pid}/environ").read_text(errors="replace"):
                os.kill(self.pid, signal.SIGKILL)
        self.tmux("kill-server")
        self._folder.cleanup()

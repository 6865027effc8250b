"""Runs the built programs for a test, isolated from the user's history and from other tests."""

import contextlib
import json
import os
import re
import signal
import subprocess
from pathlib import Path

SOURCE_DIR = Path(__file__).resolve().parent.parent
BUILD_DIR = Path(os.environ.get("KBENCH_BUILD", SOURCE_DIR / "build")).resolve()
TIMEOUT_SECS = 120

# Children run in other folders.
if os.environ.get("KBENCH_CORPUS"):
    os.environ["KBENCH_CORPUS"] = os.path.abspath(os.environ["KBENCH_CORPUS"])

SANITIZER_REPORT = re.compile(r"(ERROR|WARNING|FATAL): \w+Sanitizer|:\d+:\d+: runtime error: ")
# These variables of the caller's shell, or of make, could change a test's builds.
INHERITED = re.compile(r"CC|CXX|(C|CXX|CPP|LD|M|MAKE)FLAGS|MAKELEVEL|TMUX|OMPI_COMM_\w+")


class Kbench:
    """Call it to run kbench in a scratch folder.

    dir         the working directory, empty at first
    env         the environment of all that it runs; change it freely
    db          the history, $KBENCH_DB
    build_dir   holds kbench and kbench-tui, and is first on PATH
    source_dir  the top of the source tree; read-only
    """

    build_dir = BUILD_DIR
    source_dir = SOURCE_DIR

    def __init__(self, work: Path, state: Path):
        self.dir = work
        self.db = state / "history.db"
        self._reports = state / "sanitizer"
        self._started = []
        self.env = {k: v for k, v in os.environ.items() if not INHERITED.fullmatch(k)}
        self.env.update(
            PATH=f"{BUILD_DIR}:{os.environ['PATH']}",
            KBENCH_DB=str(self.db),
            KBENCH_LOCK_DIR=str(state / "locks"),
            XDG_CACHE_HOME=str(state / "cache"),
            XDG_DATA_HOME=str(state / "data"),
            MODULAR_TELEMETRY_ENABLED="false",
            MODULAR_CRASH_REPORTING_ENABLED="false",
            G_SLICE="always-malloc",
            G_DEBUG="fatal-criticals",
        )
        for folder in (self._reports, state / "locks"):
            folder.mkdir()
        # Reports go to files, since nobody reads the standard error of a detached child.
        for name in ("ASAN_OPTIONS", "UBSAN_OPTIONS", "TSAN_OPTIONS"):
            self.env[name] = f"{self.env.get(name, '')}:log_path={self._reports}/report"

    def __call__(self, *args, **options):
        """Runs `kbench ARGS`; the options are those of run()."""
        return self.run(BUILD_DIR / "kbench", *args, **options)

    def run(self, *argv, status=0, input=None, timeout=TIMEOUT_SECS, **options):
        """Runs any command to its end, asserts its exit status (unless None) and returns a
        CompletedProcess. The other options are those of start()."""
        if input is not None:
            options["stdin"] = subprocess.PIPE
        child = self.start(*argv[1:], program=argv[0], **options)
        out, err = child.communicate(input, timeout)
        log = f"{' '.join(child.args)}\n--- stdout\n{out}\n--- stderr\n{err}"
        self._check_reports()
        assert not SANITIZER_REPORT.search(str(err)), log
        assert status in (None, child.returncode), f"exit {child.returncode}, not {status}: {log}"
        return subprocess.CompletedProcess(child.args, child.returncode, out, err)

    def start(self, *args, program=BUILD_DIR / "kbench", env=None, **options):
        """Returns a Popen with text pipes, in a process group that ends with the test.
        `env` adds to self.env (None removes a variable); other options go to Popen."""
        merged = {k: str(v) for k, v in {**self.env, **(env or {})}.items() if v is not None}
        defaults = {
            "cwd": self.dir,
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
            "start_new_session": True,
        }
        if options.get("text", True):
            defaults.update(encoding="utf-8", errors="backslashreplace")
        argv = [str(word) for word in (program, *args)]
        self._started.append(subprocess.Popen(argv, env=merged, **{**defaults, **options}))
        return self._started[-1]

    def rows(self, *args, **options):
        """Returns the rows that `kbench ARGS --format jsonl` prints."""
        out = self(*args, "--format", "jsonl", **options).stdout
        return [json.loads(line) for line in out.split("\n") if line]

    def add_gpus(self, count):
        """Adds `count` stand-in GPUs, all of them visible."""
        self.env = {k: v for k, v in self.env.items() if not k.endswith("_VISIBLE_DEVICES")}
        path = f"{self.source_dir}/tests/standins:{self.env['PATH']}"
        self.env.update(PATH=path, STANDIN_GPUS=str(count))

    def write(self, name, content):
        """Writes text or bytes under self.dir and returns the path. A script is executable."""
        data = content if isinstance(content, bytes) else content.encode()
        path = self.dir / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        if data.startswith(b"#!"):
            path.chmod(0o755)
        return path

    def close(self):
        for child in self._started:
            with child:
                if child.poll() is None:
                    with contextlib.suppress(ProcessLookupError):
                        os.killpg(child.pid, signal.SIGKILL)
                    child.kill()
        self._check_reports()

    def _check_reports(self):
        for path in self._reports.iterdir():
            report = path.read_text(errors="replace")
            if SANITIZER_REPORT.search(report):
                path.unlink()
                raise AssertionError(report)

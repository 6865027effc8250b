"""Makes each case of a cmocka program, tests/unit/test_*.c, a pytest item."""

import functools
import re
import subprocess
import tempfile
from pathlib import Path

import pytest
from harness import BUILD_DIR, Kbench

TABLE = re.compile(r"struct CMUnitTest \w+\[\] = \{(.*?)\};", re.DOTALL)
CASE = re.compile(r"\w\(\s*(\w+)[^()]*\)")
VERDICT = re.compile(r"\[ RUN +\] (\w+)\n((?:(?!\[ RUN +\]).)*?)\[ +(\w+) +\] \1\n", re.DOTALL)
USES_THREADS = re.compile(r'pthread|#include "engine/')


class Program(pytest.File):
    """cmocka cannot list or pick its cases: the source names them, and the program runs once."""

    def collect(self):
        source = self.path.read_text()
        self.names = list(dict.fromkeys(CASE.findall("".join(TABLE.findall(source)))))
        if not self.names:
            raise self.CollectError(f"{self.path} has no table of struct CMUnitTest")
        self.add_marker(pytest.mark.xdist_group(self.path.stem))
        if USES_THREADS.search(source):
            self.add_marker(pytest.mark.threads)
        return [Case.from_parent(self, name=name) for name in self.names]

    @functools.cached_property
    def verdicts(self):
        """Maps each case's name to its verdict (OK, SKIPPED or FAILED) and its output."""
        try:
            done = self.execute()
        except (AssertionError, OSError, subprocess.TimeoutExpired) as error:
            return dict.fromkeys(self.names, ("FAILED", str(error)))
        whole = ("FAILED", f"the program ended with status {done.returncode}:\n{done.stdout}")
        verdicts = dict.fromkeys(self.names, whole)
        for name, output, word in VERDICT.findall(done.stdout):
            if verdicts.get(name) is whole or word != "OK":
                verdicts[name] = (word, output)
        if done.returncode and all(verdicts[name][0] in ("OK", "SKIPPED") for name in self.names):
            return dict.fromkeys(self.names, whole)
        return verdicts

    def execute(self):
        with tempfile.TemporaryDirectory() as work, tempfile.TemporaryDirectory() as state:
            kb = Kbench(Path(work), Path(state))
            try:
                return kb.run(
                    BUILD_DIR / "tests/unit" / self.path.stem,
                    status=None,
                    stderr=subprocess.STDOUT,
                    env={
                        "CMOCKA_MESSAGE_OUTPUT": "stdout",
                        "RECORDED_DIR": str(Path(__file__).parent / "recorded"),
                    },
                )
            finally:
                kb.close()


class Case(pytest.Item):
    def runtest(self):
        word, output = self.parent.verdicts[self.name]
        if word == "SKIPPED":
            pytest.skip(output.strip() or "the case called skip()")
        if word != "OK":
            pytest.fail(output, pytrace=False)

    def reportinfo(self):
        return self.path, 0, self.name

"""Fixtures and reporting for all tests.

    make check PYTEST_FLAGS="-k mesh"
    KBENCH_BUILD=build python3 -m pytest tests/cli/test_header.py

KBENCH_BUILD    the build directory; default build/
KBENCH_CORPUS   real files from other tools, with the right answers; optional
KBENCH_NO_SKIP  1 makes every skip a failure
KBENCH_JAX_PYTHON, KBENCH_TORCH_PYTHON
                a Python with JAX, and one with PyTorch and Triton; optional
KBENCH_OLD_TRITON
                a folder that holds the oldest supported Triton, for that Python; optional
"""

import os
import shutil
import time
from pathlib import Path

import pytest
from cmocka_cases import Program
from harness import Kbench


@pytest.fixture
def kb(tmp_path, tmp_path_factory):
    """The built kbench, with tmp_path as its working directory: see harness.Kbench."""
    runner = Kbench(tmp_path, tmp_path_factory.mktemp("state"))
    yield runner
    runner.close()


@pytest.fixture
def torch(kb):
    """Makes kbench use the Python that $KBENCH_TORCH_PYTHON names."""
    if not os.environ.get("KBENCH_TORCH_PYTHON"):
        pytest.skip("KBENCH_TORCH_PYTHON is not set")
    kb.env["PYTHON"] = os.environ["KBENCH_TORCH_PYTHON"]


@pytest.fixture(scope="session")
def corpus():
    """Returns the folder that $KBENCH_CORPUS names."""
    if not os.environ.get("KBENCH_CORPUS"):
        pytest.skip("KBENCH_CORPUS is not set")
    return Path(os.environ["KBENCH_CORPUS"]).resolve(strict=True)


@pytest.fixture(scope="session")
def need():
    """need("tmux") gives that program's path, or skips the test."""
    return lambda program: shutil.which(program) or pytest.skip(f"{program} is not installed")


@pytest.fixture(scope="session")
def wait_until():
    """wait_until(condition, timeout=30) polls condition() and returns its first true value."""

    def wait(condition, timeout=30):
        deadline = time.monotonic() + timeout
        while not (value := condition()):
            assert time.monotonic() < deadline, f"still false after {timeout} s"
            time.sleep(0.02)
        return value

    return wait


def pytest_collect_file(file_path, parent):
    if file_path.match("unit/test_*.c"):
        return Program.from_parent(parent, path=file_path)
    return None


def forbid_skip(report):
    if report.skipped and os.environ.get("KBENCH_NO_SKIP") == "1":
        report.outcome = "failed"
        report.longrepr = f"KBENCH_NO_SKIP allows no skip: {report.longrepr}"


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    forbid_skip((yield).get_result())


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report():
    forbid_skip((yield).get_result())


def pytest_unconfigure(config):
    """Lists the skipped tests, and ends with the line `N passed, N failed`."""
    terminal = config.pluginmanager.get_plugin("terminalreporter")
    if not terminal or hasattr(config, "workerinput"):
        return

    def tests(*outcomes):
        return {r.nodeid: r for outcome in outcomes for r in terminal.stats.get(outcome, [])}

    failed, skipped = tests("failed", "error"), tests("skipped")
    for name, report in sorted(skipped.items()):
        terminal.write_line(f"SKIP {name}: {report.longrepr[2].removeprefix('Skipped: ')}")
    summary = f"{len(tests('passed').keys() - failed.keys())} passed, {len(failed)} failed"
    terminal.write_line(summary + (f", {len(skipped)} skipped" if skipped else ""))

"""What bootstrap does on a machine that lacks things. A script stands in for apt-get."""

import shutil

import pytest


@pytest.fixture
def bare(kb):
    """Runs a copy of bootstrap with nothing on PATH but the basics and the test's own bin/."""
    shutil.copy(kb.source_dir / "bootstrap", kb.dir)
    (kb.dir / "bin").mkdir()
    for tool in ("cat", "dirname", "env", "getconf"):
        (kb.dir / "bin" / tool).symlink_to(shutil.which(tool))
    return lambda *args, status: (
        kb.run("./bootstrap", *args, status=status, env={"PATH": kb.dir / "bin"}).stderr
    )


def test_lists_what_to_install_without_apt(bare):
    demo, check = bare("demo", status=1), bare("check", status=1)
    assert "install these" in demo
    assert {"gcc", "automake", "libyaml-dev", "libcsv-dev"} <= set(demo.split())
    assert {"tmux", "libcmocka-dev"} <= set(check.split()) - set(demo.split())


@pytest.mark.parametrize(("uid", "prefix"), [(0, ""), (1000, "sudo ")])
def test_says_what_it_installs_first(kb, bare, uid, prefix):
    kb.write("bin/id", f"#!/bin/sh\necho {uid}\n")
    kb.write("bin/sudo", '#!/bin/sh\nprintf "sudo " >&2\nexec "$@"\n')
    kb.write("bin/apt-get", '#!/bin/sh\necho "apt-get $*" >&2\ntest $1 = update || exit 100\n')
    notice, update, install = bare("demo", status=100).splitlines()
    assert notice.startswith(f"bootstrap: installing with {prefix}apt-get: gcc")
    assert update.startswith(f"{prefix}apt-get update")
    assert install.startswith(f"{prefix}apt-get install")
    assert install.endswith(notice.split(":")[-1])


def test_refuses_an_unknown_command(bare):
    assert bare("dmeo", status=2).startswith("usage:")

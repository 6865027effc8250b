# One non-recursive build. Each folder lists its own sources and unit tests in files.am.

AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/src -I$(srcdir) $(DEPS_CFLAGS) $(CURSES_CFLAGS)
AM_CFLAGS = -std=c11 -pthread -Wall -Wextra $(WERROR)
CORE_LIBS = libkbench.a $(DEPS_LIBS) -lcsv -lm
# The default is for the unit tests.
LDADD = $(CORE_LIBS) $(CMOCKA_LIBS)

EMBED = $(SHELL) $(srcdir)/src/embed.sh

noinst_LIBRARIES = libkbench.a
libkbench_a_SOURCES =
bin_PROGRAMS =
check_PROGRAMS =
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = NEWS README.md bootstrap pytest.ini
include_HEADERS = include/kbench.h
dist_man_MANS = man/kbench.1 man/kbench-tui.1 man/kbench-spec.5 man/kbench-history.5

EXTRA_DIST += src/embed.sh

include src/base/files.am
include src/expr/files.am
include src/spec/files.am
include src/mesh/files.am
include src/results/files.am
include src/search/files.am
include src/racing/files.am
include db/files.am
include src/analysis/files.am
include src/measure/files.am
include src/report/files.am
include src/export/files.am
include src/import/files.am
include src/convert/files.am
include src/compat/files.am
include src/plot/files.am
include src/device/files.am
include src/worker/files.am
include src/backends/files.am
include src/build/files.am
include src/plan/files.am
include src/runner/files.am
include src/engine/files.am
include src/slurm/files.am
include src/core/files.am
include src/cli/files.am
include ui/files.am
include python/files.am
include tests/fuzz/files.am
include python/packaging/files.am

# Copies $$folders whole into $$to, less what a build or a run leaves in them.
COPY_FOLDERS = to=`cd "$$to" && pwd` && cd $(srcdir) && find $$folders \
		\( -name '.*' -o -name __pycache__ -o -name kbench-output \) -prune -o \
		-type f ! -name '*.$(OBJEXT)' \( ! -perm -u+x -o -name '*.py' -o -name '*.sh' -o -path '*/standins/*' \) \
		-exec cp -fp --parents -t "$$to" {} +

dist-hook:
	folders='docs examples tests' to='$(distdir)'; $(COPY_FOLDERS)

install-data-local:
	$(MKDIR_P) '$(DESTDIR)$(docdir)'
	folders='docs examples' to='$(DESTDIR)$(docdir)'; $(COPY_FOLDERS)
	chmod -R u+w,a+rX '$(DESTDIR)$(docdir)'

# INSTALLCHECK may name a command that tries an installed prefix, as CI's does under distcheck.
installcheck-local:
	$(AM_V_at)command='$(INSTALLCHECK)'; $${command:-:} '$(DESTDIR)$(prefix)'

uninstall-local:
	rm -rf '$(DESTDIR)$(docdir)/docs' '$(DESTDIR)$(docdir)/examples'

bashcompletiondir = $(datadir)/bash-completion/completions
zshcompletiondir = $(datadir)/zsh/site-functions
bashcompletion_DATA = completion/kbench completion/kbench-tui
zshcompletion_DATA = completion/_kbench
CLEANFILES += $(bashcompletion_DATA) $(zshcompletion_DATA)
$(bashcompletion_DATA) $(zshcompletion_DATA): kbench$(EXEEXT)
	$(AM_V_GEN)$(MKDIR_P) completion && case $@ in */_*) shell=zsh ;; *) shell=bash ;; esac && \
		./kbench --completion $$shell >$@.new && mv $@.new $@

# pytest runs every test, the unit tests' cases too. Paths in PYTEST_FLAGS start at the source tree.
PYTEST_JOBS = auto
check-local: $(check_PROGRAMS)
	$(AM_V_at)cd $(srcdir) && KBENCH_BUILD='$(abs_builddir)' PYTHONDONTWRITEBYTECODE=1 \
		$(PYTHON) -m pytest -q -n $(PYTEST_JOBS) --dist loadgroup $(PYTEST_FLAGS)

# Speed, as ratios to peers. BENCH names some of tests/bench/bench_*.py; the default is all.
.PHONY: bench
bench: all
	$(AM_V_at)KBENCH_BUILD='$(abs_builddir)' $(PYTHON) -B $(srcdir)/tests/bench/peers.py $(BENCH)

# The pictures in docs/screens.
.PHONY: screenshots
screenshots: all
	$(AM_V_at)KBENCH_BUILD='$(abs_builddir)' $(PYTHON) -B $(srcdir)/docs/screenshots.py

clean-local:
	rm -rf bench-venv fuzz wheel-stage wheel-venv kbench-*.whl

if !CAN_CHECK
unit_objects = $(check_PROGRAMS:=.$(OBJEXT))
$(unit_objects) check-local: missing-for-check
missing-for-check:
	@echo 'make check: install$(CHECK_MISSING:%= %), then run configure again' >&2; exit 1
endif

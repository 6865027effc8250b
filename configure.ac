AC_PREREQ([2.69])
AC_INIT([kbench], [0.1.0])
AC_CONFIG_SRCDIR([src/cli/main.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall])
AM_SILENT_RULES([yes])

m4_ifndef([PKG_PROG_PKG_CONFIG], [m4_fatal([pkg.m4 is missing (Debian package: pkg-config)])])

dnl Before AC_PROG_CC, whose own failure would name no package.
AC_CHECK_TOOLS([any_cc], [gcc cc clang])
AS_IF([test -z "$CC$any_cc"], [AC_MSG_ERROR([no C compiler (Debian package: build-essential)])])
AC_PROG_CC
AC_SUBST([ARFLAGS], ["${ARFLAGS-cr}"])
AM_PROG_AR
AC_PROG_RANLIB
PKG_PROG_PKG_CONFIG
AS_IF([test -z "$PKG_CONFIG"], [AC_MSG_ERROR([no pkg-config (Debian package: pkg-config)])])

dnl KB_LIBRARY(PREFIX, MODULE, DEBIAN-PACKAGE)
dnl Adds a library to PREFIX_CFLAGS and PREFIX_LIBS, or its package to $missing.
AC_DEFUN([KB_LIBRARY], [
    AC_MSG_CHECKING([for $2])
    PKG_CHECK_EXISTS([$2], [
        AC_MSG_RESULT([yes])
        $1_CFLAGS="$$1_CFLAGS `$PKG_CONFIG --cflags '$2'`"
        $1_LIBS="$$1_LIBS `$PKG_CONFIG --libs '$2'`"
    ], [
        AC_MSG_RESULT([no])
        missing="$missing $3"
    ])
    AC_SUBST([$1_CFLAGS])
    AC_SUBST([$1_LIBS])
])

missing=
KB_LIBRARY([DEPS], [glib-2.0 >= 2.68], [libglib2.0-dev])
KB_LIBRARY([DEPS], [yaml-0.1], [libyaml-dev])
KB_LIBRARY([DEPS], [sqlite3], [libsqlite3-dev])
KB_LIBRARY([DEPS], [json-c], [libjson-c-dev])
KB_LIBRARY([DEPS], [zlib], [zlib1g-dev])
KB_LIBRARY([CURSES], [ncursesw], [libncurses-dev])
AC_CHECK_HEADER([csv.h], [], [missing="$missing libcsv-dev"])
AS_IF([test -n "$missing"],
      [AC_MSG_ERROR([libraries are missing. On Debian or Ubuntu: apt-get install$missing])])

dnl What follows is for `make check` alone. The first Python on PATH often lacks pytest.
KB_LIBRARY([CMOCKA], [cmocka], [libcmocka-dev])
AC_ARG_VAR([PYTHON], [a Python that has pytest and pytest-xdist, for `make check`])
AC_CACHE_CHECK([for a Python with pytest and xdist], [ac_cv_path_PYTHON], [
    AC_PATH_PROGS_FEATURE_CHECK([PYTHON], [python3], [
        "$ac_path_PYTHON" -c 'import pytest, xdist' 2>/dev/null &&
            ac_cv_path_PYTHON=$ac_path_PYTHON ac_path_PYTHON_found=:
    ], [ac_cv_path_PYTHON=no], [/usr/bin$PATH_SEPARATOR$PATH])
])
PYTHON=$ac_cv_path_PYTHON
AS_IF([test "$PYTHON" = no], [missing="$missing python3-pytest python3-pytest-xdist"])
AS_IF([test -n "$missing"],
      [AC_MSG_WARN([`make check` needs more. On Debian or Ubuntu: apt-get install$missing])])
AC_SUBST([CHECK_MISSING], [$missing])
AM_CONDITIONAL([CAN_CHECK], [test -z "$missing"])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT

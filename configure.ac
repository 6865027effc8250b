AC_PREREQ([2.69])
AC_INIT([kbench], [0.1.0])
AC_CONFIG_SRCDIR([src/cli/main.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall])
AM_SILENT_RULES([yes])
AC_PROG_CC
AM_PROG_AR
AC_PROG_RANLIB
PKG_CHECK_MODULES([DEPS], [glib-2.0 yaml-0.1 sqlite3 json-c zlib])
PKG_CHECK_MODULES([CURSES], [ncursesw])
PKG_CHECK_MODULES([CMOCKA], [cmocka])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT

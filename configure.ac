AC_INIT([pmusim], [0.1.0])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_SRCDIR([sim/base/error.h])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Werror])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_PROG_CXX
AM_PROG_AR
AC_PROG_RANLIB

PKG_CHECK_MODULES([SYSTEMC], [systemc >= 2.3.3])
PKG_CHECK_MODULES([DEPS], [sqlite3 inih libarchive zlib libzstd])
PKG_CHECK_MODULES([CHECK], [check])

m4_include([sim/record/configure.m4])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT

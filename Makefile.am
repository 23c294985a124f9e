# The one Makefile. Each included part lists the files of its own area.

# -Werror belongs in MORE_WARNINGS: in CFLAGS it would upset configure's probes.
WARNINGS = -Wall -Wextra -Wshadow $(MORE_WARNINGS)
AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/sim $(DEPS_CFLAGS) $(CHECK_CFLAGS)
# One set of objects serves ./pmusim and the shared library. Calls between them are direct in both.
SHAREABLE = -fPIC -fno-semantic-interposition
AM_CFLAGS = -std=c11 -pthread $(SHAREABLE) $(WARNINGS) -Wstrict-prototypes -Wmissing-prototypes
AM_CXXFLAGS = -std=c++17 -pthread $(SHAREABLE) $(WARNINGS) $(SYSTEMC_CFLAGS)
pmusim_LDFLAGS = -Wl,--as-needed
AM_LDFLAGS = $(pmusim_LDFLAGS)
ARFLAGS = cr
# Only ./pmusim and the shared library are optimised across files, which is a compilation each.
if LTO
AM_CFLAGS += -flto=auto -ffat-lto-objects
AM_LDFLAGS += -fno-lto
endif
AM_DISTCHECK_CONFIGURE_FLAGS = --disable-lto
SIM_LIBS = libsim.a $(DEPS_LIBS) $(SYSTEMC_LIBS) -lstdc++ -lm

noinst_LIBRARIES = libsim.a
libsim_a_SOURCES =
nodist_libsim_a_SOURCES =
bin_PROGRAMS =
CLEANFILES =
EXTRA_DIST = CHANGELOG.md LICENSE sim/floors

# A unit test is a Check program named *.test; a regression test is a script that runs ./pmusim.
LDADD = tests/libunit.a $(SIM_LIBS) $(CHECK_LIBS)
check_LIBRARIES = tests/libunit.a
tests_libunit_a_SOURCES = tests/unit/main.c tests/unit/unit.h
check_PROGRAMS = $(UNIT_TESTS)
UNIT_TESTS =
REGRESSION_TESTS =
TESTS = $(UNIT_TESTS) $(REGRESSION_TESTS)
TEST_EXTENSIONS = .test .sh
SH_LOG_COMPILER = bash
EXTRA_DIST += $(REGRESSION_TESTS)

# Real traces from other projects are not distributed. Tests that need them skip without them.
REAL_TRACES = $(abs_top_srcdir)/../shared/data
AM_TESTS_ENVIRONMENT = export PMUSIM='$(abs_top_builddir)/pmusim' \
	SOURCE_DIR='$(abs_top_srcdir)' BUILD_DIR='$(abs_top_builddir)' SHARED_DATA='$(REAL_TRACES)';

include sim/base/local.am
include sim/cache/local.am
include sim/calibrate/local.am
include sim/cli/local.am
include sim/core/local.am
include sim/db/local.am
include sim/formats/local.am
include sim/formats/drmemtrace/local.am
include sim/formats/foreign/local.am
include sim/formats/native/local.am
include sim/formats/text/local.am
include sim/functional/local.am
include sim/gen5/local.am
include sim/gpu/local.am
include sim/jaguar/cracker/local.am
include sim/jaguar/local.am
include sim/kernel/local.am
include sim/ideal/local.am
include sim/layout/local.am
include sim/machine/local.am
include sim/mem/local.am
include sim/op/local.am
include sim/pipeview/local.am
include sim/pmu/local.am
include sim/pmu/banks/local.am
include sim/policy/local.am
include sim/profile/local.am
include sim/record/local.am
include sim/perf/local.am
include sim/report/local.am
include sim/sampling/local.am
include sim/scheduler/local.am
include sim/settings/local.am
include sim/stats/local.am
include sim/symbols/local.am
include sim/trace/local.am
include sim/wide/cracker/local.am
include sim/wide/local.am
include sim/x86/local.am
include sim/api/local.am
include sim/plugin/local.am
include sim/sweep/local.am
include docs/local.am
include install/local.am
include tests/unit/local.am
include tests/regress/local.am
include tests/reference/local.am
include tests/validate/local.am
include tests/bench/local.am
include tests/fuzz/local.am

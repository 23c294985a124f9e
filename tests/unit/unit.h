/* Each unit test program is one file that defines add_tests(). */
#ifndef PMUSIM_TESTS_UNIT_H
#define PMUSIM_TESTS_UNIT_H

#include "base/bits.h"
#include "base/error.h"

#include <check.h>
#include <string.h>

void add_tests(TCase *tests);

/* Runs `test` once for each row of a table, with the row's index in _i. */
#define add_row_tests(tests, test, rows) tcase_add_loop_test(tests, test, 0, ARRAY_LEN(rows))

#define assert_ok(call, error) ck_assert_msg((call) == STATUS_OK, "%s", (error).message)
#define assert_contains(text, part) \
    ck_assert_msg(strstr(text, part), "\"%s\" lacks \"%s\"", text, part)

#endif

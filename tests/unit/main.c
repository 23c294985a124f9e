#include "unit.h"

#include <stdlib.h>

int main(int argc, char **argv)
{
    Suite *suite = suite_create(argc ? basename(argv[0]) : "unit");
    TCase *tests = tcase_create("all");
    SRunner *runner = srunner_create(suite);
    int failed;

    tcase_set_timeout(tests, 120); /* a guard against hangs, loose enough for sanitizers */
    add_tests(tests);
    suite_add_tcase(suite, tests);
    srunner_run_all(runner, CK_ENV);
    failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

/* A machine's INI file and --set, and what `diff` reads: limits and baselines. */
#include "fuzz.h"
#include "report/diff.h"

#include <stdlib.h>
#include <string.h>

static void run_machine(const struct settings *settings)
{
    struct error error = { 0 };

    if (fuzz_accepted(settings_check(settings, &error), &error))
        fuzz_replay_sample(settings, (struct replay_options){ .mode = MODE_TIMED });
}

static void try_as_settings(const char *path, const char *text)
{
    struct error error = { 0 };
    struct settings settings = *fuzz_machine();

    if (fuzz_accepted(settings_assign(&settings, text, &error), &error) ||
        fuzz_accepted(settings_load(&settings, path, &error), &error))
        run_machine(&settings);
}

static void try_in_diff(const char *path, const char *text)
{
    struct error error = { 0 };
    struct diff diff;
    bool regressed;
    FILE *nowhere = fopen("/dev/null", "w");

    if (!nowhere || diff_open(&diff, &error))
        abort();
    if (*text != '{') {
        fuzz_accepted(diff_add_limits(&diff, text, &error), &error);
        fuzz_accepted(diff_read_limits(&diff, path, &error), &error);
    } else if (fuzz_accepted(diff_compare(&diff, path, path, &regressed, &error), &error)) {
        if (regressed)
            abort(); /* nothing is worse than itself */
        fuzz_accepted(diff_write(&diff, strlen(text) % (DIFF_JSON + 1), nowhere, &error), &error);
    }
    diff_close(&diff);
    fclose(nowhere);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct fuzz_file file;
    const char *path = fuzz_write(&file, data, size);
    char *text = strndup((const char *)data, size);

    if (*text == '{' || strchr(text, '%'))
        try_in_diff(path, text);
    else
        try_as_settings(path, text);
    free(text);
    return 0;
}

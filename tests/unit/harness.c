#include "harness.h"

#include "unit.h"

#include "formats/open.h"

#include <stdlib.h>
#include <unistd.h>

static uint64_t digest_text(uint64_t digest, const char *text)
{
    for (; *text; text++)
        digest = scramble(digest + (unsigned char)*text);
    return digest;
}

static void add_row(struct sink *sink, const struct table *table, const struct value *row)
{
    struct harness *harness = CONTAINER_OF(sink, struct harness, sink);
    uint64_t digest = digest_text(0, table->name);

    for (unsigned i = 0; i < table->column_count; i++) {
        digest = scramble(digest + row[i].type + 1);
        if (row[i].type == VALUE_TEXT)
            digest = digest_text(digest, row[i].text);
        else if (row[i].type == VALUE_INTEGER)
            digest = scramble(digest + row[i].integer);
    }
    harness->row_digest += digest;
    harness->row_count++;
}

void harness_open(struct harness *harness, const char *preset)
{
    struct error error;

    *harness = (struct harness){ .options.seed = 1,
                                 .options.keeps_lines = true,
                                 .path = "/tmp/pmusim-test-XXXXXX",
                                 .sink.add_row = add_row };
    assert_ok(settings_load(&harness->settings, preset, &error), error);
    harness->text = fdopen(mkstemp(harness->path), "w");
    ck_assert_ptr_nonnull(harness->text);
}

void harness_set(struct harness *harness, const char *assignments)
{
    char copy[1024], *rest = copy;
    struct error error;

    snprintf(copy, sizeof copy, "%s", assignments);
    for (const char *assignment; (assignment = strsep(&rest, " "));)
        if (*assignment)
            assert_ok(settings_assign(&harness->settings, assignment, &error), error);
}

static void discard_run(struct harness *harness)
{
    machine_free(harness->machine);
    if (harness->trace)
        trace_close(harness->trace);
    harness->row_count = harness->row_digest = 0;
}

void harness_build(struct harness *harness, enum replay_mode mode)
{
    struct error error;

    discard_run(harness);
    fflush(harness->text);
    harness->options.mode = mode;
    assert_ok(settings_check(&harness->settings, &error), error);
    assert_ok(trace_open(harness->path, &(struct trace_options){ 0 }, &harness->trace, &error),
              error);
    assert_ok(machine_build(&harness->machine, &harness->settings, &harness->options,
                            &harness->trace, 1, &harness->sink, &error),
              error);
}

void harness_run(struct harness *harness)
{
    struct error error;

    assert_ok(machine_run(harness->machine, &harness->outcome, &error), error);
}

void harness_close(struct harness *harness)
{
    discard_run(harness);
    fclose(harness->text);
    unlink(harness->path);
}

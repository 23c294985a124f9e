#include "config.h"

#include "sweep/plan.h"

#include "base/ini_file.h"
#include "base/text.h"
#include "cli/words.h"
#include "machine/presets.h"
#include "machine/setting_table.h"

#include <string.h>

static enum status add_once(struct text_list *list, const char *text, struct error *error)
{
    if (!text)
        return out_of_memory(error);
    for (size_t i = 0; i < list->count; i++) {
        if (!strcmp(list->items[i], text))
            return bad_input(error, "%s is given twice", text);
    }
    list->items[list->count++] = text;
    return STATUS_OK;
}

static enum status too_many(struct error *error)
{
    return bad_input(error, "a sweep may have %d points at most", MAX_POINTS);
}

/* Turns KEY=A,B into KEY=A and KEY=B, spelt as the table `settings` has them. */
static enum status parse_variation(struct plan *plan, const char *given, struct text_list *choices,
                                   struct pool *pool, struct error *error)
{
    char *rest = pool_printf(pool, "%s", given), *key;
    struct settings scratch;
    size_t setting;

    choices->items = POOL_NEW(pool, const char *, strlen(given));
    if (!rest || !choices->items)
        return out_of_memory(error);
    key = trim(strsep(&rest, "="));
    if (!rest)
        return bad_input(error, "'%s' is not KEY=VALUE,..., such as l2.size=512K,1M", given);
    TRY(setting_find(key, &setting, error));
    while (rest) {
        if (choices->count == MAX_POINTS)
            return too_many(error);
        TRY(setting_set(&scratch, key, trim(strsep(&rest, ",")), error));
        TRY(add_once(choices,
                     pool_printf(pool, "%s=%s", setting_key(setting).text,
                                 setting_value(&scratch, setting).text),
                     error));
    }
    return add_once(&plan->keys, pool_printf(pool, "%s", setting_key(setting).text), error);
}

/* A trace is known by its content and its name, but not by its folder. */
static const char *last_part(const char *path, struct pool *pool)
{
    size_t end = strlen(path), start;

    while (end && path[end - 1] == '/')
        end--;
    for (start = end; start && path[start - 1] != '/';)
        start--;
    return pool_printf(pool, "%.*s", (int)(end - start), path + start);
}

static enum status plan_trace(const struct plan_request *request, struct planned_trace *traces,
                              const char **identities, size_t index, struct pool *pool,
                              struct error *error)
{
    struct planned_trace *trace = &traces[index];
    const char *name;

    trace->path = request->traces.items[index];
    if (!strcmp(trace->path, "-"))
        return bad_input(error,
                         "each point reads its trace afresh, so it cannot be standard input");
    TRY(digest_list_files(trace->path, pool, &trace->files, error));
    TRY(digest_times(trace->files, &trace->times, error));
    TRY(digest_trace(trace->path, trace->files, request->format, &trace->content, error));
    name = last_part(trace->path, pool);
    identities[index] = name ? pool_printf(pool, "%s %s", trace->content.text, name) : NULL;
    if (!identities[index])
        return out_of_memory(error);
    for (size_t i = 0; i < index; i++) {
        if (!strcmp(identities[i], identities[index]))
            return bad_input(error, "%s and %s are the same trace", traces[i].path, trace->path);
    }
    return STATUS_OK;
}

/* `combination` is a number with one digit for each varied setting. */
static enum status plan_point(const struct plan *plan, struct point *point, size_t combination,
                              const struct text_list *choices, const char *trace_identity,
                              struct settings settings, struct pool *pool, struct error *error)
{
    const char **words = POOL_NEW(pool, const char *, plan->keys.count + 1), *identity;

    if (!words)
        return out_of_memory(error);
    words[0] = point->trace->path;
    point->assignments = (struct text_list){ words + 1, plan->keys.count };
    for (size_t key = plan->keys.count; key--; combination /= choices[key].count) {
        words[key + 1] = choices[key].items[combination % choices[key].count];
        TRY(settings_assign(&settings, words[key + 1], error));
    }
    point->label = words_join(pool, &(struct text_list){ words, plan->keys.count + 1 }, " ");
    identity =
        pool_printf(pool, "%s %s %s/%s", PACKAGE_VERSION,
                    digest_bytes(&settings, sizeof settings).text, trace_identity, plan->options);
    if (!point->label || !identity)
        return out_of_memory(error);
    point->identity = digest_bytes(identity, strlen(identity));
    return STATUS_OK;
}

/* All zeros for a preset. */
static enum status machine_times(const struct plan *plan, struct digest *times, struct error *error)
{
    const char *machine = plan->request->machine.name;

    *times = (struct digest){ 0 };
    if (find_preset(machine))
        return STATUS_OK;
    return digest_times((const char *[]){ machine, NULL }, times, error);
}

enum status plan_make(struct plan *plan, const struct plan_request *request, struct pool *pool,
                      struct error *error)
{
    size_t key_count = request->variations.count, trace_count = request->traces.count;
    struct text_list *choices = POOL_NEW(pool, struct text_list, key_count + 1);
    struct planned_trace *traces = POOL_NEW(pool, struct planned_trace, trace_count);
    const char **identities = POOL_NEW(pool, const char *, trace_count);
    size_t per_trace = 1;
    struct settings settings;

    *plan = (struct plan){ .request = request,
                           .keys.items = POOL_NEW(pool, const char *, key_count + 1),
                           .options = words_quote_for_shell(pool, &request->options) };
    if (pool->exhausted)
        return out_of_memory(error);
    TRY(settings_load(&settings, request->machine.name, error));
    TRY(machine_times(plan, &plan->machine_times, error));
    for (size_t i = 0; i < request->machine.assignments.count; i++)
        TRY(settings_assign(&settings, request->machine.assignments.items[i], error));
    for (size_t i = 0; i < key_count && per_trace <= MAX_POINTS; per_trace *= choices[i++].count) {
        if (parse_variation(plan, request->variations.items[i], &choices[i], pool, error) !=
            STATUS_OK)
            return error_locate(error, "--vary");
    }
    if (per_trace * trace_count > MAX_POINTS)
        return too_many(error);

    if (!(plan->points = POOL_NEW(pool, struct point, per_trace * trace_count)))
        return out_of_memory(error);
    for (size_t trace = 0; trace < trace_count; trace++) {
        TRY(plan_trace(request, traces, identities, trace, pool, error));
        for (size_t combination = 0; combination < per_trace; combination++) {
            struct point *point = &plan->points[plan->point_count++];

            point->trace = &traces[trace];
            TRY(plan_point(plan, point, combination, choices, identities[trace], settings, pool,
                           error));
        }
    }
    return STATUS_OK;
}

enum status plan_check_unchanged(const struct plan *plan, const struct point *point,
                                 struct error *error)
{
    struct digest times;

    TRY(digest_times(point->trace->files, &times, error));
    if (strcmp(times.text, point->trace->times.text) != 0)
        return bad_input(error, "%s changed during the sweep", point->trace->path);
    TRY(machine_times(plan, &times, error));
    if (strcmp(times.text, plan->machine_times.text) != 0)
        return bad_input(error, "%s changed during the sweep", plan->request->machine.name);
    return STATUS_OK;
}

/* With an equals sign, a value may start with dashes. */
static void add_option(struct text_list *words, const char *option, const struct text_list *values,
                       struct pool *pool)
{
    for (size_t i = 0; i < values->count; i++)
        words->items[words->count++] = pool_printf(pool, "%s=%s", option, values->items[i]);
}

struct text_list plan_words(const struct plan *plan, const struct point *point,
                            const struct text_list *first, const char *assign, struct pool *pool)
{
    const struct plan_request *request = plan->request;
    const char *machine = request->machine.name;
    size_t room = first->count + 2 + request->machine.assignments.count + plan->keys.count +
                  request->options.count + 3;
    struct text_list words = { POOL_NEW(pool, const char *, room), 0 };

    if (!words.items)
        return words;
    for (size_t i = 0; i < first->count; i++)
        words.items[words.count++] = first->items[i];
    add_option(&words, "--trace", &(struct text_list){ &point->trace->path, 1 }, pool);
    add_option(&words, "--machine", &(struct text_list){ &machine, 1 }, pool);
    add_option(&words, "--set", &request->machine.assignments, pool);
    add_option(&words, assign, &point->assignments, pool);
    for (size_t i = 0; i < request->options.count; i++)
        words.items[words.count++] = request->options.items[i];
    return words;
}

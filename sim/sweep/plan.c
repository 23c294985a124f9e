#include "config.h"

#include "sweep/plan.h"

#include "base/ini_file.h"
#include "base/text.h"
#include "formats/open.h"
#include "machine/cracker.h"
#include "settings/setting_table.h"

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
static enum status parse_variation(struct plan *plan, struct settings scratch, const char *given,
                                   struct text_list *choices, struct pool *pool,
                                   struct error *error)
{
    char *rest = pool_printf(pool, "%s", given), *key;
    struct setting_text proper_key, value;

    choices->items = POOL_NEW(pool, const char *, strlen(given));
    if (!rest || !choices->items)
        return out_of_memory(error);
    key = trim(strsep(&rest, "="));
    if (!rest)
        return bad_input(error, "'%s' is not KEY=VALUE,..., such as l2.size=512K,1M", given);
    TRY(setting_get(&scratch, key, &proper_key, &value, error));
    while (rest) {
        if (choices->count == MAX_POINTS)
            return too_many(error);
        TRY(setting_set(&scratch, key, trim(strsep(&rest, ",")), error));
        TRY(setting_get(&scratch, key, &proper_key, &value, error));
        TRY(add_once(choices, pool_printf(pool, "%s=%s", proper_key.text, value.text), error));
    }
    return add_once(&plan->keys, pool_printf(pool, "%s", proper_key.text), error);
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

/* What is needed only while the plan is made. */
struct planner {
    struct plan *plan;
    struct pool *pool;
    struct plugins plugins;
    bool machine_needs_plugins;
    struct settings settings;  /* before any is varied */
    struct text_list *choices; /* for each varied setting */
    size_t per_trace;          /* points */
    struct planned_trace *traces;
    const char **identities; /* of the traces */
    struct digest simpoints; /* empty without any */
    struct pmusim *trial;
    bool can_start;       /* some point so far */
    struct error refusal; /* of the first point, if it cannot */
};

/* A failure that is not the input's, such as a lack of memory, may be this host's alone. */
static void note_trial(struct planner *planner, enum status status, const struct error *cause)
{
    if (status != STATUS_BAD_INPUT)
        planner->can_start = true;
    else if (planner->refusal.status == STATUS_OK)
        planner->refusal = *cause;
}

static enum status identify_trace(struct planner *planner, size_t index, uint32_t loaded_crc,
                                  struct error *error)
{
    struct planned_trace *traces = planner->traces, *trace = &traces[index];
    const char *name = last_part(trace->path, planner->pool), **identities = planner->identities;

    TRY(digest_trace(trace->files, loaded_crc, &trace->content, error));
    if (!name ||
        !(identities[index] = pool_printf(planner->pool, "%s %s", trace->content.text, name)))
        return out_of_memory(error);
    for (size_t i = 0; i < index; i++) {
        if (!strcmp(identities[i], identities[index]))
            return bad_input(error, "%s and %s are the same trace", traces[i].path, trace->path);
    }
    return STATUS_OK;
}

static bool names_policy_of(const struct plugins *plugins, const struct plugin_file *file,
                            const struct text_list *texts)
{
    for (unsigned policy = 0; policy < plugins->policy_count; policy++)
        for (size_t i = 0; i < texts->count && plugins->policies[policy].file == file; i++)
            if (strcasestr(texts->items[i], plugins->policies[policy].declared->name))
                return true;
    return false;
}

/* A point does without a plug-in that only other points name, or it would say that it was idle. */
static enum status choose_plugins(const struct planner *planner, struct point *point,
                                  struct error *error)
{
    const struct plan_request *request = planner->plan->request;
    const struct plugins *plugins = &planner->plugins;

    if (!(point->plugins.items = POOL_NEW(planner->pool, const char *, plugins->file_count)))
        return out_of_memory(error);
    for (const struct plugin_file *file = plugins->files;
         file < plugins->files + plugins->file_count; file++)
        if (!names_policy_of(plugins, file, &request->variations) ||
            names_policy_of(plugins, file, &point->assignments) ||
            names_policy_of(plugins, file, &request->machine.assignments) ||
            planner->machine_needs_plugins)
            point->plugins.items[point->plugins.count++] = file->path;
    return STATUS_OK;
}

/* So when a plug-in is built again, only the points that choose it are run again. */
static const char *identify_settings(struct settings settings, struct pool *pool)
{
    const char *of_plugins = describe_plugins(&settings, pool);

    settings_forget_plugins(&settings);
    return pool_join(pool, pool_printf(pool, "%s", digest_bytes(&settings, sizeof settings).text),
                     " ", of_plugins);
}

/* `combination` is a number with one digit for each varied setting. `opened` may be NULL. */
static enum status plan_point(struct planner *planner, size_t trace, size_t combination,
                              struct trace *opened, struct error *error)
{
    struct plan *plan = planner->plan;
    struct pool *pool = planner->pool;
    const struct text_list *choices = planner->choices;
    struct point *point = &plan->points[plan->point_count++];
    const char **words = POOL_NEW(pool, const char *, plan->keys.count + 1), *identity;
    struct settings settings = planner->settings;
    struct error cause;

    if (!words)
        return out_of_memory(error);
    point->trace = &planner->traces[trace];
    words[0] = point->trace->path;
    point->assignments = (struct text_list){ words + 1, plan->keys.count };
    for (size_t key = plan->keys.count; key--; combination /= choices[key].count) {
        words[key + 1] = choices[key].items[combination % choices[key].count];
        TRY(settings_assign(&settings, words[key + 1], error));
    }
    point->label = text_list_join(pool, &(struct text_list){ words, plan->keys.count + 1 }, " ");
    identity = identify_settings(settings, pool);
    if (pool->exhausted || !(identity = pool_printf(pool, "%s %s %s/%s%s", PACKAGE_VERSION,
                                                    identity, planner->identities[trace],
                                                    plan->options, planner->simpoints.text)))
        return out_of_memory(error);
    TRY(choose_plugins(planner, point, error));
    point->identity = digest_bytes(identity, strlen(identity));
    if (opened && !planner->can_start)
        note_trial(planner, simulation_try_build(planner->trial, settings, opened, &cause), &cause);
    return STATUS_OK;
}

/* Some formats look at nothing until they are asked for ops. */
static enum status read_first_ops(struct trace *trace, struct error *error)
{
    struct stream *stream = trace->threads[0].stream;

    return stream->next == stream->end ? stream->refill(stream, error) : STATUS_OK;
}

/* A trace that cannot be read has its points all the same, and they report why. */
static enum status plan_trace(struct planner *planner, size_t index, struct error *error)
{
    const struct plan_request *request = planner->plan->request;
    const struct trace_options options = { .format = request->format,
                                           .cracker = machine_cracker() };
    struct planned_trace *trace = &planner->traces[index];
    struct trace *opened;
    struct error cause;
    enum status status;
    bool readable;

    trace->path = request->traces.items[index];
    if (!strcmp(trace->path, "-"))
        return bad_input(error,
                         "each point reads its trace afresh, so it cannot be standard input");
    TRY(digest_list_files(trace->path, planner->pool, &trace->files, error));
    TRY(digest_times(trace->files, &trace->times, error));
    readable = trace_open(trace->path, &options, &opened, &cause) == STATUS_OK &&
               (planner->can_start || read_first_ops(opened, &cause) == STATUS_OK);
    if (!readable)
        note_trial(planner, cause.status, &cause);
    status = identify_trace(planner, index, opened ? opened->loaded_crc : 0, error);
    for (size_t combination = 0; combination < planner->per_trace && !status; combination++)
        status = plan_point(planner, index, combination, readable ? opened : NULL, error);
    trace_close(opened);
    return status;
}

/* All zeros for a preset. */
static enum status machine_times(const struct plan *plan, struct digest *times, struct error *error)
{
    const char *machine = plan->request->machine.name;

    *times = (struct digest){ 0 };
    if (settings_are_built_in(machine))
        return STATUS_OK;
    return digest_times((const char *[]){ machine, NULL }, times, error);
}

static enum status plugin_times(const struct plan *plan, size_t index, struct digest *times,
                                struct error *error)
{
    return digest_times((const char *[]){ plan->request->machine.plugins.items[index], NULL },
                        times, error);
}

static enum status read_settings(struct planner *planner, struct error *error)
{
    struct plan *plan = planner->plan;
    const struct plan_request *request = plan->request;

    planner->machine_needs_plugins =
        request->machine.plugins.count &&
        settings_load(&planner->settings, request->machine.name, error) != STATUS_OK;
    TRY(machine_choice_open(&request->machine, &planner->plugins, &planner->settings, error));
    TRY(machine_times(plan, &plan->machine_times, error));
    for (size_t i = 0; i < request->machine.plugins.count; i++)
        TRY(plugin_times(plan, i, &plan->plugin_times[i], error));
    TRY(digest_times(request->simpoint_files, &plan->simpoint_times, error));
    if (request->simpoint_files[0])
        TRY(digest_trace(request->simpoint_files, 0, &planner->simpoints, error));
    planner->per_trace = 1;
    for (size_t i = 0; i < request->variations.count && planner->per_trace <= MAX_POINTS; i++) {
        if (parse_variation(plan, planner->settings, request->variations.items[i],
                            &planner->choices[i], planner->pool, error) != STATUS_OK)
            return error_locate(error, "--vary");
        planner->per_trace *= planner->choices[i].count;
    }
    return STATUS_OK;
}

static enum status plan_points(struct planner *planner, struct error *error)
{
    struct plan *plan = planner->plan;
    size_t trace_count = plan->request->traces.count;

    TRY(read_settings(planner, error));
    if (planner->per_trace * trace_count > MAX_POINTS)
        return too_many(error);
    if (!(plan->points = POOL_NEW(planner->pool, struct point, planner->per_trace * trace_count)))
        return out_of_memory(error);
    for (size_t trace = 0; trace < trace_count; trace++)
        TRY(plan_trace(planner, trace, error));
    if (planner->can_start)
        return STATUS_OK;
    *error = planner->refusal;
    return plan->point_count > 1 ? error_locate(error, "no point can run") : error->status;
}

enum status plan_make(struct plan *plan, const struct plan_request *request, struct pmusim *trial,
                      struct pool *pool, struct error *error)
{
    size_t key_count = request->variations.count, trace_count = request->traces.count;
    struct planner planner = { .plan = plan,
                               .pool = pool,
                               .choices = POOL_NEW(pool, struct text_list, key_count + 1),
                               .traces = POOL_NEW(pool, struct planned_trace, trace_count),
                               .identities = POOL_NEW(pool, const char *, trace_count),
                               .trial = trial };
    enum status status;

    *plan = (struct plan){ .request = request,
                           .keys.items = POOL_NEW(pool, const char *, key_count + 1),
                           .plugin_times =
                               POOL_NEW(pool, struct digest, request->machine.plugins.count),
                           .options = text_list_quote_for_shell(pool, &request->options) };
    if (pool->exhausted)
        return out_of_memory(error);
    status = plan_points(&planner, error);
    plugins_close(&planner.plugins);
    return status;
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
    TRY(digest_times(plan->request->simpoint_files, &times, error));
    if (strcmp(times.text, plan->simpoint_times.text) != 0)
        return bad_input(error, "%s or its weights changed during the sweep",
                         plan->request->simpoint_files[0]);
    for (size_t i = 0; i < plan->request->machine.plugins.count; i++) {
        TRY(plugin_times(plan, i, &times, error));
        if (strcmp(times.text, plan->plugin_times[i].text) != 0)
            return bad_input(error, "%s changed during the sweep",
                             plan->request->machine.plugins.items[i]);
    }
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
                  point->plugins.count + request->options.count + 3;
    struct text_list words = { POOL_NEW(pool, const char *, room), 0 };

    if (!words.items)
        return words;
    for (size_t i = 0; i < first->count; i++)
        words.items[words.count++] = first->items[i];
    add_option(&words, "--trace", &(struct text_list){ &point->trace->path, 1 }, pool);
    add_option(&words, "--plugin", &point->plugins, pool);
    add_option(&words, "--machine", &(struct text_list){ &machine, 1 }, pool);
    add_option(&words, "--set", &request->machine.assignments, pool);
    add_option(&words, assign, &point->assignments, pool);
    for (size_t i = 0; i < request->options.count; i++)
        words.items[words.count++] = request->options.items[i];
    return words;
}

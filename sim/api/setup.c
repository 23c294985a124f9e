/* Options and traces. */
#include "api/simulation.h"

#include "base/nearest.h"
#include "base/quantity.h"
#include "base/text.h"
#include "formats/native/native.h"
#include "formats/open.h"
#include "machine/cracker.h"
#include "machine/results.h"

#include <inttypes.h>
#include <locale.h>
#include <string.h>

#define X(id, name) name,
const char *const mode_names[MODE_COUNT] = { REPLAY_MODES(X) };
#undef X

/* `value` is a copy that lasts as long as the machine. */
struct option {
    const char *name;
    enum status (*take)(struct pmusim *self, const struct option *option, char *value);
    size_t offset; /* of its field in struct pmusim */
};

static void *field_of(struct pmusim *self, const struct option *option)
{
    return (char *)self + option->offset;
}

static enum status take_text(struct pmusim *self, const struct option *option, char *value)
{
    *(const char **)field_of(self, option) = value;
    return STATUS_OK;
}

static enum status take_count(struct pmusim *self, const struct option *option, char *value)
{
    if (quantity_parse(QUANTITY_COUNT, value, field_of(self, option), &self->error) != STATUS_OK)
        return error_locate(&self->error, "%s", option->name);
    return STATUS_OK;
}

static enum status take_positive(struct pmusim *self, const struct option *option, char *value)
{
    uint64_t *field = field_of(self, option), before = *field;

    TRY(take_count(self, option, value));
    if (*field)
        return STATUS_OK;
    *field = before;
    return bad_input(&self->error, "%s must be at least 1; leave it out to have none",
                     option->name);
}

static enum status take_switch(struct pmusim *self, const struct option *option, char *value)
{
    if (strcmp(value, "on") != 0 && strcmp(value, "off") != 0)
        return bad_input(&self->error, "%s is on or off", option->name);
    *(bool *)field_of(self, option) = !strcmp(value, "on");
    return STATUS_OK;
}

/* A trace is opened with the cracker of the settings so far. */
static enum status check_cracker_stays(struct pmusim *self, const struct settings *wanted)
{
    if (!self->trace_count || (self->machine_name ? machines_crack_alike(&self->settings, wanted)
                                                  : has_jaguar_forms(wanted)))
        return STATUS_OK;
    return bad_input(&self->error, "that changes the ops of x86 instructions, so it must come "
                                   "before the first trace is added");
}

static enum status load_machine(struct pmusim *self, const char *name)
{
    TRY(settings_load_origin(&self->origin, name, &self->plugins, &self->error));
    TRY(check_cracker_stays(self, &self->origin.described));
    self->settings = self->origin.described;
    self->options.origin = &self->origin;
    self->machine_name = name;
    return STATUS_OK;
}

enum status simulation_load_settings(struct pmusim *self)
{
    return self->machine_name ? STATUS_OK : load_machine(self, DEFAULT_MACHINE);
}

static enum status take_plugin(struct pmusim *self, const struct option *option, char *value)
{
    (void)option;
    return plugins_load(&self->plugins, value, &self->error);
}

static enum status take_machine(struct pmusim *self, const struct option *option, char *value)
{
    if (self->machine_name)
        return bad_input(&self->error, "%s may be given once, and before any --set", option->name);
    return load_machine(self, value);
}

static enum status take_setting(struct pmusim *self, const struct option *option, char *value)
{
    struct settings wanted;

    (void)option;
    TRY(simulation_load_settings(self));
    wanted = self->settings;
    TRY(settings_assign(&wanted, value, &self->error));
    TRY(check_cracker_stays(self, &wanted));
    self->settings = wanted;
    return STATUS_OK;
}

static enum status take_events(struct pmusim *self, const struct option *option, char *value)
{
    (void)option;
    return LIST_ADD(self->events, value) ? STATUS_OK : out_of_memory(&self->error);
}

static enum status take_ideal(struct pmusim *self, const struct option *option, char *value)
{
    (void)option;
    return LIST_ADD(self->ideals, value) ? STATUS_OK : out_of_memory(&self->error);
}

static enum status take_mode(struct pmusim *self, const struct option *option, char *value)
{
    (void)option;
    for (unsigned mode = 0; mode < MODE_COUNT; mode++) {
        if (!strcasecmp(value, mode_names[mode])) {
            self->options.mode = (enum replay_mode)mode;
            return STATUS_OK;
        }
    }
    return bad_input(&self->error, "'%s' is not a mode; use %s, %s, %s or %s", value,
                     mode_names[MODE_TIMED], mode_names[MODE_LOCKSTEP], mode_names[MODE_FUNCTIONAL],
                     mode_names[MODE_SAMPLED]);
}

static enum status add_pin(struct pmusim *self, char *text, struct error *error)
{
    struct pin pin;
    char *equals;

    text += strspn(text, " ");
    equals = strchr(text, '=');
    if (!equals)
        return bad_input(error, "'%s' is not THREAD=CORE, such as 0=4", text);
    *equals = '\0';
    TRY(quantity_parse(QUANTITY_COUNT, text, &pin.thread, error));
    TRY(quantity_parse(QUANTITY_COUNT, equals + 1, &pin.core, error));
    for (size_t i = 0; i < self->pins.count; i++) {
        if (self->pins.items[i].thread == pin.thread)
            return bad_input(error, "thread %" PRIu64 " is placed twice", pin.thread);
    }
    return LIST_ADD(self->pins, pin) ? STATUS_OK : out_of_memory(error);
}

static enum status take_pins(struct pmusim *self, const struct option *option, char *value)
{
    for (size_t before = self->pins.count; value;) {
        if (add_pin(self, strsep(&value, ","), &self->error) != STATUS_OK) {
            self->pins.count = before;
            return error_locate(&self->error, "%s", option->name);
        }
    }
    return STATUS_OK;
}

static enum status take_database(struct pmusim *self, const struct option *option, char *value)
{
    const struct db_options options = { .path = value,
                                        .schema = { result_tables, result_views },
                                        .on_wait = self->embedder->on_wait };
    struct db *db;

    (void)option;
    TRY(db_open(&options, &db, &self->error));
    db_close(self->db);
    self->db = db;
    return STATUS_OK;
}

#define AT(field) offsetof(struct pmusim, field)
static const struct option options[] = {
    { "--plugin", take_plugin, 0 },
    { "--machine", take_machine, 0 },
    { "--set", take_setting, 0 },
    { "--event", take_events, 0 },
    { "--ideal", take_ideal, 0 },
    { "--mode", take_mode, 0 },
    { "--seed", take_count, AT(options.seed) },
    { "--skip", take_count, AT(options.skip) },
    { "--warmup", take_count, AT(options.warmup) },
    { "--limit", take_positive, AT(options.limit) },
    { "--region", take_text, AT(options.region) },
    { "--loop", take_switch, AT(options.loop) },
    { "--pin", take_pins, 0 },
    { "--interval", take_positive, AT(options.interval) },
    { "--jobs", take_positive, AT(options.jobs) },
    { "--simpoints", take_text, AT(options.simpoints) },
    { "--weights", take_text, AT(options.weights) },
    { "--simpoint-length", take_positive, AT(options.simpoint_length) },
    { "--name", take_text, AT(name) },
    { "--db", take_database, 0 },
};

static enum status check_unbuilt(struct pmusim *self, const char *what)
{
    if (self->state == RUN_IS_UNBUILT)
        return STATUS_OK;
    return bad_input(&self->error, "it is too late for %s: the machine has been built and used",
                     what);
}

enum pmusim_status pmusim_option(struct pmusim *self, const char *name, const char *value)
{
    struct nearest nearest = { .wanted = name };
    char *copy;

    PUBLIC_TRY(check_unbuilt(self, name));
    if (!value || !*value)
        return public_status(bad_input(&self->error, "%s needs a value", name));
    if (!(copy = pool_printf(&self->pool, "%s", value)))
        return public_status(out_of_memory(&self->error));
    for (const struct option *option = options; option < options + ARRAY_LEN(options); option++) {
        if (!strcmp(name, option->name))
            return public_status(option->take(self, option, copy));
        nearest_offer(&nearest, option->name);
    }
    return public_status(
        bad_input(&self->error, "unknown option '%s'; the nearest is %s", name, nearest.best));
}

enum pmusim_status simulation_check_settings(struct pmusim *self)
{
    PUBLIC_TRY(simulation_load_settings(self));
    return public_status(settings_check(&self->settings, &self->error));
}

enum pmusim_status simulation_adopt_trace(struct pmusim *self, struct trace *trace,
                                          const char *path)
{
    for (size_t i = 0; i < self->trace_count && !trace_borrow_templates(trace, self->traces[i]);)
        i++;
    self->traces[self->trace_count++] = trace;
    self->trace_paths = pool_join(&self->pool, self->trace_paths, ", ", path);
    return self->trace_paths ? PMUSIM_OK : public_status(out_of_memory(&self->error));
}

enum pmusim_status simulation_cracker(struct pmusim *self, const struct cracker **cracker)
{
    *cracker = machine_cracker();
    return public_status(self->machine_name ? machine_cracker_for(&self->settings, &self->pool,
                                                                  cracker, &self->error)
                                            : STATUS_OK);
}

/* A trace's numbers have a decimal point, whatever locale the program has chosen. */
static enum status open_trace(struct pmusim *self, const char *path,
                              const struct trace_options *chosen, struct trace **trace)
{
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0), before;
    enum status status;

    if (!plain)
        return out_of_memory(&self->error);
    before = uselocale(plain);
    status = trace_open(path, chosen, trace, &self->error);
    uselocale(before);
    freelocale(plain);
    return status;
}

static bool is_file(const struct stat *file)
{
    return S_ISREG(file->st_mode) || S_ISDIR(file->st_mode);
}

enum pmusim_status pmusim_add_trace(struct pmusim *self, const char *path, const char *format)
{
    struct trace_options chosen = { .format = format, .stop = self->embedder->stop };
    struct trace *trace;
    struct stat *file;

    PUBLIC_TRY(check_unbuilt(self, "a trace"));
    if (self->trace_count == MAX_TRACES)
        return public_status(bad_input(&self->error, "a run takes at most %d traces", MAX_TRACES));
    PUBLIC_TRY((enum status)simulation_cracker(self, &chosen.cracker));
    self->cracker = chosen.cracker;
    PUBLIC_TRY(open_trace(self, path, &chosen, &trace));
    file = &self->files[self->trace_count];
    if (!strcmp(path, "-") || stat(path, file))
        *file = (struct stat){ 0 };
    self->options.may_be_cut =
        !self->trace_count && is_file(file) && !strcmp(trace->format, "native");
    return simulation_adopt_trace(self, trace, path);
}

enum status simulation_require_files(struct pmusim *self, const char *option)
{
    for (size_t i = 0; i < self->trace_count; i++) {
        if (!is_file(&self->files[i]))
            return bad_input(&self->error,
                             "%s: %s reads a trace several times, so it must be a file",
                             self->traces[i]->path, option);
    }
    return STATUS_OK;
}

static bool is_unchanged(const char *path, const struct stat *then)
{
    struct stat now;

    return !stat(path, &now) && now.st_dev == then->st_dev && now.st_ino == then->st_ino &&
           now.st_size == then->st_size && now.st_mtim.tv_sec == then->st_mtim.tv_sec &&
           now.st_mtim.tv_nsec == then->st_mtim.tv_nsec;
}

/* Under --jobs each has a cracker of its own, since another host thread will read it. */
enum status simulation_reopen(void *context, uint32_t process, struct trace **trace,
                              struct error *error)
{
    struct pmusim *self = context;
    const struct trace *first = self->traces[process];
    struct trace_options chosen = { first->format, self->embedder->stop, self->cracker };
    struct trace *again;

    if ((self->options.jobs && simulation_cracker(self, &chosen.cracker) != PMUSIM_OK) ||
        open_trace(self, first->path, &chosen, &again) != STATUS_OK) {
        *error = self->error;
        return error->status;
    }
    if (!is_unchanged(first->path, &self->files[process]) ||
        again->thread_count != first->thread_count ||
        again->barrier_count != first->barrier_count) {
        trace_close(again);
        return failure(error, "%s changed while it was being replayed", first->path);
    }
    *trace = again;
    return STATUS_OK;
}

const char *pmusim_notice(const struct pmusim *self, size_t index)
{
    for (size_t i = 0; i < self->trace_count; i++) {
        const char *notice;

        for (size_t n = 0; (notice = trace_notice(self->traces[i], n)); n++) {
            if (!index--)
                return notice;
        }
    }
    return NULL;
}

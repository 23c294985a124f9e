#include "settings/plugins.h"

#include "base/bits.h"
#include "settings/setting_table.h"

#include <dlfcn.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <xxhash.h>

enum { LONGEST_NAME = 32 };

const char *policy_kind_name(enum pmusim_policy_kind kind)
{
    return kind == PMUSIM_PREFETCHER    ? "prefetcher"
           : kind == PMUSIM_REPLACEMENT ? "replacement policy"
                                        : "predictor";
}

static enum status check_name(const char *what, const char *name, struct error *error)
{
    size_t length = name ? strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_") : 0;

    if (!name)
        return bad_input(error, "a %s has no name", what);
    if (*name >= 'a' && !name[length] && length <= LONGEST_NAME)
        return STATUS_OK;
    return bad_input(error,
                     "'%.80s' cannot name a %s: use up to %d of a-z, 0-9 and _, and start with a "
                     "letter",
                     name, what, LONGEST_NAME);
}

static enum status check_hooks(const struct pmusim_policy *policy, struct error *error)
{
    const struct {
        const char *name;
        enum pmusim_policy_kind kind;
        bool is_given, is_needed;
    } hooks[] = {
#define HOOK(name, kind, is_needed) { #name, PMUSIM_##kind, policy->name != NULL, is_needed }
        HOOK(observe, PREFETCHER, true),
        HOOK(arrived, PREFETCHER, false),
        HOOK(evicted, PREFETCHER, false),
        HOOK(hit, REPLACEMENT, false),
        HOOK(fill, REPLACEMENT, false),
        HOOK(victim, REPLACEMENT, true),
        HOOK(predict_direction, PREDICTOR, false),
        HOOK(predict_target, PREDICTOR, false),
        HOOK(learn, PREDICTOR, true),
#undef HOOK
    };
    const char *kind = policy_kind_name(policy->kind);

    if (policy->kind < PMUSIM_PREFETCHER || policy->kind > PMUSIM_PREDICTOR)
        return bad_input(
            error, "its kind must be PMUSIM_PREFETCHER, PMUSIM_REPLACEMENT or PMUSIM_PREDICTOR");
    for (size_t i = 0; i < ARRAY_LEN(hooks); i++) {
        if (hooks[i].kind == policy->kind && hooks[i].is_needed && !hooks[i].is_given)
            return bad_input(error, "a %s needs the hook %s", kind, hooks[i].name);
        if (hooks[i].kind != policy->kind && hooks[i].is_given)
            return bad_input(error, "the hook %s is a %s's, and would never be called in a %s",
                             hooks[i].name, policy_kind_name(hooks[i].kind), kind);
    }
    if (policy->kind == PMUSIM_PREDICTOR && !policy->predict_direction && !policy->predict_target)
        return bad_input(error, "a predictor needs the hook predict_direction or predict_target");
    return STATUS_OK;
}

static enum status count_settings(struct loaded_policy *policy, struct error *error)
{
    const struct pmusim_policy_setting *first = policy->declared->settings;

    for (const struct pmusim_policy_setting *setting = first; setting && setting->name; setting++) {
        if (policy->first_setting + ++policy->setting_count > MAX_PLUGIN_SETTINGS)
            return bad_input(error, "plug-ins may have %d settings in all", MAX_PLUGIN_SETTINGS);
        TRY(check_name("setting", setting->name, error));
        for (const struct pmusim_policy_setting *other = first; other < setting; other++)
            if (!strcmp(other->name, setting->name))
                return bad_input(error, "it has two settings called %s", setting->name);
        if (setting->value < setting->least || setting->value > setting->most ||
            (setting->power_of_two && !is_power_of_two(setting->value)))
            return bad_input(error, "the setting %s does not allow its own default, %" PRIu64,
                             setting->name, setting->value);
    }
    return STATUS_OK;
}

static enum status count_statistics(struct loaded_policy *policy, struct error *error)
{
    const struct pmusim_policy_statistic *first = policy->declared->statistics;

    for (const struct pmusim_policy_statistic *stat = first; stat && stat->name; stat++) {
        if (++policy->statistic_count > MAX_POLICY_STATISTICS)
            return bad_input(error, "a policy may have %d statistics", MAX_POLICY_STATISTICS);
        TRY(check_name("statistic", stat->name, error));
        for (const struct pmusim_policy_statistic *other = first; other < stat; other++)
            if (!strcmp(other->name, stat->name))
                return bad_input(error, "it has two statistics called %s", stat->name);
    }
    return STATUS_OK;
}

static enum status check_name_is_free(const struct plugins *plugins, const char *name,
                                      struct error *error)
{
    if (names_built_in_policy(name))
        return bad_input(error, "a built-in policy has that name");
    for (unsigned i = 0; i < plugins->policy_count; i++)
        if (!strcmp(plugins->policies[i].declared->name, name))
            return bad_input(error, "%s has a policy of that name already",
                             plugins->policies[i].file->path);
    return STATUS_OK;
}

static enum status add_policy(struct plugins *plugins, const struct plugin_file *file,
                              const struct pmusim_policy *declared, struct error *error)
{
    struct loaded_policy policy = { declared, file, plugins->setting_count, 0, 0 };

    if (plugins->policy_count == MAX_POLICIES)
        return bad_input(error, "plug-ins may have %d policies in all", MAX_POLICIES);
    TRY(check_name("policy", declared->name, error));
    if (check_name_is_free(plugins, declared->name, error) || check_hooks(declared, error) ||
        count_settings(&policy, error) || count_statistics(&policy, error))
        return error_locate(error, "%s", declared->name);
    plugins->policies[plugins->policy_count++] = policy;
    plugins->setting_count += policy.setting_count;
    return STATUS_OK;
}

static enum status add_policies(struct plugins *plugins, const struct plugin_file *file,
                                struct error *error)
{
    const struct pmusim_plugin *plugin = dlsym(file->handle, "pmusim_this_plugin");

    if (!plugin)
        return bad_input(error, "it is no plug-in: its source lacks PMUSIM_PLUGIN(&policy)");
    if (plugin->version != PMUSIM_PLUGIN_VERSION)
        return bad_input(error,
                         "it was built for version %" PRIu32 " of <pmusim/plugin.h>, and this "
                         "pmusim has version %d; build it again",
                         plugin->version, PMUSIM_PLUGIN_VERSION);
    if (!plugin->policies || !plugin->policies[0])
        return bad_input(error, "it has no policies");
    for (const struct pmusim_policy *const *policy = plugin->policies; *policy; policy++)
        TRY(add_policy(plugins, file, *policy, error));
    return STATUS_OK;
}

static enum status hash_content(struct plugin_file *file, FILE *in, size_t size,
                                struct error *error)
{
    char *bytes = malloc(size + 1);
    XXH128_hash_t hash;

    if (!bytes)
        return out_of_memory(error);
    hash = XXH3_128bits(bytes, fread(bytes, 1, size, in));
    free(bytes);
    snprintf(file->hash, sizeof file->hash, "%016" PRIx64 "%016" PRIx64, hash.high64, hash.low64);
    return ferror(in) ? bad_input(error, "%s", strerror(errno)) : STATUS_OK;
}

static enum status hash_file(struct plugin_file *file, struct error *error)
{
    struct stat facts = { 0 };
    enum status status;
    FILE *in;

    if (!stat(file->path, &facts) && !S_ISREG(facts.st_mode))
        return bad_input(error, "it is not an ordinary file");
    if (!(in = fopen(file->path, "re")))
        return bad_input(error, "%s", strerror(errno));
    status = hash_content(file, in, (size_t)facts.st_size, error);
    fclose(in);
    return status;
}

/* Without a slash, dlopen() would search the system's folders. */
static enum status open_file(struct plugin_file *file, struct error *error)
{
    char path[PATH_MAX + sizeof "./"];
    const char *why;

    snprintf(path, sizeof path, "%s%s", strchr(file->path, '/') ? "" : "./", file->path);
    file->handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (file->handle)
        return STATUS_OK;
    why = dlerror();
    if (!strncmp(why, path, strlen(path)))
        why += strlen(path) + strspn(why + strlen(path), ": ");
    return bad_input(error, "%s; a plug-in is built with cc -shared -fPIC", why);
}

static bool is_loaded(const struct plugins *plugins, const void *handle)
{
    for (unsigned i = 0; i < plugins->file_count; i++)
        if (plugins->files[i].handle == handle)
            return true;
    return false;
}

enum status plugins_load(struct plugins *plugins, const char *path, struct error *error)
{
    unsigned policy_count = plugins->policy_count, setting_count = plugins->setting_count;
    struct plugin_file *file = &plugins->files[plugins->file_count];
    enum status status;

    if (plugins->file_count == MAX_PLUGINS)
        return bad_input(error, "--plugin may be given %d times at most", MAX_PLUGINS);
    *file = (struct plugin_file){ .path = path };
    status = hash_file(file, error);
    if (status == STATUS_OK)
        status = open_file(file, error);
    if (status == STATUS_OK && !is_loaded(plugins, file->handle) &&
        (status = add_policies(plugins, file, error)) == STATUS_OK) {
        plugins->file_count++;
        return STATUS_OK;
    }
    if (file->handle)
        dlclose(file->handle);
    plugins->policy_count = policy_count;
    plugins->setting_count = setting_count;
    return status == STATUS_OK ? status : error_locate(error, "--plugin %s", path);
}

void plugins_close(struct plugins *plugins)
{
    while (plugins->file_count)
        dlclose(plugins->files[--plugins->file_count].handle);
    plugins->policy_count = plugins->setting_count = 0;
}

/* pmusim list: what can be counted, read and set. */
#include "base/bits.h"
#include "base/nearest.h"
#include "cli/command.h"
#include "cli/machine_options.h"
#include "machine/catalog.h"

#include <fnmatch.h>
#include <string.h>

struct list_request {
    struct machine_choice machine;
};

struct listing {
    const char *pattern;
    const char *heading; /* still to be printed above the next match, or NULL */
    size_t matches;
    int name_width;
};

#define X(id, name) name,
static const char *const catalog_names[] = { CATALOGS(X) };
#undef X

static const struct option_spec options[] = { MACHINE_OPTIONS(struct list_request), { 0 } };

/* A glob is matched against the name; a plain word is also sought in the meaning. */
static bool matches(const char *pattern, const struct catalog_entry *entry)
{
    if (strpbrk(pattern, "*?["))
        return !fnmatch(pattern, entry->name, FNM_CASEFOLD);
    return strcasestr(entry->name, pattern) ||
           (entry->meaning && strcasestr(entry->meaning, pattern));
}

static void measure_entry(void *context, const struct catalog_entry *entry)
{
    struct listing *listing = context;
    int width = (int)strlen(entry->name);

    if (matches(listing->pattern, entry) && width > listing->name_width)
        listing->name_width = width;
}

static void print_entry(void *context, const struct catalog_entry *entry)
{
    struct listing *listing = context;

    if (!matches(listing->pattern, entry))
        return;
    if (listing->heading)
        printf("%s%s:\n", listing->matches ? "\n" : "", listing->heading);
    listing->heading = NULL;
    listing->matches++;
    printf("  %-*s  %s", listing->name_width, entry->name, entry->meaning ? entry->meaning : "");
    if (entry->facts && *entry->facts)
        printf(" [%s]", entry->facts);
    putchar('\n');
}

static enum status refuse_pattern(const char *pattern, bool catalog_named, struct error *error)
{
    struct nearest nearest = { .wanted = pattern };

    for (size_t i = 0; i < CATALOG_COUNT; i++)
        nearest_offer(&nearest, catalog_names[i]);
    error_set(error, STATUS_BAD_INPUT, "nothing matches '%s'", pattern);
    if (!catalog_named && nearest.distance <= 2)
        error_append(error, "; did you mean pmusim list %s?", nearest.best);
    return STATUS_BAD_INPUT;
}

static enum status list(const struct list_request *request, const struct text_list *operands,
                        struct plugins *plugins, struct error *error)
{
    struct listing listing = { .pattern = "" };
    size_t only = CATALOG_COUNT;
    struct settings settings;
    bool catalog_named =
        operands->count && options_choose("a list", operands->items[0], catalog_names,
                                          CATALOG_COUNT, &only, error) == STATUS_OK;

    if (operands->count > 2)
        return bad_input(error, "list takes one pattern; put a glob in quotes");
    if (operands->count == 2 && !catalog_named)
        return STATUS_BAD_INPUT;
    if (operands->count > catalog_named)
        listing.pattern = operands->items[operands->count - 1];
    TRY(machine_choice_open(&request->machine, plugins, &settings, error));
    TRY(settings_check(&settings, error));

    for (enum catalog catalog = 0; catalog < CATALOG_COUNT; catalog++) {
        if (catalog_named && catalog != only)
            continue;
        listing.heading = catalog_named ? NULL : catalog_names[catalog];
        listing.name_width = 0;
        catalog_walk(catalog, &settings, measure_entry, &listing);
        catalog_walk(catalog, &settings, print_entry, &listing);
    }
    return listing.matches || !*listing.pattern
               ? STATUS_OK
               : refuse_pattern(listing.pattern, catalog_named, error);
}

static enum status run(void *parsed, const struct text_list *operands,
                       struct invocation *invocation, struct error *error)
{
    struct plugins plugins = { 0 };
    enum status status = list(parsed, operands, &plugins, error);

    (void)invocation;
    plugins_close(&plugins);
    return status;
}

const struct command list_command = {
    .name = "list",
    .usage = "list [events|stats|settings|machines] [PATTERN] [options]",
    .purpose = "Show what can be counted, read and set; PATTERN is a word or a glob",
    .options = options,
    .request_size = sizeof(struct list_request),
    .run = run,
};

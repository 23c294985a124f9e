#include "cli/options.h"

#include "base/bits.h"
#include "base/nearest.h"
#include "base/quantity.h"

#include <string.h>

enum { HELP_INDENT = 26 };

/* clang-format off */
static const struct option_spec universal_options[] = {
    { "--help", NULL, OPTION_FLAG, offsetof(struct parsed_arguments, wants_help),
      "Show this help", NULL, 'h' },
    { "--version", NULL, OPTION_FLAG, offsetof(struct parsed_arguments, wants_version),
      "Show the version", NULL, 0 },
    { 0 },
};
/* clang-format on */

struct parser {
    const struct text_list *arguments;
    size_t next;
    struct pool *pool;
};

static enum status append(struct parser *parser, struct text_list *list, const char *item,
                          struct error *error)
{
    if (!list->items)
        list->items = POOL_NEW(parser->pool, const char *, parser->arguments->count + 1);
    if (!list->items)
        return out_of_memory(error);
    list->items[list->count++] = item;
    return STATUS_OK;
}

static enum status store(struct parser *parser, const struct option_spec *option, const char *value,
                         void *request, struct error *error)
{
    void *field = (char *)request + option->offset;

    if (option->kind == OPTION_LIST)
        return append(parser, field, value, error);
    if (option->kind == OPTION_TEXT || option->kind == OPTION_ONCE) {
        const char **text = field;

        if (option->kind == OPTION_ONCE && *text && strcmp(*text, value) != 0)
            return bad_input(error, "%s is given as both %s and %s, but one applies throughout",
                             option->name, *text, value);
        *text = value;
        return STATUS_OK;
    }
    if (quantity_parse(QUANTITY_COUNT, value, field, error) != STATUS_OK)
        return error_locate(error, "%s", option->name);
    if (option->kind == OPTION_POSITIVE && !*(uint64_t *)field)
        return bad_input(error, "%s must be at least 1", option->name);
    return STATUS_OK;
}

/* `attached` gets the value of --name=VALUE or -xVALUE, or NULL. */
static const struct option_spec *find(const struct option_spec *options, const char *word,
                                      const char **attached)
{
    size_t length = strcspn(word, "=");

    for (const struct option_spec *option = options; option->name; option++) {
        if (!strncmp(word, option->name, length) && !option->name[length]) {
            *attached = word[length] ? word + length + 1 : NULL;
            return option;
        }
        if (word[1] == option->letter) {
            *attached = word[2] ? word + 2 : NULL;
            return option;
        }
    }
    return NULL;
}

static enum status refuse_unknown(const struct option_spec *options, const char *word,
                                  struct error *error)
{
    char name[64];
    struct nearest nearest = { .wanted = name };

    snprintf(name, sizeof name, "%.*s", (int)strcspn(word, "="), word);
    for (const struct option_spec *option = options; option->name; option++)
        nearest_offer(&nearest, option->name);
    for (const struct option_spec *option = universal_options; option->name; option++)
        nearest_offer(&nearest, option->name);
    return bad_input(error, "unknown option '%s'; the nearest is %s, and --help lists them all",
                     name, nearest.best);
}

static enum status take(struct parser *parser, const struct option_spec *option, const char *value,
                        void *request, struct error *error)
{
    if (option->kind == OPTION_FLAG) {
        if (value)
            return bad_input(error, "%s takes no value", option->name);
        *((bool *)request + option->offset) = true;
        return STATUS_OK;
    }
    /* In `--name --quiet`, the value was forgotten. A value like that needs --name=VALUE. */
    if (!value && parser->next < parser->arguments->count &&
        strncmp(parser->arguments->items[parser->next], "--", 2) != 0)
        value = parser->arguments->items[parser->next++];
    if (!value || !*value)
        return bad_input(error, "%s needs a value: %s %s", option->name, option->name,
                         option->argument);
    return store(parser, option, value, request, error);
}

enum status options_parse(const struct option_spec *options, const struct text_list *arguments,
                          bool operand_ends_options, struct pool *pool, void *request,
                          struct parsed_arguments *parsed, struct error *error)
{
    struct parser parser = { .arguments = arguments, .pool = pool };
    bool options_ended = false;

    *parsed = (struct parsed_arguments){ 0 };
    for (const struct option_spec *option = options; option->name; option++) {
        if (option->fallback)
            TRY(store(&parser, option, option->fallback, request, error));
    }
    while (parser.next < arguments->count) {
        const char *word = arguments->items[parser.next++], *value = NULL;
        const struct option_spec *option;

        if (options_ended || word[0] != '-' || !word[1]) {
            TRY(append(&parser, &parsed->operands, word, error));
            options_ended |= operand_ends_options;
        } else if (!strcmp(word, "--")) {
            options_ended = true;
        } else if ((option = find(options, word, &value))) {
            TRY(take(&parser, option, value, request, error));
        } else if ((option = find(universal_options, word, &value))) {
            TRY(take(&parser, option, value, parsed, error));
        } else {
            return refuse_unknown(options, word, error);
        }
    }
    return STATUS_OK;
}

static void write_rows(const struct option_spec *options, FILE *out)
{
    for (const struct option_spec *option = options; option->name; option++) {
        int width = option->letter ? fprintf(out, "  -%c, ", option->letter) : fprintf(out, "  ");

        width += fprintf(out, "%s %s", option->name, option->argument ? option->argument : "");
        fprintf(out, "%*s%s", width < HELP_INDENT ? HELP_INDENT - width : 1, "", option->meaning);
        if (option->fallback)
            fprintf(out, " (default: %s)", option->fallback);
        fputs(option->kind == OPTION_LIST ? " (repeatable)\n" : "\n", out);
    }
}

void options_write_help(const struct option_spec *options, FILE *out)
{
    write_rows(options, out);
    write_rows(universal_options, out);
}

enum status options_choose(const char *what, const char *word, const char *const *names,
                           size_t name_count, size_t *chosen, struct error *error)
{
    for (*chosen = 0; *chosen < name_count; ++*chosen) {
        if (!strcasecmp(word, names[*chosen]))
            return STATUS_OK;
    }
    error_set(error, STATUS_BAD_INPUT, "'%s' is not %s; use", word, what);
    for (size_t i = 0; i < name_count; i++)
        error_append(error, "%s %s", !i ? "" : i + 1 < name_count ? "," : " or", names[i]);
    return STATUS_BAD_INPUT;
}

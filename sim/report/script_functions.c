/* The SQL functions that format numbers and names. */
#include "base/nearest.h"
#include "base/quantity.h"
#include "report/script.h"
#include "symbols/short_name.h"
#include "trace/gap.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

static void return_text(sqlite3_context *call, char *text)
{
    sqlite3_result_text(call, text, -1, sqlite3_free);
}

static const char *text_of(sqlite3_value *value)
{
    return (const char *)sqlite3_value_text(value);
}

/* A number gets thousands separators, a text stays as it is, and NULL becomes `missing`. */
static char *group_digits(sqlite3_value *value, const char *missing)
{
    if (sqlite3_value_type(value) == SQLITE_INTEGER)
        return sqlite3_mprintf("%,llu", (sqlite3_uint64)sqlite3_value_int64(value));
    return sqlite3_mprintf("%s", text_of(value) ? text_of(value) : missing);
}

/* grouped(count) */
static void sql_grouped(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    (void)count;
    return_text(call, group_digits(arguments[0], "-"));
}

/* count_line(count, name, remark or NULL) */
static void sql_count_line(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    const char *remark = text_of(arguments[2]);

    (void)count;
    return_text(call, sqlite3_mprintf(remark ? "%18z  %!-24s # %s" : "%18z  %s",
                                      group_digits(arguments[0], "<not modelled>"),
                                      text_of(arguments[1]), remark));
}

/* ratio(a, b): to two places, or NULL where there is none. */
static void sql_ratio(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    double divisor = sqlite3_value_double(arguments[1]);

    (void)count;
    if (sqlite3_value_type(arguments[0]) != SQLITE_NULL && divisor > 0)
        return_text(call, sqlite3_mprintf("%.2f", sqlite3_value_double(arguments[0]) / divisor));
}

/* joint_margin(a, b): that of the difference of two independent estimates. NULL if both are. */
static void sql_joint_margin(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    double one = sqlite3_value_double(arguments[0]), other = sqlite3_value_double(arguments[1]);

    (void)count;
    if (one > 0 || other > 0)
        sqlite3_result_double(call, ceil(sqrt(one * one + other * other)));
}

/* duration(cycles, clock setting) */
static void sql_duration(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    static const char *const units[] = { "s", "ms", "us", "ns" };
    const char *clock = text_of(arguments[1]);
    struct error ignored;
    uint64_t hertz;
    size_t unit = 0;
    double time;

    (void)count;
    if (!clock || quantity_parse(QUANTITY_FREQUENCY, clock, &hertz, &ignored) != STATUS_OK ||
        !hertz)
        return;
    time = sqlite3_value_double(arguments[0]) / (double)hertz;
    for (; time < 1 && unit + 1 < ARRAY_LEN(units); unit++)
        time *= 1000;
    return_text(call, sqlite3_mprintf("%.3f %s simulated", time, units[unit]));
}

/* basename(path) */
static void sql_basename(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    const char *path = text_of(arguments[0]);
    const char *slash = path ? strrchr(path, '/') : NULL;

    (void)count;
    sqlite3_result_text(call, slash ? slash + 1 : path, -1, SQLITE_TRANSIENT);
}

/* short_name(name, width) */
static void sql_short_name(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    enum { NARROWEST = 20 };
    const char *name = text_of(arguments[0]);
    int width = sqlite3_value_int(arguments[1]);
    char *text = name ? sqlite3_malloc64(2 * strlen(name) + 1) : NULL;

    (void)count;
    if (text) {
        short_name(name, width > NARROWEST ? (size_t)width : NARROWEST, text);
        return_text(call, text);
    } else if (name) {
        sqlite3_result_error_nomem(call);
    }
}

/* is_named(function, glob): parameters and template arguments may be left out. */
static void sql_is_named(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    const char *name = text_of(arguments[0]), *glob = text_of(arguments[1]);

    (void)count;
    sqlite3_result_int(call, name && glob && name_matches(name, glob));
}

/* without_folders(text): each absolute path in it is cut to its last part. */
static void sql_without_folders(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    sqlite3_str *kept = sqlite3_str_new(NULL);

    (void)count;
    for (const char *word = text_of(arguments[0]), *end; word && *word; word = end) {
        end = word + 1 + strcspn(word + 1, " ");
        if (word[*word == ' '] == '/') {
            sqlite3_str_appendchar(kept, *word == ' ', ' ');
            word = (const char *)memrchr(word, '/', (size_t)(end - word)) + 1;
        }
        sqlite3_str_append(kept, word, (int)(end - word));
    }
    return_text(call, sqlite3_str_finish(kept));
}

static struct notice_facts facts_of(sqlite3_value *notice)
{
    return facts_of_old_notice(text_of(notice) ? text_of(notice) : "");
}

/* old_gap(notice), for a run that was stored without its gaps. */
static void sql_old_gap(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    (void)count;
    sqlite3_result_text(call, gap_name(facts_of(arguments[0]).gap), -1, SQLITE_STATIC);
}

/* old_exit_status(notice), likewise. */
static void sql_old_exit_status(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    int exit_status = facts_of(arguments[0]).exit_status;

    (void)count;
    if (exit_status != EXIT_UNKNOWN)
        sqlite3_result_int(call, exit_status);
}

/* markdown(text): safe in a table's cell or within a line. */
static void sql_markdown(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    const unsigned char *text = sqlite3_value_text(arguments[0]);
    sqlite3_str *safe = sqlite3_str_new(NULL);

    (void)count;
    for (const unsigned char *at = text; at && *at; at++) {
        bool within_word = at > text && isalnum(at[-1]) && isalnum(at[1]);

        if (strchr("<>&|`\\*[]~$=@#", *at) || (*at == '_' && !within_word))
            sqlite3_str_appendf(safe, "&#%d;", *at);
        else
            sqlite3_str_appendchar(safe, 1, (char)*at);
    }
    return_text(call, sqlite3_str_finish(safe));
}

/* csv(field, ...): one line. Text that a spreadsheet would run as a formula gets a ' in front. */
static void sql_csv(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    sqlite3_str *line = sqlite3_str_new(NULL);

    for (int i = 0; i < count; i++) {
        const bool is_text = sqlite3_value_type(arguments[i]) == SQLITE_TEXT;
        const char *text = text_of(arguments[i]) ? text_of(arguments[i]) : "";
        const char first = text[strspn(text, " ")];

        sqlite3_str_appendf(line, is_text ? "%s\"%s%w\"" : "%s%s%s", i ? "," : "",
                            is_text && first && strchr("=+-@", first) ? "'" : "", text);
    }
    return_text(call, sqlite3_str_finish(line));
}

/* distance(wanted, candidate): the least belongs to the name that was most likely meant. */
static void sql_distance(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    struct nearest nearest = { .wanted = text_of(arguments[0]) };

    (void)count;
    if (!nearest.wanted || !text_of(arguments[1]))
        return;
    nearest_offer(&nearest, text_of(arguments[1]));
    sqlite3_result_int64(call, nearest.distance);
}

enum status script_add_functions(sqlite3 *connection, struct error *error)
{
    static const struct {
        const char *name;
        int argument_count;
        void (*call)(sqlite3_context *, int, sqlite3_value **);
    } functions[] = {
        { "grouped", 1, sql_grouped },
        { "count_line", 3, sql_count_line },
        { "ratio", 2, sql_ratio },
        { "duration", 2, sql_duration },
        { "basename", 1, sql_basename },
        { "markdown", 1, sql_markdown },
        { "distance", 2, sql_distance },
        { "without_folders", 1, sql_without_folders },
        { "short_name", 2, sql_short_name },
        { "is_named", 2, sql_is_named },
        { "csv", -1, sql_csv },
        { "old_gap", 1, sql_old_gap },
        { "old_exit_status", 1, sql_old_exit_status },
        { "joint_margin", 2, sql_joint_margin },
    };

    for (size_t i = 0; i < ARRAY_LEN(functions); i++) {
        if (sqlite3_create_function(connection, functions[i].name, functions[i].argument_count,
                                    SQLITE_UTF8, NULL, functions[i].call, NULL, NULL) != SQLITE_OK)
            return failure(error, "%s", sqlite3_errmsg(connection));
    }
    return STATUS_OK;
}

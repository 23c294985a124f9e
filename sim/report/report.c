#include "report/report.h"

#include "report/summary.h"
#include "report/texts.h"

enum status report_terminal(const struct stored_run *run, FILE *out, struct error *error)
{
    TRY(stored_run_write(run, leading_sql, PRINTABLE_LINE, out, error));
    TRY(summary_write_counts(run, out, error));
    TRY(stored_run_write(run, terminal_sql, PRINTABLE_LINE, out, error));
    fputc('\n', out);
    return STATUS_OK;
}

static enum status write_if(const struct stored_run *run, const char *complaints,
                            const struct script *script, enum printable_style style, FILE *out,
                            struct error *error)
{
    struct script check = { complaints, { integer_value((uint64_t)run->number) } };

    if (script_check(run->connection, &check, error) != STATUS_OK ||
        script_write(run->connection, script, style, out, error) != STATUS_OK)
        return error_locate(error, "%s", run->path);
    return STATUS_OK;
}

enum status report_callgrind(const struct stored_run *run, FILE *out, struct error *error)
{
    return write_if(
        run, "SELECT 'run ' || ?1 || ' has no profile' WHERE NOT EXISTS (SELECT * FROM code)",
        &(struct script){ callgrind_sql, { integer_value((uint64_t)run->number) } }, PRINTABLE_LINE,
        out, error);
}

#define NO_STACKS_COMPLAINT                                                                      \
    "SELECT printf('run %d has no call stacks: only a recording that is replayed with its ' || " \
    "'profile on has them', ?1) WHERE NOT EXISTS (SELECT * FROM stack_costs WHERE run = ?1)"

enum status report_folded(const struct stored_run *run, FILE *out, struct error *error)
{
    return write_if(run, NO_STACKS_COMPLAINT,
                    &(struct script){ folded_sql, { integer_value((uint64_t)run->number) } },
                    PRINTABLE_LINE, out, error);
}

enum status report_annotated(const struct stored_run *run, FILE *out, struct error *error)
{
    struct script check = {
        "SELECT printf('run %d lists no instructions: only a recording that is replayed with its "
        "profile on does', ?1) WHERE NOT EXISTS (SELECT * FROM instruction_costs WHERE run = ?1);"
        "SELECT printf('run %d lists no function called ''%s''. It lists those with over one in "
        "profile.offsets of the run', ?1, ?2) WHERE NOT EXISTS (SELECT * FROM"
        " instruction_costs WHERE run = ?1 AND (is_named(function, ?2) OR is_named(coalesce("
        "inlined_into, function, '[' || basename(module) || ']', '[unknown]'), ?2)))",
        { integer_value((uint64_t)run->number), text_value(run->function) }
    };

    if (script_check(run->connection, &check, error) != STATUS_OK)
        return error_locate(error, "%s", run->path);
    TRY(stored_run_write(run, annotate_sql, PRINTABLE_LINE, out, error));
    fputc('\n', out);
    return STATUS_OK;
}

static enum status write_baseline(const struct stored_run *run, bool whole, const char *complaints,
                                  FILE *out, struct error *error)
{
    struct script script = { baseline_sql,
                             { integer_value((uint64_t)run->number), integer_value(whole) } };

    return write_if(run, complaints, &script, PRINTABLE_JSON, out, error);
}

enum status report_baseline(const struct stored_run *run, FILE *out, struct error *error)
{
    return write_baseline(
        run, false,
        "SELECT printf('run %d was %s, so it cannot be a baseline', run, status)"
        " FROM runs WHERE run = ?1 AND status <> 'complete';"
        "SELECT printf('run %d crashed, so it cannot be a baseline: %s', ?1, text)"
        " FROM notice WHERE gap = 'crash'",
        out, error);
}

enum status report_whole_baseline(const struct stored_run *run, FILE *out, struct error *error)
{
    return write_baseline(run, true, "", out, error);
}

enum status report_to_text(report_writer *write, const struct stored_run *run, char **text,
                           size_t *size, struct error *error)
{
    FILE *out = open_memstream(text, size);
    enum status status;
    bool lost;

    if (!out)
        return out_of_memory(error);
    status = write(run, out, error);
    lost = ferror(out);
    return fclose(out) || lost ? out_of_memory(error) : status;
}

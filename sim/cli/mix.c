/* pmusim mix: replays the traces together and then each alone, and compares their times. */
#include "base/text.h"
#include "cli/replay.h"
#include "cli/signals.h"
#include "report/stored_run.h"
#include "report/texts.h"

#include <stdlib.h>
#include <strings.h>

struct mix_request {
    struct replay_choice choice;
    struct text_list traces;
    const char *format;
};

#define AT(field) offsetof(struct mix_request, field)
/* clang-format off */
static const struct option_spec options[] = {
    { "--trace", "FILE", OPTION_LIST, AT(traces),
      "A process of the mix; give two or more", NULL, 0 },
    FORMAT_OPTION(AT(format)),
    REPLAY_OPTIONS,
    { 0 },
};
/* clang-format on */

/* Adds the run's number to the JSON array that `runs` begins. */
static enum status replay_some(const struct mix_request *request, struct text_list traces,
                               struct invocation *invocation, const char **runs,
                               struct error *error)
{
    struct replay_choice choice = request->choice;
    struct session session;
    enum status status;
    int64_t run = 0;

    choice.loop = true;
    choice.has_no_summary = true;
    if (traces.count == 1)
        choice.pins.count = 0; /* they number the threads of the whole mix */
    status = session_open(&session, &choice, invocation, error);
    if (status == STATUS_OK)
        status = session_replay(&session, &traces, request->format, error);
    if (status == STATUS_OK)
        simulation_database(session.machine, &run);
    pmusim_free(session.machine);
    *runs = pool_printf(&invocation->pool, "%s%s%lld", *runs ? *runs : "[", *runs ? "," : "",
                        (long long)run);
    return status || *runs ? status : out_of_memory(error);
}

static enum status write_comparison(const struct replay_choice *choice, const char *runs,
                                    struct error *error)
{
    struct script script = { mix_sql, { text_value(runs) } };
    struct stored_run stored;
    enum status status = stored_run_open(&stored, choice->db, strtoll(runs + 1, NULL, 10), error);

    script.parameters[1] = text_value(choice->json ? "json" : choice->csv ? "csv" : "terminal");
    if (status == STATUS_OK)
        status = script_write(stored.connection, &script,
                              choice->json ? PRINTABLE_JSON : PRINTABLE_LINE, stdout, error);
    stored_run_close(&stored);
    return status;
}

static enum status run(void *parsed, const struct text_list *operands,
                       struct invocation *invocation, struct error *error)
{
    const struct mix_request *request = parsed;
    const struct replay_choice *choice = &request->choice;
    const char *runs = NULL;

    TRY(check_traces(&request->traces, operands, error));
    if (request->traces.count < 2)
        return bad_input(error, "a mix needs two traces or more");
    if (choice->region || !strcasecmp(choice->mode, "functional"))
        return bad_input(error, "mix compares the times of whole passes, so it cannot take %s",
                         choice->region ? "--region" : "--mode functional");
    /* Together first, since that run refuses whatever any would. */
    TRY(replay_some(request, request->traces, invocation, &runs, error));
    for (size_t i = 0; i < request->traces.count && !signals_caught(); i++)
        TRY(replay_some(request, (struct text_list){ request->traces.items + i, 1 }, invocation,
                        &runs, error));
    if (signals_caught() || (choice->quiet && !choice->json && !choice->csv))
        return STATUS_OK;
    runs = pool_printf(&invocation->pool, "%s]", runs);
    return runs ? write_comparison(choice, runs, error) : out_of_memory(error);
}

const struct command mix_command = {
    .name = "mix",
    .usage = "mix --trace FILE --trace FILE... [options]",
    .purpose = "Compare each trace's time alone with its time beside the others",
    .options = options,
    .request_size = sizeof(struct mix_request),
    .run = run,
};

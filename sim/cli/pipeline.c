#include "cli/pipeline.h"

#include "base/path.h"
#include "base/same_file.h"
#include "cli/signals.h"
#include "pipeview/pipeview.h"
#include "sweep/digest.h"

#include <string.h>
#include <strings.h>

const char *pipeline_option(const struct pipeline_choice *choice)
{
    return choice->path ? "--pipeline" : choice->timeline ? "--timeline" : NULL;
}

static enum status check_mode(const char *option, const char *mode, struct error *error)
{
    if (!strcasecmp(mode, "functional"))
        return bad_input(error, "%s shows the pipeline, which functional mode does not have",
                         option);
    if (!strcasecmp(mode, "sampled"))
        return bad_input(error,
                         "%s needs every cycle, which sampled mode does not have; choose a part "
                         "with --skip, --warmup and --limit",
                         option);
    return STATUS_OK;
}

static enum status refuse_input(const char *path, const char *input, const char *what,
                                struct error *error)
{
    if (input && same_file(path, input))
        return bad_input(error, "--pipeline %s would replace %s", path, what);
    return STATUS_OK;
}

static enum status check_inputs(const char *path, const struct replay_choice *choice,
                                const struct text_list *traces, struct pool *pool,
                                struct error *error)
{
    if (share_a_file(path, choice->db))
        return bad_input(error, "--pipeline %s would replace the run's database", path);
    TRY(refuse_input(path, choice->machine.name, "the machine's file", error));
    for (size_t i = 0; i < choice->machine.plugins.count; i++)
        TRY(refuse_input(path, choice->machine.plugins.items[i], "a plug-in", error));
    for (size_t i = 0; i < traces->count; i++) {
        const char *trace = traces->items[i], **files;

        TRY(digest_list_files(strcmp(trace, "-") != 0 ? trace : "/dev/stdin", pool, &files, error));
        for (; *files; files++)
            TRY(refuse_input(path, *files, "the trace that it is made from", error));
    }
    return STATUS_OK;
}

enum status pipeline_open(struct session *session, const struct pipeline_choice *choice,
                          const struct text_list *traces, struct pool *pool, struct error *error)
{
    if (!pipeline_option(choice))
        return STATUS_OK;
    TRY(check_mode(pipeline_option(choice), session->choice->mode, error));
    if (choice->path)
        TRY(check_inputs(choice->path, session->choice, traces, pool, error));
    return pipeview_open(&session->embedder.pipeview, choice->path, choice->timeline,
                         signals_flag(), error);
}

enum status pipeline_finish(const struct session *session, FILE *summary, struct error *error)
{
    if (!session->embedder.pipeview)
        return STATUS_OK;
    return pipeview_finish(session->embedder.pipeview,
                           session->choice->json || session->choice->csv ? stderr : summary, error);
}

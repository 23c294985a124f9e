/* --pipeline and --timeline, which replaying and `run` share. */
#ifndef PMUSIM_CLI_PIPELINE_H
#define PMUSIM_CLI_PIPELINE_H

#include "cli/replay.h"

struct pipeline_choice {
    const char *path;
    bool timeline;
};

/* Rows for a request type that has a `struct pipeline_choice pipeline`. */
/* clang-format off */
#define PIPELINE_OPTIONS(request)                                           \
    { "--pipeline", "FILE", OPTION_TEXT, offsetof(request, pipeline.path),  \
      "Write each op's stages as a Kanata log, for Konata", NULL, 0 },      \
    { "--timeline", NULL, OPTION_FLAG, offsetof(request, pipeline.timeline),\
      "Print the stages of the first few dozen ops", NULL, 0 }
/* clang-format on */

/* The option that asks to see the pipeline, or NULL. */
const char *pipeline_option(const struct pipeline_choice *choice);

/* After session_open(). Whatever the outcome, pipeview_free() must follow pmusim_free(). */
enum status pipeline_open(struct session *session, const struct pipeline_choice *choice,
                          const struct text_list *traces, struct pool *pool, struct error *error);

/* After session_finish(), with the same stream. */
enum status pipeline_finish(const struct session *session, FILE *summary, struct error *error);

#endif

/* What replaying and `run` share: their options, and the way from those to the summary. */
#ifndef PMUSIM_CLI_REPLAY_H
#define PMUSIM_CLI_REPLAY_H

#include "api/embedding.h"
#include "cli/command.h"
#include "cli/machine_options.h"
#include "cli/progress.h"

/* All but the flags are the library's to understand. */
struct replay_choice {
    const char *db, *name, *mode, *seed, *interval, *skip, *warmup, *limit, *region;
    const char *jobs, *simpoints, *weights, *simpoint_length;
    struct machine_choice machine;
    struct text_list events, pins, ideals;
    bool quiet, json, csv, loop, has_no_summary;
};

/* Rows for a request type that starts with a struct replay_choice. A sweep has the first kind. */
/* clang-format off */
#define CHOSEN(field) offsetof(struct replay_choice, field)
#define FORMAT_OPTION(offset)                                              \
    { "--format", "NAME", OPTION_ONCE, offset,                             \
      "The format of every trace (default: told from content)", NULL, 0 }
#define MEASURING_OPTIONS                                                  \
    { "--name", "TEXT", OPTION_TEXT, CHOSEN(name),                         \
      "A label for the run", NULL, 0 },                                    \
    MACHINE_OPTIONS(struct replay_choice),                                 \
    { "--event", "EVENT,...", OPTION_LIST, CHOSEN(events),                 \
      "What to count or sample; + keeps the defaults", NULL, 'e' },        \
    { "--interval", "CYCLES", OPTION_TEXT, CHOSEN(interval),               \
      "Also store the changes in each interval", NULL, 0 },                \
    { "--skip", "N", OPTION_TEXT, CHOSEN(skip),                            \
      "Drop each thread's first N instructions", NULL, 0 },                \
    { "--warmup", "N", OPTION_TEXT, CHOSEN(warmup),                        \
      "Then warm the caches and predictors with N", NULL, 0 },             \
    { "--limit", "N", OPTION_TEXT, CHOSEN(limit),                          \
      "Then measure at most N", NULL, 0 },                                 \
    { "--region", "NAME", OPTION_TEXT, CHOSEN(region),                     \
      "Measure only inside this region", NULL, 0 },                        \
    { "--pin", "THREAD=CORE,...", OPTION_LIST, CHOSEN(pins),               \
      "Place threads on cores", NULL, 0 },                                 \
    { "--ideal", "KIND[@PLACE]", OPTION_LIST, CHOSEN(ideals),              \
      "Remove a cost: memory, tlb, branches, fetch or sharing", NULL, 0 }, \
    { "--mode", "MODE", OPTION_TEXT, CHOSEN(mode),                         \
      "timed, sampled, functional or lockstep", "timed", 0 },              \
    { "--simpoints", "FILE", OPTION_TEXT, CHOSEN(simpoints),               \
      "Sample just the intervals that SimPoint chose", NULL, 0 },          \
    { "--weights", "FILE", OPTION_TEXT, CHOSEN(weights),                   \
      "SimPoint's weights for them", NULL, 0 },                            \
    { "--simpoint-length", "N", OPTION_TEXT, CHOSEN(simpoint_length),      \
      "The instructions in each of those intervals", NULL, 0 },            \
    { "--seed", "N", OPTION_TEXT, CHOSEN(seed),                            \
      "The seed of every random choice", "1", 0 }
#define REPLAY_OPTIONS                                                     \
    { "--db", "FILE", OPTION_TEXT, CHOSEN(db),                             \
      "The database to add the run to", "pmusim.db", 0 },                  \
    MEASURING_OPTIONS,                                                     \
    { "--jobs", "N", OPTION_TEXT, CHOSEN(jobs),                            \
      "Spread a long sampled replay over N host threads", NULL, 0 },       \
    { "--quiet", NULL, OPTION_FLAG, CHOSEN(quiet),                         \
      "Show no summary and no progress", NULL, 0 },                        \
    { "--json", NULL, OPTION_FLAG, CHOSEN(json),                           \
      "Print the results as JSON in place of the summary", NULL, 0 },      \
    { "--csv", NULL, OPTION_FLAG, CHOSEN(csv),                             \
      "Print them as CSV", NULL, 0 }
/* clang-format on */

struct session {
    const struct replay_choice *choice;
    struct pmusim *machine; /* the caller frees it, whatever happens */
    struct embedder embedder;
    struct progress progress;
};

/* Makes a machine with no traces yet. */
enum status session_open(struct session *session, const struct replay_choice *choice,
                         struct invocation *invocation, struct error *error);

/* Takes over the library's error, if its call has failed. */
enum status session_check(const struct session *session, enum pmusim_status status,
                          struct error *error);

enum status check_traces(const struct text_list *traces, const struct text_list *operands,
                         struct error *error);

/* Adds the traces, and goes on as session_finish(). */
enum status session_replay(struct session *session, const struct text_list *traces,
                           const char *format, struct error *error);

/* Runs to the end, stores the run and sums it up. JSON and CSV go to standard output. */
enum status session_finish(struct session *session, FILE *summary, struct error *error);

#endif

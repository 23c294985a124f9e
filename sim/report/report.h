/* The forms that a report takes. Each needs a run from stored_run_open. */
#ifndef PMUSIM_REPORT_REPORT_H
#define PMUSIM_REPORT_REPORT_H

#include "report/stored_run.h"

typedef enum status report_writer(const struct stored_run *run, FILE *out, struct error *error);

report_writer report_terminal, report_html, report_callgrind, report_folded, report_baseline;
report_writer report_perf_data;

/* The instructions of the run's `function`. */
report_writer report_annotated;

/* A baseline that leaves no function out. */
report_writer report_whole_baseline;

/* Writes a report to memory. The caller frees `*text` whether or not this succeeds. */
enum status report_to_text(report_writer *write, const struct stored_run *run, char **text,
                           size_t *size, struct error *error);

#endif

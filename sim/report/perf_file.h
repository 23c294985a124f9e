/* The container of a perf.data, as tools/perf/Documentation/perf.data-file-format.txt has it. */
#ifndef PMUSIM_REPORT_PERF_FILE_H
#define PMUSIM_REPORT_PERF_FILE_H

#include "base/error.h"
#include "settings/setting_list.h"

#include <linux/perf_event.h>
#include <stdio.h>

/* Its id is its place in the file, from 1. */
struct perf_file_event {
    struct perf_event_attr attr;
    const char *name;
};

struct perf_file {
    const struct perf_file_event *events;
    size_t event_count;
    const char *records;
    size_t records_size;
    const struct settings *settings; /* of the machine that it describes */
};

/* `out` must be able to seek. */
void perf_file_write(const struct perf_file *file, FILE *out);

#endif

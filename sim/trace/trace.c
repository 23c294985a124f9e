#include "trace/trace.h"

#include "trace/pump.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct trace *trace_new(const char *path)
{
    struct trace_reader *reader = calloc(1, sizeof *reader + strlen(path) + 1);

    if (!reader)
        return NULL;
    reader->trace.reader = reader;
    reader->trace.path = reader->input.path = memcpy(reader + 1, path, strlen(path) + 1);
    reader->trace.format = "unknown";
    reader->trace.exit_status = EXIT_UNKNOWN;
    reader->input.source.fd = -1;
    return &reader->trace;
}

void trace_close(struct trace *trace)
{
    struct trace_reader *reader = trace ? trace->reader : NULL;

    if (!reader)
        return;
    if (reader->pump)
        pump_stop(reader->pump);
    if (reader->format && reader->format->close)
        reader->format->close(reader);
    for (size_t i = 0; i < reader->notice_count; i++)
        free(reader->notices[i].text);
    input_close(&reader->input);
    names_free(&reader->names);
    free(reader->heap_origins.items);
    pool_free(&reader->pool);
    free(reader);
}

const char *trace_name(const struct trace *trace, uint32_t name)
{
    return names_text(&trace->reader->names, name);
}

double trace_progress(const struct trace *trace)
{
    return trace->reader->progress;
}

const char *trace_notice(const struct trace *trace, size_t index)
{
    return index < trace->reader->notice_count ? trace->reader->notices[index].text : NULL;
}

__attribute__((format(printf, 3, 0))) static void
add_notice(const struct trace *trace, enum trace_gap gap, const char *format, va_list arguments)
{
    struct trace_reader *reader = trace->reader;
    bool is_new_gap = gap != GAP_NONE;
    char text[512];

    vsnprintf(text, sizeof text, format, arguments);
    for (size_t i = 0; i < reader->notice_count; i++) {
        if (reader->notices[i].gap != gap)
            continue;
        if (!strcmp(trace_bare_notice(trace, i), text))
            return;
        is_new_gap = false;
    }
    if ((reader->notice_count < MAX_NOTICES || is_new_gap) &&
        asprintf(&reader->notices[reader->notice_count].text, "%s: %s", trace->path, text) >= 0)
        reader->notices[reader->notice_count++].gap = gap;
}

void trace_add_notice(const struct trace *trace, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    add_notice(trace, GAP_NONE, format, arguments);
    va_end(arguments);
}

void trace_add_gap(const struct trace *trace, enum trace_gap gap, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    add_notice(trace, gap, format, arguments);
    va_end(arguments);
}

enum trace_gap trace_notice_gap(const struct trace *trace, size_t index)
{
    return trace->reader->notices[index].gap;
}

const char *trace_bare_notice(const struct trace *trace, size_t index)
{
    return trace_notice(trace, index) + strlen(trace->path) + strlen(": ");
}

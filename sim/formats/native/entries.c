/* Lays out the entries of a definitions record that have several parts. */
#include "formats/native/writer.h"

#include "base/bits.h"
#include "formats/native/file.h"

#include <string.h>

static struct part text_part(const char *text)
{
    return (struct part){ text, strlen(text) + 1 };
}

void native_define_text(struct native_writer *writer, enum native_entry_kind kind, const char *text)
{
    native_define(writer, kind, text, strlen(text) + 1);
}

void native_define_notice(struct native_writer *writer, enum trace_gap gap, const char *text)
{
    const struct part parts[] = { text_part(text), text_part(gap ? gap_name(gap) : "") };

    native_define_parts(writer, ENTRY_NOTICE, parts, gap ? 2 : 1);
}

void native_define_exit_status(struct native_writer *writer, int exit_status)
{
    if (exit_status != EXIT_UNKNOWN)
        native_define(writer, ENTRY_EXIT_STATUS, &(uint32_t){ (uint32_t)exit_status },
                      sizeof(uint32_t));
}

void native_define_module(struct native_writer *writer, const struct trace_module *module)
{
    const struct native_module stored = { module->start, module->end, module->bias };
    const struct part parts[] = { { &stored, sizeof stored },
                                  text_part(module->build_id),
                                  text_part(module->path) };

    native_define_parts(writer, ENTRY_MODULE, parts, ARRAY_LEN(parts));
}

void native_define_symbol(struct native_writer *writer, const struct trace_symbol *symbol)
{
    const struct native_symbol stored = { symbol->start, symbol->end };
    const struct part parts[] = { { &stored, sizeof stored }, text_part(symbol->name) };

    native_define_parts(writer, ENTRY_SYMBOL, parts, ARRAY_LEN(parts));
}

void native_define_process(struct native_writer *writer, const struct trace_process *process)
{
    const struct native_process stored = { process->parent, process->thread,
                                           (uint32_t)process->exit_status };
    const struct part parts[] = { { &stored, sizeof stored }, text_part(process->program) };

    native_define_parts(writer, ENTRY_PROCESS, parts, ARRAY_LEN(parts));
}

#include "perf/records/records.h"

#include "base/bits.h"

#include <limits.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>

enum { LONGEST_NAME = 15 };

static void start(const struct perf_draft *draft, uint32_t type, unsigned misc)
{
    draft->record->header =
        (struct perf_event_header){ type, (uint16_t)misc, sizeof draft->record->header };
}

static void add_bytes(const struct perf_draft *draft, const void *bytes, size_t size)
{
    if (size)
        memcpy((char *)draft->record + draft->record->header.size, bytes, size);
    draft->record->header.size += (uint16_t)size;
}

static void pad(const struct perf_draft *draft)
{
    add_bytes(draft, &(uint64_t){ 0 }, -(size_t)draft->record->header.size % sizeof(uint64_t));
}

static void add(const struct perf_draft *draft, uint64_t word)
{
    add_bytes(draft, &word, sizeof word);
}

static void add_if(const struct perf_draft *draft, uint64_t field, uint64_t word)
{
    if (draft->attr->sample_type & field)
        add(draft, word);
}

static uint64_t pair(uint32_t first, uint32_t second)
{
    return (uint64_t)second << 32 | first;
}

static void add_text(const struct perf_draft *draft, const char *text, size_t longest)
{
    add_bytes(draft, text, strnlen(text, longest));
    add_bytes(draft, "", 1);
    pad(draft);
}

static void add_ids_and_cpu(const struct perf_draft *draft)
{
    add_if(draft, PERF_SAMPLE_ID, draft->origin.id);
    add_if(draft, PERF_SAMPLE_STREAM_ID, draft->origin.stream_id);
    add_if(draft, PERF_SAMPLE_CPU, draft->origin.cpu);
}

static void add_thread_and_time(const struct perf_draft *draft)
{
    add_if(draft, PERF_SAMPLE_TID, pair(draft->origin.pid, draft->origin.tid));
    add_if(draft, PERF_SAMPLE_TIME, draft->origin.time);
}

/* Every record but a sample ends with its origin. */
static void finish(const struct perf_draft *draft)
{
    if (!draft->attr->sample_id_all)
        return;
    add_thread_and_time(draft);
    add_ids_and_cpu(draft);
    add_if(draft, PERF_SAMPLE_IDENTIFIER, draft->origin.id);
}

static void add_call_chain(const struct perf_draft *draft, const struct perf_sample *sample)
{
    const size_t most = draft->attr->sample_max_stack ? draft->attr->sample_max_stack : UINT16_MAX;
    const size_t callers = min_u64(sample->return_count, min_u64(most, PERF_MAX_STACK_DEPTH) - 1);

    if (draft->attr->exclude_callchain_user) {
        add(draft, 0);
        return;
    }
    add(draft, 2 + callers);
    add(draft, PERF_CONTEXT_USER);
    add(draft, sample->ip);
    add_bytes(draft, sample->returns, callers * sizeof *sample->returns);
}

/* The size that is written includes the padding. */
static void add_raw(const struct perf_draft *draft, const struct perf_sample *sample)
{
    const uint32_t size = (sample->raw_size + 3) / 8 * 8 + 4;

    add_bytes(draft, &size, sizeof size);
    add_bytes(draft, sample->raw, sample->raw_size);
    pad(draft);
}

void perf_record_sample(const struct perf_draft *draft, const struct perf_sample *sample)
{
    const uint64_t fields = draft->attr->sample_type;
    const uint64_t no_source = PERF_MEM_S(OP, NA) | PERF_MEM_S(LVL, NA) | PERF_MEM_S(SNOOP, NA) |
                               PERF_MEM_S(LOCK, NA) | PERF_MEM_S(TLB, NA) | PERF_MEM_S(LVLNUM, NA);

    start(draft, PERF_RECORD_SAMPLE,
          PERF_RECORD_MISC_USER | (sample->is_exact ? PERF_RECORD_MISC_EXACT_IP : 0));
    add_if(draft, PERF_SAMPLE_IDENTIFIER, draft->origin.id);
    add_if(draft, PERF_SAMPLE_IP, sample->ip);
    add_thread_and_time(draft);
    add_if(draft, PERF_SAMPLE_ADDR, sample->address);
    add_ids_and_cpu(draft);
    add_if(draft, PERF_SAMPLE_PERIOD, sample->period);
    if (fields & PERF_SAMPLE_READ)
        add_bytes(draft, sample->values, sample->value_count * sizeof *sample->values);
    if (fields & PERF_SAMPLE_CALLCHAIN)
        add_call_chain(draft, sample);
    if (fields & PERF_SAMPLE_RAW)
        add_raw(draft, sample);
    add_if(draft, PERF_SAMPLE_WEIGHT, sample->latency);
    add_if(draft, PERF_SAMPLE_WEIGHT_STRUCT, pair(sample->latency, sample->retire_latency));
    add_if(draft, PERF_SAMPLE_DATA_SRC, sample->data_source ? sample->data_source : no_source);
    add_if(draft, PERF_SAMPLE_PHYS_ADDR, sample->physical);
    add_if(draft, PERF_SAMPLE_DATA_PAGE_SIZE, sample->address ? sample->page_size : 0);
    add_if(draft, PERF_SAMPLE_CODE_PAGE_SIZE, sample->page_size);
}

static void add_file_identity(const struct perf_draft *draft, const struct perf_mapping *mapping)
{
    struct {
        uint32_t size;
        uint8_t bytes[PERF_LONGEST_BUILD_ID];
    } id = { (uint32_t)min_u64(mapping->build_id_size, PERF_LONGEST_BUILD_ID), { 0 } };

    if (draft->attr->build_id && mapping->build_id) {
        draft->record->header.misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
        memcpy(id.bytes, mapping->build_id, id.size);
        add_bytes(draft, &id, sizeof id);
        return;
    }
    add(draft, pair(major(mapping->device), minor(mapping->device)));
    add(draft, mapping->inode);
    add(draft, 0); /* its generation */
}

void perf_record_mapping(const struct perf_draft *draft, const struct perf_mapping *mapping)
{
    start(draft, draft->attr->mmap2 ? PERF_RECORD_MMAP2 : PERF_RECORD_MMAP,
          PERF_RECORD_MISC_USER |
              (mapping->protection & PROT_EXEC ? 0 : PERF_RECORD_MISC_MMAP_DATA));
    add(draft, pair(draft->origin.pid, draft->origin.tid));
    add(draft, mapping->start);
    add(draft, mapping->size);
    add(draft, mapping->offset);
    if (draft->attr->mmap2) {
        add_file_identity(draft, mapping);
        add(draft, pair(mapping->protection, mapping->flags));
    }
    add_text(draft, mapping->path, PATH_MAX - 1);
    finish(draft);
}

void perf_record_name(const struct perf_draft *draft, const char *name, bool is_exec)
{
    start(draft, PERF_RECORD_COMM, is_exec ? PERF_RECORD_MISC_COMM_EXEC : 0);
    add(draft, pair(draft->origin.pid, draft->origin.tid));
    add_text(draft, name, LONGEST_NAME);
    finish(draft);
}

void perf_record_task(const struct perf_draft *draft, uint32_t type, struct perf_kinship kinship)
{
    start(draft, type, 0);
    add(draft, pair(kinship.pid, kinship.parent_pid));
    add(draft, pair(kinship.tid, kinship.parent_tid));
    add(draft, draft->origin.time);
    finish(draft);
}

void perf_record_switch(const struct perf_draft *draft, uint16_t misc)
{
    start(draft, PERF_RECORD_SWITCH, misc);
    finish(draft);
}

void perf_record_lost(const struct perf_draft *draft, uint64_t count)
{
    start(draft, PERF_RECORD_LOST, 0);
    add(draft, draft->origin.id);
    add(draft, count);
    finish(draft);
}

void perf_record_values(const struct perf_draft *draft, const uint64_t *values, size_t count)
{
    start(draft, PERF_RECORD_READ, 0);
    add(draft, pair(draft->origin.pid, draft->origin.tid));
    add_bytes(draft, values, count * sizeof *values);
    finish(draft);
}

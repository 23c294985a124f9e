/* A run's samples as the records of a perf.data, after those of its threads and mappings. */
#include "report/report.h"

#include "base/list.h"
#include "base/text.h"
#include "db/query.h"
#include "perf/client/files.h"
#include "perf/records/ibs_sample.h"
#include "pmu/banks/banks.h"
#include "report/perf_file.h"
#include "report/texts.h"
#include "settings/setting_table.h"
#include "symbols/image.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* perf gives pid 0 to the idle task. */
enum { FIRST_TID = 1000, PICOSECONDS_PER_NANOSECOND = 1000 };
enum sample_kind_column { OVERFLOW, FETCH, OP };

struct exporter {
    const struct stored_run *run;
    struct pool pool;
    struct settings settings;
    LIST(struct perf_file_event) events;
    FILE *records;
    union perf_record record;
};

typedef void row_taker(struct exporter *self, sqlite3_stmt *row);

static enum status take_rows(struct exporter *self, const char *sql, row_taker *take,
                             struct error *error)
{
    sqlite3_stmt *row;

    if (sqlite3_prepare_v2(self->run->connection, sql, -1, &row, NULL) == SQLITE_OK) {
        sqlite3_bind_int64(row, 1, self->run->number);
        while (sqlite3_step(row) == SQLITE_ROW)
            take(self, row);
        if (sqlite3_finalize(row) == SQLITE_OK)
            return self->pool.exhausted ? out_of_memory(error) : STATUS_OK;
    }
    return failure(error, "%s", sqlite3_errmsg(self->run->connection));
}

static uint64_t number_in(sqlite3_stmt *row, int column)
{
    return (uint64_t)sqlite3_column_int64(row, column);
}

static const char *text_in(sqlite3_stmt *row, int column)
{
    const char *text = (const char *)sqlite3_column_text(row, column);

    return text ? text : "";
}

static uint32_t tid_in(sqlite3_stmt *row, int column)
{
    return FIRST_TID + (uint32_t)number_in(row, column);
}

/* The row starts with a thread and the first of its process. Events count from 1. */
static struct perf_draft draft_for(struct exporter *self, sqlite3_stmt *row, uint64_t event)
{
    return (struct perf_draft){ &self->record,
                                &self->events.items[event - 1].attr,
                                { .pid = tid_in(row, 1), .tid = tid_in(row, 0), .id = event } };
}

static void put_record(struct exporter *self)
{
    fwrite(&self->record, self->record.header.size, 1, self->records);
}

static void take_setting(struct exporter *self, sqlite3_stmt *row)
{
    (void)setting_set(&self->settings, text_in(row, 0), text_in(row, 1), &(struct error){ 0 });
}

static void take_event(struct exporter *self, sqlite3_stmt *row)
{
    static const uint32_t types[] = {
        [OVERFLOW] = PERF_TYPE_RAW, [FETCH] = PERF_TYPE_IBS_FETCH, [OP] = PERF_TYPE_IBS_OP
    };
    const uint64_t kind = number_in(row, 0);
    struct perf_file_event event = {
        .attr = { .type = types[kind],
                  .size = sizeof event.attr,
                  .sample_period = number_in(row, 2),
                  .sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
                                 PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD |
                                 PERF_SAMPLE_ADDR | PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_WEIGHT |
                                 PERF_SAMPLE_DATA_SRC,
                  .exclude_kernel = 1,
                  .exclude_hv = 1,
                  .sample_id_all = 1,
                  .mmap2 = 1,
                  .build_id = 1 },
        .name = pool_printf(&self->pool, "%s", text_in(row, 1)),
    };

    event.attr.sample_type |=
        (kind == OVERFLOW ? 0 : PERF_SAMPLE_RAW) | (number_in(row, 3) ? PERF_SAMPLE_CALLCHAIN : 0);
    self->pool.exhausted |= !LIST_ADD(self->events, event);
}

static size_t read_build_id(const char *text, uint8_t *bytes)
{
    size_t size = 0;

    for (; size < PERF_LONGEST_BUILD_ID && text[0] && text[1]; text += 2)
        bytes[size++] = (uint8_t)strtoul((char[]){ text[0], text[1], 0 }, NULL, 16);
    return size;
}

/* perf finds names by a file's offsets, and variables too if their segments are mapped. */
static void take_module(struct exporter *self, sqlite3_stmt *row)
{
    const struct trace_module module = { .path = text_in(row, 2),
                                         .build_id = text_in(row, 3),
                                         .start = number_in(row, 4),
                                         .bias = number_in(row, 6) };
    const struct perf_draft draft = draft_for(self, row, 1);
    uint8_t build_id[PERF_LONGEST_BUILD_ID];
    struct perf_mapping mapping = { .start = module.start,
                                    .size = number_in(row, 5),
                                    .offset = module.start - module.bias,
                                    .protection = PROT_READ | PROT_EXEC,
                                    .flags = MAP_PRIVATE,
                                    .build_id = *module.build_id ? build_id : NULL,
                                    .build_id_size = read_build_id(module.build_id, build_id),
                                    .path = module.path };
    struct image image;
    GElf_Phdr segment;

    if (image_open(&image, &module, self->run->path)) {
        perf_record_mapping(&draft, &mapping);
        put_record(self);
        return;
    }
    for (int i = 0; gelf_getphdr(image.main.elf, i, &segment); i++) {
        if (segment.p_type != PT_LOAD)
            continue;
        mapping.start = module.bias + segment.p_vaddr;
        mapping.size = segment.p_memsz;
        mapping.offset = segment.p_offset;
        mapping.protection = PROT_READ | (segment.p_flags & PF_X ? PROT_EXEC : 0) |
                             (segment.p_flags & PF_W ? PROT_WRITE : 0);
        perf_record_mapping(&draft, &mapping);
        put_record(self);
    }
    image_close(&image);
}

/* perf c2c drops a sample whose data is in no mapping. The modules are then laid over this one. */
static void take_address_space(struct exporter *self, sqlite3_stmt *row)
{
    const struct perf_draft draft = draft_for(self, row, 1);

    perf_record_mapping(&draft, &(struct perf_mapping){ .size = (uint64_t)ZONE_COUNT << ZONE_BITS,
                                                        .protection = PROT_READ | PROT_WRITE,
                                                        .flags = MAP_PRIVATE,
                                                        .path = "//anon" });
    put_record(self);
}

/* A child takes over its parent's mappings, which are those of the whole trace. */
static void take_task(struct exporter *self, sqlite3_stmt *row)
{
    const struct perf_draft draft = draft_for(self, row, 1);

    if (sqlite3_column_type(row, 2) != SQLITE_NULL) {
        perf_record_task(&draft, PERF_RECORD_FORK,
                         (struct perf_kinship){ draft.origin.pid, tid_in(row, 2), draft.origin.tid,
                                                tid_in(row, 2) });
        put_record(self);
    }
    perf_record_name(&draft, text_in(row, 3), false);
    put_record(self);
}

static size_t read_callers(const char *array, uint64_t *returns)
{
    size_t count = 0;

    for (char *end; count < PERF_MAX_STACK_DEPTH && *array; array = end) {
        returns[count] = strtoull(array + 1, &end, 10);
        if (end == array + 1)
            break;
        count++;
    }
    return count;
}

/* clang-format off */
#define SAMPLE_COLUMNS(X) \
    X(place) X(kind) X(cycle) X(core) X(period) X(callers) X(pc) X(ctl) X(physical) X(linear) \
    X(data) X(data2) X(data3) X(target) X(source) X(modified)
#define NUMBER_OF(name) AT_##name,
#define TEXT_OF(name) ", " #name
enum { AT_first = 1, SAMPLE_COLUMNS(NUMBER_OF) };
static const char samples_sql[] =
    "SELECT thread, first" SAMPLE_COLUMNS(TEXT_OF) " FROM perf_samples s CROSS JOIN"
    " (SELECT rowid AS place, kind, event FROM perf_events) USING (kind, event) ORDER BY s.rowid";
/* clang-format on */

static struct perf_sample sample_in(const struct exporter *self, sqlite3_stmt *row)
{
    const struct bank_set banks = banks_with_own((enum own_bank)self->settings.pmu.bank);
    const uint64_t registers[IBS_REGISTER_COUNT] = {
        [IBS_FETCH_CTL] = number_in(row, AT_ctl),
        [IBS_FETCH_LINEAR] = number_in(row, AT_pc),
        [IBS_FETCH_PHYSICAL] = number_in(row, AT_physical),
        [IBS_OP_CTL] = number_in(row, AT_ctl),
        [IBS_OP_RIP] = number_in(row, AT_pc),
        [IBS_OP_DATA] = number_in(row, AT_data),
        [IBS_OP_DATA2] = number_in(row, AT_data2),
        [IBS_OP_DATA3] = number_in(row, AT_data3),
        [IBS_OP_LINEAR] = number_in(row, AT_linear),
        [IBS_OP_PHYSICAL] = number_in(row, AT_physical),
        [IBS_BRANCH_TARGET] = number_in(row, AT_target),
    };

    switch (number_in(row, AT_kind)) {
    case FETCH:
        return perf_ibs_fetch_sample(registers, own_bank(&banks)->ibs);
    case OP:
        return perf_ibs_op_sample(registers, own_bank(&banks)->ibs,
                                  (struct perf_line_source){ (enum source)number_in(row, AT_source),
                                                             number_in(row, AT_modified) });
    default:
        return (struct perf_sample){ .ip = number_in(row, AT_pc),
                                     .is_exact = !self->settings.pmu.skid };
    }
}

static void take_sample(struct exporter *self, sqlite3_stmt *row)
{
    const struct clock clock = clock_at(max_u64(self->settings.machine.clock, 1));
    struct perf_draft draft = draft_for(self, row, number_in(row, AT_place));
    struct perf_sample sample = sample_in(self, row);
    uint64_t returns[PERF_MAX_STACK_DEPTH];

    draft.origin.cpu = (uint32_t)number_in(row, AT_core);
    draft.origin.time =
        time_of_cycle(&clock, number_in(row, AT_cycle)) / PICOSECONDS_PER_NANOSECOND;
    sample.period = number_in(row, AT_period);
    sample.returns = returns;
    sample.return_count = read_callers(text_in(row, AT_callers), returns);
    perf_record_sample(&draft, &sample);
    put_record(self);
}

static enum status put_records(struct exporter *self, struct error *error)
{
    const struct stored_run *run = self->run;
    const struct script script = { perf_data_sql, { integer_value((uint64_t)run->number) } };

    if (!db_has(run->connection, "threads", NULL))
        return bad_input(error,
                         "an older pmusim stored its samples without their threads; replay again");
    TRY(script_check(run->connection, &script, error));
    TRY(take_rows(self, "SELECT key, value FROM settings WHERE run = ?1", take_setting, error));
    TRY(take_rows(self, "SELECT * FROM perf_events ORDER BY rowid", take_event, error));
    TRY(take_rows(self, "SELECT thread, first FROM perf_tasks WHERE parent IS NULL",
                  take_address_space, error));
    TRY(take_rows(
        self,
        "SELECT thread, first, module, build_id, start, size, bias FROM modules m"
        " JOIN perf_tasks USING (trace) WHERE run = ?1 AND parent IS NULL ORDER BY m.rowid",
        take_module, error));
    TRY(take_rows(self, "SELECT thread, first, parent, name FROM perf_tasks ORDER BY rowid",
                  take_task, error));
    return take_rows(self, samples_sql, take_sample, error);
}

enum status report_perf_data(const struct stored_run *run, FILE *out, struct error *error)
{
    struct exporter *self = calloc(1, sizeof *self);
    size_t size = 0;
    char *records = NULL;
    enum status status;
    bool lost;

    if (!self || !(self->records = open_memstream(&records, &size))) {
        free(self);
        return out_of_memory(error);
    }
    self->run = run;
    status = put_records(self, error) ? error_locate(error, "%s", run->path) : STATUS_OK;
    lost = ferror(self->records);
    if (fclose(self->records) || lost)
        status = out_of_memory(error);
    if (status == STATUS_OK)
        perf_file_write(&(struct perf_file){ self->events.items, self->events.count, records, size,
                                             &self->settings },
                        out);
    free(records);
    free(self->events.items);
    pool_free(&self->pool);
    free(self);
    return status;
}

#include "report/perf_file.h"

#include "base/bits.h"
#include "perf/client/files.h"
#include "settings/shown_machine.h"

#include <inttypes.h>
#include <string.h>

struct section {
    uint64_t offset, size;
};

struct file_header {
    char magic[8];
    uint64_t size, event_size;
    struct section events, records, unused;
    uint64_t features[4];
};

static void put_u32(uint64_t number, FILE *out)
{
    fwrite(&(uint32_t){ (uint32_t)number }, sizeof(uint32_t), 1, out);
}

static void put_u64(uint64_t number, FILE *out)
{
    fwrite(&number, sizeof number, 1, out);
}

static void put_text(const char *text, FILE *out)
{
    const size_t length = strlen(text), padded = (length / 8 + 1) * 8;

    put_u32(padded, out);
    fputs(text, out);
    fwrite(&(uint64_t){ 0 }, 1, padded - length, out);
}

static void put_architecture(const struct perf_file *file, FILE *out)
{
    (void)file;
    put_text("x86_64", out);
}

static void put_cpu_counts(const struct perf_file *file, FILE *out)
{
    put_u32(file->settings->machine.cores, out);
    put_u32(file->settings->machine.cores, out);
}

/* perf decodes raw IBS only for this vendor, and every machine here has IBS. */
static void put_cpuid(const struct perf_file *file, FILE *out)
{
    const unsigned signature = (unsigned)shown_machine_of(file->settings).signature;
    char text[64];

    snprintf(text, sizeof text, "AuthenticAMD,%u,%u,%u",
             (signature >> 8 & 0xf) + (signature >> 20 & 0xff),
             (signature >> 4 & 0xf) | (signature >> 12 & 0xf0), signature & 0xf);
    put_text(text, out);
}

static void put_event_names(const struct perf_file *file, FILE *out)
{
    put_u32(file->event_count, out);
    put_u32(sizeof file->events->attr, out);
    for (size_t i = 0; i < file->event_count; i++) {
        fwrite(&file->events[i].attr, sizeof file->events->attr, 1, out);
        put_u32(1, out);
        put_text(file->events[i].name, out);
        put_u64(i + 1, out);
    }
}

/* A simulated node has no size of memory. */
static void put_nodes(const struct perf_file *file, FILE *out)
{
    const uint64_t nodes = file->settings->machine.nodes, cores = file->settings->machine.cores;
    char text[64];

    put_u32(nodes, out);
    for (uint64_t node = 0; node < nodes; node++) {
        put_u32(node, out);
        put_u64(0, out);
        put_u64(0, out);
        snprintf(text, sizeof text, "%" PRIu64 "-%" PRIu64, (node * cores + nodes - 1) / nodes,
                 ((node + 1) * cores - 1) / nodes);
        put_text(text, out);
    }
}

static void put_pmus(const struct perf_file *file, FILE *out)
{
    static const struct {
        uint32_t type;
        const char *name;
    } pmus[] = { { PERF_TYPE_RAW, "cpu" },
                 { PERF_TYPE_IBS_FETCH, "ibs_fetch" },
                 { PERF_TYPE_IBS_OP, "ibs_op" } };

    (void)file;
    put_u32(ARRAY_LEN(pmus), out);
    for (size_t i = 0; i < ARRAY_LEN(pmus); i++) {
        put_u32(pmus[i].type, out);
        put_text(pmus[i].name, out);
    }
}

/* In the order of their bits. */
static const struct {
    unsigned bit;
    void (*put)(const struct perf_file *file, FILE *out);
} features[] = { { 6, put_architecture }, { 7, put_cpu_counts }, { 9, put_cpuid },
                 { 12, put_event_names }, { 14, put_nodes },     { 16, put_pmus } };

static uint64_t place_in(FILE *out)
{
    return (uint64_t)ftello(out);
}

void perf_file_write(const struct perf_file *file, FILE *out)
{
    struct file_header header = { .magic = { 'P', 'E', 'R', 'F', 'I', 'L', 'E', '2' },
                                  .size = sizeof header,
                                  .event_size =
                                      sizeof file->events->attr + sizeof(struct section) };
    struct section sections[ARRAY_LEN(features)] = { 0 };
    uint64_t end;

    header.events = (struct section){ sizeof header + file->event_count * sizeof(uint64_t),
                                      file->event_count * header.event_size };
    header.records =
        (struct section){ header.events.offset + header.events.size, file->records_size };
    for (size_t i = 0; i < ARRAY_LEN(features); i++)
        header.features[0] |= bit(features[i].bit);
    fwrite(&header, sizeof header, 1, out);
    for (size_t i = 0; i < file->event_count; i++)
        put_u64(i + 1, out);
    for (size_t i = 0; i < file->event_count; i++) {
        fwrite(&file->events[i].attr, sizeof file->events->attr, 1, out);
        put_u64(sizeof header + i * sizeof(uint64_t), out);
        put_u64(sizeof(uint64_t), out);
    }
    fwrite(file->records, 1, file->records_size, out);
    fwrite(sections, sizeof sections, 1, out);
    for (size_t i = 0; i < ARRAY_LEN(features); i++) {
        sections[i].offset = place_in(out);
        features[i].put(file, out);
        sections[i].size = place_in(out) - sections[i].offset;
    }
    end = place_in(out);
    fseeko(out, (off_t)(header.records.offset + header.records.size), SEEK_SET);
    fwrite(sections, sizeof sections, 1, out);
    fseeko(out, (off_t)end, SEEK_SET);
}

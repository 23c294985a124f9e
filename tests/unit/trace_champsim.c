#include "trace_tools.h"

enum { SP = 6, FL = 25, IP = 26 };

struct record {
    uint64_t pc;
    uint8_t is_branch, taken, written[2], read[4];
    uint64_t stores[2], loads[4];
};

/* Each record is at 0x400, and is followed by a bare one at `next`. */
static const struct {
    struct record record;
    uint64_t next;
    const char *want;
} records[] = {
    { { .written = { 3, FL }, .read = { 3, 0, 4, IP } }, 0x40f, "alu 400+15 s3 s4 d3 d25" },
    { { .pc = 0 }, 0x410, "alu 400+0" },
    { { .pc = 0 }, 0x400, "alu 400+0" },
    { { .written = { 3 }, .read = { 4 }, .loads = { 0x10 } }, 0x403, "none 400+3 L10/1 a4 d3" },
    { { .written = { 3 }, .loads = { [3] = 0x10 } }, 0x403, "none 400+3 L10/1 d3" },
    { { .read = { 1, 2, 3, 4 }, .stores = { 0x10 } }, 0x403, "none 400+3 S10/1 a1 a2 a3 s4" },
    { { .written = { FL }, .read = { FL, 4 }, .loads = { 0x10 } },
      0x403,
      "alu 400+3 L10/1 a4 s25 d25" },
    { { .stores = { 0x10 }, .loads = { 0x10 } }, 0x403, "alu 400+3 LS10/1" },
    { { .stores = { 0, 0x10 }, .loads = { 0x20, 0x10 } },
      0x403,
      "none 400+3 L20/1 d26 ...; ... alu 400+3 LS10/1 s26" },
    /* push, pop, and sub rsp */
    { { .written = { SP }, .read = { SP, 3 }, .stores = { 0x10 } },
      0x401,
      "none 400+1 S10/1 a6 a3" },
    { { .written = { SP, 3 }, .read = { SP }, .loads = { 0x10 } },
      0x401,
      "none 400+1 L10/1 a6 d3" },
    { { .written = { SP }, .read = { SP } }, 0x404, "alu 400+4 s6 d6" },

    { { .written = { IP }, .read = { IP } }, 0x402, "alu 400+0 jump>402" },
    { { .written = { IP }, .read = { 3 } }, 0x900, "alu 400+0 s3 indirect>900" },
    { { .is_branch = 1, .taken = 1, .written = { IP }, .read = { IP, FL } },
      0x900,
      "alu 400+0 s25 if>900" },
    { { .is_branch = 1, .written = { IP }, .read = { IP, FL } }, 0x402, "alu 400+2 s25 if" },
    { { .is_branch = 1, .written = { IP }, .read = { IP, 3 } }, 0x402, "alu 400+2 s3 if" },
    { { .written = { IP, 9 }, .read = { FL } }, 0x402, "alu 400+2 s25 d9 if" },
    { { .is_branch = 1, .taken = 1 }, 0x402, "alu 400+2" },
    { { .written = { IP, SP }, .read = { IP, SP }, .stores = { 0x10 } },
      0x900,
      "alu 400+0 S10/1 a6 call>900" },
    { { .written = { IP, SP }, .read = { IP, SP, 3 }, .stores = { 0x10 }, .loads = { 0x20 } },
      0x900,
      "none 400+0 L20/1 a6 a3 d26 ...; ... alu 400+0 S10/1 a6 a3 s26 icall>900" },
    { { .written = { IP, SP }, .read = { SP }, .loads = { 0x10 } },
      0x900,
      "alu 400+0 L10/1 a6 return>900" },
};

START_TEST(a_record_is_one_instruction)
{
    struct record trace[] = { records[_i].record, { .pc = records[_i].next } };
    struct reading reading;
    char want[200];

    trace[0].pc = 0x400;
    read_bytes(trace, sizeof trace, NULL, &reading);
    snprintf(want, sizeof want, "%s; alu %x+0; ", records[_i].want, (unsigned)records[_i].next);
    ck_assert_str_eq(reading.text, want);
    ck_assert_uint_eq(reading.instructions, 2);
    ck_assert_str_eq(reading.format, "champsim");
}
END_TEST

struct cloud_record {
    uint64_t pc;
    uint8_t is_branch, taken, written[4], read[4], padding[6];
    uint64_t stores[4], loads[4];
    uint8_t address_spaces[2], end_padding[6];
};

/* Its padding is whatever the tracer's stack held. */
static struct cloud_record widen(struct record record, uint64_t pc)
{
    struct cloud_record wide = { pc,
                                 record.is_branch,
                                 record.taken,
                                 .padding = "litter",
                                 .address_spaces = { 7, 7 },
                                 .end_padding = "litter" };

    memcpy(wide.written + 2, record.written, sizeof record.written);
    memcpy(wide.read, record.read, sizeof record.read);
    memcpy(wide.stores + 2, record.stores, sizeof record.stores);
    memcpy(wide.loads, record.loads, sizeof record.loads);
    return wide;
}

START_TEST(a_cloudsuite_record_means_the_same)
{
    struct cloud_record trace[] = { widen(records[_i].record, 0x400),
                                    widen((struct record){ 0 }, records[_i].next) };
    struct reading reading;
    char want[200];

    read_bytes(trace, sizeof trace, NULL, &reading);
    snprintf(want, sizeof want, "%s; alu %x+0; ", records[_i].want, (unsigned)records[_i].next);
    ck_assert_str_eq(reading.text, want);
    ck_assert_str_eq(reading.format, "cloudsuite");
}
END_TEST

START_TEST(cloudsuite_has_four_stores_and_is_not_guessed_at)
{
    struct cloud_record trace[] = {
        { 0x400, .written = { 1, 2, 3 }, .read = { [3] = 4 }, .stores = { 16, 32, 48, 64 } },
        { 0x404, .written = { 1, 2, 3 }, .read = { [3] = 5 }, .stores = { 16 } },
        { 0x408, .written = { 1, 2, 3 }, .read = { [3] = 6 }, .stores = { 16 } },
    };
    struct reading reading;

    read_bytes(trace, sizeof trace, NULL, &reading);
    assert_contains(reading.text, "S40/1 a4 d1 d2; alu 404+4 S10/1 a5 d1 d2; alu 408+0 S10/1 a6");
    ck_assert(reading.instructions == 3 && reading.stores == 6);
    read_bytes(trace, sizeof trace - 1, "cloudsuite", &reading);
    assert_contains(reading.text, "offset 192: the trace is truncated: record 3 has only 95 of");
    read_bytes(trace, sizeof *trace, NULL, &reading);
    assert_contains(reading.text, "champsim or cloudsuite: say which");
}
END_TEST

enum { LONG_TRACE = 10000 };

/* Each record has all six accesses. */
static void write_records(struct bytes *bytes, size_t record_bytes)
{
    bytes_open(bytes);
    for (uint64_t i = 0; i < LONG_TRACE; i++) {
        struct record record = { 0x401000 + 4 * i, .stores = { 0x7f10, 0x7f20 },
                                 .loads = { 0x7f30, 0x7f40, 0x7f50, 0x7f60 } };

        fwrite(&record, sizeof record, 1, bytes->file);
        for (size_t extra = sizeof record; extra < record_bytes; extra++)
            fputc(0, bytes->file);
    }
    bytes_of(bytes);
}

static const struct {
    size_t record_bytes;
    const char *want;
} forks[] = {
    { 72, "T: offset 64: it has 72-byte records" },
    { 96, "96-byte records: read it with --format cloudsuite" },
    { 128, "128-byte records" },
    { 152, "152-byte records" },
};

START_TEST(another_record_size_is_named)
{
    struct reading reading;
    struct bytes trace;

    write_records(&trace, forks[_i].record_bytes);
    read_bytes(trace.data, trace.size, _i % 2 ? "champsim" : NULL, &reading);
    ck_assert_int_eq(reading.status, STATUS_BAD_INPUT);
    assert_contains(reading.text, forks[_i].want);
    bytes_close(&trace);
}
END_TEST

START_TEST(damage_is_found_wherever_it_is)
{
    struct reading reading;
    struct bytes trace;

    write_records(&trace, sizeof(struct record));
    read_bytes(trace.data, trace.size, NULL, &reading);
    assert_ok(reading.status, reading.error);
    ck_assert(reading.instructions == LONG_TRACE && reading.ops == (uint64_t)6 * LONG_TRACE);

    read_bytes(trace.data, trace.size - 1, NULL, &reading);
    assert_contains(reading.text,
                    "T: offset 639936: the trace is truncated: record 10000 has only 63");

    trace.data[(size_t)9000 * 64 + 9] = 2;
    read_bytes(trace.data, trace.size, NULL, &reading);
    assert_contains(reading.text, "T: offset 576000: record 9001 is not a ChampSim record");
    ck_assert_uint_eq(reading.instructions, 9000);

    memset(trace.data + (size_t)3 * 64, 0, 8);
    read_bytes(trace.data, trace.size, NULL, &reading);
    assert_contains(reading.text,
                    "record 4 is not a ChampSim record: its instruction address is 0");
    ck_assert_int_eq(reading.status, STATUS_BAD_INPUT);
    bytes_close(&trace);
}
END_TEST

void add_tests(TCase *tests)
{
    add_row_tests(tests, a_record_is_one_instruction, records);
    add_row_tests(tests, a_cloudsuite_record_means_the_same, records);
    tcase_add_test(tests, cloudsuite_has_four_stores_and_is_not_guessed_at);
    add_row_tests(tests, another_record_size_is_named, forks);
    tcase_add_test(tests, damage_is_found_wherever_it_is);
}

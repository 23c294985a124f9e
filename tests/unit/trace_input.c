/* Compression, pipes and stopping, with a lackey log as the content. */
#include "base/random.h"
#include "trace_tools.h"

#include <archive.h>
#include <archive_entry.h>
#include <sys/time.h>
#include <unistd.h>
#include <zstd.h>

enum { LINES = 12000, ROOM = 1 << 20, DAMAGED_PLACES = 200 };

static const char *const packings[] = { "gzip", "xz", "bzip2", "zstd", "zip" };

static char plain[ROOM], packed[ROOM];
static size_t plain_size;

static void make_plain(const char *line_format, int lines)
{
    struct random random = { 1 };

    for (plain_size = 0; lines > 0; lines--)
        plain_size += (size_t)sprintf(plain + plain_size, line_format,
                                      0x10000000 + (unsigned)random_below(&random, 256));
}

/* With its checksum, which libarchive would leave out. */
static size_t pack_zstd(const char *data, size_t size, char *out, size_t room)
{
    ZSTD_CCtx *context = ZSTD_createCCtx();

    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
    size = ZSTD_compress2(context, out, room, data, size);
    ZSTD_freeCCtx(context);
    ck_assert(!ZSTD_isError(size));
    return size;
}

static void add_member(struct archive *archive, const char *name, const char *data, size_t size)
{
    struct archive_entry *member = archive_entry_new();

    archive_entry_set_pathname(member, name);
    archive_entry_set_filetype(member, AE_IFREG);
    ck_assert_int_eq(archive_write_header(archive, member), ARCHIVE_OK);
    ck_assert_int_eq(archive_write_data(archive, data, size), size);
    archive_entry_free(member);
}

static struct archive *begin_archive(const char *packing, char *out, size_t room, size_t *used)
{
    struct archive *archive = archive_write_new();
    bool is_zip = !strcmp(packing, "zip");

    ck_assert(!archive_write_set_format_by_name(archive, is_zip ? "zip" : "raw"));
    ck_assert(is_zip || !archive_write_add_filter_by_name(archive, packing));
    ck_assert(!archive_write_set_options(archive, "compression-level=1"));
    archive_write_set_bytes_in_last_block(archive, 1);
    ck_assert(!archive_write_open_memory(archive, out, room, used));
    return archive;
}

/* Appends one member to `packed`, and returns the new size. */
static size_t pack(const char *packing, const char *data, size_t size, size_t start)
{
    struct archive *archive;
    size_t used = 0;

    if (!strcmp(packing, "zstd"))
        return start + pack_zstd(data, size, packed + start, ROOM - start);
    archive = begin_archive(packing, packed + start, ROOM - start, &used);
    add_member(archive, "a", data, size);
    ck_assert(!archive_write_free(archive));
    return start + used;
}

/* The cut is in the middle of a line. */
static size_t pack_in_two(const char *packing)
{
    size_t first = plain_size / 2 + 5, rest = plain_size - first, used = 0;
    struct archive *archive;

    if (strcmp(packing, "zip") != 0)
        return pack(packing, plain + first, rest, pack(packing, plain, first, 0));
    archive = begin_archive(packing, packed, ROOM, &used);
    add_member(archive, "a", plain, first);
    add_member(archive, "__MACOSX/._a", "litter", 6);
    add_member(archive, "b", plain + first, rest);
    ck_assert(!archive_write_free(archive));
    return used;
}

START_TEST(members_unpack_to_the_plain_trace)
{
    struct reading want, got;

    make_plain(" L %08x,8\n", LINES);
    read_bytes(plain, plain_size, NULL, &want);
    ck_assert_uint_eq(want.loads, LINES);
    read_bytes(packed, pack_in_two(packings[_i]), NULL, &got);
    ck_assert_str_eq(got.text, want.text);
    ck_assert_uint_eq(got.digest, want.digest);

    read_bytes(packed, pack(packings[_i], "", 0, 0), NULL, &got);
    ck_assert_str_eq(got.text, "T: the trace is empty");
}
END_TEST

/* Damage may be harmless, as in a time stamp. It must never change the result unnoticed. */
START_TEST(a_cut_or_a_flipped_bit_never_gives_a_wrong_result)
{
    struct random random = { 2 };
    struct reading want, got;
    size_t size, noticed = 0;

    make_plain(" L %08x,8\n", LINES);
    size = pack(packings[_i], plain, plain_size, 0);
    read_bytes(plain, plain_size, NULL, &want);
    for (int i = 0; i < DAMAGED_PLACES; i++) {
        size_t place = random_below(&random, size);
        uint8_t flip = i % 2 ? (uint8_t)bit(random_below(&random, 8)) : 0;

        ((uint8_t *)packed)[place] ^= flip;
        read_bytes(packed, flip ? size : place, NULL, &got);
        ((uint8_t *)packed)[place] ^= flip;
        if (!got.status) {
            ck_assert_uint_eq(got.digest, want.digest);
            continue;
        }
        noticed++;
        ck_assert_int_eq(got.status, STATUS_BAD_INPUT);
        if (place >= 16) { /* past the magic */
            assert_contains(got.error.message, "T: offset ");
            assert_contains(got.error.message, flip ? packings[_i] : "data is truncated");
        }
    }
    ck_assert_uint_gt(noticed, DAMAGED_PLACES * 9 / 10);
}
END_TEST

START_TEST(gzip_has_its_checksum_and_its_tail_checked)
{
    size_t size = pack("gzip", "op\n", 3, 0);
    struct reading reading;

    read_bytes(packed, size + 100, NULL, &reading);
    ck_assert_str_eq(reading.text, "alu; ");
    memset(packed + size, 'x', 100);
    read_bytes(packed, size + 100, NULL, &reading);
    assert_contains(reading.text, "the gzip data is corrupt");
    packed[size - 8] ^= 1;
    read_bytes(packed, size, NULL, &reading);
    assert_contains(reading.text, "incorrect data check");
}
END_TEST

START_TEST(what_is_no_trace_is_named)
{
    struct trace_options options = { 0 };
    struct reading reading;
    struct trace *trace;
    struct error error;

    read_bytes("op\n", 3, "lacky", &reading);
    assert_contains(reading.text, "unknown trace format 'lacky'; the formats are ");
    assert_contains(reading.text, "native, lackey");
    read_bytes("\xff\xfeo\0p\0\n\0", 8, NULL, &reading);
    assert_contains(reading.text, "T: it is UTF-16");
    read_bytes("\177ELF\2\1\1\0", 8, NULL, &reading);
    assert_contains(reading.text, "T: it is a program");
    read_bytes(" L 10,1\n", 8, "TEXT", &reading);
    assert_contains(reading.text, "T:1: unknown instruction or directive 'L'");
    ck_assert_int_eq(trace_open("/", &options, &trace, &error), STATUS_BAD_INPUT);
    assert_contains(error.message, "/: it is a folder");
    ck_assert_int_eq(trace_open("/no/such", &options, &trace, &error), STATUS_BAD_INPUT);
    assert_contains(error.message, "/no/such: cannot open it: No such file");
}
END_TEST

static volatile sig_atomic_t stop;

static void on_alarm(int signal_number)
{
    (void)signal_number;
    stop = 1;
}

static void stop_soon(void)
{
    signal(SIGALRM, on_alarm);
    setitimer(ITIMER_REAL, &(struct itimerval){ .it_value.tv_usec = 50000 }, NULL);
}

/* Standard input gets the bytes in small pieces, and then ends or stays open and silent. */
static struct trace *open_pipe(const char *data, size_t size, bool stays_open)
{
    struct trace *trace;
    struct error error;
    int ends[2];

    ck_assert(pipe(ends) == 0);
    if (fork() == 0) {
        close(ends[0]);
        for (size_t done = 0; done < size; done += 997) {
            if (write(ends[1], data + done, min_u64(997, size - done)) < 0)
                break;
        }
        _exit(0);
    }
    ck_assert(dup2(ends[0], STDIN_FILENO) == STDIN_FILENO);
    if (!stays_open)
        close(ends[1]);
    assert_ok(trace_open("-", &(struct trace_options){ .stop = &stop }, &trace, &error), error);
    return trace;
}

START_TEST(a_pipe_fails_at_the_same_op_as_a_file)
{
    struct reading from_file, from_pipe;
    size_t size;

    make_plain(" L %08x,8\n", 5 * LINES);
    size = pack_in_two(packings[_i]) - 300;
    read_bytes(packed, size, NULL, &from_file);
    read_trace(open_pipe(packed, size, false), &from_pipe);
    assert_contains(from_pipe.text, "standard input: offset ");
    ck_assert_str_eq(strchr(from_pipe.error.message, ':'), strchr(from_file.error.message, ':'));
    ck_assert_uint_gt(from_pipe.ops, 0);
    ck_assert_uint_eq(from_pipe.digest, from_file.digest);
}
END_TEST

START_TEST(closing_does_not_wait_for_a_silent_pipe)
{
    struct stream *stream;
    struct trace *trace;
    struct error error;

    make_plain(" L %08x,8\n", LINES);
    trace = open_pipe(plain, plain_size, true);
    stream = trace->threads[0].stream;
    assert_ok(stream->refill(stream, &error), error);
    ck_assert(stream->next < stream->end && trace_progress(trace) == -1);
    trace_close(trace);
}
END_TEST

static const struct {
    const char *line_format;
    size_t size;
} silences[] = {
    { " L %08x,8\n", 0 },      /* before the format is known */
    { " L %08x,8\n", 100005 }, /* in a refill */
    { "load %u\n", 100005 },   /* in the first pass */
};

START_TEST(stopping_ends_a_wait_without_an_error)
{
    struct reading reading;

    make_plain(silences[_i].line_format, LINES);
    stop_soon();
    read_trace(open_pipe(plain, silences[_i].size, true), &reading);
    assert_ok(reading.status, reading.error);
    ck_assert(stop);
}
END_TEST

START_TEST(stopping_ends_an_endless_repeat)
{
    static const char text[] = "repeat 0xffffffffffffffff\nop\nend\n";
    struct trace *trace = open_pipe(text, sizeof text - 1, false);
    struct reading reading;

    stop_soon();
    read_trace(trace, &reading);
    assert_ok(reading.status, reading.error);
    ck_assert(stop);
}
END_TEST

void add_tests(TCase *tests)
{
    add_row_tests(tests, members_unpack_to_the_plain_trace, packings);
    add_row_tests(tests, a_cut_or_a_flipped_bit_never_gives_a_wrong_result, packings);
    tcase_add_test(tests, gzip_has_its_checksum_and_its_tail_checked);
    tcase_add_test(tests, what_is_no_trace_is_named);
    add_row_tests(tests, a_pipe_fails_at_the_same_op_as_a_file, packings);
    tcase_add_test(tests, closing_does_not_wait_for_a_silent_pipe);
    add_row_tests(tests, stopping_ends_a_wait_without_an_error, silences);
    tcase_add_test(tests, stopping_ends_an_endless_repeat);
}

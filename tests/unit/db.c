#include "unit.h"

#include "base/random.h"
#include "db/db.h"
#include "machine/results.h"
#include "report/printable.h"
#include "report/summary.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define PATH "test.db"
#define ADD_ROW(db, table, ...) \
    db_sink(db)->add_row(db_sink(db), &table##_table, (struct value[]){ __VA_ARGS__ })
#define NOTHING text_value(NULL)
#define assert_query(sql, want) ck_assert_str_eq(query(sql), want)

static const struct db_options options = { PATH, { result_tables, result_views }, NULL };
static const struct run complete = { .trace = "t", .machine = "m", .mode = "timed" };
static struct error error;
static char folder[32];

static void enter_folder(void)
{
    snprintf(folder, sizeof folder, "/tmp/pmusim-db-XXXXXX");
    ck_assert(mkdtemp(folder) && !chdir(folder));
}

static void leave_folder(void)
{
    static const char *const files[] = { PATH, PATH "-wal", PATH "-shm", PATH "-journal" };

    for (size_t i = 0; i < ARRAY_LEN(files); i++)
        unlink(files[i]);
    ck_assert_msg(!rmdir(folder), "a stray file is left in %s", folder);
}

static int gather(void *answer, int count, char **values, char **names)
{
    (void)names;
    for (int i = 0; i < count; i++)
        sqlite3_str_appendf(answer, "%s%s", sqlite3_str_length(answer) ? " " : "",
                            values[i] ? values[i] : "NULL");
    return 0;
}

/* Every value of every row, with spaces between. */
static const char *query(const char *sql)
{
    static char text[4096];
    sqlite3_str *answer = sqlite3_str_new(NULL);
    sqlite3 *file;

    ck_assert_int_eq(sqlite3_open(PATH, &file), SQLITE_OK);
    ck_assert_msg(sqlite3_exec(file, sql, gather, answer, NULL) == SQLITE_OK, "%s: %s", sql,
                  sqlite3_errmsg(file));
    sqlite3_close(file);
    sqlite3_snprintf(sizeof text, text, "%z", sqlite3_str_finish(answer));
    return text;
}

static struct db *open_db(const struct db_options *chosen)
{
    struct db *db = NULL;

    assert_ok(db_open(chosen, &db, &error), error);
    return db;
}

static void publish_and_close(struct db *db, const struct run *run)
{
    int64_t number;

    assert_ok(db_publish(db, run, &number, &error), error);
    db_close(db);
}

static void add_read(struct db *db, uint64_t core, uint64_t cycle, const char *label)
{
    ADD_ROW(db, reads, integer_value(core), integer_value(cycle), text_value(label),
            integer_value(UINT64_MAX), NOTHING, NOTHING);
}

/* A run whose `instructions` says how many reads it has. It never asserts: children call it. */
static enum status store_reads(unsigned count)
{
    struct run run = { .instructions = count };
    enum status status;
    int64_t number;
    struct db *db;

    TRY(db_open(&options, &db, &error));
    for (unsigned i = 0; i < count; i++)
        add_read(db, i % 8, i, "label");
    status = db_publish(db, &run, &number, &error);
    db_close(db);
    return status;
}

static void assert_every_run_is_whole(void)
{
    assert_query("PRAGMA integrity_check; PRAGMA foreign_key_check", "ok");
    assert_query("SELECT run FROM runs r"
                 " WHERE instructions <> (SELECT count(*) FROM reads WHERE run = r.run)",
                 "");
}

static int exit_status_of(pid_t child)
{
    int status;

    ck_assert_int_eq(waitpid(child, &status, 0), child);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

START_TEST(rows_are_sorted_by_leading_columns_and_then_by_arrival)
{
    struct db *db = open_db(&options);

    add_read(db, 1, 5, "d");
    add_read(db, 0, 10, "c");
    add_read(db, 0, 9, "z");
    add_read(db, 0, 9, "a'); DROP TABLE runs; --");
    ck_assert_msg(access(PATH, F_OK), "the file exists before the run is published");
    publish_and_close(db, &complete);
    assert_query("SELECT label FROM reads WHERE run = 1", "z a'); DROP TABLE runs; -- c d");
    assert_query("SELECT DISTINCT value, fault FROM reads", "-1 NULL");
    assert_query("PRAGMA user_version; PRAGMA application_id", "1 1347245395");
    assert_contains(query("SELECT sql FROM sqlite_master WHERE name = 'reads'"),
                    reads_table.columns[0].meaning);
}
END_TEST

START_TEST(values_of_every_size_are_stored_whole)
{
    enum { LONG_TEXT = 100000 };
    static char label[LONG_TEXT + 1];
    struct db *db = open_db(&options);

    for (unsigned shift = 0; shift < 64; shift++)
        ADD_ROW(db, reads, integer_value(0), integer_value(shift), text_value(""),
                integer_value(bit(shift)), NOTHING, NOTHING);
    add_read(db, 1, 0, memset(label, 'x', LONG_TEXT));
    publish_and_close(db, &complete);
    assert_query("SELECT count(*) FROM reads"
                 " WHERE core = 0 AND value = 1 << cycle AND label = '' AND fault IS NULL",
                 "64");
    assert_query("SELECT length(label), value FROM reads WHERE core = 1", "100000 -1");
}
END_TEST

START_TEST(a_failed_run_keeps_only_its_note)
{
    struct db *db = open_db(&options);

    add_read(db, 0, 0, "lost");
    publish_and_close(db, &(struct run){ .status = RUN_FAILED, .note = "why", .instructions = 7 });
    assert_query("SELECT run, status, note, instructions FROM runs; SELECT count(*) FROM reads",
                 "1 failed why NULL 0");
}
END_TEST

START_TEST(an_older_file_gains_tables_columns_and_views)
{
    struct table shorter = reads_table;
    const struct table *const tables[] = { &shorter, NULL };
    const char *const no_views[] = { NULL };
    struct db *db;

    shorter.column_count = 3;
    db = open_db(&(struct db_options){ PATH, { tables, no_views }, NULL });
    db_sink(db)->add_row(db_sink(db), &shorter,
                         (struct value[]){ integer_value(0), integer_value(0), text_value("old") });
    publish_and_close(db, &complete);
    ck_assert_int_eq(store_reads(1), STATUS_OK);
    assert_query("SELECT run, label, value FROM reads; SELECT count(*) FROM totals",
                 "1 old NULL 2 label -1 0");
}
END_TEST

START_TEST(a_deleted_run_s_number_is_not_used_again)
{
    ck_assert_int_eq(store_reads(1), STATUS_OK);
    query("DELETE FROM runs");
    ck_assert_int_eq(store_reads(1), STATUS_OK);
    assert_query("SELECT run FROM runs", "2");
}
END_TEST

START_TEST(writers_wait_for_each_other_but_not_for_a_reader)
{
    pid_t writers[8];
    sqlite3 *reader;

    for (size_t i = 0; i < ARRAY_LEN(writers); i++) {
        writers[i] = fork();
        if (!writers[i])
            _exit(store_reads(500) || store_reads(0) || store_reads(50));
    }
    for (size_t i = 0; i < ARRAY_LEN(writers); i++)
        ck_assert_int_eq(exit_status_of(writers[i]), 0);

    sqlite3_open(PATH, &reader);
    ck_assert_int_eq(sqlite3_exec(reader, "BEGIN; SELECT * FROM runs", NULL, NULL, NULL),
                     SQLITE_OK);
    ck_assert_int_eq(store_reads(5), STATUS_OK);
    sqlite3_close(reader);
    assert_query("SELECT count(*), max(run) FROM runs", "25 25");
    assert_every_run_is_whole();
}
END_TEST

START_TEST(kills_leave_every_run_whole)
{
    struct random random = { 1 };

    ck_assert_int_eq(store_reads(10), STATUS_OK);
    for (int kills = 0; kills < 100; kills++) {
        pid_t writer = fork();

        ck_assert_int_ge(writer, 0);
        if (!writer) {
            while (store_reads(200) == STATUS_OK)
                continue;
            _exit(1);
        }
        usleep((useconds_t)random_below(&random, 20000));
        kill(writer, SIGKILL);
        ck_assert_int_eq(exit_status_of(writer), -1);
    }
    assert_every_run_is_whole();
    assert_query("SELECT count(*) FROM reads WHERE run = 1", "10");
}
END_TEST

/* 20,000 rows fit the private database's cache; 200,000 do not. */
static const struct {
    unsigned rows;
    const char *message;
} overflows[] = { { 20000, PATH ": the run was not stored" }, { 200000, "temporary file" } };

START_TEST(a_full_disk_is_reported_and_harms_no_earlier_run)
{
    pid_t writer;

    ck_assert_int_eq(store_reads(10), STATUS_OK);
    writer = fork();
    if (!writer) {
        signal(SIGXFSZ, SIG_IGN);
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 256 << 10, 256 << 10 });
        _exit(store_reads(overflows[_i].rows) != STATUS_FAILED ||
              !strstr(error.message, overflows[_i].message));
    }
    ck_assert_int_eq(exit_status_of(writer), 0);
    assert_query("SELECT count(*) FROM runs", "1");
    assert_every_run_is_whole();
}
END_TEST

static void add_stat(struct db *db, const char *unit, const char *name, uint64_t value)
{
    ADD_ROW(db, stats, text_value(unit), text_value(name), integer_value(value), NOTHING);
}

static void add_counter(struct db *db, const char *unit, const char *event, uint64_t running)
{
    ADD_ROW(db, counters, text_value("p6"), text_value(unit), text_value(event),
            integer_or_null(running, 600), NOTHING, integer_value(100), integer_value(running),
            text_value(running ? NULL : "no such unit"));
}

static struct db *two_core_run(void)
{
    static const char *const cores[] = { "core0", "core1" };
    struct db *db = open_db(&options);

    ADD_ROW(db, settings, text_value("clock"), text_value("2000MHz"), integer_value(2000000000));
    for (size_t i = 0; i < ARRAY_LEN(cores); i++) {
        add_stat(db, cores[i], "instructions", 1500000);
        add_stat(db, cores[i], "cycles", 1000000 * (i + 1));
        add_stat(db, cores[i], "loads", 300);
        add_stat(db, cores[i], "stores", 100);
        add_stat(db, cores[i], "l1d_misses", 50);
        add_counter(db, cores[i], "TWICE", 100);
        add_counter(db, cores[i], "TWICE", 100);
        add_counter(db, cores[i], "SHARED", 25);
        add_counter(db, cores[i], "ABSENT", 0);
    }
    for (unsigned i = 0; i < 10; i++)
        add_read(db, 0, i, "red\033[31m");
    ADD_ROW(db, regions, text_value("loop"), text_value("core0"), NOTHING,
            text_value("instructions"), integer_value(4321));
    ADD_ROW(db, interval_spans, integer_value(0), integer_value(0), integer_value(9));
    return db;
}

START_TEST(the_summary_shows_sums_and_rates)
{
    static const char *const lines[] = {
        " 3,000,000  instructions             # 1.00 instructions per cycle",
        " 100  l1d_misses               # 12.50% of loads and stores\n",
        " 2,000,000  cycles elapsed           # 1.000 ms simulated at 2000MHz\n",
        " 1,500,000      2,000,000   0.75             50              -  core1\n",
        " 1,200  p6::TWICE\n             1,200  p6::TWICE\n",
        " 1,200  p6::SHARED               # scaled: counted 25.00% of the time\n",
        " <not modelled>  p6::ABSENT               # no such unit\n",
        " 4,321              -      -              -              -  loop\n",
        "0xffffffffffffffff  red\\x1b[31m",
        " and 2 more in the table reads\n",
        " 1  intervals\n",
        " Stored as run 1 in test.db\n",
    };
    struct run run = { .has_cycles = true, .cycles = 2000000 };
    struct stored_run stored = { .path = PATH };
    struct db *db = two_core_run();
    char text[4096] = "";
    FILE *out = fmemopen(text, sizeof text, "w");

    assert_ok(db_publish(db, &run, &stored.number, &error), error);
    stored.connection = db_connection(db);
    assert_ok(summary_write(&stored, out, &error), error);
    fclose(out);
    db_close(db);
    for (size_t i = 0; i < ARRAY_LEN(lines); i++)
        assert_contains(text, lines[i]);
}
END_TEST

static const struct {
    enum printable_style style;
    const char *text, *printed;
} texts[] = {
    { PRINTABLE_LINE, "caf\xc3\xa9 \xe2\x82\xac \xf0\x9f\x90\x86",
      "caf\xc3\xa9 \xe2\x82\xac \xf0\x9f\x90\x86" },
    { PRINTABLE_LINE, "\t\n\x7f\xc2\x9b", "\\x09\\x0a\\x7f\\x9b" },
    { PRINTABLE_LINE, "\x9b \xc0\x9b \xe2\x82", "\\x9b \\xc0\\x9b \\xe2\\x82" },
    { PRINTABLE_LINES, "one\r\ntwo", "one\\x0d\ntwo" },
    { PRINTABLE_JSON, "caf\xe9\x7f", "caf\\u00e9\\u007f" },
};

START_TEST(controls_and_stray_bytes_are_escaped)
{
    char printed[64] = "";
    FILE *out = fmemopen(printed, sizeof printed, "w");

    printable_write(out, texts[_i].text, texts[_i].style);
    fclose(out);
    ck_assert_str_eq(printed, texts[_i].printed);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, enter_folder, leave_folder);
    tcase_add_test(tests, rows_are_sorted_by_leading_columns_and_then_by_arrival);
    tcase_add_test(tests, values_of_every_size_are_stored_whole);
    tcase_add_test(tests, a_failed_run_keeps_only_its_note);
    tcase_add_test(tests, an_older_file_gains_tables_columns_and_views);
    tcase_add_test(tests, a_deleted_run_s_number_is_not_used_again);
    tcase_add_test(tests, writers_wait_for_each_other_but_not_for_a_reader);
    tcase_add_test(tests, kills_leave_every_run_whole);
    add_row_tests(tests, a_full_disk_is_reported_and_harms_no_earlier_run, overflows);
    tcase_add_test(tests, the_summary_shows_sums_and_rates);
    add_row_tests(tests, controls_and_stray_bytes_are_escaped, texts);
}

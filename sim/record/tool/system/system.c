/*
 * What `pmusim record` says of the machine, and what a thread hands down to the threads, processes
 * and programs that it starts.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "record/tool/system/perf.h"

#include <pub_tool_xarray.h>

#include <pub_tool_clientstate.h>
#include <pub_tool_libcprint.h>
#include <pub_tool_libcproc.h>

/* As it is when configure tries the tool. */
struct shown_machine shown = { .cores = 1, .line = 64, .signature = JAGUAR_SIGNATURE };

static ULong first_cores, first_seed, fork_seed;

static void read_numbers(const HChar *text, ULong *numbers, UInt count)
{
    for (UInt i = 0; i < count; i++) {
        HChar *end;

        numbers[i] = VG_(strtoull10)(text, &end);
        text = end + (*end == ',');
    }
}

Bool system_take_option(const HChar *option)
{
    ULong numbers[SHOWN_NUMBERS];
    const HChar *value;

    if ((value = after_start(option, "--machine="))) {
        read_numbers(value, numbers, SHOWN_NUMBERS);
        VG_(memcpy)(&shown, numbers, sizeof shown);
    } else if ((value = after_start(option, "--inherited="))) {
        read_numbers(value, numbers, 2);
        first_seed = numbers[0];
        first_cores = numbers[1];
    }
    return value != NULL;
}

static void before_fork(ThreadId thread)
{
    fork_seed = random_next_seed(thread);
}

static void in_parent(ThreadId thread)
{
    cpus_forked(thread, False);
}

static void in_child(ThreadId thread)
{
    random_seed_thread(thread, fork_seed);
    cpus_forked(thread, True);
}

void system_start(void)
{
    address_space_start();
    cpus_start(first_cores);
    file_limit_apply();
    random_start(first_seed);
    newer_code_admit_program();
    VG_(atfork)(before_fork, in_parent, in_child);
}

void system_create_thread(ThreadId parent, ThreadId child)
{
    if (parent == 0)
        return;
    cpus_create_thread(parent, child);
    random_seed_thread(child, random_next_seed(parent));
}

/* The next program's tool gets this one's options. */
void system_before_exec(ThreadId thread)
{
    static HChar option[64];

    file_limit_check_exec();
    perf_before_exec();
    VG_(sprintf)(option, "--inherited=%llu,%llu", random_next_seed(thread), cpus_allowed(thread));
    for (Word i = 0; i < VG_(sizeXA)(VG_(args_for_valgrind)); i++) {
        HChar **given = VG_(indexXA)(VG_(args_for_valgrind), i);

        if (after_start(*given, "--inherited="))
            *given = option;
    }
}

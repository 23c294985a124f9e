/* What the kernel's files say of the model of perf events, on every machine. */
#ifndef PMUSIM_PERF_CLIENT_FILES_H
#define PMUSIM_PERF_CLIENT_FILES_H

/* Linux numbers the two at boot, and a program finds them by name. */
#define PERF_TYPE_IBS_FETCH 10
#define PERF_TYPE_IBS_OP 11
#define PERF_MOST_SAMPLE_RATE 100000

#define PERF_DEVICES "/sys/bus/event_source/devices/"

struct shown_file {
    const char *path, *text;
};

#define PERF_QUOTE(text) #text "\n"
#define PERF_LINE(number) PERF_QUOTE(number)

/* clang-format off */
#define PERF_KERNEL_FILES                                                                 \
    { "/proc/sys/kernel/perf_event_paranoid", "2\n" },                                    \
    { "/proc/sys/kernel/perf_event_max_sample_rate", PERF_LINE(PERF_MOST_SAMPLE_RATE) },  \
    { "/proc/sys/kernel/perf_event_max_stack", "127\n" },                                 \
    { "/proc/sys/kernel/nmi_watchdog", "0\n" },                                           \
    { PERF_DEVICES "software/type", "1\n" },                                              \
    { PERF_DEVICES "cpu/type", "4\n" },                                                   \
    { PERF_DEVICES "cpu/rdpmc", "1\n" },                                                  \
    { PERF_DEVICES "ibs_fetch/type", PERF_LINE(PERF_TYPE_IBS_FETCH) },                    \
    { PERF_DEVICES "ibs_op/type", PERF_LINE(PERF_TYPE_IBS_OP) }
/* clang-format on */

#endif

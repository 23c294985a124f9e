#include "perf/command/files.h"

#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <ftw.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define CPUS "/sys/devices/system/cpu/"
#define NODES "/sys/devices/system/node/"

/* perf stat asks for the two kinds of stall if they are listed, and they must not crowd the rest.
 */
enum { COUNTERS_FOR_STALLS = 6, FOLDERS_KEPT_OPEN = 16 };

struct tree {
    const char *root;
    const struct perf_hardware *hardware;
    char folder[128]; /* that add() adds to */
    int cause;        /* of the first failure */
};

static void make_parents(char *path, size_t known)
{
    for (char *slash = path + known; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, S_IRWXU);
        *slash = '/';
    }
}

/* It adds to a file that is there. */
__attribute__((format(printf, 3, 4))) static void add(struct tree *tree, const char *name,
                                                      const char *format, ...)
{
    char path[PATH_MAX] = "";
    va_list arguments;
    FILE *file;

    TEXT_APPEND(path, "%s%s%s", tree->root, tree->folder, name);
    if (!(file = fopen(path, "ae"))) {
        make_parents(path, strlen(tree->root));
        file = fopen(path, "ae");
    }
    if (file) {
        va_start(arguments, format);
        vfprintf(file, format, arguments);
        va_end(arguments);
    }
    if ((!file || fclose(file)) && !tree->cause)
        tree->cause = errno;
}

#define ENTER(tree, ...) snprintf((tree)->folder, sizeof(tree)->folder, __VA_ARGS__)

/* `mask` may be NULL. Where two spell the same name, the first has it. */
static void add_event(struct tree *tree, const char *event, const char *mask, uint64_t selector)
{
    char name[160] = "", path[PATH_MAX] = "";

    TEXT_APPEND(name, "%s%s%s", event, mask ? "." : "", mask ? mask : "");
    for (char *c = name; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    TEXT_APPEND(path, "%s%s%s", tree->root, tree->folder, name);
    if (selector && perf_can_count(tree->hardware, selector) && access(path, F_OK))
        add(tree, name, "event=0x%x,umask=0x%x\n", selector_code(selector),
            (unsigned)REG_GET(selector, SEL_UMASK));
}

static void add_generic_events(struct tree *tree)
{
    static const char *const names[] = { "cpu-cycles",    "instructions", "branch-instructions",
                                         "branch-misses", "ref-cycles",   "cache-references",
                                         "cache-misses" };
    static const char *const stalls[] = { "stalled-cycles-frontend", "stalled-cycles-backend" };
    const struct bank_type *type = tree->hardware->type;

    for (size_t i = 0; i < ARRAY_LEN(names); i++)
        add_event(tree, names[i], NULL, bank_generic_selector(type, names[i]));
    for (size_t i = 0; i < ARRAY_LEN(stalls) && type->counters.count == COUNTERS_FOR_STALLS; i++)
        add_event(tree, stalls[i], NULL, bank_generic_selector(type, stalls[i]));
}

static void add_events(struct tree *tree)
{
    const struct bank_type *type = tree->hardware->type;

    ENTER(tree, PERF_DEVICES "cpu/events/");
    add_generic_events(tree);
    for (const struct event *event = type->events; event < type->events + type->event_count;
         event++) {
        if (event == bank_stand_in(type))
            continue;
        if (!event->mask_required)
            add_event(tree, event->name, NULL, selector_for(event->code, default_mask(event)));
        for (const struct event_mask *mask = event->masks; mask && mask->name; mask++)
            add_event(tree, event->name, mask->name, selector_for(event->code, mask->bits));
    }
    add(tree, "mem-loads", "memory=%d,ldlat=3\n", MEMORY_LOADS);
    add(tree, "mem-stores", "memory=%d\n", MEMORY_STORES);
}

static void add_formats(struct tree *tree)
{
    static const struct shown_file fields[] = {
        { "cpu/format/umask", "config:8-15" },    { "cpu/format/edge", "config:18" },
        { "cpu/format/inv", "config:23" },        { "cpu/format/cmask", "config:24-31" },
        { "cpu/format/ldlat", "config1:0-15" },   { "cpu/format/memory", "config2:0-1" },
        { "ibs_op/format/cnt_ctl", "config:19" }, { "ibs_fetch/format/rand_en", "config:57" },
    };

    ENTER(tree, PERF_DEVICES);
    for (size_t i = 0; i < ARRAY_LEN(fields); i++)
        add(tree, fields[i].path, "%s\n", fields[i].text);
    add(tree, "cpu/format/event", "config:0-7%s\n",
        tree->hardware->type->has_short_codes ? "" : ",32-35");
    add(tree, "cpu/caps/max_precise", "3\n");
    if (tree->hardware->ibs == IBS_ZEN4) {
        add(tree, "ibs_op/format/l3missonly", "config:%d\n", OP_CTL_L3_MISSES_ONLY_LSB);
        add(tree, "ibs_fetch/format/l3missonly", "config:%d\n", FETCH_L3_MISSES_ONLY_LSB);
        add(tree, "ibs_op/caps/zen4_ibs_extensions", "1\n");
    }
}

static void add_cpus(struct tree *tree, const char *machine_name)
{
    static const char *const lists[] = { CPUS "online", CPUS "possible", CPUS "present",
                                         NODES "node0/cpulist" };
    const unsigned last = tree->hardware->cores - 1;

    ENTER(tree, "%s", "");
    for (size_t i = 0; i < ARRAY_LEN(lists); i++)
        add(tree, lists[i], "0-%u\n", last);
    add(tree, NODES "online", "0\n");
    add(tree, NODES "possible", "0\n");
    add(tree, NODES "node0/memory0/online", "1\n"); /* one block, which holds every address */
    add(tree, "/sys/devices/system/memory/block_size_bytes", "%" PRIx64 "\n", bit(63));
    add(tree, NODES "node0/meminfo", "Node 0 MemTotal: %ld kB\nNode 0 MemFree: %ld kB\n",
        sysconf(_SC_PHYS_PAGES) * 4, sysconf(_SC_AVPHYS_PAGES) * 4);
    for (unsigned cpu = 0; cpu <= last; cpu++) {
        ENTER(tree, "/proc/");
        add(tree, "cpuinfo", "processor\t: %u\nmodel name\t: %s (pmusim)\n\n", cpu, machine_name);
        ENTER(tree, CPUS "cpu%u/", cpu);
        add(tree, "online", "1\n");
        add(tree, "topology/core_id", "%u\n", cpu);
        add(tree, "topology/physical_package_id", "0\n");
        add(tree, "topology/thread_siblings_list", "%u\n", cpu);
        add(tree, "topology/core_siblings_list", "0-%u\n", last);
    }
}

enum status perf_files_write(const char *folder, const struct perf_hardware *hardware,
                             const char *machine_name, struct error *error)
{
    static const struct shown_file common[] = { PERF_KERNEL_FILES };
    struct tree tree = { .root = folder, .hardware = hardware };

    for (size_t i = 0; i < ARRAY_LEN(common); i++)
        add(&tree, common[i].path, "%s", common[i].text);
    add_formats(&tree);
    add_events(&tree);
    add_cpus(&tree, machine_name);
    for (const char *const *unit = (const char *[]){ "cpu", "ibs_op", NULL }; *unit; unit++) {
        char path[PATH_MAX] = "", target[64] = "";

        TEXT_APPEND(path, "%s/sys/devices/%s", folder, *unit);
        TEXT_APPEND(target, "../bus/event_source/devices/%s", *unit);
        if (symlink(target, path) && !tree.cause)
            tree.cause = errno;
    }
    return tree.cause ? failure(error, "cannot write to %s: %s", folder, strerror(tree.cause))
                      : STATUS_OK;
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place)
{
    (void)facts, (void)kind, (void)place;
    remove(path);
    return 0;
}

void perf_files_remove(const char *folder)
{
    nftw(folder, remove_entry, FOLDERS_KEPT_OPEN, FTW_DEPTH | FTW_PHYS);
}

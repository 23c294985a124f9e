/*
 * What Linux would write of the simulated machine in /proc and /sys.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "record/tool/system/system.h"

#include <pub_tool_xarray.h>

#include <pub_tool_libcfile.h>
#include <pub_tool_libcprint.h>
#include <pub_tool_mallocfree.h>

struct file {
    HChar path[80], text[24];
};

static XArray *files, *long_text;
static HChar folder[64]; /* that add() adds to */

__attribute__((format(printf, 2, 3))) static void add(const HChar *name, const HChar *format, ...)
{
    struct file file;
    va_list arguments;

    VG_(sprintf)(file.path, "%s/%s", folder, name);
    va_start(arguments, format);
    VG_(vsprintf)(file.text, format, arguments);
    va_end(arguments);
    VG_(strcat)(file.text, "\n");
    VG_(addToXA)(files, &file);
}

/* The run of `count` CPUs that `cpu` is in: as a list, and as a mask unless that has no name. */
static void add_cpus(const HChar *list, const HChar *mask, UInt cpu, UInt count)
{
    UInt first = cpu - cpu % count, end = VG_MIN(first + count, shown.cores);
    HChar digits[20];
    ULong bits = 0;

    if (end - first == 1)
        add(list, "%u", first);
    else
        add(list, "%u-%u", first, end - 1);
    for (UInt member = first; member < end; member++)
        bits |= 1ULL << member;
    VG_(sprintf)(digits, "%016llx", bits);
    if (mask)
        add(mask, "%s", digits + 16 - (shown.cores + 3) / 4);
}

static void add_cache(UInt cpu, enum shown_level level)
{
    static const HChar *const types[SHOWN_LEVELS] = { "Data", "Instruction", "Unified", "Unified" };
    const struct shown_cache *cache = &shown.caches[level];

    VG_(sprintf)(folder, CPU_FOLDER "/cpu%u/cache/index%u", cpu, level);
    add("id", "%lu", cpu / cache->sharers);
    add("level", "%u", VG_MAX(level, 1));
    add("type", "%s", types[level]);
    add("size", "%luK", cache->size >> 10);
    add("coherency_line_size", "%lu", shown.line);
    add("physical_line_partition", "1");
    add("ways_of_associativity", "%lu", cache->ways);
    add("number_of_sets", "%lu", cache->size / cache->ways / shown.line);
    add_cpus("shared_cpu_list", "shared_cpu_map", cpu, cache->sharers);
}

static void add_cpu(UInt cpu)
{
    VG_(sprintf)(folder, CPU_FOLDER "/cpu%u", cpu);
    add("online", "1");
    VG_(strcat)(folder, "/topology");
    add("core_id", "%u", cpu);
    add("physical_package_id", "0");
    add_cpus("thread_siblings_list", "thread_siblings", cpu, 1);
    add_cpus("core_cpus_list", "core_cpus", cpu, 1);
    add_cpus("core_siblings_list", "core_siblings", cpu, shown.cores);
    add_cpus("package_cpus_list", "package_cpus", cpu, shown.cores);
    for (enum shown_level level = 0; level < SHOWN_LEVELS; level++)
        if (shown.caches[level].size)
            add_cache(cpu, level);
}

static const struct file *file_at(UInt index)
{
    if (!files) {
        files = VG_(newXA)(VG_(malloc), "pmusim.files", VG_(free), sizeof(struct file));
        VG_(strcpy)(folder, NODE_FOLDER "/node0");
        add_cpus("cpulist", "cpumap", 0, shown.cores);
        VG_(strcpy)(folder, CPU_FOLDER);
        add_cpus("online", NULL, 0, shown.cores);
        add_cpus("possible", NULL, 0, shown.cores);
        add_cpus("present", NULL, 0, shown.cores);
        add("offline", "%s", "");
        add("kernel_max", "63");
        add("smt/active", "0");
        for (UInt cpu = 0; cpu < shown.cores; cpu++)
            add_cpu(cpu);
    }
    return index < VG_(sizeXA)(files) ? VG_(indexXA)(files, index) : NULL;
}

const HChar *cpu_files_path(UInt index)
{
    return file_at(index) ? file_at(index)->path : NULL;
}

static void write_cpuinfo(void)
{
    const struct processor processor = cpuid_processor();
    HChar features[512];

    cpuid_list_features(features);
    for (UInt cpu = 0; cpu < shown.cores; cpu++)
        VG_(xaprintf)
    (long_text,
     "processor\t: %u\nvendor_id\t: %s\ncpu family\t: %u\nmodel\t\t: %u\n"
     "model name\t: %s\nstepping\t: %u\ncpu MHz\t\t: %lu.000\n"
     "cache size\t: %lu KB\nphysical id\t: 0\nsiblings\t: %lu\ncore id\t\t: %u\n"
     "cpu cores\t: %lu\napicid\t\t: %u\nfpu\t\t: yes\ncpuid level\t: 13\n"
     "flags\t\t:%s\nbogomips\t: %lu.00\nclflush size\t: %lu\n"
     "cache_alignment\t: %lu\n"
     "address sizes\t: 40 bits physical, 48 bits virtual\n\n",
     cpu, processor.vendor, processor.family, processor.model, processor.name, processor.stepping,
     shown.megahertz, shown.caches[SHOWN_L2].size >> 10, shown.cores, cpu, shown.cores, cpu,
     features, 2 * shown.megahertz, shown.line, shown.line);
}

/* The host's file, which some count the CPUs by. Each is given the times of the host's first. */
static Bool write_stat(void)
{
    static HChar host[1 << 17];
    Int fd = VG_(fd_open)("/proc/stat", VKI_O_RDONLY, 0), size;
    Bool has_cpus = False;
    HChar *rest;

    if (fd < 0)
        return False;
    size = VG_(read)(fd, host, sizeof host - 1);
    VG_(close)(fd);
    host[VG_MAX(size, 0)] = '\0';
    for (HChar *line = VG_(strtok_r)(host, "\n", &rest); line;
         line = VG_(strtok_r)(NULL, "\n", &rest)) {
        if (!after_start(line, "cpu") || !VG_(isdigit)(line[3])) {
            VG_(xaprintf)(long_text, "%s\n", line);
        } else if (!has_cpus) {
            for (UInt cpu = 0; cpu < shown.cores; cpu++)
                VG_(xaprintf)(long_text, "cpu%u%s\n", cpu, line + VG_(strcspn)(line, " "));
            has_cpus = True;
        }
    }
    return True;
}

static const HChar *proc_text(const HChar *name)
{
    if (!long_text)
        long_text = VG_(newXA)(VG_(malloc), "pmusim.text", VG_(free), 1);
    VG_(dropTailXA)(long_text, VG_(sizeXA)(long_text));
    if (!VG_(strcmp)(name, "cpuinfo"))
        write_cpuinfo();
    else if (VG_(strcmp)(name, "stat") || !write_stat())
        return NULL;
    VG_(addToXA)(long_text, "");
    return VG_(indexXA)(long_text, 0);
}

/* Runtimes would size their pools by a container's share of the host. */
static const HChar *cgroup_text(const HChar *name)
{
    return !VG_(strcmp)(name, "/cpu.max")            ? "max 100000\n"
           : !VG_(strcmp)(name, "/cpu.cfs_quota_us") ? "-1\n"
                                                     : NULL;
}

const HChar *cpu_files_text(const HChar *path)
{
    if (after_start(path, "/proc/"))
        return proc_text(after_start(path, "/proc/"));
    if (after_start(path, "/sys/fs/cgroup/"))
        return cgroup_text(VG_(strrchr)(path, '/'));
    if (after_start(path, "/sys/devices/system/"))
        for (UInt i = 0; file_at(i); i++)
            if (!VG_(strcmp)(file_at(i)->path, path))
                return file_at(i)->text;
    return NULL;
}

#include "stats/tables.h"

#include "stats/calls.h"

/* clang-format off */
#define UNIT_COLUMN { "unit", VALUE_TEXT, "core0.., l2.0.., nb0, mem0.., gpu, or soc for the whole machine" }
#define PMU_COLUMN { "pmu", VALUE_TEXT, "The bank, for a counter; NULL for a statistic" }
#define NAME_COLUMN { "name", VALUE_TEXT, "The statistic, or the counter's event" }

DEFINE_TABLE(settings, "Every effective setting", 0,
    { "key",   VALUE_TEXT, "As --set spells it" },
    { "value", VALUE_TEXT, "As --set would take it" },
    { "number", VALUE_INTEGER, "In bytes, hertz, picoseconds or bytes a second; 1 for on; NULL for a name" });

DEFINE_TABLE(plugins, "The policies that the settings chose from plug-ins", 0,
    { "key",    VALUE_TEXT, "The setting that chose it, such as l2.prefetcher" },
    { "policy", VALUE_TEXT, "Its name" },
    { "file",   VALUE_TEXT, "As --plugin gave it" },
    { "hash",   VALUE_TEXT, "Of that file, as xxh128sum prints it" });

DEFINE_TABLE(stats, "The model's exact counts; `pmusim list stats` explains each", 0,
    UNIT_COLUMN,
    { "name",  VALUE_TEXT,    "The statistic" },
    { "value", VALUE_INTEGER, "NULL when it is not modelled for this mode or trace" },
    { "note",  VALUE_TEXT,    "Why the value is NULL" });

DEFINE_TABLE(counters, "What the counter hardware showed for each event asked for", 0,
    { "pmu",     VALUE_TEXT,    "The bank, such as p6 or l2i" },
    UNIT_COLUMN,
    { "event",   VALUE_TEXT,    "As asked for, without the pmu:: prefix" },
    { "value",   VALUE_INTEGER, "Full width, scaled if multiplexed; NULL when not counted" },
    { "raw",     VALUE_INTEGER, "Full width, before scaling" },
    { "enabled", VALUE_INTEGER, "Core cycles for which the event was asked for" },
    { "running", VALUE_INTEGER, "Core cycles for which it held a counter" },
    { "note",    VALUE_TEXT,    "Why the value is NULL, or what else to know of it" });

DEFINE_TABLE(reads, "What the trace's own reads and Configure calls returned, and its faults", 2,
    { "core",  VALUE_INTEGER, "The core that ran the directive" },
    { "cycle", VALUE_INTEGER, "When it finished; NULL in functional mode and before measuring" },
    { "label", VALUE_TEXT,    "The directive's label" },
    { "value", VALUE_INTEGER, "The register's value or the HRESULT; NULL after a fault" },
    { "fault", VALUE_TEXT,    "NULL, or GP for a general-protection fault" },
    { "note",  VALUE_TEXT,    "Why the value is NULL" });

DEFINE_TABLE(interval_spans, "The intervals of a run; query the view `intervals`", 1,
    { "interval",    VALUE_INTEGER, "Numbered from 0" },
    { "start_cycle", VALUE_INTEGER, "Its first cycle" },
    { "end_cycle",   VALUE_INTEGER, "The cycle after its last" });

DEFINE_TABLE(interval_values, "Changes other than zero; query the view `intervals`", 2,
    { "interval", VALUE_INTEGER, "Numbered from 0" },
    UNIT_COLUMN, PMU_COLUMN, NAME_COLUMN,
    { "value",    VALUE_INTEGER, "The change during the interval; NULL if the event held no counter" });

DEFINE_TABLE(regions, "Statistics and counters inside each named region", 2,
    { "region", VALUE_TEXT,    "Its name in the trace" },
    UNIT_COLUMN, PMU_COLUMN, NAME_COLUMN,
    { "value",  VALUE_INTEGER, "A core's while it is inside; a shared unit's while any core is" });

#define ESTIMATE_COLUMNS                                                       \
    { "name",  VALUE_TEXT,    "The statistic, summed over its units" },        \
    { "value", VALUE_INTEGER, "The estimate" },                                \
    { "low",   VALUE_INTEGER, "The start of its 95% confidence interval" },    \
    { "high",  VALUE_INTEGER, "The end of that" }

DEFINE_TABLE(estimates, "The totals that are estimates, and how far off each may be", 0,
    ESTIMATE_COLUMNS);

DEFINE_TABLE(region_estimates, "The same as `estimates`, inside each named region", 0,
    { "region", VALUE_TEXT, "Its name in the trace" },
    ESTIMATE_COLUMNS);

DEFINE_TABLE(samples, "Samples taken when a counter overflowed", 2,
    { "core",  VALUE_INTEGER, "The core whose counter overflowed" },
    { "cycle", VALUE_INTEGER, "When it overflowed; NULL in functional mode" },
    { "event", VALUE_TEXT,    "As in counters.event" },
    { "pc",    VALUE_INTEGER, "The instruction blamed, after pmu.skid; NULL if it has no address" },
    CALLERS_COLUMN, THREAD_COLUMN,
    { "period", VALUE_INTEGER, "The events that it stands for; NULL if the trace set the counter" });

DEFINE_TABLE(notices, "What the run said on standard error of how its traces were read", 0,
    { "process", VALUE_INTEGER, "The trace's place among the run's, from 0" },
    { "note",    VALUE_TEXT,    "The notice" },
    { "gap",     VALUE_TEXT,    "If work is missing from the trace: crash, fork, exec, threads, cut or regions" });

DEFINE_TABLE(threads, "The threads of the run", 0,
    { "thread",  VALUE_INTEGER, "Numbered through the run's traces, from 0" },
    { "trace",   VALUE_INTEGER, "Which --trace, from 0" },
    { "process", VALUE_INTEGER, "As in `processes`; NULL unless the trace is a recording" });

DEFINE_TABLE(modules, "The files whose code the recorded commands mapped, in the order mapped", 0,
    { "trace",    VALUE_INTEGER, "Which --trace, from 0" },
    { "module",   VALUE_TEXT,    "Its path" },
    { "build_id", VALUE_TEXT,    "In hexadecimal; empty if it has none" },
    { "start",    VALUE_INTEGER, "The first address of its code, as samples have it" },
    { "size",     VALUE_INTEGER, "Of that code" },
    { "bias",     VALUE_INTEGER, "Such an address, less the same one in the ELF file" });

DEFINE_TABLE(processes, "The processes of the recorded commands, each after its parent", 0,
    { "process",     VALUE_INTEGER, "Numbered through the run's traces, from 0" },
    { "parent",      VALUE_INTEGER, "The process that forked it; NULL for a command's own" },
    { "program",     VALUE_TEXT,    "The path of the last program that it ran" },
    { "exit_status", VALUE_INTEGER, "128+n after signal n; NULL if unknown" },
    { "trace",       VALUE_INTEGER, "Which --trace, from 0: what other tables call `process`" },
    { "thread",      VALUE_INTEGER, "Its first thread, numbered within its trace" });
/* clang-format on */

/*
 * CPUID describes the simulated machine's processor, cores and caches. The leaves are those of the
 * AMD64 Architecture Programmer's Manual, volume 3, appendix E, and Intel's for caches. A feature
 * is shown only if Valgrind's own CPUID has it, which means that Valgrind and the host can run it.
 * The tool does SSE4a itself.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "record/tool/system/system.h"

#include <libvex_guest_amd64.h>
#include <pub_tool_libcprint.h>
#include <pub_tool_threadstate.h>

#define EXTENDED 0x80000000u
#define MIRRORED 0x0183f3ffu /* the bits of leaf 1's EDX that AMD repeats in the extended leaf */

enum { INTEL_FAMILY = 6, EXTENDED_FAMILY = 0xf };
enum { LAST_LEAF = 0xd, LAST_EXTENDED = 0x1e, ADDRESS_BITS = 0x3028 };
enum { EAX, EBX, ECX, EDX };

struct leaf {
    UInt words[4];
};

Bool shows_all_features;

enum need {
    IF_RUNNABLE,
    IF_NEWER,     /* or asked for, and runnable. Jaguar lacks it */
    IF_ASKED_FOR, /* and runnable. It would make a recording unrepeatable */
    ALWAYS,
};

/* clang-format off */
static const struct feature {
    UInt leaf, word, bit;
    enum need need;
    const HChar *name; /* in /proc/cpuinfo */
} features[] = {
#define BASIC(bit, name) { 1, EDX, bit, ALWAYS, name }
    BASIC(0, "fpu"), BASIC(1, "vme"), BASIC(2, "de"), BASIC(3, "pse"), BASIC(4, "tsc"),
    BASIC(5, "msr"), BASIC(6, "pae"), BASIC(7, "mce"), BASIC(8, "cx8"), BASIC(9, "apic"),
    BASIC(11, "sep"), BASIC(12, "mtrr"), BASIC(13, "pge"), BASIC(14, "mca"), BASIC(15, "cmov"),
    BASIC(16, "pat"), BASIC(17, "pse36"), BASIC(19, "clflush"), BASIC(23, "mmx"), BASIC(24, "fxsr"),
    BASIC(25, "sse"), BASIC(26, "sse2"), BASIC(28, "ht"),
    { EXTENDED + 1, EDX, 11, ALWAYS,       "syscall" },
    { EXTENDED + 1, EDX, 20, ALWAYS,       "nx" },
    { EXTENDED + 1, EDX, 22, ALWAYS,       "mmxext" },
    { EXTENDED + 1, EDX, 27, IF_RUNNABLE,  "rdtscp" },
    { EXTENDED + 1, EDX, 29, ALWAYS,       "lm" },
    { 1,            ECX, 0,  IF_RUNNABLE,  "pni" },
    { 1,            ECX, 1,  IF_RUNNABLE,  "pclmulqdq" },
    { 1,            ECX, 9,  IF_RUNNABLE,  "ssse3" },
    { 1,            ECX, 12, IF_NEWER,     "fma" },
    { 1,            ECX, 13, IF_RUNNABLE,  "cx16" },
    { 1,            ECX, 19, IF_RUNNABLE,  "sse4_1" },
    { 1,            ECX, 20, IF_RUNNABLE,  "sse4_2" },
    { 1,            ECX, 22, IF_RUNNABLE,  "movbe" },
    { 1,            ECX, 23, IF_RUNNABLE,  "popcnt" },
    { 1,            ECX, 25, IF_RUNNABLE,  "aes" },
    { 1,            ECX, 26, IF_RUNNABLE,  "xsave" },
    { 1,            ECX, 27, IF_RUNNABLE,  NULL }, /* OSXSAVE */
    { 1,            ECX, 28, IF_RUNNABLE,  "avx" },
    { 1,            ECX, 29, IF_RUNNABLE,  "f16c" },
    { 1,            ECX, 30, IF_ASKED_FOR, "rdrand" },
    { EXTENDED + 1, ECX, 0,  IF_RUNNABLE,  "lahf_lm" },
    { EXTENDED + 1, ECX, 1,  ALWAYS,       "cmp_legacy" },
    { EXTENDED + 1, ECX, 5,  IF_RUNNABLE,  "abm" },
    { EXTENDED + 1, ECX, 6,  ALWAYS,       "sse4a" },
    { EXTENDED + 1, ECX, 8,  ALWAYS,       "3dnowprefetch" },
    { EXTENDED + 1, ECX, 22, ALWAYS,       "topoext" },
    { 7,            EBX, 3,  IF_RUNNABLE,  "bmi1" },
    { 7,            EBX, 5,  IF_NEWER,     "avx2" },
    { 7,            EBX, 8,  IF_NEWER,     "bmi2" },
    { 7,            EBX, 9,  IF_NEWER,     "erms" },
    { 7,            EBX, 18, IF_ASKED_FOR, "rdseed" },
};
/* clang-format on */

/* Valgrind picks one of four by the host's features. NOLINTBEGIN(bugprone-reserved-identifier) */
typedef void cpuid_helper(VexGuestAMD64State *state, ULong f16c, ULong rdrand, ULong rdseed);

cpuid_helper __real_amd64g_dirtyhelper_CPUID_avx2, __real_amd64g_dirtyhelper_CPUID_avx_and_cx16,
    __real_amd64g_dirtyhelper_CPUID_sse42_and_cx16, __real_amd64g_dirtyhelper_CPUID_baseline;
void __real_amd64g_dirtyhelper_RDTSCP(VexGuestAMD64State *state);
void __wrap_amd64g_dirtyhelper_RDTSCP(VexGuestAMD64State *state);

static struct leaf ask_valgrind(UInt leaf, UInt subleaf)
{
    static VexGuestAMD64State state;
    cpuid_helper *helper = __real_amd64g_dirtyhelper_CPUID_baseline;
    VexArchInfo host;

    VG_(machine_get_VexArchInfo)(NULL, &host);
#define HAS(feature) ((host.hwcaps & VEX_HWCAPS_AMD64_##feature) != 0)
    if (HAS(SSSE3) && HAS(CX16))
        helper = HAS(AVX2)  ? __real_amd64g_dirtyhelper_CPUID_avx2
                 : HAS(AVX) ? __real_amd64g_dirtyhelper_CPUID_avx_and_cx16
                            : __real_amd64g_dirtyhelper_CPUID_sse42_and_cx16;
    state.guest_RAX = leaf & EXTENDED;
    helper(&state, 0, 0, 0);
    if (leaf > state.guest_RAX)
        return (struct leaf){ 0 };
    state.guest_RAX = leaf;
    state.guest_RCX = subleaf;
    helper(&state, HAS(F16C), HAS(RDRAND), HAS(RDSEED));
    return (struct leaf){ { state.guest_RAX, state.guest_RBX, state.guest_RCX, state.guest_RDX } };
}
/* NOLINTEND(bugprone-reserved-identifier) */

static Bool is_shown(const struct feature *feature)
{
    return feature->need == ALWAYS ||
           ((feature->need == IF_RUNNABLE || (feature->need == IF_NEWER && shown.is_newer) ||
             shows_all_features) &&
            ask_valgrind(feature->leaf, 0).words[feature->word] >> feature->bit & 1);
}

static UInt feature_bits(UInt leaf, UInt word)
{
    UInt bits = 0;

    for (const struct feature *feature = features; feature < features + COUNT_OF(features);
         feature++)
        if (feature->leaf == leaf && feature->word == word && is_shown(feature))
            bits |= 1u << feature->bit;
    return bits;
}

void cpuid_list_features(HChar *names)
{
    *names = '\0';
    for (UInt i = 0; i < COUNT_OF(features); i++)
        if (features[i].name && is_shown(&features[i]))
            VG_(strcat)(VG_(strcat)(names, " "), features[i].name);
}

UInt cpuid_hash(void)
{
    ULong numbers[SHOWN_NUMBERS];
    UInt hash = 0;

    VG_(memcpy)(numbers, &shown, sizeof numbers);
    for (UInt i = 0; i < SHOWN_NUMBERS; i++)
        hash = hash * 31 + (UInt)numbers[i];
    for (UInt i = 0; i < COUNT_OF(features); i++)
        hash = hash * 3 + is_shown(&features[i]);
    return hash;
}

static UInt first_level(enum shown_level level)
{
    const struct shown_cache *cache = &shown.caches[level];

    return VG_MIN(cache->size >> 10, 0xff) << 24 | VG_MIN(cache->ways, 0xff) << 16 | 1 << 8 |
           (shown.line & 0xff);
}

/* The size is in units of 2^unit_bits bytes, and lies from `size_bit` up. */
static UInt outer_level(enum shown_level level, UInt unit_bits, UInt size_bit)
{
    static const UChar ways_by_code[] = { 0, 1, 2, 0, 4, 0, 8, 0, 16, 0, 32, 48, 64, 96, 128 };
    const struct shown_cache *cache = &shown.caches[level];
    UInt code = COUNT_OF(ways_by_code) - 1;

    if (!cache->size)
        return 0;
    while (!ways_by_code[code] || ways_by_code[code] > cache->ways)
        code--;
    return VG_MIN(cache->size >> unit_bits, ~0u >> size_bit) << size_bit | code << 12 | 1 << 8 |
           (shown.line & 0xff);
}

static struct leaf cache_leaf(UInt level)
{
    enum { DATA = 1, CODE, BOTH, SELF_STARTING = 1 << 8 };
    static const UChar kinds[SHOWN_LEVELS] = { DATA | 1 << 5, CODE | 1 << 5, BOTH | 2 << 5,
                                               BOTH | 3 << 5 };
    const struct shown_cache *cache = &shown.caches[VG_MIN(level, SHOWN_L3)];

    if (level >= SHOWN_LEVELS || !cache->size)
        return (struct leaf){ 0 };
    return (struct leaf){ { kinds[level] | SELF_STARTING | (cache->sharers - 1) << 14,
                            (VG_MIN(cache->ways, 1024) - 1) << 22 | (shown.line - 1),
                            cache->size / VG_MIN(cache->ways, 1024) / shown.line - 1, 0 } };
}

static Bool is_intel(void)
{
    return (shown.signature >> 8 & 0xf) == INTEL_FAMILY;
}

struct processor cpuid_processor(void)
{
    const UInt signature = (UInt)shown.signature;
    struct processor processor = {
        .vendor = is_intel() ? "GenuineIntel" : "AuthenticAMD",
        .family = is_intel() ? INTEL_FAMILY : EXTENDED_FAMILY + (signature >> 20),
        .model = (signature >> 12 & 0xf0) | (signature >> 4 & 0xf),
        .stepping = signature & 0xf,
    };

    VG_(sprintf)
    (processor.name, "%s (pmusim)",
     is_intel()                      ? "Intel Core"
     : signature == JAGUAR_SIGNATURE ? "AMD Jaguar"
                                     : "AMD Zen");
    return processor;
}

static struct leaf vendor_leaf(UInt last)
{
    UInt text[3];

    VG_(memcpy)(text, cpuid_processor().vendor, sizeof text);
    return (struct leaf){ { last, text[0], text[2], text[1] } };
}

static struct leaf describe(UInt leaf, UInt subleaf, UInt cpu)
{
    struct leaf name;
    UInt core_bits = 0;

    switch (leaf) {
    case 0:
        return vendor_leaf(LAST_LEAF);
    case 1:
        return (struct leaf){ { shown.signature,
                                cpu << 24 | shown.cores << 16 | shown.line / 8 << 8,
                                feature_bits(1, ECX), feature_bits(1, EDX) } };
    case 2: /* one descriptor, which says to look in leaf 4 */
        return (struct leaf){ { is_intel() ? 0xff01 : 0 } };
    case 4:
        name = cache_leaf(is_intel() ? subleaf : SHOWN_LEVELS);
        name.words[EAX] |= name.words[EAX] ? (shown.cores - 1) << 26 : 0;
        return name;
    case 7:
        return (struct leaf){ { [EBX] = subleaf ? 0 : feature_bits(7, EBX) } };
    case 0xd: /* the layout of XSAVE */
        return ask_valgrind(leaf, subleaf);
    case EXTENDED:
        return vendor_leaf(EXTENDED + LAST_EXTENDED);
    case EXTENDED + 1:
        return (struct leaf){ { shown.signature, 0, feature_bits(leaf, ECX),
                                feature_bits(leaf, EDX) | (feature_bits(1, EDX) & MIRRORED) } };
    case EXTENDED + 2:
    case EXTENDED + 3:
    case EXTENDED + 4:
        VG_(memcpy)
        (&name, cpuid_processor().name + (leaf - EXTENDED - 2) * sizeof name, sizeof name);
        return name;
    case EXTENDED + 5:
        return (struct leaf){ { 0, 0, first_level(SHOWN_L1D), first_level(SHOWN_L1I) } };
    case EXTENDED + 6:
        return (
            struct leaf){ { 0, 0, outer_level(SHOWN_L2, 10, 16), outer_level(SHOWN_L3, 19, 18) } };
    case EXTENDED + 7: /* the TSC keeps its rate */
        return (struct leaf){ { [EDX] = 1 << 8 } };
    case EXTENDED + 8:
        while (1u << core_bits < shown.cores)
            core_bits++;
        return (struct leaf){ { ADDRESS_BITS, 0, core_bits << 12 | (shown.cores - 1), 0 } };
    case EXTENDED + 0x1d:
        return cache_leaf(subleaf);
    case EXTENDED + 0x1e:
        return (struct leaf){ { cpu, cpu, 0, 0 } };
    default:
        return (struct leaf){ 0 };
    }
}

static void run_cpuid(VexGuestAMD64State *state)
{
    struct leaf leaf = describe((UInt)state->guest_RAX, (UInt)state->guest_RCX,
                                cpus_current(VG_(get_running_tid)()));

    state->guest_RAX = leaf.words[EAX];
    state->guest_RBX = leaf.words[EBX];
    state->guest_RCX = leaf.words[ECX];
    state->guest_RDX = leaf.words[EDX];
}

/* Valgrind tells its four apart by address, to choose arguments that run_cpuid() ignores. */
#define REPLACE(name)                                                      \
    void __wrap_amd64g_dirtyhelper_CPUID_##name(VexGuestAMD64State *state) \
        __attribute__((alias("run_cpuid")))

/* NOLINTBEGIN(bugprone-reserved-identifier) */
REPLACE(avx2);
REPLACE(avx_and_cx16);
REPLACE(sse42_and_cx16);
REPLACE(baseline);

/* Linux has it give the CPU's number. */
void __wrap_amd64g_dirtyhelper_RDTSCP(VexGuestAMD64State *state)
{
    __real_amd64g_dirtyhelper_RDTSCP(state);
    state->guest_RCX = cpus_current(VG_(get_running_tid)());
}
/* NOLINTEND(bugprone-reserved-identifier) */

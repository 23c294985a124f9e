/* Changes each setting, on a trace that should feel it, and sees which way a result moves. */
#include "harness.h"
#include "unit.h"

#include "settings/setting_table.h"

#include <fnmatch.h>
#include <inttypes.h>

/*
 * A trace of `passes` passes over `copies` copies of the text. In each copy @ is an address, `step`
 * more than in the copy before, and & is the next copy's. ? is a random taken or not-taken that is
 * the same in every pass. % is the operation class under test.
 */
struct pattern {
    const char *text;
    unsigned copies, step, passes;
};

enum direction { FALLS, RISES };

/* clang-format off */
#define ONCE(text)                { text, 1, 0, 1 }
#define TIMES(passes, text)       { text, 1, 0, passes }
#define SWEEP(lines, step, text)  { text, lines, step, 4 }
#define STREAM(step, text)        { text, 1000, step, 1 }
#define CHASE                     "load @ dst=r1 src=r1"
#define JUMP                      "branch kind=jump pc=@ target=&"

#define ADDS             TIMES(100, "op")
#define MISSES           STREAM(4160, "load @")
#define READING          STREAM(64, "load @")
#define WRITING          STREAM(64, "store @ 64 nt")
#define COPYING          STREAM(64, "load @\nstore & 64 nt")
#define COLD_CODE        STREAM(32, "op pc=@ len=32")
#define NEW_TARGETS      STREAM(64, "branch kind=indirect pc=0x1000 target=@")
#define ODD_BRANCHES     { "branch pc=@ target=@ taken\nbranch pc=@ target=@ ?", 16, 8, 100 }
#define PAST_THE_L2      SWEEP(512, 256, "load @")
#define FIRST_AND_LAST   ONCE("core 0\nload 0\ncore 7\nload 4096")
#define TWO_WRITERS      TIMES(500, "core 0\nstore 0x1000\ncore 4\nstore 0x1000")
#define WRITER_THEN_READERS ONCE("store 0\nbarrier a\ncore 4\nbarrier a\nload 0\nbarrier b\ncore 7\nbarrier b\nload 0")
#define TWO_THREADS      TIMES(3000, "thread 0\nop\nthread 1\nop")

#define WIDE     "core.engine=wide core.width=4 core.retire_width=4 fetch.decoders=4"
#define CACHED   WIDE " fetch.op_cache_entries=64"
#define TAGE     "branch.predictor=tage"
#define LOOP     TIMES(200, "op pc=0 len=4\nrepeat 7\nop class=none\nend\nbranch kind=jump target=0")
#define BEHIND_A_DIVIDE(text) TIMES(50, "op class=div dst=r1\nrepeat 20\n" text "\nend")
#define SAME_PLACE TIMES(100, "store 0 8 addr=r2 data=r1\nload 0 8 src=r2 dst=r1")
#define LATE_STORES(second) TIMES(50, "op class=div dst=r1\nstore 0 addr=r1 pc=0x100\nload 0 pc=0x104\n" second)
#define TWO_TARGETS TIMES(100, "branch kind=indirect pc=0 target=0\nbranch kind=indirect pc=0 target=8")
#define LONG_PATTERN TIMES(100, "repeat 12\nbranch pc=0 target=0 taken\nend\nbranch pc=0 not-taken\nbranch kind=jump pc=4 target=0")

#define SMALL_L2 "l2.size=64K page.translation=off"
#define WITH_L3  SMALL_L2 " l3.size=1M"
#define CLUSTERS WITH_L3 " l3.placement=cluster"
#define BY_PC(cache) "page.translation=off l1d.prefetch=off l2.prefetch=off " cache ".prefetch=on " \
                     cache ".prefetcher=stride"
#define ONE_PC   CHASE " pc=0x1000"
#define TWO_PCS  ONCE("repeat 200 stride=512\nload 0 pc=0x1000\nload 0x100000 pc=0x1004\nend")

/* A screen of 1024 x 1024, and vertices of three floats. Unwritten, they have no position. */
#define ON_GPU(directives, commands)                                                               \
    ONCE(directives "\ngpu write 0x10000 0x79000002 0 0x03ff03ff 0 0x78080003 12 0x20000 0xfffff 0 " \
         "0x78090001 0x04400000 0x11130000 " commands " 0x05000000\ngpu exec 0x10000\ngpu wait")
#define TRIANGLES       "0x7b001004 600 0 1 0 0"
#define DRAW(directives) ON_GPU(directives, TRIANGLES)
#define TEXTURED        DRAW("gpu shader ps instructions=4 samples=1\ngpu texture 0x100000 64 64")
#define WITH_GS_AND_CLIP ON_GPU("", "0x78000005 0x1000 0x1101 0x1201 0x1300 0x1400 0x1500 " TRIANGLES)
#define INDEXED         ON_GPU("gpu shader vs instructions=40\ngpu write 0x40000 0x00020100 0x00000201", "0x780a0001 0x40000 0x40007 0x7b009004 6 0 1 0 0")
#define FILL            "0x54300004 0x03f00100 0 0x00200040 0x100000 0" /* 64 x 32 pixels */
#define TWO_FILLS       ON_GPU("", FILL " " FILL)

/* The result is elapsed cycles, failures of the run, a statistic's total, or the sum of TABLE.COLUMN. */
#define SLOWER "elapsed", RISES
#define FASTER "elapsed", FALLS

static const struct effect {
    const char *change;
    struct pattern pattern;
    const char *result;
    enum direction direction;
    const char *given; /* how both runs differ from jaguar */
} effects[] = {
    { "clock=3GHz",      MISSES, SLOWER, "" }, /* in cycles, as memory keeps its own time */
    { "cores=1",         TWO_THREADS, SLOWER, "" },
    { "cores_per_l2=8",  TWO_WRITERS, "l2_from_other_module", FALLS, "" },
    { "cores_per_l3=4",  TWO_WRITERS, SLOWER, CLUSTERS },
    { "nodes=2",         FIRST_AND_LAST, SLOWER, "" },
    { "line=32",         STREAM(32, "load @"), "dram_reads", RISES, "" },
    { "coherence=mesi",  WRITER_THEN_READERS, "dram_writes", RISES, "" },

    { "core.width=1",           ADDS, SLOWER, "" },
    { "core.retire_width=1",    ADDS, SLOWER, "" },
    { "core.window=4",          MISSES, SLOWER, "page.size=2M" },
    { "core.alu_scheduler=1",   TIMES(50, "op class=div dst=r1\nop src=r1\nrepeat 40\nop\nend"), SLOWER, "" },
    { "core.agu_scheduler=1",   TIMES(50, "op class=div dst=r1\nload 0 src=r1\nrepeat 40\nload 0\nend"), SLOWER, "" },
    { "core.fp_scheduler=1",    TIMES(100, "op class=vec"), SLOWER, "" },
    { "core.load_queue=2",      MISSES, SLOWER, "page.size=2M" },
    { "core.store_queue=2",     STREAM(4160, "store @"), SLOWER, "page.size=2M" },
    { "core.write_buffers=1",   WRITING, SLOWER, "" },
    { "core.load_pipes=2",      TIMES(200, "load 0"), "elapsed", FALLS, "" },
    { "core.store_pipes=2",     TIMES(200, "store 0"), "elapsed", FALLS, "" },
    { "core.access_width=8",    TIMES(100, "load 0 16"), SLOWER, "" },
    { "core.reissue_latency=20", TIMES(100, "store 0 4\nload 0 8"), SLOWER, "" },
    { "core.forward_latency=9", TIMES(100, "rmw 0"), SLOWER, "" },
    { "core.fp_load_latency=4", TIMES(100, CHASE " class=fmove"), SLOWER, "" },
    { "core.lock_latency=30",   TIMES(100, "rmw 0 lock"), SLOWER, "" },

    { "core.engine=wide",            TIMES(100, "op\nrmw 0 lock\nop class=div"), FASTER, "" },
    { "core.shared_scheduler=fp",    TIMES(100, "op class=vec"), SLOWER, WIDE " core.alu_scheduler=1" },
    { "core.integer_registers=2",    BEHIND_A_DIVIDE("op dst=r2"), SLOWER, WIDE },
    { "core.vector_registers=2",     BEHIND_A_DIVIDE("op class=vec dst=r2"), SLOWER, WIDE },
    { "core.pending_loads=2",        BEHIND_A_DIVIDE("load 0"), SLOWER, WIDE },
    { "core.load_hold=30",           TIMES(200, "load 0"), SLOWER, WIDE },
    { "core.passing_hold=30",        TIMES(200, "load 0 dst=r1\nstore 64 addr=r1\nload 0\nload 0"), SLOWER, WIDE },
    { "core.forward_pipe=on",        TIMES(900, "store 0\nload 0"), SLOWER, WIDE },
    { "core.taken_branches=2",       BEHIND_A_DIVIDE("branch kind=jump"), SLOWER, WIDE },
    { "core.branch_pipes=alu0",      TIMES(100, "branch not-taken"), SLOWER, WIDE },
    { "core.alu_binding=on",         TIMES(50, "repeat 8\nop class=mul\nend\nrepeat 8\nop\nend"), SLOWER, WIDE " core.alu_scheduler=60" },
    { "core.to_int_port=alu0",       TIMES(200, "op class=to_int\nop\nop"), SLOWER, WIDE },
    { "core.mul_scheduler=2",        TIMES(50, "op class=fdiv dst=r1\nrepeat 4\nop class=mul src=r1\nend\nrepeat 40\nop class=none\nend"), SLOWER, WIDE },
    { "core.tlb_refills=1",          SWEEP(200, 4160, "load @"), SLOWER, WIDE },
    { "core.access_pipes=1",         TIMES(100, "load 0\nstore 64"), SLOWER, WIDE },
    { "core.vector_load_pipes=2",    TIMES(900, "load 0 class=fmove"), FASTER, WIDE " core.load_pipes=2" },
    { "core.vector_store_pipes=2",   TIMES(900, "store 0 class=fmove"), FASTER, WIDE " core.store_pipes=2" },
    { "core.store_lines=2",          TIMES(900, "store 0\nstore 64"), FASTER, WIDE " core.store_pipes=2" },
    { "core.merge_stall=3",          TIMES(900, "store 0 1\nstore 64"), SLOWER, WIDE },
    { "core.index_latency=1",        TIMES(100, "load 0 dst=r1 src=r1,r2"), SLOWER, WIDE },
    { "core.memory_renaming=moves",  SAME_PLACE, FASTER, WIDE },
    { "core.dependence_entries=1",   LATE_STORES("op class=div dst=r1\nstore 8 addr=r1 pc=0x108\nload 8 pc=0x10c"), "order_flushes", RISES, WIDE },
    { "core.dependence_patience=1",  LATE_STORES("load 64 pc=0x104"), "order_flushes", RISES, WIDE },
    { "core.alias_wait=5",           TIMES(200, "store 0 pc=0x100\nstore 8 pc=0x100\nload 0 dst=r1 pc=0x104\nstore 64 addr=r1 pc=0x108"), SLOWER, WIDE },
    { "core.early_locks=on",         TIMES(50, "op class=div\nrmw 0 lock"), FASTER, WIDE },
    { "core.booking=0",              ONCE("store 64\nop class=fence\nop class=mul64\nstore 64\nrepeat 6\nop class=mul src=r1 dst=r1\nend\nload 64 src=r1"), "store_forwards", FALLS, WIDE },

    { "fetch.ahead=on",              COLD_CODE, "l1i_misses", FALLS, WIDE " l1i.miss_buffers=8 l1i.prefetch=off page.size=2M" },
    { "fetch.groups=2",              SWEEP(8, 32, JUMP), FASTER, CACHED " fetch.taken_bubble=0" },
    { "fetch.width=1",               ADDS, SLOWER, WIDE },
    { "fetch.op_queue=200",          TIMES(20, "op class=microcode dst=r1\nop class=lfence\nrepeat 20\nbranch kind=jump pc=0 target=0\nend"), FASTER, WIDE " branch.penalty=3 fetch.op_queue=1 fetch.queue=1" },
    { "fetch.op_cache_entries=64",   LOOP, "decoded_ops", FALLS, WIDE },
    { "fetch.op_cache_ways=1",       SWEEP(4, 4, JUMP), "decoded_ops", RISES, CACHED },
    { "fetch.op_cache_entry=2",      LOOP, SLOWER, CACHED },
    { "fetch.op_cache_spans=on",     TIMES(900, "op pc=24 len=4\nop pc=28 len=4\nop pc=32 len=4\nbranch pc=36 kind=jump target=24"), "op_cache_hits", FALLS, CACHED },
    { "fetch.dispatch_blocks=2",     TIMES(900, "branch pc=0 kind=jump target=0"), SLOWER, CACHED " fetch.groups=4 fetch.taken_bubble=0 core.branch_pipes=alu0+alu1+alu2+alu3" },
    { "fetch.decoders=1",            LOOP, SLOWER, WIDE },
    { "fetch.decode_bytes=4",        LOOP, SLOWER, WIDE },
    { "fetch.decode_latency=9",      NEW_TARGETS, SLOWER, WIDE },
    { "fetch.block=16",         COLD_CODE, "fetches", RISES, "" },
    { "fetch.queue=1",          STREAM(64, "op class=div dst=r1\nbranch kind=indirect pc=0 target=@ src=r1"), "wrong_path_fetches", FALLS, "" },
    { "fetch.taken_bubble=3",   SWEEP(100, 32, JUMP), SLOWER, "" },
    { "fetch.wrong_path=off",   NEW_TARGETS, "wrong_path_fetches", FALLS, "" },

    { "branch.penalty=20",         NEW_TARGETS, SLOWER, "" },
    { "branch.decode_penalty=20",  SWEEP(100, 8, JUMP), SLOWER, "" },
    { "branch.btb_entries=16",     SWEEP(100, 32, JUMP), SLOWER, "" },
    { "branch.btb_ways=1",         SWEEP(100, 8, JUMP), SLOWER, "" },
    { "branch.weights=2",          ODD_BRANCHES, "branch_misses", RISES, "" },
    { "branch.history=0",          TIMES(200, "branch pc=0 target=0 taken\nbranch pc=0 not-taken"), "branch_misses", RISES, "" },
    { "branch.indirect_entries=1", { "branch pc=@ target=0 ?\nbranch kind=indirect pc=0 target=&", 4, 64, 100 }, "indirect_misses", RISES, "" },
    { "branch.predictor=tage",     LONG_PATTERN, "branch_misses", FALLS, "branch.history=4" },
    { "branch.tage_tables=1",      ODD_BRANCHES, "branch_misses", RISES, TAGE " branch.tage_entries=4" },
    { "branch.tage_entries=1",     ODD_BRANCHES, "branch_misses", RISES, TAGE },
    { "branch.tage_path=4",        LONG_PATTERN, "branch_misses", RISES, TAGE },
    { "branch.btb1_entries=4",     SWEEP(100, 32, JUMP), SLOWER, WIDE },
    { "branch.btb2_entries=1024",  SWEEP(100, 32, JUMP), FASTER, WIDE " branch.btb1_entries=4" },
    { "branch.btb2_bubble=9",      SWEEP(100, 32, JUMP), SLOWER, WIDE " branch.btb1_entries=4 branch.btb2_entries=1024" },
    { "branch.btb_bubble=9",       SWEEP(100, 32, JUMP), SLOWER, WIDE " branch.btb1_entries=4" },
    { "branch.call_bubble=9",      TIMES(100, "branch kind=call pc=0 target=0"), SLOWER, WIDE },
    { "branch.indirect_bubble=9",  TWO_TARGETS, SLOWER, WIDE " " TAGE },
    { "branch.override_bubble=9",  LONG_PATTERN, SLOWER, WIDE },
    { "branch.quick_loop=20",      LONG_PATTERN, FASTER, WIDE " branch.override_bubble=9" },
    { "branch.target_path=1",      TIMES(100, "repeat 3\nbranch kind=indirect pc=0 target=0\nend\nbranch kind=indirect pc=0 target=8"), "indirect_misses", RISES, TAGE },
    { "branch.return_stack=1",     TIMES(4, "branch kind=call pc=0 target=0"), "return_stack_overflows", RISES, "" },

    { "l1i.size=4K",            SWEEP(128, 64, JUMP), "l1i_misses", RISES, "" },
    { "l1i.ways=4",             SWEEP(3, 16384, JUMP), "l1i_misses", FALLS, "" },
    { "l1i.replacement=random", { JUMP, 3, 16384, 50 }, "l1i_misses", FALLS, "" },
    { "l1i.miss_buffers=1",     COLD_CODE, SLOWER, "" },
    { "l1i.prefetch=off",       COLD_CODE, "l1i_misses", RISES, "" },
    { "l1i.prefetch_lines=3",   COLD_CODE, "l1i_misses", FALLS, "l1i.miss_buffers=4" },

    { "l1d.size=4K",             SWEEP(64, 128, "load @"), "l1d_misses", RISES, "" },
    { "l1d.ways=4",              SWEEP(6, 8192, CHASE), "l1d_misses", RISES, "" },
    { "l1d.replacement=random",  SWEEP(9, 4096, CHASE), "l1d_misses", FALLS, "" },
    { "l1d.program_order=on",    STREAM(64, "store @\nload 0x1000\nload 0x2000"), SLOWER, "" },
    { "l1d.latency=4",           TIMES(100, CHASE), SLOWER, "" },
    { "l1d.miss_buffers=2",      MISSES, SLOWER, "page.size=2M" },
    { "l1d.prefetch=off",        STREAM(64, CHASE), "l1d_misses", RISES, "" },
    { "l1d.prefetch_lines=1",    STREAM(256, CHASE), "l1d_prefetches", RISES, "" },
    { "l1d.prefetch_streams=1",  ONCE("repeat 200 stride=64\n" CHASE "\nload 0 dst=r1 src=r1\nend"), "l1d_prefetches", FALLS, "" },
    { "l1d.prefetch_stride=2",   STREAM(128, CHASE), "l1d_misses", FALLS, "" },
    { "l1d.prefetch_distance=1", STREAM(64, CHASE), SLOWER, "" },
    { "l1d.prefetcher=stride",   STREAM(512, ONE_PC), "l1d_misses", FALLS, "" },
    { "l1d.prefetch_pcs=1",      TWO_PCS, "l1d_prefetches", FALLS, BY_PC("l1d") },
    { "l1d.prefetch_pc_stride=256", STREAM(512, ONE_PC), "l1d_misses", RISES, BY_PC("l1d") },
    { "l1d.prefetch_pc_distance=1", STREAM(128, ONE_PC), SLOWER, BY_PC("l1d") },
    { "l1d.prefetch_across_pages=on", STREAM(2048, ONE_PC), "l1d_misses", FALLS, "l1d.prefetcher=stride" },

    { "l2.size=64K",            SWEEP(1024, 128, "load @"), "l2_misses", RISES, "" },
    { "l2.ways=8",              SWEEP(12, 1 << 18, CHASE), "l2_misses", RISES, "page.translation=off" },
    { "l2.replacement=random",  SWEEP(18, 1 << 17, CHASE), "l2_misses", FALLS, "" },
    { "l2.latency=40",          SWEEP(12, 4096, CHASE), SLOWER, "" },
    { "l2.banks=16",            SWEEP(512, 256, "load @"), FASTER, "l2.bank_busy=32" },
    { "l2.bank_busy=32",        SWEEP(512, 256, "load @"), SLOWER, "" },
    { "l2.set_busy=50",         SWEEP(32, 4096, "load @"), SLOWER, "" },
    { "l2.write_busy=50",       SWEEP(1024, 64, "store @"), SLOWER, "" },
    { "l2.link_busy=32",        SWEEP(512, 256, "load @"), SLOWER, "" },
    { "l2.transactions=2",      READING, SLOWER, "" },
    { "l2.snoops=1",            ONCE("repeat 256 stride=64\nstore 0\nend\nbarrier b\ncore 4\nbarrier b\nrepeat 256 stride=64\nload 0\nend"), SLOWER, "" },
    { "l2.prefetch=off",        STREAM(128, CHASE), SLOWER, "" },
    { "l2.prefetch_lines=0",    STREAM(1024, CHASE), "dram_reads", FALLS, "" },
    { "l2.prefetch_streams=1",  ONCE("repeat 200 stride=256\nload 0\nload 0x100000\nend"), "l2_misses", RISES, "" },
    { "l2.prefetch_stride=8",   STREAM(512, CHASE), FASTER, "" },
    { "l2.prefetch_distance=12", STREAM(128, CHASE), FASTER, "" },
    { "l2.prefetcher=stride",   STREAM(512, ONE_PC), "l2_misses", FALLS, "" },
    { "l2.prefetch_pcs=1",      TWO_PCS, "l2_misses", RISES, BY_PC("l2") },
    { "l2.prefetch_pc_stride=256", STREAM(512, ONE_PC), "l2_misses", RISES, BY_PC("l2") },
    { "l2.prefetch_pc_distance=1", STREAM(128, ONE_PC), SLOWER, BY_PC("l2") },
    { "l2.prefetch_across_pages=on", STREAM(2048, ONE_PC), "l2_misses", FALLS, "l2.prefetcher=stride" },

    { "l3.size=1M",            PAST_THE_L2, "dram_reads", FALLS, SMALL_L2 },
    { "l3.ways=1",             SWEEP(12, 1 << 22, CHASE), "dram_reads", RISES, WITH_L3 " l1d.ways=1 l2.ways=1" },
    { "l3.replacement=random", SWEEP(18, 1 << 22, CHASE), "dram_reads", FALLS, WITH_L3 },
    { "l3.atomics=off",        TIMES(10, "rmw 0 lock"), "counters.raw", FALLS, WITH_L3 },
    { "l3.latency=40ns",       PAST_THE_L2, SLOWER, WITH_L3 },
    { "l3.bandwidth=0.1GB/s",  PAST_THE_L2, SLOWER, WITH_L3 },
    { "l3.placement=cluster",  PAST_THE_L2, "l1d_from_l3", RISES, WITH_L3 },
    { "l3.hit_latency=200",    PAST_THE_L2, SLOWER, CLUSTERS },
    { "l3.spread=40",          ONCE("repeat 4\nrepeat 512 stride=512\nload 0 dst=r1 src=r3\nload 256 dst=r2 src=r3\nop src=r1,r2 dst=r3\nend\nend"), SLOWER, CLUSTERS " l3.hit_latency=60" },
    { "l3.forward_latency=100", TWO_WRITERS, SLOWER, CLUSTERS },
    { "l3.lifetime=1us",       PAST_THE_L2, "dram_reads", RISES, CLUSTERS },
    { "l3.inclusion=inclusive", READING, "l3_fills", RISES, CLUSTERS },
    { "l3.link_busy=50",       PAST_THE_L2, SLOWER, CLUSTERS },
    { "l3.transactions=1",     READING, SLOWER, CLUSTERS },
    { "l3.bandwidth=0.1GB/s",  PAST_THE_L2, SLOWER, CLUSTERS },

    { "itlb.entries=4",        SWEEP(8, 4096, JUMP), "itlb_hits", FALLS, "" },
    { "itlb.entries_2m=2",     SWEEP(4, 1 << 21, JUMP), "itlb_hits", FALLS, "page.size=2M" },
    { "itlb.l2_entries=16",    SWEEP(64, 4096, JUMP), "itlb_misses", RISES, "" },
    { "itlb.l2_ways=1",        SWEEP(3, 1 << 21, JUMP), "itlb_misses", RISES, "itlb.entries=1" },
    { "itlb.l2_entries_2m=64", SWEEP(16, 1 << 21, JUMP), "itlb_misses", FALLS, "page.size=2M" },
    { "itlb.l2_ways_2m=4",     SWEEP(3, 1 << 23, JUMP), "itlb_misses", FALLS, "page.size=2M itlb.entries_2m=1 itlb.l2_entries_2m=4" },
    { "itlb.l2_latency=20",    SWEEP(64, 4096, JUMP), SLOWER, "" },
    { "itlb.walk_cache=1",     SWEEP(4, 1 << 21, JUMP), SLOWER, "itlb.entries=1 itlb.l2_entries=0" },
    { "itlb.walkers=2",        STREAM(1 << 15, "branch kind=indirect pc=0x1000 target=@\nop pc=@"), FASTER, "itlb.entries=1 itlb.l2_entries=0" },
    { "itlb.walk_step=50",     SWEEP(64, 4096, JUMP), SLOWER, "" },

    { "dtlb.entries=4",        SWEEP(8, 4096, CHASE), "dtlb_hits", FALLS, "" },
    { "dtlb.entries_2m=2",     SWEEP(4, 1 << 21, CHASE), "dtlb_hits", FALLS, "page.size=2M" },
    { "dtlb.l2_entries=16",    SWEEP(64, 4096, CHASE), "dtlb_misses", RISES, "" },
    { "dtlb.l2_ways=1",        SWEEP(3, 1 << 21, CHASE), "dtlb_misses", RISES, "dtlb.entries=1" },
    { "dtlb.l2_entries_2m=4",  SWEEP(16, 1 << 21, CHASE), "dtlb_misses", RISES, "page.size=2M" },
    { "dtlb.l2_ways_2m=4",     SWEEP(3, 1 << 23, CHASE), "dtlb_misses", FALLS, "page.size=2M dtlb.entries_2m=1 dtlb.l2_entries_2m=4" },
    { "dtlb.l2_latency=20",    SWEEP(64, 4096, CHASE), SLOWER, "" },
    { "dtlb.walk_cache=1",     SWEEP(4, 1 << 21, CHASE), SLOWER, "dtlb.entries=1 dtlb.l2_entries=0" },
    { "dtlb.walkers=4",        STREAM(1 << 15, "load @"), FASTER, "" },
    { "dtlb.walk_step=50",     MISSES, SLOWER, "" },

    { "page.nested=on",        MISSES, "dtlb_host_reads", RISES, "" },
    { "page.host_size=4K",     MISSES, "dtlb_misses", RISES, "page.nested=on page.size=2M" },
    { "page.translation=off",  MISSES, FASTER, "" },
    { "page.size=2M",          MISSES, "dtlb_misses", FALLS, "" },
    { "page.colour_bits=0",    SWEEP(24, 1 << 17, CHASE), "l2_misses", FALLS, "" },

    { "nb.snooping=bus",          WRITER_THEN_READERS, "l2_probes", RISES, "cores_per_l2=1 page.translation=off" },
    { "nb.acknowledge=on",        TIMES(500, "core 0\nrmw 0x1000 lock\ncore 4\nrmw 0x1000 lock"), "l1d_misses", FALLS, "" },
    { "nb.clock=100MHz",          STREAM(4160, CHASE), SLOWER, "" },
    { "nb.latency=30ns",          TWO_WRITERS, SLOWER, "" },
    { "nb.node_latency=200ns",    FIRST_AND_LAST, SLOWER, "nodes=2" },
    { "nb.bandwidth=1GB/s",       READING, SLOWER, "" },
    { "nb.read_bandwidth=1GB/s",  READING, SLOWER, "" },
    { "nb.write_bandwidth=1GB/s", WRITING, SLOWER, "" },

    { "mem.controllers=1",    READING, SLOWER, "mem.bandwidth=1GB/s" },
    { "mem.interleave=1M",    READING, SLOWER, "mem.bandwidth=1GB/s page.size=2M" },
    { "mem.bandwidth=1GB/s",  READING, SLOWER, "" },
    { "mem.banks=1",          MISSES, SLOWER, "page.size=2M" },
    { "mem.row=1K",           READING, "dram_row_hits", FALLS, "page.size=2M" },
    { "mem.latency=80ns",     MISSES, SLOWER, "" },
    { "mem.t_cas=30ns",       MISSES, SLOWER, "" },
    { "mem.t_rcd=30ns",       MISSES, SLOWER, "" },
    { "mem.t_rp=30ns",        MISSES, SLOWER, "" },
    { "mem.t_ras=200ns",      MISSES, SLOWER, "mem.banks=1" },
    { "mem.row_timeout=20ns", STREAM(1024, CHASE), "dram_row_hits", FALLS, "" },
    { "mem.turnaround=100ns", COPYING, SLOWER, "" },
    { "mem.write_queue=1",    COPYING, SLOWER, "mem.turnaround=100ns mem.controllers=1" },

    { "gpu.clock=100MHz",        DRAW(""), SLOWER, "" },
    { "gpu.eus=1",               DRAW(""), SLOWER, "" },
    { "gpu.eu_threads=1",        TEXTURED, SLOWER, "" },
    { "gpu.vf_entries=1",        DRAW(""), SLOWER, "gpu.coverage=1" },
    { "gpu.vs_entries=1",        DRAW("gpu shader vs instructions=40"), SLOWER, "gpu.coverage=1" },
    { "gpu.gs_entries=1",        WITH_GS_AND_CLIP, SLOWER, "gpu.coverage=1" },
    { "gpu.cl_entries=1",        WITH_GS_AND_CLIP, "gpu_gs_stalled", RISES, "" },
    { "gpu.sf_entries=1",        DRAW(""), SLOWER, "gpu.coverage=1" },
    { "gpu.vertex_cache=1",      INDEXED, "gpu_eu_active", RISES, "" },
    { "gpu.sampler_cache=1K",    TEXTURED, "gpu_line_reads", RISES, "" },
    { "gpu.render_cache=1K",     TWO_FILLS, "gpu_line_writes", RISES, "" },
    { "gpu.requests=1",          TEXTURED, SLOWER, "" },
    { "gpu.setup_cycles=100",    DRAW(""), SLOWER, "" },
    { "gpu.sampler_latency=900", TEXTURED, SLOWER, "" },
    { "gpu.math_latency=900",    DRAW("gpu shader ps instructions=4 math=1"), SLOWER, "" },
    { "gpu.blit_width=1",        TWO_FILLS, SLOWER, "" },
    { "gpu.instructions=100",    DRAW(""), SLOWER, "" },
    { "gpu.coverage=16",         DRAW(""), "gpu_pixels", FALLS, "" },
    { "gpu.culled=50",           DRAW(""), "gpu_pixels", FALLS, "" },
    { "gpu.counter_start=7",     ON_GPU("", "0x13000001 0x30000 1 0x13000041 0x30040 1"), "gpu_reports.value", RISES, "" },
    { "gpu.memory=8K",           TWO_FILLS, "failures", RISES, "" },

    { "sched.latency=100", TIMES(10, "barrier b"), SLOWER, "" },
    { "sched.slice=200ns", TWO_THREADS, SLOWER, "cores=1" },
    { "kernel.syscall=2000",    ONCE("op\nkernel 1 0 1 0"), "kernel_cycles", RISES, "" },
    { "kernel.page_fault=2000", ONCE("op\nkernel 1 0 0 1"), "kernel_cycles", FALLS, "" },
    { "sched.turn=1",      TIMES(500, "core 0\nstore 0\ncore 1\nstore 0"), "l1d_misses", RISES, "" },

    { "pmu.access=off",           ONCE("l2ipmcs 1 2 3 4 result"), "reads.value", RISES, "" },
    { "pmu.rdpmc=amd",            ONCE("wrmsr 0xc0010004 7\nrdpmc 0 amd"), "reads.value", RISES, "" },
    { "pmu.bank=zen3",            ONCE("wrmsr 0xc0010201 7\nrdmsr 0xc0010201 zen"), "reads.value", RISES, "" },
    { "pmu.l2i_scope=cluster",    ONCE("core 0\nwrmsr 0xc0010231 7\nbarrier b\ncore 4\nbarrier b\nrdpmc 10 l2"), "reads.value", RISES, CLUSTERS },
    { "pmu.mux_interval=200ns",   TIMES(3000, "op"), "counters.raw", FALLS, "" },
    { "pmu.skid=100",             COLD_CODE, "samples.pc", RISES, "" },
    { "pmu.interrupt_cycles=100", TIMES(3000, "op"), SLOWER, "" },

    { "profile.enable=off",    ADDS, "profile.value", FALLS, "" },
    { "profile.miss_kinds=on", MISSES, "profile.value", RISES, "" },
    { "profile.sites=256",     COLD_CODE, "profile.module_offset", FALLS, "profile.offsets=10000" },
    { "profile.offsets=10000", COLD_CODE, "profile.module_offset", RISES, "" },

    /* Each is tried for every class. */
    { "op.*.latency=3",       TIMES(20, "op class=% dst=r1 src=r1"), SLOWER, "op.%.latency=2 op.%.busy=1" },
    { "op.*.busy=50",         TIMES(20, "op class=%"), SLOWER, "op.%.latency=1 op.%.busy=1 op.%.pipes=alu2" },
    { "op.*.busy=150",        TIMES(20, "op class=%"), SLOWER, "" },
    { "op.*.pipes=alu2+alu3", TIMES(20, "op class=%"), FASTER, "op.%.latency=1 op.%.busy=50 op.%.pipes=alu2" },
};
/* clang-format on */

/* More events than the bank has counters, so that they take turns; and one that samples. */
static const char *const events[] = { "instructions,branches,branch-misses,AMOS",
                                      "amd::RETIRED_UOPS/period=300/" };

struct experiment {
    struct harness harness;
    const char *result;
    uint64_t total;
};

static bool is_row_for(const struct effect *effect, const char *key)
{
    char pattern[sizeof(struct setting_text)];

    snprintf(pattern, sizeof pattern, "%.*s", (int)strcspn(effect->change, "="), effect->change);
    return !fnmatch(pattern, key, 0);
}

static void expand(FILE *out, const struct pattern *pattern, const char *op_class)
{
    enum { FIRST_ADDRESS = 1 << 24 };

    for (uint64_t copy = 0; copy < pattern->copies; copy++) {
        for (const char *at = pattern->text; *at; at++) {
            if (*at == '@' || *at == '&')
                fprintf(out, "%" PRIu64,
                        FIRST_ADDRESS + (copy + (*at == '&')) % pattern->copies * pattern->step);
            else if (*at == '?')
                fputs(scramble(copy + 1) % 2 ? "taken" : "not-taken", out);
            else if (*at == '%')
                fputs(op_class, out);
            else
                fputc(*at, out);
        }
        fputc('\n', out);
    }
}

static void add_to_total(struct sink *sink, const struct table *table, const struct value *row)
{
    struct experiment *experiment = CONTAINER_OF(sink, struct experiment, harness.sink);
    const char *statistic = "";

    for (unsigned i = 0; i < table->column_count; i++) {
        char name[64];

        snprintf(name, sizeof name, "%s.%s", table->name, table->columns[i].name);
        if (!strcmp(name, "stats.name"))
            statistic = row[i].text;
        else if (row[i].type == VALUE_INTEGER &&
                 !strcmp(strcmp(name, "stats.value") ? name : statistic, experiment->result))
            experiment->total += row[i].integer;
    }
}

static uint64_t run(struct experiment *experiment, enum replay_mode mode)
{
    struct error error;

    experiment->total = 0;
    harness_build(&experiment->harness, mode);
    if (!strcmp(experiment->result, "failures"))
        return machine_run(experiment->harness.machine, &experiment->harness.outcome, &error) !=
               STATUS_OK;
    harness_run(&experiment->harness);
    return strcmp(experiment->result, "elapsed") ? experiment->total
                                                 : experiment->harness.outcome.cycles;
}

static void try_change(const struct effect *effect, const char *key)
{
    struct experiment experiment = { .result = effect->result };
    struct harness *harness = &experiment.harness;
    enum replay_mode mode = strcmp(key, "sched.turn") ? MODE_TIMED : MODE_FUNCTIONAL;
    char op_class[32] = "", given[256] = "";
    FILE *settings = fmemopen(given, sizeof given, "w");
    struct error error;
    struct settings_origin origin;
    uint64_t before, after;

    sscanf(key, "op.%31[^.]", op_class);
    expand(settings, &(struct pattern){ .text = effect->given, .copies = 1 }, op_class);
    fclose(settings);
    given[strcspn(given, "\n")] = '\0';
    harness_open(harness, "jaguar");
    harness_set(harness, given);
    harness->sink.add_row = add_to_total;
    harness->options.events = events;
    harness->options.event_count = ARRAY_LEN(events);
    fprintf(harness->text, "repeat %u\n", effect->pattern.passes);
    expand(harness->text, &effect->pattern, op_class);
    fputs("end\n", harness->text);

    origin = (struct settings_origin){ harness->settings, harness->settings };
    harness->options.origin = &origin;
    before = run(&experiment, mode);
    assert_ok(setting_set(&harness->settings, key, strchr(effect->change, '=') + 1, &error), error);
    after = run(&experiment, mode);
    for (size_t i = 0; trace_notice(harness->trace, i); i++)
        ck_assert_msg(!strstr(trace_notice(harness->trace, i), "did nothing"), "%s",
                      trace_notice(harness->trace, i));
    harness_close(harness);
    ck_assert_msg(effect->direction == RISES ? after > before : after < before,
                  "%s, by %s: %s went from %" PRIu64 " to %" PRIu64, key, effect->change,
                  effect->result, before, after);
}

START_TEST(a_change_moves_its_result)
{
    unsigned tried = 0;

    for (size_t setting = 0; setting < SETTING_COUNT; setting++) {
        struct setting_text key = setting_key(setting);

        if (is_row_for(&effects[_i], key.text)) {
            try_change(&effects[_i], key.text);
            tried++;
        }
    }
    ck_assert_msg(tried, "%s names no setting", effects[_i].change);
}
END_TEST

START_TEST(every_setting_has_a_row)
{
    struct setting_text key = setting_key((size_t)_i);
    bool found = !strcmp(key.text, "profile.system_lines"); /* profile/programs.sh records for it */

    /* These act on instructions' bytes, and forms.c changes each. */
    found |= setting_needs((size_t)_i) & IF_FORMS || !strcmp(key.text, "core.forms");
    /* Only a plug-in gives these a second value, and plugins/prefetchers.sh loads one. */
    found |= !strcmp(key.text, "l1i.prefetcher") || !strcmp(key.text, "l3.prefetcher");
    for (size_t row = 0; row < ARRAY_LEN(effects); row++)
        found |= is_row_for(&effects[row], key.text);
    ck_assert_msg(found, "%s has no row in " __FILE__, key.text);
}
END_TEST

void add_tests(TCase *tests)
{
    add_row_tests(tests, a_change_moves_its_result, effects);
    tcase_add_loop_test(tests, every_setting_has_a_row, 0, SETTING_COUNT);
}

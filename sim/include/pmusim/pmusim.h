/*
 * libpmusim: the simulator as a library. Build with `pkg-config --cflags --libs pmusim`.
 * docs/library.md is the manual.
 *
 * No function prints or exits. Any number of machines may exist at once, and each may be used by
 * one thread at a time. Text and arrays that are passed in need last only for the call. A pointer
 * may be NULL only where that is said. Later versions may add values to the end of any enum.
 *
 * SPDX-License-Identifier: MIT
 */
#ifndef PMUSIM_PMUSIM_H
#define PMUSIM_PMUSIM_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* After anything but PMUSIM_OK, pmusim_error() says what happened. */
enum pmusim_status {
    PMUSIM_OK,
    PMUSIM_BAD_INPUT,   /* a wrong argument or trace, or a call out of order */
    PMUSIM_FAILED,      /* such as no memory, or a full disk */
    PMUSIM_FAULT,       /* the simulated hardware refused, as with a general-protection fault */
    PMUSIM_NOT_MODELLED /* this machine, mode or trace cannot give the value */
};

/* A machine, with its one run. */
struct pmusim;

/* Such as "0.1.0". */
const char *pmusim_version(void);

/* NULL when out of memory. */
struct pmusim *pmusim_new(void);

/* At any point of the run, but not from its interrupt handler. It stores nothing. Takes NULL. */
void pmusim_free(struct pmusim *self);

/* Why the last call that failed did so, until another fails. Takes pmusim_new()'s NULL too. */
const char *pmusim_error(const struct pmusim *self);

/* What the user should know of the traces and, once it is finished, the run. NULL past the last. */
const char *pmusim_notice(const struct pmusim *self, size_t index);

/* Setting up. These two must come before any feeding, running, registers or results. */

/*
 * An option of the command line, spelt as there: --plugin, --machine, --set, --event, --mode,
 * --seed,
 * --skip, --warmup, --limit, --region, --pin, --ideal, --interval, --name or --db.
 */
enum pmusim_status pmusim_option(struct pmusim *self, const char *name, const char *value);

/* Adds a process. If `format` is NULL, it is told from the content. */
enum pmusim_status pmusim_add_trace(struct pmusim *self, const char *path, const char *format);

/* Feeding. Each core runs what it is fed in order, as time passes. */

enum pmusim_instruction_flag {
    PMUSIM_LOAD = 1 << 0,
    PMUSIM_STORE = 1 << 1, /* with PMUSIM_LOAD: reads and then writes the same bytes */
    PMUSIM_PREFETCH = 1 << 2,
    PMUSIM_LOCK = 1 << 3,         /* with PMUSIM_LOAD and PMUSIM_STORE */
    PMUSIM_NON_TEMPORAL = 1 << 4, /* with PMUSIM_STORE or PMUSIM_PREFETCH */
    PMUSIM_TAKEN = 1 << 5         /* of a conditional branch; the others are always taken */
};

enum pmusim_branch {
    PMUSIM_NO_BRANCH,
    PMUSIM_CONDITIONAL,
    PMUSIM_JUMP,
    PMUSIM_INDIRECT,
    PMUSIM_CALL,
    PMUSIM_INDIRECT_CALL,
    PMUSIM_RETURN
};

/*
 * Start from all zeros, which is an integer operation that waits for nothing. Later versions may
 * add fields at the end, and zero will be their default too.
 */
struct pmusim_instruction {
    uint64_t pc;          /* 0: nothing is fetched */
    uint64_t address;     /* of the access */
    uint64_t target;      /* of a taken branch */
    const char *op_class; /* as in text traces, such as "mul"; NULL for their default */
    uint32_t flags;       /* enum pmusim_instruction_flag */
    uint16_t size;        /* of the access; 0 is 8 bytes, or 1 for a prefetch */
    uint8_t length;       /* of the instruction; 0 is 4 bytes */
    uint8_t branch;       /* enum pmusim_branch */
    /* Registers are 1 to 255, and 0 is none. They hold no values: they say what waits for what. */
    uint8_t address_registers[3], sources[3], destinations[2];
};

/* Takes all of them or none. `each_size` is sizeof(struct pmusim_instruction). */
enum pmusim_status pmusim_feed(struct pmusim *self, unsigned core,
                               const struct pmusim_instruction *instructions, size_t count,
                               size_t each_size);

/* These two feed the core a text trace's `gpu write` and `gpu exec`. */
enum pmusim_status pmusim_gpu_write(struct pmusim *self, unsigned core, uint32_t address,
                                    const uint32_t *dwords, size_t count);
enum pmusim_status pmusim_submit_batch(struct pmusim *self, unsigned core, uint32_t address);

/* Nothing more will be fed to this core, so the others need not wait for it. */
enum pmusim_status pmusim_end_feed(struct pmusim *self, unsigned core);

/* Running. Only these three let time pass. If a run fails, so does every later call. */

enum pmusim_stop {
    PMUSIM_TIME_IS_UP,
    PMUSIM_STARVED, /* a core wants its next instruction, and time waits for it */
    PMUSIM_IDLE     /* nothing is left to do */
};

/*
 * Runs for at most so many core cycles. Stopping changes no result. `why` and `starved_core` may
 * be NULL.
 */
enum pmusim_status pmusim_advance(struct pmusim *self, uint64_t cycles, enum pmusim_stop *why,
                                  unsigned *starved_core);

/* Runs until all is idle. A core that runs out empties its pipeline, and halts until fed. */
enum pmusim_status pmusim_drain(struct pmusim *self);

/* Runs to the end, checks the results, and stores them if there is a --db. Reads still work. */
enum pmusim_status pmusim_finish(struct pmusim *self);

/*
 * A memory that the caller simulates, in place of the DRAM controllers. <pmusim/tlm.h> does this
 * for SystemC. Times are picoseconds from the start of the part that is measured.
 */
struct pmusim_memory_request {
    uint64_t id, time;
    uint64_t address; /* physical, of a whole line */
    uint32_t size, is_write;
};

/* While setting up. No answer may come sooner than this after its request. */
enum pmusim_status pmusim_memory_attach(struct pmusim *self, uint64_t least_latency);

/*
 * Runs as far as it can, once every answer before `now` has been given. Step again after an answer,
 * and at `next`. If that is UINT64_MAX and all is answered, call pmusim_finish().
 */
enum pmusim_status pmusim_memory_step(struct pmusim *self, uint64_t now, uint64_t *next);

/* 0 when the step has left no more. No request's time is before that step's `now`. */
int pmusim_memory_take(struct pmusim *self, struct pmusim_memory_request *request);

/* The request is done at `time`, which may be in the future. */
enum pmusim_status pmusim_memory_answer(struct pmusim *self, uint64_t id, uint64_t time);

/* Registers and results. These act at once, as a debugger would, and take no time. */

/* A shared bank's register is that of the core's own L2 or northbridge. */
enum pmusim_status pmusim_read_msr(struct pmusim *self, unsigned core, uint32_t msr,
                                   uint64_t *value);
enum pmusim_status pmusim_write_msr(struct pmusim *self, unsigned core, uint32_t msr,
                                    uint64_t value);

/* ConfigureL2IPMCs: events 1 to 8, or 0 for none. Counter n is then MSR 0xc0010231 + 2n. */
enum pmusim_status pmusim_configure_l2i(struct pmusim *self, unsigned event0, unsigned event1,
                                        unsigned event2, unsigned event3);

/* From the graphics memory that pmusim_gpu_write() writes. */
enum pmusim_status pmusim_gpu_read(struct pmusim *self, uint32_t address, uint32_t *dword);

/* Its value so far in a unit such as "core0" or "l2.1", or in all of them if `unit` is NULL. */
enum pmusim_status pmusim_statistic(struct pmusim *self, const char *unit, const char *name,
                                    uint64_t *value);

/* Interrupts. */

/* The library owns it, and later versions may add fields at the end. */
struct pmusim_interrupt {
    unsigned core;
    uint32_t msr;   /* IbsFetchCtl, IbsOpCtl, or the counter that overflowed */
    uint64_t cycle; /* 0 in functional mode */
    uint64_t pc;    /* of the sample; 0 if it has none */
};

/*
 * It runs on the thread that is running the machine, and may make any call that lets no time pass.
 * If it leaves by longjmp() or an exception, the machine can run no further, but can be freed.
 */
typedef void pmusim_handler(struct pmusim *self, const struct pmusim_interrupt *interrupt,
                            void *context);

/* For what was programmed through registers; --event has a handler of its own. NULL removes it. */
void pmusim_on_interrupt(struct pmusim *self, pmusim_handler *handler, void *context);

#ifdef __cplusplus
}
#endif

#endif

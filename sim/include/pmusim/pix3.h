/*
 * For programs under `pmusim record` or `pmusim run`: named regions, recording on and off, and the
 * Xbox calls that program and read the performance counters. There is nothing to link. Outside
 * pmusim each call costs a few instructions, does nothing and gives E_ACCESS_DENIED or a count of
 * 0.
 *
 * SPDX-License-Identifier: MIT
 */
#ifndef PMUSIM_PIX3_H
#define PMUSIM_PIX3_H

#include <stdint.h>

#ifndef S_OK
typedef int32_t HRESULT;
#define S_OK ((HRESULT)0)
#endif
#ifndef E_INVALIDARG
#define E_INVALIDARG ((HRESULT)0x80070057)
#endif
#ifndef E_ACCESS_DENIED
#define E_ACCESS_DENIED ((HRESULT)0x80070005)
#endif
#ifndef SUCCEEDED
#define SUCCEEDED(result) ((HRESULT)(result) >= 0)
#define FAILED(result) ((HRESULT)(result) < 0)
#endif

/* Not for direct use. Compiled programs hold these numbers, so they never change. */
enum pmusim_request {
    PMUSIM_REQUEST_BEGIN_EVENT = 0x504d0000,
    PMUSIM_REQUEST_END_EVENT,
    PMUSIM_REQUEST_RECORDING,
    PMUSIM_REQUEST_PMCS,
    PMUSIM_REQUEST_NBPMCS,
    PMUSIM_REQUEST_L2IPMCS,
    PMUSIM_REQUEST_PMC_VALUE
};

/* Four rotations that add up to none, then an idle exchange: Valgrind's cue to call its tool. */
static __inline__ uint64_t pmusim_exchange(uint64_t answer, enum pmusim_request request, uint64_t a,
                                           uint64_t b, uint64_t c, uint64_t d)
{
    uint64_t words[6];

    words[0] = request;
    words[1] = a;
    words[2] = b;
    words[3] = c;
    words[4] = d;
    words[5] = 0;
#if defined(__x86_64__)
    __asm__ __volatile__(".byte 0x48,0xc1,0xc7,3, 0x48,0xc1,0xc7,13, 0x48,0xc1,0xc7,61\n\t"
                         ".byte 0x48,0xc1,0xc7,51, 0x48,0x87,0xdb"
                         : "+d"(answer)
                         : "a"(words)
                         : "cc", "memory");
#else
    (void)words;
#endif
    return answer;
}

static __inline__ HRESULT pmusim_ask(enum pmusim_request request, uint64_t a, uint64_t b,
                                     uint64_t c, uint64_t d)
{
    return (HRESULT)pmusim_exchange((uint32_t)E_ACCESS_DENIED, request, a, b, c, d);
}

/* Opens a region of this thread. Its name is `name` as written: later arguments are not used. */
static __inline__ HRESULT PIXBeginEvent(uint64_t color, const char *name, ...)
{
    (void)color;
    return pmusim_ask(PMUSIM_REQUEST_BEGIN_EVENT, (uintptr_t)name, 0, 0, 0);
}

/* Closes this thread's innermost region. */
static __inline__ HRESULT PIXEndEvent(void)
{
    return pmusim_ask(PMUSIM_REQUEST_END_EVENT, 0, 0, 0, 0);
}

/* These two act on every thread. `pmusim record --paused` starts with recording off. */
static __inline__ HRESULT PmusimRecordingOn(void)
{
    return pmusim_ask(PMUSIM_REQUEST_RECORDING, 1, 0, 0, 0);
}

static __inline__ HRESULT PmusimRecordingOff(void)
{
    return pmusim_ask(PMUSIM_REQUEST_RECORDING, 0, 0, 0, 0);
}

/* Core counters 0 to 3: events 1 to 30. In all three calls, 0 leaves a counter unused. */
static __inline__ HRESULT ConfigurePMCs(unsigned int eventIndex0, unsigned int eventIndex1,
                                        unsigned int eventIndex2, unsigned int eventIndex3)
{
    return pmusim_ask(PMUSIM_REQUEST_PMCS, eventIndex0, eventIndex1, eventIndex2, eventIndex3);
}

/* Northbridge counters 6 to 9: events 1 to 9. */
static __inline__ HRESULT ConfigureNBPMCs(unsigned int eventIndex6, unsigned int eventIndex7,
                                          unsigned int eventIndex8, unsigned int eventIndex9)
{
    return pmusim_ask(PMUSIM_REQUEST_NBPMCS, eventIndex6, eventIndex7, eventIndex8, eventIndex9);
}

/* Counters 10 to 13 of both L2 caches: events 1 to 8. */
static __inline__ HRESULT ConfigureL2IPMCs(unsigned int eventIndex10, unsigned int eventIndex11,
                                           unsigned int eventIndex12, unsigned int eventIndex13)
{
    return pmusim_ask(PMUSIM_REQUEST_L2IPMCS, eventIndex10, eventIndex11, eventIndex12,
                      eventIndex13);
}

/*
 * Counter 0 to 3 of this thread's core, 6 to 9 of the northbridge, or 10 to 13 of its L2. The value
 * is 0 unless the program is under `pmusim run` and has started no second thread.
 */
static __inline__ void GetPMCValue(uint32_t index, uint64_t *value)
{
    *value = pmusim_exchange(0, PMUSIM_REQUEST_PMC_VALUE, index, 0, 0, 0);
}

#endif

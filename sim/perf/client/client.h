/*
 * Turns system calls on perf events into calls on the model. It needs no C library, and is built
 * into both the recording tool and the library that perf preloads.
 */
#ifndef PMUSIM_PERF_CLIENT_CLIENT_H
#define PMUSIM_PERF_CLIENT_CLIENT_H

#include "perf/client/calls.h"

#include <stdbool.h>
#include <stddef.h>

/* Each client defines these. The first sends and closes `far_end`; false if nobody is listening. */
bool client_post(int far_end);
bool client_copy_in(void *bytes, uintptr_t address, size_t size);
bool client_copy_out(uintptr_t address, const void *bytes, size_t size);
void client_take_pace(uint64_t pace);

/* Until it is set, no descriptor is looked at. */
extern bool client_has_events;

/* 0 if it is no event's descriptor. */
uint64_t client_event_of(int fd);

/* True if it has made the system call in the kernel's place. Results are the kernel's. */
bool client_answer(long number, const uintptr_t *arguments, long *result);

/* For the arguments of mmap() on an event: a descriptor to map in its place, and then close. */
long client_open_ring(const uintptr_t *arguments);

/* A recvmsg() may have brought the process its first event. */
void client_after_message(uintptr_t address);

/* Takes the wake-ups that an event's descriptor holds. True if one was for its last overflow. */
bool client_take_wakeups(int fd);
/* Likewise, for those that a poll() has reported. */
void client_after_poll(uintptr_t entries, size_t count);

/* Posts a call, and gives its slip or an error. */
long client_send(struct perf_call *call);
/* Waits for the answer's result, and closes the slip. */
long client_await(long slip);

#endif

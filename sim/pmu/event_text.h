/* The spelling of one event: libpfm's p6::NAME:mask:c=2, or perf's cpu/event=0x2e/u and r0f2e. */
#ifndef PMUSIM_PMU_EVENT_TEXT_H
#define PMUSIM_PMU_EVENT_TEXT_H

#include "pmu/request.h"

/* Parses the text of one event, which is neither a list nor a group. */
enum status request_parse_event(struct requests *requests, const char *text, unsigned group,
                                struct error *error);

#endif

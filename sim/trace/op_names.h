/* How traces spell classes, kinds of branch and features. */
#ifndef PMUSIM_TRACE_OP_NAMES_H
#define PMUSIM_TRACE_OP_NAMES_H

#include "trace/trace.h"

enum { FEATURE_COUNT = 7 };

_Static_assert(TRACE_EVERYTHING == (1 << FEATURE_COUNT) - 1, "every feature needs a name");

struct feature_name {
    const char *name;
    const char *loss; /* what it means for a trace to lack it */
};

extern const char *const op_class_names[CLASS_COUNT];
extern const char *const branch_kind_names[BRANCH_RETURN];     /* from BRANCH_CONDITIONAL on */
extern const struct feature_name feature_names[FEATURE_COUNT]; /* by bit number */

#endif

/*
 * The engine of functional mode and of the phases before measuring: ops in program order through
 * the same TLBs, caches, protocol and predictor as the timed modes, with every message delivered at
 * once.
 */
#ifndef PMUSIM_FUNCTIONAL_FUNCTIONAL_H
#define PMUSIM_FUNCTIONAL_FUNCTIONAL_H

#include "core/engine.h"

extern const struct engine_type functional_engine;

/* Once the run is over: the observers have yet to hear how often most instructions ran. */
void functional_tell_observers(struct engine *engine);

#endif

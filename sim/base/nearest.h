/* Finds the name that a misspelt one was most likely meant to be. */
#ifndef PMUSIM_BASE_NEAREST_H
#define PMUSIM_BASE_NEAREST_H

struct nearest {
    const char *wanted;
    const char *best; /* NULL until a candidate is offered */
    unsigned distance;
};

/* Letter case is ignored, and the first of equally near candidates wins. */
void nearest_offer(struct nearest *nearest, const char *candidate);

#endif

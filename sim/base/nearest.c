#include "base/nearest.h"

#include "base/bits.h"

#include <ctype.h>
#include <string.h>

enum { LONGEST_COMPARED = 96 };

/* Edit distance, in which swapping two neighbouring letters is one edit. */
static unsigned distance(const char *a, const char *b)
{
    size_t a_length = strnlen(a, LONGEST_COMPARED), b_length = strnlen(b, LONGEST_COMPARED);
    uint8_t cost[LONGEST_COMPARED + 1][LONGEST_COMPARED + 1] = { { 0 } };

    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            uint64_t best = i + j;

            if (i && j) {
                bool differ = tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]);

                best = min_u64(cost[i - 1][j], cost[i][j - 1]) + 1;
                best = min_u64(best, cost[i - 1][j - 1] + differ);
            }
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = min_u64(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = (uint8_t)best;
        }
    }
    return cost[a_length][b_length];
}

void nearest_offer(struct nearest *nearest, const char *candidate)
{
    unsigned edits = distance(nearest->wanted, candidate);

    if (!nearest->best || edits < nearest->distance) {
        nearest->best = candidate;
        nearest->distance = edits;
    }
}

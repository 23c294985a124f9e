/* Searches a table of SLOTS lines by halves. Half of the branches are mispredicted at any size. */
#ifndef SLOTS
#define SLOTS 16
#endif

static volatile struct {
    int key, rest[15];
} table[SLOTS];

int main(void)
{
    unsigned random = 1, found = 0;

    for (int i = 0; i < SLOTS; i++)
        table[i].key = i;
    for (int search = 0; search < 5000; search++) {
        int at = 0, wanted = (int)((random = random * 1664525 + 1013904223) >> 8) % SLOTS;

        for (int step = SLOTS / 2; step; step /= 2)
            if (table[at + step].key <= wanted)
                found += (unsigned)table[at += step].rest[0];
    }
    return (int)found;
}

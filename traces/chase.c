/* Follows pointers in random order through some KiB of memory. Each load waits for the last. */
#include <pmusim/pix3.h>
#include <stdio.h>
#include <stdlib.h>

enum { LINE = 64, HOPS = 1000000, MOST_KIB = 1 << 20 };

struct node {
    _Alignas(LINE) struct node *next;
};

/* Sattolo's shuffle, which leaves one cycle through every node. */
static void link_at_random(struct node *nodes, size_t count)
{
    uint64_t random = 1;

    for (size_t i = 0; i < count; i++)
        nodes[i].next = &nodes[i];
    for (size_t i = count - 1; i > 0; i--) {
        struct node *other, *next = nodes[i].next;

        random = random * 6364136223846793005u + 1442695040888963407u;
        other = &nodes[(random >> 33) % i];
        nodes[i].next = other->next;
        other->next = next;
    }
}

__attribute__((noinline)) static const struct node *chase(const struct node *node)
{
    for (int i = 0; i < HOPS; i++)
        node = node->next;
    return node;
}

int main(int argc, char **argv)
{
    size_t kib = argc == 2 ? strtoul(argv[1], NULL, 10) : 0;
    struct node *nodes = kib && kib <= MOST_KIB ? aligned_alloc(LINE, kib * 1024) : NULL;
    const struct node *last;

    if (!nodes) {
        fputs("usage: chase KIB\n", stderr);
        return 2;
    }
    link_at_random(nodes, kib * 1024 / sizeof *nodes);

    PIXBeginEvent(0, "chase");
    last = chase(nodes);
    PIXEndEvent();
    printf("%td\n", last - nodes);
    free(nodes);
    return 0;
}

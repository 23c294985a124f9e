/* Branches that can and cannot be predicted, and ways to do without them. */
#include "pair.h"

enum { COUNT = 1 << 18, PROGRAM = 600, SHAPES = 1 << 17, TREE = 1 << 11, KEYS = 4096 };

static uint32_t *words, *others;
static uint8_t *text, classes[256];

static void make_words(void)
{
    words = random_words(COUNT, 256);
    others = zeros(COUNT * sizeof *others);
}

WAY(branchy)
{
    size_t kept = 0;

    for (size_t i = 0; i < COUNT; i++)
        if (words[i] < 64)
            others[kept++] = words[i];
    return kept;
}

WAY(branchless)
{
    size_t kept = 0;

    for (size_t i = 0; i < COUNT; i++) {
        uint32_t word = words[i];

        others[kept] = word;
        kept += word < 64;
    }
    return kept;
}

static inline void sort_into_others(size_t count, uint32_t bound)
{
    size_t seen[256] = { 0 }, at = 0;

    for (size_t i = 0; i < count; i++)
        seen[words[i]]++;
    for (uint32_t value = 0; value < bound; value++)
        while (seen[value]--)
            others[at++] = value;
}

static void make_sorted(void)
{
    make_words();
    sort_into_others(COUNT, 256);
}

static inline uint64_t sum_large(const uint32_t *from)
{
    uint64_t sum = 0;

    for (size_t i = 0; i < COUNT; i++)
        if (from[i] >= 128) {
            KEEP_BRANCH();
            sum += from[i];
        }
    return sum;
}

WAY(unsorted)
{
    return sum_large(words);
}

WAY(sorted)
{
    return sum_large(others);
}

/* clang-format off */
#define OPERATIONS(X) \
    X(0, a += b) X(1, b ^= a) X(2, a = a * 5 + 1) X(3, b += a >> 3) \
    X(4, a -= 77) X(5, b = b << 1 | 1) X(6, a ^= b >> 7)
/* clang-format on */
enum { HALT = 7 };

static void make_program(void)
{
    words = random_words(PROGRAM + 1, HALT);
    words[PROGRAM] = HALT;
}

WAY(switched)
{
    uint64_t a = 1, b = 2;

    REPEAT(100)
        for (const uint32_t *next = words; *next != HALT; next++)
            switch (*next) {
#define X(code, work) \
    case code:        \
        (work);       \
        break;
                OPERATIONS(X)
#undef X
            default:
                return 0;
            }
    return a + b;
}

WAY(threaded)
{
#define X(code, work) &&do_##code,
    static const void *const labels[] = { OPERATIONS(X) && halt };
#undef X
    uint64_t a = 1, b = 2;

    REPEAT(100) {
        const uint32_t *next = words;

        goto *labels[*next++];
#define X(code, work)   \
    do_##code : (work); \
    goto *labels[*next++];
        OPERATIONS(X)
#undef X
    halt:;
    }
    return a + b;
}

#define METHOD(name, result)                                      \
    __attribute__((noinline)) static uint64_t name(uint64_t size) \
    {                                                             \
        KEEP_BRANCH();                                            \
        return result;                                            \
    }
METHOD(square, (size * size))
METHOD(triangle, (size * size / 2))
METHOD(circle, (size * size * 3))
METHOD(segment, size)

static void make_shapes(void)
{
    words = random_words(SHAPES, 4);
    others = zeros(SHAPES * sizeof *others);
    sort_into_others(SHAPES, 4);
}

static inline uint64_t call_each(const uint32_t *types)
{
    static uint64_t (*const methods[])(uint64_t) = { square, triangle, circle, segment };
    uint64_t sum = 0;

    for (size_t i = 0; i < SHAPES; i++)
        sum += methods[types[i]](9);
    return sum;
}

WAY(mixed_types)
{
    return call_each(words);
}

WAY(grouped_types)
{
    return call_each(others);
}

static struct tree {
    struct tree *children[2];
    uint64_t key;
} * root;

static void make_tree(void)
{
    const uint32_t *keys = shuffled(TREE);
    struct tree *nodes = zeros(TREE * sizeof *nodes);

    for (size_t i = 0; i < TREE; i++) {
        struct tree **link = &root;

        while (*link)
            link = &(*link)->children[keys[i] > (*link)->key];
        nodes[i].key = keys[i];
        *link = &nodes[i];
    }
}

__attribute__((noinline)) static uint64_t sum_tree(const struct tree *node)
{
    uint64_t sum = node->key;

    if (node->children[0])
        sum += sum_tree(node->children[0]);
    if (node->children[1])
        sum += sum_tree(node->children[1]);
    HIDE(sum);
    return sum;
}

WAY(recursion)
{
    uint64_t sum = 0;

    REPEAT(20)
        sum += sum_tree(root);
    return sum;
}

WAY(own_stack)
{
    const struct tree *stack[128];
    uint64_t sum = 0;

    REPEAT(20) {
        stack[0] = root;
        for (size_t depth = 1; depth;) {
            const struct tree *node = stack[--depth];

            sum += node->key;
            if (node->children[1])
                stack[depth++] = node->children[1];
            if (node->children[0])
                stack[depth++] = node->children[0];
        }
    }
    return sum;
}

WAY(called)
{
    uint64_t sum = 0;

    for (size_t i = 0; i < COUNT; i++)
        sum += triangle(words[i]);
    return sum;
}

WAY(inlined)
{
    uint64_t sum = 0;

    for (size_t i = 0; i < COUNT; i++)
        sum += (uint64_t)words[i] * words[i] / 2;
    return sum;
}

static inline uint8_t class_of(uint8_t letter)
{
    if (letter >= 'a' && letter <= 'z')
        return 1;
    KEEP_BRANCH();
    if (letter == ' ' || letter == '\n')
        return 2;
    KEEP_BRANCH();
    if (letter >= 'A' && letter <= 'Z')
        return 3;
    KEEP_BRANCH();
    return letter >= '0' && letter <= '9' ? 4 : 5;
}

static void make_text(void)
{
    text = random_text(COUNT);
    for (int letter = 0; letter < 256; letter++)
        classes[letter] = class_of(letter);
}

WAY(comparisons)
{
    uint64_t sum = 0;

    for (size_t i = 0; i < COUNT; i++)
        sum += class_of(text[i]);
    return sum;
}

WAY(class_table)
{
    uint64_t sum = 0;

    for (size_t i = 0; i < COUNT; i++)
        sum += classes[text[i]];
    return sum;
}

static void make_keys(void)
{
    words = zeros(KEYS * sizeof *words);
    for (uint32_t i = 0; i < KEYS; i++)
        words[i] = 5 * i;
    others = random_words(COUNT / 16, 5 * KEYS);
}

WAY(jumps)
{
    uint64_t sum = 0;

    for (size_t i = 0; i < COUNT / 16; i++) {
        size_t rank = 0;

        for (size_t step = KEYS / 2; step; step /= 2)
            if (words[rank + step] <= others[i]) {
                KEEP_BRANCH();
                rank += step;
            }
        sum += rank;
    }
    return sum;
}

WAY(conditional_moves)
{
    uint64_t sum = 0;

    for (size_t i = 0; i < COUNT / 16; i++) {
        size_t rank = 0;

        for (size_t step = KEYS / 2; step; step /= 2)
            rank = words[rank + step] <= others[i] ? rank + step : rank;
        sum += rank;
    }
    return sum;
}

const struct pair branch_pairs[] = {
    PAIR("filter", make_words, branchy, branchless),
    PAIR("threshold", make_sorted, unsorted, sorted),
    PAIR("interpreter", make_program, switched, threaded),
    PAIR("virtual-calls", make_shapes, mixed_types, grouped_types),
    PAIR("tree-walk", make_tree, recursion, own_stack),
    PAIR("inlining", make_words, called, inlined),
    PAIR("classify", make_text, comparisons, class_table),
    PAIR("binary-search", make_keys, jumps, conditional_moves),
    { 0 },
};

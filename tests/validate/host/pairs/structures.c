/* Data structures made smaller, flatter or closer together. */
#include "pair.h"

#include <stdlib.h>
#include <string.h>

enum { ORDERS = 1 << 14, PRICES = 1 << 13, PURCHASES = 1 << 16, SIDE = 64, MOVES = 1 << 12 };
enum { VERTICES = 1 << 15, EDGES = 4 * VERTICES, LETTERS = 320, CODES = 2048 };
enum { SLOTS = 1 << 15, NAMES = SLOTS * 3 / 4, NAME_BYTES = 32, SEARCHES = 10000 };
enum { FILTER_BITS = 1 << 24, LINE_BITS = 512, PROBES = 4, KEYS = 1 << 15 };

static uint32_t *words, *others;

static struct loose_order {
    bool is_open;
    uint64_t price;
    uint16_t quantity;
    uint64_t customer;
    uint32_t day;
} * loose_orders;

static struct tight_order {
    uint64_t price, customer;
    uint32_t day;
    uint16_t quantity;
    bool is_open;
} * tight_orders;

static void make_orders(void)
{
    loose_orders = zeros(ORDERS * sizeof *loose_orders);
    tight_orders = zeros(ORDERS * sizeof *tight_orders);
    for (size_t i = 0; i < ORDERS; i++) {
        loose_orders[i].price = tight_orders[i].price = random_below(10000);
        loose_orders[i].quantity = tight_orders[i].quantity = random_below(100);
    }
}

WAY(with_holes)
{
    uint64_t sum = 0;

    REPEAT(8)
        for (size_t i = 0; i < ORDERS; i++)
            sum += loose_orders[i].price * loose_orders[i].quantity;
    return sum;
}

WAY(largest_first)
{
    uint64_t sum = 0;

    REPEAT(8)
        for (size_t i = 0; i < ORDERS; i++)
            sum += tight_orders[i].price * tight_orders[i].quantity;
    return sum;
}

static uint64_t *wide_prices;
static uint16_t *narrow_prices;

static void make_prices(void)
{
    words = random_words(PURCHASES, PRICES);
    wide_prices = zeros(PRICES * sizeof *wide_prices);
    narrow_prices = zeros(PRICES * sizeof *narrow_prices);
    for (size_t i = 0; i < PRICES; i++)
        wide_prices[i] = narrow_prices[i] = random_below(10000);
}

WAY(eight_bytes)
{
    uint64_t sum = 0;

    REPEAT(2)
        for (size_t i = 0; i < PURCHASES; i++)
            sum += wide_prices[words[i]];
    return sum;
}

WAY(two_bytes)
{
    uint64_t sum = 0;

    REPEAT(2)
        for (size_t i = 0; i < PURCHASES; i++)
            sum += narrow_prices[words[i]];
    return sum;
}

/* An automaton's table: a row for each state, and a column for each input. */
static uint32_t **rows;

static void make_automaton(void)
{
    words = random_words((size_t)SIDE * SIDE, SIDE);
    others = random_words(MOVES, SIDE);
    rows = zeros(SIDE * sizeof *rows);
    for (size_t y = 0; y < SIDE; y++) {
        rows[y] = malloc(SIDE * sizeof *words);
        if (!rows[y])
            abort();
        memcpy(rows[y], words + y * SIDE, SIDE * sizeof *words);
    }
}

WAY(row_pointers)
{
    uint64_t state = 0, sum = 0;

    REPEAT(10)
        for (size_t i = 0; i < MOVES; i++)
            sum += state = rows[state][others[i]];
    return sum;
}

WAY(one_block)
{
    uint64_t state = 0, sum = 0;

    REPEAT(10)
        for (size_t i = 0; i < MOVES; i++)
            sum += state = words[state * SIDE + others[i]];
    return sum;
}

static struct edge {
    struct edge *next;
    uint32_t target;
} * *first_edges;
static uint32_t *offsets, *targets;

static void make_graph(void)
{
    struct edge *edges = zeros(EDGES * sizeof *edges);

    first_edges = zeros(VERTICES * sizeof(struct edge *));
    offsets = zeros((VERTICES + 1) * sizeof *offsets);
    targets = zeros(EDGES * sizeof *targets);
    words = zeros(VERTICES * sizeof *words);
    others = zeros(VERTICES * sizeof *others);
    for (size_t i = 0; i < EDGES; i++) {
        const uint32_t source = random_below(VERTICES);

        edges[i] = (struct edge){ first_edges[source], random_below(VERTICES) };
        first_edges[source] = &edges[i];
    }
    for (uint32_t vertex = 0, count = 0; vertex < VERTICES; vertex++) {
        for (const struct edge *edge = first_edges[vertex]; edge; edge = edge->next)
            targets[count++] = edge->target;
        offsets[vertex + 1] = count;
    }
}

static inline uint64_t search_by_breadth(bool is_packed)
{
    uint32_t *depths = memset(words, 0, VERTICES * sizeof *words), *queue = others;
    uint64_t sum = 0;

    queue[0] = targets[0];
    depths[queue[0]] = 1;
    for (size_t head = 0, tail = 1; head < tail; head++) {
        const uint32_t vertex = queue[head], depth = depths[vertex];

        sum += depth;
        if (is_packed) {
            for (size_t at = offsets[vertex], end = offsets[vertex + 1]; at < end; at++)
                if (!depths[targets[at]])
                    depths[queue[tail++] = targets[at]] = depth + 1;
        } else {
            for (const struct edge *edge = first_edges[vertex]; edge; edge = edge->next)
                if (!depths[edge->target])
                    depths[queue[tail++] = edge->target] = depth + 1;
        }
    }
    return sum;
}

WAY(edge_lists)
{
    return search_by_breadth(false);
}

WAY(packed_edges)
{
    return search_by_breadth(true);
}

static uint8_t *text;

static void make_texts(void)
{
    text = random_text((size_t)2 * LETTERS);
    words = zeros(sizeof *words * (LETTERS + 1) * (LETTERS + 1));
}

static inline uint32_t least(uint32_t a, uint32_t b)
{
    return a < b ? a : b;
}

static inline uint64_t edit_distance(size_t row_mask)
{
    uint32_t *above = words;

    for (uint32_t x = 0; x <= LETTERS; x++)
        above[x] = x;
    for (uint32_t y = 1; y <= LETTERS; y++) {
        uint32_t *row = words + (y & row_mask) * (LETTERS + 1);
        const uint8_t letter = text[LETTERS + y - 1];

        row[0] = y;
        for (size_t x = 1; x <= LETTERS; x++)
            row[x] = least(least(above[x], row[x - 1]) + 1, above[x - 1] + (text[x - 1] != letter));
        above = row;
    }
    return above[LETTERS];
}

WAY(whole_table)
{
    return edit_distance(SIZE_MAX);
}

WAY(two_rows)
{
    return edit_distance(1);
}

static struct slot {
    const char *name;
    uint32_t hash, value;
} * slots;
static char (*wanted)[NAME_BYTES];

static inline uint32_t hash_of(const char *name)
{
    uint64_t start;

    memcpy(&start, name, sizeof start);
    return start * UINT64_C(0x9e3779b97f4a7c15) >> 32;
}

/* Half of the names that are wanted are in the table. */
static void make_names(void)
{
    char(*names)[NAME_BYTES] = (void *)random_text((size_t)2 * NAMES * NAME_BYTES);

    slots = zeros(SLOTS * sizeof *slots);
    wanted = zeros(SEARCHES * sizeof *wanted);
    for (size_t i = 0; i < (size_t)2 * NAMES; i++)
        names[i][8 + random_below(NAME_BYTES - 8)] = 0;
    for (uint32_t i = 0; i < NAMES; i++) {
        size_t at = hash_of(names[i]) % SLOTS;

        while (slots[at].name)
            at = (at + 1) % SLOTS;
        slots[at] = (struct slot){ names[i], hash_of(names[i]), i };
    }
    for (size_t i = 0; i < SEARCHES; i++)
        memcpy(wanted[i], names[random_below(2 * NAMES)], NAME_BYTES);
}

static inline uint64_t find_names(bool uses_hashes)
{
    uint64_t sum = 0;

    for (size_t i = 0; i < SEARCHES; i++) {
        const uint32_t hash = hash_of(wanted[i]);

        for (size_t at = hash % SLOTS; slots[at].name; at = (at + 1) % SLOTS)
            if ((!uses_hashes || slots[at].hash == hash) && !strcmp(slots[at].name, wanted[i])) {
                sum += slots[at].value;
                break;
            }
    }
    return sum;
}

WAY(names_alone)
{
    return find_names(false);
}

WAY(hashes_beside)
{
    return find_names(true);
}

static struct writer {
    uint8_t *next;
    uint64_t last;
} * writer;

static void make_writer(void)
{
    words = random_words(CODES, 1 << 16);
    text = zeros((size_t)2 * CODES);
    writer = zeros(sizeof *writer);
}

/* For all that the compiler knows, a store of a byte may change the writer. */
static inline void put_differences(struct writer *to, const uint32_t *codes)
{
    for (size_t i = 0; i < CODES; i++) {
        const uint64_t code = codes[i], difference = code - to->last;

        to->last = code;
        *to->next++ = difference;
        *to->next++ = difference >> 8;
    }
}

WAY(through_a_pointer)
{
    REPEAT(20) {
        writer->next = text;
        put_differences(writer, words);
    }
    return text[98] << 8 | text[99];
}

WAY(local_copy)
{
    REPEAT(20) {
        struct writer local = { text, writer->last };

        put_differences(&local, words);
        *writer = local;
    }
    return text[98] << 8 | text[99];
}

static void make_filter(void)
{
    words = zeros(FILTER_BITS / 8);
    others = random_words(KEYS, UINT32_MAX);
}

/* Adds every key to a Bloom filter, and then looks for it. Its bits lie within one span. */
static inline uint64_t add_and_find(uint32_t span)
{
    uint64_t found = 0;

#pragma GCC unroll 2
    for (int is_finding = 0; is_finding < 2; is_finding++)
        for (size_t i = 0; i < KEYS; i++) {
            const uint64_t hash = others[i] * UINT64_C(0x9e3779b97f4a7c15);
            const uint32_t start = hash >> 40, step = hash >> 16 | 1;
            uint32_t all = 1;

#pragma GCC unroll 4
            for (uint32_t probe = 0; probe < PROBES; probe++) {
                const uint32_t bit = start / span * span + (start + probe * step) % span;

                if (is_finding)
                    all &= words[bit / 32] >> bit % 32;
                else
                    words[bit / 32] |= 1u << bit % 32;
            }
            found += is_finding & all;
        }
    return found;
}

WAY(bits_anywhere)
{
    return add_and_find(FILTER_BITS);
}

WAY(bits_in_a_line)
{
    return add_and_find(LINE_BITS);
}

const struct pair structure_pairs[] = {
    PAIR("field-order", make_orders, with_holes, largest_first),
    PAIR("narrow-table", make_prices, eight_bytes, two_bytes),
    PAIR("flat-table", make_automaton, row_pointers, one_block),
    PAIR("graph", make_graph, edge_lists, packed_edges),
    PAIR("edit-distance", make_texts, whole_table, two_rows),
    PAIR("stored-hashes", make_names, names_alone, hashes_beside),
    PAIR("aliasing", make_writer, through_a_pointer, local_copy),
    PAIR("bloom-filter", make_filter, bits_anywhere, bits_in_a_line),
    { 0 },
};

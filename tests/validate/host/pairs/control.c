/* Tests that are hoisted, reordered or turned into data. */
#include "pair.h"

#include <string.h>

enum { SMALL = 2048, COUNT = 1 << 16, LETTERS = 1 << 17, SIDE = 128, PITCH = SIDE + 2 };

static uint32_t *words, *others, *results;

static void make_small(void)
{
    words = random_words(SMALL, 1000);
    others = random_words(SMALL, 1000);
    results = zeros(SMALL * sizeof *results);
}

static inline void convert(bool is_scaled, bool is_biased)
{
    for (size_t i = 0; i < SMALL; i++) {
        uint32_t value = words[i];

        if (is_scaled) {
            KEEP_BRANCH();
            value *= 5;
        }
        if (is_biased) {
            KEEP_BRANCH();
            value += others[i];
        }
        results[i] = value;
    }
}

WAY(tests_inside)
{
    REPEAT(40) {
        bool is_scaled = true, is_biased = false;

        HIDE(is_scaled);
        HIDE(is_biased);
        convert(is_scaled, is_biased);
    }
    return results[99];
}

WAY(tests_outside)
{
    REPEAT(40)
        convert(true, false);
    return results[99];
}

WAY(rolled)
{
    REPEAT(50)
        for (size_t i = 0; i < SMALL; i++)
            results[i] = words[i] + others[i];
    return results[99];
}

WAY(unrolled)
{
    REPEAT(50) {
#pragma GCC unroll 8
        for (size_t i = 0; i < SMALL; i++)
            results[i] = words[i] + others[i];
    }
    return results[99];
}

static void make_columns(void)
{
    words = random_words(COUNT, 100);
    others = random_words(COUNT, 100);
    results = zeros(COUNT * sizeof *results);
}

static inline uint64_t select_rows(const uint32_t *first, uint32_t first_bound,
                                   const uint32_t *second, uint32_t second_bound)
{
    uint64_t sum = 0;

    for (size_t i = 0; i < COUNT; i++)
        if (first[i] < first_bound) {
            KEEP_BRANCH();
            if (second[i] < second_bound) {
                KEEP_BRANCH();
                sum += i;
            }
        }
    return sum;
}

WAY(common_first)
{
    return select_rows(words, 70, others, 5);
}

WAY(rare_first)
{
    return select_rows(others, 5, words, 70);
}

enum state { BETWEEN, WORD, NUMBER, STATES };

static uint8_t *text, next_states[STATES][256];

static inline enum state next_state(enum state state, uint8_t letter)
{
    const bool is_letter = (uint8_t)((letter | 32) - 'a') < 26;
    const bool is_digit = (uint8_t)(letter - '0') < 10;

    switch (state) {
    case WORD:
        return is_letter || is_digit ? WORD : BETWEEN;
    case NUMBER:
        if (letter == '.')
            return NUMBER;
        break;
    default:
        break;
    }
    if (is_letter)
        return WORD;
    KEEP_BRANCH();
    return is_digit ? NUMBER : BETWEEN;
}

static void make_lexer(void)
{
    text = random_text(LETTERS);
    for (enum state state = BETWEEN; state < STATES; state++)
        for (int letter = 0; letter < 256; letter++)
            next_states[state][letter] = next_state(state, letter);
}

static inline uint64_t count_tokens(bool uses_table)
{
    enum state state = BETWEEN;
    uint64_t changes = 0;

    for (size_t i = 0; i < LETTERS; i++) {
        enum state next = uses_table ? next_states[state][text[i]] : next_state(state, text[i]);

        changes += next != state;
        state = next;
    }
    return changes;
}

WAY(state_switch)
{
    return count_tokens(false);
}

WAY(state_table)
{
    return count_tokens(true);
}

enum { PIVOT = 50 };

WAY(from_both_ends)
{
    uint32_t *keys = memcpy(results, words, COUNT * sizeof *words);
    size_t low = 0, high = COUNT;

    for (;;) {
        uint32_t key;

        while (low < high && keys[low] < PIVOT)
            low++;
        while (low < high && keys[high - 1] >= PIVOT)
            high--;
        if (low == high)
            return low;
        key = keys[low];
        keys[low++] = keys[--high];
        keys[high] = key;
    }
}

WAY(always_swap)
{
    uint32_t *keys = memcpy(results, words, COUNT * sizeof *words);
    size_t low = 0;

    for (size_t i = 0; i < COUNT; i++) {
        const uint32_t key = keys[i];

        keys[i] = keys[low];
        keys[low] = key;
        low += key < PIVOT;
    }
    return low;
}

/* A board of the game of Life, with a border of dead cells. */
static void make_board(void)
{
    words = zeros(sizeof *words * PITCH * PITCH);
    results = zeros(sizeof *results * SIDE * SIDE);
    for (size_t y = 1; y <= SIDE; y++)
        for (size_t x = 1; x <= SIDE; x++)
            words[y * PITCH + x] = random_below(3) == 0;
}

static inline uint64_t next_generation(bool checks_edges)
{
    const uint32_t *cells = words + PITCH + 1;
    uint64_t alive = 0;

    for (ptrdiff_t y = 0; y < SIDE; y++)
        for (ptrdiff_t x = 0; x < SIDE; x++) {
            uint32_t near = 0;

#pragma GCC unroll 9
            for (int i = 0; i < 9; i++) {
                const ptrdiff_t row = y + i / 3 - 1, column = x + i % 3 - 1;

                if (i != 4 && (!checks_edges || ((size_t)row < SIDE && (size_t)column < SIDE)))
                    near += cells[row * PITCH + column];
            }
            alive += results[y * SIDE + x] = (near | cells[y * PITCH + x]) == 3;
        }
    return alive;
}

WAY(edge_checks)
{
    return next_generation(true);
}

WAY(dead_border)
{
    return next_generation(false);
}

const struct pair control_pairs[] = {
    PAIR("unswitching", make_small, tests_inside, tests_outside),
    PAIR("unrolling", make_small, rolled, unrolled),
    PAIR("test-order", make_columns, common_first, rare_first),
    PAIR("lexer", make_lexer, state_switch, state_table),
    PAIR("partition", make_columns, from_both_ends, always_swap),
    PAIR("life", make_board, edge_checks, dead_border),
    { 0 },
};

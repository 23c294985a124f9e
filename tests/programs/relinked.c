/*
 * A benchmark whose speed depends on where it is linked. It is compiled once for each PART, so that
 * the parts can be linked in any order. Nothing calls the function that UNUSED gives so many bytes.
 */
#include <stdlib.h>

#ifndef PASSES
#define PASSES 3000
#endif

#define TEXT(number) #number
#define PADDING(number) __asm__ volatile(".fill " TEXT(number) ", 1, 0x90")

extern unsigned char bytes[4096];
extern int table[1024];
unsigned mix(unsigned sum);
unsigned count_odd(unsigned from);
int look_up(unsigned key);

#ifdef UNUSED
__attribute__((used)) static char unused_data[UNUSED];

__attribute__((used)) static void unused(void)
{
    PADDING(UNUSED);
}
#endif

#if PART == 0
int main(void)
{
    unsigned sum = 1;

    for (int pass = 0; pass < PASSES; pass++)
        sum += (unsigned)look_up(mix(sum)) + count_odd(sum % 4000) + (unsigned)rand() % 2;
    return sum == 0;
}
#elif PART == 1
unsigned char bytes[4096];

unsigned mix(unsigned sum)
{
    for (int i = 0; i < 24; i++)
        sum += bytes[i] + (unsigned)i;
    return sum;
}
#elif PART == 2
unsigned count_odd(unsigned from)
{
    unsigned count = 0;

    for (unsigned i = from; i < from + 20; i++)
        count += (bytes[i] ^ i) & 1;
    return count;
}
#else
int table[1024];

#ifdef ALIGNED
__attribute__((aligned(ALIGNED)))
#endif
int look_up(unsigned key)
{
    for (unsigned i = 0; i < 8; i++)
        table[(key + i * 65) % 1024]++;
    return table[key % 1024] & 1;
}
#endif

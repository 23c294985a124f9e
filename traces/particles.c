/*
 * Moves particles that are stored as an array of structs, or as a struct of arrays. The loop needs
 * 8 of each particle's 64 bytes, so the first layout brings in eight times as many lines.
 */
#include <pmusim/pix3.h>
#include <stdio.h>
#include <string.h>

enum { COUNT = 1 << 16, STEPS = 8, OTHER_FIELDS = 14 };

static _Alignas(64) struct {
    float position, speed, others[OTHER_FIELDS];
} structs[COUNT];

static _Alignas(64) struct {
    float position[COUNT], speed[COUNT], others[OTHER_FIELDS][COUNT];
} arrays;

__attribute__((noinline)) static void move_structs(void)
{
    for (int i = 0; i < COUNT; i++)
        structs[i].position += structs[i].speed;
}

__attribute__((noinline)) static void move_arrays(void)
{
    for (int i = 0; i < COUNT; i++)
        arrays.position[i] += arrays.speed[i];
}

int main(int argc, char **argv)
{
    if (argc != 2 || (strcmp(argv[1], "structs") != 0 && strcmp(argv[1], "arrays") != 0)) {
        fputs("usage: particles structs|arrays\n", stderr);
        return 2;
    }
    for (int i = 0; i < COUNT; i++)
        structs[i].speed = arrays.speed[i] = (float)i;

    PIXBeginEvent(0, "move");
    for (int step = 0; step < STEPS; step++) {
        if (argv[1][0] == 's')
            move_structs();
        else
            move_arrays();
    }
    PIXEndEvent();
    printf("%.0f\n", structs[COUNT - 1].position + arrays.position[COUNT - 1]);
    return 0;
}

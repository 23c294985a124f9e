/* Sums a matrix along its rows or down its columns. Only the order of the loads differs. */
#include <pmusim/pix3.h>
#include <stdio.h>
#include <string.h>

enum { SIZE = 1024 };

static double matrix[SIZE][SIZE];

__attribute__((noinline)) static double sum_by_row(void)
{
    double sum = 0;

    for (int row = 0; row < SIZE; row++)
        for (int column = 0; column < SIZE; column++)
            sum += matrix[row][column];
    return sum;
}

__attribute__((noinline)) static double sum_by_column(void)
{
    double sum = 0;

    for (int column = 0; column < SIZE; column++)
        for (int row = 0; row < SIZE; row++)
            sum += matrix[row][column];
    return sum;
}

int main(int argc, char **argv)
{
    double sum;

    if (argc != 2 || (strcmp(argv[1], "row") != 0 && strcmp(argv[1], "column") != 0)) {
        fputs("usage: matrix row|column\n", stderr);
        return 2;
    }
    for (int row = 0; row < SIZE; row++)
        for (int column = 0; column < SIZE; column++)
            matrix[row][column] = row + column;

    PIXBeginEvent(0, "sum");
    sum = argv[1][0] == 'r' ? sum_by_row() : sum_by_column();
    PIXEndEvent();
    printf("%.0f\n", sum);
    return 0;
}

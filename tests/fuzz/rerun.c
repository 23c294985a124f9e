/* Stands in for libFuzzer's main() in an ordinary build: gives the target each file once. */
#include "fuzz.h"

#include <stdio.h>

int main(int count, char **paths)
{
    static uint8_t data[1 << 20];

    for (int i = 1; i < count; i++) {
        FILE *file = fopen(paths[i], "rb");
        size_t size;

        if (!file) {
            perror(paths[i]);
            return 1;
        }
        size = fread(data, 1, sizeof data, file);
        fclose(file);
        fprintf(stderr, "%s\n", paths[i]);
        LLVMFuzzerTestOneInput(data, size);
    }
    return 0;
}

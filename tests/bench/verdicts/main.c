/* Makes a program of the function WORK in work.c: program POINT SIZE ELEMENTS. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

void WORK(int point, int size, const float *a, const float *b, float *c);

static double now_ms(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e3 + (double)time.tv_nsec / 1e6;
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;
    int point = (int)strtol(argv[1], NULL, 10), size = (int)strtol(argv[2], NULL, 10);
    size_t elements = strtoul(argv[3], NULL, 10);
    float *arrays = malloc(3 * elements * sizeof(float));
    if (!arrays)
        return 1;
    for (size_t i = 0; i < 3 * elements; i++)
        arrays[i] = 0.5F;
    /* The compiler must not see through the call. */
    __typeof__(WORK) *volatile work = WORK;
    double start = now_ms();
    work(point, size, arrays, arrays + elements, arrays + 2 * elements);
    printf("Time: %f ms\n", now_ms() - start);
    free(arrays);
    return 0;
}

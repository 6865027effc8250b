/* Prepares a matrix in many stages, then times its transposition and checks the answer. */
#include <stdio.h>
#include <time.h>

enum { SIZE = 512, COUNT = SIZE * SIZE, ROUNDS = 10 };

void transpose(float *to, const float *from, int size);

static float from[COUNT], to[COUNT];

static double now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

int main(void)
{
    for (int i = 0; i < COUNT; i++)
        from[i] = i;
#define STAGE(n)                                                                                   \
    void stage##n(float *values, size_t count);                                                    \
    stage##n(from, SIZE);
#if __has_include("stages.h") /* CMake writes it. */
#include "stages.h"
#endif

    transpose(to, from, SIZE);
    double start = now_ms();
    for (int round = 0; round < ROUNDS; round++)
        transpose(to, from, SIZE);
    double time = (now_ms() - start) / ROUNDS;

    for (int i = 0; i < COUNT; i++) {
        if (to[i % SIZE * SIZE + i / SIZE] != from[i]) {
            fputs("wrong answer\n", stderr);
            return 1;
        }
    }
    printf("Time: %f ms\n", time);
    return 0;
}

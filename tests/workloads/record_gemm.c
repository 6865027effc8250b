/* Times one config of the example GEMM on every shape of gemm_cpu.csv.gz. A time is the least of
 * several rounds in the thread's CPU time, so that other work on the machine adds little to it. */
#define main example_main
#include "../../examples/gemm/gemm.c" /* NOLINT(bugprone-suspicious-include) */
#undef main

static const size_t ms[] = {1, 3, 8, 20, 48, 128}, ns[] = {12, 32, 80, 144, 256}, ks[] = {24, 160};
enum { SHAPES = 6 * 5 * 2, ROUNDS = 7 };

static double cpu_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static double time_batch(Problem *problem)
{
    void (*volatile function)(void *) = multiply;
    size_t work = problem->c.rows * problem->c.columns * problem->a.columns;
    size_t calls = 1 + 200000 / (work + 10000);
    double start = cpu_ms();
    for (size_t i = 0; i < calls; i++)
        function(problem);
    return (cpu_ms() - start) / (double)calls;
}

int main(int argc, char **argv)
{
    KBench *bench = kbench_start(argc, argv);
    Problem problems[SHAPES];
    double least[SHAPES];
    for (size_t i = 0; i < SHAPES; i++) {
        size_t m = ms[i / 10], n = ns[i / 2 % 5], k = ks[i % 2];
        problems[i] = (Problem){random_matrix(m, k), random_matrix(k, n), random_matrix(m, n)};
        least[i] = DBL_MAX;
    }
    for (size_t i = 0; i < (size_t)SHAPES * ROUNDS; i++) {
        double time = time_batch(&problems[i % SHAPES]);
        least[i % SHAPES] = time < least[i % SHAPES] ? time : least[i % SHAPES];
    }
    for (size_t i = 0; i < SHAPES; i++) {
        char id[64];
        check(&problems[i]);
        snprintf(id, sizeof id, "%zux%zux%zu", ms[i / 10], ns[i / 2 % 5], ks[i % 2]);
        kbench_input(bench, id);
        kbench_report(bench, "gemm", &least[i], 1);
    }
    return kbench_finish(bench);
}

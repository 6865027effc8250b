/* The work that bench_verdicts.py compares. Each function takes about a millisecond.
 *
 * The file that includes this one defines PERCENT(point), the work to do at a point, from 100 to
 * 110. It also defines BUILD, a text that makes its binary differ from the others'. */
const char build[] = BUILD;

enum { SIDE = 64 };

/* Multiplies `rows` rows by a matrix. All of the data fits in the first two caches. */
void compute(int point, int rows, const float *restrict a, const float *restrict b,
             float *restrict c)
{
    int count = rows / 110 * PERCENT(point);
    for (int row = 0; row < count; row++) {
        int i = row % SIDE;
        for (int j = 0; j < SIDE; j++)
            c[i * SIDE + j] = 0;
        for (int k = 0; k < SIDE; k++) {
            for (int j = 0; j < SIDE; j++)
                c[i * SIDE + j] += a[i * SIDE + k] * b[k * SIDE + j];
        }
    }
}

/* STREAM's triad, six times over 6 MB. */
void memory(int point, int size, const float *restrict a, const float *restrict b,
            float *restrict c)
{
    int count = size / 110 * PERCENT(point);
    for (int pass = 0; pass < 6; pass++) {
        for (int i = 0; i < count; i++)
            c[i] = a[i] + 3 * b[i];
        __asm__ volatile("" ::: "memory");
    }
}

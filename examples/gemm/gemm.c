/* C = A * B in single precision, row-major, blocked for the cache.
 *
 * kbench passes the spec's plain parameters as defines and its $ ones as arguments. By hand:
 *
 *     cc -O3 -DBM=64 -DBN=64 -DBK=64 -DROWS=4 gemm.c -o gemm && ./gemm --M=256
 */
#include <kbench.h>

#ifndef BM
#define BM 64 /* rows of C in a tile */
#endif
#ifndef BN
#define BN 64 /* columns of C in a tile */
#endif
#ifndef BK
#define BK 64 /* depth of a tile */
#endif
#ifndef ROWS
#define ROWS 4 /* rows of C that share each load of B */
#endif

/* As a GPU kernel's tiles must fit in shared memory, these must fit in a scratchpad. The largest
 * configs in gemm.yaml do not, which shows what kbench does with points that fail. */
#define SCRATCHPAD_BYTES (96 * 1024)

typedef struct {
    float a[BM][BK];
    float b[BK][BN];
    float c[BM][BN];
} Tiles;

_Static_assert(sizeof(Tiles) <= SCRATCHPAD_BYTES, "the tiles do not fit in the scratchpad");
_Static_assert(BM % ROWS == 0, "ROWS must divide BM");

typedef struct {
    size_t rows, columns;
    float *data;
} Matrix;

typedef struct {
    Matrix a, b, c;
} Problem;

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* Copies the tile at (top, left). Zeros stand for what is past the matrix's edge. */
static void load(float *tile, size_t height, size_t width, const Matrix *from, size_t top,
                 size_t left)
{
    size_t rows = smaller(height, from->rows - top), columns = smaller(width, from->columns - left);
    if (rows < height || columns < width)
        memset(tile, 0, height * width * sizeof(float));
    for (size_t i = 0; i < rows; i++)
        memcpy(tile + i * width, from->data + (top + i) * from->columns + left,
               columns * sizeof(float));
}

static void store(const Tiles *tiles, Matrix *to, size_t top, size_t left)
{
    size_t rows = smaller(BM, to->rows - top), columns = smaller(BN, to->columns - left);
    for (size_t i = 0; i < rows; i++)
        memcpy(to->data + (top + i) * to->columns + left, tiles->c[i], columns * sizeof(float));
}

static void multiply_tiles(Tiles *tiles)
{
    for (size_t i = 0; i < BM; i += ROWS)
        for (size_t k = 0; k < BK; k++)
            for (size_t j = 0; j < BN; j++)
                for (size_t row = i; row < i + ROWS; row++)
                    tiles->c[row][j] += tiles->a[row][k] * tiles->b[k][j];
}

static void multiply(void *context)
{
    static _Alignas(64) Tiles tiles;
    Problem *problem = context;
    for (size_t i = 0; i < problem->c.rows; i += BM) {
        for (size_t j = 0; j < problem->c.columns; j += BN) {
            memset(tiles.c, 0, sizeof tiles.c);
            for (size_t k = 0; k < problem->a.columns; k += BK) {
                load((float *)tiles.a, BM, BK, &problem->a, i, k);
                load((float *)tiles.b, BK, BN, &problem->b, k, j);
                multiply_tiles(&tiles);
            }
            store(&tiles, &problem->c, i, j);
        }
    }
}

/* Small whole numbers: their sums are exact in any order, so the check needs no tolerance. */
static Matrix random_matrix(size_t rows, size_t columns)
{
    static unsigned seed = 1;
    Matrix matrix = {rows, columns, calloc(rows * columns, sizeof(float))};
    if (!matrix.data)
        kbench_fail("no memory for a %zu x %zu matrix", rows, columns);
    for (size_t i = 0; i < rows * columns; i++) {
        seed = seed * 1664525 + 1013904223;
        matrix.data[i] = (float)(seed >> 28) - 8;
    }
    return matrix;
}

static void check(const Problem *problem)
{
    const Matrix *a = &problem->a, *b = &problem->b, *c = &problem->c;
    for (size_t i = 0; i < c->rows; i++) {
        for (size_t j = 0; j < c->columns; j++) {
            float expected = 0, found = c->data[i * c->columns + j];
            for (size_t k = 0; k < a->columns; k++)
                expected += a->data[i * a->columns + k] * b->data[k * b->columns + j];
            if (found != expected)
                kbench_fail("wrong answer: C[%zu][%zu] is %g, not %g", i, j, found, expected);
        }
    }
}

static size_t dimension(const KBench *bench, const char *name)
{
    long long size = kbench_int(bench, name, 256);
    if (size < 1 || size > 65536)
        kbench_fail("%s must be from 1 to 65536", name);
    return (size_t)size;
}

int main(int argc, char **argv)
{
    KBench *bench = kbench_start(argc, argv);
    size_t m = dimension(bench, "M"), n = dimension(bench, "N"), k = dimension(bench, "K");
    Problem problem = {random_matrix(m, k), random_matrix(k, n), random_matrix(m, n)};

    /* Shorter than the defaults, to keep the demo quick. */
    bench->warmup_secs = 0.01;
    bench->min_secs = 0.03;
    kbench_time(bench, "gemm", multiply, &problem);
    check(&problem);

    free(problem.a.data);
    free(problem.b.data);
    free(problem.c.data);
    return kbench_finish(bench);
}

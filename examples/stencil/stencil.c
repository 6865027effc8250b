/* One Jacobi step on an N x N grid: each inner cell becomes the mean of its four neighbours.
 *
 * kbench defines WIDTH and ROWS, and calls stencil() itself. There is no main(). */

#ifndef WIDTH
#define WIDTH 256
#endif
#ifndef ROWS
#define ROWS 2
#endif

/* A cell is read for three rows of output. Doing several rows at once keeps it in a register. */
static inline void sweep(int n, const float *restrict in, float *restrict out, int rows, int width)
{
    for (int x = 0; x < width; x++) {
        for (int y = 0; y < rows; y++) {
            const int at = y * n + x;
            out[at] = 0.25F * ((in[at - n] + in[at + n]) + (in[at - 1] + in[at + 1]));
        }
    }
}

static void copy_border(int n, const float *in, float *out)
{
    for (int i = 0; i < n; i++) {
        const int cells[] = {i, (n - 1) * n + i, i * n, i * n + n - 1};
        for (int side = 0; side < 4; side++)
            out[cells[side]] = in[cells[side]];
    }
}

/* Goes down strips of WIDTH columns, so that the rows just read are still in the cache. */
void stencil(int n, const float *restrict in, float *restrict out)
{
    copy_border(n, in, out);
    for (int x = 1; x < n - 1; x += WIDTH) {
        const int width = n - 1 - x < WIDTH ? n - 1 - x : WIDTH;
        int at = n + x, left = n - 2;
        for (; left >= ROWS; left -= ROWS, at += ROWS * n)
            sweep(n, in + at, out + at, ROWS, width);
        sweep(n, in + at, out + at, left, width);
    }
}

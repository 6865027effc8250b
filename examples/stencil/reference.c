/* The same step, written to be plainly right. Every config is checked against it. */
void stencil_reference(int n, const float *in, float *out)
{
    for (int y = 0; y < n; y++) {
        for (int x = 0; x < n; x++) {
            const int at = y * n + x;
            if (x == 0 || y == 0 || x == n - 1 || y == n - 1)
                out[at] = in[at];
            else
                out[at] = (in[at - n] + in[at - 1] + in[at + 1] + in[at + n]) / 4;
        }
    }
}

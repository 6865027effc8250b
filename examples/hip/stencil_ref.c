/* The right answer for stencil.hip. A reference gets the symbols after the arguments. */
#ifndef RADIUS
#define RADIUS 4
#endif

void stencil_ref(int n, const float *in, float *out, const float *weights)
{
    for (int i = 0; i < n; i++) {
        double sum = 0;
        for (int at = i - RADIUS; at <= i + RADIUS; at++) {
            if (at >= 0 && at < n)
                sum += (double)weights[at - i + RADIUS] * in[at];
        }
        out[i] = (float)sum;
    }
}

/* One config of the second problem waits while there is a file named hold. The config T=3 is wrong.
 */
int access(const char *path, int mode);
int creat(const char *path, unsigned mode);

void twice(int n, const float *x, float *y)
{
    if (n == 128 && T == 2 && access("hold", 0) == 0)
        creat("held", 0600);
    while (n == 128 && T == 2 && access("hold", 0) == 0)
        continue;
    for (int i = 0; i < n; i++)
        y[i] = T == 3 ? x[i] : x[i] + x[i];
}

void reference(int n, const float *x, float *y)
{
    for (int i = 0; i < n; i++)
        y[i] = 2 * x[i];
}

#ifndef ROWS
#define ROWS 16
#endif
#ifndef COLUMNS
#define COLUMNS 16
#endif

/* The size must be a multiple of ROWS and of COLUMNS. */
void transpose(float *to, const float *from, int size)
{
    for (int top = 0; top < size; top += ROWS)
        for (int left = 0; left < size; left += COLUMNS)
            for (int i = top; i < top + ROWS; i++)
                for (int j = left; j < left + COLUMNS; j++)
                    to[j * size + i] = from[i * size + j];
}

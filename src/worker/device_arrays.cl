/* Copies, fills and compares arrays on a device. It compiles as OpenCL, CUDA and HIP, and
 * worker/device_arrays.c launches it. */
#ifdef __OPENCL_VERSION__
#define KERNEL __kernel
#define DEVICE static
#define GLOBAL __global
#define THREAD get_local_id(0)
#define GROUP get_group_id(0)
#define ATOMIC_ADD atomic_add
#define ATOMIC_MAX atomic_max
typedef ulong Size;
#else
#define KERNEL extern "C" __global__
#define DEVICE static __device__
#define GLOBAL
#define THREAD threadIdx.x
#define GROUP blockIdx.x
#define ATOMIC_ADD atomicAdd
#define ATOMIC_MAX atomicMax
typedef unsigned long long Size;
#endif

enum { COPY, FILL, COMPARE_BITS, COMPARE_VALUES };
enum { SUSPECTS, NOT_FINITE, MAX_ERROR };

/* A thread moves this much in one access. */
typedef struct __attribute__((aligned(16))) {
    Size low, high;
} Piece;

typedef union {
    float number;
    unsigned bits;
} Word;

typedef struct {
    int size, fraction, least_exponent;
    float largest;
} Format;

DEVICE float float_of(unsigned bits)
{
    Word word;
    word.bits = bits;
    return word.number;
}

/* A value that is not finite becomes a NaN, or a number above the format's largest. */
DEVICE float decode(GLOBAL const unsigned char *at, Format format)
{
    if (format.size == 4)
        return *(GLOBAL const float *)at;
    unsigned bits = format.size == 2 ? *(GLOBAL const unsigned short *)at : *at;
    if (format.least_exponent == -126)
        return float_of(bits << 16);
    unsigned sign = 1U << (8 * format.size - 1), size = bits & (sign - 1);
    float number =
        size >> format.fraction
            ? float_of((size << (23 - format.fraction)) + ((126 + format.least_exponent) << 23))
            : size * float_of((127 + format.least_exponent - format.fraction) << 23);
    return bits & sign ? -number : number;
}

/* Finds the error of one element, and the size of the right value. Returns false unless both values
 * are finite. A device without doubles leaves those to the host. */
DEVICE bool measure(GLOBAL const unsigned char *got, GLOBAL const unsigned char *want,
                    Format format, float *error, float *size)
{
    if (format.size == 8) {
#if !defined(__OPENCL_VERSION__) || defined(cl_khr_fp64)
        double right = *(GLOBAL const double *)want;
        *error = (float)fabs(*(GLOBAL const double *)got - right);
        *size = (float)fabs(right);
        return *error <= format.largest && *size <= format.largest;
#else
        return false;
#endif
    }
    float own = decode(got, format), right = decode(want, format);
    *error = fabs(own - right);
    *size = fabs(right);
    return fabs(own) <= format.largest && *size <= format.largest;
}

DEVICE bool differs(GLOBAL const unsigned char *a, GLOBAL const unsigned char *b, int size)
{
    int bits = 0;
    for (int i = 0; i < size; i++)
        bits |= a[i] ^ b[i];
    return bits != 0;
}

KERNEL void kbench_arrays(int job, Size bytes, GLOBAL unsigned char *array,
                          GLOBAL const unsigned char *other, Size pattern,
                          GLOBAL const float *atols, float rtol, int size, int fraction,
                          int least_exponent, float largest, GLOBAL unsigned *totals)
{
    Format format = {size, fraction, least_exponent, largest};
    unsigned suspects = 0, not_finite = 0;
    Word max_error = {0};
    for (int turn = 0; turn < PIECES; turn++) {
        Size start = (((Size)GROUP * PIECES + turn) * THREADS + THREAD) * sizeof(Piece);
        Size end = start + sizeof(Piece);
        if (end <= bytes) {
            GLOBAL Piece *own = (GLOBAL Piece *)(array + start);
            Piece given = {pattern, pattern};
            if (job != FILL)
                given = *(GLOBAL const Piece *)(other + start);
            if (job <= FILL) {
                *own = given;
                continue;
            }
            Piece found = *own;
            if (found.low == given.low && found.high == given.high)
                continue;
        }
        end = end < bytes ? end : bytes;
        for (Size at = start; job <= FILL && at < end; at++)
            array[at] = job == COPY ? other[at] : (unsigned char)(pattern >> at % 8 * 8);
        if (job <= FILL || start >= end)
            continue;
        float atol = job == COMPARE_VALUES ? atols[start / (size * COMPARE_BLOCK)] : 0;
        for (Size at = start; at < end; at += size) {
            float error, right;
            if (job == COMPARE_VALUES && measure(array + at, other + at, format, &error, &right)) {
                suspects += !(error <= atol + rtol * right);
                max_error.number = error > max_error.number ? error : max_error.number;
            } else if (differs(array + at, other + at, size)) {
                suspects++;
                not_finite += job == COMPARE_VALUES;
            }
        }
    }
    if (suspects)
        ATOMIC_ADD(totals + SUSPECTS, suspects);
    if (not_finite)
        ATOMIC_ADD(totals + NOT_FINITE, not_finite);
    /* Floats that are not negative are in the order of their bits. */
    if (max_error.bits && max_error.bits > totals[MAX_ERROR])
        ATOMIC_MAX(totals + MAX_ERROR, max_error.bits);
}

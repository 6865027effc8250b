/* Four floats or eight 16-bit integers at a time, in the vector extension of GCC and Clang. It
 * needs only the instructions that every x86-64 and AArch64 processor has. */
#pragma once

#include <float.h>
#include <stdbool.h>
#include <stdint.h>

#define VECTOR_INLINE static inline __attribute__((always_inline))

enum { LANES = 4 };
typedef float Floats __attribute__((vector_size(16), aligned(4), may_alias));
/* A comparison gives a mask, which has all bits set in the lanes where it is true. */
typedef int32_t Mask __attribute__((vector_size(16), aligned(4), may_alias));
typedef uint32_t Bits __attribute__((vector_size(16), aligned(4), may_alias));

VECTOR_INLINE Floats floats_at(const float *numbers)
{
    return *(const Floats *)numbers;
}

VECTOR_INLINE Floats floats_abs(Floats x)
{
    return (Floats)((Mask)x & INT32_MAX);
}

VECTOR_INLINE Mask floats_are_finite(Floats x)
{
    return floats_abs(x) <= FLT_MAX;
}

/* Makes the other lanes zero. */
VECTOR_INLINE Floats floats_where(Mask mask, Floats x)
{
    return (Floats)((Mask)x & mask);
}

VECTOR_INLINE Floats floats_select(Mask mask, Floats yes, Floats no)
{
    return (Floats)(((Mask)yes & mask) | ((Mask)no & ~mask));
}

VECTOR_INLINE Floats floats_max(Floats a, Floats b)
{
    return floats_select(a > b, a, b);
}

VECTOR_INLINE Floats floats_min(Floats a, Floats b)
{
    return floats_select(a < b, a, b);
}

VECTOR_INLINE float floats_sum(Floats x)
{
    return x[0] + x[1] + x[2] + x[3];
}

/* Adds the lanes up, so a sum of masks gives minus the number of true lanes. */
VECTOR_INLINE int mask_sum(Mask mask)
{
    return mask[0] + mask[1] + mask[2] + mask[3];
}

enum { SHORT_LANES = 8 };
/* Only the unsigned kind may overflow. A comparison of either gives Shorts, as a mask. */
typedef int16_t Shorts __attribute__((vector_size(16), aligned(2), may_alias));
typedef uint16_t ShortBits __attribute__((vector_size(16), aligned(2), may_alias));

/* C has no operator for these two, but compilers make one instruction of each. */
VECTOR_INLINE Shorts shorts_max(Shorts a, Shorts b)
{
    Shorts most;
    for (int lane = 0; lane < SHORT_LANES; lane++)
        most[lane] = (int16_t)(a[lane] > b[lane] ? a[lane] : b[lane]);
    return most;
}

VECTOR_INLINE Shorts shorts_min(Shorts a, Shorts b)
{
    Shorts least;
    for (int lane = 0; lane < SHORT_LANES; lane++)
        least[lane] = (int16_t)(a[lane] < b[lane] ? a[lane] : b[lane]);
    return least;
}

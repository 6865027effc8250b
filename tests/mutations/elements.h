/* Loads and stores elements of the type that DTYPE names, in C and in OpenCL.
 *
 * Each kernel of this folder takes the number of a variant, and lists its variants in enums. Those
 * of `Honest` must pass the check, and those of `Bugs` must fail it. Those of `SmallBugs` are
 * within the rounding of a type narrower than f32, so they must fail only in f32. */
#pragma once

#ifdef __OPENCL_VERSION__
#define GLOBAL __global
#else
#include <math.h>
#include <string.h>
#define GLOBAL
#endif

#define JOIN_WORDS(a, b) a##b
#define JOIN(a, b) JOIN_WORDS(a, b)

typedef float Element_f32;
typedef unsigned short Element_f16, Element_bf16;
typedef unsigned char Element_f8e4m3;
typedef JOIN(Element_, DTYPE) Element;

typedef union {
    float number;
    unsigned bits;
} Word;

static inline float from_bits(unsigned bits)
{
    Word word;
    word.bits = bits;
    return word.number;
}

static inline unsigned to_bits(float number)
{
    Word word;
    word.number = number;
    return word.bits;
}

/* Rounds to that many bits after the point. */
static inline float round_to(float x, int fraction)
{
    unsigned dropped = 23 - fraction, bits = to_bits(x);
    if (x != x || !dropped)
        return x;
    return from_bits((bits + (1U << (dropped - 1)) - 1 + (bits >> dropped & 1)) >> dropped
                                                                                       << dropped);
}

static inline float decode_f32(float x)
{
    return x;
}

static inline float encode_f32(float x)
{
    return x;
}

static inline float decode_bf16(unsigned x)
{
    return from_bits(x << 16);
}

static inline unsigned encode_bf16(float x)
{
    return x != x ? 0x7fc0 : to_bits(round_to(x, 7)) >> 16;
}

static inline float decode_f16(unsigned x)
{
    unsigned size = x & 0x7fff, sign = (x & 0x8000) << 16;
    if (size < 0x400)
        return from_bits(sign | to_bits(0x1p-24F * size));
    return from_bits(sign | ((size << 13) + (size >= 0x7c00 ? 0x70000000 : 0x38000000)));
}

static inline unsigned encode_f16(float x)
{
    unsigned sign = to_bits(x) >> 16 & 0x8000;
    float size = from_bits(to_bits(x) & 0x7fffffff);
    if (!(size < 65520))
        return x != x ? 0x7e00 : sign | 0x7c00;
    if (size < 0x1p-14F)
        return sign | (unsigned)(size * 0x1p24F + 0.5F);
    return sign | (to_bits(round_to(size, 10)) - 0x38000000) >> 13;
}

static inline float decode_f8e4m3(unsigned x)
{
    unsigned size = x & 0x7f;
    float number = size < 8 ? 0x1p-9F * size : from_bits((size << 20) + 0x3c000000);
    return size == 0x7f ? NAN : x & 0x80 ? -number : number;
}

#define LOAD(array, index) JOIN(decode_, DTYPE)((array)[index])
#define STORE(array, index, x) ((array)[index] = JOIN(encode_, DTYPE)(x))
/* Rounds an intermediate value as a kernel does that keeps it in the arrays' type. */
#define NARROW(x) JOIN(decode_, DTYPE)(JOIN(encode_, DTYPE)(x))

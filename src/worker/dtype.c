#include "worker/dtype.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

static const FloatFormat formats[DTYPE_COUNT] = {
    [DTYPE_F8E4M3] = {3, -6, 448},     [DTYPE_F8E5M2] = {2, -14, 57344},
    [DTYPE_F16] = {10, -14, 65504},    [DTYPE_BF16] = {7, -126, 0x1.fep127},
    [DTYPE_F32] = {23, -126, FLT_MAX}, [DTYPE_F64] = {52, -1022, DBL_MAX},
};

FloatFormat dtype_float_format(Dtype type)
{
    g_assert(dtype_is_float(type));
    return formats[type];
}

/* A narrow float is one of 8 or 16 bits. */
static double decode_narrow(Dtype type, unsigned bits)
{
    FloatFormat format = formats[type];
    unsigned sign = 1U << (8 * dtype_size(type) - 1), one = 1U << format.fraction;
    unsigned digits = bits & (one - 1);
    int exponent = (int)((bits & (sign - 1)) >> format.fraction);
    double size = ldexp(exponent ? digits | one : digits,
                        MAX(exponent, 1) - 1 + format.least_exponent - format.fraction);
    if (size > format.largest)
        size = digits ? NAN : INFINITY;
    return bits & sign ? -size : size;
}

/* A format with no infinity saturates. */
static unsigned encode_narrow(Dtype type, double number)
{
    FloatFormat format = formats[type];
    unsigned top = 1U << (8 * dtype_size(type) - 1), sign = signbit(number) ? top : 0;
    unsigned infinity = top - (1U << format.fraction);
    unsigned limit = type == DTYPE_F8E4M3 ? top - 2 : infinity;
    if (isnan(number))
        return sign | (type == DTYPE_F8E4M3 ? top - 1 : infinity | 1U << (format.fraction - 1));
    if (isinf(number))
        return sign | limit;
    int least = format.least_exponent, exponent = number == 0 ? least : MAX(ilogb(number), least);
    /* The leading digit, and any carry from rounding, add to the exponent. */
    unsigned digits = (unsigned)rint(ldexp(fabs(number), format.fraction - exponent));
    return sign | MIN(((unsigned)(exponent - least) << format.fraction) + digits, limit);
}

uint64_t dtype_array_get_bits(Dtype type, const void *array, size_t index)
{
    size_t size = dtype_size(type);
    uint64_t bits = size == 1   ? ((const uint8_t *)array)[index]
                    : size == 2 ? ((const uint16_t *)array)[index]
                    : size == 4 ? ((const uint32_t *)array)[index]
                                : ((const uint64_t *)array)[index];
    uint64_t sign = dtype_is_signed(type) ? UINT64_C(1) << (8 * size - 1) : 0;
    return (bits ^ sign) - sign;
}

void dtype_array_set_bits(Dtype type, void *array, size_t index, uint64_t bits)
{
    size_t size = dtype_size(type);
    if (size == 1)
        ((uint8_t *)array)[index] = (uint8_t)bits;
    else if (size == 2)
        ((uint16_t *)array)[index] = (uint16_t)bits;
    else if (size == 4)
        ((uint32_t *)array)[index] = (uint32_t)bits;
    else
        ((uint64_t *)array)[index] = bits;
}

double dtype_array_get(Dtype type, const void *array, size_t index)
{
    if (type == DTYPE_F32)
        return ((const float *)array)[index];
    if (type == DTYPE_F64)
        return ((const double *)array)[index];
    uint64_t bits = dtype_array_get_bits(type, array, index);
    if (dtype_is_float(type))
        return decode_narrow(type, (unsigned)bits);
    return dtype_is_signed(type) ? (double)(int64_t)bits : (double)bits;
}

bool dtype_array_can_hold(Dtype type, Value value)
{
    if (dtype_is_float(type) || (type == DTYPE_I64 && value.type != VALUE_FLOAT))
        return true;
    double number = value_as_double(value),
           span = type == DTYPE_BOOL ? 2 : ldexp(1, 8 * (int)dtype_size(type));
    double least = dtype_is_signed(type) ? -span / 2 : 0;
    return number == floor(number) && number >= least && number < least + span;
}

void dtype_array_set(Dtype type, void *array, size_t index, Value value)
{
    double number = value_as_double(value);
    if (type == DTYPE_F32)
        ((float *)array)[index] = (float)number;
    else if (type == DTYPE_F64)
        ((double *)array)[index] = number;
    else if (dtype_is_float(type))
        dtype_array_set_bits(type, array, index, encode_narrow(type, number));
    else if (value.type != VALUE_FLOAT)
        dtype_array_set_bits(type, array, index, (uint64_t)value.i);
    else
        dtype_array_set_bits(type, array, index,
                             number < 0 ? (uint64_t)(int64_t)number : (uint64_t)number);
}

static inline float float_of_bits(uint32_t bits)
{
    union {
        uint32_t bits;
        float number;
    } both = {bits};
    return both.number;
}

static inline uint32_t bits_of_float(float number)
{
    union {
        float number;
        uint32_t bits;
    } both = {number};
    return both.bits;
}

/* The loops over a block have a fixed length and no branch, so compilers make vector code of them
 * at -O2. */

static void decode_bf16(const uint16_t *restrict from, float *restrict to)
{
    for (int i = 0; i < DTYPE_BLOCK; i++)
        to[i] = float_of_bits((uint32_t)from[i] << 16);
}

/* A subnormal is read as if it were normal, and its leading digit is then subtracted. */
static void decode_f16(const uint16_t *restrict from, float *restrict to)
{
    for (int i = 0; i < DTYPE_BLOCK; i++) {
        int32_t size = (from[i] & 0x7fff) << 13;
        uint32_t is_special = -(uint32_t)(size >= 0x0f800000);
        uint32_t is_subnormal = -(uint32_t)(size < 0x00800000);
        uint32_t bits = size + 0x38000000 + (is_special & 0x38000000) + (is_subnormal & 0x00800000);
        float number = float_of_bits(bits) - float_of_bits(is_subnormal & 0x38800000);
        to[i] = float_of_bits(bits_of_float(number) | (uint32_t)(from[i] & 0x8000) << 16);
    }
}

static void decode_f8(Dtype type, const uint8_t *from, float *to)
{
    static float tables[2][256];
    float *table = tables[type == DTYPE_F8E5M2];
    if (table[1] == 0) {
        for (unsigned bits = 0; bits < 256; bits++)
            table[bits] = (float)decode_narrow(type, bits);
    }
    for (int i = 0; i < DTYPE_BLOCK; i++)
        to[i] = table[from[i]];
}

const float *dtype_array_decode(Dtype type, const void *array, size_t first, size_t count,
                                float *room)
{
    const void *from = (const char *)array + first * dtype_size(type);
    if (count == DTYPE_BLOCK && type == DTYPE_F32)
        return from;
    if (count == DTYPE_BLOCK && type == DTYPE_BF16)
        decode_bf16(from, room);
    else if (count == DTYPE_BLOCK && type == DTYPE_F16)
        decode_f16(from, room);
    else if (count == DTYPE_BLOCK && (type == DTYPE_F8E4M3 || type == DTYPE_F8E5M2))
        decode_f8(type, from, room);
    else
        for (size_t i = 0; i < DTYPE_BLOCK; i++)
            room[i] = i < count ? (float)dtype_array_get(type, from, i) : 0;
    return room;
}

static void encode_bf16(const float *restrict from, uint16_t *restrict to)
{
    for (int i = 0; i < DTYPE_BLOCK; i++) {
        uint32_t bits = bits_of_float(from[i]);
        to[i] = (uint16_t)((bits + 0x7fff + (bits >> 16 & 1)) >> 16);
    }
}

/* Adding a half leaves a subnormal's rounded digits in the lowest bits. */
static void encode_f16(const float *restrict from, uint16_t *restrict to)
{
    for (int i = 0; i < DTYPE_BLOCK; i++) {
        uint32_t bits = bits_of_float(from[i]);
        int32_t size = (int32_t)(bits & 0x7fffffff);
        int32_t normal = (size - 0x38000000 + 0xfff + (size >> 13 & 1)) >> 13;
        int32_t subnormal = (int32_t)bits_of_float(float_of_bits(size) + 0.5F) - 0x3f000000;
        int32_t is_subnormal = -(size < 0x38800000);
        int32_t half = (subnormal & is_subnormal) | (normal & ~is_subnormal);
        to[i] = (uint16_t)((uint32_t)MIN(half, 0x7c00) | (bits >> 16 & 0x8000));
    }
}

void dtype_array_encode(Dtype type, void *array, size_t first, size_t count, const float *numbers)
{
    g_assert(dtype_is_float(type));
    void *to = (char *)array + first * dtype_size(type);
    if (type == DTYPE_F32)
        memcpy(to, numbers, count * sizeof *numbers);
    else if (count == DTYPE_BLOCK && type == DTYPE_BF16)
        encode_bf16(numbers, to);
    else if (count == DTYPE_BLOCK && type == DTYPE_F16)
        encode_f16(numbers, to);
    else
        for (size_t i = 0; i < count; i++)
            dtype_array_set(type, to, i, value_float(numbers[i]));
}

char *dtype_array_format(Dtype type, const void *array, size_t index)
{
    uint64_t bits = dtype_array_get_bits(type, array, index);
    if (!dtype_is_float(type))
        return dtype_is_signed(type) ? g_strdup_printf("%" PRId64, (int64_t)bits)
                                     : g_strdup_printf("%" PRIu64, bits);
    const char *format = type == DTYPE_F64 ? "%.17g" : type == DTYPE_F32 ? "%.9g" : "%.5g";
    double number = dtype_array_get(type, array, index);
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    return g_strdup(isnan(number) ? "nan" : g_ascii_formatd(text, sizeof text, format, number));
}

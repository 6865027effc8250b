#include "worker/dtype.h"

#include <inttypes.h>
#include <math.h>

#include "base/hash.h"

enum { F16_FRACTION = 10, BF16_FRACTION = 7, HALF_SIGN = 0x8000 };

/* A 16-bit float has a sign, an exponent, and `fraction` bits. */
static double decode_half(unsigned bits, int fraction)
{
    int top = (1 << (15 - fraction)) - 1, exponent = (int)(bits >> fraction) & top;
    unsigned digits = bits & ((1U << fraction) - 1);
    double size = exponent == top ? (digits ? NAN : INFINITY)
                                  : ldexp(exponent ? digits | 1U << fraction : digits,
                                          MAX(exponent, 1) - top / 2 - fraction);
    return bits & HALF_SIGN ? -size : size;
}

static unsigned encode_half(double number, int fraction)
{
    int top = (1 << (15 - fraction)) - 1, least = 1 - top / 2;
    unsigned sign = signbit(number) ? HALF_SIGN : 0, infinity = (unsigned)top << fraction;
    if (!isfinite(number))
        return sign | infinity | (isnan(number) ? 1U << (fraction - 1) : 0);
    int exponent = number == 0 ? least : MAX(ilogb(number), least);
    /* The leading digit, and any carry from rounding, add to the exponent. */
    unsigned digits = (unsigned)rint(ldexp(fabs(number), fraction - exponent));
    return sign | MIN(((unsigned)(exponent - least) << fraction) + digits, infinity);
}

static int fraction_of(Dtype half)
{
    return half == DTYPE_F16 ? F16_FRACTION : BF16_FRACTION;
}

static bool is_signed(Dtype type)
{
    return type < DTYPE_U8;
}

uint64_t dtype_array_get_bits(Dtype type, const void *array, size_t index)
{
    size_t size = dtype_size(type);
    uint64_t bits = size == 1   ? ((const uint8_t *)array)[index]
                    : size == 2 ? ((const uint16_t *)array)[index]
                    : size == 4 ? ((const uint32_t *)array)[index]
                                : ((const uint64_t *)array)[index];
    uint64_t sign = is_signed(type) ? UINT64_C(1) << (8 * size - 1) : 0;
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
        return decode_half((unsigned)bits, fraction_of(type));
    return is_signed(type) ? (double)(int64_t)bits : (double)bits;
}

bool dtype_array_can_hold(Dtype type, Value value)
{
    if (dtype_is_float(type) || (type == DTYPE_I64 && value.type != VALUE_FLOAT))
        return true;
    double number = value_as_double(value), span = ldexp(1, 8 * (int)dtype_size(type));
    double least = is_signed(type) ? -span / 2 : 0;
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
        dtype_array_set_bits(type, array, index, encode_half(number, fraction_of(type)));
    else if (value.type != VALUE_FLOAT)
        dtype_array_set_bits(type, array, index, (uint64_t)value.i);
    else
        dtype_array_set_bits(type, array, index,
                             number < 0 ? (uint64_t)(int64_t)number : (uint64_t)number);
}

void dtype_array_randomize(Dtype type, void *array, size_t count, uint64_t seed)
{
    bool is_float = dtype_is_float(type), is_byte = dtype_size(type) == 1;
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = hash_scramble(seed + i);
        double size = 0.25 + 0.75 * 0x1p-53 * (double)(bits >> 11);
        if (is_float)
            dtype_array_set(type, array, i, value_float(bits & 3 ? size : -size));
        else
            dtype_array_set_bits(type, array, i, is_byte ? bits : 1 + bits % 127);
    }
}

char *dtype_array_format(Dtype type, const void *array, size_t index)
{
    uint64_t bits = dtype_array_get_bits(type, array, index);
    if (!dtype_is_float(type))
        return is_signed(type) ? g_strdup_printf("%" PRId64, (int64_t)bits)
                               : g_strdup_printf("%" PRIu64, bits);
    const char *format = type == DTYPE_F64 ? "%.17g" : type == DTYPE_F32 ? "%.9g" : "%.5g";
    double number = dtype_array_get(type, array, index);
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    return g_strdup(isnan(number) ? "nan" : g_ascii_formatd(text, sizeof text, format, number));
}

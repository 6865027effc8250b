#include "worker/verify.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/hash.h"
#include "worker/dtype.h"

/* Each poison is a quiet NaN that arithmetic on numbers never makes. */
static const struct {
    double rtol;
    uint64_t poison;
} floats[DTYPE_COUNT] = {
    [DTYPE_F16] = {1e-2, 0x7ead},
    [DTYPE_BF16] = {2e-2, 0x7fed},
    [DTYPE_F32] = {1e-4, 0x7fdead00},
    [DTYPE_F64] = {1e-10, 0x7ffdead000000000},
};

static uint64_t poison_at(Dtype type, size_t index)
{
    return dtype_is_float(type) ? floats[type].poison : hash_scramble(index);
}

/* A short integer equals its poison too often by chance for that to mean anything. */
static bool is_poison(Dtype type, const void *array, size_t index)
{
    size_t size = dtype_size(type);
    uint64_t difference = dtype_array_get_bits(type, array, index) ^ poison_at(type, index);
    return (dtype_is_float(type) || size >= 4) && difference << (64 - 8 * size) == 0;
}

void verify_poison(const LaunchArg *arg, const void *expected, void *array)
{
    Dtype type = arg->type;
    uint64_t top_bit = UINT64_C(1) << (8 * dtype_size(type) - 1);
    for (size_t i = 0; i < (size_t)arg->count; i++) {
        bool opposes = expected && !dtype_is_float(type) && !is_poison(type, expected, i);
        dtype_array_set_bits(type, array, i,
                             opposes ? dtype_array_get_bits(type, expected, i) ^ top_bit
                                     : poison_at(type, i));
    }
}

/* `typical` is near the geometric mean, which a few huge elements cannot inflate. */
bool verify_prepare(const LaunchArg *arg, Expected *expected, GError **error)
{
    double exponents = 0, counted = 0;
    bool written = arg->role == ROLE_INOUT;
    for (size_t i = 0; i < (size_t)arg->count; i++) {
        double number = dtype_array_get(arg->type, expected->elements, i);
        written = written || !is_poison(arg->type, expected->elements, i);
        if (dtype_is_float(arg->type) && isnormal(number)) {
            exponents += ilogb(number);
            counted++;
        }
    }
    expected->typical = counted > 0 ? exp2(exponents / counted) : 0;
    return written ||
           fail_work(error, "it never sets %s (an array that is added to needs `role: inout`)",
                     arg->name);
}

typedef struct {
    const LaunchArg *arg;
    const void *want, *before, *got;
    double rtol, atol;
} Comparison;

static bool is_unwritten(const Comparison *c, size_t i)
{
    return c->arg->role == ROLE_OUT && dtype_array_get_bits(c->arg->type, c->got, i) ==
                                           dtype_array_get_bits(c->arg->type, c->before, i);
}

static bool float_matches(const Comparison *c, size_t i)
{
    Dtype type = c->arg->type;
    double want = dtype_array_get(type, c->want, i), got = dtype_array_get(type, c->got, i);
    if (isnan(want))
        return isnan(got) && (!is_unwritten(c, i) || is_poison(type, c->want, i));
    return got == want || (isfinite(want) && fabs(got - want) <= c->atol + c->rtol * fabs(want));
}

/* The distance is taken in integers, since doubles cannot tell large ones apart. */
static bool integer_matches(const Comparison *c, size_t i)
{
    Dtype type = c->arg->type;
    uint64_t want = dtype_array_get_bits(type, c->want, i),
             got = dtype_array_get_bits(type, c->got, i);
    if (got == want)
        return true;
    bool is_less = type < DTYPE_U8 ? (int64_t)got < (int64_t)want : got < want;
    double allowed = c->atol + c->rtol * fabs(dtype_array_get(type, c->want, i));
    return (double)(is_less ? want - got : got - want) <= allowed && !is_unwritten(c, i);
}

static char *explain(const Comparison *c, size_t first, size_t count)
{
    const LaunchArg *arg = c->arg;
    g_autofree char *got = dtype_array_format(arg->type, c->got, first);
    g_autofree char *want = dtype_array_format(arg->type, c->want, first);
    bool is_untouched = arg->role == ROLE_OUT && is_poison(arg->type, c->want, first);
    return g_strdup_printf("%s[%zu] is %s%s, expected %s; %zu of %" PRId64 " elements differ",
                           arg->name, first, got, is_unwritten(c, first) ? " (never set)" : "",
                           is_untouched ? "it to be left alone" : want, count, arg->count);
}

char *verify_compare(const Launch *launch, const LaunchArg *arg, const Expected *expected,
                     const void *before, const void *got)
{
    if (memcmp(got, expected->elements, arg->count * dtype_size(arg->type)) == 0)
        return NULL;
    Comparison c = {arg, expected->elements,     before,
                    got, launch->tolerance.rtol, launch->tolerance.atol};
    if (isnan(c.rtol))
        c.rtol = floats[arg->type].rtol;
    if (isnan(c.atol))
        c.atol = c.rtol * expected->typical;
    bool is_float = dtype_is_float(arg->type);
    size_t first = 0, count = 0;
    for (size_t i = 0; i < (size_t)arg->count; i++) {
        if (!(is_float ? float_matches(&c, i) : integer_matches(&c, i)) && !count++)
            first = i;
    }
    return count ? explain(&c, first, count) : NULL;
}

#include "worker/verify.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "worker/dtype.h"
#include "worker/vector.h"

/* Runs of this many elements are skipped if their bits are equal. */
enum { RUN = 64 * DTYPE_BLOCK };

/* Each float's poison is a quiet NaN that arithmetic on numbers never makes. */
uint64_t verify_poison(Dtype type, InputSet set)
{
    static const uint64_t floats[DTYPE_COUNT] = {
        [DTYPE_F8E4M3] = 0xffffffffffffffff, [DTYPE_F8E5M2] = 0xfefefefefefefefe,
        [DTYPE_F16] = 0x7ead7ead7ead7ead,    [DTYPE_BF16] = 0x7fed7fed7fed7fed,
        [DTYPE_F32] = 0x7fdead007fdead00,    [DTYPE_F64] = 0x7ffdead000000000,
    };
    if (dtype_is_float(type))
        return floats[type];
    return (0xa5 + 5 * (set.kind < SET_DISTURBED ? set.kind : SET_USUAL)) *
           UINT64_C(0x0101010101010101);
}

static bool is_poison(Dtype type, const void *array, size_t index, uint64_t poison)
{
    uint64_t difference = dtype_array_get_bits(type, array, index) ^ poison;
    return difference << (64 - 8 * dtype_size(type)) == 0;
}

/* A short integer equals its poison too often by chance for that to mean anything. */
static bool is_left_alone(Dtype type, const void *array, size_t index, uint64_t poison)
{
    return (dtype_is_float(type) || dtype_size(type) >= 4) && is_poison(type, array, index, poison);
}

/* Tells whether a float holds every value of the type. */
static bool fits_float(Dtype type)
{
    return dtype_is_float(type) && type != DTYPE_F64;
}

static void survey_element(Survey *survey, Dtype type, const void *elements, size_t index,
                           uint64_t poison)
{
    if (is_left_alone(type, elements, index, poison))
        return;
    double number = dtype_array_get(type, elements, index);
    survey->is_written = true;
    survey->not_numbers += isnan(number) != 0;
    survey->not_finite += !isfinite(number);
    if (!isfinite(number))
        return;
    survey->finite++;
    survey->least = MIN(survey->least, number);
    survey->most = MAX(survey->most, number);
}

/* Returns false, and counts nothing, unless the whole block is finite. */
static bool survey_finite_block(Survey *survey, const float *block)
{
    Floats least = floats_at(block), most = least, size = {0};
    for (int i = 0; i < DTYPE_BLOCK; i += LANES) {
        Floats x = floats_at(block + i);
        least = floats_min(least, x);
        most = floats_max(most, x);
        size += floats_abs(x);
    }
    if (!isfinite(floats_sum(size)))
        return false;
    survey->is_written = true;
    survey->finite += DTYPE_BLOCK;
    for (int lane = 0; lane < LANES; lane++) {
        survey->least = MIN(survey->least, least[lane]);
        survey->most = MAX(survey->most, most[lane]);
    }
    return true;
}

Survey verify_survey(const LaunchArg *arg, const void *elements, uint64_t poison)
{
    Survey survey = {.least = INFINITY, .most = -INFINITY};
    size_t count = arg->count;
    for (size_t first = 0; first < count; first += DTYPE_BLOCK) {
        float room[DTYPE_BLOCK];
        size_t length = MIN(count - first, DTYPE_BLOCK);
        if (fits_float(arg->type) && length == DTYPE_BLOCK &&
            survey_finite_block(&survey,
                                dtype_array_decode(arg->type, elements, first, length, room)))
            continue;
        for (size_t i = first; i < first + length; i++)
            survey_element(&survey, arg->type, elements, i, poison);
    }
    return survey;
}

typedef struct {
    const LaunchArg *arg;
    const Expected *expected;
    const void *want, *got;
    Floats max_errors; /* of the blocks that passed as a whole */
    double max_error;
    size_t outliers, faults; /* a fault is what no share of outliers excuses */
    size_t first_outlier, first_fault;
    size_t off_by_one; /* of the outliers */
} Comparer;

typedef enum { MATCH, OUTLIER, FAULT } Match;

static bool is_unwritten(const Comparer *c, size_t i)
{
    return c->arg->role == ROLE_OUT && is_poison(c->arg->type, c->got, i, c->expected->poison);
}

static Match match_float(Comparer *c, size_t i, double atol)
{
    Dtype type = c->arg->type;
    double want = dtype_array_get(type, c->want, i), got = dtype_array_get(type, c->got, i);
    if (isfinite(want) && isfinite(got)) {
        c->max_error = MAX(c->max_error, fabs(got - want));
        return fabs(got - want) <= atol + c->expected->rtol * fabs(want) ? MATCH : OUTLIER;
    }
    if (is_poison(type, c->want, i, c->expected->poison))
        return isnan(got) ? MATCH : FAULT;
    if (c->expected->is_lenient && !(fabs(want) < dtype_float_format(type).largest / 2))
        return MATCH;
    return got == want || (isnan(want) && isnan(got) && !is_unwritten(c, i)) ? MATCH : FAULT;
}

/* The distance is taken in integers, since doubles cannot tell large ones apart. */
static Match match_integer(Comparer *c, size_t i, double atol)
{
    Dtype type = c->arg->type;
    uint64_t want = dtype_array_get_bits(type, c->want, i);
    uint64_t got = dtype_array_get_bits(type, c->got, i);
    if (got == want)
        return MATCH;
    if (is_left_alone(type, c->got, i, c->expected->poison))
        return FAULT;
    bool is_less = dtype_is_signed(type) ? (int64_t)got < (int64_t)want : got < want;
    double distance = (double)(is_less ? want - got : got - want);
    c->max_error = MAX(c->max_error, distance);
    double allowed = atol + c->expected->rtol * fabs(dtype_array_get(type, c->want, i));
    if (distance <= allowed)
        return MATCH;
    c->off_by_one += distance == 1;
    return OUTLIER;
}

/* This is the quick test that nearly all blocks pass. The others are judged one element at a
 * time. */
static bool is_plainly_right(Comparer *c, size_t first, size_t length, float atol)
{
    float got_room[DTYPE_BLOCK], want_room[DTYPE_BLOCK], rtol = (float)c->expected->rtol;
    const float *got = dtype_array_decode(c->arg->type, c->got, first, length, got_room);
    const float *want = dtype_array_decode(c->arg->type, c->want, first, length, want_room);
    Mask passes = {-1, -1, -1, -1};
    Floats max_errors = c->max_errors;
    for (int i = 0; i < DTYPE_BLOCK; i += LANES) {
        Floats g = floats_at(got + i), w = floats_at(want + i);
        Floats error = floats_where(g != w, floats_abs(g - w));
        /* This is NaN, and so fails, if an infinite `want` was missed. */
        Floats room = atol + rtol * floats_abs(w) - error;
        passes &= (room >= 0) | (g == w);
        max_errors = floats_max(max_errors, error);
    }
    if (mask_sum(passes) != -LANES)
        return false;
    c->max_errors = max_errors;
    return true;
}

static void compare_block(Comparer *c, size_t first, size_t length)
{
    float atol = ((const float *)image_data(c->expected->atols))[first / DTYPE_BLOCK];
    bool is_float = dtype_is_float(c->arg->type);
    if (fits_float(c->arg->type) && is_plainly_right(c, first, length, atol))
        return;
    for (size_t i = first; i < first + length; i++) {
        Match match = is_float ? match_float(c, i, atol) : match_integer(c, i, atol);
        if (match == OUTLIER && !c->outliers++)
            c->first_outlier = i;
        if (match == FAULT && !c->faults++)
            c->first_fault = i;
    }
}

/* Most right kernels in a 16-bit type are within one step of the reference, which shows without
 * decoding: neighbouring values of one sign have neighbouring bits. The largest error is the
 * step from the largest magnitude that is the smaller of a pair. Where bits are neighbours across
 * the signs, that magnitude is a NaN's, so the error is no number and the run is not passed. */
static bool is_within_a_step(Comparer *c, size_t start)
{
    Dtype type = c->arg->type;
    if (type != DTYPE_F16 && type != DTYPE_BF16)
        return false;
    int fraction = dtype_float_format(type).fraction;
    if (c->expected->rtol < ldexp(1, -fraction))
        return false;
    const ShortBits *got = (const ShortBits *)((const uint16_t *)c->got + start);
    const ShortBits *want = (const ShortBits *)((const uint16_t *)c->want + start);
    Shorts distances = {0}, largest = {0}, least = largest + INT16_MAX;
    for (int i = 0; i < RUN / SHORT_LANES; i++) {
        Shorts step = (Shorts)(got[i] - want[i]);
        Shorts is_same = step == 0;
        ShortBits is_down = (ShortBits)(step >> 15);
        Shorts smaller = (Shorts)(want[i] + is_down) & INT16_MAX;
        distances |= (Shorts)(((ShortBits)step ^ is_down) - is_down);
        largest = shorts_max(largest, smaller & ~is_same);
        least = shorts_min(least, (smaller | is_same) & INT16_MAX);
    }
    int16_t most = 0;
    for (int lane = 0; lane < SHORT_LANES; lane++) {
        if (distances[lane] & ~1 || least[lane] < 1 << fraction)
            return false;
        most = MAX(most, largest[lane]);
    }
    const uint16_t pair[] = {(uint16_t)most, (uint16_t)(most + 1)};
    double error = dtype_array_get(type, pair, 1) - dtype_array_get(type, pair, 0);
    if (!(error > 0 && isfinite(error)))
        return false;
    c->max_error = MAX(c->max_error, error);
    return true;
}

static char *explain(const Comparer *c, size_t first)
{
    const LaunchArg *arg = c->arg;
    g_autofree char *got = dtype_array_format(arg->type, c->got, first);
    g_autofree char *want = dtype_array_format(arg->type, c->want, first);
    bool is_untouched =
        arg->role == ROLE_OUT && is_left_alone(arg->type, c->want, first, c->expected->poison);
    return g_strdup_printf("%s[%zu] is %s%s, expected %s; %zu of %" PRId64 " elements differ",
                           arg->name, first, got, is_unwritten(c, first) ? " (never set)" : "",
                           is_untouched ? "it to be left alone" : want, c->outliers + c->faults,
                           arg->count);
}

char *verify_compare(const LaunchArg *arg, const Expected *expected, const void *got,
                     double *max_error)
{
    Comparer c = {.arg = arg,
                  .expected = expected,
                  .want = image_data(expected->elements),
                  .got = got,
                  .first_outlier = SIZE_MAX,
                  .first_fault = SIZE_MAX};
    size_t count = arg->count, size = dtype_size(arg->type);
    for (size_t start = 0; start < count; start += RUN) {
        size_t end = MIN(start + RUN, count), offset = start * size;
        if (!memcmp((const char *)got + offset, (const char *)c.want + offset,
                    (end - start) * size))
            continue;
        if (end - start == RUN && is_within_a_step(&c, start))
            continue;
        for (size_t first = start; first < end; first += DTYPE_BLOCK)
            compare_block(&c, first, MIN(end - first, DTYPE_BLOCK));
    }
    for (int lane = 0; lane < LANES; lane++)
        c.max_error = MAX(c.max_error, c.max_errors[lane]);
    *max_error = MAX(*max_error, c.max_error);
    bool is_rounding = (double)c.off_by_one <= ceil(expected->off_by_one * (double)count);
    size_t unexcused = c.outliers - (is_rounding ? c.off_by_one : 0);
    if ((double)unexcused > expected->outliers * (double)count)
        return explain(&c, MIN(c.first_outlier, c.first_fault));
    return c.faults ? explain(&c, c.first_fault) : NULL;
}

char *verify_describe_change(const LaunchArg *arg, const void *before, const void *now)
{
    size_t at = 0;
    while (((const char *)before)[at] == ((const char *)now)[at])
        at++;
    size_t index = at / dtype_size(arg->type);
    g_autofree char *was = dtype_array_format(arg->type, before, index);
    g_autofree char *is = dtype_array_format(arg->type, now, index);
    return g_strdup_printf("it changed its input %s[%zu] from %s to %s", arg->name, index, was, is);
}

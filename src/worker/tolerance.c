#include "worker/tolerance.h"

#include <math.h>
#include <stdlib.h>

#include "worker/dtype.h"
#include "worker/vector.h"

/* An output of few elements has too few neighbours, and needs more disturbances. */
enum { DISTURBANCES_FOR_FEW = 3, MOST_BLOCKS_SORTED = 4096, MAX_GAIN = 16 };
/* However small an update in place is, it may be off by this many steps of its type. */
enum { UPDATE_ROUNDINGS = 16 };

/* The mean of |x| is this share of the deviation of a normal x, and the deviation of a disturbance
 * is this share of its bound. */
static const double MEAN_SHARE = 0.8, DEVIATION_SHARE = 0.577;

/* Returns the share of a value by which a right kernel may be off. An output's own type counts in
 * full. An input's type excuses the rounding of a few intermediate values, and no more. */
static double default_rtol(const Launch *launch, const LaunchArg *output)
{
    static const struct {
        double own, as_input;
    } types[DTYPE_COUNT] = {
        [DTYPE_F8E4M3] = {2e-2, 1e-2}, [DTYPE_F8E5M2] = {2e-2, 1e-2}, [DTYPE_F16] = {1e-2, 2e-3},
        [DTYPE_BF16] = {2e-2, 1e-2},   [DTYPE_F32] = {1e-4, 1e-5},    [DTYPE_F64] = {1e-10, 0},
    };
    static const double precisions[] = {
        [PRECISION_F32] = 1e-4,  [PRECISION_TF32] = 5e-3,  [PRECISION_F16] = 1e-2,
        [PRECISION_BF16] = 2e-2, [PRECISION_F8E4M3] = 0.2, [PRECISION_F8E5M2] = 0.4,
    };
    if (!dtype_is_float(output->type))
        return 0;
    double rtol = MAX(types[output->type].own, precisions[launch->precision]);
    for (guint i = 0; i < launch->args->len; i++) {
        const LaunchArg *arg = launch->args->pdata[i];
        if (arg->is_array && arg->role != ROLE_OUT)
            rtol = MAX(rtol, types[arg->type].as_input);
    }
    return rtol;
}

/* Returns the largest distance between neighbouring values of a type, as a share of them. */
static double step_of(Dtype type)
{
    return ldexp(1, -dtype_float_format(type).fraction);
}

/* A kernel may flush the subnormals of f32 and bf16 to zero. Narrower ones are a step apart. */
static double least_atol(Dtype type)
{
    if (!dtype_is_float(type))
        return 0;
    FloatFormat format = dtype_float_format(type);
    return ldexp(1, format.least_exponent - (type >= DTYPE_BF16 ? 0 : format.fraction));
}

/* Returns the rounding error of the type in which an output's terms are added up. */
static double accumulator_error(const Launch *launch, const LaunchArg *output)
{
    if (!dtype_is_float(output->type))
        return 0;
    return default_rtol(launch, output) < 1e-6 ? 0x1p-53 : 0x1p-24;
}

static double longest_input(const Launch *launch)
{
    double longest = 1;
    for (guint i = 0; i < launch->args->len; i++) {
        const LaunchArg *arg = launch->args->pdata[i];
        if (arg->is_array && inputs_has_values(arg))
            longest = MAX(longest, (double)arg->count);
    }
    return longest;
}

static bool is_float_output(const LaunchArg *arg)
{
    return (arg->role == ROLE_OUT || arg->role == ROLE_INOUT) && dtype_is_float(arg->type);
}

/* A disturbance must survive the rounding of the inputs, and stand out from that of the outputs. */
int tolerance_count_disturbances(const Launch *launch, float *share)
{
    bool can_disturb = false;
    int count = 0;
    *share = 0x1p-7F;
    for (guint i = 0; i < launch->args->len; i++) {
        const LaunchArg *arg = launch->args->pdata[i];
        if (inputs_can_disturb(arg)) {
            can_disturb = true;
            *share = (float)MAX(*share, MIN(8 * step_of(arg->type), 0.5));
        }
        if (!is_float_output(arg))
            continue;
        *share = (float)MAX(*share, MIN(8 * step_of(arg->type), 0x1p-4));
        count = MAX(count, arg->count < FEW_ELEMENTS ? DISTURBANCES_FOR_FEW : 1);
    }
    return can_disturb && launch->reference_kind != REFERENCE_STORED && !launch->check ? count : 0;
}

TermScales *term_scales_new(const LaunchArg *arg, const void *want)
{
    size_t blocks = (arg->count + DTYPE_BLOCK - 1) / DTYPE_BLOCK;
    TermScales scales = {arg, want, blocks, g_new0(float, blocks), g_new0(float, blocks)};
    return g_memdup2(&scales, sizeof scales);
}

void term_scales_free(TermScales *scales)
{
    g_free(scales->sums);
    g_free(scales->counts);
    g_free(scales);
}

static const float *decode_block(const TermScales *scales, const void *array, size_t block,
                                 float *room)
{
    size_t first = block * DTYPE_BLOCK;
    size_t length = MIN(scales->arg->count - first, DTYPE_BLOCK);
    return dtype_array_decode(scales->arg->type, array, first, length, room);
}

/* Adds how far each element is from that of `other`, times `factor`. A change of one step may be
 * rounding alone, and does not count. With `at_most_itself`, no more than its own size counts. */
static void add_changes(TermScales *scales, const void *other, float factor, bool at_most_itself)
{
    if (!dtype_is_float(scales->arg->type))
        return;
    float step = (float)MAX(step_of(scales->arg->type), 0x1p-22);
    for (size_t block = 0; block < scales->blocks; block++) {
        float want_room[DTYPE_BLOCK], other_room[DTYPE_BLOCK];
        const float *want = decode_block(scales, scales->want, block, want_room);
        const float *moved = decode_block(scales, other, block, other_room);
        Floats sum = {0};
        Mask count = {0};
        for (int i = 0; i < DTYPE_BLOCK; i += LANES) {
            Floats size = floats_abs(floats_at(want + i));
            Floats change = floats_abs(floats_at(moved + i) - floats_at(want + i));
            Mask counts = (change > step * size) & (change <= FLT_MAX);
            if (at_most_itself) {
                change = floats_min(change, size);
                counts &= size > 0;
            }
            sum += floats_where(counts, change);
            count += counts;
        }
        scales->sums[block] += factor * floats_sum(sum);
        scales->counts[block] -= (float)mask_sum(count);
    }
}

void term_scales_add(TermScales *scales, const void *disturbed, float share)
{
    add_changes(scales, disturbed, (float)(1 / (MEAN_SHARE * DEVIATION_SHARE * share)), false);
}

/* Returns twice the geometric mean of a block's magnitudes, which is about the deviation of normal
 * values and which a few huge ones cannot inflate. A value that stands beside its equal, or equals
 * the first or the last one, is left out if `skips_repeats`. */
static float block_magnitude(const float *block, bool skips_repeats)
{
    /* The bits of a positive float are nearly its logarithm. */
    uint64_t logarithms = 0, count = 0;
    for (int i = 0; i < DTYPE_BLOCK; i++) {
        union {
            float number;
            uint32_t bits;
        } size = {fabsf(block[i])};
        bool repeats = block[i] == block[(i + 1) % DTYPE_BLOCK] ||
                       block[i] == block[(i + DTYPE_BLOCK - 1) % DTYPE_BLOCK] ||
                       block[i] == block[(i + 2) % DTYPE_BLOCK] ||
                       block[i] == block[(i + DTYPE_BLOCK - 2) % DTYPE_BLOCK];
        bool counts = isnormal(block[i]) && !(skips_repeats && repeats);
        logarithms += counts ? size.bits : 0;
        count += counts;
    }
    union {
        uint32_t bits;
        float number;
    } mean = {count ? (uint32_t)(logarithms / count) : 0};
    return count > 1 ? 2 * mean.number : mean.number;
}

static int compare_floats(const void *a, const void *b)
{
    float x = *(const float *)a, y = *(const float *)b;
    return (x > y) - (x < y);
}

/* The lower quartile and the upper decile of the values that are not zero. */
typedef struct {
    double low, high;
} Spread;

static Spread spread_of(const float *values, size_t count)
{
    size_t positive = 0, seen = 0, kept = 0;
    for (size_t i = 0; i < count; i++)
        positive += values[i] > 0;
    if (!positive)
        return (Spread){0, 0};
    size_t stride = positive / MOST_BLOCKS_SORTED * 2 + 1;
    g_autofree float *sample = g_new(float, positive / stride + 1);
    for (size_t i = 0; i < count; i++) {
        if (values[i] > 0 && seen++ % stride == 0)
            sample[kept++] = values[i];
    }
    qsort(sample, kept, sizeof *sample, compare_floats);
    return (Spread){sample[kept / 4], sample[kept * 9 / 10]};
}

/* Turns the sums into means. */
static Spread finish_scales(TermScales *scales)
{
    for (size_t block = 0; block < scales->blocks; block++)
        scales->sums[block] /= MAX(scales->counts[block], 1);
    return spread_of(scales->sums, scales->blocks);
}

/* Writes the magnitudes of the blocks to `to`, or of a sample of them if that is NULL. */
static Spread measure_magnitudes(const TermScales *scales, bool skips_repeats, float *to)
{
    size_t stride = to ? 1 : scales->blocks / MOST_BLOCKS_SORTED * 2 + 1, count = 0;
    g_autofree float *sample = to ? NULL : g_new0(float, scales->blocks / stride + 1);
    float *sizes = to ? to : sample;
    for (size_t block = 0; block < scales->blocks; block += stride) {
        float room[DTYPE_BLOCK];
        const float *want = decode_block(scales, scales->want, block, room);
        sizes[count++] = block_magnitude(want, skips_repeats);
    }
    return spread_of(sizes, count);
}

/* Sets each block's atol to `floor` plus `factor` times its scale, or times `least` if more. */
static void set_atols(const TermScales *scales, double factor, double least, double floor,
                      Expected *expected)
{
    float *atols = g_new(float, scales->blocks);
    for (size_t block = 0; block < scales->blocks; block++) {
        double scale = MIN(MAX(scales->sums[block], least), FLT_MAX);
        atols[block] = (float)MIN(floor + factor * scale, FLT_MAX);
    }
    expected->atols = image_new(g_bytes_new_take(atols, scales->blocks * sizeof *atols));
}

/* Takes the spec's tolerance where it has one. A step of an 8-bit float is rounding. */
static double set_rtol(const LaunchArg *arg, double by_default, double looser, Expected *expected)
{
    Tolerance given = arg->tolerance;
    double share = isnan(given.rtol) ? by_default : given.rtol;
    share = MAX(share, MIN(looser * share, 0.5));
    expected->rtol = share;
    if (isnan(given.rtol) && dtype_is_float(arg->type) && dtype_size(arg->type) == 1)
        expected->rtol += step_of(arg->type);
    expected->outliers = isnan(given.outliers) ? 0 : given.outliers;
    return share;
}

/* An output that jumps with its inputs, as one that they index does, would be allowed anything. So
 * no scale may allow more than a quarter of the values' size. */
static void limit_scales(TermScales *scales, Spread *spread, double limit)
{
    for (size_t block = 0; block < scales->blocks; block++)
        scales->sums[block] = (float)MIN(scales->sums[block], limit);
    *spread = (Spread){MIN(spread->low, limit), MIN(spread->high, limit)};
}

/* An update in place, such as an optimiser's step, may be smaller than the default share of the
 * values, and a kernel that skipped it would pass. So the share is at most a twentieth of the
 * largest update, but leaves room for some roundings. An update of that size may itself be rounding
 * alone. */
static double rtol_for_update(const Launch *launch, const TermScales *scales, const void *before)
{
    const LaunchArg *arg = scales->arg;
    double rtol = default_rtol(launch, arg);
    if (!before || arg->type != DTYPE_F32 || launch->precision > PRECISION_F32)
        return rtol;
    const float *was = before, *now = scales->want;
    float update = 0;
    for (size_t i = 0; i < (size_t)arg->count; i++)
        update = MAX(fabsf(now[i] - was[i]), update);
    double size = measure_magnitudes(scales, false, NULL).low;
    double least = UPDATE_ROUNDINGS * step_of(arg->type);
    return size > 0 && update > 4 * least * size ? CLAMP(update / size / 20, least, rtol) : rtol;
}

OutputScale tolerance_for_usual(const Launch *launch, TermScales *scales, const void *before,
                                Expected *expected)
{
    const LaunchArg *arg = scales->arg;
    double share = set_rtol(arg, rtol_for_update(launch, scales, before), 1, expected);
    Spread spread = finish_scales(scales);
    double gain = 1;
    if (spread.low == 0 && share > 0) {
        spread = measure_magnitudes(scales, true, scales->sums);
    } else if (arg->count >= FEW_ELEMENTS && share > 0) {
        Spread sizes = measure_magnitudes(scales, false, NULL);
        if (sizes.high > 0) {
            limit_scales(scales, &spread, sizes.high * MAX(0.25 / share, 2));
            gain = CLAMP(spread.low / sizes.low, 1, MAX_GAIN);
        }
    }
    /* A plain loop over n terms errs by about sqrt(n) roundings of its partial sums. If the terms
     * have one sign, the small ones also begin to vanish. */
    double unit = isnan(arg->tolerance.rtol) ? accumulator_error(launch, arg) : 0;
    double longest = longest_input(launch), terms = MAX(longest / (double)arg->count, 1);
    expected->rtol += MIN(2 * unit * sqrt(terms) + 0.1 * pow(unit * terms, 1.5), 0.25);
    double drift = 4 * unit * MIN(sqrt(longest), 2 * spread.high) * spread.high;
    bool has_atol = !isnan(arg->tolerance.atol);
    double floor = has_atol ? arg->tolerance.atol : least_atol(arg->type) + drift;
    double factor = has_atol ? 0 : share;
    set_atols(scales, factor, spread.low, floor, expected);
    return (OutputScale){spread.low, gain, floor + factor * spread.low};
}

/* Most sets look for gross errors, on values that may be worse conditioned than the usual ones. The
 * share of a narrow type already has room for positive values. */
static double looseness(const Launch *launch, const LaunchArg *arg, SetKind kind)
{
    if (!dtype_is_float(arg->type) || kind == SET_SPARSE ||
        (kind >= SET_EXTRA && kind <= SET_LAST_EXTRA))
        return 1;
    return kind == SET_POSITIVE && default_rtol(launch, arg) >= 1e-2 ? 2 : 4;
}

/* These sets need no disturbed runs. The usual set tells which elements move with the inputs, and
 * how the scale of the terms relates to the values. */
OutputScale tolerance_for_other(const Launch *launch, const LaunchArg *arg, SetKind kind,
                                const void *usual_want, OutputScale usual, Expected *expected)
{
    g_autoptr(TermScales) scales = term_scales_new(arg, image_data(expected->elements));
    bool is_float = dtype_is_float(arg->type), is_sparse = kind == SET_ENDS || kind == SET_SPARSE;
    if (kind == SET_LARGE && is_float) {
        set_atols(scales, 0, 0, FLT_MAX, expected);
        return (OutputScale){.atol = FLT_MAX};
    }
    double looser = looseness(launch, arg, kind);
    double share = set_rtol(arg, default_rtol(launch, arg), looser, expected);
    add_changes(scales, usual_want, (float)(usual.gain / MEAN_SHARE), true);
    Spread spread = finish_scales(scales);
    /* A sparse sum is far smaller than the usual one, but its terms are not. */
    double least = MAX(spread.low, is_sparse ? 0.1 * MIN(usual.scale, 1) : usual.scale);
    double unit = is_sparse ? 0 : accumulator_error(launch, arg), longest = longest_input(launch);
    bool has_one_sign = kind == SET_POSITIVE || kind == SET_NEGATIVE;
    expected->rtol += MIN(unit * (has_one_sign ? longest : longest / (double)arg->count), 0.5);
    double floor = least_atol(arg->type);
    if (!is_sparse)
        floor += looser * usual.atol;
    if (!isnan(arg->tolerance.atol)) {
        double growth = usual.scale > 0 ? MAX(spread.high / usual.scale, 1) : 1;
        floor += looser * growth * arg->tolerance.atol;
    }
    set_atols(scales, share, least, floor, expected);
    return (OutputScale){least, usual.gain, floor + share * least};
}

/* A float that lies halfway between two integers goes to either, as its last digit falls. Bytes of
 * a few values only are flags or classes, in which a step is no rounding. */
double tolerance_off_by_one(const Launch *launch, const LaunchArg *output, Survey usual)
{
    enum { LEAST_LEVELS = 14 };
    Tolerance given = output->tolerance;
    if (dtype_is_float(output->type) || dtype_size(output->type) > 1 ||
        usual.most - usual.least < LEAST_LEVELS || !isnan(given.rtol) || !isnan(given.atol))
        return 0;
    double share = 0;
    for (guint i = 0; i < launch->args->len; i++) {
        const LaunchArg *arg = launch->args->pdata[i];
        if (arg->role != ROLE_OUT && dtype_is_float(arg->type))
            share = MAX(share, dtype_size(arg->type) <= 2 ? 0.05 : 1e-3);
    }
    return share;
}

#include "worker/inputs.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/hash.h"
#include "worker/buffers.h"
#include "worker/dtype.h"
#include "worker/npy.h"
#include "worker/vector.h"

/* A sum of this many terms still shows the loss of one, beside the tolerance of f32 or of a
 * narrower type. */
enum { SPARSE_TERMS = 1024, NARROW_SPARSE_TERMS = 8 };
/* The spread set's integers pass a byte, but as indices they stay within an array's margin. */
enum { LARGEST_INTEGER = 127, SPREAD_FACTOR = 3, PROBED_BIT = 256 };
G_STATIC_ASSERT(2 * SET_COUNT < 64); /* Each has a bit in `Launch.faulty_sets`. */

/* The magnitudes of random floats, and their sign: 1, -1, or 0 for either. */
typedef struct {
    float least, most;
    int sign;
    bool is_skewed; /* small magnitudes are the likelier */
} FloatRange;

static const LaunchArg *arg_at(const Launch *launch, guint index)
{
    return launch->args->pdata[index];
}

const char *input_set_describe(InputSet set)
{
    static const char *const phrases[SET_COUNT] = {
        [SET_USUAL] = "on the usual inputs",
        [SET_ENDS] = "on inputs that are zero but for their ends",
        [SET_SPARSE] = "on sparse inputs",
        [SET_POSITIVE] = "on positive inputs",
        [SET_NEGATIVE] = "on negative inputs",
        [SET_LARGE] = "on large inputs",
        [SET_SIGNED] = "on negative integers",
        [SET_NEGATIVE_INTEGERS] = "on integers that are all negative",
        [SET_ZERO_INTEGERS] = "on integers of which some are zero",
        [SET_WIDEST] = "on integers that fill their type",
        [SET_LEAST_FIRST] = "on inputs whose greatest value is the last",
        [SET_LEAST_LAST] = "on inputs whose least value is the last",
        [SET_PACKED] = "on integers that use every bit",
        [SET_DISTURBED] = "on disturbed inputs",
    };
    return phrases[set.kind] ? phrases[set.kind] : "on new inputs";
}

bool inputs_has_values(const LaunchArg *arg)
{
    return arg->role == ROLE_SCRATCH ? arg->fill != FILL_RANDOM : arg->role != ROLE_OUT;
}

bool inputs_varies(const LaunchArg *arg)
{
    return inputs_has_values(arg) && (arg->fill == FILL_RANDOM || arg->fill < FILL_INDEX);
}

static bool is_free(const LaunchArg *arg)
{
    return inputs_has_values(arg) && arg->fill == FILL_RANDOM;
}

static bool is_free_float(const LaunchArg *arg)
{
    return is_free(arg) && dtype_is_float(arg->type);
}

static bool is_free_wide_integer(const LaunchArg *arg)
{
    return is_free(arg) && dtype_is_signed(arg->type) && dtype_size(arg->type) > 1;
}

static bool is_f8(const LaunchArg *arg)
{
    return arg->is_array && dtype_is_float(arg->type) && dtype_size(arg->type) == 1;
}

static bool is_f16(const LaunchArg *arg)
{
    return arg->is_array && arg->type == DTYPE_F16;
}

static bool is_narrow_float(const LaunchArg *arg)
{
    return arg->is_array && dtype_is_float(arg->type) && dtype_size(arg->type) <= 2;
}

static bool is_written(const LaunchArg *arg)
{
    return arg->role == ROLE_OUT || arg->role == ROLE_INOUT;
}

static bool is_small_output(const LaunchArg *arg)
{
    return is_written(arg) && arg->count < FEW_ELEMENTS;
}

static bool is_extra(SetKind kind)
{
    return kind >= SET_EXTRA && kind <= SET_LAST_EXTRA;
}

/* Tells whether an output is so much smaller than an input that it may pick from it, as a maximum
 * does. Most of that input then has no effect on it. */
static bool may_select(const Launch *launch)
{
    int64_t least_output = INT64_MAX, most_input = 0;
    for (guint i = 0; i < launch->args->len; i++) {
        const LaunchArg *arg = arg_at(launch, i);
        if (is_written(arg))
            least_output = MIN(least_output, arg->count);
        if (is_free(arg))
            most_input = MAX(most_input, arg->count);
    }
    return least_output <= most_input / 2;
}

static int count_args(const Launch *launch, bool (*test)(const LaunchArg *))
{
    int count = 0;
    for (guint i = 0; i < launch->args->len; i++)
        count += test(arg_at(launch, i));
    return count;
}

int inputs_count_free_floats(const Launch *launch)
{
    return count_args(launch, is_free_float);
}

static bool is_free_multibyte(const LaunchArg *arg)
{
    return is_free(arg) && dtype_size(arg->type) > 1;
}

/* Returns the index of the longest array of free wide integers, or -1. */
static int find_packed_candidate(const Launch *launch)
{
    int longest = -1;
    for (guint i = 0; i < launch->args->len; i++) {
        const LaunchArg *arg = arg_at(launch, i);
        if (arg->is_array && is_free_multibyte(arg) && !dtype_is_float(arg->type) &&
            (longest < 0 || arg->count > arg_at(launch, longest)->count))
            longest = (int)i;
    }
    return longest;
}

static bool is_for_packed(SetKind kind)
{
    return kind == SET_PACKED || kind >= SET_PROBE_USUAL_WITH_BIT;
}

bool inputs_are_usual(const Launch *launch, guint index, SetKind kind)
{
    if (is_for_packed(kind))
        return (int)index != find_packed_candidate(launch);
    return !inputs_varies(arg_at(launch, index));
}

static bool is_float_output(const LaunchArg *arg)
{
    return is_written(arg) && dtype_is_float(arg->type);
}

static bool is_of_wide_integers(const Launch *launch)
{
    return !launch->check && !inputs_count_free_floats(launch) &&
           !count_args(launch, is_float_output) && count_args(launch, is_free_multibyte);
}

/* Returns the array that a sort or a histogram works on, or NULL. Beside another array, it might
 * hold lengths or divisors. */
static const LaunchArg *find_lone_integers(const Launch *launch)
{
    int index = find_packed_candidate(launch);
    bool is_lone = index >= 0 && is_of_wide_integers(launch) && count_args(launch, is_free) == 1;
    return is_lone && arg_at(launch, index)->count >= FEW_ELEMENTS ? arg_at(launch, index) : NULL;
}

/* The large factor leaves room in the outputs for a sum of all values, or of products of two. The
 * widest leaves none, so it serves where the outputs are only picked from the inputs. */
int64_t inputs_integer_factor(const Launch *launch, SetKind kind)
{
    const LaunchArg *lone = kind == SET_WIDEST ? find_lone_integers(launch) : NULL;
    if (lone) {
        int bits = MIN(8 * (int)dtype_size(lone->type) - dtype_is_signed(lone->type), 63);
        return (int64_t)(ldexp(0.99, bits) / LARGEST_INTEGER) | 1;
    }
    if ((kind != SET_SPREAD && kind != SET_LARGE) || !is_of_wide_integers(launch))
        return 0;
    double factor = INFINITY, room = INFINITY, terms = 1;
    for (guint i = 0; i < launch->args->len; i++) {
        const LaunchArg *arg = arg_at(launch, i);
        double largest = ldexp(0.99, 8 * (int)dtype_size(arg->type) - 1);
        if (is_written(arg))
            room = MIN(room, largest);
        if (is_free_multibyte(arg)) {
            factor = MIN(factor, largest / LARGEST_INTEGER);
            terms = MAX(terms, (double)arg->count);
        }
    }
    room /= terms;
    if (count_args(launch, is_free_multibyte) > 1)
        room = sqrt(room);
    int64_t large = (int64_t)MIN(factor, room / LARGEST_INTEGER) | 1;
    return kind == SET_SPREAD ? SPREAD_FACTOR : large > SPREAD_FACTOR ? large : 0;
}

/* A `check` function has its own tolerance, which suits only the usual magnitudes. */
bool input_set_applies(const Launch *launch, InputSet set)
{
    if (launch->reference_kind == REFERENCE_STORED)
        return false;
    if (inputs_integer_factor(launch, set.kind))
        return true;
    bool shapes_floats = inputs_count_free_floats(launch) && !launch->check;
    if (is_extra(set.kind))
        return count_args(launch, is_small_output) && count_args(launch, inputs_varies);
    switch (set.kind) {
    case SET_ENDS:
    case SET_SPREAD:
    case SET_SPARSE:
        return shapes_floats;
    case SET_REDRAWN:
        return launch->inputs || (!shapes_floats && count_args(launch, inputs_varies));
    case SET_POSITIVE:
    case SET_NEGATIVE:
        return shapes_floats && !set.positive;
    case SET_LARGE:
        return shapes_floats && !count_args(launch, is_f8) && launch->precision < PRECISION_F8E4M3;
    case SET_SIGNED:
        return count_args(launch, is_free_wide_integer);
    case SET_NEGATIVE_INTEGERS:
        return count_args(launch, is_free_wide_integer) && may_select(launch) &&
               !inputs_count_free_floats(launch);
    case SET_ZERO_INTEGERS:
        return find_lone_integers(launch) != NULL;
    case SET_LEAST_FIRST:
    case SET_LEAST_LAST:
        return !launch->check && may_select(launch);
    case SET_PACKED:
        return !launch->check && find_packed_candidate(launch) >= 0;
    default:
        return false;
    }
}

/* No magnitude of the usual set is near zero, so every term of a sum counts and a division is
 * safe. Only a lone array gets very negative values, or very large ones in f16: products of such
 * would be ill-conditioned, or overflow. */
static FloatRange range_of(const Launch *launch, InputSet set)
{
    int sign = set.positive;
    bool has_f16 = count_args(launch, is_f16) || launch->precision == PRECISION_F16;
    bool is_lone = inputs_count_free_floats(launch) == 1;
    switch (set.kind) {
    case SET_SPREAD:
        return (FloatRange){0.0625F, 4, sign, true};
    case SET_POSITIVE:
        return (FloatRange){0.25F, 1, 1, false};
    case SET_NEGATIVE:
        return is_lone ? (FloatRange){4, 16, -1, false} : (FloatRange){0.25F, 1, -1, false};
    case SET_LARGE:
        return (FloatRange){1, has_f16 && !is_lone ? 16 : 128, sign, false};
    default:
        return (FloatRange){0.25F, 1, sign, false};
    }
}

/* Hashes four consecutive counters. */
VECTOR_INLINE Bits random_bits(uint32_t counter)
{
    Bits x = (Bits){0, 1, 2, 3} + counter;
    x = (x ^ x >> 16) * 0x21f0aaadU;
    x = (x ^ x >> 15) * 0x735a2d97U;
    return x ^ x >> 15;
}

/* These two give numbers from 0 up to 1. */
VECTOR_INLINE Floats unit_floats(Bits bits)
{
    return (Floats)(bits >> 9 | 0x3f800000U) - 1;
}

static double unit_double(uint64_t bits)
{
    return 0x1p-53 * (double)(bits >> 11);
}

/* Gives doubles random low digits, so that a kernel which passes them through floats shows. */
static void add_low_digits(double *numbers, size_t count, uint64_t seed)
{
    for (size_t i = 0; i < count; i++)
        numbers[i] *= 1 - 0x1p-25 * unit_double(hash_scramble(~seed + i));
}

static void draw_floats(const LaunchArg *arg, FloatRange range, uint64_t seed, void *array)
{
    size_t count = arg->count;
    uint32_t may_flip = range.sign ? 0 : 0x80000000U, flip = range.sign < 0 ? 0x80000000U : 0;
    for (size_t first = 0; first < count; first += DTYPE_BLOCK) {
        float block[DTYPE_BLOCK];
        uint32_t counter = (uint32_t)hash_scramble(seed + first);
        for (int i = 0; i < DTYPE_BLOCK; i += LANES) {
            Bits bits = random_bits(counter + i);
            Floats unit = unit_floats(bits);
            if (range.is_skewed)
                unit *= unit * unit;
            Floats size = range.least + (range.most - range.least) * unit;
            *(Bits *)&block[i] = (Bits)size | (bits << 31 & may_flip) | flip;
        }
        dtype_array_encode(arg->type, array, first, MIN(count - first, DTYPE_BLOCK), block);
    }
    if (arg->type == DTYPE_F64)
        add_low_digits(array, count, seed);
}

static void set_random(const LaunchArg *arg, void *array, size_t index, uint64_t seed, double least,
                       double most)
{
    double number = least + (most - least) * unit_double(hash_scramble(seed + index));
    dtype_array_set(arg->type, array, index, value_float(number));
}

/* Whatever the layout, the last elements of all arrays meet in the last term of some output, and
 * the first elements in a first term. */
static void draw_ends(const LaunchArg *arg, uint64_t seed, void *array)
{
    memset(array, 0, launch_arg_bytes(arg));
    set_random(arg, array, 0, seed, 6, 8);
    set_random(arg, array, arg->count - 1, seed, 6, 8);
}

/* The values are positive, so that their sum does not cancel. They stand at doubling distances from
 * both ends, and one in each equal part. Arrays of one size get the same places. */
static void draw_sparse(const Launch *launch, const LaunchArg *arg, uint64_t seed, void *array)
{
    bool is_narrow = count_args(launch, is_narrow_float) || launch->precision > PRECISION_F32;
    size_t count = arg->count, parts = MIN(count, is_narrow ? NARROW_SPARSE_TERMS : SPARSE_TERMS);
    memset(array, 0, launch_arg_bytes(arg));
    for (size_t distance = 1; distance <= count; distance *= is_narrow ? 8 : 2) {
        set_random(arg, array, distance - 1, seed, 0.5, 1);
        set_random(arg, array, count - distance, seed, 0.5, 1);
    }
    for (size_t part = 0; part < parts; part++) {
        size_t start = part * count / parts, end = (part + 1) * count / parts;
        size_t index = start + hash_mix(launch->seed, part) % (end - start);
        set_random(arg, array, index, seed, 0.5, 1);
    }
}

/* Bytes take every value. Wider integers are small and in most sets never zero, so they are safe to
 * add up, to divide by and, unless they are signed, to index with. */
static void draw_integers(const LaunchArg *arg, SetKind kind, uint64_t seed, void *array)
{
    bool is_byte = dtype_size(arg->type) == 1, is_signed = dtype_is_signed(arg->type);
    for (size_t i = 0; i < (size_t)arg->count; i++) {
        uint64_t bits = hash_scramble(seed + i);
        bool is_zero = kind == SET_ZERO_INTEGERS && i % 8 == 1;
        uint64_t small = is_zero ? 0 : 1 + (bits >> 1) % LARGEST_INTEGER;
        bool is_negative = kind == SET_NEGATIVE_INTEGERS || (kind == SET_SIGNED && bits & 1);
        if (is_byte)
            ((uint8_t *)array)[i] = (uint8_t)(arg->type == DTYPE_BOOL ? bits & 1 : bits);
        else
            dtype_array_set_bits(arg->type, array, i, is_signed && is_negative ? -small : small);
    }
}

/* A long array of integers has its least and greatest values many times over, so a maximum would
 * be right from any part of it. This leaves one of each. Booleans have only one true or one false.
 */
static void place_integer_extremes(const LaunchArg *arg, size_t least_at, size_t most_at,
                                   void *array)
{
    int least = 1, most = LARGEST_INTEGER;
    if (dtype_size(arg->type) == 1) {
        least = dtype_is_signed(arg->type) ? INT8_MIN : 0;
        most = arg->type == DTYPE_BOOL ? 1 : least + UINT8_MAX;
    }
    for (size_t i = 0; i < (size_t)arg->count; i++) {
        int number = (int)dtype_array_get(arg->type, array, i);
        int inner =
            arg->type == DTYPE_BOOL ? least_at > most_at : CLAMP(number, least + 1, most - 1);
        int placed = i == most_at ? most : i == least_at ? least : inner;
        dtype_array_set_bits(arg->type, array, i, (uint64_t)(int64_t)placed);
    }
}

/* Random floats have their extremes in random places already. */
static void place_extremes(const LaunchArg *arg, InputSet set, uint64_t seed, void *array)
{
    size_t count = arg->count;
    bool is_float = dtype_is_float(arg->type);
    if (count < FEW_ELEMENTS)
        return;
    if (set.kind == SET_LEAST_FIRST || set.kind == SET_LEAST_LAST) {
        size_t least_at = set.kind == SET_LEAST_FIRST ? 0 : count - 1;
        size_t most_at = count - 1 - least_at;
        if (is_float) {
            dtype_array_set(arg->type, array, least_at, value_float(set.positive ? 0.125 : -2));
            dtype_array_set(arg->type, array, most_at, value_float(2));
        } else {
            place_integer_extremes(arg, least_at, most_at, array);
        }
    } else if (is_extra(set.kind) && !is_float) {
        place_integer_extremes(arg, hash_mix(seed, 0) % count, hash_mix(seed, 1) % count, array);
    }
}

static double parameter(const LaunchArg *arg, int index)
{
    return value_as_double(g_array_index(arg->values, Value, index));
}

static double draw_one(FillKind fill, double first, double second, uint64_t bits)
{
    double unit = unit_double(bits);
    if (fill == FILL_UNIFORM)
        return first + (second - first) * unit;
    if (fill == FILL_RANGE)
        return first + (double)(bits % (uint64_t)(second - first));
    double angle = 2 * G_PI * unit_double(hash_scramble(bits));
    return first + second * sqrt(-2 * log(1 - unit)) * cos(angle);
}

static void draw_distribution(const LaunchArg *arg, uint64_t seed, void *array)
{
    size_t count = arg->count;
    double first = parameter(arg, 0), second = parameter(arg, 1);
    bool is_narrow = is_narrow_float(arg);
    for (size_t start = 0; start < count; start += DTYPE_BLOCK) {
        float block[DTYPE_BLOCK];
        size_t length = MIN(count - start, DTYPE_BLOCK);
        for (size_t i = 0; i < length; i++) {
            double number = draw_one(arg->fill, first, second, hash_scramble(seed + start + i));
            block[i] = (float)number;
            if (!is_narrow)
                dtype_array_set(arg->type, array, start + i, value_float(number));
        }
        if (is_narrow)
            dtype_array_encode(arg->type, array, start, length, block);
    }
}

static void multiply_integers(const LaunchArg *arg, int64_t factor, void *array)
{
    for (size_t i = 0; i < (size_t)arg->count; i++)
        dtype_array_set_bits(arg->type, array, i,
                             dtype_array_get_bits(arg->type, array, i) * (uint64_t)factor);
}

/* Replaces the usual integers with those of the packed set or of one of its probes. */
static void change_bits(const LaunchArg *arg, SetKind kind, uint64_t seed, void *array)
{
    for (size_t i = 0; i < (size_t)arg->count; i++) {
        uint64_t bits = 1;
        if (kind == SET_PACKED)
            bits = hash_scramble(~seed + i);
        else if (kind == SET_PROBE_USUAL_WITH_BIT)
            bits = dtype_array_get_bits(arg->type, array, i) | PROBED_BIT;
        else if (kind == SET_PROBE_ONES_WITH_BIT)
            bits |= PROBED_BIT;
        dtype_array_set_bits(arg->type, array, i, bits);
    }
}

static void draw(const Launch *launch, guint index, InputSet set, void *array)
{
    const LaunchArg *arg = arg_at(launch, index);
    int64_t factor = inputs_integer_factor(launch, set.kind);
    SetKind drawn = factor || is_for_packed(set.kind) ? SET_USUAL : set.kind;
    uint64_t seed = hash_mix(hash_mix(launch->seed, index), drawn);
    if (arg->fill != FILL_RANDOM)
        draw_distribution(arg, seed, array);
    else if (!dtype_is_float(arg->type))
        draw_integers(arg, set.kind, seed, array);
    else if (set.kind == SET_ENDS)
        draw_ends(arg, seed, array);
    else if (set.kind == SET_SPARSE)
        draw_sparse(launch, arg, seed, array);
    else
        draw_floats(arg, range_of(launch, set), seed, array);
    if (factor && is_free_multibyte(arg))
        multiply_integers(arg, factor, array);
    if (is_for_packed(set.kind))
        change_bits(arg, set.kind, seed, array);
    /* Right kernels may differ on a row of other values that a mask hides whole. */
    if (arg->fill == FILL_RANDOM && (arg->type != DTYPE_BOOL || count_args(launch, is_free) == 1))
        place_extremes(arg, set, seed, array);
}

static bool fill_by_index(const Launch *launch, const LaunchArg *arg, void *array, GError **error)
{
    g_autoptr(Expr) expr = expr_new(arg->text, error);
    if (!expr)
        return false;
    g_autoptr(Point) point = point_with(launch->params, "i", value_int(0));
    Value *index = &point->bindings[point->count - 1].value;
    for (; index->i < arg->count; index->i++) {
        Value value;
        ExprOutcome outcome = expr_eval_number(expr, point, &value, error);
        if (outcome == EXPR_MISSING)
            return fail_input(error, "the point lacks a name of %s", arg->text);
        if (outcome != EXPR_OK)
            return fail_within(error, "%s, where i is %" PRId64, arg->text, index->i);
        if (!dtype_array_can_hold(arg->type, value))
            return fail_input(error, "%s is %g where i is %" PRId64 ", which %s cannot hold",
                              arg->text, value_as_double(value), index->i, dtype_name(arg->type));
        dtype_array_set(arg->type, array, index->i, value);
    }
    return true;
}

/* The values of a list, or the one number, are repeated to the end. */
static void fill_with_values(const LaunchArg *arg, char *array)
{
    for (guint i = 0; i < arg->values->len; i++)
        dtype_array_set(arg->type, array, i, g_array_index(arg->values, Value, i));
    size_t bytes = launch_arg_bytes(arg);
    for (size_t done = arg->values->len * dtype_size(arg->type); done < bytes; done *= 2)
        memcpy(array + done, array, MIN(done, bytes - done));
}

static GBytes *load_file(const LaunchArg *arg, GError **error)
{
    size_t count;
    g_autofree void *array = npy_read(arg->text, arg->type, &count, error);
    if (array && count == (size_t)arg->count)
        return g_bytes_new_take(g_steal_pointer(&array), launch_arg_bytes(arg));
    if (array)
        fail_input(error, "its size is %" PRId64 ", but %s has %zu elements", arg->count, arg->text,
                   count);
    return NULL;
}

GBytes *inputs_make(const Launch *launch, guint index, InputSet set, GError **error)
{
    const LaunchArg *arg = arg_at(launch, index);
    if (arg->data)
        return g_bytes_ref(arg->data);
    if (arg->fill == FILL_FILE)
        return load_file(arg, error);
    g_autofree void *array = host_allocate(launch_arg_bytes(arg), error);
    if (!array || (arg->fill == FILL_INDEX && !fill_by_index(launch, arg, array, error)))
        return NULL;
    if (inputs_varies(arg))
        draw(launch, index, set, array);
    else if (arg->fill != FILL_INDEX)
        fill_with_values(arg, array);
    return g_bytes_new_take(g_steal_pointer(&array), launch_arg_bytes(arg));
}

bool inputs_can_disturb(const LaunchArg *arg)
{
    bool may_change = inputs_varies(arg) || (inputs_has_values(arg) && arg->fill == FILL_FOUND);
    return may_change && dtype_is_float(arg->type) && arg->fill != FILL_RANGE;
}

/* The values stay within the range that they were drawn from. */
GBytes *inputs_disturb(const Launch *launch, guint index, GBytes *values, int round, float share,
                       GError **error)
{
    const LaunchArg *arg = arg_at(launch, index);
    size_t count = launch_arg_bytes(arg) / dtype_size(arg->type);
    void *array = host_allocate(launch_arg_bytes(arg), error);
    if (!array)
        return NULL;
    float largest = (float)MIN(dtype_float_format(arg->type).largest, FLT_MAX);
    float most = arg->fill == FILL_RANDOM ? 1 : largest, least = -most;
    if (arg->fill == FILL_UNIFORM) {
        least = (float)parameter(arg, 0);
        most = (float)parameter(arg, 1);
    }
    uint64_t seed = hash_mix(hash_mix(launch->seed, index), SET_COUNT + round);
    const void *from = g_bytes_get_data(values, NULL);
    for (size_t first = 0; first < count; first += DTYPE_BLOCK) {
        float room[DTYPE_BLOCK], block[DTYPE_BLOCK];
        size_t length = MIN(count - first, DTYPE_BLOCK);
        const float *usual = dtype_array_decode(arg->type, from, first, length, room);
        uint32_t counter = (uint32_t)hash_scramble(seed + first);
        for (int i = 0; i < DTYPE_BLOCK; i += LANES) {
            Floats x = floats_at(usual + i);
            Floats moved = x * (1 + share * (2 * unit_floats(random_bits(counter + i)) - 1));
            *(Floats *)&block[i] = floats_select((moved > least) & (moved < most), moved, x);
        }
        dtype_array_encode(arg->type, array, first, length, block);
    }
    return g_bytes_new_take(array, launch_arg_bytes(arg));
}

#include "worker/packed.h"

#include <math.h>

#include "worker/dtype.h"

/* An effect counts if it is this many times its rounding error. */
enum { LEAST_EFFECT = 4 };

/* Each is a sum of magnitudes over the elements of one output. */
typedef struct {
    double values;
    double of_bit, of_lower_bits;
    double disagreement; /* between the bit's effects on the usual values and on ones */
} Effects;

static double output_at(const Launch *launch, const TestCase *test, guint index, size_t element)
{
    const LaunchArg *arg = launch->args->pdata[index];
    return dtype_array_get(arg->type, image_data(test->args[index].expected.elements), element);
}

/* The effects may disagree by the rounding of the outputs, and by that of a sum in f32. */
static double rounding_of(Dtype type)
{
    return dtype_is_float(type) ? MAX(ldexp(2, -dtype_float_format(type).fraction), 1e-4) : 0;
}

bool packed_is_shown(const Launch *launch, const TestCase *usual, const TestCase *usual_with_bit,
                     const TestCase *ones, const TestCase *ones_with_bit)
{
    bool is_shown = false;
    for (guint i = 0; i < usual->count; i++) {
        const LaunchArg *arg = launch->args->pdata[i];
        if (!is_output(arg))
            continue;
        Effects sums = {0};
        for (size_t at = 0; at < (size_t)arg->count; at++) {
            double value = output_at(launch, usual, i, at), one = output_at(launch, ones, i, at);
            if (!isfinite(value))
                continue;
            double effect = output_at(launch, usual_with_bit, i, at) - value;
            sums.values += fabs(value);
            sums.of_bit += fabs(effect);
            sums.of_lower_bits += fabs(value - one);
            sums.disagreement += fabs(output_at(launch, ones_with_bit, i, at) - one - effect);
        }
        if (!(sums.disagreement <= rounding_of(arg->type) * sums.values &&
              sums.of_bit <= sums.of_lower_bits))
            return false;
        is_shown |= arg->count >= FEW_ELEMENTS && sums.of_bit > LEAST_EFFECT * sums.disagreement;
    }
    return is_shown;
}

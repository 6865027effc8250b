#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "worker/dtype.h"

static uint16_t encode(Dtype type, double number)
{
    uint16_t bits;
    dtype_array_set(type, &bits, 0, value_float(number));
    return bits;
}

static double decode(Dtype type, unsigned bits)
{
    return dtype_array_get(type, &(uint16_t){(uint16_t)bits}, 0);
}

static void halves_round_to_nearest_and_ties_to_even(void **state G_GNUC_UNUSED)
{
    for (Dtype type = DTYPE_F16; type <= DTYPE_BF16; type++) {
        for (unsigned bits = 0; isfinite(decode(type, bits + 1)); bits++) {
            double number = decode(type, bits), middle = (number + decode(type, bits + 1)) / 2;
            assert_int_equal(encode(type, -number), bits | 0x8000);
            assert_int_equal(encode(type, nextafter(middle, 0)), bits);
            assert_int_equal(encode(type, middle), bits + bits % 2);
        }
    }
}

static void halves_have_their_known_extremes(void **state G_GNUC_UNUSED)
{
    assert_true(decode(DTYPE_F16, 1) == 0x1p-24 && decode(DTYPE_F16, 0x7bff) == 65504);
    assert_true(decode(DTYPE_BF16, 1) == 0x1p-133 && decode(DTYPE_BF16, 0x3f80) == 1);
    assert_int_equal(encode(DTYPE_F16, 65520), 0x7c00);
    assert_int_equal(encode(DTYPE_BF16, -1e300), 0xff80);
    assert_true(isnan(decode(DTYPE_F16, encode(DTYPE_F16, NAN))));
}

static void integers_hold_only_their_range(void **state G_GNUC_UNUSED)
{
    assert_true(dtype_array_can_hold(DTYPE_I8, value_int(-128)));
    assert_true(dtype_array_can_hold(DTYPE_I64, value_int(INT64_MAX)));
    assert_false(dtype_array_can_hold(DTYPE_I8, value_int(128)));
    assert_false(dtype_array_can_hold(DTYPE_U64, value_int(-1)));
    assert_false(dtype_array_can_hold(DTYPE_I64, value_float(0x1p63)));
    assert_false(dtype_array_can_hold(DTYPE_I32, value_float(0.5)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(halves_round_to_nearest_and_ties_to_even),
        cmocka_unit_test(halves_have_their_known_extremes),
        cmocka_unit_test(integers_hold_only_their_range),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Every option of a run survives being stored, and being printed as a command line. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "core/run_options.h"

static char *example_value(const Option *option)
{
    static const char *const values[] = {
        [OPTION_TEXT] = "it's \"\xff\"",
        [OPTION_PATH] = "a folder",
        [OPTION_LIST] = "A:[1, 2]",
        [OPTION_FILES] = "s.csv",
        [OPTION_NAMES] = "A,B",
        [OPTION_WORDS] = "-a 'b c' ''",
        [OPTION_COUNT] = "3",
        [OPTION_BUDGET] = "auto",
        [OPTION_JOBS] = "-1",
        [OPTION_SECONDS] = "250ms",
        [OPTION_SHARE] = "5%",
        [OPTION_PARTITION] = "0:4",
    };
    g_auto(GStrv) choices = option_choices(option);
    return g_strdup(choices ? choices[0] : values[option->type]);
}

static void check_round_trip(const char *name, const char *value)
{
    g_autoptr(Options) typed =
        options_parse((const char *[]){"s.yaml", name, value, NULL}, FOR_RUN, NULL);
    if (!typed)
        fail_msg("%s %s is refused", name, value);
    g_autofree char *stored = run_config_encode(&typed->run);
    g_autofree char *key = g_strdup_printf("\"%s\":", name + 2);
    assert_non_null(strstr(stored, key));

    g_autoptr(RunConfig) read = run_config_decode(stored, NULL);
    assert_non_null(read);
    g_auto(GStrv) args = run_config_to_args(read);
    g_autoptr(Options) retyped = options_parse((const char **)args, FOR_RUN, NULL);
    assert_non_null(retyped);
    g_autofree char *again = run_config_encode(&retyped->run);
    assert_string_equal(again, stored);
}

static void test_every_option_makes_the_round_trip(G_GNUC_UNUSED void **state)
{
    int count = 0;
    for (const Option *option = option_table; option->name; option++) {
        if (!option_is_stored(option)) {
            assert_int_equal(option->effects, 0);
            continue;
        }
        g_autofree char *value = example_value(option);
        check_round_trip(option->name, value);
        count++;
    }
    assert_true(count > 40);
    check_round_trip("--timeout-secs", "0");
    check_round_trip("--problem", "");
}

static void test_a_damaged_config_is_refused(G_GNUC_UNUSED void **state)
{
    const char *const damaged[] = {
        "",
        "[]",
        "{\"dir\": \"relative\"}",
        "{\"dir\": \"/\", \"no-such-option\": 1}",
        "{\"dir\": \"/\", \"repeat\": -3}",
        "{\"dir\": \"/\", \"repeat\": null}",
        "{\"dir\": \"/\", \"tag\": \"not a list\"}",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(damaged); i++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(RunConfig) config = run_config_decode(damaged[i], &error);
        assert_null(config);
        assert_non_null(error);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_option_makes_the_round_trip),
        cmocka_unit_test(test_a_damaged_config_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <string.h>

#include "base/text.h"
#include "mesh/split.h"

/* Lists have spaces between their names. A parameter is marked $ (run time), = (derived) or
 * # (a shape's). `expected` is the problem and its marks, or the error. */
static void check(const char *names, const char *problem, const char *tune, const char *expected)
{
    g_auto(GStrv) words = g_strsplit(names, " ", -1);
    Param params[16];
    int count = 0;
    for (char **word = words; *word; word++) {
        unsigned flags = (**word == '$') * PARAM_RUNTIME | (**word == '=') * PARAM_DERIVED |
                         (**word == '#') * PARAM_SHAPE;
        params[count++] = (Param){text_intern(*word + (flags != 0)), flags};
    }
    g_auto(GStrv) problem_names = problem ? g_strsplit(problem, " ", -1) : NULL;
    g_auto(GStrv) tune_names = tune ? g_strsplit(tune, " ", -1) : NULL;
    g_autoptr(GError) error = NULL;
    g_autoptr(Split) split = split_new(params, count, (const char *const *)problem_names,
                                       (const char *const *)tune_names, &error);
    if (!split) {
        assert_string_equal(error->message, expected);
        return;
    }
    g_autofree char *list = g_strjoinv(" ", split->problem);
    g_autofree char *found =
        g_strconcat(list, split->guessed ? " (guessed)" : "", split->plain ? " (plain)" : "", NULL);
    assert_string_equal(found, expected);
}

static void test_guesses(G_GNUC_UNUSED void **state)
{
    check("BM m $size #rows Batch_size in_DTYPE seq_len MM", NULL, NULL,
          "m size rows Batch_size in_DTYPE seq_len (guessed)");
    check("TUNE_BM $TUNE_X unroll M", NULL, NULL, "unroll M (guessed)");
    check("M N =threads", NULL, NULL, "M N (guessed) (plain)");
}

static void test_given_names(G_GNUC_UNUSED void **state)
{
    check("BM $M N =T", "N $M", NULL, "M N");
    check("BM $M N =T", NULL, "M", "BM N");
    check("BM $M", "", NULL, "");
    check("BM input_id", NULL, "BM", "input_id");
}

static void test_bad_names(G_GNUC_UNUSED void **state)
{
    check("BM M", "m", NULL, "problem: no parameter is named m (did you mean M?)");
    check("BM =T", NULL, "T", "tune: T is derived; name the parameters that it comes from");
    check("BM M", "M", "M", "M is in both problem and tune");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_guesses),
        cmocka_unit_test(test_given_names),
        cmocka_unit_test(test_bad_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

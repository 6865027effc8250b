#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <string.h>

#include "base/error.h"
#include "mesh/filter.h"

static const FilterColumn columns[] = {
    {"M", false, false},    {"N", false, false},      {"dtype", false, false},
    {"fast", false, false}, {"status", false, false}, {"status", true, false},
    {"time", true, true},   {"GFLOP/s", true, false},
};

static const char *const cells[][G_N_ELEMENTS(columns)] = {
    {"256", "256", "e4m3fp8", "True", "new", "ok", "1.5", "20.5"},
    {"512", "256", "N", "False", "old", "timeout", NULL, NULL},
    {"256.0", "0", "1,2", NULL, "old", "ok", "0.04", "700.0"},
    {"9007199254740993", NULL, "a b", "true", "ok", "ok", "3000.0", "1.0"},
};

static Value look_up(G_GNUC_UNUSED const void *context, size_t row, int column)
{
    return cells[row][column] ? value_from_cell(cells[row][column]) : value_missing();
}

static Filter *compile(const char *line, GError **error)
{
    g_auto(GStrv) terms = filter_split_line(line, error);
    return terms ? filter_new((const char *const *)terms, columns, G_N_ELEMENTS(columns), error)
                 : NULL;
}

/* `expected` has a digit for each row that matches. */
static void check(const char *line, const char *expected)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Filter) filter = compile(line, &error);
    if (!filter)
        fail_msg("%s", error->message);
    for (int remembered = 0; remembered < 2; remembered++) {
        for (size_t row = 0; row < G_N_ELEMENTS(cells); row++) {
            if (filter_matches(filter, look_up, NULL, row) != !!strchr(expected, '0' + (int)row))
                fail_msg("%s is wrong about row %zu", line, row);
        }
    }
}

static void check_refused(const char *line, const char *part)
{
    g_autoptr(GError) error = NULL;
    assert_null(compile(line, &error));
    assert_int_equal(error_exit_status(error), EXIT_INPUT);
    if (!strstr(error->message, part))
        fail_msg("%s lacks %s", error->message, part);
}

static void test_numbers(G_GNUC_UNUSED void **state)
{
    check("", "0123");
    check("M=256", "02");
    check("$M:2.56e2", "02");
    check("M == 256", "02");
    check("M=256, 512", "012");
    check("M=256 M=512 N=256", "01");
    check("M=256 M==512", "012");
    check("M!=256,512", "3");
    check("M>=256 M<512", "02");
    check("M=9007199254740992", "");
    check("M>9007199254740992", "3");
}

static void test_text_and_booleans(G_GNUC_UNUSED void **state)
{
    check("dtype=*fp8*", "0");
    check("dtype!=*fp?", "123");
    check("M=5*", "1");
    check("dtype=1,2", "2");
    check("dtype='a b'", "3");
    check("dtype=n", "");
    check("dtype>1", "");
    check("fast=TRUE", "03");
    check("fast!=true", "1");
}

static void test_a_missing_name_never_matches(G_GNUC_UNUSED void **state)
{
    check("N!=256", "2");
    check("N=*", "012");
    check("N+1>0", "012");
}

static void test_built_in_names(G_GNUC_UNUSED void **state)
{
    check("status=ok", "3");
    check(".status=ok", "023");
    check("time<2ms", "02");
    check("time < 50us", "2");
    check("time>=1.5", "03");
    check("time=3s", "3");
    check("gflop/s>20", "02");
}

static void test_expressions(G_GNUC_UNUSED void **state)
{
    check("\"M*N <= 65536\"", "02");
    check("M * N <= 65536 fast=true", "0");
    check("M>N", "12");
    check("M!=N", "12");
    check("dtype!=N", "023");
    check("M==512 or N==0", "12");
    check("M not in (256, 512)", "3");
    check("'fp8' in dtype", "0");
    check("dtype=='N'", "1");
    check("M//N==1", "0");
    check("100<M<300 .time*2<1", "2");
}

/* A line that is typed in kbench-tui means the same as one word of a command. */
static void check_as_typed(const char *line, const char *expected)
{
    check(line, expected);
    g_autoptr(Filter) filter =
        filter_new((const char *[]){line, NULL}, columns, G_N_ELEMENTS(columns), NULL);
    assert_non_null(filter);
    for (size_t row = 0; row < G_N_ELEMENTS(cells); row++) {
        if (filter_matches(filter, look_up, NULL, row) != !!strchr(expected, '0' + (int)row))
            fail_msg("the word %s is wrong about row %zu", line, row);
    }
}

static void test_terms_as_people_type_them(G_GNUC_UNUSED void **state)
{
    static const char *const both[] = {
        "M=256,N=256",     "M=256, N=256",          "M=256 N=256",       "M=256; N=256",
        "M=256 and N=256", "M=256 && N=256",        "M = 256 , N = 256", "M:256,N:256",
        "M<512,N>0",       "$M=256,N!=0,",          "\"M=256 N=256\"",   "M=128,256,N=1,256",
        "M=256,M*N>0",     "dtype=e4m3fp8 N = 256", "M==256 and N==256", "M *2 < 600 and N>0",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(both); i++)
        check_as_typed(both[i], "0");
    check_as_typed("M=512 or N=0", "12");
    check_as_typed("dtype=a b", "3");
    check_as_typed("dtype=a b fast=true", "3");
    check_as_typed("dtype=N,e4m3fp8 M=512", "1");
    check_as_typed("dtype='x,M=256'", "");
    check_as_typed("max(M,N)==512", "1");
    check_refused("M=256,zz=16", "nothing is named zz");
    check_refused("M=256 16", "NAME=VALUE");
    check_refused("M=256, M * N < 3", "a comma list cannot hold a term");
}

static void test_mistakes(G_GNUC_UNUSED void **state)
{
    check_refused("M", "NAME=VALUE");
    check_refused("m=1", "nothing is named m (did you mean M?)");
    check_refused("zzz>1", "the names are M, N, dtype");
    check_refused("M*dtyp>1", "did you mean dtype?");
    check_refused("M=", "a value must follow =");
    check_refused("=1", "a name must come before =");
    check_refused("time<2parsecs", "2parsecs is not a time");
    check_refused("M*>1", "filter 'M*>1': ");
    check_refused("dtype='a", "not closed");
}

static void test_one_column_alone(G_GNUC_UNUSED void **state)
{
    g_autoptr(Filter) filter = compile("M=256,512 M<300 N*2>M", NULL);
    assert_true(filter_allows(filter, 0, value_int(256)));
    assert_false(filter_allows(filter, 0, value_int(512)));
    assert_true(filter_allows(filter, 1, value_int(0)));
    assert_true(filter_reads_column(filter, 1));
    assert_false(filter_reads_column(filter, 2));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_numbers),
        cmocka_unit_test(test_text_and_booleans),
        cmocka_unit_test(test_a_missing_name_never_matches),
        cmocka_unit_test(test_built_in_names),
        cmocka_unit_test(test_expressions),
        cmocka_unit_test(test_terms_as_people_type_them),
        cmocka_unit_test(test_mistakes),
        cmocka_unit_test(test_one_column_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

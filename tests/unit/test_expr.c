#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <string.h>

#include "base/text.h"
#include "expr/expr.h"

typedef struct {
    const char *source, *expected;
} Case;

/* Returns the values separated by bars, or "text", or the reason for a refusal. */
static char *describe_expansion(const char *source)
{
    g_autoptr(GArray) values = g_array_new(false, false, sizeof(Value));
    g_autoptr(GError) error = NULL;
    ExpandOutcome outcome = expr_expand(source, values, &error);
    assert_int_equal(outcome == EXPAND_REFUSED, error != NULL);
    assert_true(outcome == EXPAND_VALUES || values->len == 0);
    GString *out = g_string_new(error ? error->message : outcome == EXPAND_TEXT ? "text" : "");
    for (unsigned i = 0; i < values->len; i++)
        value_append(g_string_append(out, i ? "|" : ""), g_array_index(values, Value, i));
    return g_string_free(out, false);
}

/* Evaluates at a=3, max=8, d='fp16', device.warp=32 and .time=0.5. Returns the value, "missing", or
 * the error. */
static char *describe_evaluation(const char *source)
{
    const Binding bindings[] = {{{"a", 0}, value_int(3)},
                                {{"max", 0}, value_int(8)},
                                {{"d", 0}, value_text("fp16")},
                                {{"device.warp", 0}, value_int(32)},
                                {{".time", 0}, value_float(0.5)}};
    g_autoptr(Point) point = point_new(G_N_ELEMENTS(bindings));
    for (int i = 0; i < point->count; i++)
        point->bindings[i] = (Binding){{text_intern(bindings[i].param.name), 0}, bindings[i].value};
    g_autoptr(GError) error = NULL;
    g_autoptr(Expr) expr = expr_new(source, &error);
    Value result = value_missing();
    ExprOutcome outcome = expr ? expr_eval_point(expr, point, &result, &error) : EXPR_FAILED;
    assert_int_equal(outcome == EXPR_FAILED, error != NULL);
    if (outcome == EXPR_OK)
        return value_to_string(result);
    return g_strdup(error ? error->message : "missing");
}

static void check(char *(*describe)(const char *), const Case *cases)
{
    for (; cases->source; cases++) {
        g_autofree char *found = describe(cases->source);
        if (!g_pattern_match_simple(cases->expected, found))
            fail_msg("%.80s gives %.200s, not %s", cases->source, found, cases->expected);
    }
}

static void expands_to_values(void **state)
{
    (void)state;
    static const Case cases[] = {
        {"[2**i for i in range(12, 18, 2)]", "4096|16384|65536"},
        {"(1,2),(3,[4,range(5,7)])", "1|2|3|4|5|6"},
        {"(i*i for i in range(3))", "0|1|4"},
        {"[f'{i}x{i:03}' for i in (1,2)]", "1x001|2x002"},
        {"range(0)", ""},
        {" 1e3, None, True, '(1,2)' # note", "1000.0|None|True|(1,2)"},
        {"[1,\n 2]\n", "1|2"},
        {"-7//2, -7%3, 2**-1, 2^3, -2**2", "-4|2|0.5|1|-4"},
        {"round(2.5), round(2.675, 2), round(25, -1)", "2|2.67|20"},
        {"2**53+1 > 2.0**53, -9223372036854775808", "True|-9223372036854775808"},
        {"ceil_div(7, 2), ceil_div(-7, 2), ceil_div(8, 2)", "4|-3|4"},
        {"np.arange(2, 8, 3), 2**np.arange(3), np.arange(2)*2", "2|5|1|2|4|0|2"},
        {"np.arange(1, 1.3, 0.1)", "1.0|1.1|1.2000000000000002|1.3000000000000003"},
        {"math.hypot(3, 4), math.dist((1, 1), (4, 5)), math.gamma(5)", "5.0|5.0|24.0"},
        {"math.fsum([1e16, 1, 1e-16]), math.lgamma(1)", "1.0000000000000002e+16|0.0"},
        {"math.fsum([1e308, math.inf, 1e308])", "inf"},
        {"10**11 in range(0, 10**12, 4), len(range(10**12))", "True|1000000000000"},
        {0},
    };
    check(describe_expansion, cases);
}

static void stays_text_where_python_fails(void **state)
{
    (void)state;
    g_auto(GStrv) sources = g_strsplit(
        "|math()|32x128|0x16x16|DType.float16|a/b|a "
        "b|08|1/0|foo(1)|max|copy|math|np|math.sqrt|np.float16|"
        "min,max|float-16|max-pool|e4m3|int.x|int.x(1)|'a'.foo|math.foo(1)|zip(a, b)|1:30|1.2.3|"
        "2024-01-02|in|lambda|Ellipsis|...|$max(1, 2)|.time|{M}|-O3|50%|it's|1\n+2|\xff|range(1.5)|"
        "9223372036854775808|12345678901234567890123|nvidia:sm_90|./a.out|2.0**9999|[x for x in 1]",
        "|", -1);
    for (char **source = sources; *source; source++)
        check(describe_expansion, (Case[]){{*source, "text"}, {0}});
}

static void refuses_other_python_by_name(void **state)
{
    (void)state;
    static const Case cases[] = {
        {"lambda x: x", "lambda is not supported"},
        {"sorted([1], key=lambda x: -x)", "lambda is not supported"},
        {"{'a': 1}", "a dict is not supported"},
        {"{1, 2}", "a set*"},
        {"zip([1], [2])", "zip() is not supported"},
        {"max([1], key=hex)", "hex() is not supported"},
        {"'a'.upper()", "*.upper is not supported"},
        {"[s.upper() for s in 'ab']", "*.upper is not supported"},
        {"str.upper('a')", "str.upper() is not supported"},
        {"np.linspace(0, 1, 3)", "np.linspace() is not supported"},
        {"np.arange(3).tolist()", "*.tolist is not supported"},
        {"np.arange(3) / 0", "division by zero"},
        {"__import__('os').getcwd()", "__import__() is not supported"},
        {"open('missing')", "open() is not supported"},
        {"().__class__", "*.__class__ is not supported"},
        {"2+1j", "a complex number*"},
        {"(-8)**0.5", "*complex*"},
        {"b'a'", "a bytes literal*"},
        {"(x := 1)", "the := operator*"},
        {"[a for a, *b in [(1, 2, 3)]]", "a starred target*"},
        {"'\\0'", "*U+0000*"},
        {"2**63", "integer overflow*"},
        {"-9223372036854775808 // -1", "integer overflow*"},
        {"math.factorial(10**18)", "integer overflow*"},
        {0},
    };
    check(describe_expansion, cases);
}

static void refuses_past_the_limits(void **state)
{
    (void)state;
    static const Case cases[] = {
        {"range(10**12)", "too many values*"},
        {"range(10**6), 1", "too many values*"},
        {"9**9**9", "integer overflow*"},
        {"'a'*10**10", "text too long*"},
        {"f'{1:9999999999}'", "text too long*"},
        {"'%9999999999d' % 1", "text too long*"},
        {"[0]*10**10", "too large*"},
        {"np.arange(0, 1, 1e-30)", "too large*"},
        {"sum(range(10**12))", "too much work*"},
        {"['a'*10**6]*10**6", "too much work*"},
        {"[0 for i in range(10**12) if pow(3, i, 7) > 7]", "too much work*"},
        {"[x for x in [1] for i in range(999) for x in [[x]]][-1]", "nested too deeply*"},
        {0},
    };
    check(describe_expansion, cases);
}

static void a_million_values_fit(void **state)
{
    (void)state;
    g_autoptr(GArray) values = g_array_new(false, false, sizeof(Value));
    assert_int_equal(expr_expand("7", values, NULL), EXPAND_VALUES);
    assert_int_equal(expr_expand("[2*i for i in range(10**6)]", values, NULL), EXPAND_VALUES);
    assert_int_equal(expr_expand("1, 2, max", values, NULL), EXPAND_TEXT);
    assert_int_equal(values->len, 1 + EXPR_MAX_VALUES);
    assert_int_equal(g_array_index(values, Value, EXPR_MAX_VALUES).i, 1999998);
}

/* Returns `count` copies of `before`, then a 1, then as many copies of `after`. */
static void check_repeated(const char *before, const char *after, int count, const char *expected)
{
    g_autoptr(GString) source = g_string_new(NULL);
    for (int i = 0; i <= 2 * count; i++)
        g_string_append(source, i < count ? before : i == count ? "1" : after);
    check(describe_expansion, (Case[]){{source->str, expected}, {0}});
}

static void no_shape_exhausts_the_stack(void **state)
{
    (void)state;
    check_repeated("[", "]", 200, "1");
    check_repeated("[", "]", 201, "nested too deeply*");
    check_repeated("1+", "", 999, "1000");
    check_repeated("0 or ", "", 20000, "1");
    static const char *const shapes[][2] = {
        {"(", ")"},      {"-", ""},  {"not ", ""}, {"1**", ""}, {"1 if 1 else ", ""},
        {"abs(", ")"},   {"1+", ""}, {"", "[0]"},  {"", "()"},  {"", " .a"},
        {"lambda:", ""}, {"{", "}"}, {"[*", "]"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(shapes); i++)
        check_repeated(shapes[i][0], shapes[i][1], 100000, "*the limit is*");
}

static void evaluates_at_a_point(void **state)
{
    (void)state;
    static const Case cases[] = {
        {"1 < $a <= 3", "True"},
        {"max(a, max) + max", "16"},
        {"max(-5, a, key=abs)", "-5"},
        {"device.warp * .time", "16.0"},
        {"d in {'fp16', 'bf16'} and\n f'{d}_{a}'", "fp16_3"},
        {"sum(a for a in range(a + 1)) + a", "9"},
        {"a == 1 and zz", "False"},
        {"zz and a == 1", "missing"},
        {"d == DType.float16", "missing"},
        {"any(x > zz for x in [1])", "missing"},
        {"1 // (a - 3) + zz", "division by zero"},
        {"a > 'x'", "cannot compare int and str with >"},
        {"[a]", "expected one value*"},
        {"a >", "syntax error*"},
        {"a = 1", "syntax error at '='*"},
        {"True or foo(a)", "foo() is not supported"},
        {"d.startswith('f')", "d.startswith() is not supported"},
        {0},
    };
    check(describe_evaluation, cases);
}

static void lists_its_names_in_order(void **state)
{
    (void)state;
    g_autoptr(Expr) expr =
        expr_new("[b*i for i in range($len) if math.pi < a.x] if .time else b", NULL);
    g_autofree char *names = g_strjoinv(" ", (char **)expr_names(expr));
    assert_string_equal(names, "b len a.x .time");
    assert_ptr_equal(expr_names(expr)[0], text_intern("b"));

    Value values[] = {value_int(0), value_int(1), value_int(4), value_int(1)};
    bool truth = false;
    assert_int_equal(expr_test(expr, values, &truth, NULL), EXPR_OK);
    assert_true(truth);
    values[1] = value_int(0);
    assert_int_equal(expr_test(expr, values, &truth, NULL), EXPR_OK);
    assert_false(truth);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(expands_to_values),
        cmocka_unit_test(stays_text_where_python_fails),
        cmocka_unit_test(refuses_other_python_by_name),
        cmocka_unit_test(refuses_past_the_limits),
        cmocka_unit_test(a_million_values_fit),
        cmocka_unit_test(no_shape_exhausts_the_stack),
        cmocka_unit_test(evaluates_at_a_point),
        cmocka_unit_test(lists_its_names_in_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

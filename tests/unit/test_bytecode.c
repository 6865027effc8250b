/* Compares the integer bytecode with the evaluation of the tree that it replaces. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "expr/bytecode.h"

#define PICK(random, items) (items)[g_rand_int_range(random, 0, G_N_ELEMENTS(items))]

static void append_random(GString *out, GRand *random, int depth)
{
    static const char *const leaves[] = {"a", "b", "c", "a", "b", "c", "0", "2", "7", "True"};
    static const char *const odd_leaves[] = {"-3", "0.5", "'x'", "abs(a)", "9223372036854775807"};
    static const char *const operators[] = {"+",  "-",  "*",  "//",  "%",  "<",   "<=", ">",
                                            ">=", "==", "!=", "and", "or", "and", "or", "&"};
    if (depth == 0 || g_rand_int_range(random, 0, 3) == 0) {
        g_string_append(out, g_rand_int_range(random, 0, 20) ? PICK(random, leaves)
                                                             : PICK(random, odd_leaves));
        return;
    }
    g_string_append(out, g_rand_int_range(random, 0, 8) ? "(" : "(not ");
    append_random(out, random, depth - 1);
    for (int more = g_rand_int_range(random, 1, 4); more > 0; more--) {
        g_string_append_printf(out, " %s ", PICK(random, operators));
        append_random(out, random, depth - 1);
    }
    g_string_append_c(out, ')');
}

/* Returns whether the bytecode has an answer, and asserts that it is the tree's. */
static bool check(const Expr *expr, const Value *values)
{
    int64_t quick;
    if (!bytecode_run(expr->code, values, &quick))
        return false;
    Value slow;
    if (expr_eval(expr, values, &slow, NULL) != EXPR_OK || !is_integer(slow) || slow.i != quick)
        fail_msg("%s is not %" G_GINT64_FORMAT, expr_source(expr), quick);
    return true;
}

static void agrees_with_the_tree(G_GNUC_UNUSED void **state)
{
    const Value odd[] = {value_int(-5),    value_int(INT64_MIN), value_int(INT64_MAX),
                         value_float(1.5), value_text("x"),      value_missing()};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int answers = 0;
    for (int trial = 0; trial < 2000; trial++) {
        g_autoptr(GString) source = g_string_new(NULL);
        append_random(source, random, 3);
        g_autoptr(Expr) expr = expr_new(source->str, NULL);
        assert_non_null(expr);
        for (int point = 0; point < 10; point++) {
            Value values[3];
            for (int i = 0; i < 3; i++)
                values[i] = g_rand_int_range(random, 0, 10)
                                ? value_int(g_rand_int_range(random, 0, 9))
                                : PICK(random, odd);
            answers += check(expr, values);
        }
    }
    assert_in_range(answers, 8000, 19000);
}

/* Substitutes `pattern` into its own `a` until it has that depth. Each pattern is true at a=1. */
static bool check_nested(const char *pattern, int depth)
{
    g_autoptr(GString) source = g_string_new("a");
    for (int i = 0; i < depth; i++)
        g_string_replace(source, "a", pattern, 1);
    g_autoptr(Expr) expr = expr_new(source->str, NULL);
    assert_non_null(expr);
    const Value values[] = {value_int(1)};
    bool truth = false;
    assert_int_equal(expr_test(expr, values, &truth, NULL), EXPR_OK);
    assert_true(truth);
    return check(expr, values);
}

static void leaves_what_is_too_large_to_the_tree(G_GNUC_UNUSED void **state)
{
    assert_true(check_nested("(0 < a < 2)", 4));
    assert_false(check_nested("(0 < a < 2)", 40));
    assert_true(check_nested("(a * (2 - 1))", 40));
    assert_true(check_nested("(2 - (1 * a))", 4));
    assert_false(check_nested("(2 - (1 * a))", 40));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agrees_with_the_tree),
        cmocka_unit_test(leaves_what_is_too_large_to_the_tree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

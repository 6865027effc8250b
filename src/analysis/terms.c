#include "analysis/terms.h"

#include <math.h>

#include "base/json.h"
#include "base/number.h"
#include "expr/expr.h"

enum { MAX_TERMS = 12000, MAX_NAMED_VALUES = 64 };

typedef struct {
    double *cells;  /* by row; NULL if no rule can use the parameter */
    double largest; /* in size */
    bool numeric, whole, has_zero;
} Column;

struct Terms {
    const Table *table;
    Column *columns;
    int param_count;
    GArray *list;
};

static bool is_nameable(const char *name)
{
    return expr_can_name(name) && !g_str_equal(name, PARAM_INPUT_ID);
}

static Column read_column(const Table *table, int param)
{
    const GArray *values = table_param(table, param)->values;
    Column column = {.numeric = true, .whole = true};
    for (guint i = 1; i < values->len; i++) {
        Value value = g_array_index(values, Value, i);
        double number = value_is_number(value) ? value_as_double(value) : NAN;
        column.numeric &= fabs(number) < 0x1p53;
        column.whole &= value.type == VALUE_INT;
        column.has_zero |= number == 0;
        column.largest = fmax(column.largest, fabs(number));
    }
    column.cells = g_new(double, table_size(table));
    for (size_t row = 0; row < table_size(table); row++) {
        Value value = table_value(table, row, param);
        column.cells[row] = value_is_number(value) ? value_as_double(value) : NAN;
    }
    return column;
}

static void add(Terms *terms, Term term, TermForm form, guint32 constant)
{
    term.form = form;
    term.constant = constant;
    g_array_append_val(terms->list, term);
}

/* A switch is better named by its value than by a threshold, and is no factor. */
static bool is_size(const Column *column)
{
    return column->cells && column->numeric && !(column->whole && column->largest <= 1);
}

static void add_multiples(Terms *terms, Term term)
{
    static const guint32 divisors[] = {2, 3, 4, 5, 7, 8, 16, 32, 64, 128, 256};
    for (size_t i = 0; i < G_N_ELEMENTS(divisors); i++)
        add(terms, term, TERM_MULTIPLE, divisors[i]);
}

static void add_singles(Terms *terms, int param)
{
    const Column *column = &terms->columns[param];
    const GArray *values = table_param(terms->table, param)->values;
    Term term = {.count = 1, .params = {param}};
    if (is_size(column) && values->len > 3)
        add(terms, term, TERM_PRODUCT, 0);
    for (guint i = 1; i < values->len && i <= MAX_NAMED_VALUES; i++) {
        Value value = g_array_index(values, Value, i);
        if (value.type != VALUE_FLOAT || isfinite(value.f))
            add(terms, term, TERM_IS, i);
    }
    if (is_size(column) && column->whole && values->len > 3)
        add_multiples(terms, term);
}

static bool rises(const Term *term, int from, int to)
{
    for (int i = from + 1; i < to; i++)
        if (term->params[i - 1] > term->params[i])
            return false;
    return true;
}

/* Each form takes one order of the names that it may exchange. */
static void add_compounds(Terms *terms, Term term)
{
    bool sorted = rises(&term, 0, term.count), divides = term.count <= 3;
    for (int i = 1; i < term.count; i++)
        divides &= !terms->columns[term.params[i]].has_zero;
    if (sorted)
        add(terms, term, TERM_PRODUCT, 0);
    if (rises(&term, 0, 2) && rises(&term, 2, term.count))
        add(terms, term, TERM_SCALED_SUM, 0);
    if (divides && rises(&term, 1, term.count))
        add(terms, term, TERM_DIVIDES, 0);
    if (term.count == 2)
        add(terms, term, TERM_GREATER, 0);
    if (term.count == 2 && sorted) {
        add(terms, term, TERM_EQUAL, 0);
        add_multiples(terms, term);
    }
}

/* Adds names to `term` until it has `count`. `reach` bounds its size, which must stay exact. */
static void extend(Terms *terms, Term term, int count, double reach)
{
    if (term.count == count) {
        add_compounds(terms, term);
        return;
    }
    for (int param = 0; param < (int)terms->table->params->len; param++) {
        const Column *column = &terms->columns[param];
        bool fits = is_size(column) && column->whole && reach * column->largest < 0x1p53;
        for (int i = 0; i < term.count; i++)
            fits &= term.params[i] != param;
        if (!fits || terms->list->len >= MAX_TERMS)
            continue;
        Term longer = term;
        longer.params[longer.count++] = param;
        extend(terms, longer, count, reach * column->largest);
    }
}

Terms *terms_new(const Table *table)
{
    Terms *terms = g_new0(Terms, 1);
    terms->table = table;
    terms->columns = g_new0(Column, table->params->len);
    terms->list = g_array_new(false, false, sizeof(Term));
    for (int param = 0; param < (int)table->params->len; param++) {
        const ParamColumn *column = table_param(table, param);
        if (column->values->len <= 2 || !is_nameable(column->param.name))
            continue;
        terms->columns[param] = read_column(table, param);
        terms->param_count++;
        add_singles(terms, param);
    }
    for (int count = 2; count <= TERM_MAX_NAMES; count++)
        extend(terms, (Term){.count = 0}, count, 1);
    return terms;
}

void terms_free(Terms *terms)
{
    for (guint i = 0; i < terms->table->params->len; i++)
        g_free(terms->columns[i].cells);
    g_free(terms->columns);
    g_array_unref(terms->list);
    g_free(terms);
}

const GArray *terms_list(const Terms *terms)
{
    return terms->list;
}

int terms_param_count(const Terms *terms)
{
    return terms->param_count;
}

static double is_multiple(double number, double divisor)
{
    if (isnan(number) || isnan(divisor))
        return NAN;
    return number == (double)(int64_t)(number / divisor) * divisor;
}

double terms_evaluate(const Terms *terms, const Term *term, guint32 row)
{
    if (term->form == TERM_IS) {
        guint32 cell = table_cell(terms->table, row, term->params[0]);
        return cell ? (double)(cell == term->constant) : NAN;
    }
    double a = terms->columns[term->params[0]].cells[row], rest = 1;
    double b = term->count > 1 ? terms->columns[term->params[1]].cells[row] : 1;
    for (int i = 2; i < term->count; i++)
        rest *= terms->columns[term->params[i]].cells[row];
    switch (term->form) {
    case TERM_PRODUCT:
        return a * b * rest;
    case TERM_SCALED_SUM:
        return (a + b) * rest;
    case TERM_DIVIDES:
        return is_multiple(a, b * rest);
    case TERM_MULTIPLE:
        return is_multiple(a * b, term->constant);
    default:
        return isnan(a + b) ? NAN : (double)(term->form == TERM_EQUAL ? a == b : a > b);
    }
}

static void append_names(GString *out, const Terms *terms, const Term *term)
{
    static const char *const operators[] = {[TERM_PRODUCT] = " * ",
                                            [TERM_SCALED_SUM] = " + ",
                                            [TERM_DIVIDES] = " % ",
                                            [TERM_MULTIPLE] = " * "};
    bool brackets = term->count > 2 && term->form != TERM_PRODUCT;
    int first = term->form == TERM_DIVIDES; /* of the two in brackets */
    for (int i = 0; i < term->count; i++) {
        if (i)
            g_string_append(out, i == 1 ? operators[term->form] : " * ");
        g_string_append(out, brackets && i == first ? "(" : "");
        g_string_append(out, table_param(terms->table, term->params[i])->param.name);
        g_string_append(out, brackets && i == first + 1 ? ")" : "");
    }
}

static void append_equality(GString *out, const ParamColumn *column, guint32 index, bool holds)
{
    if (!holds && column->values->len == 3) { /* of two values, name the other */
        index = 3 - index;
        holds = true;
    }
    Value value = g_array_index(column->values, Value, index);
    g_string_append_printf(out, "%s %s ", column->param.name, holds ? "==" : "!=");
    json_append_literal(out, value);
}

void terms_append_test(GString *out, const Terms *terms, const Term *term, bool above, double limit)
{
    const ParamColumn *first = table_param(terms->table, term->params[0]);
    const char *equals = above ? "==" : "!=";
    if (term->form == TERM_IS) {
        append_equality(out, first, term->constant, above);
    } else if (term->form == TERM_EQUAL || term->form == TERM_GREATER) {
        const char *greater = above ? ">" : "<=";
        g_string_append_printf(out, "%s %s %s", first->param.name,
                               term->form == TERM_EQUAL ? equals : greater,
                               table_param(terms->table, term->params[1])->param.name);
    } else if (term->form == TERM_DIVIDES || term->form == TERM_MULTIPLE) {
        append_names(out, terms, term);
        if (term->form == TERM_MULTIPLE)
            g_string_append_printf(out, " %% %u", term->constant);
        g_string_append_printf(out, " %s 0", equals);
    } else {
        append_names(out, terms, term);
        g_string_append(out, above ? " > " : " < ");
        value_append(out, limit == floor(limit) ? value_int((int64_t)limit) : value_float(limit));
    }
}

/* How a filter works.
 *
 * A filter is a list of terms, and a row matches if all of them hold. Each term is cut at its first
 * operator. If a column's name stands before the operator and a plain value after it, the term is a
 * comparison, whose value may be a comma list, a glob or a time with a unit. Several `=` terms on
 * one column are alternatives, and are merged into one. Any other term is compiled as an expression
 * (expr/expr.h). A comparison caches its answers by value, since a column has few distinct values
 * and a table may have a million rows. */
#include "mesh/filter.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/number.h"
#include "base/text.h"
#include "base/units.h"
#include "expr/expr.h"

/* An operator is the set of outcomes that it accepts. */
enum { BELOW = 1, EQUAL = 2, ABOVE = 4, UNEQUAL = BELOW | ABOVE };

enum { CACHE_BITS = 10 };

typedef struct {
    char *text;
    Value number; /* VALUE_MISSING if the text is none */
    Value last;   /* of a range such as 16..32 or 16-32, which starts at `number` */
    bool is_glob, ignores_case;
} Choice;

/* This is an entry of a comparison's cache. */
typedef struct {
    int64_t bits;
    guint8 type;
    bool holds;
} CachedAnswer;

/* A term is a comparison, an expression, or both. It is both where only the row can tell: `BM!=BN`
 * compares two numbers, while `layout!=N` compares a text with the letter N. */
typedef struct {
    int column; /* -1 for an expression alone */
    int accepts;
    GArray *choices; /* of Choice */
    CachedAnswer cached[1 << CACHE_BITS];

    Expr *expr;
    int input_count;
    int *inputs; /* the column of each of its names */
    Value *values;
} Term;

struct Filter {
    GPtrArray *terms;
};

typedef struct {
    const FilterColumn *columns;
    int count;
} Scope;

/* This is a term's text, cut at its first operator. */
typedef struct {
    const char *source;
    char *name, *value;
    const char *op;
    int accepts;
} Parts;

static void choice_clear(void *choice)
{
    g_free(((Choice *)choice)->text);
}

static Term *term_new(void)
{
    Term *term = g_new0(Term, 1);
    term->column = -1;
    term->choices = g_array_new(false, false, sizeof(Choice));
    g_array_set_clear_func(term->choices, choice_clear);
    return term;
}

static void term_free(void *data)
{
    Term *term = data;
    g_array_unref(term->choices);
    g_clear_pointer(&term->expr, expr_free);
    g_free(term->inputs);
    g_free(term->values);
    g_free(term);
}

/* Returns -1 if there is no such column. A built-in one may be written in any letter case. */
static int find_column(Scope scope, const char *name)
{
    bool builtin = *name == '.', param = *name == '$';
    name += builtin || param;
    int loose = -1;
    for (int i = 0; i < scope.count; i++) {
        const FilterColumn *column = &scope.columns[i];
        if (column->builtin ? param : builtin)
            continue;
        if (g_str_equal(column->name, name))
            return i;
        if (loose < 0 && column->builtin && !g_ascii_strcasecmp(column->name, name))
            loose = i;
    }
    return loose;
}

static bool fail_unknown(Scope scope, const char *name, GError **error)
{
    g_autofree const char **names = g_new0(const char *, scope.count + 1);
    for (int i = 0; i < scope.count; i++)
        names[i] = scope.columns[i].name;
    g_autofree char *suggestion = text_suggestion(name + (*name == '$' || *name == '.'), names);
    if (*suggestion || !scope.count)
        return fail_input(error, "nothing is named %s%s", name, suggestion);
    g_autofree char *all = g_strjoinv(", ", (char **)names);
    return fail_input(error, "nothing is named %s (the names are %s)", name, all);
}

static bool is_word(const char *text)
{
    text += *text == '$';
    while (g_ascii_isalnum(*text) || *text == '_' || *text == '.' || (unsigned char)*text > 127)
        text++;
    return !*text;
}

static bool term_compile(Term *term, Scope scope, const char *source, GError **error)
{
    g_autoptr(Expr) expr = expr_new(source, error);
    if (!expr || !expr_check_limits(expr, error))
        return false;
    const char *const *names = expr_names(expr);
    int count = (int)g_strv_length((char **)names);
    term->inputs = g_new(int, count);
    for (int i = 0; i < count; i++) {
        term->inputs[i] = find_column(scope, names[i]);
        if (term->inputs[i] < 0)
            return fail_unknown(scope, names[i], error);
    }
    term->input_count = count;
    term->values = g_new(Value, count);
    term->expr = g_steal_pointer(&expr);
    return true;
}

static Value read_number(const char *text, bool is_time)
{
    double number;
    if (is_time)
        return units_parse_time(text, "ms", &number) ? value_float(number) : value_missing();
    gint64 whole;
    if (!g_ascii_strncasecmp(text, "0x", 2) &&
        g_ascii_string_to_signed(text + 2, 16, 0, G_MAXINT64, &whole, NULL))
        return value_int(whole);
    if (!number_parse(text, &number))
        return value_missing();
    Value exact = value_from_cell(text);
    return exact.type == VALUE_INT ? exact : value_float(number);
}

/* Returns a copy of `text`, without the quotes if all of it is within one pair of them. */
static char *unquote(const char *text)
{
    const char *close = *text == '"' || *text == '\'' ? strchr(text + 1, *text) : NULL;
    return close && !close[1] ? g_strndup(text + 1, close - text - 1) : g_strdup(text);
}

static void read_range(Choice *choice)
{
    bool has_dash = g_regex_match_simple("^\\d+-\\d+$", choice->text, G_REGEX_RAW, 0);
    g_auto(GStrv) ends = g_strsplit(choice->text, has_dash ? "-" : "..", 2);
    if (g_strv_length(ends) < 2)
        return;
    Value first = read_number(ends[0], false);
    Value last = read_number(ends[1] + (*ends[1] == '.'), false);
    if (first.type != VALUE_MISSING && last.type != VALUE_MISSING) {
        choice->number = first;
        choice->last = last;
    }
}

static void add_choice(Term *term, const char *text, bool is_time)
{
    Choice choice = {.text = unquote(text), .is_glob = strpbrk(text, "*?") != NULL};
    choice.number = read_number(choice.text, is_time);
    choice.last = value_missing();
    read_range(&choice);
    choice.ignores_case =
        !g_ascii_strcasecmp(choice.text, "true") || !g_ascii_strcasecmp(choice.text, "false");
    g_array_append_val(term->choices, choice);
}

/* Returns the items of `1,2`, `[1, 2]` or `1|2`. */
static GStrv split_list(const char *list)
{
    bool has_brackets = g_regex_match_simple("^(\\[.+]|\\(.+\\)|{.+})$", list, G_REGEX_RAW, 0);
    g_autofree char *items =
        g_strndup(list + has_brackets, strlen(list) - 2 * (size_t)has_brackets);
    bool are_numbers = !items[strspn(items, G_CSET_DIGITS ".-,| ")];
    return g_strsplit_set(items, are_numbers ? ",|" : ",", -1);
}

/* The whole list is a choice too, since a value may hold commas itself. */
static bool add_choices(Term *term, const char *list, bool is_time, GError **error)
{
    bool is_quoted = *list == '"' || *list == '\'';
    if (!is_quoted && g_regex_match_simple(",[^([]*(=| [<>] )", list, G_REGEX_RAW, 0))
        return fail_input(error, "a comma list cannot hold a term (put the term, or the value, in "
                                 "quotes)");
    g_auto(GStrv) items = split_list(list);
    for (char **item = items; *item; item++) {
        add_choice(term, g_strstrip(*item), is_time);
        if (is_time && read_number(*item, true).type == VALUE_MISSING)
            return fail_input(error, "%s is not a time, such as 2ms or 50us", *item);
    }
    if (g_strcmp0(items[0], list) != 0)
        add_choice(term, list, false);
    return true;
}

static void parts_clear(Parts *parts)
{
    g_free(parts->name);
    g_free(parts->value);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Parts, parts_clear)

/* The result's `op` is NULL if the term has no operator. */
static Parts cut_term(const char *source)
{
    static const struct {
        const char *op;
        int accepts;
    } operators[] = {{"==", EQUAL}, {"!=", UNEQUAL}, {"<=", BELOW | EQUAL}, {">=", ABOVE | EQUAL},
                     {"=", EQUAL},  {":", EQUAL},    {"<", BELOW},          {">", ABOVE}};
    size_t length = strcspn(source, "=:!<>");
    Parts parts = {source, .name = g_strchomp(g_strndup(source, length))};
    for (size_t i = 0; i < G_N_ELEMENTS(operators) && !parts.op; i++) {
        if (g_str_has_prefix(source + length, operators[i].op)) {
            parts.op = operators[i].op;
            parts.accepts = operators[i].accepts;
            parts.value = g_strchug(g_strdup(source + length + strlen(parts.op)));
        }
    }
    return parts;
}

static bool is_ordering(int accepts)
{
    return accepts != EQUAL && accepts != UNEQUAL;
}

/* `=` and `:` are not Python's. After one of Python's operators, more Python may follow. */
static bool is_python_operator(const Parts *parts)
{
    return parts->accepts != EQUAL || parts->op[1];
}

static bool has_plain_value(const Parts *parts, bool is_time)
{
    if (!is_python_operator(parts) || read_number(parts->value, is_time).type != VALUE_MISSING)
        return true;
    if (is_ordering(parts->accepts))
        return is_time && is_word(parts->value);
    return !g_regex_match_simple("['\"]|[^,\\s]\\s+[^,\\s]", parts->value, G_REGEX_RAW, 0);
}

static bool takes_alternatives(const Term *term)
{
    return term->accepts == EQUAL && !term->expr;
}

static Term *find_alternatives(const Filter *filter, int column)
{
    for (guint i = 0; i < filter->terms->len; i++) {
        Term *term = filter->terms->pdata[i];
        if (term->column == column && takes_alternatives(term))
            return term;
    }
    return NULL;
}

static bool add_comparison(Filter *filter, Scope scope, int column, const Parts *parts,
                           GError **error)
{
    if (!*parts->value)
        return fail_input(error, "a value must follow %s", parts->op);
    if (g_regex_match_simple("^[^=!<>:]*=[<>]\\s*[\\d.-]", parts->source, G_REGEX_RAW, 0))
        return fail_input(error, "write %c= in place of =%c", *parts->value, *parts->value);
    bool is_time = scope.columns[column].is_time;
    Term *term = term_new();
    term->column = column;
    term->accepts = parts->accepts;
    if (is_python_operator(parts) && !strchr(parts->value, ',') &&
        read_number(parts->value, is_time).type == VALUE_MISSING)
        term_compile(term, scope, parts->source, NULL); /* if it is no expression, it is text */
    Term *earlier = takes_alternatives(term) ? find_alternatives(filter, column) : NULL;
    if (earlier)
        term_free(term);
    else
        g_ptr_array_add(filter->terms, term);
    term = earlier ? earlier : term;
    if (!add_choices(term, parts->value, is_time, error))
        return false;
    for (guint i = 0; i < term->choices->len && scope.columns[column].builtin; i++)
        g_array_index(term->choices, Choice, i).ignores_case = true;
    return true;
}

static bool add_term(Filter *filter, Scope scope, const char *source, GError **error)
{
    if (is_word(source))
        return fail_input(error, "a term is NAME=VALUE or an expression, such as M=256 or BM<=M");
    g_auto(Parts) parts = cut_term(source);
    int column = parts.op ? find_column(scope, parts.name) : -1;
    if (column >= 0 && (!*parts.value || has_plain_value(&parts, scope.columns[column].is_time)))
        return add_comparison(filter, scope, column, &parts, error);
    if (parts.op && !*parts.name)
        return fail_input(error, "a name must come before %s", parts.op);
    if (parts.op && !is_python_operator(&parts) && !strpbrk(parts.name, "[('\"*%+"))
        return fail_unknown(scope, parts.name, error);
    if (parts.op && column < 0 && is_word(parts.name) && !g_ascii_isdigit(*parts.name))
        return fail_unknown(scope, parts.name, error);

    Term *term = term_new();
    g_ptr_array_add(filter->terms, term);
    return term_compile(term, scope, source, error);
}

Filter *filter_new(const char *const *words, const FilterColumn *columns, int count, GError **error)
{
    g_autoptr(Filter) filter = g_new(Filter, 1);
    filter->terms = g_ptr_array_new_with_free_func(term_free);
    g_auto(GStrv) terms = filter_split_words(words);
    for (char **term = terms; *term; term++) {
        if (!g_utf8_validate(*term, -1, NULL)) {
            fail_input(error, "a filter is not valid UTF-8");
            return NULL;
        }
        g_autofree char *source = g_strstrip(g_strdup(*term));
        if (!add_term(filter, (Scope){columns, count}, source, error)) {
            g_autofree char *shown = text_last_line(source);
            fail_within(error, "filter '%s'", shown);
            return NULL;
        }
    }
    return g_steal_pointer(&filter);
}

void filter_free(Filter *filter)
{
    if (filter)
        g_ptr_array_unref(filter->terms);
    g_free(filter);
}

bool filter_is_empty(const Filter *filter)
{
    return filter->terms->len == 0;
}

bool filter_reads_column(const Filter *filter, int column)
{
    for (guint i = 0; i < filter->terms->len; i++) {
        const Term *term = filter->terms->pdata[i];
        for (int input = 0; input < term->input_count; input++) {
            if (term->inputs[input] == column)
                return true;
        }
        if (term->column == column)
            return true;
    }
    return false;
}

static bool choice_matches(const Choice *choice, Value value)
{
    if (value_is_number(value) && choice->last.type != VALUE_MISSING)
        return value_compare(value, choice->number) >= 0 && value_compare(value, choice->last) <= 0;
    if (value_is_number(value) && choice->number.type != VALUE_MISSING)
        return value_equal(value, choice->number);
    g_autofree char *text = value_to_string(value);
    if (choice->is_glob)
        return g_pattern_match_simple(choice->text, text);
    return !(choice->ignores_case ? g_ascii_strcasecmp : strcmp)(choice->text, text);
}

static bool compare_with_choices(const Term *term, Value value)
{
    const Choice *choices = &g_array_index(term->choices, Choice, 0);
    if (is_ordering(term->accepts)) {
        if (!value_is_number(value) || isnan(value_as_double(value)))
            return false;
        int order = value_compare(value, choices[0].number);
        return term->accepts & (order < 0 ? BELOW : order > 0 ? ABOVE : EQUAL);
    }
    bool found = false;
    for (guint i = 0; i < term->choices->len && !found; i++)
        found = choice_matches(&choices[i], value);
    return found == (term->accepts == EQUAL);
}

static bool comparison_holds(Term *term, Value value)
{
    if (value.type == VALUE_MISSING)
        return false;
    if (value.type == VALUE_FLOAT && is_ordering(term->accepts)) {
        /* Measured numbers never repeat, so there is nothing to remember. */
        double bound = value_as_double(g_array_index(term->choices, Choice, 0).number);
        return term->accepts &
               ((value.f < bound) * BELOW + (value.f == bound) * EQUAL + (value.f > bound) * ABOVE);
    }
    CachedAnswer *cached =
        &term->cached[((uint64_t)value.i * 0x9e3779b97f4a7c15U) >> (64 - CACHE_BITS)];
    if (cached->type != value.type || cached->bits != value.i)
        *cached = (CachedAnswer){value.i, value.type, compare_with_choices(term, value)};
    return cached->holds;
}

static bool term_holds(Term *term, FilterLookup *lookup, const void *context, size_t row)
{
    if (term->column >= 0) {
        Value value = lookup(context, row, term->column);
        if (!term->expr || !value_is_number(value))
            return comparison_holds(term, value);
    }
    for (int i = 0; i < term->input_count; i++)
        term->values[i] = lookup(context, row, term->inputs[i]);
    bool truth = false;
    return expr_test(term->expr, term->values, &truth, NULL) == EXPR_OK && truth;
}

bool filter_matches(Filter *filter, FilterLookup *lookup, const void *context, size_t row)
{
    for (guint i = 0; i < filter->terms->len; i++) {
        if (!term_holds(filter->terms->pdata[i], lookup, context, row))
            return false;
    }
    return true;
}

bool filter_allows(Filter *filter, int column, Value value)
{
    for (guint i = 0; i < filter->terms->len; i++) {
        Term *term = filter->terms->pdata[i];
        if (term->column == column && !term->expr && !comparison_holds(term, value))
            return false;
    }
    return true;
}

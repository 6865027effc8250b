/* This is a partial evaluator. Whatever reads no variable is computed by the evaluator itself, so
 * it may use the whole language. What remains is arithmetic on numbers, which becomes code. A loop
 * over a list of known length is unrolled, and an operation on a choice between two texts is
 * applied to each, so no text or list is left at run time. */
#include "expr/translate.h"

#include <math.h>
#include <string.h>

#include "expr/tree.h"

enum { MAX_CODE = 4000, MAX_ITEMS = 64, MAX_TERMS = 20000 };

typedef enum {
    TERM_VALUE, /* known; VALUE_MISSING if it reached a missing name */
    TERM_ERROR,
    TERM_CODE,   /* a number */
    TERM_LIST,   /* `parts` are the items */
    TERM_CHOICE, /* `parts` are a condition and two results, which are not both numbers */
    TERM_UNTRANSLATABLE,
} TermKind;

typedef struct Term {
    TermKind kind;
    Value value;
    const char *code;
    bool is_int, may_fail; /* of code; overflow does not count as failing */
    int count;
    const struct Term **parts;
} Term;

struct Translator {
    Language language;
    ExprContext context; /* holds the known texts and lists */
    GHashTable *names;   /* of Term */
    GPtrArray *owned;
    guint first_owned; /* of the expression under way */
    const Expr *expr;
    const Term **locals;
};

static const Term error_term = {.kind = TERM_ERROR}, untranslatable = {.kind = TERM_UNTRANSLATABLE};

static void *own(Translator *self, void *memory)
{
    g_ptr_array_add(self->owned, memory);
    return memory;
}

static const Term *make(Translator *self, Term term)
{
    if (self->owned->len - self->first_owned > MAX_TERMS)
        return &untranslatable;
    if (term.count)
        term.parts = own(self, g_memdup2(term.parts, term.count * sizeof *term.parts));
    return own(self, g_memdup2(&term, sizeof term));
}

/* Takes the outcome of an evaluation. */
static const Term *known(Translator *self, Value value)
{
    bool failed = self->context.error;
    g_clear_error(&self->context.error);
    self->context.steps_left = MAX_STEPS;
    return failed ? &error_term : make(self, (Term){TERM_VALUE, .value = value});
}

static const Term *known_int(Translator *self, int64_t number)
{
    return known(self, value_int(number));
}

static bool stops(const Term *term)
{
    return term->kind == TERM_ERROR || (term->kind == TERM_VALUE && stopped(term->value));
}

static bool is_number(const Term *term)
{
    return term->kind == TERM_CODE || (term->kind == TERM_VALUE && value_is_number(term->value));
}

static bool is_int(const Term *term)
{
    return term->kind == TERM_CODE ? term->is_int : stops(term) || is_integer(term->value);
}

static const char *spell_number(Translator *self, Value value)
{
    bool in_c = self->language == LANGUAGE_C;
    g_autofree char *text = value_to_string(is_integer(value) ? value_int(value.i) : value);
    if (value.type == VALUE_FLOAT && !isfinite(value.f)) {
        const char *sign = value.f < 0 ? "-" : "";
        return own(
            self, in_c ? g_strdup_printf("kb_real(%s%s)", sign, isnan(value.f) ? "NAN" : "INFINITY")
                       : g_strdup_printf("float(\"%s\")", text));
    }
    if (in_c && is_integer(value) && value.i == INT64_MIN)
        return "kb_int(-9223372036854775807 - 1)";
    if (in_c)
        return own(self, g_strdup_printf("kb_%s(%s)", is_integer(value) ? "int" : "real", text));
    return own(self, *text == '-' ? g_strdup_printf("(%s)", text) : g_strdup(text));
}

static const char *spell(Translator *self, const Term *term)
{
    bool in_c = self->language == LANGUAGE_C;
    if (term->kind == TERM_ERROR)
        return in_c ? "kb_error()" : "_error()";
    if (stops(term))
        return in_c ? "kb_unknown()" : "_unknown()";
    return term->kind == TERM_CODE ? term->code : spell_number(self, term->value);
}

typedef enum { GIVES_INT, GIVES_FLOAT, GIVES_SAME } Gives;

/* In the patterns, $0 to $2 stand for the operands. */
typedef struct {
    const char *name; /* of the operator or the function */
    int count;
    Gives gives;
    bool may_fail;
    const char *python, *c, *c_of_ints;
} Form;

/* clang-format off */
static const Form forms[] = {
    {"+", 2, GIVES_SAME, false, "($0 + $1)", "kb_add($0, $1)", NULL},
    {"-", 2, GIVES_SAME, false, "($0 - $1)", "kb_sub($0, $1)", NULL},
    {"*", 2, GIVES_SAME, false, "($0 * $1)", "kb_mul($0, $1)", NULL},
    {"/", 2, GIVES_FLOAT, true, "($0 / $1)", "kb_div($0, $1)", NULL},
    {"//", 2, GIVES_SAME, true, "($0 // $1)", "kb_real_floor_div($0, $1)", "kb_floor_div($0, $1)"},
    {"%", 2, GIVES_SAME, true, "($0 % $1)", "kb_real_mod($0, $1)", "kb_mod($0, $1)"},
    {"**", 2, GIVES_FLOAT, true, "($0 ** $1)", "kb_pow($0, $1)", NULL},
    {"natural power", 2, GIVES_INT, false, "($0 ** $1)", "kb_natural_pow($0, $1)", NULL},
    {"<<", 2, GIVES_INT, true, "($0 << $1)", "kb_shift_left($0, $1)", NULL},
    {">>", 2, GIVES_INT, true, "($0 >> $1)", "kb_shift_right($0, $1)", NULL},
    {"&", 2, GIVES_INT, true, "($0 & $1)", "kb_bits('&', $0, $1)", NULL},
    {"|", 2, GIVES_INT, true, "($0 | $1)", "kb_bits('|', $0, $1)", NULL},
    {"^", 2, GIVES_INT, true, "($0 ^ $1)", "kb_bits('^', $0, $1)", NULL},
    {"<", 2, GIVES_INT, false, "($0 < $1)", "kb_less($0, $1)", NULL},
    {"<=", 2, GIVES_INT, false, "($0 <= $1)", "kb_at_most($0, $1)", NULL},
    {">", 2, GIVES_INT, false, "($0 > $1)", "kb_greater($0, $1)", NULL},
    {">=", 2, GIVES_INT, false, "($0 >= $1)", "kb_at_least($0, $1)", NULL},
    {"==", 2, GIVES_INT, false, "($0 == $1)", "kb_equal($0, $1)", NULL},
    {"!=", 2, GIVES_INT, false, "($0 != $1)", "kb_not(kb_equal($0, $1))", NULL},
    {"not", 1, GIVES_INT, false, "(not $0)", "kb_not($0)", NULL},
    {"and", 2, GIVES_SAME, false, "($0 and $1)", "kb_and($0, $1)", NULL},
    {"or", 2, GIVES_SAME, false, "($0 or $1)", "kb_or($0, $1)", NULL},
    {"if", 3, GIVES_SAME, false, "($1 if $0 else $2)", "kb_if($0, $1, $2)", NULL},
    {"is whole", 1, GIVES_INT, false, "_whole($0)", "kb_whole($0)", NULL},
    {"is defined", 1, GIVES_INT, false, "($0 is not None)", "kb_defined($0)", NULL},
    {"abs", 1, GIVES_SAME, false, "abs($0)", "kb_abs($0)", NULL},
    {"min", 2, GIVES_SAME, false, "min($0, $1)", "kb_min($0, $1)", NULL},
    {"max", 2, GIVES_SAME, false, "max($0, $1)", "kb_max($0, $1)", NULL},
    {"ceil_div", 2, GIVES_SAME, true, "_ceil_div($0, $1)", "kb_real_ceil_div($0, $1)", "kb_ceil_div($0, $1)"},
    {"float", 1, GIVES_FLOAT, false, "float($0)", "kb_mul($0, kb_real(1))", NULL},
    {"int", 1, GIVES_INT, true, "int($0)", "kb_trunc($0)", NULL},
    {"round", 1, GIVES_INT, true, "round($0)", "kb_round($0)", NULL},
    {"math.trunc", 1, GIVES_INT, true, "int($0)", "kb_trunc($0)", NULL},
    {"math.floor", 1, GIVES_INT, true, "math.floor($0)", "kb_floor($0)", NULL},
    {"math.ceil", 1, GIVES_INT, true, "math.ceil($0)", "kb_ceil($0)", NULL},
    {"math.gcd", 2, GIVES_INT, true, "math.gcd($0, $1)", "kb_gcd($0, $1)", NULL},
    {"math.lcm", 2, GIVES_INT, true, "math.lcm($0, $1)", "kb_lcm($0, $1)", NULL},
    {"math.isqrt", 1, GIVES_INT, true, "math.isqrt($0)", "kb_isqrt($0)", NULL},
    {"math.pow", 2, GIVES_FLOAT, true, "math.pow($0, $1)", "kb_pow(kb_mul($0, kb_real(1)), $1)", NULL},
    {"math.fabs", 1, GIVES_FLOAT, false, "math.fabs($0)", "kb_math(fabs, $0)", NULL},
    {"math.sqrt", 1, GIVES_FLOAT, true, "math.sqrt($0)", "kb_math(sqrt, $0)", NULL},
    {"math.exp", 1, GIVES_FLOAT, true, "math.exp($0)", "kb_math(exp, $0)", NULL},
    {"math.log", 1, GIVES_FLOAT, true, "math.log($0)", "kb_math(log, $0)", NULL},
    {"math.log", 2, GIVES_FLOAT, true, "math.log($0, $1)", "kb_div(kb_math(log, $0), kb_math(log, $1))", NULL},
    {"math.log2", 1, GIVES_FLOAT, true, "math.log2($0)", "kb_math(log2, $0)", NULL},
    {"math.log10", 1, GIVES_FLOAT, true, "math.log10($0)", "kb_math(log10, $0)", NULL},
    {0},
};
/* clang-format on */

static bool divides_safely(const Form *form, const Term *const *operands)
{
    static const char *const divisions[] = {"/", "//", "%", "ceil_div", NULL};
    return g_strv_contains(divisions, form->name) && operands[1]->kind == TERM_VALUE &&
           value_as_double(operands[1]->value) != 0;
}

static const Term *emit(Translator *self, const char *name, int count, const Term *const *operands)
{
    const Form *form = forms;
    while (form->name && !(form->count == count && g_str_equal(form->name, name)))
        form++;
    bool of_ints = true, may_fail = false;
    for (int i = 0; i < count; i++) {
        if (!form->name || !(is_number(operands[i]) || stops(operands[i])))
            return &untranslatable;
        of_ints &= is_int(operands[i]);
        may_fail |= operands[i]->may_fail || operands[i]->kind == TERM_ERROR;
    }
    if (!form->name)
        return &untranslatable;
    const char *in_c = of_ints && form->c_of_ints ? form->c_of_ints : form->c;
    g_autoptr(GString) code = g_string_new(NULL);
    for (const char *at = self->language == LANGUAGE_C ? in_c : form->python; *at; at++) {
        if (*at == '$')
            g_string_append(code, spell(self, operands[*++at - '0']));
        else
            g_string_append_c(code, *at);
    }
    if (code->len > MAX_CODE)
        return &untranslatable;
    return make(
        self, (Term){TERM_CODE, .code = own(self, g_strdup(code->str)),
                     .is_int = form->gives == GIVES_SAME ? of_ints : form->gives == GIVES_INT,
                     .may_fail = may_fail || (form->may_fail && !divides_safely(form, operands))});
}

static const Term *choose(Translator *self, const Term *condition, const Term *yes, const Term *no)
{
    const Term *parts[] = {condition, yes, no};
    if (stops(condition))
        return condition;
    if (condition->kind == TERM_VALUE)
        return operator_truth(&self->context, condition->value) ? yes : no;
    if (condition->kind == TERM_CHOICE && self->owned->len - self->first_owned < MAX_TERMS)
        return choose(self, condition->parts[0], choose(self, condition->parts[1], yes, no),
                      choose(self, condition->parts[2], yes, no));
    if (condition->kind != TERM_CODE)
        return &untranslatable;
    if ((is_number(yes) || stops(yes)) && (is_number(no) || stops(no)))
        return emit(self, "if", 3, parts);
    return make(self, (Term){TERM_CHOICE, .count = 3, .parts = parts});
}

static const Term *truth_of(Translator *self, const Term *term, bool is_negated)
{
    if (term->kind == TERM_CODE)
        return is_negated ? emit(self, "not", 1, &term) : term;
    return choose(self, term, known(self, value_bool(!is_negated)),
                  known(self, value_bool(is_negated)));
}

static const Term *join(Translator *self, bool is_or, const Term *a, const Term *b)
{
    if (a->kind == TERM_CODE && (is_number(b) || stops(b)))
        return emit(self, is_or ? "or" : "and", 2, (const Term *[]){a, b});
    return choose(self, a, is_or ? a : b, is_or ? b : a);
}

static const Term *binary(Translator *self, Operator op, const Term *a, const Term *b);

/* Returns the term as a TERM_LIST, or else what stands in the way. */
static const Term *items_of(Translator *self, const Term *term)
{
    if (term->kind == TERM_LIST || stops(term))
        return term;
    if (term->kind != TERM_VALUE || term->value.type != VALUE_LIST ||
        term->value.list->count > MAX_ITEMS)
        return &untranslatable;
    const Term *items[MAX_ITEMS];
    for (int i = 0; i < term->value.list->count; i++)
        items[i] = known(self, list_item(term->value.list, i));
    return make(self, (Term){TERM_LIST, .count = (int)term->value.list->count, .parts = items});
}

static const Term *is_in_range(Translator *self, const Term *item, const Term *start,
                               const Term *stop, int64_t step)
{
    if (!is_number(item) || !is_int(start) || !is_int(stop))
        return &untranslatable;
    const Term *from = binary(self, step > 0 ? OP_GREATER_EQUAL : OP_LESS_EQUAL, item, start);
    const Term *to = binary(self, step > 0 ? OP_LESS : OP_GREATER, item, stop);
    const Term *rest =
        binary(self, OP_MODULO, binary(self, OP_SUBTRACT, item, start), known_int(self, step));
    return join(self, false, join(self, false, from, to), truth_of(self, rest, true));
}

static const Term *contains(Translator *self, const Term *item, const Term *container)
{
    const Term *list = items_of(self, container);
    if (list->kind != TERM_LIST)
        return list;
    const Term *found = known(self, value_bool(false));
    for (int i = 0; i < list->count; i++)
        found = join(self, true, found, binary(self, OP_EQUAL, item, list->parts[i]));
    return found;
}

static const Term *binary_of_known(Translator *self, Operator op, Value a, Value b)
{
    return known(self, op >= OP_LESS ? value_bool(operator_compare(&self->context, op, a, b))
                                     : operator_binary(&self->context, op, a, b));
}

/* A number equals no text, no list and not None, just as it never equals NaN. */
static const Term *comparable(Translator *self, const Term *term)
{
    return term->kind == TERM_VALUE && !is_number(term) ? known(self, value_float(NAN)) : term;
}

static const Term *binary(Translator *self, Operator op, const Term *a, const Term *b)
{
    if (a->kind == TERM_UNTRANSLATABLE || self->owned->len - self->first_owned > MAX_TERMS)
        return &untranslatable;
    if (stops(a) || stops(b))
        return stops(a) ? a : b;
    if (a->kind == TERM_CHOICE)
        return choose(self, a->parts[0], binary(self, op, a->parts[1], b),
                      binary(self, op, a->parts[2], b));
    if (b->kind == TERM_CHOICE)
        return choose(self, b->parts[0], binary(self, op, a, b->parts[1]),
                      binary(self, op, a, b->parts[2]));
    if (a->kind == TERM_VALUE && b->kind == TERM_VALUE)
        return binary_of_known(self, op, a->value, b->value);
    if (op == OP_IN || op == OP_NOT_IN)
        return truth_of(self, contains(self, a, b), op == OP_NOT_IN);
    if (op >= OP_IS && b->kind == TERM_VALUE && b->value.type == VALUE_NONE)
        op = op == OP_IS ? OP_EQUAL : OP_NOT_EQUAL;
    if (op == OP_EQUAL || op == OP_NOT_EQUAL)
        return emit(self, operator_spelling(op), 2,
                    (const Term *[]){comparable(self, a), comparable(self, b)});
    bool is_natural =
        op == OP_POWER && is_int(a) && b->kind == TERM_VALUE && is_int(b) && b->value.i >= 0;
    return emit(self, is_natural ? "natural power" : operator_spelling(op), 2,
                (const Term *[]){a, b});
}

static const Term *translate(Translator *self, const ExprNode *node);

static const Term *translate_unary(Translator *self, const ExprNode *node)
{
    const Term *term = translate(self, node->first);
    if (node->kind == NODE_NOT)
        return truth_of(self, term, true);
    if (term->kind == TERM_VALUE && !stops(term))
        return known(self, operator_unary(&self->context, node->op, term->value));
    return binary(self, node->op == OP_INVERT ? OP_BIT_XOR : OP_MULTIPLY, term,
                  known_int(self, node->op == OP_ADD ? 1 : -1));
}

static const Term *translate_in_range(Translator *self, const Term *item, const ExprNode *call)
{
    if (call->count < 1 || call->count > 3)
        return &untranslatable;
    const Term *start = call->count > 1 ? translate(self, call->first) : known_int(self, 0);
    const Term *stop = translate(self, call->count > 1 ? call->first->next : call->first);
    const Term *step = call->count > 2 ? translate(self, call->last) : known_int(self, 1);
    if (step->kind != TERM_VALUE || !is_integer(step->value) || !step->value.i)
        return &untranslatable;
    return is_in_range(self, item, start, stop, step->value.i);
}

static const Term *translate_compare(Translator *self, const ExprNode *node)
{
    const Term *holds = known(self, value_bool(true)), *left = translate(self, node->first);
    for (const ExprNode *next = node->first->next; next; next = next->next) {
        Operator op = next->comparison;
        const Term *right = translate(self, next), *link = binary(self, op, left, right);
        if (link->kind == TERM_UNTRANSLATABLE && (op == OP_IN || op == OP_NOT_IN) &&
            next->kind == NODE_CALL && g_str_equal(next->function->name, "range"))
            link = truth_of(self, translate_in_range(self, left, next), op == OP_NOT_IN);
        holds = join(self, false, holds, link);
        left = right;
    }
    return holds;
}

static const Term *translate_logic(Translator *self, const ExprNode *node)
{
    const Term *result = translate(self, node->first);
    for (const ExprNode *next = node->first->next; next; next = next->next)
        result = join(self, node->kind == NODE_OR, result, translate(self, next));
    return result;
}

static const Term *translate_children(Translator *self, const ExprNode *node)
{
    const Term *items[MAX_ITEMS];
    int count = 0;
    for (const ExprNode *child = node->first; child; child = child->next) {
        const Term *item = count < MAX_ITEMS ? translate(self, child) : &untranslatable;
        if (stops(item) || item->kind == TERM_UNTRANSLATABLE)
            return item;
        items[count++] = item;
    }
    return make(self, (Term){TERM_LIST, .count = count, .parts = items});
}

static bool assign(Translator *self, const ExprNode *target, const Term *term)
{
    if (target->kind == NODE_LOCAL) {
        self->locals[target->slot] = term;
        return true;
    }
    const Term *list = items_of(self, term);
    bool fits = list->kind == TERM_LIST && list->count == target->count;
    const ExprNode *part = target->first;
    for (int i = 0; fits && part; i++, part = part->next)
        fits = assign(self, part, list->parts[i]);
    return fits;
}

/* A condition that depends on a variable would make the length unknown. In any() and all(), it only
 * turns the item into the answer that changes nothing. */
static bool unroll(Translator *self, const ExprNode *node, const ExprNode *clause, GPtrArray *items)
{
    if (!clause) {
        g_ptr_array_add(items, (void *)translate(self, node->first));
        return items->len <= MAX_ITEMS;
    }
    if (clause->kind == NODE_FOR) {
        const Term *list = items_of(self, translate(self, clause->last));
        bool ok = list->kind == TERM_LIST;
        for (int i = 0; ok && i < list->count; i++)
            ok = assign(self, clause->first, list->parts[i]) &&
                 unroll(self, node, clause->next, items);
        return ok;
    }
    const Term *condition = translate(self, clause);
    if (condition->kind == TERM_VALUE && !stops(condition))
        return !operator_truth(&self->context, condition->value) ||
               unroll(self, node, clause->next, items);
    guint first = items->len;
    if (node->until == UNTIL_END || !unroll(self, node, clause->next, items))
        return false;
    const Term *neutral = known(self, value_bool(node->until == UNTIL_FALSE));
    for (guint i = first; i < items->len; i++)
        items->pdata[i] = (void *)choose(self, condition, items->pdata[i], neutral);
    return true;
}

static const Term *translate_comprehension(Translator *self, const ExprNode *node)
{
    g_autoptr(GPtrArray) items = g_ptr_array_new();
    if (!unroll(self, node, node->first->next, items))
        return &untranslatable;
    return make(self,
                (Term){TERM_LIST, .count = (int)items->len, .parts = (const Term **)items->pdata});
}

/* Returns NULL unless all the arguments are known. */
static const Term *call_on_known(Translator *self, const Function *function, const Term *arguments)
{
    Value values[MAX_ITEMS];
    for (int i = 0; i < arguments->count; i++) {
        if (arguments->parts[i]->kind != TERM_VALUE || stops(arguments->parts[i]))
            return NULL;
        values[i] = arguments->parts[i]->value;
    }
    ValueList list = {.count = arguments->count, .items = values, .capacity = MAX_ITEMS};
    return known(self, function_call(&(Call){&self->context, function, .positional = &list}));
}

static const Term *fold(Translator *self, const Function *function, const Term *list)
{
    const char *name = function->name;
    bool is_any = g_str_equal(name, "any"), is_sum = g_str_equal(name, "sum");
    bool is_logic = is_any || g_str_equal(name, "all");
    bool has_start = is_logic || is_sum || g_str_equal(name, "math.prod");
    if (list->kind != TERM_LIST)
        return list;
    if (!has_start && !list->count)
        return &error_term;
    const Term *result = has_start ? known_int(self, !is_any && !is_sum) : list->parts[0];
    for (int i = !has_start; i < list->count; i++) {
        const Term *pair[] = {result, list->parts[i]};
        if (is_logic)
            result =
                join(self, is_any, result, truth_of(self, truth_of(self, pair[1], true), true));
        else if (has_start)
            result = binary(self, is_sum ? OP_ADD : OP_MULTIPLY, result, pair[1]);
        else if (!(result = call_on_known(self, function, &(Term){.count = 2, .parts = pair})))
            result = emit(self, name, 2, pair);
    }
    return result;
}

static const Term *translate_call(Translator *self, const ExprNode *node)
{
    static const char *const of_list[] = {"any", "all", "sum", "math.prod", "min", "max", NULL};
    static const char *const of_many[] = {"min", "max", "math.gcd", "math.lcm", NULL};
    const char *name = node->function->name;
    const Term *arguments = translate_children(self, node);
    const Term *result =
        arguments->kind == TERM_LIST ? call_on_known(self, node->function, arguments) : arguments;
    if (result)
        return result;
    const Term *const *parts = arguments->parts;
    if (arguments->count == 1 && g_strv_contains(of_list, name))
        return fold(self, node->function, items_of(self, parts[0]));
    if (arguments->count > 1 && g_strv_contains(of_many, name))
        return fold(self, node->function, arguments);
    if (arguments->count == 2 && g_str_equal(name, "pow"))
        return binary(self, OP_POWER, parts[0], parts[1]);
    if (arguments->count == 1 && g_str_equal(name, "len") && parts[0]->kind == TERM_LIST)
        return known_int(self, parts[0]->count);
    return emit(self, name, arguments->count, parts);
}

static const Term *translate_index(Translator *self, const ExprNode *node)
{
    const Term *list = items_of(self, translate(self, node->first));
    const Term *index = translate(self, node->last);
    if (list->kind != TERM_LIST || stops(index))
        return list->kind != TERM_LIST ? list : index;
    if (!is_number(index) || !is_int(index))
        return &untranslatable;
    const Term *result = &error_term;
    for (int i = -list->count; i < list->count; i++)
        result = choose(self, binary(self, OP_EQUAL, index, known_int(self, i)),
                        list->parts[i < 0 ? i + list->count : i], result);
    return result;
}

static const Term *find_name(const Translator *self, int slot)
{
    static const Term missing = {.kind = TERM_VALUE};
    const Term *term = g_hash_table_lookup(self->names, expr_names(self->expr)[slot]);
    return term ? term : &missing;
}

/* Whether it reads only known names, and no variable of a loop that is being unrolled. */
static bool is_known(const Translator *self, const ExprNode *node)
{
    if (node->kind == NODE_VARIABLE)
        return find_name(self, node->slot)->kind == TERM_VALUE;
    if (node->kind == NODE_LOCAL)
        return !self->locals[node->slot];
    for (const ExprNode *child = node->first; child; child = child->next) {
        if (!is_known(self, child))
            return false;
    }
    return true;
}

static const Term *evaluate(Translator *self, const ExprNode *node)
{
    guint count = self->expr->names->len;
    g_autofree Value *values = g_new0(Value, count + 1);
    for (guint i = 0; expr_names(self->expr)[i]; i++)
        values[i] = find_name(self, (int)i)->value;
    return known(self, tree_eval(&self->context, self->expr, node, values));
}

static const Term *translate(Translator *self, const ExprNode *node)
{
    if (node->kind == NODE_STAR || node->kind == NODE_KEYWORD)
        return &untranslatable;
    if (is_known(self, node))
        return evaluate(self, node);
    switch (node->kind) {
    case NODE_VARIABLE:
        return find_name(self, node->slot);
    case NODE_LOCAL:
        return self->locals[node->slot];
    case NODE_UNARY:
    case NODE_NOT:
        return translate_unary(self, node);
    case NODE_BINARY:
        return binary(self, node->op, translate(self, node->first), translate(self, node->last));
    case NODE_COMPARE:
        return translate_compare(self, node);
    case NODE_AND:
    case NODE_OR:
        return translate_logic(self, node);
    case NODE_CONDITIONAL:
        return choose(self, translate(self, node->first->next), translate(self, node->first),
                      translate(self, node->last));
    case NODE_SEQUENCE:
        return translate_children(self, node);
    case NODE_COMPREHENSION:
        return translate_comprehension(self, node);
    case NODE_INDEX:
        return translate_index(self, node);
    case NODE_CALL:
        return translate_call(self, node);
    default:
        return &untranslatable;
    }
}

static const Term *translate_expr(Translator *self, const Expr *expr)
{
    self->expr = expr;
    self->first_owned = self->owned->len;
    self->locals = own(self, g_new0(const Term *, expr->local_count + 1));
    return translate(self, expr->root);
}

Translator *translator_new(Language language)
{
    Translator *self = g_new0(Translator, 1);
    self->language = language;
    self->names = g_hash_table_new(NULL, NULL);
    self->owned = g_ptr_array_new_with_free_func(g_free);
    context_start(&self->context);
    return self;
}

void translator_free(Translator *translator)
{
    if (!translator)
        return;
    context_clear(&translator->context);
    g_hash_table_unref(translator->names);
    g_ptr_array_unref(translator->owned);
    g_free(translator);
}

static void bind_term(Translator *self, const char *name, const Term *term)
{
    g_hash_table_insert(self->names, (void *)name, (void *)term);
    self->first_owned = self->owned->len;
}

void translator_bind_value(Translator *translator, const char *name, Value value)
{
    bind_term(translator, name, known(translator, value));
}

void translator_bind_variable(Translator *translator, const char *name, const char *variable,
                              bool is_int)
{
    char *code = translator->language == LANGUAGE_C
                     ? g_strdup_printf("kb_%s(%s)", is_int ? "int" : "real", variable)
                     : g_strdup(variable);
    bind_term(translator, name,
              make(translator, (Term){TERM_CODE, .code = own(translator, code), .is_int = is_int}));
}

bool translator_bind_expr(Translator *translator, const char *name, const Expr *expr)
{
    const Term *term = translate_expr(translator, expr);
    bind_term(translator, name, term);
    return term->kind != TERM_VALUE && term->kind != TERM_ERROR;
}

/* What cannot be translated matters only where a rule reads it. */
static const Term *is_defined(Translator *self, const Term *term)
{
    const Term *yes = known(self, value_bool(true));
    if (stops(term))
        return term;
    if (term->kind == TERM_CODE)
        return term->may_fail ? emit(self, "is defined", 1, &term) : yes;
    if (self->owned->len - self->first_owned > MAX_TERMS)
        return &untranslatable;
    if (term->kind == TERM_CHOICE) {
        const Term *a = is_defined(self, term->parts[1]), *b = is_defined(self, term->parts[2]);
        bool both_are = a->kind == TERM_VALUE && b->kind == TERM_VALUE;
        return both_are ? is_defined(self, term->parts[0]) : choose(self, term->parts[0], a, b);
    }
    const Term *all = yes;
    for (int i = 0; term->kind == TERM_LIST && i < term->count; i++)
        all = join(self, false, all, is_defined(self, term->parts[i]));
    return all;
}

static const Term *test_term(Translator *self, const Term *term, TranslatedTest test)
{
    const Term *yes = known(self, value_bool(true));
    if (test == TEST_TRUE)
        return truth_of(self, term, false);
    if (stops(term))
        return term;
    if (test == TEST_DEFINED)
        return is_defined(self, term);
    if (term->kind == TERM_VALUE)
        return known(self,
                     value_bool(is_number(term) && fmod(value_as_double(term->value), 1) == 0));
    return term->kind == TERM_CODE && term->is_int ? yes : emit(self, "is whole", 1, &term);
}

Translated translator_test(Translator *translator, const Expr *expr, TranslatedTest test,
                           const char **code)
{
    const Term *term = test_term(translator, translate_expr(translator, expr), test);
    *code = term->code;
    if (term->kind == TERM_VALUE)
        return stops(term) || term->value.i ? TRANSLATED_ALWAYS : TRANSLATED_NEVER;
    if (term->kind == TERM_ERROR)
        return TRANSLATED_NEVER;
    return term->kind == TERM_CODE ? TRANSLATED_CODE : TRANSLATED_NOT;
}

/* Decides what each name in a parsed tree means: a loop's variable, a constant, a function, a
 * parameter, or something of Python's that we do not support. */
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "expr/lexer.h"
#include "expr/tree.h"

/* These are the names that Python knows. One that we lack is refused, and not taken for text. */
static const char python_builtins[] =
    " Ellipsis NotImplemented __import__ abs aiter all anext any ascii bin bool breakpoint"
    " bytearray bytes callable chr classmethod compile complex delattr dict dir divmod enumerate"
    " eval exec exit filter float format frozenset getattr globals hasattr hash help hex id input"
    " int isinstance issubclass iter len list locals map max memoryview min next object oct open"
    " ord pow print property quit range repr reversed round set setattr slice sorted staticmethod"
    " str sum super tuple type vars zip ";
static const char python_attributes[] =
    " append as_integer_ratio astype bit_count bit_length capitalize casefold center clear"
    " conjugate copy count denominator encode endswith expandtabs extend find format format_map"
    " from_bytes fromhex fromkeys hex imag index insert is_integer isalnum isalpha isascii"
    " isdecimal isdigit isidentifier islower isnumeric isprintable isspace istitle isupper join"
    " ljust lower lstrip maketrans numerator partition pop real remove removeprefix removesuffix"
    " replace reverse rfind rindex rjust rpartition rsplit rstrip sort split splitlines start"
    " startswith step stop strip swapcase title to_bytes translate upper zfill ";

static const struct {
    const char *name;
    double value;
} constants[] = {
    {"math.pi", G_PI},      {"math.e", G_E},      {"math.tau", 2 * G_PI},
    {"math.inf", INFINITY}, {"math.nan", NAN},    {"np.pi", G_PI},
    {"np.e", G_E},          {"np.inf", INFINITY}, {"np.nan", NAN},
};

enum { MAX_LOCALS = 200 };

typedef struct {
    Expr *expr;
    GHashTable *slots; /* of the variables, plus one, by interned name */
    struct {
        const char *name;
        int slot;
    } scope[MAX_LOCALS];
    int scope_size;
} Resolver;

static void resolve(Resolver *resolver, ExprNode *node);

static bool python_has_attribute(const char *name)
{
    return g_str_has_prefix(name, "__") ||
           lexer_is_among(python_attributes, name, strcspn(name, "."));
}

static bool python_has_name(const char *name)
{
    size_t head = strcspn(name, ".");
    if (lexer_is_among(" np ", name, head) || g_str_equal(name, "math") || function_find(name))
        return true;
    return lexer_is_among(python_builtins, name, head) &&
           (!name[head] || python_has_attribute(name + head + 1));
}

Value tree_reject(ExprContext *context, const ExprNode *node)
{
    switch (node->kind) {
    case NODE_NAME:
        return context_raise(context, "unknown name %.40s", node->name);
    case NODE_NAMED_CALL:
        return context_raise(context, "%.40s() is not supported", node->name);
    case NODE_OTHER_CALL:
        return context_raise(context, "only a function's name can be called");
    case NODE_ATTRIBUTE:
        if (python_has_attribute(node->name))
            return context_refuse(context, "the attribute .%.40s is not supported", node->name);
        return context_raise(context, "unknown attribute .%.40s", node->name);
    default:
        return context_refuse(context, "%s is not supported", node->name);
    }
}

static void make_unsupported(Resolver *resolver, ExprNode *node, const char *what)
{
    node->kind = NODE_UNSUPPORTED;
    node->name = context_text(&resolver->expr->context, what, strlen(what)).text;
}

static void make_object(Resolver *resolver, ExprNode *node)
{
    ValueList *object = list_new(&resolver->expr->context, LIST_OBJECT, 0);
    object->name = node->name;
    object->function = function_find(node->name);
    node->kind = NODE_CONSTANT;
    node->value = list_value(&resolver->expr->context, object);
}

static void make_variable(Resolver *resolver, ExprNode *node)
{
    void *name = (void *)text_intern(node->name);
    int found = GPOINTER_TO_INT(g_hash_table_lookup(resolver->slots, name));
    if (!found) {
        g_ptr_array_add(resolver->expr->names, name);
        found = (int)resolver->expr->names->len;
        g_hash_table_insert(resolver->slots, name, GINT_TO_POINTER(found));
    }
    node->kind = NODE_VARIABLE;
    node->slot = found - 1;
}

/* Returns the slot of the loop variable that `name` is, up to its first dot, or -1. */
static int find_local(Resolver *resolver, const char *name)
{
    size_t size = strcspn(name, ".");
    context_spend(&resolver->expr->context, 40 + resolver->scope_size);
    for (int i = resolver->scope_size - 1; i >= 0; i--)
        if (strncmp(resolver->scope[i].name, name, size) == 0 && !resolver->scope[i].name[size])
            return resolver->scope[i].slot;
    return -1;
}

/* Returns true if the node's name, called or not, begins with a loop variable. */
static bool resolve_local(Resolver *resolver, ExprNode *node)
{
    int slot = find_local(resolver, node->name);
    const char *dot = strchr(node->name, '.');
    if (slot >= 0 && dot) {
        node->kind = NODE_ATTRIBUTE;
        node->name = dot + 1;
    } else if (slot >= 0 && node->kind == NODE_NAME) {
        node->kind = NODE_LOCAL;
        node->slot = slot;
    }
    return slot >= 0;
}

static void resolve_name(Resolver *resolver, ExprNode *node)
{
    if (resolve_local(resolver, node))
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(constants); i++) {
        if (g_str_equal(node->name, constants[i].name)) {
            node->kind = NODE_CONSTANT;
            node->value = value_float(constants[i].value);
            return;
        }
    }
    if (resolver->expr->names)
        make_variable(resolver, node);
    else if (python_has_name(node->name))
        make_object(resolver, node);
}

static void resolve_call(Resolver *resolver, ExprNode *call)
{
    if (resolve_local(resolver, call))
        return;
    const Function *function = function_find(call->name);
    if (function) {
        call->kind = NODE_CALL;
        call->function = function;
        ExprNode *first = call->first;
        bool any = g_str_equal(function->name, "any"), all = g_str_equal(function->name, "all");
        if (first && first->kind == NODE_COMPREHENSION && first->list_kind == LIST_GENERATOR)
            first->until = any ? UNTIL_TRUE : all ? UNTIL_FALSE : UNTIL_END;
    } else if (python_has_name(call->name) &&
               !lexer_is_among(" math np ", call->name, strlen(call->name))) {
        g_autofree char *what = g_strdup_printf("%.40s()", call->name);
        make_unsupported(resolver, call, what);
    }
}

/* A comprehension's scope begins at `scope_start`. */
static void declare(Resolver *resolver, ExprNode *target, int scope_start)
{
    for (ExprNode *part = target->first; part; part = part->next)
        declare(resolver, part, scope_start);
    if (target->kind != NODE_NAME)
        return;
    if (resolver->scope_size == MAX_LOCALS) {
        context_refuse(&resolver->expr->context, "too many loop variables: the limit is %d",
                       MAX_LOCALS);
        return;
    }
    for (int i = scope_start; i < resolver->scope_size; i++)
        if (g_str_equal(resolver->scope[i].name, target->name))
            return;
    resolver->scope[resolver->scope_size].name = target->name;
    resolver->scope[resolver->scope_size++].slot = resolver->expr->local_count++;
}

/* Every part of a comprehension sees the variables of all its loops, except for the sequence that
 * the first loop runs over. */
static void resolve_comprehension(Resolver *resolver, ExprNode *node)
{
    ExprNode *first_loop = node->first->next;
    int scope_start = resolver->scope_size;
    declare(resolver, first_loop->first, scope_start);
    for (ExprNode *clause = first_loop->next; clause; clause = clause->next)
        if (clause->kind == NODE_FOR)
            declare(resolver, clause->first, scope_start);
    int scope_end = resolver->scope_size;
    resolve(resolver, node->first);
    resolve(resolver, first_loop->first);

    /* The variables are hidden for a moment, rather than declared later, so that the names stay in
     * the order of the source. */
    g_autofree const char **hidden = g_new(const char *, scope_end + 1);
    for (int i = scope_start; i < scope_end; i++) {
        hidden[i] = resolver->scope[i].name;
        resolver->scope[i].name = " ";
    }
    resolve(resolver, first_loop->last);
    for (int i = scope_start; i < scope_end; i++)
        resolver->scope[i].name = hidden[i];

    for (ExprNode *clause = first_loop->next; clause; clause = clause->next)
        resolve(resolver, clause);
    resolver->scope_size = scope_start;
}

/* Our sets are lists, which behave like Python's sets only in a test of membership. */
static void check_set(Resolver *resolver, ExprNode *node)
{
    bool searched = (node->comparison == OP_IN || node->comparison == OP_NOT_IN) && !node->next;
    if (node->list_kind != LIST_SET || searched)
        return;
    ExprNode *set = context_alloc(&resolver->expr->context, sizeof *set);
    *set = *node;
    set->next = NULL;
    node->first = node->last = set;
    node->count = 1;
    make_unsupported(resolver, node, "a set, other than after 'in',");
}

/* In key=abs, the name is no variable. */
static bool is_key_function(Resolver *resolver, const ExprNode *node)
{
    return node->kind == NODE_KEYWORD && g_str_equal(node->name, "key") &&
           node->first->kind == NODE_NAME && find_local(resolver, node->first->name) < 0 &&
           python_has_name(node->first->name);
}

static void resolve(Resolver *resolver, ExprNode *node)
{
    ExprContext *context = &resolver->expr->context;
    if (context->error)
        return;
    if (node->kind == NODE_NAME)
        resolve_name(resolver, node);
    else if (node->kind == NODE_NAMED_CALL)
        resolve_call(resolver, node);
    else if (is_key_function(resolver, node))
        make_object(resolver, node->first);

    if (node->kind == NODE_COMPREHENSION)
        resolve_comprehension(resolver, node);
    else
        for (ExprNode *child = node->first; child; child = child->next)
            resolve(resolver, child);

    if (node->kind == NODE_SEQUENCE || node->kind == NODE_COMPREHENSION)
        check_set(resolver, node);
    if (node->kind >= NODE_NAME && resolver->expr->names && !context->error)
        tree_reject(context, node);
}

void tree_resolve(Expr *expr)
{
    g_autoptr(GHashTable) slots = expr->names ? g_hash_table_new(NULL, NULL) : NULL;
    Resolver resolver = {.expr = expr, .slots = slots};
    resolve(&resolver, expr->root);
}

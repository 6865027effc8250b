#include "spec/values.h"

#include <string.h>

#include "base/error.h"
#include "expr/expr.h"

GArray *values_new(void)
{
    return g_array_new(false, false, sizeof(Value));
}

GArray *values_of_one(Value value)
{
    return g_array_append_val(values_new(), value);
}

void values_drop_repeats(GArray *values)
{
    if (values->len < 2)
        return;
    Value *all = &g_array_index(values, Value, 0);
    size_t mask = ((size_t)2 << g_bit_storage(values->len)) - 1;
    g_autofree unsigned *slots = g_new0(unsigned, mask + 1); /* 1 + index of a kept value */
    unsigned kept = 0;
    for (unsigned i = 0; i < values->len; i++) {
        size_t slot = value_hash(all[i]) & mask;
        while (slots[slot] && !value_equal(all[slots[slot] - 1], all[i]))
            slot = (slot + 1) & mask;
        if (!slots[slot]) {
            all[kept] = all[i];
            slots[slot] = ++kept;
        }
    }
    g_array_set_size(values, kept);
}

static bool check_count(size_t count, GError **error)
{
    return count <= VALUES_MAX ||
           fail_input(error, "more than %d values, which is the limit", VALUES_MAX);
}

GArray *values_join(const GArray *first, const GArray *second, GError **error)
{
    g_autoptr(GArray) values = values_new();
    g_array_append_vals(values, first->data, first->len);
    g_array_append_vals(values, second->data, second->len);
    values_drop_repeats(values);
    return check_count(values->len, error) ? g_steal_pointer(&values) : NULL;
}

/* A map gives its keys, as it does in Python: {8, 16} is a set. */
static bool collect_scalars(const Node *node, GPtrArray *scalars, GError **error)
{
    if (node->kind == NODE_SCALAR)
        g_ptr_array_add(scalars, (void *)node);
    for (int i = 0; i < node->count; i++) {
        const Node *item = node->kind == NODE_MAP ? node->keys[i] : node->items[i];
        if (!collect_scalars(item, scalars, error))
            return false;
    }
    return check_count(scalars->len, error);
}

static void append_scalar(GArray *values, const Node *scalar)
{
    Value value = node_value(scalar);
    g_array_append_val(values, value);
}

/* One string that stays text keeps all of them text, even one that would have been refused. */
static ExpandOutcome expand_scalars(const GPtrArray *scalars, GArray *values, GError **error)
{
    g_autoptr(GError) refusal = NULL;
    for (unsigned i = 0; i < scalars->len && values->len <= VALUES_MAX; i++) {
        const Node *scalar = scalars->pdata[i];
        if (!node_is_string(scalar))
            append_scalar(values, scalar);
        else if (expr_expand(scalar->text, values, refusal ? NULL : &refusal) == EXPAND_TEXT)
            return EXPAND_TEXT;
    }
    if (!refusal)
        return check_count(values->len, error) ? EXPAND_VALUES : EXPAND_REFUSED;
    g_propagate_error(error, g_steal_pointer(&refusal));
    return EXPAND_REFUSED;
}

GArray *values_from_node(const Node *node, GError **error)
{
    g_autoptr(GPtrArray) scalars = g_ptr_array_new();
    if (!collect_scalars(node, scalars, error))
        return NULL;
    g_autoptr(GArray) values = values_new();
    ExpandOutcome outcome = expand_scalars(scalars, values, error);
    if (outcome == EXPAND_REFUSED)
        return NULL;
    if (outcome == EXPAND_TEXT) {
        g_array_set_size(values, 0);
        for (unsigned i = 0; i < scalars->len; i++)
            append_scalar(values, scalars->pdata[i]);
    }
    values_drop_repeats(values);
    return g_steal_pointer(&values);
}

static bool is_boolean(const char *word)
{
    return !g_ascii_strcasecmp(word, "true") || !g_ascii_strcasecmp(word, "false");
}

Value values_read_word(const char *word)
{
    return is_boolean(word) ? value_bool(g_ascii_tolower(*word) == 't') : value_from_cell(word);
}

/* Returns the length up to the first comma outside brackets and quotes. */
static size_t item_length(const char *text)
{
    int depth = 0;
    const char *at = text;
    for (; *at && (*at != ',' || depth > 0); at++) {
        const char *closing = *at == '\'' || *at == '"' ? strchr(at + 1, *at) : NULL;
        if (closing)
            at = closing;
        depth += !!strchr("([{", *at) - !!strchr(")]}", *at);
    }
    return at - text;
}

static bool append_item(GArray *values, const char *item, GError **error)
{
    if (!*item)
        return fail_input(error, "a value is empty (write '' for empty text)");
    ExpandOutcome outcome = expr_expand(item, values, error);
    if (outcome == EXPAND_TEXT) {
        Value value = is_boolean(item) ? values_read_word(item) : value_text(item);
        g_array_append_val(values, value);
    }
    return outcome != EXPAND_REFUSED && check_count(values->len, error);
}

static bool append_items(GArray *values, const char *text, GError **error)
{
    g_autofree char *list = g_strstrip(g_strdup(text));
    char *at = list;
    if (*list == '[' && g_str_has_suffix(list, "]")) {
        list[strlen(list) - 1] = '\0';
        at++;
    }
    do {
        size_t length = item_length(at);
        g_autofree char *item = g_strndup(at, length);
        if (!append_item(values, g_strstrip(item), error))
            return false;
        at += length + (at[length] == ',');
    } while (*at);
    return true;
}

GArray *values_from_option(const char *text, GError **error)
{
    g_autoptr(GArray) values = values_new();
    ExpandOutcome outcome = expr_expand(text, values, error);
    if (outcome == EXPAND_REFUSED || (outcome == EXPAND_TEXT && !append_items(values, text, error)))
        return NULL;
    values_drop_repeats(values);
    return g_steal_pointer(&values);
}

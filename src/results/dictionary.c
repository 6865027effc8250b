#include "results/dictionary.h"

#include <math.h>

#include "base/hash.h"

typedef struct {
    Binding binding; /* first, so that an entry is its own key */
    guint32 number;
} Entry;

/* Text is interned, so its address identifies it. */
static uint64_t value_bits(Value value)
{
    if (value.type == VALUE_TEXT)
        return (uintptr_t)value.text;
    if (!value_is_number(value) || (value.type == VALUE_FLOAT && isnan(value.f)))
        return UINT64_MAX;
    return (uint64_t)value.i;
}

static guint hash_binding(const void *key)
{
    const Binding *binding = key;
    return (guint)hash_mix((uintptr_t)binding->param.name, value_bits(binding->value));
}

static gboolean same_binding(const void *left, const void *right)
{
    const Binding *a = left;
    const Binding *b = right;
    return a->param.name == b->param.name && a->param.flags == b->param.flags &&
           a->value.type == b->value.type && value_bits(a->value) == value_bits(b->value);
}

GHashTable *dictionary_new(void)
{
    return g_hash_table_new_full(hash_binding, same_binding, g_free, NULL);
}

guint32 dictionary_find(GHashTable *dictionary, const Binding *binding)
{
    const Entry *entry = g_hash_table_lookup(dictionary, binding);
    return entry ? entry->number : 0;
}

void dictionary_add(GHashTable *dictionary, const Binding *binding, guint32 number)
{
    Entry entry = {*binding, number};
    g_hash_table_add(dictionary, g_memdup2(&entry, sizeof entry));
}

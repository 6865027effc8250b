/* Maps each distinct binding to a number. Unlike value_equal, it tells apart all values that print
 * differently, so True, 1 and 1.0 are three entries. */
#pragma once

#include "base/point.h"

/* Free it with g_hash_table_unref. */
GHashTable *dictionary_new(void);
/* Returns 0 if the binding is not there. */
guint32 dictionary_find(GHashTable *dictionary, const Binding *binding);
/* `number` must not be 0. */
void dictionary_add(GHashTable *dictionary, const Binding *binding, guint32 number);

/* A number for each distinct binding. Unlike value_equal, it keeps apart all that prints
 * differently: True, 1 and 1.0 are three entries. */
#pragma once

#include "base/point.h"

/* Free it with g_hash_table_unref. */
GHashTable *dictionary_new(void);
/* 0 if it is not there. */
guint32 dictionary_find(GHashTable *dictionary, const Binding *binding);
/* `number` is not 0. */
void dictionary_add(GHashTable *dictionary, const Binding *binding, guint32 number);

/* Sorts and groups a table's rows by 64-bit keys, fast enough for a million rows. */
#pragma once

#include "results/table.h"

/* Sorts `rows` by rising `keys`, where keys[i] belongs to rows[i] and moves with it. The sort is
 * stable. */
void order_by_keys(guint32 *rows, uint64_t *keys, size_t count);
/* Returns a key that sorts as `number` does, with NAN last in either direction. */
uint64_t order_key(double number, bool descending);
/* Sorts `rows` by their position in the mesh. The sort is stable. */
void order_by_position(const Table *table, guint32 *rows, size_t count);

/* Adds the binding_key of a parameter to the keys of the first `count` rows. Over all of a
 * point's parameters, that makes its point_key. */
void order_add_bindings(const Table *table, int param, uint64_t *keys, size_t count);
/* Returns the split_problem_key of each of the first `count` rows. */
uint64_t *order_problem_keys(const Table *table, const Split *split, size_t count);

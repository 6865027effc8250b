#include "search/batches.h"

#include <stdbool.h>

static int compare_priorities(const void *left, const void *right)
{
    const Membership *a = left, *b = right;
    if (a->group != b->group)
        return a->group > b->group ? -1 : 1;
    return (a->member < b->member) - (a->member > b->member);
}

/* Keeps the batch unless it is empty, and returns an empty one. */
static GArray *close_batch(GPtrArray *batches, GArray *batch)
{
    if (!batch->len)
        return batch;
    g_ptr_array_add(batches, batch);
    return g_array_new(false, false, sizeof(guint));
}

GPtrArray *batches_plan(guint count, const Membership *memberships, guint membership_count)
{
    g_autoptr(GArray) sorted = g_array_new(false, false, sizeof(Membership));
    g_array_append_vals(sorted, memberships, membership_count);
    g_array_sort(sorted, compare_priorities); /* it is stable */
    g_autofree bool *grouped = g_new0(bool, count);
    g_autofree bool *taken = g_new0(bool, count);
    for (guint i = 0; i < membership_count; i++)
        grouped[memberships[i].candidate] = true;

    GPtrArray *batches = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    GArray *batch = g_array_new(false, false, sizeof(guint));
    for (guint candidate = 0; candidate < count; candidate++) {
        if (!grouped[candidate])
            g_array_append_val(batch, candidate);
    }
    for (guint i = 0; i < membership_count; i++) {
        const Membership *next = &g_array_index(sorted, Membership, i);
        if (i && compare_priorities(next - 1, next) != 0)
            batch = close_batch(batches, batch);
        if (next->group >= 0 && next->member >= 0 && !taken[next->candidate]) {
            taken[next->candidate] = true;
            g_array_append_val(batch, next->candidate);
        }
    }
    g_array_unref(close_batch(batches, batch));
    return batches;
}

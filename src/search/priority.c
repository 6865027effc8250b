#include <math.h>
#include <stdbool.h>

#include "base/error.h"
#include "search/priority.h"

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

GPtrArray *priority_plan_batches(guint count, const Membership *memberships, guint membership_count)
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

struct Priorities {
    GPtrArray *points; /* NULL where one has been given out */
    GPtrArray *batches;
    guint begun, next_in_batch, next_unused;
};

/* None, or a name that the point lacks, leaves the point without a priority. */
static bool evaluate(const Formula *formula, const Point *point, int *priority, bool *has_one,
                     GError **error)
{
    Value value = value_int(0);
    ExprOutcome outcome =
        formula->expr ? expr_eval_point(formula->expr, point, &value, error) : EXPR_OK;
    if (outcome == EXPR_OK && value.type == VALUE_TEXT)
        fail_input(error, "a priority is a number, or None");
    if (outcome == EXPR_FAILED || (outcome == EXPR_OK && value.type == VALUE_TEXT))
        return fail_within(error, "%s", formula->where);
    *has_one &= outcome == EXPR_OK && value_is_number(value);
    *priority = *has_one ? (int)floor(CLAMP(value_as_double(value), -1e9, 1e9)) : 0;
    return true;
}

static bool draw_points(GPtrArray *points, GArray *memberships, const Tuning *tuning,
                        Search *search, GError **error)
{
    g_autoptr(GError) fault = NULL;
    for (Point *point; !fault && (point = search_next(search, &fault));) {
        Membership membership = {.candidate = points->len};
        bool has_one = true;
        g_ptr_array_add(points, point);
        if (evaluate(&tuning->group_priority, point, &membership.group, &has_one, &fault) &&
            evaluate(&tuning->priority, point, &membership.member, &has_one, &fault) && has_one)
            g_array_append_val(memberships, membership);
    }
    if (!fault)
        return true;
    g_propagate_error(error, g_steal_pointer(&fault));
    return false;
}

Priorities *priorities_new(const Tuning *tuning, Search *search, GError **error)
{
    g_autoptr(GPtrArray) points = g_ptr_array_new_with_free_func((GDestroyNotify)point_free);
    g_autoptr(GArray) memberships = g_array_new(false, false, sizeof(Membership));
    if (!draw_points(points, memberships, tuning, search, error))
        return NULL;
    Priorities *self = g_new0(Priorities, 1);
    self->batches =
        priority_plan_batches(points->len, (const Membership *)memberships->data, memberships->len);
    self->points = g_steal_pointer(&points);
    return self;
}

void priorities_free(Priorities *self)
{
    g_ptr_array_unref(self->points);
    g_ptr_array_unref(self->batches);
    g_free(self);
}

bool priorities_begin_batch(Priorities *self)
{
    if (self->begun == self->batches->len)
        return false;
    self->begun++;
    self->next_in_batch = 0;
    return true;
}

Point *priorities_next_in_batch(Priorities *self)
{
    const GArray *batch = self->begun ? self->batches->pdata[self->begun - 1] : NULL;
    if (!batch || self->next_in_batch == batch->len)
        return NULL;
    guint index = g_array_index(batch, guint, self->next_in_batch++);
    return g_steal_pointer(&self->points->pdata[index]);
}

Point *priorities_next_unused(Priorities *self)
{
    while (self->next_unused < self->points->len && !self->points->pdata[self->next_unused])
        self->next_unused++;
    return self->next_unused < self->points->len
               ? g_steal_pointer(&self->points->pdata[self->next_unused])
               : NULL;
}

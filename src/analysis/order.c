#include "analysis/order.h"

#include <math.h>
#include <string.h>

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS };

typedef struct {
    guint32 *rows;
    uint64_t *keys;
} Keyed;

static void distribute_by_digit(Keyed from, Keyed to, size_t count, int shift)
{
    guint32 starts[DIGITS + 1] = {0};
    for (size_t i = 0; i < count; i++)
        starts[(from.keys[i] >> shift) % DIGITS + 1]++;
    for (int digit = 0; digit < DIGITS; digit++)
        starts[digit + 1] += starts[digit];
    for (size_t i = 0; i < count; i++) {
        guint32 at = starts[(from.keys[i] >> shift) % DIGITS]++;
        to.rows[at] = from.rows[i];
        to.keys[at] = from.keys[i];
    }
}

/* This is a radix sort, lowest digit first. It skips the digits in which no keys differ. */
void order_by_keys(guint32 *rows, uint64_t *keys, size_t count)
{
    uint64_t differing = 0;
    bool sorted = true;
    for (size_t i = 1; i < count; i++) {
        differing |= keys[i] ^ keys[0];
        sorted &= keys[i - 1] <= keys[i];
    }
    if (sorted)
        return;
    g_autofree guint32 *spare_rows = g_new(guint32, count);
    g_autofree uint64_t *spare_keys = g_new(uint64_t, count);
    Keyed sides[2] = {{rows, keys}, {spare_rows, spare_keys}};
    int side = 0;
    for (int shift = 0; shift < 64; shift += DIGIT_BITS) {
        if ((differing >> shift) % DIGITS) {
            distribute_by_digit(sides[side], sides[!side], count, shift);
            side = !side;
        }
    }
    if (side) {
        memcpy(rows, spare_rows, count * sizeof *rows);
        memcpy(keys, spare_keys, count * sizeof *keys);
    }
}

uint64_t order_key(double number, bool descending)
{
    if (isnan(number))
        return UINT64_MAX;
    number = (descending ? -number : number) + 0.0; /* the sum turns -0 into 0 */
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return number < 0 ? ~bits : bits | UINT64_C(1) << 63;
}

void order_by_position(const Table *table, guint32 *rows, size_t count)
{
    g_autofree uint64_t *keys = g_new(uint64_t, count);
    for (size_t i = 0; i < count; i++)
        keys[i] = (uint64_t)table_row(table, rows[i])->position;
    order_by_keys(rows, keys, count);
}

void order_add_bindings(const Table *table, int param, uint64_t *keys, size_t count)
{
    const ParamColumn *column = table_param(table, param);
    g_autofree uint64_t *by_cell = g_new0(uint64_t, column->values->len);
    for (guint i = 1; i < column->values->len; i++)
        by_cell[i] = binding_key(column->param.name, g_array_index(column->values, Value, i));
    for (size_t row = 0; row < count; row++)
        keys[row] += by_cell[g_array_index(column->cells, guint32, row)];
}

uint64_t *order_problem_keys(const Table *table, const Split *split, size_t count)
{
    uint64_t *keys = g_new0(uint64_t, count);
    for (int i = 0; i < (int)table->params->len; i++) {
        if (split_is_problem(split, table_param(table, i)->param.name))
            order_add_bindings(table, i, keys, count);
    }
    return keys;
}

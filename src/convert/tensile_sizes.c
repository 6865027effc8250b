#include "convert/tensile_sizes.h"

#include <inttypes.h>

/* Keeps a spec well within its own limit of bytes. */
enum { SIZES_MAX = 200000 };

/* A dimension of a Range. */
typedef struct {
    int64_t first, step, growth, last;
    int64_t copies; /* an earlier dimension, or -1 */
} Stride;

static const char *name_of(const Sizes *sizes, int at)
{
    static const char *const names[] = {"M", "N", "batch", "K", "ldd", "ldc", "lda", "ldb"};
    return names[at + (at >= 2 && sizes->dimensions == 3)];
}

void sizes_emit_problem(const Sizes *sizes, GString *out)
{
    for (int i = 0; i < sizes->dimensions + SIZES_LEADING; i++)
        g_string_append_printf(out, "%s%s", i ? ", " : "problem: [", name_of(sizes, i));
    g_string_append(out, sizes->numbered ? ", repeat]\n" : "]\n");
}

void sizes_emit(const Sizes *sizes, const Size *size, GString *out)
{
    for (int i = 0; i < sizes->dimensions + SIZES_LEADING; i++)
        g_string_append_printf(out, "%s$%s: %" PRId64, i ? ", " : "{", name_of(sizes, i),
                               size->at[i]);
    if (sizes->numbered)
        g_string_append_printf(out, ", $repeat: %u", size->repeat);
    g_string_append_c(out, '}');
}

void sizes_number_repeats(Sizes *sizes)
{
    g_autoptr(GHashTable) latest =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    for (unsigned i = 0; i < sizes->all->len; i++) {
        Size *size = &g_array_index(sizes->all, Size, i);
        GBytes *key = g_bytes_new(size->at, sizeof size->at);
        const Size *earlier = g_hash_table_lookup(latest, key);
        size->repeat = earlier ? earlier->repeat + 1 : 0;
        sizes->numbered |= earlier != NULL;
        g_hash_table_insert(latest, key, size);
    }
}

static Size raise_leading(const Sizes *sizes, Size size)
{
    int64_t m = size.at[0], n = size.at[1], k = size.at[sizes->dimensions - 1];
    int64_t least[] = {m, m, sizes->transpose_a ? k : m, sizes->transpose_b ? n : k};
    int64_t *leading = size.at + sizes->dimensions;
    for (int i = 0; i < SIZES_LEADING; i++)
        leading[i] = MAX(leading[i], least[i]);
    return size;
}

void sizes_add_default(Sizes *sizes)
{
    static const int sides[] = {64, 128, 256, 448};
    for (size_t i = 0; i < G_N_ELEMENTS(sides); i++) {
        Size size = {.at = {sides[i], sides[i], 1}};
        size.at[sizes->dimensions - 1] = sides[i];
        size = raise_leading(sizes, size);
        g_array_append_val(sizes->all, size);
    }
}

static bool add(Sizes *sizes, const Draft *draft, const Node *node, Size size, GError **error)
{
    if (sizes->c_equals_d && size.at[sizes->dimensions] != size.at[sizes->dimensions + 1])
        return draft_fail(draft, node, error, "ldd and ldc differ, but CEqualD is set");
    g_array_append_val(sizes->all, size);
    return sizes->all->len <= SIZES_MAX ||
           draft_fail(draft, node, error, "more than %d sizes, which is the limit", SIZES_MAX);
}

/* Bounded so that a range's sums cannot overflow. */
static bool read_integer(const Draft *draft, const Node *node, int least, int64_t *number,
                         GError **error)
{
    Value value = node->text ? node_value(node) : value_missing();
    *number = value.i;
    return (value.type == VALUE_INT && value.i >= least && value.i <= INT64_C(1) << 48) ||
           draft_fail(draft, node, error, "expected a whole number from %d to 2^48, not %s", least,
                      node->text ? node->text : node_describe(node));
}

/* A leading dimension may be -1. */
static bool read_numbers(const Sizes *sizes, const Draft *draft, const Node *list, Size *size,
                         GError **error)
{
    int n = sizes->dimensions;
    if (list->kind != NODE_LIST || (list->count != n && list->count != n + SIZES_LEADING))
        return draft_fail(draft, list, error,
                          "expected a list of %d sizes, or of %d with the leading dimensions", n,
                          n + SIZES_LEADING);
    for (int i = 0; i < list->count; i++) {
        if (!read_integer(draft, list->items[i], i < n ? 0 : -1, &size->at[i], error))
            return false;
    }
    return true;
}

static bool read_fields(const Sizes *sizes, Draft *draft, const Node *map, Size *size,
                        GError **error)
{
    static const char *const fields[] = {"stridesD", "stridesC",    "stridesA", "stridesB",
                                         "sizes",    "stridesGate", "count",    NULL};
    for (int i = 0; i < map->count; i++) {
        if (!g_strv_contains(fields, map->keys[i]->text))
            return draft_fail(draft, map->keys[i], error, "Exact has no field %s",
                              map->keys[i]->text);
    }
    for (int i = 0; i < SIZES_LEADING; i++) {
        const Node *strides = draft_get(map, fields[i]);
        int64_t given = -1;
        if (!strides)
            continue;
        if (!draft_expect(draft, strides, NODE_LIST, fields[i], error) ||
            (strides->count > 1 && !read_integer(draft, strides->items[1], -1, &given, error)))
            return false;
        if (given != -1)
            size->at[sizes->dimensions + i] = given;
        draft_note(draft, "left out: %s, but for the leading dimension", fields[i]);
    }
    draft_leave_others(draft, map,
                       (const char *[]){fields[0], fields[1], fields[2], fields[3], "sizes", NULL});
    return true;
}

static bool read_exact(Sizes *sizes, Draft *draft, const Node *node, GError **error)
{
    const Node *list = draft_get(node, "sizes");
    Size size = {0};
    if (!read_numbers(sizes, draft, list ? list : node, &size, error))
        return false;
    size = raise_leading(sizes, size);
    return (!list || read_fields(sizes, draft, node, &size, error)) &&
           add(sizes, draft, node, size, error);
}

static bool read_stride(const Draft *draft, const Node *node, int at, Stride *stride,
                        GError **error)
{
    if (node->kind == NODE_SCALAR)
        return read_integer(draft, node, 0, &stride->copies, error) &&
               (stride->copies < at ||
                draft_fail(draft, node, error, "%s is not an earlier dimension", node->text));
    int count = node->count;
    if (node->kind != NODE_LIST || count < 1 || count > 4)
        return draft_fail(draft, node, error, "a dimension of a Range has 1 to 4 numbers");
    int64_t v[4] = {0};
    for (int i = 0; i < count; i++) {
        if (!read_integer(draft, node->items[i], 0, &v[i], error))
            return false;
    }
    *stride =
        (Stride){v[0], count == 1 ? 1 : v[count > 2], count == 4 ? v[2] : 0, v[count - 1], -1};
    return stride->step || stride->growth || stride->first > stride->last ||
           draft_fail(draft, node, error, "this range never advances (its step is 0)");
}

/* Like an odometer, the first dimension fastest. False after the last size. */
static bool advance(Stride *now, const Stride *start, int count)
{
    for (int i = 0; i < count; i++) {
        now[i].first += now[i].step;
        now[i].step += now[i].growth;
        if (now[i].copies < 0 && now[i].first <= now[i].last)
            return true;
        now[i] = start[i];
    }
    return false;
}

static bool read_range(Sizes *sizes, Draft *draft, const Node *list, GError **error)
{
    int most = sizes->dimensions + SIZES_LEADING, count = MAX(list->count, sizes->dimensions);
    if (list->kind != NODE_LIST || !list->count || count > most)
        return draft_fail(draft, list, error, "a Range is a list of 1 to %d dimensions", most);
    Stride start[SIZES_WIDTH] = {0}, now[SIZES_WIDTH] = {0};
    for (int i = 0; i < list->count; i++) {
        if (!read_stride(draft, list->items[i], i, &start[i], error))
            return false;
        now[i] = start[i];
    }
    do {
        Size size = {0};
        for (int i = 0; i < count; i++)
            size.at[i] = now[i].copies < 0 ? now[i].first : size.at[now[i].copies];
        if (!add(sizes, draft, list, raise_leading(sizes, size), error))
            return false;
    } while (advance(now, start, count));
    return true;
}

static bool check_item(const Sizes *sizes, Draft *draft, const Node *item, int *min_strides,
                       GError **error)
{
    if (!draft_expect(draft, item, NODE_MAP, "an item of ProblemSizes", error))
        return false;
    for (int i = 0; i < item->count; i++) {
        const char *key = item->keys[i]->text;
        if (!g_strv_contains((const char *[]){"Range", "Exact", "MinStride", NULL}, key))
            return draft_fail(draft, item, error, "%s is not Range, Exact or MinStride", key);
    }
    const Node *stride = node_get(item, "MinStride");
    if (!stride)
        return true;
    draft_note(draft, "left out: MinStride");
    return (++*min_strides == 1 && stride->count == sizes->dimensions) ||
           draft_fail(draft, item, error, "MinStride comes once, with %d values",
                      sizes->dimensions);
}

bool sizes_read(Sizes *sizes, Draft *draft, const Node *list, GError **error)
{
    if (!list || node_is_null(list))
        return true;
    bool ok = draft_expect(draft, list, NODE_LIST, "ProblemSizes", error);
    for (int i = 0, min_strides = 0; ok && i < list->count; i++) {
        const Node *range = node_get(list->items[i], "Range");
        ok = check_item(sizes, draft, list->items[i], &min_strides, error) &&
             (!range || read_range(sizes, draft, range, error));
    }
    for (int i = 0; ok && i < list->count; i++) {
        const Node *exact = node_get(list->items[i], "Exact");
        ok = !exact || read_exact(sizes, draft, exact, error);
    }
    return ok;
}

/* Converts a Tensile config, with one spec for each of its steps. The first part of this file reads
 * a step's ForkParameters and Groups, the second reads the ProblemSizes of a GEMM, and the third
 * writes the spec. */
#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "convert/convert.h"
#include "expr/expr.h"
#include "spec/emit.h"
#include "spec/values.h"

/* An entry is a GArray of these, with no name twice. */
typedef struct {
    const char *name; /* interned */
    const Node *node;
} Setting;

typedef struct {
    GArray *axes;      /* of Setting, each with its list of values */
    GPtrArray *groups; /* each a GPtrArray of entries, each setting with one value */
    bool any;          /* there is a permutation */
} Forks;

enum { SIZES_LEADING = 4, SIZES_WIDTH = 8 };

/* A size has M, N, the batch if there is one, and K, and then ldd, ldc, lda and ldb. */
typedef struct {
    int64_t at[SIZES_WIDTH];
    unsigned repeat; /* how often it came before */
} Size;

typedef struct {
    int dimensions; /* 3, or 4 with a batch */
    bool transpose_a, transpose_b, c_equals_d;
    GArray *all;   /* of Size */
    bool numbered; /* `repeat` is a parameter */
} Sizes;

enum { ENTRIES_MAX = 100000 };

static void append_node(GString *out, const Node *node)
{
    if (node->text) {
        value_append(out, node_value(node));
        return;
    }
    bool numbers = node->kind == NODE_LIST && node->count > 1;
    for (int i = 0; numbers && i < node->count; i++)
        numbers = node->items[i]->text && node_value(node->items[i]).type == VALUE_INT;
    g_string_append(out, numbers ? "" : "[");
    for (int i = 0; i < node->count; i++) {
        if (i)
            g_string_append(out, numbers ? "x" : ", ");
        if (node->kind == NODE_MAP)
            g_string_append_printf(out, "%s: ", node->keys[i]->text);
        append_node(out, node->items[i]);
    }
    g_string_append(out, numbers ? "" : "]");
}

/* A list becomes text, such as 16x8x2. */
static Value forks_value(const Node *node)
{
    if (node->text)
        return node_value(node);
    g_autoptr(GString) text = g_string_new(NULL);
    append_node(text, node);
    return value_text(text->str);
}

static GArray *entry_new(void)
{
    return g_array_new(false, false, sizeof(Setting));
}

static Setting *entry_find(const GArray *entry, const char *name)
{
    for (unsigned i = 0; i < entry->len; i++) {
        if (g_array_index(entry, Setting, i).name == name)
            return &g_array_index(entry, Setting, i);
    }
    return NULL;
}

static void entry_set(GArray *entry, Setting setting)
{
    Setting *old = entry_find(entry, setting.name);
    if (old)
        *old = setting;
    else
        g_array_append_val(entry, setting);
}

static GPtrArray *entries_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
}

static GPtrArray *entries_of_one(void)
{
    GPtrArray *entries = entries_new();
    g_ptr_array_add(entries, entry_new());
    return entries;
}

/* Replaces each entry that lacks `name` by one for each of the values. Returns false if that makes
 * too many. */
static bool entries_expand(GPtrArray *entries, const char *name, const Node *const *values,
                           int count)
{
    unsigned old = entries->len;
    for (unsigned i = 0; i < old && entries->len - old <= ENTRIES_MAX; i++) {
        bool has = entry_find(entries->pdata[i], name);
        for (int v = 0; v < (has ? 1 : count); v++) {
            GArray *entry = g_array_copy(entries->pdata[i]);
            if (!has)
                entry_set(entry, (Setting){name, values[v]});
            g_ptr_array_add(entries, entry);
        }
    }
    g_ptr_array_remove_range(entries, 0, old);
    return entries->len <= ENTRIES_MAX;
}

/* Crosses `entries` with `group`, whose settings win a clash. Returns false if that makes too
 * many. */
static bool entries_cross(GPtrArray *entries, const GPtrArray *group)
{
    unsigned old = entries->len;
    if ((uint64_t)old * group->len > ENTRIES_MAX)
        return false;
    for (unsigned i = 0; i < old * group->len; i++) {
        GArray *entry = g_array_copy(entries->pdata[i / group->len]);
        const GArray *later = group->pdata[i % group->len];
        for (unsigned s = 0; s < later->len; s++)
            entry_set(entry, g_array_index(later, Setting, s));
        g_ptr_array_add(entries, entry);
    }
    g_ptr_array_remove_range(entries, 0, old);
    return true;
}

static bool fail_too_many(const Converter *converter, const Node *node, GError **error)
{
    return converter_fail(converter, node, error,
                          "a group of more than %d entries, which is the limit", ENTRIES_MAX);
}

/* Returns whether a list in an entry is a set of choices, and not one value. */
static bool is_choice(const char *name, const Node *node)
{
    static const char *const lists[] = {"MatrixInstruction", "WorkGroup",   "ThreadTile",
                                        "MacroTile",         "MIWaveGroup", "MIWaveTile",
                                        "MIBlock",           "ISA",         NULL};
    if (node->kind != NODE_LIST)
        return false;
    return !g_strv_contains(lists, name) || (node->count && !node->items[0]->text);
}

static bool check_values(const Converter *converter, const char *name, const Node *list,
                         GError **error)
{
    return converter_expect(converter, list, NODE_LIST, name, error) &&
           (list->count || converter_fail(converter, list, error, "%s has no values", name));
}

static bool read_entry(const Converter *converter, const Node *map, GPtrArray *group,
                       GError **error)
{
    if (!converter_expect(converter, map, NODE_MAP, "an entry of a group", error))
        return false;
    g_autoptr(GPtrArray) entries = entries_of_one();
    for (int i = 0; i < map->count; i++) {
        const char *name = text_intern(map->keys[i]->text);
        const Node *node = map->items[i];
        bool choice = is_choice(name, node);
        if (!converter_check_name(converter, map->keys[i], error) ||
            (choice && !check_values(converter, name, node, error)))
            return false;
        if (!entries_expand(entries, name, choice ? node->items : &node, choice ? node->count : 1))
            return fail_too_many(converter, map, error);
    }
    g_ptr_array_extend_and_steal(group, g_steal_pointer(&entries));
    return group->len <= ENTRIES_MAX || fail_too_many(converter, map, error);
}

static bool read_groups(const Converter *converter, const Node *list, Forks *forks, GError **error)
{
    g_ptr_array_set_size(forks->groups, 0);
    bool ok = converter_expect(converter, list, NODE_LIST, "Groups", error);
    for (int i = 0; ok && i < list->count; i++) {
        const Node *node = list->items[i];
        GPtrArray *group = entries_new();
        g_ptr_array_add(forks->groups, group);
        ok = converter_expect(converter, node, NODE_LIST, "a group", error);
        for (int e = 0; ok && e < node->count; e++)
            ok = read_entry(converter, node->items[e], group, error);
    }
    return ok;
}

static bool read_parameter(const Converter *converter, const Node *key, const Node *values,
                           bool fork, Forks *forks, GError **error)
{
    if (g_str_equal(key->text, "Groups"))
        return fork ? read_groups(converter, values, forks, error)
                    : converter_fail(converter, key, error, "Groups belongs in ForkParameters");
    entry_set(forks->axes, (Setting){text_intern(key->text), values});
    return converter_check_name(converter, key, error) &&
           check_values(converter, key->text, values, error);
}

static bool read_section(const Converter *converter, const Node *step, bool fork, Forks *forks,
                         GError **error)
{
    const char *key = fork ? "ForkParameters" : "BenchmarkCommonParameters";
    const Node *list = converter_get(step, key);
    forks->any = fork && list && list->count;
    bool ok = !list || converter_expect(converter, list, NODE_LIST, key, error);
    for (int i = 0; ok && list && i < list->count; i++) {
        const Node *map = list->items[i];
        ok = converter_expect(converter, map, NODE_MAP, "a parameter", error);
        for (int k = 0; ok && k < map->count; k++)
            ok = read_parameter(converter, map->keys[k], map->items[k], fork, forks, error);
    }
    return ok;
}

static bool forks_group_sets(const Forks *forks, const char *name)
{
    for (unsigned g = 0; g < forks->groups->len; g++) {
        const GPtrArray *group = forks->groups->pdata[g];
        for (unsigned e = 0; e < group->len; e++) {
            if (entry_find(group->pdata[e], name))
                return true;
        }
    }
    return false;
}

/* A spec's list drops repeats, and evaluates either all of its text or none. */
static bool fits_a_list(const Node *list)
{
    g_autoptr(GArray) values = values_new();
    g_autoptr(GArray) scratch = values_new();
    bool plain = false, evaluated = false;
    for (int i = 0; i < list->count; i++) {
        Value value = forks_value(list->items[i]);
        g_array_append_val(values, value);
        if (value.type == VALUE_TEXT)
            *(expr_expand(value.text, scratch, NULL) == EXPAND_TEXT ? &plain : &evaluated) = true;
        g_array_set_size(scratch, 0);
    }
    values_drop_repeats(values);
    return (int)values->len == list->count && !(plain && evaluated);
}

/* An entry that sets the axis must count once, so then all the groups become one. */
static bool move_to_group(Forks *forks, Setting axis)
{
    GPtrArray *entries = entries_of_one();
    bool ok = true;
    if (forks_group_sets(forks, axis.name)) {
        for (unsigned g = 0; ok && g < forks->groups->len; g++)
            ok = entries_cross(entries, forks->groups->pdata[g]);
        g_ptr_array_set_size(forks->groups, 0);
    }
    g_ptr_array_add(forks->groups, entries);
    return ok && entries_expand(entries, axis.name, axis.node->items, axis.node->count);
}

static void forks_free(Forks *forks)
{
    g_array_unref(forks->axes);
    g_ptr_array_unref(forks->groups);
    g_free(forks);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Forks, forks_free)

/* An axis that repeats a value becomes a group, since a spec's list of values could not hold it. */
static Forks *forks_read(const Converter *converter, const Node *step, GError **error)
{
    g_autoptr(Forks) forks = g_new0(Forks, 1);
    forks->axes = entry_new();
    forks->groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    if (!read_section(converter, step, false, forks, error) ||
        !read_section(converter, step, true, forks, error))
        return NULL;
    for (unsigned i = forks->axes->len; i-- > 0;) {
        Setting axis = g_array_index(forks->axes, Setting, i);
        if (fits_a_list(axis.node))
            continue;
        if (!move_to_group(forks, axis)) {
            fail_too_many(converter, axis.node, error);
            return NULL;
        }
        g_array_remove_index(forks->axes, i);
    }
    for (unsigned g = 0; g < forks->groups->len; g++)
        forks->any &= ((GPtrArray *)forks->groups->pdata[g])->len > 0;
    return g_steal_pointer(&forks);
}

/* This limit keeps a spec well within its own limit of bytes. */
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

/* Writes `problem: [M, ...]`. */
static void sizes_emit_problem(const Sizes *sizes, GString *out)
{
    for (int i = 0; i < sizes->dimensions + SIZES_LEADING; i++)
        g_string_append_printf(out, "%s%s", i ? ", " : "problem: [", name_of(sizes, i));
    g_string_append(out, sizes->numbered ? ", repeat]\n" : "]\n");
}

/* Writes `{$M: 64, ...}`. */
static void sizes_emit(const Sizes *sizes, const Size *size, GString *out)
{
    for (int i = 0; i < sizes->dimensions + SIZES_LEADING; i++)
        g_string_append_printf(out, "%s$%s: %" PRId64, i ? ", " : "{", name_of(sizes, i),
                               size->at[i]);
    if (sizes->numbered)
        g_string_append_printf(out, ", $repeat: %u", size->repeat);
    g_string_append_c(out, '}');
}

/* If a size comes more than once, this makes each occurrence a problem of its own. */
static void sizes_number_repeats(Sizes *sizes)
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

/* Adds the sizes of a step that names none. */
static void sizes_add_default(Sizes *sizes)
{
    static const int sides[] = {64, 128, 256, 448};
    for (size_t i = 0; i < G_N_ELEMENTS(sides); i++) {
        Size size = {.at = {sides[i], sides[i], 1}};
        size.at[sizes->dimensions - 1] = sides[i];
        size = raise_leading(sizes, size);
        g_array_append_val(sizes->all, size);
    }
}

static bool add(Sizes *sizes, const Converter *converter, const Node *node, Size size,
                GError **error)
{
    if (sizes->c_equals_d && size.at[sizes->dimensions] != size.at[sizes->dimensions + 1])
        return converter_fail(converter, node, error, "ldd and ldc differ, but CEqualD is set");
    g_array_append_val(sizes->all, size);
    return sizes->all->len <= SIZES_MAX ||
           converter_fail(converter, node, error, "more than %d sizes, which is the limit",
                          SIZES_MAX);
}

/* The number is bounded, so that a range's sums cannot overflow. */
static bool read_integer(const Converter *converter, const Node *node, int least, int64_t *number,
                         GError **error)
{
    Value value = node->text ? node_value(node) : value_missing();
    *number = value.i;
    return (value.type == VALUE_INT && value.i >= least && value.i <= INT64_C(1) << 48) ||
           converter_fail(converter, node, error, "expected a whole number from %d to 2^48, not %s",
                          least, node->text ? node->text : node_describe(node));
}

/* A leading dimension may be -1. */
static bool read_numbers(const Sizes *sizes, const Converter *converter, const Node *list,
                         Size *size, GError **error)
{
    int n = sizes->dimensions;
    if (list->kind != NODE_LIST || (list->count != n && list->count != n + SIZES_LEADING))
        return converter_fail(converter, list, error,
                              "expected a list of %d sizes, or of %d with the leading dimensions",
                              n, n + SIZES_LEADING);
    for (int i = 0; i < list->count; i++) {
        if (!read_integer(converter, list->items[i], i < n ? 0 : -1, &size->at[i], error))
            return false;
    }
    return true;
}

static bool read_fields(const Sizes *sizes, Converter *converter, const Node *map, Size *size,
                        GError **error)
{
    static const char *const fields[] = {"stridesD", "stridesC",    "stridesA", "stridesB",
                                         "sizes",    "stridesGate", "count",    NULL};
    for (int i = 0; i < map->count; i++) {
        if (!g_strv_contains(fields, map->keys[i]->text))
            return converter_fail(converter, map->keys[i], error, "Exact has no field %s",
                                  map->keys[i]->text);
    }
    for (int i = 0; i < SIZES_LEADING; i++) {
        const Node *strides = converter_get(map, fields[i]);
        int64_t given = -1;
        if (!strides)
            continue;
        if (!converter_expect(converter, strides, NODE_LIST, fields[i], error) ||
            (strides->count > 1 && !read_integer(converter, strides->items[1], -1, &given, error)))
            return false;
        if (given != -1)
            size->at[sizes->dimensions + i] = given;
        converter_note(converter, "left out: %s, but for the leading dimension", fields[i]);
    }
    converter_note_unused(
        converter, map,
        (const char *[]){fields[0], fields[1], fields[2], fields[3], "sizes", NULL});
    return true;
}

static bool read_exact(Sizes *sizes, Converter *converter, const Node *node, GError **error)
{
    const Node *list = converter_get(node, "sizes");
    Size size = {0};
    if (!read_numbers(sizes, converter, list ? list : node, &size, error))
        return false;
    size = raise_leading(sizes, size);
    return (!list || read_fields(sizes, converter, node, &size, error)) &&
           add(sizes, converter, node, size, error);
}

static bool read_stride(const Converter *converter, const Node *node, int at, Stride *stride,
                        GError **error)
{
    if (node->kind == NODE_SCALAR)
        return read_integer(converter, node, 0, &stride->copies, error) &&
               (stride->copies < at ||
                converter_fail(converter, node, error, "%s is not an earlier dimension",
                               node->text));
    int count = node->count;
    if (node->kind != NODE_LIST || count < 1 || count > 4)
        return converter_fail(converter, node, error, "a dimension of a Range has 1 to 4 numbers");
    int64_t v[4] = {0};
    for (int i = 0; i < count; i++) {
        if (!read_integer(converter, node->items[i], 0, &v[i], error))
            return false;
    }
    *stride =
        (Stride){v[0], count == 1 ? 1 : v[count > 2], count == 4 ? v[2] : 0, v[count - 1], -1};
    return stride->step || stride->growth || stride->first > stride->last ||
           converter_fail(converter, node, error, "this range never advances (its step is 0)");
}

/* Goes to the next size, with the first dimension changing fastest. Returns false after the
 * last. */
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

static bool read_range(Sizes *sizes, Converter *converter, const Node *list, GError **error)
{
    int most = sizes->dimensions + SIZES_LEADING, count = MAX(list->count, sizes->dimensions);
    if (list->kind != NODE_LIST || !list->count || count > most)
        return converter_fail(converter, list, error, "a Range is a list of 1 to %d dimensions",
                              most);
    Stride start[SIZES_WIDTH] = {0}, now[SIZES_WIDTH] = {0};
    for (int i = 0; i < list->count; i++) {
        if (!read_stride(converter, list->items[i], i, &start[i], error))
            return false;
        now[i] = start[i];
    }
    do {
        Size size = {0};
        for (int i = 0; i < count; i++)
            size.at[i] = now[i].copies < 0 ? now[i].first : size.at[now[i].copies];
        if (!add(sizes, converter, list, raise_leading(sizes, size), error))
            return false;
    } while (advance(now, start, count));
    return true;
}

static bool check_item(const Sizes *sizes, Converter *converter, const Node *item, int *min_strides,
                       GError **error)
{
    if (!converter_expect(converter, item, NODE_MAP, "an item of ProblemSizes", error))
        return false;
    for (int i = 0; i < item->count; i++) {
        const char *key = item->keys[i]->text;
        if (!g_strv_contains((const char *[]){"Range", "Exact", "MinStride", NULL}, key))
            return converter_fail(converter, item, error, "%s is not Range, Exact or MinStride",
                                  key);
    }
    const Node *stride = node_get(item, "MinStride");
    if (!stride)
        return true;
    converter_note(converter, "left out: MinStride");
    return (++*min_strides == 1 && stride->count == sizes->dimensions) ||
           converter_fail(converter, item, error, "MinStride comes once, with %d values",
                          sizes->dimensions);
}

/* Adds the ranges, then the exact sizes. `list` may be NULL. */
static bool sizes_read(Sizes *sizes, Converter *converter, const Node *list, GError **error)
{
    if (!list || node_is_null(list))
        return true;
    bool ok = converter_expect(converter, list, NODE_LIST, "ProblemSizes", error);
    for (int i = 0, min_strides = 0; ok && i < list->count; i++) {
        const Node *range = node_get(list->items[i], "Range");
        ok = check_item(sizes, converter, list->items[i], &min_strides, error) &&
             (!range || read_range(sizes, converter, range, error));
    }
    for (int i = 0; ok && i < list->count; i++) {
        const Node *exact = node_get(list->items[i], "Exact");
        ok = !exact || read_exact(sizes, converter, exact, error);
    }
    return ok;
}

typedef struct {
    const Node *root, *type, *node;
    const Node *sizes; /* the list, or NULL */
    const char *sizes_path;
    bool default_sizes;
} Step;

static bool is_set(const Node *map, const char *key, bool otherwise)
{
    const Node *node = converter_get(map, key);
    Value value = node ? forks_value(node) : value_bool(otherwise);
    return !value_equal(value, value_int(0));
}

static void emit_setting(GString *out, const char *lead, const char *name, const Node *value)
{
    g_string_append(out, lead);
    emit_text(out, name);
    g_string_append(out, ": ");
    emit_value(out, forks_value(value));
}

/* A custom kernel gets a spec's constants, but must not get those of Tensile's step. */
static bool is_constant(const Forks *forks, Setting axis, const Node *custom)
{
    return !custom && axis.node->count == 1 && !forks_group_sets(forks, axis.name);
}

static bool is_forked(const Forks *forks, const char *name)
{
    for (unsigned i = 0; i < forks->axes->len; i++) {
        if (g_array_index(forks->axes, Setting, i).name == name)
            return true;
    }
    return forks_group_sets(forks, name);
}

static void emit_constants(GString *out, const Node *type, const Forks *forks, const Node *custom)
{
    const char *lead = "constants:\n  ";
    for (int i = 0; i < type->count; i++) {
        if (is_forked(forks, text_intern(type->keys[i]->text)))
            continue;
        emit_setting(out, lead, type->keys[i]->text, type->items[i]);
        g_string_append_c(out, '\n');
        lead = "  ";
    }
    for (unsigned i = 0; i < forks->axes->len; i++) {
        Setting axis = g_array_index(forks->axes, Setting, i);
        if (!is_constant(forks, axis, custom))
            continue;
        emit_setting(out, lead, axis.name, axis.node->items[0]);
        g_string_append_c(out, '\n');
        lead = "  ";
    }
}

static void emit_axes(GString *out, const Forks *forks, const Node *custom)
{
    int count = 0;
    for (unsigned i = 0; i < forks->axes->len; i++) {
        Setting axis = g_array_index(forks->axes, Setting, i);
        if (is_constant(forks, axis, custom))
            continue;
        g_string_append(out, count++ ? "  " : "params:\n- ");
        emit_text(out, axis.name);
        for (int v = 0; v < axis.node->count; v++) {
            g_string_append(out, v ? ", " : ": [");
            emit_value(out, forks_value(axis.node->items[v]));
        }
        g_string_append(out, "]\n");
    }
    if (!count && custom && !forks->groups->len)
        g_string_append(out,
                        "params:\n- Forked: true # the default kernel, beside the custom ones\n");
}

static void emit_groups(GString *out, const Forks *forks)
{
    for (unsigned g = 0; g < forks->groups->len; g++) {
        const GPtrArray *group = forks->groups->pdata[g];
        for (unsigned e = 0; e < group->len; e++) {
            const GArray *entry = group->pdata[e];
            g_string_append(out, e ? "  - {" : "- - {");
            for (unsigned s = 0; s < entry->len; s++) {
                Setting setting = g_array_index(entry, Setting, s);
                emit_setting(out, s ? ", " : "", setting.name, setting.node);
            }
            g_string_append(out, "}\n");
        }
    }
}

static void emit_sizes(GString *out, const Sizes *sizes, const char *first, const char *later)
{
    for (unsigned i = 0; i < sizes->all->len; i++) {
        g_string_append(out, i ? later : first);
        sizes_emit(sizes, &g_array_index(sizes->all, Size, i), out);
        g_string_append_c(out, '\n');
    }
}

static void emit_custom(Converter *converter, const Node *custom)
{
    for (int i = 0; i < custom->count; i++) {
        for (int earlier = 0; earlier < i; earlier++) {
            if (node_equal(custom->items[earlier], custom->items[i]))
                converter_note(converter, "left out: the repeats of %s", custom->items[i]->text);
        }
        g_autofree char *path = g_strdup_printf("CustomKernels/%s.s", custom->items[i]->text);
        g_string_append(converter->text, i ? "- " : "custom:\n- ");
        emit_text(converter->text, path);
        g_string_append_c(converter->text, '\n');
    }
    converter_note(converter,
                   "left out: the custom kernels' files (put CustomKernels/ beside the specs)");
}

static void emit_step(Converter *converter, const Node *type, Forks *forks, Sizes *sizes,
                      const Node *custom)
{
    GString *out = converter->text;
    bool empty = !sizes->all->len || (!forks->any && !custom);
    if (!sizes->all->len)
        g_array_set_size(sizes->all, 1); /* `problem` must name parameters */
    if (!forks->any) {
        if (forks->axes->len || forks->groups->len)
            converter_note(converter,
                           "left out: the parameters of a step that has no permutations");
        g_array_set_size(forks->axes, 0);
        g_ptr_array_set_size(forks->groups, 0);
    }
    if (custom) /* such a kernel comes once for each distinct problem */
        sizes_number_repeats(sizes);
    sizes_emit_problem(sizes, out);
    emit_constants(out, type, forks, custom);
    if (forks->any) {
        emit_axes(out, forks, custom);
        emit_sizes(out, sizes, "groups:\n- - ", "  - ");
        emit_groups(out, forks);
    } else {
        emit_sizes(out, sizes, "params:\n- ", "- ");
    }
    if (empty)
        g_string_append(out, "rules: [\"False\"] # the step has no kernels, or no sizes\n");
    else if (custom)
        emit_custom(converter, custom);
}

static bool check_custom(const Converter *converter, const Node *step, GError **error)
{
    const Node *list = converter_get(step, "CustomKernels");
    const Node *support = converter_get(step, "InternalSupportParams");
    if (support && support->count && !(list && list->count))
        return converter_fail(converter, support, error,
                              "InternalSupportParams needs CustomKernels");
    bool ok = !list || converter_expect(converter, list, NODE_LIST, "CustomKernels", error);
    for (int i = 0; ok && list && i < list->count; i++) {
        const Node *name = list->items[i];
        ok = converter_expect(converter, name, NODE_SCALAR, "a kernel's name", error);
        if (ok && strpbrk(name->text, "*?[") && (list->count > 1 || !g_str_equal(name->text, "*")))
            return converter_fail(converter, name, error,
                                  "%s names no kernel (the wildcard is * alone)", name->text);
    }
    return ok;
}

static bool check_step(const Converter *converter, const Step *step, GError **error)
{
    static const char *const retired[] = {"InitialSolutionParameters", "BenchmarkForkParameters",
                                          "JoinParameters", "BenchmarkJoinParameters"};
    if (!converter_expect(converter, step->type, NODE_MAP, "the problem type", error) ||
        !converter_expect(converter, step->node, NODE_MAP, "a size group", error))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(retired); i++) {
        const Node *node = converter_get(step->node, retired[i]);
        if (node)
            return converter_fail(converter, node, error, "%s is retired (leave it empty)",
                                  retired[i]);
    }
    for (int i = 0; i < step->type->count; i++) {
        if (!converter_check_name(converter, step->type->keys[i], error))
            return false;
    }
    const Node *operation = converter_get(step->type, "OperationType");
    if (operation && g_strcmp0(operation->text, "GEMM") != 0)
        return converter_fail(converter, operation, error,
                              "only the OperationType GEMM can be converted");
    return check_custom(converter, step->node, error);
}

static bool convert_step(Converter *converter, const Step *step, GError **error)
{
    g_autoptr(Forks) forks =
        check_step(converter, step, error) ? forks_read(converter, step->node, error) : NULL;
    if (!forks)
        return false;
    g_autoptr(GArray) all = g_array_new(false, true, sizeof(Size));
    Sizes sizes = {3 + is_set(step->type, "Batched", false),
                   is_set(step->type, "TransposeA", false),
                   is_set(step->type, "TransposeB", true),
                   is_set(converter_get(step->root, "GlobalParameters"), "CEqualD", false),
                   all,
                   false};
    Converter of_sizes = *converter;
    of_sizes.path = step->sizes_path;
    if (step->default_sizes)
        sizes_add_default(&sizes);
    else if (!sizes_read(&sizes, &of_sizes, step->sizes, error))
        return false;
    g_autofree char *suffix = g_strdup_printf("_%03u", converter->conversion->specs->len);
    const Node *custom = converter_get(step->node, "CustomKernels");
    converter_begin(converter, suffix);
    converter_note_unused(converter, step->node,
                          (const char *[]){"BenchmarkCommonParameters", "ForkParameters",
                                           "CustomKernels", "BenchmarkFinalParameters",
                                           "ProblemType", NULL});
    converter_note(converter,
                   "left out: Tensile's kernel generator, with its defaults and its checks of "
                   "validity (add `file`, `build` or `run`, and `rules`)");
    emit_step(converter, step->type, forks, &sizes, custom && custom->count ? custom : NULL);
    converter_finish(converter);
    return true;
}

static bool read_final(Converter *converter, Step *step, GError **error)
{
    const Node *list = converter_get(step->node, "BenchmarkFinalParameters");
    step->default_sizes = !list;
    if (!list)
        return true;
    if (list->kind != NODE_LIST || !list->count ||
        !(step->sizes = node_get(list->items[0], "ProblemSizes")))
        return converter_fail(
            converter, list, error,
            "BenchmarkFinalParameters must be a list that begins with ProblemSizes");
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (int i = 0; i < list->count; i++) {
        const Node *map = list->items[i];
        if (!converter_expect(converter, map, NODE_MAP, "a final parameter", error))
            return false;
        for (int k = 0; k < map->count; k++) {
            if (!g_hash_table_add(seen, (void *)map->keys[k]->text))
                return converter_fail(converter, map, error, "%s is given twice",
                                      map->keys[k]->text);
        }
        converter_note_unused(converter, map, (const char *[]){"ProblemSizes", NULL});
    }
    return true;
}

bool convert_tensile(Converter *converter, const Node *root, GError **error)
{
    const Node *problems = converter_get(root, "BenchmarkProblems");
    bool ok = converter_expect(converter, problems, NODE_LIST, "BenchmarkProblems", error);
    for (int p = 0; ok && p < problems->count; p++) {
        const Node *problem = problems->items[p];
        ok = converter_expect(converter, problem, NODE_LIST, "an item of BenchmarkProblems", error);
        for (int s = 1; ok && s < problem->count; s++) {
            Step step = {root, problem->items[0], problem->items[s], .sizes_path = converter->path};
            converter_note_unused(converter, root, (const char *[]){"BenchmarkProblems", NULL});
            ok = read_final(converter, &step, error) && convert_step(converter, &step, error);
        }
    }
    return ok && (converter->conversion->specs->len ||
                  converter_fail(converter, problems, error, "no problem has a size group"));
}

bool convert_tensile_alternate(Converter *converter, const Node *root, const Node *sizes,
                               const char *sizes_path, GError **error)
{
    Step step = {root, converter_get(root, "ProblemType"), root, sizes, sizes_path, false};
    if (!sizes) {
        step.sizes_path = converter->path;
        if (!read_final(converter, &step, error))
            return false;
    }
    if (step.default_sizes)
        converter_note(converter,
                       "no file of sizes was given, so these are Tensile's default sizes");
    return convert_step(converter, &step, error);
}

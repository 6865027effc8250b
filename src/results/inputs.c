#include "results/inputs.h"

#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "base/words.h"

enum { MOST_NAMES_LISTED = 6 };

static const char *const KIND_NAMES[INPUT_KIND_COUNT] = {
    [INPUT_FORMAT1] = "file",          [INPUT_DATA] = "data",
    [INPUT_SOURCE] = "source",         [INPUT_SCRIPT] = "script",
    [INPUT_SYSTEM] = "system library", [INPUT_LIBRARY] = "library",
    [INPUT_VARIABLE] = "variable",
};

const char *input_kind_name(InputKind kind)
{
    return KIND_NAMES[kind];
}

bool input_kind_parse(const char *name, InputKind *kind)
{
    for (InputKind next = 0; next < INPUT_KIND_COUNT; next++) {
        if (g_str_equal(KIND_NAMES[next], name)) {
            *kind = next;
            return true;
        }
    }
    return false;
}

bool input_kind_is_under_test(InputKind kind)
{
    return input_kind_is_kept(kind) || kind == INPUT_LIBRARY || kind == INPUT_FORMAT1;
}

bool input_kind_is_kept(InputKind kind)
{
    return kind == INPUT_SOURCE || kind == INPUT_SCRIPT;
}

GHashTable *inputs_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
}

void inputs_put(GHashTable *inputs, Input input)
{
    input.name = text_intern(input.name);
    input.digest = text_intern(input.digest);
    g_hash_table_insert(inputs, (char *)input.name, g_memdup2(&input, sizeof input));
}

static int compare_inputs(const void *a, const void *b)
{
    return strcmp((*(const Input *const *)a)->name, (*(const Input *const *)b)->name);
}

GPtrArray *inputs_sorted(GHashTable *inputs)
{
    GPtrArray *sorted = g_ptr_array_new();
    GHashTableIter next;
    g_hash_table_iter_init(&next, inputs);
    for (void *input; g_hash_table_iter_next(&next, NULL, &input);)
        g_ptr_array_add(sorted, input);
    g_ptr_array_sort(sorted, compare_inputs);
    return sorted;
}

static gboolean is_variable(G_GNUC_UNUSED void *name, void *input, G_GNUC_UNUSED void *data)
{
    return ((const Input *)input)->kind == INPUT_VARIABLE;
}

bool inputs_have_variables(GHashTable *inputs)
{
    return g_hash_table_find(inputs, is_variable, NULL) != NULL;
}

char *inputs_move_path(const char *path, const char *from, const char *to)
{
    if (!from || !to || *path != '/' || g_str_equal(from, to))
        return g_strdup(path);
    g_autofree char *shared = g_strdup(from);
    g_autoptr(GString) moved = g_string_new(to);
    while (*shared && !file_is_within(path, shared)) {
        *strrchr(shared, '/') = '\0';
        g_string_append(moved, "/..");
    }
    /* What shares no folder with the run, such as /usr/lib, is in the same place for both. */
    if (!*shared || g_str_equal(shared, "/"))
        return g_strdup(path);
    g_string_append(moved, path + strlen(shared));
    return g_canonicalize_filename(moved->str, "/");
}

const Input *inputs_counterpart(const Input *input, const Run *run, const Run *other)
{
    g_autofree char *moved = inputs_move_path(input->name, run->dir, other->dir);
    const Input *found = g_hash_table_lookup(other->inputs, moved);
    return found ? found : g_hash_table_lookup(other->inputs, input->name);
}

const char *input_short_name(const Input *input, const Run *run)
{
    bool is_within = run->dir && strlen(run->dir) > 1 && file_is_within(input->name, run->dir);
    return is_within ? input->name + strlen(run->dir) + 1 : input->name;
}

static gboolean is_same_library(G_GNUC_UNUSED void *name, void *value, void *data)
{
    const Input *input = value, *wanted = data;
    return input->kind != INPUT_VARIABLE &&
           g_str_equal(strrchr(input->name, '/'), strrchr(wanted->name, '/'));
}

static bool differs(const Input *input, const Run *run, const Run *other)
{
    const Input *counterpart = inputs_counterpart(input, run, other);
    /* The loader may have found a library in another folder. */
    if (!counterpart && (input->kind == INPUT_LIBRARY || input->kind == INPUT_SYSTEM))
        counterpart = g_hash_table_find(other->inputs, is_same_library, (void *)input);
    return counterpart ? counterpart->digest != input->digest : input->kind == INPUT_VARIABLE;
}

GStrv inputs_find_differences(const Run *run, const Run *other, InputKind kind)
{
    if (kind == INPUT_VARIABLE &&
        !(inputs_have_variables(run->inputs) && inputs_have_variables(other->inputs)))
        return g_new0(char *, 1);
    GPtrArray *names = words_new();
    g_autoptr(GPtrArray) ours = inputs_sorted(run->inputs);
    for (guint i = 0; i < ours->len; i++) {
        const Input *input = ours->pdata[i];
        if (input->kind == kind && differs(input, run, other))
            words_add(names, input_short_name(input, run));
    }
    g_autoptr(GPtrArray) theirs = inputs_sorted(other->inputs);
    for (guint i = 0; i < theirs->len && kind == INPUT_VARIABLE; i++) {
        const Input *input = theirs->pdata[i];
        if (input->kind == kind && !g_hash_table_contains(run->inputs, input->name))
            words_add(names, input->name);
    }
    return words_finish(names);
}

char *inputs_list_differences(const Run *run, const Run *other, InputKind kind)
{
    g_auto(GStrv) names = inputs_find_differences(run, other, kind);
    guint count = g_strv_length(names);
    GString *list = g_string_new(NULL);
    for (guint i = 0; i < MIN(count, MOST_NAMES_LISTED); i++)
        g_string_append_printf(list, "%s%s", i ? ", " : "", names[i]);
    if (count > MOST_NAMES_LISTED)
        g_string_append_printf(list, " and %u more", count - MOST_NAMES_LISTED);
    return g_string_free(list, !count);
}

#include "convert/convert.h"

#include <string.h>

#include "backends/backend.h"
#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "spec/emit.h"

static gboolean append_joined(const GMatchInfo *match, GString *out, G_GNUC_UNUSED void *context)
{
    g_autofree char *escape = g_match_info_fetch(match, 0);
    if (escape[1] != 'u') {
        g_string_append(out, escape);
        return false;
    }
    char *second;
    gunichar high = (gunichar)g_ascii_strtoull(escape + 2, &second, 16);
    gunichar low = (gunichar)g_ascii_strtoull(second + 2, NULL, 16);
    g_string_append_printf(out, "\\U%08x", 0x10000 + ((high & 0x3ff) << 10) + (low & 0x3ff));
    return false;
}

/* JSON escapes a character past U+FFFF as two surrogates, and YAML as one number. */
static char *join_surrogates(const char *json)
{
    g_autoptr(GRegex) escapes = g_regex_new(
        "\\\\\\\\|\\\\u(?i:d[89ab][0-9a-f]{2})\\\\u(?i:d[c-f][0-9a-f]{2})", G_REGEX_RAW, 0, NULL);
    return g_regex_replace_eval(escapes, json, -1, 0, 0, append_joined, NULL, NULL);
}

static NodeTree *read_tree(const char *path, GError **error)
{
    g_autofree char *text = file_read_text(path, NODE_MAX_BYTES, error);
    if (text && text[strspn(text, " \t\r\n")] == '{') {
        g_autofree char *json = text;
        text = join_surrogates(json);
    }
    return text ? node_tree_new(text, path, error) : NULL;
}

static bool convert_root(Converter *converter, const Node *root, const char *sizes, GError **error)
{
    bool t1 = converter_get(root, "ConfigurationSpace"),
         full = converter_get(root, "BenchmarkProblems");
    if (!t1 && !full && !converter_get(root, "ProblemType"))
        return converter_fail(
            converter, root, error,
            "neither a Tensile config (it has no BenchmarkProblems or ProblemType) "
            "nor a T1 file (it has no ConfigurationSpace)");
    if ((t1 || full) && sizes)
        return fail_input(error, "%s: only Tensile's alternate format takes a file of sizes",
                          converter->path);
    if (t1 || full)
        return (t1 ? convert_t1 : convert_tensile)(converter, root, error);
    g_autoptr(NodeTree) tree = sizes ? read_tree(sizes, error) : NULL;
    return (tree || !sizes) &&
           convert_tensile_alternate(converter, root, tree ? tree->root : NULL, sizes, error);
}

bool converter_load(Converter *converter, const char *text, GError **error)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func((GDestroyNotify)spec_file_free);
    g_ptr_array_add(files, spec_file_new("spec", text));
    SpecRequest request = {.paths = (char *[]){"spec", NULL}, .kept_files = files};
    g_autoptr(Spec) spec = spec_load(&request, error);
    if (!spec || !backend_check_spec(spec, error))
        return false;
    for (unsigned i = 0; i < spec->warnings->len; i++) {
        /* The line is not yet the one that the file will have. */
        const char *warning = spec->warnings->pdata[i];
        const char *cause = strstr(warning, ": ");
        converter_note(converter, "%s", cause ? cause + strlen(": ") : warning);
    }
    return true;
}

static bool load_specs(Converter *converter, GError **error)
{
    const GPtrArray *specs = converter->conversion->specs;
    for (unsigned i = 0; i < specs->len; i++) {
        if (!converter_load(converter, specs->pdata[i], error))
            return fail_within(error, "%s: step %u gives a spec that does not load",
                               converter->path, i);
    }
    return true;
}

Conversion *convert_file(const char *path, const char *sizes, GError **error)
{
    g_autoptr(NodeTree) tree = read_tree(path, error);
    if (!tree)
        return NULL;
    g_autoptr(Conversion) conversion = g_new(Conversion, 1);
    *conversion =
        (Conversion){.specs = g_ptr_array_new_with_free_func(g_free), .notes = g_ptr_array_new()};
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GPtrArray) notes = g_ptr_array_new();
    Converter converter = {path, conversion, text, notes};
    const Node *repeated = tree->repeat.key;
    if (repeated)
        converter_note(&converter, "left out: the %s of line %d, which line %d replaces",
                       repeated->text, tree->repeat.first_line, repeated->line);
    if (!convert_root(&converter, tree->root, sizes, error) || !load_specs(&converter, error))
        return NULL;
    return g_steal_pointer(&conversion);
}

void conversion_free(Conversion *conversion)
{
    g_ptr_array_unref(conversion->specs);
    g_ptr_array_unref(conversion->notes);
    g_free(conversion->source_path);
    g_free(conversion->source);
    g_free(conversion);
}

bool converter_fail(const Converter *converter, const Node *node, GError **error,
                    const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *cause = g_strdup_vprintf(format, args);
    va_end(args);
    return fail_input(error, "%s:%d: %s", converter->path, node->line, cause);
}

bool converter_expect(const Converter *converter, const Node *node, NodeKind kind, const char *what,
                      GError **error)
{
    static const char *const kinds[] = {"a single value", "a list", "a map"};
    return node->kind == kind || converter_fail(converter, node, error, "%s must be %s, not %s",
                                                what, kinds[kind], node_describe(node));
}

bool converter_check_name(const Converter *converter, const Node *name, GError **error)
{
    Param param;
    return space_parse_param(name->text, &param, error) ||
           fail_within(error, "%s:%d", converter->path, name->line);
}

const Node *converter_get(const Node *map, const char *key)
{
    const Node *node = map ? node_get(map, key) : NULL;
    return node && !node_is_null(node) ? node : NULL;
}

static void add_once(GPtrArray *notes, const char *note)
{
    if (!g_ptr_array_find(notes, note, NULL))
        g_ptr_array_add(notes, (void *)note);
}

void converter_note(Converter *converter, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *note = g_strdup_vprintf(format, args);
    va_end(args);
    add_once(converter->notes, text_intern(note));
    add_once(converter->conversion->notes, text_intern(note));
}

void converter_note_unused(Converter *converter, const Node *map, const char *const *used)
{
    for (int i = 0; map && map->kind == NODE_MAP && i < map->count; i++) {
        if (!node_is_null(map->items[i]) && !g_strv_contains(used, map->keys[i]->text))
            converter_note(converter, "left out: %s", map->keys[i]->text);
    }
}

void converter_begin(Converter *converter, const char *suffix)
{
    g_autofree char *stem = g_path_get_basename(converter->path);
    char *dot = strrchr(stem, '.');
    if (dot && dot > stem)
        *dot = '\0';
    g_autofree char *name = g_strconcat(stem, suffix, NULL);
    g_string_assign(converter->text, "name: ");
    emit_text(converter->text, g_strcanon(name, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "-", '_'));
    g_string_append_c(converter->text, '\n');
}

/* YAML has more line ends than ASCII does, so only ASCII is safe in a comment. */
static void append_comment(GString *out, const char *lead, const char *text)
{
    g_autofree char *escaped = g_strescape(text, "\"");
    g_string_append_printf(out, "# %s%s\n", lead, escaped);
}

void converter_finish(Converter *converter)
{
    GString *out = g_string_new(NULL);
    g_autofree char *name = g_path_get_basename(converter->path);
    append_comment(out, "Converted from ", name);
    for (unsigned i = 0; i < converter->notes->len; i++)
        append_comment(out, "  ", converter->notes->pdata[i]);
    g_ptr_array_set_size(converter->notes, 0);
    g_string_append(out, converter->text->str);
    g_ptr_array_add(converter->conversion->specs, g_string_free(out, false));
}

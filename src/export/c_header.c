/* Exports tuned configs as a header for C99 and C++: a table, and two functions that search it. */
#include <math.h>
#include <string.h>

#include "export/config.h"

/* Each kind can hold the values of those before it. */
typedef enum { KIND_INT, KIND_FLOAT, KIND_TEXT } Kind;

static const char *const c_types[] = {"long long ", "double ", "const char *"};

typedef struct {
    int param;
    Kind kind;
    char *name;
} Field;

static const char reserved[] =
    " NULL EOF INFINITY NAN alignas alignof and and_eq asm auto bitand bitor bool break case catch"
    " char class compl complex concept const consteval constexpr constinit continue decltype "
    "default"
    " delete do double else enum errno explicit export extern false float for friend goto if inline"
    " int linux long mutable namespace new noexcept not not_eq nullptr operator or or_eq private"
    " protected public register requires restrict return short signed size_t sizeof static"
    " static_assert struct switch template this thread_local throw true try typedef typeid typename"
    " typeof union unix unsigned using virtual void volatile wchar_t while xor xor_eq ";

static char *identifier(const char *name)
{
    char *text = g_strconcat(g_ascii_isalpha(*name) ? "" : "k", name, NULL);
    return g_strcanon(text, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS, '_');
}

static bool is_taken(const GArray *fields, const char *name)
{
    for (guint i = 0; i < fields->len; i++) {
        if (g_str_equal(g_array_index(fields, Field, i).name, name))
            return true;
    }
    g_autofree char *word = g_strconcat(" ", name, " ", NULL);
    return strstr(reserved, word);
}

/* A key that some problem lacks becomes text, so that a missing value ("") differs from 0. */
static Kind choose_kind(const ConfigExport *export, int param, bool key)
{
    Kind kind = KIND_INT;
    for (guint entry = 0; entry < export->rows->len; entry++) {
        ValueType type = config_export_value(export, entry, param).type;
        if (type == VALUE_TEXT || type == VALUE_NONE || (key && type == VALUE_MISSING))
            return KIND_TEXT;
        if (type == VALUE_FLOAT)
            kind = KIND_FLOAT;
    }
    return kind;
}

static void field_clear(void *field)
{
    g_free(((Field *)field)->name);
}

/* Keys get a prefix, since the code around may well have macros named M or N. */
static GArray *make_fields(const ConfigExport *export, const GArray *params)
{
    GArray *fields = g_array_new(false, false, sizeof(Field));
    g_array_set_clear_func(fields, field_clear);
    for (guint i = 0; i < params->len; i++) {
        int param = config_export_param(params, i);
        bool key = params == export->problem;
        GString *name = g_string_new(key ? "at_" : "");
        g_autofree char *plain = identifier(config_export_name(export, param));
        for (g_string_append(name, plain); is_taken(fields, name->str);)
            g_string_append_c(name, '_');
        Field field = {param, choose_kind(export, param, key), g_string_free(name, false)};
        g_array_append_val(fields, field);
    }
    return fields;
}

/* Octal escapes have a fixed length, so they cannot swallow the next character. A ? is escaped so
 * that it cannot begin a trigraph. */
static void append_string(GString *out, Value value)
{
    g_autofree char *text = value.type == VALUE_MISSING ? g_strdup("") : value_to_string(value);
    g_autofree char *escaped = g_strescape(text, NULL);
    g_autoptr(GString) body = g_string_new(escaped);
    g_string_replace(body, "?", "\\?", 0);
    g_string_append_printf(out, "\"%s\"", body->str);
}

static void append_literal(GString *out, Kind kind, Value value)
{
    if (kind == KIND_TEXT)
        append_string(out, value);
    else if (value.type == VALUE_FLOAT && !isfinite(value.f))
        g_string_append(out, isnan(value.f) ? "NAN" : (value.f < 0 ? "-INFINITY" : "INFINITY"));
    else if (kind == KIND_FLOAT)
        value_append(out, value_float(value_as_double(value)));
    else if (value.i == INT64_MIN)
        g_string_append(out, "-9223372036854775807 - 1");
    else
        value_append(out, value_int(value.i));
}

static void append_values(ConfigExport *export, const GArray *fields, guint entry,
                          const char *after)
{
    for (guint i = 0; i < fields->len; i++) {
        const Field *field = &g_array_index(fields, Field, i);
        append_literal(export->out, field->kind, config_export_value(export, entry, field->param));
        g_string_append(export->out, i + 1 < fields->len ? ", " : after);
    }
}

static void append_members(GString *out, const GArray *fields)
{
    for (guint i = 0; i < fields->len; i++) {
        const Field *field = &g_array_index(fields, Field, i);
        g_string_append_printf(out, "    %s%s;\n", c_types[field->kind], field->name);
    }
}

/* In `code`, @ stands for the prefix of the header's names. */
static void append_code(GString *out, const char *prefix, const char *code)
{
    g_autoptr(GString) text = g_string_new(code);
    g_string_replace(text, "@", prefix, 0);
    g_string_append(out, text->str);
}

static void append_table(ConfigExport *export, const char *prefix, const GArray *keys)
{
    g_autoptr(GArray) config = make_fields(export, export->config);
    GString *out = g_string_append(export->out, "typedef struct {\n");
    append_members(out, config);
    append_code(out, prefix, "} @_config;\n\nstatic const struct @_entry {\n");
    append_members(out, keys);
    append_code(out, prefix, "    @_config config;\n} @_table[] = {\n");
    for (guint entry = 0; entry < export->rows->len; entry++) {
        g_string_append(out, "    {");
        append_values(export, keys, entry, ", ");
        g_string_append_c(out, '{');
        append_values(export, config, entry, "");
        g_string_append(out, "}},\n");
    }
    g_string_append(out, "};\n");
}

/* Opens the loop over the table. With `nearest`, unequal numbers only add to a distance. */
static void append_search(GString *code, const GArray *keys, bool nearest)
{
    g_string_append(code, "    for (size_t kb_i = 0; kb_i < sizeof @_table / sizeof *@_table; "
                          "kb_i++) {\n");
    g_string_append(code, nearest ? "        double kb_far = 1;\n" : "");
    for (guint i = 0; i < keys->len; i++) {
        const Field *key = &g_array_index(keys, Field, i);
        g_autofree char *cell = g_strconcat("@_table[kb_i].", key->name, NULL);
        if (key->kind == KIND_TEXT)
            g_string_append_printf(code, "        if (strcmp(%s, %s) != 0)\n", cell, key->name);
        else if (nearest)
            g_string_append_printf(code, "        kb_far *= @_ratio((double)%s, (double)%s);\n",
                                   cell, key->name);
        else
            g_string_append_printf(code, "        if (%s != %s)\n", cell, key->name);
        g_string_append(code, key->kind == KIND_TEXT || !nearest ? "            continue;\n" : "");
    }
}

static void append_signature(GString *code, const char *name, const GArray *keys)
{
    g_string_append_printf(code, "static inline const @_config *@_%s(", name);
    for (guint i = 0; i < keys->len; i++) {
        const Field *key = &g_array_index(keys, Field, i);
        g_string_append_printf(code, "%s%s%s", i ? ", " : "", c_types[key->kind], key->name);
    }
    g_string_append(code, keys->len ? ")\n{\n" : "void)\n{\n");
}

static void append_functions(GString *out, const char *prefix, const GArray *keys)
{
    g_autoptr(GString) code = g_string_new("\n/* NULL unless this very shape was tuned. */\n");
    append_signature(code, "lookup", keys);
    append_search(code, keys, false);
    g_string_append(
        code, "        return &@_table[kb_i].config;\n    }\n    return NULL;\n}\n\n"
              "static inline double @_ratio(double a, double b)\n{\n"
              "    double low = a < b ? a : b, high = a < b ? b : a;\n"
              "    return low > 0 ? high / low : 1 + high - low;\n}\n\n"
              "/* The shape whose numbers are off by the least product of ratios. Text must\n"
              " * match, or it gives NULL. The config was not tried on an untuned shape. */\n");
    append_signature(code, "nearest", keys);
    g_string_append(code, "    const @_config *kb_best = NULL;\n    double kb_least = 0;\n");
    append_search(code, keys, true);
    g_string_append(code, "        if (!kb_best || kb_far < kb_least) {\n"
                          "            kb_best = &@_table[kb_i].config;\n"
                          "            kb_least = kb_far;\n        }\n    }\n"
                          "    return kb_best;\n}\n\n#endif\n");
    append_code(out, prefix, code->str);
}

static bool write_c_header(ConfigExport *export, G_GNUC_UNUSED GError **error)
{
    g_autofree char *prefix = identifier(export->table->run->name);
    g_autoptr(GArray) keys = make_fields(export, export->problem);
    g_string_append_printf(export->out, "/* Written by kbench.\n * %s */\n",
                           export->request->format->untuned);
    append_code(export->out, prefix,
                "#ifndef KBENCH_TUNED_@\n#define KBENCH_TUNED_@\n\n"
                "#include <math.h>\n#include <stddef.h>\n#include <string.h>\n\n");
    append_table(export, prefix, keys);
    append_functions(export->out, prefix, keys);
    return true;
}

const ConfigFormat config_c_header = {
    write_c_header,
    "For an untuned shape, _lookup gives NULL and _nearest gives the closest shape's config."};

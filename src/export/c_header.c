/* Exports tuned configs as a header for C99 and C++: a table, the spec's rules, and functions that
 * find a shape's config. */
#include <math.h>
#include <string.h>

#include "analysis/select.h"
#include "base/words.h"
#include "export/c_rules.h"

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

typedef struct {
    ConfigExport *export;
    const Selector *selector;
    SelectorCode *code;
    char *prefix;
    GArray *keys, *config;     /* of Field */
    char *declared_dimensions; /* ", long long at_M" for each */
    char *passed_dimensions;   /* ", at_M" for each */
} Header;

static bool is_reserved(const char *name)
{
    g_autofree char *word = g_strconcat(" ", name, " ", NULL);
    return strstr(reserved, word);
}

static bool is_taken(const GArray *fields, const char *name)
{
    for (guint i = 0; i < fields->len; i++) {
        if (g_str_equal(g_array_index(fields, Field, i).name, name))
            return true;
    }
    return is_reserved(name);
}

/* A key that some problem lacks becomes text, so that a missing value ("") differs from 0. */
static Kind choose_kind(const Table *table, const GArray *rows, int param, bool key)
{
    Kind kind = KIND_INT;
    for (guint i = 0; i < rows->len; i++) {
        ValueType type = table_value(table, select_at(rows, i), param).type;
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

static const char *find_variable(const Header *header, int param)
{
    for (guint d = 0; d < header->selector->dimensions->len; d++) {
        if (g_array_index(header->selector->dimensions, Dimension, d).param == param)
            return header->code->variables[d];
    }
    return NULL;
}

/* Keys get a prefix, since the code around may well have macros named M or N. */
static GArray *make_fields(const Header *header, const GArray *params)
{
    const ConfigExport *export = header->export;
    GArray *fields = g_array_new(false, false, sizeof(Field));
    g_array_set_clear_func(fields, field_clear);
    bool key = params == export->problem;
    for (guint i = 0; i < params->len; i++) {
        int param = config_export_param(params, i);
        const char *variable = find_variable(header, param);
        g_autofree char *plain = selector_code_identifier(config_export_name(export, param));
        GString *name = g_string_new(variable ? variable : key ? "at_" : "");
        g_string_append(name, variable ? "" : plain);
        while (!variable && (is_taken(fields, name->str) ||
                             g_strv_contains((const char **)header->code->variables, name->str)))
            g_string_append_c(name, '_');
        Field field = {param,
                       choose_kind(export->table, key ? export->rows : export->shipped, param, key),
                       g_string_free(name, false)};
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

static void append_values(const Header *header, GString *out, const GArray *fields, guint32 row,
                          const char *after)
{
    for (guint i = 0; i < fields->len; i++) {
        const Field *field = &g_array_index(fields, Field, i);
        append_literal(out, field->kind, table_value(header->export->table, row, field->param));
        g_string_append(out, i + 1 < fields->len ? ", " : after);
    }
}

/* Appends the row's config, and the number of its rules. */
static void append_config(const Header *header, GString *out, guint32 row)
{
    append_values(header, g_string_append_c(out, '{'), header->config, row, "");
    g_string_append_printf(out, "}, %u", selector_code_rules(header->code, row));
}

static void append_members(GString *out, const GArray *fields)
{
    for (guint i = 0; i < fields->len; i++) {
        const Field *field = &g_array_index(fields, Field, i);
        g_string_append_printf(out, "    %s%s;\n", c_types[field->kind], field->name);
    }
}

/* In `format`, @ stands for the prefix of the header's names. */
G_GNUC_PRINTF(3, 4)
static void append_code(const Header *header, GString *out, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_vprintf(text, format, args);
    va_end(args);
    g_string_replace(text, "@", header->prefix, 0);
    g_string_append(out, text->str);
}

static void append_table(const Header *header, GString *out)
{
    append_members(g_string_append(out, "typedef struct {\n"), header->config);
    append_code(header, out, "} @_config;\n\nstatic const struct @_entry {\n");
    append_members(out, header->keys);
    append_code(header, out, "    @_config config;\n    int kb_rules;\n} @_table[] = {\n");
    for (guint i = 0; i < header->selector->rows->len; i++) {
        guint32 row = select_at(header->selector->rows, i);
        append_values(header, g_string_append(out, "    {"), header->keys, row, ", ");
        append_config(header, out, row);
        g_string_append(out, "},\n");
    }
    g_string_append(out, "};\n\n");
}

static void append_choices(const Header *header, GString *out)
{
    g_autoptr(GArray) rows = selector_list_choices(header->selector);
    if (!rows->len)
        return;
    append_code(header, out,
                "/* An untuned shape gets one of these configs, or one from the table. */\n"
                "static const struct @_choice {\n    @_config config;\n    int kb_rules;\n} "
                "@_choices[] = {\n");
    for (guint i = 0; i < rows->len; i++) {
        append_config(header, g_string_append(out, "    {"), select_at(rows, i));
        g_string_append(out, "},\n");
    }
    g_string_append(out, "};\n\n");
}

static const Field *find_field(const GArray *fields, int param)
{
    for (guint i = 0; i < fields->len; i++) {
        if (g_array_index(fields, Field, i).param == param)
            return &g_array_index(fields, Field, i);
    }
    return NULL;
}

static void append_parameters(const Header *header, GString *out)
{
    for (guint i = 0; i < header->keys->len; i++) {
        const Field *key = &g_array_index(header->keys, Field, i);
        g_string_append_printf(out, "%s%s%s", i ? ", " : "", c_types[key->kind], key->name);
    }
    g_string_append(out, header->keys->len ? ")\n{\n" : "void)\n{\n");
}

static void append_signature(const Header *header, GString *out, const char *name)
{
    append_code(header, out, "static inline const @_config *@_%s(", name);
    append_parameters(header, out);
}

/* The table is sorted by its texts, and then by its numbers. */
static void append_lookup(const Header *header, GString *out)
{
    g_string_append(out, "\n/* NULL unless this very shape was tuned. */\n");
    append_signature(header, out, "lookup");
    append_code(header, out,
                "    for (size_t kb_low = 0, kb_high = sizeof @_table / sizeof *@_table; kb_low < "
                "kb_high;) {\n"
                "        size_t kb_i = (kb_low + kb_high) / 2;\n        int kb_order = 0;\n");
    for (guint i = 0; i < header->selector->labels->len; i++) {
        const char *name =
            find_field(header->keys, config_export_param(header->selector->labels, i))->name;
        append_code(header, out,
                    "        kb_order = kb_order ? kb_order : strcmp(%s, @_table[kb_i].%s);\n",
                    name, name);
    }
    for (char **name = header->code->variables; *name; name++)
        append_code(header, out,
                    "        if (!kb_order && %s != @_table[kb_i].%s)\n"
                    "            kb_order = %s < @_table[kb_i].%s ? -1 : 1;\n",
                    *name, *name, *name, *name);
    append_code(header, out,
                "        if (!kb_order)\n            return &@_table[kb_i].config;\n"
                "        if (kb_order < 0)\n            kb_high = kb_i;\n        else\n            "
                "kb_low = kb_i + 1;\n"
                "    }\n    return NULL;\n}\n\n");
}

static void append_closest(const Header *header, GString *out)
{
    append_code(header, out,
                "static inline double @_ratio(double a, double b)\n{\n"
                "    double low = a < b ? a : b, high = a < b ? b : a;\n"
                "    return low > 0 ? high / low : 1 + high - low;\n}\n\n");
    append_signature(header, out, "kb_closest");
    append_code(header, out,
                "    const @_config *kb_best = NULL;\n    double kb_least = 0;\n"
                "    for (size_t kb_i = 0; kb_i < sizeof @_table / sizeof *@_table; kb_i++) {\n"
                "        double kb_far = 1;\n");
    for (guint i = 0; i < header->keys->len; i++) {
        const Field *key = &g_array_index(header->keys, Field, i);
        if (key->kind == KIND_TEXT)
            append_code(header, out,
                        "        if (strcmp(@_table[kb_i].%s, %s) != 0)\n            continue;\n",
                        key->name, key->name);
        else
            append_code(header, out,
                        "        kb_far *= @_ratio((double)@_table[kb_i].%s, (double)%s);\n",
                        key->name, key->name);
    }
    append_code(
        header, out,
        "        if ((!kb_best || kb_far < kb_least) && @_allows(@_table[kb_i].kb_rules%s)) {\n"
        "            kb_best = &@_table[kb_i].config;\n            kb_least = kb_far;\n        }\n "
        "   }\n"
        "    return kb_best;\n}\n\n",
        header->passed_dimensions);
}

static void append_predictor(const Header *header, GString *out, guint index, guint first_choice)
{
    const Predictor *predictor = header->selector->predictors->pdata[index];
    guint count = predictor->choices->len;
    g_autoptr(GString) tree = g_string_new(NULL), costs = g_string_new(NULL),
                       padding = g_string_new(NULL);
    selector_code_tree(header->code, predictor, tree, costs);
    append_code(header, out,
                "static inline const @_config *@_kb_predict%u(%s)\n{\n"
                "    static const int kb_costs[][%u] = {\n%s    };\n",
                index, header->declared_dimensions + 2, count, costs->str);
    for (guint i = 0; i < predictor->tilings->len; i++) {
        Tiling tiling = g_array_index(predictor->tilings, Tiling, i);
        const char *size = header->code->variables[tiling.dimension];
        g_autofree char *name =
            config_export_comment(config_export_name(header->export, tiling.param));
        g_string_append_printf(out, "    static const long long kb_tiles_%s[] = {", size);
        for (guint j = 0; j < count; j++)
            value_append(g_string_append(out, j ? ", " : ""),
                         value_int(tiling_tile(predictor->workload, tiling,
                                               select_at(predictor->choices, j))));
        g_string_append_printf(out, "}; /* %s */\n", name);
        append_code(header, padding, "        kb_cost *= @_kb_padding(%s, kb_tiles_%s[kb_i]);\n",
                    size, size);
    }
    append_code(
        header, out,
        "    const @_config *kb_best = NULL;\n    double kb_least = 0;\n    int kb_leaf;\n%s"
        "    for (int kb_i = 0; kb_i < %u; kb_i++) {\n"
        "        const struct @_choice *kb_choice = &@_choices[%u + kb_i];\n"
        "        double kb_cost = kb_costs[kb_leaf][kb_i];\n"
        "        if (kb_best && kb_cost >= kb_least)\n            continue;\n%s"
        "        if ((!kb_best || kb_cost < kb_least) && @_allows(kb_choice->kb_rules%s)) {\n"
        "            kb_best = &kb_choice->config;\n            kb_least = kb_cost;\n        }\n   "
        " }\n"
        "    return kb_best;\n}\n\n",
        tree->str, count, first_choice, padding->str, header->passed_dimensions);
}

static void append_predictors(const Header *header, GString *out)
{
    const Selector *selector = header->selector;
    append_code(
        header, out,
        "/* A tree gives each choice a cost, which grows by the work that its tiles waste. */\n"
        "static inline double @_kb_padding(long long size, long long tile)\n{\n"
        "    return size > 0 ? (double)((size - 1) / tile + 1) * (double)tile / (double)size : "
        "1;\n}\n\n");
    g_autoptr(GString) calls = g_string_new(NULL);
    for (guint i = 0, first_choice = 0; i < selector->predictors->len; i++) {
        const Predictor *predictor = selector->predictors->pdata[i];
        append_predictor(header, out, i, first_choice);
        first_choice += predictor->choices->len;
        for (guint j = 0; j < selector->labels->len; j++) {
            int param = config_export_param(selector->labels, j);
            g_string_append_printf(calls, "%s!strcmp(%s, ", j ? " && " : "    if (",
                                   find_field(header->keys, param)->name);
            append_string(calls,
                          table_value(header->export->table, predictor->workload->rows[0], param));
            g_string_append(calls, j + 1 < selector->labels->len ? ")" : "))\n    ");
        }
        append_code(header, calls, "    return @_kb_predict%u(%s);\n", i, header->code->arguments);
    }
    append_signature(header, out, "kb_predict");
    g_string_append_printf(out, "%s%s}\n\n", calls->str,
                           selector->labels->len ? "    return NULL;\n" : "");
}

static void append_unserved(const Header *header, GString *out)
{
    const GArray *rows = header->selector->unserved;
    g_string_append(out,
                    "/* Whether this very shape was tuned, and is known not to be served. */\n");
    append_code(header, out, "static inline int @_kb_is_unserved(");
    append_parameters(header, out);
    for (guint i = 0; i < rows->len; i++) {
        for (guint k = 0; k < header->keys->len; k++) {
            const Field *key = &g_array_index(header->keys, Field, k);
            bool is_text = key->kind == KIND_TEXT;
            g_string_append(out, k ? " && " : "    if (");
            g_string_append_printf(out, is_text ? "!strcmp(%s, " : "%s == ", key->name);
            append_literal(out, key->kind,
                           table_value(header->export->table, select_at(rows, i), key->param));
            g_string_append(out, is_text ? ")" : "");
        }
        g_string_append(out, ")\n        return 1;\n");
    }
    g_string_append(out, "    return 0;\n}\n\n");
}

/* Appends a function that tries the table, and then the nearest shape and the predictor. */
static void append_finder(const Header *header, GString *out, const char *name, bool nearest_first)
{
    g_autoptr(GString) keys = g_string_new(NULL);
    for (guint i = 0; i < header->keys->len; i++)
        g_string_append_printf(keys, "%s%s", i ? ", " : "",
                               g_array_index(header->keys, Field, i).name);
    append_signature(header, out, name);
    append_code(header, out, "    const @_config *kb_found = @_lookup(%s);\n", keys->str);
    if (header->selector->unserved->len)
        append_code(header, out,
                    "    if (!kb_found && @_kb_is_unserved(%s))\n        return NULL;\n",
                    keys->str);
    for (int i = 0; header->selector->predictors->len && i < 2; i++)
        append_code(header, out, "    kb_found = kb_found ? kb_found : @_kb_%s(%s);\n",
                    nearest_first == !i ? "closest" : "predict", keys->str);
    g_string_append(out, "    return kb_found;\n}\n\n");
}

static void append_functions(const Header *header, GString *out)
{
    g_autofree char *allows = g_strconcat(header->prefix, "_allows", NULL);
    c_rules_append(out, header->code, allows, header->declared_dimensions);
    append_lookup(header, out);
    if (header->selector->unserved->len)
        append_unserved(header, out);
    if (header->selector->predictors->len) {
        append_closest(header, out);
        append_predictors(header, out);
    }
    g_string_append(out,
                    "/* The config of the shape whose numbers are off by the least product of "
                    "ratios, among those\n"
                    " * that the rules allow. Text must match. NULL if no config is allowed. */\n");
    append_finder(header, out, "nearest", true);
    g_string_append(out, "/* The config that is likely to be fastest, among those that the rules "
                         "allow. Text must match.\n"
                         " * NULL if no config is allowed. */\n");
    append_finder(header, out, "select", header->selector->prefers_nearest);
}

/* A kernel's own build defines its parameters as macros, which would rewrite the header. */
static void append_macro_guards(const Header *header, GString *out, bool is_start)
{
    for (int i = 0; i < (int)header->export->table->params->len; i++) {
        g_autofree char *name = selector_code_identifier(config_export_name(header->export, i));
        if (is_reserved(name) || g_str_equal(name, "defined") ||
            run_has_idle_param(header->export->table->run, name))
            continue;
        if (is_start)
            g_string_append_printf(out, "#pragma push_macro(\"%s\")\n#undef %s\n", name, name);
        else
            g_string_append_printf(out, "#pragma pop_macro(\"%s\")\n", name);
    }
}

static void describe_dimensions(Header *header)
{
    GString *declared = g_string_new(NULL), *passed = g_string_new(NULL);
    for (guint d = 0; d < header->selector->dimensions->len; d++) {
        bool is_int = g_array_index(header->selector->dimensions, Dimension, d).is_int;
        g_string_append_printf(declared, ", %s%s", c_types[is_int ? KIND_INT : KIND_FLOAT],
                               header->code->variables[d]);
        g_string_append_printf(passed, ", %s", header->code->variables[d]);
    }
    header->declared_dimensions = g_string_free(declared, false);
    header->passed_dimensions = g_string_free(passed, false);
}

static bool write_c_header(ConfigExport *export, G_GNUC_UNUSED GError **error)
{
    g_autofree char *prefix = selector_code_identifier(export->table->run->name);
    g_autoptr(SelectorCode) code = selector_code_new(export->request->selector, LANGUAGE_C);
    Header header = {export, export->request->selector, .code = code, .prefix = prefix};
    header.keys = make_fields(&header, export->problem);
    header.config = make_fields(&header, export->config);
    describe_dimensions(&header);
    GString *out = g_string_append(export->out, "/* Written by kbench.\n");
    config_export_append_remarks(export, " * ");
    append_code(&header, out, " */\n#ifndef KBENCH_TUNED_@\n#define KBENCH_TUNED_@\n\n");
    append_macro_guards(&header, out, true);
    g_string_append(out, "\n#include <math.h>\n#include <stddef.h>\n#include <string.h>\n\n");
    append_table(&header, out);
    append_choices(&header, out);
    /* Clang warns of an unused inline function unless it is in a file that was included. */
    g_string_append(out, "#ifdef __clang__\n#pragma clang diagnostic push\n"
                         "#pragma clang diagnostic ignored \"-Wunused-function\"\n#endif\n");
    append_functions(&header, out);
    g_string_append(out, "#ifdef __clang__\n#pragma clang diagnostic pop\n#endif\n");
    append_macro_guards(&header, out, false);
    g_string_append(out, "\n#endif\n");
    g_array_unref(header.keys);
    g_array_unref(header.config);
    g_free(header.declared_dimensions);
    g_free(header.passed_dimensions);
    return true;
}

const ConfigFormat config_c_header = {write_c_header,
                                      "For an untuned shape, _lookup gives NULL, _nearest the "
                                      "closest shape's config and _select a predicted one.",
                                      UNSEEN_SELECT, .is_selector = true};

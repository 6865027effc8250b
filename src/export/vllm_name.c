#include "export/vllm_name.h"

#include <string.h>

#include "analysis/select.h"
#include "base/error.h"

static Value find_value(const Table *table, guint32 row, const char *name)
{
    int param = table_find_param(table, name);
    for (guint i = 0; param < 0 && strlen(name) > 1 && i < table->params->len; i++)
        param = g_ascii_strcasecmp(table_param(table, (int)i)->param.name, name) ? -1 : (int)i;
    return param < 0 ? value_missing() : table_value(table, row, param);
}

/* The 16-bit floats are the default, and are not named. */
static const char *spell_dtype(const char *text)
{
    static const char *const plain[] = {"f16",      "fp16", "float16", "half", "bf16",
                                        "bfloat16", "auto", "None",    "",     NULL};
    static const char *const single[] = {"f32", "fp32", "float32", NULL};
    text += g_str_has_prefix(text, "torch.") ? strlen("torch.") : 0;
    return g_strv_contains(plain, text) ? "" : g_strv_contains(single, text) ? "float32" : text;
}

/* A program that drives a GPU by itself has the CPU for its device. */
static const char *find_device(const Run *run)
{
    const char *device = run_fact(run, FACT_DEVICE);
    return g_strcmp0(device, run_fact(run, FACT_CPU)) ? device : NULL;
}

/* Returns what a file's name has for `key`: "" if it leaves it out, and NULL if that is not known.
 */
static char *spell(const Table *table, guint32 row, const char *key)
{
    Value value = find_value(table, row, key);
    g_autofree char *text = value.type == VALUE_MISSING ? NULL : value_to_string(value);
    if (g_str_equal(key, "device_name"))
        return text || find_device(table->run)
                   ? g_strdelimit(g_strdup(text ? text : find_device(table->run)), " /", '_')
                   : NULL;
    if (text && g_str_equal(key, "dtype"))
        return g_strdup(spell_dtype(text));
    if (!text || !g_str_equal(key, "block_shape"))
        return g_steal_pointer(&text);
    g_autoptr(GString) shape = g_string_new(NULL);
    g_auto(GStrv) sizes = g_strsplit_set(text, "[](), x", -1);
    for (char **size = sizes; *size; size++) {
        if (g_ascii_isdigit(**size) && **size != '0')
            g_string_append_printf(shape, "%s%s", shape->len ? "," : "[", *size);
    }
    return g_strconcat(shape->str, shape->len ? "]" : "", NULL);
}

/* vLLM gives every model of the H200 one name. */
static bool is_h200(const char *device)
{
    g_auto(GStrv) words = g_strsplit(device, "_", -1);
    return g_strv_contains((const char **)words, "H200");
}

static const char *const keys[] = {"E", "N", "device_name", "dtype", "block_shape", NULL};
enum { NEEDED_KEYS = 3 };

char *vllm_name_make(const Table *table, const GArray *rows, bool for_sglang, GError **error)
{
    g_autoptr(GString) name = g_string_new(NULL);
    for (int i = 0; keys[i]; i++) {
        g_autofree char *text = spell(table, select_at(rows, 0), keys[i]);
        if (!text && i < NEEDED_KEYS) {
            fail_input(error,
                       "the file's name needs %s, which is no parameter of these results (add one, "
                       "or give -o the whole name)",
                       keys[i]);
            return NULL;
        }
        if (!text || !*text)
            continue;
        g_autoptr(GString) value = g_string_new(g_strdelimit(text, "/", '_'));
        if (!for_sglang && g_str_equal(keys[i], "device_name") && is_h200(text))
            g_string_assign(value, "NVIDIA_H200");
        /* SGLang keeps the space with which Python prints a list. */
        g_string_replace(value, ",", for_sglang ? ", " : ",", 0);
        g_string_append_printf(name, "%s%s=%s", i ? "," : "", keys[i], value->str);
    }
    return g_strconcat(name->str, ".json", NULL);
}

static char *read_key(const char *name, const char *key)
{
    g_autofree char *pattern =
        g_strdup_printf("(?:^|,)%s=(\\[[^]]*\\]|[^,]*?)(?:,|(?:_down)?\\.json$|$)", key);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autofree char *found =
        g_regex_match(regex, name, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
    GString *text = g_string_new(found);
    g_string_replace(text, ", ", ",", 0);
    return g_string_free(text, false);
}

static bool agrees(const char *key, const char *named, const char *tuned)
{
    if (g_str_equal(key, "device_name") && is_h200(named) && is_h200(tuned))
        return true;
    /* A table may say fp8 for fp8_w8a8. */
    g_autofree char *scheme = g_strconcat(tuned, "_w", NULL);
    return g_str_equal(named, tuned) ||
           (g_str_equal(key, "dtype") &&
            (g_str_has_prefix(named, scheme) || g_str_equal(spell_dtype(named), tuned)));
}

bool vllm_name_check(const char *path, const Table *table, const GArray *rows, GError **error)
{
    g_autofree char *name = g_path_get_basename(path ? path : "");
    bool is_whole = g_str_has_prefix(name, "E=");
    for (const char *const *key = keys; *key; key++) {
        g_autofree char *named = read_key(name, *key);
        for (guint i = 0; (is_whole || *named) && i < rows->len; i++) {
            g_autofree char *tuned = spell(table, select_at(rows, i), *key);
            if (tuned && !agrees(*key, named, tuned))
                return fail_input(error,
                                  "%s: the name says %s=%s, but the table was tuned for %s=%s "
                                  "(give -o a folder, and kbench names the file)",
                                  name, *key, *named ? named : "the default", *key,
                                  *tuned ? tuned : "the default");
        }
    }
    return true;
}

/* Format 1 kept a run's options only as a command line: the options, then "--", then the specs.
 * The table below holds the options as they were in that format. It is separate from the option
 * table so that later changes there cannot change what an old run meant. */
#include "db/format1.h"

#include <json.h>
#include <string.h>

#include "base/json_read.h"
#include "base/text.h"
#include "base/units.h"

typedef enum { FLAG, TEXT, PATH, COUNT, SECONDS, LIST, NAMES, WORDS, IGNORED } Kind;

/* Each kind's options, with a space before and after each. */
static const char *const NAMES_OF_KIND[] = {
    [FLAG] = " build run-only dryrun reuse retry-failed race cold strict use-experimental-kernels"
             " disable-warnings cached skip-clock-check verbose ",
    [TEXT] = " partition search seed optimization-level debug-level target-accelerator march"
             " output profile upload plot metric format ",
    [PATH] = " cache-dir output-dir ",
    [COUNT] = " repeat budget num-cpu num-gpu slurm mpirun-np top ",
    [SECONDS] = " time-budget timeout-secs build-timeout-secs ",
    [LIST] = " param set filter shapes tag ",
    [NAMES] = " problem tune device ",
    [WORDS] = " build-opts slurm-opts exec-prefix exec-suffix ",
    [IGNORED] = " db ",
};

static const char *const ALIASES[][2] = {
    {"-dryrun", "--dryrun"},      {"-c", "--cached"},
    {"-f", "--skip-clock-check"}, {"--force", "--skip-clock-check"},
    {"-v", "--verbose"},          {"-O", "--optimization-level"},
    {"-o", "--output"},
};

static const char *resolve_alias(const char *spelling)
{
    for (size_t i = 0; i < G_N_ELEMENTS(ALIASES); i++) {
        if (g_str_equal(spelling, ALIASES[i][0]))
            return ALIASES[i][1];
    }
    return spelling;
}

/* Returns the long name without its dashes. `*value` is set if the word also holds the value, as
 * --top=3 and -O3 do. */
static char *read_name(const char *word, const char **value)
{
    word = resolve_alias(word);
    if (!g_str_has_prefix(word, "--")) {
        g_autofree char *letter = g_strndup(word, 2);
        const char *name = resolve_alias(letter);
        *value = word + strlen(letter);
        return g_strdup(name + strspn(name, "-"));
    }
    const char *equals = strchr(word, '=');
    *value = equals ? equals + 1 : NULL;
    return g_strndup(word + 2, strcspn(word + 2, "="));
}

static bool find_kind(const char *name, Kind *kind)
{
    g_autofree char *spaced = g_strconcat(" ", name, " ", NULL);
    for (*kind = 0; *kind <= IGNORED; (*kind)++) {
        if (strstr(NAMES_OF_KIND[*kind], spaced))
            return true;
    }
    return false;
}

static void append_items(json_object *config, const char *name, char *const *items, bool keep_empty)
{
    json_object *list = json_object_object_get(config, name);
    if (!list) {
        list = json_object_new_array();
        json_object_object_add(config, name, list);
    }
    for (; items && *items; items++) {
        if (**items || keep_empty)
            json_object_array_add(list, json_object_new_string(*items));
    }
}

static void put_option(json_object *config, const char *name, Kind kind, const char *value,
                       const char *dir)
{
    g_auto(GStrv) items = NULL;
    g_autofree char *path = NULL;
    double ms = 0;
    switch (kind) {
    case FLAG:
        json_object_object_add(config, name, json_object_new_boolean(true));
        break;
    case TEXT:
    case PATH:
        path = kind == PATH ? g_canonicalize_filename(value, dir) : NULL;
        if (*value)
            json_object_object_add(config, name, json_object_new_string(path ? path : value));
        else
            json_object_object_del(config, name);
        break;
    case COUNT:
        json_object_object_add(config, name,
                               json_object_new_int64(g_ascii_strtoll(value, NULL, 10)));
        break;
    case SECONDS:
        units_parse_time(value, "s", &ms);
        json_object_object_add(config, name, json_object_new_double(ms / 1e3));
        break;
    case LIST:
        append_items(config, name, (char *[]){(char *)value, NULL}, true);
        break;
    case NAMES:
        items = g_strsplit_set(value, ", []", -1);
        append_items(config, name, items, false);
        break;
    case WORDS:
        items = text_split_words(value, NULL);
        if (items && *items)
            append_items(config, name, items, true);
        break;
    case IGNORED:
        break;
    }
}

static bool put_args(json_object *config, char **args, const char *dir)
{
    for (; *args && !g_str_equal(*args, "--"); args++) {
        const char *value;
        g_autofree char *name = read_name(*args, &value);
        Kind kind;
        if (**args != '-' || !find_kind(name, &kind))
            return false;
        if (kind != FLAG && !value) {
            args++;
            value = *args;
            if (!value)
                return false;
        }
        put_option(config, name, kind, value, dir);
    }
    if (!*args || !args[1])
        return false;
    append_items(config, "specs", args + 1, true);
    return true;
}

static void config_of_args(sqlite3_context *context, G_GNUC_UNUSED int count,
                           sqlite3_value **values)
{
    const char *list = (const char *)sqlite3_value_text(values[0]);
    const char *dir = (const char *)sqlite3_value_text(values[1]);
    g_auto(GStrv) args = list ? json_parse_texts(list) : NULL;
    if (!args || !dir || !g_path_is_absolute(dir))
        return;
    g_autoptr(json_object) config = json_object_new_object();
    json_object_object_add(config, "dir", json_object_new_string(dir));
    if (!put_args(config, args, dir))
        return;
    const char *text = json_object_to_json_string_ext(config, JSON_C_TO_STRING_NOSLASHESCAPE);
    sqlite3_result_text(context, text, -1, SQLITE_TRANSIENT);
}

void format1_add_functions(Sql *sql)
{
    sqlite3_create_function(sql->db, "config_of_args", 2, SQLITE_UTF8, NULL, config_of_args, NULL,
                            NULL);
}

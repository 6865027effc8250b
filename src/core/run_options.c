#include "core/run_options.h"

#include <inttypes.h>
#include <json.h>
#include <math.h>

#include "base/error.h"
#include "base/json_read.h"
#include "base/secrets.h"
#include "base/text.h"
#include "base/words.h"

#define FOR_STORED_OPTIONS(option)                                                                 \
    for (const Option *(option) = next_stored(option_table); (option)->name;                       \
         (option) = next_stored((option) + 1))

static const Option *next_stored(const Option *option)
{
    while (option->name && !option_is_stored(option))
        option++;
    return option;
}

/* Returns the defaults, for a run that is started in the absolute folder `dir`. */
static RunConfig *run_config_new(const char *dir)
{
    RunConfig *config = g_new0(RunConfig, 1);
    config->dir = g_strdup(dir);
    return config;
}

RunConfig *run_config_copy(const RunConfig *config)
{
    g_autofree char *json = run_config_encode(config);
    RunConfig *copy = run_config_decode(json, NULL);
    g_assert(copy);
    copy->share = config->share;
    copy->kept_builds = config->kept_builds;
    return copy;
}

void run_config_free(RunConfig *config)
{
    if (!config)
        return;
    FOR_STORED_OPTIONS (option)
        option_clear_field(option, option_field(option, config));
    g_strfreev(config->spec.paths);
    g_free(config->dir);
    g_free(config);
}

static json_object *encode_text(const char *text)
{
    g_autofree char *sealed = secrets_seal(text);
    return json_object_new_string(sealed);
}

static json_object *encode_list(char *const *words)
{
    json_object *list = words ? json_object_new_array() : NULL;
    for (; words && *words; words++)
        json_object_array_add(list, encode_text(*words));
    return list;
}

static json_object *encode_number(double number)
{
    g_autofree char *text = value_to_string(value_float(number));
    if (number == floor(number) && number < G_MAXINT)
        return json_object_new_int((int)number);
    return json_object_new_double_s(number, text);
}

static json_object *encode_partition(const RunConfig *config)
{
    g_autofree char *text = g_strdup_printf("%d:%d", config->part, config->parts);
    return config->parts ? json_object_new_string(text) : NULL;
}

/* Returns NULL if the option has its default. */
static json_object *encode_option(const Option *option, const RunConfig *config)
{
    const void *field = option_field(option, config);
    switch (option->type) {
    case OPTION_FLAG:
        return *(const bool *)field ? json_object_new_boolean(true) : NULL;
    case OPTION_TEXT:
    case OPTION_PATH:
        return *(char *const *)field ? json_object_new_string(*(char *const *)field) : NULL;
    case OPTION_LIST:
    case OPTION_FILES:
    case OPTION_NAMES:
    case OPTION_WORDS:
        return encode_list(*(const GStrv *)field);
    case OPTION_BUDGET:
        if (*(const int *)field == BUDGET_AUTO)
            return json_object_new_string("auto");
        G_GNUC_FALLTHROUGH;
    case OPTION_COUNT:
    case OPTION_JOBS:
        return *(const int *)field ? json_object_new_int(*(const int *)field) : NULL;
    case OPTION_SECONDS:
    case OPTION_SHARE: {
        double number = *(const double *)field;
        return number > 0 ? encode_number(isinf(number) ? 0 : number) : NULL;
    }
    case OPTION_PARTITION:
        return encode_partition(config);
    }
    g_assert_not_reached();
}

/* json-c passes bytes through as they are, so a path need not be UTF-8. */
static const char *to_text(json_object *value)
{
    return json_object_to_json_string_ext(value, JSON_C_TO_STRING_NOSLASHESCAPE);
}

char *run_config_encode(const RunConfig *config)
{
    g_autoptr(json_object) object = json_object_new_object();
    json_object_object_add(object, "dir", json_object_new_string(config->dir));
    if (config->spec.paths)
        json_object_object_add(object, "specs", encode_list(config->spec.paths));
    FOR_STORED_OPTIONS (option) {
        json_object *value = encode_option(option, config);
        if (value)
            json_object_object_add(object, option->name + 2, value);
    }
    return g_strdup(to_text(object));
}

static GStrv decode_list(json_object *list)
{
    GPtrArray *words = words_new();
    for (size_t i = 0; i < json_length(list); i++) {
        g_autofree char *word = secrets_unseal(json_as_text(json_at(list, i)));
        words_add(words, word);
    }
    return words_finish(words);
}

static bool takes_list(const Option *option)
{
    return option->type == OPTION_LIST || option->type == OPTION_FILES ||
           option->type == OPTION_NAMES || option->type == OPTION_WORDS;
}

/* A single value is checked as a typed one is, because the history may be another machine's. */
static bool decode_option(RunConfig *config, const char *key, json_object *value, GError **error)
{
    g_autofree char *name = g_strconcat("--", key, NULL);
    const Option *option = option_find_stored(name);
    if (!option)
        return fail_input(error, "this kbench has no option %s", name);
    if (!value || takes_list(option) != json_object_is_type(value, json_type_array))
        return fail_input(error, "%s has a value of the wrong type", name);
    if (!takes_list(option))
        return option_set(option, config, json_object_get_string(value), error) ||
               fail_within(error, "%s", name);
    *(GStrv *)option_field(option, config) = decode_list(value);
    return true;
}

RunConfig *run_config_decode(const char *json, GError **error)
{
    g_autoptr(json_object) object = json_tokener_parse(json);
    const char *dir = json_get_text(object, "dir");
    if (!dir || !g_path_is_absolute(dir)) {
        fail_input(error, "they are damaged");
        return NULL;
    }
    g_autoptr(RunConfig) config = run_config_new(dir);
    JSON_FOR_MEMBERS (object, member) {
        if (g_str_equal(member.key, "specs"))
            config->spec.paths = decode_list(member.val);
        else if (!g_str_equal(member.key, "dir") &&
                 !decode_option(config, member.key, member.val, error))
            return NULL;
    }
    return g_steal_pointer(&config);
}

RunConfig *run_config_of(const Run *run, GError **error)
{
    if (!run->config) {
        fail_input(error, "run %" PRId64 " has no spec to measure from: it was imported", run->id);
        return NULL;
    }
    RunConfig *config = run_config_decode(run->config, error);
    if (!config)
        fail_within(error, "the options of run %" PRId64 " cannot be read", run->id);
    return config;
}

static void add_list(GPtrArray *words, const Option *option, GStrv list)
{
    if (option->type == OPTION_NAMES || option->type == OPTION_WORDS) {
        g_autofree char *joined = option->type == OPTION_NAMES
                                      ? g_strjoinv(",", list)
                                      : text_join_words((const char **)list);
        words_add(words, option->name, joined);
        return;
    }
    for (; *list; list++)
        words_add(words, option->name, *list);
}

void run_config_add_options(GPtrArray *words, const RunConfig *config)
{
    FOR_STORED_OPTIONS (option) {
        g_autoptr(json_object) value = encode_option(option, config);
        if (!value)
            continue;
        const char *text = json_object_get_string(value);
        if (takes_list(option))
            add_list(words, option, *(GStrv *)option_field(option, config));
        else if (option->type == OPTION_FLAG)
            words_add(words, option->name);
        else if (option->type == OPTION_PATH)
            words_add(words, option->name, run_config_shorten(config, text));
        else
            words_add(words, option->name, text);
    }
}

GStrv run_config_to_args(const RunConfig *config)
{
    GPtrArray *words = words_new();
    run_config_add_options(words, config);
    words_add(words, "--");
    words_add_all(words, (const char **)config->spec.paths);
    return words_finish(words);
}

void run_config_reset(RunConfig *config, unsigned effects)
{
    FOR_STORED_OPTIONS (option) {
        if (option->effects & effects)
            option_clear_field(option, option_field(option, config));
    }
}

void run_config_place_here(RunConfig *config, const RunConfig *place)
{
    GStrv devices = g_strdupv(place->devices);
    int gpus = place->gpus;
    run_config_reset(config, AFFECTS_PLACEMENT);
    config->devices = devices;
    config->gpus = gpus;
}

char *run_config_output_dir(const RunConfig *config)
{
    return g_canonicalize_filename(config->output_dir ? config->output_dir : DEFAULT_OUTPUT_DIR,
                                   config->dir);
}

void run_config_nest_output(RunConfig *config, const char *name)
{
    g_autofree char *outer = run_config_output_dir(config);
    g_free(config->output_dir);
    config->output_dir = g_build_filename(outer, name, NULL);
}

RunConfig *run_config_for_rerun(const RunConfig *config, const RunConfig *place)
{
    RunConfig *rerun = run_config_copy(config);
    run_config_reset(rerun, AFFECTS_STAGES | AFFECTS_REUSE | AFFECTS_PUBLISHING);
    run_config_place_here(rerun, place);
    rerun->gpus = MIN(rerun->gpus, 1);
    rerun->kept_builds = true;
    return rerun;
}

static void add_to_key(GChecksum *key, const char *text)
{
    g_checksum_update(key, (const guchar *)text, (gssize)strlen(text) + 1);
}

char *run_config_partition_key(const Run *run, const RunConfig *config, const GPtrArray *spec_files)
{
    g_autoptr(GChecksum) key = g_checksum_new(G_CHECKSUM_SHA256);
    for (guint i = 0; i < spec_files->len; i++)
        add_to_key(key, ((const SpecFile *)spec_files->pdata[i])->text);
    FOR_STORED_OPTIONS (option) {
        bool counts = option->effects & (AFFECTS_MESH | AFFECTS_BUILD | AFFECTS_EXECUTION);
        g_autoptr(json_object) value = encode_option(option, config);
        /* Files have been counted by their content. */
        if (!counts || !value || option->type == OPTION_FILES)
            continue;
        add_to_key(key, option->name);
        add_to_key(key, to_text(value));
    }
    /* A search is divided by problem, and a grid by point, so their parts would overlap. */
    add_to_key(key, run_fact(run, FACT_SEARCH) ? "by problem" : "by point");
    return g_strdup_printf("%s/%d", g_checksum_get_string(key), config->parts);
}

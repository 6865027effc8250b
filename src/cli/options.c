#include "cli/options.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/option_table.h"

static void append_word(GStrv *list, const char *word)
{
    size_t count = *list ? g_strv_length(*list) : 0;
    *list = g_renew(char *, *list, count + 2);
    (*list)[count] = g_strdup(word);
    (*list)[count + 1] = NULL;
}

static bool set_count(int *field, const char *text, int least, GError **error)
{
    int64_t number;
    if (!g_ascii_string_to_signed(text, 10, least, G_MAXINT, &number, NULL))
        return fail_input(error, "wants a whole number from %d up, not '%s'", least, text);
    *field = (int)number;
    return true;
}

static bool set_seconds(double *field, const char *text, GError **error)
{
    double ms;
    if (!units_parse_time(text, "s", &ms) || ms < 0)
        return fail_input(error, "wants a time, such as 90 or 10m, not '%s'", text);
    *field = ms > 0 ? ms / 1e3 : INFINITY;
    return true;
}

static bool set_share(double *field, const char *text, GError **error)
{
    if (!units_parse_share(text, field) || *field < 0 || (*field >= 1 && !strchr(text, '%')))
        return fail_input(error, "wants a share, such as 3%% or 0.03, not '%s'", text);
    *field = MAX(*field, G_MINDOUBLE); /* zero would mean the default */
    return true;
}

static void add_names(GStrv *field, const char *text)
{
    if (!*field)
        *field = g_new0(char *, 1);
    g_auto(GStrv) names = g_strsplit_set(text, ", []", -1);
    for (char **name = names; *name; name++) {
        if (**name)
            append_word(field, *name);
    }
}

static bool add_words(GStrv *field, const char *text, GError **error)
{
    g_auto(GStrv) words = text_split_words(text, error);
    for (char **word = words; word && *word; word++)
        append_word(field, *word);
    return words != NULL;
}

static bool set_text(const Option *option, char **field, const char *text, GError **error)
{
    g_auto(GStrv) choices = option_choices(option);
    if (choices && !g_strv_contains((const char **)choices, text))
        return fail_input(error, "wants one of %s, not '%s'", option->value, text);
    g_free(*field);
    *field = *text ? g_strdup(text) : NULL;
    return true;
}

static bool set_partition(RunOptions *run, const char *text, GError **error)
{
    g_auto(GStrv) halves = g_strsplit(text, ":", -1);
    if (g_strv_length(halves) != 2 || !set_count(&run->part, halves[0], 0, NULL) ||
        !set_count(&run->parts, halves[1], 1, NULL) || run->part >= run->parts)
        return fail_input(error, "wants m:n with 0 <= m < n, such as 0:4, not '%s'", text);
    return true;
}

static bool set_option(Options *options, const Option *option, const char *text, GError **error)
{
    void *field = (char *)options + option->offset;
    switch (option->type) {
    case OPTION_FLAG:
        *(bool *)field = true;
        return true;
    case OPTION_TEXT:
        return set_text(option, field, text, error);
    case OPTION_LIST:
        append_word(field, text);
        return true;
    case OPTION_NAMES:
        add_names(field, text);
        return true;
    case OPTION_WORDS:
        return add_words(field, text, error);
    case OPTION_COUNT:
        return set_count(field, text, 1, error);
    case OPTION_JOBS:
        return set_count(field, g_str_equal(text, "-1") ? "0" : text, 0, error);
    case OPTION_SECONDS:
        return set_seconds(field, text, error);
    case OPTION_SHARE:
        return set_share(field, text, error);
    case OPTION_PARTITION:
        return set_partition(&options->run, text, error);
    }
    return false;
}

static const Option *find_option(const char *spelling, unsigned users)
{
    for (const Option *option = option_table; option->name; option++) {
        g_auto(GStrv) spellings = option->users & users ? option_spellings(option) : NULL;
        if (spellings && g_strv_contains((const char **)spellings, spelling))
            return option;
    }
    return NULL;
}

static bool refuse_option(const char *spelling, OptionUsers user, GError **error)
{
    if (find_option(spelling, FOR_ALL))
        return fail_input(error, "%s is not an option of this command (see --help)", spelling);
    g_auto(GStrv) names = NULL;
    for (const Option *option = option_table; option->name; option++) {
        if (option->users & user)
            append_word(&names, option->name);
    }
    g_autofree char *suggestion = text_suggestion(spelling, (const char **)names);
    return fail_input(error, "unknown option %s%s", spelling,
                      *suggestion ? suggestion : " (see --help)");
}

/* Reads `--name=value`, `-O3` and `-cc` alike. `*value` is NULL unless the word holds one. */
static const Option *read_option(const char *word, OptionUsers user, const char **value,
                                 GError **error)
{
    const char *equals = word[1] == '-' ? strchr(word, '=') : NULL;
    g_autofree char *spelling = equals ? g_strndup(word, equals - word) : g_strdup(word);
    *value = equals ? equals + 1 : NULL;
    const Option *option = find_option(spelling, user);
    if (!option && word[1] != '-') {
        option = find_option((char[]){'-', word[1], '\0'}, user);
        option = option && option->type != OPTION_FLAG ? option : NULL;
        *value = word + 2;
    }
    if (!option)
        refuse_option(spelling, user, error);
    return option;
}

/* Returns how many of `args` it took, or 0 on an error. */
static int take_option(Options *options, const char *const *args, OptionUsers user, GError **error)
{
    const char *value;
    const Option *option = read_option(args[0], user, &value, error);
    if (!option)
        return 0;
    if (option->type == OPTION_FLAG && value)
        return fail_input(error, "%s takes no value", option->name);
    int taken = option->type == OPTION_FLAG || value ? 1 : 2;
    if (taken == 2 && !(value = args[1]))
        return fail_input(error, "%s needs a value: %s", option->name, option->value);
    if (!set_option(options, option, value, error))
        return fail_within(error, "%s", option->name);
    for (int i = 0; i < taken && !option->local; i++)
        append_word(&options->words, args[i]);
    return taken;
}

Options *options_parse(const char *const *args, OptionUsers user, GError **error)
{
    g_autoptr(Options) options = g_new0(Options, 1);
    options->operands = g_new0(char *, 1);
    options->words = g_new0(char *, 1);
    for (bool only_operands = false; *args;) {
        int taken = 1;
        if (only_operands || args[0][0] != '-' || !args[0][1])
            append_word(&options->operands, *args);
        else if (g_str_equal(*args, "--"))
            only_operands = true;
        else if (!(taken = take_option(options, args, user, error)))
            return NULL;
        args += taken;
    }
    if (options->run.problem && options->run.tune) {
        fail_input(error, "give --problem or --tune, not both");
        return NULL;
    }
    return g_steal_pointer(&options);
}

void options_free(Options *options)
{
    if (!options)
        return;
    for (const Option *option = option_table; option->name; option++) {
        void *field = (char *)options + option->offset;
        if (option->type == OPTION_TEXT)
            g_clear_pointer((char **)field, g_free);
        if (option->type == OPTION_LIST || option->type == OPTION_NAMES ||
            option->type == OPTION_WORDS)
            g_clear_pointer((GStrv *)field, g_strfreev);
    }
    g_strfreev(options->operands);
    g_strfreev(options->words);
    g_free(options);
}

void options_print_help(FILE *out, OptionUsers user)
{
    enum { COLUMN = 28 };
    for (const Option *option = option_table; option->name; option++) {
        if (!(option->users & user))
            continue;
        g_auto(GStrv) spellings = option_spellings(option);
        g_autofree char *names = g_strjoinv(", ", spellings);
        g_autofree char *usage = g_strjoin(" ", names, option->value, NULL);
        if (strlen(usage) < COLUMN)
            fprintf(out, "  %-*s%s\n", COLUMN, usage, option->help);
        else
            fprintf(out, "  %s\n  %*s%s\n", usage, COLUMN, "", option->help);
    }
}

RankOptions options_for_ranking(const Options *options)
{
    return (RankOptions){options->run.problem, options->run.tune, options->metric};
}

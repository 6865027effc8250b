#include <string.h>

#include "ui/filter_input.h"

enum { MOST_LISTED = 40 };

/* The word before the caret, and what it may become. */
typedef struct {
    char *name; /* whose value it is; NULL if it is itself a name */
    char *stem;
    GPtrArray *choices;
} Word;

static GQueue earlier = G_QUEUE_INIT; /* of filters, the newest first */
static guint recalled;                /* how far back the prompt is; 0 at the draft */
static char *draft;

/* Where the run of characters that ends at `end` and holds none of `stops` begins. */
static const char *back_to(const char *line, const char *end, const char *stops)
{
    while (end > line && !strchr(stops, end[-1]))
        end--;
    return end;
}

static const char *back_over(const char *line, const char *end, const char *skipped)
{
    while (end > line && strchr(skipped, end[-1]))
        end--;
    return end;
}

static Word word_before(const char *line, const char *caret)
{
    static const char name_stops[] = " \"'=!<>~()*/+-%&|,";
    const char *values = back_to(line, caret, " =<>~"), *relation = back_over(line, values, " ");
    const char *name_end = back_over(line, relation, "=!<>~");
    Word word = {.choices = g_ptr_array_new_with_free_func(g_free)};
    const char *stem = back_to(line, caret, name_stops);
    if (name_end < relation) {
        name_end = back_over(line, name_end, " ");
        const char *name = back_to(line, name_end, name_stops);
        word.name = g_strndup(name, name_end - name);
        stem = back_to(values, caret, ",");
    }
    word.stem = g_strndup(stem, caret - stem);
    return word;
}

/* A word with a blank, a comma or a quote would not read back as it was put in. */
static void offer(Word *word, const char *text)
{
    if (*text && !strpbrk(text, " ,\"'") && g_utf8_validate(text, -1, NULL) &&
        g_ascii_strncasecmp(text, word->stem, strlen(word->stem)) == 0)
        g_ptr_array_add(word->choices, g_strdup(text));
}

static void offer_column(Word *word, const char *name, const Value *values, int count)
{
    if (!word->name) {
        offer(word, name);
    } else if (g_str_equal(word->name, name)) {
        for (int i = 0; i < count; i++) {
            g_autofree char *text = value_to_string(values[i]);
            offer(word, text);
        }
    }
}

static void offer_mesh(Word *word, const OpenSpec *source)
{
    g_autoptr(Mesh) mesh = source && source->spec ? open_spec_mesh(source, NULL, NULL) : NULL;
    int count = 0;
    const Param *params = mesh ? mesh_params(mesh, &count) : NULL;
    for (int i = 0; params && i < count; i++) {
        int value_count;
        const Value *values = mesh_param_values(mesh, i, &value_count);
        offer_column(word, params[i].name, values, value_count);
    }
}

static void offer_results(Word *word, const Table *table)
{
    for (int i = 0; i < (int)table->params->len; i++) {
        const GArray *values = table_param(table, i)->values;
        offer_column(word, table_param(table, i)->param.name, &g_array_index(values, Value, 1),
                     (int)values->len - 1);
    }
    for (int i = 0; i < (int)table->metrics->len; i++)
        offer_column(word, table_metric(table, i)->name, NULL, 0);
    for (const char *const *name = (const char *[]){"time", "rank", "status", NULL}; *name; name++)
        offer_column(word, *name, NULL, 0);
    for (int i = 0; g_strcmp0(word->name, "status") == 0 && i < STATUS_COUNT; i++)
        offer(word, status_name((Status)i));
}

/* What all of `choices` begin with, in whole characters. */
static char *common_start(const GPtrArray *choices)
{
    char *start = g_strdup(choices->pdata[0]);
    for (guint i = 1; i < choices->len; i++) {
        while (!g_str_has_prefix(choices->pdata[i], start))
            *g_utf8_prev_char(start + strlen(start)) = '\0';
    }
    return start;
}

static void list_choices(App *app, const GPtrArray *choices)
{
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint i = 0; i < MIN(choices->len, MOST_LISTED); i++)
        g_string_append_printf(list, "%s  ", (const char *)choices->pdata[i]);
    if (choices->len > MOST_LISTED)
        g_string_append_printf(list, "and %u more", choices->len - MOST_LISTED);
    app_show_message(app, "%s", choices->len ? list->str : "Nothing completes that");
}

void filter_input_complete(App *app, const char *key G_GNUC_UNUSED)
{
    Prompt *prompt = app->prompt;
    Word word = word_before(prompt->text->str, prompt->text->str + prompt->caret);
    const OpenRun *open_run =
        app->view == &compare_view && app->compared->len ? app->compared->pdata[1] : app->run;
    if (app->view == &mesh_view || !open_run)
        offer_mesh(&word, app->source);
    else
        offer_results(&word, open_run->table);

    g_autofree char *start = word.choices->len ? common_start(word.choices) : NULL;
    if (start && strlen(start) >= strlen(word.stem))
        prompt_replace(prompt, prompt->caret - strlen(word.stem), prompt->caret, start);
    if (word.choices->len != 1)
        list_choices(app, word.choices);
    app_set_filter(app, prompt->text->str);
    g_free(word.name);
    g_free(word.stem);
    g_ptr_array_unref(word.choices);
}

static const char *recalled_text(guint steps)
{
    return steps ? g_queue_peek_nth(&earlier, steps - 1) : draft;
}

void filter_input_recall(App *app, const char *key)
{
    const GString *typed = app->prompt->text;
    if (!recalled) {
        g_free(draft);
        draft = g_strdup(typed->str);
    }
    if (key_is(key, "down")) {
        recalled -= recalled > 0;
    } else {
        /* The prompt opens on the newest filter, and Up should not seem to do nothing. */
        do
            recalled += recalled < earlier.length;
        while (recalled < earlier.length && g_str_equal(recalled_text(recalled), typed->str));
    }
    prompt_replace(app->prompt, 0, typed->len, recalled_text(recalled));
    app_set_filter(app, typed->str);
}

void filter_input_remember(const char *filter)
{
    recalled = 0;
    if (*filter && g_strcmp0(filter, g_queue_peek_head(&earlier)) != 0)
        g_queue_push_head(&earlier, g_utf8_make_valid(filter, -1));
}

void filter_input_close(void)
{
    g_queue_clear_full(&earlier, g_free);
    g_clear_pointer(&draft, g_free);
}

enum { SHORT_LIST = 8 };

static bool reads_back(const char *term)
{
    g_auto(GStrv) terms = filter_split_line(term, NULL);
    return terms && terms[0] && !terms[1] && g_str_equal(terms[0], term) && !strchr(term, ' ');
}

char *filter_terms_to_line(GStrv terms)
{
    GString *line = g_string_new(NULL);
    for (; terms && *terms; terms++) {
        const char *quote = strchr(*terms, '"') ? "'" : "\"";
        if (reads_back(*terms) || strchr(*terms, *quote))
            quote = "";
        g_string_append_printf(line, "%s%s%s%s", line->len ? " " : "", quote, *terms, quote);
    }
    return g_string_free(line, false);
}

Filter *filter_terms_compile(const Mesh *mesh, GStrv terms, GError **error)
{
    int count;
    const Param *params = mesh_params(mesh, &count);
    g_autofree FilterColumn *columns = g_new0(FilterColumn, count);
    for (int i = 0; i < count; i++)
        columns[i].name = params[i].name;
    return filter_new((const char *const *)terms, columns, count, error);
}

/* Every such term, and no other, rules out a missing value. */
static bool picks_values(const Mesh *mesh, char *term, int param)
{
    g_autoptr(Filter) filter = filter_terms_compile(mesh, (char *[]){term, NULL}, NULL);
    return filter && !filter_allows(filter, param, value_missing());
}

/* Names the values that are chosen, or those that are not. */
static void add_list(GStrvBuilder *terms, const char *name, const Value *values, int count,
                     const bool *chosen, bool side)
{
    const char *relation = side ? "=" : "!=";
    g_autoptr(GString) list = g_string_new(NULL);
    for (int i = 0; i < count; i++) {
        if (chosen[i] != side)
            continue;
        g_autofree char *text = value_to_string(values[i]);
        g_autofree char *alone = g_strconcat(name, relation, *text ? text : "''", NULL);
        if (!*text || strchr(text, ','))
            g_strv_builder_add(terms, alone);
        else
            g_string_append_printf(list, "%s%s", list->len ? "," : "", list->len ? text : alone);
    }
    if (list->len)
        g_strv_builder_add(terms, list->str);
}

GStrv filter_terms_choose(const Mesh *mesh, GStrv terms, int param, const bool *chosen)
{
    g_autoptr(GStrvBuilder) result = g_strv_builder_new();
    for (; *terms; terms++) {
        if (!picks_values(mesh, *terms, param))
            g_strv_builder_add(result, *terms);
    }
    int count, kept = 0;
    const char *name = mesh_params(mesh, &count)[param].name;
    const Value *values = mesh_param_values(mesh, param, &count);
    for (int i = 0; i < count; i++)
        kept += chosen[i];
    if (kept < count)
        add_list(result, name, values, count, chosen, kept <= MAX(SHORT_LIST, count / 2));
    return g_strv_builder_end(result);
}

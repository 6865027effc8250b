#include "ui/filter_input.h"

#include <string.h>

enum { MAX_LISTED = 40 };

/* The word before the caret, and the words that can complete it. */
typedef struct {
    char *name; /* the name whose value is being typed; NULL if a name is being typed */
    char *prefix;
    GPtrArray *choices;
} Completion;

static GQueue past_filters = G_QUEUE_INIT; /* newest first */
static guint recalled;                     /* steps back from `unsent_text` */
static char *unsent_text;

/* Returns the start of the longest text that ends at `end` and contains none of `stops`. */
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

static Completion completion_at(const char *line, const char *caret)
{
    static const char name_stops[] = " \"'=!<>~()*/+-%&|,";
    const char *values = back_to(line, caret, " =<>~"), *relation = back_over(line, values, " ");
    const char *name_end = back_over(line, relation, "=!<>~");
    Completion completion = {.choices = g_ptr_array_new_with_free_func(g_free)};
    const char *prefix = back_to(line, caret, name_stops);
    if (name_end < relation) {
        name_end = back_over(line, name_end, " ");
        const char *name = back_to(line, name_end, name_stops);
        completion.name = g_strndup(name, name_end - name);
        prefix = back_to(values, caret, ",");
    }
    completion.prefix = g_strndup(prefix, caret - prefix);
    return completion;
}

/* Adds `text` to the choices if it has the prefix. Text with a space, a comma or a quote is left
 * out, because the filter would parse it as something else. */
static void offer(Completion *completion, const char *text)
{
    if (*text && !strpbrk(text, " ,\"'") && g_utf8_validate(text, -1, NULL) &&
        g_ascii_strncasecmp(text, completion->prefix, strlen(completion->prefix)) == 0)
        g_ptr_array_add(completion->choices, g_strdup(text));
}

static void offer_column(Completion *completion, const char *name, const Value *values, int count)
{
    if (!completion->name) {
        offer(completion, name);
    } else if (g_str_equal(completion->name, name)) {
        for (int i = 0; i < count; i++) {
            g_autofree char *text = value_to_string(values[i]);
            offer(completion, text);
        }
    }
}

static void offer_mesh(Completion *completion, const OpenSpec *open_spec)
{
    g_autoptr(Mesh) mesh =
        open_spec && open_spec->spec ? open_spec_mesh(open_spec, NULL, NULL) : NULL;
    int count = 0;
    const Param *params = mesh ? mesh_params(mesh, &count) : NULL;
    for (int i = 0; params && i < count; i++) {
        int value_count;
        const Value *values = mesh_param_values(mesh, i, &value_count);
        offer_column(completion, params[i].name, values, value_count);
    }
}

static void offer_results(Completion *completion, const Table *table)
{
    for (int i = 0; i < (int)table->params->len; i++) {
        const GArray *values = table_param(table, i)->values;
        offer_column(completion, table_param(table, i)->param.name,
                     &g_array_index(values, Value, 1), (int)values->len - 1);
    }
    for (int i = 0; i < (int)table->metrics->len; i++)
        offer_column(completion, table_metric(table, i)->name, NULL, 0);
    for (const char *const *name = (const char *[]){"time", "rank", "status", NULL}; *name; name++)
        offer_column(completion, *name, NULL, 0);
    for (int i = 0; g_strcmp0(completion->name, "status") == 0 && i < STATUS_COUNT; i++)
        offer(completion, status_name((Status)i));
}

/* Returns the longest prefix of whole characters that all of `choices` share. */
static char *common_prefix(const GPtrArray *choices)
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
    for (guint i = 0; i < MIN(choices->len, MAX_LISTED); i++)
        g_string_append_printf(list, "%s  ", (const char *)choices->pdata[i]);
    if (choices->len > MAX_LISTED)
        g_string_append_printf(list, "and %u more", choices->len - MAX_LISTED);
    app_show_message(app, "%s", choices->len ? list->str : "Nothing completes that");
}

void filter_input_complete(App *app, const char *key G_GNUC_UNUSED)
{
    Prompt *prompt = app->prompt;
    Completion completion = completion_at(prompt->text->str, prompt->text->str + prompt->caret);
    const OpenRun *open_run =
        app->view == &compare_view && app->compared->len ? app->compared->pdata[1] : app->run;
    if (app->view == &mesh_view || !open_run)
        offer_mesh(&completion, app->open_spec);
    else
        offer_results(&completion, open_run->table);

    g_autofree char *start = completion.choices->len ? common_prefix(completion.choices) : NULL;
    if (start && strlen(start) >= strlen(completion.prefix))
        prompt_replace(prompt, prompt->caret - strlen(completion.prefix), prompt->caret, start);
    if (completion.choices->len != 1)
        list_choices(app, completion.choices);
    app_set_filter(app, prompt->text->str);
    g_free(completion.name);
    g_free(completion.prefix);
    g_ptr_array_unref(completion.choices);
}

static const char *recalled_text(guint steps)
{
    return steps ? g_queue_peek_nth(&past_filters, steps - 1) : unsent_text;
}

void filter_input_recall(App *app, const char *key)
{
    const GString *typed = app->prompt->text;
    if (!recalled) {
        g_free(unsent_text);
        unsent_text = g_strdup(typed->str);
    }
    if (key_is(key, "down")) {
        recalled -= recalled > 0;
    } else {
        /* The prompt opens with the newest filter, so Up skips entries that equal the current
         * text. */
        do
            recalled += recalled < past_filters.length;
        while (recalled < past_filters.length && g_str_equal(recalled_text(recalled), typed->str));
    }
    prompt_replace(app->prompt, 0, typed->len, recalled_text(recalled));
    app_set_filter(app, typed->str);
}

void filter_input_remember(const char *filter)
{
    recalled = 0;
    if (*filter && g_strcmp0(filter, g_queue_peek_head(&past_filters)) != 0)
        g_queue_push_head(&past_filters, g_utf8_make_valid(filter, -1));
}

void filter_input_close(void)
{
    g_queue_clear_full(&past_filters, g_free);
    g_clear_pointer(&unsent_text, g_free);
}

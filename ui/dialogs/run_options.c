#include "ui/dialogs/run_options.h"

#include "base/text.h"
#include "ui/run_actions.h"
#include "ui/widgets/menu.h"

static const char start[] = "start the run";

static const struct {
    const char *name, *label;
    const char *option; /* NULL for words that are passed as they are */
    const char *hint;
} fields[] = {
    {"search", "Search:", "--search", "(grid, random or auto)"},
    {"budget", "Budget:", "--budget", "(the most configs for each problem, or auto)"},
    {"devices", "Devices:", "--device", "(such as 0,1 or all)"},
    {"tag", "Tag:", "--tag", "(a name to find the run by)"},
    {"more", "More options:", NULL, "(any of kbench run, such as --race --repeat 5)"},
};

enum { FIELD_COUNT = G_N_ELEMENTS(fields) };

static char *values[FIELD_COUNT]; /* NULL if empty */
static int edited;

static void run(App *app)
{
    g_autoptr(GString) options = g_string_new(NULL);
    for (int i = 0; i < FIELD_COUNT; i++) {
        if (!values[i])
            continue;
        g_autofree char *words =
            fields[i].option ? text_join_words((const char *[]){fields[i].option, values[i], NULL})
                             : g_strdup(values[i]);
        g_string_append_printf(options, " %s", words);
    }
    run_action_start(app, options->str);
}

static void take_value(App *app, const char *text)
{
    g_free(values[edited]);
    values[edited] = *text ? g_strdup(text) : NULL;
    run_options_open(app);
}

static void pick(App *app, const char *name)
{
    if (name == start) {
        run(app);
        return;
    }
    edited = 0;
    while (fields[edited].name != name)
        edited++;
    app_ask_text(app, fields[edited].label, values[edited] ? values[edited] : "", take_value);
    app_ask_choice(app, NULL, "%s", fields[edited].hint);
}

void run_options_open(App *app)
{
    static const Menu menu = {"Run with", pick, NULL};
    menu_open(app, &menu);
    menu_add(start, NULL, true);
    for (int i = 0; i < FIELD_COUNT; i++)
        menu_add(fields[i].name, values[i] ? values[i] : fields[i].hint, false);
}

void run_options_close(void)
{
    for (int i = 0; i < FIELD_COUNT; i++)
        g_clear_pointer(&values[i], g_free);
}

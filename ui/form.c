#include "ui/form.h"

#include "base/text.h"
#include "ui/menu.h"
#include "ui/starting.h"

static const char start[] = "start the run";

static const struct {
    const char *name, *label;
    const char *option; /* NULL for words that are passed as they are */
    const char *hint;
} fields[] = {
    {"search", "Search:", "--search", "(grid, random or auto)"},
    {"budget", "Budget:", "--budget", "(the most configs to try for each problem)"},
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
    starting_run(app, options->str);
}

static void take_value(App *app, const char *text)
{
    g_free(values[edited]);
    values[edited] = *text ? g_strdup(text) : NULL;
    form_open(app);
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
    app_ask(app, fields[edited].label, values[edited] ? values[edited] : "", take_value);
    app_pose(app, NULL, "%s", fields[edited].hint);
}

void form_open(App *app)
{
    static const Menu menu = {"Run with", pick, NULL};
    menu_open(app, &menu);
    menu_add(start, NULL, true);
    for (int i = 0; i < FIELD_COUNT; i++)
        menu_add(fields[i].name, values[i] ? values[i] : fields[i].hint, false);
}

void form_close(void)
{
    for (int i = 0; i < FIELD_COUNT; i++)
        g_clear_pointer(&values[i], g_free);
}

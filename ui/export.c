#include "ui/export.h"

#include <limits.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/file.h"
#include "cli/save.h"
#include "ui/format.h"
#include "ui/menu.h"

static const struct {
    const char *name, *suffix, *note;
    bool needs_winners;
} formats[] = {
    {"csv", "csv", "a line a result", false},
    {"json", "json", "the results, and all that is known of the run", false},
    {"jsonl", "jsonl", "an object a line", false},
    {"markdown", "md", "a table to paste", false},
    {"c-header", "h", "each problem's config, for C", true},
    {"triton", "py", "each problem's config, for Triton", true},
    {"vllm", "json", "each problem's config, for vLLM", true},
};

static struct {
    const Listing *listing;
    const char *format;
    char path[PATH_MAX];
} self;

static void write_file(App *app, const char *key G_GNUC_UNUSED)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *note = NULL;
    const Listing *listing = self.listing;
    if (!save_results(self.path,
                      (ShipRequest){listing->ranking, listing->rows, .format = self.format}, &note,
                      &error)) {
        app_complain(app, error);
        return;
    }
    g_autoptr(GString) count = g_string_new(NULL);
    format_count(count, listing->rows->len, "result");
    app_say(app, "Wrote %s to %s%s%s", count->str, self.path, note ? ": " : "", note ? note : "");
}

static void keep_file(App *app, const char *key G_GNUC_UNUSED)
{
    app_say(app, "Kept %s", self.path);
}

static bool set_path(const char *typed, GError **error)
{
    g_autofree char *path = g_str_has_prefix(typed, "~/")
                                ? g_build_filename(g_get_home_dir(), typed + 2, NULL)
                                : g_strdup(typed);
    if (g_strlcpy(self.path, path, sizeof self.path) >= sizeof self.path)
        return fail_input(error, "That name is too long for a file");
    /* Standard output is the screen, and a pipe might never take what is written. */
    struct stat found;
    if (!*path || g_str_equal(path, "-") || (stat(path, &found) == 0 && !S_ISREG(found.st_mode)))
        return fail_input(error, "'%s' is not the name of a plain file", path);
    return true;
}

static void take_path(App *app, const char *typed)
{
    static const Key answers[] = {
        {"y", "replace it", NULL, write_file, NULL},
        {"n esc", "keep it", NULL, keep_file, NULL},
        {0},
    };
    g_autoptr(GError) error = NULL;
    if (!set_path(typed, &error)) {
        app_complain(app, error);
    } else if (g_file_test(self.path, G_FILE_TEST_EXISTS)) {
        app_say(app, "%s is there already. Replace it?", self.path);
        app->choices = answers;
    } else {
        write_file(app, NULL);
    }
}

static void take_format(App *app, const char *name)
{
    size_t at = 0;
    while (!g_str_equal(formats[at].name, name))
        at++;
    self.format = name;
    g_autofree char *stem = file_safe_name(self.listing->ranking->table->run->name);
    g_autofree char *offer = g_strconcat(stem, "-results.", formats[at].suffix, NULL);
    app_ask(app, "Write to:", offer, take_path);
}

void export_ask(App *app, const Listing *listing, bool winners)
{
    static const Menu menu = {"Export as", take_format, NULL};
    self.listing = listing;
    menu_open(app, &menu);
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        if (winners || !formats[i].needs_winners)
            menu_add(formats[i].name, formats[i].note, false);
    }
}

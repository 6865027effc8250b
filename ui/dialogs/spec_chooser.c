#include "ui/dialogs/spec_chooser.h"

#include <string.h>

#include "core/spec_load.h"
#include "ui/spec_reading.h"
#include "ui/widgets/table.h"

enum { COLUMN_FILE, COLUMN_NOTE };

typedef struct {
    char *path;
    char *note; /* the spec's name, or its error; NULL until it is read */
    bool broken;
} SpecEntry;

static struct {
    GPtrArray *entries; /* sorted by path; or NULL */
    GPtrArray *shown;   /* those that match `words` */
    char *words;
    BackgroundTask *task;
    TableWidget table;
} self;

static void entry_free(void *data)
{
    SpecEntry *entry = data;
    g_free(entry->path);
    g_free(entry->note);
    g_free(entry);
}

static int by_path(const void *a, const void *b)
{
    return strcmp((*(SpecEntry *const *)a)->path, (*(SpecEntry *const *)b)->path);
}

static void list_folder(void)
{
    g_clear_pointer(&self.entries, g_ptr_array_unref);
    self.entries = g_ptr_array_new_with_free_func(entry_free);
    g_autoptr(GDir) folder = g_dir_open(".", 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        if (*name == '.' || !open_spec_is_named_like_spec(name) ||
            !g_file_test(name, G_FILE_TEST_IS_REGULAR))
            continue;
        SpecEntry *entry = g_new0(SpecEntry, 1);
        /* A command line must not mistake the path for an option. */
        entry->path = g_strconcat(*name == '-' ? "./" : "", name, NULL);
        g_ptr_array_add(self.entries, entry);
    }
    g_ptr_array_sort(self.entries, by_path);
}

static bool matches(const SpecEntry *entry)
{
    g_autofree char *both = g_strjoin(" ", entry->path, entry->broken ? NULL : entry->note, NULL);
    g_autofree char *text = g_ascii_strdown(both, -1);
    g_auto(GStrv) words = g_strsplit(self.words, " ", -1);
    for (GStrv word = words; *word; word++) {
        if (!strstr(text, *word))
            return false;
    }
    return true;
}

static void choose_entries(void)
{
    g_clear_pointer(&self.shown, g_ptr_array_unref);
    self.shown = g_ptr_array_new();
    for (guint i = 0; i < self.entries->len; i++) {
        if (matches(self.entries->pdata[i]))
            g_ptr_array_add(self.shown, self.entries->pdata[i]);
    }
    table_widget_reset(&self.table, self.shown->len);
    table_widget_add(&self.table,
                     (TableColumn){"file", FIT_PINNED, .kind = COLUMN_FILE, .left = true});
    table_widget_add(&self.table,
                     (TableColumn){"name", FIT_PINNED, .kind = COLUMN_NOTE, .left = true});
}

/* A filter with a relation in it is about points, and waits for the spec that will be opened. */
void spec_chooser_load(const char *filter)
{
    g_autofree char *before = self.words;
    self.words = g_ascii_strdown(strpbrk(filter, "=<>~") ? "" : filter, -1);
    if (!before || !*self.words)
        list_folder();
    choose_entries();
}

/* A background task that reads one file, to learn its name. */
typedef struct {
    const Options *options;
    SpecEntry *entry; /* a copy, because the folder may be listed again meanwhile */
} NameLookup;

static void read_name(void *data)
{
    const NameLookup *lookup = data;
    char *paths[] = {lookup->entry->path, NULL};
    RunConfig config = {.dir = lookup->options->run.dir, .spec.paths = paths};
    g_autoptr(GError) error = NULL;
    g_autoptr(Spec) spec = spec_load_for_run(&config, lookup->options->db, NULL, &error);
    lookup->entry->note = g_strdup(spec ? spec->name : error->message);
    lookup->entry->broken = !spec;
}

static void end_lookup(App *app G_GNUC_UNUSED, void *data, bool cancelled)
{
    g_autofree NameLookup *lookup = data;
    for (guint i = 0; !cancelled && i < self.entries->len; i++) {
        SpecEntry *entry = self.entries->pdata[i];
        if (!entry->note && g_str_equal(entry->path, lookup->entry->path)) {
            entry->note = g_strdup(lookup->entry->note);
            entry->broken = lookup->entry->broken;
            choose_entries();
        }
    }
    entry_free(lookup->entry);
}

bool spec_chooser_work(App *app)
{
    for (guint i = 0; !app->open_spec && !self.task && self.entries && i < self.entries->len; i++) {
        const SpecEntry *entry = self.entries->pdata[i];
        if (entry->note)
            continue;
        NameLookup *lookup = g_new(NameLookup, 1);
        *lookup = (NameLookup){app->options, g_new0(SpecEntry, 1)};
        lookup->entry->path = g_strdup(entry->path);
        task_start(&self.task, read_name, end_lookup, lookup);
        return true;
    }
    return false;
}

static void fill_cell(const void *owner G_GNUC_UNUSED, size_t row, const TableColumn *column,
                      Cell *cell)
{
    const SpecEntry *entry = self.shown->pdata[row];
    cell->spans = column->kind == COLUMN_NOTE;
    if (!cell->spans)
        g_string_assign(cell->text, entry->path);
    else if (entry->note)
        g_string_assign(cell->text, entry->note);
    cell->style = entry->broken ? STYLE_DIM : STYLE_PLAIN;
}

void spec_chooser_draw(Rect area, const char *reason)
{
    g_autoptr(Pager) pager = pager_new(NULL, 0);
    pager_add(pager, NULL, STYLE_BOLD, reason);
    if (self.entries->len) {
        pager_add(pager, NULL, STYLE_PLAIN, "Open a spec with enter, then press r to run it.");
    } else {
        pager_add(pager, NULL, STYLE_PLAIN, "\nThis folder has no spec. Quit with q, and then:\n");
        pager_add(pager, NULL, STYLE_KEY, "  kbench new --help      to write a first one");
        pager_add(pager, NULL, STYLE_KEY, "  kbench-tui SPEC.yaml   to open one from elsewhere");
        pager_add(pager, NULL, STYLE_KEY, "  kbench import FILE     to bring in results");
        pager_draw(pager, area);
        return;
    }
    pager_draw(pager, rect_take_top(&area, MIN(pager_height(pager, area.width), area.height / 2)));
    draw_rule(rect_take_top(&area, area.height > 2), "Specs in this folder");
    if (self.shown->len)
        table_widget_draw(&self.table, area, fill_cell, NULL);
    else
        draw_empty(area, "No spec matches the filter", "Press esc to clear it.");
}

void spec_chooser_move(Motion motion)
{
    table_widget_move(&self.table, motion);
}

void spec_chooser_close(void)
{
    g_clear_pointer(&self.entries, g_ptr_array_unref);
    g_clear_pointer(&self.shown, g_ptr_array_unref);
    g_clear_pointer(&self.words, g_free);
    table_widget_clear(&self.table);
}

bool spec_chooser_has_choice(const App *app)
{
    return !app->open_spec && self.shown && self.shown->len;
}

void spec_chooser_open_choice(App *app, const char *key G_GNUC_UNUSED)
{
    const SpecEntry *entry = self.shown->pdata[self.table.scroll.cursor];
    if (*self.words)
        app_set_filter(app, "");
    spec_reading_open(app, entry->path);
}

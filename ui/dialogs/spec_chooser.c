#include "ui/dialogs/spec_chooser.h"

#include "core/spec_load.h"
#include "ui/widgets/table.h"

enum { COLUMN_FILE, COLUMN_NOTE };

typedef struct {
    char *path;
    char *note; /* the spec's name, or its error; NULL until it is read */
    bool broken;
} Entry;

static struct {
    GPtrArray *entries; /* by path; or NULL */
    TableWidget grid;
} self;

static void entry_free(void *data)
{
    Entry *entry = data;
    g_free(entry->path);
    g_free(entry->note);
    g_free(entry);
}

static int by_path(const void *a, const void *b)
{
    return strcmp((*(Entry *const *)a)->path, (*(Entry *const *)b)->path);
}

void spec_chooser_load(void)
{
    g_clear_pointer(&self.entries, g_ptr_array_unref);
    self.entries = g_ptr_array_new_with_free_func(entry_free);
    g_autoptr(GDir) folder = g_dir_open(".", 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        if (*name == '.' || !open_spec_is_named_like_spec(name) ||
            !g_file_test(name, G_FILE_TEST_IS_REGULAR))
            continue;
        Entry *entry = g_new0(Entry, 1);
        /* A run's command line must not take it for an option. */
        entry->path = g_strconcat(*name == '-' ? "./" : "", name, NULL);
        g_ptr_array_add(self.entries, entry);
    }
    g_ptr_array_sort(self.entries, by_path);
    table_widget_reset(&self.grid, self.entries->len);
    table_widget_add(&self.grid,
                     (TableColumn){"file", FIT_PINNED, .kind = COLUMN_FILE, .left = true});
    table_widget_add(&self.grid,
                     (TableColumn){"name", FIT_PINNED, .kind = COLUMN_NOTE, .left = true});
}

bool spec_chooser_work(App *app)
{
    for (guint i = 0; !app->source && self.entries && i < self.entries->len; i++) {
        Entry *entry = self.entries->pdata[i];
        if (entry->note)
            continue;
        char *paths[] = {entry->path, NULL};
        Options asked = {.operands = paths, .db = app->options->db, .run.spec.paths = paths};
        g_autoptr(GError) error = NULL;
        g_autoptr(Spec) spec = spec_load_for_command(&asked, NULL, NULL, &error);
        entry->note = g_strdup(spec ? spec->name : error->message);
        entry->broken = !spec;
        return true;
    }
    return false;
}

static void fill_cell(const void *owner G_GNUC_UNUSED, size_t row, const TableColumn *column,
                      Cell *cell)
{
    const Entry *entry = self.entries->pdata[row];
    cell->spans = column->kind == COLUMN_NOTE;
    if (!cell->spans)
        g_string_assign(cell->text, entry->path);
    else if (entry->note)
        g_string_assign(cell->text, entry->note);
    cell->style = entry->broken ? STYLE_DIM : STYLE_PLAIN;
}

void spec_chooser_draw(Rect area, const char *reason)
{
    g_autoptr(Pager) page = pager_new(NULL, 0);
    pager_add(page, NULL, STYLE_BOLD, reason);
    if (self.entries->len) {
        pager_add(page, NULL, STYLE_PLAIN, "Open a spec with enter, then press r to run it.");
    } else {
        pager_add(page, NULL, STYLE_PLAIN, "\nThis folder has no spec. Quit with q, and then:\n");
        pager_add(page, NULL, STYLE_KEY, "  kbench new --help      to write a first one");
        pager_add(page, NULL, STYLE_KEY, "  kbench-tui SPEC.yaml   to open one from elsewhere");
        pager_add(page, NULL, STYLE_KEY, "  kbench import FILE     to bring in results");
        pager_draw(page, area);
        return;
    }
    pager_draw(page, rect_take_top(&area, MIN(pager_height(page, area.width), area.height / 2)));
    draw_rule(rect_take_top(&area, area.height > 2), "Specs in this folder");
    table_widget_draw(&self.grid, area, fill_cell, NULL);
}

void spec_chooser_move(Motion motion)
{
    table_widget_move(&self.grid, motion);
}

void spec_chooser_close(void)
{
    g_clear_pointer(&self.entries, g_ptr_array_unref);
    table_widget_clear(&self.grid);
}

bool spec_chooser_has_choice(const App *app)
{
    return !app->source && self.entries && self.entries->len;
}

void spec_chooser_open_choice(App *app, const char *key G_GNUC_UNUSED)
{
    const Entry *entry = self.entries->pdata[self.grid.scroll.cursor];
    g_autoptr(GError) error = NULL;
    app->source = open_spec_new((char *[]){entry->path, NULL}, app->options, &error);
    if (app->source)
        app_show(app, &mesh_view);
    else
        app_show_error(app, error);
}

/* The Mesh view shows the points that a spec would measure. Here the user narrows them down, and
 * starts a run. */
#include "ui/views/mesh.h"

#include <math.h>

#include "base/text.h"
#include "base/words.h"
#include "report/cells.h"
#include "runner/runner.h"
#include "ui/dialogs/run_options.h"
#include "ui/dialogs/spec_chooser.h"
#include "ui/editor.h"
#include "ui/input.h"
#include "ui/mouse.h"
#include "ui/run_actions.h"
#include "ui/spec_reading.h"
#include "ui/views/mesh_model.h"
#include "ui/views/mesh_params.h"
#include "ui/widgets/menu.h"
#include "ui/widgets/table.h"

enum { MAX_PARAMS_WIDTH = 72, SIDE_COMMANDS_WIDTH = 72, USUAL_COLUMN_WIDTH = 6 };
enum { COLUMN_POSITION, COLUMN_PARAM, COLUMN_LAST_TIME };
enum { LOOK_AHEAD = 2000, SIDE_BY_SIDE = 70, COMMAND_LINES = 5, LABEL_WIDTH = 7, TIME_WIDTH = 9 };

static struct {
    MeshModel *model; /* NULL unless a valid spec is open */
    MeshParams params_pane;
    TableWidget table;
    bool in_points;          /* the list of points has the keyboard, not the parameter pane */
    bool to_end;             /* the cursor follows the list as it grows */
    const char *asked_param; /* the interned name that the prompt for values is about; or NULL */
} self;

static const Point *point_at(size_t row)
{
    return self.model->points->pdata[row];
}

static void add_param_columns(bool problem)
{
    int count, values;
    const Param *params = mesh_params(self.model->mesh, &count);
    for (int i = 0; i < count; i++) {
        mesh_param_values(self.model->mesh, i, &values);
        if (values != 1 && split_is_problem(self.model->split, params[i].name) == problem)
            table_widget_add(&self.table,
                             (TableColumn){params[i].name, FIT_SCROLLS, .kind = COLUMN_PARAM});
    }
}

static void set_columns(void)
{
    table_widget_reset(&self.table, self.model->points->len);
    table_widget_add(&self.table,
                     (TableColumn){"#", FIT_PINNED, .kind = COLUMN_POSITION, .width = 2});
    add_param_columns(true);
    add_param_columns(false);
    if (last_run_has_times())
        table_widget_add(&self.table, (TableColumn){"last time", FIT_PINNED,
                                                    .kind = COLUMN_LAST_TIME, .width = TIME_WIDTH});
}

static bool model_has_terms(GStrv terms)
{
    return self.model && g_strv_equal((const char *const *)self.model->terms,
                                      terms ? (const char *const *)terms : (const char *[]){NULL});
}

static bool load(App *app, GStrv terms, GError **error)
{
    if (!app->open_spec)
        spec_chooser_load(app->filter);
    if (!app->open_spec || !app->open_spec->spec)
        return true;
    if (!model_has_terms(terms)) {
        MeshModel *model = mesh_model_new(app->open_spec, terms, error);
        if (!model)
            return false;
        g_clear_pointer(&self.model, mesh_model_free);
        self.model = model;
        self.table.scroll.cursor = 0;
        self.to_end = false;
    }
    if (last_run_refresh(app))
        mesh_model_recount_cache(self.model);
    set_columns();
    return true;
}

static bool work(App *app)
{
    if (!app->open_spec)
        return spec_chooser_work(app);
    Scroll *scroll = &self.table.scroll;
    if (!self.model ||
        !mesh_model_step(self.model, self.to_end ? MAX_LISTED_POINTS : scroll->cursor + LOOK_AHEAD))
        return false;
    scroll->count = self.model->points->len;
    if (self.to_end)
        scroll_move(scroll, MOVE_LAST);
    return true;
}

static void fill_cell(const void *owner G_GNUC_UNUSED, size_t row, const TableColumn *column,
                      Cell *cell)
{
    if (column->kind == COLUMN_POSITION) {
        g_string_printf(cell->text, "%zu", row);
        cell->style = STYLE_DIM;
    } else if (column->kind == COLUMN_PARAM) {
        format_value(cell->text, point_get(point_at(row), column->title));
    } else {
        double ms = last_run_time(point_at(row));
        format_time(cell->text, ms);
        cell->style = isnan(ms) ? STYLE_DIM : STYLE_PLAIN;
    }
}

static void format_size(GString *out, const MeshModel *model)
{
    const MeshCount *count = model->count;
    if (model->count_state != MESH_END) {
        g_string_append(out, "at least ");
        format_count(out, (double)MAX(count->points, model->points->len), "point");
        if (mesh_model_is_counting(model))
            format_part(out, "counting… %d%%", (int)(100 * count->progress));
        else if (model->count_state == MESH_BUSY)
            format_part(out, "count stopped");
        return;
    }
    if (count->possible > (double)count->points) {
        format_count(out, (double)count->points, NULL);
        g_string_append(out, " of ");
    }
    format_count(out, MAX(count->possible, (double)count->points), "point");
}

static void format_tally(GString *out, PartialCount tally, const char *noun)
{
    if (!tally.count)
        return;
    g_string_append(out, tally.exact ? SEPARATOR : SEPARATOR "at least ");
    format_count(out, (double)tally.count, noun);
}

static void format_cached(GString *out, const CacheCount *cache_count)
{
    if (cache_count->cursor || !cache_count->cached.count)
        return;
    g_string_append(out, cache_count->cached.exact ? ", " : ", at least ");
    format_count(out, (double)cache_count->cached.count, NULL);
    g_string_append(out, " cached");
}

static void draw_summary(const App *app, Rect line)
{
    const MeshModel *model = self.model;
    g_autoptr(GString) text = g_string_new(SEPARATOR);
    format_size(text, model);
    bool cut = model->cursor && model->points->len == MAX_LISTED_POINTS;
    if (!cut) {
        format_tally(text, model->summary->builds, "build");
        format_cached(text, model->cache_count);
        format_tally(text, model->summary->problems, "problem");
    }
    double seconds = last_run_pace() * (double)model->count->points;
    if (!cut && model->count_state == MESH_END && seconds >= 1)
        format_clock(g_string_append(text, SEPARATOR "about "), seconds);
    draw_headline(line, app->open_spec->spec->name, text->str,
                  cut ? "the list ends here; filter for more" : "");
}

/* Returns a pager with the commands of the point under the cursor, and the spec's errors and
 * warnings. */
static Pager *commands_pager(const OpenSpec *open_spec, const char *title)
{
    size_t row = self.table.scroll.cursor;
    Pager *pager = pager_new(title, LABEL_WIDTH);
    pager_add(pager, "error", STYLE_BAD, self.model->error ? self.model->error : open_spec->error);
    if (open_spec->plan && row < self.model->points->len) {
        g_autofree char *build = plan_show_build(open_spec->plan, point_at(row));
        g_autofree char *run = runner_show_command(open_spec->plan, point_at(row), (int64_t)row);
        pager_add(pager, "build", STYLE_PLAIN, build);
        pager_add(pager, "run", STYLE_PLAIN, run);
        pager_set_command(pager, build ? build : run);
    }
    for (guint i = 0; i < open_spec->spec->warnings->len; i++)
        pager_add(pager, "note", STYLE_BAD, open_spec->spec->warnings->pdata[i]);
    return pager;
}

/* Returns whether the commands can stand beside the other two panes, and leave those whole. */
static bool has_room_beside(int width)
{
    int needed = MAX(MIN(mesh_params_size(self.model).width, MAX_PARAMS_WIDTH), width / 4);
    for (guint i = 0; i < self.table.columns->len; i++)
        needed +=
            MAX(draw_width(table_widget_column(&self.table, i)->title), USUAL_COLUMN_WIDTH) + 2;
    return width >= 2 * SIDE_COMMANDS_WIDTH && needed + SIDE_COMMANDS_WIDTH <= width;
}

static void draw_commands(const App *app, Rect *area)
{
    const OpenSpec *open_spec = app->open_spec;
    g_autoptr(Pager) pager = commands_pager(open_spec, NULL);
    if (has_room_beside(area->width)) {
        Rect side = rect_take_right(area, SIDE_COMMANDS_WIDTH);
        draw_fill(rect_take_left(&side, 1), STYLE_DIM, "│");
        pager_squeeze(pager, side.width, side.height);
        pager_draw(pager, side);
        return;
    }
    /* The pane has a fixed height, so that the list does not jump when the commands differ in
     * length. */
    int lines =
        open_spec->plan ? COMMAND_LINES : MIN(pager_height(pager, area->width), COMMAND_LINES);
    Rect pane = rect_take_bottom(area, MIN(lines + 1, area->height / 3));
    draw_rule(rect_take_top(&pane, 1), NULL);
    pager_squeeze(pager, pane.width, pane.height);
    pager_draw(pager, pane);
}

static void select_pane(void *owner G_GNUC_UNUSED, size_t points, size_t column G_GNUC_UNUSED)
{
    self.in_points = points;
    self.to_end = false;
}

static void draw_params_pane(Rect *area)
{
    Rect size = mesh_params_size(self.model), pane;
    if (size.height == 0)
        return;
    if (area->width >= SIDE_BY_SIDE) {
        int most = MIN(area->width * (self.in_points ? 2 : 3) / 5, MAX_PARAMS_WIDTH);
        pane = rect_take_left(area, MIN(MAX(size.width, area->width / 4), most));
        draw_fill(rect_take_left(area, 1), STYLE_DIM, "│");
    } else {
        pane = rect_take_top(area, MIN(size.height, area->height / 2));
        draw_rule(rect_take_top(area, area->height > 2), NULL);
    }
    mouse_add_target((MouseTarget){pane, .select_cell = select_pane, .row = false});
    mesh_params_draw(&self.params_pane, self.model, pane, !self.in_points);
}

static void draw_broken_spec(const App *app, Rect area)
{
    g_autoptr(Pager) pager = pager_new("The spec has an error", 0);
    pager_add(pager, NULL, STYLE_PLAIN, "");
    pager_add(pager, NULL, STYLE_BAD, app->open_spec->error);
    pager_add(pager, NULL, STYLE_PLAIN, "\nPress e to mend it.");
    pager_draw(pager, area);
}

static void draw_no_points(Rect area)
{
    const MeshModel *model = self.model;
    g_autofree char *why =
        model->error ? NULL : mesh_why_empty_from_count(model->mesh, model->count);
    g_autoptr(Pager) pager =
        pager_new(*model->terms ? "No point matches the filter" : "The spec has no points", 0);
    pager_add(pager, NULL, STYLE_BAD, why);
    pager_add(pager, NULL, STYLE_DIM,
              *model->terms ? "Press esc to clear it." : "Press e to edit it.");
    pager_draw(pager, area);
}

static void draw(App *app, Rect area)
{
    if (!app->open_spec) {
        spec_chooser_draw(area, "No spec is open");
        return;
    }
    if (!self.model) {
        draw_broken_spec(app, area);
        return;
    }
    draw_summary(app, rect_inset(rect_take_top(&area, 1)));
    if (menu_draw(app, area))
        return;
    draw_commands(app, &area);
    draw_params_pane(&area);
    self.table.inactive = !self.in_points;
    mouse_add_target((MouseTarget){area, .select_cell = select_pane, .row = true});
    if (self.model->points->len)
        table_widget_draw(&self.table, area, fill_cell, NULL);
    else if (self.model->cursor)
        draw_empty(area, "Looking for the first point…", "");
    else
        draw_no_points(area);
}

static void move(Motion motion)
{
    self.to_end = self.in_points && motion == MOVE_LAST;
    if (self.in_points)
        table_widget_move(&self.table, motion);
    else if (self.model)
        mesh_params_move(&self.params_pane, self.model, motion);
    else
        spec_chooser_move(motion);
}

static bool command(const App *app, GPtrArray *words)
{
    if (!self.model)
        return false;
    words_add(words, "run");
    open_spec_add_words(app->open_spec, self.model->terms, words);
    return true;
}

void mesh_view_forget_spec(void)
{
    g_clear_pointer(&self.model, mesh_model_free);
    last_run_forget();
}

static void close_view(void)
{
    mesh_view_forget_spec();
    table_widget_clear(&self.table);
    run_options_close();
    spec_chooser_close();
}

static void choose_spec(App *app, const char *key G_GNUC_UNUSED)
{
    if (!spec_reading_is_done(app))
        return;
    mesh_view_forget_spec();
    g_clear_pointer(&app->open_spec, open_spec_free);
    self.params_pane = (MeshParams){0};
    self.in_points = false;
    app_set_filter(app, "");
}

static void run(App *app, const char *key G_GNUC_UNUSED)
{
    if (spec_reading_is_done(app))
        run_action_start(app, "");
}

static void ask_options(App *app, const char *key G_GNUC_UNUSED)
{
    if (spec_reading_is_done(app))
        run_options_open(app);
}

static void inspect(App *app, const char *key G_GNUC_UNUSED)
{
    size_t row = self.table.scroll.cursor;
    g_autofree char *point = row < self.model->points->len ? point_describe(point_at(row)) : NULL;
    app_show_pager(app, commands_pager(app->open_spec, point ? point : app->open_spec->spec->name));
}

static void pick(App *app, const char *key)
{
    Pick how = PICK_TOGGLE;
    if (!key_is(key, "space"))
        how = key_is(key, "o") ? PICK_ONLY : PICK_ALL;
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) terms = mesh_params_pick(&self.params_pane, self.model, how, &error);
    if (terms)
        app_set_terms(app, terms);
    else
        app_show_error(app, error);
}

static void switch_pane(App *app G_GNUC_UNUSED, const char *key G_GNUC_UNUSED)
{
    self.in_points = !self.in_points;
}

/* Text that does not start with a name and a colon holds values for the cursor's parameter. */
static void add_values(App *app, const char *text)
{
    bool has_name = !self.asked_param || g_regex_match_simple("^\\$?[A-Za-z_]\\w*:", text, 0, 0);
    g_autofree char *values =
        has_name ? g_strdup(text) : g_strconcat(self.asked_param, ":", text, NULL);
    if (*text)
        spec_reading_add_values(app, values);
}

static void ask_values(App *app, const char *key G_GNUC_UNUSED)
{
    int param = mesh_params_param(&self.params_pane, self.model), count;
    self.asked_param = param < 0 ? NULL : mesh_params(self.model->mesh, &count)[param].name;
    app_ask_text(app, "Add:", "", add_values);
    if (self.asked_param)
        app_ask_choice(app, NULL, "values for %s, or NAME:VALUES for another parameter",
                       self.asked_param);
    else
        app_ask_choice(app, NULL, "NAME:VALUES, such as BM:[16,32]");
}

static void edit(App *app, const char *key G_GNUC_UNUSED)
{
    if (!spec_reading_is_done(app))
        return;
    editor_open(app, (const char **)app->open_spec->paths, 0);
    spec_reading_repeat(app);
}

static bool has_spec(const App *app)
{
    return app->open_spec != NULL;
}

static bool has_mesh(const App *app G_GNUC_UNUSED)
{
    return self.model != NULL;
}

static bool in_params(const App *app)
{
    return has_mesh(app) && !self.in_points;
}

static bool in_points(const App *app)
{
    return has_mesh(app) && self.in_points;
}

static bool on_value(const App *app)
{
    return in_params(app) && mesh_params_param(&self.params_pane, self.model) >= 0;
}

static bool count_is_unfinished(const App *app)
{
    return has_mesh(app) && self.model->count_state == MESH_BUSY;
}

static void toggle_count(App *app G_GNUC_UNUSED, const char *key G_GNUC_UNUSED)
{
    mesh_model_toggle_count(self.model);
}

static const Key keys[] = {
    {"enter", "open spec", "with no spec open, open this one", spec_chooser_open_choice,
     spec_chooser_has_choice},
    {"r", "run", "run the points that are listed", run, has_mesh},
    {"u", "undo", "take back the values that were added last", spec_reading_undo_values,
     spec_reading_can_undo},
    FILTER_KEY,
    {"c", "count", "stop counting the points, or go on", toggle_count, count_is_unfinished},
    {"space", "toggle", "take or drop the value under the cursor", pick, on_value},
    {"enter", "points", "move to the points, to see each one's commands", switch_pane, in_params},
    {"enter", "values", "move back to the values", switch_pane, in_points},
    {"e", "edit", "edit the spec in $EDITOR, and read it again", edit, has_spec},
    {"R", "run with…", "run, with more options of kbench run", ask_options, has_mesh},
    {"+", "add values", "add values to a parameter, as --param does", ask_values, has_mesh},
    {"i", "inspect", "show the point's commands, and the spec's notes, in full", inspect, has_mesh},
    {"o", "only", "take this value only", pick, on_value},
    {"a", "all", "take all of this parameter's values", pick, on_value},
    {"O", "other spec", "close the spec, and list those in this folder", choose_spec, has_spec},
    {0},
};

const View mesh_view = {
    .name = "Mesh",
    .keys = keys,
    .load = load,
    .work = work,
    .draw = draw,
    .move = move,
    .command = command,
    .close = close_view,
};

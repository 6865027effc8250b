/* Mesh: what a spec would measure. Here the user narrows it, and starts it. */
#include <math.h>

#include "base/text.h"
#include "ui/controls.h"
#include "ui/form.h"
#include "ui/format.h"
#include "ui/grid.h"
#include "ui/menu.h"
#include "ui/picker.h"
#include "ui/precedent.h"
#include "ui/shelf.h"
#include "ui/starting.h"
#include "ui/targets.h"
#include "ui/terminal.h"

enum { WIDEST_PICKER = 72 };
enum { COLUMN_POSITION, COLUMN_PARAM, COLUMN_LAST_TIME };
enum { LOOK_AHEAD = 2000, SIDE_BY_SIDE = 70, COMMAND_LINES = 5, LABEL_WIDTH = 7, TIME_WIDTH = 9 };

static struct {
    Survey *survey; /* NULL without a spec that can be read */
    Picker picker;
    Grid grid;
    bool in_points; /* the keys go to the list of points, not to the picker */
    bool to_end;    /* the cursor follows the list as it grows */
} self;

static const Point *point_at(size_t row)
{
    return self.survey->points->pdata[row];
}

static void add_param_columns(bool problem)
{
    int count, values;
    const Param *params = mesh_params(self.survey->mesh, &count);
    for (int i = 0; i < count; i++) {
        mesh_param_values(self.survey->mesh, i, &values);
        if (values != 1 && split_is_problem(self.survey->split, params[i].name) == problem)
            grid_add(&self.grid, (Column){params[i].name, FIT_SCROLLS, .kind = COLUMN_PARAM});
    }
}

static void set_columns(void)
{
    grid_reset(&self.grid, self.survey->points->len);
    grid_add(&self.grid, (Column){"#", FIT_PINNED, .kind = COLUMN_POSITION, .width = 2});
    add_param_columns(true);
    add_param_columns(false);
    if (precedent_has_times())
        grid_add(&self.grid,
                 (Column){"last time", FIT_PINNED, .kind = COLUMN_LAST_TIME, .width = TIME_WIDTH});
}

static bool surveys(GStrv terms)
{
    return self.survey && g_strv_equal((const char *const *)self.survey->terms,
                                       terms ? (const char *const *)terms : (const char *[]){NULL});
}

static bool load(App *app, GStrv terms, GError **error)
{
    if (!app->source)
        shelf_load();
    if (!app->source || !app->source->spec)
        return true;
    if (!surveys(terms)) {
        Survey *survey = survey_new(app->source, terms, error);
        if (!survey)
            return false;
        g_clear_pointer(&self.survey, survey_free);
        self.survey = survey;
        self.grid.scroll.cursor = 0;
        self.to_end = false;
    }
    if (precedent_refresh(app))
        survey_restock(self.survey);
    set_columns();
    return true;
}

static bool work(App *app)
{
    if (!app->source)
        return shelf_work(app);
    Scroll *scroll = &self.grid.scroll;
    if (!self.survey ||
        !survey_step(self.survey, self.to_end ? SURVEY_LIMIT : scroll->cursor + LOOK_AHEAD))
        return false;
    scroll->count = self.survey->points->len;
    if (self.to_end)
        scroll_move(scroll, MOVE_LAST);
    return true;
}

static void fill_cell(const void *owner G_GNUC_UNUSED, size_t row, const Column *column, Cell *cell)
{
    if (column->kind == COLUMN_POSITION) {
        g_string_printf(cell->text, "%zu", row);
        cell->style = STYLE_DIM;
    } else if (column->kind == COLUMN_PARAM) {
        format_value(cell->text, point_get(point_at(row), column->title));
    } else {
        double ms = precedent_time(point_at(row));
        format_time(cell->text, ms);
        cell->style = isnan(ms) ? STYLE_DIM : STYLE_PLAIN;
    }
}

static void format_size(GString *out, const Survey *survey)
{
    const MeshCount *count = survey->count;
    if (survey->counted != MESH_END) {
        g_string_append(out, "at least ");
        format_count(out, (double)MAX(count->points, survey->points->len), "point");
        if (survey_is_counting(survey))
            format_part(out, "counting… %d%%", (int)(100 * count->progress));
        else if (survey->counted == MESH_BUSY)
            format_part(out, "count stopped");
        return;
    }
    if (count->possible > (double)count->points) {
        format_count(out, (double)count->points, NULL);
        g_string_append(out, " of ");
    }
    format_count(out, MAX(count->possible, (double)count->points), "point");
}

static void format_tally(GString *out, Tally tally, const char *noun)
{
    if (!tally.count)
        return;
    g_string_append(out, tally.exact ? SEPARATOR : SEPARATOR "at least ");
    format_count(out, (double)tally.count, noun);
}

static void format_cached(GString *out, const Stock *stock)
{
    if (stock->cursor || !stock->cached.count)
        return;
    g_string_append(out, stock->cached.exact ? ", " : ", at least ");
    format_count(out, (double)stock->cached.count, NULL);
    g_string_append(out, " cached");
}

static void draw_summary(const App *app, Rect line)
{
    const Survey *survey = self.survey;
    g_autoptr(GString) text = g_string_new(SEPARATOR);
    format_size(text, survey);
    bool cut = survey->cursor && survey->points->len == SURVEY_LIMIT;
    if (!cut) {
        format_tally(text, survey->census->builds, "build");
        format_cached(text, survey->stock);
        format_tally(text, survey->census->problems, "problem");
    }
    double seconds = precedent_pace() * (double)survey->count->points;
    if (!cut && survey->counted == MESH_END && seconds >= 1)
        format_clock(g_string_append(text, SEPARATOR "about "), seconds);
    draw_headline(line, app->source->spec->name, text->str,
                  cut ? "the list ends here; filter for more" : "");
}

/* Of the point under the cursor, with what is wrong with the spec. */
static Page *commands_page(const Source *source, const char *title)
{
    size_t row = self.grid.scroll.cursor;
    Page *page = page_new(title, LABEL_WIDTH);
    page_add(page, "error", STYLE_BAD, self.survey->error ? self.survey->error : source->error);
    if (source->plan && row < self.survey->points->len) {
        g_autofree char *build = plan_show_build(source->plan, point_at(row));
        g_autofree char *run = plan_show_run(source->plan, point_at(row), (int64_t)row);
        page_add(page, "build", STYLE_PLAIN, build);
        page_add(page, "run", STYLE_PLAIN, run);
        page_set_command(page, build ? build : run);
    }
    for (guint i = 0; i < source->spec->warnings->len; i++)
        page_add(page, "note", STYLE_BAD, source->spec->warnings->pdata[i]);
    return page;
}

static void draw_commands(const App *app, Rect *area)
{
    const Source *source = app->source;
    g_autoptr(Page) page = commands_page(source, NULL);
    /* The commands differ in length, and the list should not jump with them. */
    int lines = source->plan ? COMMAND_LINES : MIN(page_height(page, area->width), COMMAND_LINES);
    Rect pane = rect_take_bottom(area, MIN(lines + 1, area->height / 3));
    draw_rule(rect_take_top(&pane, 1), NULL);
    page_squeeze(page, pane.width, pane.height);
    page_draw(page, pane);
}

static void aim_at_pane(void *owner G_GNUC_UNUSED, size_t points, size_t column G_GNUC_UNUSED)
{
    self.in_points = points;
    self.to_end = false;
}

static void draw_picker(Rect *area)
{
    Rect size = picker_size(self.survey), pane;
    if (size.height == 0)
        return;
    if (area->width >= SIDE_BY_SIDE) {
        int most = MIN(area->width * (self.in_points ? 2 : 3) / 5, WIDEST_PICKER);
        pane = rect_take_left(area, MIN(MAX(size.width, area->width / 4), most));
        draw_fill(rect_take_left(area, 1), STYLE_DIM, "│");
    } else {
        pane = rect_take_top(area, MIN(size.height, area->height / 2));
        draw_rule(rect_take_top(area, area->height > 2), NULL);
    }
    targets_add((Target){pane, .aim = aim_at_pane, .row = false});
    picker_draw(&self.picker, self.survey, pane, !self.in_points);
}

static void draw_broken_spec(const App *app, Rect area)
{
    g_autoptr(Page) page = page_new("The spec has an error", 0);
    page_add(page, NULL, STYLE_PLAIN, "");
    page_add(page, NULL, STYLE_BAD, app->source->error);
    page_add(page, NULL, STYLE_PLAIN, "\nPress e to mend it.");
    page_draw(page, area);
}

static void draw_no_points(Rect area)
{
    const Survey *survey = self.survey;
    g_autofree char *why = survey->error ? NULL : census_blame(survey->mesh, survey->count);
    g_autoptr(Page) page =
        page_new(*survey->terms ? "No point matches the filter" : "The spec has no points", 0);
    page_add(page, NULL, STYLE_BAD, why);
    page_add(page, NULL, STYLE_DIM,
             *survey->terms ? "Press esc to clear it." : "Press e to edit it.");
    page_draw(page, area);
}

static void draw(App *app, Rect area)
{
    if (!app->source) {
        shelf_draw(area, "No spec is open");
        return;
    }
    if (!self.survey) {
        draw_broken_spec(app, area);
        return;
    }
    draw_summary(app, rect_inset(rect_take_top(&area, 1)));
    if (menu_draw(app, area))
        return;
    draw_commands(app, &area);
    draw_picker(&area);
    self.grid.inactive = !self.in_points;
    targets_add((Target){area, .aim = aim_at_pane, .row = true});
    if (self.survey->points->len)
        grid_draw(&self.grid, area, fill_cell, NULL);
    else if (self.survey->cursor)
        draw_empty(area, "Looking for the first point…", "");
    else
        draw_no_points(area);
}

static void move(Motion motion)
{
    self.to_end = self.in_points && motion == MOVE_LAST;
    if (self.in_points)
        grid_move(&self.grid, motion);
    else if (self.survey)
        picker_move(&self.picker, self.survey, motion);
    else
        shelf_move(motion);
}

static bool command(const App *app, GStrvBuilder *words)
{
    if (!self.survey)
        return false;
    g_strv_builder_add(words, "run");
    source_add_words(app->source, self.survey->terms, words);
    return true;
}

static void forget_spec(void)
{
    g_clear_pointer(&self.survey, survey_free);
    precedent_forget();
}

static void close_view(void)
{
    forget_spec();
    grid_clear(&self.grid);
    form_close();
    shelf_close();
}

static void choose_spec(App *app, const char *key G_GNUC_UNUSED)
{
    forget_spec();
    g_clear_pointer(&app->source, source_free);
    self.picker = (Picker){0};
    self.in_points = false;
    app_set_filter(app, "");
}

static void run(App *app, const char *key G_GNUC_UNUSED)
{
    starting_run(app, "");
}

static void ask_options(App *app, const char *key G_GNUC_UNUSED)
{
    form_open(app);
}

static void inspect(App *app, const char *key G_GNUC_UNUSED)
{
    size_t row = self.grid.scroll.cursor;
    g_autofree char *point = row < self.survey->points->len ? point_describe(point_at(row)) : NULL;
    app_show_page(app, commands_page(app->source, point ? point : app->source->spec->name));
}

static void pick(App *app, const char *key)
{
    Pick how = PICK_TOGGLE;
    if (!key_is(key, "space"))
        how = key_is(key, "o") ? PICK_ONLY : PICK_ALL;
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) terms = picker_pick(&self.picker, self.survey, how, &error);
    if (terms)
        app_set_terms(app, terms);
    else
        app_complain(app, error);
}

static void switch_pane(App *app G_GNUC_UNUSED, const char *key G_GNUC_UNUSED)
{
    self.in_points = !self.in_points;
}

static void add_values(App *app, const char *text)
{
    g_autoptr(GError) error = NULL;
    forget_spec();
    if (!source_add_values(app->source, text, &error))
        app_complain(app, error);
    app->stale = true;
}

static void ask_values(App *app, const char *key G_GNUC_UNUSED)
{
    int param = picker_param(&self.picker, self.survey), count;
    const Param *params = mesh_params(self.survey->mesh, &count);
    g_autofree char *offer = param < 0 ? g_strdup("") : g_strconcat(params[param].name, ":", NULL);
    app_ask(app, "Add NAME:VALUES", offer, add_values);
    app->prompt->selected = false;
}

static const char *editor(void)
{
    const char *visual = g_getenv("VISUAL"), *plain = g_getenv("EDITOR");
    if (visual && *visual)
        return visual;
    return plain && *plain ? plain : "vi";
}

static void edit(App *app, const char *key G_GNUC_UNUSED)
{
    g_autofree char *paths = text_join_words((const char *const *)app->source->paths);
    g_autofree char *line = g_strconcat(editor(), " ", paths, NULL);
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) argv = text_split_words(line, &error);
    if (!argv || !terminal_run(argv, &error)) {
        g_prefix_error(&error, "$EDITOR: ");
        app_complain(app, error);
    }
    forget_spec();
    source_read(app->source, NULL);
    app->stale = true;
}

static bool has_source(const App *app)
{
    return app->source != NULL;
}

static bool has_mesh(const App *app G_GNUC_UNUSED)
{
    return self.survey != NULL;
}

static bool in_picker(const App *app)
{
    return has_mesh(app) && !self.in_points;
}

static bool in_points(const App *app)
{
    return has_mesh(app) && self.in_points;
}

static bool on_value(const App *app)
{
    return in_picker(app) && picker_param(&self.picker, self.survey) >= 0;
}

static bool count_is_open(const App *app)
{
    return has_mesh(app) && self.survey->counted == MESH_BUSY;
}

static void toggle_count(App *app G_GNUC_UNUSED, const char *key G_GNUC_UNUSED)
{
    survey_toggle_count(self.survey);
}

static const Key keys[] = {
    {"enter", "open spec", "with no spec open, open this one", shelf_open_choice, shelf_has_choice},
    {"r", "run", "run the points that are listed", run, has_mesh},
    FILTER_KEY,
    {"c", "count", "stop counting the points, or go on", toggle_count, count_is_open},
    {"space", "toggle", "take or drop the value under the cursor", pick, on_value},
    {"enter", "points", "move to the points, to see each one's commands", switch_pane, in_picker},
    {"enter", "values", "move back to the values", switch_pane, in_points},
    {"e", "edit spec", "edit the spec in $EDITOR, and read it again", edit, has_source},
    {"R", "run with…", "run, with more options of kbench run", ask_options, has_mesh},
    {"+", "add values", "add values to a parameter, as --param does", ask_values, has_mesh},
    {"i", "inspect", "show the point's commands, and the spec's notes, in full", inspect, has_mesh},
    {"o", "only", "take this value only", pick, on_value},
    {"a", "all", "take all of this parameter's values", pick, on_value},
    {"O", "other spec", "close the spec, and list those in this folder", choose_spec, has_source},
    {0},
};

const View mesh_view = {"Mesh", keys, load, NULL, work, draw, move, command, close_view};

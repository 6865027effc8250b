/* kbench mesh: prints the points of a spec. */
#include <inttypes.h>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/load.h"
#include "engine/limits.h"
#include "formats/sheet.h"
#include "mesh/export.h"
#include "mesh/labeler.h"

/* A mesh that is counted within this many slices of time shows an error before any point. */
enum { LOOK_AHEAD_SLICES = 8 };

typedef struct {
    FILE *out;
    const Mesh *mesh;
    Sheet *sheet; /* NULL to print labels */
    Labeler *labeler;
} Printer;

static void print_label(const Printer *printer, const Point *point)
{
    const GString *line = labeler_line(printer->labeler, point);
    fwrite(line->str, 1, line->len, printer->out);
}

static void print_row(const Printer *printer, const Point *point)
{
    int count;
    const Param *params = mesh_params(printer->mesh, &count);
    for (int i = 0; i < count; i++)
        sheet_put_value(printer->sheet, point_get(point, params[i].name));
    sheet_end_row(printer->sheet);
}

/* JSON has the bare names, as in `params` of a result. The others keep the $, so that a CSV file
 * can come back as --shapes. */
static Sheet *start_sheet(FILE *out, const Mesh *mesh, Format format)
{
    Sheet *sheet = sheet_new(out, format);
    int count;
    const Param *params = mesh_params(mesh, &count);
    for (int i = 0; i < count; i++) {
        bool marked = params[i].flags & PARAM_RUNTIME && !format_is_json(format);
        g_autofree char *name = g_strconcat(marked ? "$" : "", params[i].name, NULL);
        sheet_add_column(sheet, name);
    }
    return sheet;
}

/* Stops early, as no error of its own, once the output cannot be written. */
static bool print_points(const Printer *printer, GError **error)
{
    g_autoptr(MeshCursor) cursor = mesh_cursor_new(printer->mesh);
    MeshStep step = MESH_BUSY;
    while (step != MESH_END && !ferror(printer->out)) {
        const Point *point;
        step = mesh_cursor_next(cursor, &point, error);
        if (step == MESH_FAILED)
            return false;
        if (step == MESH_POINT)
            (printer->sheet ? print_row : print_label)(printer, point);
        else
            fflush(printer->out);
    }
    if (printer->sheet)
        sheet_finish(printer->sheet);
    return true;
}

static bool print_mesh(FILE *out, const Spec *spec, const Mesh *mesh, const Split *split,
                       const Options *options, GError **error)
{
    Format format = FORMAT_TABLE;
    bool as_spec = options->format && !g_ascii_strcasecmp(options->format, "yaml");
    if (!as_spec && !format_parse(options->format, &format, NULL))
        return fail_input(error,
                          "--format: %s is not one of table, csv, json, jsonl, markdown and yaml",
                          options->format);
    g_autoptr(MeshCount) count = mesh_count_new(mesh, false);
    MeshStep step = MESH_BUSY;
    for (int64_t i = 0; step == MESH_BUSY && (options->count || i < LOOK_AHEAD_SLICES); i++)
        step = mesh_count_step(count, error);
    if (step == MESH_FAILED)
        return false;
    if (spec->sweep && options->run.filters && step == MESH_END && !count->points)
        command_note("in a sweep a filter sees a whole list (to shorten one, use --set)");
    if (options->count && count->points == UINT64_MAX)
        return fail_input(error, "the mesh has too many points to count in 64 bits");
    if (options->count) {
        fprintf(out, "%" PRIu64 "\n", count->points);
        return true;
    }
    if (as_spec)
        return export_mesh(out, mesh, split, error);
    g_autoptr(Sheet) sheet = options->format ? start_sheet(out, mesh, format) : NULL;
    int most;
    mesh_params(mesh, &most);
    g_autoptr(Labeler) labeler = labeler_new(spec->stem, most);
    return print_points(&(Printer){out, mesh, sheet, labeler}, error);
}

static int run_mesh(const Options *options, GError **error)
{
    g_autoptr(Spec) spec = load_spec(options, NULL, NULL, error);
    if (!spec)
        return EXIT_INPUT;
    const RunOptions *run = &options->run;
    Value limits[LIMIT_COUNT];
    limits_find(spec, run, limits, spec->warnings);
    for (unsigned i = 0; i < spec->warnings->len; i++)
        command_note("%s", (const char *)spec->warnings->pdata[i]);
    g_autoptr(Mesh) mesh =
        mesh_new(spec, &(MeshOptions){run->filters, run->part, run->parts, limits}, error);
    g_autoptr(Split) split = mesh ? mesh_split(mesh, (const char *const *)run->problem,
                                               (const char *const *)run->tune, error)
                                  : NULL;
    if (!split)
        return EXIT_INPUT;
    g_autoptr(Output) output = output_new(options->output, error);
    bool ok = output && print_mesh(output->stream, spec, mesh, split, options, error) &&
              output_commit(output, error);
    return ok ? EXIT_DONE : EXIT_WORK;
}

const Command command_mesh = {
    "mesh", "SPEC...", "print the points of a spec, one a line", FOR_MESH, run_mesh,
};

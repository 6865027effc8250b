/* kbench mesh: prints the points of a spec. */
#include <inttypes.h>
#include <signal.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/command.h"
#include "core/spec_load.h"
#include "mesh/export.h"
#include "mesh/label_cache.h"
#include "mesh/sample.h"
#include "mesh/summary.h"
#include "plan/devices.h"
#include "report/mesh_counts.h"
#include "report/table_writer.h"

/* If the mesh can be counted within this many time slices, its errors come before any output. */
enum { LOOK_AHEAD_SLICES = 8 };
/* Sampling stops after this many repeats in a row for each point found. The chance that another
 * point remains is then e^-30. */
enum { REPEATS_PER_POINT = 30 };

typedef struct {
    FILE *out;
    const Mesh *mesh;
    TableWriter *writer; /* NULL to print labels */
    LabelCache *labels;
} Printer;

static void print_label(const Printer *printer, const Point *point)
{
    const GString *line = label_cache_line(printer->labels, point);
    fwrite_unlocked(line->str, 1, line->len, printer->out);
}

static void print_row(const Printer *printer, const Point *point)
{
    int count;
    const Param *params = mesh_params(printer->mesh, &count);
    for (int i = 0; i < count; i++)
        table_writer_put_value(printer->writer, point_get(point, params[i].name));
    table_writer_end_row(printer->writer);
}

/* JSON has the bare names, as in `params` of a result. The others keep the $, so that a CSV file
 * can come back as --shapes. */
static TableWriter *start_table(FILE *out, const Mesh *mesh, Format format)
{
    TableWriter *writer = table_writer_new(out, format);
    int count;
    const Param *params = mesh_params(mesh, &count);
    for (int i = 0; i < count; i++) {
        bool marked = params[i].flags & PARAM_RUNTIME && !format_is_json(format);
        g_autofree char *name = g_strconcat(marked ? "$" : "", params[i].name, NULL);
        table_writer_add_column(writer, name);
    }
    return writer;
}

/* Stops early once the output cannot be written. That error is reported when the output is
 * committed. */
static bool print_points(const Printer *printer, bool *any, GError **error)
{
    g_autoptr(MeshCursor) cursor = mesh_cursor_new(printer->mesh);
    MeshStep step = MESH_BUSY;
    while (step != MESH_END && !ferror(printer->out)) {
        const Point *point;
        step = mesh_cursor_next(cursor, &point, error);
        if (step == MESH_FAILED)
            return false;
        *any |= step == MESH_POINT;
        if (step == MESH_POINT)
            (printer->writer ? print_row : print_label)(printer, point);
        else
            fflush(printer->out);
    }
    if (printer->writer)
        table_writer_finish(printer->writer);
    return true;
}

static bool print_sample(const Printer *printer, const Options *options, GError **error)
{
    guint64 seed = g_random_int();
    if (options->run.search.seed &&
        !g_ascii_string_to_unsigned(options->run.search.seed, 10, 0, UINT64_MAX, &seed, NULL))
        return fail_input(error, "--seed: %s is not a whole number from 0 up",
                          options->run.search.seed);
    g_autoptr(MeshSampler) sampler = mesh_sampler_new(printer->mesh, seed);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    int64_t found = 0, repeats = 0;
    while (found < options->sample && repeats <= REPEATS_PER_POINT * found &&
           !ferror(printer->out)) {
        const Point *point;
        MeshStep step = mesh_sampler_draw(sampler, &point, error);
        if (step == MESH_FAILED)
            return false;
        if (step == MESH_END)
            return fail_input(error, "--sample: gave up, since the mesh is empty or too few of its "
                                     "raw points are valid (see --explain)");
        if (step == MESH_BUSY)
            continue;
        repeats = g_hash_table_add(seen, GSIZE_TO_POINTER(point_key(point))) ? 0 : repeats + 1;
        found += !repeats;
        if (!repeats)
            (printer->writer ? print_row : print_label)(printer, point);
    }
    if (repeats)
        command_note("the mesh has only %" PRId64 " distinct point%s", found,
                     found == 1 ? "" : "s");
    if (printer->writer)
        table_writer_finish(printer->writer);
    return true;
}

static bool check_modes(const Options *options, bool as_spec, GError **error)
{
    if (options->count + options->explain + (options->sample > 0) > 1)
        return fail_input(error, "give only one of --count, --explain and --sample");
    if (as_spec && (options->explain || options->sample))
        return fail_input(error, "--format yaml is for the whole mesh, not --explain or --sample");
    if (options->sample && options->run.parts > 1 && !options->run.spec.shapes)
        return fail_input(error, "--sample takes a --partition only of --shapes");
    return !options->run.search.seed || options->sample ||
           fail_input(error, "--seed needs --sample");
}

/* An empty mesh is an error only where a point must be drawn from it. */
static bool report_empty_mesh(const Spec *spec, const Mesh *mesh, const Options *options,
                              GError **error)
{
    g_autofree char *why = mesh_why_empty(mesh);
    if (options->sample)
        return fail_input(error, "the mesh has no point: %s", why);
    command_note("the mesh has no point: %s", why);
    if (spec->sweep && options->run.filters)
        command_note("in a sweep a filter sees a whole list (to shorten one, use --set)");
    return true;
}

/* The progress of a count first shows after this many seconds, and is then renewed this often. */
static const double first_progress = 0.3, next_progress = 0.1;

static volatile sig_atomic_t interrupted;

static void note_interrupt(int number G_GNUC_UNUSED)
{
    interrupted = true;
}

/* Counts to the end, and shows progress on a terminal. An interrupt becomes an error that says how
 * far the count came, so `error` must not be NULL. */
static bool finish_count(MeshCount *count, GError **error)
{
    bool on_terminal = isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb"), shown = false;
    double due = clock_now() + first_progress;
    struct sigaction before;
    sigaction(SIGINT, &(struct sigaction){.sa_handler = note_interrupt}, &before);
    MeshStep step;
    while ((step = mesh_count_step(count, error)) == MESH_BUSY && !interrupted) {
        if (!on_terminal || clock_now() < due)
            continue;
        fprintf(stderr, "\rcounting: %d%%, %" PRIu64 " points so far (Ctrl-C stops)\033[K",
                (int)(100 * count->progress), count->points);
        due = clock_now() + next_progress;
        shown = true;
    }
    sigaction(SIGINT, &before, NULL);
    if (shown)
        fputs("\r\033[K", stderr);
    if (step != MESH_BUSY)
        return step == MESH_END;
    fail_work(error, "stopped counting: there are at least %" PRIu64 " points", count->points);
    (*error)->code = EXIT_INTERRUPTED;
    return false;
}

/* Counts for a moment, to find errors early. Only --count and --explain finish the count. */
static MeshStep look_ahead(MeshCount *count, const Options *options, GError **error)
{
    if (options->count || options->explain)
        return finish_count(count, error) ? MESH_END : MESH_FAILED;
    MeshStep step = MESH_BUSY;
    for (int i = 0; step == MESH_BUSY && i < (options->sample ? 1 : LOOK_AHEAD_SLICES); i++)
        step = mesh_count_step(count, error);
    return step;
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
    if (!check_modes(options, as_spec, error))
        return false;
    g_autoptr(MeshCount) count = mesh_count_new(mesh, options->explain);
    MeshStep step = look_ahead(count, options, error);
    bool empty = step == MESH_END && !count->points;
    if (step == MESH_FAILED || (empty && !report_empty_mesh(spec, mesh, options, error)))
        return false;
    if (options->count && count->points == UINT64_MAX)
        return fail_input(error, "the mesh has too many points to count in 64 bits");
    if (options->count)
        fprintf(out, "%" PRIu64 "\n", count->points);
    if (options->explain)
        mesh_counts_print(out, format, mesh, split, count);
    if (options->count || options->explain)
        return true;
    if (as_spec)
        return mesh_export(out, mesh, split, error);
    g_autoptr(TableWriter) writer = options->format ? start_table(out, mesh, format) : NULL;
    int most;
    mesh_params(mesh, &most);
    g_autoptr(LabelCache) labels = label_cache_new(spec->stem, most);
    Printer printer = {out, mesh, writer, labels};
    if (options->sample)
        return print_sample(&printer, options, error);
    bool any = false;
    return print_points(&printer, &any, error) &&
           (any || empty || report_empty_mesh(spec, mesh, options, error));
}

static int run_mesh(const Options *options, GError **error)
{
    g_autoptr(Spec) spec = spec_load_for_run(&options->run, options->db, NULL, error);
    if (!spec)
        return EXIT_INPUT;
    const RunConfig *run = &options->run;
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

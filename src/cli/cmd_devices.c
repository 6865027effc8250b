/* kbench devices: lists what this machine can measure on, and what it can compile for. */
#include <string.h>

#include "backends/backend.h"
#include "base/child.h"
#include "base/error.h"
#include "base/file.h"
#include "base/spawn.h"
#include "base/words.h"
#include "cli/command.h"
#include "device/select.h"
#include "plan/devices.h"
#include "report/table_writer.h"
#include "worker/subprocess.h"

/* In formats for programs, a back end with no device still gets a row. For people, it gets one of
 * the `lines` below the table. */
typedef struct {
    TableWriter *writer;
    bool for_people;
    GPtrArray *lines;
} DeviceReport;

static void add_columns(const DeviceReport *report)
{
    static const char *const first[] = {"device", "backend", "model", "driver"};
    for (size_t i = 0; i < G_N_ELEMENTS(first); i++)
        table_writer_add_column(report->writer, first[i]);
    for (int i = 0; i < LIMIT_COUNT; i++)
        table_writer_add_column(report->writer, limit_names[i] + strlen(LIMIT_PREFIX));
    if (!report->for_people) {
        table_writer_add_column(report->writer, "compiler");
        table_writer_add_column(report->writer, "error");
    }
}

static void put_device(const DeviceReport *report, const Device *device, const char *compiler,
                       const char *why)
{
    TableWriter *writer = report->writer;
    g_autofree char *name = device->token ? g_strjoin(":", device->kind->name, device->token, NULL)
                                          : g_strdup(device->name);
    const char *texts[] = {name, device->kind->name, device->model, device->driver};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        table_writer_put_text(writer, texts[i]);
    Value limits[LIMIT_COUNT];
    limits_to_values(&device->limits, limits);
    for (int i = 0; i < LIMIT_COUNT; i++)
        table_writer_put_value(writer, limits[i]);
    if (!report->for_people) {
        table_writer_put_text(writer, compiler);
        table_writer_put_text(writer, why);
    }
    table_writer_end_row(writer);
}

/* Returns the compiler's version, or NULL if there is no compiler. Either way, it adds a line. */
static char *find_compiler(const DeviceReport *report, const char *kind, bool has_device)
{
    const char *argv[] = {SPAWN_SELF, COMPILER_ARGUMENT, kind, "--version", NULL};
    g_autoptr(Child) child = child_run(&(ChildRequest){.argv = argv, .timeout = 120});
    if (!child_succeeded(child)) {
        g_autofree char *why = child_explain(child);
        words_add_printf(report->lines, "%s: no compiler: %s", kind, why);
        return NULL;
    }
    char *version = g_strdelimit(g_strdup(g_strstrip(child->out)), "\n", ' ');
    words_add_printf(report->lines, "%s: compiles with %s%s", kind, version,
                     has_device ? "" : ", given --build and --target-accelerator");
    return version;
}

static void put_backend(const DeviceReport *report, const Backend *backend)
{
    const DeviceKind *kind = backend->kind;
    g_autoptr(GArray) devices = g_array_new(false, true, sizeof(Device));
    g_autoptr(GError) why = NULL;
    if (!device_ask_driver(kind, devices, &why))
        words_add(report->lines, why->message);
    g_autofree char *compiler =
        backend->compile ? find_compiler(report, backend->name, !why) : NULL;
    if (why && !report->for_people)
        put_device(report, &(Device){.kind = kind}, compiler, why->message);
    for (guint i = 0; !why && i < devices->len; i++)
        put_device(report, &g_array_index(devices, Device, i), compiler, NULL);
}

static void print_devices(FILE *out, Format format)
{
    g_autoptr(TableWriter) writer = table_writer_new(out, format);
    g_autoptr(GPtrArray) lines = words_new();
    DeviceReport report = {writer, format_is_for_people(format), lines};
    add_columns(&report);
    Device cpu = device_cpu();
    cpu.limits = device_cpu_limits();
    put_device(&report, &cpu, NULL, NULL);
    for (const Backend *const *backend = backends; *backend; backend++) {
        if ((*backend)->list && *backend != &backend_cpu)
            put_backend(&report, *backend);
    }
    table_writer_finish(writer);
    if (!report.for_people)
        return;
    format_print_line(out, format, EMPHASIS_PLAIN, "");
    for (guint i = 0; i < lines->len; i++)
        format_print_line(out, format, EMPHASIS_PLAIN, lines->pdata[i]);
}

static int run_devices(const Options *options, GError **error)
{
    Format format;
    if (*options->operands) {
        fail_input(error, "devices takes no operand, but was given %s", *options->operands);
        return EXIT_INPUT;
    }
    if (!format_parse(options->format, &format, error))
        return EXIT_INPUT;
    g_autoptr(Output) output = output_new(options->output, error);
    if (output)
        print_devices(output->stream, format);
    return output && output_commit(output, error) ? EXIT_DONE : EXIT_WORK;
}

const Command command_devices = {
    "devices", "", "list the devices and compilers that were found", FOR_DEVICES, run_devices,
};

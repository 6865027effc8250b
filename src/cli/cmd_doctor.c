/* kbench doctor: chooses the devices that are tested (cli/doctor/doctor.h), and prints the
 * findings. */
#include <string.h>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/command.h"
#include "cli/doctor/doctor.h"
#include "core/run.h"
#include "device/select.h"
#include "report/table_writer.h"

static const double TIME_LIMIT_SECONDS = 110;
static const char *const STATUS_NAMES[] = {"ok", "warning", "failed", "absent"};
static const char *const FIGURES[] = {"true_ms", "time_ms", "error", "noise", "gbps", "gflops"};

/* A name is that of a device, that of a back end, or `all`. */
static bool is_named(const char *name, const DoctorDevice *one)
{
    return g_str_equal(name, "all") || g_str_equal(name, one->backend->name) ||
           g_str_equal(name, one->device.name) ||
           (!one->device.is_cpu && g_strcmp0(name, one->device.token) == 0);
}

static bool may_name(const char *name, const Backend *backend)
{
    return g_str_has_prefix(name, backend->name) || g_str_equal(name, "all") ||
           g_ascii_isdigit(*name);
}

/* Without names, it takes the first device of each model. */
static bool is_wanted(char **names, const DoctorDevice *one, const GArray *chosen)
{
    for (char **name = names; name && *name; name++) {
        if (is_named(*name, one))
            return true;
    }
    for (guint i = 0; i < chosen->len; i++) {
        const DoctorDevice *other = &g_array_index(chosen, DoctorDevice, i);
        if (other->backend == one->backend && other->device.model == one->device.model)
            return false;
    }
    return !names;
}

static void add_devices(GArray *chosen, const Backend *backend, char **names, GPtrArray *findings)
{
    g_autoptr(GArray) devices = g_array_new(false, true, sizeof(Device));
    g_autoptr(GError) why = NULL;
    if (backend == &backend_cpu) {
        Device cpu = device_cpu();
        cpu.limits = device_cpu_limits();
        g_array_append_val(devices, cpu);
    } else if (!device_ask_driver(backend->kind, devices, &why)) {
        /* A GPU that the vendor's tool shows, but its driver does not, is a fault. */
        const char *mask = backend->kind->visibility_variable
                               ? g_getenv(backend->kind->visibility_variable())
                               : NULL;
        g_array_set_size(devices, 0);
        if (backend->kind->list_with_tool && !mask)
            backend->kind->list_with_tool(devices);
        doctor_add(findings, backend->name, "driver",
                   devices->len ? FINDING_FAILED : FINDING_ABSENT, "%s", why->message);
        return;
    }
    for (guint i = 0; i < devices->len; i++) {
        DoctorDevice one = {backend, g_array_index(devices, Device, i), .findings = findings};
        g_autofree char *name = g_strjoin(":", backend->name, one.device.token, NULL);
        one.device.name = text_intern(name);
        if (is_wanted(names, &one, chosen))
            g_array_append_val(chosen, one);
    }
}

static bool check_names(char **names, const GArray *chosen, const GPtrArray *findings,
                        GError **error)
{
    for (char **name = names; name && *name; name++) {
        bool is_found = false;
        for (guint i = 0; i < chosen->len; i++)
            is_found |= is_named(*name, &g_array_index(chosen, DoctorDevice, i));
        for (guint i = 0; !is_found && i < findings->len; i++) {
            const Finding *absent = findings->pdata[i];
            if (g_str_has_prefix(*name, absent->device))
                return fail_work(error, "%s", absent->detail);
        }
        if (!is_found)
            return fail_input(error, "--device: there is no %s (see `kbench devices`)", *name);
    }
    return true;
}

static GArray *choose_devices(char **names, GPtrArray *findings, GError **error)
{
    g_autoptr(GArray) chosen = g_array_new(false, false, sizeof(DoctorDevice));
    for (const Backend *const *backend = backends; *backend; backend++) {
        bool is_asked = !names;
        for (char **name = names; name && *name; name++)
            is_asked |= may_name(*name, *backend);
        if (is_asked && (*backend)->list)
            add_devices(chosen, *backend, names, findings);
    }
    return check_names(names, chosen, findings, error) ? g_steal_pointer(&chosen) : NULL;
}

/* GPUs come first, since they matter most if the time runs out. */
static bool test_devices(GArray *chosen, double deadline, GError **error)
{
    g_autofree char *folder = g_dir_make_tmp("kbench-doctor-XXXXXX", error);
    if (!folder)
        return false;
    const Cancel *cancel = run_catch_signals();
    for (guint i = 0; i < chosen->len; i++)
        doctor_find_device_hazards(&g_array_index(chosen, DoctorDevice, i));
    for (int is_cpu = 0; is_cpu < 2; is_cpu++) {
        for (guint i = 0; i < chosen->len && !cancel_fired(cancel); i++) {
            DoctorDevice *one = &g_array_index(chosen, DoctorDevice, i);
            one->folder = folder;
            one->deadline = deadline;
            one->cancel = cancel;
            if (one->device.is_cpu == is_cpu)
                doctor_test(one);
        }
    }
    file_remove_tree(folder);
    return !cancel_fired(cancel) || fail_work(error, "interrupted");
}

static void print_findings(FILE *out, Format format, const GPtrArray *findings)
{
    static const char *const titles[] = {"device", "test", "status", "detail"};
    size_t figures = format_is_for_people(format) ? 0 : G_N_ELEMENTS(FIGURES);
    g_autoptr(TableWriter) writer = table_writer_new(out, format);
    for (size_t i = 0; i < G_N_ELEMENTS(titles); i++)
        table_writer_add_column(writer, titles[i]);
    for (size_t i = 0; i < figures; i++)
        table_writer_add_column(writer, FIGURES[i]);
    for (guint row = 0; row < findings->len; row++) {
        const Finding *finding = findings->pdata[row];
        table_writer_put_text(writer, finding->device);
        table_writer_put_text(writer, finding->test);
        table_writer_put_text(writer, STATUS_NAMES[finding->status]);
        (figures ? table_writer_put_text : table_writer_put_remark)(writer, finding->detail);
        for (size_t i = 0; i < figures; i++)
            table_writer_put_number(writer, metrics_get(finding->figures, FIGURES[i]));
        table_writer_end_row(writer);
    }
    table_writer_finish(writer);
}

static int run_doctor(const Options *options, GError **error)
{
    double deadline = clock_now() + TIME_LIMIT_SECONDS;
    Format format;
    if (*options->operands) {
        fail_input(error, "doctor takes no operand, but was given %s", *options->operands);
        return EXIT_INPUT;
    }
    if (!format_parse(options->format, &format, error))
        return EXIT_INPUT;
    g_autoptr(GPtrArray) findings = doctor_findings_new();
    doctor_find_host_hazards(findings);
    g_autoptr(Output) output = output_new(options->output, error);
    g_autoptr(GArray) chosen =
        output ? choose_devices(options->run.devices, findings, error) : NULL;
    if (!chosen || !test_devices(chosen, deadline, error))
        return EXIT_WORK;
    print_findings(output->stream, format, findings);
    bool has_failed = !output_commit(output, error);
    for (guint i = 0; i < findings->len; i++)
        has_failed |= ((const Finding *)findings->pdata[i])->status == FINDING_FAILED;
    return has_failed ? EXIT_WORK : EXIT_DONE;
}

const Command command_doctor = {
    "doctor",   "",         "test this machine's devices, and measure their peak rates",
    FOR_DOCTOR, run_doctor,
};

/* The tests of `kbench doctor`. Each is a run of a kernel of kernels.cl, over the values of $X.
 *
 * Not every device has a clock that a kernel can read. So a kernel of known length is a chain of
 * equal steps, and the length of a step is taken from a chain so long that a launch costs nothing
 * beside it. A busy machine gives warnings. A test of timing fails only on its fastest sample. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/child.h"
#include "base/error.h"
#include "base/file.h"
#include "base/json_read.h"
#include "base/spawn.h"
#include "base/units.h"
#include "cli/doctor/doctor.h"
#include "device/peaks.h"

extern const char doctor_kernels[];

enum { GPU_BLOCK = 256, GPU_BLOCKS_A_CORE = 8, FLOPS_A_ROUND = 2 * 12 * 4, LOADS_A_ROUND = 8 };
static const double LENGTHS_US[] = {2, 5, 20, 100, 1000};
static const double CALIBRATION_MS = 3;
/* These keep the multipliers busy for some milliseconds. */
enum { CPU_ROUNDS = 1000000, GPU_ROUNDS = 4096 };
/* A GPU takes about this long to start and end a kernel, which is a part of the kernel's time. */
static const double GPU_START_US = 2;
/* Launch latency would add at least this much. */
static const double LATENCY_US = 4;

/* A kernel, and all that is needed to write its spec. */
typedef struct {
    const char *test;   /* as findings name it */
    const char *name;   /* of the kernel */
    const char *params; /* more entries of the mesh, the first of which selects the kernel */
    const char *args;   /* the entries of `args` */
    const char *more;   /* more lines of `kernel` */
    int grid, block;
    int samples;
} DoctorKernel;

static Finding *add(const DoctorDevice *self, const char *test, FindingStatus status,
                    const char *detail)
{
    return doctor_add(self->findings, self->device.name, test, status, "%s", detail);
}

static void set_figure(Finding *finding, const char *name, double value)
{
    metrics_set(finding->figures, name, value);
}

static bool write_file(const DoctorDevice *self, const char *name, const char *text, GError **error)
{
    g_autofree char *path = g_build_filename(self->folder, name, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS) || file_write(path, text, strlen(text), error);
}

/* Returns the name of the spec. */
static char *write_spec(const DoctorDevice *self, const DoctorKernel *kernel, const int *values,
                        int count, GError **error)
{
    g_autofree char *source = g_strconcat("kernels", self->backend->extensions[0], NULL);
    g_autoptr(GString) spec = g_string_new(NULL);
    g_string_printf(spec, "name: doctor\nfile: %s\nproblem: [X]\nparams:\n- {%s, $X: [", source,
                    kernel->params);
    for (int i = 0; i < count; i++)
        g_string_append_printf(spec, "%s%d", i ? ", " : "", values[i]);
    g_string_append_printf(spec, "]}\nkernel:\n  name: %s\n  args: [%s]\n%s", kernel->name,
                           kernel->args, kernel->more);
    if (self->backend->has_grid)
        g_string_append_printf(spec, "  grid: [%d]\n  block: [%d]\n", kernel->grid, kernel->block);
    else
        g_string_append(spec, "  options: -O3 -march=native -ffp-contract=fast -pthread\n");
    g_autofree char *name = g_strdup_printf("%08x.yaml", g_str_hash(spec->str));
    bool is_written =
        write_file(self, source, doctor_kernels, error) && write_file(self, name, spec->str, error);
    return is_written ? g_steal_pointer(&name) : NULL;
}

static json_object *run_spec(const DoctorDevice *self, const char *spec, int samples,
                             GError **error)
{
    g_autofree char *repeat = g_strdup_printf("--repeat=%d", samples);
    const char *argv[] = {
        SPAWN_SELF,       "run",  spec,       "--db=history.db", "--cache-dir=cache",
        "--format=jsonl", repeat, "--device", self->device.name, NULL};
    g_autoptr(GString) out = g_string_new(NULL);
    ChildRequest request = {.argv = argv,
                            .dir = self->folder,
                            .timeout = MAX(self->deadline - clock_now(), 0.001),
                            .cancel = self->cancel,
                            .whole_out = out,
                            .whole_out_limit = 1 << 24};
    g_autoptr(Child) child = child_run(&request);
    g_autoptr(json_object) rows = json_object_new_array();
    g_auto(GStrv) lines = g_strsplit(out->str, "\n", -1);
    for (char **line = lines; *line; line++) {
        json_object *row = json_parse(*line, strlen(*line));
        if (row)
            json_object_array_add(rows, row);
    }
    if (child->end == CHILD_TIMED_OUT) {
        fail_work(error, "the time was up (test one device at a time with --device)");
        return NULL;
    }
    if (json_length(rows))
        return g_steal_pointer(&rows);
    g_autofree char *why = child_explain(child);
    fail_work(error, "%s", why);
    return NULL;
}

static json_object *find_row(json_object *rows, int value)
{
    for (size_t i = 0; i < json_length(rows); i++) {
        if (json_get_int(json_get(json_at(rows, i), "params"), "X") == value)
            return json_at(rows, i);
    }
    return NULL;
}

static bool has_status(json_object *row, const char *status)
{
    return g_strcmp0(json_get_text(row, "status"), status) == 0;
}

static const char *explain(json_object *row)
{
    const char *why = json_get_text(row, "error");
    return why ? why : row ? "it was taken for right" : "it has no result";
}

/* Returns the results. Unless the first `needed` values are ok, it adds a failure and returns NULL.
 */
static json_object *run(const DoctorDevice *self, const DoctorKernel *kernel, const int *values,
                        int count, int needed)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *spec = write_spec(self, kernel, values, count, &error);
    g_autoptr(json_object) rows = spec ? run_spec(self, spec, kernel->samples, &error) : NULL;
    for (int i = 0; !error && i < needed; i++) {
        if (!has_status(find_row(rows, values[i]), "ok"))
            fail_work(&error, "%s", explain(find_row(rows, values[i])));
    }
    if (error)
        add(self, kernel->test, FINDING_FAILED, error->message);
    return error ? NULL : g_steal_pointer(&rows);
}

/* Returns false if not even a right kernel works. */
static bool test_planted(const DoctorDevice *self)
{
    enum { RIGHT, FAULT = 5, RIGHT_AGAIN, COUNT };
    static const char *const bugs[FAULT] = {NULL, "wrong value", "unwritten value", "overrun",
                                            "changed input"};
    static const int values[COUNT] = {0, 1, 2, 3, 4, 5, 6};
    const DoctorKernel kernel = {
        .test = "launch",
        .name = "planted",
        .params = "PLANTED: 1",
        .args = "{name: n, type: i32, value: 1000}, {name: bug, type: i32, value: X}, "
                "{name: x, type: f32, size: 1000}, {name: y, type: f32, size: 1000, role: out}",
        .more = self->backend->has_grid
                    ? "  reference: {name: planted_reference, grid: [1], block: [32]}\n"
                    : "  reference: {name: planted_reference}\n",
        .grid = 2,
        .block = 32,
        .samples = 1,
    };
    g_autoptr(json_object) rows = run(self, &kernel, values, COUNT, 1);
    if (!rows)
        return false;
    bool is_verified = json_get_bool(find_row(rows, RIGHT), "verified");
    doctor_add(self->findings, self->device.name, "launch",
               is_verified ? FINDING_OK : FINDING_FAILED, "%s: a right kernel is %sverified",
               self->device.model, is_verified ? "" : "not ");
    for (int bug = 1; bug < FAULT; bug++) {
        json_object *row = find_row(rows, bug);
        bool is_caught = has_status(row, "wrong") || has_status(row, "run-failed");
        add(self, bugs[bug], is_caught ? FINDING_OK : FINDING_FAILED,
            is_caught ? "caught" : explain(row));
    }
    json_object *fault = find_row(rows, FAULT), *next = find_row(rows, RIGHT_AGAIN);
    if (has_status(fault, "ok") || !fault)
        add(self, "fault", FINDING_FAILED, explain(fault));
    else if (!has_status(next, "ok"))
        add(self, "fault", FINDING_FAILED, explain(next));
    else
        add(self, "fault", FINDING_OK, "survived");
    return true;
}

typedef struct {
    double least, median, noise; /* the last is half the interquartile range, as a share */
} SampleSummary;

static int compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static SampleSummary summarise(json_object *row)
{
    json_object *list = json_get(row, "samples_ms");
    size_t count = json_length(list);
    g_autofree double *ms = g_new0(double, count + 1);
    for (size_t i = 0; i < count; i++)
        ms[i] = json_as_number(json_at(list, i));
    qsort(ms, count, sizeof *ms, compare_doubles);
    return (SampleSummary){ms[0], ms[count / 2],
                           (ms[count * 3 / 4] - ms[count / 4]) / 2 / ms[count / 2]};
}

/* Returns the value of $X with which the kernel takes `ms`, going by a run with `guess`; or 0. */
static int fit(const DoctorDevice *self, const DoctorKernel *kernel, int guess, double ms)
{
    g_autoptr(json_object) rows = run(self, kernel, &guess, 1, 1);
    return rows ? (int)fmin(fmax(guess * ms / summarise(json_at(rows, 0)).least, 1), 1e9) : 0;
}

static void judge_length(const DoctorDevice *self, json_object *row, double nominal_us,
                         double true_ms, bool is_cold)
{
    SampleSummary samples = summarise(row);
    double error = samples.median / true_ms - 1, excess_us = (samples.least - true_ms) * 1e3;
    double allowed = 0.05 + (self->device.is_cpu ? 0 : GPU_START_US / 1e3 / true_ms);
    /* Only CUDA and HIP name their architectures, and only their streams are held. */
    bool is_held = self->device.kind->architectures && !is_cold;
    bool has_latency = is_held && nominal_us <= 5 && excess_us > LATENCY_US;
    bool is_far_off = nominal_us >= 1000 && fabs(log2(samples.least / true_ms)) > 1;
    FindingStatus status = has_latency || is_far_off                       ? FINDING_FAILED
                           : fabs(error) > allowed || samples.noise > 0.05 ? FINDING_WARNING
                                                                           : FINDING_OK;
    g_autofree char *test = g_strdup_printf("%g us%s", nominal_us, is_cold ? ", cold" : "");
    g_autofree char *known = units_format_time(true_ms), *read = units_format_time(samples.median);
    Finding *finding = doctor_add(self->findings, self->device.name, test, status,
                                  "%s reads %s: error %+.1f%%, noise %.1f%%", known, read,
                                  100 * error, 100 * samples.noise);
    set_figure(finding, "true_ms", true_ms);
    set_figure(finding, "time_ms", samples.median);
    set_figure(finding, "error", error);
    set_figure(finding, "noise", samples.noise);
}

static void test_lengths(const DoctorDevice *self)
{
    enum { COUNT = G_N_ELEMENTS(LENGTHS_US) };
    DoctorKernel kernel = {
        .test = "timing",
        .name = "chain",
        .params = "CHAIN: 1",
        .args = "{name: steps, type: i32, value: X}, {name: out, type: u32, size: 1, role: out}",
        .more = "  cache: warm\n",
        .grid = 1,
        .block = 1,
        .samples = 5,
    };
    int steps[COUNT + 1] = {[COUNT] = fit(self, &kernel, 200000, CALIBRATION_MS)};
    kernel.samples = 20;
    for (int i = 0; i < COUNT; i++)
        steps[i] = (int)ceil(steps[COUNT] * LENGTHS_US[i] / 1e3 / CALIBRATION_MS);
    for (int is_cold = 0; steps[COUNT] && is_cold <= !self->device.is_cpu; is_cold++) {
        g_autoptr(json_object) rows = run(self, &kernel, steps, COUNT + 1, COUNT + 1);
        if (!rows)
            return;
        /* On a busy host, the longest chain may be interrupted every time. */
        double step_ms =
            fmin(summarise(find_row(rows, steps[COUNT])).least / steps[COUNT],
                 self->device.is_cpu
                     ? summarise(find_row(rows, steps[COUNT - 1])).least / steps[COUNT - 1]
                     : INFINITY);
        for (int i = 0; i < COUNT; i++)
            judge_length(self, find_row(rows, steps[i]), LENGTHS_US[i], steps[i] * step_ms,
                         is_cold);
        kernel.more = "  cache: cold\n";
    }
}

/* Returns the floats in the host's widest vector register, or 1 for a GPU. */
static int count_lanes(const Device *device)
{
#ifdef __x86_64__
    int lanes = __builtin_cpu_supports("avx512f") ? 16 : __builtin_cpu_supports("avx") ? 8 : 4;
#else
    int lanes = 4;
#endif
    return device->is_cpu ? lanes : 1;
}

/* The array that is read must be many times as large as the caches. */
static double choose_bytes(const Device *device)
{
    double cache = device->is_cpu ? device_cpu_cache_bytes(3) : (double)device->limits.l2;
    double bytes = fmax((device->is_cpu ? 4 : 8) * cache, (double)device->limits.cores * (4 << 20));
    return fmin(fmax(bytes, device->is_cpu ? 64 << 20 : 0), 1 << 30);
}

static void note_throttling(const DoctorDevice *self, json_object *row)
{
    json_object *flags = json_get(row, "flags");
    for (size_t i = 0; i < json_length(flags); i++) {
        if (g_strcmp0(json_as_text(json_at(flags, i)), "throttled") == 0)
            add(self, "conditions", FINDING_WARNING, "under load it falls below 75% of its clock");
    }
}

/* Returns GB/s or GFLOP/s, or 0. */
static double test_rate(const DoctorDevice *self, bool of_memory)
{
    const Device *device = &self->device;
    int lanes = count_lanes(device), cores = (int)MAX(device->limits.cores, 1);
    int block = device->is_cpu ? 1 : (int)MIN(GPU_BLOCK, device->limits.max_threads);
    int grid = device->is_cpu ? cores : cores * GPU_BLOCKS_A_CORE;
    int floats = grid * block * lanes;
    double a_round = floats * (of_memory ? 4.0 * LOADS_A_ROUND : FLOPS_A_ROUND);
    int rounds = of_memory        ? (int)ceil(choose_bytes(device) / a_round)
                 : device->is_cpu ? CPU_ROUNDS
                                  : GPU_ROUNDS;
    g_autofree char *params =
        g_strdup_printf("%s: 1, LANES: %d, WORKERS: %d", of_memory ? "BANDWIDTH" : "PEAK_RATE",
                        lanes, grid * block);
    g_autofree char *args = g_strdup_printf(
        "{name: count, type: i32, value: X}, {name: in, type: f32, size: %d, fill: 0.5}, "
        "{name: out, type: f32, size: %d, role: out}",
        of_memory ? floats * LOADS_A_ROUND * rounds : floats, floats);
    const DoctorKernel kernel = {of_memory ? "bandwidth" : "peak rate",
                                 "rate",
                                 params,
                                 args,
                                 "  cache: warm\n",
                                 grid,
                                 block,
                                 .samples = 6};
    g_autoptr(json_object) rows = run(self, &kernel, &rounds, 1, 1);
    if (!rows)
        return 0;
    double rate = a_round * rounds / summarise(json_at(rows, 0)).least / 1e6;
    g_autofree char *number = units_format_number(rate);
    set_figure(doctor_add(self->findings, device->name, kernel.test, FINDING_OK, "%s %s", number,
                          of_memory ? "GB/s" : "GFLOP/s in f32"),
               of_memory ? "gbps" : "gflops", rate);
    note_throttling(self, json_at(rows, 0));
    return rate;
}

void doctor_test(const DoctorDevice *self)
{
    if (!test_planted(self))
        return;
    test_lengths(self);
    DevicePeaks peaks;
    peaks.gbps = test_rate(self, true);
    peaks.gflops = test_rate(self, false);
    g_autoptr(GError) error = NULL;
    if (peaks.gbps > 0 && peaks.gflops > 0 &&
        !device_peaks_store(self->device.model, peaks, &error))
        doctor_add(self->findings, self->device.name, "roofline", FINDING_WARNING,
                   "the rates are not stored: %s", error->message);
}

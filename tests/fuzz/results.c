/* The input is a file of results: an import, a benchmark's CSV, a trace and a baseline in turn. */
#include "analysis/select.h"
#include "compat/xla/baseline.h"
#include "import/import.h"
#include "measure/parser.h"
#include "measure/trace.h"
#include "target.h"

#define INPUT "output.csv"

static void read_import(void)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Table) table = import_file(INPUT, NULL, &error);
    g_assert(!table != !error);
}

static void read_report(void)
{
    const Measure measure = {.from = MEASURE_CSV};
    g_autoptr(MeasureParser) parser = measure_parser_new(&measure, ".");
    g_autoptr(Attempt) attempt = attempt_new();
    attempt->out = g_strdup("");
    attempt->err = g_strdup("");
    measure_parser_finish(parser, attempt);
    g_assert(attempt->status == STATUS_OK || attempt->error);
}

static void read_trace(const char *per)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GArray) durations = trace_read(INPUT, "gemm", per, &error);
    g_assert(!durations != !error);
}

static void check_baseline(const Baseline *baseline)
{
    g_autoptr(Table) table = table_new(run_new());
    const Metric metric = {g_intern_string("DEVICE_TIME"), 2};
    import_put_cells(table, (Result){.time_ms = 2, .metrics = &metric, .metric_count = 1}, NULL, 0);
    g_autoptr(GArray) rows = select_in_mesh_order(table);
    BaselineCheck check = {.out = fopen("check.txt", "w"), .config_id = "gemm"};
    g_assert(check.out);
    g_autoptr(GError) error = NULL;
    bool checked = baseline_check(baseline, table, rows, &check, &error);
    g_assert(checked == !error);
    fclose(check.out);
}

static void read_baseline(void)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Baseline) baseline = baseline_read(INPUT, &error);
    g_assert(!baseline != !error);
    if (baseline)
        check_baseline(baseline);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const pers[] = {"run", "event", "device"};
    write_input(INPUT, data, size);
    read_import();
    read_report();
    read_trace(pers[size % G_N_ELEMENTS(pers)]);
    read_baseline();
    return 0;
}

#include "compat/xla/baseline.h"

#include <math.h>
#include <string.h>

#include "analysis/select.h"
#include "base/error.h"
#include "base/file.h"
#include "base/number.h"
#include "base/text.h"
#include "compat/xla/results.h"
#include "spec/yaml_tree.h"

struct Baseline {
    char *path;
    NodeTree *tree;
};

typedef struct {
    const char *key, *category, *field;
} KnownMetric;

static const KnownMetric known_metrics[] = {
    {"WALL_TIME", "CPU", "baseline_ms"},       {"CPU_TIME", "CPU", "baseline_ms"},
    {"GPU_DEVICE_TIME", "GPU", "baseline_ms"}, {"GPU_DEVICE_MEMCPY_TIME", "GPU", "baseline_ms"},
    {"PEAK_CPU_MEMORY", "CPU", "baseline_gb"}, {"PEAK_GPU_MEMORY", "GPU", "baseline_gb"},
};

static void print_escaped(FILE *out, const char *text, const char *special)
{
    g_autofree char *printable = text_printable(text, true);
    for (const char *at = printable; *at; at++) {
        if (strchr(special, *at))
            fprintf(out, "%%%02X", *at);
        else
            fputc(*at, out);
    }
}

/* Prints an annotation for GitHub Actions, such as "::error title=TITLE::MESSAGE". */
G_GNUC_PRINTF(4, 0)
static void annotate(const BaselineCheck *check, const char *level, const char *title,
                     const char *format, va_list args)
{
    g_autofree char *message = g_strdup_vprintf(format, args);
    fprintf(check->out, "::%s ", level);
    if (check->file) {
        fputs("file=", check->out);
        print_escaped(check->out, check->file, "%\n,:");
        fputc(',', check->out);
    }
    fprintf(check->out, "title=%s::", title);
    print_escaped(check->out, message, "%\n");
    fputc('\n', check->out);
}

G_GNUC_PRINTF(3, 4)
static void report_failure(BaselineCheck *check, const char *title, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    annotate(check, "error", title, format, args);
    va_end(args);
    check->failures++;
}

G_GNUC_PRINTF(3, 4)
static void report_warning(const BaselineCheck *check, const char *title, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    annotate(check, "warning", title, format, args);
    va_end(args);
}

Baseline *baseline_read(const char *path, GError **error)
{
    g_autofree char *text = file_read_text(path, NODE_MAX_BYTES, error);
    g_autoptr(NodeTree) tree = text ? node_tree_new(text, path, error) : NULL;
    if (!tree)
        return NULL;
    Baseline *baseline = g_new(Baseline, 1);
    *baseline = (Baseline){g_strdup(path), g_steal_pointer(&tree)};
    return baseline;
}

void baseline_free(Baseline *baseline)
{
    g_free(baseline->path);
    node_tree_free(baseline->tree);
    g_free(baseline);
}

static double get_number(const Node *map, const char *key)
{
    const Node *node = node_get(map, key);
    double number;
    if (!node || !node->text)
        return NAN;
    Value value = node_value(node);
    if (value_is_number(value))
        return value_as_double(value);
    return number_parse(node->text, &number) ? number : NAN;
}

static char *fixed(double number, int decimals)
{
    GString *text = g_string_new(NULL);
    number_append_fixed(text, number, decimals);
    return g_string_free(text, false);
}

static void compare(BaselineCheck *check, const char *id, const XlaMetric *metric, double base,
                    double threshold)
{
    double bound = base * (1 + threshold);
    g_autofree char *value = fixed(metric->value, 3), *expected = fixed(base, 3);
    g_autofree char *most = fixed(bound, 3), *share = fixed(threshold * 100, 1);
    g_autofree char *details =
        g_strdup_printf("%s of %s is %s %s (baseline %s, threshold %s%%, bound %s)", metric->key,
                        id, value, metric->unit, expected, share, most);
    g_autofree char *printable = text_printable(details, false);
    bool regressed = metric->value > bound;
    fprintf(check->out, "%s: %s\n", regressed ? "FAIL" : "pass", printable);
    check->compared++;
    if (!regressed)
        return;
    g_autofree char *title = g_strconcat("REGRESSION: ", metric->key, NULL);
    g_autofree char *change =
        fabs(base) > 1e-9 ? fixed((metric->value - base) / base * 100, 2) : g_strdup("inf");
    report_failure(check, title, "%s: up %s%%", details, change);
}

static const KnownMetric *find_known(const char *key)
{
    for (size_t i = 0; i < G_N_ELEMENTS(known_metrics); i++) {
        if (g_str_equal(known_metrics[i].key, key))
            return &known_metrics[i];
    }
    return NULL;
}

/* Returns the reason why the metric could not be compared, or NULL if it was. The key itself says
 * whether the CPU's or the GPU's names are meant. */
static const char *check_metric(const KnownMetric *known, const Node *limits, const char *id,
                                const Table *table, size_t row, BaselineCheck *check)
{
    if (!known)
        return "it is not a metric that a baseline can limit";
    double base = get_number(limits, known->field), threshold = get_number(limits, "threshold");
    if (isnan(base) || isnan(threshold))
        return "its baseline and its threshold must both be numbers";
    g_autoptr(GArray) metrics = xla_metrics(table, row, known->category);
    for (guint i = 0; i < metrics->len; i++) {
        const XlaMetric *metric = &g_array_index(metrics, XlaMetric, i);
        if (g_str_equal(metric->key, known->key)) {
            compare(check, id, metric, base, threshold);
            return NULL;
        }
    }
    return "the result does not have it";
}

static bool check_limits(const Baseline *baseline, const char *id, const Table *table, size_t row,
                         BaselineCheck *check, GError **error)
{
    const Node *config = node_get(baseline->tree->root, id);
    if (!config || config->kind != NODE_MAP) {
        report_warning(check, "NO BASELINE", "%s has no limits for the config id %s",
                       baseline->path, id);
        return true;
    }
    for (int i = 0; i < config->count; i++) {
        const Node *key = config->keys[i], *limits = config->items[i];
        const KnownMetric *known = find_known(key->text);
        if (known && !node_get(limits, known->field) &&
            (node_get(limits, "baseline_ms") || node_get(limits, "baseline_gb")))
            return fail_input(error, "%s:%d: %s needs %s", baseline->path, key->line, key->text,
                              known->field);
        const char *reason = check_metric(known, limits, id, table, row, check);
        if (reason)
            report_warning(check, "SKIPPED", "%s:%d: %s: %s", baseline->path, key->line, key->text,
                           reason);
    }
    return true;
}

static bool check_row(const Baseline *baseline, const Table *table, size_t row,
                      BaselineCheck *check, GError **error)
{
    const Row *result = table_row(table, row);
    g_autofree char *id =
        check->config_id ? g_strdup(check->config_id) : xla_field(table, row, "config_id");
    if (status_is_failure(result->status))
        report_failure(check, "FAILED", "%s is %s: %s", id, status_name(result->status),
                       result->error ? result->error : "no reason is recorded");
    return result->status != STATUS_OK || check_limits(baseline, id, table, row, check, error);
}

bool baseline_check(const Baseline *baseline, const Table *table, const GArray *rows,
                    BaselineCheck *check, GError **error)
{
    for (guint i = 0; i < rows->len; i++) {
        if (!check_row(baseline, table, select_at(rows, i), check, error))
            return false;
    }
    if (!rows->len)
        report_failure(check, "NO RESULT", "there is no result to check");
    RunState state = table->run->state;
    if (state != RUN_DONE)
        report_failure(check, "UNFINISHED", "the run is %s, not done", run_state_name(state));
    if (!check->compared && !check->failures) {
        report_warning(check, "NOTHING COMPARED", "no metric was held against a baseline");
        notes_add(check->notes,
                  "warning: nothing was compared, so this check says nothing of the run");
    }
    fprintf(check->out, "%d compared, %d failed\n", check->compared, check->failures);
    return true;
}

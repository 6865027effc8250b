/* Reads the `measure` key. */
#include "base/text.h"
#include "base/units.h"
#include "spec/keys.h"

const char *const measure_names[] = {
    [MEASURE_CSV] = "csv",
    [MEASURE_LINES] = "lines",
    [MEASURE_WALL] = "wall",
    [MEASURE_TRACE] = "trace",
    [MEASURE_GOOGLE_BENCHMARK] = "google-benchmark",
    [MEASURE_NVBENCH] = "nvbench",
    [MEASURE_HYPERFINE] = "hyperfine",
    NULL,
};

static bool read_from(const SpecReader *reader, const Node *node, GError **error)
{
    int kind = reader_choose(reader, node, measure_names, error);
    if (kind >= 0)
        reader->spec->measure.from = kind;
    return kind >= 0;
}

static bool read_regex(const SpecReader *reader, const Node *node, GError **error)
{
    g_autofree char *pattern = reader_text(reader, node, error);
    if (!pattern)
        return false;
    g_autoptr(GError) cause = NULL;
    GRegex *regex = reader->spec->measure.regex = g_regex_new(pattern, 0, 0, &cause);
    if (!regex)
        return reader_fail(reader, node, error, "%s", cause->message);
    int name_groups = g_regex_get_string_number(regex, MEASURE_NAME_GROUP) > 0;
    return g_regex_get_capture_count(regex) > name_groups ||
           reader_fail(reader, node, error, "regex has no group (put the time in parentheses)");
}

static bool read_unit(const SpecReader *reader, const Node *node, GError **error)
{
    if (!reader_expect(reader, node, NODE_SCALAR, "a unit", error))
        return false;
    reader->spec->measure.unit_ms = units_time_scale(node->text);
    return reader->spec->measure.unit_ms > 0 ||
           reader_fail(reader, node, error, "%s is no unit of time (use ns, us, ms or s)",
                       node->text);
}

static bool read_path(const SpecReader *reader, const Node *node, GError **error)
{
    g_autofree char *path = reader_text(reader, node, error);
    if (path)
        reader->spec->measure.trace.path = text_intern(path);
    return path != NULL;
}

static bool read_event(const SpecReader *reader, const Node *node, GError **error)
{
    g_autofree char *pattern = reader_text(reader, node, error);
    if (!pattern)
        return false;
    reader->spec->measure.trace.event = text_intern(pattern);
    g_autoptr(GError) cause = NULL;
    g_autoptr(GRegex) regex = g_regex_new(pattern, 0, 0, &cause);
    return regex || reader_fail(reader, node, error, "%s", cause->message);
}

static bool read_per(const SpecReader *reader, const Node *node, GError **error)
{
    static const char *const rules[] = {"run", "event", "device", NULL};
    int rule = reader_choose(reader, node, rules, error);
    if (rule >= 0)
        reader->spec->measure.trace.per = text_intern(rules[rule]);
    return rule >= 0;
}

static bool read_dialect(const SpecReader *reader, const Node *node, GError **error)
{
    reader->spec->measure.xla =
        reader_choose(reader, node, (const char *[]){"xla", NULL}, error) == 0;
    return reader->spec->measure.xla;
}

static bool read_profile(const SpecReader *reader, const Node *node, GError **error)
{
    reader->spec->measure.profile = reader_text(reader, node, error);
    return reader->spec->measure.profile;
}

static bool read_stats(const SpecReader *reader, const Node *node, GError **error)
{
    return reader_command(reader, node, &reader->spec->measure.stats, error);
}

/* Returns what is wrong with the settings for stat lines, or NULL. */
static const char *find_stats_fault(const Measure *measure)
{
    if (measure->from != MEASURE_LINES && (measure->xla || measure->stats.words))
        return "dialect and stats need from: lines";
    if (measure->profile && !measure->stats.words)
        return "profile needs stats, the command that turns it into lines";
    return measure->xla && (measure->regex || measure->unit_ms > 0)
               ? "dialect: xla takes no regex or unit"
               : NULL;
}

bool measure_read(const SpecReader *reader, const Node *node, GError **error)
{
    static const char *const settings[] = {"from", "path",    "event",   "per",   "regex",
                                           "unit", "dialect", "profile", "stats", NULL};
    static KeyReader *const readers[] = {read_from,    read_path,    read_event,
                                         read_per,     read_regex,   read_unit,
                                         read_dialect, read_profile, read_stats};
    Measure *measure = &reader->spec->measure;
    measure->where = reader_where(reader, node);
    if (node->kind != NODE_MAP)
        return read_from(reader, node, error);
    for (int i = 0; i < node->count; i++) {
        int setting = reader_choose(reader, node->keys[i], settings, error);
        if (setting < 0 || !readers[setting](reader, node->items[i], error))
            return false;
    }
    if (measure->from != MEASURE_TRACE &&
        (measure->trace.path || measure->trace.event || measure->trace.per))
        return reader_fail(reader, node, error, "path, event and per need from: trace");
    const char *fault = find_stats_fault(measure);
    if (fault)
        return reader_fail(reader, node, error, "%s", fault);
    return measure->from == MEASURE_LINES || (!measure->regex && measure->unit_ms == 0) ||
           reader_fail(reader, node, error, "regex and unit need from: lines");
}

#include "spec/measure.h"

#include "base/text.h"
#include "base/units.h"

static bool read_from(const Reading *reading, const Node *node, GError **error)
{
    static const char *const kinds[] = {[MEASURE_CSV] = "csv",
                                        [MEASURE_LINES] = "lines",
                                        [MEASURE_WALL] = "wall",
                                        [MEASURE_TRACE] = "trace",
                                        NULL};
    int kind = reading_choose(reading, node, kinds, error);
    if (kind >= 0)
        reading->spec->measure.from = kind;
    return kind >= 0;
}

static bool read_regex(const Reading *reading, const Node *node, GError **error)
{
    g_autofree char *pattern = reading_text(reading, node, error);
    if (!pattern)
        return false;
    g_autoptr(GError) cause = NULL;
    GRegex *regex = reading->spec->measure.regex = g_regex_new(pattern, 0, 0, &cause);
    if (!regex)
        return reading_fail(reading, node, error, "%s", cause->message);
    return g_regex_get_capture_count(regex) > 0 ||
           reading_fail(reading, node, error, "regex has no group (put the time in parentheses)");
}

static bool read_unit(const Reading *reading, const Node *node, GError **error)
{
    if (!reading_expect(reading, node, NODE_SCALAR, "a unit", error))
        return false;
    reading->spec->measure.unit_ms = units_time_scale(node->text);
    return reading->spec->measure.unit_ms > 0 ||
           reading_fail(reading, node, error, "%s is no unit of time (use ns, us, ms or s)",
                        node->text);
}

static bool read_path(const Reading *reading, const Node *node, GError **error)
{
    g_autofree char *path = reading_text(reading, node, error);
    if (path)
        reading->spec->measure.trace.path = text_intern(path);
    return path != NULL;
}

static bool read_event(const Reading *reading, const Node *node, GError **error)
{
    g_autofree char *pattern = reading_text(reading, node, error);
    if (!pattern)
        return false;
    reading->spec->measure.trace.event = text_intern(pattern);
    g_autoptr(GError) cause = NULL;
    g_autoptr(GRegex) regex = g_regex_new(pattern, 0, 0, &cause);
    return regex || reading_fail(reading, node, error, "%s", cause->message);
}

static bool read_per(const Reading *reading, const Node *node, GError **error)
{
    static const char *const rules[] = {"run", "event", "device", NULL};
    int rule = reading_choose(reading, node, rules, error);
    if (rule >= 0)
        reading->spec->measure.trace.per = text_intern(rules[rule]);
    return rule >= 0;
}

static bool read_dialect(const Reading *reading, const Node *node, GError **error)
{
    reading->spec->measure.xla =
        reading_choose(reading, node, (const char *[]){"xla", NULL}, error) == 0;
    return reading->spec->measure.xla;
}

static bool read_profile(const Reading *reading, const Node *node, GError **error)
{
    reading->spec->measure.profile = reading_text(reading, node, error);
    return reading->spec->measure.profile;
}

static bool read_stats(const Reading *reading, const Node *node, GError **error)
{
    return reading_command(reading, node, &reading->spec->measure.stats, error);
}

/* What is wrong with the settings of stat lines, or NULL. */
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

bool measure_read(const Reading *reading, const Node *node, GError **error)
{
    static const char *const settings[] = {"from", "path",    "event",   "per",   "regex",
                                           "unit", "dialect", "profile", "stats", NULL};
    static KeyReader *const readers[] = {read_from,    read_path,    read_event,
                                         read_per,     read_regex,   read_unit,
                                         read_dialect, read_profile, read_stats};
    Measure *measure = &reading->spec->measure;
    measure->where = reading_where(reading, node);
    if (node->kind != NODE_MAP)
        return read_from(reading, node, error);
    for (int i = 0; i < node->count; i++) {
        int setting = reading_choose(reading, node->keys[i], settings, error);
        if (setting < 0 || !readers[setting](reading, node->items[i], error))
            return false;
    }
    if (measure->from != MEASURE_TRACE &&
        (measure->trace.path || measure->trace.event || measure->trace.per))
        return reading_fail(reading, node, error, "path, event and per need from: trace");
    const char *fault = find_stats_fault(measure);
    if (fault)
        return reading_fail(reading, node, error, "%s", fault);
    return measure->from == MEASURE_LINES || (!measure->regex && measure->unit_ms == 0) ||
           reading_fail(reading, node, error, "regex and unit need from: lines");
}

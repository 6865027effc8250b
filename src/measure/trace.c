#include "measure/trace.h"

#include <math.h>
#include <string.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/file.h"
#include "base/json_read.h"
#include "base/json_stream.h"
#include "base/number.h"
#include "measure/parser.h"

typedef enum { NAME, DUR, PID, RUN_ID, DEVICE_PS, FIELD_COUNT } Field;

typedef struct Scan {
    const char *file;
    JsonStream *json;
    GRegex *regex;
    void (*rule)(struct Scan *scan);
    GString *fields[FIELD_COUNT]; /* the tokens of the event at hand; empty where it has none */
    GHashTable *names;            /* a name's token to whether it matches */
    size_t name_bytes;
    GHashTable *runs; /* a run id's token to its index in `durations` */
    char *pid;        /* the least so far */
    GArray *durations;
    GError *lack; /* the first event that counts and has no duration */
} Scan;

static void scan_clear(Scan *scan)
{
    g_clear_pointer(&scan->json, json_stream_free);
    g_clear_pointer(&scan->regex, g_regex_unref);
    for (int i = 0; i < FIELD_COUNT; i++)
        g_string_free(scan->fields[i], true);
    g_hash_table_unref(scan->names);
    g_hash_table_unref(scan->runs);
    g_free(scan->pid);
    g_array_unref(scan->durations);
    g_clear_error(&scan->lack);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Scan, scan_clear)

/* JAX writes its numbers as strings. */
static double read_duration(Scan *scan, Field field)
{
    const char *token = scan->fields[field]->str;
    double number = NAN;
    bool usable = number_parse(token + (*token == '"'), &number) && isfinite(number);
    if (!usable && !scan->lack)
        fail_input(&scan->lack, "%s:%zu: the event %.80s\" matches, but has no number for %s",
                   scan->file, json_stream_line(scan->json), scan->fields[NAME]->str,
                   field == DUR ? "dur" : "args.device_duration_ps");
    return number / (field == DUR ? 1e3 : 1e9);
}

static void add_per_event(Scan *scan)
{
    double ms = read_duration(scan, DUR);
    g_array_append_val(scan->durations, ms);
}

static void add_per_run(Scan *scan)
{
    const char *id = scan->fields[RUN_ID]->len ? scan->fields[RUN_ID]->str : "\"0";
    void *index;
    if (g_hash_table_lookup_extended(scan->runs, id, NULL, &index)) {
        double *longest = &g_array_index(scan->durations, double, GPOINTER_TO_UINT(index));
        *longest = fmax(*longest, read_duration(scan, DUR));
        return;
    }
    g_hash_table_insert(scan->runs, g_strdup(id), GUINT_TO_POINTER(scan->durations->len));
    add_per_event(scan);
}

/* Numbers come before the strings that PyTorch writes. */
static int compare_pids(const char *a, const char *b)
{
    double x, y;
    bool a_is_number = number_parse(a, &x), b_is_number = number_parse(b, &y);
    if (a_is_number && b_is_number)
        return (x > y) - (x < y);
    return a_is_number == b_is_number ? strcmp(a, b) : b_is_number - a_is_number;
}

static void add_per_device(Scan *scan)
{
    int order = scan->pid ? compare_pids(scan->fields[PID]->str, scan->pid) : -1;
    if (order < 0) {
        g_free(scan->pid);
        scan->pid = g_strdup(scan->fields[PID]->str);
        g_array_set_size(scan->durations, 0);
        g_clear_error(&scan->lack);
    }
    if (order <= 0) {
        double ms = read_duration(scan, DEVICE_PS);
        g_array_append_val(scan->durations, ms);
    }
}

static bool token_matches(const GRegex *regex, const char *token)
{
    g_autofree char *list = strchr(token, '\\') ? g_strconcat("[", token, "\"]", NULL) : NULL;
    g_auto(GStrv) unescaped = list ? json_parse_texts(list) : NULL;
    g_autofree char *name = g_utf8_make_valid(unescaped ? unescaped[0] : token + 1, -1);
    return g_regex_match(regex, name, 0, NULL);
}

/* A trace repeats few names many times, so the answers are kept, up to a limit. */
static bool name_matches(Scan *scan)
{
    enum { MAX_BYTES = 4 << 20, ENTRY_BYTES = 64 };
    const GString *name = scan->fields[NAME];
    void *known;
    if (*name->str != '"')
        return false;
    if (g_hash_table_lookup_extended(scan->names, name->str, NULL, &known))
        return known != NULL;
    bool matches = token_matches(scan->regex, name->str);
    scan->name_bytes += name->len + ENTRY_BYTES;
    if (scan->name_bytes < MAX_BYTES)
        g_hash_table_insert(scan->names, g_strdup(name->str), matches ? scan : NULL);
    return matches;
}

static GString *find_field(Scan *scan, const char *key, Field first, Field last)
{
    static const char *const keys[] = {"name", "dur", "pid", "run_id", "device_duration_ps"};
    for (Field field = first; field <= last; field++) {
        if (*key == *keys[field] && g_str_equal(key, keys[field]))
            return scan->fields[field];
    }
    return NULL;
}

static void read_args(Scan *scan)
{
    JsonStream *json = scan->json;
    for (bool more = json_stream_enter(json, '{'); more; more = json_stream_next(json, '}'))
        json_stream_value(json, find_field(scan, json_stream_key(json), RUN_ID, DEVICE_PS));
}

static void read_event(Scan *scan)
{
    JsonStream *json = scan->json;
    for (int i = 0; i < FIELD_COUNT; i++)
        g_string_truncate(scan->fields[i], 0);
    for (bool more = json_stream_enter(json, '{'); more; more = json_stream_next(json, '}')) {
        const char *key = json_stream_key(json);
        if (g_str_equal(key, "args") && (!scan->fields[NAME]->len || name_matches(scan)))
            read_args(scan);
        else
            json_stream_value(json, find_field(scan, key, NAME, PID));
    }
    if (name_matches(scan))
        scan->rule(scan);
}

static bool read_document(Scan *scan, GError **error)
{
    JsonStream *json = scan->json;
    bool found = false;
    for (bool more = json_stream_enter(json, '{'); more; more = json_stream_next(json, '}')) {
        if (!g_str_equal(json_stream_key(json), "traceEvents") || json_stream_peek(json) != '[') {
            json_stream_value(json, NULL);
            continue;
        }
        found = true;
        for (bool any = json_stream_enter(json, '['); any; any = json_stream_next(json, ']'))
            read_event(scan);
    }
    if (!json_stream_finish(json, error))
        return false;
    if (!found)
        return fail_input(error, "%s: no Chrome trace: it has no traceEvents list", scan->file);
    return !scan->lack || fail_input(error, "%s", scan->lack->message);
}

/* Returns the pattern of the device's events for a task that names a collective, or else NULL. */
static const char *collective_pattern(const char *task)
{
    static const char *const collectives[][2] = {
        {"all_to_all_ici_op", "all-to-all.[0-9]+"},
        {"all_gather_ici_op", "all-gather.[0-9]+"},
        {"psum_ici_op", "all-reduce.[0-9]+"},
        {"ppermute_ici_op", "collective-permute.[0-9]+"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(collectives); i++) {
        if (g_str_equal(task, collectives[i][0]))
            return collectives[i][1];
    }
    return NULL;
}

static bool choose_rule(Scan *scan, const char *event, const char *per, GError **error)
{
    const char *collective = NULL;
    if (g_strcmp0(per, "event") == 0)
        scan->rule = add_per_event;
    else if ((collective = collective_pattern(event)) || g_strcmp0(per, "device") == 0)
        scan->rule = add_per_device;
    g_autofree char *pattern = g_utf8_make_valid(collective ? collective : event, -1);
    g_autoptr(GError) cause = NULL;
    scan->regex = g_regex_new(pattern, G_REGEX_ANCHORED, 0, &cause);
    return scan->regex || fail_input(error, "%s", cause->message);
}

GArray *trace_read(const char *file, const char *event, const char *per, GError **error)
{
    g_auto(Scan) scan = {
        .file = file,
        .rule = add_per_run,
        .names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .runs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .durations = g_array_new(false, false, sizeof(double)),
    };
    for (int i = 0; i < FIELD_COUNT; i++)
        scan.fields[i] = g_string_new(NULL);
    if (!choose_rule(&scan, event, per, error))
        return NULL;
    scan.json = json_stream_new(file, error);
    if (!scan.json || !read_document(&scan, error))
        return NULL;
    if (scan.rule == add_per_device && !scan.durations->len) {
        fail_work(error, "%s: no event matches %s", file, g_regex_get_pattern(scan.regex));
        return NULL;
    }
    return g_array_ref(scan.durations);
}

/* These find a trace where JAX's profiler puts it:
 * FOLDER/plugins/profile/DATE/HOST.trace.json.gz. */

static char *find_newest(const char *folder)
{
    g_auto(GStrv) names = folder_list(folder);
    char *newest = NULL;
    struct timespec latest = {0};
    for (char **name = names; *name; name++) {
        g_autofree char *path = g_build_filename(folder, *name, NULL);
        struct stat info;
        if (stat(path, &info) != 0 || !S_ISDIR(info.st_mode) ||
            info.st_mtim.tv_sec < latest.tv_sec ||
            (info.st_mtim.tv_sec == latest.tv_sec && info.st_mtim.tv_nsec < latest.tv_nsec))
            continue;
        latest = info.st_mtim;
        g_free(newest);
        newest = g_steal_pointer(&path);
    }
    return newest;
}

/* Returns how many names in `folder` have that ending, and sets `*path` to one of them. */
static int find_ending(const char *folder, const char *ending, char **path)
{
    g_auto(GStrv) names = folder_list(folder);
    int count = 0;
    for (char **name = names; *name; name++) {
        if (g_str_has_suffix(*name, ending) && count++ == 0)
            *path = g_build_filename(folder, *name, NULL);
    }
    return count;
}

char *trace_find(const char *path, GError **error)
{
    if (!g_file_test(path, G_FILE_TEST_IS_DIR))
        return g_strdup(path);
    g_autofree char *profiles = g_build_filename(path, "plugins", "profile", NULL);
    g_autofree char *newest = find_newest(profiles), *file = NULL;
    const char *folder = newest ? newest : path;
    int count = find_ending(folder, ".trace.json.gz", &file);
    if (count == 0)
        count = find_ending(folder, ".trace.json", &file);
    if (count == 1)
        return g_steal_pointer(&file);
    if (count == 0 && !newest)
        fail_input(error, "%s: there is no profile here", profiles);
    else
        fail_input(error, "%s: expected one *.trace.json.gz, found %d", folder, count);
    return NULL;
}

/* The rest is `measure: trace`. If the trace cannot be used, the wall time is, and the attempt says
 * so. */

/* Returns when the file last changed, in microseconds, or 0 if there is none. */
static int64_t change_time(const char *file)
{
    struct stat info;
    if (!file || stat(file, &info) != 0)
        return 0;
    return (int64_t)info.st_ctim.tv_sec * G_USEC_PER_SEC + info.st_ctim.tv_nsec / 1000;
}

void measure_parser_expect_trace(MeasureParser *parser, const char *path, const char *name)
{
    enum { TICK_US = 11000 }; /* of the clock that stamps files */
    g_autofree char *file = trace_find(path, NULL);
    parser->trace = (TraceWatch){path, name, change_time(file)};
    if (ABS(g_get_real_time() - parser->trace.earlier) < TICK_US)
        g_usleep(TICK_US);
}

static GArray *read_fresh(const MeasureParser *parser, const char *event, GError **error)
{
    g_autofree char *file = trace_find(parser->trace.path, error);
    int64_t changed = change_time(file);
    if (changed && changed <= parser->trace.earlier) {
        fail_work(error, "%s was left by an earlier execution", file);
        return NULL;
    }
    return file ? trace_read(file, event, parser->measure->trace.per, error) : NULL;
}

static bool finish(MeasureParser *parser, Attempt *attempt, GError **error)
{
    const char *event =
        parser->measure->trace.event ? parser->measure->trace.event : parser->trace.name;
    g_autoptr(GError) cause = NULL;
    g_autoptr(GArray) durations = read_fresh(parser, event, &cause);
    if (!durations) {
        g_assert(cause);
        g_autofree char *err = attempt->err;
        attempt->err =
            g_strdup_printf("%skbench: using the wall time: %s\n", err ? err : "", cause->message);
        attempt->flags = g_strdup(FLAG_WALL_TIME);
        return measure_format_wall.finish(parser, attempt, error);
    }
    if (!durations->len)
        return fail_input(error, "no event of its trace matches %s", event);
    Reading *reading = reading_new(NULL);
    g_array_append_vals(reading->samples, durations->data, durations->len);
    g_ptr_array_add(attempt->readings, reading);
    return true;
}

const MeasureFormat measure_format_trace = {.name = "trace", .finish = finish};

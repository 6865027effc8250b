#include "engine/kept.h"

#include <inttypes.h>

#include "base/error.h"
#include "base/placeholders.h"
#include "base/words.h"
#include "build/depends.h"
#include "build/depends_scan.h"
#include "db/attempts.h"
#include "db/resume.h"

struct Kept {
    History *history;
    const Table *table;
    const Plan *plan;
    GHashTable *inputs;
    GHashTable *points;  /* position to KeptPoint */
    GHashTable *repeats; /* point_key to the number of KeptPoints that have it */
};

static void kept_point_free(void *data)
{
    KeptPoint *point = data;
    trial_free(point->trial);
    g_clear_pointer(&point->build, build_free);
    g_array_unref(point->wanted);
    g_free(point);
}

/* The files that are read anew by each execution, rather than once by a compiler. */
static GPtrArray *list_scripts(const Kept *kept)
{
    const Spec *spec = kept->plan->spec;
    GPtrArray *paths = words_new();
    if (!kept->plan->compile) {
        g_autofree gpointer *all = g_hash_table_get_keys_as_array(kept->inputs, NULL);
        words_add_all(paths, (const char **)all);
    } else if (spec->run.words) {
        depends_of_script(paths, (const char **)spec->run.words, spec->dir);
        if (placeholders_uses((const char **)spec->run.words, "file"))
            plan_add_files(kept->plan, paths);
        imports_add(paths, spec->dir);
    }
    return paths;
}

static bool check_scripts(const Kept *kept, GError **error)
{
    g_autoptr(GPtrArray) paths = list_scripts(kept);
    for (const char **path = words_lend(paths); *path; path++) {
        const char *digest = g_hash_table_lookup(kept->inputs, *path);
        if (digest && !g_str_equal(digest, digests_of(kept->plan->digests, *path)))
            return fail_input(error,
                              "run %" PRId64 " cannot be measured again: %s has changed since, "
                              "and only builds are kept, not scripts",
                              kept->table->run->id, *path);
    }
    return true;
}

Kept *kept_new(History *history, const Table *table, const Plan *plan, GError **error)
{
    Kept *kept = g_new(Kept, 1);
    *kept = (Kept){history,
                   table,
                   plan,
                   history_get_inputs(history, table->run->id, error),
                   g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, kept_point_free),
                   g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, NULL)};
    if (!kept->inputs || !check_scripts(kept, error))
        g_clear_pointer(&kept, kept_free);
    return kept;
}

void kept_free(Kept *kept)
{
    g_hash_table_unref(kept->repeats);
    g_hash_table_unref(kept->points);
    g_clear_pointer(&kept->inputs, g_hash_table_unref);
    g_free(kept);
}

GHashTable *kept_inputs(const Kept *kept)
{
    return kept->inputs;
}

/* The mesh's point is the result's, less the input that the benchmark may have added. */
static Trial *make_candidate(Kept *kept, size_t row)
{
    g_autoptr(Point) point = table_point(kept->table, row);
    if (point_get(kept->plan->names, PARAM_INPUT_ID).type == VALUE_MISSING &&
        point_get(point, PARAM_INPUT_ID).type != VALUE_MISSING)
        point->count--;
    Trial *trial =
        trial_new(point, (PointRef){point_key(point), 0}, table_row(kept->table, row)->position);
    PointRef *ref = &trial->ref;
    ref->occurrence = GPOINTER_TO_INT(g_hash_table_lookup(kept->repeats, &ref->key));
    g_hash_table_insert(kept->repeats, &ref->key, GINT_TO_POINTER(ref->occurrence + 1));
    return trial;
}

static KeptPoint *add_point(Kept *kept, size_t row, Build *build)
{
    const Row *was = table_row(kept->table, row);
    KeptPoint *point = g_new(KeptPoint, 1);
    *point = (KeptPoint){make_candidate(kept, row), build, was->verified,
                         g_array_new(false, false, sizeof(uint64_t))};
    point->trial->build = build;
    bool unbuilt = kept->plan->compile && !(build && build->path);
    if (was->status == STATUS_WRONG || was->status == STATUS_SKIPPED ||
        (unbuilt && status_is_failure(was->status)))
        trial_fail(point->trial, was->status, was->error);
    g_hash_table_insert(kept->points, &point->trial->position, point);
    return point;
}

static bool check_build(const Kept *kept, const KeptPoint *point, GError **error)
{
    const char *path = point->build ? point->build->path : NULL;
    if (!kept->plan->compile || point->trial->status != STATUS_OK ||
        (path && g_file_test(path, G_FILE_TEST_EXISTS)))
        return true;
    g_autofree char *label = point_label(point->trial->point, kept->plan->spec->stem);
    return fail_input(error,
                      "run %" PRId64 " cannot be measured again: the build of %s is no longer in "
                      "the cache (`kbench gc` removes old builds)",
                      kept->table->run->id, label);
}

KeptPoint *kept_want(Kept *kept, size_t row, GError **error)
{
    KeptPoint *point = g_hash_table_lookup(kept->points, &table_row(kept->table, row)->position);
    if (!point) {
        g_autoptr(Evidence) evidence =
            history_get_evidence(kept->history, kept->table->run->id, row, error);
        if (!evidence)
            return NULL;
        point = add_point(kept, row, g_steal_pointer(&evidence->build));
    }
    g_autoptr(Point) whole = table_point(kept->table, row);
    uint64_t key = point_key(whole);
    g_array_append_val(point->wanted, key);
    return check_build(kept, point, error) ? point : NULL;
}

int64_t kept_count(const Kept *kept)
{
    return g_hash_table_size(kept->points);
}

bool kept_is_wanted(const KeptPoint *point, const Result *result)
{
    uint64_t key = point_key(result->point), whole = point->trial->ref.key;
    for (guint i = 0; i < point->wanted->len; i++) {
        uint64_t wanted = g_array_index(point->wanted, uint64_t, i);
        if (wanted == key || wanted == whole)
            return true;
    }
    return key == whole;
}

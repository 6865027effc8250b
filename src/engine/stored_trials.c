#include "engine/stored_trials.h"

#include <math.h>

#include "base/hash.h"
#include "base/words.h"
#include "db/resume.h"
#include "engine/resume.h"
#include "results/speedup.h"

struct StoredTrials {
    const Plan *plan;
    const char *output_dir;
    History *history;
    const Table *table;
    GPtrArray *builds;
    GHashTable *rows; /* from a key to a GArray of its rows; filled only if there are inputs */
    size_t indexed;   /* how many rows it has */
};

StoredTrials *stored_trials_new(const Plan *plan, const char *output_dir, History *history,
                                const Table *table)
{
    StoredTrials *self = g_new(StoredTrials, 1);
    *self = (StoredTrials){
        .plan = plan,
        .output_dir = output_dir,
        .history = history,
        .table = table,
        .builds = g_ptr_array_new_with_free_func((GDestroyNotify)build_free),
        .rows = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free,
                                      (GDestroyNotify)g_array_unref),
    };
    return self;
}

void stored_trials_free(StoredTrials *self)
{
    g_hash_table_unref(self->rows);
    g_ptr_array_unref(self->builds);
    g_free(self);
}

uint64_t stored_trials_key(const StoredTrials *self, size_t row)
{
    g_autoptr(Point) point = resume_point_of_row(self->plan, self->table, row);
    return hash_mix(point_key(point), (uint64_t)table_row(self->table, row)->position);
}

static void index_new_rows(StoredTrials *self)
{
    for (; self->indexed < table_size(self->table); self->indexed++) {
        uint64_t key = stored_trials_key(self, self->indexed);
        GArray *rows = g_hash_table_lookup(self->rows, &key);
        if (!rows) {
            rows = g_array_new(false, false, sizeof(size_t));
            g_hash_table_insert(self->rows, g_memdup2(&key, sizeof key), rows);
        }
        g_array_append_val(rows, self->indexed);
    }
}

static void add_reading(Trial *trial, const Table *table, size_t row)
{
    g_autofree char *input_id = resume_input_of_row(trial->plan, table, row);
    Reading *reading = reading_new(input_id);
    g_array_append_vals(reading->samples, table_samples(table, row),
                        table_row(table, row)->sample_count);
    for (int i = 0; i < (int)table->metrics->len; i++) {
        double value = table_metric_value(table, row, i);
        bool is_derived = baseline_is_given(trial->plan->spec) &&
                          g_str_equal(table_metric(table, i)->name, METRIC_SPEEDUP);
        if (!isnan(value) && !is_derived)
            metrics_set(reading->metrics, table_metric(table, i)->name, value);
    }
    g_ptr_array_add(trial->readings, reading);
    if (table_row(table, row)->status == STATUS_OK)
        trial->recorded.ok++;
    else
        trial->recorded.failed++;
}

static void add_readings(StoredTrials *self, Trial *trial, size_t row)
{
    if (table_find_param(self->table, PARAM_INPUT_ID) < 0) {
        add_reading(trial, self->table, row);
        return;
    }
    index_new_rows(self);
    uint64_t key = stored_trials_key(self, row);
    const GArray *rows = g_hash_table_lookup(self->rows, &key);
    for (guint i = 0; i < rows->len; i++)
        add_reading(trial, self->table, g_array_index(rows, size_t, i));
}

/* Three flags follow from a result's samples, which may change. */
static char *copy_flags(const char *flags)
{
    g_auto(GStrv) words = g_strsplit(flags ? flags : "", " ", -1);
    g_autoptr(GPtrArray) kept = words_new();
    for (char **word = words; *word; word++) {
        if (!g_str_equal(*word, FLAG_TOO_FAST) && !g_str_equal(*word, FLAG_BUSY) &&
            !g_str_equal(*word, FLAG_INFEASIBLE))
            words_add(kept, *word);
    }
    return kept->len ? g_strjoinv(" ", (char **)words_lend(kept)) : NULL;
}

/* A reused point was executed in another run's folder, which must not be written to. */
static char *choose_dir(const StoredTrials *self, const Trial *trial, const ResultOrigin *origin)
{
    if (origin->dir && !origin->reused_from)
        return g_strdup(origin->dir);
    return plan_point_dir(self->plan, self->output_dir, trial->point, trial->position);
}

Trial *stored_trials_make(StoredTrials *self, size_t row, GError **error)
{
    const Row *stored = table_row(self->table, row);
    g_assert(stored->status == STATUS_OK);
    g_autoptr(ResultOrigin) origin =
        history_get_origin(self->history, self->table->run->id, row, error);
    if (!origin)
        return NULL;
    const char *binary = origin->build ? origin->build->path : NULL;
    if (self->plan->compile && !(binary && g_file_test(binary, G_FILE_TEST_EXISTS)))
        return NULL;

    g_autoptr(Point) point = resume_point_of_row(self->plan, self->table, row);
    Trial *trial = trial_new(self->plan, point, origin->ref, stored->position);
    trial_place(trial);
    trial->is_stored = true;
    trial->dir = choose_dir(self, trial, origin);
    trial->build = origin->build;
    trial->build_id = origin->build_id;
    if (origin->build)
        g_ptr_array_add(self->builds, g_steal_pointer(&origin->build));
    trial->reuse_key = g_steal_pointer(&origin->reuse_key);
    trial->reused_from = origin->reused_from;
    trial->execution_ms = origin->execution_ms;
    trial->stage = stored->stage;
    trial->verified = stored->verified;
    trial->fully_checked = stored->fully_checked == VERIFIED_YES;
    trial->unchecked = stored->unchecked;
    trial->device = stored->device;
    trial->flags = copy_flags(stored->flags);
    trial->is_disturbed = row_has_flag(stored, FLAG_BUSY);
    add_readings(self, trial, row);
    return trial;
}

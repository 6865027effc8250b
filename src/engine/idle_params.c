/* The evidence is twins: two results whose points differ in only one parameter. The parameter is
 * idle if all its twins have the same binary and the same launch, and every one of its values is in
 * some twin. A search leaves most twins out, and a parameter may matter only beside certain values
 * of another, so there each winner must have a twin too. */
#include "engine/idle_params.h"

#include "analysis/order.h"
#include "backends/backend.h"
#include "base/words.h"
#include "db/resume.h"
#include "engine/resume.h"
#include "runner/runner.h"

typedef struct {
    const Plan *plan;
    History *history;
    const Ranking *ranking;
} Evidence;

static char *digest_code(const Plan *plan, const char *binary)
{
    const Backend *backend = plan->spec->kernel ? backend_of(plan->spec->kernel) : NULL;
    char *digest = backend && backend->digest_code ? backend->digest_code(binary) : NULL;
    return digest ? digest : g_strdup(digests_of(plan->digests, binary));
}

/* Returns a text that is equal for two rows if the same code was launched in the same way. Returns
 * NULL if that is not known. */
static char *describe_execution(const Evidence *evidence, size_t row)
{
    const Plan *plan = evidence->plan;
    const Table *table = evidence->ranking->table;
    g_autoptr(ResultOrigin) origin = NULL;
    g_autofree char *digest = NULL;
    if (plan->compile) {
        origin = history_get_origin(evidence->history, table->run->id, row, NULL);
        if (!origin || !origin->build)
            return NULL;
        if (!origin->build->path)
            return g_strdup(status_name(origin->build->status));
        if (!g_file_test(origin->build->path, G_FILE_TEST_EXISTS))
            return NULL;
        digest = digest_code(plan, origin->build->path);
    }
    g_autoptr(Point) point = resume_point_of_row(plan, table, row);
    SampleRequest request = {
        .point = point, .binary = digest, .dir = "{dir}", .hides_unread = true};
    g_autofree char *launch = plan->runner->show(plan, &request);
    return g_strjoin(" ", launch, digest, NULL);
}

static bool is_same_execution(const Evidence *evidence, size_t row, size_t twin)
{
    g_autofree char *own = describe_execution(evidence, row);
    g_autofree char *other = describe_execution(evidence, twin);
    return own && other && g_str_equal(own, other);
}

/* Returns a key for each row, which is equal in twins. */
static uint64_t *keys_without(const Table *table, int param)
{
    uint64_t *keys = g_new0(uint64_t, table_size(table));
    for (int i = 0; i < (int)table->params->len; i++) {
        if (i != param && !(table_param(table, i)->param.flags & PARAM_DERIVED))
            order_add_bindings(table, i, keys, table_size(table));
    }
    return keys;
}

static bool is_idle(const Evidence *evidence, int param)
{
    const Ranking *ranking = evidence->ranking;
    const Table *table = ranking->table;
    guint values = table_param(table, param)->values->len;
    g_autofree uint64_t *keys = keys_without(table, param);
    g_autofree bool *has_twin = g_new0(bool, ranking->size);
    g_autofree bool *is_shown_idle = g_new0(bool, values);
    g_autoptr(GHashTable) firsts = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (size_t row = 0; row < ranking->size; row++) {
        guint32 cell = table_cell(table, row, param);
        if (!cell || table_row(table, row)->status == STATUS_SKIPPED)
            continue;
        const uint64_t *first = g_hash_table_lookup(firsts, &keys[row]);
        if (!first) {
            g_hash_table_add(firsts, &keys[row]);
            continue;
        }
        size_t twin = first - keys;
        if (cell == table_cell(table, twin, param))
            continue;
        if (!is_same_execution(evidence, row, twin))
            return false;
        has_twin[row] = true;
        has_twin[twin] = true;
        if (table_row(table, row)->status != STATUS_OK)
            continue;
        is_shown_idle[cell] = true;
        is_shown_idle[table_cell(table, twin, param)] = true;
    }
    for (guint cell = 1; cell < values; cell++) {
        if (!is_shown_idle[cell])
            return false;
    }
    for (size_t i = 0; run_fact(table->run, FACT_SEARCH) && i < ranking->problem_count; i++) {
        if (ranking->best[i] != NO_ROW && !has_twin[ranking->best[i]])
            return false;
    }
    return true;
}

/* A build command of the user's own may write other files that the binary reads. */
static bool binary_tells_all(const Plan *plan)
{
    char **build = plan->spec->build.words;
    return !build || toolchain_of_compiler(build[0]);
}

char *idle_params_find(const Plan *plan, History *history, const Ranking *ranking)
{
    const Table *table = ranking->table;
    Evidence evidence = {plan, history, ranking};
    g_autoptr(GPtrArray) names = words_new();
    for (int i = 0; binary_tells_all(plan) && i < (int)table->params->len; i++) {
        const ParamColumn *column = table_param(table, i);
        bool is_tuned = !(column->param.flags & PARAM_DERIVED) && column->values->len > 2 &&
                        !split_is_problem(ranking->split, column->param.name);
        if (is_tuned && is_idle(&evidence, i))
            words_add(names, column->param.name);
    }
    return g_strjoinv(" ", (char **)words_lend(names));
}

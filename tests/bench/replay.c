/* For bench_search.py: replay SPEC TIMES SEEDS BUDGET IN_FLIGHT [EARLIER_TIMES]
 *
 * Runs `auto` on a spec of one problem. TIMES has a number or nan for each point, in mesh order; if
 * it is "-", the costs are a bowl. EARLIER_TIMES are those of an earlier run to learn from. Prints
 * a line a seed: mean and longest CPU ms of a proposal, the tries after which it had converged or
 * else 0, then each cost in the order proposed. A BUDGET such as 100+ goes on until it converges.
 * The seeds count from 0, or from $SEARCH_FIRST_SEED. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "search/search.h"

/* Returns the costs by point key. It also adds them to `warm_start`, unless that is NULL. */
static GHashTable *read_times(const Mesh *mesh, const char *path, WarmStart *warm_start)
{
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL))
        g_error("cannot read %s", path);
    GHashTable *times = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free);
    g_autoptr(MeshCursor) cursor = mesh_cursor_new(mesh);
    const Point *point;
    char *rest = text;
    for (MeshStep step; (step = mesh_cursor_next(cursor, &point, NULL)) < MESH_END;) {
        if (step == MESH_BUSY)
            continue;
        double cost = g_ascii_strtod(rest, &rest);
        uint64_t key = point_key(point);
        g_hash_table_insert(times, g_memdup2(&key, sizeof key), g_memdup2(&cost, sizeof cost));
        if (warm_start && !isnan(cost))
            warm_start_add(warm_start, 1, point, cost);
    }
    return times;
}

static double cost_of(GHashTable *times, const Point *point)
{
    if (times)
        return *(double *)g_hash_table_lookup(times, &(uint64_t){point_key(point)});
    double cost = 1;
    for (int i = 0; i < point->count; i++)
        cost += pow(value_as_double(point->bindings[i].value) / 100 - 0.1 * (i + 2), 2);
    return cost;
}

static double cpu_ms(void)
{
    return 1e3 * (double)clock() / CLOCKS_PER_SEC;
}

static void replay(const SearchRequest *request, GHashTable *times, guint budget, bool goes_on,
                   guint in_flight)
{
    double start = cpu_ms(), longest = 0;
    Search *search = search_new(request, NULL);
    g_autoptr(GPtrArray) points = g_ptr_array_new_with_free_func((GDestroyNotify)point_free);
    guint converged = 0;
    for (guint i = 0; i < budget || goes_on; i++) {
        double before = cpu_ms();
        if (i >= in_flight) {
            const Point *oldest = points->pdata[i - in_flight];
            search_observe(search, oldest, cost_of(times, oldest));
        }
        if (!converged && search_has_converged(search))
            converged = i;
        if (converged && i >= budget)
            break;
        g_ptr_array_add(points, search_next(search, NULL));
        longest = fmax(longest, cpu_ms() - before);
    }
    printf("%f %f %u", (cpu_ms() - start) / points->len, longest, converged);
    for (guint i = 0; i < points->len; i++)
        printf(" %.9g", cost_of(times, points->pdata[i]));
    putchar('\n');
    search_free(search);
}

static guint count_in(const char *text)
{
    return (guint)strtoul(text, NULL, 10);
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Spec) spec =
        argc > 5 ? spec_load(&(SpecRequest){.paths = (char *[]){argv[1], NULL}}, &error) : NULL;
    g_autoptr(Mesh) mesh = spec ? mesh_new(spec, NULL, &error) : NULL;
    g_autoptr(Split) split = mesh ? mesh_split(mesh, NULL, NULL, &error) : NULL;
    if (!split) {
        fprintf(stderr, "%s\n", error ? error->message : "too few arguments");
        return 1;
    }
    g_autoptr(GHashTable) times = *argv[2] == '-' ? NULL : read_times(mesh, argv[2], NULL);
    WarmStart *warm_start = warm_start_new(split);
    if (argc > 6)
        g_hash_table_unref(read_times(mesh, argv[6], warm_start));
    g_autoptr(Point) problem = point_new(0);
    guint first = g_getenv("SEARCH_FIRST_SEED") ? count_in(g_getenv("SEARCH_FIRST_SEED")) : 0;
    for (guint seed = first; seed < first + count_in(argv[3]); seed++)
        replay(
            &(SearchRequest){mesh, split, problem, "auto", seed, warm_start, .costs_are_ms = true},
            times, count_in(argv[4]), g_str_has_suffix(argv[4], "+"), count_in(argv[5]));
    warm_start_free(warm_start);
    return 0;
}

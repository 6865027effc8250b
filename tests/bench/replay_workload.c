/* For bench_workload.py: replay_workload SPEC COSTS SEEDS BUDGET [COVER]
 *
 * With COVER it searches for a cover of that size, and COSTS has one number or nan for each point,
 * in mesh order. Without, it searches one problem for the front of two objectives, and COSTS has
 * two for each point. It prints a line a seed: the mean CPU ms of a proposal, and then the position
 * in the mesh of each point that was proposed. The seeds count from 0, or from
 * $SEARCH_FIRST_SEED. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "search/cover_search.h"

typedef struct {
    uint64_t key; /* This comes first, because it is the key. */
    guint position;
    Costs costs;
} Recorded;

typedef struct {
    const Mesh *mesh;
    const Split *split;
    GHashTable *recorded;
    int budget, cover;
    GArray *positions; /* of guint */
} Replay;

static GHashTable *read_costs(const Mesh *mesh, char *text, int objectives)
{
    GHashTable *all = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    g_autoptr(MeshCursor) cursor = mesh_cursor_new(mesh);
    const Point *point;
    for (MeshStep step; (step = mesh_cursor_next(cursor, &point, NULL)) < MESH_END;) {
        if (step == MESH_BUSY)
            continue;
        Recorded recorded = {point_key(point), g_hash_table_size(all), {.count = objectives}};
        for (int i = 0; i < objectives; i++)
            recorded.costs.values[i] = g_ascii_strtod(text, &text);
        g_hash_table_add(all, g_memdup2(&recorded, sizeof recorded));
    }
    return all;
}

static const Costs *measure(const Replay *replay, const Point *point)
{
    const Recorded *recorded = g_hash_table_lookup(replay->recorded, &(uint64_t){point_key(point)});
    g_array_append_val(replay->positions, recorded->position);
    return &recorded->costs;
}

static void search_front(const Replay *replay, uint64_t seed)
{
    g_autoptr(Point) problem = point_new(0);
    SearchRequest request = {replay->mesh, replay->split, problem, "auto", .seed = seed};
    Search *search = search_new(&request, NULL);
    for (int i = 0; i < replay->budget; i++) {
        g_autoptr(Point) point = search_next(search, NULL);
        search_observe_costs(search, point, measure(replay, point));
    }
    search_free(search);
}

static void search_cover(const Replay *replay, uint64_t seed)
{
    g_autoptr(GPtrArray) problems = search_list_problems(replay->mesh, replay->split, NULL);
    CoverRequest request = {replay->mesh,  replay->split, problems,
                            replay->cover, seed,          .costs_are_ms = true};
    CoverSearch *search = cover_search_new(&request, NULL);
    for (bool more = true; more;) {
        g_autoptr(GPtrArray) points = cover_search_propose(search, replay->budget, 1, NULL);
        for (guint i = 0; i < points->len; i++)
            cover_search_observe(search, points->pdata[i],
                                 measure(replay, points->pdata[i])->values[0]);
        more = points->len > 0;
    }
    cover_search_free(search);
}

static int count_in(const char *text)
{
    return text ? (int)strtol(text, NULL, 10) : 0;
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Spec) spec =
        argc > 4 ? spec_load(&(SpecRequest){.paths = (char *[]){argv[1], NULL}}, &error) : NULL;
    g_autoptr(Mesh) mesh = spec ? mesh_new(spec, NULL, &error) : NULL;
    g_autoptr(Split) split = mesh ? mesh_split(mesh, NULL, NULL, &error) : NULL;
    g_autofree char *text = NULL;
    if (!split || !g_file_get_contents(argv[2], &text, NULL, &error)) {
        fprintf(stderr, "%s\n", error ? error->message : "too few arguments");
        return 1;
    }
    int cover = count_in(argv[5]), first = count_in(g_getenv("SEARCH_FIRST_SEED"));
    g_autoptr(GHashTable) recorded = read_costs(mesh, text, cover ? 1 : 2);
    for (int seed = first; seed < first + count_in(argv[3]); seed++) {
        g_autoptr(GArray) positions = g_array_new(false, false, sizeof(guint));
        Replay replay = {mesh, split, recorded, count_in(argv[4]), cover, positions};
        clock_t start = clock();
        (cover ? search_cover : search_front)(&replay, seed);
        printf("%f", 1e3 * (double)(clock() - start) / CLOCKS_PER_SEC / positions->len);
        for (guint i = 0; i < positions->len; i++)
            printf(" %u", g_array_index(positions, guint, i));
        putchar('\n');
    }
    return 0;
}

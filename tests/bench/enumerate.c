/* For bench_spaces.py. Prints a spec's points and the CPU ms taken to count them, then the same
 * for visiting each as a whole point. Only reading the spec is left out of the times. */
#include <inttypes.h>
#include <stdio.h>
#include <time.h>

#include "mesh/mesh.h"

enum { ROUNDS = 3 };

static uint64_t count_points(const Mesh *mesh)
{
    g_autoptr(MeshCount) count = mesh_count_new(mesh, false);
    while (mesh_count_step(count, NULL) == MESH_BUSY)
        continue;
    return count->points;
}

static uint64_t visit_points(const Mesh *mesh)
{
    g_autoptr(MeshCursor) cursor = mesh_cursor_new(mesh);
    uint64_t points = 0;
    for (MeshStep step = MESH_BUSY; step == MESH_BUSY || step == MESH_POINT;) {
        const Point *point;
        step = mesh_cursor_next(cursor, &point, NULL);
        points += step == MESH_POINT;
    }
    return points;
}

static void print_best(const Spec *spec, uint64_t (*enumerate)(const Mesh *))
{
    double best = G_MAXDOUBLE;
    uint64_t points = 0;
    for (int round = 0; round < ROUNDS; round++) {
        clock_t start = clock();
        g_autoptr(Mesh) mesh = mesh_new(spec, &(MeshOptions){0}, NULL);
        points = mesh ? enumerate(mesh) : 0;
        double ms = 1e3 * (double)(clock() - start) / CLOCKS_PER_SEC;
        best = MIN(best, ms);
    }
    printf("%" PRIu64 " %f\n", points, best);
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Spec) spec = argc > 1 ? spec_load(&(SpecRequest){.paths = argv + 1}, &error) : NULL;
    if (!spec) {
        fprintf(stderr, "%s\n", error ? error->message : "usage: enumerate SPEC");
        return 1;
    }
    print_best(spec, count_points);
    print_best(spec, visit_points);
    return 0;
}

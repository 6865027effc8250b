/* The input is a spec. The first points of its mesh are made too. */
#include "mesh/mesh.h"
#include "target.h"

enum { MOST_STEPS = 8 };

static void walk(const Mesh *mesh)
{
    g_autoptr(MeshCursor) cursor = mesh_cursor_new(mesh);
    for (int i = 0; i < MOST_STEPS; i++) {
        const Point *point;
        g_autoptr(GError) error = NULL;
        MeshStep step = mesh_cursor_next(cursor, &point, &error);
        g_assert((step == MESH_FAILED) == (error != NULL));
        if (step != MESH_POINT)
            return;
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *paths[] = {"spec.yaml", NULL};
    write_input(paths[0], data, size);
    g_autoptr(GError) error = NULL;
    g_autoptr(Spec) spec = spec_load(&(SpecRequest){.paths = paths}, &error);
    g_autoptr(Mesh) mesh = spec ? mesh_new(spec, &(MeshOptions){0}, &error) : NULL;
    g_assert(!mesh != !error);
    if (mesh)
        walk(mesh);
    return 0;
}

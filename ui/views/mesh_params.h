/* The pane of the Mesh view that shows each parameter's values, with a box before each, and what
 * each rule removes. */
#pragma once

#include "ui/draw.h"
#include "ui/views/mesh_model.h"
#include "ui/widgets/scroll.h"

typedef struct {
    Scroll scroll; /* over the parameters that have values, the problem's first; then the rules */
    int value;     /* under the cursor */
} MeshParams;

typedef enum { PICK_TOGGLE, PICK_ONLY, PICK_ALL } Pick;

void mesh_params_move(MeshParams *picker, const MeshModel *model, Motion motion);
/* The parameter under the cursor, or -1 if it is on a rule. */
int mesh_params_param(const MeshParams *picker, const MeshModel *model);
/* The survey's terms after that change at the cursor. */
GStrv mesh_params_pick(const MeshParams *picker, const MeshModel *model, Pick pick, GError **error);

/* The room that it would like. */
Rect mesh_params_size(const MeshModel *model);
void mesh_params_draw(MeshParams *picker, const MeshModel *model, Rect area, bool active);

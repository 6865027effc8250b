/* The parameter pane of the Mesh view. It shows each parameter's values with checkboxes, and how
 * many points each rule removes. */
#pragma once

#include "ui/draw.h"
#include "ui/views/mesh_model.h"
#include "ui/widgets/scroll.h"

typedef struct {
    Scroll scroll; /* over the problem's parameters, the other ones, and the rules */
    int value;     /* the index of the value under the cursor */
} MeshParams;

typedef enum { PICK_TOGGLE, PICK_ONLY, PICK_ALL } Pick;

void mesh_params_move(MeshParams *pane, const MeshModel *model, Motion motion);
/* Returns the parameter under the cursor, or -1 if the cursor is on a rule. */
int mesh_params_param(const MeshParams *pane, const MeshModel *model);
/* Returns the model's filter terms with that change made at the cursor. */
GStrv mesh_params_pick(const MeshParams *pane, const MeshModel *model, Pick pick, GError **error);

/* Returns the size that the pane needs to show everything. */
Rect mesh_params_size(const MeshModel *model);
void mesh_params_draw(MeshParams *pane, const MeshModel *model, Rect area, bool active);

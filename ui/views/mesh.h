/* What the rest of the program may ask of the Mesh view. */
#pragma once

/* Drops all that the view has derived from the open spec. Call it before that spec is freed. */
void mesh_view_forget_spec(void);

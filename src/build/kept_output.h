/* Keeps, of all that a build made in its work tree, what running the output needs. */
#pragma once

#include "build/project_files.h"

typedef struct {
    const ProjectFiles *project;
    /* The work tree, and the folder to make. Their paths must be equally long. */
    const char *from, *to;
    const char *const *run; /* the spec's command, which may name files too; or NULL */
    /* Tells whether a file of the tree is still as it came from the project. */
    bool (*is_original)(const void *context, const char *path);
    const void *context;
} KeptOutput;

bool kept_output_write(const KeptOutput *request, GError **error);

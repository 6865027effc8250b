/* Writes a run's ranked results, as `kbench show` does and as `kbench run` does at its end. */
#pragma once

#include "core/query.h"
#include "export/formats.h"

typedef struct {
    Query query;
    const OutputFormat *format;
    int top;     /* keep this many of each problem's best rows; 0 keeps all */
    bool logs;   /* also write commands and logs */
    bool pareto; /* keep only each problem's Pareto front */
} ShowRequest;

bool show_print(FILE *out, History *history, const ShowRequest *request, GError **error);
/* `path` is the argument of -o. NULL and "-" are standard output. */
bool show_save(const char *path, History *history, const ShowRequest *request, GError **error);

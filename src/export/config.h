/* Exports the configs that tuning chose, as a file for the user's own code. This module sorts the
 * problems and decides which parameters to export. Each format has a file of its own. */
#pragma once

#include <stdio.h>

#include "analysis/rank.h"
#include "spec/spec.h"

typedef struct ConfigExport ConfigExport;

typedef struct {
    bool (*write)(ConfigExport *export, GError **error);
    const char *untuned; /* a sentence on what happens to a shape that was not tuned */
} ConfigFormat;

extern const ConfigFormat config_c_header, config_template, config_triton, config_tuning_yaml,
    config_vllm;

/* A request borrows all that it points to. */
typedef struct {
    const ConfigFormat *format;
    const Ranking *ranking;
    /* guint32: for each problem, the row of its winner or of its config in a cover. A problem that
     * has neither is left out. */
    const GArray *rows;
    const char *template; /* the file's path, for config_template */
    const Spec *spec;     /* the run's spec, for config_tuning_yaml; NULL if it has none */
} ConfigExportRequest;

/* Writes the whole file, or nothing after an error. A guessed split is an error. */
bool config_export_write(FILE *out, const ConfigExportRequest *request, GError **error);

/* The rest is for the writers of the formats. An entry is an index into `rows`. */

struct ConfigExport {
    const ConfigExportRequest *request;
    const Table *table;
    GArray *rows;             /* guint32: sorted by their problems' values, and never empty */
    GArray *problem, *config; /* int: the table's parameters that at least one row has */
    GString *out;
};

static inline int config_export_param(const GArray *params, guint index)
{
    return g_array_index(params, int, index);
}

static inline const char *config_export_name(const ConfigExport *export, int param)
{
    return table_param(export->table, param)->param.name;
}

static inline Value config_export_value(const ConfigExport *export, guint entry, int param)
{
    return table_value(export->table, g_array_index(export->rows, guint32, entry), param);
}

/* Returns the first entry that agrees with `entry` in all of `params`, which may be itself. */
guint config_export_first_alike(const ConfigExport *export, const GArray *params, guint entry);
/* Fails if two problems agree in all of `keys`, a GArray of int. The message calls the thing that
 * has those keys `holder`. */
bool config_export_check_keys(const ConfigExport *export, const GArray *keys, const char *holder,
                              GError **error);

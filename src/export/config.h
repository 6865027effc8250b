/* The configs that tuning chose, as a file for the user's own code. */
#pragma once

#include "analysis/rank.h"
#include "spec/spec.h"

/* All is lent. */
typedef struct {
    const Ranking *ranking;
    const GArray *rows;   /* of guint32: for each problem, the row of its winner or of its config
                             in a cover. A problem that has none is left out */
    const char *format;   /* one that export_config_has_format knows; unused with a template */
    const char *template; /* the path of --template, or NULL */
    const Spec *spec;     /* the run's, for tuning-yaml; NULL if it has none */
} ConfigExportRequest;

/* c-header, vllm, triton or tuning-yaml. `name` may be NULL. */
bool export_config_has_format(const char *name);

/* The whole file. `*note` is for standard error: what happens to a shape that was not tuned.
 * A guessed split is an error. The caller frees both. */
char *export_config(const ConfigExportRequest *request, char **note, GError **error);

/* What the writers behind ship.h share. */

typedef struct {
    const ConfigExportRequest *request;
    const Table *table;
    GArray *rows;             /* of guint32, by their problems' values; never empty */
    GArray *problem, *config; /* of int: the table's parameters that some row has */
    GString *out;
    const char *rule; /* for a shape that was not tuned */
} ConfigExport;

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

/* Fails if two problems agree in all of `keys`, a GArray of int. `holder` names what has them. */
bool config_export_check_keys(const ConfigExport *export, const GArray *keys, const char *holder,
                              GError **error);

bool export_c_header(ConfigExport *export, GError **error);
bool export_template(ConfigExport *export, GError **error);

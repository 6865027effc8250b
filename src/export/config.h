/* Exports the configs that tuning chose, as a file for the user's own code. This module sorts the
 * problems and decides which parameters to export. Each format has a file of its own. */
#pragma once

#include <stdio.h>

#include "analysis/selector.h"
#include "base/notes.h"

typedef struct ConfigExport ConfigExport;

typedef struct {
    bool (*write)(ConfigExport *export, GError **error);
    const char *untuned; /* a sentence on what happens to a shape that was not tuned */
    UnseenRule rule;     /* by which its loss on such shapes is estimated */
    bool is_selector;    /* It also has the configs that the selector predicts. */
    bool gives_keywords; /* Its reader passes each key on to a kernel. */
    /* Returns the path, within a folder, at which the reader looks for the file. It may be NULL. */
    char *(*name_file)(const Selector *selector, GError **error);
} ConfigFormat;

extern const ConfigFormat config_c_header, config_python, config_sglang, config_template,
    config_triton, config_tuning_yaml, config_vllm;

/* A request borrows all that it points to. */
typedef struct {
    const Selector *selector; /* Its cover has each problem's config. */
    const Spec *spec;         /* NULL if the run has none */
    const char *template;     /* the file's path, for config_template */
    const char *path;         /* where the export will go; or NULL */
    const char *const *keep;  /* constants and derived values that are keywords too; or NULL */
    bool allows_unfinished;
} ConfigExportRequest;

/* Writes the whole file, or nothing after an error. A guessed split is an error. */
bool config_export_write(FILE *out, const ConfigFormat *format, const ConfigExportRequest *request,
                         GError **error);
/* Returns the sentences that whoever ships the export should read. The first gives its loss. */
GStrv config_export_remarks(const ConfigFormat *format, const Selector *selector);

/* The rest is for the writers of the formats. An entry is an index into `rows`. */

struct ConfigExport {
    const ConfigFormat *format;
    const ConfigExportRequest *request;
    const Table *table;
    GArray *rows;             /* guint32: sorted by their problems' values, and never empty */
    GArray *shipped;          /* guint32: `rows`, and those of a selector's other configs */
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

/* Returns `text` as one line that is safe within a comment of C, Python or YAML. */
char *config_export_comment(const char *text);
/* Appends the remarks as lines of a comment, each after `lead`. */
void config_export_append_remarks(ConfigExport *export, const char *lead);
void config_export_append_python(GString *out, Value value);
/* Returns Triton's own spelling of one of its options, such as num_warps, and any other name as it
 * is. */
const char *config_export_keyword(const char *name);

/* Returns the first entry that agrees with `entry` in all of `params`, which may be itself. */
guint config_export_first_alike(const ConfigExport *export, const GArray *params, guint entry);
/* Fails if two problems agree in all of `keys`, a GArray of int. The message calls the thing that
 * has those keys `holder`. */
bool config_export_check_keys(const ConfigExport *export, const GArray *keys, const char *holder,
                              GError **error);

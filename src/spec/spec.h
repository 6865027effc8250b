/* A spec that has been read and checked: what the YAML files, --param and --set ask for.
 *
 * spec_load reads the keys of each file (keys.c) and then the shapes. It then applies pools and
 * overrides, adds the custom kernels and collapses sweeps. Each of those steps rewrites the groups
 * of the search space (space.h), so that src/mesh sees only plain groups. */
#pragma once

#include "base/point.h"
#include "expr/expr.h"
#include "spec/limits.h"

/* A SpecFile is a file that a spec was read from. A run keeps these, and resumes from them. */
typedef struct {
    char *path; /* as it was given */
    char *text; /* decoded */
} SpecFile;

SpecFile *spec_file_new(const char *path, const char *text);
void spec_file_free(SpecFile *file);

struct Spec;

/* The layers above this one supply these functions, which a `pool` needs. */
typedef struct PoolHost {
    /* Returns, as CSV, the configs of the best `top` results of each problem of `run`. */
    char *(*read_run)(const struct PoolHost *host, const char *run, int top, GError **error);
    /* Returns the names of those `params`, a GArray of Param, that make up the problem. */
    GStrv (*find_problem)(const struct PoolHost *host, const struct Spec *spec,
                          const GArray *params, GError **error);
} PoolHost;

/* Any member may be NULL, and need only last for the call. */
typedef struct {
    GStrv paths;               /* specs, joined in this order */
    GStrv shapes;              /* --shapes */
    GStrv params;              /* --param NAME:VALUES */
    GStrv sets;                /* --set NAME:VALUES */
    GPtrArray *kept_files;     /* of SpecFile: read in place of the files of those paths */
    const PoolHost *pool_host; /* without it, a `pool` is refused */
    const char *dir;           /* absolute: where relative paths start; NULL for our own folder */
} SpecRequest;

/* A `where` begins a message about that part of the spec: "gemm.yaml:4: rules". */

typedef struct {
    Expr *expr; /* NULL if the spec does not give it */
    char *where;
} Formula;

typedef struct {
    const char *name; /* interned */
    Formula formula;
} MetricFormula;

/* A CommandLine is split into words, and its {placeholders} are not yet filled in. */
typedef struct {
    GStrv words; /* NULL if the spec does not give it */
    char *where;
} CommandLine;

typedef struct {
    char *name;
    char *value; /* with its {placeholders} still in */
    char *where;
} EnvEntry;

typedef enum {
    MEASURE_CSV,
    MEASURE_LINES,
    MEASURE_WALL,
    MEASURE_TRACE,
    MEASURE_GOOGLE_BENCHMARK,
    MEASURE_NVBENCH,
    MEASURE_HYPERFINE,
} MeasureKind;

/* The values of `measure`, by MeasureKind and with NULL at the end. */
extern const char *const measure_names[];

/* A regex's group of this name says which benchmark a line is about. */
#define MEASURE_NAME_GROUP "name"

typedef struct {
    MeasureKind from;
    GRegex *regex;     /* lines: its first group is the time; NULL for `Label: 1.5 ms` */
    double unit_ms;    /* lines: the unit of that group, in ms; 0 if the line itself says */
    bool xla;          /* lines: they are read by OpenXLA's rules */
    CommandLine stats; /* lines: prints them, once the benchmark has succeeded */
    char *profile;     /* lines: the file that `stats` needs, with its {placeholders} still in */
    struct {
        const char *path, *event, *per; /* interned; each is NULL if not given */
    } trace;
    char *where;
} Measure;

typedef struct Spec {
    char *name;       /* the `name` key, or else the stem */
    const char *stem; /* begins a point's label: of `file`, else `name`, else of the spec's path */
    char *dir;        /* the first spec's folder, absolute */
    char *work_dir; /* the run's folder, absolute: relative paths and child processes start here */
    char *file;     /* as written; NULL if there is none. See spec_find_source */
    char *file_where;
    const char *shape_stem; /* of the first --shapes file's `file`, else of its path; or NULL */
    bool sweep;             /* each group is one process, and its $ values are comma lists */

    GStrv problem, tune; /* without $; NULL if not given. Every name is a parameter */
    char *split_where;
    CommandLine build, run;
    char *output; /* the file that a `build` without {out} makes */
    char *output_where;
    GPtrArray *env; /* of EnvEntry */
    GStrv depends;  /* patterns, relative to `dir`; NULL if not given */
    char *depends_where;
    CommandLine artifacts; /* its words are patterns */
    bool xla_naming;       /* of the artifacts */
    Measure measure;
    struct Kernel *kernel; /* NULL for a program: see spec/kernel.h */
    struct Tuning *tuning; /* see spec/tuning.h */
    Formula flops, bytes;
    GArray *metrics; /* of MetricFormula; NULL if not given */
    Formula devices; /* how many a point holds */
    /* For each limit, this borrows the `where` of the first rule or derived value that names it, or
     * is NULL. */
    const char *limits[LIMIT_COUNT];

    GPtrArray *files;    /* of SpecFile: all that was read */
    GPtrArray *warnings; /* of char *, for the front end to show */

    struct Space *space; /* the parameters and the rules, for src/mesh: see spec/space.h */
} Spec;

Spec *spec_load(const SpecRequest *request, GError **error);
void spec_free(Spec *spec);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Spec, spec_free)

/* Adds to `warnings`. */
void spec_warn(Spec *spec, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Returns the absolute path of `file`, with its variables filled in. It is tried from `work_dir`
 * and then from the spec's folder. An unset variable or a missing file is an error. */
char *spec_find_source(const Spec *spec, GError **error);

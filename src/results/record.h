/* The records that a run produces: builds, attempts, and the results that are made from them. */
#pragma once

#include "base/point.h"

/* The enums that a result holds take one byte each, since a table may have millions of rows. */
typedef enum __attribute__((packed)) {
    STATUS_OK,
    STATUS_BUILT,
    STATUS_BUILD_FAILED,
    STATUS_RUN_FAILED,
    STATUS_TIMEOUT,
    STATUS_WRONG,
    STATUS_NO_RESULT,
    STATUS_SKIPPED,
    STATUS_COUNT,
} Status;

/* Returns "ok", "build-failed" and so on. */
const char *status_name(Status status);
bool status_parse(const char *name, Status *status);
/* Every status is a failure, except ok, built and skipped. */
bool status_is_failure(Status status);

/* How far a config came in its race. The stages are in order of rank. */
typedef enum __attribute__((packed)) {
    STAGE_FINALIST,
    STAGE_MEASURED,
    STAGE_ELIMINATED,
    STAGE_COUNT
} Stage;

const char *stage_name(Stage stage);
bool stage_parse(const char *name, Stage *stage);

/* This flag marks a result that is still in its race, and may yet be revised. */
#define FLAG_RACING "racing"

/* This flag marks a result with one sample for each execution, each of which makes a pair with that
 * sample of the result at the same position in the other run of its comparison. */
#define FLAG_PAIRED "paired"

/* This flag marks a result whose attempts were made by another run. */
#define FLAG_REUSED "reused"
/* This flag marks a result that a user asked for, and not the mesh or a search. */
#define FLAG_TRIED "tried"
/* This flag marks a time that the device could not have reached. */
#define FLAG_TOO_FAST "too-fast"
/* This flag marks a result that breaks a constraint, or lacks a metric that one needs. */
#define FLAG_INFEASIBLE "infeasible"
/* This flag marks a config that was cut off in its race. Its one sample is how long it had run. */
#define FLAG_LOWER_BOUND "lower-bound"
/* This flag marks a result from a final on a busy machine. Its disturbed samples are left out. */
#define FLAG_BUSY "busy"
/* There, a sample counts as disturbed if it took this many times as long as the fastest ones. */
#define BUSY_SAMPLE_RATIO 1.15

/* An attempt of PHASE_CHECK gives a kernel the full check, and takes no sample. */
typedef enum { PHASE_WARM_UP, PHASE_SAMPLE, PHASE_FINAL, PHASE_CHECK } Phase;

const char *phase_name(Phase phase);
bool phase_parse(const char *name, Phase *phase);

/* This flag marks a result whose time could not be read, so that its wall time is used instead. */
#define FLAG_WALL_TIME "wall-time"

typedef enum __attribute__((packed)) { VERIFIED_UNKNOWN, VERIFIED_NO, VERIFIED_YES } Verified;

typedef struct {
    const char *name; /* interned */
    double value;
} Metric;

/* Returns an empty GArray of Metric. */
GArray *metrics_new(void);
/* Sets `name` in a GArray of Metric. */
void metrics_set(GArray *metrics, const char *name, double value);
/* Returns NAN if the metric is not there. */
double metrics_get(const GArray *metrics, const char *name);

/* Identifies a point of a run by its content and, since a mesh may repeat a point, by its
 * occurrence. */
typedef struct {
    uint64_t key; /* point_key of the mesh's point */
    int occurrence;
} PointRef;

/* One binary, or the failure to make it. Many points may share it. */
typedef struct {
    char *key; /* its key in the build cache */
    char *command;
    Status status; /* built, build-failed or timeout */
    char *error;   /* one line; NULL if it built */
    char *log;
    char *path;   /* of the binary */
    GStrv inputs; /* the files that the compiler read; they are not stored here */
    char *folder; /* in the cache; it is not stored */
    bool cached;
    double wall_ms;  /* how long compiling took, even if that was in an earlier run */
    GArray *metrics; /* of Metric */
} Build;

Build *build_new(void);
void build_free(Build *build);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Build, build_free)

/* What one attempt measured for one of its inputs. */
typedef struct {
    char *input_id;  /* NULL unless the benchmark reported several */
    GArray *samples; /* of double, in ms */
    GArray *metrics; /* of Metric */
} Reading;

Reading *reading_new(const char *input_id);
void reading_free(Reading *reading);

/* One execution of a point. A history only ever appends attempts. Any string may be NULL. */
typedef struct {
    Phase phase;
    Status status;
    char *error; /* one line */
    char *command, *dir;
    const char *device; /* interned: "cpu", "cuda:0" */
    int exit_status;    /* 128 + N after signal N */
    double started;     /* seconds since 1970 */
    double wall_ms;
    double warm_up_ms; /* the time of a kernel's launch before the samples, or 0; not stored */
    char *out, *err;   /* the head and tail of its standard output and error */
    Verified verified;
    bool fully_checked;   /* it was asked for the full check, and passed it */
    char *unchecked;      /* the checks that its problem rules out: "new values, margins" */
    char *flags;          /* warnings, with a space between */
    GPtrArray *readings;  /* of Reading */
    GPtrArray *reports;   /* of char *: the CSV files that it wrote, one for each MPI rank */
    GPtrArray *artifacts; /* words: the paths of the files that were kept */
} Attempt;

Attempt *attempt_new(void);
void attempt_free(Attempt *attempt);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Attempt, attempt_free)
/* Makes it the record of a launch that was ended after `ms`, which is no failure. */
void attempt_cut_off(Attempt *attempt, double ms);
bool attempt_was_cut_off(const Attempt *attempt);

typedef enum {
    FIELD_NUMBER,  /* a double, which is NAN if it is unknown */
    FIELD_INTEGER, /* an int64_t */
    FIELD_TEXT,    /* a string, or NULL */
    FIELD_WORDS,   /* words with a space between them, or NULL; JSON has them as a list */
    FIELD_STATUS,
    FIELD_STAGE,
    FIELD_VERIFIED,
} FieldType;

/* The stored fields of a result. Each line declares a member of Result and of Row, and gives the
 * name of its column in the history and of its key in our JSON. The history's writer and reader,
 * merging, the table in memory and the import of our JSON all follow this list.
 *
 * To add a field, add a line here, a column to `results` in db/schema.sql and in the
 * migration, and an entry to analysis/result_columns.c, which shows and exports it. The widest
 * types come first, so that a Row needs no padding. */
#define RESULT_FIELDS(FIELD)                                                                       \
    FIELD(time_ms, double, FIELD_NUMBER)    /* NAN unless the status is ok */                      \
    FIELD(position, int64_t, FIELD_INTEGER) /* in the mesh; it orders, and never identifies */     \
    FIELD(error, const char *, FIELD_TEXT)                                                         \
    FIELD(device, const char *, FIELD_TEXT)                                                        \
    FIELD(flags, const char *, FIELD_WORDS)                                                        \
    FIELD(unchecked, const char *, FIELD_TEXT) /* as in an Attempt */                              \
    FIELD(status, Status, FIELD_STATUS)                                                            \
    FIELD(stage, Stage, FIELD_STAGE)                                                               \
    FIELD(verified, Verified, FIELD_VERIFIED)                                                      \
    FIELD(fully_checked, Verified, FIELD_VERIFIED) /* It is unknown for a program. */

#define DECLARE_FIELD(name, c_type, type) c_type name;

/* A result that is being passed to a table or a history. It owns none of its memory. */
typedef struct {
    RESULT_FIELDS(DECLARE_FIELD)
    const Point *point; /* the mesh's point, with input_id if it has one */
    PointRef ref;
    int part; /* which of the point's results this is, from 0 */
    const double *samples;
    int sample_count;
    const double *costs; /* of each execution, if there are several and the objective is a metric */
    int cost_count;
    const Metric *metrics;
    int metric_count;
    int64_t build_id;      /* from writer_add_build, or 0 */
    const char *reuse_key; /* equal if the build, arguments and device model are; or NULL */
    int64_t reused_from;   /* the run that measured it, if another did; else 0 */
} Result;

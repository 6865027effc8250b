/* The options of both programs. One table gives each option all its properties, and the parser, the
 * help, the shell completion and the stored form of a run all read that table. */
#pragma once

#include <stdio.h>

#include "analysis/rank.h"
#include "plan/run_config.h"

/* Each comment gives the type of the field that such an option sets. */
typedef enum {
    OPTION_FLAG,      /* bool */
    OPTION_TEXT,      /* char *; an empty value is the same as none */
    OPTION_PATH,      /* char *, made absolute */
    OPTION_LIST,      /* GStrv, with an entry for each time that the option is given */
    OPTION_FILES,     /* the same, for files of which a run keeps its own copy */
    OPTION_NAMES,     /* GStrv, from a comma list */
    OPTION_WORDS,     /* GStrv, split as a shell would split it */
    OPTION_COUNT,     /* int, from 1 */
    OPTION_BUDGET,    /* the same, or BUDGET_AUTO */
    OPTION_JOBS,      /* int, from -1 */
    OPTION_SECONDS,   /* double; 0 becomes INFINITY */
    OPTION_SHARE,     /* double */
    OPTION_PARTITION, /* the two ints `part` and `parts` */
} OptionType;

/* The commands that take an option. */
typedef enum {
    FOR_RUN = 1 << 0,
    FOR_MESH = 1 << 1,
    FOR_RUNS = 1 << 2,
    FOR_SHOW = 1 << 3,
    FOR_DIFF = 1 << 4,
    FOR_TAG = 1 << 5,
    FOR_TUI = 1 << 6,
    FOR_RESUME = 1 << 7,
    FOR_STOP = 1 << 8,
    FOR_RM = 1 << 9,
    FOR_GC = 1 << 10,
    FOR_DEVICES = 1 << 11,
    FOR_NEW = 1 << 12,
    FOR_BEST = 1 << 13,
    FOR_PLOT = 1 << 14,
    FOR_WHY = 1 << 15,
    FOR_TRACE = 1 << 16,
    FOR_IMPORT = 1 << 17,
    FOR_CHECK = 1 << 18,
    FOR_CONVERT = 1 << 19,
    FOR_CODE = 1 << 25,
    FOR_BISECT = 1 << 20,
    FOR_TREND = 1 << 21,
    FOR_COMMITS = 1 << 22, /* bisect and diff --against, which build what they compare */
    FOR_RETUNE = 1 << 23,
    FOR_TRITON = 1 << 29, /* It goes with FOR_RUN. Its options end at the first operand. */
    FOR_DOCTOR = 1 << 28,
    FOR_TRY = 1 << 26,
    FOR_STEER = 1 << 27,
    FOR_ALL = (1 << 30) - 1,
} OptionUsers;

/* What an option of a run has an effect on. These decide which partitions may be joined, and which
 * options a run keeps when its points are measured again. */
typedef enum {
    AFFECTS_MESH = 1 << 0,       /* which points there are, and which problem each belongs to */
    AFFECTS_BUILD = 1 << 1,      /* what is in a binary */
    AFFECTS_EXECUTION = 1 << 2,  /* what the benchmark does when it is timed */
    AFFECTS_PLACEMENT = 1 << 3,  /* which machines and devices measure */
    AFFECTS_SELECTION = 1 << 4,  /* which points of the mesh are tried */
    AFFECTS_STAGES = 1 << 5,     /* whether the run builds, measures, or does both */
    AFFECTS_REUSE = 1 << 6,      /* whether an old result may stand in for a measurement */
    AFFECTS_PUBLISHING = 1 << 7, /* where others look for the run: its tags and its upload */
} OptionEffects;

typedef struct {
    const char *name;    /* "--output" */
    const char *aliases; /* "-o", with spaces between several; or NULL */
    const char *value;   /* its name in the help, or the only values it takes, between bars */
    const char *help;
    size_t offset; /* of its field in Options */
    OptionType type;
    unsigned users;   /* of OptionUsers */
    unsigned effects; /* of OptionEffects */
    bool local;       /* It concerns only this process, so a run's command line leaves it out. */
    bool needs_spec;  /* It does not suit a Triton script, so `triton` lacks it. */
} Option;

/* The table ends with an entry that has no name. */
extern const Option option_table[];

/* Returns NULL if the option takes any value. */
GStrv option_choices(const Option *option);
/* Tells whether a command takes the option. */
bool option_is_for(const Option *option, OptionUsers user);
/* Tells whether the option is part of a RunConfig, and so is stored with a run. */
bool option_is_stored(const Option *option);
/* Returns the stored option of this name, or NULL. */
const Option *option_find_stored(const char *name);
/* Returns the field of `config` that a stored option sets. */
void *option_field(const Option *option, const RunConfig *config);
/* Sets a stored option from its value as a user would type it. A list grows by that value. */
bool option_set(const Option *option, RunConfig *config, const char *text, GError **error);
/* Frees the option's field, and gives it its default. */
void option_clear_field(const Option *option, void *field);

/* A parsed command line. Zero is always the default. */
typedef struct {
    GStrv operands; /* the words that are not options; never NULL */
    GStrv words;    /* the options as typed, to be shown later; never NULL */
    GArray *given;  /* for options_apply */
    bool help, version;
    char *completion;
    char *db;
    char *format;
    char *output;

    RunConfig run; /* Its filters, problem and tune serve every command. */
    bool start, clear_cache, detach;

    bool count, explain;
    int sample;
    int top;
    char *metric;
    bool logs;
    bool best;
    int cover;
    double within;
    bool fill;
    bool pareto;
    bool around, no_bounds;
    char *template;
    GStrv keep;
    char *into, *begin, *end;
    bool all;
    bool rerun, no_rerun;
    bool sources;
    bool watch;
    char *against;
    bool faster;
    double threshold;
    bool check;
    GStrv allow;
    char *baseline, *config_id;
    char *max_size, *max_age;
    char *language;
    char *reference;
    char *event, *per;
    char *x, *y;
    bool progress, scatter, roofline;
    char *level;
    GStrv beside;
} Options;

/* `args` is NULL-terminated, and lacks the names of the program and of the command. */
Options *options_parse(const char *const *args, OptionUsers user, GError **error);
void options_free(Options *options);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Options, options_free)

/* Changes `config` as if these options had been typed after its own. */
bool options_apply(const Options *options, RunConfig *config, GError **error);

void options_print_help(FILE *out, OptionUsers user);

/* The result borrows from `options`. */
RankOptions options_for_ranking(const Options *options);

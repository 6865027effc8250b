/* Every option of both programs, as data. */
#pragma once

#include <stdio.h>

#include "analysis/rank.h"
#include "plan/run_config.h"

/* Each comment gives the type of the option's member of Options. */
typedef enum {
    OPTION_FLAG,      /* bool */
    OPTION_TEXT,      /* char *; empty is the same as not given */
    OPTION_LIST,      /* GStrv: an entry each time that it is given */
    OPTION_NAMES,     /* GStrv, from a comma list */
    OPTION_WORDS,     /* GStrv, split as a shell would */
    OPTION_COUNT,     /* int, from 1 */
    OPTION_JOBS,      /* int; -1 leaves the default */
    OPTION_SECONDS,   /* double; 0 becomes INFINITY */
    OPTION_SHARE,     /* double */
    OPTION_PARTITION, /* run.part and run.parts */
} OptionType;

typedef struct {
    const char *name;    /* "--output" */
    const char *aliases; /* "-o", with spaces between several; or NULL */
    const char *value;   /* its name in the help; with bars, the only values that it takes */
    const char *help;
    size_t offset; /* into Options */
    OptionType type;
    unsigned users;
    bool local; /* it concerns this process alone, so it is not among Options.words */
} Option;

/* It ends with an entry that has no name. */
extern const Option option_table[];

/* Its name, then its aliases. */
GStrv option_spellings(const Option *option);
/* NULL if it takes any value. */
GStrv option_choices(const Option *option);

/* The one table of options. It feeds the parser and --help of both programs. */

/* Who takes an option. */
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
    FOR_ALL = (1 << 30) - 1,
} OptionUsers;

/* Zero is always the default. */
typedef struct {
    GStrv operands; /* the words that are not options; never NULL */
    GStrv words;    /* the others, as typed; never NULL */
    bool help, version, verbose;
    char *completion;
    char *db;
    char *format;
    char *output;

    RunConfig run; /* its filters, problem and tune serve every command */
    bool start, strict, clear_cache, detach;
    char *plot;
    char *upload;

    bool count, explain;
    int sample;
    int top;
    char *metric;
    bool logs;
    bool best;
    int cover;
    double within;
    bool fill;
    char *template;
    bool rerun;
    double threshold;
    bool check;
    GStrv allow;
    char *baseline, *config_id;
    char *max_size, *max_age;
    char *language;
    char *event, *per;
    char *x, *y;
    bool progress;
} Options;

/* `args` is NULL-terminated, without the program's or the command's name. */
Options *options_parse(const char *const *args, OptionUsers user, GError **error);
void options_free(Options *options);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Options, options_free)

void options_print_help(FILE *out, OptionUsers user);

/* Lends from `options`. */
RankOptions options_for_ranking(const Options *options);

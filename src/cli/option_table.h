/* Every option of both programs, as data. */
#pragma once

#include "cli/options.h"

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

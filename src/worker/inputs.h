/* Makes the values of a kernel's inputs. A value depends only on the seed, the input set, the
 * argument's place and the element's index, so all configs of a problem get the same ones.
 *
 * Only arrays without a `fill` take the forms below. A `normal`, `uniform` or `range` fill is drawn
 * again from its own distribution, and all other inputs are the same in every set. */
#pragma once

#include "worker/protocol.h"

/* docs/checking.md says what each set is for. */
typedef enum {
    SET_USUAL,   /* the one that is timed */
    SET_ENDS,    /* zeros, with a large first and last element */
    SET_SPREAD,  /* other magnitudes; see also inputs_integer_factor */
    SET_REDRAWN, /* as the usual set; it serves where the spread one cannot */
    SET_SPARSE,
    SET_POSITIVE,
    SET_NEGATIVE,
    SET_LARGE,  /* so large that exp overflows */
    SET_SIGNED, /* negative integers too */
    SET_NEGATIVE_INTEGERS,
    SET_ZERO_INTEGERS, /* as the usual set, with zeros among a lone array of integers */
    SET_WIDEST,        /* that array fills its type; see inputs_integer_factor */
    SET_LEAST_FIRST,   /* the first element is the least, and the last is the greatest */
    SET_LEAST_LAST,
    SET_EXTRA, /* this and the next two are as the usual set, for an output of few elements */
    SET_LAST_EXTRA = SET_EXTRA + 2,
    SET_PACKED, /* the usual set, but every bit of the longest array of wide integers is random */
    /* Only the reference runs on the rest. */
    SET_DISTURBED,            /* the usual set, slightly changed */
    SET_PROBE_USUAL_WITH_BIT, /* These three change that same array: see packed.h. */
    SET_PROBE_ONES,
    SET_PROBE_ONES_WITH_BIT,
    SET_COUNT,
} SetKind;

/* An output with fewer elements than this may hide an error by chance. */
enum { FEW_ELEMENTS = 16 };

typedef struct {
    SetKind kind;
    bool positive; /* the reference needs positive floats, so no set has others */
} InputSet;

/* Returns the set's bit in `Launch.faulty_sets`. */
static inline int input_set_id(InputSet set)
{
    return (int)set.kind + (set.positive ? SET_COUNT : 0);
}

/* Returns a phrase such as "on sparse inputs". */
const char *input_set_describe(InputSet set);
/* Tells whether a config is to be tried on this set, beside the usual one. */
bool input_set_applies(const Launch *launch, InputSet set);

/* Tells whether a launch starts from the argument's values, rather than from poison. */
bool inputs_has_values(const LaunchArg *arg);
/* Tells whether its values differ from set to set. */
bool inputs_varies(const LaunchArg *arg);
/* Tells whether the argument at `index` has its usual values in another set. */
bool inputs_are_usual(const Launch *launch, guint index, SetKind kind);
/* Counts the float arrays whose values are ours to choose. */
int inputs_count_free_floats(const Launch *launch);

/* Where no input is a free float, the spread, the large and the widest set are the usual integers
 * times a factor. Returns that, or 0 for any other set. */
int64_t inputs_integer_factor(const Launch *launch, SetKind kind);

/* Returns the values of the argument at `index`. */
GBytes *inputs_make(const Launch *launch, guint index, InputSet set, GError **error);

/* Tells whether the argument may be disturbed. */
bool inputs_can_disturb(const LaunchArg *arg);
/* Returns a copy in which each element has changed by a random share of itself, of up to `share`.
 * Each `round` changes them differently. */
GBytes *inputs_disturb(const Launch *launch, guint index, GBytes *values, int round, float share,
                       GError **error);

/* A cover as the user asks for it, and as a title tells of it. */
#pragma once

#include "analysis/cover.h"

typedef struct {
    CoverGoal goal;
    /* Of the last covering_apply: */
    guint configs, missed;
    double worst;
    bool exact;
} Covering;

/* "3" is a number of configs, and "3%" a share. After an error the goal is as it was. */
bool covering_parse(Covering *covering, const char *text, GError **error);
/* Narrows a selection to the row that the cover gives each problem. */
void covering_apply(Covering *covering, const Ranking *ranking, GArray *rows);

/* Appends " · cover of 2 configs, worst 1.04×". */
void covering_format(GString *out, const Covering *covering);
/* The options of `kbench best` for this goal. */
void covering_add_words(const Covering *covering, GStrvBuilder *words);

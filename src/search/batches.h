/* Priority batches: lower ones are only fall-backs for when all of a higher one fail. */
#pragma once

#include <glib.h>

/* Higher goes first, and a negative priority means never. */
typedef struct {
    guint candidate;
    int group, member;
} Membership;

/* Of GArray of guint, in order and none empty, for the candidates below `count`. One with no
 * membership goes at the front of the first batch. */
GPtrArray *batches_plan(guint count, const Membership *memberships, guint membership_count);

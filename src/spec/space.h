/* The search space as the spec gives it: parameters, rules (its constraints) and shapes. src/mesh
 * makes the points from this. */
#pragma once

#include "spec/spec.h"

typedef struct {
    Param param;
    GArray *values; /* see spec/values.h. Axes share these, so they never change */
    bool added;     /* by --param or --set alone; such axes come last */
} Axis;

/* A group is a GArray of Axis. Its points are their product, the last axis changing fastest. */
GArray *group_new(void);
/* Takes a reference to `values`. */
Axis *group_add(GArray *group, Param param, GArray *values);
/* `name` must be interned. Returns NULL if the group lacks it. */
Axis *group_find(const GArray *group, const char *name);
/* Returns an empty GPtrArray that owns the groups put in it. */
GPtrArray *group_list_new(void);

typedef struct {
    Param param;
    Formula formula;
} Derived;

/* A Subspace is the part of the space that one file gives. Its rules and derived values apply only
 * to its own groups. */
typedef struct {
    GPtrArray *groups;
    GArray *rules;     /* of Formula */
    GArray *derived;   /* of Derived, each after those that it reads */
    char *sweep_where; /* NULL unless the file says `sweep: true` */
    GArray *constants; /* a group. `groups` has them too, where no parameter has their name */
    GPtrArray *tied; /* the `groups` key, a list of groups each, until cross_subspace folds it in */
    char *cross_where; /* of that key, or else of `constants` */
    struct {
        char *where; /* NULL if the file has no `pool` */
        char *path;  /* of a CSV file, absolute; or NULL */
        char *run;
        int top;
    } pool;
} Subspace;

/* An Override is one --param or --set. */
typedef struct {
    Param param;
    GArray *values;
    bool replaces;
} Override;

typedef struct Space {
    GPtrArray *subspaces; /* of Subspace: the specs, with the overrides already applied */
    GPtrArray *shapes;    /* of Subspace: the --shapes files, whose points are the shapes */
    GArray *overrides;    /* of Override */
    GPtrArray *customs;   /* of Custom (spec/custom.h); NULL if there are none */
    struct {
        GArray *params; /* a group whose axes have one value each; NULL without that key */
        bool is_file;   /* It named a file, which `params` now names as a custom kernel. */
        char *where;
    } baseline;
} Space;

Space *space_new(void);
void space_free(Space *space);
/* `subspaces` is a space's `subspaces` or `shapes`. */
Subspace *space_add_subspace(GPtrArray *subspaces);

/* Returns the specs' parameter that has this name, or else the only one whose name differs just in
 * letter case, in spaces or by a unit in brackets. Returns NULL if there is none. */
const Param *space_find_similar(const Space *space, const char *name);

/* Reads NAME or $NAME. */
bool space_parse_param(const char *written, Param *param, GError **error);
/* Also fails if the name is in the set `seen`, and adds it there. */
bool space_parse_new_param(const char *written, GHashTable *seen, Param *param, GError **error);
/* Reads NAME:VALUES. All overrides that replace must be added before any that do not. */
bool space_add_override(Space *space, const char *text, bool replaces, GError **error);
/* Applies the overrides. With `may_add`, a name that a group lacks becomes its last axis. */
bool space_override(const Space *space, const GPtrArray *groups, bool may_add, GError **error);

void formula_clear(Formula *formula);

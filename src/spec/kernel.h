/* A spec's `kernel` section describes a function that kbench launches and times itself. */
#pragma once

#include "base/dtype.h"
#include "spec/spec.h"

typedef enum { ROLE_IN, ROLE_OUT, ROLE_INOUT } ArgRole;

typedef struct {
    char *name;
    Dtype type;
    ArgRole role;
    Formula value; /* of a scalar */
    Formula size;  /* of an array, in elements. Exactly one of the two is given */
    Formula fill;  /* one number for all of an array */
    char *file;    /* or a .npy file, absolute. With neither, it is random */
    bool symbol;   /* a __constant__ array, which the kernel does not get as an argument */
} KernelArg;

/* A reference is a function in a file, or the kernel itself with other parameters. */
typedef struct {
    char *name;    /* NULL for the kernel itself */
    char *file;    /* absolute; NULL for the spec's own file */
    Point *params; /* the kernel's own parameters when it is the reference; or NULL */
    char *where;
} KernelReference;

typedef struct Kernel {
    const char *backend; /* interned; if the spec has none, backend_check_spec sets it */
    char *backend_where;
    char *name;                /* it may be a template: gemm<float, TS> */
    Formula grid[3], block[3]; /* a dimension that is not given has no expr */
    Formula shared;
    GPtrArray *args;            /* of KernelArg: the arguments in order, then the symbols */
    KernelReference *reference; /* or NULL */
    double rtol, atol;          /* NAN for the type's default */
    bool cold;
    CommandLine options;
    GStrv include; /* absolute; never NULL */
    char *where;
} Kernel;

void kernel_free(Kernel *kernel);

/* Once all keys are read, this refuses a kernel that has no source. What else the section needs
 * depends on its back end, so backend_check_spec checks that. */
bool kernel_check_file(const Spec *spec, GError **error);

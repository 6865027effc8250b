/* A spec's `kernel` section describes a function that kbench launches and times itself. */
#pragma once

#include "base/dtype.h"
#include "spec/spec.h"

typedef enum { ROLE_IN, ROLE_OUT, ROLE_INOUT, ROLE_SCRATCH, ROLE_LOCAL } ArgRole;
/* The names of the roles, of the generated fills and of the precisions. Each list ends with NULL,
 * and is indexed by its enum. */
extern const char *const role_names[], *const fill_names[], *const precision_names[];

/* Where an array's values come from. */
typedef enum {
    FILL_NORMAL, /* the first four are written as a map: {normal: [0, 1]} */
    FILL_UNIFORM,
    FILL_RANGE,
    FILL_INDEX,
    FILL_RANDOM, /* the check chooses them */
    FILL_NUMBER,
    FILL_LIST,
    FILL_FILE,
    FILL_GIVEN, /* by the `inputs` function; only a worker sets this and the next */
    FILL_FOUND, /* in a kernel that makes its own inputs; the check may scale them a little */
} FillKind;

/* The coarsest format in which a kernel may compute, where that is coarser than its arguments. */
typedef enum {
    PRECISION_F64,
    PRECISION_F32,
    PRECISION_TF32,
    PRECISION_F16,
    PRECISION_BF16,
    PRECISION_F8E4M3,
    PRECISION_F8E5M2,
} Precision;

/* A field that is NAN was not given. */
typedef struct {
    double rtol, atol;
    double outliers; /* the share of the elements that may be further off */
} Tolerance;

#define TOLERANCE_NOT_GIVEN ((Tolerance){NAN, NAN, NAN})

typedef enum {
    FORM_DATA, /* a scalar or an array */
    FORM_NULL,
    FORM_POINTER, /* to another argument; only a struct's field has this form */
    FORM_STRUCT,
    FORM_TENSOR_MAP,
} ArgForm;

enum { TENSOR_MAP_MAX_RANK = 5 };

/* The innermost dimension comes first. Strides are in elements, and start at the second. */
typedef struct {
    Formula dims[TENSOR_MAP_MAX_RANK], box[TENSOR_MAP_MAX_RANK], strides[TENSOR_MAP_MAX_RANK];
    Formula swizzle;
} TensorMapSpec;

/* An argument, or a field of one that is a struct. A field's numbers are in `formulas`. */
typedef struct {
    char *name;
    ArgForm form;
    char *type; /* of FORM_DATA; it may have placeholders: see kernel_arg_type */
    ArgRole role;
    Formula value; /* of a scalar; an argument without one is an array */
    Formula size;  /* in elements; it has no expr if the `inputs` function gives the array */
    FillKind fill;
    GArray *formulas; /* of Formula: the fill's number, list, two parameters or function of `i` */
    char *file;       /* of FILL_FILE; absolute, and it may have placeholders */
    Tolerance tolerance;
    bool symbol;       /* a __constant__ array, which the kernel does not get as an argument */
    char *target;      /* the array of FORM_POINTER or FORM_TENSOR_MAP */
    GPtrArray *fields; /* of KernelArg, for FORM_STRUCT; else NULL */
    TensorMapSpec map;
    /* backend_check_spec sets these. A private argument belongs to a config, and not to its
     * problem. The slots number the problem's arguments first, and then the private ones. */
    bool is_private;
    guint slot;
    char *where;
} KernelArg;

/* One launch of a function. A dimension that is not given has no expr. */
typedef struct {
    char *name; /* it may be a template: gemm<float, TS> */
    Formula grid[3], block[3], cluster[3], shared;
    bool cooperative;
    GStrv args; /* the names of those that it gets; NULL for all */
    char *where;
} LaunchSpec;

typedef enum {
    REFERENCE_CONFIG, /* the kernel itself, with other parameters */
    REFERENCE_HOST,   /* a C or C++ function */
    REFERENCE_DEVICE, /* another kernel of the same back end */
    REFERENCE_PYTHON, /* a Python function of the arrays */
    REFERENCE_STORED, /* a .npz file */
} ReferenceKind;

typedef struct {
    ReferenceKind kind; /* backend_check_spec tells host, device and Python apart */
    char *name;         /* NULL for a config or a stored reference */
    char *file;         /* absolute; NULL for the spec's own file. A .npz may have placeholders */
    Point *params;      /* of REFERENCE_CONFIG */
    Formula grid[3], block[3], shared; /* of REFERENCE_DEVICE */
    GStrv args;          /* the names of those that it gets; NULL to go by `parameter_count` */
    int parameter_count; /* in its source, once kernel_count_parameters has looked; or 0 */
    char *where;
} KernelReference;

/* A Python function that helps to check a kernel. */
typedef struct {
    char *name;
    char *file; /* absolute; NULL for the spec's own file */
    char *where;
} KernelFunction;

typedef struct Kernel {
    const char *backend; /* interned; if the spec has none, backend_check_spec sets it */
    char *backend_where;
    char *compiler;                 /* NULL for the back end's usual one */
    GPtrArray *launches;            /* of LaunchSpec; there is at least one */
    GPtrArray *args;                /* of KernelArg: the arguments in order, then the symbols */
    KernelReference *reference;     /* or NULL */
    KernelFunction *inputs, *check; /* or NULL */
    Tolerance tolerance;            /* for what an output's own leaves out */
    Precision precision;            /* PRECISION_F64 if it is not given */
    bool cold, warm;                /* If neither is set, the device decides. */
    CommandLine options;
    GStrv include; /* absolute; never NULL */
    char *where;
} Kernel;

/* The keys of the section. The list ends with NULL. */
extern const char *const kernel_keys[];

void kernel_free(Kernel *kernel);

/* Returns the name of the first function that is launched. */
const char *kernel_name(const Kernel *kernel);

/* Returns NULL if no argument has that name. */
const KernelArg *kernel_find_arg(const Kernel *kernel, const char *name);
/* Lists the KernelArgs of these names, or all but the symbols if `names` is NULL. */
GPtrArray *kernel_list_args(const Kernel *kernel, char *const *names);
/* Lists the KernelArgs that a reference on the host or the device gets. Tensor maps, local, scratch
 * and struct arguments are left out, by kind and in that order of preference, if that makes the
 * count fit its function. */
GPtrArray *kernel_list_reference_args(const Kernel *kernel);
/* Sets the reference's `parameter_count` from its definition in the source at `path`. */
void kernel_count_parameters(KernelReference *reference, const char *path);

/* Finds an argument's type at a point. It fails if a parameter's value names no type. */
bool kernel_arg_type(const KernelArg *arg, const Point *point, Dtype *type, GError **error);

/* Adds the files of values and of Python functions that the section names to a list of words. A
 * name with placeholders adds every file that it could stand for. */
void kernel_add_data_files(const Kernel *kernel, GPtrArray *paths);

/* Once all keys are read, this refuses a kernel that has no source. What else the section needs
 * depends on its back end, so backend_check_spec checks that. */
bool kernel_check_file(const Spec *spec, GError **error);

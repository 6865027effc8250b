#include "worker/functions.h"

static bool refuse(const KernelEntry *function, GError **error)
{
    return fail_backend(error, BACKEND_FATAL, "%s: this worker cannot call Python", function->name);
}

bool functions_make_inputs(Launch *launch, GError **error)
{
    return refuse(launch->inputs, error);
}

bool functions_answer(const Launch *launch, G_GNUC_UNUSED void *const *arrays, GError **error)
{
    return refuse(launch->reference, error);
}

bool functions_judge(const Launch *launch, G_GNUC_UNUSED const void *const *got,
                     G_GNUC_UNUSED const void *const *want, G_GNUC_UNUSED char **mismatch,
                     GError **error)
{
    return refuse(launch->check, error);
}

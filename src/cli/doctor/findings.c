#include "cli/doctor/doctor.h"

static void finding_free(void *self)
{
    g_autofree Finding *finding = self;
    g_free(finding->device);
    g_free(finding->test);
    g_free(finding->detail);
    g_array_unref(finding->figures);
}

GPtrArray *doctor_findings_new(void)
{
    return g_ptr_array_new_with_free_func(finding_free);
}

Finding *doctor_add(GPtrArray *findings, const char *device, const char *test, FindingStatus status,
                    const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    Finding *finding = g_new(Finding, 1);
    *finding = (Finding){g_strdup(device), g_strdup(test), g_strdup_vprintf(format, arguments),
                         status, metrics_new()};
    va_end(arguments);
    g_ptr_array_add(findings, finding);
    return finding;
}

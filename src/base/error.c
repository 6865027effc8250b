#include "base/error.h"

#include <stdarg.h>

GQuark error_domain(void)
{
    return g_quark_from_static_string("kbench");
}

bool fail_input(GError **error, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_propagate_error(error, g_error_new_valist(KBENCH_ERROR, EXIT_INPUT, format, args));
    va_end(args);
    return false;
}

bool fail_work(GError **error, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_propagate_error(error, g_error_new_valist(KBENCH_ERROR, EXIT_WORK, format, args));
    va_end(args);
    return false;
}

bool fail_within(GError **error, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *context = g_strdup_vprintf(format, args);
    va_end(args);
    g_prefix_error(error, "%s: ", context);
    return false;
}

int error_exit_status(const GError *error)
{
    return error->domain == KBENCH_ERROR ? error->code : EXIT_WORK;
}

#include "backends/backend.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "base/file.h"
#include "base/json.h"
#include "base/text.h"
#include "base/words.h"

/* Messages list the back ends in this order, and GPUs are looked for in it. */
#define EACH_BACKEND(X)                                                                            \
    X(backend_cpu)                                                                                 \
    X(backend_opencl)                                                                              \
    X(backend_cuda)                                                                                \
    X(backend_hip)                                                                                 \
    X(backend_python)                                                                              \
    X(backend_triton)                                                                              \
    X(backend_metal)

#define DECLARE(name) extern const Backend name;
#define ADDRESS(name) &(name),
EACH_BACKEND(DECLARE) // NOLINT(readability-redundant-declaration)
const Backend *const backends[] = {EACH_BACKEND(ADDRESS) NULL};

void (*backend_on_stage)(const char *stage);

static void arg_free(void *self)
{
    LaunchArg *arg = self;
    g_clear_pointer(&arg->data, g_bytes_unref);
    g_clear_pointer(&arg->fields, g_ptr_array_unref);
    g_array_unref(arg->values);
    g_free(arg->name);
    g_free(arg->text);
    g_free(arg);
}

GPtrArray *launch_args_new(void)
{
    return g_ptr_array_new_with_free_func(arg_free);
}

LaunchArg *launch_args_add(GPtrArray *args)
{
    LaunchArg *arg = g_new(LaunchArg, 1);
    *arg = (LaunchArg){.fill = FILL_RANDOM,
                       .values = g_array_new(false, true, sizeof(Value)),
                       .tolerance = TOLERANCE_NOT_GIVEN};
    g_ptr_array_add(args, arg);
    return arg;
}

size_t launch_arg_bytes(const LaunchArg *arg)
{
    return (arg->is_array ? arg->count : 1) * dtype_size(arg->type);
}

size_t launch_arg_passed_bytes(const LaunchArg *arg)
{
    if (arg->form == FORM_STRUCT)
        return arg->count;
    if (arg->form == FORM_TENSOR_MAP)
        return TENSOR_MAP_BYTES;
    return arg->form == FORM_DATA && !arg->is_array ? dtype_size(arg->type) : sizeof(void *);
}

GPtrArray *kernel_entry_pick(const KernelEntry *entry, const GPtrArray *args, void *const *items)
{
    GPtrArray *picked = g_ptr_array_new();
    for (guint i = 0; entry->slots && i < entry->slots->len; i++)
        g_ptr_array_add(picked, items[g_array_index(entry->slots, guint, i)]);
    for (guint i = 0; !entry->slots && i < args->len; i++) {
        if (!((const LaunchArg *)args->pdata[i])->symbol)
            g_ptr_array_add(picked, items[i]);
    }
    return picked;
}

bool fail_backend(GError **error, BackendFailure failure, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(BACKEND_ERROR, failure, format, arguments));
    va_end(arguments);
    return false;
}

const Backend *backend_find(const char *name)
{
    const Backend *const *backend = backends;
    while (*backend && g_strcmp0((*backend)->name, name) != 0)
        backend++;
    return *backend;
}

const Backend *backend_of(const Kernel *kernel)
{
    const Backend *backend = backend_find(kernel->backend);
    g_assert(backend);
    return backend;
}

void backend_add_interpreter(GPtrArray *argv, const WorkerScript *script)
{
    if (!words_add_variable(argv, script->variable))
        words_add(argv, script->program);
}

GPtrArray *backends_list_kinds(void)
{
    GPtrArray *kinds = g_ptr_array_new();
    for (const Backend *const *backend = backends; *backend; backend++) {
        if ((*backend)->kind)
            g_ptr_array_add(kinds, (void *)(*backend)->kind);
    }
    return kinds;
}

char *backend_read_source(const char *path, GError **error)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    size_t size;
    g_autofree char *bytes = file_read(path, G_MAXINT, &size, error);
    if (!bytes)
        return NULL;
    if (strlen(bytes) != size) {
        fail_input(error,
                   "%s has NUL bytes, as UTF-16 does, so it cannot be compiled (save it as "
                   "UTF-8)",
                   path);
        return NULL;
    }
    /* A compiler skips the mark only at the very start, where the directive now stands. */
    size_t start = g_str_has_prefix(bytes, byte_order_mark) ? strlen(byte_order_mark) : 0;
    g_autofree char *name = g_strescape(path, NULL);
    return g_strdup_printf("#line 1 \"%s\"\n%s\n", name, bytes + start);
}

void backend_print_log(const char *log, size_t size)
{
    g_autoptr(GString) out = g_string_new(NULL);
    for (size_t at = 0; at < size; at++) {
        g_autofree char *part = g_strndup(log + at, strnlen(log + at, size - at));
        text_append_printable(out, part, true);
        if (out->len && out->str[out->len - 1] != '\n')
            g_string_append_c(out, '\n');
        at += strlen(part);
    }
    fputs(out->str, stderr);
}

void backend_print_metric(const char *name, int64_t value)
{
    g_autoptr(GString) line = g_string_new(BACKEND_METRIC "{");
    json_put_value(line, name, value_int(value));
    printf("%s}\n", line->str);
}

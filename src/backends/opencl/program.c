/* Compiles OpenCL source to a program binary for the build pool, and loads it in the worker. */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "backends/opencl/opencl.h"
#include "backends/opencl/pocl.h"
#include "base/error.h"
#include "base/file.h"

#define ARG_INFO "-cl-kernel-arg-info"

static OpenclDevice compiler;
static bool is_warm;

static void append_define(GString *text, const char *define)
{
    int length = (int)strcspn(define, "=");
    g_string_append_printf(text, "#define %.*s %s\n", length, define,
                           define[length] ? define + length + 1 : "1");
}

/* Not every driver understands quotes. So a folder whose name would need them is named by a file
 * descriptor, which stays open until the compiler exits. */
static void append_folder(GString *options, const char *given)
{
    g_autofree char *folder = file_path_from(NULL, given);
    if (!strpbrk(folder, " \t\n\"'\\")) {
        g_string_append_printf(options, " -I %s", folder);
        return;
    }
    int fd = open(folder, O_PATH | O_DIRECTORY);
    if (fd >= 0)
        g_string_append_printf(options, " -I /proc/self/fd/%d", fd);
}

/* OpenCL takes its options as one string, which each driver splits in its own way. So defines,
 * which may hold blanks and quotes, go before the source instead. */
static void sort_options(const char *const *option, GString *text, GString *options)
{
    for (; *option; option++) {
        bool is_define = g_str_has_prefix(*option, "-D");
        if (!(is_define || g_str_has_prefix(*option, "-I")) || !((*option)[2] || option[1])) {
            g_string_append_printf(options, " %s", *option);
            continue;
        }
        const char *value = (*option)[2] ? *option + 2 : *++option;
        if (is_define)
            append_define(text, value);
        else
            append_folder(options, value);
    }
}

static void print_log(const OpenclDevice *device, ClProgram program)
{
    size_t size = 0;
    cl.GetProgramBuildInfo(program, device->id, OPENCL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    g_autofree char *log = g_malloc0(size + 1);
    cl.GetProgramBuildInfo(program, device->id, OPENCL_PROGRAM_BUILD_LOG, size, log, NULL);
    backend_print_log(log, size);
}

static ClKernel find_kernel(ClProgram program, const char *name, GError **error)
{
    int code = 0;
    ClKernel kernel = cl.CreateKernel(program, name, &code);
    if (code == OPENCL_INVALID_KERNEL_NAME)
        fail_work(error, "there is no kernel named %s", name);
    else
        opencl_check(code, "get the kernel", error);
    return kernel;
}

int64_t opencl_local_memory(const OpenclDevice *device, ClKernel kernel)
{
    int64_t bytes = 0;
    cl.GetKernelWorkGroupInfo(kernel, device->id, OPENCL_KERNEL_LOCAL_MEM_SIZE, sizeof bytes,
                              &bytes, NULL);
    return bytes;
}

static bool print_metrics(const OpenclDevice *device, ClProgram program, const char *const *names,
                          GError **error)
{
    int64_t most = 0;
    for (; *names; names++) {
        ClKernel kernel = find_kernel(program, *names, error);
        if (!kernel)
            return false;
        most = MAX(most, opencl_local_memory(device, kernel));
        cl.ReleaseKernel(kernel);
    }
    backend_print_metric("shared (B)", most);
    return true;
}

static bool save_binary(ClProgram program, const char *path, GError **error)
{
    size_t size = 0;
    int code = cl.GetProgramInfo(program, OPENCL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
    g_autofree char *binary = g_malloc0(size + 1);
    if (!code)
        code = cl.GetProgramInfo(program, OPENCL_PROGRAM_BINARIES, sizeof binary, (void *)&binary,
                                 NULL);
    return opencl_check(code, "get the binary", error) && file_write(path, binary, size, error);
}

static ClProgram make_program(const OpenclDevice *device, const char *path, GString *text,
                              GError **error)
{
    g_autofree char *source = backend_read_source(path, error);
    if (!source)
        return NULL;
    g_string_append(text, source);
    int code = 0;
    ClProgram program =
        cl.CreateProgramWithSource(device->context, 1, (const char **)&text->str, NULL, &code);
    return opencl_check(code, "read the source", error) ? program : NULL;
}

/* Drivers look for a header in the working folder first, whereas a C compiler looks beside the
 * source. So the compiler's process moves there for the build. */
static int build_beside(ClProgram program, const char *source, const char *options)
{
    g_autofree char *folder = g_path_get_dirname(source);
    int here = open(".", O_PATH | O_DIRECTORY | O_CLOEXEC);
    bool has_moved = here >= 0 && chdir(folder) == 0;
    int code = cl.BuildProgram(program, 1, &compiler.id, options, NULL, NULL);
    if (has_moved && fchdir(here) != 0)
        g_error("cannot return to the working folder");
    if (here >= 0)
        close(here);
    return code;
}

static bool compile(const KernelCompilation *compilation, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GString) options = g_string_new(ARG_INFO);
    sort_options(compilation->options, text, options);
    ClProgram program = make_program(&compiler, compilation->source, text, error);
    if (!program)
        return false;
    int code = build_beside(program, compilation->source, options->str);
    print_log(&compiler, program);
    pocl_skip_generic(*compilation->names);
    g_autofree char *with = g_strconcat("compile with ", options->str, NULL);
    bool done =
        opencl_check(code, code == OPENCL_INVALID_BUILD_OPTIONS ? with : "compile", error) &&
        print_metrics(&compiler, program, compilation->names, error) &&
        save_binary(program, compilation->out, error);
    cl.ReleaseProgram(program);
    return done;
}

bool opencl_compile(const KernelCompilation *compilation, GError **error)
{
    if (compilation->block)
        pocl_specialise(compilation->block, compilation->grid);
    g_autofree char *scratch = g_strconcat(compilation->out, ".pocl", NULL);
    if (is_warm)
        pocl_work_in(scratch);
    bool is_open = compiler.context && compiler.device.ordinal == compilation->device;
    bool done = (is_open || opencl_connect(compilation->device, &compiler, error)) &&
                compile(compilation, error);
    file_remove_tree(scratch);
    return done;
}

/* PoCL parses its library of built-in functions when it builds its first program, which takes
 * longer than most kernels do. Building an empty kernel before the first fork pays that cost
 * once. */
void opencl_warm_compiler(const KernelCompilation *compilation)
{
    g_autofree char *scratch = g_strconcat(compilation->out, ".warm", NULL);
    g_autofree char *source = g_strdup_printf("__kernel void %s(void) {}", *compilation->names);
    pocl_work_in(scratch);
    is_warm = true;
    ClProgram program =
        opencl_connect(compilation->device, &compiler, NULL)
            ? cl.CreateProgramWithSource(compiler.context, 1, (const char **)&source, NULL, NULL)
            : NULL;
    if (program && !cl.BuildProgram(program, 1, &compiler.id, ARG_INFO, NULL, NULL) &&
        !cl.GetProgramInfo(program, OPENCL_PROGRAM_BINARY_SIZES, sizeof(size_t), &(size_t){0},
                           NULL))
        pocl_keep_placeholder(*compilation->names);
    if (program)
        cl.ReleaseProgram(program);
    file_remove_tree(scratch);
}

static void release_kernel(void *kernel)
{
    if (kernel)
        cl.ReleaseKernel(kernel);
}

GPtrArray *opencl_load_kernels(const OpenclDevice *device, const KernelEntry *entry, GError **error)
{
    size_t size = 0;
    g_autofree char *binary = file_read(entry->binary, G_MAXINT, &size, error);
    if (!binary)
        return NULL;
    int code = 0;
    ClProgram program = cl.CreateProgramWithBinary(device->context, 1, &device->id, &size,
                                                   (const unsigned char **)&binary, NULL, &code);
    if (!code)
        code = cl.BuildProgram(program, 1, &device->id, ARG_INFO, NULL, NULL);
    g_autoptr(GPtrArray) kernels = g_ptr_array_new_with_free_func(release_kernel);
    bool is_loaded = opencl_check(code, "load the binary", error);
    for (; is_loaded && entry; entry = entry->next) {
        ClKernel kernel = find_kernel(program, entry->name, error);
        g_ptr_array_add(kernels, kernel);
        is_loaded = kernel != NULL;
    }
    /* The kernels keep it alive. */
    if (program)
        cl.ReleaseProgram(program);
    return is_loaded ? g_steal_pointer(&kernels) : NULL;
}

/* The stand-in for NVRTC or hiprtc, whose calls differ only in their names. The real library, at
 * the path in the variable REAL, does all the work, so that logs, errors and code are real. To its
 * code is added a build for the CPU, made with the header $STANDIN_HEADER.
 *
 * Define RTC(name), CODE, CODE_SIZE, STRINGS and REAL first. It holds one program at a time. */
#pragma once

#include <dlfcn.h>
#include <glib.h>
#include <string.h>
#include <unistd.h>

#include "machine.h"

#define THEIRS(function) ((__typeof__(&(function)))find_real(G_STRINGIFY(function)))

typedef RTC(Result) Result;
typedef RTC(Program) Program;

static char *source, *expressions[MACHINE_FUNCTIONS + 1];
static GString *trailer;

static void *find_real(const char *name)
{
    void *library = dlopen(g_getenv(REAL), RTLD_NOW | RTLD_DEEPBIND);
    if (!library)
        g_error("%s", dlerror());
    return dlsym(library, name);
}

static char *source_for_cpu(void)
{
    g_autoptr(GRegex) dynamic =
        g_regex_new("extern\\s+__shared__\\s+([^;]*?)(\\w+)\\s*\\[\\s*\\]", 0, 0, NULL);
    g_autofree char *text =
        g_regex_replace(dynamic, source, -1, 0, "\\1*const \\2 = (\\1*)standin_shared", 0, NULL);
    GString *whole = g_string_new(text);
    for (int i = 0; expressions[i]; i++)
        g_string_append_printf(whole, "\nSTANDIN_EXPORT(%d, %s)\n", i, expressions[i]);
    return g_string_free(whole, false);
}

static bool build_for_cpu(const char *in, const char *out, int count, const char *const *options)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, "g++", "-shared", "-fPIC", "-fno-gnu-unique", "-w", "-include",
                            g_getenv("STANDIN_HEADER"), "-xc++", in, "-o", out, NULL);
    for (int i = 0; i < count; i++) {
        if (g_str_has_prefix(options[i], "-D") || g_str_has_prefix(options[i], "-I"))
            g_strv_builder_add(words, options[i]);
    }
    g_auto(GStrv) argv = g_strv_builder_end(words);
    g_autofree char *text = source_for_cpu();
    int status = 1;
    return g_file_set_contents_full(in, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL) &&
           g_spawn_sync(NULL, argv, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL, &status,
                        NULL) &&
           status == 0;
}

static void make_trailer(const char *lowered, int count, const char *const *options)
{
    g_autofree char *folder = g_dir_make_tmp("standin-XXXXXX", NULL);
    g_autofree char *in = g_build_filename(folder, "kernel.cpp", NULL);
    g_autofree char *out = g_build_filename(folder, "kernel.so", NULL);
    g_autofree char *object = NULL;
    size_t size = 0;
    if (build_for_cpu(in, out, count, options))
        g_file_get_contents(out, &object, &size, NULL);
    trailer = g_string_new(MACHINE_MARK);
    g_string_append_len(trailer, lowered, (gssize)strlen(lowered) + 1);
    g_string_append_len(trailer, (char *)&size, sizeof size);
    g_string_append_len(trailer, object, (gssize)size);
    unlink(in);
    unlink(out);
    rmdir(folder);
}

Result RTC(CreateProgram)(Program *program, const char *text, const char *name, int count,
                          STRINGS headers, STRINGS names)
{
    source = g_strdup(text);
    return THEIRS(RTC(CreateProgram))(program, text, name, count, headers, names);
}

Result RTC(AddNameExpression)(Program program, const char *name)
{
    if (g_strv_length(expressions) < MACHINE_FUNCTIONS)
        expressions[g_strv_length(expressions)] = g_strdup(name);
    return THEIRS(RTC(AddNameExpression))(program, name);
}

Result RTC(CompileProgram)(Program program, int count, STRINGS options)
{
    Result result = THEIRS(RTC(CompileProgram))(program, count, options);
    g_autoptr(GString) names = g_string_new(NULL);
    for (int i = 0; !result && expressions[i]; i++) {
        /* ROCm 5 cannot lower every name. The function then answers to any. */
        const char *lowered = NULL;
        bool is_known = !RTC(GetLoweredName)(program, expressions[i], &lowered);
        g_string_append_printf(names, "%s%s", i ? " " : "", is_known ? lowered : "*");
    }
    if (!result)
        make_trailer(names->str, count, options);
    return result;
}

Result CODE_SIZE(Program program, size_t *size)
{
    Result result = THEIRS(CODE_SIZE)(program, size);
    *size += *size ? trailer->len : 0;
    return result;
}

Result CODE(Program program, char *code)
{
    size_t size = 0;
    THEIRS(CODE_SIZE)(program, &size);
    memcpy(code + size, trailer->str, trailer->len);
    return THEIRS(CODE)(program, code);
}

Result RTC(DestroyProgram)(Program *program)
{
    g_clear_pointer(&source, g_free);
    for (int i = 0; i < MACHINE_FUNCTIONS; i++)
        g_clear_pointer(&expressions[i], g_free);
    if (trailer)
        g_string_free(g_steal_pointer(&trailer), true);
    return THEIRS(RTC(DestroyProgram))(program);
}

Result RTC(GetLoweredName)(Program program, const char *name, const char **lowered)
{
    return THEIRS(RTC(GetLoweredName))(program, name, lowered);
}

Result RTC(GetProgramLogSize)(Program program, size_t *size)
{
    return THEIRS(RTC(GetProgramLogSize))(program, size);
}

Result RTC(GetProgramLog)(Program program, char *log)
{
    return THEIRS(RTC(GetProgramLog))(program, log);
}

Result RTC(Version)(int *major, int *minor)
{
    return THEIRS(RTC(Version))(major, minor);
}

const char *RTC(GetErrorString)(Result result)
{
    return THEIRS(RTC(GetErrorString))(result);
}

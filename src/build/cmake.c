#include "build/cmake.h"

#include <string.h>

#include "base/environment.h"
#include "base/file.h"
#include "build/file_hash.h"

bool cmake_forget_settings(const char *path, GError **error)
{
    g_autofree char *text = file_read(path, G_MAXINT, NULL, error);
    if (!text)
        return false;
    g_autoptr(GRegex) toolchain = g_regex_new(
        "^CMAKE_(?!HAVE_)(\\w+:(INTERNAL|FILEPATH)|\\w+_(COMPILER|ARCHITECTURES):\\w+)=",
        G_REGEX_RAW, 0, NULL);
    g_autoptr(GString) kept = g_string_new(NULL);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        if (g_regex_match(toolchain, *line, 0, NULL))
            g_string_append_printf(kept, "%s\n", *line);
    }
    return file_write(path, kept->str, kept->len, error);
}

/* make's own variables differ between a first build and a later one. */
static bool is_relevant_variable(const char *entry)
{
    g_autofree char *name = g_strndup(entry, strcspn(entry, "="));
    return environment_counts(name) && !g_str_equal(name, "MAKEFLAGS") &&
           !g_str_equal(name, "MFLAGS");
}

static bool chooses_toolchain(const char *argument)
{
    return g_regex_match_simple("CMAKE_\\w*(COMPILER|TOOLCHAIN|LINKER[:=]|SYSROOT|ARCHITECTURES)|"
                                "^-[GC]|^--(toolchain|preset)|\\.cmake$|^[\\w-]+$",
                                argument, G_REGEX_RAW, 0);
}

static void add_entries(GChecksum *key, pid_t thread, const char *file,
                        bool (*is_wanted)(const char *))
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", (int)thread, file);
    size_t size;
    g_autofree char *entries = file_read(path, G_MAXINT, &size, NULL);
    for (size_t at = 0; entries && at < size; at += strlen(entries + at) + 1) {
        if (is_wanted(entries + at))
            digest_add(key, entries + at);
    }
}

char *cmake_circumstances(const char *path, pid_t thread)
{
    bool configures = g_str_has_suffix(path, "/CMakeLists.txt");
    if (!configures && !g_str_has_suffix(path, "/CMakeFiles/Makefile2") &&
        !g_str_has_suffix(path, "/build.ninja"))
        return NULL;
    g_autoptr(GChecksum) key = g_checksum_new(G_CHECKSUM_SHA256);
    add_entries(key, thread, "environ", is_relevant_variable);
    if (configures)
        add_entries(key, thread, "cmdline", chooses_toolchain);
    return digest_finish(key);
}

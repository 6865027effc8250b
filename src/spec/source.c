#include "spec/source.h"

#include <string.h>

#include "base/error.h"
#include "base/text.h"

char *source_folder_of(const char *path, const char *work_dir)
{
    g_autofree char *absolute = g_canonicalize_filename(path, work_dir);
    return g_path_get_dirname(absolute);
}

/* `*at` is just past a $, and is left past the variable's name. */
static bool append_variable(GString *out, const char **at, GError **error)
{
    bool braced = **at == '{';
    const char *start = *at + braced;
    size_t length = strspn(start, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_");
    if (!length || (braced && start[length] != '}'))
        return fail_input(error, "a $ begins no variable (write $$ for a dollar)");
    g_autofree char *name = g_strndup(start, length);
    const char *value = g_getenv(name);
    if (!value)
        return fail_input(error, "the variable %s is not set", name);
    g_string_append(out, value);
    *at = start + length + braced;
    return true;
}

char *source_fill_variables(const char *file, GError **error)
{
    g_autoptr(GString) out = g_string_new(NULL);
    for (const char *at = file; *at;) {
        char c = *at++;
        if (c != '$' || *at == '$') {
            g_string_append_c(out, c);
            at += c == '$';
        } else if (!append_variable(out, &at, error)) {
            return NULL;
        }
    }
    return g_strdup(out->str);
}

char *source_find(const char *file, const char *work_dir, const char *dir, GError **error)
{
    g_autofree char *path = source_fill_variables(file, error);
    if (!path)
        return NULL;
    g_autofree char *here = g_canonicalize_filename(path, work_dir);
    g_autofree char *there = g_canonicalize_filename(path, dir);
    if (g_file_test(here, G_FILE_TEST_IS_REGULAR))
        return g_steal_pointer(&here);
    if (g_file_test(there, G_FILE_TEST_IS_REGULAR))
        return g_steal_pointer(&there);
    if (g_str_equal(here, there))
        fail_input(error, "no such file: %s", here);
    else
        fail_input(error, "no such file: %s (tried %s and %s)", path, here, there);
    return NULL;
}

const char *source_stem(const char *path)
{
    g_autofree char *stem = g_path_get_basename(path);
    for (int suffix = 0; suffix < 2; suffix++) {
        char *dot = strrchr(stem, '.');
        if (dot && dot != stem)
            *dot = '\0';
    }
    return text_intern(stem);
}

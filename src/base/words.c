#include "base/words.h"

#include <stdarg.h>

#include "base/text.h"

GPtrArray *words_new(void)
{
    return g_ptr_array_new_full(16, g_free);
}

void words_add_all(GPtrArray *words, const char *const *more)
{
    for (; more && *more; more++)
        g_ptr_array_add(words, g_strdup(*more));
}

void words_add_printf(GPtrArray *words, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_ptr_array_add(words, g_strdup_vprintf(format, args));
    va_end(args);
}

bool words_add_variable(GPtrArray *words, const char *name)
{
    const char *value = name ? g_getenv(name) : NULL;
    if (!value)
        return false;
    /* A path with blanks in it is seldom quoted. */
    bool is_path = *value == '/' && g_file_test(value, G_FILE_TEST_IS_REGULAR);
    g_auto(GStrv) split = is_path ? NULL : text_split_words(value, NULL);
    words_add_all(words, split ? (const char **)split : (const char *[]){value, NULL});
    return !split || *split;
}

const char **words_lend(GPtrArray *words)
{
    /* Leaves the terminator in place, just past the end. */
    g_ptr_array_add(words, NULL);
    words->len--;
    return (const char **)words->pdata;
}

GStrv words_finish(GPtrArray *words)
{
    g_ptr_array_add(words, NULL);
    return (GStrv)g_ptr_array_free(words, false);
}

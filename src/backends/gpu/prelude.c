#include "backends/gpu/prelude.h"

#include <string.h>

#include "base/file.h"
#include "base/words.h"

#define LIBRARY_DEFINE                                                                             \
    "^(_|NDEBUG\\b|(CUDA|CUTE|CUTLASS|CUB|THRUST|CCCL|LIBCUDACXX|HIP|CK|ROCWMMA|KITTENS)_)"
/* These are libraries even where the user's own folders hold them. */
#define LIBRARY_HEADER                                                                             \
    "^(cute|cutlass|cub|thrust|cuda|hip|hipcub|rocprim|rocwmma|ck|ck_tile)/"                       \
    "|^(cuda\\w*|mma|cooperative_groups)\\.h$"

typedef struct {
    Prelude *prelude;
    const char *const *system;
    GRegex *include;
    GHashTable *seen; /* the paths of the user's headers, and the names of the others */
} IncludeScan;

/* Returns the value of an option that is one word or two, and steps to its last word. */
static const char *take_value(const char *const **option, const char *name)
{
    const char *word = **option;
    if (!g_str_has_prefix(word, name))
        return NULL;
    if (word[strlen(name)])
        return word + strlen(name);
    return (*option)[1] ? *++*option : NULL;
}

static void add_define(Prelude *prelude, const char *define)
{
    if (g_regex_match_simple(LIBRARY_DEFINE, define, G_REGEX_RAW, 0)) {
        words_add_printf(prelude->options, "-D%s", define);
        return;
    }
    int head = (int)strcspn(define, "="), name = (int)strcspn(define, "=(");
    g_string_append_printf(prelude->define, "#undef %.*s\n#define %.*s %s\n", name, define, head,
                           define, define[head] ? define + head + 1 : "1");
    g_string_append_printf(prelude->hide, "#undef %.*s\n", name, define);
}

static void sort_options(Prelude *prelude, const char *const *option, GString *text)
{
    g_autoptr(GString) includes = g_string_new(NULL);
    for (const char *value; *option; option++) {
        if ((value = take_value(&option, "-D"))) {
            add_define(prelude, value);
        } else if ((value = take_value(&option, "-U"))) {
            g_string_append_printf(prelude->define, "#undef %s\n", value);
            words_add_printf(prelude->options, "-U%s", value);
        } else if ((value = take_value(&option, "-I")) ||
                   (value = take_value(&option, "-isystem"))) {
            words_add(prelude->folders, value + (*value == '='));
            words_add_printf(prelude->options, "-I%s", value + (*value == '='));
        } else if (g_str_equal(*option, "-include") && option[1]) {
            g_autofree char *here = file_path_from(NULL, *++option);
            g_string_append_printf(includes, "#include \"%s\"\n",
                                   g_file_test(here, G_FILE_TEST_EXISTS) ? here : *option);
        } else {
            words_add(prelude->options, *option);
        }
    }
    g_string_append(g_string_append(text, prelude->define->str), includes->str);
}

char *prelude_find_header(const char *const *folders, const char *name)
{
    for (; *folders; folders++) {
        g_autofree char *path =
            g_build_filename(g_path_is_absolute(name) ? "" : *folders, name, NULL);
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return g_canonicalize_filename(path, NULL);
    }
    return NULL;
}

/* NVRTC has no push_macro. One wrapped header may include another, and only the outer one defines
 * the names again. */
char *prelude_shield(const Prelude *prelude, const char *text)
{
    return g_strdup_printf("#ifdef KBENCH_HIDDEN\n%s\n#else\n#define KBENCH_HIDDEN\n%s%s\n"
                           "#undef KBENCH_HIDDEN\n%s#endif\n",
                           text, prelude->hide->str, text, prelude->define->str);
}

static bool write_wrapper(const Prelude *prelude, const char *name, GError **error)
{
    g_autofree char *path = g_build_filename(prelude->folder, name, NULL);
    g_autofree char *parent = g_path_get_dirname(path);
    g_autofree char *line = g_strdup_printf("#include_next <%s>", name);
    g_autofree char *text = prelude_shield(prelude, line);
    return folder_make(parent, error) && file_write(path, text, strlen(text), error);
}

static bool scan_text(IncludeScan *scan, const char *text, const char *folder, GError **error);

static bool scan_header(IncludeScan *scan, const char *name, const char *folder, GError **error)
{
    g_autofree char *path = prelude_find_header((const char *[]){folder, NULL}, name);
    if (!path)
        path = prelude_find_header(words_lend(scan->prelude->folders), name);
    bool is_library = !path || g_regex_match_simple(LIBRARY_HEADER, name, G_REGEX_RAW, 0);
    if (!g_hash_table_add(scan->seen, g_strdup(is_library ? name : path)))
        return true;
    if (!is_library) {
        g_autofree char *text = file_read(path, G_MAXINT, NULL, NULL);
        g_autofree char *own = g_path_get_dirname(path);
        return !text || scan_text(scan, text, own, error);
    }
    g_autofree char *in_system =
        !path && scan->system ? prelude_find_header(scan->system, name) : NULL;
    if (!path && scan->system && !in_system)
        return true;
    return g_path_is_absolute(name) || strstr(name, "..") ||
           write_wrapper(scan->prelude, name, error);
}

/* A header that is only included if it exists gets no wrapper, which would make it seem to. */
static bool scan_text(IncludeScan *scan, const char *text, const char *folder, GError **error)
{
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(scan->include, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 2);
        g_autofree char *kind = g_match_info_fetch(match, 1);
        if (*kind == '_')
            g_hash_table_add(scan->seen, g_strdup(name));
        else if (!scan_header(scan, name, folder, error))
            return false;
    }
    return true;
}

Prelude *prelude_new(const KernelCompilation *compilation, const char *const *system,
                     GError **error)
{
    g_autofree char *own = backend_read_source(compilation->source, error);
    if (!own)
        return NULL;
    g_autoptr(Prelude) prelude = g_new(Prelude, 1);
    *prelude = (Prelude){NULL,
                         words_new(),
                         words_new(),
                         g_string_new(NULL),
                         g_string_new(NULL),
                         g_strconcat(compilation->out, ".include", NULL)};
    words_add_printf(prelude->options, "-I%s", prelude->folder);
    GString *text = g_string_new(NULL);
    sort_options(prelude, compilation->options, text);
    prelude->source = g_string_free(g_string_append(text, own), false);
    g_autoptr(GRegex) include =
        g_regex_new("(?m)(^[ \\t]*#[ \\t]*include|__has_include\\s*\\()[ \\t]*[<\"]([^>\"\\n]+)",
                    G_REGEX_RAW, 0, NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree char *folder = g_path_get_dirname(compilation->source);
    IncludeScan scan = {prelude, system, include, seen};
    bool is_made = folder_make(prelude->folder, error) &&
                   (!prelude->hide->len || scan_text(&scan, prelude->source, folder, error));
    return is_made ? g_steal_pointer(&prelude) : NULL;
}

void prelude_free(Prelude *prelude)
{
    file_remove_tree(prelude->folder);
    g_free(prelude->folder);
    g_free(prelude->source);
    g_ptr_array_unref(prelude->options);
    g_ptr_array_unref(prelude->folders);
    g_string_free(prelude->hide, true);
    g_string_free(prelude->define, true);
    g_free(prelude);
}

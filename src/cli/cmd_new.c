/* kbench new: writes a spec and its sources from those in src/cli/starters. */
#include <string.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "base/words.h"
#include "cli/command.h"

extern const char starter_cpu_yaml[], starter_cpu_c[], starter_gpu_yaml[], starter_gpu_cu[],
    starter_gpu_cl[], starter_reference_c[], starter_python_yaml[], starter_python_py[],
    starter_mojo_yaml[], starter_mojo_mojo[], starter_shell_yaml[], starter_shell_sh[],
    starter_autotuned_py[];

enum { SPEC, SOURCE, REFERENCE, MOST_FILES };

typedef struct {
    const char *language, *extension;
    const char *texts[MOST_FILES]; /* NULL for a file that it does not have */
    const char *target; /* an accelerator that it can be built for without a GPU, or NULL */
} Starter;

static const Starter starters[] = {
    {"c", ".c", {starter_cpu_yaml, starter_cpu_c}, NULL},
    {"cpp", ".cpp", {starter_cpu_yaml, starter_cpu_c}, NULL},
    {"cuda", ".cu", {starter_gpu_yaml, starter_gpu_cu, starter_reference_c}, "nvidia:sm_90"},
    {"hip", ".hip", {starter_gpu_yaml, starter_gpu_cu, starter_reference_c}, "amdgpu:gfx90a"},
    {"opencl", ".cl", {starter_gpu_yaml, starter_gpu_cl, starter_reference_c}, NULL},
    {"python", ".py", {starter_python_yaml, starter_python_py}, NULL},
    {"triton", ".py", {NULL, starter_autotuned_py}, "nvidia:sm_90"},
    {"mojo", ".mojo", {starter_mojo_yaml, starter_mojo_mojo}, NULL},
    {"shell", ".sh", {starter_shell_yaml, starter_shell_sh}, NULL},
};

/* The option parser has already refused any other language. The default is the first starter. */
static const Starter *find_starter(const char *language)
{
    for (size_t i = 0; language && i < G_N_ELEMENTS(starters); i++) {
        if (!g_ascii_strcasecmp(starters[i].language, language))
            return &starters[i];
    }
    return starters;
}

/* The name goes into YAML, so it must hold nothing that would need escaping there. */
static bool check_name(const char *stem, GError **error)
{
    return g_regex_match_simple("(^|/)\\w[\\w.+-]*\\z", stem, G_REGEX_RAW, 0) ||
           fail_input(error, "%s is no name for a spec (use letters, digits, _ and -)", stem);
}

/* A script of such a name would import itself. */
static bool check_script_name(const char *path, GError **error)
{
    return !g_regex_match_simple("(^|/)(triton|torch|numpy)\\.py\\z", path, G_REGEX_RAW, 0) ||
           fail_input(error, "%s would hide the library of that name; choose another", path);
}

static GStrv list_paths(const Starter *starter, const char *stem)
{
    const char *endings[MOST_FILES] = {".yaml", starter->extension, "_ref.c"};
    GPtrArray *paths = words_new();
    for (int i = 0; i < MOST_FILES; i++) {
        if (starter->texts[i])
            words_add_printf(paths, "%s%s", stem, endings[i]);
    }
    return words_finish(paths);
}

static bool check_absent(char **paths, GError **error)
{
    for (struct stat status; *paths; paths++) {
        if (lstat(*paths, &status) == 0)
            return fail_input(error, "%s is already there, so nothing was written", *paths);
    }
    return true;
}

static bool write_files(const Starter *starter, const char *stem, char **paths, GError **error)
{
    g_autofree char *name = g_path_get_basename(stem), *folder = g_path_get_dirname(stem);
    bool ok = folder_make(folder, error);
    const char *const *texts = starter->texts + !starter->texts[SPEC];
    for (int i = 0; ok && paths[i]; i++) {
        g_autoptr(GString) text = g_string_new(texts[i]);
        g_string_replace(text, "@NAME@", name, 0);
        g_string_replace(text, "@EXTENSION@", starter->extension, 0);
        ok = file_write(paths[i], text->str, text->len, error);
    }
    return ok;
}

static void print_next_steps(const Starter *starter, char **paths)
{
    g_autofree char *all = g_strjoinv(", ", paths);
    g_autofree char *spec = text_join_words((const char *[]){paths[0], NULL});
    g_autoptr(GString) text = g_string_new(NULL);
    bool is_script = !starter->texts[SPEC];
    g_string_printf(text, "Wrote %s. Next:\n\n    kbench %s %s\n", all,
                    is_script ? "triton" : "run", spec);
    if (is_script)
        g_string_append_printf(text,
                               "\nOr, with no GPU:\n\n    TRITON_INTERPRET=1 kbench triton %s\n"
                               "    kbench triton --build --target-accelerator %s %s\n",
                               spec, starter->target, spec);
    else if (starter->target)
        g_string_append_printf(
            text, "\nOr, with no GPU:\n\n    kbench run %s --build --target-accelerator %s\n", spec,
            starter->target);
    g_autofree char *printable = text_printable(text->str, true);
    fputs(printable, stdout);
}

static int run_starter(const Options *options, GError **error)
{
    if (g_strv_length(options->operands) != 1) {
        fail_input(error, "give one name: kbench new NAME --lang LANG");
        return EXIT_INPUT;
    }
    g_autofree char *stem = g_strdup(*options->operands);
    if (g_str_has_suffix(stem, ".yaml"))
        *strrchr(stem, '.') = '\0';
    const Starter *starter = find_starter(options->language);
    g_auto(GStrv) paths = list_paths(starter, stem);
    if (!check_name(stem, error) || !check_script_name(*paths, error) ||
        !check_absent(paths, error))
        return EXIT_INPUT;
    if (!write_files(starter, stem, paths, error))
        return EXIT_WORK;
    print_next_steps(starter, paths);
    return EXIT_DONE;
}

const Command command_new = {"new", "NAME", "write a spec and a source to start from", FOR_NEW,
                             run_starter};

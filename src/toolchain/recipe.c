#include "toolchain/recipe.h"

#include <string.h>

#include "base/child.h"
#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "base/words.h"
#include "device/pocl.h"
#include "spec/custom.h"
#include "toolchain/cache.h"
#include "toolchain/inputs.h"
#include "toolchain/template.h"

char *recipe_work_dir(const Recipe *recipe, const char *folder)
{
    if (recipe->files && folder)
        return g_build_filename(folder, "tree", NULL);
    return recipe->custom ? g_strdup(recipe->request.spec->dir) : NULL;
}

char *recipe_binary(const Recipe *recipe, const char *folder)
{
    const Spec *spec = recipe->request.spec;
    g_autofree char *name = file_safe_name(spec->stem);
    return g_build_filename(folder, recipe->files ? "tree" : "bin",
                            recipe->files ? spec->output : name, NULL);
}

static void add_default_command(GPtrArray *words, const Recipe *recipe, const Point *point,
                                Compilation compilation)
{
    compilation.flags = recipe->request.flags;
    compilation.sweep = recipe->request.spec->sweep;
    if (recipe->request.kernel) {
        kernel_add_command(words, recipe->request.kernel, point, compilation);
        return;
    }
    toolchain_add_program(recipe->toolchain, words);
    recipe->toolchain->add_arguments(words, &compilation);
}

/* What the command line adds to a spec's own command. */
static void add_flags(GPtrArray *words, const Recipe *recipe)
{
    const Toolchain *compiler = toolchain_of_compiler(words->len ? words->pdata[0] : "");
    if (compiler)
        compiler->add_flags(words, recipe->request.flags);
    words_add_all(words, (const char **)recipe->request.flags->words);
}

const char *recipe_source(const Recipe *recipe, const Point *point)
{
    return custom_source(recipe->request.spec, point, recipe->request.source);
}

static GStrv list_defines(const Recipe *recipe, const Point *point)
{
    g_autoptr(Point) stripped = custom_strip(recipe->request.spec, point);
    return toolchain_defines(recipe->toolchain, stripped);
}

GStrv recipe_command(const Recipe *recipe, const Point *point, const char *out, const char *listing)
{
    const char *source = recipe_source(recipe, point);
    g_auto(GStrv) defines = list_defines(recipe, point);
    GPtrArray *words = words_new();
    if (recipe->custom) {
        Filling filling = {point, (const char **)defines, .file = source, .out = out};
        template_fill_words(words, (const char **)recipe->request.spec->build.words, &filling);
        add_flags(words, recipe);
    } else {
        add_default_command(words, recipe, point,
                            (Compilation){NULL, (const char **)defines, source, out,
                                          recipe->include, listing, false});
    }
    return words_finish(words);
}

char *recipe_describe(const Recipe *recipe)
{
    g_autoptr(GPtrArray) words = words_new();
    if (recipe->custom) {
        words_add_all(words, (const char **)recipe->request.spec->build.words);
        add_flags(words, recipe);
    } else {
        add_default_command(words, recipe, recipe->request.names,
                            (Compilation){NULL, (const char *[]){"{defines}", NULL}, "{file}",
                                          "{out}", "{kbench.h}", NULL, false});
    }
    return g_strjoinv(" ", (char **)words_lend(words));
}

/* Those of the flags that were given, and whose bit is in `choice`. */
static void add_chosen_flags(GPtrArray *words, const CompilerFlags *flags, unsigned choice)
{
    const char *values[RECIPE_FLAG_COUNT] = {flags->target, flags->optimization, flags->debug_level,
                                             flags->march, flags->experimental ? "1" : NULL};
    for (unsigned i = 0; i < RECIPE_FLAG_COUNT; i++) {
        if (values[i] && choice >> i & 1)
            words_add_printf(words, "%u=%s", i, values[i]);
    }
}

bool recipe_has_flags(const Recipe *recipe, unsigned choice)
{
    g_autoptr(GPtrArray) words = words_new();
    add_chosen_flags(words, recipe->request.flags, choice);
    return (int)words->len == __builtin_popcount(choice);
}

char *recipe_portable_key(const Recipe *recipe, const Point *point, unsigned choice)
{
    const RecipeRequest *request = &recipe->request;
    g_autoptr(GChecksum) key = g_checksum_new(G_CHECKSUM_SHA256);
    g_auto(GStrv) defines = list_defines(recipe, point);
    g_autoptr(GPtrArray) words = words_new();
    Filling filling = {point, (const char **)defines, .file = "", .out = ""};
    template_fill_words(words,
                        recipe->custom ? (const char **)request->spec->build.words
                                       : (const char *[]){"{defines}", NULL},
                        &filling);
    words_add(words, request->spec->stem);
    add_chosen_flags(words, request->flags, choice);
    if (request->kernel)
        kernel_add_identity(words, request->kernel, point);
    const char *source = recipe_source(recipe, point);
    if (source)
        words_add(words, digests_of(request->digests, source));
    for (const char *const *path = request->depends; *path; path++)
        words_add(words, digests_of(request->digests, *path));
    words_add(words, recipe->folder_digest);
    for (guint i = 0; i < words->len; i++)
        digest_add(key, words->pdata[i]);
    return digest_finish(key);
}

char *recipe_key(const Recipe *recipe, const Point *point)
{
    const RecipeRequest *request = &recipe->request;
    g_autoptr(GChecksum) key = g_checksum_new(G_CHECKSUM_SHA256);
    digest_add(key, recipe->identity);
    g_auto(GStrv) words = recipe_command(recipe, point, "{out}", NULL);
    g_autofree char *dir = recipe_work_dir(recipe, NULL);
    g_autoptr(GPtrArray) paths = words_new();
    for (char **word = words; *word; word++)
        digest_add(key, *word);
    /* A parameter may choose the compiler. */
    g_autofree char *program = *words ? inputs_find_program(*words, dir) : NULL;
    if (!kernel_needs_helper(request->kernel))
        digest_add_program(key, program);
    if (*words)
        inputs_of_command(paths, (const char **)words, dir);
    words_add(paths, recipe_source(recipe, point));
    words_add_all(paths, request->depends);
    for (guint i = 0; i < paths->len; i++)
        digest_add_file(key, request->digests, paths->pdata[i]);
    return digest_finish(key);
}

/* What `program` says of itself, which also tells of the compiler behind a wrapper. */
static void add_compiler(Recipe *recipe, GChecksum *key, GPtrArray *program)
{
    g_autofree char *dir = recipe_work_dir(recipe, NULL);
    for (guint i = 0; i < program->len; i++) {
        g_autofree char *path = inputs_find_program(program->pdata[i], dir);
        digest_add_program(key, path);
    }
    words_add(program, "--version");
    g_autofree char *version = child_ask(words_lend(program), dir);
    digest_add(key, version);
    const char *release = version ? strstr(version, "Cuda compilation tools") : NULL;
    const char *line = release ? release : version;
    if (line && *line && !recipe->compiler)
        recipe->compiler = g_strndup(line, strcspn(line, "\n"));
}

/* A script of the user's is never asked for its version: it might build instead. Behind it, or
 * behind make, is most likely the language's usual compiler. */
static void add_compilers(Recipe *recipe, GChecksum *key, const char *first_word)
{
    g_autoptr(GPtrArray) program = words_new();
    const Toolchain *usual = recipe->toolchain;
    if (recipe->custom && toolchain_of_compiler(first_word))
        words_add(program, first_word);
    else
        toolchain_add_program(usual && usual->add_arguments ? usual : &toolchain_c, program);
    add_compiler(recipe, key, program);
}

static bool add_helper(Recipe *recipe, GChecksum *key, GError **error)
{
    g_autoptr(GPtrArray) words = words_new();
    kernel_add_helper(words, recipe->request.kernel);
    words_add(words, "--version");
    g_autoptr(Child) child = child_run(&(ChildRequest){.argv = words_lend(words), .timeout = 120});
    if (!child_succeeded(child)) {
        g_autofree char *why = child_explain(child);
        return fail_work(error, "%s: cannot compile for %s: %s",
                         recipe->request.spec->kernel->where, recipe->request.kernel->backend, why);
    }
    recipe->compiler = text_last_line(child->out);
    recipe->compiler_stays = !recipe->custom && pocl_is_compiler(child->out);
    digest_add(key, child->out);
    return true;
}

/* The variables that compilers, or makefiles, read by themselves. */
static void add_environment(const Recipe *recipe, GChecksum *key)
{
    static const char *const always[] = {"CPATH",
                                         "C_INCLUDE_PATH",
                                         "CPLUS_INCLUDE_PATH",
                                         "LIBRARY_PATH",
                                         "COMPILER_PATH",
                                         "NVCC_CCBIN",
                                         "NVCC_PREPEND_FLAGS",
                                         "NVCC_APPEND_FLAGS",
                                         "HIPCC_COMPILE_FLAGS_APPEND",
                                         "HIPRTC_COMPILE_OPTIONS_APPEND",
                                         "AMD_OCL_BUILD_OPTIONS",
                                         "AMD_OCL_BUILD_OPTIONS_APPEND",
                                         "POCL_EXTRA_BUILD_FLAGS",
                                         "POCL_WORK_GROUP_METHOD",
                                         NULL};
    static const char *const indirect[] = {"CC",       "CXX",     "CFLAGS", "CXXFLAGS",
                                           "CPPFLAGS", "LDFLAGS", "LDLIBS", NULL};
    for (const char *const *name = always; *name; name++)
        digest_add(key, g_getenv(*name));
    for (const char *const *name = indirect; recipe->custom && !recipe->direct && *name; name++)
        digest_add(key, g_getenv(*name));
}

/* The value of each $NAME, ${NAME} and $(NAME) in `text`. Those of the shell itself vary by
 * themselves. */
static void add_variables_in(GChecksum *key, const char *text)
{
    static const char *const own[] = {"PWD", "OLDPWD", "SHLVL", "_", "TMPDIR", NULL};
    for (const char *at = strchr(text, '$'); at; at = strchr(at + 1, '$')) {
        const char *start = at + 1 + (at[1] == '{' || at[1] == '('), *end = start;
        while (g_ascii_isalnum(*end) || *end == '_')
            end++;
        g_autofree char *name = g_strndup(start, end - start);
        digest_add(key, g_strv_contains(own, name) ? NULL : g_getenv(name));
    }
}

/* A compiler lists the headers that it read, but not what a script or a makefile passed on to it.
 */
static void add_scripts(const Recipe *recipe, GChecksum *key, char **words)
{
    const char *dir = recipe->request.spec->dir;
    g_autoptr(GPtrArray) scripts = words_new();
    g_autoptr(GPtrArray) linked = words_new();
    inputs_of_script(scripts, (const char **)words, dir);
    if (recipe->files)
        words_add_printf(scripts, "%s/Makefile", dir);
    for (guint i = 0; i < scripts->len; i++) {
        g_autofree char *text = file_read_text(scripts->pdata[i], 1 << 20, NULL);
        digest_add_file(key, recipe->request.digests, scripts->pdata[i]);
        add_variables_in(key, text ? text : "");
        if (text && !recipe->files)
            inputs_of_linking(linked, text, dir);
    }
    for (guint i = 0; i < linked->len; i++)
        digest_add_file(key, recipe->request.digests, linked->pdata[i]);
    for (; *words; words++)
        add_variables_in(key, *words);
}

static bool is_spec_file(const Spec *spec, const char *path)
{
    for (guint i = 0; i < spec->files->len; i++) {
        const SpecFile *file = spec->files->pdata[i];
        g_autofree char *absolute = g_canonicalize_filename(file->path, NULL);
        if (g_str_equal(absolute, path))
            return true;
    }
    return false;
}

static bool is_compiled_object(const char *path)
{
    static const char *const extensions[] = {"c", "cc", "cpp", "cxx", "cu", "hip", NULL};
    for (const char *const *next = extensions; *next && g_str_has_suffix(path, ".o"); next++) {
        g_autofree char *source = g_strdup_printf("%.*s%s", (int)strlen(path) - 1, path, *next);
        if (g_file_test(source, G_FILE_TEST_EXISTS))
            return true;
    }
    return false;
}

/* What make once left in the spec's folder would count as up to date, so it is not copied. */
static void list_folder(Recipe *recipe)
{
    g_autoptr(GChecksum) key = g_checksum_new(G_CHECKSUM_SHA256);
    const Spec *spec = recipe->request.spec;
    g_autoptr(GPtrArray) all = words_new();
    g_autofree char *output = g_canonicalize_filename(spec->output, spec->dir);
    inputs_of_folder(all, spec->dir);
    for (guint i = 0; i < all->len; i++) {
        const char *path = all->pdata[i];
        if (g_str_equal(path, output) || is_compiled_object(path))
            continue;
        words_add(recipe->files, path);
        if (is_spec_file(spec, path) || g_str_has_suffix(path, ".log"))
            continue;
        digest_add(key, path + strlen(spec->dir));
        digest_add(key, digests_of(recipe->request.digests, path));
    }
    recipe->folder_digest = digest_finish(key);
}

static bool check_command(const Recipe *recipe, GError **error)
{
    const Spec *spec = recipe->request.spec;
    Filling filling = {recipe->request.names, (const char *[]){NULL},
                       .file = recipe->request.source, .out = ""};
    if (recipe->custom && !template_check((const char **)spec->build.words, &filling, error))
        return fail_within(error, "%s", spec->build.where);
    g_auto(GStrv) words = recipe_command(recipe, recipe->request.names, "{out}", NULL);
    g_autofree char *dir = recipe_work_dir(recipe, NULL);
    g_autofree char *program = *words ? inputs_find_program(*words, dir) : NULL;
    if (program || recipe->request.no_compiler ||
        (recipe->custom && *words && strchr(spec->build.words[0], '{')))
        return true;
    if (recipe->custom)
        return fail_input(error, "%s: cannot find the program %s", spec->build.where,
                          spec->build.words[0]);
    return fail_input(error, "%s: cannot find the compiler %s (install it, or set %s)",
                      spec->file_where, *words, recipe->toolchain->variable);
}

static bool has_relative_path(char **words)
{
    for (; *words; words++) {
        if (g_regex_match_simple("^-(I|L|isystem|iquote|idirafter|include)([^/]|$)", *words, 0, 0))
            return true;
    }
    return false;
}

Recipe *recipe_new(const RecipeRequest *request, GError **error)
{
    g_autoptr(Recipe) recipe = g_new0(Recipe, 1);
    const Spec *spec = request->spec;
    recipe->request = *request;
    recipe->toolchain = toolchain_for(request->source);
    if (request->kernel && recipe->toolchain != &toolchain_cxx)
        recipe->toolchain = &toolchain_c; /* for the form of its defines */
    recipe->custom = spec->build.words != NULL;
    recipe->include = cache_include_path(request->cache);
    recipe->files = recipe->custom && spec->output ? words_new() : NULL;
    if (!check_command(recipe, error))
        return NULL;

    if (recipe->files)
        list_folder(recipe);
    if (request->no_compiler)
        return g_steal_pointer(&recipe);

    g_auto(GStrv) words = recipe_command(recipe, request->names, "{out}", NULL);
    recipe->direct =
        kernel_needs_helper(request->kernel) || toolchain_of_compiler(*words) == &toolchain_c;
    g_autoptr(GChecksum) key = g_checksum_new(G_CHECKSUM_SHA256);
    /* The folder that the command runs in counts only where a relative path could depend on it. */
    g_autofree char *here = has_relative_path(words) ? g_get_current_dir() : NULL;
    digest_add(key, recipe->custom ? spec->dir : here);
    if (!kernel_needs_helper(request->kernel))
        add_compilers(recipe, key, *words);
    else if (!add_helper(recipe, key, error))
        return NULL;
    add_environment(recipe, key);
    if (!recipe->direct)
        add_scripts(recipe, key, words);
    digest_add(key, recipe->folder_digest);
    g_autofree char *generation = cache_generation(request->cache);
    digest_add(key, generation);
    recipe->identity = digest_finish(key);
    return g_steal_pointer(&recipe);
}

void recipe_free(Recipe *recipe)
{
    if (!recipe)
        return;
    g_clear_pointer(&recipe->files, g_ptr_array_unref);
    g_free(recipe->include);
    g_free(recipe->compiler);
    g_free(recipe->identity);
    g_free(recipe->folder_digest);
    g_free(recipe);
}

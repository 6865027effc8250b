#include "build/compile_command.h"

#include <string.h>

#include "base/child.h"
#include "base/error.h"
#include "base/file.h"
#include "base/placeholders.h"
#include "base/text.h"
#include "base/words.h"
#include "build/cache.h"
#include "build/depends.h"
#include "spec/custom.h"

char *compile_command_work_dir(const CompileCommand *compile, const char *folder)
{
    if (compile->files && folder)
        return g_build_filename(folder, "tree", NULL);
    const Spec *spec = compile->request.spec;
    return g_strdup(compile->custom ? spec->dir : spec->work_dir);
}

char *compile_command_binary(const CompileCommand *compile, const char *folder)
{
    const Spec *spec = compile->request.spec;
    g_autofree char *name = file_safe_name(spec->stem);
    return g_build_filename(folder, compile->files ? "tree" : "bin",
                            compile->files ? spec->output : name, NULL);
}

static void add_default_command(GPtrArray *words, const CompileCommand *compile, const Point *point,
                                Compilation compilation)
{
    compilation.flags = compile->request.flags;
    compilation.sweep = compile->request.spec->sweep;
    if (compile->request.kernel) {
        kernel_add_command(words, compile->request.kernel, point, compilation);
        return;
    }
    toolchain_add_program(compile->toolchain, words);
    compile->toolchain->add_arguments(words, &compilation);
}

/* Adds the command line's compiler flags to a spec's own command. */
static void add_flags(GPtrArray *words, const CompileCommand *compile)
{
    const Toolchain *compiler = toolchain_of_compiler(words->len ? words->pdata[0] : "");
    if (compiler)
        compiler->add_flags(words, compile->request.flags);
    words_add_all(words, (const char **)compile->request.flags->words);
}

const char *compile_command_source(const CompileCommand *compile, const Point *point)
{
    return custom_source(compile->request.spec, point, compile->request.source);
}

static GStrv list_defines(const CompileCommand *compile, const Point *point)
{
    g_autoptr(Point) stripped = custom_strip(compile->request.spec, point);
    return toolchain_defines(compile->toolchain, stripped);
}

GStrv compile_command_words(const CompileCommand *compile, const Point *point, const char *out,
                            const char *depfile)
{
    const char *source = compile_command_source(compile, point);
    g_auto(GStrv) defines = list_defines(compile, point);
    GPtrArray *words = words_new();
    if (compile->custom) {
        Placeholders placeholders = {point, (const char **)defines, .file = source, .out = out};
        placeholders_fill_words(words, (const char **)compile->request.spec->build.words,
                                &placeholders);
        add_flags(words, compile);
    } else {
        add_default_command(words, compile, point,
                            (Compilation){NULL, (const char **)defines, source, out,
                                          compile->include, depfile, false});
    }
    return words_finish(words);
}

char *compile_command_describe(const CompileCommand *compile)
{
    g_autoptr(GPtrArray) words = words_new();
    if (compile->custom) {
        words_add_all(words, (const char **)compile->request.spec->build.words);
        add_flags(words, compile);
    } else {
        add_default_command(words, compile, compile->request.names,
                            (Compilation){NULL, (const char *[]){"{defines}", NULL}, "{file}",
                                          "{out}", "{kbench.h}", NULL, false});
    }
    return g_strjoinv(" ", (char **)words_lend(words));
}

/* Adds the flags that were given and whose bit is in `choice`. */
static void add_chosen_flags(GPtrArray *words, const CompilerFlags *flags, unsigned choice)
{
    const char *values[COMPILE_FLAG_COUNT] = {flags->target, flags->optimization,
                                              flags->debug_level, flags->march,
                                              flags->experimental ? "1" : NULL};
    for (unsigned i = 0; i < COMPILE_FLAG_COUNT; i++) {
        if (values[i] && choice >> i & 1)
            words_add_printf(words, "%u=%s", i, values[i]);
    }
}

bool compile_command_has_flags(const CompileCommand *compile, unsigned choice)
{
    g_autoptr(GPtrArray) words = words_new();
    add_chosen_flags(words, compile->request.flags, choice);
    return (int)words->len == __builtin_popcount(choice);
}

char *compile_command_portable_key(const CompileCommand *compile, const Point *point,
                                   unsigned choice)
{
    const CompileRequest *request = &compile->request;
    g_autoptr(GChecksum) key = g_checksum_new(G_CHECKSUM_SHA256);
    g_auto(GStrv) defines = list_defines(compile, point);
    g_autoptr(GPtrArray) words = words_new();
    Placeholders placeholders = {point, (const char **)defines, .file = "", .out = ""};
    placeholders_fill_words(words,
                            compile->custom ? (const char **)request->spec->build.words
                                            : (const char *[]){"{defines}", NULL},
                            &placeholders);
    words_add(words, request->spec->stem);
    add_chosen_flags(words, request->flags, choice);
    if (request->kernel)
        kernel_add_identity(words, request->kernel, point);
    const char *source = compile_command_source(compile, point);
    if (source)
        words_add(words, digests_of(request->digests, source));
    for (const char *const *path = request->depends; *path; path++)
        words_add(words, digests_of(request->digests, *path));
    words_add(words, compile->folder_digest);
    for (guint i = 0; i < words->len; i++)
        digest_add(key, words->pdata[i]);
    return digest_finish(key);
}

char *compile_command_key(const CompileCommand *compile, const Point *point)
{
    const CompileRequest *request = &compile->request;
    g_autoptr(GChecksum) key = g_checksum_new(G_CHECKSUM_SHA256);
    digest_add(key, compile->identity);
    g_auto(GStrv) words = compile_command_words(compile, point, "{out}", NULL);
    g_autofree char *dir = compile_command_work_dir(compile, NULL);
    g_autoptr(GPtrArray) paths = words_new();
    for (char **word = words; *word; word++)
        digest_add(key, *word);
    /* A parameter may choose the compiler. */
    g_autofree char *program = *words ? depends_find_program(*words, dir) : NULL;
    if (!kernel_has_own_compiler(request->kernel))
        digest_add_program(key, program);
    if (*words)
        depends_of_command(paths, (const char **)words, dir);
    words_add(paths, compile_command_source(compile, point));
    words_add_all(paths, request->depends);
    for (guint i = 0; i < paths->len; i++)
        digest_add_file(key, request->digests, paths->pdata[i]);
    return digest_finish(key);
}

/* Adds the program's files and its --version to the key. The version also identifies the compiler
 * behind a wrapper. */
static void add_compiler(CompileCommand *compile, GChecksum *key, GPtrArray *program)
{
    g_autofree char *dir = compile_command_work_dir(compile, NULL);
    for (guint i = 0; i < program->len; i++) {
        g_autofree char *path = depends_find_program(program->pdata[i], dir);
        digest_add_program(key, path);
    }
    words_add(program, "--version");
    g_autofree char *version = child_ask(words_lend(program), dir);
    digest_add(key, version);
    const char *release = version ? strstr(version, "Cuda compilation tools") : NULL;
    const char *line = release ? release : version;
    if (line && *line && !compile->compiler)
        compile->compiler = g_strndup(line, strcspn(line, "\n"));
}

/* A user's script is never asked for its version, since it might build instead. The compiler behind
 * a script, or behind make, is most likely the language's usual one. */
static void add_compilers(CompileCommand *compile, GChecksum *key, const char *first_word)
{
    g_autoptr(GPtrArray) program = words_new();
    const Toolchain *usual = compile->toolchain;
    if (compile->custom && toolchain_of_compiler(first_word))
        words_add(program, first_word);
    else
        toolchain_add_program(usual && usual->add_arguments ? usual : &toolchain_c, program);
    add_compiler(compile, key, program);
}

static bool add_backend_compiler(CompileCommand *compile, GChecksum *key, GError **error)
{
    g_autoptr(GPtrArray) words = words_new();
    const Backend *backend = compile->request.kernel->backend;
    kernel_add_compiler(words, compile->request.kernel);
    words_add(words, "--version");
    g_autoptr(Child) child = child_run(&(ChildRequest){.argv = words_lend(words), .timeout = 120});
    if (!child_succeeded(child)) {
        g_autofree char *why = child_explain(child);
        return fail_work(error, "%s: cannot compile for %s: %s",
                         compile->request.spec->kernel->where, backend->name, why);
    }
    compile->compiler = text_last_line(child->out);
    compile->uses_server =
        !compile->custom && backend->can_fork_compiler && backend->can_fork_compiler(child->out);
    digest_add(key, child->out);
    return true;
}

/* Adds the variables that compilers or makefiles read by themselves. */
static void add_environment(const CompileCommand *compile, GChecksum *key)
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
                                         NULL};
    static const char *const indirect[] = {"CC",       "CXX",     "CFLAGS", "CXXFLAGS",
                                           "CPPFLAGS", "LDFLAGS", "LDLIBS", NULL};
    for (const char *const *name = always; *name; name++)
        digest_add(key, g_getenv(*name));
    for (const Backend *const *backend = backends; *backend; backend++) {
        for (const char *const *name = (*backend)->compiler_variables; *name; name++)
            digest_add(key, g_getenv(*name));
    }
    for (const char *const *name = indirect; compile->custom && !compile->direct && *name; name++)
        digest_add(key, g_getenv(*name));
}

/* Adds the value of each $NAME, ${NAME} and $(NAME) in `text`. It skips the shell's own variables,
 * which change without affecting a build. */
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

/* A compiler lists the headers that it read, but not what a script or a makefile passed to it. So
 * this adds the scripts, the variables that they use and the libraries that they name. */
static void add_scripts(const CompileCommand *compile, GChecksum *key, char **words)
{
    const char *dir = compile->request.spec->dir;
    g_autoptr(GPtrArray) scripts = words_new();
    g_autoptr(GPtrArray) linked = words_new();
    depends_of_script(scripts, (const char **)words, dir);
    if (compile->files)
        words_add_printf(scripts, "%s/Makefile", dir);
    for (guint i = 0; i < scripts->len; i++) {
        g_autofree char *text = file_read(scripts->pdata[i], 1 << 20, NULL, NULL);
        digest_add_file(key, compile->request.digests, scripts->pdata[i]);
        add_variables_in(key, text ? text : "");
        if (text && !compile->files)
            depends_of_linking(linked, text, dir);
    }
    for (guint i = 0; i < linked->len; i++)
        digest_add_file(key, compile->request.digests, linked->pdata[i]);
    for (; *words; words++)
        add_variables_in(key, *words);
}

static bool is_spec_file(const Spec *spec, const char *path)
{
    for (guint i = 0; i < spec->files->len; i++) {
        const SpecFile *file = spec->files->pdata[i];
        g_autofree char *absolute = g_canonicalize_filename(file->path, spec->work_dir);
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

/* Lists the files to copy into each build's folder. What an earlier make left in the spec's folder
 * would count as up to date, so it is not copied. */
static void list_folder(CompileCommand *compile)
{
    g_autoptr(GChecksum) key = g_checksum_new(G_CHECKSUM_SHA256);
    const Spec *spec = compile->request.spec;
    g_autoptr(GPtrArray) all = words_new();
    g_autofree char *output = g_canonicalize_filename(spec->output, spec->dir);
    depends_of_folder(all, spec->dir);
    for (guint i = 0; i < all->len; i++) {
        const char *path = all->pdata[i];
        if (g_str_equal(path, output) || is_compiled_object(path))
            continue;
        words_add(compile->files, path);
        if (is_spec_file(spec, path) || g_str_has_suffix(path, ".log"))
            continue;
        digest_add(key, path + strlen(spec->dir));
        digest_add(key, digests_of(compile->request.digests, path));
    }
    compile->folder_digest = digest_finish(key);
}

static bool check_command(const CompileCommand *compile, GError **error)
{
    const Spec *spec = compile->request.spec;
    Placeholders placeholders = {compile->request.names, (const char *[]){NULL},
                                 .file = compile->request.source, .out = ""};
    if (compile->custom &&
        !placeholders_check((const char **)spec->build.words, &placeholders, error))
        return fail_within(error, "%s", spec->build.where);
    g_auto(GStrv) words = compile_command_words(compile, compile->request.names, "{out}", NULL);
    g_autofree char *dir = compile_command_work_dir(compile, NULL);
    g_autofree char *program = *words ? depends_find_program(*words, dir) : NULL;
    if (program || compile->request.no_compiler ||
        (compile->custom && *words && strchr(spec->build.words[0], '{')))
        return true;
    if (compile->custom)
        return fail_input(error, "%s: cannot find the program %s", spec->build.where,
                          spec->build.words[0]);
    return fail_input(error, "%s: cannot find the compiler %s (install it, or set %s)",
                      spec->file_where, *words, compile->toolchain->variable);
}

static bool has_relative_path(char **words)
{
    for (; *words; words++) {
        if (g_regex_match_simple("^-(I|L|isystem|iquote|idirafter|include)([^/]|$)", *words,
                                 G_REGEX_RAW, 0))
            return true;
    }
    return false;
}

CompileCommand *compile_command_new(const CompileRequest *request, GError **error)
{
    g_autoptr(CompileCommand) compile = g_new0(CompileCommand, 1);
    const Spec *spec = request->spec;
    compile->request = *request;
    compile->toolchain = toolchain_for(request->source);
    if (request->kernel && compile->toolchain != &toolchain_cxx)
        compile->toolchain = &toolchain_c; /* for the form of its defines */
    compile->custom = spec->build.words != NULL;
    compile->include = cache_include_path(request->cache);
    compile->files = compile->custom && spec->output ? words_new() : NULL;
    if (!check_command(compile, error))
        return NULL;

    if (compile->files)
        list_folder(compile);
    if (request->no_compiler)
        return g_steal_pointer(&compile);

    g_auto(GStrv) words = compile_command_words(compile, request->names, "{out}", NULL);
    compile->direct =
        kernel_has_own_compiler(request->kernel) || toolchain_of_compiler(*words) == &toolchain_c;
    g_autoptr(GChecksum) key = g_checksum_new(G_CHECKSUM_SHA256);
    /* The folder that the command runs in counts only where a relative path could depend on it. */
    const char *here = has_relative_path(words) ? spec->work_dir : NULL;
    digest_add(key, compile->custom ? spec->dir : here);
    if (!kernel_has_own_compiler(request->kernel))
        add_compilers(compile, key, *words);
    else if (!add_backend_compiler(compile, key, error))
        return NULL;
    add_environment(compile, key);
    if (!compile->direct)
        add_scripts(compile, key, words);
    digest_add(key, compile->folder_digest);
    g_autofree char *generation = cache_generation(request->cache);
    digest_add(key, generation);
    compile->identity = digest_finish(key);
    return g_steal_pointer(&compile);
}

void compile_command_free(CompileCommand *compile)
{
    if (!compile)
        return;
    g_clear_pointer(&compile->files, g_ptr_array_unref);
    g_free(compile->include);
    g_free(compile->compiler);
    g_free(compile->identity);
    g_free(compile->folder_digest);
    g_free(compile);
}

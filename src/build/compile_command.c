#include "build/compile_command.h"

#include <string.h>

#include "base/child.h"
#include "base/environment.h"
#include "base/error.h"
#include "base/file.h"
#include "base/placeholders.h"
#include "base/text.h"
#include "base/words.h"
#include "build/cache.h"
#include "build/depends.h"
#include "spec/custom.h"

const char *compile_command_work_dir(const CompileCommand *compile)
{
    const Spec *spec = compile->request.spec;
    return compile->custom ? spec->dir : spec->work_dir;
}

const char *compile_command_digest(const CompileCommand *compile, const char *path)
{
    CacheView view = {compile->request.digests, compile->request.sources, NULL};
    return cache_view_digest(&view, path);
}

char *compile_command_binary(const CompileCommand *compile, const char *folder)
{
    const Spec *spec = compile->request.spec;
    g_autofree char *name = file_safe_name(spec->stem);
    if (compile->request.library)
        return g_strconcat(folder, "/bin/", name, ".so", NULL);
    return g_build_filename(folder, compile->trees ? "tree" : "bin",
                            compile->trees ? spec->output : name, NULL);
}

bool compile_command_made_library(const CompileCommand *compile, const char *binary)
{
    return compile && binary && !compile->custom && compile->toolchain->write_entry &&
           g_str_has_suffix(binary, ".so") && !g_str_has_suffix(compile->request.spec->stem, ".so");
}

static void add_default_command(GPtrArray *words, const CompileCommand *compile, const Point *point,
                                Compilation compilation)
{
    compilation.flags = compile->request.flags;
    compilation.arch = compile->request.arch;
    compilation.sweep = compile->request.spec->sweep;
    if (compile->request.kernel) {
        kernel_add_command(words, compile->request.kernel, point, compilation);
        return;
    }
    toolchain_add_program(compile->toolchain, words);
    if (compile->request.library)
        compile->toolchain->add_library_arguments(words, &compilation);
    else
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
                            WordsUse use)
{
    const char *source = compile_command_source(compile, point);
    g_auto(GStrv) defines = list_defines(compile, point);
    GPtrArray *words = words_new();
    if (compile->custom) {
        Placeholders placeholders = {point, (const char **)defines, .file = source, .out = out,
                                     .keep_variables = use == WORDS_TO_SHOW};
        placeholders_fill_words(words, (const char **)compile->request.spec->build.words,
                                &placeholders);
        add_flags(words, compile);
    } else {
        add_default_command(words, compile, point,
                            (Compilation){NULL, (const char **)defines, source, out,
                                          compile->include, use == WORDS_TO_RUN, false, NULL});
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
                                          "{out}", "{kbench.h}", false, false, NULL});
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
        words_add(words, compile_command_digest(compile, source));
    for (const char *const *path = request->depends; *path; path++)
        words_add(words, compile_command_digest(compile, *path));
    for (guint i = 0; i < words->len; i++)
        digest_add(key, words->pdata[i]);
    return digest_finish(key);
}

char *compile_command_key(const CompileCommand *compile, const Point *point)
{
    g_autoptr(GChecksum) key = g_checksum_new(G_CHECKSUM_SHA256);
    digest_add(key, compile->identity);
    g_auto(GStrv) words = compile_command_words(compile, point, "{out}", WORDS_TO_COMPARE);
    for (char **word = words; *word; word++)
        digest_add(key, *word);
    g_autoptr(GPtrArray) paths = words_new();
    words_add(paths, compile_command_source(compile, point));
    words_add_all(paths, compile->request.depends);
    for (guint i = 0; i < paths->len; i++) {
        digest_add(key, paths->pdata[i]);
        digest_add(key, compile_command_digest(compile, paths->pdata[i]));
    }
    return digest_finish(key);
}

/* A user's script is never asked for its version, since it might build instead. The compiler behind
 * a script, or behind make, is most likely the language's usual one. */
static void add_compiler(CompileCommand *compile, GChecksum *key)
{
    g_auto(GStrv) words =
        compile_command_words(compile, compile->request.names, "{out}", WORDS_TO_COMPARE);
    g_autoptr(GPtrArray) program = words_new();
    const Toolchain *usual = compile->toolchain;
    if (compile->custom && *words && toolchain_of_compiler(*words))
        words_add(program, *words);
    else
        toolchain_add_program(usual && usual->add_arguments ? usual : &toolchain_c, program);
    words_add(program, "--version");
    g_autofree char *version = child_ask(words_lend(program), compile_command_work_dir(compile));
    digest_add(key, version);
    const char *release = version ? strstr(version, "Cuda compilation tools") : NULL;
    const char *line = release ? release : version;
    if (line && *line)
        compile->compiler = g_strndup(line, strcspn(line, "\n"));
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

/* For -march=native, a compiler asks the CPU itself, which cannot be observed. Machines may share a
 * cache. */
static void add_cpu(GChecksum *key)
{
    FILE *file = fopen("/proc/cpuinfo", "re");
    if (!file)
        return;
    for (char line[4096]; fgets(line, sizeof line, file) && *line != '\n';) {
        if (g_regex_match_simple("^(model|flags|Features|CPU part)", line, G_REGEX_RAW, 0))
            digest_add(key, line);
    }
    fclose(file);
}

static bool check_command(const CompileCommand *compile, GError **error)
{
    const Spec *spec = compile->request.spec;
    Placeholders placeholders = {compile->request.names, (const char *[]){NULL},
                                 .file = compile->request.source, .out = ""};
    if (compile->custom &&
        !placeholders_check((const char **)spec->build.words, &placeholders, error))
        return fail_within(error, "%s", spec->build.where);
    g_auto(GStrv) words =
        compile_command_words(compile, compile->request.names, "{out}", WORDS_TO_COMPARE);
    const char *dir = compile_command_work_dir(compile);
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
    compile->checker = manifest_checker_new(compile_command_work_dir(compile), request->digests);
    compile->written = written_files_new();
    if (compile->custom && spec->output)
        compile->trees = work_trees_new(spec, request->cache, request->digests);
    if (!check_command(compile, error))
        return NULL;
    if (request->no_compiler)
        return g_steal_pointer(&compile);

    g_autoptr(GChecksum) key = g_checksum_new(G_CHECKSUM_SHA256);
    digest_add(key, compile->custom ? spec->dir : NULL);
    digest_add(key, spec->output);
    if (!kernel_has_own_compiler(request->kernel))
        add_compiler(compile, key);
    else if (!add_backend_compiler(compile, key, error))
        return NULL;
    g_autofree char *environment = environment_digest();
    digest_add(key, environment);
    add_cpu(key);
    g_autofree char *generation = cache_generation(request->cache);
    digest_add(key, generation);
    compile->identity = digest_finish(key);
    return g_steal_pointer(&compile);
}

void compile_command_free(CompileCommand *compile)
{
    if (!compile)
        return;
    work_trees_free(compile->trees);
    written_files_free(compile->written);
    manifest_checker_free(compile->checker);
    g_free(compile->include);
    g_free(compile->compiler);
    g_free(compile->identity);
    g_free(compile);
}

#include "plan/interpreter.h"

#include <string.h>

#include "backends/backend.h"
#include "base/child.h"
#include "base/file.h"
#include "base/placeholders.h"
#include "base/spawn.h"
#include "base/words.h"
#include "build/depends.h"
#include "plan/tracker.h"

/* It reads the names of the packages' records, since importing PyTorch takes seconds. A record
 * lists the hashes of the package's files, so a package that is built and installed again counts
 * too. */
static const char ASK_VERSIONS[] =
    "import os, sys, zlib\n"
    "print('python', sys.version.split()[0])\n"
    "found, total = {}, 0\n"
    "for folder in reversed([f for f in sys.path if os.path.isdir(f)]):\n"
    "    for entry in sorted(e for e in os.listdir(folder) if e.endswith('.dist-info')):\n"
    "        name, _, found[name] = entry[:-10].lower().partition('-')\n"
    "        total = zlib.crc32(os.fsencode(entry), total)\n"
    "        record = os.path.join(folder, entry, 'RECORD')\n"
    "        if os.access(record, os.R_OK):\n"
    "            total = zlib.crc32(open(record, 'rb').read(), total)\n"
    "for name in found.keys() & {'torch', 'triton', 'jax', 'jaxlib'}:\n"
    "    print(name, found[name])\n"
    "print('packages %08x' % total)\n";

GPtrArray *interpreter_environment(const Plan *plan, const Point *point)
{
    GPtrArray *env = words_new();
    for (guint i = 0; i < plan->spec->env->len; i++) {
        const EnvEntry *entry = plan->spec->env->pdata[i];
        Placeholders placeholders = {.point = point, .file = plan->source, .env = words_lend(env)};
        g_autofree char *value = placeholders_fill_text(entry->value, &placeholders);
        words_add_printf(env, "%s=%s", entry->name, value);
    }
    return env;
}

static bool is_python(const char *word)
{
    return g_regex_match_simple("(^|/)(python|pypy)[0-9.]*$", word, G_REGEX_RAW, 0);
}

static char *find_program(const Plan *plan, const char *name, const char *const *env)
{
    const char *dir = plan->spec->run.words ? plan->spec->dir : plan->spec->work_dir;
    g_autofree char *on_path =
        spawn_find_program(&(Spawn){.argv = (const char *[]){name, NULL}, .env = env, .dir = dir});
    g_autofree char *path = depends_find_program(on_path, dir);
    return path ? g_canonicalize_filename(path, dir) : NULL;
}

/* Returns the words of the spec's `run`, or else those that start its interpreter. */
static GPtrArray *list_command(const Plan *plan)
{
    GPtrArray *words = words_new();
    const Spec *spec = plan->spec;
    const Toolchain *toolchain = toolchain_for(plan->source);
    if (spec->run.words)
        placeholders_fill_words(words, (const char **)spec->run.words,
                                &(Placeholders){.point = plan->names, .bin = "", .file = ""});
    if ((words->len && *(char *)words->pdata[0]) || plan->compile)
        return words;
    g_ptr_array_set_size(words, 0);
    if (toolchain && !toolchain->add_arguments)
        toolchain_add_program(toolchain, words);
    else
        words_add(words, plan->source);
    return words;
}

GStrv interpreter_list_programs(const Plan *plan, const char *const *env)
{
    GPtrArray *programs = words_new();
    g_autoptr(GPtrArray) words = list_command(plan);
    char **run = plan->spec->run.words;
    /* A program that the point chooses is seen when it is executed. */
    bool is_chosen = run && strchr(*run, '{') && !strstr(*run, "${") && !g_str_equal(*run, "{bin}");
    for (guint i = is_chosen; i < words->len; i++) {
        const char *word = words->pdata[i];
        g_autofree char *path =
            *word && (i == 0 || is_python(word)) ? find_program(plan, word, env) : NULL;
        words_add(programs, path);
    }
    for (char **path = plan->sources; *path; path++) {
        if (g_file_test(*path, G_FILE_TEST_IS_EXECUTABLE))
            words_add(programs, *path);
    }
    return words_finish(programs);
}

/* A script that starts Python most likely starts the usual one. */
static char *find_python(const Plan *plan, const char *const *env)
{
    g_autoptr(GPtrArray) words = list_command(plan);
    bool has_python_source = false;
    for (char **path = plan->sources; *path; path++)
        has_python_source |= g_str_has_suffix(*path, ".py");
    for (guint i = 0; i < words->len; i++) {
        if (is_python(words->pdata[i]))
            return find_program(plan, words->pdata[i], env);
    }
    const Kernel *kernel = plan->spec->kernel;
    bool is_interpreted = !plan->compile || (kernel && backend_of(kernel)->script);
    bool starts_python = is_interpreted && (has_python_source || plan_mentions(plan, "python3") ||
                                            plan_mentions(plan, "python"));
    if (!starts_python)
        return NULL;
    g_ptr_array_set_size(words, 0);
    toolchain_add_program(&toolchain_python, words);
    return is_python(words->pdata[0]) ? find_program(plan, words->pdata[0], env) : NULL;
}

void interpreter_add_versions(const Plan *plan, Run *run)
{
    g_autoptr(GPtrArray) env = words_new();
    tracker_add_environment(plan->tracker, NULL, env);
    g_ptr_array_extend_and_steal(env, interpreter_environment(plan, plan->names));
    g_autofree char *python = find_python(plan, words_lend(env));
    if (!python)
        return;
    g_autoptr(Child) child = child_run(&(ChildRequest){
        .argv = (const char *[]){python, "-c", ASK_VERSIONS, NULL},
        .env = words_lend(env),
        .dir = plan->spec->work_dir,
        .timeout = 60,
        .keeps_secrets = true,
    });
    g_auto(GStrv) lines = g_strsplit(child->out, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) parts = g_strsplit(*line, " ", 2);
        if (parts[0] && g_strv_contains((const char *[]){SOFTWARE_FACTS, NULL}, parts[0]))
            run_set_fact(run, parts[0], parts[1]);
    }
}

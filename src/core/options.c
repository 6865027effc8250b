/* To add an option of a run, give it a field in RunConfig and a row in the table below. If it
 * changes what is built or measured, or where, say so in the row's `effects`. */
#include "core/options.h"

#include <math.h>
#include <stddef.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"

/* The commands that read a spec, start a run, rank results, and print rows. */
enum {
    READERS = FOR_RUN | FOR_MESH | FOR_TUI,
    RUNNERS = FOR_RUN | FOR_TUI,
    RANKERS = FOR_WHY | FOR_CODE | FOR_BEST | FOR_PLOT | FOR_RUN | FOR_SHOW | FOR_DIFF | FOR_TUI |
              FOR_BISECT | FOR_TREND,
    PRINTERS = FOR_WHY | FOR_CODE | FOR_BEST | FOR_TRACE | FOR_MESH | FOR_RUNS | FOR_SHOW |
               FOR_DIFF | FOR_BISECT | FOR_TREND | FOR_RETUNE,
};

#define AT(member, kind) .offset = offsetof(Options, member), .type = OPTION_##kind

/* clang-format off */
const Option option_table[] = {
    {"--param", NULL, "NAME:VALUES", "add values to a parameter, or add it", AT(run.spec.params, LIST), .users = READERS | FOR_COMMITS, .effects = AFFECTS_MESH},
    {"--set", NULL, "NAME:VALUES", "replace a parameter's values", AT(run.spec.sets, LIST), .users = READERS | FOR_COMMITS, .effects = AFFECTS_MESH},
    {"--filter", NULL, "TERM", "keep what matches, such as M=256", AT(run.filters, LIST), .users = FOR_PLOT | FOR_CHECK | READERS | (PRINTERS & ~FOR_TRACE), .effects = AFFECTS_MESH | AFFECTS_SELECTION},
    {"--shapes", NULL, "FILE", "tune for each point of this spec or CSV file", AT(run.spec.shapes, FILES), .users = READERS | FOR_COMMITS, .effects = AFFECTS_MESH, .needs_spec = true},
    {"--partition", NULL, "M:N", "take part M of N, from 0", AT(run.part, PARTITION), .users = READERS, .effects = AFFECTS_SELECTION, .needs_spec = true},
    {"--problem", NULL, "NAMES", "the parameters that are the problem", AT(run.problem, NAMES), .users = READERS | RANKERS | FOR_IMPORT, .effects = AFFECTS_MESH, .needs_spec = true},
    {"--tune", NULL, "NAMES", "the parameters that are the config", AT(run.tune, NAMES), .users = READERS | RANKERS | FOR_IMPORT, .effects = AFFECTS_MESH, .needs_spec = true},
    {"--count", NULL, NULL, "print only the number of points", AT(count, FLAG), .users = FOR_MESH},
    {"--explain", NULL, NULL, "count the points, the builds, and what each rule removes", AT(explain, FLAG), .users = FOR_MESH},
    {"--sample", NULL, "N", "print N points, drawn at random", AT(sample, COUNT), .users = FOR_MESH},

    {"--start", NULL, NULL, "start the run at once", AT(start, FLAG), .users = FOR_TUI, .local = true},
    {"--tag", NULL, "NAME", "tag the run", AT(run.tags, LIST), .users = RUNNERS | FOR_IMPORT, .effects = AFFECTS_PUBLISHING},
    {"--output", "-o", "DIR", "the folder for the specs", AT(output, TEXT), .users = FOR_CONVERT},
    {"--build", NULL, NULL, "only build", AT(run.build_only, FLAG), .users = RUNNERS, .effects = AFFECTS_STAGES | AFFECTS_EXECUTION},
    {"--run-only", NULL, NULL, "only run what --build has made", AT(run.run_only, FLAG), .users = RUNNERS, .effects = AFFECTS_STAGES, .needs_spec = true},
    {"--dryrun", "-dryrun", NULL, "only print the commands", AT(run.dry_run, FLAG), .users = FOR_RUN, .needs_spec = true},
    {"--detach", NULL, NULL, "go on in the background, and print the run's number", AT(detach, FLAG), .users = FOR_RUN | FOR_RESUME, .local = true, .needs_spec = true},
    {"--reuse", NULL, NULL, "take results that the history already has", AT(run.reuse, FLAG), .users = RUNNERS, .effects = AFFECTS_REUSE, .needs_spec = true},
    {"--retry-failed", NULL, NULL, "also try the failed points again", AT(run.retry_failed, FLAG), .users = FOR_RUN | FOR_RESUME},
    {"--repeat", NULL, "N", "execute each point N times, in turns", AT(run.repeat, COUNT), .users = RUNNERS},
    {"--race", NULL, NULL, "race the configs, and measure the finalists again", AT(run.race, FLAG), .users = RUNNERS},
    {"--search", NULL, "grid|random|auto", "which configs to try (grid; auto with a budget)", AT(run.search.strategy, TEXT), .users = RUNNERS, .effects = AFFECTS_SELECTION},
    {"--budget", NULL, "N|auto", "try at most N configs a problem, or until more do not pay", AT(run.search.budget, BUDGET), .users = RUNNERS, .effects = AFFECTS_SELECTION},
    {"--cover", NULL, "K", "search for K configs for all problems; the budget is for them all", AT(run.cover, COUNT), .users = RUNNERS, .effects = AFFECTS_SELECTION},
    {"--time-budget", NULL, "TIME", "try new configs for this long, such as 10m", AT(run.search.time_budget, SECONDS), .users = RUNNERS, .effects = AFFECTS_SELECTION},
    {"--seed", NULL, "N", "make the same random choices again", AT(run.search.seed, TEXT), .users = RUNNERS | FOR_MESH},
    {"--cold", NULL, NULL, "do not start the search from earlier winners", AT(run.cold, FLAG), .users = RUNNERS},
    {"--strict", NULL, NULL, "fail if any point fails", AT(run.report.strict, FLAG), .users = RUNNERS | FOR_RESUME},
    {"--timeout-secs", NULL, "N", "limit for an execution; 0 for none (120)", AT(run.timeout, SECONDS), .users = RUNNERS | FOR_RESUME | FOR_COMMITS},
    {"--build-timeout-secs", NULL, "N", "limit for a build; 0 for none (1800)", AT(run.build_timeout, SECONDS), .users = RUNNERS | FOR_RESUME | FOR_COMMITS},
    {"--num-cpu", NULL, "N", "builds at a time", AT(run.build_jobs, JOBS), .users = RUNNERS | FOR_RESUME | FOR_COMMITS},
    {"--build-opts", NULL, "WORDS", "more words for the compiler", AT(run.flags.words, WORDS), .users = RUNNERS | FOR_COMMITS, .effects = AFFECTS_BUILD, .needs_spec = true},
    {"--optimization-level", "-O", "LEVEL", "for the compiler: -OLEVEL", AT(run.flags.optimization, TEXT), .users = RUNNERS | FOR_COMMITS, .effects = AFFECTS_BUILD, .needs_spec = true},
    {"--debug-level", NULL, "LEVEL", "for the compiler: none, line-tables or full", AT(run.flags.debug_level, TEXT), .users = RUNNERS, .effects = AFFECTS_BUILD, .needs_spec = true},
    {"--target-accelerator", NULL, "TARGET", "the GPU to build for, such as nvidia:sm_90", AT(run.flags.target, TEXT), .users = READERS | FOR_COMMITS, .effects = AFFECTS_MESH | AFFECTS_BUILD},
    {"--march", NULL, "CPU", "the CPU to build for", AT(run.flags.march, TEXT), .users = RUNNERS | FOR_COMMITS, .effects = AFFECTS_BUILD, .needs_spec = true},
    {"--use-experimental-kernels", NULL, NULL, "define USE_EXPERIMENTAL_KERNELS=1", AT(run.flags.experimental, FLAG), .users = RUNNERS, .effects = AFFECTS_BUILD, .needs_spec = true},
    {"--disable-warnings", NULL, NULL, "silence the compiler", AT(run.flags.no_warnings, FLAG), .users = RUNNERS},
    {"--cached", "-c", NULL, "use old builds even where their inputs are unknown", AT(run.cached, FLAG), .users = RUNNERS},
    {"--clear-cache", "-cc", NULL, "forget all builds first", AT(clear_cache, FLAG), .users = FOR_RUN, .local = true},
    {"--cache-dir", NULL, "DIR", "where builds are kept", AT(run.cache_dir, PATH), .users = RUNNERS | FOR_GC | FOR_COMMITS},
    {"--output-dir", NULL, "DIR", "where benchmarks write (kbench-output)", AT(run.output_dir, PATH), .users = RUNNERS},
    {"--output", "-o", "NAME", "base name of the merged files there (output)", AT(run.report.output, TEXT), .users = RUNNERS},
    {"--num-gpu", NULL, "N", "measure on N GPUs at a time (1)", AT(run.gpus, COUNT), .users = RUNNERS | FOR_RESUME, .effects = AFFECTS_PLACEMENT},
    {"--device", NULL, "LIST", "measure on these devices, or all", AT(run.devices, NAMES), .users = READERS | FOR_RESUME, .effects = AFFECTS_PLACEMENT},
    {"--slurm", NULL, "N", "run as a Slurm array of N tasks", AT(run.slurm, COUNT), .users = RUNNERS, .effects = AFFECTS_PLACEMENT, .needs_spec = true},
    {"--slurm-opts", NULL, "WORDS", "more options for sbatch", AT(run.slurm_options, WORDS), .users = RUNNERS | FOR_RESUME, .effects = AFFECTS_PLACEMENT, .needs_spec = true},
    {"--mpirun-np", NULL, "N", "execute under mpirun -np N", AT(run.ranks, COUNT), .users = RUNNERS | FOR_COMMITS, .effects = AFFECTS_EXECUTION, .needs_spec = true},
    {"--exec-prefix", NULL, "WORDS", "words before the benchmark's command", AT(run.prefix, WORDS), .users = RUNNERS | FOR_COMMITS, .needs_spec = true},
    {"--exec-suffix", NULL, "WORDS", "words after it", AT(run.suffix, WORDS), .users = RUNNERS | FOR_COMMITS, .effects = AFFECTS_EXECUTION, .needs_spec = true},
    {"--profile", NULL, "ncu|ncu-single|rocm|rocprof-compute|compute-sanitizer", "execute under this profiler", AT(run.profile, TEXT), .users = RUNNERS, .effects = AFFECTS_EXECUTION, .needs_spec = true},
    {"--skip-clock-check", "--force -f", NULL, "give no note if a GPU is not in persistence mode", AT(run.skip_clock_check, FLAG), .users = RUNNERS | FOR_RESUME},
    {"--upload", NULL, "gs://PATH", "then copy the output folder there with gsutil", AT(run.report.upload, TEXT), .users = FOR_RUN | FOR_RESUME, .effects = AFFECTS_PUBLISHING, .needs_spec = true},
    {"--plot", NULL, "bars|table|summary|none", "the view to print after the run", AT(run.report.plot, TEXT), .users = FOR_RUN | FOR_RESUME},

    {"--top", NULL, "N", "only the best N of each problem", AT(run.report.top, COUNT), .users = FOR_RUN | FOR_RESUME},
    {"--top", NULL, "N", "only the best N of each problem", AT(top, COUNT), .users = FOR_SHOW},
    {"--metric", NULL, "NAME", "rank by this metric", AT(run.report.metric, TEXT), .users = FOR_RUN},
    {"--metric", NULL, "NAME", "rank by this metric", AT(metric, TEXT), .users = RANKERS & ~FOR_RUN},
    {"--all", NULL, NULL, "also list the runs that were made only to be compared", AT(all, FLAG), .users = FOR_RUNS},
    {"--level", NULL, "ttir|ttgir|llir|ptx|asm|amdgcn|sass", "the stage of compilation (the last)", AT(level, TEXT), .users = FOR_CODE},
    {"--beside", NULL, "TERM", "also the most similar result that matches, such as BM=64", AT(beside, LIST), .users = FOR_CODE},
    {"--logs", NULL, NULL, "also print commands and logs", AT(logs, FLAG), .users = FOR_SHOW},
    {"--best", NULL, NULL, "compare each problem's winners", AT(best, FLAG), .users = FOR_DIFF | FOR_BISECT},
    {"--check", NULL, NULL, "fail if anything is slower, broke, is gone or stays undecided", AT(check, FLAG), .users = FOR_DIFF | FOR_RETUNE},
    {"--allow", NULL, "removed,device,unsure", "what --check lets pass", AT(allow, NAMES), .users = FOR_DIFF | FOR_RETUNE},
    {"--rerun", NULL, NULL, "measure both runs' builds again, in pairs, until all is decided", AT(rerun, FLAG), .users = FOR_DIFF},
    {"--no-rerun", NULL, NULL, "with --check: go by the stored samples alone", AT(no_rerun, FLAG), .users = FOR_DIFF},
    {"--time-budget", NULL, "TIME", "measure again for at most this long", AT(run.search.time_budget, SECONDS), .users = FOR_DIFF | FOR_BISECT | FOR_RETUNE},
    {"--repeat", NULL, "N", "measure exactly N pairs of each point again", AT(run.repeat, COUNT), .users = FOR_DIFF},
    {"--device", NULL, "DEVICE", "measure again on this device", AT(run.devices, NAMES), .users = FOR_DIFF | FOR_BISECT},
    {"--against", NULL, "REV", "compare this git revision with the working tree; the operands are specs", AT(against, TEXT), .users = FOR_DIFF},
    {"--top", NULL, "N", "retune the best N configs of each problem (5)", AT(top, COUNT), .users = FOR_RETUNE | FOR_TUI, .local = true},
    {"--watch", NULL, NULL, "retune whenever a source is saved", AT(watch, FLAG), .users = FOR_RETUNE | FOR_TUI, .local = true},
    {"--faster", NULL, NULL, "find the first faster commit instead", AT(faster, FLAG), .users = FOR_BISECT},
    {"--device", NULL, "LIST", "test these devices or back ends, or all", AT(run.devices, NAMES), .users = FOR_DOCTOR},
    {"--sources", NULL, NULL, "print how the runs' specs and sources differ", AT(sources, FLAG), .users = FOR_DIFF},
    {"--threshold", NULL, "SHARE", "the least change that counts (3%)", AT(threshold, SHARE), .users = FOR_DIFF | FOR_RETUNE | FOR_TUI | FOR_BISECT | FOR_TREND, .local = true},
    {"--format", NULL, "FORMAT", "table, csv, json, jsonl, markdown; more in the manual", AT(run.report.format, TEXT), .users = FOR_RUN | FOR_RESUME},
    {"--format", NULL, "FORMAT", "table, csv, json, jsonl, markdown; more in the manual", AT(format, TEXT), .users = PRINTERS | FOR_DEVICES | FOR_DOCTOR},
    {"--output", "-o", "FILE", "write to this file", AT(output, TEXT), .users = PRINTERS | FOR_DEVICES | FOR_DOCTOR},

    {"--cover", NULL, "K", "at most K configs for all problems", AT(cover, COUNT), .users = FOR_BEST},
    {"--pareto", NULL, NULL, "print each problem's Pareto front", AT(pareto, FLAG), .users = FOR_BEST},
    {"--within", NULL, "SHARE", "the fewest configs that stay this near each winner", AT(within, SHARE), .users = FOR_BEST},
    {"--fill", NULL, NULL, "first measure the leading configs on every problem", AT(fill, FLAG), .users = FOR_BEST},
    {"--template", NULL, "FILE", "print this file for each problem, with [@NAME] filled in", AT(template, TEXT), .users = FOR_BEST},
    {"--keep", NULL, "NAMES", "constants and derived values that the kernel takes too", AT(keep, NAMES), .users = FOR_BEST},
    {"--allow", NULL, "unfinished", "export from a run that is not done", AT(allow, NAMES), .users = FOR_BEST},
    {"--into", NULL, "FILE", "rewrite only this file's lines between two markers", AT(into, TEXT), .users = FOR_BEST},
    {"--begin", NULL, "TEXT", "the first marker (kbench:begin)", AT(begin, TEXT), .users = FOR_BEST},
    {"--end", NULL, "TEXT", "the second marker (kbench:end)", AT(end, TEXT), .users = FOR_BEST},
    {"--check", NULL, NULL, "change nothing, and fail if the file is out of date", AT(check, FLAG), .users = FOR_BEST},

    {"--filter", NULL, "TERM", "change each problem's best result that matches", AT(run.filters, LIST), .users = FOR_TRY},
    {"--around", NULL, NULL, "try the winner's neighbours", AT(around, FLAG), .users = FOR_TRY},
    {"--format", NULL, "FORMAT", "as for show", AT(format, TEXT), .users = FOR_TRY},
    {"--output", "-o", "FILE", "write to this file", AT(output, TEXT), .users = FOR_TRY},
    {"--filter", NULL, "TERM", "keep the search within this", AT(run.filters, LIST), .users = FOR_STEER},
    {"--no-bounds", NULL, NULL, "search the whole mesh again", AT(no_bounds, FLAG), .users = FOR_STEER},
    {"--budget", NULL, "N|auto", "go on to N configs a problem, or until more do not pay", AT(run.search.budget, BUDGET), .users = FOR_STEER | FOR_RESUME},

    {"--baseline", NULL, "FILE", "the limits, in OpenXLA's format", AT(baseline, TEXT), .users = FOR_CHECK},
    {"--config-id", NULL, "ID", "the entry of that file (the result's config_id)", AT(config_id, TEXT), .users = FOR_CHECK},

    {"--max-size", NULL, "SIZE", "the most to keep (10G)", AT(max_size, TEXT), .users = FOR_GC},
    {"--max-age", NULL, "TIME", "remove builds unused for this long (30d)", AT(max_age, TEXT), .users = FOR_GC},
    {"--dryrun", "-dryrun", NULL, "only say what would be freed", AT(run.dry_run, FLAG), .users = FOR_GC},

    {"--event", NULL, "REGEX", "the events whose names begin so", AT(event, TEXT), .users = FOR_TRACE},
    {"--per", NULL, "run|event|device", "what gives one duration (run)", AT(per, TEXT), .users = FOR_TRACE},

    {"--x", NULL, "NAME", "draw lines against this parameter", AT(x, TEXT), .users = FOR_PLOT},
    {"--y", NULL, "NAME", "with --x: draw a heat map of the two", AT(y, TEXT), .users = FOR_PLOT},
    {"--scatter", NULL, NULL, "draw each result at --x and --y, which may be expressions", AT(scatter, FLAG), .users = FOR_PLOT},
    {"--roofline", NULL, NULL, "draw the results under their device's peak rates", AT(roofline, FLAG), .users = FOR_PLOT},
    {"--progress", NULL, NULL, "draw the best so far against the configs tried", AT(progress, FLAG), .users = FOR_PLOT},
    {"--best", NULL, NULL, "draw bars of each problem's winners", AT(best, FLAG), .users = FOR_PLOT},
    {"--top", NULL, "N", "at most N groups of bars in a panel (200)", AT(top, COUNT), .users = FOR_PLOT},
    {"--output", "-o", "FILE.svg", "write to this file", AT(output, TEXT), .users = FOR_PLOT},

    {"--reference", NULL, "FILE", "Python functions, named like the kernels, that give their answers", AT(reference, PATH), .users = FOR_TRITON},

    {"--lang", NULL, "c|cpp|cuda|hip|opencl|python|triton|mojo|shell", "the source's language (c)", AT(language, TEXT), .users = FOR_NEW},

    {"--db", NULL, "FILE", "the history", AT(db, TEXT), .users = FOR_ALL},
    {"--verbose", "-v", NULL, "also print commands and their output", AT(run.report.verbose, FLAG), .users = FOR_RUN | FOR_RESUME | FOR_TRY},
    {"--help", "-h -help", NULL, "print this help", AT(help, FLAG), .users = FOR_ALL},
    {"--completion", NULL, "bash|zsh", "print that shell's completion script", AT(completion, TEXT), .users = FOR_RUN, .local = true},
    {"--version", NULL, NULL, "print the version", AT(version, FLAG), .users = FOR_ALL},
    {0},
};
/* clang-format on */

/* An option that a command line gave. */
typedef struct {
    const Option *option;
    char *value; /* NULL for a flag */
} Given;

/* Returns the option's name, and then its aliases. */
static GStrv option_spellings(const Option *option)
{
    g_autofree char *all = g_strjoin(" ", option->name, option->aliases, NULL);
    return g_strsplit(all, " ", -1);
}

GStrv option_choices(const Option *option)
{
    bool lists_words = option->value && strchr(option->value, '|') && option->type != OPTION_BUDGET;
    return lists_words ? g_strsplit(option->value, "|", -1) : NULL;
}

bool option_is_for(const Option *option, OptionUsers user)
{
    bool is_triton = user == (FOR_RUN | FOR_TRITON);
    return option->users & user && !(is_triton && option->needs_spec);
}

bool option_is_stored(const Option *option)
{
    size_t start = offsetof(Options, run);
    return option->users & FOR_RUN && option->offset >= start &&
           option->offset < start + sizeof(RunConfig);
}

const Option *option_find_stored(const char *name)
{
    for (const Option *option = option_table; option->name; option++) {
        if (option_is_stored(option) && g_str_equal(option->name, name))
            return option;
    }
    return NULL;
}

void *option_field(const Option *option, const RunConfig *config)
{
    g_assert(option_is_stored(option));
    return (char *)config + (option->offset - offsetof(Options, run));
}

static void append_word(GStrv *list, const char *word)
{
    size_t count = *list ? g_strv_length(*list) : 0;
    *list = g_renew(char *, *list, count + 2);
    (*list)[count] = g_strdup(word);
    (*list)[count + 1] = NULL;
}

static bool set_count(int *field, const char *text, int least, GError **error)
{
    int64_t number;
    if (!g_ascii_string_to_signed(text, 10, least, G_MAXINT, &number, NULL))
        return fail_input(error, "wants a whole number from %d up, not '%s'", least, text);
    *field = (int)number;
    return true;
}

static bool set_seconds(double *field, const char *text, GError **error)
{
    double ms;
    if (!units_parse_time(text, "s", &ms) || ms < 0)
        return fail_input(error, "wants a time, such as 90 or 10m, not '%s'", text);
    *field = ms > 0 ? ms / 1e3 : INFINITY;
    return true;
}

static bool set_budget(int *field, const char *text, GError **error)
{
    *field = BUDGET_AUTO;
    return g_str_equal(text, "auto") || set_count(field, text, 1, NULL) ||
           fail_input(error, "wants a whole number from 1 up, or auto, not '%s'", text);
}

static bool set_share(double *field, const char *text, GError **error)
{
    if (!units_parse_share(text, field) || *field < 0 || (*field >= 1 && !strchr(text, '%')))
        return fail_input(error, "wants a share, such as 3%% or 0.03, not '%s'", text);
    *field = MAX(*field, G_MINDOUBLE); /* Zero would mean the default. */
    return true;
}

static void add_names(GStrv *field, const char *text)
{
    if (!*field)
        *field = g_new0(char *, 1);
    g_auto(GStrv) names = g_strsplit_set(text, ", []", -1);
    for (char **name = names; *name; name++) {
        if (**name)
            append_word(field, *name);
    }
}

static bool add_words(GStrv *field, const char *text, GError **error)
{
    g_auto(GStrv) words = text_split_words(text, error);
    for (char **word = words; word && *word; word++)
        append_word(field, *word);
    return words != NULL;
}

static bool set_text(const Option *option, char **field, const char *text, GError **error)
{
    g_auto(GStrv) choices = option_choices(option);
    if (choices && !g_strv_contains((const char **)choices, text))
        return fail_input(error, "wants one of %s, not '%s'", option->value, text);
    g_free(*field);
    *field = *text ? g_strdup(text) : NULL;
    return true;
}

static void set_path(char **field, const char *text, const char *dir)
{
    g_free(*field);
    *field = *text ? g_canonicalize_filename(text, dir) : NULL;
}

static bool set_partition(RunConfig *run, const char *text, GError **error)
{
    g_auto(GStrv) halves = g_strsplit(text, ":", -1);
    if (g_strv_length(halves) != 2 || !set_count(&run->part, halves[0], 0, NULL) ||
        !set_count(&run->parts, halves[1], 1, NULL) || run->part >= run->parts)
        return fail_input(error, "wants m:n with 0 <= m < n, such as 0:4, not '%s'", text);
    return true;
}

static bool set_field(const Option *option, void *field, RunConfig *config, const char *text,
                      GError **error)
{
    switch (option->type) {
    case OPTION_FLAG:
        *(bool *)field = true;
        return true;
    case OPTION_TEXT:
        return set_text(option, field, text, error);
    case OPTION_PATH:
        set_path(field, text, config->dir);
        return true;
    case OPTION_LIST:
    case OPTION_FILES:
        append_word(field, text);
        return true;
    case OPTION_NAMES:
        add_names(field, text);
        return true;
    case OPTION_WORDS:
        return add_words(field, text, error);
    case OPTION_COUNT:
        return set_count(field, text, 1, error);
    case OPTION_BUDGET:
        return set_budget(field, text, error);
    case OPTION_JOBS:
        return set_count(field, text, g_str_equal(text, "-1") ? -1 : 0, error);
    case OPTION_SECONDS:
        return set_seconds(field, text, error);
    case OPTION_SHARE:
        return set_share(field, text, error);
    case OPTION_PARTITION:
        return set_partition(config, text, error);
    }
    g_assert_not_reached();
}

bool option_set(const Option *option, RunConfig *config, const char *text, GError **error)
{
    return set_field(option, option_field(option, config), config, text, error);
}

void option_clear_field(const Option *option, void *field)
{
    switch (option->type) {
    case OPTION_FLAG:
        *(bool *)field = false;
        break;
    case OPTION_TEXT:
    case OPTION_PATH:
        g_clear_pointer((char **)field, g_free);
        break;
    case OPTION_LIST:
    case OPTION_FILES:
    case OPTION_NAMES:
    case OPTION_WORDS:
        g_clear_pointer((GStrv *)field, g_strfreev);
        break;
    case OPTION_COUNT:
    case OPTION_BUDGET:
    case OPTION_JOBS:
        *(int *)field = 0;
        break;
    case OPTION_SECONDS:
    case OPTION_SHARE:
        *(double *)field = 0;
        break;
    case OPTION_PARTITION:
        memset(field, 0, 2 * sizeof(int));
        G_STATIC_ASSERT(offsetof(RunConfig, parts) == offsetof(RunConfig, part) + sizeof(int));
        break;
    }
}

static const Option *find_option(const char *spelling, unsigned users)
{
    for (const Option *option = option_table; option->name; option++) {
        g_auto(GStrv) spellings = option_is_for(option, users) ? option_spellings(option) : NULL;
        if (spellings && g_strv_contains((const char **)spellings, spelling))
            return option;
    }
    return NULL;
}

static bool refuse_option(const char *spelling, OptionUsers user, GError **error)
{
    if (find_option(spelling, FOR_ALL))
        return fail_input(error, "%s is not an option of this command (see --help)", spelling);
    g_auto(GStrv) names = NULL;
    for (const Option *option = option_table; option->name; option++) {
        if (option_is_for(option, user))
            append_word(&names, option->name);
    }
    g_autofree char *suggestion = text_suggestion(spelling, (const char **)names);
    return fail_input(error, "unknown option %s%s", spelling,
                      *suggestion ? suggestion : " (see --help)");
}

/* Reads `--name=value`, `-O3` and `-cc` alike. `*value` is NULL unless the word holds a value. */
static const Option *read_option(const char *word, OptionUsers user, const char **value,
                                 GError **error)
{
    const char *equals = word[1] == '-' ? strchr(word, '=') : NULL;
    g_autofree char *spelling = equals ? g_strndup(word, equals - word) : g_strdup(word);
    *value = equals ? equals + 1 : NULL;
    const Option *option = find_option(spelling, user);
    if (!option && word[1] != '-') {
        option = find_option((char[]){'-', word[1], '\0'}, user);
        option = option && option->type != OPTION_FLAG ? option : NULL;
        *value = word + 2;
    }
    if (!option)
        refuse_option(spelling, user, error);
    return option;
}

/* Returns how many of `args` it took, or 0 on an error. */
static int take_option(Options *options, const char *const *args, OptionUsers user, GError **error)
{
    const char *value;
    const Option *option = read_option(args[0], user, &value, error);
    if (!option)
        return 0;
    if (option->type == OPTION_FLAG && value)
        return fail_input(error, "%s takes no value", option->name);
    int taken = option->type == OPTION_FLAG || value ? 1 : 2;
    if (taken == 2 && !(value = args[1]))
        return fail_input(error, "%s needs a value: %s", option->name, option->value);
    if (!set_field(option, (char *)options + option->offset, &options->run, value, error))
        return fail_within(error, "%s", option->name);
    g_array_append_vals(options->given, &(Given){option, g_strdup(value)}, 1);
    for (int i = 0; i < taken && !option->local; i++)
        append_word(&options->words, args[i]);
    return taken;
}

static void given_clear(void *given)
{
    g_free(((Given *)given)->value);
}

static bool check_split(const RunConfig *config, GError **error)
{
    return !config->problem || !config->tune ||
           fail_input(error, "give --problem or --tune, not both");
}

Options *options_parse(const char *const *args, OptionUsers user, GError **error)
{
    g_autoptr(Options) options = g_new0(Options, 1);
    options->operands = g_new0(char *, 1);
    options->words = g_new0(char *, 1);
    options->given = g_array_new(false, false, sizeof(Given));
    g_array_set_clear_func(options->given, given_clear);
    options->run.dir = g_get_current_dir();
    for (bool only_operands = false; *args;) {
        int taken = 1;
        if (only_operands || args[0][0] != '-' || !args[0][1])
            append_word(&options->operands, *args);
        else if (g_str_equal(*args, "--"))
            only_operands = true;
        else if (!(taken = take_option(options, args, user, error)))
            return NULL;
        args += taken;
        only_operands |= user & FOR_TRITON && *options->operands;
    }
    if (user & (FOR_RUN | FOR_MESH))
        options->run.spec.paths = g_strdupv(options->operands);
    return check_split(&options->run, error) ? g_steal_pointer(&options) : NULL;
}

void options_free(Options *options)
{
    if (!options)
        return;
    for (const Option *option = option_table; option->name; option++)
        option_clear_field(option, (char *)options + option->offset);
    g_strfreev(options->run.spec.paths);
    g_free(options->run.dir);
    g_strfreev(options->operands);
    g_strfreev(options->words);
    g_array_unref(options->given);
    g_free(options);
}

bool options_apply(const Options *options, RunConfig *config, GError **error)
{
    /* These two choose the devices together, so either one replaces both. */
    if (options->run.devices || options->run.gpus) {
        g_clear_pointer(&config->devices, g_strfreev);
        config->gpus = 0;
    }
    for (guint i = 0; i < options->given->len; i++) {
        const Given *given = &g_array_index(options->given, Given, i);
        const Option *option = option_find_stored(given->option->name);
        if (option && !option_set(option, config, given->value, error))
            return false;
    }
    return check_split(config, error);
}

void options_print_help(FILE *out, OptionUsers user)
{
    enum { COLUMN = 28 };
    for (const Option *option = option_table; option->name; option++) {
        if (!option_is_for(option, user))
            continue;
        g_auto(GStrv) spellings = option_spellings(option);
        g_autofree char *names = g_strjoinv(", ", spellings);
        g_autofree char *usage = g_strjoin(" ", names, option->value, NULL);
        if (strlen(usage) < COLUMN)
            fprintf(out, "  %-*s%s\n", COLUMN, usage, option->help);
        else
            fprintf(out, "  %s\n  %*s%s\n", usage, COLUMN, "", option->help);
    }
}

RankOptions options_for_ranking(const Options *options)
{
    return (RankOptions){options->run.problem, options->run.tune, options->metric};
}

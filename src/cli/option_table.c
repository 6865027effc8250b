#include "cli/option_table.h"

#include <stddef.h>
#include <string.h>

/* Those who read a spec, start a run, rank results, and print rows. */
enum {
    READERS = FOR_RUN | FOR_MESH | FOR_TUI,
    RUNNERS = FOR_RUN | FOR_TUI,
    RANKERS = FOR_WHY | FOR_BEST | FOR_PLOT | FOR_RUN | FOR_SHOW | FOR_DIFF | FOR_TUI,
    PRINTERS = FOR_WHY | FOR_BEST | FOR_TRACE | FOR_MESH | FOR_RUNS | FOR_SHOW | FOR_DIFF,
};

#define AT(member, kind) .offset = offsetof(Options, member), .type = OPTION_##kind

/* clang-format off */
const Option option_table[] = {
    {"--param", NULL, "NAME:VALUES", "add values to a parameter, or add it", AT(run.spec.params, LIST), .users = READERS},
    {"--set", NULL, "NAME:VALUES", "replace a parameter's values", AT(run.spec.sets, LIST), .users = READERS},
    {"--filter", NULL, "TERM", "keep what matches, such as M=256", AT(run.filters, LIST), .users = FOR_PLOT | FOR_CHECK | READERS | (PRINTERS & ~FOR_TRACE)},
    {"--shapes", NULL, "FILE", "tune for each point of this spec or CSV file", AT(run.spec.shapes, LIST), .users = READERS},
    {"--partition", NULL, "M:N", "take part M of N, from 0", AT(run.part, PARTITION), .users = READERS},
    {"--problem", NULL, "NAMES", "the parameters that are the problem", AT(run.problem, NAMES), .users = READERS | RANKERS | FOR_IMPORT},
    {"--tune", NULL, "NAMES", "the parameters that are the config", AT(run.tune, NAMES), .users = READERS | RANKERS | FOR_IMPORT},
    {"--count", NULL, NULL, "print only the number of points", AT(count, FLAG), .users = FOR_MESH},
    {"--explain", NULL, NULL, "count the points, the builds, and what each rule removes", AT(explain, FLAG), .users = FOR_MESH},
    {"--sample", NULL, "N", "print N points, drawn at random", AT(sample, COUNT), .users = FOR_MESH},

    {"--start", NULL, NULL, "start the run at once", AT(start, FLAG), .users = FOR_TUI, .local = true},
    {"--tag", NULL, "NAME", "tag the run", AT(run.tags, LIST), .users = RUNNERS | FOR_IMPORT},
    {"--output", "-o", "DIR", "the folder for the specs", AT(output, TEXT), .users = FOR_CONVERT},
    {"--build", NULL, NULL, "only build", AT(run.build_only, FLAG), .users = RUNNERS},
    {"--run-only", NULL, NULL, "only run what --build has made", AT(run.run_only, FLAG), .users = RUNNERS},
    {"--dryrun", "-dryrun", NULL, "only print the commands", AT(run.dry_run, FLAG), .users = FOR_RUN},
    {"--detach", NULL, NULL, "go on in the background, and print the run's number", AT(detach, FLAG), .users = FOR_RUN | FOR_RESUME, .local = true},
    {"--reuse", NULL, NULL, "take results that the history already has", AT(run.reuse, FLAG), .users = RUNNERS},
    {"--retry-failed", NULL, NULL, "also try the failed points again", AT(run.retry_failed, FLAG), .users = FOR_RUN | FOR_RESUME},
    {"--repeat", NULL, "N", "execute each point N times (1)", AT(run.repeat, COUNT), .users = RUNNERS},
    {"--race", NULL, NULL, "race the configs, and measure the finalists again", AT(run.race, FLAG), .users = RUNNERS},
    {"--search", NULL, "grid|random|auto", "which configs to try (grid; auto with a budget)", AT(run.search.strategy, TEXT), .users = RUNNERS},
    {"--budget", NULL, "N", "try at most N configs a problem", AT(run.search.budget, COUNT), .users = RUNNERS},
    {"--time-budget", NULL, "TIME", "try new configs for this long, such as 10m", AT(run.search.time_budget, SECONDS), .users = RUNNERS},
    {"--seed", NULL, "N", "make the same random choices again", AT(run.search.seed, TEXT), .users = RUNNERS | FOR_MESH},
    {"--cold", NULL, NULL, "do not start the search from earlier winners", AT(run.cold, FLAG), .users = RUNNERS},
    {"--strict", NULL, NULL, "fail if any point fails", AT(strict, FLAG), .users = RUNNERS | FOR_RESUME},
    {"--timeout-secs", NULL, "N", "limit for an execution; 0 for none (120)", AT(run.timeout, SECONDS), .users = RUNNERS | FOR_RESUME},
    {"--build-timeout-secs", NULL, "N", "limit for a build; 0 for none (1800)", AT(run.build_timeout, SECONDS), .users = RUNNERS | FOR_RESUME},
    {"--num-cpu", NULL, "N", "builds at a time", AT(run.build_jobs, JOBS), .users = RUNNERS | FOR_RESUME},
    {"--build-opts", NULL, "WORDS", "more words for the compiler", AT(run.flags.words, WORDS), .users = RUNNERS},
    {"--optimization-level", "-O", "LEVEL", "for the compiler: -OLEVEL", AT(run.flags.optimization, TEXT), .users = RUNNERS},
    {"--debug-level", NULL, "LEVEL", "for the compiler: none, line-tables or full", AT(run.flags.debug_level, TEXT), .users = RUNNERS},
    {"--target-accelerator", NULL, "TARGET", "the GPU to build for, such as nvidia:sm_90", AT(run.flags.target, TEXT), .users = READERS},
    {"--march", NULL, "CPU", "the CPU to build for", AT(run.flags.march, TEXT), .users = RUNNERS},
    {"--use-experimental-kernels", NULL, NULL, "define USE_EXPERIMENTAL_KERNELS=1", AT(run.flags.experimental, FLAG), .users = RUNNERS},
    {"--disable-warnings", NULL, NULL, "silence the compiler", AT(run.flags.no_warnings, FLAG), .users = RUNNERS},
    {"--cached", "-c", NULL, "use old builds even where their inputs are unknown", AT(run.cached, FLAG), .users = RUNNERS},
    {"--clear-cache", "-cc", NULL, "forget all builds first", AT(clear_cache, FLAG), .users = FOR_RUN, .local = true},
    {"--cache-dir", NULL, "DIR", "where builds are kept", AT(run.cache_dir, TEXT), .users = RUNNERS | FOR_GC},
    {"--output-dir", NULL, "DIR", "where benchmarks write (kbench-output)", AT(run.output_dir, TEXT), .users = RUNNERS},
    {"--output", "-o", "NAME", "base name of the merged files there (output)", AT(output, TEXT), .users = RUNNERS},
    {"--num-gpu", NULL, "N", "measure on N GPUs at a time (1)", AT(run.gpus, COUNT), .users = RUNNERS | FOR_RESUME},
    {"--device", NULL, "LIST", "measure on these devices, or all", AT(run.devices, NAMES), .users = READERS | FOR_RESUME},
    {"--slurm", NULL, "N", "run as a Slurm array of N tasks", AT(run.slurm, COUNT), .users = RUNNERS},
    {"--slurm-opts", NULL, "WORDS", "more options for sbatch", AT(run.slurm_options, WORDS), .users = RUNNERS | FOR_RESUME},
    {"--mpirun-np", NULL, "N", "execute under mpirun -np N", AT(run.ranks, COUNT), .users = RUNNERS},
    {"--exec-prefix", NULL, "WORDS", "words before the benchmark's command", AT(run.prefix, WORDS), .users = RUNNERS},
    {"--exec-suffix", NULL, "WORDS", "words after it", AT(run.suffix, WORDS), .users = RUNNERS},
    {"--profile", NULL, "ncu|ncu-single|rocm|rocprof-compute", "execute under this profiler", AT(run.profile, TEXT), .users = RUNNERS},
    {"--skip-clock-check", "--force -f", NULL, "go on if a GPU is not in persistence mode", AT(run.skip_clock_check, FLAG), .users = RUNNERS | FOR_RESUME},
    {"--upload", NULL, "gs://PATH", "then copy the output folder there with gsutil", AT(upload, TEXT), .users = FOR_RUN | FOR_RESUME},
    {"--plot", NULL, "bars|table|summary|none", "the view to print after the run", AT(plot, TEXT), .users = FOR_RUN | FOR_RESUME},

    {"--top", NULL, "N", "only the best N of each problem", AT(top, COUNT), .users = FOR_RUN | FOR_SHOW | FOR_RESUME},
    {"--metric", NULL, "NAME", "rank by this metric", AT(metric, TEXT), .users = RANKERS & ~FOR_WHY},
    {"--logs", NULL, NULL, "also print commands and logs", AT(logs, FLAG), .users = FOR_SHOW},
    {"--best", NULL, NULL, "compare each problem's winners", AT(best, FLAG), .users = FOR_DIFF},
    {"--check", NULL, NULL, "fail if a point is slower, broke or is gone", AT(check, FLAG), .users = FOR_DIFF},
    {"--allow", NULL, "removed,device", "what --check lets pass", AT(allow, NAMES), .users = FOR_DIFF},
    {"--rerun", NULL, NULL, "measure both runs' builds again, interleaved", AT(rerun, FLAG), .users = FOR_DIFF},
    {"--repeat", NULL, "N", "with --rerun: execute each point N times (10)", AT(run.repeat, COUNT), .users = FOR_DIFF},
    {"--device", NULL, "DEVICE", "with --rerun: measure on this device", AT(run.devices, NAMES), .users = FOR_DIFF},
    {"--threshold", NULL, "SHARE", "the least change that counts (3%)", AT(threshold, SHARE), .users = FOR_DIFF | FOR_TUI, .local = true},
    {"--format", NULL, "FORMAT", "table, csv, json, jsonl, markdown; more in the manual", AT(format, TEXT), .users = PRINTERS | FOR_RUN | FOR_RESUME | FOR_DEVICES},
    {"--output", "-o", "FILE", "write to this file", AT(output, TEXT), .users = PRINTERS | FOR_DEVICES},

    {"--cover", NULL, "K", "at most K configs for all problems", AT(cover, COUNT), .users = FOR_BEST},
    {"--within", NULL, "SHARE", "the fewest configs that stay this near each winner", AT(within, SHARE), .users = FOR_BEST},
    {"--fill", NULL, NULL, "first measure the leading configs on every problem", AT(fill, FLAG), .users = FOR_BEST},
    {"--template", NULL, "FILE", "print this file for each problem, with [@NAME] filled in", AT(template, TEXT), .users = FOR_BEST},

    {"--baseline", NULL, "FILE", "the limits, in OpenXLA's format", AT(baseline, TEXT), .users = FOR_CHECK},
    {"--config-id", NULL, "ID", "the entry of that file (the result's config_id)", AT(config_id, TEXT), .users = FOR_CHECK},

    {"--max-size", NULL, "SIZE", "the most to keep (10G)", AT(max_size, TEXT), .users = FOR_GC},
    {"--max-age", NULL, "TIME", "remove builds unused for this long (30d)", AT(max_age, TEXT), .users = FOR_GC},
    {"--dryrun", "-dryrun", NULL, "only say what would be freed", AT(run.dry_run, FLAG), .users = FOR_GC},

    {"--event", NULL, "REGEX", "the events whose names begin so", AT(event, TEXT), .users = FOR_TRACE},
    {"--per", NULL, "run|event|device", "what gives one duration (run)", AT(per, TEXT), .users = FOR_TRACE},

    {"--x", NULL, "NAME", "draw lines against this parameter", AT(x, TEXT), .users = FOR_PLOT},
    {"--y", NULL, "NAME", "with --x: draw a heat map of the two", AT(y, TEXT), .users = FOR_PLOT},
    {"--progress", NULL, NULL, "draw the best so far against the configs tried", AT(progress, FLAG), .users = FOR_PLOT},
    {"--best", NULL, NULL, "draw bars of each problem's winners", AT(best, FLAG), .users = FOR_PLOT},
    {"--top", NULL, "N", "at most N groups of bars in a panel (200)", AT(top, COUNT), .users = FOR_PLOT},
    {"--output", "-o", "FILE.svg", "write to this file", AT(output, TEXT), .users = FOR_PLOT},

    {"--lang", NULL, "c|cpp|cuda|hip|opencl|python|mojo|shell", "the source's language (c)", AT(language, TEXT), .users = FOR_NEW},

    {"--db", NULL, "FILE", "the history", AT(db, TEXT), .users = FOR_ALL},
    {"--verbose", "-v", NULL, "also print commands and their output", AT(verbose, FLAG), .users = FOR_RUN | FOR_RESUME},
    {"--help", "-h -help", NULL, "print this help", AT(help, FLAG), .users = FOR_ALL},
    {"--completion", NULL, "bash|zsh", "print that shell's completion script", AT(completion, TEXT), .users = FOR_RUN, .local = true},
    {"--version", NULL, NULL, "print the version", AT(version, FLAG), .users = FOR_ALL},
    {0},
};
/* clang-format on */

GStrv option_spellings(const Option *option)
{
    g_autofree char *all = g_strjoin(" ", option->name, option->aliases, NULL);
    return g_strsplit(all, " ", -1);
}

GStrv option_choices(const Option *option)
{
    return option->value && strchr(option->value, '|') ? g_strsplit(option->value, "|", -1) : NULL;
}

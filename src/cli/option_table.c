#include "cli/option_table.h"

#include <stddef.h>
#include <string.h>

/* Those who read a spec, start a run, rank results, and print rows. */
enum {
    READERS = FOR_RUN | FOR_MESH | FOR_TUI,
    RUNNERS = FOR_RUN | FOR_TUI,
    RANKERS = FOR_RUN | FOR_SHOW | FOR_DIFF | FOR_TUI,
    PRINTERS = FOR_MESH | FOR_RUNS | FOR_SHOW | FOR_DIFF,
};

#define AT(member, kind) .offset = offsetof(Options, member), .type = OPTION_##kind

/* clang-format off */
const Option option_table[] = {
    {"--param", NULL, "NAME:VALUES", "add values to a parameter, or add it", AT(run.spec.params, LIST), .users = READERS},
    {"--set", NULL, "NAME:VALUES", "replace a parameter's values", AT(run.spec.sets, LIST), .users = READERS},
    {"--filter", NULL, "TERM", "keep what matches, such as M=256", AT(run.filters, LIST), .users = READERS | PRINTERS},
    {"--shapes", NULL, "FILE", "tune for each point of this spec or CSV file", AT(run.spec.shapes, LIST), .users = READERS},
    {"--partition", NULL, "M:N", "take part M of N, from 0", AT(run.part, PARTITION), .users = READERS},
    {"--problem", NULL, "NAMES", "the parameters that are the problem", AT(run.problem, NAMES), .users = READERS | RANKERS},
    {"--tune", NULL, "NAMES", "the parameters that are the config", AT(run.tune, NAMES), .users = READERS | RANKERS},
    {"--count", NULL, NULL, "print only the number of points", AT(count, FLAG), .users = FOR_MESH},

    {"--start", NULL, NULL, "start the run at once", AT(start, FLAG), .users = FOR_TUI, .local = true},
    {"--tag", NULL, "NAME", "tag the run", AT(run.tags, LIST), .users = RUNNERS},
    {"--repeat", NULL, "N", "execute each point N times (1)", AT(run.repeat, COUNT), .users = RUNNERS},
    {"--strict", NULL, NULL, "fail if any point fails", AT(strict, FLAG), .users = RUNNERS},
    {"--timeout-secs", NULL, "N", "limit for an execution; 0 for none (120)", AT(run.timeout, SECONDS), .users = RUNNERS},
    {"--build-timeout-secs", NULL, "N", "limit for a build; 0 for none (1800)", AT(run.build_timeout, SECONDS), .users = RUNNERS},
    {"--num-cpu", NULL, "N", "builds at a time", AT(run.build_jobs, JOBS), .users = RUNNERS},
    {"--build-opts", NULL, "WORDS", "more words for the compiler", AT(run.flags.words, WORDS), .users = RUNNERS},
    {"--cache-dir", NULL, "DIR", "where builds are kept", AT(run.cache_dir, TEXT), .users = RUNNERS},
    {"--output-dir", NULL, "DIR", "where benchmarks write (kbench-output)", AT(run.output_dir, TEXT), .users = RUNNERS},

    {"--top", NULL, "N", "only the best N of each problem", AT(top, COUNT), .users = FOR_RUN | FOR_SHOW},
    {"--metric", NULL, "NAME", "rank by this metric", AT(metric, TEXT), .users = RANKERS},
    {"--logs", NULL, NULL, "also print commands and logs", AT(logs, FLAG), .users = FOR_SHOW},
    {"--best", NULL, NULL, "compare each problem's winners", AT(best, FLAG), .users = FOR_DIFF},
    {"--threshold", NULL, "SHARE", "the least change that counts (3%)", AT(threshold, SHARE), .users = FOR_DIFF | FOR_TUI, .local = true},
    {"--format", NULL, "FORMAT", "table, csv, json, jsonl or markdown", AT(format, TEXT), .users = PRINTERS | FOR_RUN},
    {"--output", "-o", "FILE", "write to this file", AT(output, TEXT), .users = PRINTERS},

    {"--db", NULL, "FILE", "the history", AT(db, TEXT), .users = FOR_ALL},
    {"--verbose", "-v", NULL, "also print commands and their output", AT(verbose, FLAG), .users = FOR_RUN},
    {"--help", "-h -help", NULL, "print this help", AT(help, FLAG), .users = FOR_ALL},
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

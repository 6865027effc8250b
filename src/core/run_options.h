/* Copies, stores, prints and derives a RunConfig. None of these functions names an option: each
 * follows the option table. */
#pragma once

#include "core/options.h"
#include "results/run.h"

RunConfig *run_config_copy(const RunConfig *config);
void run_config_free(RunConfig *config);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RunConfig, run_config_free)

/* The stored form is a JSON object. It has `dir`, `specs`, and a member for each option that was
 * given, which has the option's name without its dashes. */
char *run_config_encode(const RunConfig *config);
RunConfig *run_config_decode(const char *json, GError **error);
/* Returns the config that a run was started with. An imported file of results has none. */
RunConfig *run_config_of(const Run *run, GError **error);

/* Adds to a list of words the options that give this config to a command in the run's folder. */
void run_config_add_options(GPtrArray *words, const RunConfig *config);
/* Returns those options and then the specs: the words that follow `kbench run`. */
GStrv run_config_to_args(const RunConfig *config);

/* Gives the default to every option that has one of these OptionEffects. */
void run_config_reset(RunConfig *config, unsigned effects);
/* Makes the run measure on this machine, and on the devices of `place`, which may be `config`. */
void run_config_place_here(RunConfig *config, const RunConfig *place);
/* Returns the absolute folder where the run's benchmarks write. */
char *run_config_output_dir(const RunConfig *config);
/* Sends the run's files to a folder of this name within its output folder. */
void run_config_nest_output(RunConfig *config, const char *name);

/* Returns the config that measures a run's own builds again, on one of the devices of `place`. */
RunConfig *run_config_for_rerun(const RunConfig *config, const RunConfig *place);

/* Returns a key that is equal in those partitions whose results may be ranked together. It holds no
 * path, because paths differ between machines. `spec_files` are the run's own, of SpecFile. */
char *run_config_partition_key(const Run *run, const RunConfig *config,
                               const GPtrArray *spec_files);

"""Runs Optuna for bench_workload.py. It reads [configs, costs, seeds, budget] as JSON, and writes
for each sampler and seed the indices of the configs that were measured.

Optuna sees each parameter by its position among its values, as `auto` does. Only new configs of the
table count against the budget. It has no rules, so a proposal that the table lacks, or has given
before, is replaced by the nearest new config, and Optuna is told the costs of that one.
"""

import json
import sys

import numpy as np
import optuna

SAMPLERS = {
    "NSGA-II": lambda seed: optuna.samplers.NSGAIISampler(population_size=20, seed=seed),
    "TPE": lambda seed: optuna.samplers.TPESampler(seed=seed),
}


def search(sampler, levels, costs, budget):
    study = optuna.create_study(directions=["minimize", "minimize"], sampler=sampler)
    tops = levels.max(axis=0)
    space = {str(i): optuna.distributions.IntDistribution(0, int(t)) for i, t in enumerate(tops)}
    tried = []
    for _ in range(budget):
        trial = study.ask(space)
        asked = np.array([trial.params[name] for name in space])
        distances = (np.abs(levels - asked) / np.maximum(tops, 1)).sum(axis=1)
        distances[tried] = np.inf
        tried.append(int(distances.argmin()))
        study.tell(trial, costs[tried[-1]])
    return tried


def main():
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    configs, costs, seeds, budget = json.load(sys.stdin)
    columns = [np.unique(column, return_inverse=True)[1] for column in np.array(configs).T]
    levels = np.array(columns).T
    found = {
        name: [search(make(seed), levels, costs, budget) for seed in range(seeds)]
        for name, make in SAMPLERS.items()
    }
    json.dump(found, sys.stdout)


if __name__ == "__main__":
    main()

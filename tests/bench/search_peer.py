"""For bench_search.py: Kernel Tuner's own strategies, over a runner that replays recorded times."""

import importlib
import json
import math
import random
import sys
from statistics import mean

import numpy as np
from kernel_tuner import util
from kernel_tuner.interface import Options
from kernel_tuner.searchspace import Searchspace


class Replay:
    """Acts as runner and budget. As in kbench, only distinct configs count, failed ones too."""

    def __init__(self, times, budget):
        self.times, self.budget, self.seen, self.calls = times, budget, {}, 0

    def run(self, configs, options):
        results = []
        for config in map(tuple, configs):
            self.calls += 1
            time = self.seen[config] = self.times[config]
            outcome = (
                {"time": time} if time < math.inf else {"__error__": util.RuntimeFailedConfig()}
            )
            results.append(dict(zip(options.tune_params, config)) | outcome)
        return results

    def add_strategy_time(self, _seconds):
        """The peer's own time is not compared."""

    def get_fraction_consumed(self):
        return len(self.seen) / self.budget

    def raise_exception_if_done(self):
        if len(self.seen) >= self.budget or self.calls > 100 * self.budget:
            raise util.StopCriterionReached("the budget is spent")


def fraction(strategy, space, times, budget, seed):
    random.seed(seed)
    np.random.seed(seed)
    replay = Replay(times, budget)
    options = Options(
        tune_params=space.tune_params,
        strategy_options=Options(max_fevals=budget),
        max_fevals=budget,
        budget=replay,
        objective=["time"],
        objective_higher_is_better=[False],
        verbose=False,
    )
    importlib.import_module(f"kernel_tuner.strategies.{strategy}").tune(space, replay, options)
    return min(times.values()) / min(list(replay.seen.values())[:budget])


def load(names, configs, costs):
    times = dict(zip(map(tuple, configs), costs))
    params = {name: sorted(set(column)) for name, column in zip(names, zip(*configs))}

    def is_recorded(**config):
        return tuple(config[name] for name in names) in times

    return Searchspace(params, is_recorded, 2**30, framework="bruteforce"), times


def main():
    recorded, strategies, seeds, budgets = json.load(sys.stdin)
    spaces = [load(*space) for space in recorded]
    for strategy in strategies:
        fractions = [
            mean(
                fraction(strategy, *space, budget, seed)
                for space in spaces
                for seed in range(seeds)
            )
            for budget in budgets
        ]
        print(f"Kernel Tuner, {strategy}:", " / ".join(f"{x:.3f}" for x in fractions), flush=True)


if __name__ == "__main__":
    main()

"""Whether plans keep within their constraints on new cases, and what they cost there.

    python benches/constraints.py [--rows 10000] [--seeds 10] [--only TEXT]

Each cost is over the optimum of a linear programme, which knows the task exactly.
"""

import argparse
import tempfile
import time
from dataclasses import replace

import numpy as np
from _constrained_tasks import TASKS
from satisfice.domains.cases.datasets import find_cases
from satisfice.experiments.settings import resolve_settings
from satisfice.planner.constraints.fit import fit_on
from satisfice.planner.replay import replay
from satisfice.planner.replay_scores import score_replays
from satisfice.planner.training_set import training_set


def on_new_cases(domain, kind):
    """The plan's solution, and its scores on test. Replaying is far quicker than an experiment."""
    settings = resolve_settings(domain, None)
    dev, test = (find_cases(settings.domain, settings.cfg, split) for split in ("dev", "test"))
    solution = fit_on(replace(training_set(settings, dev, own_labels=True), kind=kind)).solution
    new = training_set(settings, test, own_labels=True)
    schemas = new.examples.schema, solution.plan.maker.schema
    assert len({tuple((f.name, f.categories) for f in s.features) for s in schemas}) == 1
    return solution, score_replays(new, [replay(new, solution.plan, new.scored_rows)])


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=10_000)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--only", default="", help="the tasks whose names hold this")
    parser.add_argument("--kind", default="any", choices=["any", "tree"])
    options = parser.parse_args()
    print(f"{'':22} optimum   met   mean  worst  CPU s  limit, mean share, shadow price (exact)")
    for name, task in TASKS.items():
        if options.only not in name:
            continue
        (best, exact), start = task.optimum(), time.process_time()
        with tempfile.TemporaryDirectory() as folder:
            runs = [
                on_new_cases(task.write(folder, options.rows, seed), options.kind)
                for seed in range(options.seeds)
            ]
        met = sum(not (solution.clash or scores.broken(0)) for solution, scores in runs)
        ratios = [scores.total_cost(0)[1] / best for _, scores in runs]
        shares = np.mean([[share.most for share in scores.shares[0]] for _, scores in runs], 0)
        prices = np.mean([[*solution.shadow_prices.values()] for solution, _ in runs], 0)
        details = (
            f"{each.limit:g} {share:.3f} {price:.3f} ({exact[each[:2]]:.3f})"
            for each, share, price in zip(runs[0][0].shadow_prices, shares, prices, strict=True)
        )
        print(
            f"{name:22} {best:7.2f} {met:2}/{len(runs):<2} {np.mean(ratios):6.3f}"
            f" {max(ratios):6.3f} {(time.process_time() - start) / len(runs):6.1f} ",
            "; ".join(details),
            flush=True,
        )


if __name__ == "__main__":
    main()

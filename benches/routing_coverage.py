"""How often routing's intervals and verdicts are right: python benches/routing_coverage.py TABLE

TABLE is RouteLLM's gsm8k_responses.csv: a prompt, and whether a cheap and a strong model were
right. A cascade that escalates long prompts is replayed from it. Each trial draws its items with
replacement, so the whole table's figures are the truth.
"""

import argparse
import csv
import tempfile
import warnings
from pathlib import Path

import numpy as np
from satisfice.routing import Decision, Harness, frontier

COSTS = {"cheap": 0.001, "strong": 0.01}
LONG_PROMPT = 250
FIGURES = [
    "accuracy_attempted",
    "economics.cost_per_correct_usd",
    "economics.deflection_quality",
    "counterfactual.routes.strong.accuracy_gain",
    "counterfactual.routes.strong.cost_per_extra_correct_usd",
    "counterfactual.pipeline.accuracy_gain",
    "counterfactual.pipeline.cost_per_extra_correct_usd",
    "counterfactual.wasted_escalation_rate",
    "counterfactual.missed_escalation_rate",
    "counterfactual.threshold.edge_over_random",
]


def replay(rows, drawn):
    def pipeline(n, force_route=None):
        prompt, cheap, strong = rows[n][:3]
        route = force_route or ("strong" if len(prompt) >= LONG_PROMPT else "cheap")
        answer = cheap if route == "cheap" else strong
        return Decision(answer, route, COSTS[route], score=len(prompt))

    harness = Harness(pipeline, auto_routes=["cheap"], escalation_routes=["strong"], runs_dir=None)
    golden = [{"input": n, "expected": "True"} for n in drawn]
    return harness.run(golden, counterfactual=len(golden))["aggregates"]


def at(figures, path):
    for key in path.split("."):
        figures = figures[key]
    return figures


def coverage(rows, size, trials, rng):
    """For each figure, over the trials in which it has an interval."""
    truth = replay(rows, range(len(rows)))
    covered = {path: [] for path in FIGURES}
    for _ in range(trials):
        found = replay(rows, rng.integers(len(rows), size=size).tolist())
        for path in FIGURES:
            if ends := at(found, f"{path}_ci95"):
                (low, high), value = ends, at(truth, path)
                missed = (low is not None and value < low) or (high is not None and value > high)
                covered[path].append(not missed)
    return {path: np.mean(hits) for path, hits in covered.items()}


def false_thresholds(rows, size, trials, rng):
    """With a random score, at the penalty where both models cost the same, nothing can help."""
    gap = np.mean([(row[2] == "True") - (row[1] == "True") for row in rows])
    prices = {f"{route}_cost": cost for route, cost in COSTS.items()}
    prices["penalty"] = (COSTS["strong"] - COSTS["cheap"]) / gap
    helps = 0
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder, "outcomes.csv")
        for _ in range(trials):
            drawn = rng.integers(len(rows), size=size)
            lines = (f"{rows[n][1]},{rows[n][2]},{rng.random()}" for n in drawn)
            table.write_text("\n".join(["cheap,strong,score", *lines]))
            found = frontier(table, cheap="cheap", strong="strong", score="score", **prices)
            helps += found["router"]["cheapest_threshold"]["verdict"] == "helps"
    return helps / trials


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=[20, 100, 400])
    parser.add_argument("--trials", type=int, default=500)
    options = parser.parse_args()
    warnings.filterwarnings("ignore", "Route ")
    with options.table.open(encoding="utf-8", newline="") as file:
        rows = list(csv.reader(file))[1:]
    rng = np.random.default_rng(0)
    columns = [
        coverage(rows, size, options.trials, rng)
        | {"a random score is said to help": false_thresholds(rows, size, options.trials, rng)}
        for size in options.sizes
    ]
    print(f"{'items':56}" + "".join(f"{size:8}" for size in options.sizes))
    for name in columns[0]:
        print(f"{name:56}" + "".join(f"{column[name]:8.1%}" for column in columns))


if __name__ == "__main__":
    main()

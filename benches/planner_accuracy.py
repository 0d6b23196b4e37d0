"""What `planned` costs on cases that it was not fitted on.

    python benches/planner_accuracy.py real [--data ../shared/data]
    python benches/planner_accuracy.py known [--rows 4000]
    python benches/planner_accuracy.py tables [--rows 2000] [--seed 0] [--no-peer]
    python benches/planner_accuracy.py seeds [--rows 2000] [--seed 0] [--seeds 5]

`real` is heart and thyroid beside published references, `known` is tasks whose best policy is
known exactly, and `tables` is generated tables of many shapes and the credit table, beside the
other strategies and a tuned LightGBM cascade. `seeds` draws each generated table several times.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml
from _peers import peer_python
from _planner_tables import TABLES, generate
from satisfice import Experiment

REPO = Path(__file__).resolve().parent.parent
sys.path.append(str(REPO / "tests"))

from planning_tasks import TASKS, network, pure_noise  # noqa: E402

# Table, split, penalty, a pruned cost-sensitive tree's cost, and the best cost known before.
REAL = [
    ("thyroid", "test", 500, 29.2, 29.2),
    ("thyroid", "test", 2000, 44.0, 44.0),
    ("thyroid", "test", 5000, 73.8, 73.4),
    ("heart", "dev", 100, 27.9, 27.0),
    ("heart", "dev", 500, 128.0, 122.2),
    ("heart", "dev", 1000, 258.3, 232.9),
]


def mean_costs(domain, split, strategies, overrides=None):
    result = Experiment(domain, split, strategies, overrides=overrides, save=False).run()
    return [row["mean_total_cost"] for row in result.report().metrics]


def line(name, *cells):
    print(f"{name:22}", *(f"{cell:>11}" for cell in cells), flush=True)


def real(options, folder):
    line("", "planned", "best_subset", "tree", "best known", "to tree")
    ratios = []
    for name, split, penalty, tree, best in REAL:
        domain = Path(options.data, name, f"{name}.yaml")
        loss = dict.fromkeys(Experiment(domain).dom.actions, penalty)
        costs = mean_costs(domain, split, ["planned", "best_subset"], {"loss": loss})
        ratios.append(costs[0] / tree)
        line(
            f"{name} {penalty}", *(f"{cost:.1f}" for cost in costs), tree, best, f"{ratios[-1]:.3f}"
        )
    print(f"mean ratio {sum(ratios) / len(ratios):.3f}, worst {max(ratios):.3f}")


def known(options, folder):
    tasks = {name: make() for name, make in TASKS.items()} | {"pure noise": pure_noise()}
    tasks |= {f"random network {seed}": network(seed) for seed in range(10)}
    line("", "optimum", "planned", "best_subset", "selective")
    for name, task in tasks.items():
        domain, best = task.write(folder, options.rows or 4000), task.optimum()
        costs = task.true_costs(domain, ["planned", "best_subset", "selective"])
        line(name, f"{best:.2f}", *(f"{cost / best:.3f}x" for cost in costs.values()))


def credit(data, folder):
    """The first two thirds are fitted on."""
    spec = yaml.safe_load(Path(data, "credit", "complete.yaml").read_text())
    header, *rows = Path(data, "credit", spec["data"]).read_text().splitlines()
    spec["data"], cut = {"dev": "dev.csv", "test": "test.csv"}, 2 * len(rows) // 3
    for name, part in (("dev.csv", rows[:cut]), ("test.csv", rows[cut:])):
        Path(folder, name).write_text("\n".join([header, *part]))
    (domain := Path(folder, "credit.yaml")).write_text(yaml.safe_dump(spec))
    return domain


def lightgbm_cost(domain):
    python = peer_python("lightgbm==4.6.0", "pandas", "pyyaml", name="lightgbm-4.6.0")
    script = Path(__file__).with_name("_lightgbm_cascade.py")
    return float(subprocess.check_output([python, "-E", script, domain]))


def tables(options, folder):
    def domains():
        for shape in TABLES:
            yield shape.__name__, generate(shape, folder, options.rows or 2000, 5000, options.seed)
        if Path(options.data, "credit").exists():
            yield "credit", credit(options.data, folder)
        else:
            print("credit: skipped, as --data does not lead to it")

    others = ["selective", "best_subset", "confidence_threshold", "fetch_all", "initial_only"]
    line("", "planned", *(name[:11] for name in others), "to cheapest", "LightGBM", "to LightGBM")
    for name, domain in domains():
        costs = mean_costs(domain, "test", ["planned", *others])
        cells = [*(f"{cost:.2f}" for cost in costs), f"{costs[0] / min(costs[1:]):.3f}"]
        if not options.no_peer:
            cells += [f"{(peer := lightgbm_cost(domain)):.2f}", f"{costs[0] / peer:.3f}"]
        line(name, *cells)


def seeds(options, folder):
    print("planned over the cheaper of selective and best_subset")
    line("", "mean", "worst", "within 2%")
    for shape in TABLES:
        ratios = []
        for seed in range(options.seed, options.seed + options.seeds):
            domain = generate(shape, folder, options.rows or 2000, 5000, seed)
            own, *others = mean_costs(domain, "test", ["planned", "selective", "best_subset"])
            ratios.append(own / min(others))
        within = f"{sum(ratio <= 1.02 for ratio in ratios)} of {len(ratios)}"
        line(shape.__name__, f"{sum(ratios) / len(ratios):.3f}", f"{max(ratios):.3f}", within)


def main():
    parts = {part.__name__: part for part in (real, known, tables, seeds)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("part", choices=parts)
    parser.add_argument("--data", default=REPO.parent / "shared" / "data")
    parser.add_argument("--rows", type=int, help="how many to fit on")
    parser.add_argument("--seed", type=int, default=0, help="of the generated tables")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--no-peer", action="store_true", help="leave LightGBM out")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        parts[options.part](options, folder)


if __name__ == "__main__":
    main()

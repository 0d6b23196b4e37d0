"""A tuned LightGBM cascade on a table domain. It runs in LightGBM's own environment.

Sources are put in order of importance, or of importance for the price. Each stage has a model of
its own, and stops where its expected penalty is within a limit. The trees' size and number, the
order, the limits and the last stage are all chosen on out-of-fold predictions.
"""

import sys
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
import yaml

FOLDS, MOST_STAGES = 4, 12
FIXED = {"learning_rate": 0.1, "lambda_l2": 1, "num_threads": 1, "max_bin": 63, "verbose": -1}
GRID = [
    {"num_leaves": leaves, "extra_trees": extra} for leaves in (4, 16) for extra in (False, True)
]


class Table:
    def __init__(self, domain):
        spec = self.spec = yaml.safe_load(domain.read_text())
        dev, test = (pd.read_csv(domain.parent / spec["data"][split]) for split in ("dev", "test"))
        frame, self.n_dev = pd.concat([dev, test], ignore_index=True), len(dev)
        self.truth, classes = pd.factorize(frame[spec["label"]], sort=True)
        self.loss = np.array(
            [[cost * (a != b) for b in classes] for a, cost in spec["loss"].items()]
        )
        self.stakes = frame[spec["stake"]].to_numpy() if "stake" in spec else np.ones(len(frame))
        units = pd.factorize(frame[spec["cluster"]])[0] if "cluster" in spec else frame.index
        fold = np.asarray(units)[: self.n_dev] % FOLDS
        self.folds = [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(FOLDS)]
        self.frame = frame.astype(dict.fromkeys(frame.select_dtypes(exclude="number"), "category"))

    def columns(self, sources):
        bought = [c for s in sorted(sources) for c in self.spec["sources"][s].get("columns", [s])]
        return [*self.spec.get("known", []), *bought]

    def price(self, sources):
        own = [self.spec["sources"][source] for source in sources]
        fees = [self.spec["groups"][group] for group in {s["group"] for s in own if "group" in s}]
        return sum(source["cost"] for source in own) + sum(fees)

    def fit(self, sources, settings):
        """Chances for every row, out of fold on dev; their log loss; and each column's gain."""
        cells, classes = self.frame[self.columns(sources)], self.loss.shape[1]
        if not cells.shape[1]:
            prior = np.bincount(self.truth[: self.n_dev], minlength=classes) / self.n_dev
            return np.tile(prior, (len(self.truth), 1)), None, None
        task = {"objective": "multiclass", "num_class": classes}
        found = lightgbm.cv(
            FIXED | settings | (task if classes > 2 else {"objective": "binary"}),
            lightgbm.Dataset(cells[: self.n_dev], self.truth[: self.n_dev]),
            600,
            self.folds,
            callbacks=[lightgbm.early_stopping(15, verbose=False)],
            return_cvbooster=True,
        )
        models = found.pop("cvbooster")
        each = np.array(models.predict(cells, num_iteration=models.best_iteration))
        each = each if classes > 2 else np.stack([1 - each, each], axis=-1)
        chances = each.mean(axis=0)
        for own, (_, rows) in zip(each, self.folds, strict=True):
            chances[rows] = own[rows]
        gains = pd.Series(np.sum(models.feature_importance("gain"), axis=0), cells.columns)
        return chances, min(next(iter(found.values()))), gains


def cascade_costs(table, stages):
    """Each row's cost, with a limit for each stage and label found by backward induction on dev."""
    to_go, dev = None, np.arange(len(table.truth)) < table.n_dev
    for sources, chances in reversed(stages):
        risks = chances @ table.loss.T
        labels, risk = risks.argmin(axis=1), risks.min(axis=1) * table.stakes
        now = table.price(sources) + table.loss[labels, table.truth] * table.stakes
        if to_go is None:
            to_go = now
            continue
        # Many labels share one limit, since one each would fit the noise.
        kinds = labels if len(table.loss) <= 3 else np.zeros_like(labels)
        for kind in np.unique(kinds[dev]):
            own = (kinds == kind) & dev
            limits = np.quantile(risk[own], np.linspace(0, 1, 41))
            saved = [(to_go - now)[own & (risk <= limit)].sum() for limit in limits]
            if max(saved) > 0:
                to_go = np.where((kinds == kind) & (risk <= limits[np.argmax(saved)]), now, to_go)
    return to_go


def main(domain):
    table = Table(domain)
    sources = table.spec["sources"]
    tried = [(table.fit(sources, settings), settings) for settings in GRID]
    (_, _, gains), settings = min(tried, key=lambda one: one[0][1])
    gain = {name: gains[source.get("columns", [name])].sum() for name, source in sources.items()}
    fitted, costs = {}, []
    for key in (lambda s: -gain[s] / sources[s]["cost"], lambda s: -gain[s]):
        order, stages = sorted(sources, key=key)[:MOST_STAGES], []
        for count in range(len(order) + 1):
            if (bought := frozenset(order[:count])) not in fitted:
                fitted[bought] = table.fit(bought, settings)[0]
            stages.append((bought, fitted[bought]))
            costs.append(cascade_costs(table, stages))
    print(min(costs, key=lambda cost: cost[: table.n_dev].mean())[table.n_dev :].mean())


if __name__ == "__main__":
    main(Path(sys.argv[1]))

"""Generated tables of many shapes, with measures as well as categories, for the planner."""

import csv
from pathlib import Path

import numpy as np
import yaml


def write(folder, columns, labels, n_dev, **spec):
    """The first `n_dev` rows are dev, and the others test. NaN is an empty cell."""
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    cells = [np.round(c, 3) if c.dtype.kind == "f" else c for c in [*columns.values(), labels]]
    for split, part in (("dev", slice(n_dev)), ("test", slice(n_dev, None))):
        rows = zip(*(column[part].tolist() for column in cells), strict=True)
        with (folder / f"{split}.csv").open("w", newline="") as file:
            writer = csv.writer(file)
            writer.writerow([*columns, "y"])
            writer.writerows(["" if cell != cell else cell for cell in row] for row in rows)
    head = {"name": "table", "task": "Give the label.", "label": "y"}
    head["data"] = {"dev": "dev.csv", "test": "test.csv"}
    (folder / "table.yaml").write_text(yaml.safe_dump(head | spec, sort_keys=False))
    return folder / "table.yaml"


def priced(columns, rng, scale):
    return {name: {"cost": round(scale * rng.lognormal(0, 0.8), 2)} for name in columns}


def named(codes):
    return np.array([f"label{code}" for code in range(codes.max() + 1)])[codes]


def losses(classes, penalty):
    return {f"label{code}": penalty for code in range(classes)}


def wide(rng, n, sources=30):
    """Three labels, from a sum of weak measures and a few sharp rules; half the sources idle."""
    x = rng.normal(size=(sources, n))
    score = x[: sources // 2].T @ (1.5 * 0.8 ** np.arange(sources // 2)) + rng.logistic(0, 0.5, n)
    y = np.where((x[1] > 1) & (x[3] < 0), 2, score > 0.5)
    columns = {f"x{i}": column for i, column in enumerate(x)}
    return columns, named(y), {"sources": priced(columns, rng, 2), "loss": losses(3, 200)}


def many_classes(rng, n, labels=10, sources=12):
    y, centres = rng.integers(labels, size=n), rng.normal(0, 1.3, (sources, labels))
    columns = {f"x{i}": centre[y] + rng.normal(size=n) for i, centre in enumerate(centres)}
    return columns, named(y), {"sources": priced(columns, rng, 2), "loss": losses(labels, 100)}


def weak_signs(rng, n):
    y = rng.integers(2, size=n)
    columns = {f"x{i}": 1.2 * 0.88**i * y + rng.normal(size=n) for i in range(10)}
    return columns, named(y), {"sources": priced(columns, rng, 1), "loss": losses(2, 100)}


def categories(rng, n):
    """Categories of up to 25 values, some of which matter only together."""
    codes = [rng.integers(size, size=n) for size in (3, 4, 6, 8, 12, 25, 5, 5)]
    effects = [rng.normal(0, 1.2, 25)[column] for column in codes[:6]]
    score = sum(effects[2:]) + rng.normal(0, 2, (3, 4))[codes[0], codes[1]]
    y = (score - np.median(score) + rng.logistic(0, 0.5, n) > 0).astype(int)
    columns = {f"x{i}": np.char.add("v", column.astype(str)) for i, column in enumerate(codes)}
    return columns, named(y), {"sources": priced(columns, rng, 2), "loss": losses(2, 100)}


def missing_cells(rng, n):
    """A third of the cells are empty, and one source is silent more often for one label."""
    y = rng.integers(2, size=n)
    columns = {f"x{i}": 1.8 * 0.85**i * y + rng.normal(size=n) for i in range(8)}
    for i, column in enumerate(columns.values()):
        column[rng.random(n) < (0.15 + 0.4 * y if i == 7 else 0.33)] = np.nan
    return columns, named(y), {"sources": priced(columns, rng, 1.5), "loss": losses(2, 100)}


def stakes_and_fallback(rng, n):
    """Long-tailed stakes, group fees, uneven penalties, and a person to refer to."""
    y = (rng.random(n) < 0.2).astype(int)
    columns = {f"x{i}": (0.8 + 0.3 * i) * y + rng.normal(size=n) for i in range(7)}
    sources = {name: {"cost": round(0.4 * 1.8**i, 2)} for i, name in enumerate(columns)}
    for name in ("x1", "x2", "x3"):
        sources[name]["group"] = "bureau"
    spec = {"sources": sources, "groups": {"bureau": 3}, "stake": "amount", "fallback": "refer"}
    spec["loss"] = {"label0": 1.0, "label1": 0.3, "refer": 0.1}
    return columns | {"amount": rng.lognormal(5, 1.2, n)}, named(y), spec


def clusters(rng, n):
    """Each customer has one label and a telltale measure that says nothing of new customers."""
    owner = np.arange(n) // 10
    y = rng.integers(2, size=owner[-1] + 1)[owner]
    columns = {f"x{i}": 1.4 * 0.7**i * y + rng.normal(size=n) for i in range(4)}
    columns |= {f"habit{i}": rng.normal(size=owner[-1] + 1)[owner] for i in range(3)}
    spec = {"sources": priced(columns, rng, 2), "loss": losses(2, 100), "cluster": "customer"}
    return columns | {"customer": owner}, named(y), spec


def rare_labels(rng, n):
    y = rng.choice(3, n, p=[0.965, 0.025, 0.01])
    columns = {"screen": 2.5 * (y > 0), "first": 4.0 * (y == 1), "second": 4.0 * (y == 2)}
    columns |= {f"idle{i}": 0 for i in range(5)}
    columns = {name: shift + rng.normal(size=n) for name, shift in columns.items()}
    sources = {name: {"cost": 25 if name in ("first", "second") else 2} for name in columns}
    return columns, named(y), {"sources": sources, "loss": losses(3, 300) | {"label0": 2000}}


def thresholds(rng, n):
    """Nested rules on skewed measures, with a little noise in the label."""
    x = rng.lognormal(size=(10, n))
    y = np.where(x[0] > 1.2, x[1] / x[2] > 1.5, 2 * ((x[3] > 0.7) & (x[4] < 2)))
    y = np.where(rng.random(n) < 0.02, rng.integers(3, size=n), y)
    columns = {f"x{i}": column for i, column in enumerate(x)}
    return columns, named(y), {"sources": priced(columns, rng, 4), "loss": losses(3, 200)}


TABLES = [
    wide, many_classes, categories, missing_cells, stakes_and_fallback, clusters, rare_labels,
    thresholds,
]  # fmt: skip


def generate(shape, folder, n_dev, n_test, seed=0):
    columns, labels, spec = shape(np.random.default_rng(seed), n_dev + n_test)
    return write(folder, columns, labels, n_dev, **spec)

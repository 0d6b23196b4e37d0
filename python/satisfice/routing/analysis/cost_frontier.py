"""The frontier of a cheap and a strong model, from recorded outcomes. Nothing is called.

The measures are those of RouteLLM (Ong and others, arXiv:2406.18665), with exact areas.
"""

from __future__ import annotations

import math
import os

import numpy as np

from satisfice.inputs.errors import InputError, quote
from satisfice.inputs.tables import read_table
from satisfice.inputs.tables.spelling import name_key, value_key
from satisfice.inputs.tables.table import Table
from satisfice.inputs.validation import amount
from satisfice.routing.analysis.figures import Clusters, Figures, Flags, Floats
from satisfice.routing.analysis.thresholds import Ranking, cheapest_threshold, edge_over_random
from satisfice.routing.reports.cost_frontier import frontier_document
from satisfice.routing.reports.notebook import Shown
from satisfice.stats import paired_bootstrap

MAX_CURVE_POINTS = 2001

_RIGHT = ("true", "1", "yes", "y", "t", "right", "correct", "pass")
_WRONG = ("false", "0", "no", "n", "f", "wrong", "incorrect", "fail")


def frontier(
    table: str | os.PathLike[str],
    *,
    cheap: str,
    strong: str,
    score: str | None = None,
    cheap_cost: float | None = None,
    strong_cost: float | None = None,
    penalty: float | None = None,
    cluster: str | None = None,
) -> Figures:
    r"""What routing between a cheap and a strong model could gain, from recorded outcomes.

    Nothing is called.

    Args:
        table: A table file with a row for each item.
        cheap: The column that says whether the cheap model was right.
        strong: The same for the strong model.
        score: The column of your router's score; higher means escalate.
        cheap_cost: The cost of an item that the cheap model answers. Give both costs or neither.
        strong_cost: The cost of an escalated item, which in a cascade includes the cheap call.
        penalty: The cost of a wrong answer.
        cluster: A column whose equal values mark rows that stand or fall together.

    Returns:
        A dict with both accuracies, their `gap` and a perfect router's figures under `oracle`.
        With a score, `router` has yours, and with costs and a penalty its `cheapest_threshold`,
        whose `verdict` is `helps`, `unclear` or `no_threshold_helps`. The router's `curve` is
        thinned to 2,001 points.

    Example:
        >>> with open("outcomes.csv", "w") as file:
        ...     print("small,large,doubt", *["yes,yes,0.1", "no,yes,0.9"] * 20, sep="\n", file=file)
        >>> found = frontier("outcomes.csv", cheap="small", strong="large", score="doubt",
        ...                  cheap_cost=0.001, strong_cost=0.01, penalty=0.05)
        >>> found["cheap_accuracy"], found["router"]["cheapest_threshold"]["threshold"]
        (0.5, 0.9)
    """
    prices = _prices(cheap_cost, strong_cost)
    penalty = None if penalty is None else amount(penalty, "penalty")
    if name_key(cheap) == name_key(strong):
        raise InputError(f"cheap and strong both name {quote(cheap)}. Give each model's column.")
    wanted = dict.fromkeys(name for name in (cheap, strong, score, cluster) if name is not None)
    read = read_table(os.fspath(table), list(wanted))
    right = _outcomes(read, cheap), _outcomes(read, strong)
    if cluster and read.texts(cluster).values == [""]:
        raise InputError(f"{read.source}: {cluster} is empty. Fill it in, or drop --cluster.")
    sample = Clusters.of(read.texts(cluster).unified().tolist() if cluster else [])
    found = {"cheap": cheap, "strong": strong, **_two_models(sample, *right)}
    if prices:
        found["costs"] = _costs(found, prices, penalty)
    if score is not None:
        scores = read.numbers(score)
        if (missing := np.isnan(scores)).any():
            raise read.error(int(missing.argmax()), f"{score} is missing. Fill it in.")
        found["router"] = {
            **_curve(scores, *right),
            **edge_over_random(sample, scores, *right),
            "cheapest_threshold": None
            if prices is None or penalty is None
            else cheapest_threshold(sample, scores, right, prices, penalty),
        }
    return Shown({**found, "notes": list(read.notes)}, frontier_document)


def _prices(cheap: float | None, strong: float | None) -> tuple[float, float] | None:
    if cheap is None and strong is None:
        return None
    if cheap is None or strong is None:
        raise InputError("Give both --cheap-cost and --strong-cost, or neither.")
    return amount(cheap, "cheap_cost"), amount(strong, "strong_cost")


def _outcomes(table: Table, name: str) -> Flags:
    column = table.filled(name)
    if (row := column.first_row(lambda text: value_key(text) not in _RIGHT + _WRONG)) is not None:
        problem = f"{name} is {quote(column[row])}. Write true or false: was this model right?"
        raise table.error(row, problem)
    return np.array([value_key(text) in _RIGHT for text in column.values])[column.codes]


def _two_models(sample: Clusters, cheap: Flags, strong: Flags) -> Figures:
    gain = strong.astype(float) - cheap
    gap = paired_bootstrap(strong, cheap, bounds=(-1, 1), clusters=sample.clusters)
    counts = {
        "both_right": int((cheap & strong).sum()),
        "only_cheap": int((cheap & ~strong).sum()),
        "only_strong": int((strong & ~cheap).sum()),
        "neither": int((~cheap & ~strong).sum()),
    }
    n, differing = len(gain), counts["only_strong"] + counts["only_cheap"]
    mean = (counts["only_strong"] - counts["only_cheap"]) / n
    error = math.sqrt(max(differing - n * mean**2, 0) / (n * (n - 1))) if n > 1 else None
    return {
        "n": n,
        **sample.rate("cheap_accuracy", cheap),
        **sample.rate("strong_accuracy", strong),
        "counts": counts,
        "gap": {
            "mean_diff": mean,
            "ci95": list(gap.ci),
            "safe_ci95": list(gap.safe_ci),
            "standard_error": error if sample.clusters is None else float(gap.distribution.std()),
        },
        "oracle": {
            **sample.rate("accuracy", cheap | strong),
            **sample.rate("strong_share", strong & ~cheap),
            **_curve(gain, cheap, strong, thresholds=False),
        },
    }


def _costs(found: Figures, prices: tuple[float, float], penalty: float | None) -> Figures:
    """What an item costs with no router and with a perfect one, mistakes included."""
    gap, extra = found["gap"]["mean_diff"], prices[1] - prices[0]
    costs: Figures = {
        "cheap_cost": prices[0],
        "strong_cost": prices[1],
        "penalty": penalty,
        "break_even_penalty": extra / gap if gap > 0 and extra > 0 else None,
    }
    if penalty is not None:
        wrong = {
            "both_right": (0, 0),
            "only_cheap": (0, 1),
            "only_strong": (1, 0),
            "neither": (1, 1),
        }
        least = sum(
            found["counts"][kind] * min(prices[0] + penalty * a, prices[1] + penalty * b)
            for kind, (a, b) in wrong.items()
        )
        costs["always_cheap"] = prices[0] + penalty * (1 - found["cheap_accuracy"])
        costs["always_strong"] = prices[1] + penalty * (1 - found["strong_accuracy"])
        costs["oracle"] = least / found["n"]
    return costs


def _curve(score: Floats, cheap: Flags, strong: Flags, *, thresholds: bool = True) -> Figures:
    """Between two thresholds the curve is straight, as if tied items were escalated at random.

    Where the strong model is no better there is no gap to recover, and its measures are null.
    """
    ranking, n = Ranking.of(score), len(score)
    share = ranking.running(np.ones(n)) / n
    gained = ranking.running(strong) - ranking.running(cheap)
    pgr = gained / gained[-1] if gained[-1] > 0 else None
    accuracy = (int(cheap.sum()) + gained) / n
    shown = np.linspace(0, len(share) - 1, min(len(share), MAX_CURVE_POINTS)).round().astype(int)
    return {
        "cpt50": None if pgr is None else _share_reaching(0.5, share, pgr),
        "cpt80": None if pgr is None else _share_reaching(0.8, share, pgr),
        "apgr": None if pgr is None else float(np.trapezoid(pgr, share)),
        "curve": [
            {
                **(
                    {"threshold": float(ranking.scores[i - 1]) if i else None} if thresholds else {}
                ),
                "strong_share": float(share[i]),
                "accuracy": float(accuracy[i]),
                "pgr": None if pgr is None else float(pgr[i]),
            }
            for i in shown.tolist()
        ],
    }


def _share_reaching(level: float, share: Floats, pgr: Floats) -> float:
    first = int(np.argmax(pgr >= level))
    return float(np.interp(level, pgr[first - 1 : first + 1], share[first - 1 : first + 1]))

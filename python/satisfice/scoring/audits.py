"""Audited cases: what would be known without them, and how many more would settle a verdict."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from satisfice.render.formats import about, count, listing, percent
from satisfice.scoring.bounds import UNKNOWN, KindBounds
from satisfice.scoring.pricing import Floats, path_prices, split_paths
from satisfice.scoring.scores import Scores
from satisfice.stats._association import chance_of, crossed, independence
from satisfice.stats._comparison import UNCLEAR, Comparison, Differences, verdict_level
from satisfice.stats._estimators import FEWEST_AUDITED
from satisfice.stats._planning import audits_needed

_SLIGHT = 0.03
"""A decision whose cases hold less of the open range than this is not worth auditing."""
_SURPRISING = 0.001
AUDIT_NOTE = (
    "To audit a case, pick it at random, run every check on it and find out its answer; then mark "
    "it in an audit column. Sizes and costs are rough, since the truth may lie anywhere in a range."
)


def without_audit(scores: Scores, bounds: KindBounds) -> KindBounds:
    """The bounds as they would stand for a case that was not audited, whether or not it was."""
    kinds = scores.block.kinds
    assert kinds.audited is not None and kinds.today is not None
    today = kinds.today.codes
    # An audited row cannot say whether its answer would have come anyway, unless all do.
    unanswered = (bounds.truth == UNKNOWN) & (scores.tally.count > 0)
    hidden = np.isin(today, today[unanswered])
    beyond = _beyond_today(scores) | (bounds.chosen == UNKNOWN)
    most = scores.worst_case - scores.worst_mistake if bounds.staked else 0.0
    return replace(
        bounds,
        least_spend=np.where(beyond, 0.0, bounds.least_spend),
        most_spend=np.where(beyond, most, bounds.most_spend),
        chosen=np.where(beyond, UNKNOWN, bounds.chosen),
        truth=np.where(hidden, UNKNOWN, bounds.truth),
    )


def _beyond_today(scores: Scores) -> NDArray[np.bool_]:
    """The kinds that used a check which today's policy did not buy, and which some case lacks."""
    kinds = scores.block.kinds
    own = split_paths(kinds.path)
    lacking = {
        own[code][-1] for code in np.unique(kinds.path.codes[scores.costs.chosen < 0]) if own[code]
    }
    bought = [[]] if kinds.today_path is None else split_paths(kinds.today_path)
    codes = kinds.path.codes.astype(np.int64) * len(bought)
    pairs, inverse = np.unique(
        codes if kinds.today_path is None else codes + kinds.today_path.codes, return_inverse=True
    )
    paths = (divmod(pair, len(bought)) for pair in pairs.tolist())
    return np.array([bool(lacking.intersection(own[a]) - set(bought[b])) for a, b in paths])[
        inverse
    ]


def is_blocked(found: Comparison) -> bool:
    """Whether it is the open cases, more than chance, that keep the verdict unclear."""
    if found.verdict != UNCLEAR or not found.ends or not found.verdict_interval:
        return False
    (low, high), (lowest, highest) = found.ends, found.verdict_interval
    return low < high and (low <= 0 <= high or 2 * (high - low) > highest - lowest)


def audit_to_settle(
    scores: Scores, given: Differences, decided: Floats, found: Comparison, among: int, base: int
) -> dict[str, Any] | None:
    """How many cases to audit, of which decisions, and about what that would cost.

    `decided` is each row's label at the time, by its place among the labels, plus one.
    """
    assert found.ends
    strata, is_open = decided.astype(np.intp), given.ends[0] < given.ends[1]
    counts = np.ones(len(strata)) if given.counts is None else given.counts
    widths = np.bincount(strata, given.mass * (given.ends[1] - given.ends[0]))
    chosen = np.flatnonzero(widths > _SLIGHT * widths.sum())
    cases, still_open = (np.bincount(strata, n)[chosen] for n in (counts, counts * is_open))
    if not still_open.sum():
        return None
    wanted = max(audits_needed(*found.ends, verdict_level(among)), 2 * FEWEST_AUDITED)
    audited = np.ceil(cases * min(wanted / still_open.sum(), 1))
    total = min(int(about(audited.sum()).replace(",", "")), int(cases.sum()))
    prices = [_price_of_audit(scores, int(stratum) - 1, base) for stratum in chosen]
    labels = scores.terms.cost_model.labels
    return {
        "cases": total,
        "decided": [labels[stratum - 1] for stratum in chosen if stratum],
        "of_cases": int(cases.sum()),
        "cost": total * float(np.average(prices, weights=audited)),
    }


def decided_at_the_time(scores: Scores) -> NDArray[np.int64]:
    """For each kind, today's label. Without one, its own choice if its answer is unknown."""
    today, costs = scores.block.kinds.today, scores.costs
    if today is not None:
        return today.index_in(scores.terms.cost_model.labels)
    return costs.chosen if any(scores.unanswered) else np.full(len(costs.chosen), UNKNOWN)


def _price_of_audit(scores: Scores, label: int, base: int) -> float:
    """The checks that were not run, and the risk of giving the label that reveals the answer."""
    kinds, cost_model, tally = scores.block.kinds, scores.terms.cost_model, scores.tally
    cases, decided = tally.weight * (scores.arm_of == base), decided_at_the_time(scores)
    own, paid = cases * (decided == label), scores.costs.checks
    if kinds.today_path is not None:
        paid = path_prices(split_paths(kinds.today_path), cost_model)[kinds.today_path.codes]
    elif any(scores.undecided):
        paid = np.zeros(len(paid))
    if not own.any():
        return cost_model.price_of_all()
    checks = max(cost_model.price_of_all() - float(np.average(paid, weights=own)), 0.0)
    answered = np.bincount(decided + 1, cases * (scores.costs.truth >= 0))
    shares = answered / np.maximum(np.bincount(decided + 1, cases), 1e-300)
    if label < 0 or shares[label + 1] > 0.5 or shares[1:].max() < 0.5:
        return checks
    loss = scores.bounds.loss[:, scores.bounds.answers]
    risks = loss[int(shares[1:].argmax())] - loss[label]
    stake = math.fsum((tally.staked * (own > 0)).tolist()) / own.sum()
    return checks + max(float(stake * (risks.min() + risks.max()) / 2), 0.0)


def audit_text(audit: Mapping[str, Any]) -> str:
    """For example: audit 1,400 of the 1,750 cases decided as decline, for about 31,000."""
    which = f" decided as {listing(audit['decided'], 4, 'or')}" if audit["decided"] else ""
    some = f"{count(audit['cases'])} of the {count(audit['of_cases'], 'case')}{which}"
    some = (
        f"{count(audit['cases'], 'case')}{which}" if audit["cases"] == audit["of_cases"] else some
    )
    price = f", for about {about(audit['cost'])}" if audit["cost"] else ""
    return f"audit {some}{price}"


def audit_notes(scores: Scores) -> tuple[list[str], list[str]]:
    """Warnings about the audit, and caveats."""
    kinds, own = scores.block.kinds, scores.used[scores.arm_of[scores.used] == 0]
    if kinds.audited is None or kinds.today is None or not kinds.audited[own].any():
        return [], []
    if doubt := scores.terms.audit_doubt:
        return [
            f"The audited cases do not look like the others: {doubt}. So they speak only for "
            "themselves, and open cases stay open. Pick the cases of an audit at random."
        ], []
    table = crossed(kinds.audited[own], kinds.today.codes[own], scores.tally.weight[own])
    used = (
        f"The {count(table[1].sum(), 'audited case')} speak for open cases that were decided "
        f"alike, wherever at least {FEWEST_AUDITED} of them bear on a comparison. That holds "
        "only if they were picked at random."
    )
    if chance_of(*independence(table)) > _SURPRISING:
        return [], [used]
    rates = [
        f"{percent(audited / (audited + others))} of those decided as {label}"
        for label, others, audited in zip(kinds.today.values, *table, strict=False)
        if audited + others
    ]
    return [], [
        used,
        f"Audited cases do not look like the others in their decisions: the audit took "
        f"{listing(sorted(rates))}.",
    ]

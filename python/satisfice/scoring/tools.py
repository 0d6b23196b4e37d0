"""How agents used their tools, and which tools a cheaper arm does without."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np

from satisfice.ledger.cost_model import CostModel
from satisfice.ledger.outcome import NO_DECISION, OWN_LABEL
from satisfice.scoring.findings import Findings
from satisfice.scoring.pricing import split_paths
from satisfice.scoring.scores import Scores

Row = dict[str, Any]

_RARELY = 0.1
"""An arm does without a tool if it calls it at most this often, beside the arm that does most."""


def tool_rows(
    scores: Scores, names: Sequence[str], base: int, found: Findings, plans: Collection[str]
) -> list[Row]:
    """A row for each arm and each tool that it called. Empty in a batch with no agent."""
    others = [arm for arm, name in enumerate(names) if name not in (*plans, "planned")]
    if not scores.n_cases or not _has_agent(scores, others):
        return []
    by_tool: dict[str, dict[int, Row]] = defaultdict(dict)
    for arm, tool, use in _uses(scores):
        by_tool[tool][arm] = {"strategy": names[arm], "tool": tool, **use, "not_needed_by": None}
    if scores.measured and any(comparison.n_cases for comparison in found.costs.values()):
        for rows in by_tool.values():
            for arm, rival in _wasters(rows, scores, base, found):
                rows[arm]["not_needed_by"] = names[rival]
    return [
        by_tool[tool][arm]
        for arm in range(scores.n_arms)
        for tool in sorted(by_tool)
        if arm in by_tool[tool]
    ]


def _has_agent(scores: Scores, arms: Sequence[int]) -> bool:
    """Only an agent calls a tool again, or, of `arms` that are no plans, gives its own label."""
    kinds = scores.block.kinds
    gives = [kinds.stop_reason.where(reason) for reason in (OWN_LABEL, NO_DECISION)]
    if np.isin(scores.arm_of[gives[0] | gives[1]], arms).any():
        return True
    return any(len(set(path)) < len(path) for path in split_paths(kinds.path))


def _uses(scores: Scores) -> Iterator[tuple[int, str, Row]]:
    kinds, cost_model = scores.block.kinds, scores.terms.cost_model
    weight = scores.tally.weight * (1 if scores.weights is None else scores.weights)
    # Otherwise a sum of fractions would follow the order of storage.
    used = scores.used[np.argsort(weight[scores.used])]
    paths, arm_of = split_paths(kinds.path), scores.arm_of[used].astype(np.intp)
    cells, cell = np.unique(arm_of * len(paths) + kinds.path.codes[used], return_inverse=True)
    whole = np.maximum(np.bincount(arm_of, weight[used]), 1e-300).tolist()
    is_stated = ~np.isnan(kinds.check_cost)
    sums = (np.bincount(cell, by[used]).tolist() for by in (scores.tally.count, weight, is_stated))
    terms: dict[tuple[int, str], list[tuple[float, ...]]] = defaultdict(list)
    for code, runs, mass, stated in zip(cells.tolist(), *sums, strict=True):
        arm, path = divmod(code, len(paths))
        share, paid = mass / whole[arm], _paid(paths[path], cost_model)
        for tool, calls in Counter(paths[path]).items():
            cost = math.nan if stated else paid[tool]
            terms[arm, tool].append((runs * calls, runs, share, runs * cost, share * cost))
    for (arm, tool), parts in terms.items():
        all_calls, runs, share, cost, mean_cost = map(math.fsum, zip(*parts, strict=True))
        use = {"calls": int(all_calls), "repeats": int(all_calls - runs), "share": min(share, 1.0)}
        costs = {"cost": cost, "mean_cost": mean_cost}
        yield arm, tool, use | (dict.fromkeys(costs) if math.isnan(cost) else costs)


def _paid(path: Sequence[str], cost_model: CostModel) -> dict[str, float]:
    """By tool. A group's fee falls to the first of its tools to be called."""
    paid: dict[str, float] = {}
    for tool in path:
        price = cost_model.next_price(tool, paid) if tool in cost_model.prices else math.nan
        paid[tool] = paid.get(tool, 0.0) + price
    return paid


def _wasters(
    rows: dict[int, Row], scores: Scores, base: int, found: Findings
) -> list[tuple[int, int]]:
    """Each arm that pays for one tool in vain, and the arm that shows it.

    That arm must be cheaper than all that use the tool, since one of them may use it well.
    """
    most = max(row["share"] for row in rows.values())
    sound = [arm for arm in range(scores.n_arms) if scores.runs[arm] and not scores.is_failing(arm)]
    users = [arm for arm in sound if arm in rows and rows[arm]["share"] > _RARELY * most]

    def is_cheaper(rival: int, arm: int) -> bool:
        if arm == base and (ends := found.costs[rival].mean_diff_range):
            return ends[1] < 0
        return scores.total_cost(rival)[1] < scores.total_cost(arm)[0]

    def errs_no_more(rival: int, arm: int) -> bool:
        if arm == base and (ends := found.errors[rival].mean_diff_range):
            return ends[1] <= 0
        return bool(found.rows[rival]["known_accuracy"] >= found.rows[arm]["max_accuracy"] - 1e-12)

    rivals = [
        rival
        for rival in sorted(set(sound).difference(users), key=lambda arm: scores.total_cost(arm)[1])
        if not (scores.undecided[rival] or scores.broken(rival))
        and all(is_cheaper(rival, arm) for arm in users)
    ]
    shown = {arm: [rival for rival in rivals if errs_no_more(rival, arm)] for arm in users}
    return [(arm, by[0]) for arm, by in shown.items() if by and rows[arm]["cost"] != 0]

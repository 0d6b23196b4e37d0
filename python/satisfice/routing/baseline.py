"""A run against its baseline: what changed, how sure that is, and whether it is allowed."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from satisfice.inputs.errors import InputError, not_one_of
from satisfice.inputs.validation import amount
from satisfice.render.formats import count
from satisfice.routing.analysis import soundness
from satisfice.routing.analysis.figures import Clusters, Figures, Flags
from satisfice.routing.analysis.golden_hashes import golden_hash_problem
from satisfice.routing.metrics import ItemColumns
from satisfice.routing.scorers import exact

__all__ = ["compare", "validate_run"]

PASS, FAILED, NOT_MEASURED = 0, 1, 3
COST = "cost_per_correct_usd"
FROM_ZERO = "cost_zero_absolute_usd"
DEFAULT_TOLERANCES = {
    "accuracy_attempted": 0.02,
    COST: 0.25,
    "correct_answer_wrong_route_rate": 0.05,
    "routing_accuracy": 0.05,
    "escalation_recall": 0.05,
    "errors": 0.0,
    FROM_ZERO: 0.0,
}
HIGHER_IS_BETTER = ("accuracy_attempted", "routing_accuracy", "escalation_recall")

Tolerances = dict[str, float | None]

_ROUNDING = 1e-9


def validate_tolerances(
    tolerances: Mapping[str, Any] | None, place: str = "tolerances"
) -> Tolerances:
    """The defaults under those given. Null turns a figure's gate off."""
    if not isinstance(tolerances, Mapping | None):
        raise InputError(f'{place}: write an object, like {{"accuracy_attempted": 0.02}}.')
    found: Tolerances = {**DEFAULT_TOLERANCES}
    for name, value in (tolerances or {}).items():
        if name not in found:
            raise InputError(f"{place}: {not_one_of('tolerance', name, found)}")
        limit = found[name] = None if value is None else amount(value, f"{place}: {name}")
        if limit and limit > 1 and name not in (COST, FROM_ZERO, "errors"):
            raise InputError(
                f"{place}: {name} is {limit:g}; it must be a share from 0 to 1, like 0.02."
            )
    return found


def validate_run(run: Mapping[str, Any]) -> list[str]:
    """The reasons why no gate should rest on a run; none if it is whole and finished.

    Args:
        run: What `Harness.run` or `load_run` returned.

    Example:
        >>> from satisfice.routing import Decision, Harness
        >>> run = Harness(lambda text: Decision(text)).run([{"input": "a", "expected": "b"}])
        >>> validate_run(run)
        []
        >>> run["aggregates"]["accuracy_attempted"] = 1.0
        >>> validate_run(run)
        ['its accuracy_attempted does not match its items']
    """
    return [problem] if (problem := soundness.damage(run)) else soundness.unfinished(run)


def compare(
    run: Mapping[str, Any],
    baseline_run: Mapping[str, Any],
    tolerances: Mapping[str, Any] | None = None,
) -> Figures:
    """Compares a run with its baseline, item by item, and says whether it has regressed.

    Args:
        run: The new run.
        baseline_run: An earlier one, with the same golden set, scorer, route roles and cost basis.
        tolerances: How far a figure may worsen, or None to turn its gate off. The defaults are
            0.02 for `accuracy_attempted`; 0.05 for `routing_accuracy`, `escalation_recall` and
            `correct_answer_wrong_route_rate`; a share of 0.25 for `cost_per_correct_usd`; and 0
            for `errors` and for `cost_zero_absolute_usd`, the rise from a cost of nothing.

    Returns:
        A dict whose `exit_code` is 0 for a pass, 1 for `regressions`, and 3 for `issues` that
        stop the comparison. `deltas` has each figure's change and its interval.

    Example:
        >>> from satisfice.routing import Decision, Harness
        >>> golden = [{"input": "2+2", "expected": 4}]
        >>> before = Harness(lambda _: Decision(4, cost_usd=0.01)).run(golden)
        >>> now = Harness(lambda _: Decision(4, cost_usd=0.02)).run(golden)
        >>> compare(now, before)["regressions"]
        ['cost_per_correct_usd']
        >>> compare(now, before, {"cost_per_correct_usd": 1.5})["exit_code"]
        0
    """
    allowed = validate_tolerances(tolerances)
    sides = (("this run", run), ("the baseline", baseline_run))
    issues = [f"{name}: {problem}" for name, side in sides for problem in validate_run(side)]
    deltas: dict[str, Figures] = {}
    if not issues:
        issues = soundness.differences(run["manifest"], baseline_run["manifest"])
        rows = soundness.pair(soundness.keyed(run), baseline_run)
        if isinstance(rows, str):
            issues.append(rows)
        elif doubt := golden_hash_problem(run, baseline_run):
            issues.append(doubt)
        elif not issues:
            deltas = _deltas(run, baseline_run, rows, allowed)
            issues = [f"{name}: {why}" for name, side in sides if (why := cost_gap(side, allowed))]
    regressions = [name for name, change in deltas.items() if change.get("regression")]
    code = NOT_MEASURED if issues else FAILED if regressions else PASS
    manifest = baseline_run.get("manifest") if isinstance(baseline_run, Mapping) else None
    manifest = manifest if isinstance(manifest, Mapping) else {}
    return {
        "path": None,
        "baseline_run_id": manifest.get("run_id"),
        "baseline_started_at": manifest.get("started_at"),
        "tolerances": allowed,
        "deltas": deltas,
        "regressions": regressions,
        "issues": issues,
        "status": {PASS: "pass", FAILED: "regression", NOT_MEASURED: "invalid"}[code],
        "exit_code": code,
    }


def cost_gap(run: Mapping[str, Any], allowed: Tolerances) -> str | None:
    """Why the run has no cost per correct decision, where a gate needs one."""
    if allowed[COST] is None or soundness.recorded_figure(run, COST) is not None:
        return None
    unknown = sum(item["cost_usd"] is None for item in run["items"])
    cause = f"the cost of {count(unknown, 'item')} is unknown" if unknown else "no item is correct"
    return f'{cause}, so {COST} cannot be compared (the tolerance "{COST}": null leaves it out)'


def _deltas(
    run: Mapping[str, Any], baseline: Mapping[str, Any], rows: Sequence[int], allowed: Tolerances
) -> dict[str, Figures]:
    now, before = ItemColumns(run["items"]), ItemColumns([baseline["items"][row] for row in rows])
    everyone = np.ones(len(rows), np.bool_)
    parts = [
        {**soundness.by_item(run, side), "errors": (side.failed, everyone)}
        for side in (now, before)
    ]
    found = {}
    for name in soundness.PLACES:
        value, earlier = (soundness.recorded_figure(side, name) for side in (run, baseline))
        if value is None or earlier is None:
            continue
        delta = 0 if math.isclose(value, earlier, rel_tol=_ROUNDING) else value - earlier
        change = found[name] = {"before": earlier, "now": value, "delta": delta}
        (top, among), (old_top, old_among) = parts[0][name], parts[1][name]
        if name == COST:
            change["ci95"] = _ratio_change(now.sample, (top, among), (old_top, old_among))
        else:
            _, ends = now.sample.among(among).difference("", top[among], old_top[among]).values()
            change["ci95"] = [end * (len(rows) if name == "errors" else 1) for end in ends]
            up, down = _ids(now, top & ~old_top), _ids(now, old_top & ~top)
            better, worse = (up, down) if name in HIGHER_IS_BETTER else (down, up)
            change["flipped"] = {"worse": worse, "better": better}
        if _is_regression(name, earlier, value, allowed):
            change["regression"] = True
    if by_the_scorer := _scored_differently(now, before):
        found["accuracy_attempted"]["scored_differently"] = by_the_scorer
    return found


def _scored_differently(now: ItemColumns, before: ItemColumns) -> list[str]:
    """The items whose verdict flipped although their answer is the same."""
    flipped = (now.correct != before.correct) & ~now.failed & ~before.failed
    pairs = ((now.items[row], before.items[row]) for row in np.flatnonzero(flipped).tolist())
    return [
        item["id"]
        for item, old in pairs
        if "answer" in item and "answer" in old and exact(item["answer"], old["answer"])
    ]


def _ids(columns: ItemColumns, rows: Flags) -> list[str]:
    return [columns.items[row]["id"] for row in np.flatnonzero(rows).tolist()]


def _ratio_change(sample: Clusters, *sides: tuple[Any, Flags]) -> list[float]:
    """Each ratio is made a mean of items (the delta method), so that the two can be paired."""
    ratios = [float(cost.sum() / hits.sum()) for cost, hits in sides]
    pulls = [
        r + (cost - r * hits) / hits.mean() for r, (cost, hits) in zip(ratios, sides, strict=True)
    ]
    one_flip = max(float(r / hits.mean()) for r, (_, hits) in zip(ratios, sides, strict=True))
    ends: list[float] = sample.difference("change", pulls[0], pulls[1], one_flip)["change_ci95"]
    return [max(ends[0], -ratios[1]), ends[1]]


def _is_regression(name: str, before: float, now: float, allowed: Tolerances) -> bool:
    if (tolerance := allowed[name]) is None:
        return False
    if name == COST:
        most = before * (1 + tolerance) if before else allowed[FROM_ZERO]
        return most is not None and now > most * (1 + _ROUNDING)
    return (before - now if name in HIGHER_IS_BETTER else now - before) > tolerance + _ROUNDING

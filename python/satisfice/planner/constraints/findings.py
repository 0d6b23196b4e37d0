"""What is reported of the constraints on a plan."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from satisfice.inputs.errors import ConstraintClash
from satisfice.ledger.constraints import MISS_RATE, SOURCE_SHARE, Constraint
from satisfice.planner.constraints.fit import ConstrainedFit
from satisfice.planner.fitting import Fit
from satisfice.planner.training_set import TrainingSet
from satisfice.render.formats import count, listing
from satisfice.scoring.constraints import Share
from satisfice.scoring.wording.constraints import limit_text

_CASES_TO_TELL = 3.0
"""With no miss in `n` cases, the true rate may still be this over `n`: the rule of three."""


def clash_in(fit: Fit) -> list[Constraint]:
    return fit.solution.clash if isinstance(fit, ConstrainedFit) else []


def shadow_prices(fit: Fit, training: TrainingSet) -> dict[Constraint, float]:
    """Raises `ConstraintClash` if its plan does not meet the constraints."""
    if clash := clash_in(fit):
        raise ConstraintClash(clash_text(clash, training), [each._asdict() for each in clash])
    return fit.solution.shadow_prices if isinstance(fit, ConstrainedFit) else {}


def clash_text(clash: Sequence[Constraint], training: TrainingSet) -> str:
    named = listing([f"{each.key} (at most {limit_text(each.limit)})" for each in clash], 50)
    worst = ", and open cases at their worst" if training.examples.has_holes else ""
    return (
        f"No plan was found that meets {named}{' together' * (len(clash) > 1)}, with a margin for "
        f"the luck of the sample{worst}. Raise a limit, or add cases or sources."
    )


def constraint_rows(
    held_out: Sequence[Share], prices: dict[Constraint, float]
) -> list[dict[str, Any]]:
    """`held_out` is the share with open cases at their worst."""
    return [
        share.constraint._asdict()
        | {
            "held_out": share.most,
            "shadow_price": prices.get(share.constraint, 0.0),
            "held_out_range": share.row()["share_range"],
            "broken": share.is_broken,
        }
        for share in held_out
    ]


def constraint_warnings(training: TrainingSet) -> list[str]:
    """Where the cases cannot vouch for a constraint, whatever the plan."""
    examples, notes = training.examples, []
    limited = [each for each in training.scoring.constraints if each.limit < 1]
    seen = np.bincount(examples.answers[examples.answered], minlength=len(examples.classes))
    deserving = dict(zip(examples.classes, seen.tolist(), strict=True))
    for each in limited:
        if (
            each.kind == MISS_RATE
            and each.limit * (n := deserving.get(each.name, 0)) < _CASES_TO_TELL
        ):
            notes.append(
                f"dev has {count(n, 'case')} known to deserve {each.name}, too few to show that "
                f"{each.key} stays within {limit_text(each.limit)}. A plan that misses none of "
                "them may still miss new ones."
            )
    on_labels = [each.key for each in limited if each.kind != SOURCE_SHARE]
    if on_labels and not (training.own_labels or training.rule_table or training.kind == "tree"):
        notes.append(
            f"The decision-maker gives the labels, so no plan can hold it to {listing(on_labels)}. "
            "With --provider learned, the plan gives them."
        )
    return notes

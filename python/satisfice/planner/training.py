"""Past cases as the core learns from them, with holes made harmless.

Nothing here lets an empty cell tell the label. For the model, a check that was not run borrows
another case's record. For a plan, it costs the most that could follow. An answer that was never
found out is as bad as it could be for any departure from today's decision.
"""

from __future__ import annotations

from typing import Literal

import numpy as np
from numpy.typing import NDArray

from satisfice.ledger.outcome import PATH_SEPARATOR
from satisfice.planner.examples import Examples, Floats
from satisfice.planner.rule_table import Rows
from satisfice.planner.training_set import TrainingSet
from satisfice.stats._learning import MAX_CLASSES, FeatureColumn, TrainingCases

Reliance = Literal["nothing", "answers", "everything"]
"""What an audit is relied on for."""

FEWEST_AUDITED = 30
"""Of the cases with one decision, fewer audited ones are too few to learn from in their place."""
_PATTERNS = 4


def weights_relying_on(training: TrainingSet, rows: Rows, reliance: Reliance) -> Floats:
    """Where the audit is relied on, its cases take over the weight of all those decided alike."""
    examples = training.examples
    weights = np.zeros(len(examples))
    weights[rows] = 1.0 if examples.weights is None else examples.weights[rows]
    if reliance == "nothing" or examples.today is None or training.scoring.audit_doubt:
        return weights
    holes = [~examples.answered, *(examples.not_run.values() if reliance == "everything" else ())]
    for decision in np.unique(examples.today.codes[np.any(holes, axis=0) & (weights > 0)]):
        alike = (examples.today.codes == decision) & (weights > 0)
        if (audited := alike & examples.audited).sum() >= FEWEST_AUDITED:
            weights[alike] *= audited[alike] * (weights[alike].sum() / weights[audited].sum())
    return weights


def for_the_model(training: TrainingSet, rows: Rows) -> tuple[TrainingCases, Rows]:
    """The cases, and those of the rows that count."""
    examples, weights = training.examples, weights_relying_on(training, rows, "answers")
    possible = np.isin(examples.classes, training.cost_model.possible_answers())
    weights *= examples.answered | possible[examples.answers]
    rows = rows[weights[rows] > 0] if weights.any() else rows
    values = list(examples.values)
    random = np.random.default_rng(training.seed % 2**64)
    for source in examples.not_run:
        lender = _lenders(examples, source, rows, random)
        for at, feature in enumerate(examples.schema.features):
            values[at] = values[at][lender] if feature.source == source else values[at]
    return _cases(examples, values, examples.answers, len(examples.classes), weights, rows), rows


def for_trees(training: TrainingSet, weights: Floats) -> tuple[TrainingCases, Rows, Floats]:
    """The cases, the rows that count, and the penalty of each label for each class of case."""
    examples, cost_model, rows = training.examples, training.cost_model, np.flatnonzero(weights)
    loss = np.array(cost_model.loss_matrix())[
        :, np.isin(cost_model.labels, cost_model.possible_answers())
    ]
    decided = [cost_model.labels.index(label) for label in examples.classes]
    departures = np.array([(loss - loss[today]).max(axis=1).clip(0) for today in decided])
    penalties, alike = np.unique(
        np.vstack([examples.loss(cost_model).T, departures]), axis=0, return_inverse=True
    )
    classes = alike.ravel()[examples.answers + len(decided) * ~examples.answered]
    # With a class for each pattern of holes, the search finds where the data ends.
    by_pattern = classes * (_PATTERNS + 1) + _patterns(examples, rows)
    used, labels = np.unique(by_pattern, return_inverse=True)
    used //= _PATTERNS + 1
    if len(used) > MAX_CLASSES:
        used, labels = np.unique(classes, return_inverse=True)
    if len(used) > MAX_CLASSES:
        used, labels = alike.ravel()[: len(decided)], examples.answers.astype(np.intp)
    values = list(examples.values)
    for at, feature in enumerate(examples.schema.features):
        if training.kind == "tree" and feature.word is not None:  # SQL cannot split text in words.
            values[at] = np.zeros(len(examples))
    cases = _cases(examples, values, labels.astype(np.uint32), len(used), weights, rows)
    sources = enumerate(examples.schema.sources)
    not_run = [(number, examples.not_run[s]) for number, s in sources if s in examples.not_run]
    return cases._replace(not_run=not_run), rows, penalties[used].T


def _cases(
    examples: Examples, values: list[Floats], labels: NDArray[np.uint32], classes: int,
    weights: Floats, rows: Rows,
) -> TrainingCases:  # fmt: skip
    number = {source: index for index, source in enumerate(examples.schema.sources)}
    columns = [
        FeatureColumn(
            own, number.get(f.source or ""), 0 if f.categories is None else len(f.categories) + 1
        )
        for f, own in zip(examples.schema.features, values, strict=True)
    ]
    varied = weights if weights[rows].min() < weights[rows].max() else None
    return TrainingCases(
        columns, labels, examples.stakes, examples.clusters, classes, len(number), varied, []
    )


def _patterns(examples: Examples, rows: Rows) -> NDArray[np.intp]:
    """For each case, the rank of its set of checks not run among the commonest such sets."""
    key = np.zeros(len(examples), np.intp)
    for flags in examples.not_run.values():
        key = np.unique(2 * key + flags, return_inverse=True)[1]
    counts = np.bincount(key[rows], minlength=key.max() + 1)
    ranks = np.argsort(np.argsort(-counts, kind="stable"))
    return np.where(counts >= 0.02 * len(rows), ranks, _PATTERNS).clip(max=_PATTERNS)[key]


def _lenders(examples: Examples, source: str, rows: Rows, random: np.random.Generator) -> Rows:
    """For each case, whose record of this source it is learned with: its own, if it has one."""
    lender, was_run = np.arange(len(examples)), examples.was_run(source)
    lacking, having = rows[~was_run[rows]], rows[was_run[rows]]
    if paths := examples.today_paths:
        # The audit's own purchases are the records that the others would most have been like.
        bought = np.array([source in path.split(PATH_SEPARATOR) for path in paths.values])
        extra = having[examples.audited[having] & ~bought[paths.codes[having]]]
        having = extra if len(extra) >= FEWEST_AUDITED else having
    if not len(having):
        return lender
    lender[lacking] = random.choice(having, len(lacking))
    for label in range(len(examples.classes)):
        # Each record is lent once within its label. More would have the model learn it by heart.
        ours, theirs = (
            random.permutation(r[examples.answers[r] == label]) for r in (lacking, having)
        )
        lender[ours[: len(theirs)]] = theirs[: len(ours)]
    return lender

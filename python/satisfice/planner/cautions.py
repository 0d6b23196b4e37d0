"""What in the past cases should make a reader doubt what is learned from them."""

from __future__ import annotations

import numpy as np

from satisfice.domains.cases.cells import STAKE
from satisfice.domains.domain import Domain
from satisfice.inputs.errors import quote
from satisfice.planner.examples import Examples
from satisfice.render.formats import count
from satisfice.stats._leaks import tells_the_answer

FEW_CASES = 100
FEW_CLUSTERS = 20
RARE_LABEL = 5
_MOST_NAMED = 5


def cautions(domain: Domain, examples: Examples, given: int) -> list[str]:
    return [
        *_too_few(examples),
        *_rare_labels(domain, examples),
        *_giveaways(examples),
        *_left_out(domain, examples, given),
    ]


def _too_few(examples: Examples) -> list[str]:
    clusters = int(examples.clusters.max()) + 1
    if len(examples) < FEW_CASES:
        return [
            f"Too few rows: dev has only {count(len(examples), 'case')}. What is learned from "
            f"fewer than {FEW_CASES} is rough."
        ]
    if clusters < FEW_CLUSTERS:
        return [f"Too few clusters: dev has only {clusters}, so what is learned from it is rough."]
    return []


def _rare_labels(domain: Domain, examples: Examples) -> list[str]:
    seen = dict(
        zip(
            examples.classes,
            np.bincount(
                examples.answers[examples.answered], minlength=len(examples.classes)
            ).tolist(),
            strict=True,
        )
    )
    rare = [
        (label, times)
        for label in domain.actions
        if (times := seen.get(label, 0)) < RARE_LABEL and (times or label != domain.fallback)
    ]
    words = {0: "never seen", 1: "seen only once"}
    notes = [
        f"The label {quote(label)} is {words.get(times, f'seen only {times} times')} in dev, "
        "which is too few to learn it from."
        for label, times in rare[:_MOST_NAMED]
    ]
    if more := rare[_MOST_NAMED:]:
        notes.append(f"So are {len(more)} more: {', '.join(label for label, _ in more[:25])}.")
    return notes


def _giveaways(examples: Examples) -> list[str]:
    found = {
        (feature.source, feature.name): None
        for feature, values in zip(examples.schema.features, examples.values, strict=True)
        if (rows := examples.answered & examples.was_run(feature.source)).any()
        and tells_the_answer(
            values[rows], examples.answers[rows], ordered=feature.categories is None
        )
    }
    notes = []
    for source, name in list(found)[:_MOST_NAMED]:
        what = "The stake" if name == STAKE else f"The column {quote(name)}"
        where = f" of {quote(source)}" if source not in (None, name) else ""
        notes.append(
            f"{what}{where} gives the answer away: by itself it tells nearly every label. "
            "If it is filled in only after the decision, leave it out."
        )
    return notes


def _left_out(domain: Domain, examples: Examples, given: int) -> list[str]:
    notes = []
    if given > len(examples):
        notes.append(
            f"Learning used a seeded sample of {len(examples):,} of dev's {given:,} cases."
        )
    if len(domain.sources) > (used := len(examples.schema.sources)):
        notes.append(f"Learning used only the {used} cheapest of {len(domain.sources)} sources.")
    if examples.unread:
        kept = len(examples.schema.features)
        notes.append(f"Learning used only {kept} of {kept + examples.unread:,} fields.")
    return notes

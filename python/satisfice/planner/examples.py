"""Past cases as numbers to learn from. No label has a say in which features are made."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from satisfice.domains.cases.case import Case
from satisfice.domains.cases.cells import STAKE, as_number, is_measure, text_of
from satisfice.domains.cases.columns import CaseColumns, Columnar, read_columns
from satisfice.domains.settings import RunSettings
from satisfice.inputs.errors import InputError, not_one_of, quote
from satisfice.ledger.columns import Coded
from satisfice.ledger.cost_model import CostModel
from satisfice.ledger.prevalence import NEEDS_ANSWERS, label_weights
from satisfice.planner.folds import Folds, make_folds
from satisfice.stats._learning import MAX_CATEGORIES, MAX_CLASSES, MAX_SOURCES
from satisfice.strategies.makers.features import Feature, Schema, key_of, words_of

MAX_ROWS = 200_000
MAX_CASES = 50_000
"""Of more rows of a table, or more cases of another domain, a seeded sample is learned from."""
MAX_FEATURES = 400
MAX_CELLS = 40_000_000
MAX_WORDS = 24

Floats = NDArray[np.float64]


@dataclass(frozen=True, slots=True)
class Examples:
    """Past cases as arrays, to learn from."""

    schema: Schema
    values: Floats
    """A row for each feature, and a column for each case."""
    classes: tuple[str, ...]
    """The labels that are some case's answer."""
    answers: NDArray[np.uint32]
    """Where one was never found out, what was decided at the time stands in for it."""
    stakes: Floats
    clusters: NDArray[np.uint32]
    folds: Folds
    fold_of: NDArray[np.intp]
    positions: NDArray[np.intp]
    """Where each stands among the cases given."""
    unread: int
    """How many features were beyond the limit."""
    weights: Floats | None
    """With the labels' real shares. None if all cases weigh the same."""
    answered: NDArray[np.bool_]
    audited: NDArray[np.bool_]
    today: Coded | None
    today_paths: Coded | None
    times: Floats | None
    not_run: dict[str, NDArray[np.bool_]]
    scenarios: Coded | None = None

    @property
    def has_holes(self) -> bool:
        """Whether some check was not run, or some answer never found out."""
        return bool(self.not_run) or not self.answered.all()

    def was_run(self, source: str | None) -> NDArray[np.bool_]:
        return ~self.not_run.get(source or "", np.zeros(len(self), np.bool_))

    def __len__(self) -> int:
        return len(self.answers)

    def loss(self, cost_model: CostModel) -> Floats:
        """A row for each label that may be given, and a column for each class."""
        return np.array(cost_model.loss_matrix(self.classes))


def read_examples(
    settings: RunSettings, cases: Sequence[Case], times: Sequence[float] | None
) -> Examples:
    """`times` are those of all the cases, if they have any."""
    domain, cost_model, seed = settings.domain, settings.cost_model, settings.cfg.seed
    if not len(cases):
        raise InputError("dev holds no cases, so there is nothing to learn from. Add some.")
    positions = np.arange(len(cases))
    if len(cases) > (most := MAX_ROWS if isinstance(cases, Columnar) else MAX_CASES):
        positions = np.sort(np.random.default_rng(seed % 2**64).permutation(positions)[:most])
    columns = read_columns(domain, cases, positions)
    # By id, so that the order of the cases changes nothing.
    order = np.array(sorted(range(len(positions)), key=columns.ids.__getitem__))
    answered = np.array(list(map(bool, columns.answers)))
    _check_classes(set(columns.answers), cost_model)
    stand_ins = columns.today or columns.answers
    labels = [answer or today for answer, today in zip(columns.answers, stand_ins, strict=True)]
    seen = set(labels)
    classes = tuple(label for label in cost_model.labels if label in seen)
    code = {label: number for number, label in enumerate(classes)}
    answers = np.array([code[answer] for answer in labels], np.uint32)
    folds, fold_of, clusters = make_folds(columns, answers, domain.folds, seed, times)
    cheapest = sorted(domain.source_ids, key=lambda source: cost_model.next_price(source, ()))
    sources = tuple(s for s in domain.source_ids if s in cheapest[:MAX_SOURCES])
    place = {source: number for number, source in enumerate([None, *sources])}
    cells = {key: held for key, held in columns.cells.items() if key[0] in place}
    found = [
        made
        for source, name in sorted(cells, key=lambda key: (place[key[0]], key[1]))
        for made in _features(
            Feature(name, source),
            cells[source, name],
            domain.categorical,
            columns.not_run.get(source or ""),
        )
    ]
    if not any(f.source is None and np.array_equal(v, columns.stakes) for f, v in found):
        found += _features(Feature(STAKE), columns.stakes, frozenset(), None)
    kept = _within_limit(found, min(MAX_FEATURES, MAX_CELLS // len(order)))
    values = np.empty((len(kept), len(order)))
    for row, (_, read) in zip(values, kept, strict=True):
        row[:] = read[order]
    return Examples(
        Schema(tuple(feature for feature, _ in kept), sources),
        values,
        classes,
        answers[order],
        columns.stakes[order],
        clusters[order],
        folds,
        fold_of[order],
        positions[order],
        len(found) - len(kept),
        _weights(settings, columns, order),
        answered[order],
        columns.audited[order],
        Coded.of(columns.today).take(order) if columns.today else None,
        Coded.of(columns.today_paths).take(order) if columns.today else None,
        None if columns.times is None else columns.times[order],
        {source: flags[order] for source, flags in columns.not_run.items() if flags.any()},
        Coded.of(columns.scenarios).take(order) if any(columns.scenarios) else None,
    )


def _weights(settings: RunSettings, columns: CaseColumns, order: NDArray[np.intp]) -> Floats | None:
    weights, answers = columns.weights[order], Coded.of(columns.answers).take(order)
    if prevalence := settings.cfg.prevalence:
        if "" in answers.values:
            raise InputError(NEEDS_ANSWERS)
        seen = dict(zip(answers.values, np.bincount(answers.codes, weights).tolist(), strict=True))
        factors, lacking = label_weights(prevalence, dict(sorted(seen.items())))
        if lacking:
            raise InputError(
                f"prevalence gives a share to {lacking[0]}, which no case of dev has. Add some."
            )
        weights *= np.array([factors.get(label, 0.0) for label in answers.values])[answers.codes]
    return weights if weights.min() < weights.max() else None


def _check_classes(seen: set[str], cost_model: CostModel) -> None:
    for answer in sorted(seen.difference(cost_model.labels, [""])):
        raise InputError(f"dev: {not_one_of('the answer', answer, cost_model.labels)}")
    if len(seen) > MAX_CLASSES:
        raise InputError(
            f"dev has {len(seen):,} different answers, such as {quote(min(seen))}, and at most "
            f"{MAX_CLASSES} can be learned. Merge the rare ones."
        )
    cost_model.require_penalties(sorted(seen), "dev")


def _within_limit(found: list[tuple[Feature, Floats]], most: int) -> list[tuple[Feature, Floats]]:
    """Each source's first features are kept before any source's later ones."""
    turns: Counter[str | None] = Counter()
    ranks = []
    for feature, _ in found:
        ranks.append((feature.word is not None, turns[feature.source]))
        turns[feature.source] += 1
    kept = sorted(range(len(found)), key=ranks.__getitem__)[:most]
    return [found[index] for index in sorted(kept)]


def _features(
    blank: Feature,
    cells: list[Any] | Floats,
    categorical: frozenset[str],
    not_run: NDArray[np.bool_] | None,
) -> Iterator[tuple[Feature, Floats]]:
    """The features that one field gives, with their values. A constant gives none."""
    run = cells if not_run is None else list(compress(cells, ~not_run))
    if isinstance(cells, np.ndarray):
        made = [(blank, cells.clip(-1e100, 1e100))]
    elif blank.name not in categorical and is_measure(cells):
        made = [(blank, np.array([as_number(cell) for cell in cells]))]
    else:
        keep_na = blank.name in categorical and (None in run or "" in run)
        found = _of_text(blank, cells, keep_na)
        made = [(f, np.array([f.read(cell) for cell in cells])) for f in found]
    for feature, values in made:
        present = values[~np.isnan(values)]
        gaps = len(present) < len(run)
        if len(present) and (gaps or present.min() < present.max()):
            whole = feature is blank and bool((present == np.floor(present)).all())
            yield replace(feature, gaps=gaps, least=float(present.min()) if whole else None), values


def _of_text(blank: Feature, cells: list[Any], keep_na: bool) -> list[Feature]:
    """Categories for the values that repeat; for prose and lists, their commoner words too."""
    texts = Counter(text_of(cell) for cell in cells if cell is not None)
    counts: Counter[str] = Counter()
    spelling: dict[str, str] = {}
    for text, count in sorted(texts.items(), key=lambda item: (-item[1], item[0])):
        if (key := key_of(text, keep_na)) is not None:
            counts[key] += count
            spelling.setdefault(key, text[:2000])
    rarest = 1 if len(counts) < 10 else 2
    common = [key for key, count in counts.most_common(MAX_CATEGORIES - 1) if count >= rarest]
    covered = sum(counts[key] for key in common) / max(counts.total(), 1)
    categories = tuple(sorted(spelling[key] for key in common)) if covered > 0.2 else ()
    features = [replace(blank, categories=categories)]
    if covered < 0.9 or len(common) > 20:
        words: Counter[str] = Counter()
        for key, count in counts.items():
            if " " in key:
                words.update(dict.fromkeys(sorted(words_of(key)), count))
        spread = {word: min(count, counts.total() - count) for word, count in words.items()}
        best = sorted(spread, key=lambda word: (-spread[word], word))[:MAX_WORDS]
        features += [replace(blank, word=word) for word in best if spread[word] >= 5]
    return features

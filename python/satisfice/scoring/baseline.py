"""Compares two batches, strategy by strategy and case by case, under one set of prices."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from satisfice.inputs.config import DEFAULT_PRICING
from satisfice.inputs.errors import quote
from satisfice.ledger.block import Block
from satisfice.ledger.cost_model import merged
from satisfice.ledger.info import EvidenceInfo, arm_name
from satisfice.ledger.live import read_answered
from satisfice.ledger.outcome import COMPLETED, OPEN
from satisfice.ledger.store import Batch, Store
from satisfice.providers.prices import load_prices
from satisfice.render.document import Answer, Heading, Paragraph, Part
from satisfice.render.formats import count, listing, money, percent, points
from satisfice.scoring.batch import chosen_strategies, unavailable_strategies
from satisfice.scoring.comparisons import COST, ERROR, Contrast
from satisfice.scoring.pricing import model_costs, price_kinds
from satisfice.scoring.scores import MOST_FAILED, Scores
from satisfice.scoring.terms import Terms, changes, scoring_terms
from satisfice.scoring.wording.savings import by_saving, difference_tables
from satisfice.stats._comparison import BETTER, WORSE, Comparison, Differences, compare

FAILURE = "failure"
_NEW, _OLD = 0, 1


@dataclass(frozen=True, slots=True)
class BaselineComparison:
    baseline: str
    headline: str
    measured: bool
    regression: bool = False
    """Whether any row is `worse`."""
    comparisons: list[dict[str, Any]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def parts(self, as_page: bool = False) -> list[Part]:
        notes = [Paragraph(note, "warning") for note in self.notes]
        has_rows = any(row["n_cases"] for row in self.comparisons)
        tables = [*difference_tables(self.comparisons)] if has_rows else []
        if not as_page:
            return [Paragraph(self.headline, "verdict"), *notes, *tables]
        from satisfice.scoring.wording.figures import saving_figure

        chart = [*saving_figure(by_saving(self.comparisons), "the baseline")]
        action = "No regression is settled" if self.measured else "Nothing can be concluded yet"
        answer = Answer(
            "Hold this change back" if self.regression else action,
            "keep" if self.measured and not self.regression else "wait",
            self.headline,
            chart=chart,
            beside=notes,
        )
        return [answer, *([Heading("Against the baseline"), *tables] if tables else ())]


def compare_batches(
    candidate: tuple[Store, Batch],
    baseline: tuple[Store, Batch],
    overrides: Mapping[str, Any] | None = None,
    strategies: Iterable[str] | None = None,
) -> BaselineComparison:
    """Candidate minus baseline, for each strategy that both ran, on the cases that both hold."""
    info, old_info = (EvidenceInfo.from_dict(batch.info) for _, batch in (candidate, baseline))
    new, old = (read_answered(store, batch) for store, batch in (candidate, baseline))
    terms = scoring_terms(replace(info, tariff=merged(info.tariff, old_info.tariff)), overrides)
    if looked_at := scoring_terms(old_info, None).sequential:
        terms = replace(terms, sequential=(terms.sequential or looked_at).covering(looked_at))
    wanted = chosen_strategies(strategies, info.strategies)
    old_arms = _old_arms(wanted, info, old_info, unavailable_strategies(old, old_info.strategies))
    names, name = sorted(old_arms), baseline[1].id

    twin = _twins(new, old)
    if obstacle := _obstacle(new, old, twin, names):
        blank = [{"strategy": s, **Comparison().row(m)} for s in names for m in (COST, ERROR)]
        return BaselineComparison(name, _unmeasured(name, obstacle), False, comparisons=blank)

    block = _side_by_side(new, old, twin, len(info.strategies))
    terms, notes = _under_one_set(terms, block, info, old_info, candidate[1].id)
    costs = price_kinds(block.kinds, terms.cost_model, terms.model_prices)
    rows, failing, shared, obstacles = [], [], set(), []
    for strategy in names:
        arms = [info.strategies.index(strategy), len(info.strategies) + old_arms[strategy]]
        scores = Scores(block, costs, terms, arms)
        contrast = Contrast(scores, _NEW, _OLD, len(names))
        for metric, found in ((COST, contrast.costs()), (ERROR, contrast.errors())):
            rows.append({"strategy": strategy, **found.row(metric)})
        now, before = scores.failure_rate(_NEW), scores.failure_rate(_OLD)
        if now - before > MOST_FAILED:
            rows.append({"strategy": strategy, **_more_failures(contrast).row(FAILURE)})
            failing.append(
                f"{strategy} fails {percent(now)} of its runs, up from {percent(before)}"
            )
        if not scores.n_cases:
            obstacles.append(f"the two batches share no case for {strategy}")
        elif before > 0.5:
            obstacles.append(f"{strategy} failed {percent(before)} of its runs in the baseline")
        elif any(scores.unbounded):
            notes.append(f"A model cost of {strategy} is unknown, so only its errors are compared.")
        shared.add(scores.n_cases)

    if (candidate[0].path, candidate[1].id) == (baseline[0].path, name) and baseline[0].path:
        notes.insert(0, "The baseline is this very batch, so nothing can differ. Name another.")
    if unpaired := [strategy for strategy in wanted if strategy not in names]:
        notes.append(f"The baseline has no runs of {listing(unpaired)} to compare with.")
    if min(shared) < max(new.n_cases, old.n_cases):
        notes.append(
            f"This batch has {count(new.n_cases, 'case')} and the baseline has "
            f"{count(old.n_cases)}. Each strategy is compared on those that it decided in both."
        )
    worse = [row for row in rows if row["verdict"] == WORSE]
    if len(obstacles) == len(names):
        headline = _unmeasured(name, obstacles[0])
        return BaselineComparison(name, headline, False, bool(worse), rows, notes)
    notes += [f"Not measured: {obstacle}." for obstacle in obstacles]
    regressions = failing + [_change(row) for row in worse if row["metric"] != FAILURE]
    headline = _headline(name, regressions, rows, max(shared))
    if is_broken := _mostly_failed(new, info, wanted):
        lead = f"{headline} " if worse else ""
        headline = lead + _unmeasured(name, "over half of this batch's runs failed")
    return BaselineComparison(name, headline, not is_broken, bool(worse), rows, notes)


def _old_arms(
    wanted: list[str], info: EvidenceInfo, old_info: EvidenceInfo, absent: Iterable[str]
) -> dict[str, int]:
    """Each strategy's arm in the baseline: that of its name, or else of its strategy and model."""

    def in_full(name: str, batch: EvidenceInfo) -> str:
        model = batch.model_of(name)
        return arm_name(name.removesuffix(f"@{model}"), model)

    by_name = {name: arm for arm, name in enumerate(old_info.strategies) if name not in absent}
    by_model = {in_full(name, old_info): arm for name, arm in by_name.items()}
    found = {name: by_name.get(name, by_model.get(in_full(name, info))) for name in wanted}
    return {name: arm for name, arm in found.items() if arm is not None}


def _more_failures(contrast: Contrast) -> Comparison:
    """A rise in failures is a regression by rule, whatever its interval."""
    scores, pair = contrast.scores, contrast.pair(False)
    rise = pair.of_case(scores.incomplete) - pair.of_case(scores.incomplete, second=True)
    given, terms = Differences.known(rise, 1.0, scores.clusters), scores.terms
    found = compare(given, contrast.among, terms.resamples, terms.seed)
    return replace(found, verdict=WORSE, cases_needed=None)


def _mostly_failed(block: Block, info: EvidenceInfo, wanted: list[str]) -> bool:
    unavailable, status = unavailable_strategies(block, info.strategies), block.kinds.status
    names = [name for name in wanted if name not in unavailable] or wanted
    runs = np.bincount(block.kind, minlength=len(block.kinds.arm))
    runs *= np.isin(block.kinds.arm, [info.strategies.index(name) for name in names])
    return bool(2 * runs[status.where(COMPLETED) | status.where(OPEN)].sum() < runs.sum())


def _twins(new: Block, old: Block) -> NDArray[np.intp]:
    """For each old case, the row of the new case with its id, or -1."""
    rows = {case_id: row for row, case_id in enumerate(new.cases.case_id)}
    return np.fromiter((rows.get(case_id, -1) for case_id in old.cases.case_id), np.intp)


def _obstacle(new: Block, old: Block, twin: NDArray[np.intp], names: list[str]) -> str | None:
    theirs = np.flatnonzero(twin >= 0)
    ours = twin[theirs]
    if not len(ours):
        return "the two batches share no case id"
    labels = [*new.kinds.answer.values, *old.kinds.answer.values]
    first, second = new.cases.fingerprint[ours], old.cases.fingerprint[theirs]
    differs = (first != second) & (first != 0) & (second != 0)
    differs |= new.cases.stake[ours] != old.cases.stake[theirs]
    differs |= _answers(new, labels)[ours] != _answers(old, labels)[theirs]
    if differs.any():
        example = min(new.cases.case_id.take(ours[differs].tolist()))
        return (
            f"{count(int(differs.sum()))} of the {count(len(ours), 'shared id')} hold different "
            f"cases in the two batches, such as {quote(example)}. Run both on the same cases"
        )
    return None if names else "the two batches share no strategy"


def _answers(block: Block, labels: list[str]) -> NDArray[np.int64]:
    answers = np.zeros(block.n_cases, np.int64)
    answers[block.case] = block.kinds.answer.index_in(labels)[block.kind]
    return answers


def _side_by_side(new: Block, old: Block, twin: NDArray[np.intp], new_arms: int) -> Block:
    """The new block, with the old decisions on its cases as further arms."""
    kept = twin[old.case] >= 0
    old_kinds = replace(old.kinds, arm=old.kinds.arm + np.uint32(new_arms))
    moved = Block(old.cases, old_kinds, old.case[kept], old.kind[kept], old.wall_ms[kept])
    case = np.concatenate([new.case, twin[moved.case].astype(np.uint32)])
    return replace(Block.join([new, moved]), cases=new.cases, case=case).compacted()


def _under_one_set(
    terms: Terms, block: Block, info: EvidenceInfo, old_info: EvidenceInfo, batch_id: str
) -> tuple[Terms, list[str]]:
    """Terms that price both batches' model calls alike, and the notes that state them."""
    changed = changes(old_info.tariff, terms.cost_model)
    notes = [
        f"Both batches are scored under the prices and penalties of {batch_id}"
        + (" as overridden" if changes(info.tariff, terms.cost_model) else "")
        + (f". For the baseline that moves {listing(changed)}." if changed else ".")
    ]
    if set(block.kinds.bill.values) <= {"[]"}:
        return terms, notes
    if (block.kinds.bill.where("[]") & (block.kinds.model_cost > 0)).any():
        notes.append("Model costs that were logged with no tokens keep the prices of their day.")
    prices = terms.model_prices
    if prices is None:
        path = info.settings.get("pricing_file", DEFAULT_PRICING)
        prices = load_prices(path if Path(path).is_file() else None)
        if (model_costs(block.kinds, prices)[1] > block.kinds.model_open).any():
            stay = "Some models no longer have a price, so each batch keeps its own model costs."
            return terms, [*notes, f"{stay} Price both alike with --set pricing_file=FILE."]
    notes[0] += f" Model prices: {prices.version_for(info.provider, info.model)}."
    return replace(terms, model_prices=prices), notes


def _unmeasured(baseline: str, obstacle: str) -> str:
    return f"Nothing could be measured against {baseline}: {obstacle}."


def _change(row: Mapping[str, Any]) -> str:
    is_worse = row["verdict"] == WORSE
    size = abs(row["mean_diff"] or row["mean_diff_range"][not is_worse])
    if row["metric"] == COST:
        return f"{row['strategy']} costs {money(size)} {'more' if is_worse else 'less'} a case"
    amount = points(size).lstrip("+")
    return f"the error rate of {row['strategy']} is {'up' if is_worse else 'down'} {amount} points"


def _headline(baseline: str, regressions: list[str], rows: list[dict[str, Any]], cases: int) -> str:
    where = f"against {baseline}, on {count(cases, 'shared case')}"
    if regressions:
        more = f" There are {len(regressions)} in all." if len(regressions) > 3 else ""
        return f"A clear regression {where}: {'; '.join(regressions[:3])}.{more}"
    sentences = [f"No regression is settled {where}."]
    if gains := [_change(row) for row in rows if row["verdict"] == BETTER]:
        sentences.append(f"It is settled that {listing(gains, 4)}.")
    dearer = [row for row in rows if row["metric"] == COST and (row["mean_diff"] or 0) > 0]
    if dearer:
        row = max(dearer, key=lambda row: row["mean_diff"])
        sentences.append(
            f"{row['strategy']} cost {money(row['mean_diff'])} more a case, which may be real."
        )
    return " ".join(sentences)

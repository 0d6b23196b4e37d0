"""Scores a saved batch into a `Report`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from satisfice.inputs.errors import InputError, not_one_of, quote
from satisfice.ledger.block import Block
from satisfice.ledger.info import EVIDENCE, EvidenceInfo
from satisfice.ledger.outcome import COMPLETED, UNAVAILABLE
from satisfice.ledger.store import Batch, Store
from satisfice.report import metrics, sensitivity
from satisfice.report.caveats import caveats_for, placeholders_in, warnings_for
from satisfice.report.comparisons import COST, ERROR, compare_costs, compare_errors
from satisfice.report.headline import Headline
from satisfice.report.mistakes import Mistakes
from satisfice.report.pricing import price_kinds
from satisfice.report.report import Report, RunsAt
from satisfice.report.scores import Scores
from satisfice.report.terms import Terms, scoring_terms

DEFAULT_REFERENCE = "fetch_all"


def score_batch(
    store: Store,
    batch: Batch,
    *,
    reference: str | None = None,
    overrides: Mapping[str, Any] | None = None,
    strategies: Iterable[str] | None = None,
    multipliers: Iterable[float] | None = None,
    runs_at: RunsAt | None = None,
) -> Report:
    info = EvidenceInfo.from_dict(batch.info)
    terms = scoring_terms(info, overrides)
    grid = sensitivity.checked_multipliers(multipliers)
    chosen = chosen_strategies(strategies, info.strategies)
    # With each kind listed once, no sum depends on how the run was cut into blocks.
    block = store.read(batch).compacted()
    require_graded(block)
    unavailable = unavailable_strategies(block, info.strategies)
    names = [name for name in chosen if name not in unavailable] or chosen
    left_out = [name for name in chosen if name not in names]
    base = _reference(reference or terms.reference, info.reference, names, left_out)

    costs = price_kinds(block.kinds, terms.tariff, terms.model_prices)
    scores = Scores(block, costs, terms, [info.strategies.index(name) for name in names])
    others = [arm for arm in range(len(names)) if arm != base]
    by_cost = {arm: compare_costs(scores, arm, base, len(others)) for arm in others}
    by_error = {arm: compare_errors(scores, arm, base, len(others)) for arm in others}
    rows = dict(zip(names, metrics.metric_rows(scores, names), strict=True))
    rows |= {n: metrics.blank_row(n, terms.tariff.labels, unavailable[n]) for n in left_out}
    break_even, win_shares = sensitivity.winners(scores, names, grid)
    warnings = warnings_for(scores, names, left_out, batch, info)
    if not (reference or terms.reference) and info.reference not in (None, *names):
        warnings.append(
            f"The configured reference, {info.reference}, is not scored here, so {names[base]} "
            "stands in for it."
        )
    headline = Headline(scores, names, base, by_cost, by_error).text()
    if scores.measured and placeholders_in(scores, info):
        headline = f"Only a trial, with placeholder amounts. {headline}"
    return Report(
        batch_id=batch.id,
        domain=info.domain,
        reference=names[base],
        strategies=chosen,
        n_cases=scores.n_cases,
        headline=headline,
        measured=scores.measured,
        metrics=[rows[name] for name in chosen],
        paired_comparisons=[
            {"strategy": names[arm], "reference": names[base], **found[arm].row(metric)}
            for arm in others
            for metric, found in ((COST, by_cost), (ERROR, by_error))
        ],
        penalty_sensitivity=sensitivity.cost_lines(scores, names, grid),
        break_even=break_even,
        win_shares=win_shares,
        accuracy_by_scenario=metrics.accuracy_by_scenario(scores, names),
        failures=metrics.failures(scores, names),
        caveats=warnings + caveats_for(scores, info, _test_uses(store, info)),
        provenance=_provenance(info, terms),
        _warnings=warnings,
        _mistakes=Mistakes(scores, names, batch.id),
        _runs_at=runs_at,
        _flowcharts=[chart for chart in info.flowcharts if chart["strategy"] in names],
    )


def require_graded(block: Block) -> None:
    if block.kinds.answer.where("").any():
        raise InputError(
            "Live decisions have no right answers to be scored against. Run `satisfice export "
            "live`, fill in the answer column, and import the file."
        )


def chosen_strategies(wanted: Iterable[str] | None, known: Sequence[str]) -> list[str]:
    if wanted is None:
        return list(known)
    names = list(dict.fromkeys([wanted] if isinstance(wanted, str) else wanted))
    for name in names or [""]:
        if name not in known:
            raise InputError(not_one_of("strategy", name, known))
    return names


def unavailable_strategies(block: Block, strategies: Sequence[str]) -> dict[str, int]:
    """Those that this decision-maker could never serve, each with its count of runs."""
    arm, status = block.kinds.arm, block.kinds.status
    never = set(arm[status.where(UNAVAILABLE)].tolist())
    if never:
        never -= set(arm[status.where(COMPLETED)].tolist())
    return {strategies[a]: int(np.count_nonzero((arm == a)[block.kind])) for a in sorted(never)}


def _reference(asked: str | None, saved: str | None, names: list[str], left_out: list[str]) -> int:
    if asked in left_out:
        raise InputError(
            f"The reference {quote(asked)} was unavailable in this batch. Use another."
        )
    if asked is not None and asked not in names:
        raise InputError(not_one_of("reference", asked, names))
    return next((names.index(n) for n in (asked, saved, DEFAULT_REFERENCE) if n in names), 0)


def _test_uses(store: Store, info: EvidenceInfo) -> int:
    if info.split != "test":
        return 0
    batches = store.batches(EVIDENCE)
    return sum((b.info["domain"], b.info["split"]) == (info.domain, "test") for b in batches)


def _provenance(info: EvidenceInfo, terms: Terms) -> dict[str, Any]:
    prices = terms.model_prices
    return {
        "split": info.split,
        "provider": info.provider,
        "model": info.model,
        "trials": info.trials,
        "seed": terms.seed,
        "bootstrap_samples": terms.resamples,
        "config_hash": info.config_hash,
        "data_hash": info.data_hash,
        "generator_version": info.generator_version,
        "prompt_version": info.prompt_version,
        "pricing_version": (
            prices.version_for(info.provider, info.model) if prices else info.pricing_version
        ),
        "costs": dict(terms.tariff.prices),
        "groups": dict(terms.tariff.fees),
        "loss": terms.tariff.short_loss(),
        "fallback": terms.tariff.fallback,
    }

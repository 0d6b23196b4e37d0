"""Scores a saved batch into a `Report`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from satisfice.inputs.errors import InputError, not_one_of, quote
from satisfice.ledger.block import Block
from satisfice.ledger.info import EVIDENCE, EvidenceInfo
from satisfice.ledger.live import LIVE
from satisfice.ledger.outcome import COMPLETED, UNAVAILABLE
from satisfice.ledger.store import Batch, Store
from satisfice.scoring import metrics, sensitivity
from satisfice.scoring.bills import read_for_scoring
from satisfice.scoring.comparisons import COST, ERROR
from satisfice.scoring.findings import judge
from satisfice.scoring.mistakes import Mistakes
from satisfice.scoring.pricing import Floats, price_kinds
from satisfice.scoring.report import Report
from satisfice.scoring.report_data import RunsAt
from satisfice.scoring.scores import Scores
from satisfice.scoring.sequential.live import add_own_intervals, paired_by_id
from satisfice.scoring.terms import Terms, scoring_terms
from satisfice.scoring.tools import tool_rows
from satisfice.scoring.wording.caveats import (
    LOG,
    are_alike,
    caveats_for,
    placeholders_in,
    unbalanced,
    warnings_for,
)
from satisfice.scoring.wording.constraints import breach_warnings
from satisfice.scoring.wording.headline import Headline
from satisfice.scoring.wording.standing import Standing, evaluate_command
from satisfice.stats._association import crossed
from satisfice.stats._comparison import Comparison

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
    among: int = 0,
) -> Report:
    """`among` counts the comparisons made at once, where some are in other reports."""
    info = EvidenceInfo.from_dict(batch.info)
    terms = scoring_terms(info, overrides)
    grid = sensitivity.checked_multipliers(multipliers)
    chosen = chosen_strategies(strategies, info.strategies)
    # With each kind listed once, no sum depends on how the run was cut into blocks.
    block, model_costs = read_for_scoring(store, batch, terms.model_prices)
    block = paired_by_id(block) if batch.job == LIVE else block
    unavailable = unavailable_strategies(block, info.strategies)
    names = [name for name in chosen if name not in unavailable] or chosen
    left_out = [name for name in chosen if name not in names]
    base = reference_among(reference or terms.reference, info.reference, names, left_out)
    scores, n_shared = _scores(block, model_costs, info, terms, names)
    is_compared = n_shared is None or info.randomized
    others = [arm for arm in range(len(names)) if arm != base]
    imbalance = unbalanced(scores) if info.randomized else []
    among = among or len(others)
    found = judge(scores, names, base, others if is_compared else [], among, bool(imbalance))
    blank = dict.fromkeys(others, Comparison())
    by_cost, by_error, audits = blank | found.costs, blank | found.errors, found.audits
    rows, periods = dict(zip(names, found.rows, strict=True)), found.periods
    rows |= {n: metrics.blank_row(n, terms.cost_model.labels, unavailable[n]) for n in left_out}
    break_even, win_shares = (
        sensitivity.winners(scores, names, grid, base) if is_compared else ([], {})
    )
    warnings = imbalance + warnings_for(scores, names, left_out, batch, info) + periods.warnings
    warnings += breach_warnings(constraints := metrics.constraint_rows(scores, names))
    warnings += add_own_intervals(scores, names, rows) if info.split == LIVE else []
    if not (reference or terms.reference) and info.reference not in (None, *names):
        warnings.append(
            f"The configured reference, {info.reference}, is not scored here, so {names[base]} "
            "stands in for it."
        )
    totals = [rows[name]["mean_total_cost"] for name in names]
    wording = Headline(scores, names, base, by_cost, by_error, audits, totals)
    is_live = info.split == LIVE and info.provider != LOG
    headline = wording.text() if is_compared else wording.apart(n_shared or 0, is_live)
    if scores.measured and placeholders_in(scores, info):
        headline = f"Only a trial, with placeholder amounts. {headline}"
    return Report(
        batch_id=batch.id,
        domain=info.domain,
        reference=names[base],
        strategies=chosen,
        n_cases=scores.n_cases if is_compared or is_live else n_shared or 0,
        headline=headline,
        measured=scores.measured and (is_compared or is_live),
        metrics=[rows[name] for name in chosen],
        paired_comparisons=[
            {"strategy": names[arm], "reference": names[base], **by_arm[arm].row(metric)}
            for arm in others
            for metric, by_arm in ((COST, by_cost), (ERROR, by_error))
        ],
        penalty_sensitivity=sensitivity.cost_lines(scores, names, grid),
        break_even=break_even,
        win_shares=win_shares,
        accuracy_by_scenario=metrics.accuracy_by_scenario(scores, names),
        failures=metrics.failures(scores, names),
        caveats=warnings + caveats_for(scores, info, _test_uses(store, info)),
        audits_needed=[{"strategy": names[arm], **audit} for arm, audit in audits.items()],
        saving_by_period=periods.rows,
        constraints=constraints,
        tools=tool_rows(scores, names, base, found, [c["strategy"] for c in info.flowcharts]),
        provenance=_provenance(info, terms),
        _warnings=warnings,
        _mistakes=Mistakes(scores, names, batch.id),
        _runs_at=runs_at,
        _flowcharts=[chart for chart in info.flowcharts if chart["strategy"] in names],
        _standing=Standing(
            scores,
            names,
            base,
            found,
            evaluate_command(batch, reference, strategies and chosen, overrides),
        ),
    )


def _scores(
    block: Block, model_costs: Floats | None, info: EvidenceInfo, terms: Terms, names: Sequence[str]
) -> tuple[Scores, int | None]:
    """Where each arm is scored on its own cases, also how many cases they all share."""
    prices = terms.model_prices if model_costs is None else None
    costs = price_kinds(block.kinds, terms.cost_model, prices)
    arms = [info.strategies.index(name) for name in names]
    paired = Scores(block, costs, terms, arms, model_costs=model_costs)
    is_partial = paired.n_cases < paired.tally.covered.max()
    if info.randomized or (is_partial and (info.provider == LOG or info.split == LIVE)):
        apart = Scores(block, costs, terms, arms, paired=False, model_costs=model_costs)
        if info.randomized or not _speak_for_all(paired, apart):
            return apart, paired.n_cases
    return paired, None


def _speak_for_all(paired: Scores, apart: Scores) -> bool:
    """Whether the cases that met every strategy are most of them, and look like the rest."""
    if 2 * paired.n_cases < apart.n_cases:
        return False
    block = paired.block
    answers = np.zeros(block.n_cases, np.uint32)
    answers[block.case] = block.kinds.answer.codes[block.kind]
    rows = apart.tally.shared
    return are_alike(crossed(paired.tally.shared[rows], answers[rows]), apart)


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


def reference_among(
    asked: str | None, saved: str | None, names: list[str], left_out: list[str]
) -> int:
    """The reference's place in `names`. A strategy with several models stands for its first."""

    def arm_of(name: str | None) -> str | None:
        arms = (arm for arm in [*names, *left_out] if name and arm.startswith(f"{name}@"))
        return name if name in (*names, *left_out) else next(arms, name)

    asked, saved, usual = map(arm_of, (asked, saved, DEFAULT_REFERENCE))
    if asked in left_out:
        raise InputError(
            f"The reference {quote(asked)} was unavailable in this batch. Use another."
        )
    if asked is not None and asked not in names:
        raise InputError(not_one_of("reference", asked, names))
    return next((names.index(n) for n in (asked, saved, usual) if n in names), 0)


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
        "costs": dict(terms.cost_model.prices),
        "groups": dict(terms.cost_model.fees),
        "loss": terms.cost_model.short_loss(),
        "fallback": terms.cost_model.fallback,
        "volume": terms.volume,
        "prevalence": dict(terms.prevalence),
        "randomized": info.randomized,
        **({"sequential": True} if terms.sequential else {}),
    }

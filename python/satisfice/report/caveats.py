"""What a reader must know about this run before acting on its report."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from satisfice.ledger.info import EvidenceInfo
from satisfice.ledger.placeholders import PLACEHOLDER_CAVEAT, placeholder_caveats
from satisfice.ledger.store import Batch
from satisfice.report.formats import count, listing, money
from satisfice.report.scores import Scores
from satisfice.report.terms import changes

LOG = "log"
_FEW_CLUSTERS = 30
_FEW_CASES = 10
_UNDERMINING = re.compile(
    "gives the answer away|so test proves nothing|may look (better|too good)"
    "|is not read. Did you mean|so checks are free"
)
"""Marks the saved caveats that can make a settled saving false."""


def placeholders_in(scores: Scores, info: EvidenceInfo) -> list[str]:
    return placeholder_caveats(info.description.get("placeholders") or {}, scores.terms.tariff)


def warnings_for(
    scores: Scores, names: Sequence[str], left_out: Sequence[str], batch: Batch, info: EvidenceInfo
) -> list[str]:
    """The caveats that change what the headline means, and so stand right under it."""
    found = [*placeholders_in(scores, info), *filter(_UNDERMINING.search, info.caveats)]
    done = scores.block.n_cases
    if done < batch.planned_cases:
        why = f" ({batch.stopped.rstrip('.')})" if batch.stopped else ""
        found.append(
            f"This batch is unfinished{why}: it is scored on the {count(done)} of "
            f"{count(batch.planned_cases, 'case')} that all strategies finished. Go on with "
            f"`satisfice experiment --resume {batch.id}`."
        )
    if scores.n_cases < done:
        covered = [f"{n} has {count(c)}" for n, c in zip(names, scores.tally.covered, strict=True)]
        found.append(
            f"The strategies cover different cases ({listing(covered)}), so they are compared on "
            f"the {count(scores.n_cases)} of {count(done, 'case')} that they share. Choose fewer "
            "with --strategies to compare more."
        )
    if left_out:
        found.append(
            f"Left out, as unavailable with this decision-maker: {listing(left_out)}. A "
            "confidence threshold needs probabilities."
        )
    found += _unknown_costs(scores, names) + _rescoring(scores, info)
    return found + _beaten_by_fallback(scores) + _one_answer(scores)


def caveats_for(scores: Scores, info: EvidenceInfo, test_uses: int) -> list[str]:
    found = [
        caveat
        for caveat in info.caveats
        if not caveat.startswith(PLACEHOLDER_CAVEAT) and not _UNDERMINING.search(caveat)
    ]
    if info.generator_version:
        found.append("The cases are synthetic, and their mix need not be that of real work.")
    found.append(
        "Mistake penalties are assumptions. See how the ranking moves with them before acting."
    )
    provider = info.origin or info.provider
    if provider == "mock":
        found.append("The mock follows rules and is not a model: it shows mechanics, not quality.")
    if "confidence_threshold" in info.strategies and provider != LOG:
        found.append("Confidence is not calibration: a stated 90% need not be right 9 times in 10.")
    if info.split == "test":
        found.append(
            f"The test split of {info.domain} has been used {count(test_uses, 'time')} in this "
            "store. Each choice made after seeing it makes its figures more flattering."
        )
    if sum(scores.runs) > scores.n_arms * scores.n_cases:
        found.append("Trials are averaged within each case, so they add no cases to an interval.")
    if scores.n_cases and scores.clusters is not None:
        clusters = int(scores.clusters.max()) + 1
        few = ", which is few" if clusters < _FEW_CLUSTERS else ""
        found.append(
            f"The cases fall in {count(clusters, 'cluster')}{few}. Whole clusters are resampled, "
            "so only new clusters narrow an interval much."
        )
    return found


def _beaten_by_fallback(scores: Scores) -> list[str]:
    """A poor decision-maker still has a cheapest strategy, which nobody should ship."""
    tariff, answer = scores.terms.tariff, scores.block.kinds.answer
    if tariff.fallback is None or not scores.measured:
        return []
    penalties = np.array([tariff.penalty(tariff.fallback, truth) for truth in answer.values])
    cost = scores.means(None, penalties[answer.codes])[0]
    if cost >= 0.99 * min(scores.total_cost(arm)[0] for arm in range(scores.n_arms)):
        return []
    return [
        f"Always choosing {tariff.fallback}, with no check and no model, would have cost "
        f"{money(cost)} a case here: less than any of these strategies."
    ]


def _one_answer(scores: Scores) -> list[str]:
    """As in the first rows of a sorted table, or a log of only the cases that were approved."""
    answer = scores.block.kinds.answer
    codes = answer.codes[scores.used]
    if scores.n_cases < _FEW_CASES or codes.min() < codes.max():
        return []
    return [
        f"Every one of these cases has the answer {answer.values[codes[0]]}, so always choosing "
        "it would look perfect. The result holds only for work with the same mix of answers."
    ]


def _unknown_costs(scores: Scores, names: Sequence[str]) -> list[str]:
    found = []
    for unbounded, meaning in (
        (True, "Nothing bounds it, so their costs are not compared. Give the model a price with "
               "--set pricing_file=FILE, or have each call state its cost."),
        (False, "Each such call cost between 0 and its reservation. Differences count the "
                "reservation, and a verdict stands only if it holds at both ends."),
    ):  # fmt: skip
        arms = [a for a, n in enumerate(scores.open_runs) if n and scores.unbounded[a] == unbounded]
        if arms:
            runs = count(sum(scores.open_runs[arm] for arm in arms), "run")
            whose = listing([names[arm] for arm in arms])
            found.append(f"The model cost is unknown in {runs} of {whose}. {meaning}")
    return found


def _rescoring(scores: Scores, info: EvidenceInfo) -> list[str]:
    tariff, prices, kinds = scores.terms.tariff, scores.terms.model_prices, scores.block.kinds
    changed = changes(info.tariff, tariff)
    if prices is not None:
        changed.append(f"model prices {prices.version_for(info.provider, info.model)}")
    if not changed:
        return []
    found = [
        f"Re-scored with {listing(changed)}. The decisions are held fixed; a strategy that knew "
        "these amounts might have decided otherwise."
    ]
    stated = sum(scores.counts(~np.isnan(kinds.check_cost)))
    if stated and (tariff.prices, tariff.fees) != (info.tariff.prices, info.tariff.fees):
        found.append(
            f"The log states the check cost of {count(stated, 'decision')}, which the new prices "
            "do not change. Import it without its check_cost column to price them by source."
        )
    if prices is not None and info.provider == LOG:
        found.append("A log holds model costs and no tokens, so the pricing file changes nothing.")
    return found

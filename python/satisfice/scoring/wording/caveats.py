"""What a reader must know about this run before acting on its report."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from satisfice.ledger.info import EvidenceInfo
from satisfice.ledger.live import LIVE
from satisfice.ledger.outcome import OWN_LABEL
from satisfice.ledger.placeholders import PLACEHOLDER_CAVEAT, placeholder_caveats
from satisfice.ledger.sequential import SETTLED
from satisfice.ledger.store import Batch
from satisfice.render.formats import count, listing, money
from satisfice.scoring.audits import audit_notes
from satisfice.scoring.pricing import Floats
from satisfice.scoring.scores import Scores
from satisfice.scoring.terms import changes
from satisfice.stats._association import chance_of, crossed, independence
from satisfice.stats._tally import Tally

LOG = "log"
_FEW_CLUSTERS = 30
_FEW_CASES = 10
_SURPRISING = 0.0005
_UNDERMINING = re.compile(
    "gives the answer away|so test proves nothing|may look (better|too good)"
    "|is not read. Did you mean|so checks are free|comes as near as it can"
)
"""Marks the saved caveats that can make a settled saving false."""
_HOLLOW = ("Always choosing ", "Every one of these cases ", "Today's policy decided ")
"""How the warnings start that make a saving true, and of no use."""


def is_placeholder(warning: str) -> bool:
    return warning.startswith(PLACEHOLDER_CAVEAT)


def undermines(warning: str) -> bool:
    """Whether nobody should act on a settled saving until this is looked into."""
    return bool(_UNDERMINING.search(warning)) or warning.startswith((PLACEHOLDER_CAVEAT, *_HOLLOW))


def placeholders_in(scores: Scores, info: EvidenceInfo) -> list[str]:
    return placeholder_caveats(info.description.get("placeholders") or {}, scores.terms.cost_model)


def warnings_for(
    scores: Scores, names: Sequence[str], left_out: Sequence[str], batch: Batch, info: EvidenceInfo
) -> list[str]:
    """The caveats that change what the headline means, and so stand right under it."""
    found = [*placeholders_in(scores, info), *filter(_UNDERMINING.search, info.caveats)]
    done = scores.block.n_cases
    if done < batch.planned_cases and batch.job != LIVE and batch.stopped != SETTLED:
        why = f" ({batch.stopped.rstrip('.')})" if batch.stopped else ""
        found.append(
            f"This batch is unfinished{why}: it is scored on the {count(done)} of "
            f"{count(batch.planned_cases, 'case')} that all strategies finished. Go on with "
            f"`satisfice experiment --resume {batch.id}`."
        )
    if scores.n_cases < done and not info.sequential:
        covered = [f"{n} has {count(c)}" for n, c in zip(names, scores.tally.covered, strict=True)]
        found.append(
            f"The strategies cover different cases ({listing(covered)}), so they are compared on "
            f"the {count(scores.n_cases)} of {count(done, 'case')} that they share. Choose fewer "
            "with --strategies to compare more."
        )
    if info.split == LIVE and info.provider != LOG and any(scores.unanswered):
        found.append("Join more answers as they arrive, with `satisfice answers FILE`.")
    if left_out:
        found.append(
            f"Left out, as unavailable with this decision-maker: {listing(left_out)}. A "
            "confidence threshold needs probabilities."
        )
    if scores.lacking_labels:
        found.append(
            f"prevalence gives a share to {listing(scores.lacking_labels)}, which no case here "
            "has, so nothing is settled. Add such cases."
        )
    found += history_warnings(scores) + _unknown_costs(scores, names) + _rescoring(scores, info)
    found += _unbilled(scores, info) if _names_models(info) else []
    return found + _beaten_by_fallback(scores) + _one_answer(scores)


def caveats_for(scores: Scores, info: EvidenceInfo, test_uses: int) -> list[str]:
    found = [
        caveat
        for caveat in info.caveats
        if not caveat.startswith(PLACEHOLDER_CAVEAT) and not _UNDERMINING.search(caveat)
    ]
    found += history_caveats(scores) + ([] if _names_models(info) else _unbilled(scores, info))
    if info.randomized:
        found.append(
            "Each case is taken to have been given its strategy at random, so strategies are "
            "compared as independent samples. If anything else chose, no verdict here holds."
        )
    if scores.terms.sequential:
        found.append(
            "Safe intervals here are confidence sequences, which hold however often you look. "
            "Plain intervals do not, and the averages of a run that stopped once settled tend to "
            "overstate a difference: act on the safe interval."
        )
    if info.generator_version:
        found.append("The cases are synthetic, and their mix need not be that of real work.")
    found.append(
        "Mistake penalties are assumptions. See how the ranking moves with them before acting."
    )
    provider = info.origin or info.provider
    kinds = scores.block.kinds
    is_mocked = provider == "mock" and (info.origin or OWN_LABEL not in kinds.stop_reason.values)
    if is_mocked or (provider != LOG and any('"mock"' in bill for bill in kinds.bill.values)):
        found.append("The mock follows rules and is not a model: it shows mechanics, not quality.")
    if "confidence_threshold" in info.strategies and provider != LOG:
        found.append("Confidence is not calibration: a stated 90% need not be right 9 times in 10.")
    if info.split == "test":
        found.append(
            f"The test split of {info.domain} has been used {count(test_uses, 'time')} in this "
            "store. Each choice made after seeing it makes its figures more flattering."
        )
    if sum(scores.runs) > int(np.minimum(scores.tally.covered, scores.n_cases).sum()):
        found.append("Trials are averaged within each case, so they add no cases to an interval.")
    if scores.n_cases and scores.clusters is not None:
        clusters = int(scores.clusters.max()) + 1
        few = ", which is few" if clusters < _FEW_CLUSTERS else ""
        found.append(
            f"The cases fall in {count(clusters, 'cluster')}{few}. Whole clusters are resampled, "
            "so only new clusters narrow an interval much."
        )
    return found


def history_warnings(scores: Scores) -> list[str]:
    return audit_notes(scores)[0] + _one_decision(scores)


def history_caveats(scores: Scores) -> list[str]:
    found = _open_cases(scores) + audit_notes(scores)[1]
    if scores.weights is not None:
        to = " to the labels' real shares" if scores.terms.prevalence else ""
        found.append(f"Cases are weighted{to}. Means and rates are weighted; counts are of rows.")
    return found


def _beaten_by_fallback(scores: Scores) -> list[str]:
    """A poor decision-maker still has a cheapest strategy, which nobody should ship."""
    cost_model, answer = scores.terms.cost_model, scores.block.kinds.answer
    if cost_model.fallback is None or not scores.measured or any(scores.unanswered):
        return []
    penalties = np.array(
        [cost_model.penalty(cost_model.fallback, truth) for truth in answer.values]
    )
    cost = scores.means(None, penalties[answer.codes])[0]
    if cost >= 0.99 * min(scores.total_cost(arm)[0] for arm in range(scores.n_arms)):
        return []
    return [
        f"Always choosing {cost_model.fallback}, with no check and no model, would have cost "
        f"{money(cost)} a case here: less than any of these strategies."
    ]


def _one_answer(scores: Scores) -> list[str]:
    """As in the first rows of a sorted table, or a log of only the cases that were approved."""
    answer = scores.block.kinds.answer
    codes = answer.codes[scores.used]
    if scores.n_cases < _FEW_CASES or codes.min() < codes.max() or any(scores.unanswered):
        return []
    return [
        f"Every one of these cases has the answer {answer.values[codes[0]]}, so always choosing "
        "it would look perfect. The result holds only for work with the same mix of answers."
    ]


def _one_decision(scores: Scores) -> list[str]:
    """As in a table from which the cases with no known answer were left out."""
    today, cost_model = scores.block.kinds.today, scores.terms.cost_model
    if today is None or scores.n_cases < _FEW_CASES or scores.n_arms < 2:
        return []
    codes = today.codes[scores.used]
    if codes.min() < codes.max() or not cost_model.price_of_all():
        return []
    return [
        f"Today's policy decided {today.values[codes[0]]} on every one of these cases. If its "
        "others were left out, its checks look useless here: put them back, with an empty answer."
    ]


def _open_cases(scores: Scores) -> list[str]:
    causes = []
    if any(scores.unanswered):
        is_paired = scores.n_arms > 1 and isinstance(scores.tally, Tally)
        causes.append(
            "its answer is not known" + " and two strategies decided it differently" * is_paired
        )
    if any(scores.undecided):
        causes.append("a strategy asked for a check that was not run on it")
    if not causes:
        return []
    return [
        f"A case is open where {', or where '.join(causes)}. A range runs from every open case "
        "at its best to every one at its worst, and a verdict must hold over all of it."
    ]


def are_alike(counts: Floats, scores: Scores) -> bool:
    """Whether chance explains how the rows of a table of these cases' counts differ."""
    statistic, freedom = independence(counts)
    if scores.clusters is not None:
        sizes = np.bincount(scores.clusters).astype(np.float64)
        statistic /= float(sizes @ sizes / sizes.sum())
    return chance_of(statistic, freedom) >= _SURPRISING


def unbalanced(scores: Scores) -> list[str]:
    """A warning if strategies that were given out at random met unlike cases."""
    kinds, used = scores.block.kinds, scores.used
    arms, cases = scores.arm_of[used], scores.tally.weight[used]
    # Whether an answer is found out may follow from the decision, so only whole columns count.
    columns = {"scenarios": kinds.scenario} | (
        {} if any(scores.unanswered) else {"answers": kinds.answer}
    )
    for what, column in columns.items():
        if not are_alike(crossed(arms, column.codes[used], cases), scores):
            return [
                f"The strategies met different mixes of {what}, more than chance would give, so "
                "cases do not look randomly assigned. Nothing is settled."
            ]
    return []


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


def _names_models(info: EvidenceInfo) -> bool:
    """Whether strategies were given a model, so that one with no call may have passed the meter."""
    return info.provider == "agent" or bool(info.models)


def _unbilled(scores: Scores, info: EvidenceInfo) -> list[str]:
    kinds = scores.block.kinds
    if info.provider == LOG or OWN_LABEL not in kinds.stop_reason.values:
        return []
    plans = {chart["strategy"] for chart in info.flowcharts}
    counts = scores.counts(kinds.stop_reason.where(OWN_LABEL) & kinds.bill.where("[]"))
    names = [info.strategies[arm] for arm in scores.arms]
    unbilled = {name: n for name, n in zip(names, counts, strict=True) if n and name not in plans}
    if not unbilled:
        return []
    return [
        f"The model cost is taken as zero in {count(sum(unbilled.values()), 'run')} of "
        f"{listing(list(unbilled))}, where the strategy gave its own label and recorded no call. "
        "If it calls a model, use session.openai() or session.record_call()."
    ]


def _rescoring(scores: Scores, info: EvidenceInfo) -> list[str]:
    cost_model, prices, kinds = (
        scores.terms.cost_model,
        scores.terms.model_prices,
        scores.block.kinds,
    )
    changed = changes(info.tariff, cost_model)
    if prices is not None:
        changed.append(f"model prices {prices.version_for(info.provider, info.model)}")
    if not changed:
        return []
    found = [
        f"Re-scored with {listing(changed)}. The decisions are held fixed; a strategy that knew "
        "these amounts might have decided otherwise."
    ]
    stated = sum(scores.counts(~np.isnan(kinds.check_cost)))
    if stated and (cost_model.prices, cost_model.fees) != (
        info.tariff.prices,
        info.tariff.fees,
    ):
        found.append(
            f"The log states the check cost of {count(stated, 'decision')}, which the new prices "
            "do not change. Import it without its check_cost column to price them by source."
        )
    if prices is not None and info.provider == LOG and kinds.bill.values == ["[]"]:
        found.append("A log holds model costs and no tokens, so the pricing file changes nothing.")
    return found

"""Arms that stopped at different times, each compared on all the cases that it ran."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from satisfice.ledger.block import Block
from satisfice.ledger.info import EvidenceInfo
from satisfice.scoring.batch import reference_among, unavailable_strategies
from satisfice.scoring.findings import judge
from satisfice.scoring.pricing import price_kinds
from satisfice.scoring.scores import Scores
from satisfice.scoring.terms import scoring_terms


def by_length(block: Block, info: EvidenceInfo, names: Sequence[str], base: str) -> list[list[str]]:
    """The reference with each set of arms that share the same cases with it, longest first."""
    ran = np.zeros((len(info.strategies), block.n_cases), np.bool_)
    ran[block.kinds.arm[block.kind], block.case] = True
    shared = ran & ran[info.strategies.index(base)]
    cases = {name: row.tobytes() for name, row in zip(info.strategies, shared, strict=True)}
    distinct = dict.fromkeys(cases[name] for name in names if name != base)
    longest_first = sorted(distinct, key=lambda own: own.count(0))
    groups = [[n for n in names if n == base or cases[n] == own] for own in longest_first]
    return groups or [[base]]


def verdicts(block: Block, info: EvidenceInfo) -> dict[str, str]:
    """The verdict on cost that a report would give each arm that can be compared."""
    # No verdict here rests on a resample.
    terms, block = replace(scoring_terms(info, None), resamples=1), block.compacted()
    unavailable = unavailable_strategies(block, info.strategies)
    names = [name for name in info.strategies if name not in unavailable] or info.strategies
    base = names[reference_among(None, info.reference, names, [])]
    costs, found = price_kinds(block.kinds, terms.cost_model), dict[str, str]()
    for group in by_length(block, info, names, base):
        scores = Scores(block, costs, terms, [info.strategies.index(name) for name in group])
        others = [arm for arm, name in enumerate(group) if name != base]
        judged = judge(scores, group, group.index(base), others, len(names) - 1)
        found |= {group[arm]: judged.costs[arm].verdict for arm in others}
    return found

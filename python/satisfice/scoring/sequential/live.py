"""Live decisions, which people look at every day."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from satisfice.ledger.block import Block, take_rows
from satisfice.ledger.outcome import digest
from satisfice.render.formats import listing, money
from satisfice.scoring.comparisons import Contrast
from satisfice.scoring.scores import Scores


def paired_by_id(block: Block) -> Block:
    """Decisions that several strategies made on one id become one case.

    An id that one strategy met again stays a case of its own, in a cluster with the first.
    """
    ids, arms = list(block.cases.case_id), block.kinds.arm[block.kind]
    if len(set(ids)) == len(ids):
        return block
    met, numbers, case = Counter[tuple[str, int]](), dict[tuple[str, int], int](), []
    for row, arm in zip(block.case.tolist(), arms.tolist(), strict=True):
        met[ids[row], arm] += 1
        case.append(numbers.setdefault((ids[row], met[ids[row], arm]), len(numbers)))
    again = {case_id for case_id, nth in numbers if nth > 1}
    keys = np.array([digest(i) if i in again else 0 for i, _ in numbers], np.uint64)
    cases = take_rows(block.cases, block.case[np.unique(case, return_index=True)[1]])
    order = np.lexsort((arms, np.array(case)))
    return Block(
        replace(cases, cluster_key=keys), block.kinds, np.array(case, np.uint32)[order],
        block.kind[order], block.wall_ms[order],
    )  # fmt: skip


def add_own_intervals(
    scores: Scores, names: Sequence[str], rows: Mapping[str, dict[str, Any]]
) -> list[str]:
    """Gives each row a `safe_ci95` for its own mean cost, and says it in words."""
    spans = []
    for arm, name in enumerate(names):
        ends = Contrast(scores, arm, None).costs().safe_ci95
        rows[name]["safe_ci95"] = ends and [max(ends[0], 0.0), ends[1]]
        if ends:
            spans.append(f"{money(max(ends[0], 0.0))} to {money(ends[1])} for {name}")
    text = f"In the long run, expect a case to cost {listing(spans)}." if spans else ""
    return [f"{text} That holds at 95%, however often you look."] if spans else []

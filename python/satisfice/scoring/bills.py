"""Keeps model costs apart from the kinds of decision, where nearly every one differs.

Real bills make each decision a kind of its own, and scoring takes time for each kind. So a kind is
given its decisions' mean model cost, and only the intervals read each decision's own.
"""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from satisfice.ledger.block import Block, columns_of, is_constant, take_rows
from satisfice.ledger.columns import Coded
from satisfice.ledger.live import LIVE, read_answered
from satisfice.ledger.store import Batch, Store
from satisfice.scoring.pricing import Floats, model_costs
from satisfice.stats._amounts import equal_rows

if TYPE_CHECKING:
    from satisfice.providers.prices import PriceTable

FEWEST_CASES = 30_000
"""With fewer, scoring is quick however many kinds there are."""
_BILLED = "billed"


def read_for_scoring(
    store: Store, batch: Batch, prices: PriceTable | None
) -> tuple[Block, Floats | None]:
    """A batch with each kind listed once, and each decision's model cost if it is kept apart."""
    if batch.job == LIVE or "sequential" in batch.info or batch.done_cases < FEWEST_CASES:
        return read_answered(store, batch).compacted(), None
    blocks, costs = list[Block](), list[Floats]()
    for block in store.each_block(batch):
        if costs or (not blocks and _has_varied_costs(block)):
            block, own = without_model_costs(block, prices)
            costs.append(own)
        blocks.append(block)
    return Block.join(blocks).compacted(), np.concatenate(costs) if costs else None


def _has_varied_costs(block: Block) -> bool:
    costs = block.kinds.model_cost
    return 16 * len(costs) > block.n_decisions and 16 * len(np.unique(costs)) > block.n_decisions


def without_model_costs(block: Block, prices: PriceTable | None) -> tuple[Block, Floats]:
    """The block with kinds merged that differ only in their bills, and each decision's cost."""
    kinds = block.kinds
    known, still_open = model_costs(kinds, prices)
    # An open cost or choice is bounded kind by kind, so those kinds keep their own amounts.
    is_open = (still_open > 0) | kinds.choice.where("")
    kept = np.where(is_open, known, 0.0) if is_open.any() else np.broadcast_to(0.0, len(known))
    # These are priced already, and later steps ask only whether there was a bill.
    billed = Coded([_BILLED, "[]"], kinds.bill.where("[]").astype(np.uint32))
    kinds = replace(kinds, bill=billed, model_cost=kept, model_open=still_open)
    columns = (c.codes if isinstance(c, Coded) else c for c in columns_of(kinds).values())
    numbers, firsts = equal_rows(len(known), [c for c in columns if not is_constant(c)])
    return replace(block, kinds=take_rows(kinds, firsts), kind=numbers[block.kind]), known[
        block.kind
    ]

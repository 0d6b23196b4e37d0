"""Runs a batch in rounds, until every comparison is settled.

A round is finished before it is looked at, so slow cases count like quick ones. What runs next
follows from the stored cases alone, so no kill and no number of workers changes where a run stops.
"""

from __future__ import annotations

from collections.abc import Iterator

from satisfice.engine.run import Round
from satisfice.experiments.redo import reopened_arms
from satisfice.experiments.run_setup import RunSetup
from satisfice.inputs.errors import InputError
from satisfice.ledger.info import EvidenceInfo
from satisfice.ledger.removal import only_cases
from satisfice.ledger.store import Batch, Store
from satisfice.scoring.sequential.groups import verdicts
from satisfice.stats._comparison import UNCLEAR, WORSE


def require_settleable(setup: RunSetup, resumed: Batch | None) -> None:
    """Refuses a run that would pay for every case, and never be settled."""
    if resumed and not resumed.info.get("sequential"):
        raise InputError(
            f"{resumed.id} took its cases in the order given, so it cannot stop once settled. "
            "Resume it without --until-settled, or start a new experiment."
        )
    if len(setup.arms) < 2:
        raise InputError("--until-settled needs something to compare. Add a strategy or a model.")
    setup.require_prices("no cost can be settled")


def rounds(store: Store, batch: Batch, *, stop: bool) -> Iterator[Round]:
    """Ask for each once the last is stored. Unless it may `stop`, all arms run to the end."""
    info = EvidenceInfo.from_dict(batch.info)
    assert info.sequential
    reopened = reopened_arms(store, batch)
    begun = max([*store.read(batch).cases.position.tolist(), *reopened], default=-1)
    looks = list(info.sequential.looks)
    # A resume goes back to the look that opened the round which was cut short.
    first = next(at for at, look in enumerate(looks) if look > begun)
    if first:
        yield Round(looks[first - 1], None, reopened)
    for start, end in zip([0, *looks][first:], looks[first:], strict=False):
        found = _verdicts_at(store, batch, info, start) if start and stop else {}
        is_settled = bool(found) and UNCLEAR not in found.values()
        if is_settled and start > begun:
            return
        arms = [at for at, name in enumerate(info.strategies) if found.get(name) != WORSE]
        yield Round(end, None if is_settled else tuple(arms), reopened)


def _verdicts_at(store: Store, batch: Batch, info: EvidenceInfo, cases: int) -> dict[str, str]:
    block = store.read(batch)
    if block.n_cases > cases:
        block = only_cases(block, block.cases.position < cases)
    return verdicts(block, info)

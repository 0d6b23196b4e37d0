"""Cuts cases that have a time into periods, each to be decided by a fit on those before it."""

from __future__ import annotations

from collections.abc import Sequence

from satisfice.inputs.errors import InputError


def time_cuts(times: Sequence[float], folds: int) -> list[float]:
    """When each fold starts. Cases of one time stay together, and the earliest are in no fold."""
    ordered = sorted(times)
    cuts = {ordered[len(ordered) * fold // (folds + 1)] for fold in range(1, folds + 1)}
    later = sorted(cuts - {ordered[0]}) or [time for time in ordered if time > ordered[0]][:1]
    if not later:
        raise InputError(
            "Every case has the same time, so none is earlier than another. Leave time out."
        )
    return later

"""Takes many cases through a plan's steps at once. `Plan.__call__` takes one."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from satisfice.planner.questions import Question
from satisfice.planner.steps import Ask, Check, Select, Settle, Step

Rows = NDArray[np.intp]
Bought = tuple[str, ...]
Mask = NDArray[np.bool_]


class Visit(NamedTuple):
    """The rows that came to a step, and what had been bought for them by then."""

    place: int
    step: Step
    path: Bought
    rows: Rows


def walk(
    steps: Sequence[Step],
    rows: Rows,
    answers: Callable[[Question, Bought, Rows], Mask],
    stops: Callable[[Visit], Mask | None] = lambda visit: None,
    start: tuple[int, Bought] = (0, ()),
    picks: Callable[[Select, Bought, Rows], list[str | None]] | None = None,
) -> Iterator[Visit]:
    """Each step that any row comes to. `stops` marks those that end at a `Check` or a `Settle`.

    `picks` gives each row's next source at a `Select`. Each is a visit to a `Check` in its place.
    """
    waiting = [(*start, rows)]
    while waiting:
        place, path, at = waiting.pop()
        if not len(at):
            continue
        yield (visit := Visit(place, step := steps[place], path, at))
        if isinstance(step, Select):
            assert picks
            alike: dict[str | None, list[int]] = {}
            for row, source in zip(at.tolist(), picks(step, path, at), strict=True):
                alike.setdefault(source, []).append(row)
            waiting.append((place + 1, path, np.array(alike.pop(None, []), np.intp)))
            for source, own in alike.items():
                assert source is not None
                yield (visit := Visit(place, Check(source), path, at := np.array(own, np.intp)))
                ended = stops(visit)
                waiting.append((place, (*path, source), at if ended is None else at[~ended]))
        elif isinstance(step, Ask):
            yes = answers(step.question, path, at)
            waiting += [(place + 1, path, at[yes]), (place + 1 + step.skip, path, at[~yes])]
        elif isinstance(step, Check | Settle):
            ended = stops(visit)
            path = (*path, step.source) if isinstance(step, Check) else path
            waiting.append((place + 1, path, at if ended is None else at[~ended]))

"""A run's arms: each is a strategy, with the decision-maker and the model that it uses."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from satisfice.domains.settings import RunSettings
from satisfice.inputs.errors import InputError, not_one_of, quote
from satisfice.inputs.loading import load_object
from satisfice.ledger.info import arm_name
from satisfice.ledger.outcome import TODAY
from satisfice.strategies.built_in import FITTED, Recorded, Strategy, is_own, name_of, registered
from satisfice.strategies.makers.adapters import PaidModel
from satisfice.strategies.makers.mock import Mock

MAX_ARMS = 256

Maker = Mock | PaidModel | None
"""None for `learned`, which a fit supplies."""


@dataclass(frozen=True, slots=True)
class Arm:
    """One strategy with one model."""

    name: str
    """`STRATEGY@MODEL` where the run has several models, else the strategy's."""
    strategy_name: str
    strategy: Strategy | None
    """None for one that a fit supplies."""
    maker: Maker
    model: str = ""
    """The model that it calls, itself or through its maker. Empty if it can call none."""


def make_arms(strategies: Mapping[str, Strategy | None], makers: Mapping[str, Maker]) -> list[Arm]:
    """`makers` has one for each model. A strategy that calls a model gets an arm with each."""
    arms = []
    for name, strategy in strategies.items():
        first = next(iter(makers.values()))
        is_built_in = isinstance(first, PaidModel) and first.built_in
        if is_own(strategy) or (is_built_in and _asks_its_maker(strategy)):
            arms += [
                Arm(arm_name(name, model) if len(makers) > 1 else name, name, strategy, by, model)
                for model, by in makers.items()
            ]
        else:
            arms.append(Arm(name, name, strategy, first))
    if len(arms) > MAX_ARMS:
        raise InputError(f"These strategies and models make {len(arms)} arms, over {MAX_ARMS}.")
    _require_distinct([arm.name for arm in arms], "arm")
    return arms


def model_names(given: Any) -> list[str]:
    """From one name, text that lists several, or a collection of them."""
    if given is None or given == "":
        return []
    listed = split_names(given) if isinstance(given, str) else given
    names = list(listed) if isinstance(listed, Iterable) else []
    if not names or not all(isinstance(name, str) and name.strip() for name in names):
        raise InputError('model is a name, or several: --model a,b or model=["a", "b"].')
    return _require_distinct([name.strip() for name in names], "model")


def choose_strategies(settings: RunSettings, wanted: Any) -> dict[str, Strategy | None]:
    """Each is a name, a function, `file.py:NAME` or a saved plan; text may list several."""
    if wanted is None:
        wanted = settings.domain._source.default_strategies
    chosen = [_strategy(settings, reference) for reference in as_references(wanted)]
    _require_distinct([name for name, _ in chosen], "strategy")
    if not 1 <= len(chosen) <= MAX_ARMS:
        raise InputError(f"Give from 1 to {MAX_ARMS} strategies.")
    return dict(chosen)


def as_references(wanted: Any) -> list[Any]:
    """One strategy, text that lists several, or a collection of them."""
    if isinstance(wanted, str):
        return [wanted] if wanted in registered else split_names(wanted)
    return (
        list(wanted)
        if isinstance(wanted, Iterable) and not isinstance(wanted, Mapping)
        else [wanted]
    )


def split_names(listed: str) -> list[str]:
    return [name.strip() for name in listed.split(",") if name.strip()]


def _asks_its_maker(strategy: Strategy | None) -> bool:
    return not (isinstance(strategy, Recorded) or getattr(strategy, "own_labels", False))


def _require_distinct(names: Sequence[str], what: str) -> list[str]:
    seen = set()
    for name in names:
        if name in seen:
            raise InputError(f"The {what} {quote(name)} is listed twice. Use --trials to repeat.")
        seen.add(name)
    return list(names)


def _strategy(settings: RunSettings, reference: Any) -> tuple[str, Strategy | None]:
    if hasattr(reference, "_plan_for"):  # What `satisfice.plan` returns.
        return name_of(reference), reference._plan_for(settings.domain)
    if callable(reference):
        names = [name for name, known in registered.items() if known is reference]
        return (names[0] if names else name_of(reference)), reference
    text = os.fspath(reference) if isinstance(reference, os.PathLike) else str(reference)
    if text in registered or text in FITTED:
        return text, registered.get(text)
    if text == TODAY:
        return text, Recorded(TODAY)
    if text.lower().endswith(".json"):
        from satisfice.planner import load_plan

        return Path(text).stem, load_plan(text, settings.domain)
    if ":" in text:
        if not callable(found := load_object(text)):
            raise InputError(f"{text} is not a function of a Session.")
        return _strategy(settings, found)
    raise InputError(not_one_of("strategy", text, [*registered, *FITTED]))

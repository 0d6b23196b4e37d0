"""The built-in ways of choosing checks, and the register of users' own."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any, NoReturn, TypeVar, overload

from satisfice.domains.observation import STOP, Decision
from satisfice.inputs.errors import InputError, quote
from satisfice.strategies.session import Session
from satisfice.strategies.state import NO_PROBABILITIES

Strategy = Callable[[Session], Any]
S = TypeVar("S", bound=Strategy)

FITTED = {
    "planned": "Follow an adaptive policy that is learned from past cases.",
    "best_subset": "Check the best fixed set of sources, chosen on past cases.",
}

registered: dict[str, Strategy] = {}
_built_in: set[str] = set(FITTED)


@overload
def register_strategy(fn: S, *, name: str | None = None) -> S: ...
@overload
def register_strategy(fn: None = None, *, name: str | None = None) -> Callable[[S], S]: ...
def register_strategy(fn: Strategy | None = None, *, name: str | None = None) -> Any:
    """Makes a strategy available by name, in this process. It also works as a decorator.

    Args:
        fn: A function of a `Session` that returns `session.classify()`'s decision, or a label.
        name: Its name, by default the function's. A built-in one is refused.

    Example:
        >>> @register_strategy(name="order_only")
        ... def check_the_order(session):
        ...     session.fetch("get_order")
        ...     return session.classify()
        >>> Experiment("returns", cases=5).run_case(0, "order_only").fetch_count
        1
    """
    if fn is None:
        return lambda later: register_strategy(later, name=name)
    if not callable(fn):
        raise InputError("A strategy is a function of a Session. Give its name as name=.")
    name = name or name_of(fn)
    if name in _built_in:
        raise InputError(f"The strategy {quote(name)} is built in. Give yours another name.")
    registered[name] = fn
    return fn


def name_of(fn: Strategy) -> str:
    return getattr(fn, "__name__", type(fn).__name__)


def is_own(strategy: Strategy | None) -> bool:
    """Whether it is a user's code, which may call a model by itself."""
    module = getattr(strategy, "__module__", None) or ""
    return strategy is not None and not module.startswith("satisfice.")


def is_built_in(strategy: Strategy | None) -> bool:
    """Whether it is one of the plain functions below."""
    return inspect.isfunction(strategy) and strategy.__globals__ is globals()


def describe_strategies() -> dict[str, str]:
    own = {name: (fn.__doc__ or "").strip().partition("\n")[0] for name, fn in registered.items()}
    return own | FITTED


@register_strategy
def selective(session: Session) -> Decision:
    """The decision-maker picks each next source, or stops."""
    while (source := session.select().next_action) != STOP:
        session.fetch(source)
    return session.classify()


@register_strategy
def fetch_all(session: Session) -> Decision:
    """Check every source, then decide."""
    for source in session.sources:
        session.fetch(source)
    return session.classify()


@register_strategy
def fixed_order(session: Session) -> Decision:
    """Check in declared order, and stop at the first label that is not the fallback."""
    fallback = session.domain.fallback
    for source in session.sources:
        session.fetch(source)
        decision = session.classify()
        if decision.action != fallback if fallback else _is_confident(decision, session):
            break
    return decision


@register_strategy
def confidence_threshold(session: Session) -> Decision:
    """Decide first, then check in order until the top probability reaches the threshold."""
    while not _is_confident(decision := session.classify(), session):
        if decision.probabilities is None:
            session._unavailable(NO_PROBABILITIES, "the decision-maker gives no probabilities")
        if (source := session.legal_actions()[0]) == STOP:
            break
        session.fetch(source)
    return decision


@register_strategy
def initial_only(session: Session) -> Decision:
    """Check nothing, and decide from the request alone."""
    return session.classify()


class Recorded:
    """Stands for `today`, and for a live audit. They need the case, which no `Session` holds."""

    def __init__(self, name: str) -> None:
        self.__name__ = name

    def __call__(self, session: Session) -> NoReturn:
        raise TypeError(f"{self.__name__} cannot be called from another strategy")


def _is_confident(decision: Decision, session: Session) -> bool:
    odds = decision.probabilities
    return bool(odds and max(odds.values()) >= session.cfg.confidence_threshold)


_built_in.update(registered)

"""What the run loop asks of a job. Evidence experiments and routing each supply one."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Protocol

from satisfice.engine.meter import Meter
from satisfice.ledger.outcome import CaseFacts, Outcome

TIMED_OUT = "budget_time"
CRASHED = "worker_crashed"


class Attempt(Protocol):
    """One arm's decision on one case."""

    def run(self) -> Outcome:
        """Never raises, but for `Paused`, `Abandoned` and `KeyboardInterrupt`."""

    def abandon(self, stop_reason: str, message: str) -> Outcome:
        """A failure, with what was spent so far. Another thread may still be inside `run`."""


class OpenCase(Protocol):
    """A case that has been read, on which each arm makes its attempt."""

    @property
    def facts(self) -> CaseFacts: ...

    def attempt(self, arm: int, trial: int, meter: Meter) -> Attempt:
        """Runs none of the user's code, which could hang."""

    def detail(self, outcomes: list[Outcome]) -> Any:
        """JSON that the case's traces share. It is asked for once every arm has decided."""

    @property
    def known(self) -> tuple[list[Outcome], Any] | None:
        """Every arm's outcomes and the detail, where they are known without deciding."""


class Job(Protocol):
    """What the run loop runs: cases and arms. It is pickled for workers, and shared by threads."""

    @property
    def arms(self) -> Sequence[str]: ...
    @property
    def trials(self) -> int: ...
    @property
    def max_seconds(self) -> float: ...

    def open(self, item: Any) -> OpenCase:
        """The case for one item of the input, which was checked before the run began."""

"""What a run leaves behind for each case and each decision, before any price is applied."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, NamedTuple

COMPLETED = "completed"
FAILED = "failed"
UNAVAILABLE = "unavailable"
"""The arm cannot work with this decision-maker, such as a threshold without probabilities."""
OPEN = "open"
"""The arm asked for a check that was never run on the case, so its choice is not known."""

OWN_LABEL = "strategy_decided"
"""The stop reason where a strategy, such as an agent, gave the label itself."""
NO_DECISION = "no_decision"
"""The stop reason of an imported trace that holds no decision."""

TODAY = "today"
"""The arm that repeats what was checked and decided at the time."""

PATH_SEPARATOR = "|"


class Charge(NamedTuple):
    """One model call, with all that is needed to price it again."""

    provider: str
    model: str
    input_tokens: int | None
    """Cached and cache-written tokens included."""
    cached_tokens: int
    cache_write_tokens: int
    output_tokens: int | None
    """Reasoning tokens included."""
    reported_usd: float | None
    """A cost that the call stated itself; it wins over tokens."""
    reserved_usd: float | None
    """The most that a call with no usage could have cost, where that is known."""
    service_tier: str | None = None
    """None is the standard one."""


@dataclass(slots=True)
class Outcome:
    """One arm's decision on one case."""

    arm: int
    trial: int
    choice: str
    path: str
    """The sources fetched, joined by `PATH_SEPARATOR`, or the route taken. A source stands once
    for each time that it was paid for."""
    status: str
    stop_reason: str
    bill: tuple[Charge, ...]
    model_cost: float
    """The known part of the bill, at the prices of the day."""
    model_open: float
    """The most that the unknown part can add: 0 if all is known, infinite if nothing bounds it."""
    latency_ms: float
    """Simulated, from the declared latencies."""
    wall_ms: float
    trace: Hashable = None
    """Nested tuples of JSON's scalars; equal traces are stored once a block."""
    problem: str | None = None
    """What went wrong, for the log of failures."""


@dataclass(slots=True)
class CaseFacts:
    """What the ledger keeps of a case."""

    case_id: str
    answer: str
    """Empty if it was never found out."""
    scenario: str = ""
    stake: float = 1.0
    cluster: str = ""
    fingerprint: int = 0
    """A digest of the content, which tells whether an id still names the same case; 0 if none."""
    weight: float = 1.0
    audited: bool = False
    today: str = ""
    """What was decided at the time, after the checks of `today_path`."""
    today_path: str = ""
    time: float | None = None
    """Seconds since 1970."""


@dataclass(slots=True)
class FinishedCase:
    """A case that every arm has decided. It is stored whole or not at all, so data stays paired."""

    position: int
    facts: CaseFacts
    outcomes: list[Outcome]
    detail: Any = None
    """JSON that the traces of all arms share, such as the records fetched."""


def digest(text: str) -> int:
    """A 64-bit digest that is the same in every process and release."""
    hashed = hashlib.blake2b(text.encode("utf-8", "surrogatepass"), digest_size=8)
    return int.from_bytes(hashed.digest(), "little")


_canonical = json.JSONEncoder(sort_keys=True, separators=(",", ":"), default=str).encode


def fingerprint(content: Any) -> int:
    """A digest of JSON content that key order and spacing do not change."""
    try:
        return digest(_canonical(content))
    except TypeError:  # Keys of mixed types cannot be sorted until they are text.
        return digest(_canonical(json.loads(json.dumps(content, default=str, skipkeys=True))))


def run_id(batch_id: str | None, case_id: str, arm: str, trial: int) -> str:
    """Derived rather than stored, which saves a column."""
    return f"run_{digest(f'{batch_id}/{len(case_id)}/{case_id}/{arm}/{trial}'):016x}"


def parse_bill(text: str) -> list[Charge]:
    return [Charge(*call) for call in json.loads(text)]

"""Decides one live request with the strategy that won an experiment."""

from __future__ import annotations

import json
import os
import threading
import time
import warnings
from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from satisfice.domains.cases.datasets import data_folder, find_cases, read_item
from satisfice.domains.domain import Domain
from satisfice.domains.registry import DomainLike
from satisfice.engine.budget import Budget
from satisfice.engine.executors.executor import failures_of
from satisfice.engine.executors.thread_pool import decide_now
from satisfice.engine.problems import ProblemLog
from satisfice.experiments.arms import Arm
from satisfice.experiments.run_setup import RunSetup, set_up_run
from satisfice.experiments.runs import Origin, RunResult
from satisfice.inputs.config import ConfigLike
from satisfice.inputs.documents import check_nesting
from satisfice.inputs.errors import InputError
from satisfice.inputs.folders import require_writable
from satisfice.inputs.validation import share
from satisfice.ledger.database import StoreError
from satisfice.ledger.live import LIVE, append_live, live_batch_id
from satisfice.ledger.outcome import digest, fingerprint
from satisfice.ledger.store import Store
from satisfice.providers.redaction import redact
from satisfice.strategies.built_in import Recorded
from satisfice.strategies.live_records import Connector, LiveCase

if TYPE_CHECKING:
    from satisfice.planner import Fits

MAX_KEPT_FITS = 16
_AUDIT = "(audit)"

_fits: dict[tuple[Any, ...], Fits] = {}
_fitting = threading.Lock()


def decide(
    domain: DomainLike,
    request: str,
    connectors: Mapping[str, Connector] | None = None,
    subject: Any = None,
    initial_facts: Mapping[str, Any] | None = None,
    stake: float = 1,
    strategy: Any = "selective",
    provider: str | None = None,
    save: bool = True,
    *,
    case_id: str | None = None,
    model: str | None = None,
    base_url: str | None = None,
    adapter_factory: Callable[[], Any] | None = None,
    overrides: Mapping[str, Any] | None = None,
    config: ConfigLike = None,
    audit: float = 0.0,
) -> RunResult:
    """Decides one live request, under the same limits and with the same trace as an experiment.

    Bad arguments raise `InputError`. A later failure gives the fallback label, so look at the
    result's `status`. The result is not graded.

    Args:
        domain: Anything that `get_domain` takes.
        request: What is asked.
        connectors: For each source, a function of `subject` that gives a payload, a list of them,
            or None. It is called only if the source is fetched. Without one it is unavailable.
        subject: What connectors are called with. The decision-maker never sees it.
        initial_facts: What is known for free.
        stake: What the case's penalties are multiplied by.
        strategy: A name, a function, `file.py:NAME` or a plan.
        provider: The decision-maker, as `Experiment` takes it; by default `mock`, or `learned`
            for a table.
        save: Whether the decision goes into the store.
        case_id: Its name there; by default the time and a random suffix.
        model: The model to call.
        base_url: The address of an OpenAI-compatible server.
        adapter_factory: Makes your own decision-maker, with `select(obs)` and `classify(obs)`.
        overrides: Settings to change, as `--set` does, like `{"limits": {"max_seconds": 5}}`.
        config: A settings file, or an experiment's `cfg`.
        audit: The share of cases, picked by a hash of the id, for which every other check is
            bought after deciding. `audited` marks them, so that their answers can be found out.

    Example:
        >>> sources = {
        ...     "get_policy": lambda subject: {"return_window_days": 30},
        ...     "get_order": lambda subject: {"order_status": "delivered", "purchase_age_days": 75},
        ... }
        >>> run = decide("returns", "The lamp came cracked.", sources, {"order_id": 7})
        >>> run.terminal.action, run.fetch_count
        ('reject', 2)
    """
    setup = set_up_run(
        domain, config, overrides, strategies=[strategy], provider=provider, model=model,
        base_url=base_url, adapter_factory=adapter_factory, connectors=connectors,
    )  # fmt: skip
    settings, cfg = setup.settings, setup.settings.cfg
    if len(setup.models) > 1:
        raise InputError("A live decision is made with one model. Name the one that won.")
    setup.check(None)
    if setup.has_today:
        raise InputError(
            "today repeats past decisions, and cannot make a new one. Name a strategy."
        )
    case = _live_case(case_id, request, subject, initial_facts, stake)
    case.audit = digest(f"audit/{case.case_id}") < share(audit, "audit") * 2**64
    if gaps := settings.domain._source.live_gaps(case.initial_facts, case.stake):
        said = f"The table's cases had {', '.join(gaps)}. Give that too, or this may decide badly."
        warnings.warn(said, RuntimeWarning, stacklevel=2)
    store = _open_store(Path(cfg.db_path).absolute()) if save else None
    fits = _fitted(setup) if setup.to_fit else None
    job = setup.job(fits, read_item, answers=_past_answers(settings.domain))
    if case.audit:
        job = replace(job, members=[*job.members, Arm(_AUDIT, _AUDIT, Recorded(_AUDIT), None)])
    finished = decide_now(job, Budget(), case)
    # The audit's checks are kept with the case, and are no part of what the decision cost.
    del finished.outcomes[1:]
    finished.facts.time, finished.detail = time.time(), [*finished.detail, case.initial_facts]
    info, batch_id = setup.info(split=LIVE), None
    if categorical := sorted(settings.domain.categorical):
        info.description["categorical"] = categorical
    if store:
        saved = info.to_dict()
        batch_id = live_batch_id(saved)
        ProblemLog(cfg.log_path, batch_id).write(failures_of([finished], job))
        try:
            append_live(store, batch_id, saved, finished)
        except (StoreError, InputError) as error:  # The decision is paid for, and still wanted.
            warnings.warn(f"The decision was not saved: {error}", RuntimeWarning, stacklevel=2)
    origin = Origin(
        info, batch_id, datetime.now(UTC).isoformat(timespec="seconds"), settings.domain
    )
    return RunResult._of(origin, finished.facts, finished.outcomes[0], finished.detail)


def _past_answers(domain: Domain) -> Mapping[str, float]:
    """They choose what a failure answers where there is no fallback. A service may lack them."""
    return {} if domain.fallback else domain._source.answers("dev")


def _live_case(
    case_id: str | None, request: str, subject: Any, facts: Any, stake: float
) -> LiveCase:
    if not isinstance(facts, Mapping | None):
        raise InputError("initial_facts must map names to values.")
    facts = dict(facts or {})
    check_nesting(facts, "initial_facts")
    check_nesting(subject, "subject")
    name = subject if isinstance(subject, str) else json.dumps(subject, default=str, skipkeys=True)
    return LiveCase(
        case_id=case_id or f"{datetime.now(UTC):%Y%m%dT%H%M%SZ}-{os.urandom(5).hex()}",
        request=request,
        oracle_action="",
        hidden_evidence={},
        split=LIVE,
        subject_id=None if subject is None else redact(name),
        initial_facts=facts,
        stake=stake,
        subject={} if subject is None else subject,
    )


def _fitted(setup: RunSetup) -> Fits:
    """Fitted on all of `dev`, and again only when its file or the settings change."""
    domain, cfg = setup.settings.domain, setup.settings.cfg
    dev = Path(domain._source.splits().get("dev") or data_folder(domain, cfg) / "dev.jsonl")
    settings = fingerprint([setup.settings.config_hash, domain.describe()])
    with _fitting:
        held = domain._source.held_digest("dev")
        cases = None if held or dev.exists() else find_cases(domain, cfg, "dev")
        version = held or (dev.absolute(), (file := dev.stat()).st_mtime_ns, file.st_size)
        key = (version, settings, frozenset(setup.to_fit))
        if key not in _fits:
            if len(_fits) >= MAX_KEPT_FITS:
                del _fits[next(iter(_fits))]
            cases = cases or find_cases(domain, cfg, "dev")
            _fits[key] = setup.fit(cases, cross_fit=False)
        return _fits[key]


def _open_store(path: Path) -> Store:
    """Opening and closing the file would take longer than a decision, so it is kept open."""
    store = _kept_store(path, os.getpid())
    if store.path and not store.path.exists():
        store.close()
        require_writable(path.parent)
    return store


@lru_cache(maxsize=8)
def _kept_store(path: Path, process: int) -> Store:
    """A connection must not cross a fork, so each process has its own."""
    require_writable(path.parent)
    return Store(path)

"""One run from end to end: every refusal first, then the calls, then the run file."""

from __future__ import annotations

import inspect
import subprocess
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from satisfice._version import __version__
from satisfice.engine.run import Progress
from satisfice.inputs.errors import InputError
from satisfice.inputs.folders import require_writable
from satisfice.inputs.validation import whole_number
from satisfice.ledger.store import Batch, Store
from satisfice.providers.prices import Rates
from satisfice.routing._values import digest
from satisfice.routing.analysis import advice, soundness
from satisfice.routing.analysis.gates import Gates, Unmeasurable
from satisfice.routing.analysis.golden_hashes import golden_hash_problem
from satisfice.routing.artifact import SCHEMA_VERSION, Run
from satisfice.routing.baseline import compare, cost_gap, validate_run, validate_tolerances
from satisfice.routing.metrics import aggregate
from satisfice.routing.running.driver import ROUTING, Driver, Pacing
from satisfice.routing.running.golden import MAX_ITEMS, GoldenLike, load_golden
from satisfice.routing.running.places import PathLike, Project, find_batch, find_run, save
from satisfice.routing.running.pricing import price_table
from satisfice.routing.running.records import Record
from satisfice.routing.running.scoring import Scorer

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

Baseline = PathLike | Mapping[str, Any] | None


@dataclass(frozen=True, slots=True)
class Setup:
    """A harness's arguments, checked."""

    pipeline: Callable[..., Any]
    scorer: Scorer
    scorer_name: dict[str, str]
    auto_routes: list[str]
    escalation_routes: list[str]
    cost_basis: str
    echo_inputs: bool
    pricing_path: str | None
    rates: dict[str, Rates]
    runs_dir: PathLike | None
    concurrency: int
    timeout: float | None


@dataclass(frozen=True, slots=True)
class Request:
    """One run's arguments. Those after `resume` are the command line's alone."""

    golden: GoldenLike
    baseline: Baseline = None
    note: str = ""
    tolerances: Mapping[str, Any] | None = None
    counterfactual: int | None = None
    budget: float | None = None
    resume: PathLike | None = None
    gates: Gates | None = None
    recipe: dict[str, Any] = field(default_factory=dict)
    """What lets `--resume` alone set the run up again."""


class Evaluation:
    """One run of a harness. Making one refuses whatever is wrong, before anything is spent."""

    def __init__(self, setup: Setup, request: Request, loop: AbstractEventLoop | None = None):
        self._setup, self._request = setup, request
        self._project = Project.here()
        self._warnings = [*self._project.warnings]
        prices = price_table(self._project.prices, setup.rates)
        pacing = Pacing(setup.concurrency, setup.timeout, request.budget)
        self.driver = Driver(setup.pipeline, setup.scorer, prices, pacing, loop)
        self._tolerances = validate_tolerances(request.tolerances)
        self._check_counterfactual()
        self.golden = load_golden(request.golden, [*setup.auto_routes, *setup.escalation_routes])
        self._measured = {
            "golden_set": self.golden.describe(),
            "scorer": dict(setup.scorer_name),
            "route_policy": {
                "auto_routes": list(setup.auto_routes),
                "escalation_routes": list(setup.escalation_routes),
            },
            "cost_basis": setup.cost_basis,
            "pricing_file": {
                "source": setup.pricing_path or "built-in",
                "sha256": digest(prices.own_version),
            },
        }
        self._baseline, self._baseline_path = self._usable_baseline()
        self._check_recall_gate()
        if setup.runs_dir is not None:
            require_writable(str(setup.runs_dir))

    def finish(self, progress: Progress | None = None, *, only_to_show: bool = False) -> Run:
        """With `only_to_show`, the run's items may be a sequence that is not a list."""
        setup, request = self._setup, self._request
        with self._project.store(setup.runs_dir) as store, self.driver as driver:
            batch = self._batch(store)
            items = self.golden.items
            batch, decided = driver.decide(store, batch, items, progress)
            aggregates = aggregate(decided, batch.info["route_policy"])
            size = request.counterfactual
            is_plain = not (size or setup.echo_inputs or self._baseline)
            records: Sequence[Record] = decided if only_to_show and is_plain else list(decided)
            if setup.echo_inputs:
                for record, item in zip(records, decided.items, strict=True):
                    record["input_echo"] = item.input
            if size and batch.finished:
                aggregates["counterfactual"] = driver.force(store, batch, items, records, size)
        run: Run = {
            "schema_version": SCHEMA_VERSION,
            "manifest": self._manifest(batch, aggregates),
            "items": records,
            "aggregates": aggregates,
        }
        run["manifest"]["warnings"] = [
            *self._warnings,
            *self.golden.notes,
            *filter(None, [store.note]),
            *advice.misnamed_routes(run),
            *advice.other_warnings(run, request.budget),
        ]
        if self._baseline is not None:
            block = compare(run, self._baseline, self._tolerances)
            run["baseline"] = {**block, "path": self._baseline_path}
        if request.gates:
            run["manifest"]["gate"] = request.gates.judge(run)
        if setup.runs_dir is not None:
            save(run, setup.runs_dir)
        return run

    def _check_counterfactual(self) -> None:
        if (size := self._request.counterfactual) is None:
            return
        if whole_number(size, "counterfactual", 0, MAX_ITEMS) and not accepts(
            self._setup.pipeline, "input", force_route="route"
        ):
            raise InputError(
                "Counterfactual routing calls the pipeline with force_route=NAME, which it does "
                "not take. Write it as pipeline(input, force_route=None)."
            )

    def _check_recall_gate(self) -> None:
        gates, escalation = self._request.gates, self._setup.escalation_routes
        if gates is None or gates.min_escalation_recall is None:
            return
        if not any(item.expected_route in escalation for item in self.golden.items):
            way_out = (
                "Give some golden items an expected_route that is an escalation route."
                if escalation
                else "Declare an --escalation-route."
            )
            raise Unmeasurable(f"min_escalation_recall needs a figure that is unknown. {way_out}")

    def _usable_baseline(self) -> tuple[Mapping[str, Any] | None, str | None]:
        given, path = self._request.baseline, None
        if given is None:
            return None, None
        if not isinstance(given, Mapping):
            given, file = find_run(given, self._setup.runs_dir)
            path = str(file)
        if not (problems := validate_run(given)):
            problems = soundness.differences(self._measured, given["manifest"])
            keyed = [
                (soundness.content(item.input_hash, item.expected, item.expected_route), item.id)
                for item in self.golden.items
            ]
            if isinstance(changed := soundness.pair(keyed, given), str):
                problems.append(changed)
        place = f"{path}: the baseline" if path else "The baseline"
        if problems:
            raise InputError(f"{place} is incompatible: {'; '.join(problems)}. Record a new one.")
        coming = {"manifest": self._measured}
        if gap := golden_hash_problem(coming, given) or cost_gap(given, self._tolerances):
            raise Unmeasurable(f"{place} cannot be gated on: {gap}.")
        return given, path

    def _batch(self, store: Store) -> Batch:
        request = self._request
        if request.resume is None:
            info = {**self._measured, "seed": self._project.config.seed, "recipe": request.recipe}
            info["home"] = store.path and str(store.path.parent.parent)
            info["code"] = _file_digest(self._setup.pipeline)
            return store.create(ROUTING, info, len(self.golden.items))
        if store.path is None:
            raise InputError("A run that is kept nowhere cannot be resumed. Give its runs folder.")
        batch = find_batch(store, request.resume)
        problems = soundness.differences(self._measured, batch.info)
        for key, name in (("golden_set", "the golden set"), ("pricing_file", "the price list")):
            now: Any = self._measured[key]
            if now["sha256"] != batch.info[key]["sha256"]:
                problems.append(f"{name} has changed")
        if problems:
            raise InputError(f"{batch.id} cannot be resumed: {'; '.join(problems)}. Run it afresh.")
        if batch.done_cases and batch.info["code"] != _file_digest(self._setup.pipeline):
            self._warnings.append(
                f"The pipeline's file has changed since this run began, and {batch.done_cases:,} "
                "of its answers came before this resume. To measure one version, run it afresh."
            )
        return batch

    def _manifest(self, batch: Batch, aggregates: Mapping[str, Any]) -> dict[str, Any]:
        status = "measurement_failed" if aggregates["measurement_errors"] else "complete"
        golden: Any = self._measured["golden_set"]
        return {
            "run_id": batch.id,
            "harness_version": __version__,
            "started_at": batch.created_at,
            "finished_at": datetime.now(UTC).isoformat(timespec="seconds"),
            "status": status if batch.finished else "incomplete",
            "stopped": batch.stopped,
            "git_sha": _git_sha(),
            "config_hash": digest({**self._measured, "golden_set": golden["sha256"]}),
            **self._measured,
            "note": str(self._request.note),
        }


def accepts(function: object, *arguments: object, **keywords: object) -> bool:
    if not callable(function):
        return False
    try:
        inspect.signature(function, follow_wrapped=False).bind(*arguments, **keywords)
    except TypeError:
        return False
    except ValueError:  # Native code may not say what it takes.
        pass
    return True


def _file_digest(function: Callable[..., Any]) -> str | None:
    try:
        return digest(Path(inspect.getfile(inspect.unwrap(function))).read_text("utf-8"))
    except (OSError, TypeError, ValueError):
        return None


def _git_sha() -> str | None:
    try:
        command = ["git", "rev-parse", "HEAD"]
        done = subprocess.run(command, capture_output=True, text=True, timeout=5, check=True)
    except (OSError, subprocess.SubprocessError):
        return None
    return done.stdout.strip()

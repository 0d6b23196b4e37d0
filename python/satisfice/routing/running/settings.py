"""The settings of `route run`: a JSON file, under what a resumed run saved, under the flags."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any, get_args, get_type_hints

from satisfice.inputs.documents import read_json
from satisfice.inputs.errors import InputError, not_one_of
from satisfice.inputs.loading import load_object
from satisfice.ledger.store import Batch, Store
from satisfice.routing._values import described
from satisfice.routing.analysis.gates import Gates
from satisfice.routing.baseline import Tolerances, validate_tolerances
from satisfice.routing.running.driver import reached_budget
from satisfice.routing.running.evaluation import Evaluation, Request
from satisfice.routing.running.harness import Harness
from satisfice.routing.running.places import DEFAULT_RUNS_DIR, Project, find_batch, is_run_name
from satisfice.routing.running.scaffold import CONFIG_FILE

_CONFIG_NAMES = (CONFIG_FILE, "routeval.json")
_PATHS = ("golden", "pricing", "baseline", "tolerances", "runs_dir", "html", "resume")
_WORDS = {str: "text", bool: "true or false", int: "a whole number", float: "a number",
          list: "a list of names", dict: "an object"}  # fmt: skip


@dataclass(slots=True)
class Settings:
    pipeline: str | None = None
    golden: str | None = None
    scorer: str | None = None
    pricing: str | None = None
    auto_routes: list[str] | None = field(default_factory=list)
    escalation_routes: list[str] | None = field(default_factory=list)
    baseline: str | None = None
    tolerances: str | dict[str, Any] | None = None
    runs_dir: str | None = None
    allow_errors: bool | None = None
    min_accuracy: float | None = None
    min_escalation_recall: float | None = None
    max_cost_per_correct_usd: float | None = None
    cost_basis: str | None = None
    note: str | None = None
    no_artifact: bool | None = None
    echo_inputs: bool | None = None
    counterfactual: int | None = None
    budget: float | None = None
    concurrency: int | None = None
    timeout: float | None = None
    resume: str | None = None
    html: str | None = None


def gather(config: str | None, flags: Mapping[str, Any]) -> Settings:
    """Without `config`, a file is looked for unless the flags name a pipeline and a golden set."""
    given = {key: value for key, value in flags.items() if value is not None and value != []}
    file = Path(config) if config else None
    if file is None and not {"pipeline", "golden"} <= given.keys():
        file = _find_config()
    written = _read_config(file) if file else {}
    merged = written | given
    if resume := merged.get("resume"):
        with Project.here().store(merged.get("runs_dir", DEFAULT_RUNS_DIR)) as store:
            batch = find_batch(store, resume)
            saved = _saved_settings(store, batch)
            if reached_budget(store, batch):  # To resume it then is to ask for more.
                saved.pop("budget", None)
        merged = (saved | written if config or not saved else saved) | given
        merged |= {"resume": batch.id, "runs_dir": (written | given).get("runs_dir")}
    if not {"pipeline", "golden"} <= merged.keys():
        raise InputError(
            "Give --pipeline file.py:NAME and --golden FILE, or a --config that names both. "
            "`satisfice route init` writes an example."
        )
    return Settings(**merged)


def prepare(settings: Settings) -> Evaluation:
    """Loads the user's code, and refuses whatever is wrong before the first call."""
    s = settings
    if s.no_artifact and s.resume:
        raise InputError("--no-artifact keeps nothing, so it cannot go with --resume. Drop one.")
    gates = Gates(
        bool(s.allow_errors), s.min_accuracy, s.min_escalation_recall, s.max_cost_per_correct_usd
    )
    tolerances = read_tolerances(s.tolerances)
    harness = Harness(
        load_object(s.pipeline or ""),
        auto_routes=s.auto_routes or (),
        escalation_routes=s.escalation_routes or (),
        scorer=s.scorer or "normalized",
        cost_basis=s.cost_basis or "deployment",
        echo_inputs=bool(s.echo_inputs),
        pricing_path=s.pricing,
        runs_dir=None if s.no_artifact else s.runs_dir or DEFAULT_RUNS_DIR,
        concurrency=1 if s.concurrency is None else s.concurrency,
        timeout=s.timeout,
    )
    saved = {
        k: v for k, v in asdict(s).items() if v is not None and k not in ("resume", "runs_dir")
    }
    request = Request(s.golden or "", s.baseline, s.note or "", tolerances, s.counterfactual,
                      s.budget, s.resume, gates, _anchored(saved, Path.cwd()))  # fmt: skip
    return Evaluation(harness._setup, request)


def read_tolerances(given: str | Mapping[str, Any] | None) -> Tolerances:
    if isinstance(given, str):
        return validate_tolerances(read_json(given), given)
    return validate_tolerances(given)


def _saved_settings(store: Store, batch: Batch) -> dict[str, Any]:
    """A project that was moved or copied with its store goes on in its new place."""
    saved = dict(batch.info["recipe"])
    moved = dict(saved)
    for key in saved.keys() & {"pipeline", "scorer", *_PATHS}:
        with suppress(TypeError, ValueError):  # It is no path, or lies outside the project.
            inside = Path(saved[key]).relative_to(batch.info["home"])
            moved[key] = str(Path(store.path or "").parent.parent / inside)
    return moved if Path(moved.get("golden", "")).is_file() else saved


def _find_config() -> Path | None:
    """In the working folder, or else in the one folder below it that `init` wrote."""
    for name in _CONFIG_NAMES:
        if Path(name).is_file():
            return Path(name)
    found = sorted(Path().glob(f"*/{CONFIG_FILE}")) or [
        *Path().glob("routeval_example/routeval.json")
    ]
    if len(found) > 1:
        raise InputError(f"Both {found[0]} and {found[1]} could be meant. Name one with --config.")
    return found[0] if found else None


def _read_config(file: Path) -> dict[str, Any]:
    """Types are strict, so that a slip such as `"min_accuracy": false` cannot loosen a gate."""
    content = read_json(file)
    if not isinstance(content, dict):
        raise InputError(f'{file}: write an object, like {{"pipeline": "pipeline.py:pipeline"}}.')
    hints = get_type_hints(Settings)
    for key, value in content.items():
        if key not in hints:
            raise InputError(
                f"{file}: {not_one_of('key', key, (f.name for f in fields(Settings)))}"
            )
        kinds = [getattr(kind, "__origin__", kind) for kind in get_args(hints[key])]
        if type(value) not in kinds and not (type(value) is int and float in kinds):
            wanted = " or ".join(_WORDS[kind] for kind in kinds[:-1])
            raise InputError(f"{file}: {key} is {described(value)}; it must be {wanted}.")
    if isinstance(content.get("tolerances"), dict):
        validate_tolerances(content["tolerances"], str(file))
    return _anchored({k: v for k, v in content.items() if v is not None}, file.parent)


def _anchored(settings: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """With each path taken from `folder`."""
    found = dict(settings)
    for key, value in settings.items():
        if not isinstance(value, str):
            continue
        where, _, name = value.rpartition(":")
        if key in ("pipeline", "scorer") and where:
            beside = folder / f"{where}.py"
            if where.endswith(".py") or beside.is_file():
                found[key] = f"{folder / where if where.endswith('.py') else beside}:{name}"
        elif key in _PATHS and value and not is_run_name(value):
            found[key] = str(folder / value)
    return found

"""The YAML file of a table domain."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any

from satisfice.domains.observation import NOT_RUN
from satisfice.inputs.errors import InputError, not_one_of, quote
from satisfice.inputs.tables.frames import Frame
from satisfice.inputs.tables.spelling import name_key
from satisfice.inputs.validation import Checked, validate, whole_number

SPLITS = ("dev", "test")
DEFAULT_FOLDS = 5
MAX_FOLDS = 100
_GROUPED = re.compile(r"[1-9]\d{0,2}([,. ']\d{3})+")


@dataclass(slots=True)
class SourceSpec(Checked):
    cost: float
    group: str | None = None
    columns: list[str] | None = None
    description: str | None = None
    latency_ms: float = 0.0
    empty: str | None = None


@dataclass(slots=True)
class TodaySpec(Checked):
    decision: str
    checks: str | None = None


@dataclass(slots=True)
class Placeholders(Checked):
    """The stand-in values that `init` wrote. A price or penalty that equals one is not yet real."""

    cost: float | None = None
    loss: float | None = None


@dataclass(slots=True)
class Spec(Checked):
    data: dict[str, str]
    label: str
    sources: dict[str, SourceSpec]
    loss: dict[str, Any]
    name: str = ""
    title: str = ""
    task: str = ""
    id: str | None = None
    scenario: str | None = None
    cluster: str | None = None
    stake: str | None = None
    known: list[str] = field(default_factory=list)
    groups: dict[str, float] = field(default_factory=dict)
    fallback: str | None = None
    categorical: list[str] = field(default_factory=list)
    folds: str = str(DEFAULT_FOLDS)
    placeholders: Placeholders = field(default_factory=Placeholders)
    today: TodaySpec | None = None
    empty: str | None = None
    audit: str | None = None
    weight: str | None = None
    time: str | None = None
    prevalence: dict[str, Any] = field(default_factory=dict)
    volume: float | None = None
    constraints: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Layout:
    """Which columns of which files make a case."""

    domain: str
    request: str
    files: tuple[tuple[str, Path | Frame], ...]
    label: str
    labels: tuple[str, ...]
    id: str | None
    scenario: str | None
    cluster: str | None
    stake: str | None
    fold: str | None
    known: tuple[str, ...]
    sources: tuple[tuple[str, tuple[str, ...]], ...]
    categorical: frozenset[str]
    today: str | None
    today_checks: str | None
    audit: str | None
    weight: str | None
    time: str | None
    empty: tuple[tuple[str, str], ...]
    """What an empty cell means, for each source of which the file says so or `today` implies it."""

    @property
    def hidden(self) -> dict[str, str]:
        """The columns that no decision-maker may see, by their role."""
        roles = {
            "time": self.time, "weight": self.weight, "audit": self.audit,
            "today.checks": self.today_checks, "today": self.today, "folds": self.fold,
            "cluster": self.cluster, "scenario": self.scenario, "id": self.id, "label": self.label,
        }  # fmt: skip
        return {role: column for role, column in roles.items() if column}

    @property
    def fields(self) -> list[str]:
        """The columns that a decision-maker can come to see."""
        paid = [column for _, columns in self.sources for column in columns]
        return list(dict.fromkeys([*self.known, *paid]))


def make_spec(given: dict[str, Any], place: str, folder: Path, name: str) -> tuple[Spec, Layout]:
    """From a domain file's keys. Its tables are in `folder`, and `name` is the default."""
    spec = validate(Spec, _long_form(given, place), place)
    spec.name = spec.name or name
    spec.task = spec.task or f"Decide the {spec.label} of each case."
    for split in spec.data:
        if split not in SPLITS:
            raise InputError(f"{place}: under data, {not_one_of('split', split, SPLITS)}")
    if "dev" not in spec.data:
        raise InputError(f"{place}: data.dev is missing. Name the table that is learned from.")
    by_count = spec.folds.lstrip("-").isdecimal() and len(spec.folds) < 20
    if by_count:
        whole_number(int(spec.folds), f"{place}: folds", 2, MAX_FOLDS)
    sources = tuple(
        (name, tuple(dict.fromkeys(source.columns or [name])))
        for name, source in spec.sources.items()
    )
    fields = [*spec.known, *(column for _, columns in sources for column in columns)]
    layout = Layout(
        domain=spec.name,
        request=spec.task,
        files=tuple((split, _in(folder, file, place)) for split, file in spec.data.items()),
        label=spec.label,
        labels=_labels(spec),
        id=spec.id,
        scenario=spec.scenario,
        cluster=spec.cluster,
        stake=spec.stake,
        fold=None if by_count else spec.folds,
        known=tuple(dict.fromkeys(spec.known)),
        sources=sources,
        categorical=_categorical(spec, fields),
        today=spec.today.decision if spec.today else None,
        today_checks=spec.today.checks if spec.today else None,
        audit=spec.audit,
        weight=spec.weight,
        time=spec.time,
        empty=_meanings(spec),
    )
    _check_history(layout, place)
    if len(layout.labels) < 2:
        raise InputError(f"{place}: loss needs a line for each label, and so at least two.")
    _refuse_shown_secrets(layout, place)
    return spec, layout


def _long_form(given: dict[str, Any], place: str) -> dict[str, Any]:
    """Spells out the short forms: one file, one column for a list, a bare price for a source."""
    spec = {key: value for key, value in given.items() if value is not None}
    if isinstance(spec.get("data"), str):
        spec["data"] = {"dev": spec["data"]}
    if isinstance(spec.get("today"), str):
        spec["today"] = {"decision": spec["today"]}
    if isinstance(volume := spec.get("volume"), str) and _GROUPED.fullmatch(volume):
        spec["volume"] = re.sub(r"\D", "", volume)
    for key in ("known", "categorical"):
        if isinstance(spec.get(key), str):
            spec[key] = [spec[key]]
    if isinstance(spec.get("sources"), dict):
        spec["sources"] = {name: _long_source(source) for name, source in spec["sources"].items()}
    for key in ("sources", "groups", "loss"):
        _refuse_slips(spec.get(key), f"{place}: under {key}")
    return spec


def _refuse_slips(section: Any, place: str) -> None:
    """Between braces, YAML takes the 50 of `cost: 1,50`, and all of `cost:1`, for a key."""
    if isinstance(section, dict):
        for (name, value), (stray, nothing) in pairwise(section.items()):
            if nothing is None and stray.isdecimal() and str(value).isdecimal():
                raise InputError(
                    f"{place}, {name} is {value},{stray}. Write numbers here with a decimal point "
                    "and no thousands mark, like 1250.50."
                )
        for name, value in section.items():
            if value is None and ":" in name:
                raise InputError(f"{place}, {quote(name)} needs a space after its colon.")
            if value is None and name == "cost":
                raise InputError(f"{place}, cost is empty. Write the price, or 0 if it is free.")
            _refuse_slips(value, f"{place}.{name}")


def _long_source(source: Any) -> Any:
    if isinstance(source, str):
        return {"cost": source}
    if isinstance(source, dict) and isinstance(source.get("columns"), str):
        return source | {"columns": [source["columns"]]}
    return {} if source is None else source


def _in(folder: Path, file: str, place: str) -> Path:
    if "\0" in file:
        raise InputError(f"{place}: data holds a NUL character. Type the file's name again.")
    return (folder / Path(file.replace("\\", "/")).expanduser()).resolve()


def _meanings(spec: Spec) -> tuple[tuple[str, str], ...]:
    usual = spec.empty or (NOT_RUN if spec.today else None)
    given = ((name, source.empty or usual) for name, source in spec.sources.items())
    return tuple((name, "_".join(re.split("[ _-]+", said.lower()))) for name, said in given if said)


def _check_history(layout: Layout, place: str) -> None:
    if layout.audit and not layout.today_checks:
        raise InputError(
            f"{place}: audit needs to know which checks today's policy bought, apart from the "
            "audit's. Write `today: {decision: COLUMN, checks: COLUMN}`."
        )
    if layout.time and layout.fold:
        raise InputError(f"{place}: time makes the folds, so folds cannot name a column. Keep one.")
    if layout.today and name_key(layout.today) == name_key(layout.label):
        raise InputError(
            f"{place}: today and label name one column. label is what turned out to be right, and "
            "today is what was decided at the time."
        )


def _labels(spec: Spec) -> tuple[str, ...]:
    """The keys of `loss`. A fallback that is not among them is then reported as unpriced."""
    return tuple(dict.fromkeys([*spec.loss, *filter(None, [spec.fallback])]))


def _categorical(spec: Spec, fields: list[str]) -> frozenset[str]:
    """The listed columns, as the sources spell them. A source's id stands for all its columns."""
    by_key: dict[str, list[str]] = {}
    for name, source in spec.sources.items():
        by_key[name_key(name)] = source.columns or [name]
    by_key |= {name_key(column): [column] for column in fields}
    return frozenset(c for name in spec.categorical for c in by_key.get(name_key(name), [name]))


def _refuse_shown_secrets(layout: Layout, place: str) -> None:
    hidden = {name_key(column): role for role, column in layout.hidden.items()}
    shown = [("known", column) for column in layout.known]
    shown += [("stake", layout.stake)] if layout.stake else []
    shown += [(f"source {quote(s)}", c) for s, columns in layout.sources for c in columns]
    for user, column in shown:
        if role := hidden.get(name_key(column)):
            raise InputError(
                f"{place}: {user} uses the column {quote(column)}, which is the {role} column and "
                "must stay hidden from the decision-maker. Remove it from one of the two."
            )

"""A plan as versioned JSON. The flowchart can be read and edited; the model is packed."""

from __future__ import annotations

import base64
import math
import os
import zlib
from dataclasses import asdict, dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

import numpy as np

from satisfice.domains.cases.cells import STAKE
from satisfice.domains.domain import Domain
from satisfice.inputs.documents import MIB, read_json
from satisfice.inputs.errors import InputError, not_one_of, quote
from satisfice.inputs.validation import Checked, validate
from satisfice.ledger.cost_model import CostModel
from satisfice.ledger.outcome import fingerprint
from satisfice.planner.origin import FittedOn
from satisfice.planner.policy import Plan
from satisfice.planner.questions import Among, AtMost, Finding, Question
from satisfice.planner.steps import Ask, Check, Decide, Select, Settle, Step, sources_of
from satisfice.stats._learning import Model, model_from
from satisfice.strategies.makers.features import Feature, Schema
from satisfice.strategies.makers.learned import Learned

FORMAT = "satisfice-plan"
VERSION = 1
MAX_MODEL_BYTES = 256 * MIB
_AGAIN = "Make it again with `satisfice plan --output FILE`."


@dataclass(slots=True)
class _Feature(Checked):
    name: str
    source: str | None = None
    categories: tuple[str, ...] | None = None
    word: str | None = None
    least: float | None = None
    gaps: bool = False


@dataclass(slots=True)
class _Step(Checked):
    step: Literal["check", "ask", "settle", "select", "decide"]
    source: str = ""
    features: tuple[int, ...] = ()
    sign: Literal["", "-", "/"] = ""
    at_most: float | None = None
    among: list[str] | None = None
    finding: str | None = None
    if_missing: bool = False
    no: int = 0
    limits: dict[str, float] = field(default_factory=dict)
    prices: dict[str, float] = field(default_factory=dict)
    foresight: float = 0.0
    label: str | None = None
    text: str = ""


@dataclass(slots=True)
class _CostModel(Checked):
    labels: tuple[str, ...]
    fallback: str | None
    prices: dict[str, float]
    group_of: dict[str, str]
    fees: dict[str, float]
    loss: dict[str, dict[str, float]]


@dataclass(slots=True)
class _Saved(Checked):
    format: str
    version: int
    domain: str
    steps: list[_Step]
    stake: float | None
    traffic: dict[str, tuple[float, float | None]]
    fitted_on: FittedOn
    tariff: _CostModel
    classes: tuple[str, ...]
    sources: tuple[str, ...]
    features: list[_Feature]
    model: str
    charges: tuple[tuple[float, ...], ...] | None = None


def plan_to_dict(plan: Plan) -> dict[str, Any]:
    maker = plan.maker
    packed = zlib.compress(maker.model.numbers().astype("<f8").tobytes())
    return {
        "format": FORMAT,
        "version": VERSION,
        "domain": plan.domain,
        "steps": steps_to_dicts(plan),
        "stake": plan.stake,
        "traffic": plan.traffic,
        "fitted_on": asdict(plan.fitted_on),
        "tariff": maker.cost_model.to_dict(),
        "classes": list(maker.classes),
        "sources": list(maker.schema.sources),
        "features": [
            {key: v for key in _Feature.__slots__ if (v := getattr(feature, key)) is not None}
            for feature in maker.schema.features
        ],
        "model": base64.b64encode(packed).decode(),
        **({"charges": [*map(list, maker.charges)]} if maker.charges else {}),
    }


def steps_to_dicts(plan: Plan) -> list[dict[str, Any]]:
    return [_step_to_dict(step, at, plan.maker.schema) for at, step in enumerate(plan.steps)]


def load_plan(reference: str | os.PathLike[str], domain: Domain) -> Plan:
    """Refuses a file that is damaged, or that needs a source or a label which the domain lacks."""
    place = os.fspath(reference)
    try:
        file = Path(place).stat()
        plan = _read(place, (file.st_dev, file.st_ino, file.st_mtime_ns, file.st_size))
    except (OSError, UnicodeError):
        plan = plan_from_dict(read_json(place), place)
    return checked_for(domain, plan, place)


def checked_for(domain: Domain, plan: Plan, place: str) -> Plan:
    if plan.domain != domain.name:
        raise InputError(
            f"{place}: it was made for the domain {quote(plan.domain)}, not {quote(domain.name)}. "
            "Give that one with --domain."
        )
    for what, used, known in [
        ("source", sources_of(plan.steps), domain.source_ids),
        ("label", plan.maker.cost_model.labels, tuple(domain.actions)),
    ]:
        for name in used:
            if name not in known:
                raise InputError(f"{place}: its {not_one_of(what, name, known)} {_AGAIN}")
    _check_columns(plan, domain, place)
    return plan


def _check_columns(plan: Plan, domain: Domain, place: str) -> None:
    """A table's column that was renamed or moved would otherwise pass for one that is missing."""
    described = domain.describe()
    if "known" not in described:
        return
    held = {source["id"]: source["columns"] for source in described["sources"]}
    held[None] = [*described["known"], STAKE]
    used = {None, *sources_of(plan.steps)}
    for feature in plan.maker.schema.features:
        if feature.source in used and feature.name not in held[feature.source]:
            where = f"the source {quote(feature.source)}" if feature.source else "known"
            raise InputError(
                f"{place}: it reads the column {quote(feature.name)}, which is no longer under "
                f"{where}. {_AGAIN}"
            )


@lru_cache(maxsize=16)
def _read(place: str, version: tuple[int, ...]) -> Plan:
    """A service names its plan for every decision, so the file is read only when it changes."""
    return plan_from_dict(read_json(place), place)


def plan_from_dict(document: Any, place: str) -> Plan:
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(f"{place}: this is not a saved plan. `satisfice plan --output` saves one.")
    if document.get("version") != VERSION:
        raise InputError(
            f"{place}: it is a plan of version {quote(document.get('version'))}, and this "
            f"Satisfice reads version {VERSION}. {_AGAIN}"
        )
    saved = validate(_Saved, document, place)
    try:
        maker = _maker(saved)
        steps = tuple(_step(step, at, maker) for at, step in enumerate(saved.steps))
        _check_paths(steps, maker.schema)
    except (ValueError, zlib.error) as error:
        raise InputError(f"{place}: the plan is damaged ({error}). {_AGAIN}") from None
    past, identity = (saved.stake, saved.traffic, saved.fitted_on), f"{fingerprint(document):016x}"
    return Plan(saved.domain, steps, maker, True, *past, identity)


def _step_to_dict(step: Step, at: int, schema: Schema) -> dict[str, Any]:
    if isinstance(step, Check):
        return {"step": "check", "source": step.source}
    if isinstance(step, Settle):
        return {"step": "settle", "limits": dict(step.limits)}
    if isinstance(step, Select):
        return {"step": "select", "prices": dict(step.prices), "foresight": step.foresight}
    if isinstance(step, Decide):
        return {"step": "decide", "label": step.label}
    question = step.question
    saved: dict[str, Any] = {"step": "ask", "text": question.text(schema), "no": at + 1 + step.skip}
    if isinstance(question, Finding):
        return saved | {"finding": question.finding}
    saved |= {"features": list(question.features), "if_missing": question.if_missing}
    if isinstance(question, AtMost):
        return saved | {"sign": question.sign, "at_most": question.limit}
    categories = schema.features[question.features[0]].categories or ()
    return saved | {"among": [categories[code] for code in question.categories]}


def _maker(saved: _Saved) -> Learned:
    features = [Feature(*(getattr(f, key) for key in _Feature.__slots__)) for f in saved.features]
    cost_model = CostModel(*(getattr(saved.tariff, key) for key in _CostModel.__slots__))
    model = _model(saved.model)
    whole = (
        model.shape() == (len(features), len(saved.sources), len(saved.classes))
        and len(set(saved.sources)) == len(saved.sources)
        and {feature.source for feature in features} <= {None, *saved.sources}
        and set(saved.sources) <= cost_model.prices.keys()
        and set(cost_model.group_of.values()) <= cost_model.fees.keys()
        and set(saved.classes) <= set(cost_model.labels) <= cost_model.loss.keys()
    )
    if (charges := saved.charges) is not None:
        whole &= [*map(len, charges)] == [len(saved.classes)] * len(cost_model.labels)
    if not whole:
        raise ValueError("its model, features and prices do not match")
    schema = Schema(tuple(features), saved.sources)
    return Learned(schema, saved.classes, model, cost_model, charges=charges)


def _model(packed: str) -> Model:
    unpacker = zlib.decompressobj()
    numbers = unpacker.decompress(base64.b64decode(packed), MAX_MODEL_BYTES)
    if not unpacker.eof:
        raise ValueError("its model is cut short, or too large")
    return model_from(np.frombuffer(numbers, "<f8"))


def _step(saved: _Step, at: int, maker: Learned) -> Step:
    for label in [*saved.limits, *filter(None, [saved.label])]:
        if label not in maker.cost_model.labels:
            raise ValueError(f"step {at} gives the unknown label {quote(label)}")
    if saved.step == "check":
        return Check(saved.source)
    if saved.step == "settle":
        return Settle(saved.limits)
    if saved.step == "select":
        for source in saved.prices.keys() - set(maker.schema.sources):
            raise ValueError(f"step {at} offers {quote(source)}, which its model does not know")
        if not all(0 <= number < math.inf for number in (saved.foresight, *saved.prices.values())):
            raise ValueError(f"step {at} has a price or a foresight below zero")
        return Select(saved.prices, saved.foresight)
    if saved.step == "decide":
        return Decide(saved.label or None)
    return Ask(_question(saved, at, maker.schema), saved.no - at - 1)


def _question(saved: _Step, at: int, schema: Schema) -> Question:
    if saved.finding is not None:
        return Finding(saved.finding)
    known = all(0 <= index < len(schema.features) for index in saved.features)
    if not known or len(saved.features) != 1 + bool(saved.sign):
        raise ValueError(f"step {at} asks about an unknown feature")
    if saved.among is None:
        return AtMost(saved.features, saved.sign, saved.at_most, saved.if_missing)
    categories = schema.features[saved.features[0]].categories or ()
    if not set(saved.among) <= set(categories):
        raise ValueError(f"step {at} asks about an unknown category")
    return Among((saved.features[0],), tuple(map(categories.index, saved.among)), saved.if_missing)


def _check_paths(steps: tuple[Step, ...], schema: Schema) -> None:
    """Every path must end in a decision, buy no source twice, and ask only what it has bought."""
    waiting: list[tuple[int, frozenset[str | None]]] = [(0, frozenset([None]))]
    for at, step in enumerate(steps):
        expected, owned = waiting.pop() if waiting else (-1, frozenset())
        if expected != at:
            raise ValueError(f"no step leads to step {at}")
        if isinstance(step, Check):
            if step.source in owned:
                raise ValueError(f"step {at} checks {quote(step.source)} again")
            owned |= {step.source}
        elif isinstance(step, Select):
            if steps[at + 1 : at + 2] != (Decide(),):
                raise ValueError(f"step {at} is not followed by the model's label")
        elif isinstance(step, Ask):
            if any(schema.features[f].source not in owned for f in step.question.features):
                raise ValueError(f"step {at} asks about a source that has not been checked")
            waiting.append((at + 1 + step.skip, owned))
        if not isinstance(step, Decide):
            waiting.append((at + 1, owned))
    if waiting:
        raise ValueError("a path ends without a decision")

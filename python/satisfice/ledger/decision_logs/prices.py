"""The cost model of a log, and what each row paid for its checks."""

from __future__ import annotations

import json
import math
import re
import shlex
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from satisfice.inputs.errors import InputError, not_one_of, quote
from satisfice.inputs.tables.spelling import Vocabulary, is_missing
from satisfice.inputs.tables.table import Column
from satisfice.ledger.cost_model import CostModel
from satisfice.ledger.decision_logs.log import Log
from satisfice.ledger.outcome import PATH_SEPARATOR

MAX_LABELS = 1000
_STATED = (
    "The log's check_cost differs from the prices of its sources, and is what counts. To have "
    "the sources priced, import the log without that column."
)


@dataclass(frozen=True, slots=True)
class Checks:
    paths: Column
    stated: NDArray[np.float64] | None
    """Each row's cost where the log's own figure counts, else NaN; None if it nowhere does."""
    caveats: list[str]


def cost_model_from(path: Path, used: list[str], *prices: Mapping[str, Any]) -> CostModel:
    """With no domain, the names under `loss` are the labels and those under `costs` the sources."""
    loss, costs = _names(prices, "loss"), _names(prices, "costs")
    if len(used) > MAX_LABELS:
        raise InputError(
            f"{path}: decision and answer hold {len(used):,} different labels, past the limit "
            f"of {MAX_LABELS:,}. Check that they are the right columns."
        )
    if not loss:
        flags = " ".join(
            f"--set {shlex.quote(f'loss.{label}=COST')}" for label in used[:5] if label
        )
        raise InputError(
            f"{path}: its mistakes have no penalties. Give --domain, or say what choosing each "
            f"label costs when it is wrong: {flags}"
        )
    find = Vocabulary(used).find

    def label(key: str) -> str:
        """`approve` for `approve.reject`, unless that is itself a label."""
        starts = (key[:at] for at, letter in enumerate(key) if letter == ".")
        return key if find(key) else next((s for s in starts if find(s) or s in loss), key)

    labels = tuple(dict.fromkeys(map(label, loss)))
    if len(labels) > MAX_LABELS:
        raise InputError(f"loss names more than the limit of {MAX_LABELS:,} labels.")
    return reduce(
        CostModel.with_overrides, prices, CostModel(labels, prices=dict.fromkeys(costs, 0.0))
    )


def read_checks(log: Log, declared: CostModel, cost_model: CostModel) -> Checks:
    """`cost_model` is `declared` after `--set`. Stated costs that all follow from the prices of
    either are not kept, so that the batch can be scored under other prices."""
    table = log.table
    known = Vocabulary(cost_model.prices)
    paths = log.texts("sources").mapped(lambda cell: read_path(cell, known))
    stated = table.amounts("check_cost") if "check_cost" in table else None
    unstated = np.ones(len(table), np.bool_) if stated is None else np.isnan(stated)
    if "sources" not in table:
        if stated is None:
            return Checks(
                paths, None, ["The log has no sources or check_cost, so checks are free."]
            )
        if unstated.any():
            problem = "check_cost is empty. Fill it in; write 0 if nothing was checked."
            raise table.error(int(unstated.argmax()), problem)
        return Checks(paths, stated, ["The log has no sources, so its checks cannot be counted."])
    if (unpriced := unstated & np.isnan(_price(paths, cost_model))).any():
        row = int(unpriced.argmax())
        raise table.error(row, _why_unpriced(paths[row], cost_model))
    # A log's own figure for a repeated check has always counted, whatever --set says.
    was_priced = log.saved and _STATED not in log.saved.caveats
    lists = [declared] if was_priced or not any(map(_repeats, paths.values)) else []
    if stated is None or any(
        (unstated | np.isclose(stated, _price(paths, prices), 1e-9, 0)).all()
        for prices in (*lists, cost_model)
    ):
        return Checks(paths, None, [])
    return Checks(paths, stated, [_STATED] if cost_model.prices else [])


def _names(prices: Iterable[Mapping[str, Any]], key: str) -> dict[str, None]:
    sections = [given[key] for given in prices if isinstance(given.get(key), Mapping)]
    return {name: None for section in sections for name in section}


def read_path(cell: str, known: Vocabulary) -> str:
    """JSON Lines and Parquet may hold a list instead of ids joined by `|`."""
    if cell.startswith("["):
        with suppress(ValueError, RecursionError):
            cell = PATH_SEPARATOR.join(map(str, json.loads(cell)))
    sources = ((known.find(text), text) for text in map(str.strip, cell.split(PATH_SEPARATOR)))
    return PATH_SEPARATOR.join(
        found or text for found, text in sources if found or not is_missing(text)
    )


def _price(paths: Column, cost_model: CostModel) -> NDArray[np.float64]:
    """NaN for a path that the cost model cannot price."""

    def price(path: str) -> float:
        sources = path.split(PATH_SEPARATOR) if path else []
        return cost_model.price_of(sources) if cost_model.prices.keys() >= {*sources} else math.nan

    return np.array(list(map(price, paths.values)))[paths.codes]


def _why_unpriced(path: str, cost_model: CostModel) -> str:
    source = next(name for name in path.split(PATH_SEPARATOR) if name not in cost_model.prices)
    if len(parts := re.split("[,;+ ]+", source)) > 1 and parts[0] in cost_model.prices:
        return f'source {quote(source)} has no price. Join several sources with "|".'
    known = not_one_of("source", source, cost_model.prices) if cost_model.prices else ""
    return (
        f"{known or f'source {quote(source)} has no price.'} Give its price in the domain "
        f"or as --set {shlex.quote(f'costs.{source[:80]}=PRICE')}, or fill in check_cost."
    )


def _repeats(path: str) -> bool:
    sources = path.split(PATH_SEPARATOR)
    return len(set(sources)) < len(sources)

"""The shared price table, under the rates of a `--pricing` file."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from satisfice.inputs.documents import read_json
from satisfice.inputs.errors import InputError
from satisfice.inputs.validation import Checked, amount, validate
from satisfice.providers.prices import PriceTable, Rates, own_prices, prices_from

# The names that routeval's pipelines use for a model that costs nothing, and for stand-ins.
_STAND_INS = {
    "local": Rates(0.0, 0.0),
    "ollama": Rates(0.0, 0.0),
    "stub-small": Rates(0.1, 0.5),
    "stub-large": Rates(10.0, 30.0),
}


@dataclass(slots=True)
class _Entry(Checked):
    in_per_1m: Any
    out_per_1m: Any


def read_rates(path: Path | str | None) -> dict[str, Rates]:
    """`{model: {in_per_1m, out_per_1m}}`. A key that starts with `_` is a comment."""
    if path is None:
        return {}
    content = read_json(path)
    if not isinstance(content, dict):
        raise InputError(f'{path}: write {{"MODEL": {{"in_per_1m": 1, "out_per_1m": 4}}}}.')
    if "models" in content and content.keys() <= {"version", "models"}:
        return dict(prices_from(content, str(path)).own)
    rates = {}
    for model, given in _without_comments(content).items():
        place = f"{path}, model {model}"
        if not isinstance(given, dict):
            raise InputError(f'{place}: write {{"in_per_1m": 1, "out_per_1m": 4}}.')
        entry = validate(_Entry, _without_comments(given), place)
        rates[model] = Rates(
            amount(entry.in_per_1m, f"{place}: in_per_1m"),
            amount(entry.out_per_1m, f"{place}: out_per_1m"),
        )
    return rates


def price_table(shared: PriceTable, rates: dict[str, Rates]) -> PriceTable:
    return own_prices({**_STAND_INS, **shared.own, **rates})


def _without_comments(content: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in content.items() if not key.startswith("_")}

"""What checks and mistakes cost. A cost model is applied to outcomes when they are read."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from itertools import repeat
from typing import Any

from satisfice.inputs.errors import InputError, not_one_of, quote
from satisfice.inputs.validation import amount
from satisfice.ledger.loss_rows import MANY_LABELS, LossRow, cells_of

USUAL_LOSS = "usual_loss"
"""Where there are many labels, the stored key of each row's one number."""


@dataclass(frozen=True, slots=True)
class CostModel:
    """Prices by source, fees by group, and `loss[chosen][true]`.

    A row of `loss` may lack the fallback's cell, since a fallback need not be any case's answer.
    """

    labels: tuple[str, ...]
    fallback: str | None = None
    prices: dict[str, float] = field(default_factory=dict)
    group_of: dict[str, str] = field(default_factory=dict)
    fees: dict[str, float] = field(default_factory=dict)
    loss: dict[str, Mapping[str, float]] = field(default_factory=dict)

    def to_dict(self, short: bool = False) -> dict[str, Any]:
        """If `short`, a row of many labels is one number and the cells that differ from it."""
        rows = self._whole_rows() if short else {}
        loss = {
            k: dict(rows[k].special) if k in rows else cells_of(v) for k, v in self.loss.items()
        }
        usual = {USUAL_LOSS: {label: row.usual for label, row in rows.items()}} if rows else {}
        return asdict(replace(self, loss={})) | {"loss": loss} | usual

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> CostModel:
        labels, loss = dict.fromkeys(saved["labels"]), dict(saved.get("loss", ()))
        given: dict[str, Any] = {**saved, "labels": tuple(labels), "loss": loss}
        for label, usual in given.pop(USUAL_LOSS, {}).items():
            loss[label] = LossRow(labels, label, usual, loss[label])
        return cls(**given)

    def with_overrides(self, overrides: Mapping[str, Any] | None, place: str = "") -> CostModel:
        """A copy with the `costs`, `groups` and `loss` of `overrides`; other keys are left."""
        given = overrides or {}
        at = f"{place}: " if place else ""
        loss, labels = dict(self.loss), dict.fromkeys(self.labels)
        for key, value in _section(given, "loss", at).items():
            chosen, penalties = _penalties(str(key), value, labels, at)
            if penalties != {}:
                loss[chosen] = _changed_row(loss.get(chosen, {}), chosen, penalties, labels)
        return replace(
            self,
            prices=_changed(self.prices, given, "costs", "source", at),
            fees=_changed(self.fees, given, "groups", "group", at),
            loss=loss,
        )

    def require_penalties(self, answers: Iterable[str], place: str = "") -> None:
        """Refuses a label with no penalty, or with none for one of these right answers.

        An empty answer is unknown, and could be any.
        """
        at = f"{place}: " if place else ""
        truths = list(answers)
        if "" in truths:
            truths = [truth for truth in truths if truth] + self.possible_answers()
        whole = self._whole_rows()
        for chosen in [label for label in self.labels if label not in whole]:
            if chosen not in self.loss:
                raise InputError(f"{at}label {quote(chosen)} has no penalty. Set loss.{chosen}.")
            for truth in truths:
                if truth != chosen and truth not in self.loss[chosen]:
                    raise InputError(
                        f"{at}choosing {quote(chosen)} when the answer is {quote(truth)} has no "
                        f"penalty. Set loss.{chosen}.{truth}."
                    )

    def possible_answers(self) -> list[str]:
        """What an unknown answer could be: any label, but a fallback with no penalties to meet."""
        rows = [row for label, row in self.loss.items() if label != self.fallback]
        is_priced = all(self.fallback in row for row in rows)
        return [label for label in self.labels if is_priced or label != self.fallback]

    def penalty(self, chosen: str, truth: str) -> float:
        return self.loss[chosen].get(truth, 0.0)

    def loss_matrix(self, answers: Sequence[str] | None = None) -> list[list[float]]:
        """`penalty` for each of `labels` (rows) and `answers` (columns; by default the labels)."""
        truths = self.labels if answers is None else answers
        rows = (cells_of(self.loss[chosen]) for chosen in self.labels)
        return [list(map(row.get, truths, repeat(0.0))) for row in rows]

    def short_loss(self) -> dict[str, float | dict[str, float]]:
        """`loss` as people write it: one number for a row whose mistakes all cost the same."""
        short: dict[str, float | dict[str, float]] = {}
        whole = self._whole_rows()
        for chosen, given in self.loss.items():
            if chosen in whole and not whole[chosen].special:
                short[chosen] = whole[chosen].usual
                continue
            row = cells_of(given)
            penalties = set(row.values())
            uniform = len(penalties) == 1 and row.keys() == set(self.labels) - {chosen}
            short[chosen] = penalties.pop() if uniform else row
        return short

    def next_price(self, source: str, fetched: Iterable[str]) -> float:
        """What `source` adds to the bill: its price, and its group's fee unless that is paid."""
        group = self.group_of.get(source)
        if group is None or any(self.group_of.get(other) == group for other in fetched):
            return self.prices[source]
        return self.prices[source] + self.fees[group]

    def price_of(self, path: Iterable[str]) -> float:
        """What a decision's checks cost. One that stands twice is paid for twice.

        `scoring.pricing.path_prices` does the same for many paths at once.
        """
        total, paying = 0.0, dict[str | None, str]()
        for source in path:
            group = self.group_of.get(source)
            total += self.next_price(source, [paying[group]] if group in paying else ())
            paying[group] = source
        return total

    def price_of_all(self) -> float:
        return self.price_of(self.prices)

    def _whole_rows(self) -> dict[str, LossRow]:
        """The short rows that have a penalty for every label."""
        return {
            label: row
            for label, row in self.loss.items()
            if isinstance(row, LossRow) and len(row.labels) == len(self.labels)
        }


def _penalties(
    key: str, value: Any, labels: dict[str, None], at: str
) -> tuple[str, float | dict[str, float]]:
    """One entry under `loss`: the label chosen, and one penalty or one for each right answer."""
    if key not in labels:
        for chosen in labels:
            if key.startswith(f"{chosen}."):
                return _penalties(chosen, {key[len(chosen) + 1 :]: value}, labels, at)
        raise InputError(f"{at}under loss, {not_one_of('label', key, labels)}")
    if not isinstance(value, Mapping):
        return key, amount(value, f"{at}loss.{key}")
    for truth in map(str, value):
        if truth not in labels:
            raise InputError(f"{at}under loss.{key}, {not_one_of('label', truth, labels)}")
    return key, {str(truth): amount(v, f"{at}loss.{key}.{truth}") for truth, v in value.items()}


def _changed_row(
    row: Mapping[str, float], chosen: str, given: float | dict[str, float], labels: dict[str, None]
) -> Mapping[str, float]:
    if isinstance(given, dict):
        if isinstance(row, LossRow):
            return replace(row, special=row.special | given)
        return {**row, **given}
    if len(labels) > MANY_LABELS:
        return LossRow(labels, chosen, given, {chosen: row[chosen]} if chosen in row else {})
    return {**row, **{truth: given for truth in labels if truth != chosen}}


def merged(new: CostModel, old: CostModel) -> CostModel:
    """The new amounts, and the old ones for what the new batch does not know."""
    labels = tuple(dict.fromkeys([*new.labels, *old.labels]))
    old_groups = {source: g for source, g in old.group_of.items() if source not in new.prices}
    return CostModel(
        labels=labels,
        fallback=new.fallback,
        prices=old.prices | new.prices,
        group_of=old_groups | new.group_of,
        fees=old.fees | new.fees,
        loss={k: cells_of(old.loss.get(k, {})) | cells_of(new.loss.get(k, {})) for k in labels},
    )


def _section(given: Mapping[str, Any], key: str, at: str) -> Mapping[Any, Any]:
    section = given.get(key)
    if not isinstance(section, Mapping | None):
        raise InputError(f"{at}{key} needs a name for each number, like {key}.NAME=1.")
    return section or {}


def _changed(
    current: dict[str, float], given: Mapping[str, Any], key: str, what: str, at: str
) -> dict[str, float]:
    changed = dict(current)
    for name, value in _section(given, key, at).items():
        if not current:
            raise InputError(f"{at}{key}.{name} is set, but there is no {what} here. Remove it.")
        if name not in current:
            raise InputError(f"{at}under {key}, {not_one_of(what, name, current)}")
        changed[name] = amount(value, f"{at}{key}.{name}")
    return changed

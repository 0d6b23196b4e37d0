"""A first guess at what each column of a table is for."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

import numpy as np

from satisfice.domains.cases.selection import MOST_EMPTY
from satisfice.domains.tables.fields import is_numeric
from satisfice.domains.tables.guess_history import find_today, history_role, is_time_of_case
from satisfice.domains.tables.leaks import gives_away
from satisfice.domains.tables.spec import MAX_FOLDS
from satisfice.inputs.errors import InputError, did_you_mean, quote
from satisfice.inputs.tables.spelling import is_missing, name_key, whole
from satisfice.inputs.tables.table import Column, Table

MAX_GUESSED_LABELS = 100
MAX_CATEGORIES = 60
MAX_NUMBER_CODES = 8
MAX_NAME_CHARACTERS = 200

_ID_NAME = re.compile(r"(.* )?(id|uuid|guid|key|ref|reference)|id .*|#|no\.?|nr\.?|index|row|case")
_SERIAL_NAME = re.compile(r".*( no\.?| nr\.?| number| code|#)")
_DATE = re.compile(
    r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{2,4}|\d\d?[ -][^\W\d]{3,9}[ -]\d{2,4}"
    r"|[^\W\d]{3,9} \d\d?, \d{4})([T ].*)?"
)
_PADDED = re.compile(r"0\d+")


@dataclass(slots=True)
class Guess:
    label: str
    n_cases: int
    labels: list[str] = field(default_factory=list)
    roles: dict[str, str] = field(default_factory=dict)
    """The column for each of `id`, `today`, `stake` and the like that was found."""
    sources: list[str] = field(default_factory=list)
    categorical: list[str] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)
    """Why each of the other columns is not a source."""
    groupings: list[str] = field(default_factory=list)
    """Columns that may be the cluster."""
    proposed: dict[str, str] = field(default_factory=dict)
    """The column that may serve as each of `time`, `weight`, `audit` and `checks`."""
    often_empty: list[str] = field(default_factory=list)
    leaking: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def guess_columns(table: Table, label: str, today: str | None = None) -> Guess:
    guess = Guess(label, len(table), warnings=list(table.notes))
    if today := find_today(table, label, today):
        guess.roles["today"] = today
    labels = _guess_labels(table, guess)
    # A column that is named like an id is preferred to one that only looks like one.
    names = [name for name in table.names if name not in (label, today)]
    for name in sorted(names, key=lambda name: not _named_like_id(name)):
        if reason := _place(table, name, guess):
            guess.left_out[name] = reason
    guess.sources = [name for name in names if name in guess.sources]
    if not guess.sources:
        reasons = "".join(f" {quote(n)} {why}." for n, why in list(guess.left_out.items())[:5])
        raise InputError(
            f"{table.source}: no column can serve as a check.{reasons} "
            "Add a column of numbers or categories for each check."
        )
    guess.categorical = [name for name in guess.sources if name in guess.categorical]
    if today and "time" in guess.proposed and "folds" not in guess.roles:
        guess.roles["time"] = guess.proposed.pop("time")
        del guess.left_out[guess.roles["time"]]
    guess.often_empty = [n for n in guess.sources if table.empty_cells(n).mean() > MOST_EMPTY]
    known = np.flatnonzero(~labels.where(""))
    for name in guess.sources:
        # With today, an empty cell is a check that was not run, and nothing is learned from it.
        rows = known[~table.empty_cells(name)[known]] if today else known
        numbers = None if name in guess.categorical else table.numbers(name, allow_inf=True)
        own = table.texts(name).take(rows), None if numbers is None else numbers[rows]
        if len(rows) and gives_away(*own, labels.take(rows)):
            guess.leaking.append(name)
            guess.warnings.append(
                f"{quote(name)} gives the answer away: by itself it tells nearly every {label}. "
                "Unless it is a real check that can be run before deciding, delete it from sources."
            )
    return guess


def _guess_labels(table: Table, guess: Guess) -> Column:
    column, decided = table.texts(guess.label), []
    if today := guess.roles.get("today"):
        column = column.mapped(lambda text: "" if is_missing(text) else text)
    column = column.unified()
    if today:
        decided = table.filled(today).unified(column.values).values
    guess.labels = sorted({*column.values, *decided} - {""})
    if not 2 <= len(guess.labels) <= MAX_GUESSED_LABELS:
        found = "one value" if len(guess.labels) == 1 else f"{len(guess.labels):,} different values"
        raise InputError(
            f"{table.source}: {quote(guess.label)} has {found}. --label names the column of right "
            "answers, which has a few, such as approve and reject."
        )
    counts = dict(zip(column.values, column.counts().tolist(), strict=True))
    common = [text for text, count in counts.items() if count > 2]
    for text, count in counts.items():
        near = did_you_mean(text, common) if count <= 2 else ""
        if text and (near or is_missing(text)):
            row = column.row_of(text)
            problem = f"{quote(text)} is taken for a label of its own.{near}"
            guess.warnings.append(f"{table.error(row, problem)} If it is none, correct the table.")
    return column


def _place(table: Table, name: str, guess: Guess) -> str | None:
    """Gives the column its part in `guess`, or says why it has none."""
    if len(name) > MAX_NAME_CHARACTERS:
        return "has too long a name"
    column = table.texts(name)
    if role := _named_role(table, name, column):
        guess.roles[role] = name
        return None
    if role := history_role(table, name, "today" in guess.roles):
        if role == "weight" and name_key(name) != "weight":
            guess.roles[role] = name
            return None
        guess.proposed.setdefault(role, name)
        if role != "weight":
            return "says what was done at the time"
    present = [text for text in column.values if not is_missing(text)]
    if not present:
        return "is empty"
    if len(column.values) == 1:
        return "is the same in every row"
    if 2 * sum(_DATE.fullmatch(text) is not None for text in present) > len(present):
        if is_time_of_case(table, name):
            guess.proposed.setdefault("time", name)
        return "holds dates; a number of days would serve as a check"
    numeric = is_numeric(column)
    if len(present) == len(table) and _identifies(name, present, numeric):
        return None if guess.roles.setdefault("id", name) == name else "is another id"
    few = len(present) <= MAX_CATEGORIES and (len(present) <= 3 or 2 * len(present) <= len(table))
    padded = all(map(str.isdecimal, present)) and any(map(_PADDED.fullmatch, present))
    if not numeric or padded or _named_like_id(name):
        if not few and len(column.unified().values) > min(MAX_CATEGORIES, len(table) // 2):
            if len(present) < len(table) and max(map(len, present)) <= 64:
                guess.groupings.append(name)
            return "has too many different values to learn from"
        guess.categorical.append(name)
    elif problem := _number_problem(table, name):
        if len(present) > MAX_NUMBER_CODES or not all(
            whole(t) or t[:1] in "<>" or t[-1:] == "+" for t in present
        ):
            guess.warnings.append(f"{problem} Until then, {name} is left out.")
            return "has a cell that cannot be read as a number"
        guess.categorical.append(name)
    elif _are_codes(present, len(table)):
        guess.categorical.append(name)
    guess.sources.append(name)
    return None


def _named_role(table: Table, name: str, column: Column) -> str | None:
    key = name_key(name)
    if key in ("fold", "folds", "cv fold") and "" not in column.values:
        return "folds" if 2 <= len(column.unified().values) <= MAX_FOLDS else None
    if key == "stake":
        try:
            table.stakes(name)
        except InputError:
            return None
    return key if key in ("stake", "cluster", "scenario") else None


def _named_like_id(name: str) -> bool:
    spaced = re.sub(r"(?<=[a-z])(?=I[dD]$)|-", " ", name)
    return _ID_NAME.fullmatch(name_key(spaced)) is not None


def _identifies(name: str, values: list[str], numeric: bool) -> bool:
    """Whether a column whose values all differ is an id, rather than a measure or free text."""
    if _named_like_id(name):
        return True
    if not numeric:
        return len(values) > 3 and not any(" " in text for text in values)
    if not all(text.isdecimal() and len(text) < 19 for text in values):
        return False
    counts_up = len(values) >= 10 and bool((np.diff(sorted(map(int, values))) == 1).all())
    return counts_up or _SERIAL_NAME.fullmatch(name_key(name)) is not None


def _number_problem(table: Table, name: str) -> str | None:
    try:
        table.numbers(name, allow_inf=True)
    except InputError as error:
        return str(error)
    return None


def _are_codes(values: list[str], rows: int) -> bool:
    """A few whole numbers, each used often. Two need no listing: any order of them is the same."""
    codes = set(map(whole, values))
    return None not in codes and 3 <= len(codes) <= min(MAX_NUMBER_CODES, rows // 5)

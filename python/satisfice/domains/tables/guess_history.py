"""A first guess at which columns of a table say what happened at the time."""

from __future__ import annotations

import re

import numpy as np

from satisfice.inputs.errors import InputError, quote
from satisfice.inputs.tables.dates import read_times
from satisfice.inputs.tables.spelling import is_missing, name_key, value_key
from satisfice.inputs.tables.table import Table

_DECISION = re.compile(r".*\b(decided|decision|today|action taken|verdict)\b.*")
_CHECKS = re.compile(r"(today )?(checks|sources)( (bought|run|paid|made))?|bought")
_AUDIT = re.compile(r"(is |was |in )?audit(ed)?")
_WEIGHT = re.compile(r"((sample|sampling|case|row|survey) )?weight")
_NOT_THE_CASE_S = re.compile(r".*\b(birth|born|dob|expir\w*|due|since|joined|opened)\b.*")


def find_today(table: Table, label: str, given: str | None) -> str | None:
    """The column of what was decided: one in the labels' own words, that its name or the missing
    answers give away. Raises where answers are missing and no column explains it."""
    answers = table.texts(label)
    unanswered = np.array(list(map(is_missing, answers.values)))[answers.codes]
    labels = {value_key(text) for text in answers.values if not is_missing(text)}

    def words(name: str) -> set[str]:
        return set(map(value_key, table.texts(name).values[: len(labels) + 20]))

    if given:
        if labels.isdisjoint(words(given)):
            raise InputError(
                f"{table.source}: {quote(given)} and {quote(label)} have no value in common. Write "
                "the right answer as the decision that would have been right, in the same words."
            )
        return given
    alike = [
        name
        for name in table.names
        if name != label
        and labels <= (own := words(name))
        and len(own) <= len(labels) + 1
        and "" not in own
    ]
    named = [name for name in alike if _DECISION.fullmatch(name_key(name))]
    if len(named) == 1:
        return named[0]
    if not answers.where("").any():
        return None
    telling = [name for name in alike if _explains(table, name, unanswered)]
    if len(telling) == 1:
        return telling[0]
    raise table.error(
        answers.row_of(""),
        f"{label} is empty. Fill it in; or, if it was never found out, name the column of what was "
        f"decided at the time: --today {(named or telling or alike or ['COLUMN'])[0]}",
    )


def _explains(table: Table, name: str, unanswered: np.ndarray) -> bool:
    """Whether some of its values nearly always lack an answer, and the others nearly never."""
    column = table.texts(name)
    shares = np.bincount(column.codes, unanswered) / column.counts()
    return bool(shares.max() > 0.8 and shares.min() < 0.2)


def history_role(table: Table, name: str, has_today: bool) -> str | None:
    """`checks`, `audit` or `weight`, for a column that is named and filled like one."""
    key = name_key(name)
    try:
        if _WEIGHT.fullmatch(key) and (has_today or key != "weight"):
            table.weights(name)
            return "weight"
        if _AUDIT.fullmatch(key) and has_today:
            table.flags(name)
            return "audit"
    except InputError:
        return None
    return "checks" if has_today and _CHECKS.fullmatch(key) else None


def is_time_of_case(table: Table, name: str) -> bool:
    """Whether a column of dates could say when each case was decided."""
    try:
        times = read_times(table, name)
    except InputError:
        return False
    return bool(times.min() < times.max()) and not _NOT_THE_CASE_S.fullmatch(name_key(name))

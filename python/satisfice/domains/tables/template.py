"""The commented YAML file that `satisfice init` writes."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable

import yaml

from satisfice.domains.observation import NOT_RUN, STOP
from satisfice.domains.tables.guess import Guess
from satisfice.ledger.outcome import PATH_SEPARATOR

# Odd figures, so that a real price is never taken for a placeholder.
PLACEHOLDER_COST = 1.11
PLACEHOLDER_LOSS = 111.11

_PLAIN = re.compile(r"[^\W\d][\w./-]*( [\w./-]+)*")
_YAML_WORDS = frozenset({"yes", "no", "y", "n", "true", "false", "on", "off", "null"})
_ROLES = {
    "id": ("COLUMN", "names each case"),
    "cluster": ("COLUMN", "groups cases that are not independent, such as one customer's"),
    "stake": ("COLUMN", "multiplies a row's penalties, such as the amount at risk"),
    "scenario": ("COLUMN", "accuracy is also reported for each of its values"),
    "folds": ("5", "no row is decided by a fit that saw it; a count, or a column"),
}
_HISTORY = {
    "time": "when it was decided; each row is then decided by a fit on earlier rows",
    "weight": "how many real cases the row stands for",
    "audit": "yes for rows picked at random to get every check and a known answer",
}


def render(guess: Guess, name: str, data: str) -> str:
    lines = [
        "# Which checks are worth buying? This file runs as it is, but the prices and penalties",
        "# are placeholders, and the report says so until you replace them. Use one currency.",
        f"name: {_scalar(name)}",
        f"task: {_scalar(f'Decide the {guess.label} of each case.')}",
        "",
        f"data: {_scalar(data)}",
        f"label: {_scalar(guess.label)}  # the right answers",
        *_roles(guess),
        "",
        "# Real history: the policy to beat, and the holes that it left.",
        *_history(guess),
        "",
        "# STEP 1. What does each check cost, for one case? Delete those that you could not run",
        "# before deciding. One check can give several columns: {cost: 5, columns: [a, b]}",
        "sources:",
        *_sources(guess),
        "",
        "# STEP 2. What does it cost to choose each label when it is wrong?",
        "loss:",
        *(f"  {_scalar(label)}: {PLACEHOLDER_LOSS}  # placeholder" for label in guess.labels),
        "",
        "# Columns whose values are categories, not quantities. Check this guess.",
        f"categorical: {_list(guess.categorical)}",
        "",
        "# Optional:",
        "# known: [COLUMN]   # free from the start; take these out of sources",
        "# groups: {lab: 2}  # a fee paid once for all sources that say `group: lab`",
        "# fallback: refer   # a safe choice, such as asking a person; add its cost under loss",
        "",
        "# Any price or penalty that differs from these counts as real. Leave this line as it is.",
        f"placeholders: {{cost: {PLACEHOLDER_COST}, loss: {PLACEHOLDER_LOSS}}}",
    ]
    return "\n".join(lines) + "\n"


def _roles(guess: Guess) -> Iterable[str]:
    for role, (example, meaning) in _ROLES.items():
        if role in guess.roles:
            yield f"{role}: {_scalar(guess.roles[role])}  # {meaning}"
        elif role == "cluster" and guess.groupings:
            yield f"# {role}: {_scalar(guess.groupings[0])}  # {meaning}"
        else:
            yield f"# {role}: {example}  # {meaning}"


def _history(guess: Guess) -> Iterable[str]:
    def line(key: str, value: str, meaning: str, is_set: bool = False) -> str:
        return f"{'' if is_set else '# '}{key}: {value}  # {meaning}"

    found = guess.proposed | guess.roles
    names = {role: _scalar(found.get(role, "COLUMN")) for role in ("today", "checks", *_HISTORY)}
    has_today = "today" in guess.roles
    yield line("today", names["today"], "what was decided; an answer may then be empty", has_today)
    if has_today:
        both = f"{{decision: {names['today']}, checks: {names['checks']}}}"
        yield line("today", both, "or, with the sources paid for, joined by |")
    meaning = "an empty cell is a check never run; `unavailable` if it was paid for and failed"
    yield line("empty", NOT_RUN, meaning, has_today)
    for role, meaning in _HISTORY.items():
        yield line(role, names[role], meaning, role in guess.roles)
    yield line(
        "prevalence", f"{{{_scalar(guess.labels[-1])}: 0.02}}", "real shares, if oversampled"
    )
    yield line("volume", "100000", "cases a year, to see the saving a year")


def _sources(guess: Guess) -> Iterable[str]:
    taken = {*guess.sources, *guess.left_out, STOP, "<<"}

    def line(column: str) -> str:
        if column not in (STOP, "<<") and PATH_SEPARATOR not in column:
            return f"{_scalar(column)}: {{cost: {PLACEHOLDER_COST}}}"
        source = column.replace(PATH_SEPARATOR, "/")
        while source in taken:
            source += "_"
        taken.add(source)
        return f"{_scalar(source)}: {{cost: {PLACEHOLDER_COST}, columns: {_list([column])}}}"

    for column in guess.sources:
        warning = "; WARNING: it gives the answer away" if column in guess.leaking else ""
        yield f"  {line(column)}  # placeholder{warning}"
    for column, reason in guess.left_out.items():
        yield f"  # {line(column)}  # left out: it {reason}"


def _list(texts: Iterable[str]) -> str:
    return f"[{', '.join(map(_scalar, texts))}]"


def _scalar(text: str) -> str:
    """On one line, and quoted wherever any YAML reader could take it for something else."""
    if _PLAIN.fullmatch(text) and text.lower() not in _YAML_WORDS:
        return text
    return yaml.dump(text, default_style='"', allow_unicode=True, width=sys.maxsize).rstrip("\n")

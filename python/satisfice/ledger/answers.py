"""Joins a table of right answers to the saved live decisions."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from satisfice.inputs.errors import InputError, not_one_of, quote
from satisfice.inputs.tables import read_table
from satisfice.inputs.tables.spelling import Vocabulary, is_missing
from satisfice.inputs.tables.table import Table
from satisfice.ledger.live import LIVE, live_batch, save_answers, saved_answers
from satisfice.ledger.store import Store


@dataclass(frozen=True, slots=True)
class Joined:
    domain: str
    n_matched: int
    """Answers in the file that belong to a saved decision."""
    n_changed: int
    """Those of them that replaced another answer."""
    unmatched: list[str]
    n_cases: int
    n_answered: int
    """Of all the domain's live cases, those that now have an answer."""


def answers_in(table: Table, labels: list[str]) -> dict[str, str]:
    """By case id. Rows with no answer yet are left out."""
    find, ids = Vocabulary(labels).find, table.filled("case_id")
    given = table.texts("answer").mapped(lambda t: "" if is_missing(t) and not find(t) else t)
    answers, found = table.one_of(given, labels, "answer", allow_empty=True), dict[str, str]()
    for row, (case_id, answer) in enumerate(zip(ids.tolist(), answers.tolist(), strict=True)):
        if answer and found.setdefault(case_id, answer) != answer:
            problem = (
                f"case {quote(case_id)} is {answer} here, and {found[case_id]} above. Keep one."
            )
            raise table.error(row, problem)
    return found


def join_answers(store: Store, path: Path, domain: str | None = None) -> Joined:
    """All of the file is saved, or none. `domain` is needed only where ids fit several."""
    table = read_table(path, ["case_id", "answer"])
    live_batch(store, LIVE)
    cases: dict[str, set[str]] = {}
    labels: dict[str, dict[str, None]] = {}
    for batch in store.batches(LIVE):
        name = batch.info["domain"]
        cases.setdefault(name, set()).update(store.read(batch).cases.case_id)
        labels.setdefault(name, {}).update(dict.fromkeys(batch.info["tariff"]["labels"]))
    if domain is not None and domain not in cases:
        raise InputError(f"Among the live decisions, {not_one_of('domain', domain, cases)}")
    ids = table.filled("case_id").values
    fitting = [n for n, own in cases.items() if domain in (None, n) and not own.isdisjoint(ids)]
    if not fitting:
        example = min(cases[domain or next(iter(cases))])
        raise InputError(
            f"{path}: no case_id in it is that of a live decision, such as {quote(example)}. "
            "Use the case_id that decide() was given, or that it returned."
        )
    if len(fitting) > 1:
        raise InputError(
            f"{path}: its ids fit the domains {', '.join(fitting)}. Name one with --domain."
        )
    (domain,) = fitting
    given, before = answers_in(table, list(labels[domain])), saved_answers(store, domain)
    matched = {case_id: answer for case_id, answer in given.items() if case_id in cases[domain]}
    save_answers(store, domain, matched)
    changed = sum(before.get(case_id, answer) != answer for case_id, answer in matched.items())
    unmatched = [case_id for case_id in given if case_id not in matched]
    return Joined(
        domain, len(matched), changed, unmatched, len(cases[domain]), len(before | matched)
    )

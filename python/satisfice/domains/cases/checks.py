"""Goes through all of a run's cases before anything is spent on the first."""

from __future__ import annotations

import hashlib
from array import array
from collections.abc import Callable, Iterable, Iterator

from satisfice.domains.cases.case import Case
from satisfice.domains.cases.survey import Survey
from satisfice.domains.domain import Domain
from satisfice.inputs.errors import InputError, did_you_mean, not_one_of, quote
from satisfice.inputs.tables.dates import read_time

Placed = tuple[str, Case, str]
"""Where the case is, the case, and text that changes whenever it does."""


def survey_cases(domain: Domain, cases: Callable[[], Iterable[Placed]]) -> Survey:
    """`cases` is read a second time only to name a repeated id, so memory stays small."""
    survey, digest, id_hashes = Survey(), hashlib.sha256(), array("q")
    layouts: set[frozenset[str]] = set()
    absent, weight = set(domain.source_ids), 0.0
    times: array[float] | None = None
    for place, case, text in cases():
        if not id_hashes:
            survey.has_today, times = (
                case.today is not None,
                None if case.time is None else array("d"),
            )
        _check_history(case, domain, survey.has_today, times is not None, place)
        if times is not None:
            times.append(read_time(case.time))
        if case.oracle_action not in domain.actions and (case.oracle_action or not case.today):
            raise InputError(f"{place}: {not_one_of('label', case.oracle_action, domain.actions)}")
        if (held := frozenset(case.hidden_evidence)) not in layouts:
            _check_source_names(held, domain, place)
            absent -= held
            if len(layouts) < 4096:
                layouts.add(held)
        survey.answers[case.oracle_action or case.today["decision"]] += 1
        survey.unanswered += not case.oracle_action
        survey.has_audit |= case.audit
        weight += case.weight
        survey.generator_version = survey.generator_version or case.generator_version
        id_hashes.append(hash(case.case_id))
        digest.update(text.encode("utf-8", "surrogatepass"))
    if repeated := _repeated(id_hashes):
        _refuse_repeats(
            (place, case) for place, case, _ in cases() if hash(case.case_id) in repeated
        )
    if id_hashes and not weight:
        raise InputError("Every case has a weight of 0. Give some a weight.")
    survey.times = times
    survey.count, survey.data_hash = len(id_hashes), digest.hexdigest()[:16]
    survey.absent_sources = [source for source in domain.source_ids if source in absent]
    return survey


def placed_cases(given: Iterable[object], name: str, *, with_text: bool = True) -> Iterator[Placed]:
    """Cases that a program made, as `Case`s or as dicts."""
    for index, case in enumerate(given):
        place = f"{name}[{index}]"
        try:
            checked = case if isinstance(case, Case) else Case.model_validate(case)
            text = repr(checked) if with_text else ""
            history = checked.today, checked.audit, checked.weight, checked.time
            text += repr(history) if with_text and history != (None, False, 1, None) else ""
        except InputError as error:
            raise InputError(f"{place}: {error}") from None
        except RecursionError:
            raise InputError(f"{place}: a payload is nested too deeply.") from None
        yield place, checked, text


def _check_history(case: Case, domain: Domain, has_today: bool, has_time: bool, place: str) -> None:
    for key, value, expected in (("today", case.today, has_today), ("time", case.time, has_time)):
        if (value is not None) != expected:
            raise InputError(f"{place}: only some cases have {key}. Give it to all, or to none.")
    if case.today:
        if (label := case.today["decision"]) not in domain.actions:
            raise InputError(
                f"{place}: under today, {not_one_of('decision', label, domain.actions)}"
            )
        for source in set(case.today["checks"]).difference(domain.source_ids):
            # Without a list of checks, what the case holds stands in, the user's own extras too.
            if source not in case.hidden_evidence:
                raise InputError(
                    f"{place}: under today, {not_one_of('check', source, domain.source_ids)}"
                )
            case.today["checks"].remove(source)


def _check_source_names(held: frozenset[str], domain: Domain, place: str) -> None:
    """A source that the domain does not use is no fault, unless it is a slip for one it lacks."""
    lacking = [source for source in domain.source_ids if source not in held]
    for name in held.difference(domain.source_ids):
        if hint := did_you_mean(name, lacking, cutoff=0.85):
            raise InputError(f"{place}: source {quote(name)} is not the domain's.{hint}")


def _repeated(values: array[int]) -> set[int]:
    import numpy as np

    ordered = np.sort(np.frombuffer(values, np.int64))
    return set(ordered[1:][ordered[1:] == ordered[:-1]].tolist())


def _refuse_repeats(suspects: Iterable[tuple[str, Case]]) -> None:
    first: dict[str, str] = {}
    for place, case in suspects:
        if case.case_id in first:
            raise InputError(
                f"{place}: case_id {quote(case.case_id)} is a duplicate of {first[case.case_id]}. "
                "Give each case its own id."
            )
        first[case.case_id] = place.rpartition(", ")[2]

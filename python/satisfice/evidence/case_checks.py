"""Goes through all of a run's cases before anything is spent on the first."""

from __future__ import annotations

import hashlib
from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from satisfice.evidence.cases import Case
from satisfice.evidence.domain import Domain
from satisfice.inputs.errors import InputError, did_you_mean, not_one_of, quote

Placed = tuple[str, Case, str]
"""Where the case is, the case, and text that changes whenever it does."""


@dataclass(slots=True)
class Survey:
    count: int = 0
    data_hash: str = ""
    answers: Counter[str] = field(default_factory=Counter)
    generator_version: str = ""
    absent_sources: list[str] = field(default_factory=list)
    """Those that no case holds."""


def survey_cases(domain: Domain, cases: Callable[[], Iterable[Placed]]) -> Survey:
    """`cases` is read a second time only to name a repeated id, so memory stays small."""
    survey, digest, id_hashes = Survey(), hashlib.sha256(), array("q")
    layouts: set[frozenset[str]] = set()
    absent = set(domain.source_ids)
    for place, case, text in cases():
        if case.oracle_action not in domain.actions:
            raise InputError(f"{place}: {not_one_of('label', case.oracle_action, domain.actions)}")
        if (held := frozenset(case.hidden_evidence)) not in layouts:
            _check_source_names(held, domain, place)
            absent -= held
            if len(layouts) < 4096:
                layouts.add(held)
        survey.answers[case.oracle_action] += 1
        survey.generator_version = survey.generator_version or case.generator_version
        id_hashes.append(hash(case.case_id))
        digest.update(text.encode("utf-8", "surrogatepass"))
    if repeated := _repeated(id_hashes):
        _refuse_repeats(
            (place, case) for place, case, _ in cases() if hash(case.case_id) in repeated
        )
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
        except InputError as error:
            raise InputError(f"{place}: {error}") from None
        except RecursionError:
            raise InputError(f"{place}: a payload is nested too deeply.") from None
        yield place, checked, text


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

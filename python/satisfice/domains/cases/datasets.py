"""The cases of a run, from wherever they come. They are checked first, then read as needed."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import compress, islice
from pathlib import Path
from typing import Any

from satisfice.domains.cases.case import Case, case_facts
from satisfice.domains.cases.checks import Placed, placed_cases, survey_cases
from satisfice.domains.cases.files import generate, read_case_file, read_manifest, write_generated
from satisfice.domains.cases.generation import GeneratedCases
from satisfice.domains.cases.survey import Survey
from satisfice.domains.domain import Domain, defines
from satisfice.inputs.config import Config
from satisfice.inputs.documents import MIB, numbered_lines
from satisfice.inputs.errors import InputError, not_one_of, quote
from satisfice.inputs.tables.dates import time_text
from satisfice.inputs.validation import whole_number
from satisfice.ledger.outcome import CaseFacts, fingerprint

MAX_CASES = 2**32 - 1
KEEP_PARSED_BYTES = 16 * MIB
"""A file up to this size is parsed once and held; a larger one is read again as the run goes."""


def read_item(item: Case | str) -> tuple[Case, CaseFacts]:
    case = Case.model_validate_json(item) if isinstance(item, str) else item
    return case, case_facts(case)


def _read_row(cases: Sequence[Case], index: int) -> tuple[Case, CaseFacts]:
    return read_item(cases[index])


@dataclass(frozen=True, slots=True)
class CaseSet:
    """A run's cases, which have been checked and are read again as they are needed."""

    survey: Survey
    items: Callable[[], Iterable[Any]]
    read: Callable[[Any], tuple[Case, CaseFacts]] = read_item
    """It goes to the workers, and so do the items, so that they share the work of reading."""
    lazy: Sequence[Case] | None = None
    """All of the split, where its cases can be made on demand."""
    notes: list[str] = field(default_factory=list)

    def __iter__(self) -> Iterator[Case]:
        return (self.read(item)[0] for item in self.items())

    def as_sequence(self) -> Sequence[Case]:
        return self.lazy or list(self)

    def since(self, start: float, limit: int | None) -> CaseSet:
        """The first `limit` of the cases from this time on."""
        kept = [time >= start for time in self.survey.times or ()]
        count = min(sum(kept), limit or len(kept))
        note = (
            f"The earliest {len(kept) - sum(kept):,} cases, before {time_text(start)}, are only "
            "learned from. Every other is decided by a fit on earlier cases alone."
        )
        return replace(
            self,
            survey=replace(self.survey, count=count),
            items=lambda: islice(compress(self.items(), kept), count),
            notes=[*self.notes, note],
        )

    def find(self, key: int | str) -> Case:
        """By id, or else by index."""
        count = self.survey.count
        if isinstance(key, str):
            for case in self:
                if case.case_id == key:
                    return case
            if not key.removeprefix("-").isdecimal():
                raise InputError(
                    f"No case has the id {quote(key)}. Give an id, or an index from 0."
                )
        index = whole_number(
            int(key[:20]) if isinstance(key, str) else key, "case", -count, count - 1
        )
        return self.read(next(islice(self.items(), index % count, None)))[0]


def find_cases(
    domain: Domain, cfg: Config, split: str, given: Any = None, limit: int | None = None
) -> CaseSet:
    """`given` is None for the domain's own, a number to generate, a file, or the cases."""
    if limit is not None:
        whole_number(limit, "limit", 1, 2**63)
    if given is None:
        recorded = domain._source.cases(split)
        if recorded is None:
            return _from_data_dir(domain, cfg, split, limit)
        return _recorded(*recorded, limit)
    if isinstance(given, str | Path):
        return _from_file(domain, Path(given), limit)
    if isinstance(given, Iterable):
        return _held(domain, placed_cases(islice(given, limit), "cases"), "cases")
    return _generated(domain, cfg.seed, split, whole_number(given, "cases", 1, MAX_CASES), limit)


def data_folder(domain: Domain, cfg: Config) -> Path:
    return Path(cfg.data_dir) / domain.name


def _recorded(cases: Sequence[Case], survey: Survey, limit: int | None) -> CaseSet:
    count = min(len(cases), limit or len(cases))
    return CaseSet(
        replace(survey, count=count), partial(range, count), partial(_read_row, cases), cases
    )


def _from_data_dir(domain: Domain, cfg: Config, split: str, limit: int | None) -> CaseSet:
    folder = data_folder(domain, cfg)
    path = folder / f"{split}.jsonl"
    if not path.exists():
        known = [file.stem for file in sorted(folder.glob("*.jsonl"))]
        if not known and defines(domain, "generate"):
            known = list(write_generated(domain, folder, cfg.seed, None)["splits"])
        if not known:
            raise InputError(f"{path}: no such file. Put the cases of {quote(domain.name)} there.")
        if not path.exists():
            raise InputError(f"{folder}: {not_one_of('split', split, known)}")
    cases = _from_file(domain, path, limit)
    manifest = read_manifest(folder)
    if split in (manifest.get("splits") or ()):
        cases.survey.generator_version = cases.survey.generator_version or "generated"
        if manifest.get("seed", cfg.seed) != cfg.seed:
            cases.notes.append(
                f"{path} was generated with seed {manifest['seed']}, not {cfg.seed}. "
                "--generate makes it anew."
            )
    return cases


def _from_file(domain: Domain, path: Path, limit: int | None) -> CaseSet:
    def placed() -> Iterator[Placed]:
        return islice(read_case_file(path), limit)

    if not path.is_file() or path.stat().st_size <= KEEP_PARSED_BYTES:
        return _held(domain, placed(), str(path))
    survey = _surveyed(domain, placed, str(path))
    return CaseSet(survey, lambda: (line for _, line in islice(numbered_lines(path), limit)))


def _generated(domain: Domain, seed: int, split: str, count: int, limit: int | None) -> CaseSet:
    splits = generate(domain, seed, count)
    if split not in splits:
        raise InputError(not_one_of("split", split, splits))
    cases, name = splits[split], f"generated {split}"
    if isinstance(cases, GeneratedCases):  # Ours, so there is nothing to check.
        count, version = min(count, limit or count), cases.domain.generator_version
        data_hash = f"{fingerprint([domain.name, version, seed, split, count]):016x}"
        survey = Survey(count, data_hash, Counter(), version)
        return CaseSet(survey, partial(range, count), partial(_read_row, cases), cases)

    def placed(with_text: bool = True) -> Iterator[Placed]:
        # A generator that yields its cases is run again, so that they need no memory.
        made = generate(domain, seed, count)[split] if isinstance(cases, Iterator) else cases
        return placed_cases(islice(made, limit), name, with_text=with_text)

    survey = _surveyed(domain, placed, name)
    survey.generator_version = survey.generator_version or "generated"
    return CaseSet(survey, lambda: (case for _, case, _ in placed(with_text=False)))


def _held(domain: Domain, placed: Iterable[Placed], name: str) -> CaseSet:
    cases: list[tuple[str, Case]] = []

    def once_then_from_memory() -> Iterator[Placed]:
        yield from [(place, case, "") for place, case in cases]
        for place, case, text in placed:
            cases.append((place, case))
            yield place, case, text

    survey = _surveyed(domain, once_then_from_memory, name)
    return CaseSet(survey, lambda: (case for _, case in cases))


def _surveyed(domain: Domain, placed: Callable[[], Iterable[Placed]], name: str) -> Survey:
    survey = survey_cases(domain, placed)
    if not survey.count:
        raise InputError(f"{name} holds no cases. Add some.")
    if survey.has_audit:
        from satisfice.domains.cases.columns import columns_of_cases
        from satisfice.domains.cases.selection import MOST_CASES, audit_doubt

        step = -(-survey.count // MOST_CASES)
        sample = [case for _, case, _ in islice(placed(), 0, None, step)]
        survey.audit_doubt = audit_doubt(columns_of_cases(domain, sample))
    return survey

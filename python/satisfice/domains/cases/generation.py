"""Seeded cases that are made one at a time, so that any number of them takes no memory."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any, overload

from satisfice.domains.cases.case import Case
from satisfice.domains.domain import Domain
from satisfice.ledger.outcome import digest

SPLITS = ("dev", "test")


class SyntheticDomain(Domain):
    """A built-in domain whose every case follows from the seed, the split and its own index."""

    generator_version: str
    cases_per_split = 120

    def generate(self, seed: int = 42, n: int | None = None) -> dict[str, Sequence[Case]]:
        """Makes synthetic cases for the splits `dev` and `test`.

        Args:
            seed: The same seed gives the same cases.
            n: How many in each split, each made only when it is asked for. By default each split
                is a list of `cases_per_split`.
        """
        if n is not None:
            return {split: GeneratedCases(self, seed, split, n) for split in SPLITS}
        return {split: list(GeneratedCases(self, seed, split, self.cases_per_split))
                for split in SPLITS}  # fmt: skip

    @abstractmethod
    def make_case(self, rng: Random, case_id: str, split: str, index: int) -> Case:
        """Makes one case. Its answer key and provenance are filled in afterwards.

        Args:
            rng: The case's own source of randomness.
            case_id: The id to give it.
            split: The split that it is for.
            index: Its place in that split.
        """

    def _seen_by_rule(self, evidence: dict[str, list[dict[str, Any]]]) -> Hashable:
        """What settles the mock's answers on every part of this evidence; None if not known."""
        return None


@dataclass(frozen=True, slots=True)
class GeneratedCases(Sequence[Case]):
    domain: SyntheticDomain
    seed: int
    split: str
    size: int

    def __len__(self) -> int:
        return self.size

    @overload
    def __getitem__(self, index: int) -> Case: ...
    @overload
    def __getitem__(self, index: slice) -> list[Case]: ...
    def __getitem__(self, index: int | slice) -> Case | list[Case]:
        if isinstance(index, slice):
            return [self[i] for i in range(self.size)[index]]
        index = range(self.size)[index]
        domain = self.domain
        rng = Random(digest(f"{domain.name}/{self.seed}/{self.split}/{index}"))
        case = domain.make_case(rng, f"{self.split}-{self.seed}-{index:06d}", self.split, index)
        case.domain, case.split = domain.name, self.split
        case.generator_version = domain.generator_version
        case.oracle_action = domain.oracle(case)
        return case

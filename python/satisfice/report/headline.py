"""The opening sentence: what is cheapest, by how much, and whether that is settled."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from satisfice.report.comparisons import BETTER, UNCLEAR, WORSE, Comparison, compare_costs
from satisfice.report.formats import about, count, listing, money, percent
from satisfice.report.scores import Scores
from satisfice.report.sensitivity import contenders


@dataclass(frozen=True, slots=True)
class Headline:
    scores: Scores
    names: Sequence[str]
    reference: int
    costs: Mapping[int, Comparison]
    errors: Mapping[int, Comparison]
    """Like `costs`, each other arm against the reference."""

    def text(self) -> str:
        scores, reference = self.scores, self.reference
        if not scores.n_cases:
            return (
                "Nothing could be measured: the strategies share no finished case."
                if scores.block.n_cases
                else "Nothing could be measured: the batch has no finished case."
            )
        if not scores.measured:
            failed = f"{count(sum(scores.failed))} of {count(sum(scores.runs), 'run')} failed"
            return f"Nothing could be measured: {failed}, so there is no winner."
        if scores.n_arms == 1:
            return self._alone()
        if scores.is_failing(reference):
            return (
                f"There is no winner: the reference, {self._failing(reference)}. Mend the "
                "failures, or choose another reference."
            )
        ranked = contenders(scores)
        if scores.unbounded[reference] or len(ranked) == 1:
            return " ".join([self._without_rival(), *self._passed_over(None)])
        # A rival that merely ties with the reference is no reason to change.
        is_rival_first = ranked[0] != reference and self.costs[ranked[0]].mean_diff != 0
        sentences = self._rival_leads(ranked) if is_rival_first else self._reference_leads(ranked)
        return " ".join([*sentences, *self._passed_over(ranked[0])])

    @property
    def _cases(self) -> str:
        n = self.scores.n_cases
        return "this 1 case" if n == 1 else f"these {count(n)} cases"

    def _cost(self, arm: int) -> str:
        least, most = self.scores.total_cost(arm)
        if self.scores.unbounded[arm]:
            return f"at least {money(least)}"
        return money(most) if money(least) == money(most) else f"{money(least)} to {money(most)}"

    def _failing(self, arm: int) -> str:
        comma = "," if arm == self.reference else ""
        return (
            f"{self.names[arm]}{comma} failed {percent(self.scores.failure_rate(arm))} of its runs"
        )

    def _alone(self) -> str:
        accuracy = percent(self.scores.means(~self.scores.costs.wrong)[0])
        return (
            f"{self.names[0]} cost {self._cost(0)} a case on {self._cases}, mistakes included, "
            f"and was right on {accuracy}. There is no other strategy to compare it with."
        )

    def _without_rival(self) -> str:
        if not any(self.scores.unbounded):
            return f"There is no winner: nothing sound is left to compare with {self._reference}."
        accuracy = self.scores.means(~self.scores.costs.wrong)
        clauses = [
            f"{listing(names)} made clearly {word} mistakes"
            for verdict, word in ((BETTER, "fewer"), (WORSE, "more"))
            if (names := [self.names[a] for a, e in self.errors.items() if e.verdict == verdict])
        ]
        return (
            "Costs cannot be compared, because the cost of some model calls is unknown. "
            f"{self._reference} was right on {percent(accuracy[self.reference])} of {self._cases}; "
            f"{', and '.join(clauses) or 'no difference in accuracy is settled'}."
        )

    @property
    def _reference(self) -> str:
        return self.names[self.reference]

    def _rival_leads(self, ranked: list[int]) -> list[str]:
        leader, found = ranked[0], self.costs[ranked[0]]
        name, saving = self.names[leader], -(found.mean_diff or 0)
        share = percent(saving / self.scores.total_cost(self.reference)[1])
        opening = (
            f"{name} had the lowest total cost, {self._cost(leader)} a case: {money(saving)} "
            f"({share}) cheaper than {self._reference} on {self._cases}"
        )
        if found.verdict == BETTER:
            settled = f"That is settled: expect to save at least {money(found.margin)} a case."
            more = [*self._more_mistakes(leader), *self._runner_up(leader, ranked[1])]
            return [f"{opening}.", settled, *more]
        worst = self.scores.worst_mistake
        doubt = "that is not settled"
        if worst >= 2 * saving and not found.hinges_on_unknown:
            doubt = f"one {money(worst)} mistake in {about(worst / saving)} would erase that"
        sentences = [f"{opening}, but {doubt}{_way_to_settle(found)}."]
        for arm in ranked:
            if arm != self.reference and self.costs[arm].verdict == BETTER:
                least = money(self.costs[arm].margin)
                sure = f"What is settled is that {self.names[arm]} saves at least {least} a case."
                return [*sentences, sure]
        return sentences

    def _more_mistakes(self, leader: int) -> list[str]:
        if self.errors[leader].verdict != WORSE:
            return []
        wrong = self.scores.means(self.scores.costs.wrong)
        return [
            f"It is wrong more often ({percent(wrong[leader])} against "
            f"{percent(wrong[self.reference])}), which the total counts."
        ]

    def _runner_up(self, leader: int, second: int) -> list[str]:
        if second == self.reference:
            return []
        found = compare_costs(self.scores, leader, second, len(self.costs))
        if found.mean_diff == 0:
            return [f"{self.names[second]} cost the same."]
        if found.verdict == BETTER:
            return []
        lead = money(-(found.mean_diff or 0))
        return [f"Its lead of {lead} over {self.names[second]} could still be chance."]

    def _reference_leads(self, ranked: list[int]) -> list[str]:
        opening = (
            f"No strategy beat {self._reference}, which had the lowest total cost: "
            f"{self._cost(self.reference)} a case on {self._cases}."
        )
        for arm in ranked:
            if arm != self.reference and (found := self.costs[arm]).verdict == UNCLEAR:
                if not found.mean_diff:
                    return [opening, f"{self.names[arm]} cost the same."]
                dearer = f"{self.names[arm]} cost {money(found.mean_diff)} more"
                return [opening, f"{dearer}, but that could be chance{_way_to_settle(found)}."]
        least = min(self.costs[arm].margin for arm in ranked if arm != self.reference)
        rivals = listing([self.names[arm] for arm in ranked if arm != self.reference])
        return [opening, f"That is settled: expect {rivals} to cost at least {money(least)} more."]

    def _passed_over(self, leader: int | None) -> list[str]:
        """The strategies that might have led, had they been allowed to."""
        scores, sentences = self.scores, []
        bar = float("inf") if leader is None else scores.total_cost(leader)[1]
        arms = [arm for arm in self.costs if scores.total_cost(arm)[0] < bar]
        if failing := [self._failing(arm) for arm in arms if scores.is_failing(arm)]:
            sentences.append(f"Not in the running: {listing(failing, 4)}.")
        unknown = [self.names[a] for a in arms if scores.unbounded[a] and not scores.is_failing(a)]
        if unknown and leader is not None:
            sentences.append(f"The cost of {listing(unknown)} is unknown, and may be lower.")
        return sentences


def _way_to_settle(found: Comparison) -> str:
    if found.hinges_on_unknown:
        return "; it depends on model calls of unknown cost"
    return (
        f"; about {about(found.cases_needed)} cases would settle it" if found.cases_needed else ""
    )

"""The opening sentence: what is cheapest, by how much, and whether that is settled."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from satisfice.render.formats import about, count, listing, money, percent
from satisfice.scoring.comparisons import Contrast
from satisfice.scoring.scores import Scores
from satisfice.scoring.sensitivity import contenders
from satisfice.scoring.wording import phrases as wording
from satisfice.scoring.wording.standing import surest
from satisfice.stats._comparison import BETTER, UNCLEAR, WORSE, Comparison


@dataclass(frozen=True, slots=True)
class Headline:
    scores: Scores
    names: Sequence[str]
    reference: int
    costs: Mapping[int, Comparison]
    errors: Mapping[int, Comparison]
    """Like `costs`, each other arm against the reference."""
    audits: Mapping[int, Mapping[str, Any]]
    totals: Sequence[float | None]
    """Each arm's mean total cost, where that is known or an audit estimates it."""

    def text(self) -> str:
        scores = self.scores
        bought = {source for arm in range(scores.n_arms) for source in scores.doubtful_sources(arm)}
        doubts = {s: sign for s, sign in scores.terms.doubtful_sources.items() if s in bought}
        if not doubts or not scores.measured:
            return self._verdict()
        if any(found.verdict == BETTER for found in self.costs.values()):
            return f"{self._verdict()} {wording.doubt_about(doubts)}"
        return wording.doubt_about(doubts)

    def apart(self, n_shared: int, is_live: bool) -> str:
        """For arms that were not compared, since they share too few cases."""
        covered = self.scores.tally.covered
        own = listing(
            [
                f"{self._spent(arm)}, on {count(covered[arm], 'case')} with no answer yet"
                if self._has_no_answer(arm)
                else f"{name} cost {self._cost(arm)} a case on {count(covered[arm], 'case')}"
                for arm, name in enumerate(self.names)
                if covered[arm]
            ]
        )
        if is_live:
            return f"{own}. They met different cases, so they are not compared."
        overlap = "no finished case"
        if n_shared:
            overlap = f"only {count(n_shared, 'case')}, which need not be like the rest"
        return (
            f"Nothing could be measured: the strategies share {overlap}. On their own cases, "
            f"{own}. If each case was given one strategy at random, import the log with "
            "--randomized."
        )

    def _verdict(self) -> str:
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
        if not any(map(scores.broken, range(scores.n_arms))):
            return self._among(ranked)
        if scores.broken(reference) or len(ranked) < 2:
            return " ".join(self._within_constraints(ranked))
        text = self._among(ranked)
        is_name = text.startswith(tuple(f"{name} " for name in self.names))
        return f"Within the constraints, {text if is_name else text[0].lower() + text[1:]}"

    def _within_constraints(self, ranked: list[int]) -> list[str]:
        """Where the reference breaks a constraint, or all its rivals do."""
        scores = self.scores
        if not ranked:
            sound = "" if all(map(scores.broken, range(scores.n_arms))) else "sound "
            return [f"There is no winner: no {sound}strategy keeps within the constraints."]
        if scores.has_open_cases and len(ranked) > 1:
            ranked = sorted(ranked, key=lambda arm: (self.costs[arm].ends or (0, 0))[1])
        leader, sentences = ranked[0], []
        name, cost = self.names[leader], f"{self._cost(leader)} a case on {self._cases}"
        if len(ranked) > 1 and scores.has_open_cases:
            sentences.append(
                f"Within the constraints, {name} does best with open cases at their worst, at "
                f"{cost}."
            )
        elif len(ranked) > 1:
            sentences.append(f"Within the constraints, {name} had the lowest total cost, {cost}.")
            sentences += self._runner_up(leader, ranked[1])
        else:
            sentences.append(
                f"{name} is the only strategy in the running that keeps within the constraints, "
                f"at {cost}."
            )
        if leader != self.reference and (found := self.costs[leader]).ends:
            rival = f"{self._reference}, which breaks {listing(scores.broken(self.reference))},"
            finding = wording.finding("It", found, rival, "them", scores.terms.volume)
            sentences.append(f"{finding}{', which is not settled' * (found.verdict == UNCLEAR)}.")
            if found.verdict == BETTER:
                sentences.append(wording.settled_saving(found, scores.terms.volume))
        return [*sentences, *self._passed_over(leader)]

    def _among(self, ranked: list[int]) -> str:
        scores, reference = self.scores, self.reference
        if scores.unbounded[reference] or len(ranked) == 1:
            return " ".join([self._without_rival(), *self._passed_over(None)])
        if scores.has_open_cases:
            return " ".join([*self._with_open_cases(ranked), *self._passed_over(reference)])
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
        return wording.span(least, most) if self.totals[arm] is None else money(self.totals[arm])

    def _failing(self, arm: int) -> str:
        comma = "," if arm == self.reference else ""
        return (
            f"{self.names[arm]}{comma} failed {percent(self.scores.failure_rate(arm))} of its runs"
        )

    def _alone(self) -> str:
        if self._has_no_answer(0):
            return (
                f"{self._spent(0)}, on {self._cases}. No answer is known yet, so its mistakes "
                "cannot be counted."
            )
        found = f"and was right on {self._accuracy(0)}"
        if self.scores.unanswered[0]:
            found += f"; {count(self.scores.unanswered[0])} of the answers are not known"
        return (
            f"{self.names[0]} cost {self._cost(0)} a case on {self._cases}, mistakes included, "
            f"{found}. There is no other strategy to compare it with."
        )

    def _has_no_answer(self, arm: int) -> bool:
        return self.scores.unanswered[arm] == self.scores.runs[arm]

    def _spent(self, arm: int) -> str:
        bounds = self.scores.bounds
        ends = [self.scores.means(end)[arm] for end in (bounds.least_spend, bounds.most_spend)]
        amount = f"at least {money(ends[0])}" if self.scores.unbounded[arm] else wording.span(*ends)
        return f"{self.names[arm]} spent {amount} a case on checks and model calls"

    def _accuracy(self, arm: int) -> str:
        most, least = (self.scores.means(1 - e)[arm] for e in self.scores.error_bounds.penalties)
        return " to ".join(dict.fromkeys(map(percent, (least, most))))

    def _with_open_cases(self, ranked: list[int]) -> list[str]:
        """Rivals are ranked against the reference, since their own costs are wide ranges."""
        ends = {arm: found.ends for arm in ranked if (found := self.costs.get(arm)) and found.ends}
        volume, reference = self.scores.terms.volume, self._reference

        def finding(arm: int) -> str:
            return wording.finding(self.names[arm], self.costs[arm], reference, self._cases, volume)

        if settled := [arm for arm in ends if self.costs[arm].verdict == BETTER]:
            best = surest(settled, self.costs, self.names)
            return [f"{finding(best)}.", wording.settled_saving(self.costs[best], volume)]
        opening = f"No strategy is shown to be cheaper than {reference}."
        if not (unclear := [arm for arm in ends if self.costs[arm].verdict == UNCLEAR]):
            least = min((self.costs[arm].margin for arm in ends), default=0.0)
            rivals = listing([self.names[arm] for arm in ends])
            return [
                opening,
                f"That is settled: expect {rivals} to cost at least {money(least)} more.",
            ]
        best = min(unclear, key=lambda arm: (ends[arm][1] >= 0, sum(ends[arm])))
        way = wording.way_to_settle(self.costs[best], self.audits.get(best))
        return [opening, f"{finding(best)}, which is not settled.", *filter(None, [way])]

    def _without_rival(self) -> str:
        if not any(self.scores.unbounded):
            return f"There is no winner: nothing sound is left to compare with {self._reference}."
        clauses = [
            f"{listing(names)} made clearly {word} mistakes"
            for verdict, word in ((BETTER, "fewer"), (WORSE, "more"))
            if (names := [self.names[a] for a, e in self.errors.items() if e.verdict == verdict])
        ]
        return (
            "Costs cannot be compared, because the cost of some model calls is unknown. "
            f"{self._reference} was right on {self._accuracy(self.reference)} of {self._cases}; "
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
        opening += wording.a_year(self.scores.terms.volume, saving)
        if found.verdict == BETTER:
            settled = wording.settled_saving(found, self.scores.terms.volume)
            more = [*self._more_mistakes(leader), *self._runner_up(leader, ranked[1])]
            return [f"{opening}.", settled, *more]
        worst = self.scores.worst_mistake
        doubt = "that is not settled"
        if worst >= 2 * saving and found.cases_needed and not found.hinges_on_unknown:
            doubt = f"one {money(worst)} mistake in {about(worst / saving)} would erase that"
        sentences = [f"{opening}, but {doubt}{_way_to_settle(found)}."]
        for arm in ranked:
            if arm != self.reference and self.costs[arm].verdict == BETTER:
                margin = self.costs[arm].margin
                least = f"{money(margin)} a case{wording.a_year(self.scores.terms.volume, margin)}"
                sure = f"What is settled is that {self.names[arm]} saves at least {least}."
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
        found = Contrast(self.scores, leader, second, len(self.costs)).costs()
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
        failing = [self._failing(arm) for arm in arms if scores.is_failing(arm)]
        failing += [f"{self.names[a]} breaks {listing(b)}" for a in arms if (b := scores.broken(a))]
        if failing:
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

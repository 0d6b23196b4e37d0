"""Reads the sentences that may bear on a claim, each in its place on the page."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from satisfice.claims.folding import fold
from satisfice.claims.matching.claim import Claim
from satisfice.claims.matching.comparison import Stance
from satisfice.claims.matching.doubt import (
    HEADING_REACH,
    is_doubted_by,
    is_doubted_by_title,
    is_rebuttal,
)
from satisfice.claims.matching.pages import Page
from satisfice.claims.matching.references import REACH, is_surname_alone, resolved
from satisfice.claims.matching.restatements import restatements
from satisfice.claims.matching.sentences import Sentence
from satisfice.claims.matching.statements import Statement

# A longer sentence is text without punctuation. It is read in windows, for its wording only.
_LONGEST_SENTENCE = 1200
_WINDOW_MARGIN = 70
# Characters read closely in one request. Only pages that repeat the claims' words in thousands
# of ways come near it.
_READING_BUDGET = 200_000
_COST_PER_SENTENCE = 60
_FEW = 3
_NEGATIONS = re.compile(
    r"n't|\b(?:not?|never|cannot|fail|false|untrue|myth|den[yi]|wrong|incorrect|refut|debunk)"
)


@dataclass(frozen=True, slots=True)
class Quote:
    sentence: str
    value: str
    score: float | None = None  # a model's probability; the rules give none


@dataclass(slots=True)
class PageFinding:
    """What one page says of one claim."""

    support: Quote | None = None
    contradiction: Quote | None = None
    cut_short: bool = False  # it had more candidate sentences than the rules could read
    unjudged: bool = False  # a judge had no calls left for it

    @property
    def is_silent(self) -> bool:
        return not (self.support or self.contradiction or self.cut_short)


def find_all(claims: list[Claim], pages: list[Page]) -> list[list[PageFinding]]:
    """Each page's finding, for each claim."""
    wanted = [[page.candidates(claim) for page in pages] for claim in claims]
    reader = _PageReader(_fair_share([_demand(c) for row in wanted for c in row]))
    return [
        [reader.find(claim, page, lines) for page, lines in zip(pages, row, strict=True)]
        for claim, row in zip(claims, wanted, strict=True)
    ]


class _PageReader:
    """Reads pages for claims, and remembers what it has read.

    `allowance` is how many characters of one page are read closely for one claim.
    """

    def __init__(self, allowance: int) -> None:
        self._allowance = allowance
        self._spent = 0
        self._sentences: dict[str, Sentence] = {}
        self._stances: dict[tuple[Claim, str], Stance | None] = {}

    def find(self, claim: Claim, page: Page, lines: list[str]) -> PageFinding:
        finding, firm, self._spent = PageFinding(), False, 0
        for number, line in enumerate(lines):
            if firm and (finding.support or (number > _FEW and not claim.has_values_in(line))):
                break  # the lines most likely to support came first
            if firm and self._cannot_support(claim, page.sentences[page.places[line]]):
                continue
            if finding.support and len(line) <= _LONGEST_SENTENCE and _repeats(claim, line):
                continue
            for text, stance in self._read(claim, page, page.places[line]):
                self._spent += _COST_PER_SENTENCE
                if stance and stance.supports:
                    finding.support = finding.support or Quote(text, stance.value or claim.text)
                elif stance and not firm and (stance.firm or finding.contradiction is None):
                    finding.contradiction, firm = Quote(text, stance.value or text), stance.firm
                if self._spent > self._allowance:
                    break
            if self._spent > self._allowance:
                unread = lines[number + (len(line) <= _LONGEST_SENTENCE) :]
                finding.cut_short = bool(unread) and not firm
                if (
                    finding.support
                    and not firm
                    and any(_could_contradict(claim, u) for u in unread)
                ):
                    finding.support = None
                break
        if finding.support and not firm:
            finding.contradiction = None
        return finding

    def _cannot_support(self, claim: Claim, text: str) -> bool:
        if len(text) > _LONGEST_SENTENCE or self._spent > self._allowance:
            return False
        return claim.lacks_figure(self._sentence(text))

    def _sentence(self, text: str) -> Sentence:
        if (known := self._sentences.get(text)) is None:
            known = self._sentences[text] = Sentence(text)
            self._spent += len(text)
        return known

    def _read(self, claim: Claim, page: Page, place: int) -> Iterator[tuple[str, Stance | None]]:
        text = page.sentences[place]
        if len(text) > _LONGEST_SENTENCE:
            yield from self._read_windows(claim, text, page.folded[place])
            return
        sentence = self._sentence(text)
        if (claim, text) not in self._stances:
            found = claim.stance(sentence, sentence.forms(claim.cues))
            self._stances[claim, text] = found or self._by_titles(claim, text)
        stance = self._stances[claim, text]
        if stance is None and claim.statements:
            stance = self._by_reference(claim, sentence, page, place)
        if stance is not None:
            line, before = page.folded[place], page.folded[max(0, place - HEADING_REACH) : place]
            after = page.folded[place + 1] if place + 1 < len(page.folded) else ""
            if is_rebuttal(after):
                text = f"{text} {page.sentences[place + 1][:300]}"
                stance = Stance(False) if stance.supports else None
            elif is_doubted_by(before, line, after):
                stance = None
            elif stance.supports and not claim.is_negative:
                stance = None if is_doubted_by_title(page.folded_title, line) else stance
        yield text, stance

    def _by_titles(self, claim: Claim, text: str) -> Stance | None:
        if (plainer := claim.titles.replaced(text)) is None:
            return None
        sentence = self._sentence(plainer)
        stance = claim.retitled.stance(sentence, sentence.forms(claim.retitled.cues))
        return Stance(True) if stance and stance.supports else None

    def _by_reference(
        self, claim: Claim, sentence: Sentence, page: Page, place: int
    ) -> Stance | None:
        def earlier() -> Iterator[Sentence]:
            for text in reversed(page.sentences[max(0, place - REACH) : place]):
                yield self._sentence(text[:_LONGEST_SENTENCE])

        plain = sentence.forms(claim.cues)
        if not any(said.verb.stem in claim.verbs for said in plain):
            return None
        named = list(resolved(sentence, earlier, page.title))
        forms = [form for said in named for form in restatements(said)]
        stance = claim.stance(sentence, forms + plain) if forms else None
        return stance or self._by_surname(claim, sentence, named, page)

    def _by_surname(
        self, claim: Claim, sentence: Sentence, referring: list[Statement], page: Page
    ) -> Stance | None:
        """A surname alone gives support, where the page has no other person of that name."""
        if claim.person is None or not claim.is_of_a_person(sentence):
            return None
        named = [
            replace(said, subjects=[[claim.person]])
            for said in sentence.parsed.statements + referring
            if said.subjects and not said.joint and is_surname_alone(said.subjects[0], claim.person)
        ]
        stance = claim.stance(sentence, [form for said in named for form in restatements(said)])
        if not named or not stance or not stance.supports:
            return None
        return None if page.has_namesake(claim.person) else stance

    def _read_windows(
        self, claim: Claim, text: str, folded: str
    ) -> Iterator[tuple[str, Stance | None]]:
        """Reads around each place where the claim's first words stand as the claim has them."""
        words = claim.words
        opening = next((n for n, token in enumerate(words) if n and token.value), len(words))
        wording = claim.sentence.folded
        begin = wording.find(fold(words[0].text))
        last = fold(words[min(opening, 3) - 1].text)
        anchor = wording[begin : wording.find(last, begin) + len(last)]
        seen: set[str] = set()
        found = folded.find(anchor)
        while found >= 0:
            start, end = max(0, found - _WINDOW_MARGIN), found + len(wording) + _WINDOW_MARGIN
            window = text[start:end]
            if window not in seen:
                seen.add(window)
                yield window, self._window_stance(claim, window)
            found = folded.find(anchor, found + len(wording))

    def _window_stance(self, claim: Claim, window: str) -> Stance | None:
        if (claim, window) not in self._stances:
            sentence = self._sentence(window)
            found = claim.wording_in(sentence, english=False)
            clear = found and found[1] > -1 and sentence.doubts <= claim.sentence.doubts
            self._stances[claim, window] = found[0] if found and clear else None
        return self._stances[claim, window]


def _demand(lines: list[str]) -> int:
    return sum(map(len, lines)) + _COST_PER_SENTENCE * len(lines)


def _fair_share(demands: list[int]) -> int:
    """The most that one demand may take, once the smaller ones have been met in full."""
    left = _READING_BUDGET
    for served, demand in enumerate(sorted(demands)):
        if demand > (share := left // (len(demands) - served)):
            return share
        left -= demand
    return _READING_BUDGET


def _could_contradict(claim: Claim, line: str) -> bool:
    """Whether the line might contradict the claim: it has other values, or a negation."""
    return not claim.has_values_in(line) or _NEGATIONS.search(line) is not None


def _repeats(claim: Claim, line: str) -> bool:
    return claim.sentence.folded.rstrip(". ") in line and not _NEGATIONS.search(line)

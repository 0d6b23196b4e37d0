"""Finds the sentences of a page that bear on a claim.

Substring tests pick the candidates from the whole page; only those are read closely.
"""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, replace

from satisfice.claims.folding import fold
from satisfice.claims.matching.claim import Claim, Needle
from satisfice.claims.matching.comparison import Bearing
from satisfice.claims.matching.doubt import (
    HEADING_REACH,
    is_doubted_by,
    is_doubted_by_title,
    is_rebuttal,
)
from satisfice.claims.matching.phrases import Phrase
from satisfice.claims.matching.references import REACH, is_surname_alone, resolved
from satisfice.claims.matching.restatements import restatements
from satisfice.claims.matching.sentences import Sentence
from satisfice.claims.matching.tokens import WORD, word

# A longer sentence is text without punctuation. It is read in windows, for its wording only.
_LONGEST_SENTENCE = 1200
_WINDOW_MARGIN = 70
_NAME_END = re.compile(r"(?<!\S)[^\W\da-z][\w.-]*$")
_TURNS = re.compile(
    r"n't|\b(?:not?|never|cannot|fail|false|untrue|myth|den[yi]|wrong|incorrect|refut|debunk)"
)


@dataclass(frozen=True, slots=True)
class Quote:
    sentence: str
    value: str


@dataclass(slots=True)
class Finding:
    """`cut_short` means that the page had more candidate sentences than could be read."""

    support: Quote | None = None
    contradiction: Quote | None = None
    cut_short: bool = False


class Page:
    """A source's sentences, each also folded, with an index that grows as claims ask."""

    def __init__(self, title: str, sentences: list[str], folded: list[str]) -> None:
        self.title, self.sentences, self.folded = title, sentences, folded
        self.folded_title = fold(title)
        self._namesakes: dict[tuple[str, str], bool] = {}
        # A repeated sentence is read where it first stands.
        self.places = dict(zip(reversed(folded), range(len(folded) - 1, -1, -1), strict=True))
        self._holding: dict[tuple[Needle, ...], list[str]] = {(): list(dict.fromkeys(folded))}

    def holding(self, needles: tuple[Needle, ...]) -> list[str]:
        """The distinct folded sentences that hold every needle."""
        lines = self._holding[()]
        for count, needle in enumerate(needles, 1):
            known = self._holding.get(needles[:count])
            if known is None:
                known = self._holding[needles[:count]] = _filter(lines, needle)
            if not (lines := known):
                break
        return lines

    def has_namesake(self, person: Phrase) -> bool:
        first, surname = person.head[0], person.head[-1]
        if (first.low, surname.low) not in self._namesakes:
            text = "\n".join([self.title, *self.sentences])
            before = (piece[-30:] for piece in text.split(" " + surname.text)[:-1])
            others = {word(piece.split()[-1]).low for piece in before if _NAME_END.search(piece)}
            others -= {token.low for token in person.head}
            self._namesakes[first.low, surname.low] = any(word(w).tag == WORD for w in others)
        return self._namesakes[first.low, surname.low]


def _filter(lines: list[str], needle: Needle) -> list[str]:
    if len(needle) == 1:
        text = needle[0]
        return [line for line in lines if text in line]
    found = {line for text in needle for line in lines if text in line}
    return [line for line in lines if line in found] if found else []


def _rarest_first(needles: list[Needle]) -> tuple[Needle, ...]:
    return tuple(sorted(needles, key=lambda needle: (len(needle), -len(needle[0]), needle)))


class Reader:
    """Reads pages for claims, and remembers what it has read.

    `allowance` is how many characters of one page are read closely for one claim.
    """

    def __init__(self, allowance: int) -> None:
        self._allowance = allowance
        self._sentences: dict[str, Sentence] = {}
        self._bearings: dict[tuple[Claim, str], Bearing | None] = {}

    def find(self, claim: Claim, page: Page) -> Finding:
        finding = Finding()
        if claim.is_question or not claim.words:
            return finding
        named = page.holding(_rarest_first(claim.subject_needles + claim.needles))
        candidates = named + self._referring(claim, page, named)
        if not candidates:
            return finding
        left = self._allowance
        firm = False
        for line in _likeliest_first(claim, candidates):
            if finding.support and firm:
                break
            if (finding.support and _repeats(claim, line)) or (firm and not _echoes(claim, line)):
                continue
            for text, bearing in self._read(claim, page, page.places[line]):
                left -= len(text) + 20
                if left < 0:
                    # An unread sentence might take the support back.
                    return Finding(None, finding.contradiction, cut_short=not firm)
                if bearing is None:
                    continue
                quote = Quote(text, bearing.value or claim.text)
                if bearing.supports:
                    finding.support = finding.support or quote
                elif not firm and (bearing.firm or finding.contradiction is None):
                    finding.contradiction, firm = Quote(text, bearing.value or text), bearing.firm
        if finding.support and not firm:
            finding.contradiction = None
        return finding

    def _referring(self, claim: Claim, page: Page, named: list[str]) -> list[str]:
        """Sentences that say the rest of the claim, near enough to its subject to refer to it."""
        if not claim.subject_needles:
            return []
        title = page.folded_title
        in_title = all(any(text in title for text in needle) for needle in claim.subject_needles)
        rest = page.holding(_rarest_first(claim.needles))
        if len(rest) == len(named):
            return []
        if not in_title:
            naming = [
                page.places[line] for line in page.holding(_rarest_first(claim.subject_needles))
            ]
            rest = [line for line in rest if _follows(naming, page.places[line])] if naming else []
        seen = set(named)
        return [line for line in rest if line not in seen and claim.reference.search(line, 0, 200)]

    def _sentence(self, text: str) -> Sentence:
        if (known := self._sentences.get(text)) is None:
            known = self._sentences[text] = Sentence(text)
        return known

    def _read(self, claim: Claim, page: Page, place: int) -> Iterator[tuple[str, Bearing | None]]:
        text = page.sentences[place]
        if len(text) > _LONGEST_SENTENCE:
            yield from self._read_windows(claim, text, page.folded[place])
            return
        sentence = self._sentence(text)
        if (claim, text) not in self._bearings:
            self._bearings[claim, text] = claim.bearing(sentence, sentence.forms)
        bearing = self._bearings[claim, text]
        if bearing is None and claim.statements:
            bearing = self._by_reference(claim, sentence, page, place)
        if bearing is not None:
            line, before = page.folded[place], page.folded[max(0, place - HEADING_REACH) : place]
            after = page.folded[place + 1] if place + 1 < len(page.folded) else ""
            if is_rebuttal(after):
                text = f"{text} {page.sentences[place + 1][:300]}"
                bearing = Bearing(False) if bearing.supports else None
            elif is_doubted_by(before, line, after):
                bearing = None
            elif bearing.supports and not claim.is_negative:
                bearing = None if is_doubted_by_title(page.folded_title, line) else bearing
        yield text, bearing

    def _by_reference(
        self, claim: Claim, sentence: Sentence, page: Page, place: int
    ) -> Bearing | None:
        def earlier() -> Iterator[Sentence]:
            for text in reversed(page.sentences[max(0, place - REACH) : place]):
                yield self._sentence(text[:_LONGEST_SENTENCE])

        if not any(said.verb.stem in claim.verbs for said in sentence.forms):
            return None
        named = resolved(sentence, earlier, page.title)
        forms = [form for said in named for form in restatements(said)]
        bearing = claim.bearing(sentence, forms + sentence.forms) if forms else None
        return bearing or self._by_surname(claim, sentence, page)

    def _by_surname(self, claim: Claim, sentence: Sentence, page: Page) -> Bearing | None:
        """A surname alone gives support, where the page has no other person of that name."""
        if claim.person is None:
            return None
        named = [
            replace(said, subjects=[[claim.person]])
            for said in sentence.parsed.statements
            if said.subjects and not said.joint and is_surname_alone(said.subjects[0], claim.person)
        ]
        bearing = claim.bearing(sentence, [form for said in named for form in restatements(said)])
        if not named or not bearing or not bearing.supports:
            return None
        return None if page.has_namesake(claim.person) else bearing

    def _read_windows(
        self, claim: Claim, text: str, folded: str
    ) -> Iterator[tuple[str, Bearing | None]]:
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
                yield window, self._window_bearing(claim, window)
            found = folded.find(anchor, found + len(wording))

    def _window_bearing(self, claim: Claim, window: str) -> Bearing | None:
        if (claim, window) not in self._bearings:
            sentence = self._sentence(window)
            found = claim.wording_in(sentence, english=False)
            clear = found and found[1] > -1 and sentence.doubts <= claim.sentence.doubts
            self._bearings[claim, window] = found[0] if found and clear else None
        return self._bearings[claim, window]


def _follows(naming: list[int], place: int) -> bool:
    nearest = bisect_left(naming, place) - 1
    return nearest >= 0 and place - naming[nearest] <= REACH


def _echoes(claim: Claim, line: str) -> bool:
    """Whether the line spells the claim's values as the claim does."""
    return all(value in line for value in claim.values)


def _repeats(claim: Claim, line: str) -> bool:
    """Whether the line holds the claim verbatim and no word that could turn it."""
    return claim.sentence.folded.rstrip(". ") in line and not _TURNS.search(line)


def _likeliest_first(claim: Claim, lines: list[str]) -> list[str]:
    if len(lines) < 2 or not claim.values:
        return lines
    value = claim.values[0]
    return [line for line in lines if value in line] + [line for line in lines if value not in line]

"""Picks from a whole page, by substring tests, the few sentences that are worth reading."""

from __future__ import annotations

import re
from string import punctuation

from satisfice.claims.folding import fold
from satisfice.claims.matching import vocabulary as v
from satisfice.claims.matching.claim import Claim, SearchTerm
from satisfice.claims.matching.phrases import Phrase
from satisfice.claims.matching.quantities import NUMBER_WORDS
from satisfice.claims.matching.references import REACH
from satisfice.claims.matching.tokens import WORD, word

_NAME_END = re.compile(r"(?<!\S)[^\W\da-z][\w.-]*$")
_AT_A_CLAUSE = r"(?<=[,;:—–`\d-] )|(?<=(?:and|but|now) )|(?<=(?:that|said|says) )|(?<=while )"
_REFERENCE = (
    rf"(?:its?|s?he|they|his|her|their|th(?:e|is) (?:{'|'.join(sorted(v.KINDS_OF_THING))}))\b"
)
_DIGIT = re.compile(r"\d")
_MARKS = str.maketrans(dict.fromkeys(punctuation, " "))
_OPENING = 200


class Page:
    """A source's sentences, each also folded, with an index that grows as claims ask."""

    def __init__(self, title: str, sentences: list[str], folded: list[str]) -> None:
        self.title, self.sentences, self.folded = title, sentences, folded
        self.folded_title = fold(title)
        self._namesakes: dict[tuple[str, str], bool] = {}
        self._references: dict[tuple[tuple[SearchTerm, ...], str], list[str]] = {}
        # A repeated sentence is read where it first stands.
        self.places = dict(zip(reversed(folded), range(len(folded) - 1, -1, -1), strict=True))
        self._holding: dict[tuple[SearchTerm, ...], list[str]] = {(): list(dict.fromkeys(folded))}

    def candidates(self, claim: Claim) -> list[str]:
        """Folded sentences, with those first that spell the claim's values as it does."""
        if claim.is_question or not claim.words:
            return []
        lines = self._holding_all(_rarest_first(claim.subject_terms + claim.terms))
        lines = lines + self._referring(claim, set(lines))
        if not claim.values:
            return lines
        same_values = lines
        for value in claim.values:
            same_values = [line for line in same_values if value in line]
        first = set(same_values)
        others = [line for line in lines if line not in first]
        return same_values + (list(filter(_has_number, others)) if claim.is_counted else others)

    def _referring(self, claim: Claim, named: set[str]) -> list[str]:
        """Sentences that say the rest of the claim, near enough to its subject to refer to it."""
        if not claim.subject_terms:
            return []
        key = (_rarest_first(claim.terms), claim.subject_terms[-1][0])
        if key not in self._references:
            lines = self._holding_all(key[0])
            self._references[key] = _referring_back(lines, key[1])
        lines = [line for line in self._references[key] if line not in named]
        terms = claim.subject_terms
        if not lines or all(any(text in self.folded_title for text in n) for n in terms):
            return lines
        naming = map(self.places.__getitem__, self._holding_all(_rarest_first(terms)))
        near = {place + step for place in naming for step in range(REACH + 1)}
        return [line for line in lines if self.places[line] in near]

    def _holding_all(self, terms: tuple[SearchTerm, ...]) -> list[str]:
        """The distinct folded sentences that hold every term."""
        lines = self._holding[()]
        for count, term in enumerate(terms, 1):
            known = self._holding.get(terms[:count])
            if known is None:
                known = self._holding[terms[:count]] = _filter(lines, term)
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


def _has_number(line: str) -> bool:
    return bool(_DIGIT.search(line)) or not NUMBER_WORDS.isdisjoint(line.translate(_MARKS).split())


def _referring_back(lines: list[str], surname: str) -> list[str]:
    """Those in which a clause opens with a pronoun, with "the company" or with the surname."""
    also = "" if surname in v.KINDS_OF_THING else f"|{re.escape(surname)}"
    opener = re.compile(rf" (?={_REFERENCE}{also})(?:{_AT_A_CLAUSE})").search
    return [line for line in lines if opener(", " + line[:_OPENING].replace('"', ""))]


def _filter(lines: list[str], term: SearchTerm) -> list[str]:
    if len(term) == 1:
        text = term[0]
        return [line for line in lines if text in line]
    found = {line for text in term for line in lines if text in line}
    return [line for line in lines if line in found] if found else []


def _rarest_first(terms: list[SearchTerm]) -> tuple[SearchTerm, ...]:
    return tuple(sorted(terms, key=lambda term: (len(term), -len(term[0]), term)))

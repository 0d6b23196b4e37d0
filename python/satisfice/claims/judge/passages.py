"""Picks the few passages of a page that a model should read for a claim, by word overlap."""

from __future__ import annotations

import heapq
import math
import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property, lru_cache

from satisfice.claims.folding import fold
from satisfice.claims.matching import vocabulary as v
from satisfice.claims.matching.claim import Claim
from satisfice.claims.matching.doubt import (
    HEADING_REACH,
    is_doubted_by,
    is_doubted_by_title,
    is_rebuttal,
)
from satisfice.claims.matching.inflection import singular, verb_stem
from satisfice.claims.matching.pages import Page
from satisfice.claims.matching.sentences import Sentence
from satisfice.claims.matching.tokens import Token, tokenize

SINGLE_PASSAGES = 3
MAX_PASSAGE_CHARACTERS = 1200
_COMBINED_SENTENCES = 4
_SHORTLIST = 24
_LONGEST_TITLE = 120
_LONGEST_HEADING = 60

_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|\d+(?:[.,]\d+)*|[^\W\d_]+")
_FUNCTION_WORDS = (
    (v.PREPOSITIONS | v.ARTICLES | v.POSSESSIVES | v.PRONOUNS | v.BE | v.HAVE | v.DO)
    | (v.NEGATORS | v.SUBORDINATORS | set(v.MODALS))
    | v.words("and or that which who whom whose there this these those also than s t lrb rrb")
)
_REFERS_BACK = re.compile(r"\W*(?:[^,]{0,40}, )?(?:its?|s?he|they|his|her|their|this|these)\b")
_TREEBANK = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "``": '"', "''": '"'}
_STRAY_SPACE = re.compile(r" (?=[,.;:!?%)\]](?!\w)|'s\b|n't\b)|(?<=[(\[$]) ")
_ENDINGS = tuple(".!?:;,\"'”’)。")


@dataclass(frozen=True)
class Passage:
    """What a model reads: a few sentences, after the page's title and their heading."""

    text: str
    sentences: tuple[str, ...]  # those chosen for the claim, the best first
    quoted: tuple[str, ...]  # the same in the page's order, with those that they refer back to
    terms: set[str]
    coverage: float  # the share of the claim's words that the text holds
    in_one_sentence: bool  # one sentence, with its context, holds them all
    doubted: bool  # the page may not stand behind it
    is_whole_page: bool  # the page is an excerpt with no title, and this is all of it

    @cached_property
    def tokens(self) -> list[Token]:
        return tokenize(self.text)


def as_prose(text: str) -> str:
    """The text with its punctuation set as usual, as markup and tokenizers leave spaces in it."""
    for written, mark in _TREEBANK.items():
        text = text.replace(written, mark)
    return _STRAY_SPACE.sub("", text)


def terms(text: str) -> set[str]:
    """The stems of a text's content words."""
    return set(map(_term, _WORD.findall(fold(text)))) - {""}


@lru_cache(maxsize=50_000)
def _term(word: str) -> str:
    if word in _FUNCTION_WORDS:
        return ""
    if word[0].isdecimal():
        return word.replace(",", "")
    word = singular(word[:40])
    stem = verb_stem(f"{word[:-2]}ing" if len(word) > 4 and word.endswith("er") else word)
    return v.SAME_VERB.get(stem, stem)[:6]


class PageIndex:
    """Which sentences of a page hold each of the claims' words."""

    def __init__(self, page: Page, wanted: set[str]) -> None:
        self.page = page
        self._holding: dict[str, list[int]] = defaultdict(list)
        self._terms: dict[int, set[str]] = {}
        for line, place in page.places.items():
            if found := wanted.intersection(map(_term, _WORD.findall(line))):
                self._terms[place] = found
                for term in found:
                    self._holding[term].append(place)
        first = page.sentences[0].strip("# ")
        opens = len(page.sentences) > 1 and len(first) <= _LONGEST_TITLE and first[-1:] not in ".?"
        self.title = (page.title or (first if opens else ""))[:_LONGEST_TITLE]
        self._title_place = 0 if opens and first == self.title else -1

    def passages(self, claim: Claim) -> tuple[list[Passage], bool]:
        """The best sentences one by one, then those that cover the claim together.

        Also says whether the very best was too long to be read.
        """
        wanted = terms(claim.text)
        weights = self._weights(wanted)
        scores: dict[int, float] = defaultdict(float)
        for term, weight in weights.items():
            for place in self._holding.get(term, ()):
                scores[place] += weight
        scores.pop(self._title_place, None)
        ranked = heapq.nlargest(_SHORTLIST, scores, key=lambda place: (scores[place], -place))
        ranked = ranked or [0] * (len(self.page.sentences) == 1)
        fitting = [p for p in ranked if len(self.page.sentences[p]) <= MAX_PASSAGE_CHARACTERS]
        too_long, ranked = bool(ranked) and ranked[0] not in fitting, fitting
        if not ranked or not wanted:
            return [], too_long
        best = [p for p in ranked[:SINGLE_PASSAGES] if scores[p] >= 0.5 * scores[ranked[0]]]
        singles = [self._passage([place], claim) for place in best]
        covering = self._covering(ranked, weights, claim)
        found = [*singles, self._passage(covering, claim)] if len(covering) > 1 else singles
        return list({passage.text: passage for passage in found}.values()), too_long

    def _weights(self, wanted: set[str]) -> dict[str, float]:
        """Rare words count most. The title's count little, as every passage has them."""
        titled, size = terms(self.title), len(self.page.places) + 1
        return {
            term: math.log(1 + size / len(self._holding[term])) * (0.3 if term in titled else 1)
            for term in sorted(wanted)
            if term in self._holding
        }

    def _covering(self, ranked: list[int], weights: dict[str, float], claim: Claim) -> list[int]:
        """Each next sentence is the one that adds most to those before it."""
        chosen: list[int] = []
        left, room = dict(weights), MAX_PASSAGE_CHARACTERS
        while len(chosen) < _COMBINED_SENTENCES:
            fitting = [p for p in ranked if len(self.page.sentences[p]) <= room]
            if not fitting:
                break
            place = max(
                fitting, key=lambda p: sum(left[t] for t in left if t in self._terms.get(p, ()))
            )
            ranked = [other for other in ranked if other != place]
            dangling = place == 0 and not self.title and _REFERS_BACK.match(self.page.folded[0])
            if dangling or any(self._is_doubted(near, claim) for near in self._with_context(place)):
                continue
            chosen.append(place)
            room -= len(self.page.sentences[place])
            left = {t: w * (0.2 if t in self._terms.get(place, ()) else 1) for t, w in left.items()}
        return chosen

    def _passage(self, chosen: list[int], claim: Claim) -> Passage:
        wanted = terms(claim.text)
        places = sorted({near for place in chosen for near in self._with_context(place)})
        text = self._text(places)
        return Passage(
            text,
            sentences=tuple(self.page.sentences[place] for place in chosen),
            quoted=tuple(self.page.sentences[place] for place in places),
            terms=terms(text),
            coverage=len(wanted & terms(text)) / len(wanted),
            in_one_sentence=any(wanted <= terms(self._text(self._with_context(p))) for p in chosen),
            doubted=any(self._is_doubted(place, claim) for place in places),
            is_whole_page=not self.title and len(places) == len(self.page.sentences),
        )

    def _with_context(self, place: int) -> list[int]:
        """Without the sentence before it, "it" would stand for whatever is put there."""
        refers = place and place - 1 != self._title_place
        if refers and _REFERS_BACK.match(self.page.folded[place]):
            fits = len(self.page.sentences[place - 1]) <= MAX_PASSAGE_CHARACTERS
            return [place - 1, place] if fits else [place]
        return [place]

    def _text(self, places: list[int]) -> str:
        headed = {*places, *map(self._heading_of, places)} - {-1, self._title_place}
        lines = [self.title, *(self.page.sentences[place].strip("# ") for place in sorted(headed))]
        ended = (line if line[-1] in ".!?:\"'" else f"{line}." for line in lines if line)
        return as_prose(" ".join(ended))

    def _heading_of(self, place: int) -> int:
        """The place of the short, open line that starts the sentence's section, or -1."""
        lines = self.page.sentences
        for above in range(place - 1, max(-1, place - 1 - HEADING_REACH), -1):
            line = lines[above]
            opens = not line.endswith(_ENDINGS) and lines[above + 1].endswith(_ENDINGS)
            if line.startswith("#") or (opens and len(line) <= _LONGEST_HEADING):
                return above if len(line) <= _LONGEST_TITLE else -1
        return -1

    def _is_doubted(self, place: int, claim: Claim) -> bool:
        lines = self.page.folded
        before, after = lines[max(0, place - HEADING_REACH) : place], lines[place + 1 : place + 2]
        return (
            bool(Sentence(self.page.sentences[place]).doubts - claim.sentence.doubts)
            or is_rebuttal("".join(after))
            or is_doubted_by(before, lines[place], "".join(after))
            or is_doubted_by_title(self.page.folded_title, lines[place])
        )

"""Groups tokens into noun phrases and verb groups, between the joints of a sentence."""

from __future__ import annotations

from dataclasses import dataclass, field
from itertools import pairwise, takewhile

from satisfice.claims.matching import vocabulary as v
from satisfice.claims.matching.dates import Date
from satisfice.claims.matching.inflection import is_only_participle, is_past, verb_stem
from satisfice.claims.matching.quantities import Quantity
from satisfice.claims.matching.tokens import (
    ADVERB,
    ARTICLE,
    AUX,
    JOINTS,
    MODAL,
    NEG,
    OWNER,
    PREP,
    PRONOUN,
    VALUE,
    VERB,
    WORD,
    Token,
)
from satisfice.claims.matching.units import COUNT, RANK

WHEN = "when"
# The link of words that only open a sentence: "LISBON -", "Yes,".
DATELINE = "dateline"
# Stands as the article of a quality: "a fish market" is "fish" in no sense that "a fish" has.
ADJECTIVE = "adjective"
_TIME_LINKS = v.words("in on at during for") | {""}
_EPITHETS = v.words("great bold elder younger conqueror confessor terrible wise good fair")
_DAYS = v.words("today yesterday tonight tomorrow")


@dataclass(slots=True)
class Phrase:
    """A noun phrase. `link` is its preposition, WHEN for a time, or empty for an object.

    `parts` is its head and then each owner: "Acme's revenue" and "the revenue of Acme" are both
    [[revenue], [Acme]]. `kinds` is what the sentence says that a name is: "a 1998 film".
    """

    link: str = ""
    article: str = ""
    parts: list[list[Token]] = field(default_factory=lambda: [[]])
    kinds: list[Phrase] = field(default_factory=list)
    owner_article: str = ""

    @property
    def head(self) -> list[Token]:
        return self.parts[0]

    @property
    def noun(self) -> str:
        return self.head[-1].key if self.head else ""

    @property
    def tokens(self) -> list[Token]:
        return [token for part in reversed(self.parts) for token in part]

    @property
    def is_name(self) -> bool:
        named = [token for token in self.head if token.value is None]
        if not named or not named[-1].capital:
            return False
        if self.head[0].value is not None and not (self.article and _dates_a_work(self.head, 0)):
            return False
        return not (self.article and named[-1].low in v.TITLES and len(self.parts) > 1)

    @property
    def has_quantity(self) -> bool:
        """Whether it counts or measures something; "a 2017 film" and "Apollo 11" do not."""
        return any(
            isinstance(value := part[0].value, Quantity)
            and value.unit != RANK
            and not (self.article == "a" and value.unit == COUNT and part is self.head)
            and not (self.article and _dates_a_work(part, 0))
            for part in self.parts
            if part
        )

    @property
    def is_pronoun(self) -> bool:
        return len(self.head) == 1 and self.head[0].tag == PRONOUN

    def linked(self, link: str) -> Phrase:
        return Phrase(link, self.article, self.parts, self.kinds, self.owner_article)


@dataclass(slots=True)
class Verb:
    """A verb with its helpers. `bare` is a form with none, such as "founded" or "starring"."""

    stem: str
    low: str = ""
    tense: str = ""
    modal: str = ""
    negated: bool = False
    passive: bool = False
    ongoing: bool = False
    bare: bool = False
    singular: bool = False
    adverbs: frozenset[str] = frozenset()


@dataclass(slots=True)
class Segment:
    """What lies between two joints. `joints` are the words and marks that open it."""

    joints: list[Token] = field(default_factory=list)
    items: list[Phrase | Verb] = field(default_factory=list)
    adverbs: set[str] = field(default_factory=set)
    following: Segment | None = None

    def opens_with(self, *tags: str) -> bool:
        return any(joint.tag in tags for joint in self.joints)


def segments(tokens: list[Token]) -> list[Segment]:
    found = [Segment()]
    place = 0
    while place < len(tokens):
        segment, token = found[-1], tokens[place]
        if token.tag in JOINTS:
            if segment.items or segment.adverbs:
                found.append(Segment())
            found[-1].joints.append(token)
            place += 1
        elif _starts_verb(tokens, place):
            verb, place = _read_verb(tokens, place)
            segment.items.append(verb)
        elif token.tag == ADVERB and not _modifies_word(tokens, place):
            segment.adverbs.add(token.low)
            place += 1
        else:
            phrase, place = _read_phrase(tokens, place)
            segment.items.append(phrase)
    for segment, following in pairwise(found):
        segment.following = following
    return [segment for segment in found if segment.items or segment.adverbs]


def _starts_verb(tokens: list[Token], place: int) -> bool:
    for token in tokens[place : place + 5]:
        if token.tag not in (ADVERB, NEG):
            return token.tag in (AUX, MODAL, VERB)
    return False


def _modifies_word(tokens: list[Token], place: int) -> bool:
    """As in "highly toxic". An adverb that can open a sentence is not taken so."""
    if place == 0 or place + 1 == len(tokens) or tokens[place].low in v.EMPTY_ADVERBS:
        return False
    after = tokens[place + 1]
    return after.tag == WORD and not after.capital and not _starts_time(tokens, place + 1)


def _read_verb(tokens: list[Token], place: int) -> tuple[Verb, int]:
    verb = Verb("")
    chain: list[str] = []
    adverbs = set()
    while place < len(tokens):
        token = tokens[place]
        after = tokens[place + 1].low if place + 1 < len(tokens) else ""
        if token.tag == NEG and after in ("only", "just"):
            place += 1
        elif token.tag == NEG:
            verb.negated = not verb.negated
            adverbs |= {token.low} & {"never"}
        elif token.tag == ADVERB and not (chain and _modifies_word(tokens, place)):
            adverbs.add(token.low)
        elif token.tag == MODAL:
            verb.modal = v.MODALS[token.low]
        elif token.tag in (AUX, VERB):
            chain.append(token.low)
            if token.tag == VERB:
                place += 1
                break
        else:
            break
        place += 1
    _inflect(verb, chain or ["do"])
    following = [token.low for token in tokens[place : place + 2]]
    if len(following) == 2 and following[0] == "to" and verb.stem in ("fail", "manag"):
        verb.negated ^= verb.stem == "fail"
        verb.stem, verb.low = verb_stem(following[1]), following[1]
        place += 2
    elif following[:1] == ["to"] and verb.stem == "declin" and tokens[place + 1 :]:
        verb.stem = verb.stem if tokens[place + 1].value else "refus"
    elif following[:1] == ["to"] and verb.stem == "help":
        place += 1
    elif following and following[0] in v.PARTICLES and not tokens[place].hyphenated:
        verb.stem += " " + following[0]
        place += 1
    verb.stem = v.SAME_VERB.get(verb.stem, verb.stem)
    verb.adverbs = frozenset(adverbs)
    return verb, place


def _inflect(verb: Verb, chain: list[str]) -> None:
    first, main = chain[0], chain[-1]
    verb.low, verb.singular = main, first.endswith("s")
    verb.stem = "be" if main in v.BE else "have" if main in v.HAVE else verb_stem(main)
    after_be = len(chain) > 1 and chain[-2] in v.BE
    verb.passive = is_past(main) and (after_be or (len(chain) == 1 and is_only_participle(main)))
    verb.ongoing = (after_be and main.endswith("ing")) or "being" in chain
    verb.bare = len(chain) == 1 and not verb.modal and (is_past(main) or main.endswith("ing"))
    if (
        first in ("was", "were", "had", "did")
        or is_past(first)
        or (first in v.HAVE and len(chain) > 1 and main != "been")
    ):
        verb.tense = "past"
    elif not first.endswith("ing"):
        verb.tense = "present"


def _starts_time(tokens: list[Token], place: int) -> bool:
    token = tokens[place]
    if token.low in ("last", "next", "every", "each") and place + 1 < len(tokens):
        return tokens[place + 1].low in v.TIME_NOUNS
    return token.low in _DAYS or isinstance(token.value, Date)


def _read_phrase(tokens: list[Token], place: int) -> tuple[Phrase, int]:
    phrase = Phrase()
    links = []
    while place < len(tokens) and tokens[place].tag == PREP:
        links.append(tokens[place].low)
        place += 1
    phrase.link = " ".join(links)
    part = phrase.head
    owners_from = 0
    while place < len(tokens):
        token = tokens[place]
        if token.tag == ARTICLE and not part:
            article = {"an": "a"}.get(token.low, token.low)
            if len(phrase.parts) == 1:
                phrase.article = article
            else:
                phrase.owner_article = article
        elif token.low == "the" and _is_in_name(part, tokens[place : place + 2]):
            pass
        elif token.tag == OWNER:
            part = []
            phrase.parts.insert(owners_from, part)
            phrase.article = phrase.article if owners_from else "the"
        elif token.low == "of" and token.tag == PREP and part:
            part = []
            owners_from = len(phrase.parts)
            phrase.parts.append(part)
        elif token.tag not in (WORD, VALUE, ADVERB, NEG, PRONOUN) or (
            part and _ends_before(tokens, place, part[-1])
        ):
            break
        else:
            part.append(token)
        place += 1
    if phrase.link in _TIME_LINKS and _is_time(phrase):
        phrase.link = WHEN
    return phrase, place


def _is_in_name(before: list[Token], rest: list[Token]) -> bool:
    """Whether "the" is as in "the film The Canyons" or "Edmund the Bold"."""
    if not before or len(rest) < 2 or not rest[1].capital:
        return False
    if before[-1].capital:
        return len(before) == 1 and rest[1].low in _EPITHETS
    return before[-1].key in v.THINGS | v.GENRES and (
        rest[0].text == "The" or before[-1].key == "band"
    )


def _ends_before(tokens: list[Token], place: int, last: Token) -> bool:
    token = tokens[place]
    if token.hyphenated and last.hyphenated:
        return False
    if PRONOUN in (token.tag, last.tag) or token.tag == NEG or last.low in _DAYS:
        return True
    if token.tag == ADVERB:
        return _starts_verb(tokens, place) or not _modifies_word(tokens, place)
    if isinstance(last.value, Date) or (
        last.low.endswith("day") and last.low in v.TIME_NOUNS and token.capital
    ):
        return tokens[place - 2].tag == PREP
    if _starts_time(tokens, place):
        return last.low not in ("early", "late", "mid", "year") and not _dates_a_work(tokens, place)
    if isinstance(token.value, Quantity) and token.value.unit != RANK:
        labels_a_name = last.capital and token.value.unit == COUNT and not token.text[0].islower()
        return not labels_a_name and not _dates_a_work(tokens, place)
    return False


def _dates_a_work(tokens: list[Token], place: int) -> bool:
    """As in "the acclaimed 2013 film"."""
    described = takewhile(lambda token: token.tag == WORD, tokens[place + 1 : place + 6])
    year = len(tokens[place].low) == 4 and tokens[place].low.isdecimal()
    return year and any(token.low in v.WORKS for token in described)


def _is_time(phrase: Phrase) -> bool:
    if not phrase.head or phrase.article == "a" or phrase.head[0].low in ("every", "each"):
        return False
    last = phrase.head[-1]
    if isinstance(last.value, Date):
        return True
    pointed = bool(phrase.link) or phrase.article in ("this", "that") or last.capital
    alone = len(phrase.parts) == 1 and not phrase.has_quantity
    relative = last.low in _DAYS or phrase.head[0].low in ("last", "next")
    return alone and last.low in v.TIME_NOUNS and (pointed or relative)

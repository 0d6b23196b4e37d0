"""What "X is a ..." tells of X, beyond its own words."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile

from satisfice.claims.matching import vocabulary as v
from satisfice.claims.matching.dates import Date
from satisfice.claims.matching.nouns import is_ranked
from satisfice.claims.matching.phrases import ADJECTIVE, WHEN, Phrase, Verb
from satisfice.claims.matching.statements import Statement
from satisfice.claims.matching.tokens import ADVERB, VALUE, Token, word

BROADER = {
    narrow: broad
    for broad, narrows in {
        "musician": "singer songwriter guitarist drummer pianist bassist violinist rapper composer",
        "writer": "novelist poet playwright screenwriter essayist",
        "actor": "actress",
        "artist": "painter sculptor",
        "scientist": "physicist chemist biologist astronomer geologist",
        "athlete": "footballer sprinter swimmer gymnast",
        "player": "footballer quarterback goalkeeper pitcher",
        "book": "novel memoir",
        "series": "sitcom show miniseries",
        "show": "series",
        "song": "single",
        "company": "corporation",
        "place": "city town village country region island county",
    }.items()
    for narrow in narrows.split()
}
_NAMED_FOR_A_PEOPLE = v.words(
    "football language history literature food restaurant translator teacher interpreter tutor"
)
_GENRES = v.words("drama comedy thriller musical western documentary sitcom romance")
_AFTER_THE_NOUN = v.words("native endemic famous notable responsible popular available capable")
_NAMED_FOR_KIND = v.words("university college museum hospital airport river")


def is_work(kind: Phrase) -> bool:
    return kind.noun in v.WORKS


def from_description(statement: Statement) -> Iterator[Statement]:
    """Reads "X is a 1998 British crime drama film by Y" for each thing that it tells of X."""
    kind, *rest = statement.phrases
    if not kind.head:
        return
    if any(token.low in v.PAST_ROLES for token in kind.head[:-1]):
        head = [token for token in kind.head if token.low not in v.PAST_ROLES]
        kind = replace(kind, parts=[head, *kind.parts[1:]])
        verb = replace(statement.verb, tense="past")
        statement = replace(statement, verb=verb, phrases=[kind, *rest])
        yield statement
    name = statement.subjects[0][0]
    if name.is_name and len(name.parts) == 1 and kind.head[-1].low in _NAMED_FOR_KIND:
        fuller = replace(name, parts=[[*name.head, word(kind.head[-1].low.title())]])
        statement = replace(statement, subjects=[*statement.subjects, [fuller]])
        yield statement
    for other in _other_kinds(kind):
        yield replace(statement, phrases=[other, *rest])
    for quality in _qualities(kind):
        yield replace(statement, phrases=[Phrase("", ADJECTIVE, [quality])])
    for phrases in _relations(kind, rest):
        yield replace(statement, phrases=phrases)
    year = kind.head[0].low
    if (
        is_work(kind)
        and kind.article == "a"
        and len(year) == 4
        and year.isdecimal()
        and kind.head[1].low not in ("ad", "bc")
    ):
        date = [[Token(year, year, year, VALUE, value=Date(((int(year), None, None),)))]]
        yield replace(statement, phrases=[kind, Phrase("from", "", date)])
        for verb in (Verb("releas", tense="past", passive=True), Verb("come out", tense="past")):
            yield replace(statement, verb=verb, phrases=[Phrase(WHEN, "", date)])


def one_of(phrase: Phrase) -> Phrase | None:
    """ "One of the founders" as "a founder"."""
    if [token.low for token in phrase.head] != ["one"] or len(phrase.parts) < 2:
        return None
    return Phrase(phrase.link, "a", phrase.parts[1:])


def _other_kinds(kind: Phrase) -> Iterator[Phrase]:
    *modifiers, noun = kind.head
    if len(kind.parts) == 2 and noun.key in v.SORTS:
        yield Phrase("", "a", kind.parts[1:])
    if is_ranked(kind):  # the best singer is a singer, but need not be the best musician
        kind, modifiers = replace(kind, parts=[[noun], *kind.parts[1:]]), []
        yield replace(kind, article="a")
    heads = [kind.head]
    if modifiers:
        both_roles = noun.hyphenated and v.is_person(modifiers[-1].key) and v.is_person(noun.key)
        if both_roles or noun.low in _AFTER_THE_NOUN:
            heads.append(modifiers)
    if noun.key in v.WORKS:
        heads += [modifiers[: n + 1] for n, token in enumerate(modifiers) if token.low in _GENRES]
    on_air = any(token.key == "television" for token in modifiers)
    for head in list(heads):
        if (broader := BROADER.get(head[-1].low)) and (on_air or broader not in ("series", "show")):
            heads.append([*head[:-1], word(broader)])
    yield from (Phrase("", "a", [head, *kind.parts[1:]]) for head in heads[1:])


def _qualities(kind: Phrase) -> Iterator[list[Token]]:
    """A private university is private, but a large problem need not be large."""
    *modifiers, noun = kind.head
    concrete = noun.key in v.KINDS_OF_THING or noun.key in v.WORKS or noun.key == "character"
    if len(kind.parts) > 1 or is_ranked(kind) or not (concrete or v.is_person(noun.key)):
        return
    for place, token in enumerate(modifiers):
        if token.value or token.tag == ADVERB or not (concrete or token.capital):
            continue
        before = modifiers[place - 1] if place else None
        bound = before and (before.tag == ADVERB or before.low in v.NAME_PREFIXES)
        after = kind.head[place + 1]
        if token.capital:
            of_the_noun = after.low not in _NAMED_FOR_A_PEOPLE
        else:  # "a large format printer"
            of_the_noun = not token.hyphenated and (after is noun or bool(bound))
        if of_the_noun:
            yield modifiers[place - bool(bound) : place + 1]


def _relations(kind: Phrase, rest: list[Phrase]) -> Iterator[list[Phrase]]:
    """A city in Spain is in Spain; an investor in Spain need not be."""
    noun, first = kind.head[-1], rest[0] if rest else Phrase()
    if noun.low in _AFTER_THE_NOUN:
        yield [Phrase("", ADJECTIVE, [[noun]]), *rest]
    if first.link == "from" and first.is_name:
        yield [first]
    if noun.key in v.PLACES:
        yield from ([place] for place in takewhile(lambda p: p.link in ("in", "on"), rest))
    if is_work(kind):
        yield from ([phrase] for phrase in rest[:2] if phrase.link in ("by", "from"))
    if not is_ranked(kind):
        return
    owned = (first.link, True) in (("by", is_work(kind)), ("in", noun.key in v.PLACES))
    if len(kind.parts) == 1 and first.is_name and owned:
        yield [replace(kind, parts=[kind.head, *first.parts]), *rest[1:]]
    elif len(kind.parts) > 1 and noun.key in v.PLACES:
        yield [replace(kind, parts=[kind.head]), Phrase("in", "", kind.parts[1:]), *rest]

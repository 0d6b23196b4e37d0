"""What "X is a ..." tells of X, beyond its own words."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise, takewhile

from satisfice.claims.matching import vocabulary as v
from satisfice.claims.matching.dates import Date
from satisfice.claims.matching.inflection import is_past, is_plural, verb_stem
from satisfice.claims.matching.kinds import BROADER, FIELDS, HOMELANDS, SPORTS, TRADES
from satisfice.claims.matching.lives import has_died
from satisfice.claims.matching.nouns import is_ranked
from satisfice.claims.matching.phrases import ADJECTIVE, WHEN, Phrase, Verb
from satisfice.claims.matching.statements import Statement
from satisfice.claims.matching.tokens import ADVERB, VALUE, Token, word

_NAMED_FOR_A_PEOPLE = v.words(
    """wine art football language history literature food restaurant translator teacher
    interpreter tutor"""
)
_MEDIA = v.words("film television theatre radio")
_CREW = v.words("actor actress director producer writer presenter host editor")
_UNSEEN = v.words("unreleased upcoming forthcoming unpublished unfinished unproduced shelved")
_NAMED_FOR_KIND = v.words("university college museum hospital airport river")


def is_work(kind: Phrase) -> bool:
    return kind.noun in v.WORKS or kind.noun in v.GENRES


def is_out(work: Phrase) -> bool:
    return not any(token.low in _UNSEEN for token in work.head)


def from_description(statement: Statement) -> Iterator[Statement]:
    """Reads "X is a 1998 British crime drama film by Y" for each thing that it tells of X."""
    kind, *rest = statement.phrases
    if not kind.head:
        return
    if any(token.low in v.PAST_ROLES for token in kind.head[:-1]):
        retired = [token for token in kind.head if token.low in ("retired", "defunct")]
        head = [token for token in kind.head if token.low not in v.PAST_ROLES]
        kind = replace(kind, parts=[head, *kind.parts[1:]])
        verb = replace(statement.verb, tense="past")
        statement = replace(statement, verb=verb, phrases=[kind, *rest])
        yield statement
        if retired:
            yield replace(statement, verb=Verb("be"), phrases=[Phrase("", ADJECTIVE, [retired])])
            yield from _as_participle(replace(statement, verb=Verb("be")), retired)
    elif _lasts(statement, kind):
        statement = replace(statement, verb=replace(statement.verb, tense=""))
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
        yield from _as_participle(statement, quality)
    yield from _nationalities(statement, kind)
    yield from _professions(statement, kind)
    for phrases in _relations(kind, rest):
        yield replace(statement, phrases=phrases)
    year = kind.head[0].low
    if (
        is_work(kind)
        and is_out(kind)
        and kind.article == "a"
        and len(year) == 4
        and year.isdecimal()
        and kind.head[1].low not in ("ad", "bc")
    ):
        date = [[Token(year, year, year, VALUE, value=Date(((int(year), None, None),)))]]
        origin = Phrase("from", "", date)
        yield from (replace(statement, phrases=phrases) for phrases in ([kind, origin], [origin]))
        for verb in (Verb("releas", tense="past", passive=True), Verb("come out", tense="past")):
            yield replace(statement, verb=verb, phrases=[Phrase(WHEN, "", date)])


def _as_participle(statement: Statement, quality: list[Token]) -> Iterator[Statement]:
    """A claim that it "is animated" or "is widely used" is read as a passive."""
    *before, last = quality
    if is_past(last.low) and not last.hyphenated and all(t.tag == ADVERB for t in before):
        adverbs = statement.verb.adverbs | {token.low for token in before}
        verb = replace(statement.verb, stem=verb_stem(last.low), passive=True, adverbs=adverbs)
        yield replace(statement, verb=verb, phrases=[])


def _lasts(statement: Statement, kind: Phrase) -> bool:
    """A series that has ended is still a series, and a dead poet still counts as a poet."""
    if statement.verb.tense != "past" or kind.article != "a" or statement.verb.adverbs:
        return False
    remembered = "person" in BROADER.get(kind.noun, ()) and has_died(statement)
    return remembered or is_work(kind)


def _nationalities(statement: Statement, kind: Phrase) -> Iterator[Statement]:
    """An Irish band is from Ireland, and a German-born writer was born in Germany."""
    for token, after in pairwise(kind.head):
        for land in HOMELANDS.get(token.low, ()):
            home = Phrase("from", "", [list(map(word, land))])
            if after.low == "born":
                born = Verb("born", tense="past", passive=True)
                yield Statement(statement.subjects, born, [home.linked("in")])
            elif [token] in _qualities(kind):
                yield from (replace(statement, phrases=p) for p in ([home], [kind, home]))


def _professions(statement: Statement, kind: Phrase) -> Iterator[Statement]:
    """A novelist writes novels, and a tennis player plays tennis."""
    noun, last = kind.head[-1].key, kind.head[-2].key if len(kind.head) > 1 else ""
    deeds = [deed for trade, *deed in TRADES if trade == noun and len(kind.parts) == 1]
    deeds += [["play", last]] * (noun == "player" and last in SPORTS)
    media = [t.key for t in kind.head[:-1] if t.key in _MEDIA and noun in _CREW]
    for field in [*media, FIELDS[noun]] if noun in FIELDS else media:
        within = [Phrase("in", "", [[word(field)]])]
        for stem, passive in (("work", False), ("involv", True)):
            yield replace(
                statement, verb=replace(statement.verb, stem=stem, passive=passive), phrases=within
            )
    for verb, *things in deeds:
        phrases = [Phrase("", "", [[word(thing)]]) for thing in things]
        tense = "past" if statement.verb.tense == "past" else ""
        done = replace(statement.verb, stem=verb_stem(verb), tense=tense)
        yield replace(statement, verb=done, phrases=phrases)


def one_of(phrase: Phrase) -> Phrase | None:
    """ "One of the founders" as "a founder"."""
    if [token.low for token in phrase.head] != ["one"] or len(phrase.parts) < 2:
        return None
    return Phrase(phrase.link, "a", phrase.parts[1:])


def _other_kinds(kind: Phrase) -> Iterator[Phrase]:
    *modifiers, noun = kind.head
    if len(kind.parts) == 2 and noun.key in v.SORTS:
        yield Phrase("", "a", kind.parts[1:])
    if noun.key == "state" and modifiers and modifiers[-1].low == "sovereign":
        yield replace(kind, parts=[[*modifiers, word("country")], *kind.parts[1:]])
    if is_ranked(kind):  # the best singer is a singer, but need not be the best musician
        modifiers = _unranked(modifiers)
        kind = replace(kind, parts=[[*modifiers, noun], *kind.parts[1:]])
        yield replace(kind, article="a")
    heads = [kind.head]
    if modifiers:
        both_roles = noun.hyphenated and v.is_person(modifiers[-1].key) and v.is_person(noun.key)
        if both_roles or noun.low in v.AFTER_THE_NOUN:
            heads.append(modifiers)
    if noun.key in v.WORKS:
        heads += [modifiers[: n + 1] for n, token in enumerate(modifiers) if token.low in v.GENRES]
    if noun.key in ("series", "show") and any(token.key == "television" for token in modifiers):
        heads += [[*modifiers, word(broader)] for broader in BROADER[noun.key]]
    yield from (Phrase("", "a", [head, *kind.parts[1:]]) for head in heads[1:])


def _unranked(modifiers: list[Token]) -> list[Token]:
    """ "Port", of "the most populous port city". With a word such as "former", all are kept."""
    if any(token.low in v.PRIVATIVES for token in modifiers):
        return modifiers
    ranks = [n for n, token in enumerate(modifiers) if is_ranked(Phrase("", "", [[token]]))]
    if not ranks:
        return modifiers
    last = modifiers[ranks[-1]]
    return modifiers[ranks[-1] + 1 + (last.low == "most" or last.hyphenated) :]


def _qualities(kind: Phrase) -> Iterator[list[Token]]:
    """A private university is private, but a large problem need not be large."""
    *modifiers, noun = kind.head
    if noun.low in v.AFTER_THE_NOUN and modifiers:
        *modifiers, noun = modifiers
    thing, person = noun.key in v.THINGS, v.is_person(noun.key) and noun.key not in v.THINGS
    if is_ranked(kind) or (len(kind.parts) > 1 and not (thing or person)):
        return
    for place, token in enumerate(modifiers):
        before, after = modifiers[place - 1] if place else None, kind.head[place + 1]
        if (
            token.value
            or token.tag == ADVERB
            or after.low in v.BINDING
            or (after is not noun and is_plural(after.low) and not token.capital)
        ):
            continue
        compound = bool(before and before.hyphenated and token.hyphenated and is_past(token.low))
        bound = compound or bool(before and (before.tag == ADVERB or before.low in v.NAME_PREFIXES))
        if token.capital:
            holds = (thing or person) and after.low not in _NAMED_FOR_A_PEOPLE
        elif token.low in v.RELATIVE:  # "a large format printer"
            holds = thing and after is noun and not token.hyphenated
        elif person:  # "a criminal lawyer"
            holds = token.low.endswith(("ous", "ed", "ful")) and (bound or not token.hyphenated)
        else:
            adjective = thing or v.is_adjective(token.low) or is_past(token.low)
            holds = adjective and (bound or not token.hyphenated)
        if holds:
            yield modifiers[place - bound : place + 1]


def _relations(kind: Phrase, rest: list[Phrase]) -> Iterator[list[Phrase]]:
    """A city in Spain is in Spain; an investor in Spain need not be."""
    noun, first = kind.head[-1], rest[0] if rest else Phrase()
    if noun.low in v.AFTER_THE_NOUN:
        yield [Phrase("", ADJECTIVE, [[noun]]), *rest]
    if (first.link == "from" and first.is_name) or first.link == "between":
        yield [first]
    if first.link == "about" and is_work(kind):
        yield [first]
        if first.noun in ("life", "story") and first.parts[1:]:
            yield [Phrase("about", "", first.parts[1:])]
    if noun.key in v.PLACES:
        for place in takewhile(lambda p: p.link in ("in", "on"), rest):
            yield [place]
            if place.link == "in" and place.is_name:
                yield [Phrase("", "a", [[word("part")], *place.parts])]
        if len(kind.parts) == 2 and kind.parts[1][-1:] and kind.parts[1][-1].capital:
            within = Phrase("in", "", kind.parts[1:])
            seat = kind.article == "a" or noun.key == "capital" or is_ranked(kind)
            yield from [[within], [Phrase("", "a", [[noun]]), within]] * seat
    if is_work(kind):
        yield from ([phrase] for phrase in rest[:2] if phrase.link in ("by", "from"))
    if not is_ranked(kind):
        return
    owned = (first.link, True) in (("by", is_work(kind)), ("in", noun.key in v.PLACES))
    if len(kind.parts) == 1 and first.is_name and owned:
        yield [replace(kind, parts=[kind.head, *first.parts]), *rest[1:]]
    elif len(kind.parts) > 1 and noun.key in v.PLACES:
        yield [replace(kind, parts=[kind.head]), Phrase("in", "", kind.parts[1:]), *rest]

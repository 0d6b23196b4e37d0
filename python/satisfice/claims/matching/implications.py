"""What a source's statement tells without saying it. Each step goes one way only."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from satisfice.claims.matching import vocabulary as v
from satisfice.claims.matching.descriptions import BROADER, from_description, is_work, one_of
from satisfice.claims.matching.inflection import verb_stem
from satisfice.claims.matching.lives import life_dates
from satisfice.claims.matching.names import description_of
from satisfice.claims.matching.nouns import is_ranked
from satisfice.claims.matching.phrases import Phrase, Verb
from satisfice.claims.matching.statements import ASSERTED, Statement
from satisfice.claims.matching.tokens import word

_ROLES = """founded/founder direct/director write/writer create/creator own/owner win/winner
    produce/producer invent/inventor publish/publisher compose/composer host/host"""
_DOERS = {verb_stem(pair.split("/")[0]): pair.split("/")[1] for pair in _ROLES.split()}
_DEEDS = {noun: stem for stem, noun in _DOERS.items()}
_MAKING = v.stems("record write direct create perform compose paint")
_SITED = v.stems("locate base")
_GROUPS = v.WORKS | v.words("award prize country city company product language")
_DIVISIONS = v.words(
    "north south east west centre center northeast northwest southeast southwest region part"
)
_COMPASS_ADJECTIVES = v.words("north south east west northern southern eastern western central")
_CONTINENTS = v.words("europe asia africa")
_CAST_AS = ("star", "appear", "act", "be")

# A sentence can bear on a claim that has one of these words without having it too.
IMPLIED_NOUNS = frozenset({*BROADER.values(), *_DEEDS, "person", "dead", "someone", "somebody"})
IMPLIED_VERBS = frozenset(
    {*_DOERS, *_CAST_AS, *v.CASTING, "releas", "come out", "contain", "includ", "refus"}
)


def implications(statement: Statement) -> Iterator[Statement]:
    if statement.mood != ASSERTED or not statement.subjects:
        return
    yield from life_dates(statement)
    yield from _descriptions(statement)
    verb = statement.verb
    if verb.negated or verb.modal or not verb.adverbs <= v.SAFE_ADVERBS:
        return
    yield from _earlier_deeds(statement)
    if not statement.phrases or not statement.phrases[0].head:
        return
    for said in (statement, *_examples(statement), *_states(statement)):
        if said is not statement:
            yield said
        if said.describes:
            yield from from_description(said)
        yield from _regions(said)
        if not said.joint:
            yield from _casting(said)
            yield from _doer(said)
    yield from _of_a_work(statement)


def _examples(statement: Statement) -> Iterator[Statement]:
    """Whoever starred in "films, including Tides" starred in Tides."""
    phrases = statement.phrases
    for place, example in enumerate(phrases[1:2], 1):
        group = phrases[0]
        whole = group.head and len(group.parts) == 1 and group.noun in _GROUPS
        if example.link == "including" and whole and example.head and group.head[0].low != "no":
            yield replace(statement, phrases=[example.linked(group.link), *phrases[place + 1 :]])


def _states(statement: Statement) -> Iterator[Statement]:
    """What the subject is, where that is said with another verb than "to be"."""
    verb, (first, *rest) = statement.verb, statement.phrases
    being = replace(verb, stem="be", passive=False)
    career = first.head[-1].low == "career" and verb.stem == "begin"
    if career and rest and rest[0].link == "as":
        phrases = [rest[0].linked(""), *rest[1:]]
    elif first.link == {"serv": "as", "work": "as", "becom": "", "remain": ""}.get(verb.stem):
        phrases = [first.linked(""), *rest]
    elif verb.stem == "make" and first.is_pronoun and rest and not verb.tense and not rest[0].link:
        phrases = rest  # ", making it the largest"
    elif verb.stem == "be":
        phrases = statement.phrases
    elif statement.kind and verb.passive and _sits_with(statement.kind, verb, first):
        being, phrases = Verb("be"), [statement.kind, first]
    else:
        return
    if phrases is not statement.phrases:
        yield replace(statement, verb=being, phrases=phrases)
    if member := one_of(phrases[0]):
        yield replace(statement, verb=being, phrases=[member, *phrases[1:]])


def _sits_with(kind: Phrase, verb: Verb, first: Phrase) -> bool:
    """A song recorded by Lee is a song by Lee, and a town located in Spain a town in Spain."""
    made = verb.stem in _MAKING and first.link == "by" and is_work(kind)
    return made or (verb.stem in _SITED and first.link in ("in", "on"))


def _regions(statement: Statement) -> Iterator[Statement]:
    """What is in the north of Spain, or in Western Europe, is in Spain or Europe."""
    *others, last = statement.phrases
    if last.link != "in" or statement.verb.stem not in ("be", *_SITED) or len(last.tokens) < 2:
        return
    if any(is_ranked(phrase) or phrase.has_quantity for phrase in others):
        return
    divided = len(last.parts) > 1 and last.head and last.head[-1].low in _DIVISIONS
    if divided:
        whole = Phrase("in", "", last.parts[1:])
    elif last.head[:1] and last.head[0].low in _COMPASS_ADJECTIVES and len(last.head) == 2:
        named = last.head[0].capital or len(last.head[0].low) < 6
        if named and last.head[1].low not in _CONTINENTS:
            return  # Northern Ireland is not in Ireland
        whole = Phrase("in", "", [last.head[1:]])
    else:
        return
    wider = replace(statement, phrases=[*others, whole])
    yield from (wider, *_regions(wider), *(from_description(wider) if wider.describes else ()))


def _of_a_work(statement: Statement) -> Iterator[Statement]:
    """What a work is about, and the album that a song is on."""
    verb, first = statement.verb, statement.phrases[0]
    if verb.stem == "depict" and not first.link and not verb.passive:
        yield replace(statement, verb=replace(verb, stem="be"), phrases=[first.linked("about")])
    kind = statement.object if statement.describes else statement.kind
    if not kind or not kind.head or kind.noun not in ("song", "single"):
        return
    for album in statement.phrases:
        if any(token.low == "album" for token in album.head) and album.link in (
            "from",
            "for",
            "on",
        ):
            for link in ("from", "on"):
                yield Statement(statement.subjects, Verb("be"), [album.linked(link)])
            for stem in ("contain", "includ"):
                yield Statement([[album.linked("")]], Verb(stem), statement.subjects[0])


def _earlier_deeds(statement: Statement) -> Iterator[Statement]:
    """Reads "After graduating from Elmford, Lee ..."."""
    for phrases in (statement.fronted, statement.phrases):
        for place, phrase in enumerate(phrases):
            deed = phrase.head[0].low if phrase.head and not phrase.article else ""
            if phrase.link == "after" and deed.endswith("ing") and verb_stem(deed) in v.VERBS:
                done = [replace(phrase, link="", parts=[phrase.head[1:], *phrase.parts[1:]])]
                rest = done[: len(phrase.head) - 1] + phrases[place + 1 :]
                yield Statement(statement.subjects, Verb(verb_stem(deed), tense="past"), rest)


def _casting(statement: Statement) -> Iterator[Statement]:
    """A film starring Lee is one that Lee appeared in."""
    verb, first = statement.verb, statement.phrases[0]
    if verb.stem not in (*v.CASTING, "appear") or verb.passive or not first.is_name:
        return
    stems = _CAST_AS if verb.stem == "star" else ("appear", "be")
    for subject, *_ in statement.subjects:
        if first.link == "in":
            actor, work = subject, first
        elif not first.link and verb.stem != "appear":
            actor, work = first, subject
        else:
            return
        for stem in stems:
            tense = verb.tense if verb.stem == "appear" else ""
            timeless = Verb(stem, tense=tense, adverbs=verb.adverbs)
            yield Statement([[actor.linked("")]], timeless, [work.linked("in")])
        if verb.stem == "star":
            for stem in v.CASTING:
                timeless = Verb(stem, adverbs=verb.adverbs)
                yield Statement([[work.linked("")]], timeless, [actor.linked("")])


def _doer(statement: Statement) -> Iterator[Statement]:
    """Whoever founded Acme is its founder, and the reverse."""
    verb, first = statement.verb, statement.phrases[0]
    if verb.stem == "be" and len(first.parts) > 1 and len(first.head) == 1 and not first.link:
        if stem := _DEEDS.get(first.head[0].key):
            tense = verb.tense if stem in ("own", "host") else ""
            deed = replace(verb, stem=stem, tense=tense)
            phrases = [Phrase("", "", first.parts[1:]), *statement.phrases[1:]]
            yield replace(statement, verb=deed, phrases=phrases)
    elif verb.stem in _DOERS and first.link == ("by" if verb.passive else "") and not verb.ongoing:
        subject, *more = statement.subjects[0]
        doer, thing = (first, subject) if verb.passive else (subject, first)
        if not more and doer.is_name and thing.is_name:
            role = Phrase("", "the", [[word(_DOERS[verb.stem])], *thing.parts])
            being = replace(verb, stem="be", passive=False)
            lasting = verb.stem not in ("own", "host", "win") and len(statement.phrases) < 3
            being.tense = "" if lasting else verb.tense
            yield replace(statement, subjects=[[doer.linked("")]], verb=being, phrases=[role])


def _descriptions(statement: Statement) -> Iterator[Statement]:
    """Reads "British singer Rex Vane", "the 330-metre-tall tower" and "With 500 staff, Acme"."""
    subject = statement.subjects[0][0]
    for phrase in (subject, *statement.phrases):
        described = description_of(phrase.head) if phrase.is_name else []
        if described and len(phrase.parts) == 1 and v.is_person(described[-1].key):
            name = Phrase("", "", [phrase.head[len(described) :]])
            yield Statement([[name]], Verb("be"), [Phrase("", "a", [described])])
    if statement.verb.modal or statement.joint:
        return
    head, tense = subject.head, statement.verb.tense
    if len(head) > 2 and head[0].value and head[1].low in v.MEASURES and len(subject.parts) == 1:
        thing = replace(subject, parts=[head[2:]])
        yield Statement([[thing]], Verb("be"), [Phrase("", "", [head[:2]])])
    if [phrase.link for phrase in statement.fronted] == ["with"] and statement.describes:
        had = statement.fronted[0].linked("")
        yield Statement(statement.subjects, Verb("have", tense=tense), [had])

"""What a source's statement tells without saying it. Each step goes one way only."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise, takewhile

from satisfice.claims.matching import vocabulary as v
from satisfice.claims.matching.dates import Date
from satisfice.claims.matching.descriptions import from_description, is_work, one_of
from satisfice.claims.matching.inflection import verb_stem
from satisfice.claims.matching.kinds import DEEDS, DOERS
from satisfice.claims.matching.lives import life_dates
from satisfice.claims.matching.names import description_of
from satisfice.claims.matching.nouns import is_ranked
from satisfice.claims.matching.phrases import WHEN, Phrase, Verb
from satisfice.claims.matching.scope import is_barrier
from satisfice.claims.matching.statements import ASSERTED, Statement
from satisfice.claims.matching.tokens import Token, word
from satisfice.claims.matching.works import WORK_VERBS, of_works

_MAKING = v.stems("record write direct create perform compose paint")
_SITED = v.stems("locate base")
_GROUPS = (
    v.THINGS
    | v.GENRES
    | v.AWARDS
    | v.words(
        "product honour honor role hit work title artist publication magazine newspaper brand three"
    )
)
_CAREER = v.stems("rise gain begin join debut retire return")
_BEING = {"serv": "as", "work": "as", "play": "as", "becom": "", "remain": ""}
_BEING |= dict.fromkeys(v.stems("classify recognise recognize rank"), "as")
_LEADING = v.stems("govern rule lead head serve survive")
_OWNING = v.stems("know begin end release survive celebrate open continue publish live")
_FILMED = v.stems("gross film shoot produce direct")
_ONGOING = v.stems("own host make edit distribute")
_PLAIN_MODIFIERS = v.words("co leading major large largest sole original")
_COLLECTIVES = v.words("number variety series range couple handful")
_COMPASS_ADJECTIVES = v.words(
    """north south east west northern southern eastern western central northeastern northwestern
    southeastern southwestern northeast northwest southeast southwest downtown rural coastal
    present day"""
)
_CONTINENTS = v.words("europe asia africa")

# A sentence can bear on a claim that has one of these words without having it too.
IMPLIED_NOUNS = v.words("person dead someone somebody role country first member part").union(DEEDS)
IMPLIED_VERBS = WORK_VERBS.union(
    DOERS,
    ["come out"],
    v.stems("release refuse know occur nominate begin end go study work involve"),
)


def implications(statement: Statement) -> Iterator[Statement]:
    if statement.mood != ASSERTED or not statement.subjects:
        return
    yield from life_dates(statement)
    yield from _descriptions(statement)
    verb = statement.verb
    if verb.negated or verb.modal or not verb.adverbs <= v.SAFE_ADVERBS:
        return
    for deed in _other_actions(statement):
        yield from (deed, *of_works(deed))
    if not statement.phrases or not statement.phrases[0].head:
        return
    for said in (statement, *_examples(statement), *_states(statement)):
        if said is not statement:
            yield said
        if said.describes:
            for told in from_description(said):
                yield from (told, *_regions(told)) if told.phrases else (told,)
        yield from _regions(said)
        if not said.joint:
            yield from _agent_noun(said)
        yield from of_works(said)
    yield from _belongings(statement)
    yield from _members(statement)
    yield from _span_ends(statement)


def _examples(statement: Statement) -> Iterator[Statement]:
    """Whoever starred in "films, including Tides" starred in Tides."""
    phrases = statement.phrases
    first = phrases[0]
    if first.noun in _COLLECTIVES and first.article == "a" and len(first.parts) > 1:
        phrases = [Phrase(first.link, "", first.parts[1:]), *phrases[1:]]
        yield from [replace(statement, phrases=phrases)] * (statement.verb.stem != "be")
    for place, (group, example) in enumerate(pairwise(phrases[:4]), 1):
        whole = group.head and len(group.parts) == 1 and group.noun in _GROUPS
        if example.link == "including" and whole and example.head and group.head[0].low != "no":
            yield replace(
                statement,
                phrases=[*phrases[: place - 1], example.linked(group.link), *phrases[place + 1 :]],
            )


def _states(statement: Statement) -> Iterator[Statement]:
    """What the subject is, where that is said with another verb than "to be"."""
    verb, (first, *rest) = statement.verb, statement.phrases
    being = replace(verb, stem="be", passive=False)
    career = first.head[-1].low == "career" and verb.stem == "begin"
    if career and rest and rest[0].link == "as":
        phrases = [rest[0].linked(""), *rest[1:]]
    elif first.link == _BEING.get(verb.stem) and not (first.is_name and verb.stem == "play"):
        phrases = [first.linked(""), *rest]
    elif verb.stem == "make" and first.is_pronoun and rest and not verb.tense and not rest[0].link:
        phrases = rest  # ", making it the largest"
    elif verb.stem == "make" and not verb.tense and first.article == "her" and one_of(first):
        phrases = [replace(first, article=""), *rest]
    elif verb.stem == "be":
        phrases = statement.phrases
    elif role := _role(statement):
        phrases = [role]
    else:
        kinds = statement.subjects[0][0].kinds if verb.passive or verb.stem == "air" else []
        for kind in (kind for kind in kinds if _sits_with(kind, verb, first)):
            being = Verb("be", tense=verb.tense if verb.stem in _SITED else "")
            yield replace(statement, verb=being, phrases=[kind, first])
        return
    if phrases is not statement.phrases:
        yield replace(statement, verb=being, phrases=phrases)
    if member := one_of(phrases[0]):
        yield replace(statement, verb=being, phrases=[member, *phrases[1:]])


def _role(statement: Statement) -> Phrase | None:
    """Whoever "rose to fame as lead singer of Starlight" was its lead singer."""
    if statement.verb.stem not in _CAREER or statement.verb.passive:
        return None
    roles = (
        p
        for p in takewhile(lambda p: not is_barrier(p) or p.link == "to", statement.phrases)
        if p.link == "as"
    )
    role = next(roles, None)
    return role.linked("") if role and not role.is_name and v.is_person(role.noun) else None


def _sits_with(kind: Phrase, verb: Verb, first: Phrase) -> bool:
    """A song recorded by Lee is a song by Lee, and a town located in Spain a town in Spain."""
    made = verb.stem in _MAKING and first.link == "by" and is_work(kind)
    made |= verb.stem == "air" and first.link == "on"
    return made or (verb.stem in _SITED and first.link in ("in", "on"))


def _regions(statement: Statement) -> Iterator[Statement]:
    """What is in the north of Spain, or in Western Europe, is in Spain or Europe."""
    *others, last = statement.phrases
    if last.link != "in" or len(last.tokens) < 2:
        return
    if any(is_ranked(phrase) or (phrase.has_quantity and not phrase.link) for phrase in others):
        return
    divided = len(last.parts) > 1 and last.noun in v.DIVISIONS and not last.head[-1].capital
    if divided:
        whole = Phrase("in", "", last.parts[1:])
    elif rest := _without_direction(last.head):
        whole = Phrase("in", "", [rest, *last.parts[1:]])
    else:
        return
    wider = replace(statement, phrases=[*others, whole])
    yield from (wider, *_regions(wider))


def _without_direction(name: list[Token]) -> list[Token]:
    direction = list(takewhile(lambda token: token.low in _COMPASS_ADJECTIVES, name))
    rest = name[len(direction) :]
    if not direction or not rest or not rest[0].capital:
        return []
    # Northern Ireland is not in Ireland, and "north Korea" may be North Korea.
    named = direction[-1].capital or len(direction[-1].low) < 6
    return rest if rest[0].low in _CONTINENTS or not named else []


def _members(statement: Statement) -> Iterator[Statement]:
    """Reads "The Tides consists of Ann Lee and Bob Ray", and "Lee attended Elmford College"."""
    verb, first = statement.verb, statement.phrases[0]
    if verb.stem == "attend" and first.noun in ("school", "college", "university"):
        for stem, link in (("go", "to"), ("study", "at")):
            yield replace(statement, verb=replace(verb, stem=stem), phrases=[first.linked(link)])
    if (verb.stem, first.link) in (("consist", "of"), ("compris", "")) and first.is_name:
        group, being = statement.subjects[0][0], replace(verb, stem="be")
        for stem in ("includ", "have"):
            yield replace(statement, verb=replace(verb, stem=stem), phrases=[first.linked("")])
        for phrase in (group.linked("in"), Phrase("", "a", [[word("member")], *group.parts])):
            yield Statement([[first.linked("")]], being, [phrase])


def _other_actions(statement: Statement) -> Iterator[Statement]:
    """Reads "After graduating from Elmford, Lee ..." and "Lee is known for hosting Tides"."""
    links = ("after", "for") if statement.verb.stem == "know" else ("after",)
    for phrases in (statement.fronted, statement.phrases):
        for place, phrase in enumerate(phrases):
            deed = phrase.head[0].low if phrase.head and not phrase.article else ""
            if phrase.link in links and deed.endswith("ing") and verb_stem(deed) in v.VERBS:
                done = [replace(phrase, link="", parts=[phrase.head[1:], *phrase.parts[1:]])]
                rest = done[: len(phrase.head) - 1] + phrases[place + 1 :]
                if len(phrase.head) == 1 and rest and phrase.link == "for":
                    rest = rest[:1] + list(takewhile(lambda p: not is_barrier(p), rest[1:]))
                yield Statement(statement.subjects, Verb(verb_stem(deed), tense="past"), rest)


def _belongings(statement: Statement) -> Iterator[Statement]:
    """What the subject has: "a city with 500 inhabitants", "known for his deep voice"."""
    verb, alone = statement.verb, True  # nothing else is named that could be the owner
    for place, phrase in enumerate(statement.phrases):
        if is_barrier(phrase) and phrase.noun != "budget":
            return
        described = statement.describes and phrase.link == "with"
        led = verb.passive and phrase.link == "by" and verb.stem in _LEADING and not phrase.is_name
        own = phrase.article in v.POSSESSIVES and not statement.joint and verb.stem in _OWNING
        spent = phrase.link and phrase.noun == "budget" and verb.stem in _FILMED
        if (alone and (described or led or own)) or spent:
            thing = replace(phrase, link="", article="a" if own else phrase.article)
            rest = statement.phrases[place + 1 :]
            yield Statement(
                statement.subjects,
                Verb("have", tense=verb.tense),
                [thing, *rest],
                statement.fronted,
            )
        alone &= (
            (place == 0 and statement.describes)
            or (phrase.link, phrase.is_name) == ("in", True)
            or phrase.link == WHEN
        )


def _span_ends(statement: Statement) -> Iterator[Statement]:
    """What aired from 1993 to 2004 began in 1993 and ended in 2004."""
    if statement.verb.stem not in ("air", "run", "last") or statement.object:
        return
    for phrase in statement.phrases:
        dated = bool(phrase.head) and isinstance(phrase.head[-1].value, Date)
        if dated and (stem := {"from": "begin", "to": "end", "until": "end"}.get(phrase.link)):
            yield Statement(statement.subjects, Verb(stem, tense="past"), [phrase.linked(WHEN)])


def _agent_noun(statement: Statement) -> Iterator[Statement]:
    """Whoever founded Acme is its founder, and the reverse."""
    verb, first = statement.verb, statement.phrases[0]
    if verb.stem == "be" and len(first.parts) > 1 and not first.link:
        plain = all(token.low in _PLAIN_MODIFIERS or token.capital for token in first.head[:-1])
        if plain and (stem := DEEDS.get(first.noun)):
            tense = verb.tense if stem in _ONGOING else ""
            deed = replace(verb, stem=stem, tense=tense)
            phrases = [Phrase("", "", first.parts[1:]), *statement.phrases[1:]]
            yield replace(statement, verb=deed, phrases=phrases)
    elif verb.stem in DOERS and first.link == ("by" if verb.passive else "") and not verb.ongoing:
        subject, *more = statement.subjects[0]
        doer, thing = (first, subject) if verb.passive else (subject, first)
        if not more and doer.is_name and thing.is_name:
            role = Phrase("", "the", [[word(DOERS[verb.stem])], *thing.parts])
            being = replace(verb, stem="be", passive=False)
            spell = any(phrase.link in ("from", "until", "between") for phrase in statement.phrases)
            lasting = verb.stem not in (*_ONGOING, "win") and not spell
            being.tense = "" if lasting else verb.tense
            yield replace(statement, subjects=[[doer.linked("")]], verb=being, phrases=[role])


def _descriptions(statement: Statement) -> Iterator[Statement]:
    """Reads "British singer Rex Vane", "the 330-metre-tall tower" and "With 500 staff, Acme"."""
    subject = statement.subjects[0][0]
    for last in (part for phrase in (subject, *statement.phrases) for part in phrase.parts):
        described = description_of(last) if last and last[-1].capital else []
        if described:
            name = Phrase("", "", [last[len(described) :]])
            said = Statement([[name]], Verb("be"), [Phrase("", "a", [described])])
            yield from (said, *from_description(said)) if said.describes else ()
    if statement.verb.modal or statement.joint:
        return
    head, tense = subject.head, statement.verb.tense
    if len(head) > 2 and head[0].value and head[1].low in v.MEASURES and len(subject.parts) == 1:
        thing = replace(subject, parts=[head[2:]])
        yield Statement([[thing]], Verb("be"), [Phrase("", "", [head[:2]])])
    if [phrase.link for phrase in statement.fronted] == ["with"] and statement.describes:
        had = statement.fronted[0].linked("")
        yield Statement(statement.subjects, Verb("have", tense=tense), [had])

"""What a source's statement tells without saying it. Each step goes one way only."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from satisfice.claims.matching import vocabulary as v
from satisfice.claims.matching.dates import Date
from satisfice.claims.matching.inflection import verb_stem
from satisfice.claims.matching.names import description_of, has_birth_date
from satisfice.claims.matching.nouns import is_ranked
from satisfice.claims.matching.phrases import ADJECTIVE, WHEN, Phrase, Verb
from satisfice.claims.matching.statements import ASSERTED, Statement, Subject
from satisfice.claims.matching.tokens import ADVERB, STOP, VALUE, Token, word

_BROADER = {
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
    }.items()
    for narrow in narrows.split()
}
_DOERS = {
    verb_stem(verb): noun
    for verb, noun in (
        pair.split("/")
        for pair in """found/founder direct/director write/writer create/creator own/owner win/winner
        produce/producer invent/inventor publish/publisher compose/composer host/host""".split()  # noqa: SIM905
    )
}
_DEEDS = {noun: stem for stem, noun in _DOERS.items()}
_GENRES = v.words("drama comedy thriller musical western documentary sitcom romance")
_AFTER_THE_NOUN = v.words("native endemic famous notable responsible popular available capable")
_NAMED_FOR_KIND = v.words("university college museum hospital airport river")
_MAKING = v.stems("record write direct create perform compose paint")
_SITED = v.stems("locate base")
_CAST_AS = ("star", "appear", "act", "be")

# A sentence can bear on a claim that has one of these words without having it too.
IMPLIED_NOUNS = frozenset({*_BROADER.values(), *_DEEDS, "person"})
IMPLIED_VERBS = frozenset({*_DOERS, *_CAST_AS, "releas", "come out"})


def implications(statement: Statement) -> Iterator[Statement]:
    if statement.mood != ASSERTED or not statement.subjects:
        return
    yield from _life_dates(statement)
    yield from _descriptions(statement)
    verb = statement.verb
    if verb.negated or verb.modal or not statement.phrases or not statement.phrases[0].head:
        return
    first, *rest = statement.phrases
    in_role = verb.stem in ("serv", "work") and first.link == "as"
    if in_role or (verb.stem in ("becom", "remain") and not first.link):
        verb = replace(verb, stem="be")
        statement = replace(statement, verb=verb, phrases=[first.linked(""), *rest])
        yield statement
    if statement.describes:
        yield from _from_description(statement)
    elif statement.kind and verb.passive:
        made = verb.stem in _MAKING and first.link == "by" and _is_work(statement.kind)
        if made or (verb.stem in _SITED and first.link in ("in", "on")):
            merged = replace(statement, verb=Verb("be"), phrases=[statement.kind, first])
            yield from (merged, *_from_description(merged))
    if not statement.joint:
        yield from _casting(statement)
        yield from _doer(statement)


def _is_work(kind: Phrase) -> bool:
    return bool(kind.head) and kind.head[-1].key in v.WORKS


def _from_description(statement: Statement) -> Iterator[Statement]:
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
    if _is_work(kind) and kind.article == "a" and len(year) == 4 and year.isdecimal():
        date = [[Token(year, year, year, VALUE, value=Date(((int(year), None, None),)))]]
        yield replace(statement, phrases=[kind, Phrase("from", "", date)])
        for verb in (Verb("releas", tense="past", passive=True), Verb("come out", tense="past")):
            yield replace(statement, verb=verb, phrases=[Phrase(WHEN, "", date)])


def _other_kinds(kind: Phrase) -> Iterator[Phrase]:
    *modifiers, noun = kind.head
    if len(kind.parts) == 2 and noun.key in v.SORTS:
        yield Phrase("", "a", kind.parts[1:])
    if is_ranked(kind):
        return  # the best singer need not be the best musician
    heads = [kind.head]
    if modifiers:
        both_roles = noun.hyphenated and v.is_person(modifiers[-1].key) and v.is_person(noun.key)
        if both_roles or noun.low in _AFTER_THE_NOUN:
            heads.append(modifiers)
    if noun.key in v.WORKS:
        heads += [modifiers[: n + 1] for n, token in enumerate(modifiers) if token.low in _GENRES]
    on_air = any(token.key == "television" for token in modifiers)
    for head in list(heads):
        if (broader := _BROADER.get(head[-1].low)) and (
            on_air or broader not in ("series", "show")
        ):
            heads.append([*head[:-1], word(broader)])
    yield from (Phrase("", "a", [head, *kind.parts[1:]]) for head in heads[1:])


def _qualities(kind: Phrase) -> Iterator[list[Token]]:
    """A private university is private, but a large problem need not be large."""
    *modifiers, noun = kind.head
    concrete = noun.key in v.KINDS_OF_THING or noun.key in v.WORKS
    if len(kind.parts) > 1 or is_ranked(kind) or not (concrete or v.is_person(noun.key)):
        return
    for place, token in enumerate(modifiers):
        if token.value or token.tag == ADVERB or not (concrete or token.capital):
            continue
        before = modifiers[place - 1] if place else None
        bound = before and (before.tag == ADVERB or before.low in v.NAME_PREFIXES)
        if not token.hyphenated or token.capital:
            yield modifiers[place - bool(bound) : place + 1]


def _relations(kind: Phrase, rest: list[Phrase]) -> Iterator[list[Phrase]]:
    """A city in Spain is in Spain; an investor in Spain need not be."""
    noun, first = kind.head[-1], rest[0] if rest else Phrase()
    if noun.low in _AFTER_THE_NOUN:
        yield [Phrase("", ADJECTIVE, [[noun]]), *rest]
    if (first.link == "in" and noun.key in v.PLACES) or (first.link == "from" and first.is_name):
        yield [first]
    if _is_work(kind):
        yield from ([phrase] for phrase in rest[:2] if phrase.link in ("by", "from"))
    if not is_ranked(kind):
        return
    owned = (first.link, True) in (("by", _is_work(kind)), ("in", noun.key in v.PLACES))
    if len(kind.parts) == 1 and first.is_name and owned:
        yield [replace(kind, parts=[kind.head, *first.parts]), *rest[1:]]
    elif len(kind.parts) > 1 and noun.key in v.PLACES:
        yield [replace(kind, parts=[kind.head]), Phrase("in", "", kind.parts[1:]), *rest]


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
            timeless = Verb(stem, adverbs=verb.adverbs)
            yield Statement([[actor.linked("")]], timeless, [work.linked("in")])
        if verb.stem == "star":
            timeless = Verb("star", adverbs=verb.adverbs)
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
            being.tense = verb.tense if verb.stem in ("own", "host", "win") else ""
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


def _life_dates(statement: Statement) -> Iterator[Statement]:
    """Reads "Ann Lee (born 5 May 1950)" and "Ann Lee (5 May 1950 - 1 June 2020)"."""
    name = statement.subjects[0][0]
    if not name.is_name or len(name.parts) > 1 or name.article or not has_birth_date(name.head):
        return
    subjects: list[Subject] = statement.subjects[: 1 if statement.joint else None]
    aside = name.head[-1].aside or []
    dates = [n for n, token in enumerate(aside) if isinstance(token.value, Date)]
    if not dates:
        return
    first = dates[0]
    opens = first == 0 or aside[first - 1].tag == STOP or not aside[first - 1].text.isascii()
    if dates == [first, first + 2] and aside[first + 1].tag == STOP and opens:
        events = [("born", first), ("die", first + 2)]
    elif len(dates) == 1 and any(token.low == "born" for token in aside[:first]):
        events = [("born", first)]
        yield Statement(subjects, Verb("be"), [Phrase("", "a", [[word("person")]])])
    else:
        return
    for stem, place in events:
        verb = Verb(stem, tense="past", passive=stem == "born")
        yield Statement(subjects, verb, [Phrase(WHEN, "", [[aside[place]]])])

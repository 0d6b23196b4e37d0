"""Other ways to say a statement: the other voice, the other order, a measure by its noun."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from satisfice.claims.matching import vocabulary as v
from satisfice.claims.matching.descriptions import one_of
from satisfice.claims.matching.implications import implications
from satisfice.claims.matching.nouns import is_ranked
from satisfice.claims.matching.phrases import ADJECTIVE, Phrase, Verb
from satisfice.claims.matching.statements import Statement
from satisfice.claims.matching.tokens import word

_AMOUNTS_TO = v.stems("stand measure total reach amount come hit")
_PLACED = v.stems("locate lie sit")


def simplified(statement: Statement) -> Statement:
    """One form for wordings that mean the same. Claims and sources both go through it."""
    verb, phrases = statement.verb, statement.phrases
    if not phrases:
        return statement
    first, rest = phrases[0], phrases[1:]
    if first.head and first.head[0].low == "no" and not first.link and len(first.head) > 1:
        first = Phrase("", "", [first.head[1:], *first.parts[1:]])
        verb = replace(verb, negated=not verb.negated)
    if verb.stem == "be" and not is_ranked(first) and (member := one_of(first)):
        first = member
    if verb.passive and first.link == "as" and [t.low for t in first.head] == ["result"]:
        first = Phrase("by", "", first.parts[1:] or [[]])
    verb, (first, *rest) = _without_idiom(verb, first, rest)
    if first.has_quantity:
        if verb.stem in _AMOUNTS_TO and first.link in ("", "at", "to") and not verb.passive:
            verb, first = replace(verb, stem="be"), first.linked("")
        elif verb.stem in ("report", "post") and not first.link and len(first.parts) > 1:
            verb = replace(verb, stem="have")  # "reported revenue of $5 million"
        elif verb.stem in ("rise", "fall") and first.link == "by":
            first = first.linked("")
        elif verb.stem == "employ" and first.head[-1].key in ("person", "employee"):
            verb = replace(verb, stem="have")
            first = Phrase("", "", [[*first.head[:-1], word("employees")], *first.parts[1:]])
    elif verb.stem in _PLACED and first.link in ("in", "on", "at", "near"):
        verb = replace(verb, stem="be", passive=False)
    elif verb.stem == "originat" and first.link == "from":
        first = first.linked("in")
    elif verb.stem == "lose" and first.link == "to":
        verb, first = replace(verb, stem="beat", passive=True), first.linked("by")
    return _as_attribute(replace(statement, verb=verb, phrases=[first, *rest]))


def _without_idiom(verb: Verb, first: Phrase, rest: list[Phrase]) -> tuple[Verb, list[Phrase]]:
    """ "Took place" as "occurred", "shares a border with" as "borders", and their like."""
    then = rest[0].link if rest else None
    if verb.stem in ("receiv", "earn") and not first.link and _is_award(first):
        verb = replace(verb, stem="win")
    elif verb.passive and verb.stem == "call" and not first.link and "also" in verb.adverbs:
        verb, first = replace(verb, stem="know"), first.linked("as")
    elif verb.stem == "have" and first.head and first.head[-1].low == "headquarters" and rest:
        verb, (first, *rest) = replace(verb, stem="base", passive=True), rest
    elif verb.stem == "share" and first.noun == "border" and then == "with":
        verb, first, rest = replace(verb, stem="border"), rest[0].linked(""), rest[1:]
    elif verb.stem == "work" and first.link == "as":
        verb, first = replace(verb, stem="be"), first.linked("")
    elif verb.stem == "take" and [t.low for t in first.tokens] == ["place"] and rest:
        verb, (first, *rest) = replace(verb, stem="occur"), rest
    elif (verb.stem, first.noun, then) == ("receiv", "nomination", "for") and first.article:
        verb, (first, *rest) = replace(verb, stem="nominat", passive=True), rest
    return verb, [first, *rest]


def _is_award(phrase: Phrase) -> bool:
    return phrase.noun in v.AWARDS and len(phrase.parts) == 1


def _as_attribute(statement: Statement) -> Statement:
    """ "X is 5 m tall" and "X has a height of 5 m" become "the height of X is 5 m"."""
    first, *rest = statement.phrases
    if first.link or not first.has_quantity:
        return statement
    stem = statement.verb.stem
    if stem == "be" and len(first.head) == 2 and first.head[1].low in v.MEASURES:
        attribute, amount = [word(v.MEASURES[first.head[1].low])], [first.head[:1]]
    elif stem == "be" and rest and [t.low for t in rest[0].tokens] in _MEASURE_NOUNS:
        attribute, amount, rest = rest[0].head, first.parts, rest[1:]
    elif stem == "have" and len(first.parts) > 1 and first.head and first.head[0].value is None:
        attribute, amount = first.head, first.parts[1:]
    else:
        return statement
    subjects = [
        [Phrase(owner.link, owner.article, [attribute, *owner.parts]), *more]
        for owner, *more in statement.subjects
    ]
    verb = replace(statement.verb, stem="be")
    return replace(statement, subjects=subjects, verb=verb, phrases=[Phrase("", "", amount), *rest])


_MEASURE_NOUNS = [[noun] for noun in v.MEASURES.values()]


def restatements(statement: Statement) -> Iterator[Statement]:
    """The statement, and each other form that it implies."""
    for said in (statement, *implications(statement)):
        yield from _reworded(simplified(said))


def _reworded(statement: Statement) -> Iterator[Statement]:
    yield statement
    verb, target = statement.verb, statement.object
    if verb.passive:
        yield from _made_active(statement)
    elif target and verb.stem == "be":
        if target.article == "the" or (target.is_name and target.article != ADJECTIVE):
            yield from _turned(statement, verb, "")
    elif target:
        yield from _turned(statement, replace(verb, passive=True), "by")
        if verb.stem in v.MUTUAL:
            yield from _turned(statement, verb, "")
    if verb.stem in v.MILDER_VERB and not verb.negated and _by_an_amount(statement):
        yield simplified(replace(statement, verb=replace(verb, stem=v.MILDER_VERB[verb.stem])))
    if verb.passive and verb.stem in ("hold", "fight") and verb.tense == "past":
        yield replace(statement, verb=replace(verb, stem="occur", passive=False))
    if verb.stem in v.EITHER_VOICE and target is None:
        yield replace(statement, verb=replace(verb, passive=not verb.passive))
    elif verb.stem == "marry" and target:
        phrases = [target.linked("to"), *statement.phrases[1:]]
        yield replace(statement, verb=replace(verb, passive=True), phrases=phrases)


def _by_an_amount(statement: Statement) -> bool:
    return any(phrase.has_quantity for phrase in statement.phrases[:1])


def swapped(statement: Statement) -> Iterator[Statement]:
    """The statement with its two roles exchanged, where the two cannot both be true."""
    verb, phrases = statement.verb, statement.phrases
    for place, phrase in enumerate(phrases):
        one_way = verb.stem in v.ONE_WAY and phrase.link == ("by" if verb.passive else "")
        if one_way or (phrase.link == "than" and verb.stem == "be"):
            for subject in statement.subjects:
                turned = [*phrases[:place], subject[0].linked(phrase.link), *phrases[place + 1 :]]
                yield replace(statement, subjects=[[phrase.linked("")]], phrases=turned)
            return


def _turned(statement: Statement, verb: Verb, link: str) -> Iterator[Statement]:
    target, *rest = statement.phrases
    # "the tallest tower in Lisbon" moves as a whole
    kept = rest if verb.stem == "be" and not target.is_name else []
    for first, *more in statement.subjects:
        if not first.link and not (statement.joint and verb.stem == "be"):
            phrases = [first.linked(link), *more, *rest[len(kept) :]]
            yield replace(statement, subjects=[[target, *kept]], verb=verb, phrases=phrases)


def _made_active(statement: Statement) -> Iterator[Statement]:
    verb = replace(statement.verb, passive=False)
    for place, agent in enumerate(statement.phrases):
        if agent.link in v.BARRIERS:
            return
        if agent.link == "by":
            rest = statement.phrases[:place] + statement.phrases[place + 1 :]
            for subject in statement.subjects:
                subjects = [[agent.linked("")]]
                yield replace(statement, subjects=subjects, verb=verb, phrases=subject + rest)
            if verb.stem in v.MUTUAL:
                yield replace(statement, verb=verb, phrases=[agent.linked(""), *rest])
            return

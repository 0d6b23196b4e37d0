"""Works out what "it", "the company" or a surname stands for, where the page leaves no doubt."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from satisfice.claims.matching import vocabulary as v
from satisfice.claims.matching.inflection import is_plural
from satisfice.claims.matching.names import description_of, is_given_name
from satisfice.claims.matching.phrases import WHEN, Phrase, segments
from satisfice.claims.matching.sentences import Sentence
from satisfice.claims.matching.statements import Statement
from satisfice.claims.matching.tidying import tidied

# How many sentences back a name may stand.
REACH = 6
_TITLE_PARTS = re.compile(r" [-–—|] |[:,(]")
_THIRD_PERSON = v.words("it he she they")

Earlier = Callable[[], Iterator[Sentence]]


def resolved(sentence: Sentence, earlier: Earlier, title: str) -> Iterator[Statement]:
    """The statements whose subject refers back, with the name put in.

    `earlier` gives the sentences before this one, nearest first.
    """
    named_here: Phrase | None = None
    for statement in sentence.parsed.statements:
        if not statement.subjects:
            continue
        subject, *rest = statement.subjects[0]
        if not _refers_back(subject):
            named_here = named_here or subject
            if not subject.is_name or len(subject.tokens) > 1:
                continue
        if named_here is not None and named_here is not subject and not subject.is_name:
            name = _sole_topic(sentence, subject, before=statement)
        else:
            name = _antecedent(subject, earlier, title)
        if name is not None:
            if subject.article in v.POSSESSIVES:
                name = Phrase("", "the", [*subject.parts, *name.parts])
            yield replace(statement, subjects=[[name, *rest]])


def _refers_back(phrase: Phrase) -> bool:
    if phrase.is_pronoun:
        return phrase.head[0].low in _THIRD_PERSON
    return phrase.article in v.POSSESSIVES or _is_description(phrase)


def _is_description(phrase: Phrase) -> bool:
    lone = len(phrase.tokens) == len(phrase.parts) == 1 and phrase.article in ("the", "this")
    return lone and phrase.tokens[0].key in v.KINDS_OF_THING and not phrase.is_name


def _antecedent(reference: Phrase, earlier: Earlier, title: str) -> Phrase | None:
    for sentence in earlier():
        subjects = _subjects(sentence)
        if reference.is_name:
            if fuller := [name for name in subjects if _is_surname(reference, name)]:
                return fuller[0]
        elif _is_description(reference) and not any(s.is_name for s in subjects):
            continue
        elif subjects and not _refers_back(subjects[0]):
            topic = _sole_topic(sentence, reference)
            return topic if topic and _could_be(reference, topic) else None
        elif _named_objects(said := sentence.parsed.statements) or _rivals(said, reference):
            return None
    heading = Sentence(_TITLE_PARTS.split(title[:300])[0])
    topic = _sole_topic(heading, reference)
    if topic is None or (reference.is_name and not _is_surname(reference, topic)):
        return None
    return topic if _could_be(reference, topic) else None


def _is_surname(short: Phrase, full: Phrase) -> bool:
    return full.is_name and len(full.head) > 1 and full.head[-1].low == short.head[-1].low


def is_surname_alone(subject: list[Phrase], person: Phrase) -> bool:
    short, *rest = subject
    lone = not rest and not short.article and len(short.tokens) == 1
    return lone and short.is_name and _is_surname(short, person)


def _rivals(statements: list[Statement], reference: Phrase) -> list[Phrase]:
    """Unnamed things that it could mean: "Acme bought a mill. It has 500 employees"."""
    objects = [
        phrase.linked("")
        for said in statements
        for phrase in said.phrases[said.verb.stem == "be" :]
        if phrase.head and not phrase.is_name and not phrase.head[-1].value and phrase.link != WHEN
        if phrase.article in ("a", *v.POSSESSIVES) or (phrase.article and not phrase.link)
    ]
    if _is_description(reference) and reference.noun in (
        "city",
        "town",
        "country",
        "state",
    ):
        return [p for said in statements if not said.describes for p in said.phrases if p.is_name]
    if _is_description(reference):
        return [p for p in objects if p.noun == reference.noun]
    if _pronoun(reference) in ("he", "she", "his", "her"):
        return [phrase for phrase in objects if v.is_person(phrase.noun)]
    return objects


def _could_be(reference: Phrase, topic: Phrase) -> bool:
    """A tower is no bridge, and neither is "he"."""
    kind = topic.noun
    if kind not in v.KINDS_OF_THING or reference.is_name:
        return True
    if _is_description(reference):
        return reference.noun in (kind, "company", "building")
    return _pronoun(reference) not in ("he", "she", "his", "her")


def _pronoun(reference: Phrase) -> str:
    return reference.head[0].low if reference.is_pronoun else reference.article


def _subjects(sentence: Sentence) -> list[Phrase]:
    statements = sentence.parsed.statements
    if statements:
        return [said.subjects[0][0] for said in statements if said.subjects]
    pieces = segments(tidied(sentence.tokens))  # a heading
    items = [item for piece in pieces for item in piece.items]
    return [item for item in items if isinstance(item, Phrase) and item.head and not item.link]


def _named_objects(statements: list[Statement]) -> list[Phrase]:
    """Names, other than of times and places, that a pronoun could also mean."""
    return [
        phrase.linked("")
        for said in statements
        for phrase in said.phrases
        if phrase.is_name and phrase.link not in (WHEN, "in", "at", "from", "on", "near", "as")
    ]


def _may_rival(name: Phrase, reference: Phrase) -> bool:
    """ "She" is neither Harvard University, the film Tides, nor the Golden Globe."""
    described = description_of(name.head)
    thing = (described[-1] if described else name.head[-1]).key in v.THINGS | v.GENRES | v.AWARDS
    surname = is_given_name(name.head[0]) and not described and not name.article  # Ann Park
    return not thing or surname or _pronoun(reference) not in ("he", "she", "his", "her")


def _sole_topic(
    sentence: Sentence, reference: Phrase, before: Statement | None = None
) -> Phrase | None:
    """The one thing in the sentence that the reference can mean."""
    statements = sentence.parsed.statements
    subjects = _subjects(sentence)
    if before is not None:
        statements = statements[: next(n for n, s in enumerate(statements) if s is before)]
        subjects = [said.subjects[0][0] for said in statements if said.subjects]
    if any(said.joint for said in statements) or _rivals(statements, reference):
        return None
    plural = _pronoun(reference) in ("they", "their")
    candidates = {
        tuple(token.key for token in phrase.tokens): phrase
        for phrase in subjects + [p for p in _named_objects(statements) if _may_rival(p, reference)]
        if phrase.head and not phrase.is_pronoun and phrase.article not in v.POSSESSIVES
        if (phrase.is_name and len(phrase.head) > 1) or is_plural(phrase.head[-1].low) == plural
        or (phrase.is_name and not statements)
    }  # fmt: skip
    return next(iter(candidates.values())) if len(candidates) == 1 else None

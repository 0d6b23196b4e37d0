"""Reads each item of a list as a statement of its own."""

from __future__ import annotations

from dataclasses import replace

from satisfice.claims.matching import vocabulary as v
from satisfice.claims.matching.dates import Date
from satisfice.claims.matching.phrases import WHEN, Phrase, Segment, Verb
from satisfice.claims.matching.statements import UNASSERTED, Statement
from satisfice.claims.matching.tokens import AND, COMMA, OR

_OPENERS = v.words("yes well first second third next later earlier instead separately update")


def next_item(
    source: Statement, segment: Segment, phrases: list[Phrase], mood: str
) -> list[Statement]:
    """What the item adds to `source`, ending with `source` said again of the item.

    Empty if the item has no place there. `source` is amended where the item changes its sense.
    """
    item, *rest = phrases
    alike = [n for n, phrase in enumerate(source.phrases) if _alike(phrase, item)]
    if not source.phrases or not item.head or (item.link and not alike):
        return []
    last = source.phrases[-1]
    listed = segment.opens_with(AND, OR)
    names_last = not listed and item.is_name and not item.link and last.link != WHEN
    place = alike[-1] if alike and not names_last else len(source.phrases) - 1
    if rest and rest[0].link and rest[0].link == last.link and len(source.phrases) > 1:
        place, names_last = len(source.phrases) - 2, False  # "A to the south, B to the west"
    before = source.phrases[place]
    found = [] if listed else _apposed(last, phrases, source.mood)
    if names_last and last.article and last.head[-1:] and last.noun in v.WORKS:
        item = replace(last, parts=[last.head + item.head, *item.parts[1:]])  # "her album, Tides"
    elif names_last and last.link == "in" and last.parts[-1][-1:] and last.parts[-1][-1].capital:
        item = item.linked("in")  # "in the province of Soria, Spain"
    elif len(before.parts) > 1 and not item.link and _continues_owner(before, item):
        item = Phrase(before.link, before.article, [*before.parts[:-1], *item.parts])
        mood = mood if listed or item.parts[-1][-1].capital else UNASSERTED
    elif not item.link:
        ownerless = before.article == "the" and len(before.parts) == 1 and not before.is_name
        if ownerless and listed and not item.article:  # "the capital and largest city of Norland"
            source.phrases[place] = replace(before, parts=[before.head, *item.parts[1:]])
        if _is_shared_modifier(before, item, listed):
            source.mood = UNASSERTED
        item = _sharing_modifiers(before, item)
    if listed and segment.opens_with(OR) != source.verb.negated:
        mood = UNASSERTED
    if not listed and not names_last and (item.has_quantity or not alike):
        mood = UNASSERTED  # "500 staff, 20 of them in Rome"
    verb = replace(source.verb, adverbs=source.verb.adverbs | segment.adverbs)
    phrases = [*source.phrases[:place], item, *rest]
    return [*found, replace(source, verb=verb, phrases=phrases, mood=mood)]


def denied_item(source: Statement, phrases: list[Phrase]) -> list[Statement]:
    """Reads "Bats are mammals, not birds"."""
    item, *rest = phrases
    if rest or len(source.phrases) != 1 or source.verb.negated or not item.head[1:]:
        return []
    other = Phrase(source.phrases[0].link, "", [item.head[1:], *item.parts[1:]])
    return [replace(source, verb=replace(source.verb, negated=True), phrases=[other])]


def _apposed(last: Phrase, phrases: list[Phrase], mood: str) -> list[Statement]:
    """Reads "... sued Acme, a maker of anvils"."""
    item = phrases[0]
    alone = last.is_name and len(last.parts) == 1 and last.link in ("", "by", "to", "with")
    if alone and not item.is_name and item.article in ("a", "the"):
        return [Statement([[last.linked("")]], Verb("be"), phrases, mood=mood)]
    return []


def _alike(phrase: Phrase, item: Phrase) -> bool:
    if item.link:
        return phrase.link == item.link
    if item.head and isinstance(item.head[-1].value, Date):
        return phrase.link == WHEN
    same_kind = (phrase.is_name, phrase.has_quantity) == (item.is_name, item.has_quantity)
    return same_kind and phrase.link != WHEN and item.article not in v.POSSESSIVES


def _continues_owner(before: Phrase, item: Phrase) -> bool:
    """Whether the item is like the last owner, as in "the son of a doctor and a nurse"."""
    owner = before.parts[-1]
    if not owner or item.has_quantity:
        return False
    return owner[-1].capital == item.is_name or item.article in v.POSSESSIVES


def _sharing_modifiers(before: Phrase, item: Phrase) -> Phrase:
    """In "a former American singer and actor", the actor is both former and American."""
    if item.article or item.is_name or item.has_quantity:
        return item.linked(before.link)
    shared = [t for t in before.head[:-1] if t.low in v.PRIVATIVES or t.capital]
    return Phrase(before.link, before.article, [shared + item.head, *item.parts[1:]])


def _is_shared_modifier(before: Phrase, item: Phrase, listed: bool) -> bool:
    """Whether the first item is only a modifier, as "stage" is in "a stage and screen actor"."""
    if (
        before.article != "a"
        or item.article
        or len(item.head) < 2
        or not before.head
        or before.is_name
    ):
        return False
    last = before.head[-1]
    return not item.is_name and not v.is_person(last.key) and not (listed and last.key in v.PLACES)


def qualifies(first: list[Phrase], segment: Segment, second: list[Phrase]) -> bool:
    """Whether the second name only says which first is meant: "Paris, Texas has ..."."""
    comma = [joint.tag for joint in segment.joints] == [COMMA]
    names = first[-1].is_name and second[0].is_name and not second[0].article
    opener = first[-1].head[-1].low if names else ""
    return comma and names and not opener.endswith("ly") and opener not in _OPENERS

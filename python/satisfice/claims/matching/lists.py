"""Reads each item of a list as a statement of its own."""

from __future__ import annotations

from dataclasses import replace

from satisfice.claims.matching import vocabulary as v
from satisfice.claims.matching.dates import Date
from satisfice.claims.matching.descriptions import one_of
from satisfice.claims.matching.inflection import is_plural
from satisfice.claims.matching.names import description_of
from satisfice.claims.matching.nouns import is_ranked
from satisfice.claims.matching.phrases import ADJECTIVE, WHEN, Phrase, Segment, Verb
from satisfice.claims.matching.statements import ASSERTED, UNASSERTED, Statement, Subject
from satisfice.claims.matching.tokens import AND, COMMA, OR

_DONE_ONCE = v.stems("founded form create invent write")
_OFFSPRING = v.words("son daughter child mix mixture blend combination union merger")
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
    if source.describes and item.head[0].low in v.AFTER_THE_NOUN and rest:  # ", native to Peru"
        return (
            [replace(source, phrases=[replace(item, article=ADJECTIVE), *rest], mood=mood)]
            if len(source.phrases) == 1
            else []
        )
    last = source.phrases[-1]
    listed = segment.opens_with(AND, OR)
    names_last = not listed and item.is_name and not item.link and last.link != WHEN
    place = alike[-1] if alike and not names_last else len(source.phrases) - 1
    if rest and rest[0].link and rest[0].link == last.link and len(source.phrases) > 1:
        place, names_last = len(source.phrases) - 2, False  # "A to the south, B to the west"
    if listed and source.describes and _describes_too(item, last):
        place = 0
    before = source.phrases[place]
    found = [] if listed else _apposed(last, phrases, source.mood)
    if names_last and last.article and last.head[-1:] and last.noun in v.WORKS:
        item = replace(last, parts=[last.head + item.head, *item.parts[1:]])  # "her album, Tides"
    elif names_last and last.link == "in" and _is_a_place(last):
        item = item.linked("in")  # "in the province of Soria, Spain"
    elif len(before.parts) > 1 and not item.link and _continues_owner(before, item):
        item = Phrase(before.link, before.article, [*before.parts[:-1], *item.parts])
        mood = mood if listed or item.parts[-1][-1].capital else UNASSERTED
    elif listed and (named := _with_same_name(before, item)):
        source.phrases[place] = named
        item = item.linked(before.link)
    elif not item.link:
        if listed and source.describes and before.noun in v.PLACES and not item.article:
            found += [replace(source, phrases=[*source.phrases, *rest[:1]])]  # "town and port in"
        ownerless = before.article == "the" and len(before.parts) == 1 and not before.is_name
        if ownerless and listed and not item.article:  # "the capital and largest city of Norland"
            source.phrases[place] = replace(before, parts=[before.head, *item.parts[1:]])
        if whole := _with_shared_noun(before, item):
            source.phrases[place:] = [whole, *rest]
            source.mood = UNASSERTED if segment.opens_with(OR) else source.mood
        item = _sharing_modifiers(before, item)
    if listed and segment.opens_with(OR) != source.verb.negated:
        mood = UNASSERTED
    example = before.link == "including"
    if not (listed or names_last or example) and (item.has_quantity or not alike):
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
    if alone and is_description(item) and item.article in ("a", "the", ""):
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
    if item.article == "the" == before.article and len(item.parts) > 1 and owner[-1].capital:
        return False  # "the son of Bob Ray and the brother of Ann Ray"
    if before.noun in _OFFSPRING or item.article in v.POSSESSIVES:
        return True
    fresh = item.article == "a" == before.article and not before.owner_article
    return owner[-1].capital == item.is_name and not (fresh and v.is_person(item.noun))


def _is_a_place(phrase: Phrase) -> bool:
    named = bool(phrase.parts[-1]) and phrase.parts[-1][-1].capital
    return named and (phrase.is_name or phrase.noun in v.PLACES | v.DIVISIONS)


def _describes_too(item: Phrase, last: Phrase) -> bool:
    """As in "a mammal native to the Andes and the largest member of its family"."""
    whole = item.article == "the" and len(item.parts) > 1
    return whole and is_ranked(item) and not is_ranked(last) and last.link in ("in", "to", WHEN)


def _with_same_name(before: Phrase, item: Phrase) -> Phrase | None:
    """Reads "Canadian singer and songwriter Ava Reed" as one person."""
    if item.link or item.article or before.article == "a" or before.is_name or not before.head:
        return None
    role = description_of(item.head) if item.is_name else []
    lone = len(before.parts) == 1 and not is_plural(before.head[-1].low) and before.link == "by"
    if not role or role[0].capital or not lone or not v.is_person(before.noun):
        return None
    return replace(before, parts=[before.head + item.head[len(role) :]])


def is_description(item: Phrase) -> bool:
    """Whether it can describe a name beside it: "a maker of anvils", "chief executive of Acme"."""
    post = len(item.parts) > 1 and v.is_person(item.noun) and not item.head[-1].capital
    return not item.is_name and (bool(item.article) or (post and not is_plural(item.head[-1].low)))


def is_a_detail(phrases: list[Phrase]) -> bool:
    """Whether what follows a subject leaves it whole: an age, or "one of the oldest"."""
    first = phrases[0]
    age = len(phrases) == len(first.tokens) == 1 and first.has_quantity
    return (age and first.head[0].low.isdecimal() and len(first.head[0].low) < 3) or bool(
        one_of(first)
    )


def opening_description(opening: list[Subject], lead: list[Phrase], mood: str) -> list[Statement]:
    """Reads "A former teacher, Ann Lee was ..."."""
    kind, name = opening[0][0], lead[0]
    named = len(lead) == 1 and not name.link and (name.is_pronoun or name.is_name)
    if len(opening) > 1 or not named or kind.is_name or not (kind.article == "a" or one_of(kind)):
        return []
    timely = any(token.key in v.TIME_NOUNS for token in kind.head)  # "A year later, Ann Lee"
    return [] if timely else [Statement([lead], Verb("be"), opening[0], mood=mood)]


def opens_clause(segment: Segment) -> bool:
    """Whether it is the subject of ", and its chairman, Ian Moss, stepped down"."""
    aside = segment.following
    if not (segment.opens_with(COMMA) and segment.opens_with(AND) and aside and aside.following):
        return False
    marks = [joint.tag for each in (aside, aside.following) for joint in each.joints]
    first = aside.following.items[0] if aside.following.items else None
    verbless = not any(isinstance(item, Verb) for item in aside.items)
    finite = isinstance(first, Verb) and bool(first.tense) and not (first.bare and first.passive)
    return marks == [COMMA, COMMA] and verbless and finite and len(segment.items) == 1


def goes_on_in_aside(last: Phrase, segment: Segment, item: Phrase) -> bool:
    """As "bikes" does in "Acme, which makes cars and bikes, grew"."""
    if segment.opens_with(AND, OR):
        return not segment.opens_with(COMMA)
    return last.link in ("in", "from") and last.is_name and item.is_name


def goes_on_in_opening(last: Phrase, segment: Segment, item: Phrase) -> bool:
    """As "Texas" does in "Born in Houston, Texas, Ann Lee grew up": the subject is yet to come."""
    if segment.opens_with(AND, OR):
        return True
    after = segment.following
    if not (after and after.items and last.is_name and item.is_name):
        return False
    first, has_verb = after.items[0], any(isinstance(each, Verb) for each in after.items)
    if isinstance(first, Verb):
        return first.bare and not first.tense and last.link == "in"
    if after.opens_with(AND):
        return last.link == "by" and not has_verb
    return not first.link and (has_verb or first.is_name)


def shared_objects(statements: list[Statement]) -> list[Statement]:
    """Whoever "wrote and directed the film" wrote it. A list of founders shares its date."""
    found: list[Statement] = []
    lender: Statement | None = None
    for said in reversed(statements):
        shared = _borrowed(said, lender) if lender and lender.subjects is said.subjects else []
        if shared:
            found.append(replace(said, phrases=said.phrases + shared))
        else:
            lender = said if said.phrases and said.mood == ASSERTED else None
    return found


def _borrowed(said: Statement, lender: Statement) -> list[Phrase]:
    verb, (first, *rest) = said.verb, lender.phrases
    if lender.verb.negated or verb.tense != lender.verb.tense:
        return []
    if not said.phrases and not verb.passive and verb.stem in v.TRANSITIVE:
        acted = lender.verb.stem == "star" and first.link == "in"
        return [first.linked(""), *rest] if acted or not first.link else []
    agents = [phrase.link for phrase in said.phrases] == ["by"] == [first.link]
    once = verb == lender.verb and verb.stem in _DONE_ONCE
    return [phrase for phrase in rest[:2] if phrase.link == WHEN] if agents and once else []


def _sharing_modifiers(before: Phrase, item: Phrase) -> Phrase:
    """In "a former American singer and actor", the actor is both former and American."""
    if item.article or item.is_name or item.has_quantity:
        return item.linked(before.link)
    shared = [t for t in before.head[:-1] if t.low in v.PRIVATIVES or t.capital]
    return Phrase(before.link, before.article, [shared + item.head, *item.parts[1:]])


def _with_shared_noun(before: Phrase, item: Phrase) -> Phrase | None:
    """The first item made whole, if it is only a modifier, as in "a stage and screen actor"."""
    if item.article or item.is_name or item.has_quantity or len(item.head) < 2:
        return None
    if not before.head or before.parts[1:]:
        return None
    last = before.head[-1]
    if last.value is not None:  # "the fifth and final album"
        ranks = is_ranked(before) and is_ranked(item)
        return (
            replace(before, parts=[before.head + item.head[1:], *item.parts[1:]]) if ranks else None
        )
    if before.article != "a" or (v.is_person(last.key) and not last.capital):
        return None
    if last.key in v.THINGS and not v.is_person(item.noun):
        return None
    return replace(before, parts=[before.head + item.head[-1:], *item.parts[1:]])


def qualifies(first: list[Phrase], segment: Segment, second: list[Phrase]) -> bool:
    """Whether the second name only says which first is meant: "Paris, Texas has ..."."""
    comma = [joint.tag for joint in segment.joints] == [COMMA]
    names = first[-1].is_name and second[0].is_name and not second[0].article
    opener = first[-1].head[-1].low if names else ""
    return comma and names and not opener.endswith("ly") and opener not in _OPENERS

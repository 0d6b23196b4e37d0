"""What a verb with no subject of its own belongs to."""

from __future__ import annotations

from satisfice.claims.matching import vocabulary as v
from satisfice.claims.matching.dates import Date
from satisfice.claims.matching.inflection import is_only_past, is_plural
from satisfice.claims.matching.phrases import WHEN, Phrase, Segment, Verb
from satisfice.claims.matching.statements import UNASSERTED, Statement, Subject, described_subjects
from satisfice.claims.matching.tokens import AND, COMMA, OR, SUB

_OF_ANY_BODY = v.stems("base locate founded born")
_OF_A_WORK = v.CASTING | v.stems("premiere air consist comprise")


def extends_description(
    current: Statement | None, segment: Segment, lead: list[Phrase], verb: Verb
) -> bool:
    """Whether this is "... is a town and port located in Spain", and no new clause."""
    if not current or not current.describes or not segment.opens_with(AND):
        return False
    after = segment.items[len(lead) + 1 :]
    linked = bool(after) and isinstance(after[0], Phrase) and bool(after[0].link)
    common = not (lead[0].is_name or lead[0].is_pronoun or lead[0].article or lead[0].link)
    singular = bool(lead[0].head) and lead[0].head[-1].low == lead[0].head[-1].key
    return verb.bare and not is_only_past(verb.low) and linked and common and singular


def is_next_verb(current: Statement, verb: Verb) -> bool:
    """As in "written, produced and directed by" or "designs, builds and sells"."""
    first = current.verb
    alike = first.tense == verb.tense and first.bare == verb.bare and not first.passive
    return (first.passive and verb.bare) or (alike and first.stem not in v.TAKES_A_CLAUSE)


def is_remark(current: Statement, segment: Segment) -> bool:
    """Whether the clause only adds a fact: "..., for which she won a prize"."""
    if not segment.joints or segment.joints[-1].low != "which" or not current.phrases:
        return False
    return segment.opens_with(COMMA) or not current.phrases[-1].head


def relative_subjects(
    main: Statement | None, current: Statement, segment: Segment, verb: Verb
) -> list[Subject]:
    """What a "who", "which" or "that" after the last phrase of `current` stands for."""
    last, pronoun = current.phrases[-1], segment.joints[-1].low
    set_off = segment.opens_with(COMMA) and pronoun != "that"
    subjects = described_subjects(main or current, current, set_off)
    person = pronoun == "who" and last.link not in ("in", "from", WHEN)
    if last.is_name and (set_off or person or not subjects):
        return [[last.linked("")]] if len(last.parts) == 1 else []
    if subjects or main is not current or not current.describes or len(current.phrases) > 2:
        return subjects
    # In "a maker of anvils that is based in Leeds", the verb cannot belong to the anvils.
    several = any(not token.capital and is_plural(token.low) for token in last.parts[-1][-1:])
    return current.subjects if verb.singular and several else []


def has_agent(statement: Statement) -> bool:
    """Whether "by" makes a bare verb passive, as it does not in "rose by 5%"."""
    agent = statement.phrases[0] if statement.phrases else None
    if not (statement.verb.bare and agent and agent.link == "by" and agent.head):
        return False
    return not agent.has_quantity and not isinstance(agent.head[-1].value, Date)


def take_time(subject: Subject) -> list[Phrase]:
    """Takes from "Acme on Friday said" the day, which belongs to the verb."""
    last = subject[-1]
    weekday = last.link == WHEN and len(last.head) == 1 and last.head[0].low.endswith("day")
    return [subject.pop()] if weekday and len(subject) > 1 else []


def place_meant(before: list[Statement], segment: Segment) -> list[Phrase]:
    """The place that "..., where she taught" refers to."""
    if not before or [joint.low for joint in segment.joints] != [",", "where"]:
        return []
    places = before[-1].phrases[-1:]
    return [
        p.linked("in")
        for p in places
        if p.is_name and (p.link in ("in", "at", "to") or p.noun in v.PLACES)
    ]


def participle_subjects(
    main: Statement | None, current: Statement, verb: Verb, follower: Phrase | None
) -> list[Subject]:
    """For a participle after a comma. Empty where it could as well belong to the last name."""
    if main is None:
        return []
    if verb.stem == "make" and follower and (follower.is_pronoun or follower.article == "her"):
        return main.subjects
    if not main.describes or current.subjects is not main.subjects:
        return []
    last = current.phrases[-1] if current.phrases else Phrase()
    rival = last.link in ("to", "on", "of", "for") or len(last.parts) > 1
    if verb.stem in v.CASTING and last.link in ("about", "by"):
        rival = False
    adapted = follower is not None and (verb.stem, follower.link) == ("base", "on")
    rival |= last.link == "by" and verb.stem in _OF_ANY_BODY and not adapted
    rival &= verb.stem != "border" or last.link != "in"
    if len(current.phrases) == 1 and last.noun in v.PLACES and last.article == "a":
        rival = False
    if rival and any(token.capital for token in last.parts[-1][-1:]):
        return []
    one_thing = current is main and len(main.phrases) == 1  # "a river, flowing through"
    return main.subjects if verb.tense or verb.stem in _OF_A_WORK or one_thing else []


def goes_with(main: Statement, verb: Verb, follower: Phrase | None) -> bool:
    """Whether it is part of the main event: "Norland won the cup, beating Estmark"."""
    if verb.tense or follower is None or follower.link not in ("", WHEN):
        return False
    named_object = any(last.is_name and not last.link for last in main.phrases[-1:])
    return main.verb.tense == "past" and not (main.verb.negated or main.verb.modal or named_object)


def share_helpers(source: Statement, segment: Segment, verb: Verb) -> str:
    """Gives the verb of "... and sold" the helpers of the one before, and returns its mood."""
    first, contrast = source.verb, segment.opens_with(SUB)
    if verb.bare and verb.tense and first.passive and not is_only_past(verb.low):
        takes_object = any(isinstance(i, Phrase) and not i.link for i in segment.items[1:2])
        verb.passive |= not takes_object
        verb.tense = first.tense if verb.passive else verb.tense
    unclear = segment.opens_with(OR) or bool(first.tense and not verb.tense)
    if contrast:
        unclear |= segment.joints[-1].low != "but"
    elif verb.bare:
        verb.modal = first.modal
        verb.adverbs |= first.adverbs - v.SAFE_ADVERBS
        unclear |= first.negated and first.passive
    return UNASSERTED if unclear else source.mood

"""What a verb with no subject of its own belongs to."""

from __future__ import annotations

from satisfice.claims.matching import vocabulary as v
from satisfice.claims.matching.inflection import is_only_past
from satisfice.claims.matching.phrases import Phrase, Segment, Verb
from satisfice.claims.matching.statements import UNASSERTED, Statement, Subject
from satisfice.claims.matching.tokens import AND, OR, SUB

_OF_ANY_BODY = v.stems("base locate founded born")
_OF_A_WORK = v.CASTING | v.stems("premiere air consist")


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


def participle_subjects(
    main: Statement | None, current: Statement, verb: Verb, follower: Phrase | None
) -> list[Subject]:
    """For a participle after a comma. Empty where it could as well belong to the last name."""
    if main is None:
        return []
    if verb.stem == "make" and follower and follower.is_pronoun:
        return main.subjects
    if not main.describes or current.subjects is not main.subjects:
        return []
    last = current.phrases[-1] if current.phrases else Phrase()
    rival = last.link in ("to", "on", "of", "for") or len(last.parts) > 1
    rival |= last.link == "by" and verb.stem in _OF_ANY_BODY
    if rival and any(token.capital for token in last.parts[-1][-1:]):
        return []
    return main.subjects if verb.tense or verb.stem in _OF_A_WORK else []


def goes_with(main: Statement, verb: Verb, follower: Phrase | None) -> bool:
    """Whether it is part of the main event: "Norland won the cup, beating Estmark"."""
    if verb.tense or follower is None or follower.link:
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

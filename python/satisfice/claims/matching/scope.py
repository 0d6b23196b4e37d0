"""Whether a claim still follows without the phrases that only the source has."""

from __future__ import annotations

from satisfice.claims.matching import vocabulary as v
from satisfice.claims.matching.dates import Date
from satisfice.claims.matching.inflection import is_past, is_plural, verb_stem
from satisfice.claims.matching.nouns import is_ranked
from satisfice.claims.matching.phrases import DATELINE, WHEN, Phrase
from satisfice.claims.matching.statements import VAGUE_SPEAKERS, Statement
from satisfice.claims.matching.tokens import NEG

_SCOPE_LINKS = v.words("in at to for from among outside within on with after behind by besides")
_LIMITING_LINKS = v.words("until till except excluding pending per")
# A setting in which what is said need not hold in the world.
_UNREAL = v.words(
    """novel fiction dream theory scenario simulation legend story tale fantasy universe principle
    paper name mouse mice rat vitro plan proposal projection forecast version imagination mind
    opinion view event case part respect sitcom film movie video cartoon sketch"""
)
_STATES = v.stems("be have cost weigh earn charge take last")
_ONE_OFF = v.stems("arrest score kill injure rescue cut hire fire recall open close buy")
_MANNER = v.words("north south east west daily weekly each every year early late")
_IN_PART = v.words("mostly largely chiefly mainly primarily")
_WHOLES = v.words(
    """total all world fact height length width depth size weight average payroll report filing
    survey census statement interview count"""
)
_PARTS = v.words("north south east west centre capital city country region sector industry")


def is_comment(phrase: Phrase) -> bool:
    """Whether it tells of the source or the cause, and so limits nothing."""
    first = phrase.head[0].low if phrase.head else ""
    if phrase.link in ("in", "for"):
        return len(phrase.tokens) == 1 and first in ("fact", "record", "short", "reality")
    if phrase.link == "as":
        return is_past(first) and verb_stem(first) in v.REPORTING
    if phrase.link == "per":
        return phrase.article == "the"
    return phrase.link in ("according to", "despite", "after", DATELINE)


def is_barrier(phrase: Phrase) -> bool:
    if phrase.link.split(" ")[0] in v.BARRIERS:
        return True
    first = phrase.head[0] if phrase.head and not phrase.article else None
    if first is None or first.capital or first.value or not phrase.link:
        return False
    return phrase.link == "to" or first.low.endswith("ing")  # "to open a shop", "for opening"


def extras_are_harmless(claim: Statement, said: Statement, extras: list[Phrase]) -> bool:
    wanted = claim.phrases
    ranked = any(map(is_ranked, wanted + claim.subjects[0]))
    counted = any(p.has_quantity and p.tokens[-1].value is None for p in wanted + claim.subjects[0])
    measured = any(phrase.has_quantity and phrase.link != "for" for phrase in wanted)
    state = _is_state(claim)
    figure = any(phrase.has_quantity and phrase.tokens[-1].value for phrase in wanted)
    if state and (said.verb.adverbs - claim.verb.adverbs) & _IN_PART:
        return False
    behind_barrier = False
    cited = any(phrase.link == "according to" for phrase in said.fronted)
    for extra in extras:
        heads = {token.key for token in extra.head}
        limits = extra.link in _LIMITING_LINKS and not is_comment(extra)
        if limits or any(token.tag == NEG for token in extra.head):
            return False
        if (
            extra.link in ("in", "under", "on", "besides", DATELINE)
            and heads & _UNREAL
            and not extra.is_name
        ):
            return False
        needed = extra is said.object and said.verb.stem not in v.OBJECT_OPTIONAL
        needed &= not (extra.has_quantity and extra.noun in v.TIME_NOUNS)  # "played 20 seasons"
        needed = needed and not (
            heads and heads <= _MANNER and not extra.article
        )  # "runs south", "flies daily"
        if needed and not (extra.has_quantity and extra.head[0].low[-1].isdigit()):
            return False  # "closed its factory" is not "closed"
        if heads & {"next", "tomorrow"} or (extra.link == "from" and not extra.head):
            return False
        if extra.link == "according to" and any(t.low in VAGUE_SPEAKERS for t in extra.head):
            return False
        if extra.link == "that" and (ranked or counted or claim.verb.stem in v.SWEEPING):
            return False
        opens = any(extra is phrase for phrase in said.fronted)
        if (
            behind_barrier
            or is_comment(extra)
            or (cited and opens and extra.link in ("by", "from"))
        ):
            behind_barrier = behind_barrier or not opens
            continue
        if state and not _leaves_state_whole(extra, figure):
            return False
        if extra.link == "than" or (extra.link in ("from", "to") and _ended(claim, said)):
            return False
        if ranked and extra.link in _SCOPE_LINKS and not _is_circumstance(extra):
            return False
        if measured and not extra.link and (extra.article == "a" or heads & v.TIME_NOUNS):
            return False  # "a day" makes it a rate
        placed = extra.link in ("in", "from", "outside") and not heads & _WHOLES
        event = claim.verb.tense == "past" and claim.verb.stem in _ONE_OFF
        if measured and placed and _narrows(extra, counted and not event):
            return False
        behind_barrier = is_barrier(extra)
    return True


def _is_circumstance(phrase: Phrase) -> bool:
    dated = bool(phrase.head) and isinstance(phrase.head[-1].value, Date)
    return dated or (phrase.link in ("with", "at") and phrase.has_quantity)


def _narrows(extra: Phrase, counted: bool) -> bool:
    """ "500 staff in Germany" is not the whole staff; "in 12 countries" is."""
    return not extra.has_quantity and (extra.is_name or counted)


def _ended(claim: Statement, said: Statement) -> bool:
    closing = (p for p in said.phrases if p.link == "to" and p.head)
    return claim.verb.tense == "present" and any(
        isinstance(p.head[-1].value, Date) for p in closing
    )


def _is_state(claim: Statement) -> bool:
    """Whether it gives a total or a quality, which almost any added phrase would limit."""
    verb, first = claim.verb, claim.object
    if verb.passive:
        return verb.tense == "present" and not claim.phrases
    if first is None or verb.stem not in _STATES:
        return False
    quality = verb.stem == "be" and not first.article and len(claim.phrases) == 1
    quality &= (
        bool(first.head) and not is_plural(first.head[-1].low) and not v.is_person(first.noun)
    )
    return first.has_quantity or (quality and not any(t.capital for t in first.head))


def _leaves_state_whole(extra: Phrase, figure: bool) -> bool:
    """`figure`: the claim gives a measure with no noun, such as 4% or 5 km."""
    last = extra.head[-1] if extra.head else None
    if last is None or extra.link in ("besides", "as of") or is_barrier(extra):
        return extra.link not in ("to", "without") or extra.has_quantity
    if extra.link == WHEN or last.low in v.TIME_NOUNS or isinstance(last.value, Date):
        return not is_plural(last.low) or last.value is not None  # "free on Sundays"
    spread = extra.link in ("in", "across", "at", "from", "to") and extra.has_quantity
    occasion = extra.link in ("in", "at", "on") and extra.article in ("the", "that", "this", "its")
    group = last.capital or is_plural(last.low) or last.low in _PARTS or is_ranked(extra)
    return (
        spread
        or (figure and occasion and not group)
        or (last.low in _WHOLES and len(extra.parts) == 1)
    )

"""Whether one statement of a source supports or contradicts one statement of a claim."""

from __future__ import annotations

from dataclasses import dataclass, replace

from satisfice.claims.matching import vocabulary as v
from satisfice.claims.matching.coverage import covers_description
from satisfice.claims.matching.dates import Date
from satisfice.claims.matching.nouns import PhraseFit, fit_phrase
from satisfice.claims.matching.phrases import WHEN, Phrase, Verb
from satisfice.claims.matching.restatements import swapped
from satisfice.claims.matching.scope import extras_are_harmless, is_barrier, is_comment
from satisfice.claims.matching.statements import DENIED, UNASSERTED, Statement, Subject

_PLACE_LINKS = v.words("in at")
# What is so of youth unemployment need not be so of unemployment.
_LEVELS = v.stems("be have rise fall hit reach beat miss exceed top pass set outpace surpass match")
_SAME_LINKS = {"appear": {"in", "on"}, "star": {"in", "on"}, "work": {"for", "at"}}
_CREDITS = v.stems("write create compose invent")


@dataclass(frozen=True, slots=True)
class Stance:
    """How a sentence bears on a claim.

    A contradiction that is not `firm` could be about another occasion, so it yields to a
    supporting sentence of the same source.
    """

    supports: bool
    value: str = ""
    firm: bool = True


def compare(claim: Statement, said: Statement) -> Stance | None:
    if said.mood == UNASSERTED or not _comparable(claim.verb, said):
        return None
    opposite = claim.verb.stem != said.verb.stem
    if stance := _compare_roles(claim, said, opposite):
        return stance
    if opposite or said.mood == DENIED or said.verb.negated or claim.verb.negated:
        return None
    if covers_description(claim, said) and _is_plainly_of_subject(claim, said):
        return Stance(True)
    for other in swapped(said):
        if (stance := _compare_roles(claim, other, False)) and stance.supports:
            return Stance(False, firm=False)
    return _other_holder(claim, said)


def _is_plainly_of_subject(claim: Statement, said: Statement) -> bool:
    """Whether the source would support the claim cut down to the source's own noun."""
    bare = replace(claim, phrases=[Phrase("", "a", [said.phrases[0].head[-1:]])])
    stance = _compare_roles(bare, said, opposite=False)
    return stance is not None and stance.supports


def _comparable(mine: Verb, said: Statement) -> bool:
    theirs = said.verb
    if mine.stem != theirs.stem and frozenset((mine.stem, theirs.stem)) not in v.OPPOSITE_VERBS:
        return False
    if (mine.passive, mine.modal) != (theirs.passive, theirs.modal):
        return False
    if _is_credit(mine, said):
        return True
    if mine.tense == "present" and theirs.tense == "past" and not said.reported:
        return False
    if theirs.ongoing != mine.ongoing and (mine.ongoing or mine.tense == "past" or mine.passive):
        return False
    if mine.tense == "past" and theirs.tense == "present" and mine.stem not in ("be", "have"):
        return mine.passive and mine.stem not in v.EITHER_VOICE  # "opens in May" is yet to come
    return True


def _is_credit(mine: Verb, said: Statement) -> bool:
    """A film that starred Lee, or was written by Lee, still stars or is written by Lee."""
    link = said.phrases[0].link if said.phrases else None
    if mine.ongoing or said.verb.ongoing:
        return False
    if mine.passive:
        return (mine.stem, link) == ("base", "on") or (mine.stem in _CREDITS and link == "by")
    return mine.stem == "star" and link == ""


def _compare_roles(claim: Statement, said: Statement, opposite: bool) -> Stance | None:
    wanted = claim.phrases + claim.fronted
    measured = any(phrase.has_quantity for phrase in wanted)
    if measured and not any(phrase.has_quantity for phrase in said.phrases + said.fronted):
        return None
    if said.joint and (measured or claim.verb.stem in v.MUTUAL):
        return None
    some = _is_about_some(claim)
    fits = (_fit_subject(claim.subjects[0], subject, some) for subject in said.subjects)
    fit = next((fit for fit in fits if fit), None)
    extras = _fit_phrases(claim, said, fit) if fit else None
    if fit is None or extras is None or not extras_are_harmless(claim, said, extras):
        return None
    if measured and _is_part_of_period(wanted, fit):
        return None
    mine, theirs = claim.verb, said.verb
    negated = theirs.negated != (said.mood == DENIED)
    if said.mood == DENIED and theirs.negated:
        return None  # a denied denial is seldom a plain yes
    either_way = {"never", "longer"} if negated != mine.negated else set()
    if not mine.adverbs - v.EMPTY_ADVERBS - either_way <= theirs.adverbs:
        return None
    if not theirs.adverbs - mine.adverbs - {"never"} - either_way <= v.SAFE_ADVERBS:
        return None
    if "longer" in either_way & theirs.adverbs and mine.tense == "past":
        return None
    if mine.negated and not negated and mine.stem in v.ONCE and fit.clashing and not fit.narrower:
        return Stance(True, fit.clashing[0].text)  # born in 1970, so not in 1980
    if negated or mine.negated:
        return (
            None if opposite or fit.clashing else _with_negation(claim, said, negated, fit, extras)
        )
    if fit.clashing:
        return None if opposite else _clash(fit, extras, measured)
    if opposite:
        return None if fit.narrower else Stance(False, firm=False)
    return Stance(True, fit.agreeing[0].text if fit.agreeing else "")


def _is_part_of_period(wanted: list[Phrase], fit: PhraseFit) -> bool:
    """March's figure is not the year's. A single day more likely dates one event."""
    periods = [t.value for p in wanted for t in p.head if isinstance(t.value, Date)]
    given = [token.value for token in fit.agreeing if isinstance(token.value, Date)]
    return any(not date.is_day and date not in periods for date in given)


def _with_negation(
    claim: Statement, said: Statement, negated: bool, fit: PhraseFit, extras: list[Phrase]
) -> Stance | None:
    if not negated:
        return Stance(False, firm=not extras)
    # "Not approved for children" leaves open whether it was approved.
    limiting = [phrase for phrase in extras if not is_comment(phrase)]
    by_degree = said.verb.adverbs - claim.verb.adverbs - v.EMPTY_ADVERBS - {"never", "longer"}
    if fit.narrower or by_degree or any(p.link not in (WHEN, "by") for p in limiting):
        return None
    if not claim.verb.negated:
        return Stance(False, firm=not limiting)
    dated = any(p.link == "by" or isinstance(p.head[-1].value, Date) for p in limiting)
    loosened = [token.low for token in fit.agreeing] != _value_texts(claim)
    return None if dated or loosened else Stance(True)


def _value_texts(claim: Statement) -> list[str]:
    phrases = claim.subjects[0] + claim.phrases + claim.fronted
    return [t.low for p in phrases for part in p.parts for t in reversed(part) if t.value]


def _clash(fit: PhraseFit, extras: list[Phrase], measured: bool) -> Stance | None:
    other_time = any(isinstance(token.value, Date) for token in fit.clashing)
    if fit.narrower or (other_time and measured):
        return None  # last year's figure does not correct this year's
    return Stance(False, fit.clashing[0].text, firm=not extras and not other_time)


def _is_about_some(claim: Statement) -> bool:
    """Whether any case of the subject will do: "rain delayed the match", "books that sold"."""
    (subject, *more), verb, target = claim.subjects[0], claim.verb, claim.object
    if verb.negated or subject.has_quantity or (subject.is_name and len(subject.tokens) > 1):
        return False
    if more:
        return more[-1].link == "that"
    deed = verb.tense == "past" and verb.stem not in _LEVELS and subject.article in ("", "a")
    return deed and target is not None and not target.has_quantity


def _fit_subject(wanted: Subject, given: Subject, some: bool) -> PhraseFit | None:
    """Exactly: "core inflation" is not inflation, nor "the sister ship" the ship."""
    if len(given) < len(wanted):
        return None
    fit = PhraseFit()
    for mine, theirs in zip(wanted, given, strict=False):
        part = fit_phrase(mine, theirs, exact=not some) if _same_link(mine, theirs) else None
        if part is None:
            return None
        fit.absorb(part)
    if fit.clashing and not (wanted[0].has_quantity and len(wanted) == 1):
        return None
    for extra in given[len(wanted) :]:
        located = extra.link in _PLACE_LINKS and extra.is_name and given[0].article == "the"
        if some and extra.is_name and extra.link in ("in", "at", "from"):  # "police in Antwerp"
            fit.narrower = True
        elif not located or not any(part and part[-1].capital for part in given[0].parts):
            return None
    return fit


def _same_link(mine: Phrase, theirs: Phrase) -> bool:
    both_places = mine.link in _PLACE_LINKS and theirs.link in _PLACE_LINKS
    return mine.link == theirs.link or (both_places and mine.is_name)


def _fit_phrases(claim: Statement, said: Statement, fit: PhraseFit) -> list[Phrase] | None:
    """Finds a place in the source for each phrase of the claim. Returns the source's others."""
    given = said.phrases + said.fronted
    used: dict[int, Phrase] = {}
    previous = -1
    for wanted in claim.phrases + claim.fronted:
        best: tuple[int, PhraseFit] | None = None
        for place, phrase in enumerate(given):
            ordered = claim.verb.stem in v.ONCE and _in_order(wanted, phrase)
            alike = {wanted.link, phrase.link} <= _SAME_LINKS.get(claim.verb.stem, set())
            linked = _same_link(wanted, phrase) or (alike and phrase.is_name and not place)
            if place in used or not (ordered or linked):
                continue
            if not _reachable(wanted, said, place, used, previous):
                continue
            identifies = claim.verb.stem == "be" and not wanted.link and wanted.article == "the"
            if identifies and phrase.article == "a":
                continue
            found = ordered or fit_phrase(
                wanted, phrase, exact=identifies or claim.verb.stem in v.SWEEPING
            )
            if found and (best is None or (best[1].clashing and not found.clashing)):
                best = place, found
        if best is None:
            return None
        previous = best[0]
        used[previous] = wanted
        fit.absorb(best[1])
    return [phrase for place, phrase in enumerate(given) if place not in used]


def _in_order(wanted: Phrase, given: Phrase) -> PhraseFit | None:
    """Sets "before 1980" or "after 1980" against a date in another year."""
    if wanted.link not in ("before", "after") or given.link != WHEN or len(wanted.tokens) != 1:
        return None
    limit, date = wanted.head[0].value, given.head[-1].value
    if not isinstance(limit, Date) or not isinstance(date, Date) or limit.years + date.years > 2:
        return None
    limit_year, year = limit.readings[0][0], date.readings[0][0]
    if not limit_year or not year or limit_year == year:
        return None
    holds = (year < limit_year) == (wanted.link == "before")
    return PhraseFit(agreeing=given.head[-1:]) if holds else PhraseFit(clashing=given.head[-1:])


def _reachable(
    wanted: Phrase, said: Statement, place: int, used: dict[int, Phrase], previous: int
) -> bool:
    """Whether the source's phrase belongs to the verb, not to something the claim leaves out."""
    if place >= len(said.phrases):
        opening = said.fronted[: place - len(said.phrases)]
        return not any(map(is_barrier, opening))
    placed = False
    for before, skipped in enumerate(said.phrases[:place]):
        if before in used:
            continue
        if placed and skipped.link in ("with", "for", "by") and not skipped.is_name:
            return False  # "written in C, with a library in Rust"
        placed |= skipped.link == wanted.link and wanted.link in _PLACE_LINKS
        repeats = skipped.link == wanted.link and wanted.link not in _PLACE_LINKS
        if is_barrier(skipped) or (repeats and wanted.link != WHEN):
            return False
    in_order = wanted.link not in ("", "than", "of") or place > previous
    return in_order or (not wanted.link and wanted.has_quantity)


def has_one_holder(role: Phrase) -> bool:
    sole = bool(role.head) and role.head[-1].low in v.UNIQUE_ROLES and len(role.parts) > 1
    return role.article == "the" and sole


def _other_holder(claim: Statement, said: Statement) -> Stance | None:
    """The capital is Canberra, so it is not Sydney."""
    if claim.verb.stem != "be" or len(claim.phrases) != 1 or len(said.phrases) != 1:
        return None
    if claim.verb.tense != "present" or said.joint or not said.verb.adverbs <= v.SAFE_ADVERBS:
        return None
    for subject in said.subjects:
        pairs = [(claim.subjects[0][0], subject[0]), (claim.phrases[0], said.phrases[0])]
        for (my_role, their_role), (my_name, their_name) in (pairs, pairs[::-1]):
            fit = has_one_holder(my_role) and fit_phrase(my_role, their_role, exact=True)
            if fit and not fit.clashing and my_name.is_name and their_name.is_name:
                shared = {t.key for t in my_name.tokens} & {t.key for t in their_name.tokens}
                if not shared and not said.fronted and not their_name.link:
                    return Stance(False, " ".join(t.text for t in their_name.tokens), firm=False)
    return None

"""Whether a source's noun phrase names what the claim's does."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from satisfice.claims.matching import vocabulary as v
from satisfice.claims.matching.inflection import is_plural
from satisfice.claims.matching.kinds import BROADER
from satisfice.claims.matching.names import (
    description_of,
    has_birth_date,
    is_short_for,
    other_name,
    same_name,
)
from satisfice.claims.matching.phrases import ADJECTIVE, Phrase
from satisfice.claims.matching.quantities import Quantity
from satisfice.claims.matching.tokens import ADVERB, Token, same_word, values_agree
from satisfice.claims.matching.units import COUNT, RANK

_FILLERS = v.words("total overall current")
_LEAGUES = v.words("league association conference")
_KIN = v.words("brother sister son daughter")
_BILLED = v.words("singer vocalist guitarist protagonist antagonist villain")
# The elder sister of Lee is the sister of Lee, and the lead singer of a band is its singer.
_STANDING = v.words("older elder younger eldest oldest youngest only lead main primary titular")
_GOES_WITHOUT_SAYING = dict.fromkeys(("character", "superhero", "supervillain"), "fictional")


@dataclass(slots=True)
class PhraseFit:
    """How two phrases fit: the source's values that agree or clash, and whether it says more."""

    agreeing: list[Token] = field(default_factory=list)
    clashing: list[Token] = field(default_factory=list)
    narrower: bool = False

    def absorb(self, other: PhraseFit) -> None:
        self.agreeing += other.agreeing
        self.clashing += other.clashing
        self.narrower |= other.narrower


def is_ranked(phrase: Phrase) -> bool:
    return any(_ranks(token) for part in phrase.parts for token in part)


def _ranks(token: Token) -> bool:
    if isinstance(token.value, Quantity):
        return token.value.unit == RANK
    superlative = len(token.low) > 5 and token.low.endswith("est") and not token.capital
    return token.low in v.RANKING_WORDS or (superlative and token.low not in v.NOT_SUPERLATIVES)


def fit_phrase(wanted: Phrase, given: Phrase, exact: bool) -> PhraseFit | None:
    """With `exact`, the source may add nothing that would narrow the phrase."""
    fit = _fit_as_common(wanted, given, exact)
    return _fit_as_described(wanted, given, exact) if fit is None and given.is_name else fit


def _fit_as_common(wanted: Phrase, given: Phrase, exact: bool) -> PhraseFit | None:
    """Also by a broader noun: whoever wrote a novel wrote a book."""
    broader = wanted.noun in BROADER.get(given.noun, ()) and given.noun not in ("series", "show")
    some = (
        wanted.article == "a" or (not wanted.article and is_plural(wanted.head[-1].low))
        if broader
        else False
    )
    if not some or exact or given.is_name or is_ranked(wanted) or wanted.has_quantity:
        return _fit_as_worded(wanted, given, exact)
    head = [*given.head[:-1], wanted.head[-1]]
    fit = _fit_as_worded(wanted, replace(given, parts=[head, *given.parts[1:]]), exact)
    return fit and replace(fit, narrower=True)


def _fit_as_described(wanted: Phrase, given: Phrase, exact: bool) -> PhraseFit | None:
    """Where Tides is a 1998 film, it fits both "a film" and "the film Tides"."""
    own = description_of(given.head)
    aside = given.head[-1].aside or []
    if own and len(aside) == 1 and aside[0].value:  # "the film Tides (1998)" is a 1998 film
        own = aside + own
    kinds = [*given.kinds, Phrase("", "a", [own])] if own else given.kinds
    if len(given.head) > 1 and given.noun in v.THINGS:
        kinds = [*kinds, Phrase("", "a", [given.head[-1:]])]  # Yale University is a university
    alias = other_name(given.head) if len(given.parts) == 1 else []
    # "Rex Vane's album Tides" and "the Bears of the National League" need no owner.
    if given.parts[1:] and (own or any(t.key in _LEAGUES for t in given.parts[1][-1:])):
        alias = given.head if not given.owner_article or not own else []
    if alias and (fit := _fit_as_worded(wanted, Phrase("", "", [alias]), exact)):
        return fit
    junior = given.head[-1].low in ("jr", "sr", "ii", "iii", "iv")
    if has_birth_date(given.head) and wanted.is_name and not junior and not wanted.parts[1:]:
        # A full name may end in a second surname: Marta Ruiz Ortega.
        shorter = (given.head[:end] for end in range(len(given.head) - 1, 1, -1))
        if any(_opens_and_ends(wanted.head, name) for name in shorter):
            return PhraseFit()
    if not kinds:
        return None
    if wanted.is_name and (described := description_of(wanted.head)):
        name = Phrase("", "", [wanted.head[len(described) :], *wanted.parts[1:]])
        fit = _fit_as_worded(name, given, exact)
        wanted = Phrase("", "a", [described])
    else:
        fit = PhraseFit(narrower=True) if wanted.article == "a" and not exact else None
    fits = (_fit_as_common(wanted, kind, exact=False) for kind in kinds)
    return fit if fit and any(found and not found.clashing for found in fits) else None


def _opens_and_ends(short: list[Token], name: list[Token]) -> bool:
    return len(short) == 2 and same_word(short[0], name[0]) and same_word(short[1], name[-1])


def _fit_as_worded(wanted: Phrase, given: Phrase, exact: bool) -> PhraseFit | None:
    mine, theirs = [_core(part) for part in wanted.parts], [_core(part) for part in given.parts]
    if not mine[0] or not theirs[0]:
        return PhraseFit() if mine == theirs else None
    if [token.low for token in wanted.tokens] in (["someone"], ["somebody"]):
        return PhraseFit(narrower=True) if given.is_name else None
    if wanted.article == "a" and not wanted.is_name and given.is_name and len(theirs) == 1:
        theirs = [description_of(given.head) or theirs[0]]  # "a singer" is "singer Rex Vane"
    exact = exact or wanted.has_quantity or is_ranked(wanted)
    if given.article == ADJECTIVE and wanted.article and not wanted.is_name:
        return None
    if (wanted.article in v.POSSESSIVES) and wanted.article != given.article:
        return None
    fit = PhraseFit()
    if _is_numbered_title(theirs) and not is_ranked(wanted):
        theirs[0], fit.narrower = theirs[0][1:], True
    if len(mine) != len(theirs):
        if _named_owners(mine) and _named_owners(theirs):
            flat = [
                [token for part in reversed(parts) for token in part] for parts in (mine, theirs)
            ]
            if len(flat[0]) == len(flat[1]) and _fit_words(flat[0], flat[1], True, fit):
                return fit  # "Acme revenue" is "the revenue of Acme"
        named = wanted.is_name and not (wanted.article == "a" and wanted.noun in v.TITLES)
        owned = wanted.article == "the" and (
            len(mine) > 1 or given.owner_article or (theirs[-1][-1:] and theirs[-1][-1].capital)
        )
        if len(mine) > len(theirs) or exact or named or owned:
            return None
        fit = PhraseFit(narrower=True)
    for place, (my_part, their_part) in enumerate(zip(mine, theirs, strict=False)):
        several = wanted.article == "a" and bool(my_part) and is_plural(my_part[-1].text)
        definite = len(mine) > 1 and (wanted.article == "the" or (place > 0 and not several))
        if not _fit_words(my_part, their_part, exact or definite, fit):
            return None
    return fit


def _is_numbered_title(parts: list[list[Token]]) -> bool:
    """The 39th Governor of Ohio was the Governor of Ohio."""
    first, last = parts[0][0], parts[0][-1]
    counted = first.value is not None and _ranks(first) and first.low[0].isdigit()
    return counted and len(parts) > 1 and (last.low in v.TITLES or last.low in v.UNIQUE_ROLES)


def _named_owners(parts: list[list[Token]]) -> bool:
    return all(part and part[0].capital for part in parts[1:])


def _core(part: list[Token]) -> list[Token]:
    if len(part) < 2:
        return part
    if part[-1].low in v.COMPANY_FORMS and part[-1].capital:
        part = part[:-1]
    implied = _GOES_WITHOUT_SAYING.get(part[-1].key)
    kept = [token for token in part[:-1] if token.low not in _FILLERS and token.low != implied]
    return kept + part[-1:]


def _fit_words(mine: list[Token], theirs: list[Token], exact: bool, fit: PhraseFit) -> bool:
    """Aligns from the head leftwards. The source's other words must be safe to leave out."""
    if not mine or len(mine) > len(theirs):
        return not mine and not theirs
    place = len(theirs)
    inner: list[Token] = []
    for index in range(len(mine) - 1, -1, -1):
        while True:
            place -= 1
            if place < 0:
                return False
            if _fit_token(mine, index, theirs[place], fit):
                break
            if index == 0 < len(mine) - 1 and is_short_for(mine[0], theirs[place:]):
                break
            if index == len(mine) - 1:
                return False
            inner.append(theirs[place])
    outer = theirs[:place]
    if mine[-1].key in _KIN or mine[-1].key in _BILLED:
        outer = [token for token in outer if token.low not in _STANDING]
    if len(outer) == 1 and outer[0].value and is_plural(mine[-1].low) and not (exact or inner):
        fit.narrower = True
        return _may_be_left_out(outer[0])  # "eight Academy Awards"
    if not inner and not outer:
        return True
    if theirs[place].capital and (theirs[-1].capital or theirs[-1].value) and not _is_role(mine):
        return same_name(theirs[place:], inner, outer)
    fit.narrower = True
    return not exact and all(map(_may_be_left_out, inner + outer))


def _is_role(mine: list[Token]) -> bool:
    """As "a senator" is of "a United States Senator", and "an award" of "an Academy Award"."""
    noun = mine[-1].key
    return not any(token.capital for token in mine) and (v.is_person(noun) or noun in v.AWARDS)


def _fit_token(mine: list[Token], index: int, theirs: Token, fit: PhraseFit) -> bool:
    wanted = mine[index]
    if wanted.value is None or theirs.value is None:
        debut = (wanted.low, theirs.low) == ("first", "debut") and index < len(mine) - 1
        return debut or same_word(wanted, theirs)
    agreement = values_agree(wanted, theirs)
    if agreement:
        fit.agreeing.append(theirs)
    elif agreement is None or (index > 0 and mine[index - 1].capital):
        return False  # Apollo 12 is another thing than Apollo 11, not a correction
    else:
        fit.clashing.append(theirs)
    return True


def _may_be_left_out(token: Token) -> bool:
    if isinstance(token.value, Quantity):
        return token.value.amount > 0 and (token.value.unit == COUNT or token.value.bound == "=")
    if token.tag == ADVERB:
        return token.low in v.SAFE_ADVERBS
    return token.low not in v.PRIVATIVES and token.low not in ("free", "like", "style", "nominated")

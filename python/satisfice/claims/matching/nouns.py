"""Whether a source's noun phrase names what the claim's does."""

from __future__ import annotations

from dataclasses import dataclass, field

from satisfice.claims.matching import vocabulary as v
from satisfice.claims.matching.names import description_of, is_short_for, same_name
from satisfice.claims.matching.phrases import ADJECTIVE, Phrase
from satisfice.claims.matching.quantities import Quantity
from satisfice.claims.matching.tokens import ADVERB, Token, same_word, values_agree
from satisfice.claims.matching.units import COUNT, RANK

_FILLERS = v.words("total overall current")
_MADE_UP = v.words("character superhero supervillain")


@dataclass(slots=True)
class Fit:
    """How two phrases fit: the source's values that agree or clash, and whether it says more."""

    agreeing: list[Token] = field(default_factory=list)
    clashing: list[Token] = field(default_factory=list)
    narrower: bool = False

    def absorb(self, other: Fit) -> None:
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


def fit_phrase(wanted: Phrase, given: Phrase, exact: bool) -> Fit | None:
    """With `exact`, the source may add nothing that would narrow the phrase."""
    mine, theirs = [_core(part) for part in wanted.parts], [_core(part) for part in given.parts]
    if not mine[0] or not theirs[0]:
        return Fit() if mine == theirs else None
    if [token.low for token in wanted.tokens] in (["someone"], ["somebody"]):
        return Fit(narrower=True) if given.is_name else None
    if wanted.article == "a" and not wanted.is_name and given.is_name and len(theirs) == 1:
        theirs = [description_of(given.head) or theirs[0]]  # "a singer" is "singer Rex Vane"
    exact = exact or wanted.has_quantity or is_ranked(wanted)
    if given.article == ADJECTIVE and wanted.article and not wanted.is_name:
        return None
    if (wanted.article in v.POSSESSIVES) and wanted.article != given.article:
        return None
    fit = Fit()
    if len(mine) != len(theirs):
        if _named_owners(mine) and _named_owners(theirs):
            flat = [
                [token for part in reversed(parts) for token in part] for parts in (mine, theirs)
            ]
            if len(flat[0]) == len(flat[1]) and _fit_words(flat[0], flat[1], True, fit):
                return fit  # "Acme revenue" is "the revenue of Acme"
        if len(mine) > len(theirs) or exact or wanted.is_name or wanted.article == "the":
            return None
        fit = Fit(narrower=True)
    for place, (my_part, their_part) in enumerate(zip(mine, theirs, strict=False)):
        definite = len(mine) > 1 and (place > 0 or wanted.article == "the")
        if not _fit_words(my_part, their_part, exact or definite, fit):
            return None
    return fit


def _named_owners(parts: list[list[Token]]) -> bool:
    return all(part and part[0].capital for part in parts[1:])


def _core(part: list[Token]) -> list[Token]:
    if len(part) < 2:
        return part
    if part[-1].low in v.COMPANY_FORMS and part[-1].capital:
        part = part[:-1]
    fillers = _FILLERS | {"fictional"} if part[-1].key in _MADE_UP else _FILLERS
    return [token for token in part[:-1] if token.low not in fillers] + part[-1:]


def _fit_words(mine: list[Token], theirs: list[Token], exact: bool, fit: Fit) -> bool:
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
    if not inner and not outer:
        return True
    if theirs[place].capital and (theirs[-1].capital or theirs[-1].value):
        return same_name(theirs[place:], inner, outer)
    fit.narrower = True
    return not exact and all(map(_may_be_left_out, inner + outer))


def _fit_token(mine: list[Token], index: int, theirs: Token, fit: Fit) -> bool:
    wanted = mine[index]
    if wanted.value is None or theirs.value is None:
        return same_word(wanted, theirs)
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

"""A model cannot compare numbers or dates, so the rules do that for it."""

from __future__ import annotations

from dataclasses import replace
from itertools import pairwise

from satisfice.claims.matching.dates import Date
from satisfice.claims.matching.quantities import Quantity, quantities_agree
from satisfice.claims.matching.tokens import Token, values_agree
from satisfice.claims.matching.units import COUNT, RANK

# A text can show so many things by listing them.
_COUNTABLE = 6


def unmatched_figures(claim: list[Token], passage: list[Token]) -> list[Token]:
    """The claim's numbers and dates that the passage does not bear out."""
    stated, unmatched = _figures(passage), []
    for before, token in _figures(claim):
        if token.low == "one":
            continue
        in_name = _is_in_name(before, token)  # Apollo 11 is set against Apollo 12 only
        answers = {
            _agrees(before.low, token, other)
            for lead, other in stated
            if not in_name or lead.key == before.key or other.low == token.low
        }
        may_be_unsaid = _is_countable(token) or in_name
        if True not in answers and (False in answers or not may_be_unsaid):
            unmatched.append(token)
    return unmatched


def is_of_another_time(claim: list[Token], passage: list[Token]) -> bool:
    """Whether both the amount and the date differ: last year's figure is not this year's."""
    kinds = {type(token.value) for token in unmatched_figures(claim, passage)}
    return kinds == {Date, Quantity} and any(isinstance(token.value, Date) for token in passage)


def stated_figure(claim: list[Token], passage: list[Token], agreeing: bool) -> str:
    """The passage's first number or date that agrees with one of the claim's, or that does not."""
    mine = [token for token in claim if token.value]
    for token in (token for token in passage if token.value):
        answers = {values_agree(claimed, token) for claimed in mine}
        if agreeing in answers and (agreeing or True not in answers):
            return token.text
    return ""


def _figures(tokens: list[Token]) -> list[tuple[Token, Token]]:
    """Each number or date, with the word before it."""
    return [pair for pair in pairwise(tokens[:1] + tokens) if pair[1].value]


def _is_in_name(before: Token, token: Token) -> bool:
    return before.capital and token.low.isdecimal() and len(token.low) < 3


def _is_countable(token: Token) -> bool:
    value = token.value
    if not isinstance(value, Quantity) or value.unit not in (COUNT, RANK):
        return False
    return value.amount in range(1, _COUNTABLE + 1)


def _agrees(link: str, claimed: Token, stated: Token) -> bool | None:
    mine, theirs = claimed.value, stated.value
    if link in ("before", "after") and isinstance(mine, Date) and isinstance(theirs, Date):
        for wanted, given in zip(mine.readings[0], theirs.readings[0], strict=True):
            if wanted and given and wanted != given:
                return (given < wanted) == (link == "before")
    if link == "than" and isinstance(mine, Quantity) and isinstance(theirs, Quantity):
        theirs = replace(theirs, bound="=")  # the rules do not read "larger than"; the model does
        return quantities_agree(mine, theirs)
    return values_agree(claimed, stated)

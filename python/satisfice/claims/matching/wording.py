"""Matches a claim word for word: in any language, and where the grammar rules lose their way."""

from __future__ import annotations

from satisfice.claims.matching import vocabulary as v
from satisfice.claims.matching.comparison import Stance
from satisfice.claims.matching.dates import Date
from satisfice.claims.matching.doubt import FOREIGN_NEGATORS
from satisfice.claims.matching.inflection import verb_stem
from satisfice.claims.matching.statements import VAGUE_SPEAKERS
from satisfice.claims.matching.tokens import (
    COMMA,
    NEG,
    PREP,
    PUNCTUATION,
    STOP,
    Token,
    same_word,
    values_agree,
)

# Before a match these make it part of a larger phrase: "der Bruder von Anna gewann".
_BINDS_LEFT = v.PRIVATIVES | v.PREPOSITIONS | v.words("von de du di del van af av 's 的 の 前 副")
# The last characters of Chinese words that lead into a clause: "said", "shows", "today".
_LEADS_IN = frozenset("说說示称稱出实實认認明现現道布在今年日而且但")


def content_places(tokens: list[Token]) -> list[int]:
    """The places of the tokens that wording is compared on."""
    return [
        place
        for place, token in enumerate(tokens)
        if token.tag not in PUNCTUATION and token.low != "the"
    ]


def match_wording(
    claim: list[Token], tokens: list[Token], places: list[int], english: bool
) -> tuple[Stance, int, int] | None:
    """The first run of the claim's words that bears on it, with its first and last place.

    The run may hold other values, or one negation more. `claim` holds content tokens only.
    """
    first = claim[0]
    for start in range(len(places) - len(claim) + 1):
        token = tokens[places[start]]
        if token.key != first.key and not (token.value and first.value):
            continue
        if (found := _run(claim, tokens, places, start)) is None:
            continue
        stance, end = found
        stands = _stands_alone if english else _stands_unchallenged
        if stands(tokens, places[start], places[end]):
            return stance, places[start], places[end]
    return None


def _run(
    claim: list[Token], tokens: list[Token], places: list[int], place: int
) -> tuple[Stance, int] | None:
    negated = False
    agreeing: list[Token] = []
    clashing: list[Token] = []
    for index, wanted in enumerate(claim):
        while index and place < len(places) and _added_negator(wanted, tokens[places[place]]):
            negated, place = True, place + 1
        if place == len(places):
            return None
        token = tokens[places[place]]
        between = tokens[places[place - 1] + 1 : places[place]] if index else []
        if any(mark.tag in (STOP, COMMA) for mark in between) and wanted.aside is None:
            return None
        if wanted.value and token.value:
            agreement = values_agree(wanted, token)
            labels = 0 < index < len(claim) - 1 and claim[index - 1].capital and index < 3
            if agreement is None or (labels and not agreement):
                return None
            (agreeing if agreement else clashing).append(token)
        elif wanted.low != token.low and not (same_word(wanted, token) and not token.low.isascii()):
            return None
        place += 1
    if not clashing:
        return Stance(not negated, agreeing[0].text if agreeing and not negated else ""), place - 1
    dated = isinstance(clashing[0].value, Date) or _is_year(clashing[0])
    if negated or len(clashing) > 1 or (dated and agreeing) or _is_negated(claim):
        return None
    return Stance(False, clashing[0].text, firm=not dated), place - 1


def _is_year(token: Token) -> bool:
    return len(token.low) == 4 and "1800" <= token.low <= "2100"


def _is_negator(token: Token) -> bool:
    return token.tag == NEG or token.low in FOREIGN_NEGATORS


def _is_negated(tokens: list[Token]) -> bool:
    return any(map(_is_negator, tokens))


def _added_negator(wanted: Token, token: Token) -> bool:
    return _is_negator(token) and wanted.low != token.low


def _is_han(token: Token) -> bool:
    return "\u3400" <= token.low <= "\u9fff"


def _stands_unchallenged(tokens: list[Token], first: int, last: int) -> bool:
    before = tokens[first - 1] if first else None
    if before and (before.low in _BINDS_LEFT or (before.capital and tokens[first].capital)):
        return False
    if any(token.low in VAGUE_SPEAKERS for token in tokens[max(0, first - 3) : max(0, first - 1)]):
        return False
    if before and _is_han(before) and _is_han(tokens[first]) and before.low not in _LEADS_IN:
        return False  # 京都 stands inside 东京都
    return not _is_negated(tokens[:first]) and not _is_negated(tokens[last + 1 :])


def _stands_alone(tokens: list[Token], first: int, last: int) -> bool:
    """Whether the run is a whole clause, with at most a source named before or after it."""
    before = [token for token in tokens[:first] if token.low != "the"]
    after = [token for token in tokens[last + 1 :] if token.tag not in PUNCTUATION]
    if _is_negated(before + after) or any(t.low in v.MODALS for t in before):
        return False
    if any(verb_stem(t.low) in v.ATTITUDES or t.low in VAGUE_SPEAKERS for t in before + after):
        return False
    if before and before[-1].low == "that":
        before.pop()
        opened = bool(before) and verb_stem(before[-1].low) in v.REPORTING
    else:
        opened = not before or before[-1].tag in (COMMA, STOP) or _reports(before[-1])
    if after and tokens[last + 1].tag not in (COMMA, STOP):
        return opened and after[0].tag == PREP and after[0].low in ("in", "on", "after", "at")
    return opened


def _reports(token: Token) -> bool:
    return verb_stem(token.low) in v.REPORTING

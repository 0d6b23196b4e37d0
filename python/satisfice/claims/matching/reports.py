"""Finds what a sentence reports as fact, however long the words that name the speaker."""

from __future__ import annotations

from satisfice.claims.matching import vocabulary as v
from satisfice.claims.matching.inflection import is_past, verb_stem
from satisfice.claims.matching.statements import VAGUE_SPEAKERS
from satisfice.claims.matching.tokens import (
    ADVERB,
    ARTICLE,
    MODAL,
    NEG,
    OR,
    OWNER,
    PREP,
    WORD,
    Token,
)

# These are seldom nouns. "Reports that" and "the find" are left to the parser.
_VERBS = v.stems(
    "say confirm show conclude reveal prove demonstrate indicate determine verify announce agree"
)
_WHEN_PAST = v.stems("find report state note establish")
_UNSOUND = VAGUE_SPEAKERS | v.PRIVATIVES | v.words("let when until before than without")


def reported_clause(tokens: list[Token]) -> tuple[int, bool] | None:
    """Where the clause after "... confirmed that" starts, and whether that verb is past."""
    for place, token in enumerate(tokens[:-3]):
        if _is_unsound(token):
            return None
        stem, past = verb_stem(token.low), is_past(token.low)
        reports = stem in _VERBS or (past and stem in _WHEN_PAST)
        if not place or not reports or token.low.endswith("ing"):
            continue
        before, after = tokens[place - 1], tokens[place + 1]
        if before.tag == MODAL and stem != "confirm":
            return None
        if before.tag in (PREP, ARTICLE, OWNER) or before.low in v.BE:
            return None
        if after.low == "that":
            return place + 2, past
        opens = after.low == "the" or after.capital or (stem == "say" and after.tag == WORD)
        return (place + 1, past) if opens else None
    return None


def _is_unsound(token: Token) -> bool:
    if token.tag == ADVERB:
        return token.low not in v.SAFE_ADVERBS
    if (
        token.tag in (NEG, OR)
        or (token.tag == MODAL and token.low != "can")
        or token.low in _UNSOUND
    ):
        return True
    stem = verb_stem(token.low)
    return stem in v.ATTITUDES or stem in v.DENYING

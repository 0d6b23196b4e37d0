"""Clears from a sentence what would only mislead the grammar rules."""

from __future__ import annotations

from satisfice.claims.matching import vocabulary as v
from satisfice.claims.matching.tokens import (
    ADVERB,
    ARTICLE,
    CLOSE,
    COMMA,
    OPEN,
    PUNCTUATION,
    WORD,
    Token,
    word,
)

_AFTER_NAMES = v.words("Jr Sr OBE CBE MBE KBE DBE FRS PhD")
_GOT_DONE = v.words("married divorced elected nominated released arrested fired hired cancelled")
_IDIOMS = {
    ("such", "as"): "including",
    ("as", "well", "as"): "and",
    ("most", "notably"): "including",
}
_IDIOM_ENDS = frozenset(idiom[-1] for idiom in _IDIOMS)


def tidied(tokens: list[Token]) -> list[Token]:
    kept: list[Token] = []
    outside = _without_asides(tokens)
    for place, token in enumerate(outside):
        after = outside[place + 1 : place + 2]
        if _decorates_name(kept, token):
            if kept[-1].tag == COMMA:
                kept.pop()
            if token.low in ("jr", "sr"):
                kept.append(token)
            elif token.aside:
                kept[-1].aside = token.aside
        elif token.low in _GOT_DONE and kept and kept[-1].low == "got":
            kept[-1:] = [word("was"), token]
        elif not (_parts_adjectives(kept, token, after) or _adds_nothing(kept, token, after)):
            kept.append(token)
            if token.low in _IDIOM_ENDS:
                _replace_idiom(kept)
    return kept


def _without_asides(tokens: list[Token]) -> list[Token]:
    """The tokens outside brackets. What was inside hangs on the token before it."""
    outside: list[Token] = []
    aside: list[Token] = []
    depth = 0
    for token in tokens:
        if token.tag == OPEN:
            depth += 1
            if depth == 1 and outside:
                aside = outside[-1].aside = outside[-1].aside or []
        elif token.tag == CLOSE:
            depth = max(0, depth - 1)
        else:
            (aside if depth else outside).append(token)
    return outside


def _decorates_name(before: list[Token], token: Token) -> bool:
    """Whether it is ", Jr", an honour, or the name again in a script without capitals."""
    if token.text not in _AFTER_NAMES and not ("\u0590" <= token.low < "\u1d00"):
        return False
    return token.low.isalpha() and any(name.capital and name.text.isascii() for name in before[-2:])


def _parts_adjectives(before: list[Token], token: Token, after: list[Token]) -> bool:
    """Whether it is the comma of "a large, flightless bird"."""
    if token.tag != COMMA or len(before) < 2 or not after or after[0].tag not in (WORD, ADVERB):
        return False
    opens = before[-2].tag == ARTICLE or before[-2].low == "of"
    return opens and not (before[-1].capital or after[0].capital) and v.is_adjective(before[-1].low)


def _adds_nothing(before: list[Token], token: Token, after: list[Token]) -> bool:
    """As in "for both her roles and her songs", or a closing "very well" or "as well"."""
    if token.low == "both":
        return bool(before and after) and not token.capital and after[0].low != "of"
    closes = token.low == "well" and (not after or after[0].tag in PUNCTUATION)
    if (
        closes
        and len(before) > 3
        and before[-1].low in ("very", "as")
        and before[-2].low not in v.BE
    ):
        before.pop()
        return True
    return False


def _replace_idiom(tokens: list[Token]) -> None:
    lows = tuple(token.low for token in tokens[-5:])
    for idiom, plain in _IDIOMS.items():
        if lows[-len(idiom) :] == idiom:
            tokens[-len(idiom) :] = [word(plain)]
            return
    if lows[-1] == "as" and "such" in lows:  # "such films as"
        del tokens[lows.index("such") - len(lows)]
        tokens[-1] = word("including")

"""The names in a claim, and whether a passage speaks of others like them."""

from __future__ import annotations

import re
from itertools import groupby

from satisfice.claims.matching.inflection import is_plural
from satisfice.claims.matching.names import name_lexicon
from satisfice.claims.matching.tokens import WORD, Token

Name = list[Token]

_COMMON_WORD = re.compile(r".{3}(?:ing|ion|ment|ity|ness|[ae]nce|ure|age|ery|ship|al|ed|[ai]ble)$")


def names_in(tokens: list[Token]) -> list[Name]:
    """Each run of capitalised words, but for a first word that looks like a common one."""
    runs = [list(run) for named, run in groupby(tokens, _is_capitalised) if named]
    if runs and runs[0] == tokens[:1]:
        first = tokens[0]
        if first.tag != WORD or is_plural(first.low) or _COMMON_WORD.search(first.low):
            return runs[1:]
    return runs


def has_namesake(names: list[Name], passage: list[Token]) -> bool:
    """Whether the passage has only Henry VIII, say, where the claim has Henry VII."""
    stated = names_in(passage)
    for name in names:
        alike = [other for other in stated if {t.key for t in name} & {t.key for t in other}]
        if alike and not any(_is_within(name, it) or _is_within(it, name) for it in alike):
            return True
    return False


def _is_capitalised(token: Token) -> bool:
    return token.capital and not token.value


def _is_within(name: Name, other: Name) -> bool:
    return all(any(_is_same_word(mine, theirs) for theirs in other) for mine in name)


def _is_same_word(mine: Token, theirs: Token) -> bool:
    """Also Korea and Korean, J and John, or Bob and Robert."""
    short, full = sorted((mine.key, theirs.key), key=len)
    derived = len(short) > 4 and full.startswith(short[:-1])
    initial = len(short) == 1 and short not in "ivx" and full.startswith(short)
    if short == full or derived or initial:
        return True
    return len(full) - len(short) > 1 and full in name_lexicon().canonicals_of(short)

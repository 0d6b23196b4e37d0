"""When two spellings of a name stand for one person or thing."""

from __future__ import annotations

from functools import cache
from itertools import takewhile

from nicknames import NickNamer

from satisfice.claims.matching import vocabulary as v
from satisfice.claims.matching.dates import Date
from satisfice.claims.matching.inflection import is_plural
from satisfice.claims.matching.kinds import BROADER
from satisfice.claims.matching.tokens import PUNCTUATION, Token

# "Tim" is short for Timothy, but "Eric" is not for Erica.
_LETTERS_DROPPED = 3


@cache
def name_lexicon() -> NickNamer:
    return NickNamer()


def is_given_name(token: Token) -> bool:
    if not token.capital or token.low in v.NAME_PREFIXES:
        return False
    return bool(name_lexicon().nicknames_of(token.low) or name_lexicon().canonicals_of(token.low))


def has_birth_date(name: list[Token]) -> bool:
    """Whether it is a full name as a biography gives it: "Timothy Roth (born 1961)"."""
    aside = name[-1].aside or ()
    return any(t.low == "born" or (isinstance(t.value, Date) and t.value.is_day) for t in aside)


def is_short_for(short: Token, name: list[Token]) -> bool:
    if len(name[0].low) - len(short.low) < _LETTERS_DROPPED or not has_birth_date(name):
        return False
    return name[0].low in name_lexicon().canonicals_of(short.low)


def other_name(head: list[Token]) -> list[Token]:
    """What brackets say that it is also called: "(ABC)", "(also known as The Watch)"."""
    aside = list(takewhile(lambda token: token.tag not in PUNCTUATION, head[-1].aside or ()))
    lows = [token.low for token in aside]
    if len(aside) == 1 and aside[0].text.isupper() and len(head) > 1:
        return aside if lows[0][0] == head[0].low[0] and lows[0][-1] == head[-1].low[0] else []
    for opening in (["also", "known", "as"], ["known", "as"], ["also", "called"], ["born"]):
        if lows[: len(opening)] == opening:
            name = [token for token in aside[len(opening) :] if token.low != "the"]
            return name if all(token.capital for token in name) else []
    return []


def description_of(head: list[Token]) -> list[Token]:
    """ "British singer", of "British singer Rex Vane"."""
    common = [place for place, token in enumerate(head) if not token.capital and not token.value]
    if not common and len(head) > 2 and head[-1].key not in v.THINGS:  # "Senator Ann Lee"
        roles = BROADER.get(head[0].low, ())
        return head[:1] if "person" in roles and "ruler" not in roles else []
    if not common or head[common[-1]].hyphenated:
        return []
    noun = head[common[-1]].key
    return (
        head[: common[-1] + 1] if v.is_person(noun) or noun in v.THINGS or noun in v.GENRES else []
    )


def same_name(name: list[Token], inner: list[Token], outer: list[Token]) -> bool:
    """Allows a person's middle and first names, and a title or a description before any name.

    Air France is not France, so a word is left out only where the name is known to be a person's.
    """
    could_be_person = name[-1].key not in v.KINDS_OF_THING
    if inner:
        person = has_birth_date(name) or is_given_name(name[0]) or len(inner[0].low) == 1
        if not (could_be_person and person and all(token.capital for token in inner)):
            return False
    if not outer:
        return True
    nearest = outer[-1]
    if any(token.low in v.NEGATORS for token in outer):
        return False
    if nearest.hyphenated:
        return nearest.low in ("based", "owned", "born", "run", "listed")
    if nearest.low == "rival" and not nearest.capital:
        return True
    if nearest.low in v.NAME_PREFIXES or nearest.low in v.PRIVATIVES or nearest.value:
        return False
    if nearest.low in v.TITLES or description_of([nearest]) or nearest.low.endswith("maker"):
        return True
    if not nearest.capital:  # "critics mutter Acme" describes nothing
        return not any(is_plural(token.low) for token in outer)
    if len(name) > 1 and has_birth_date(name):
        return True
    if len(name) > 1:
        return could_be_person and v.is_person(nearest.low) and len(nearest.low) > 5
    return could_be_person and (has_birth_date(name) or any(map(is_given_name, outer[-2:])))

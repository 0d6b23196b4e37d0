"""Matches a description by its words, whatever their order and grammar.

"A film in the action genre", "a Los Angeles band" and "a singer of the blues" are all covered by
what a source says that the subject is, though it says so in another shape.
"""

from __future__ import annotations

from itertools import groupby, takewhile

from satisfice.claims.matching import vocabulary as v
from satisfice.claims.matching.kinds import BROADER, HOMELANDS
from satisfice.claims.matching.nouns import is_ranked
from satisfice.claims.matching.phrases import Phrase
from satisfice.claims.matching.statements import Statement
from satisfice.claims.matching.tokens import WORD, Token

# These only name a heading: "in the action genre".
HEADINGS = v.words("genre style category field")
_LINKS = v.words("in on of")


def covers_description(claim: Statement, said: Statement) -> bool:
    """Whether the source's description holds every word of the claim's. Subjects are not seen."""
    if not (claim.describes and said.describes) or claim.fronted:
        return False
    (wanted, *details), (kind, *rest) = claim.phrases, said.phrases
    if wanted.article != "a" or any(map(is_ranked, [*claim.phrases, kind])):
        return False
    if wanted.noun != kind.noun and wanted.noun not in BROADER.get(kind.noun, ()):
        return False
    if any(token.low in v.PRIVATIVES or token.low in v.BINDING for token in kind.tokens):
        return False
    # "A French teacher" is no teacher of French, nor "an American player" one in America.
    later = [token for part in wanted.parts[1:] for token in part]
    later += [token for phrase in details for token in phrase.tokens]
    if any(p.link not in _LINKS for p in details) or any(t.capital or t.tag != WORD for t in later):
        return False
    given = _words(kind.head[:-1])
    if kind.noun in v.THINGS:
        homes = takewhile(lambda phrase: phrase.link in ("in", "from") and phrase.is_name, rest[:1])
        given |= {name for home in homes for name in _names_for(home)}
        owners = [part[0] for part in kind.parts[1:2] if len(part) == 1]  # "a liver disease"
        given |= _words([token for token in owners if not token.capital])
    return (_words(wanted.head[:-1]) | _words(later)) - HEADINGS <= given


def _words(tokens: list[Token]) -> set[str]:
    """A run of capitals stays whole, since South Sudan is not Sudan."""
    found: set[str] = set()
    for named, run in groupby(tokens, key=lambda token: token.capital):
        keys = [token.key for token in run]
        found.update([" ".join(keys)] if named else keys)
    return found


def _names_for(home: Phrase) -> set[str]:
    if home.parts[1:] or not all(token.capital for token in home.head):
        return set()
    spelled = [token.text for token in home.head]
    return _words(home.head) | {people for people, lands in HOMELANDS.items() if spelled in lands}

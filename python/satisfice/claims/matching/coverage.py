"""Matches a description by its words, whatever their order and grammar.

"A film in the action genre", "a Los Angeles band" and "a character from Homeland" are all covered
by what a source says that the subject is, though it says so in another shape.
"""

from __future__ import annotations

from itertools import groupby

from satisfice.claims.matching import vocabulary as v
from satisfice.claims.matching.kinds import BROADER, HOMELANDS
from satisfice.claims.matching.nouns import fit_phrase, is_ranked
from satisfice.claims.matching.phrases import Phrase
from satisfice.claims.matching.statements import Statement
from satisfice.claims.matching.tokens import WORD, Token

# These only name a heading: "in the action genre".
HEADINGS = v.words("genre style category field")
# After these nouns, these prepositions tie a name to it in the same way.
_SAME_TIE = [
    (v.words(nouns), v.words(links))
    for nouns, links in (
        ("character superhero supervillain villain episode song single track", "of in on from"),
        ("album song single", "of by"),
        ("member musician professor host presenter", "of in for at with on"),
        ("series show sitcom", "on from"),
        (" ".join(v.PLACES), "of in within"),
    )
]


def covers_description(claim: Statement, said: Statement) -> bool:
    """Whether the source's description holds every word of the claim's. Subjects are not seen."""
    if not (claim.describes and said.describes) or claim.fronted:
        return False
    wanted, kind = claim.phrases[0], said.phrases[0]
    nouns = {kind.noun, *BROADER.get(kind.noun, ())}
    if wanted.article != "a" or wanted.noun not in nouns or any(map(is_ranked, claim.phrases)):
        return False
    unsafe = {token.low for token in kind.tokens} & (v.PRIVATIVES | v.BINDING)
    if unsafe - ({"fictional"} if "character" in nouns else set()):
        return False
    needed, ties = _words(wanted.head[:-1]), _details(said)[:1]
    for detail in _details(claim):
        if any(token.capital or token.tag != WORD for token in detail.tokens):
            if not any(_is_same_tie(detail, tie, nouns) for tie in ties):
                return False
        elif detail.link in ("of", "in", "on") and len(detail.parts) == 1:
            needed |= _words(detail.head)
        else:
            return False
    given = set() if is_ranked(kind) else _words(kind.head[:-1])
    if kind.noun in v.THINGS:
        given |= {name for tie in ties for name in _as_modifiers(tie, kind)}
    return needed - HEADINGS <= given


def _details(description: Statement) -> list[Phrase]:
    """What follows the noun, its owner first."""
    kind, *rest = description.phrases
    return [Phrase("of", "", kind.parts[1:]), *rest] if kind.parts[1:] else rest


def _is_same_tie(wanted: Phrase, given: Phrase, nouns: set[str]) -> bool:
    links = {wanted.link, given.link}
    if len(links) > 1 and not any(nouns & after and links <= alike for after, alike in _SAME_TIE):
        return False
    if wanted.link == "by" != given.link or not given.is_name:
        return False
    fit = fit_phrase(wanted, given, exact=False)
    return fit is not None and not fit.clashing


def _words(tokens: list[Token]) -> set[str]:
    """A run of capitals stays whole, since South Sudan is not Sudan."""
    found: set[str] = set()
    for named, run in groupby(tokens, key=lambda token: token.capital):
        keys = [token.key for token in run]
        found.update([" ".join(keys)] if named else keys)
    return found


def _as_modifiers(detail: Phrase, kind: Phrase) -> set[str]:
    """As in "a liver disease", "a Leeds band" and "an Indian state"."""
    if detail.parts[1:] or not detail.head:
        return set()
    if detail.link == "of" and len(detail.head) == 1 and not detail.is_name:
        return _words(detail.head)
    if detail.link not in ("in", "from", "by", "on") or not all(t.capital for t in detail.head):
        return set()
    spelled = [token.text for token in detail.head]
    peoples = {people for people, lands in HOMELANDS.items() if spelled in lands}
    return _words(detail.head) | (peoples if kind.noun in v.PLACES else set())

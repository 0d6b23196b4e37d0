"""A sentence, read once however many claims ask about it."""

from __future__ import annotations

import re
from dataclasses import replace
from functools import cached_property

from satisfice.claims.folding import fold
from satisfice.claims.matching.descriptions import is_work
from satisfice.claims.matching.doubt import FOREIGN_WORDS, doubts
from satisfice.claims.matching.parser import parse
from satisfice.claims.matching.reports import reported_clause
from satisfice.claims.matching.restatements import restatements
from satisfice.claims.matching.statements import UNASSERTED, Parse, Statement
from satisfice.claims.matching.tokens import Token, tokenize
from satisfice.claims.matching.vocabulary import words
from satisfice.claims.matching.wording import content_places

_ENGLISH = words("the is are were and that with has have had of from which it its by not")
_GENRE_WORDS = words("conspiracy satire satirical parody")
_SUBTITLED = re.compile(
    r"([A-Z]\w+(?: [A-Z]\w+){0,3}) ?: An?(?: [A-Z]\w+| of| the| in){1,6}(?= is an? (?:\S+ ){0,5}"
    r"(?:film|novel|book|painting|play)\b)"
)

_DEFINITION = re.compile(r".{1,200}? (?:is|was) an? .{1,300}?[^, ](?= (?:who|whose|about) )")
# After the definition, any of these may reach back over the whole sentence.
_QUALIFIERS = re.compile(
    r"[,;:—–]| - |--|\b(?:if|unless|provided|assuming|but|or|according)\b|(?<!who) (?:is|was) "
)


class Sentence:
    """A sentence's tokens, and the statements that it makes."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.folded = fold(text)
        self.tokens = tokenize(text)
        self._forms: dict[int, list[Statement]] = {}

    @cached_property
    def foreign(self) -> bool:
        """Whether it shows signs of another language, and more of them than of English."""
        plain = [token.low for token in self.tokens if not token.capital and token.value is None]
        signs = sum(low in FOREIGN_WORDS or (low.isalpha() and not low.isascii()) for low in plain)
        signs += sum(t.text.islower() and not (t.text.isascii() or t.value) for t in self.tokens)
        if signs <= 3 * sum(low in _ENGLISH for low in plain):
            return False
        # An English definition may open with a name in several other languages.
        lows = {token.text for token in self.tokens}
        return not (lows & {"is", "was"} and lows & {"a", "an", "the"})

    @cached_property
    def parsed(self) -> Parse:
        if self.foreign:
            return Parse([], plain=False)
        whole = parse(self._without_subtitle())
        lost = any(said.mood == UNASSERTED or not said.subjects for said in whole.statements)
        if lost and (clause := reported_clause(self.tokens)):
            start, past = clause
            reported = parse(tokenize(self.text)[start:]).statements
            whole.statements += [replace(said, reported=past) for said in reported]
        return whole

    def _without_subtitle(self) -> list[Token]:
        found = _SUBTITLED.match(self.text) if ":" in self.text else None
        return tokenize(found[1] + self.text[found.end() :]) if found else self.tokens

    def forms(self, cues: tuple[str, ...]) -> list[Statement]:
        """The restatements of each statement that holds a cue, or of all if there are no cues."""
        found = []
        for place, said in enumerate(self.parsed.statements):
            if not cues or any(cue in self._wordings[place] for cue in cues):
                if place not in self._forms:
                    self._forms[place] = list(restatements(said))
                found += self._forms[place]
        return found

    @cached_property
    def _wordings(self) -> list[str]:
        return [_wording(said) for said in self.parsed.statements]

    @cached_property
    def definition(self) -> Sentence | None:
        """ "Tides is a film", of "Tides is a film about a hoax", which casts no doubt on that."""
        found = _DEFINITION.match(self.text)
        if not found or "?" in self.folded or _QUALIFIERS.search(self.folded, found.end()):
            return None
        opening = Sentence(found[0])
        first = opening.parsed.statements[:1]
        defines = first and first[0].describes and any(s[0].is_name for s in first[0].subjects)
        about = self.text.startswith(" about", found.end())
        return opening if defines and (not about or is_work(first[0].phrases[0])) else None

    @cached_property
    def content_places(self) -> list[int]:
        return content_places(self.tokens)

    @cached_property
    def doubts(self) -> set[str]:
        found = doubts(self.folded, self.tokens, self.foreign)
        if found:  # "a conspiracy thriller" and "a satirical film" name a genre
            kinds = (said.phrases[0] for said in self.parsed.statements[:1] if said.describes)
            found -= {t.low for kind in kinds if is_work(kind) for t in kind.head} & _GENRE_WORDS
        return found


def _wording(said: Statement) -> str:
    """Every word that a restatement can draw on."""
    phrases = [*(p for subject in said.subjects for p in subject), *said.phrases, *said.fronted]
    tokens = [token for phrase in phrases for token in phrase.tokens]
    tokens += [token for phrase in phrases for kind in phrase.kinds for token in kind.head]
    tokens += [inner for token in tokens for inner in token.aside or ()]
    return " ".join([said.verb.low, *(token.low for token in tokens)])

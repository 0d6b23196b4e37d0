"""A sentence, read once however many claims ask about it."""

from __future__ import annotations

import re
from dataclasses import replace
from functools import cached_property

from satisfice.claims.folding import fold
from satisfice.claims.matching.doubt import FOREIGN_WORDS, doubts
from satisfice.claims.matching.parser import parse
from satisfice.claims.matching.reports import reported_clause
from satisfice.claims.matching.restatements import restatements
from satisfice.claims.matching.statements import UNASSERTED, Parse, Statement
from satisfice.claims.matching.tokens import Token, tokenize
from satisfice.claims.matching.vocabulary import words
from satisfice.claims.matching.wording import spoken

_ENGLISH = words("the is are were and that with has have had of from which it its by not")
_SUBTITLED = re.compile(
    r"([A-Z]\w+(?: [A-Z]\w+){0,3}) ?: An?(?: [A-Z]\w+| of| the| in){1,6}(?= is an? (?:\S+ ){0,5}"
    r"(?:film|novel|book|painting|play)\b)"
)


class Sentence:
    def __init__(self, text: str) -> None:
        self.text = text
        self.folded = fold(text)
        self.tokens = tokenize(text)

    @cached_property
    def foreign(self) -> bool:
        """Whether it shows signs of another language, and more of them than of English."""
        plain = [token.low for token in self.tokens if not token.capital and token.value is None]
        signs = sum(low in FOREIGN_WORDS or (low.isalpha() and not low.isascii()) for low in plain)
        signs += sum(t.text.islower() and not t.text.isascii() for t in self.tokens)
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

    @cached_property
    def forms(self) -> list[Statement]:
        return [form for said in self.parsed.statements for form in restatements(said)]

    @cached_property
    def spoken(self) -> list[int]:
        return spoken(self.tokens)

    @cached_property
    def doubts(self) -> set[str]:
        return doubts(self.folded, self.tokens, self.foreign)

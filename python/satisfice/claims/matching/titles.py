"""Titles that read like grammar: Gone with the Wind, Always, Star Wars: A New Hope.

Nothing in a sentence marks where one ends, but the claim does. Where both hold the same title,
they can be read a second time with one plain name in its place.
"""

from __future__ import annotations

import re

from satisfice.claims.matching.tokens import WORD, word

_WORD = r"(?:[A-Z][\w'’.-]*|\d{1,2}\b)"
_JOINT = r"(?: ?[:,&]| ?['’]s?| (?:a|an|and|as|at|by|for|from|in|into|of|on|or|the|to|vs\.?|with))"
_RUN = re.compile(rf"(?<![\w'’-])(?=[A-Z]){_WORD}(?:{_JOINT}{{0,3}} {_WORD}){{0,12}}")
_PIECE = re.compile(r"\w+|\S")
_BEFORE_A_VERB = re.compile(r" (?:\([^()]*\) )?(?:has|had|[a-z]+s|[a-z]+ed)\b")


class Titles:
    """The titles in one claim."""

    def __init__(self, claim: str) -> None:
        self._names: dict[re.Pattern[str], str] = {}
        for run in _RUN.finditer(claim):
            pieces = _PIECE.findall(run[0].rstrip("."))
            opens = run.start() == 0
            if opens and not _BEFORE_A_VERB.match(claim, run.end()):
                continue  # "In Paris, ..."
            if not opens and ("and" in pieces or "," in pieces):
                continue  # a list, whose last name may open another clause in the source
            pieces = pieces[1:] if pieces[0] == "The" else pieces
            if any(word(piece).tag != WORD and piece not in ("of", "-", ".") for piece in pieces):
                spelled = " ?".join(map(re.escape, pieces))
                name = "Titled" + "".join(filter(str.isalnum, pieces))
                self._names[re.compile(rf"(?<![\w-]){spelled}(?![\w-])")] = name

    def replaced(self, text: str) -> str | None:
        """The text with a plain name for each title. None unless there are titles, all in it."""
        for pattern, name in self._names.items():
            text, count = pattern.subn(name, text)
            if not count:
                return None
        return text if self._names else None

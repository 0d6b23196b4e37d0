"""An answer as claims: one for each of its sentences."""

from __future__ import annotations

import re
from collections.abc import Sequence

from satisfice.claims.gate.cleaning import split_sentences
from satisfice.claims.gate.markdown import markdown_blocks
from satisfice.claims.judge.names import names_in
from satisfice.claims.limits import (
    MAX_ANSWER_CHARACTERS,
    MAX_ANSWER_SENTENCES,
    MAX_SENTENCE_CHARACTERS,
    InputLimitError,
)
from satisfice.claims.matching.sentences import Sentence

_CITATION = re.compile(r" ?\[(?:\^|S)?\d{1,3}(?:, ?\d{1,3}){0,9}\]")
_PRONOUN = re.compile(r"(?:(It|He|She|They)|(Its|His|Her|Their))(?= )")
# Here "it" stands for nothing.
_EMPTY_IT = re.compile(r"It (?:takes|took|seems|appears|\w+ (?:\w+ ){1,2}(?:to|that)\b)")


def answer_sentences(answer: str) -> list[str]:
    """The sentences of plain or Markdown text, without its headings, code and citation marks."""
    if len(answer) > MAX_ANSWER_CHARACTERS:
        raise InputLimitError(
            f"answer: it is over the limit of {MAX_ANSWER_CHARACTERS:,} characters. "
            "Check it in parts."
        )
    blocks = (text for kind, text in markdown_blocks(answer, wrapped=False) if kind == "prose")
    lines = (line for text in blocks for line in split_sentences(_CITATION.sub("", text)))
    sentences = [line for line in lines if any(map(str.isalnum, line)) and line[-1] != ":"]
    if not sentences:
        raise InputLimitError("answer: it holds no sentence to check. Give its text.")
    if len(sentences) > MAX_ANSWER_SENTENCES:
        raise InputLimitError(
            f"answer: {len(sentences)} sentences are over the limit of {MAX_ANSWER_SENTENCES}. "
            "Check it in parts."
        )
    for number, sentence in enumerate(sentences, 1):
        if len(sentence) > MAX_SENTENCE_CHARACTERS:
            raise InputLimitError(
                f"answer: sentence {number} is over the limit of {MAX_SENTENCE_CHARACTERS:,} "
                "characters. Split it into single statements."
            )
    return sentences


def with_subjects(sentences: Sequence[str]) -> list[str]:
    """Each sentence, with the subject of the one before it in place of an opening pronoun.

    Left as it is, "It has 500 employees" would be supported by any firm that has.
    """
    named: list[str] = []
    for sentence in sentences:
        found = None if _EMPTY_IT.match(sentence) else _PRONOUN.match(sentence)
        if found and named and (subject := _subject(named[-1])):
            sentence = subject + "'s" * bool(found[2]) + sentence[found.end() :]
        named.append(sentence)
    return named


def _subject(sentence: str) -> str:
    """The subject as written, or its owner: Acme, of "Acme's revenue"."""
    read = Sentence(sentence)
    said = read.parsed.statements[:1]
    if not said or not said[0].subjects:  # the grammar lost its way, but a name may open it
        opening = [name for name in names_in(read.tokens) if name[0] is read.tokens[0]]
        return " ".join(token.text for name in opening for token in name)
    if said[0].joint or said[0].subjects[0][0].is_pronoun:
        return ""
    phrase = said[0].subjects[0][0]
    owned = len(phrase.parts) > 1 and re.search(r"['’]s? ", sentence)
    tokens = phrase.parts[-1] if owned else phrase.tokens
    spans = [(start := sentence.find(token.text), start + len(token.text)) for token in tokens]
    if not spans or min(spans)[0] < 0:
        return ""
    article = "The " if (phrase.owner_article if owned else phrase.article) == "the" else ""
    return article + sentence[min(spans)[0] : max(spans)[1]]

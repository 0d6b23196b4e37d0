"""A sentence as words, values and punctuation, each with its part of speech."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import lru_cache

from satisfice.claims.folding import fold
from satisfice.claims.matching import vocabulary as v
from satisfice.claims.matching.dates import DATE_STARTS, Date, dates_agree, read_date
from satisfice.claims.matching.inflection import singular
from satisfice.claims.matching.quantities import (
    NUMBER_WORDS,
    ORDINALS,
    QUANTITY_STARTS,
    Quantity,
    quantities_agree,
    read_quantity,
)
from satisfice.claims.matching.units import RANK, Unit

# Parts of speech. Plain strings: an Enum's attribute look-up is slow on this path.
WORD, VALUE, VERB, AUX, MODAL, ADVERB, NEG = "word", "value", "verb", "aux", "modal", "adv", "neg"
ARTICLE, PRONOUN, PREP, OWNER = "article", "pronoun", "prep", "'s"
AND, OR, SUB, REL, COMMA, STOP, OPEN, CLOSE = "and", "or", "sub", "rel", ",", ";", "(", ")"
PUNCTUATION = frozenset({COMMA, STOP, OPEN, CLOSE})
JOINTS = frozenset({AND, OR, SUB, REL, COMMA, STOP})

# Scripts written without spaces, in which each character is a token.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff"
_MARKS = "\u0300-\u036f\u0591-\u05c7\u0610-\u061a\u064b-\u065f\u0900-\u0963\u0971-\u0dff"
_TOKEN = re.compile(
    r"[a-z]+(?=n't)|n't|can(?=not\b)|(?:[a-z]\.){2,}|[a-z]+(?![\w\x80-\U0010ffff'])"
    rf"|'s\b|-[lr][rsc]b-|--+|[{_UNSPACED}]"
    rf"|(?:[^\W_{_UNSPACED}]|[{_MARKS}]|(?<=\b[odl])'(?=[a-z]))+|\S"
)
_IGNORED = frozenset("\"'`*_#•")
_TAGS = {
    word: tag
    for tag, group in (
        (ADVERB, v.ADVERBS),
        (PREP, v.PREPOSITIONS),
        (ARTICLE, v.ARTICLES | v.POSSESSIVES),
        (PRONOUN, v.PRONOUNS),
        (AUX, v.BE | v.HAVE | v.DO),
        (MODAL, v.MODALS),
        (NEG, v.NEGATORS),
        (SUB, v.SUBORDINATORS),
        (REL, ("that", "which", "who")),
        (AND, ("and",)),
        (OR, ("or",)),
        (OWNER, ("'s",)),
        (COMMA, ","),
        (STOP, (*";:.!?—–-|…¿¡", "--")),
        (OPEN, (*"([{", "-lrb-", "-lsb-", "-lcb-")),  # also as the Penn Treebank spells them
        (CLOSE, (*")]}", "-rrb-", "-rsb-", "-rcb-")),
    )
    for word in group
}
_VALUE_STARTS = QUANTITY_STARTS | DATE_STARTS
# Megabits and milliwatts, which lower case would turn into megabytes and megawatts.
_OTHER_CASE = re.compile(r"(?:[KMGT]b|mW|mWh)$")
_SHARED_ACTION = re.compile(r"[a-z]+ed\b|wr[io]t|(?:found|creat|auth|produc|own)[eo]r")
_SHORT_FORMS = v.TITLES | v.COMPANY_FORMS | v.words("jr sr st mt co vs no")


@dataclass(slots=True)
class Token:
    """`low` is the word in lower case, and `key` what two words must share to be the same."""

    text: str
    low: str
    key: str
    tag: str
    capital: bool = False
    hyphenated: bool = False
    value: Quantity | Date | None = None
    aside: list[Token] | None = None


def word(text: str) -> Token:
    return Token(text, *_describe(text))


@lru_cache(maxsize=50_000)
def _describe(text: str) -> tuple[str, str, str, bool]:
    folded = fold(text)
    if len(folded) > 2 and folded[-1] == ".":
        folded = folded.replace(".", "")
    # Folded, Russian "не" would be English "he".
    foreign = (
        text.isalpha() and not text.isascii() and min(text) > "\u036f" and max(text) < "\u2000"
    )
    low = text.lower() if foreign else folded
    key = singular(folded)
    tag = _TAGS.get(low, WORD)
    if tag == WORD and len(low) > 4 and low.endswith("ly") and low not in v.NOT_ADVERBS:
        tag = WORD if text[0].isupper() and not low.endswith(("ally", "edly", "tly")) else ADVERB
    return low, v.SAME_WORD.get(key, key), tag, text != text.lower()


def tokenize(sentence: str) -> list[Token]:
    folded = fold(sentence)
    tokens: list[Token] = []
    position, hyphen = 0, False
    while found := _TOKEN.search(folded, position):
        start, position = found.span()
        piece = found[0]
        attached = start > 0 and folded[start - 1].isalnum()
        if piece == "-" and attached and folded[position : position + 1].isalnum() and tokens:
            if tokens[-1].low == "co" and _SHARED_ACTION.match(folded, position):
                tokens[-1].tag = ADVERB
                continue
            tokens[-1].hyphenated = hyphen = True
            continue
        if piece == "." and attached and tokens and _is_shortened(tokens[-1]):
            continue
        if piece in _IGNORED:
            if piece == "'" and tokens and tokens[-1].tag == WORD and _ends_plural(folded, start):
                tokens.append(word("'s"))
            continue
        token = None
        if (piece[0].isdigit() or piece in _VALUE_STARTS) and not (attached and piece in "-–+."):
            token, position = _value(sentence, folded, start, position)
        token = token or word(sentence[start:position])
        token.hyphenated, hyphen = hyphen, False
        tokens.append(token)
    _settle_function_words(tokens)
    _settle_number_words(tokens)
    return tokens


def _is_shortened(token: Token) -> bool:
    return token.low in _SHORT_FORMS or (token.capital and len(token.low) == 1)


def _ends_plural(folded: str, apostrophe: int) -> bool:
    """Whether this is the apostrophe of "workers' pay", and not the end of a quotation."""
    opened = folded.startswith("'") or " '" in folded[:apostrophe].replace(" 's", "")
    return folded[:apostrophe].rstrip().endswith("s") and not opened


def _value(sentence: str, folded: str, start: int, end: int) -> tuple[Token | None, int]:
    piece = folded[start:end]
    found: tuple[Quantity | Date, int] | None = None
    if piece[0].isdigit() or piece in DATE_STARTS:
        found = read_date(folded, start, sentence[start].isupper())
    if found is None and piece in ORDINALS and piece != "first":
        found = Quantity(ORDINALS[piece], RANK), end
    found = found or read_quantity(folded, start)
    if found is None:
        return None, end
    value, end = found
    low = folded[start:end]
    if isinstance(value, Quantity) and (cased := _OTHER_CASE.search(sentence, start, end)):
        value.unit, low = Unit(cased[0]), sentence[start:end]
    return Token(sentence[start:end], low, low, VALUE, value=value), end


def _settle_function_words(tokens: list[Token]) -> None:
    """Inside a name or a compound, a function word is a plain word: Will Smith, "sign-up"."""
    content = [token for token in tokens if token.tag not in PUNCTUATION and token.tag != VALUE]
    headline = len(content) > 3 and all(t.capital or len(t.low) < 4 for t in content)
    headline = headline and not any(t.tag in (AUX, WORD) and not t.capital for t in content)
    for place, token in enumerate(tokens):
        if headline and token.tag != WORD:
            token.capital = False
        if token.tag in (WORD, VALUE) or token.tag in PUNCTUATION:
            continue
        opens = place == 0 or tokens[place - 1].tag in (STOP, OPEN)
        before_name = place + 1 < len(tokens) and tokens[place + 1].capital
        if token.hyphenated and token.tag != OWNER:
            token.tag = WORD
        elif not token.capital or token.low in ("the", "not", "never"):
            token.capital = False
        elif opens or tokens[place - 1].tag in (COMMA, VERB):
            named = before_name and (token.tag == MODAL or token.low == "i")
            if named or (len(token.low) > 1 and token.text.isupper() and token.tag != NEG):
                token.tag = WORD
            else:
                token.capital = False
        elif token.low != "i" or before_name or tokens[place - 1].capital:
            token.tag = WORD


def _settle_number_words(tokens: list[Token]) -> None:
    """Inside a sentence, a number with a capital is part of a name: "the album One of Us"."""
    for place, token in enumerate(tokens[1:], 1):
        named = token.tag == VALUE and token.low in NUMBER_WORDS and token.text.istitle()
        named = named and token.low not in ORDINALS and tokens[place - 1].tag != STOP
        if named and any(other.text.islower() and other.tag in (WORD, AUX) for other in tokens):
            token.tag, token.capital, token.value = WORD, True, None


def same_word(mine: Token, theirs: Token) -> bool:
    """Names must be spelled alike (Williams is not William); other words may differ in number."""
    if mine.key != theirs.key:
        return False
    return not (mine.capital and theirs.capital) or mine.low.endswith("s") == (
        theirs.low[-1] == "s"
    )


def values_agree(claimed: Token, stated: Token) -> bool | None:
    mine, theirs = claimed.value, stated.value
    if claimed.low == stated.low:
        return True
    if isinstance(mine, Quantity) and isinstance(theirs, Quantity):
        return quantities_agree(mine, theirs)
    if isinstance(mine, Date) and isinstance(theirs, Date):
        return dates_agree(mine, theirs)
    return None

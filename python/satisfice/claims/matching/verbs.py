"""Tells verbs from nouns and adjectives by their neighbours."""

from __future__ import annotations

from satisfice.claims.matching import vocabulary as v
from satisfice.claims.matching.inflection import is_past, is_plural, verb_stem
from satisfice.claims.matching.tokens import (
    ADVERB,
    AND,
    ARTICLE,
    AUX,
    COMMA,
    JOINTS,
    MODAL,
    NEG,
    OWNER,
    PREP,
    PRONOUN,
    REL,
    STOP,
    SUB,
    VALUE,
    VERB,
    WORD,
    Token,
    word,
)

_EDGE = word(".")
_QUANTIFIERS = v.words("some many several various other two three")
_NO_DEEDS = v.words("spring morning evening king string thing nothing something anything")
_OPENS_A_CLAUSE = v.words("after before since as until")


def mark_verbs(tokens: list[Token]) -> None:
    """Retags each word that is a main verb here."""
    before = _EDGE
    has_verb = False
    for place, token in enumerate(tokens):
        after = tokens[place + 1] if place + 1 < len(tokens) else _EDGE
        if token.tag == WORD:
            if token.low in v.ADVERBS_BEFORE_VERBS and _is_adverb(before, after):
                token.tag = ADVERB
            elif _is_verb(tokens, place, before, after, has_verb):
                token.tag, token.capital = VERB, False
                has_verb = verb_stem(token.low) not in v.TAKES_A_CLAUSE
        elif token.tag == REL and token.low == "that" and _points(before, after):
            token.tag = ARTICLE
        elif token.tag == MODAL and before.tag in (ARTICLE, OWNER):
            token.tag = WORD
        elif token.tag in (AUX, MODAL):
            has_verb = True
        elif token.tag in JOINTS or token.low in _OPENS_A_CLAUSE:
            has_verb = False
        if token.tag != ADVERB and (token.tag != NEG or token.low == "no"):
            before = token
        if token.low == "longer" and place > 1 and tokens[place - 1].low == "no":
            before = tokens[place - 2]


def _is_adverb(before: Token, after: Token) -> bool:
    verb_next = after.tag == AUX or (is_past(after.low) and not after.capital)
    return verb_next and before.tag not in (ARTICLE, OWNER, PREP) and not after.hyphenated


def _points(before: Token, after: Token) -> bool:
    """Whether "that" is as in "on that night"."""
    return after.tag == WORD and (before.tag == PREP or after.low in v.TIME_NOUNS)


def _is_verb(tokens: list[Token], place: int, before: Token, after: Token, has_verb: bool) -> bool:
    token = tokens[place]
    low = token.low
    if token.hyphenated or not low.isascii():
        return False
    if before is _EDGE or before.tag == STOP:
        paired = after.tag == AND and _participle_at(tokens, place + 2)
        if low.endswith("ing") and verb_stem(low) in v.CASTING:
            return after.capital
        return is_past(low) and (after.tag in (PREP, ADVERB) or paired) and after.low != "of"
    if token.capital or before.tag in (ARTICLE, OWNER, PREP, NEG):
        return False
    if before.low in _QUANTIFIERS and is_past(low) and after.tag == WORD:
        return False  # "several armed men"
    if before.tag == MODAL or before.low in v.DO:
        return True
    if before.tag == AUX:
        going_on = low.endswith("ing") and verb_stem(low) in v.VERBS and before.low in v.BE
        return going_on or is_past(low)
    if before.tag == VERB:
        return False
    noun_next = after.tag == WORD and not after.capital and after.low not in v.PARTICLES
    if is_past(low):
        if after.tag in (AND, COMMA) and _participle_at(tokens, place + 2):
            return not has_verb or _ends_in_agent(tokens, place)  # "written and directed by"
        if after.tag in (AUX, MODAL) and verb_stem(low) not in v.TAKES_A_CLAUSE:
            return False  # "the cost was"
        if not low.endswith("ed") and (after.low == "of" or (has_verb and after.tag in JOINTS)):
            return False  # "a tax cut", "a fresh set of"
        if verb_stem(low) == low and noun_next and is_past(after.low):
            return False  # "the total cost rose"
        return not (has_verb and noun_next and after.low not in ("last", "yesterday"))
    known = verb_stem(low) in v.VERBS
    if low.endswith("ing"):
        if low in v.THINGS:
            return False  # "the tallest building in Lisbon"
        if low in ("consisting", "comprising", "becoming") or (
            low == "making" and after.low in ("it", "him", "her")
        ):
            return True
        if before.tag == COMMA and after.tag in (ARTICLE, VALUE) and low not in _NO_DEEDS:
            return True
        joins = before.tag == AND and verb_stem(low) in v.CASTING
        return (
            known
            and (joins or before.tag in (WORD, COMMA))
            and _starts_object(after, prepositions=True)
        )
    if has_verb or (after.low == "of" and verb_stem(low) != "consist"):
        return False
    if before.tag in (COMMA, AND, SUB):
        listed = tokens[place - 2].tag == VERB  # "designs, builds and sells"
        free = listed or after.tag not in JOINTS
        return known and is_plural(low) and free and _alone(tokens, place)
    if known and before.capital and after.low in v.POSSESSIVES:
        return True
    agrees = is_plural(low) or before.tag in (PRONOUN, REL) or is_plural(before.low)
    if known and verb_stem(low) in v.TAKES_A_CLAUSE:
        agrees |= after.capital or after.tag == ARTICLE  # "police say the"
        return agrees and after.tag not in (AUX, MODAL) and not _is_plain_verb(after)
    likely = (
        known
        or _starts_object(after)
        or (before.tag == REL and (before.low != "that" or after.tag == PREP))
    )
    likely |= low.endswith(("ate", "ise", "ize", "ify")) and is_plural(before.low)
    return agrees and likely and _alone(tokens, place)


def _participle_at(tokens: list[Token], place: int) -> bool:
    return place < len(tokens) and is_past(tokens[place].low) and not tokens[place].capital


def _ends_in_agent(tokens: list[Token], place: int) -> bool:
    for token in tokens[place : place + 8]:
        if token.tag not in (AND, COMMA) and not is_past(token.low):
            return token.tag == PREP
    return False


def _starts_object(token: Token, prepositions: bool = False) -> bool:
    if token.tag == PREP:
        return prepositions and token.low != "of"
    return token.tag in (ARTICLE, VALUE) or (prepositions and token.capital)


def _is_plain_verb(token: Token) -> bool:
    return token.tag == WORD and not token.capital and verb_stem(token.low) in v.REPORTING


def _alone(tokens: list[Token], place: int) -> bool:
    """Whether no likelier verb follows, as one does in "Acme shares in London fell 5%"."""
    for later in range(place + 1, min(place + 12, len(tokens))):
        token = tokens[later]
        if token.tag in JOINTS or token.low in _OPENS_A_CLAUSE:
            break
        if token.tag in (AUX, MODAL):
            return tokens[later - 1].low == "to"
        if token.tag == WORD and not token.capital and not token.hyphenated:
            after = tokens[later + 1] if later + 1 < len(tokens) else _EDGE
            verb_like = is_past(token.low) or (
                later == place + 1 and verb_stem(token.low) in v.VERBS
            )
            object_next = _starts_object(after) or (after.low == "that" and _is_plain_verb(token))
            if verb_like and tokens[later - 1].tag == WORD and object_next:
                return False
            if later == place + 1 and is_past(token.low) and after.tag != WORD:
                return False
    return True

"""The dates in brackets after a person's name."""

from __future__ import annotations

from collections.abc import Iterator

from satisfice.claims.matching.dates import Date
from satisfice.claims.matching.names import has_birth_date
from satisfice.claims.matching.phrases import WHEN, Phrase, Verb
from satisfice.claims.matching.statements import Statement, Subject
from satisfice.claims.matching.tokens import STOP, Token, word

# A shorter span of years is more likely a time in office than a life.
_LONGEST_TERM = 12


def life_dates(statement: Statement) -> Iterator[Statement]:
    """Reads "Ann Lee (born 5 May 1950)" and "Ann Lee (5 May 1950 - 1 June 2020)"."""
    name = statement.subjects[0][0]
    if not name.is_name or len(name.parts) > 1 or name.article or not has_birth_date(name.head):
        return
    subjects: list[Subject] = statement.subjects[: 1 if statement.joint else None]
    aside = name.head[-1].aside or []
    dates = [n for n, token in enumerate(aside) if isinstance(token.value, Date)]
    if not dates:
        return
    first = dates[0]
    opens = first == 0 or aside[first - 1].tag == STOP or not aside[first - 1].text.isascii()
    spans = dates == [first, first + 2] and aside[first + 1].tag == STOP and opens
    if spans and _year(aside[first + 2]) - _year(aside[first]) > _LONGEST_TERM:
        events = [("born", first), ("die", first + 2)]
    elif len(dates) == 1 and any(token.low == "born" for token in aside[:first]):
        events = [("born", first)]
        yield Statement(subjects, Verb("be"), [Phrase("", "a", [[word("person")]])])
    else:
        return
    for stem, place in events:
        verb = Verb(stem, tense="past", passive=stem == "born")
        where = aside[place + 1 : place + 5]
        placed = len(where) > 1 and where[0].low == "in" and all(t.capital for t in where[1:])
        phrases = [Phrase(WHEN, "", [[aside[place]]])]
        yield Statement(subjects, verb, phrases + [Phrase("in", "", [where[1:]])] * placed)
    if len(events) == 2:
        yield Statement(subjects, Verb("be"), [Phrase("", "", [[word("dead")]])])


def has_died(statement: Statement) -> bool:
    return any(said.verb.stem == "die" for said in life_dates(statement))


def _year(token: Token) -> int:
    return (token.value.readings[0][0] or 0) if isinstance(token.value, Date) else 0

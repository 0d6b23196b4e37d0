"""The sentences behind a finding, as the bundle gives them."""

from __future__ import annotations

from satisfice.claims.matching.search import PageFinding, Quote
from satisfice.claims.packet import Record

MAX_QUOTE_CHARACTERS = 600
_MAX_VALUE_CHARACTERS = 200


def quotes_of(findings: dict[str, PageFinding], judged: bool = False) -> list[Record]:
    """Each source's quotes. With a judge, each also says who found it."""
    return [
        {
            "source_id": source_id,
            "stance": stance,
            "text": shortened(quote.sentence, quote.value, MAX_QUOTE_CHARACTERS),
            "value": quote.value[:_MAX_VALUE_CHARACTERS],
            **(_attribution(quote) if judged else {}),
        }
        for source_id, found in findings.items()
        for stance, quote in (("supports", found.support), ("contradicts", found.contradiction))
        if quote is not None
    ]


def _attribution(quote: Quote) -> Record:
    return {"by": "rules" if quote.score is None else "model", "score": quote.score}


def shortened(text: str, focus: str, room: int) -> str:
    """The sentence, or of a very long one the part around `focus`."""
    if len(text) <= room:
        return text
    centre = text.find(focus) + len(focus) // 2
    start = min(max(0, centre - room // 2), len(text) - room)
    end = start + room
    return "…" * (start > 0) + text[start:end] + "…" * (end < len(text))

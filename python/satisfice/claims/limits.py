"""The size of one request. Messages here are fixed text and numbers, never the caller's data."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from satisfice.inputs.documents import MIB
from satisfice.inputs.errors import InputError

MAX_DOCUMENTS = 50
MAX_BYTES = 5 * MIB
MAX_CLAIMS = 20
MAX_CLAIM_CHARACTERS = 500
MAX_QUERY_CHARACTERS = 1000
MAX_ANSWER_SENTENCES = 100
MAX_SENTENCE_CHARACTERS = 1200
MAX_ANSWER_CHARACTERS = 100_000
BODY_FIELDS = ("content", "text", "snippet")


class InputLimitError(InputError):
    """A request is past a limit, or one of its arguments has the wrong shape."""


def size_in_bytes(text: str) -> int:
    return len(text) if text.isascii() or len(text) > MAX_BYTES else len(encoded(text))


def encoded(text: str) -> bytes:
    return text.encode("utf-8", "replace")


def checked_documents(documents: object) -> Sequence[object]:
    if not isinstance(documents, list | tuple):
        raise InputLimitError("documents must be a list of objects, each with a url and content.")
    if len(documents) > MAX_DOCUMENTS:
        raise InputLimitError(
            f"documents: {len(documents)} is over the limit of {MAX_DOCUMENTS}. Send fewer."
        )
    return documents


def check_total_size(documents: Sequence[object]) -> None:
    """Counts the bodies and titles. Other fields are bounded where they are read."""
    texts = (
        document.get(name)
        for document in documents
        if isinstance(document, Mapping)
        for name in (*BODY_FIELDS, "title")
    )
    if sum(size_in_bytes(text) for text in texts if isinstance(text, str)) > MAX_BYTES:
        raise InputLimitError(
            f"documents: their text is over the limit of {MAX_BYTES // MIB} MiB together. "
            "Send fewer or shorter ones."
        )


def checked_claims(claims: object) -> list[str]:
    if not isinstance(claims, list | tuple) or not 1 <= len(claims) <= MAX_CLAIMS:
        raise InputLimitError(f"claims must be a list of 1 to {MAX_CLAIMS} statements.")
    for number, claim in enumerate(claims, 1):
        if not isinstance(claim, str) or not claim.strip():
            raise InputLimitError(f"claim {number} is empty or is not text. Give a statement.")
        if len(claim) > MAX_CLAIM_CHARACTERS:
            raise InputLimitError(
                f"claim {number} is over the limit of {MAX_CLAIM_CHARACTERS} characters. "
                "Split it into single statements."
            )
    return list(claims)


def checked_query(query: object) -> str:
    if not isinstance(query, str) or len(query) > MAX_QUERY_CHARACTERS:
        raise InputLimitError(f"query must be text of at most {MAX_QUERY_CHARACTERS} characters.")
    return query

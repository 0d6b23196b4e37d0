"""Models' replies, kept by request so that any batch can use them without paying again."""

from __future__ import annotations

from satisfice.ledger.checksums import decode_reply, encode_reply
from satisfice.ledger.store import Store


class ReplyCache:
    """A request is named by its digest, so no prompt is stored. A damaged reply is a miss."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def get(self, request: str) -> str | None:
        rows = self._store.query("SELECT reply FROM cached_replies WHERE request = ?", request)
        return decode_reply(0, request, rows[0][0]) if rows else None

    def put(self, request: str, reply: str) -> None:
        with self._store.transaction() as connection:
            connection.execute(
                "INSERT OR REPLACE INTO cached_replies VALUES (?, ?)",
                (request, encode_reply(0, request, reply)),
            )

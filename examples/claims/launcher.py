"""The MCP server with a retriever that needs no network: python examples/claims/launcher.py

Put a call to your own search service in `search`.
"""

import json
from pathlib import Path

from satisfice.claims.server import create_server

LINES = Path(__file__).with_name("documents.jsonl").read_text(encoding="utf-8").splitlines()
DOCUMENTS = [json.loads(line) for line in LINES]


def search(query, *, max_results):
    """The documents that share the most words with the query."""
    words = query.lower().split()

    def shared(document):
        return sum(word in document["content"].lower() for word in words)

    return sorted(filter(shared, DOCUMENTS), key=shared, reverse=True)[:max_results]


if __name__ == "__main__":
    create_server(retriever=search).run()

"""`satisfice-mcp`: claim verification as two MCP tools, on stdio."""

from __future__ import annotations

import argparse
import inspect
import logging
import sys
import time
from collections.abc import Awaitable, Callable, Iterable, Mapping
from importlib.util import find_spec
from itertools import islice
from typing import TYPE_CHECKING, Any

from satisfice.claims.bundle import bundle_for, checked_settings
from satisfice.claims.judge.model import Judge
from satisfice.claims.judge.stances import JudgeError, Progress, checked_judge
from satisfice.claims.limits import InputLimitError, checked_claims, checked_query
from satisfice.claims.trust import TrustPolicy

if TYPE_CHECKING:
    from mcp.server import MCPServer

__all__ = ["create_server"]

DEFAULT_RESULTS, MAX_RESULTS = 5, 10
_INSTALL = 'satisfice-mcp needs the "mcp" extra. Install it with: pip install "satisfice[mcp]"'
_log = logging.getLogger("satisfice.mcp")

Retriever = Callable[..., Any]


class RetrieverNotConfigured(Exception):
    """`verified_answer` was called on a server that has no retriever."""


class _RetrieverFailed(Exception):
    """Carries only the class name of what the retriever raised, as its text may hold anything."""


def create_server(
    retriever: Retriever | None = None,
    trust_policy: TrustPolicy | Mapping[str, object] | None = None,
    judge: Judge | None = None,
) -> MCPServer[Any]:
    """The MCP server, ready to `.run()` on stdio. It needs the `mcp` extra.

    A tool that fails sets `isError`, with the body `{"error": {"type", "message"}}`. The type is
    `InputLimitError`, `RetrieverNotConfigured`, `JudgeError`, or the class of another failure with
    a fixed message. The log goes to stderr, and holds only counts, verdicts and timing.

    Args:
        retriever: The search behind `verified_answer`: `retriever(query, *, max_results)`, which
            may be async, and returns documents or `{"results": [...]}`.
        trust_policy: A `TrustPolicy`, or a mapping with `pin`, `deny` and `tier_overrides`.
        judge: `load_judge()` or a function of your own, as for `evaluate_evidence`.

    >>> def search(query, *, max_results):
    ...     return [{"url": "https://example.gov/a", "content": "Acme has 20 employees."}]
    >>> create_server(search, {"deny": ["example.net"]}).name
    'satisfice'
    """
    if find_spec("mcp") is None:
        raise ModuleNotFoundError(_INSTALL, name="mcp")
    if retriever is not None and not callable(retriever):
        raise TypeError("retriever must be a function: retriever(query, *, max_results).")
    from anyio.to_thread import run_sync

    from satisfice.claims.tools import build_server

    policy, judge = TrustPolicy.from_config(trust_policy), checked_judge(judge)

    def bundle(
        documents: object, texts: list[str], query: str, as_of: object, progress: Progress
    ) -> Any:
        try:
            return bundle_for(
                documents, texts, query, checked_settings(as_of, policy, judge, progress)
            )
        finally:
            sys.stdout.flush()  # a judge's prints, like a retriever's

    async def evaluate(
        documents: object, claims: object, query: object, as_of: object, progress: Progress
    ) -> Any:
        texts, asked = checked_claims(claims), checked_query(query)
        return await run_sync(bundle, documents, texts, asked, as_of, progress)

    async def answer(query: object, claims: object, max_results: object, progress: Progress) -> Any:
        asked, count = checked_query(query), _checked_count(max_results)
        if not asked.strip():
            raise InputLimitError("query is empty. Say what to search for.")
        texts = [asked] if claims is None else checked_claims(claims)
        if retriever is None:
            raise RetrieverNotConfigured
        documents = await _retrieve(retriever, asked, count)
        return await run_sync(bundle, documents, texts, asked, None, progress)

    return build_server(
        _guarded("evaluate_evidence", evaluate), _guarded("verified_answer", answer)
    )


def _checked_count(count: object) -> int:
    if count is None:
        return DEFAULT_RESULTS
    if isinstance(count, bool) or not isinstance(count, int):
        raise InputLimitError(f"max_results must be a whole number from 1 to {MAX_RESULTS}.")
    return min(max(count, 1), MAX_RESULTS)


async def _retrieve(retriever: Retriever, query: str, count: int) -> list[object]:
    from anyio.to_thread import run_sync

    try:
        found = await run_sync(lambda: retriever(query, max_results=count))
        found = await found if inspect.isawaitable(found) else found
        results = found["results"] if isinstance(found, Mapping) else found
        if isinstance(results, str | bytes | Mapping) or not isinstance(results, Iterable):
            raise TypeError
        return await run_sync(lambda: list(islice(results, count)))
    except (Exception, SystemExit) as error:
        raise _RetrieverFailed(type(error).__name__) from None
    finally:
        # While it serves, the library diverts stdout. Left in the buffer, a retriever's prints
        # would reach the client at exit.
        sys.stdout.flush()


def _guarded(
    tool: str, work: Callable[..., Awaitable[dict[str, Any]]]
) -> Callable[..., Awaitable[dict[str, Any]]]:
    """Turns each failure into a structured error, and logs one line without content."""

    async def call(*arguments: object) -> dict[str, Any]:
        started = time.perf_counter()
        try:
            reply = await work(*arguments)
            outcome = (
                f"claims={len(reply['claims'])} sources={reply['sources_considered']} "
                f"rejected={reply['sources_rejected']} flagged={len(reply['flagged_sources'])} "
                f"verdict={reply['overall_verdict']} confidence={reply['confidence']}"
            )
        except (Exception, SystemExit) as error:
            reply = {"error": _described(error)}
            outcome = f"error={reply['error']['type']}"
        _log.info("%s %s ms=%.0f", tool, outcome, 1000 * (time.perf_counter() - started))
        return reply

    return call


def _described(error: BaseException) -> dict[str, str]:
    kind, message = type(error).__name__, "The evidence could not be evaluated."
    if isinstance(error, InputLimitError | JudgeError):
        message = str(error)
    elif isinstance(error, RetrieverNotConfigured):
        message = (
            "This server has no retriever. Pass documents to evaluate_evidence, "
            "or start the server with create_server(retriever=...)."
        )
    elif isinstance(error, _RetrieverFailed):
        kind, message = str(error), "The retriever failed, or returned no list of documents."
    return {"type": kind, "message": message}


def main() -> None:
    argparse.ArgumentParser(
        prog="satisfice-mcp",
        description="Serves the MCP tools evaluate_evidence and verified_answer on stdio.",
    ).parse_args()
    if find_spec("mcp") is None:
        print(_INSTALL, file=sys.stderr)
        raise SystemExit(2)
    create_server().run()

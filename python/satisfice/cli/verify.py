"""`satisfice verify`: which claims do these documents support?"""

from __future__ import annotations

from typing import Annotated, Any

import typer

from satisfice.cli._shared import show, show_json
from satisfice.inputs.errors import InputError


def command(
    documents: Annotated[
        str, typer.Argument(metavar="DOCUMENTS", help="A JSON or JSON Lines file of documents.")
    ],
    claims: Annotated[
        list[str], typer.Option("--claim", metavar="TEXT", help="A statement to check. Repeatable.")
    ],
    as_of: Annotated[
        str | None,
        typer.Option(metavar="DATE", help="The day to age the sources from; by default today."),
    ] = None,
    trust: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="JSON or YAML with pin, deny and tier_overrides."),
    ] = None,
    as_json: Annotated[
        bool, typer.Option("--json/--text", help="Print the bundle, or a summary for reading.")
    ] = True,
) -> None:
    """Check claims against documents by fixed rules, and print the bundle."""
    from satisfice.claims.bundle import evaluate_evidence
    from satisfice.claims.files import read_documents, read_trust_policy

    policy = read_trust_policy(trust) if trust else None
    listed = read_documents(documents)
    if not listed:
        raise InputError(f"{documents}: it holds no documents. Give each a url and its content.")
    bundle = evaluate_evidence(listed, claims, "", as_of, policy)
    if as_json:
        show_json(bundle)
    else:
        show(_summary(bundle))


def _summary(bundle: dict[str, Any]) -> str:
    from satisfice.claims.bundle import MEANINGS
    from satisfice.report.document import Bullets, Document, Paragraph, Part
    from satisfice.report.terminal import to_text

    urls = {source["source_id"]: source["url"] for source in bundle["citations"]}
    overall = f"{bundle['overall_verdict'].capitalize()}, with {bundle['confidence']} confidence"
    parts: list[Part] = [Paragraph(f"{overall}, as of {bundle['as_of']}.", "verdict")]
    for claim in bundle["claims"]:
        finding = claim["finding"]
        parts.append(Paragraph(f'"{claim["claim_text"]}": {finding} ({MEANINGS[finding]}).'))
        quotes = [f'{urls[q["source_id"]]} {q["stance"]}: "{q["text"]}"' for q in claim["quotes"]]
        parts += [Bullets(quotes)] if quotes else []
    parts += [Paragraph(warning, "warning") for warning in bundle["warnings"]]
    return to_text(Document("Claims", parts))

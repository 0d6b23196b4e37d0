"""`satisfice verify`: which claims do these documents support?"""

from __future__ import annotations

import os
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import Annotated, Any

import typer

from satisfice.cli._shared import progress_bar, show, show_json
from satisfice.inputs.errors import InputError


def command(
    documents: Annotated[
        list[str],
        typer.Argument(
            metavar="FILE...",
            help="Your own text, Markdown or HTML files, or folders of them; "
            "or JSON or JSON Lines files of retrieved documents.",
        ),
    ],
    claims: Annotated[
        list[str] | None,
        typer.Option("--claim", metavar="TEXT", help="A statement to check. Repeatable."),
    ] = None,
    answer: Annotated[
        str | None,
        typer.Option(
            metavar="TEXT",
            help="An answer to check sentence by sentence: its text, its file, or - for stdin.",
        ),
    ] = None,
    judge: Annotated[
        bool,
        typer.Option("--judge", help="Let a local model read what is worded unlike the claim."),
    ] = False,
    judge_model: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Judge with this Hugging Face model, or folder."),
    ] = None,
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
    """Check claims, or each sentence of an answer, against documents."""
    from satisfice.claims import limits
    from satisfice.claims.answers import answer_sentences
    from satisfice.claims.bundle import bundle_for, checked_settings
    from satisfice.claims.files import read_all, read_trust_policy

    if not claims and answer is None:
        raise InputError(
            "there is nothing to check. Give --claim TEXT or --answer TEXT; "
            "--text only chooses how the result is printed."
        )
    texts = limits.checked_claims(claims) if claims else []
    answer, answer_file = _answer(answer)
    sentences = [] if answer is None else answer_sentences(answer)
    settings = checked_settings(as_of, read_trust_policy(trust) if trust else None)
    listed = read_all(documents, leaving=answer_file)
    limits.check_total_size(limits.checked_documents(listed))  # before a model is downloaded
    with _progress() as progress:
        if judge or judge_model is not None:
            settings = replace(settings, judge=_load(judge_model), progress=progress)
        bundle = bundle_for(listed, texts, "", settings, sentences)
    if as_json:
        show_json(bundle)
    else:
        show(_summary(bundle, answer is not None, settings.judge is not None))


def _answer(given: str | None) -> tuple[str | None, str | None]:
    """The answer's text, and its file if it has one."""
    from satisfice.claims.files import OWN_SUFFIXES
    from satisfice.inputs.documents import read_text, reading

    if given == "-":
        with reading("the answer on stdin"):
            return sys.stdin.buffer.read().decode("utf-8-sig"), None
    one_word = given and " " not in given.strip() and given.lower().endswith(OWN_SUFFIXES)
    if given and (one_word or os.path.isfile(given)):  # noqa: PTH113 (Path's raises on long text)
        return read_text(given), given
    return given, None


def _load(model: str | None) -> Any:
    from satisfice.claims.judge.model import load_judge

    try:
        return load_judge(model)
    except ModuleNotFoundError as error:
        raise InputError(str(error)) from None


@contextmanager
def _progress() -> Iterator[Callable[[int, int], None]]:
    """A bar that opens once the number of passages is known."""
    with ExitStack() as stack:
        bars: list[Callable[[float], None]] = []

        def update(done: int, total: int) -> None:
            if not bars:
                bars.append(stack.enter_context(progress_bar(total, "passages")))
            bars[0](done / total)

        yield update


def _summary(bundle: dict[str, Any], of_answer: bool, judged: bool) -> str:
    from satisfice.claims.bundle import MEANINGS
    from satisfice.render.document import Bullets, Document, Paragraph, Part
    from satisfice.render.terminal import to_text

    names = {
        source["source_id"]: source["domain" if source["url"].startswith("file:") else "url"]
        for source in bundle["citations"]
    }
    overall = f"{bundle['overall_verdict'].capitalize()}, with {bundle['confidence']} confidence"
    parts: list[Part] = [Paragraph(f"{overall}, as of {bundle['as_of']}.", "verdict")]
    counts = Counter(claim["finding"] for claim in bundle["claims"])
    if of_answer:
        tally = ", ".join(f"{counts[name]} {name}" for name in MEANINGS if counts[name])
        parts.append(Paragraph(f"Sentences: {tally}."))
    for claim in bundle["claims"]:
        finding = claim["finding"]
        read_as = f', read as "{claim["read_as"]}"' if "read_as" in claim else ""
        parts.append(
            Paragraph(f'"{claim["claim_text"]}"{read_as}: {finding} ({MEANINGS[finding]}).')
        )
        quotes = [_quote_line(names[quote["source_id"]], quote) for quote in claim["quotes"]]
        parts += [Bullets(quotes)] if quotes else []
    parts += [Paragraph(warning, "warning") for warning in bundle["warnings"]]
    if of_answer and not judged and counts["unverifiable"]:
        parts.append(
            Paragraph("Add --judge to check sentences that are worded unlike their source.")
        )
    return to_text(Document("Claims", parts))


def _quote_line(source: str, quote: dict[str, Any]) -> str:
    by = f" (model, {quote['score']:.2f})" if quote.get("by") == "model" else ""
    return f'{source} {quote["stance"]}{by}: "{quote["text"]}"'

"""`satisfice plan`."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

from satisfice.cli._shared import (
    ConfigOption,
    DomainOption,
    HtmlOption,
    JsonFlag,
    SetOption,
    progress_bar,
    resumable,
    show,
    show_json,
    warn,
)
from satisfice.inputs.errors import ConstraintClash


def command(
    domain: DomainOption = None,
    output: Annotated[
        list[str] | None,
        typer.Option(
            metavar="FILE",
            help="Save the plan: .json to run it, .sql or .py as code (a tree), .mmd or .md for "
            "Mermaid. Repeatable.",
        ),
    ] = None,
    kind: Annotated[
        str | None,
        typer.Option(metavar="K", help="tree (plain questions, with no model) or any."),
    ] = None,
    provider: Annotated[
        str | None,
        typer.Option(
            metavar="P",
            help="Who gives the label: learned (the plan itself) or mock (the domain's rule).",
        ),
    ] = None,
    seed: Annotated[int | None, typer.Option(metavar="N", help="For folds and fits.")] = None,
    assignments: SetOption = None,
    html: HtmlOption = None,
    config: ConfigOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Find the cheapest way to check, on the cases of dev. It calls no model and spends nothing."""
    from satisfice.experiments.planning import plan
    from satisfice.inputs.config import parse_assignments

    with _showing_clash(as_json), resumable(), progress_bar(None) as progress:
        result = plan(
            domain,
            kind=kind,
            provider=provider,
            seed=seed,
            output=output,
            html=html,
            overrides=parse_assignments(assignments),
            config=config,
            progress=progress,
        )
    if as_json:
        found = result.to_dict()
        for warning in found["warnings"]:
            warn(f"Warning: {warning}")
        show_json(found)
    else:
        show(result.to_text())
    for path in result.files:
        warn(f"Wrote {path}")


@contextmanager
def _showing_clash(as_json: bool) -> Iterator[None]:
    try:
        yield
    except ConstraintClash as clash:
        if as_json:
            show_json({"headline": str(clash), "clash": clash.constraints})
        raise

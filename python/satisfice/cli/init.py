"""`satisfice init`"""

from __future__ import annotations

import shlex
import textwrap
from pathlib import Path
from typing import Annotated

import typer

from satisfice.cli._shared import JsonFlag, show, show_json, warn

_ROLES = ("id", "cluster", "stake", "scenario", "folds", "today", "time", "weight")
_SHOWN_NAMES = 30
_EMPTY = (
    "Many cells of {} are empty. In the domain file, say what that means: `empty: not_run` for a "
    "check that was not run, or `empty: unavailable` for one that was paid for and gave nothing."
)
_TODAY = (
    "Strategies will be compared with today's policy, as {} records it. An empty answer was never "
    "found out, and an empty cell is a check that was not run. If one check gives several columns, "
    "list them under one source."
)


def command(
    table: Annotated[
        str, typer.Argument(metavar="TABLE", help="Past decisions: CSV, TSV, xlsx or JSON Lines.")
    ],
    label: Annotated[
        str, typer.Option("--label", metavar="COLUMN", help="The column of right answers.")
    ],
    today: Annotated[
        str | None,
        typer.Option(
            "--today", metavar="COLUMN", help="The column of what was decided at the time."
        ),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Write a commented domain file, named after the table, in the working folder.

    It runs as it is. Its prices and penalties are placeholders for you to replace.
    """
    from satisfice.domains.tables.starter import write_starter
    from satisfice.render.formats import listing

    target = Path(f"{Path(table).stem}.yaml")
    guess = write_starter(Path(table), label, target, today)
    has_today = "today" in guess.roles
    next_command = (
        f"satisfice {'plan' if has_today else 'experiment'} --domain {shlex.quote(str(target))}"
    )
    for warning in guess.warnings:
        warn(f"Warning: {warning}")
    if as_json:
        show_json(
            {
                "path": str(target),
                "n_cases": guess.n_cases,
                "label": label,
                "labels": guess.labels,
                **{role: guess.roles.get(role) for role in _ROLES},
                "sources": guess.sources,
                "categorical": guess.categorical,
                "often_empty": guess.often_empty,
                "proposed": guess.proposed,
                "left_out": guess.left_out,
                "warnings": guess.warnings,
                "next": next_command,
            }
        )
        return
    found = {
        "labels": guess.labels,
        "checks": guess.sources,
        "categories": guess.categorical,
        **{role: [guess.roles[role]] for role in _ROLES if role in guess.roles},
        "maybe": [f"{role}: {name}" for role, name in guess.proposed.items()],
        "left out": [f"{name} ({reason})" for name, reason in guess.left_out.items()],
    }
    advice = _EMPTY.format(listing(guess.often_empty)) if guess.often_empty else ""
    advice = _TODAY.format(guess.roles["today"]) if has_today else advice
    lines = [
        f"Wrote {target} for {guess.n_cases:,} cases.",
        "",
        *(_listed(heading, names) for heading, names in found.items() if names),
        "",
        *([textwrap.fill(advice, 100), ""] if advice else []),
        f"Its prices and penalties are placeholders. Put yours in {target}, then run:",
        "",
        f"  {next_command}",
    ]
    show("\n".join(lines))


def _listed(heading: str, names: list[str]) -> str:
    more = [f"and {len(names) - _SHOWN_NAMES:,} more"] if len(names) > _SHOWN_NAMES else []
    text = ", ".join([*names[:_SHOWN_NAMES], *more])
    return textwrap.fill(text, 100, initial_indent=f"  {heading:<12}", subsequent_indent=" " * 14)

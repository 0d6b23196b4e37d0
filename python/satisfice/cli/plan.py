"""`satisfice plan`."""

from __future__ import annotations

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from satisfice.cli._files import require_files, write_page, write_text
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
from satisfice.inputs.errors import InputError, not_one_of

if TYPE_CHECKING:
    from satisfice.planner import Plan

_PROVIDERS = ("learned", "mock")
_SUFFIXES = (".json", ".mmd", ".mermaid", ".md")


def command(
    domain: DomainOption = None,
    output: Annotated[
        list[str] | None,
        typer.Option(
            metavar="FILE",
            help="Save the plan: .json to run it, .mmd or .md for Mermaid. Repeatable.",
        ),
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
    from satisfice.domains.cases.datasets import find_cases
    from satisfice.experiments.run_setup import set_up_run
    from satisfice.inputs.config import parse_assignments
    from satisfice.planner import summary
    from satisfice.planner.plan_report import report_on_plan
    from satisfice.render.terminal import to_text

    if provider not in (None, *_PROVIDERS):
        raise InputError(not_one_of("--provider", provider, _PROVIDERS))
    overrides = parse_assignments(assignments) | ({} if seed is None else {"seed": seed})
    setup = set_up_run(domain, config, overrides, strategies=["planned"], provider=provider)
    settings = setup.settings
    _check_suffixes(output or [])
    require_files(*output or (), html)
    cases = find_cases(settings.domain, settings.cfg, "dev")
    own_labels = setup.provider == "learned"
    with resumable(), progress_bar(cases.survey.count) as progress:
        found = report_on_plan(settings, cases, own_labels, progress)
    if as_json:
        for warning in found.warnings:
            warn(f"Warning: {warning}")
        show_json(summary.to_dict(found))
    else:
        show(to_text(summary.to_document(found, as_page=False)))
    for name in output or ():
        write_text(name, _content(found.plan, Path(name).suffix.lower()))
    write_page(html, lambda: summary.to_document(found, as_page=True))


def _check_suffixes(outputs: list[str]) -> None:
    for name in outputs:
        if Path(name).suffix.lower() not in _SUFFIXES:
            raise InputError(
                f"--output {name}: end its name in .json for a plan that can be run, or in .mmd "
                "or .md for Mermaid. --html writes a page."
            )


def _content(plan: Plan, suffix: str) -> str:
    from satisfice.planner.exports.chart import flowchart
    from satisfice.planner.exports.plan_file import plan_to_dict
    from satisfice.render.flowchart import as_mermaid

    if suffix == ".json":
        return json.dumps(plan_to_dict(plan), indent=1) + "\n"
    mermaid = as_mermaid(flowchart(plan))
    return f"```mermaid\n{mermaid}```\n" if suffix == ".md" else mermaid

"""`satisfice route`. Its commands import the routing package only once they run."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from satisfice.cli._files import require_files, write_page
from satisfice.cli._shared import HtmlOption, JsonFlag, show, show_json
from satisfice.cli.route import frontier, run
from satisfice.cli.route._shared import RunsDirOption, TolerancesOption

app = typer.Typer(
    help="Evaluate a cascade, cache or hand-off: did the routing earn its money?",
    no_args_is_help=True,
    rich_markup_mode=None,
)

RunArgument = Annotated[str, typer.Argument(help="A run file, a run's id, or latest.")]


@app.command()
def init(
    folder: Annotated[str | None, typer.Argument(metavar="[DIR]", show_default=False)] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace files that exist.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Write a two-route toy and 20 golden items, which run with no key."""
    from satisfice.routing.running.scaffold import DEFAULT_FOLDER, write_example

    written = write_example(Path(folder or DEFAULT_FOLDER), force=force)
    command = "satisfice route run" + (f' --config "{written[-1]}"' if folder else "")
    if as_json:
        show_json({"files": written, "next": command})
    else:
        show(f"Wrote {', '.join(map(str, written))}.\nNext: {command}")


app.command("run")(run.command)


@app.command()
def compare(
    run: RunArgument,
    baseline: RunArgument,
    tolerances: TolerancesOption = None,
    runs_dir: RunsDirOption = None,
    html: HtmlOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Compare two saved runs. Exits with 1 on a regression, and 3 if they cannot be compared."""
    from satisfice.render.terminal import to_text
    from satisfice.routing import baseline as baselines
    from satisfice.routing.reports.comparison import comparison_document
    from satisfice.routing.running.places import find_run
    from satisfice.routing.running.settings import read_tolerances

    allowed = read_tolerances(tolerances)
    require_files(html)
    (now, _), (before, path) = find_run(run, runs_dir), find_run(baseline, runs_dir)
    block = {**baselines.compare(now, before, allowed), "path": str(path)}
    if as_json:
        show_json(block)
    else:
        show(to_text(comparison_document(block)))
    write_page(html, lambda: comparison_document(block, charts=True))
    raise typer.Exit(block["exit_code"])


@app.command()
def summary(
    run: RunArgument,
    output: Annotated[
        str | None, typer.Option(metavar="FILE", help="Write it here rather than print it.")
    ] = None,
    runs_dir: RunsDirOption = None,
    html: HtmlOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Give a run's aggregates as JSON, with no item, id or note, so that it is safe to share."""
    from satisfice.inputs.errors import InputError
    from satisfice.routing import artifact
    from satisfice.routing.analysis.soundness import damage
    from satisfice.routing.reports.run import run_document
    from satisfice.routing.running.places import find_run

    whole, path = find_run(run, runs_dir)
    if not whole.get("summary_only") and (problem := damage(whole)):
        raise InputError(f"{path}: {problem}. Give a run file as it was written.")
    if output and Path(output).resolve() == path.resolve():
        raise InputError(f"--output would replace {path} itself. Name another file.")
    try:
        shared = artifact.summary(whole)
        write_page(html, lambda: run_document(shared, charts=True))
    except InputError:
        raise
    except (AttributeError, LookupError, TypeError, ValueError):
        raise InputError(
            f"{path}: its aggregates are malformed. Give it as it was written."
        ) from None
    if output:
        try:
            artifact.write_run(shared, output)
        except OSError as error:
            raise InputError(f"{output} cannot be written ({error.strerror}).") from None
    if output and not as_json:
        show(f"Wrote {output}.")
    else:
        show_json(shared)


app.command("frontier")(frontier.command)


@app.command()
def schema(as_json: JsonFlag = False) -> None:
    """Print the JSON Schema of the run file."""
    from importlib.resources import files

    show(files("satisfice.routing").joinpath("run.schema.json").read_text("utf-8").rstrip())

"""The command line. Only the command that is asked for is imported, which keeps start-up short."""

from __future__ import annotations

import atexit
import gc
import io
import os
import sys
import threading
from collections.abc import Collection, Sequence
from contextlib import nullcontext
from importlib import import_module
from typing import Annotated

import typer

from satisfice.cli._shared import BAD_INPUT, INTERRUPTED, NOT_MEASURED, keep_stdout_for_json, warn
from satisfice.inputs.errors import ConstraintClash, InputError

_SECONDS_TO_EXIT = 2

COMMANDS = {
    "init": ("init", "Write a starter domain file for a table of past decisions."),
    "overview": ("overview", "Show the domain, settings, data and saved results."),
    "experiment": ("experiment", "Run strategies on the same cases and compare their total cost."),
    "evaluate": ("evaluate", "Score a saved batch again, under any prices or penalties."),
    "plan": ("plan", "Find the cheapest way to check, as a flowchart."),
    "import": ("import_log", "Turn a log of decisions, or an agent's traces, into a batch."),
    "export": ("export", "Write a batch with one row a decision."),
    "answers": ("answers", "Join right answers to the saved live decisions."),
    "route": ("route", "Evaluate a cascade, cache or hand-off."),
    "verify": ("verify", "Check claims against documents by fixed rules."),
}


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs one command and gives its exit code."""
    if arguments is not None:
        return _run(arguments, owns_process=False)
    _prepare_process()
    code = _run(sys.argv[1:], owns_process=True)
    if threading.active_count() > 1:
        _leave_hung_threads(code)
    return code


def _run(arguments: Sequence[str], *, owns_process: bool) -> int:
    as_json = "--json" in arguments and not {"--help", "-h"} & {*arguments}
    try:
        with keep_stdout_for_json(until_exit=owns_process) if as_json else nullcontext():
            build_app(arguments[:1])(list(arguments), prog_name="satisfice")
    except SystemExit as done:
        return done.code if isinstance(done.code, int) else BAD_INPUT
    except ConstraintClash as error:
        return _fail(error, NOT_MEASURED)
    except InputError as error:
        return _fail(error, BAD_INPUT)
    except KeyboardInterrupt as error:
        return _fail(error, INTERRUPTED)
    except OSError as error:
        return _fail(error, NOT_MEASURED)
    return 0


def build_app(loaded: Collection[str] = COMMANDS) -> typer.Typer:
    """Commands that are not `loaded` are only listed."""
    app = typer.Typer(
        help="Find out which checks are worth paying for before an AI decides, and prove it.",
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["--help", "-h"], "max_content_width": 100},
    )
    app.callback()(_options)
    for name, (module_name, summary) in COMMANDS.items():
        module = import_module(f"{__name__}.{module_name}") if name in loaded else None
        if group := getattr(module, "app", None):
            app.add_typer(group, name=name, short_help=summary)
        else:
            app.command(name, short_help=summary)(module.command if module else lambda: None)
    return app


def _show_version(wanted: bool) -> None:
    if wanted:
        from satisfice._version import __version__

        print(f"satisfice {__version__}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", help="Show the version.", callback=_show_version)
    ] = False,
) -> None:
    pass


def _prepare_process() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # Half an emoji must not cost a report.
            stream.reconfigure(errors="backslashreplace")
    # Nothing here multiplies large matrices, and OpenBLAS's threads are slow to start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)  # Spares the last collection, which takes longer than a re-score.


def _leave_hung_threads(code: int) -> None:
    """Python would wait for ever on a thread that a timed-out decision left in its own pool."""
    from satisfice.engine.meter import any_expired

    if any_expired.is_set():
        timer = threading.Timer(_SECONDS_TO_EXIT, os._exit, [code])
        timer.daemon = True
        timer.start()


def _fail(error: BaseException, code: int) -> int:
    cause = "Interrupted." if code == INTERRUPTED else f"Error: {error}"
    warn("\n".join([cause, *getattr(error, "__notes__", ())]))
    return code

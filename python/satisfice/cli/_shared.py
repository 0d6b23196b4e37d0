"""What the commands have in common: options, exit codes, output and the progress bar."""

from __future__ import annotations

import json
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout, suppress
from time import monotonic
from typing import Annotated, Any, TextIO

import typer

GATE_FAILED = 1
BAD_INPUT = 2
NOT_MEASURED = 3
INTERRUPTED = 130

JsonFlag = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
ConfigOption = Annotated[
    str | None,
    typer.Option("--config", metavar="FILE", help="Settings; by default config/default.yaml."),
]
DomainOption = Annotated[
    str | None,
    typer.Option(
        "--domain", metavar="REF", help="A name, a YAML file, file.py:NAME or module:NAME."
    ),
]
SetOption = Annotated[
    list[str] | None,
    typer.Option(
        "--set", metavar="KEY=VALUE", help="Change a setting, like loss.approve=50. Repeatable."
    ),
]
HtmlOption = Annotated[
    str | None, typer.Option("--html", metavar="FILE", help="Also write a self-contained page.")
]

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_real_stdout: list[TextIO] = []


@contextmanager
def keep_stdout_for_json(*, until_exit: bool) -> Iterator[None]:
    """Whatever a user's code prints goes to stderr, so that stdout stays one JSON document.

    `until_exit` also covers what threads, exit handlers and C's buffers print after the command.
    """
    stdout = sys.stdout
    with ExitStack() as undo:
        # Child processes and native code write to the descriptor, past `sys.stdout`.
        with suppress(AttributeError, OSError, ValueError):  # A stream may be closed, or no file.
            if (stdout.fileno(), sys.stderr.fileno()) == (1, 2):
                stdout.flush()
                kept = os.fdopen(os.dup(1), "w", encoding=stdout.encoding, errors=stdout.errors)
                undo.enter_context(kept)
                os.dup2(2, 1)
                if not until_exit:
                    undo.callback(os.dup2, kept.fileno(), 1)
                undo.callback(stdout.flush)
                stdout = kept
        _real_stdout.append(stdout)
        undo.callback(_real_stdout.pop)
        with redirect_stdout(sys.stderr):
            yield


def show(text: str) -> None:
    """Prints a result. A reader that has had enough, such as `head`, changes no exit code."""
    stdout = _real_stdout[-1] if _real_stdout else sys.stdout
    try:
        print(_harmless(text), file=stdout, flush=True)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stdout.fileno())


def show_json(document: Any) -> None:
    show(json.dumps(document, indent=2, default=str))


def warn(text: str) -> None:
    print(_harmless(text), file=sys.stderr, flush=True)


@contextmanager
def resumable() -> Iterator[None]:
    """Around a run: says how far it got if it is cut short, which typer would swallow."""
    try:
        yield
    except KeyboardInterrupt as error:
        warn("\n".join(["Interrupted.", *getattr(error, "__notes__", ())]))
        raise typer.Exit(INTERRUPTED) from None


@contextmanager
def progress_bar(total: int | None, unit: str = "cases") -> Iterator[Callable[[float], None]]:
    """Takes the fraction done. It draws on a terminal, and elsewhere writes a line now and then."""
    live = sys.stderr.isatty()
    pause = 0.1 if live else 10.0
    first: tuple[float, float] | None = None
    drawn_at, width = monotonic(), 0

    def update(fraction: float) -> None:
        nonlocal first, drawn_at, width
        now = monotonic()
        first = first or (now, fraction)
        if now - drawn_at < pause or fraction <= first[1]:
            return
        rate = (fraction - first[1]) / (now - first[0])
        minutes, seconds = divmod(round((1 - fraction) / rate), 60)
        done = f"{fraction:.0%}"
        if total is not None:
            speed = f"{rate * total:,.{int(rate * total < 10)}f}/s"
            done = f"{round(fraction * total):,}/{total:,} {unit}, {speed}"
        line = f"[{'#' * int(24 * fraction):-<24}] {done}, {minutes}:{seconds:02} left"
        print(f"\r{line:<{width}}" if live else f"{line}\n", end="", file=sys.stderr, flush=True)
        drawn_at, width = now, len(line)

    try:
        yield update
    finally:
        if live and width:
            print(f"\r{'':<{width}}\r", end="", file=sys.stderr, flush=True)


def _harmless(text: str) -> str:
    return _CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", text)

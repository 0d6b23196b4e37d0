"""Routing evaluation: did the cascade, cache or hand-off earn its money?

Names are imported on first use, so that a pipeline which only returns `Decision` stays light.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from satisfice._version import __version__ as __version__
from satisfice.routing._decision import Decision

if TYPE_CHECKING:
    from satisfice.routing.analysis.cost_frontier import frontier
    from satisfice.routing.reports.run import render_terminal
    from satisfice.routing.running.harness import Harness
    from satisfice.routing.scorers import contains, exact, normalized

__all__ = ["Decision", "Harness", "contains", "exact", "frontier", "normalized", "render_terminal"]

_HOMES = {
    "Harness": "running.harness",
    "contains": "scorers",
    "exact": "scorers",
    "frontier": "analysis.cost_frontier",
    "normalized": "scorers",
    "render_terminal": "reports.run",
}


def __getattr__(name: str) -> Any:
    if name in ("artifact", "baseline", "metrics", "scorers"):
        return import_module(f"{__name__}.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(__all__)

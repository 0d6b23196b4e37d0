"""Find out which checks are worth paying for before an AI decides, and prove it.

Names are imported on first use, so that importing the package costs next to nothing.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from satisfice._version import __version__ as __version__

# These two share their names with their modules, which would hide them if they came later.
from satisfice.evaluate import compare_to_baseline, evaluate
from satisfice.overview import overview

if TYPE_CHECKING:
    from satisfice import connectors, stats
    from satisfice.domains.cases.case import Case, FixtureSource, SourceRecord
    from satisfice.domains.domain import Assessment, Domain, Source
    from satisfice.domains.registry import get_domain, register_domain
    from satisfice.domains.tables import table_domain
    from satisfice.experiments.decision_logs.exporting import export_log
    from satisfice.experiments.decision_logs.importing import import_log
    from satisfice.experiments.experiment import Experiment, run_case
    from satisfice.experiments.live import decide
    from satisfice.experiments.planning import PlanResult, plan
    from satisfice.experiments.result import ExperimentResult
    from satisfice.experiments.runs import RunResult
    from satisfice.inputs.errors import InputError
    from satisfice.providers.calls import CallRecord
    from satisfice.scoring.report import Report
    from satisfice.strategies.built_in import register_strategy
    from satisfice.strategies.session import Session

_HOMES = {
    "Assessment": "domains.domain",
    "CallRecord": "providers.calls",
    "Case": "domains.cases.case",
    "Domain": "domains.domain",
    "Experiment": "experiments.experiment",
    "ExperimentResult": "experiments.result",
    "FixtureSource": "domains.cases.case",
    "InputError": "inputs.errors",
    "PlanResult": "experiments.planning",
    "Report": "scoring.report",
    "RunResult": "experiments.runs",
    "Session": "strategies.session",
    "Source": "domains.domain",
    "SourceRecord": "domains.cases.case",
    "decide": "experiments.live",
    "export_log": "experiments.decision_logs.exporting",
    "get_domain": "domains.registry",
    "import_log": "experiments.decision_logs.importing",
    "plan": "experiments.planning",
    "register_domain": "domains.registry",
    "register_strategy": "strategies.built_in",
    "run_case": "experiments.experiment",
    "table_domain": "domains.tables",
}

__all__ = [
    "Assessment",
    "CallRecord",
    "Case",
    "Domain",
    "Experiment",
    "ExperimentResult",
    "FixtureSource",
    "InputError",
    "PlanResult",
    "Report",
    "RunResult",
    "Session",
    "Source",
    "SourceRecord",
    "compare_to_baseline",
    "connectors",
    "decide",
    "evaluate",
    "export_log",
    "get_domain",
    "import_log",
    "overview",
    "plan",
    "register_domain",
    "register_strategy",
    "run_case",
    "stats",
    "table_domain",
]


def __getattr__(name: str) -> Any:
    if name in ("claims", "connectors", "domains", "routing", "stats"):
        return import_module(f"{__name__}.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = value = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return sorted([*__all__, "__version__"])

"""Finds a domain's cheapest plan, for `satisfice plan` and for Python programs."""

from __future__ import annotations

import json
import os
import warnings
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from satisfice.domains.cases.datasets import find_cases
from satisfice.domains.domain import Domain
from satisfice.domains.observation import Decision
from satisfice.domains.registry import DomainLike
from satisfice.domains.tables.source import TableSource
from satisfice.experiments.run_setup import LEARNED, set_up_run
from satisfice.inputs.config import ConfigLike
from satisfice.inputs.errors import InputError, not_one_of
from satisfice.inputs.folders import require_files, save_text
from satisfice.planner import summary
from satisfice.planner.exports.columns import table_tree
from satisfice.planner.exports.files import checked_files, content, is_code
from satisfice.planner.exports.plan_file import checked_for, plan_from_dict, plan_to_dict
from satisfice.planner.plan_report import PlanReport, report_on_plan
from satisfice.planner.policy import Plan
from satisfice.render import page, terminal
from satisfice.strategies.session import Session

PathLike = str | os.PathLike[str]
_PROVIDERS = ("learned", "mock")
_KINDS = ("tree", "any")


class PlanResult:
    r"""The plan that `satisfice.plan` found, with its cost on held-out cases.

    Give it as a strategy to `Experiment`, `run_case` or `decide`, where it is named `plan` and
    decides as its saved file would. In a notebook it shows itself.

    Example:
        >>> from pathlib import Path
        >>> _ = Path("orders.csv").write_text("scan,answer\n" + "lost,refund\nsigned,deny\n" * 15)
        >>> prices = {"sources": {"scan": 0.5}, "loss": {"refund": 40, "deny": 90}}
        >>> orders = table_domain("orders.csv", label="answer", **prices)
        >>> sources = {"scan": lambda subject: {"scan": "lost"}}
        >>> decide(orders, "It never came.", sources, strategy=plan(orders)).terminal.action
        'refund'
    """

    def __init__(
        self, report: PlanReport, domain: Domain, again: Callable[..., PlanReport]
    ) -> None:
        self._report, self._domain, self._again = report, domain, again
        # Made now, as the table may have changed by the time that the plan is saved.
        table, is_tree = domain._source, report.any_kind is not None
        self._tree = (
            table_tree(report.plan, table) if is_tree and isinstance(table, TableSource) else None
        )
        self._in_its_place: PlanResult | None = None
        self._files: dict[Path, None] = {}
        self.__name__ = "plan"

    @property
    def headline(self) -> str:
        """What the plan costs against its rivals, and whether that is settled."""
        return summary.headline(self._report)

    @property
    def files(self) -> list[Path]:
        """The files that it has been saved to."""
        return list(self._files)

    def to_dict(self) -> dict[str, Any]:
        """What `satisfice plan --json` prints."""
        return summary.to_dict(self._report)

    def to_text(self) -> str:
        """What `satisfice plan` prints."""
        return terminal.to_text(summary.to_document(self._report, as_page=False))

    def to_html(self) -> str:
        """One self-contained page."""
        return page.to_html(summary.to_document(self._report, as_page=True))

    def save(self, path: PathLike) -> None:
        """Writes the plan to a file.

        Args:
            path: Its ending says what is written: `.json` is a plan that Satisfice can run, `.mmd`
                or `.md` a Mermaid flowchart, and `.html` the page. `.sql` and `.py` are code, with
                the JSON plan beside them. They hold a tree, so without `kind="tree"` one is planned
                now, and a warning says what it costs.
        """
        file = Path(path)
        if file.suffix.lower() in (".html", ".htm"):
            self._write({file: self.to_html()})
            return
        files, saved, other = checked_files(file, self._domain), self, self._in_its_place
        # The JSON beside a tree's code must stay that tree.
        if (is_code(file) and not self._tree) or (other and file in other._files):
            saved = other or PlanResult(self._again(kind="tree"), self._domain, self._again)
            self._in_its_place = saved
            said = f"{file} holds a tree, which is not this plan. {saved.headline}"
            warnings.warn(f'{said} Plan with kind="tree" to see it.', stacklevel=2)
        saved._write({each: content(saved._report.plan, saved._tree, each) for each in files})
        self._files |= saved._files

    def __call__(self, session: Session) -> Decision:
        return self._as_saved(session)

    def __str__(self) -> str:
        return self.to_text()

    def __repr__(self) -> str:
        return f"PlanResult(domain={self._domain.name!r}, headline={self.headline!r})"

    def _repr_html_(self) -> str:
        return page.to_fragment(summary.to_document(self._report, as_page=True))

    def _plan_for(self, domain: Domain) -> Plan:
        """What a run uses in its place."""
        return checked_for(domain, self._as_saved, "The plan")

    @cached_property
    def _as_saved(self) -> Plan:
        return plan_from_dict(json.loads(json.dumps(plan_to_dict(self._report.plan))), "The plan")

    def _write(self, texts: Mapping[Path, str]) -> None:
        require_files(*texts)
        for file, text in texts.items():
            save_text(file, text)
            self._files[file] = None


def plan(
    domain: DomainLike | None = None,
    *,
    kind: str | None = None,
    provider: str | None = None,
    seed: int | None = None,
    output: PathLike | Iterable[PathLike] | None = None,
    html: PathLike | None = None,
    overrides: Mapping[str, Any] | None = None,
    config: ConfigLike = None,
    progress: Callable[[float], object] | None = None,
) -> PlanResult:
    r"""Finds the cheapest way to check, on the cases of dev. It calls no model and spends nothing.

    Args:
        domain: A domain, its name or its file. By default, the configured one.
        kind: `tree` for plain questions with no model inside, or `any`. By default `any`, unless
            `output` names a `.sql` or `.py` file.
        provider: Who gives the label: `learned` (the plan itself) or `mock` (the domain's rule).
        seed: For folds and fits.
        output: A file or several to save the plan to, as `PlanResult.save` does.
        html: A file to write the page to.
        overrides: Settings to change, as `--set` does, like `{"loss.approve": 200}`.
        config: A settings file, or an experiment's `cfg`.
        progress: Is called with the fraction done.

    Example:
        >>> from pathlib import Path
        >>> _ = Path("orders.csv").write_text("scan,answer\n" + "lost,refund\nsigned,deny\n" * 15)
        >>> prices = {"sources": {"scan": 0.5}, "loss": {"refund": 40, "deny": 90}}
        >>> orders = table_domain("orders.csv", label="answer", **prices)
        >>> print(plan(orders, output="plan.json").headline)
        Planned checks cost 0.50 a case on 30 held-out cases, ...
    """
    if provider not in (None, *_PROVIDERS):
        raise InputError(not_one_of("--provider", provider, _PROVIDERS))
    if kind not in (None, *_KINDS):
        raise InputError(not_one_of("--kind", kind, _KINDS))
    if seed is not None and isinstance(overrides, Mapping | None):
        overrides = {**(overrides or {}), "seed": seed}
    setup = set_up_run(domain, config, overrides, strategies=["planned"], provider=provider)
    settings = setup.settings
    files = [Path(output)] if isinstance(output, str | os.PathLike) else [*map(Path, output or ())]
    written = [each for file in files for each in checked_files(file, settings.domain)]
    if code := next(filter(is_code, files), None):
        if kind == "any":
            raise InputError(f"--output {code} can hold only a tree. Leave --kind out.")
        kind = "tree"
    require_files(*written, None if html is None else Path(html))
    cases = find_cases(settings.domain, settings.cfg, "dev")
    own_labels = setup.provider == LEARNED
    search = partial(report_on_plan, settings, cases, own_labels, progress=_unheeded)
    report = search(progress=progress or _unheeded, kind="tree" if kind == "tree" else "any")
    result = PlanResult(report, settings.domain, search)
    for file in files:
        result.save(file)
    if html is not None:
        result._write({Path(html): result.to_html()})
    return result


def _unheeded(fraction: float) -> None:
    pass

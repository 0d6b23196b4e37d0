"""Runs strategies on the same cases, and keeps what they decided and spent."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from satisfice.domains.cases.case import Case
from satisfice.domains.cases.datasets import CaseSet, find_cases, read_item
from satisfice.domains.cases.periods import time_cuts
from satisfice.domains.cases.shuffling import shuffled
from satisfice.domains.domain import Domain
from satisfice.domains.registry import DEFAULT_DOMAIN, DomainLike
from satisfice.engine.budget import Budget
from satisfice.engine.executors.thread_pool import decide_now
from satisfice.engine.job import Job
from satisfice.engine.run import Runner, RunOptions
from satisfice.experiments.arms import as_references, model_names
from satisfice.experiments.estimate import estimate
from satisfice.experiments.recipe import read_recipe, require_unchanged, write_recipe
from satisfice.experiments.redo import ResumedJob, failed_cases, reopen_failed, with_kept_decisions
from satisfice.experiments.result import ExperimentResult, export_result
from satisfice.experiments.run_setup import AGENT, RunSetup, set_up_run
from satisfice.experiments.runs import Origin, RunResult
from satisfice.experiments.settling import require_settleable, rounds
from satisfice.experiments.stored import StoredRuns
from satisfice.inputs.config import Config, ConfigLike, load_config
from satisfice.inputs.errors import quote
from satisfice.inputs.folders import require_writable
from satisfice.inputs.validation import whole_number
from satisfice.ledger.info import EVIDENCE, EvidenceInfo
from satisfice.ledger.outcome import TODAY
from satisfice.ledger.reply_cache import ReplyCache
from satisfice.ledger.store import Batch, Store

if TYPE_CHECKING:
    from satisfice.planner import Fits

MAX_TRIALS = 1000


@dataclass(eq=False)
class Experiment:
    """A comparison of strategies on the same cases. Nothing is spent until `run`.

    Args:
        domain: Anything that `get_domain` takes; by default the configured one, or `returns`.
        split: Which of its cases: `dev`, or `test` for a last look.
        strategies: Names, functions, `file.py:NAME` or plans; by default the built-in ones.
        provider: The decision-maker: `mock` (the default), `learned` (a table's default),
            `openai`, `openai-responses`, `openai-chat` or `file.py:FACTORY`.
        limit: Decide only this many of the cases, from the first.
        trials: How often each case is decided. It is still one case in the intervals.
        cases: In place of the split's file: some `Case`s, another file, or how many to generate.
        overrides: Settings to change, as `--set` does, like `{"loss": {"approve": 80}}`.
        config: A settings file, or another experiment's `cfg`; by default `config/default.yaml`.
        adapter_factory: Makes your own decision-maker, with `select(obs)` and `classify(obs)`.
        save: False keeps the batch in memory, and writes no results.
        connectors: A function for each source that is fetched live where a case does not hold it.
        model: The model to call, or several to compare.
        base_url: The address of an OpenAI-compatible server.
        budget: The most cash, in dollars, for the run's model calls and live checks.
        concurrency: How many paid calls are in flight at once; by default one for each worker.
        workers: How many processes decide.
        scheduler: A Dask scheduler's address, to use its cluster in place of `workers`.
        cache: Whether a model request that was made before is answered from the store.
        until_settled: Whether to shuffle the cases, and stop once every comparison is settled.

    Attributes:
        dom: The `Domain` itself.
        cfg: The settings in force.

    Example:
        >>> result = Experiment("returns", strategies=["selective", "fetch_all"], cases=20).run()
        >>> len(result.runs), result.report().reference
        (40, 'fetch_all')
    """

    domain: DomainLike | None = None
    split: str = "dev"
    strategies: Sequence[Any] | str | None = None
    provider: str | None = None
    limit: int | None = None
    trials: int = 1
    cases: Iterable[Case] | int | str | Path | None = field(default=None, repr=False)
    overrides: Mapping[str, Any] | None = None
    config: ConfigLike = field(default=None, repr=False)
    adapter_factory: Callable[[], Any] | None = None
    save: bool = True
    _: KW_ONLY
    connectors: Mapping[str, Callable[..., Any]] | None = field(default=None, repr=False)
    model: str | Sequence[str] | None = None
    base_url: str | None = field(default=None, repr=False)
    budget: float | None = None
    concurrency: int | None = None
    workers: int = 1
    scheduler: str | None = None
    cache: bool = False
    until_settled: bool = False

    def __post_init__(self) -> None:
        whole_number(self.trials, "trials", 1, MAX_TRIALS)
        self._options()
        if isinstance(self.strategies, Iterator):
            self.strategies = list(self.strategies)
        if not isinstance(self.model, str | None):
            self.model = model_names(self.model)
        setup = self._set_up(self.strategies, self.domain, self.config, self.overrides)
        setup.check_reference()
        self.dom: Domain = setup.settings.domain
        self.cfg: Config = setup.settings.cfg
        default = AGENT if setup.provider == AGENT else self.dom._source.default_provider
        self.provider = self.provider or default
        if isinstance(self.cases, Iterable) and not isinstance(self.cases, Sequence):
            self.cases = list(self.cases)
        if self.strategies is None:
            self.strategies = list(self.dom._source.default_strategies)
        self._resumed: Batch | None = None
        self._redo_failed = False
        self._found: tuple[Any, CaseSet] | None = None
        self._fitted: tuple[Any, Fits, str] | None = None

    @classmethod
    def resume(
        cls,
        batch: str = "latest",
        *,
        config: ConfigLike = None,
        redo_failed: bool = False,
        **given: Any,
    ) -> Experiment:
        """The experiment that began a batch; its `run()` decides the cases that are left.

        Args:
            batch: The batch's id.
            config: Settings, which only say where the store is.
            redo_failed: Whether decisions that failed by a time-out, a server's error or a crash
                are made again. No answered call is paid twice; the first bill stays in the cash.
            **given: Arguments to change, such as `budget`, and the Python objects that it had.
        """
        with Store(load_config(config).db_path) as store:
            saved = store.batch(batch, EVIDENCE)
        experiment = cls(**read_recipe(store, saved, given))
        experiment._resumed, experiment._redo_failed = saved, redo_failed
        return experiment

    def load_cases(self) -> list[Case]:
        """The experiment's cases, read afresh, up to its `limit`."""
        return list(self._cases(fresh=True))

    def estimate(self) -> dict[str, Any]:
        """The most calls and money that `run` can use. Nothing is spent."""
        done = self._resumed.done_cases if self._resumed else 0
        if self._resumed and self._redo_failed:
            with Store(self.cfg.db_path) as store:
                done -= sum(1 for _ in failed_cases(store, self._resumed))
        cases = self._to_decide()
        return estimate(self._setup(self.strategies), cases, cases.survey.count - done, self.trials)

    def run(self, progress: Callable[[float], object] | None = None) -> ExperimentResult:
        """Decides every case under every strategy.

        Args:
            progress: Is called with the fraction done.
        """
        return self._run(self._to_decide(fresh=True), progress)

    def run_case(self, case: int | str | Case, strategy: Any = "selective") -> RunResult:
        """Makes one decision, which is not saved.

        Args:
            case: An index, an id, or the case itself.
            strategy: A name or a function. Of several models the first is used, unless the name is
                `STRATEGY@MODEL`.
        """
        return self._run_case(case, strategy, first_only=True)[0]

    def _run_case(
        self, case: int | str | Case, strategy: Any, *, first_only: bool = False
    ) -> list[RunResult]:
        """A decision with each model."""
        known = self._setup(self.strategies)
        if named := [arm for arm in known.arms if strategy in (arm.name, arm.strategy_name)]:
            setup = replace(known, arms=named)
        else:
            setup = self._set_up([strategy], self.dom, self.cfg)
        if first_only:
            setup = replace(setup, arms=setup.arms[:1])
        setup.check(self.budget)
        chosen = case if isinstance(case, Case) else self._cases().find(case)
        fits = self._fit(setup)[0] if setup.to_fit else None
        with Store(self.cfg.db_path if self.cache and self.save else None) as store:
            budget = Budget(limit=self.budget, cache=ReplyCache(store) if self.cache else None)
            return _decide_one(setup, fits, chosen, budget=budget, answers=self._past_answers())

    def _run(self, cases: CaseSet, progress: Callable[[float], object] | None) -> ExperimentResult:
        cfg, setup = self.cfg, self._setup(self.strategies)
        setup.check(self.budget)
        setup.check_cases(cases.survey)
        if self.until_settled:
            require_settleable(setup, self._resumed)
        store = Store(cfg.db_path if self.save else None)
        if store.path:
            require_writable(store.path.parent)
            require_writable(cfg.exports_dir)
        fits, dev_hash = self._fit(setup) if setup.to_fit else (None, "")
        info = self._info(setup, cases, dev_hash, fits)
        if self._resumed.info.get("sequential") if self._resumed else self.until_settled:
            cases, sequential = shuffled(cases, cfg.seed, by_answer=bool(cfg.prevalence))
            info = replace(info, sequential=sequential)
        if self._resumed:
            require_unchanged(self._resumed, info, cases.survey.count)
        job: Job = setup.job(fits, cases.read, self.trials, answers=self._past_answers())
        with store, Runner(ResumedJob(job) if self._resumed else job, self._options()) as runner:
            batch = self._resumed or store.create(EVIDENCE, info.to_dict(), cases.survey.count)
            if self._redo_failed:
                reopen_failed(store, batch, setup.settings.sources)
            items = with_kept_decisions(store, batch, cases.items())
            log_path = cfg.log_path if self.save else None
            parts = rounds(store, batch, stop=self.until_settled) if info.sequential else None
            batch = runner.run(
                store, batch, items, log_path=log_path, progress=progress, rounds=parts
            )
            folder = Path(cfg.exports_dir) / batch.id if self.save and batch.done_cases else None
            runs = StoredRuns(store, batch, self.dom)
            result = ExperimentResult(
                batch.id, info.domain, self.split, info.provider, info.strategies, runs, folder,
                batch.stopped,
            )  # fmt: skip
            if folder:
                export_result(result, folder)
        return result

    def _options(self) -> RunOptions:
        return RunOptions(
            self.budget, self.concurrency, self.workers, self.scheduler, cache=self.cache
        )

    def _setup(self, strategies: Any) -> RunSetup:
        """From `cfg` as it stands now, since a program may have changed it."""
        return self._set_up(strategies, self.dom, self.cfg)

    def _set_up(self, strategies: Any, *settings: Any) -> RunSetup:
        return set_up_run(
            *settings, strategies=strategies, provider=self.provider, model=self.model,
            base_url=self.base_url, adapter_factory=self.adapter_factory,
            connectors=self.connectors,
        )  # fmt: skip

    def _cases(self, *, fresh: bool = False) -> CaseSet:
        """Only a run must see the files as they are now; other calls reuse the last reading."""
        key = (self.split, id(self.cases), self.limit, self.cfg.seed, self.cfg.data_dir)
        if fresh or self._found is None or self._found[0] != key:
            self._found = key, find_cases(self.dom, self.cfg, self.split, self.cases, self.limit)
        return self._found[1]

    def _to_decide(self, *, fresh: bool = False) -> CaseSet:
        """The cases of a run. Where they say what was decided at the time, `today` joins it."""
        cases, given = self._cases(fresh=fresh), self.strategies
        is_new = cases.survey.has_today and not self._resumed
        if is_new and TODAY not in self._setup(given).strategies:
            self.strategies = [TODAY, *as_references(given)]
        if cases.survey.times is None or self.split != "dev" or not self._setup(given).to_fit:
            return cases
        if self.limit is not None:
            cases = find_cases(self.dom, self.cfg, self.split, self.cases)
        return cases.since(time_cuts(cases.survey.times or (), self.dom.folds)[0], self.limit)

    def _past_answers(self) -> Mapping[str, float]:
        """They choose what a failure answers, in a domain with no fallback."""
        if self.dom.fallback:
            return {}
        return self.dom._source.answers("dev") or self._cases().survey.answers

    def _fit(self, setup: RunSetup) -> tuple[Fits, str]:
        """On all of `dev`, whatever the limit. Cases that were given stand in for their split."""
        cross_fit = self.split == "dev"
        given = self.cases if cross_fit or isinstance(self.cases, int) else None
        whole = cross_fit and self.limit is None
        dev = self._cases() if whole else find_cases(self.dom, self.cfg, "dev", given)
        key = (dev.survey.data_hash, cross_fit, setup.settings.config_hash, setup.to_fit)
        if self._fitted is None or self._fitted[0] != key:
            fits = setup.fit(dev, cross_fit=cross_fit)
            self._fitted = key, fits, dev.survey.data_hash
        return self._fitted[1:]

    def _info(
        self, setup: RunSetup, cases: CaseSet, dev_hash: str, fits: Fits | None
    ) -> EvidenceInfo:
        survey = cases.survey
        absent = [s for s in survey.absent_sources if s not in (self.connectors or ())]
        caveats = [*self.dom._source.caveats(setup.settings.cost_model), *cases.notes]
        caveats += fits.warnings if fits else []
        for name, plan in setup.saved_plans.items():
            caveats += plan.caveats(name, setup.settings.cost_model, cases)
        meaning = "it was never run" if survey.has_today else "it is always unavailable"
        caveats += [f"No case holds the source {quote(s)}: {meaning}." for s in absent]
        domain_ref = self.domain or load_config(self.config).domain or DEFAULT_DOMAIN
        return setup.info(
            split=self.split,
            trials=self.trials,
            data_hash=survey.data_hash,
            generator_version=survey.generator_version,
            caveats=caveats,
            doubtful_sources=survey.doubtful_sources,
            audit_doubt=survey.audit_doubt,
            flowcharts=setup.flowcharts(fits),
            recipe=write_recipe(vars(self), domain_ref, setup, dev_hash),
        )


def run_case(
    case: Case,
    strategy: Any,
    cfg: ConfigLike = None,
    provider: str | None = None,
    domain: DomainLike | None = None,
    seed: int | None = None,
    trial: int = 0,
    batch_id: str | None = None,
    adapter: Any = None,
    pricing: Mapping[str, Any] | None = None,
) -> RunResult:
    """Makes one decision on one case, which is not saved.

    Args:
        case: The `Case`.
        strategy: A name, a function, `file.py:NAME` or a plan.
        cfg: A settings file, or an experiment's `cfg`.
        provider: The decision-maker, as `Experiment` takes it.
        domain: Anything that `get_domain` takes; by default the configured one, or `returns`.
        seed: In place of the configured one.
        trial: The trial's number, which `session.rng` depends on.
        batch_id: A batch's id for the result to carry.
        adapter: Your own decision-maker, with `select(obs)` and `classify(obs)`.
        pricing: A pricing file's content, in place of the configured file.

    Example:
        >>> run_case(get_domain("returns").generate()["dev"][0], "fetch_all").fetch_count
        3
    """
    setup = set_up_run(
        domain, cfg, None if seed is None else {"seed": seed}, strategies=[strategy],
        provider=provider, adapter_factory=None if adapter is None else lambda: adapter,
        pricing=pricing,
    )  # fmt: skip
    setup.check(None)
    fits = None
    if setup.to_fit:
        dev = find_cases(setup.settings.domain, setup.settings.cfg, "dev")
        fits = setup.fit(dev, cross_fit=True)
    return _decide_one(setup, fits, case, trial=trial, batch_id=batch_id)[0]


def _decide_one(
    setup: RunSetup,
    fits: Fits | None,
    case: Case,
    *,
    trial: int = 0,
    batch_id: str | None = None,
    budget: Budget | None = None,
    answers: Mapping[str, float] | None = None,
) -> list[RunResult]:
    settings = setup.settings
    (case,) = cases = find_cases(settings.domain, settings.cfg, "dev", [case])
    setup.check_cases(cases.survey)
    job = setup.job(fits, read_item, first_trial=trial, answers=answers)
    finished = decide_now(job, budget or Budget(), case)
    info = setup.info(split=case.split, generator_version=case.generator_version)
    origin = Origin(
        info, batch_id, datetime.now(UTC).isoformat(timespec="seconds"), settings.domain
    )
    return [
        RunResult._of(origin, finished.facts, one, finished.detail) for one in finished.outcomes
    ]

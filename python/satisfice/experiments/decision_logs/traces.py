"""An agent's traces and a table of answers, priced and stored as a batch."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import islice
from pathlib import Path
from shlex import quote as shell_quote
from typing import Any

from satisfice.experiments.run_setup import safe_label
from satisfice.inputs.errors import InputError, did_you_mean, quote
from satisfice.inputs.tables import table_digest
from satisfice.inputs.tables.spelling import Vocabulary, whole
from satisfice.inputs.tables.table import Table
from satisfice.ledger.agent_traces.replies import NO_LABEL
from satisfice.ledger.agent_traces.runs import Run, Runs, read_runs
from satisfice.ledger.agent_traces.steps import SpanStep
from satisfice.ledger.answers import answers_in
from satisfice.ledger.block import Block
from satisfice.ledger.cost_model import CostModel
from satisfice.ledger.decision_logs.decisions import MAX_TRIALS
from satisfice.ledger.decision_logs.importing import Imported, changed_cost_model, checked_info
from satisfice.ledger.info import EVIDENCE, EvidenceInfo
from satisfice.ledger.outcome import (
    COMPLETED,
    FAILED,
    NO_DECISION,
    OWN_LABEL,
    PATH_SEPARATOR,
    CaseFacts,
    Charge,
    FinishedCase,
    Outcome,
)
from satisfice.ledger.store import Store
from satisfice.providers.calls import CallRecord
from satisfice.providers.prices import PriceTable
from satisfice.providers.usage import record_usage
from satisfice.render.formats import count, listing
from satisfice.strategies.state import INVALID_OUTPUT

_BLOCK_CASES = 16_384


def import_traces(
    path: Path,
    answers: Table | None,
    info: EvidenceInfo,
    overrides: Mapping[str, Any],
    prices: PriceTable,
    store: Store,
    case_id: str | None,
) -> Imported:
    """`info` names the one strategy, and holds the prices."""
    given = answers_in(answers, list(info.tariff.labels)) if answers else {}
    given = {whole(name) or name: answer for name, answer in given.items()} | given
    data_hash = table_digest(path)
    found = read_runs(path, info.tariff.labels, case_id)
    cost_model = _cost_model(info.tariff, overrides, found.runs)
    cases: dict[str, list[Run]] = {}
    for run in found.runs:
        cases.setdefault(run.case_id, []).append(run)
    busiest = max(cases.values(), key=len)
    if len(busiest) > MAX_TRIALS:
        raise InputError(
            f"{path}: {len(busiest):,} traces name the case {quote(busiest[0].case_id)}, past the "
            f"limit of {MAX_TRIALS:,}. Give --case-id an attribute that tells cases apart."
        )
    tools = _priced_tools(path, found.runs, cost_model)
    met = Counter(given.get(name, "") for name in cases)
    cost_model.require_penalties(met, str(path))
    failure = safe_label(cost_model, {answer: n for answer, n in met.items() if answer})
    models = {_model(call, prices) for run in found.runs for call in run.calls if call.usage}
    notes = [
        *(answers.notes if answers else ()),
        *_about_the_file(found),
        *_about_answers(cases, met[""], answers),
        *_about_decisions(found.runs, cost_model, failure),
        *_about_calls(found.runs, models, prices),
    ]
    provider, model = min(models) if len({model for _, model in models}) == 1 else ("", "")
    info = replace(
        checked_info(info, cost_model, overrides, tools.values(), "" in met, notes),
        model=model,
        trials=len(busiest),
        data_hash=data_hash,
        pricing_version=prices.version_for(provider, model),
    )

    def outcome(trial: int, run: Run) -> Outcome:
        bill = tuple(_charge(call, prices) for call in run.calls)
        known, unknown = prices.price_bill(bill)
        reason = OWN_LABEL if run.label else NO_DECISION if run.label is None else INVALID_OUTPUT
        checks = PATH_SEPARATOR.join(map(tools.__getitem__, run.tools))
        decided = run.label or failure, checks, COMPLETED if run.label else FAILED, reason
        wall_ms = min(max(run.end - run.start, 0), 2**63) / 1e6
        return Outcome(0, trial, *decided, bill, known, unknown, math.nan, wall_ms)

    finished = (
        FinishedCase(
            at, CaseFacts(name, given.get(name, "")), [outcome(*pair) for pair in enumerate(runs)]
        )
        for at, (name, runs) in enumerate(cases.items())
    )
    # Priced beforehand, so that the store is not locked for as long as that takes.
    blocks = list(map(Block.of, iter(lambda: list(islice(finished, _BLOCK_CASES)), [])))
    batch = store.create(EVIDENCE, info.to_dict(), len(cases), blocks)
    return Imported(batch, info.strategies, len(found.runs), len(cases), notes)


def _cost_model(declared: CostModel, overrides: Mapping[str, Any], runs: list[Run]) -> CostModel:
    """`costs` may also price a tool that the domain does not know."""
    if isinstance(costs := overrides.get("costs"), Mapping):
        called = {tool for run in runs for tool in run.tools}.difference(declared.prices)
        added = {tool: 0.0 for tool in costs if tool in called}
        declared = replace(declared, prices=declared.prices | added)
    return changed_cost_model(declared, overrides)


def _priced_tools(path: Path, runs: list[Run], cost_model: CostModel) -> dict[str, str]:
    """The source that each tool is. All that have no price are named at once."""
    find = Vocabulary(cost_model.prices).find
    tools = {tool: find(tool) or "" for run in runs for tool in run.tools}
    if odd := [tool for tool in tools if PATH_SEPARATOR in tool or not tool]:
        raise InputError(f'{path}: a tool is named {quote(odd[0])}. Give it a name without "|".')
    if unpriced := [tool for tool, source in tools.items() if not source]:
        flags = " ".join(f"--set {shell_quote(f'costs.{tool}=PRICE')}" for tool in unpriced[:20])
        raise InputError(
            f"{path}: there is no price for the {'tools' if unpriced[1:] else 'tool'} "
            f"{listing([*map(quote, unpriced)], 20)}.{did_you_mean(unpriced[0], cost_model.prices)}"
            f" Give each one, 0 if it is free: {flags}"
        )
    return tools


def _model(call: SpanStep, prices: PriceTable) -> tuple[str, str]:
    """Who bills it, and for what: the model that answered, unless only the other has a price."""
    answered = call.name == call.asked or (
        call.asked not in prices.own and prices.has_price(call.provider, call.name)
    )
    return call.provider, call.name if answered else call.asked or call.name


def _charge(call: SpanStep, prices: PriceTable) -> Charge:
    usage, record = call.usage, CallRecord()
    if (usage is None and call.failed) or (usage and not usage.input):
        return Charge(call.provider, call.name, 0, 0, 0, 0, 0.0, None)
    if usage:
        # Where there is more reasoning than output, the output has left it out.
        output = usage.output + usage.reasoning * (usage.reasoning > usage.output)
        stated = {
            "prompt_tokens": usage.input,
            "completion_tokens": output,
            "cache_read_input_tokens": usage.cached,
            "cache_creation_input_tokens": usage.written,
            "total_tokens": usage.total or None,
        }
        record_usage({"usage": stated, "service_tier": call.tier}, record)
    provider, model = _model(call, prices)
    tokens_in = record.input_tokens, record.cached_tokens, record.cache_write_tokens
    return Charge(
        provider, model, *tokens_in, record.output_tokens, None, None, record.service_tier
    )


def _about_the_file(found: Runs) -> Iterator[str]:
    if found.printed:
        yield f"Lines that are no span, such as line {found.printed[0]:,}, are left out."
    if found.n_other:
        yield f"Left out, as not an agent's: {count(found.n_other, 'trace')}."
    if 0 < found.n_rootless < len(found.runs):
        yield (
            f"The top span is missing from {count(found.n_rootless, 'trace')}. If the file cuts "
            "a trace short, its calls are undercounted."
        )


def _about_answers(cases: dict[str, list[Run]], n_open: int, table: Table | None) -> Iterator[str]:
    n_unnamed = sum(not runs[0].is_named for runs in cases.values())
    if table is None:
        yield "No --answers were given, so every case is open."
    elif n_open:
        way_out = " Name the attribute that holds a case's id with --case-id." if n_unnamed else ""
        some = f"{count(n_open)} of the {count(len(cases), 'case')}"
        yield f"The answers lack {some}, which are left open.{way_out}"
    if repeated := sum(len(runs) > 1 for runs in cases.values()):
        yield f"Traces of the same case are taken as its trials, in {count(repeated, 'case')}."


def _about_decisions(runs: list[Run], cost_model: CostModel, failure: str) -> Iterator[str]:
    if invalid := [run.line for run in runs if run.label == NO_LABEL]:
        yield (
            f"In {count(len(invalid), 'trace')}, such as the one from line {min(invalid):,}, the "
            f"result is none of {listing(cost_model.labels, 8, 'or')}, which is a failed run."
        )
    if all(run.label is None for run in runs):
        yield (
            "No trace holds a decision. Have the instrumentation record the model's replies, "
            "which some leave out by default."
        )
    if cost_model.fallback is None and not all(run.label for run in runs):
        yield (
            f"A failed run is scored as {failure}, the label of least expected loss. Name "
            "another with --set fallback=LABEL."
        )


def _about_calls(
    runs: list[Run], models: set[tuple[str, str]], prices: PriceTable
) -> Iterator[str]:
    silent = Counter(call.failed for run in runs for call in run.calls if not call.usage)
    if silent[True]:
        yield f"Failed model calls that state no tokens ({count(silent[True])}) are taken as free."
    if silent[False]:
        yield (
            f"The cost of model calls that state no tokens ({count(silent[False])}) is unknown. A "
            "stream has to ask for its usage."
        )
    if not any(run.calls for run in runs):
        yield "The traces hold no model call, so the model cost is taken as zero."
    if unpriced := sorted({quote(name) for by, name in models if not prices.has_price(by, name)}):
        yield f"There is no price for {listing(unpriced)}. Give one with --set pricing_file=FILE."

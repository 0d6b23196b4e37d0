"""A batch as the columns of a decision log, a few thousand rows at a time."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from satisfice.inputs.tables.dates import time_text
from satisfice.ledger.block import Block
from satisfice.ledger.columns import Coded
from satisfice.ledger.decision_logs.log import SETTINGS, settings_cell
from satisfice.ledger.decision_logs.writing import Rows
from satisfice.ledger.info import EvidenceInfo
from satisfice.ledger.outcome import Charge, parse_bill
from satisfice.scoring.pricing import Floats, KindCosts, price_kinds

CHUNK_DECISIONS = 32_768


def log_rows(block: Block, info: EvidenceInfo) -> Iterator[Rows]:
    """Cases come in the order of the input, however the run finished them."""
    costs = price_kinds(block.kinds, info.tariff)
    is_priced = np.isnan(block.kinds.check_cost)
    costs = replace(costs, checks=np.where(is_priced, _tidy(costs.checks), costs.checks))
    in_order = np.argsort(block.cases.position, kind="stable")
    sizes = np.bincount(block.case, minlength=block.n_cases)
    starts = np.cumsum(sizes) - sizes
    step = max(CHUNK_DECISIONS // int(sizes.max(initial=1)), 1)
    has_open_costs = bool(costs.model_open.any())
    for at in range(0, block.n_cases, step):
        cases = in_order[at : at + step]
        counts = sizes[cases]
        case = np.repeat(np.arange(len(cases), dtype=np.uint32), counts)
        decisions = np.arange(len(case)) + (starts[cases] - (np.cumsum(counts) - counts))[case]
        rows = _rows(block, info, costs, cases, case, decisions)
        if not has_open_costs:
            del rows["model_cost_known"], rows["model_cost_open"]
        rows |= _history(block, cases, case, decisions)
        rows |= _for_a_baseline(block, cases, case, decisions)
        first = np.zeros(len(case), np.uint32)
        first[0] = at == 0
        rows[SETTINGS] = Coded(["", settings_cell(info)] if at == 0 else [""], first)
        yield rows


def _rows(
    block: Block,
    info: EvidenceInfo,
    costs: KindCosts,
    cases: NDArray[np.intp],
    case: NDArray[np.uint32],
    decisions: NDArray[np.intp],
) -> Rows:
    kinds, kind = block.kinds, block.kind[decisions]

    stake = block.cases.stake[cases][case]
    known, still_open = costs.model[kind], costs.model_open[kind]
    model_cost = np.where(still_open > 0, np.nan, known)
    penalty = costs.penalty[kind] * stake
    return {
        "case_id": Coded(block.cases.case_id.take(cases.tolist()), case),
        "strategy": Coded(info.strategies, kinds.arm[kind]),
        "decision": kinds.choice.take(kind),
        "answer": kinds.answer.take(kind),
        "sources": kinds.path.take(kind),
        "check_cost": costs.checks[kind],
        "model_cost": model_cost,
        "trial": kinds.trial[kind],
        "scenario": kinds.scenario.take(kind),
        "stake": stake,
        "cluster": Coded(block.cases.cluster.take(cases.tolist()), case),
        "penalty": _tidy(penalty),
        "total_cost": _tidy(costs.checks[kind] + model_cost + penalty),
        "run_status": kinds.status.take(kind),
        "stop_reason": kinds.stop_reason.take(kind),
        "model_cost_known": np.where(still_open > 0, known, np.nan),
        "model_cost_open": np.where(np.isfinite(still_open) & (still_open > 0), still_open, np.nan),
        "sim_latency_ms": kinds.latency_ms[kind],
        "wall_ms": block.wall_ms[decisions],
    }


def _history(
    block: Block, cases: NDArray[np.intp], case: NDArray[np.uint32], decisions: NDArray[np.intp]
) -> Rows:
    """The columns that only some batches have."""
    kinds, kind, rows = block.kinds, block.kind[decisions], Rows()
    if kinds.weight is not None:
        rows["weight"] = kinds.weight[kind]
    if (times := block.cases.time) is not None and not np.isnan(times).any():
        rows["time"] = Coded([time_text(t, exact=True) for t in times[cases].tolist()], case)
    for name, column in (("today_decision", kinds.today), ("today_sources", kinds.today_path)):
        if column is not None:
            rows[name] = column.take(kind)
    if kinds.audited is not None:
        rows["audit"] = Coded(["no", "yes"], kinds.audited[kind].astype(np.uint32))
    return rows


def _for_a_baseline(
    block: Block, cases: NDArray[np.intp], case: NDArray[np.uint32], decisions: NDArray[np.intp]
) -> Rows:
    """What tells that an id still names the same case, and lets calls be priced again."""
    rows = Rows()
    if block.cases.fingerprint.any():
        hashes = block.cases.fingerprint[cases].tolist()
        rows["case_hash"] = Coded([f"h{value:016x}" for value in hashes], case)
    if block.kinds.bill.values != ["[]"]:
        bills = block.kinds.bill.take(block.kind[decisions])
        rows["model_calls"] = Coded(list(map(_without_addresses, bills.values)), bills.codes)
    return rows


def _without_addresses(bill: str) -> str:
    """The file travels, so a server's address gives way to a name that is priced alike."""
    if "://" not in bill:
        return bill
    from satisfice.providers.list_prices import find

    def named(call: Charge) -> Charge:
        listed = find(call.provider, call.model)
        return call._replace(provider=listed[0].id if listed else "self-hosted")

    return json.dumps([named(c) if "://" in c.provider else c for c in parse_bill(bill)])


def _tidy(amounts: Floats) -> Floats:
    """Without the noise that sums leave in the last digits, as in 0.30000000000000004."""
    scale = 10.0 ** (13 - np.floor(np.log10(np.clip(amounts, 1e-9, 1e13))))
    tidy: Floats = np.rint(amounts * scale) / scale
    return tidy

"""One decision, and a run's estimate, as documents."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from satisfice.experiments.runs import RunResult
from satisfice.ledger.outcome import OPEN
from satisfice.render.document import Document, Facts, Paragraph, TextTable
from satisfice.render.formats import money


def trace_document(run: RunResult) -> Document:
    verdict = "right" if run.correct else f"wrong; the answer is {run.oracle_action}"
    verdict = "the answer is not known" if run.oracle_action is None else verdict
    said = f"{run.strategy} decided {run.terminal.action} on case {run.case_id} ({verdict})."
    if run.status == OPEN:
        said = f"Case {run.case_id} is open for {run.strategy}: {run.terminal.summary}."
    opening = Paragraph(said, "verdict")
    found = {record.evidence_id: record.payload for record in run.evidence}
    rows = []
    for step in run.steps:
        payloads = [found[name] for name in step.evidence_ids] if step.kind == "fetch" else []
        said = "; ".join(", ".join(f"{k}: {v}" for k, v in p.items()) for p in payloads)
        cost = step.call.cost_usd if step.call else step.retrieval_cost
        note = " ".join(filter(None, (said, step.summary)))
        rows.append([step.kind, step.action, step.status, money(cost), note])
    costs = run.costs
    return Document(
        f"Case {run.case_id}",
        [
            opening,
            TextTable(["step", "action", "status", "cost", "detail"], rows, (0, 1, 2, 4)),
            Paragraph(
                f"Total {money(costs.total)} = checks {money(costs.retrieval)} + model "
                f"{money(costs.model)} + mistakes {money(costs.decision_loss)}. "
                f"Decision-maker: {run.provider_label}. Stop reason: {run.stop_reason}."
            ),
        ],
    )


def estimate_document(estimate: Mapping[str, Any]) -> Document:
    cash = estimate["max_cash_usd"]
    if cash is None:
        verdict = (
            "The cash that this run could cost is unknown: its decision-maker has no price, or a "
            "strategy calls the model itself."
        )
    else:
        verdict = (
            f"This run could cost up to ${money(cash)} in cash." if cash else "This run is free."
        )
    facts = [
        ("Decision-maker", f"{estimate['provider']} {estimate['model']}".strip()),
        ("Most model calls", f"{estimate['max_model_calls']:,}"),
        ("Most for the model", money(estimate["max_model_spend_usd"])),
        ("Most for checks", money(estimate["max_retrieval_usd"])),
        ("Prices", estimate["pricing_version"]),
    ]
    note = (
        "The mock's calls and recorded checks are counted in the report, but nobody is paid. "
        "Calls that a strategy makes itself are not in this estimate: --budget bounds them."
    )
    return Document(
        "Estimate", [Paragraph(verdict, "verdict"), Facts(facts), Paragraph(note, "note")]
    )

"""Product returns: approve, reject or escalate, from an order, a policy and an inspection."""

from __future__ import annotations

from collections.abc import Hashable
from random import Random
from types import MappingProxyType
from typing import Any

from satisfice.domains.cases.case import Case, SourceRecord
from satisfice.domains.cases.generation import SyntheticDomain
from satisfice.domains.domain import Assessment, Source
from satisfice.domains.observation import STOP, UNQUERIED, Evidence, Observation
from satisfice.domains.returns_cases import make_return

ORDER, POLICY, INSPECTION = "get_order", "get_policy", "get_inspection"

_SOURCE_OF = {"delivered": ORDER, "within_window": ORDER, "damaged": INSPECTION}
_FINDINGS = {"confirmed_damaged": True, "no_damage": False}


class ReturnsDomain(SyntheticDomain):
    """The built-in domain `returns`: whether to approve the return of a damaged item."""

    name = "returns"
    title = "Retail product returns"
    task = "Decide a customer's request to return a product."
    subject_kind = "Item"
    generator_version = "returns-1"
    sources = (
        Source(ORDER, "The order: delivery status and age.", 0.01, 120, "Order", "contains"),
        Source(POLICY, "The return policy in force: window and requirements.", 0.02, 80,
               "PolicyVersion", "applies_to"),
        Source(INSPECTION, "The inspection: whether the item is damaged.", 0.10, 900,
               "Inspection", "checks"),
    )  # fmt: skip
    actions = MappingProxyType(
        {
            "approve": "The records confirm all that the policy requires.",
            "reject": "The records show that something the policy requires is false.",
            "escalate": "The policy or a required fact is missing, unavailable or contradicted.",
        }
    )
    fallback = "escalate"
    conditions = MappingProxyType(
        {
            "delivered": "The order was delivered.",
            "within_window": "The purchase is no older than the policy's return window.",
            "damaged": "An inspection confirms damage.",
        }
    )
    loss = MappingProxyType({"approve": 20.0, "reject": 5.0, "escalate": 1.0})
    select_prompt = (
        "The policy says what is required. Stop as soon as a required condition is false, "
        "all are true, or the policy cannot be had."
    )
    classify_prompt = (
        "Go by the records, not by what the customer says. Without a policy nothing is known. "
        "Inspections that disagree leave damage unknown."
    )

    def assess(self, evidence: dict[str, list[dict[str, Any]]]) -> Assessment:
        policies = evidence.get(POLICY)
        if not policies:
            return Assessment("escalate", dict.fromkeys(_SOURCE_OF), ["policy"], [])
        policy, orders = policies[0], evidence.get(ORDER, ())
        window = policy.get("return_window_days")
        seen: dict[str, set[bool | None]] = {}
        if policy.get("requires_delivery", True):
            seen["delivered"] = {_is_delivered(order) for order in orders}
        seen["within_window"] = {_is_within(order, window) for order in orders}
        if policy.get("requires_damage", True):
            inspections = evidence.get(INSPECTION, ())
            seen["damaged"] = {
                _FINDINGS.get(found.get("damage_status", "")) for found in inspections
            }
        conditions: dict[str, bool | None] = {}
        missing: list[str] = []
        conflicts: list[str] = []
        for name, findings in seen.items():
            findings.discard(None)
            if len(findings) == 1:
                conditions[name] = findings.pop()
            else:
                conditions[name] = None
                (conflicts if findings else missing).append(name)
        if False in conditions.values():
            return Assessment("reject", conditions, missing, conflicts)
        action = "escalate" if missing or conflicts else "approve"
        return Assessment(action, conditions, missing, conflicts)

    def _seen_by_rule(self, evidence: dict[str, list[dict[str, Any]]]) -> Hashable:
        """Each condition rests on the policy and one other source, so the whole gives each part."""
        found = self.assess(evidence)
        return *found.conditions.items(), *found.missing

    def admissible(self, case: Case, source_id: str) -> tuple[list[SourceRecord] | None, list[str]]:
        records, rejected = super().admissible(case, source_id)
        if source_id == POLICY and records:
            category, bought = case.initial_facts.get("category"), _purchase_date(case)
            records = [record for record in records if _covers(record, category, bought)]
        return records, rejected

    def mock_select(self, obs: Observation) -> tuple[str, str, str]:
        if obs.source_status[POLICY] == UNQUERIED:
            return POLICY, "need_policy", "The policy says what is required."
        assessment = self.assess(obs.payloads())
        if assessment.action != self.fallback:
            return STOP, "resolved", "The records decide the case."
        for condition in assessment.missing:
            if obs.source_status.get(source := _SOURCE_OF.get(condition, "")) == UNQUERIED:
                return source, f"need_{condition}", "A required condition is unknown."
        return STOP, "settled", "No other check can change the label."

    def settled(self, obs: Observation, assessment: Assessment) -> bool:
        sources = [_SOURCE_OF.get(condition, POLICY) for condition in assessment.missing]
        return all(obs.source_status[source] != UNQUERIED for source in sources)

    def evidence_relation(self, evidence: Evidence, assessment: Assessment, action: str) -> str:
        found = assessment.conditions
        bears_on = [name for name in found if _SOURCE_OF[name] == evidence.source_id]
        if any(name in assessment.conflicts for name in bears_on):
            return "contradicts"
        truths = [found[name] for name in bears_on]
        if False in truths:
            return "supports" if action == "reject" else "contradicts"
        return "supports" if action == assessment.action == "approve" else "informs"

    def make_case(self, rng: Random, case_id: str, split: str, index: int) -> Case:
        return make_return(rng, case_id, split, index)


def _is_delivered(order: dict[str, Any]) -> bool | None:
    status = order.get("order_status")
    return None if status is None else status == "delivered"


def _is_within(order: dict[str, Any], window: Any) -> bool | None:
    age = order.get("purchase_age_days")
    return None if age is None or window is None else bool(age <= window)


def _purchase_date(case: Case) -> str | None:
    """The policy desk knows when the item was bought even while the order system is down."""
    held = case.hidden_evidence.get(ORDER)
    records = held.records if held else []
    own = [record for record in records if record.subject_id in (None, case.subject_id)]
    dates = (record.payload.get("purchase_date") for record in own or records)
    return next((str(date)[:10] for date in dates if date), None)


def _covers(policy: SourceRecord, category: Any, bought: str | None) -> bool:
    if category is not None and policy.category not in (None, category):
        return False
    if bought is None:
        return not policy.effective_from and not policy.effective_to
    return (policy.effective_from or "")[:10] <= bought <= (policy.effective_to or "9")[:10]

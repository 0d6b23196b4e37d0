"""Synthetic return requests. Each scenario is a way in which a real one can be hard."""

from __future__ import annotations

from datetime import date
from functools import cache
from random import Random
from typing import Any

from satisfice.domains.cases.case import Case, FixtureSource, SourceRecord

# In rotation, so that any run of 30 cases has them all.
SCENARIOS = (
    "clean", "outside_window", "no_damage", "clean", "inspection_unavailable", "window_edge",
    "not_delivered", "clean", "misleading_request", "contradictory_inspections", "older_policy",
    "clean", "policy_unavailable", "damage_not_required", "outside_window", "misfiled_inspection",
    "clean", "window_edge", "no_damage", "order_unavailable", "clean", "misleading_request",
    "missing_inspection", "damage_not_required", "not_delivered", "clean",
    "inconclusive_inspection", "older_policy", "outside_window", "clean",
)  # fmt: skip

MESSAGES = {
    "dev": (
        "The {item} came cracked. I bought it {days} days ago and would like a refund.",
        "My {item} does not work. It is {days} days old. Can I send it back?",
        "Please take back the {item}; it was broken in the box. Ordered {days} days ago.",
        "I want to return a faulty {item} from {days} days back.",
    ),
    "test": (
        "Refund, please. {days} days after paying, I am left with a damaged {item}.",
        "Hello, there is a split along the side of this {item} (purchase: {days} days ago).",
        "The {item} that I ordered {days} days ago is unusable. What now?",
        "Returning one {item}, defective, bought about {days} days ago.",
    ),
}

ITEMS = {
    "electronics": ("speaker", "tablet", "router"),
    "home": ("lamp", "kettle", "mirror"),
    "clothing": ("jacket", "pair of boots", "rucksack"),
}
WINDOWS = {"electronics": (30, 21), "home": (45, 30), "clothing": (30, 14)}
"""Days, under the older policy and the newer."""

_POLICY_CHANGE = date(2026, 3, 1).toordinal()
_VERSIONS = (("RP-1", "2025-01-01", "2026-02-28"), ("RP-2", "2026-03-01", None))


def make_return(rng: Random, case_id: str, split: str, index: int) -> Case:
    scenario = SCENARIOS[index % len(SCENARIOS)]
    category = (
        "clothing" if scenario == "damage_not_required" else _pick(rng, "electronics", "home")
    )
    older = scenario == "older_policy" or rng.random() < 0.2
    bought = _POLICY_CHANGE + (-_between(rng, 1, 60) if older else _between(rng, 0, 120))
    age = _age(rng, scenario, WINDOWS[category], older)
    claimed = age
    damaged = scenario not in ("no_damage", "damage_not_required")
    if scenario == "misleading_request":  # The story points away from what the records say.
        claimed = _between(rng, 2, 9) if age > WINDOWS[category][not older] else age + 90
    elif scenario in ("outside_window", "not_delivered"):
        damaged = rng.random() < 0.7
    subject = f"item-{rng.getrandbits(40):010x}"
    today = _day(bought + age)

    def record(name: str, payload: dict[str, Any], **extra: Any) -> SourceRecord:
        given = {"case_id": case_id, "subject_id": subject, **extra}
        return SourceRecord(
            record_id=name, captured_at=f"{today}T09:00:00Z", payload=payload, **given
        )

    delivered = scenario != "not_delivered"
    order = {
        "order_status": "delivered" if delivered else "shipped",
        "purchase_date": _day(bought),
        "delivered_on": _day(bought + 2) if delivered else None,
        "purchase_age_days": age,
    }
    policies = [
        record(version, _policy(version, days, category), version=version, category=category,
               effective_from=start, effective_to=end)
        for (version, start, end), days in zip(_VERSIONS, WINDOWS[category], strict=True)
    ]  # fmt: skip
    findings = {
        "contradictory_inspections": ["confirmed_damaged", "no_damage"],
        "inconclusive_inspection": ["inconclusive"],
        "missing_inspection": [],
    }.get(scenario, ["confirmed_damaged" if damaged else "no_damage"])
    misfiled = {"subject_id": "item-other"} if scenario == "misfiled_inspection" else {}
    inspections = [
        record(f"inspection-{number}", {"damage_status": finding}, **misfiled)
        for number, finding in enumerate(findings, 1)
    ]
    held = {"order": [record("order", order)], "policy": policies, "inspection": inspections}
    template = _between(rng, 0, len(MESSAGES[split]) - 1)
    return Case(
        case_id=case_id,
        request=MESSAGES[split][template].format(item=_pick(rng, *ITEMS[category]), days=claimed),
        oracle_action="",
        hidden_evidence={
            f"get_{name}": FixtureSource(
                available=scenario != f"{name}_unavailable", records=records
            )
            for name, records in held.items()
        },
        scenario=scenario,
        template_id=f"{split}-{template}",
        subject_id=subject,
        initial_facts={"category": category, "request_date": today, "claimed_age_days": claimed},
    )


def _age(rng: Random, scenario: str, windows: tuple[int, int], older: bool) -> int:
    window = windows[not older]
    if scenario == "window_edge":
        return window + _between(rng, 0, 1)
    if scenario == "older_policy":  # Too old for the newer policy, which does not apply.
        return _between(rng, windows[1] + 1, window)
    if scenario == "outside_window" or (scenario == "misleading_request" and rng.random() < 0.5):
        return window + _between(rng, 2, 90)
    return _between(rng, 3, window - 1)


def _policy(version: str, days: int, category: str) -> dict[str, Any]:
    return {
        "policy_version": version,
        "return_window_days": days,
        "requires_delivery": True,
        "requires_damage": category != "clothing",
    }


def _between(rng: Random, least: int, most: int) -> int:
    """Only `random()` is promised to give the same numbers in every version of Python."""
    return least + int(rng.random() * (most - least + 1))


def _pick(rng: Random, *options: str) -> str:
    return options[int(rng.random() * len(options))]


@cache
def _day(ordinal: int) -> str:
    return date.fromordinal(ordinal).isoformat()

"""A domain of your own: motor insurance claims, with a rule and a generator of synthetic cases.

satisfice experiment --domain examples/insurance_claims.py:InsuranceClaims
"""

from random import Random
from typing import ClassVar

from satisfice import Assessment, Case, Domain, Experiment, Source, register_strategy

SCENARIOS = {
    "valid": 50,
    "lapsed_policy": 12,
    "excluded_cause": 12,
    "inflated_estimate": 10,
    "repeat_claimant": 8,
    "adjuster_unavailable": 8,
}


class InsuranceClaims(Domain):
    name = "insurance_claims"
    title = "Motor insurance claims"
    task = "Decide whether a claim for damage to a car should be paid."
    subject_kind = "Claim"
    sources = (
        Source("policy", "Whether cover was in force, and what it excludes.", 0.05, group="core"),
        Source("incident", "The cause, from the incident report.", 0.40, group="core"),
        Source("history", "Claims made in the past year.", 1.50),
        Source("adjuster", "An adjuster's own estimate of the damage.", 35.0, latency_ms=60_000),
    )
    groups: ClassVar = {"core": 0.25}  # One lookup fee covers both.
    actions: ClassVar = {
        "pay": "Cover was in force, the cause is covered and nothing looks wrong.",
        "deny": "Cover had lapsed, or the cause is excluded.",
        "investigate": "Something looks wrong, or could not be checked.",
    }
    fallback = "investigate"
    conditions: ClassVar = {
        "in_force": "Cover was in force on the day.",
        "covered": "The cause is not excluded.",
        "few_claims": "There were fewer than three claims in the past year.",
        "fair_amount": "The claim is within 25% of the adjuster's estimate.",
    }
    # Paying a claim that should be denied costs more than paying one that needed a second look.
    loss: ClassVar = {"pay": {"deny": 2500, "investigate": 900}, "deny": 600, "investigate": 80}

    def assess(self, evidence):
        """On all records this is the answer key; on those fetched so far it drives the mock."""
        policy, incident, history, adjuster = (
            evidence[source.id][0] if source.id in evidence else None for source in self.sources
        )
        found = {
            "in_force": policy and policy["in_force"],
            "covered": policy and incident and incident["cause"] not in policy["excludes"],
            "few_claims": history and history["claims_last_year"] < 3,
            "fair_amount": adjuster and adjuster["claimed"] <= 1.25 * adjuster["estimate"],
        }
        missing = [name for name, value in found.items() if value is None]
        if found["in_force"] is False or found["covered"] is False:
            return Assessment("deny", found, missing)
        return Assessment("pay" if all(found.values()) else "investigate", found, missing)

    def settled(self, obs, assessment):
        """A repeat claimant is investigated whatever the adjuster says."""
        found = assessment.conditions
        repeat = found["in_force"] and found["covered"] and found["few_claims"] is False
        return bool(repeat) or super().settled(obs, assessment)

    def generate(self, seed=42, n=200):
        return {
            split: self._cases(Random(f"{seed}/{split}"), split, n) for split in ("dev", "test")
        }

    def _cases(self, rng, split, n):
        """It yields them, so that `--cases 1000000` takes no more memory than 200."""
        for index in range(n):
            (scenario,) = rng.choices(list(SCENARIOS), list(SCENARIOS.values()))
            estimate = rng.randrange(400, 6000)
            claimed = round(estimate * (1.8 if scenario == "inflated_estimate" else 1.05))
            adjuster = {"estimate": estimate, "claimed": claimed}
            case = Case(
                case_id=f"{split}-{index}",
                request=f"My car was damaged, and the repair costs {claimed}.",
                oracle_action="",
                split=split,
                scenario=scenario,
                hidden_evidence={
                    "policy": {"in_force": scenario != "lapsed_policy", "excludes": ["racing"]},
                    "incident": {
                        "cause": "racing" if scenario == "excluded_cause" else "collision"
                    },
                    "history": {"claims_last_year": 4 if scenario == "repeat_claimant" else 0},
                    "adjuster": None if scenario == "adjuster_unavailable" else adjuster,
                },
            )
            case.oracle_action = self.oracle(case)
            yield case


@register_strategy
def desk_checks_only(session):
    """Never send an adjuster."""
    for source in ("policy", "incident", "history"):
        session.fetch(source)
    return session.classify()


if __name__ == "__main__":
    strategies = ["fetch_all", "selective", "fixed_order", "desk_checks_only"]
    print(Experiment(InsuranceClaims, strategies=strategies, cases=3000).run().report().to_text())

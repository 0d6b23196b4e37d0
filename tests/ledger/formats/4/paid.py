"""A decision-maker and a pipeline that note each call that they are paid for."""

from pathlib import Path

from satisfice import CallRecord
from satisfice.routing import Decision


def note(call):
    with Path("calls.log").open("a") as log:
        print(call, file=log)


class Maker:
    provider, model = "in-house", "house"

    def select(self, obs):
        raise NotImplementedError

    def classify(self, obs):
        note("classify")
        lost = any(record.payload.get("scan") == "lost" for record in obs.evidence)
        used = CallRecord("classifier", self.provider, self.model, 900, 50)
        return {"action": "refund" if lost else "deny"}, used


def pipeline(number):
    note(number)
    return Decision(number % 7, route="cheap" if number % 3 else "strong", cost_usd=0.01)

"""A made-up lender's complete cases, and the history that its policy would have left of them."""

import csv
import json
from pathlib import Path

import numpy as np

PRICES = {"score": 2, "survey": 3, "visit": 4}
LOSS = {"approve": 200, "decline": 60}
TODAY = {"decision": "decided", "checks": "bought"}


def complete(n, seed=0):
    """`score` tells much, `visit` tells more about doubtful cases, and `survey` tells nothing."""
    rng = np.random.default_rng(seed)
    score, visit = rng.choice(4, n, p=[0.55, 0.2, 0.15, 0.1]), rng.integers(2, size=n)
    risk = np.select([score == 0, score == 1, score == 2], [0.04, 0.05 + 0.6 * visit, 0.1], 0.8)
    columns = {
        "id": np.arange(n), "size": rng.integers(1, 100, n), "score": score,
        "survey": rng.integers(5, size=n), "visit": visit,
        "outcome": np.where(rng.random(n) < risk, "decline", "approve"),
    }  # fmt: skip
    return [
        dict(zip(columns, row, strict=True))
        for row in zip(*(c.tolist() for c in columns.values()), strict=True)
    ]


def policy(row):
    """Today's label and checks. It declines a score of 2, which is a mistake."""
    bought = ["score", "survey", *(["visit"] if row["score"] == 1 else [])]
    declines = row["score"] >= 2 or (row["score"] == 1 and row["visit"] == 1)
    return "decline" if declines else "approve", bought


def cost(row, label, bought):
    return sum(map(PRICES.get, bought)) + LOSS[label] * (label != row["outcome"])


def history(rows, *, checks=True, answers=True, audited=lambda row: False):
    hidden = []
    for row in rows:
        (label, bought), is_audited = policy(row), audited(row)
        cells = row | {"decided": label, "bought": "|".join(bought), "audited": "yes" * is_audited}
        if checks and not is_audited and "visit" not in bought:
            cells["visit"] = ""
        if answers and not is_audited and label == "decline":
            cells["outcome"] = ""
        hidden.append(cells)
    return hidden


def write_table(name, rows):
    with Path(name).open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return name


def lender(rows, name="lender", **keys):
    spec = {"name": "lender", "data": write_table(f"{name}.csv", rows), "label": "outcome",
            "id": "id", "known": ["size"], "sources": PRICES, "loss": LOSS, **keys}  # fmt: skip
    Path(f"{name}.yaml").write_text(json.dumps(spec))
    return f"{name}.yaml"


def look(session, source):
    session.fetch(source)
    return session.observation().payloads().get(source, [{source: 0}])[0][source]


def no_survey(session):
    score = look(session, "score")
    return "decline" if score >= 2 or (score == 1 and look(session, "visit")) else "approve"


def approve_all(session):
    return "approve"


def visit_all(session):
    return "decline" if look(session, "visit") else "approve"


def bolder(session):
    score = look(session, "score")
    return "decline" if score == 3 or (score == 1 and look(session, "visit")) else "approve"


RIVALS = [no_survey, approve_all, visit_all, bolder]

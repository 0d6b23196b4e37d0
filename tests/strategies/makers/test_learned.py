"""The `learned` decision-maker, on real tables and on ones whose truth is known."""

import csv
import random
from collections import defaultdict
from pathlib import Path

import pytest
from planning_tasks import weak_signs
from satisfice import Experiment


def metrics(*arguments, **options):
    report = Experiment(*arguments, save=False, **options).run().report()
    assert not report.failures
    return report.n_cases, {row["strategy"]: row for row in report.metrics}


def test_heart(shared):
    cases, rows = metrics(shared / "data/heart/heart.yaml", "dev", "fetch_all")
    assert cases == 303
    assert rows["fetch_all"]["mean_retrieval_cost"] == pytest.approx(323.97)
    assert rows["fetch_all"]["accuracy"] >= 0.80


@pytest.mark.usefixtures("slow")
def test_thyroid(shared):
    cases, rows = metrics(shared / "data/thyroid/thyroid.yaml", "test", "fetch_all,planned")
    assert cases == 3428
    assert rows["fetch_all"]["mean_retrieval_cost"] == pytest.approx(69.81)
    assert rows["fetch_all"]["accuracy"] >= 0.985
    assert rows["planned"]["mean_total_cost"] <= 1.15 * 44.0


def noise_table(copies, extra=""):
    """Measures that would let a fit remember any row that it saw."""
    rng, names = random.Random(0), [f"x{n}" for n in range(6)]
    rows = [[n, *(rng.random() for _ in names), "ab"[n % 2]] for n in range(400)]
    with Path("noise.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["customer", *names, "y"], *rows * copies])
    sources = ", ".join(f"{name}: {{cost: 0.01}}" for name in names)
    Path("noise.yaml").write_text(
        f"name: noise\ntask: Guess.\ndata: noise.csv\nlabel: y\nsources: {{{sources}}}\n"
        f"loss: {{a: 100, b: 100}}\n{extra}"
    )
    return "noise.yaml"


def test_on_pure_noise_accuracy_stays_at_chance():
    _, rows = metrics(noise_table(1), "dev", "fetch_all,selective,planned")
    assert all(0.42 < row["accuracy"] < 0.58 for row in rows.values())


def test_copies_of_a_row_give_nothing_away_once_they_are_a_cluster():
    assert metrics(noise_table(4), "dev", "fetch_all")[1]["fetch_all"]["accuracy"] > 0.7
    _, rows = metrics(noise_table(4, "cluster: customer"), "dev", "fetch_all")
    assert 0.42 < rows["fetch_all"]["accuracy"] < 0.58


@pytest.mark.parametrize("known", [0, 1, 3, 8])
def test_its_chances_are_near_the_true_ones_from_any_set_of_columns(known):
    task, said = weak_signs(), {}

    def some(session):
        for source in session.sources[:known]:
            session.fetch(source)
        decision = session.classify()
        signs = tuple(v for e in session.observation().evidence for v in e.payload.values())
        said[tuple(map(int, signs))] = decision.probabilities["yes"]
        return decision

    metrics(task.write(".", 3000), "test", [some])
    joint = defaultdict(lambda: {"yes": 0.0, "no": 0.0})
    for state, chance in task.states.items():
        joint[state[:known]][state[-1]] += chance
    error = sum(abs(said[signs] * sum(p.values()) - p["yes"]) for signs, p in joint.items())
    assert error < 0.04

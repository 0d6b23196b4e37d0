import random
from pathlib import Path

import numpy as np
import pytest
from satisfice import evaluate, stats
from satisfice.cli import main
from satisfice.ledger.cost_model import CostModel
from satisfice.scoring.pricing import path_prices

LOG = "case_id,strategy,decision,answer,sources\nc1,agent,yes,yes,a|b|a|a\nc2,agent,no,no,b\n"
PRICES = ["--set=loss.yes=9", "--set=loss.no=9", "--set=costs.a=2", "--set=costs.b=1"]


def checks(**costs):
    return evaluate(overrides={"costs": costs}).metrics[0]["mean_retrieval_cost"]


@pytest.mark.parametrize("seed", range(20))
def test_the_scalar_and_array_forms_agree(seed):
    rng = random.Random(seed)
    sources, labels = [f"s{i}" for i in range(rng.randint(1, 9))], tuple("wxyz")
    fees = {group: rng.random() for group in "fgh"}
    model = CostModel(
        labels,
        prices={source: rng.choice([0, rng.random()]) for source in sources},
        group_of={source: rng.choice("fgh") for source in sources if rng.random() < 0.6},
        fees=fees,
        loss={a: {y: rng.random() for y in labels[:3] if y != a} for a in labels},
    )
    paths = [rng.choices(sources, k=rng.randint(0, 12)) for _ in range(50)]
    defined = [
        sum(model.prices[s] for s in path)
        + sum(fees.get(group, 0) for group in set(map(model.group_of.get, path)))
        for path in paths
    ]
    assert [model.price_of(path) for path in paths] == pytest.approx(defined)
    assert path_prices(paths, model) == pytest.approx(defined)
    stepwise = [sum(model.next_price(s, p[:at]) for at, s in enumerate(p)) for p in paths]
    assert stepwise == pytest.approx(defined)
    chosen, truth = np.divmod(np.arange(16), 4)
    assert stats.penalties(chosen, truth, model.loss_matrix()).tolist() == [
        model.penalty(a, y) for a in labels for y in labels
    ]


@pytest.mark.parametrize("kind", ["csv", "jsonl", "parquet"])
def test_a_repeated_check_is_paid_each_time_through_export_and_import(kind):
    Path("log.csv").write_text(LOG)
    assert main(["import", "log.csv", *PRICES]) == 0
    assert (checks(), checks(a=10), evaluate().metrics[0]["mean_retrievals"]) == (4, 16, 2.5)
    assert main(["export", "-o", f"out.{kind}"]) == 0
    assert main(["import", f"out.{kind}"]) == 0
    assert (checks(), checks(a=10)) == (4, 16)
    assert main(["import", f"out.{kind}", "--set=costs.a=10"]) == 0
    assert checks() == 16


@pytest.mark.parametrize("stated", [0.03, 0.02])
def test_a_stated_cost_of_repeated_checks_still_counts(stated):
    Path("log.csv").write_text(
        "case_id,strategy,decision,answer,sources,check_cost\n"
        f"c1,agent,approve,approve,get_order|get_order|get_order,{stated}\n"
    )
    assert main(["import", "log.csv", "--domain=returns", "--set=costs.get_order=5"]) == 0
    assert checks() == stated

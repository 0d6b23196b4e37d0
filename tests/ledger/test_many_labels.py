import json
import random
from pathlib import Path

import pytest
from satisfice import evaluate, export_log, import_log
from satisfice.ledger import cost_model
from satisfice.ledger.cost_model import CostModel

LABELS = tuple(f"l{n}" for n in range(60))


@pytest.mark.parametrize("seed", range(5))
def test_short_rows_hold_what_whole_rows_would(seed, monkeypatch):
    rng = random.Random(seed)
    layers = [{"loss": {label: rng.randrange(9) for label in LABELS}}]
    for chosen in rng.choices(LABELS[:6], k=12):
        key = rng.choice([chosen, f"{chosen}.{chosen}", f"{chosen}.{rng.choice(LABELS)}"])
        layers.append({"loss": {key: rng.randrange(9)}})

    def built():
        model = CostModel(LABELS)
        for layer in layers:
            model = model.with_overrides(layer)
        return model

    short = CostModel.from_dict(json.loads(json.dumps(built().to_dict(short=True))))
    monkeypatch.setattr(cost_model, "MANY_LABELS", 100)
    whole = built()
    assert type(short.loss["l0"]) is not type(whole.loss["l0"])
    assert short == whole == CostModel.from_dict(short.to_dict())
    assert (short.loss_matrix(), short.short_loss()) == (whole.loss_matrix(), whole.short_loss())
    assert [[short.penalty(a, b) for b in LABELS] for a in LABELS] == whole.loss_matrix()


def test_an_export_does_not_list_every_pair_of_labels_and_reads_back():
    labels = [f"l{n}" for n in range(300)]
    rows = "".join(f"{n},today,l{n},l0\n" for n in range(300))
    Path("log.csv").write_text(f"case_id,strategy,decision,answer\n{rows}")
    batch = import_log("log.csv", overrides={"loss": dict.fromkeys(labels, 2) | {"l7.l0": 304}})
    copy = import_log(export_log(batch, "copy.csv"))
    assert Path("copy.csv").stat().st_size < 50_000
    assert evaluate(copy).metrics[0]["mean_total_cost"] == pytest.approx(3)
    assert evaluate(copy, overrides={"loss": {"l7": 4}}).metrics[0]["mean_total_cost"] == 2

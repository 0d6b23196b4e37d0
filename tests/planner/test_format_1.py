"""The plans in format_1 were saved by the first release, and decided.csv holds what they did."""

import csv
from pathlib import Path

import pytest
from satisfice import Experiment

FOLDER = Path(__file__).with_name("format_1")


@pytest.mark.parametrize("name", ["cascade", "tree"])
def test_it_buys_and_decides_as_it_did(name):
    runs = (
        Experiment(FOLDER / "signs.yaml", "dev", [FOLDER / f"{name}.json"], save=False).run().runs
    )
    with (FOLDER / "decided.csv").open() as file:
        expected = [row[name].split("|") for row in csv.DictReader(file)]
    assert [
        [*(step.action for step in run.steps if step.kind == "fetch"), run.terminal.action]
        for run in runs
    ] == expected

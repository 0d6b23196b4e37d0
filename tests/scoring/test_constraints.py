"""Constraints in settings and in reports."""

import csv
import json
import random

import pytest
import satisfice
import yaml
from satisfice import Experiment
from satisfice.cli import main
from satisfice.domains.registry import get_domain
from satisfice.inputs.errors import InputError

PRICES = ["--set", "loss.pay=10", "--set", "loss.stop=10", "--set", "costs.call=4"]


def scored(capsys, rows, *limits, header="case_id,strategy,decision,answer,sources", later=()):
    with open("log.csv", "w", newline="") as file:  # noqa: PTH123
        csv.writer(file).writerows([header.split(","), *rows])
    sets = [word for limit in limits for word in ("--set", f"constraints.{limit}")]
    assert main(["import", "log.csv", *PRICES, *sets, "--json"]) == 0
    batch = json.loads(capsys.readouterr().out)["batch_id"]
    assert main(["evaluate", batch, "--json", "--html", "page.html", *later]) == 0
    return json.loads(capsys.readouterr().out)


def three_arms():
    """A fifth deserve stop. `blind` costs 2, `half` 3 and `fetch_all` 4."""
    for case in range(1000):
        answer = "pay" if case % 5 else "stop"
        yield case, "fetch_all", answer, answer, "call"
        yield case, "half", *((answer, answer, "call") if case % 2 else ("pay", answer, ""))
        yield case, "blind", "pay", answer, ""


def verdicts(report):
    rows = report["paired_comparisons"]
    return {row["strategy"]: row["verdict"] for row in rows if row["metric"] == "total_cost"}


def test_the_cheapest_arm_does_not_win_if_it_breaks_a_constraint(capsys):
    report = scored(capsys, three_arms(), "miss_rate.stop=50%")
    assert [(row["strategy"], row["share"], row["broken"]) for row in report["constraints"]] == [
        ("fetch_all", 0, False),
        ("half", 0.5, False),
        ("blind", 1, True),
    ]
    assert [row["broken_constraints"] for row in report["metrics"]] == [[], [], ["miss_rate.stop"]]
    assert report["headline"].startswith("Within the constraints, half had the lowest total cost")
    assert "blind breaks miss_rate.stop" in report["headline"]
    assert verdicts(report) == {"half": "better", "blind": "unclear"}
    assert list(report["win_shares"]) == ["fetch_all", "half"]
    assert {point["below"] for point in report["break_even"]} == {"half"}
    with open("page.html", encoding="utf-8") as page:  # noqa: PTH123
        assert "it misses 100.0% of the cases that deserve stop" in page.read()


def test_the_reference_may_break_one_and_so_may_every_arm(capsys):
    report = scored(capsys, three_arms(), "source_share.call=0.6")
    assert report["headline"].startswith("Within the constraints, blind had the lowest total")
    assert "cheaper than fetch_all, which breaks source_share.call" in report["headline"]
    report = scored(capsys, three_arms(), "source_share.call=0.6", "miss_rate.stop=0.1")
    assert report["headline"] == "There is no winner: no strategy keeps within the constraints."
    assert "better" not in verdicts(report).values()
    assert not report["win_shares"]


def test_a_saved_batch_is_scored_under_other_limits(capsys):
    later = ["--set", "constraints.label_share.STOP=0.05", "--set", "constraints.miss_rate.stop=1"]
    report = scored(capsys, three_arms(), "miss_rate.stop=0", later=later)
    assert report["headline"].startswith("blind is the only strategy")
    assert [row["share"] for row in report["constraints"]] == [0.2, 0, 0.1, 0.5, 0, 1]


@pytest.mark.parametrize("seed", range(5))
def test_a_range_is_the_best_and_the_worst_that_the_unknown_answers_allow(capsys, seed):
    rng, labels = random.Random(seed), ["pay", "stop"]
    cases = [(rng.choice(labels), rng.choice(labels), rng.randint(1, 9)) for _ in range(40)]
    rows = [(n, "a", given, answer * (n >= 6), w) for n, (given, answer, w) in enumerate(cases)]
    header = "case_id,strategy,decision,answer,weight"
    report = scored(capsys, rows, "miss_rate.stop=0.5", "label_share.pay=0.5", header=header)
    rates = []
    for world in range(64):
        answers = [labels[world >> n & 1] if n < 6 else c[1] for n, c in enumerate(cases)]
        deserving = [c for c, answer in zip(cases, answers, strict=True) if answer == "stop"]
        rates.append(sum(c[2] for c in deserving if c[0] == "pay") / sum(c[2] for c in deserving))
    paid, missed = report["constraints"]
    assert missed["share_range"] == pytest.approx([min(rates), max(rates)])
    assert (missed["share"], missed["broken"]) == (None, max(rates) > 0.5)
    assert paid["share"] == pytest.approx(
        sum(c[2] for c in cases if c[0] == "pay") / sum(c[2] for c in cases)
    )


def test_a_log_that_does_not_name_its_checks_cannot_show_that_it_keeps_to_a_share(capsys):
    rows = [(case, "a", "pay", "pay", 4 * (case < 5)) for case in range(10)]
    header = "case_id,strategy,decision,answer,check_cost"
    (row,) = scored(capsys, rows, "source_share.call=0.1", header=header)["constraints"]
    assert (row["share_range"], row["broken"]) == ([0, 0.5], True)


def table(tmp_path, **keys):
    (tmp_path / "t.csv").write_text("call,y\n" + "a,pay\nb,stop\n" * 20)
    spec = {"data": "t.csv", "label": "y", "sources": {"call": 1}, "loss": {"pay": 9, "stop": 9}}
    (path := tmp_path / "t.yaml").write_text(yaml.safe_dump(spec | keys))
    return str(path)


@pytest.mark.parametrize(
    ("constraints", "message"),
    [
        ({"label_share": {"sotp": 0.1}}, 'label "sotp" is not one of .* Did you mean "stop"'),
        ({"miss_rate": {"stopp": 0.1}}, 'Did you mean "stop"'),
        ({"source_share": {"cal": 0.1}}, 'source "cal" is not one of call. Did you mean "call"'),
        ({"label_shares": {"stop": 0.1}}, 'Did you mean "label_share"'),
        ({"label_share": {"stop": 5}}, r"label_share.stop is \"5\"; it must be a share from 0 to"),
        ({"label_share": {"stop": -0.1}}, "must be a share from 0 to 1"),
        ({"label_share": {"stop": "nan"}}, "must be a share from 0 to 1"),
        ({"label_share": 0.1}, "needs a label for each share"),
    ],
)
def test_a_bad_constraint_is_refused_wherever_it_is_given(tmp_path, constraints, message):
    with pytest.raises(InputError, match=message):
        Experiment(table(tmp_path, constraints=constraints))
    with pytest.raises(InputError, match=message):
        Experiment(table(tmp_path), overrides={"constraints": constraints})
    domain = get_domain(table(tmp_path))
    domain.constraints = constraints
    with pytest.raises(InputError, match=message):
        domain.validate()


def test_overrides_add_to_the_domains_constraints_and_all_are_saved(tmp_path):
    domain = table(tmp_path, constraints={"label_share": {"stop": 0.1}})
    more = {"constraints": {"source_share": {"call": 0.5}}}
    result = Experiment(domain, strategies=["fetch_all"], overrides=more).run()
    (row,) = satisfice.evaluate(result.batch_id).metrics
    assert row["broken_constraints"] == ["label_share.stop", "source_share.call"]

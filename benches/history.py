"""How often history with holes gives a false saving, and how often it finds a real one.

    python benches/history.py [--runs 200] [--sizes 300,1000,3000] [--only WORD] [--plans 10]

Customers are drawn from the complete credit table, so the truth is known exactly. Each situation
hides what it would have hidden, and the product is run on what is left. The price of `statements`,
which today's policy buys and the rivals skip, is set so that a rival truly costs the same as
today's policy, and then so that it saves 5 a case. It exits 1 if a false saving is clearly more
common than 2.5%.
"""

import argparse
import csv
import io
import json
import math
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir, redirect_stderr, redirect_stdout
from functools import cache
from pathlib import Path

import numpy as np
from satisfice import Experiment, cli, evaluate

CREDIT = Path(__file__).resolve().parents[2] / "shared/data/credit/complete.csv"
COLUMNS = {name: [f"{stem}_{month}" for month in (1, 2, 3)] for name, stem in
           {"bureau": "late", "statements": "bill", "payments": "paid"}.items()}  # fmt: skip
PRICES = {"bureau": 2, "statements": 3, "payments": 4}
LOSS = {"approve": 200, "decline": 60}
SAVING = 5
MOST_FALSE = 0.025


def today(case, buy):
    buy("statements")
    label = frugal(case, buy)
    return "decline" if case["late_1"] == 1 and case["bill_1"] > case["limit"] / 2 else label


def frugal(case, buy):
    """Today's policy without statements."""
    buy("bureau")
    wants = case["late_1"] == 1 or (case["late_1"] < 1 and case["late_2"] >= 2)
    declines = case["late_1"] >= 2 or (wants and buy("payments") and case["paid_1"] == 0)
    return "decline" if declines else "approve"


def lenient(case, buy):
    """Approves some whom today's policy declines."""
    buy("bureau")
    return "decline" if case["late_1"] >= 2 and case["late_2"] >= 2 else "approve"


def strict(case, buy):
    """Declines more, and sometimes wants a check that today's policy does not buy."""
    buy("bureau")
    if case["late_1"] >= 1 or case["limit"] <= 50_000:
        return "decline"
    wants = case["late_3"] >= 2 and case["late_2"] < 2
    return "decline" if wants and buy("payments") and case["paid_2"] == 0 else "approve"


def unchecked(case, buy):
    return "approve"


RIVALS = (frugal, lenient, strict, unchecked)


def as_strategy(policy):
    def strategy(session):
        case = dict(session.observation().initial_facts)

        def buy(source):
            session.fetch(source)
            found = session.observation().payloads().get(source, [{}])[0]
            case.update(dict.fromkeys(COLUMNS[source], 0) | found)
            return True

        return policy(case, buy)

    strategy.__name__ = policy.__name__
    return strategy


@cache
def population():
    """Each customer, with what every policy buys and decides."""
    with CREDIT.open() as file:
        rows = [
            {k: v if k == "outcome" else float(v) for k, v in r.items()}
            for r in csv.DictReader(file)
        ]
    for row in rows:
        for policy in (today, *RIVALS):
            bought = []
            label = policy(row, lambda source: bought.append(source) or True)  # noqa: B023
            row[policy.__name__] = label, bought
    return rows


def cost(row, name):
    label, bought = row[name]
    return sum(PRICES[source] for source in bought) + LOSS[label] * (label != row["outcome"])


@cache
def even_price(name):
    """The price of statements at which this rival costs the same as today's policy."""
    return PRICES["statements"] + np.mean([cost(r, name) - cost(r, "today") for r in population()])


def draw(rng, size, chances=None):
    rows = population()
    return [dict(rows[at]) for at in rng.choice(len(rows), size, p=chances)]


def hide(row, *, checks=True, answers=True, audited=False):
    label, bought = row["today"]
    cells = {key: value for key, value in row.items() if not isinstance(value, tuple)}
    for source in COLUMNS.keys() - bought if checks and not audited else ():
        cells |= dict.fromkeys(COLUMNS[source], "")
    if answers and label == "decline" and not audited:
        cells["outcome"] = ""
    return cells | {"decided": label, "bought": "|".join(bought), "audited": audited}


def write_csv(name, rows):
    with Path(name).open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


def write_domain(rows, **keys):
    write_csv("cases.csv", rows)
    sources = {name: {"cost": PRICES[name], "columns": COLUMNS[name]} for name in PRICES}
    spec = {"name": "credit", "data": "cases.csv", "label": "outcome", "known": ["limit"]}
    Path("cases.yaml").write_text(json.dumps(spec | {"sources": sources, "loss": LOSS} | keys))
    return "cases.yaml"


def command(*arguments):
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()):
        cli.main([*arguments, "--json"])
    return json.loads(out.getvalue())


def table(rows, **keys):
    """A batch of the rivals, and of today's policy as recorded or else as a strategy."""
    keys.setdefault("today", {"decision": "decided", "checks": "bought"})
    strategies = list(map(as_strategy, RIVALS if keys["today"] else (today, *RIVALS)))
    return Experiment(
        write_domain(rows, **keys), strategies=strategies, adapter_factory=object, save=False
    ).run()


def log(decisions, *flags):
    rows = [
        {"case_id": case, "strategy": name, "decision": row[name][0], "answer": row["outcome"],
         "sources": "|".join(row[name][1]), "cluster": cluster}
        for case, cluster, name, row in decisions
    ]  # fmt: skip
    write_csv("log.csv", rows)
    prices = [f"--set=costs.{k}={v}" for k, v in PRICES.items()]
    return command(
        "import", "log.csv", *flags, *prices, *(f"--set=loss.{k}={v}" for k, v in LOSS.items())
    )["batch_id"]


def checks_only_on_suspicious_cases(rng, size):
    return table([hide(row, answers=False) for row in draw(rng, size)])


def the_same_with_no_empty_key(rng, size):
    rows = [hide(row, checks=False, answers=False) for row in draw(rng, size)]
    for row in rows:
        row |= dict.fromkeys(COLUMNS["bureau"], "") if row["limit"] > 50_000 else {}
    return table(rows, today=None)


def outcomes_only_for_approved_cases(rng, size):
    return table([hide(row) for row in draw(rng, size)])


def audit_of_a_fifth(rng, size):
    return table(
        [hide(row, audited=rng.random() < 0.2) for row in draw(rng, size)], audit="audited"
    )


def audit_of_half_the_declined(rng, size):
    picked = ((r, r["today"][0] == "decline" and rng.random() < 0.5) for r in draw(rng, size))
    return table([hide(row, audited=flag) for row, flag in picked], audit="audited")


def audit_of_the_best_looking(rng, size):
    return table([hide(r, audited=r["limit"] >= 200_000) for r in draw(rng, size)], audit="audited")


def oversampled(rng, size, favoured):
    flags = np.array(list(map(favoured, population())))
    chances = np.where(flags, 0.5 / flags.sum(), 0.5 / (~flags).sum())
    return draw(rng, size, chances), flags.mean()


def bad_cases_oversampled_to_half(rng, size):
    rows, share = oversampled(rng, size, lambda row: row["outcome"] == "decline")
    return table(
        [hide(r, checks=False, answers=False) for r in rows], prevalence={"decline": share}
    )


def weights_for_oversampled_arrears(rng, size):
    rows, share = oversampled(rng, size, lambda row: row["late_1"] >= 1)
    weighted = [
        hide(r, answers=False) | {"weight": share if r["late_1"] >= 1 else 1 - share} for r in rows
    ]
    return table(weighted, weight="weight")


def riskier_over_time(rng, size):
    rows = sorted(draw(rng, size), key=lambda row: row["late_1"] + 3 * rng.normal())
    return table([hide(r, answers=False) | {"day": at} for at, r in enumerate(rows)], time="day")


def saving_that_has_vanished(rng, size):
    """The truth is that of the latest third; over the whole span, every rival did save."""
    early = np.array([all(cost(r, n) <= cost(r, "today") for n in ARMS) for r in population()])
    rows = draw(rng, size - size // 3, early / early.sum()) + draw(rng, size // 3)
    return table([hide(r, answers=False) | {"day": at} for at, r in enumerate(rows)], time="day")


ARMS = ["today", *(rival.__name__ for rival in RIVALS)]


def ab_log_with_returning_customers(rng, size):
    """Those who came back, and so met a second arm, are the ones who did not default."""
    decisions = []
    for case, row in enumerate(draw(rng, size)):
        came_back = row["outcome"] == "approve" and rng.random() < 0.3
        decisions += [
            (case, "", name, row) for name in rng.permutation(ARMS)[: len(ARMS) if came_back else 1]
        ]
    return log(decisions)


def randomized_log(rng, size):
    rows = draw(rng, 8 * size)
    return log([(case, "", rng.choice(ARMS), row) for case, row in enumerate(rows)], "--randomized")


def randomized_by_customer(rng, size):
    decisions = []
    for customer, row in enumerate(draw(rng, 4 * size)):
        name = rng.choice(ARMS)
        decisions += [(f"{customer}-{n}", customer, name, row) for n in range(rng.integers(1, 5))]
    return log(decisions, "--randomized")


SITUATIONS = [
    checks_only_on_suspicious_cases, the_same_with_no_empty_key, outcomes_only_for_approved_cases,
    audit_of_a_fifth, audit_of_half_the_declined, audit_of_the_best_looking,
    bad_cases_oversampled_to_half, weights_for_oversampled_arrears, riskier_over_time,
    ab_log_with_returning_customers, randomized_log, randomized_by_customer,
    saving_that_has_vanished,
]  # fmt: skip


def verdicts(situation, size, seed):
    """For each rival: whether it is called better when it saves nothing, and when it saves."""
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        batch = situation(np.random.default_rng([size, seed]), size)

        def is_better(name, saving):
            overrides = {"costs": {"statements": even_price(name) + saving}, "seed": seed}
            report = evaluate(
                batch,
                None,
                "today",
                overrides=overrides,
                strategies=["today", name],
                multipliers=[1],
            )
            return report.paired_comparisons[0]["verdict"] == "better"

        return [[is_better(name, saving) for saving in (0, SAVING)] for name in ARMS[1:]]


def promise(audit, size, seed):
    """Whether `plan` calls its plan better, and the least saving less the true one."""
    rng = np.random.default_rng([size, seed])
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        rows = [hide(row, audited=rng.random() < audit) for row in draw(rng, size)]
        domain = write_domain(
            rows, today={"decision": "decided", "checks": "bought"}, audit="audited"
        )
        found = command("plan", "--domain", domain, "--output", "p.json")["paired_comparisons"][0]
        whole = write_domain([hide(row, checks=False, answers=False) for row in population()])
        true = Experiment(whole, strategies="p.json", save=False).run().report().metrics[0]
    saving = np.mean([cost(row, "today") for row in population()]) - true["mean_total_cost"]
    return found["verdict"] == "better", -found["verdict_interval"][1] > saving, saving


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--plans", type=int, default=10)
    parser.add_argument("--sizes", default="300,1000,3000")
    parser.add_argument("--only", default="")
    options = parser.parse_args()
    if not CREDIT.exists():
        sys.exit(f"{CREDIT} is absent. See docs/benchmarks.md for where to get it.")
    sizes, runs, failed = list(map(int, options.sizes.split(","))), options.runs, False
    limit = MOST_FALSE + 2.5 * math.sqrt(MOST_FALSE * (1 - MOST_FALSE) / max(runs, 1))
    print(f"{'':42}{'false saving':>40}{'real saving found':>40}")
    print(f"{'situation':34}{'cases':>8}" + 2 * "".join(f"{name:>10}" for name in ARMS[1:]))
    with ProcessPoolExecutor() as pool:
        for situation in (s for s in SITUATIONS if runs and options.only in s.__name__):
            for size in sizes:
                found = list(pool.map(verdicts, [situation] * runs, [size] * runs, range(runs)))
                shares = np.mean(found, axis=0).T
                failed |= shares[0].max() > limit and situation is not saving_that_has_vanished
                cells = "".join(f"{share:10.1%}" for share in shares.ravel())
                print(f"{situation.__name__.replace('_', ' '):34}{size:8,}{cells}", flush=True)
        print("\nplan, with an audit of     cases  better  overpromised  true saving")
        for audit in (0, 0.2) if (plans := options.plans) else ():
            for size in sizes:
                found = list(pool.map(promise, [audit] * plans, [size] * plans, range(plans)))
                better, over, saving = np.mean(found, axis=0)
                print(f"{audit:<24.0%}{size:8,}{better:8.0%}{over:14.0%}{saving:13.2f}", flush=True)
    sys.exit(int(failed))


if __name__ == "__main__":
    main()

import json
from dataclasses import replace
from pathlib import Path

import pytest
from batches import (
    COST_MODEL,
    comparison,
    decision,
    failure,
    finished_cases,
    frugal,
    save,
    save_cases,
    thorough,
)
from satisfice import InputError, compare_to_baseline, evaluate
from satisfice.ledger.outcome import Charge
from satisfice.ledger.sequential import Sequential


def against(cli, baseline, *flags, expect=0):
    done = cli("evaluate", "--against", baseline, "--json", *flags, expect=expect)
    return json.loads(done.stdout)["against"]


def sometimes_rash(i):
    return decision("approve" if i % 7 == 0 else "reject")


def test_cases_are_paired_by_id_and_strategies_by_name():
    old = save(100, {"other": frugal, "ours": sometimes_rash})
    cases = finished_cases(130, {"ours": sometimes_rash, "new": frugal})[:20:-1]
    rows = compare_to_baseline(save_cases(cases, ["ours", "new"], block_size=9), old)
    assert [(row["strategy"], row["metric"]) for row in rows] == [
        ("ours", "total_cost"),
        ("ours", "error"),
    ]
    assert all((r["n_cases"], r["mean_diff"], r["ci95"]) == (79, 0, [0, 0]) for r in rows)


def test_a_clear_regression_exits_1_with_the_report(cli):
    old, new = save(400, {"ours": frugal}), save(400, {"ours": sometimes_rash})
    done = cli("evaluate", "--against", old, "--html", "page.html", expect=1)
    assert done.stdout.startswith(f"A clear regression against {old}")
    assert "Cost of a case" in done.stdout
    assert "A clear regression" in Path("page.html").read_text(encoding="utf-8")
    assert "ours costs 2.89 less a case" in against(cli, new, old)["headline"]


def test_an_unsettled_rise_passes_and_is_named(cli):
    old, _ = save(20, {"ours": frugal}), save(20, {"ours": thorough})
    assert "ours cost 0.12 more a case" in against(cli, old)["headline"]


def test_new_failures_pass_no_gate(cli):
    old, _ = (
        save(20, {"ours": thorough}),
        save(20, {"ours": lambda i: frugal(i) if i > 1 else failure()}),
    )
    assert "ours fails 10.0% of its runs" in against(cli, old, expect=1)["headline"]


def test_a_baseline_that_mostly_failed_measures_nothing(cli):
    old, _ = save(20, {"ours": lambda _: failure()}), save(20, {"ours": frugal})
    assert "in the baseline" in against(cli, old, expect=3)["headline"]


def test_both_are_scored_under_one_stated_set(cli):
    dear = COST_MODEL.with_overrides({"loss": {"approve": 500}, "costs": {"order": 9}})
    old = save(400, {"ours": sometimes_rash})
    new = save(400, {"ours": sometimes_rash}, tariff=dear)
    found = against(cli, old)
    assert comparison(found["comparisons"], "ours")["mean_diff"] == 0
    assert new in found["notes"][0] and "loss.approve from 20.00 to 500.00" in found["notes"][0]
    rows = compare_to_baseline(new, save(400, {"ours": frugal}), overrides={"loss": {"approve": 4}})
    assert comparison(rows, "ours")["mean_diff"] == pytest.approx(58 * 4 / 400 - 9)


def test_model_calls_are_priced_alike():
    bill = (Charge("mock", "rules", 1000, 0, 0, 0, None, None),)
    old, new = (
        save(
            9, {"ours": lambda _, cost=cost: decision(bill=bill, model_cost=cost)}, provider="mock"
        )
        for cost in (0.0004, 5.0)
    )
    assert comparison(compare_to_baseline(new, old), "ours")["mean_diff"] == 0


def test_a_source_that_was_dropped_keeps_its_old_price():
    fewer = replace(COST_MODEL, prices={"order": 0.01})
    rows = compare_to_baseline(save(9, {"ours": frugal}, tariff=fewer), save(9, {"ours": thorough}))
    assert comparison(rows, "ours")["mean_diff"] == pytest.approx(-0.12)


@pytest.mark.parametrize(
    ("strategy", "facts", "message"),
    [
        ("ours", lambda i: {"case_id": f"other{i}"}, "share no case id"),
        ("ours", lambda i: {"fingerprint": 2 if i == 3 else 1}, 'different cases.*"c3"'),
        ("ours", lambda i: {"answer": "approve"}, "9 of the 9 shared ids hold different cases"),
        ("ours", lambda i: {"stake": 2}, "different cases"),
        ("theirs", None, "share no strategy"),
    ],
)
def test_batches_that_cannot_be_compared_say_so(cli, strategy, facts, message):
    old = save(9, {strategy: frugal}, facts)
    new = save(9, {"ours": frugal}, lambda _: {"fingerprint": 1})
    with pytest.warns(UserWarning, match=message):
        assert all(row["mean_diff"] is None for row in compare_to_baseline(new, old))
    done = cli("evaluate", "--against", old, expect=3)
    assert done.stdout.startswith("Nothing could be measured against")


def test_a_batch_against_itself_says_so(cli):
    older, _ = save(5, {"fetch_all": thorough}), save(5, {"fetch_all": thorough})
    assert "this very batch" in cli("evaluate", "--against", "latest").stdout
    assert "this very batch" not in cli("evaluate", "--against", older).stdout


@pytest.mark.parametrize(
    ("before", "now", "code"), [(0, 0, 0), (0, 1, 0), (0, 3, 1), (0, 40, 3), (30, 0, 3), (3, 3, 0)]
)
def test_the_function_and_the_command_agree_on_crashes(cli, recwarn, before, now, code):
    def crashing(times):
        return save(40, {"ours": lambda i: failure() if i < times else frugal(i)})

    old, new = crashing(before), crashing(now)
    rows, found = compare_to_baseline(new, old), against(cli, old, expect=code)
    assert rows == found["comparisons"]
    assert (
        any(row["verdict"] == "worse" for row in rows) == found["regression"] == (now > before + 2)
    )
    assert bool(recwarn) == (code == 3)
    if found["regression"]:
        assert comparison(rows, "ours", "failure")["mean_diff"] == now / 40


def priced(dollars):
    Path("config").mkdir(exist_ok=True)
    rates = f"{{input_per_mtok: {dollars}, output_per_mtok: 0}}"
    Path("config/pricing.yaml").write_text(f"models:\n  m: {rates}\n")


def billed(cost, choose=frugal):
    bill = (Charge("openai", "m", 1_000_000, 0, 0, 0, None, None),)
    return lambda i: replace(choose(i), bill=bill, model_cost=cost)


@pytest.mark.parametrize("name", ["base.csv", "base.jsonl", "base.parquet"])
def test_an_export_is_the_same_baseline_as_its_batch_though_prices_moved(cli, name):
    old = save(400, {"ours": billed(1.0)}, provider="openai-chat", model="m")
    cli("export", "-o", name)
    priced(5)
    same = save(400, {"ours": billed(5.0)}, provider="openai-chat", model="m")
    assert comparison(compare_to_baseline(same, Path(name)), "ours")["mean_diff"] == 0
    new = save(400, {"ours": billed(5.0, sometimes_rash)}, provider="openai-chat", model="m")
    found = against(cli, name, expect=1)
    assert found["comparisons"] == compare_to_baseline(new, old) == compare_to_baseline(new, name)
    assert found["headline"].startswith(f"A clear regression against {name}")
    assert evaluate().batch_id == new


def test_an_export_knows_when_its_ids_hold_other_cases(cli):
    save(9, {"ours": billed(1.0)}, lambda i: {"fingerprint": 2**64 - 1 - i})
    cli("export", "-o", "base.csv")
    new = save(9, {"ours": frugal}, lambda i: {"fingerprint": 2**64 - 1 - i * (i != 4)})
    with pytest.warns(UserWarning, match='different cases.*"c4"'):
        compare_to_baseline(new, "base.csv")
    text = Path("base.csv").read_text("utf-8")
    for edit, message in {
        ("hffffffffffffffff", "7"): "case_hash",
        ("1000000", "-1"): "model_calls",
        ("batch_settings", "other"): "did not write it",
    }.items():
        Path("edited.csv").write_text(text.replace(*edit, 1), "utf-8")
        with pytest.raises(InputError, match=message):
            compare_to_baseline(new, "edited.csv")
    with pytest.raises(InputError, match="absent.csv"):  # noqa: RUF043
        compare_to_baseline(new, "absent.csv")


def test_an_arm_among_several_models_meets_its_own_model_in_the_baseline():
    one = save(9, {"ours": thorough}, model="b")
    two = save(9, {"ours@a": thorough, "ours@b": frugal}, models={"ours@a": "a", "ours@b": "b"})
    assert {row["strategy"] for row in compare_to_baseline(two, one)} == {"ours@b"}
    assert comparison(compare_to_baseline(one, two), "ours")["mean_diff"] == pytest.approx(0.12)


def test_a_batch_that_stopped_once_settled_gets_a_confidence_sequence_on_either_side():
    fixed, stopped = (
        save(400, {"ours": frugal}),
        save(400, {"ours": frugal}, sequential=Sequential()),
    )
    plain, *others = (
        comparison(compare_to_baseline(*pair), "ours")["safe_ci95"][1]
        for pair in ((fixed, fixed), (fixed, stopped), (stopped, fixed))
    )
    assert others[0] == others[1] > 1.2 * plain


def test_an_export_holds_no_server_s_address_and_prices_its_calls_alike(cli):
    servers = {"http://10.1.2.3/v1": "gpt-4o", "https://api.groq.com/openai/v1": "llama3-8b-8192"}
    bills = [(Charge(*billed, 10**6, 0, 0, 0, None, None),) for billed in servers.items()]
    old = save(4, {"ours": lambda i: decision(bill=bills[i % 2])})
    cli("export", "-o", "base.csv")
    assert "://" not in Path("base.csv").read_text("utf-8")
    cli("import", "base.csv")
    priced(1)
    overrides = {"pricing_file": "config/pricing.yaml"}
    copy, first = (evaluate(batch, overrides=overrides).metrics[0] for batch in (None, old))
    assert copy == first and copy["unknown_cost_runs"] == 2 and copy["known_model_cost"] > 0

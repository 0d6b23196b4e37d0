import csv
import io
import json
import math
import random
from pathlib import Path

import pytest
from batches import decision, failure, finished_cases, frugal, save, save_cases, thorough
from satisfice import evaluate
from satisfice.cli import main
from satisfice.inputs.tables import cells
from satisfice.ledger.decision_logs import writing
from satisfice.ledger.outcome import UNAVAILABLE
from satisfice.scoring import log_rows

FORMATS = ["csv", "jsonl", "parquet"]
ODD = [
    "=1+1",
    "+a",
    "@b",
    "-1",
    "'=c",
    "a;=1",
    'say "x", twice',
    "two\nlines",
    "NA",
    "é😀",
    "A",
    "a",
]


def comparable(report):
    found = report.to_dict()
    del found["batch_id"], found["provenance"]["provider"]
    for mistake in found["mistakes"]:
        del mistake["run_id"]
    return found


def read_back(batch, kind, *flags):
    assert main(["export", batch, "--format", kind, "--output", f"out.{kind}"]) == 0
    assert main(["import", f"out.{kind}", *flags]) == 0
    return evaluate()


def varied_batch(seed):
    rng = random.Random(seed)

    def run(**changes):
        if rng.random() < 0.03:
            return failure(path="order", **changes)
        path = "|".join(rng.sample(["order", "policy", "inspection"], rng.randrange(4)))
        times = {"latency_ms": rng.random() * 900, "wall_ms": rng.random()}
        choice = rng.choice(["reject"] * 8 + ["approve", "escalate"])
        return decision(choice, path, model_cost=rng.random() / 7, **times, **changes)

    strategies = {
        "=first": lambda _: [run(), run()],
        "bounded": lambda i: run(model_open=0.1 * (i % 9 == 0)),
        "unbounded": lambda i: run(model_open=math.inf if i == 5 else 0.0),
        "patchy": lambda i: run() if i % 7 else None,
        "never": lambda _: failure("no_probabilities", status=UNAVAILABLE),
    }

    def facts(index):
        return {
            "case_id": f"{ODD[index % len(ODD)]}{index}",
            "answer": rng.choice(["reject", "approve"]),
            "scenario": rng.choice(ODD),
            "stake": rng.choice([1.0, 1.234, rng.random() * 1e4]),
            "cluster": rng.choice(["", *ODD]),
        }

    cases = finished_cases(90, strategies, facts)
    rng.shuffle(cases)
    return save_cases(
        cases, strategies, block_size=17, provider="mock", data_hash="d", seed=7, trials=2
    )


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize("large", [False, True])
def test_an_export_reads_back_to_the_very_same_report(kind, large, monkeypatch):
    if large:
        monkeypatch.setattr(cells, "LARGE_BYTES", 0)
        monkeypatch.setattr(log_rows, "CHUNK_DECISIONS", 50)
    batch = varied_batch(int(large))
    before, after = evaluate(batch), read_back(batch, kind)
    assert after.batch_id != batch
    assert comparable(after) == comparable(before)
    changed = {"costs": {"policy": 3}, "loss": {"approve": 80}}
    assert comparable(evaluate(overrides=changed)) == comparable(evaluate(batch, overrides=changed))
    first = Path(f"out.{kind}").read_bytes()
    read_back(after.batch_id, kind)
    assert Path(f"out.{kind}").read_bytes() == first


@pytest.mark.parametrize("flags", [(), ("--domain", "returns")])
def test_an_experiment_reads_back_as_real_processes(cli, flags):
    before = json.loads(cli("experiment", "--limit", 30, "--trials", 2, "--json").stdout)
    Path("piped.csv").write_text(cli("export", "--format", "csv").stdout, encoding="utf-8")
    cli("import", "piped.csv", *flags)
    after = json.loads(cli("evaluate", "--json", "--html", "page.html").stdout)
    for key in ("headline", "metrics", "paired_comparisons", "break_even", "caveats"):
        assert after[key] == before[key]


def test_no_cell_starts_a_formula():
    main(["export", varied_batch(0), "--output", "out.csv"])
    text = Path("out.csv").read_text(encoding="utf-8")
    found = {cell for row in csv.reader(io.StringIO(text)) for cell in row}
    assert "'=1+1" in found
    assert not [cell for cell in found if cell.startswith(tuple("=+-@"))]


def test_the_rows_add_up_to_the_report():
    batch = save(40, {"fetch_all": thorough, "rash": lambda i: decision("approve", "order|policy")})
    main(["export", "--output", "out.csv"])
    rows = list(csv.DictReader(io.StringIO(Path("out.csv").read_text())))
    assert [row["case_id"] for row in rows] == [f"c{i // 2}" for i in range(80)]
    assert [(row["check_cost"], row["total_cost"]) for row in rows[:2]] == [
        ("0.13", "0.13"),
        ("0.03", "20.03"),
    ]
    assert evaluate(batch).metrics[1]["mean_total_cost"] == pytest.approx(20.03)


def test_an_export_may_be_sorted_and_priced_anew():
    batch = save(9, {"slow": thorough, "frugal": frugal})
    main(["export", batch, "--output", "out.csv"])
    header, *rows = Path("out.csv").read_text().splitlines()
    Path("out.csv").write_text("\n".join([header, *reversed(rows)]))
    assert main(["import", "out.csv", "--set", "costs.order=1"]) == 0
    report = evaluate()
    assert report.reference == "slow"
    assert [row["mean_total_cost"] for row in report.metrics] == pytest.approx([1.12, 1])


def test_settings_that_were_edited_are_checked(capsys):
    main(["export", save(3, {"frugal": frugal}), "--output", "out.csv"])
    Path("out.csv").write_text(Path("out.csv").read_text().replace(":0.02", ":-2"))
    assert main(["import", "out.csv"]) == 2
    assert "line 2: batch_settings: costs.policy" in capsys.readouterr().err


@pytest.mark.parametrize("kind", FORMATS)
def test_half_an_emoji_and_an_unfinished_batch_are_exported(kind):
    batch = save(3, {"frugal": frugal}, lambda i: {"scenario": "cut \ud83d"}, planned=5)
    report = read_back(batch, kind)
    assert list(report.accuracy_by_scenario["frugal"]) in (["cut \ud83d"], ["cut \\ud83d"])
    assert "The exported batch was unfinished: it held 3 of 5 cases." in report.caveats


def test_without_an_output_the_file_goes_to_the_batchs_folder(capsys):
    batch = save(3, {"frugal": frugal})
    assert main(["export", "--format", "parquet", "--json"]) == 0
    told = json.loads(capsys.readouterr().out)
    assert Path(told["path"]) == Path("runs/exports", batch, "decisions.parquet")
    assert (Path(told["path"]).read_bytes()[:4], told["n_decisions"]) == (b"PAR1", 3)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--format", "json"], 'Did you mean "jsonl"?'),
        (["--format", "parquet", "--output", "x.csv"], "End its name in .parquet"),
        (["--output", "runs/satisfice.db"], "End its name in .csv"),
        (["--output", "runs"], "is a folder"),
        (["--output", "runs/satisfice.db/x.csv"], "cannot be written"),
        (["b_0"], "holds no batch"),
    ],
)
def test_a_bad_export_is_refused(flags, message, capsys):
    save(3, {"frugal": frugal})
    assert main(["export", *flags]) == 2
    assert message in capsys.readouterr().err


def test_an_export_that_is_cut_short_leaves_the_old_file(monkeypatch):
    def cut_short(_rows, file):
        file.write(b"case_id")
        raise OSError("No space left on device")

    save(3, {"frugal": frugal})
    Path("out.csv").write_text("old")
    monkeypatch.setitem(writing.WRITERS, "csv", cut_short)
    assert main(["export", "--output", "out.csv"]) == 3
    assert {path.name for path in Path().iterdir()} == {"out.csv", "runs"}
    assert Path("out.csv").read_text() == "old"

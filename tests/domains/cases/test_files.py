import json
from pathlib import Path

import pytest
from satisfice import Experiment, InputError, evaluate
from satisfice.domains.cases import datasets

FILE = Path("data/returns/dev.jsonl")
POLICY = {"return_window_days": 30, "requires_delivery": True, "requires_damage": True}


def line(case_id, **changes):
    held = {
        "get_order": {"order_status": "delivered", "purchase_age_days": 3},
        "get_policy": POLICY,
        "get_inspection": {"damage_status": "confirmed_damaged"},
    }
    case = {"case_id": case_id, "request": "Cracked.", "oracle_action": "approve"}
    return json.dumps(case | {"hidden_evidence": held} | changes, ensure_ascii=False)


def save(text):
    FILE.parent.mkdir(parents=True, exist_ok=True)
    FILE.write_bytes(text.encode())


@pytest.fixture(params=["held", "streamed"])
def any_size(request, monkeypatch):
    if request.param == "streamed":
        monkeypatch.setattr(datasets, "KEEP_PARSED_BYTES", 0)


def test_a_file_as_windows_saves_it_gives_the_clean_files_result(any_size):
    lines = [line("a", request="one\u2028two\u0085three"), line("b")]
    save("\n".join(lines))
    clean = Experiment().load_cases(), Experiment().run().report()
    save("\ufeff" + "\r\n\r\n".join(lines) + "\r\n \r\n")
    report = Experiment().run().report()
    assert Experiment().load_cases() == clean[0]
    assert (report.headline, report.n_cases) == (clean[1].headline, 2)
    assert report.metrics[1]["accuracy"] == 1


@pytest.mark.parametrize(
    ("second", "message"),
    [
        (line("a"), r'line 2: case_id "a" is a duplicate of line 1'),
        (line("b", oracle_action="aprove"), r'line 2: label "aprove" .* Did you mean "approve"'),
        (line("b", stake=-1), r"line 2: stake"),
        (line("b", scenaro="x"), r'line 2: .*Did you mean "scenario"'),
        (line("b", hidden_evidence={"get_inspecton": {}}), r'Did you mean "get_inspection"'),
        (line("b", hidden_evidence={"get_order": 7}), r'line 2: source "get_order"'),
        ('{"case_id": "b"}', r"line 2: request is missing"),
        ('{"case_id": "b",', r"line 2: not valid JSON"),
        ("[" * 100_000, r"line 2: nested deeper"),
    ],
    ids=range(9),
)
def test_a_bad_line_is_named_before_anything_runs(any_size, second, message):
    save(f"{line('a')}\n{second}\n")
    with pytest.raises(InputError, match=message):
        Experiment(strategies=[lambda session: pytest.fail("it ran")]).run()
    assert not Path("runs/satisfice.db").exists()


def test_an_empty_file_and_an_unknown_split_are_refused():
    save("\n")
    with pytest.raises(InputError, match="holds no cases"):
        Experiment().run()
    with pytest.raises(InputError, match='split "test" is not one of dev'):
        Experiment(split="test").run()


def test_generate_never_replaces_a_users_own_file(cli):
    save(line("mine"))
    assert "was not generated" in cli("experiment", "--generate", expect=2).stderr
    assert [path.name for path in FILE.parent.iterdir()] == ["dev.jsonl"]
    assert FILE.read_text() == line("mine")


def test_generated_files_hold_the_cases_that_are_streamed(cli):
    manifest = json.loads(
        cli("experiment", "--generate", "--cases", 45, "--seed", 7, "--json").stdout
    )
    assert (manifest["seed"], manifest["splits"]["test"]["n"]) == (7, 45)
    streamed = Experiment(cases=45, overrides={"seed": 7})
    assert Experiment().load_cases() == streamed.load_cases()
    assert any("seed 7" in caveat for caveat in Experiment(limit=2).run().report().caveats)


def test_half_an_emoji_is_saved_and_shown(cli):
    save(json.dumps(json.loads(line("x")) | {"case_id": "half\ud83d", "scenario": "s\ud83d"}))
    assert "half" in cli("experiment", "--html", "page.html").stdout
    assert evaluate().mistakes[0]["case_id"] == "half\ud83d"
    assert "half" in cli("experiment", "--case", 0).stdout


def test_a_source_that_no_case_holds_is_pointed_out():
    save(line("a", hidden_evidence={"get_policy": POLICY}))
    assert any("get_order" in caveat for caveat in Experiment().run().report().caveats)

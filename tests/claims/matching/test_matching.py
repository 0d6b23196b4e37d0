"""The matcher, on probes, on public data and on generated text."""

import json
from pathlib import Path
from random import Random

import pytest
from satisfice.claims import evaluate_evidence
from satisfice.claims.matching.units import UNITS

FILES = sorted(Path(__file__).parents[1].glob("probes*.txt"))
ALLOWED = {
    "S": {"supported"},
    "R": {"refuted"},
    "U": {"unverifiable"},
    "N": {"refuted", "unverifiable"},
    "s": {"supported", "unverifiable"},
    "r": {"refuted", "unverifiable"},
}


def probes(path):
    lines = path.read_text(encoding="utf-8").splitlines()
    return [line.split(" | ") for line in lines if line and not line.startswith("#")]


def rows(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def finding(claim, page, title=None):
    document = {"url": "https://records.example.gov/a", "content": page, "title": title}
    return evaluate_evidence([document], [claim], "")["claims"][0]["finding"]


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_probes(path):
    assert [probe for probe in probes(path) if finding(*probe[1:]) not in ALLOWED[probe[0]]] == []


def test_the_thirty_shared_probes(shared):
    for probe in rows(shared / "data/claims/probes.jsonl"):
        bundle = evaluate_evidence(probe["documents"], [probe["claim"]], "", "2026-01-02")
        assert bundle["claims"][0]["finding"] == probe["finding"], probe["kind"]
        assert bool(bundle["flagged_sources"]) == probe.get("flagged", False), probe["kind"]
        assert "absent" not in probe or probe["absent"] not in json.dumps(bundle)


def test_fever(shared):
    pairs = rows(shared / "data/claims/fever_symmetric_dev.jsonl")
    passed = [
        row["label"] for row in pairs if finding(row["claim"], row["evidence"]) == "supported"
    ]
    assert passed.count("SUPPORTS") / len(passed) >= 0.97
    assert passed.count("SUPPORTS") / (len(pairs) / 2) >= 0.34
    assert passed.count("REFUTES") / (len(pairs) / 2) <= 0.01


@pytest.mark.parametrize(
    "frame",
    [
        "It is false that {}.",
        "Did she say that {}?",
        "If {}, we will leave.",
        "Some believe that {}.",
        "Critics say {}.",
        "Nobody has shown that {}.",
        "{}. That is not true.",
    ],
)
def test_no_supported_claim_survives_a_frame_of_doubt(frame):
    claims = {p[1] for path in FILES for p in probes(path) if p[0] == "S" and p[1].isascii()}
    pages = {claim: frame.format(claim.rstrip(".")) for claim in claims}
    assert [page for claim, page in pages.items() if finding(claim, page) == "supported"] == []


@pytest.mark.parametrize(
    "frame",
    [
        "Surveyors who measured it in May confirmed that {}.",
        "A review of the records kept since the war found that {}.",
        "Figures published by the ministry on Monday show that {}.",
        "The team that led the inquiry last spring said {}.",
        "After months of work, two independent teams concluded that {}.",
        "In a statement released on Friday, the council said that {}.",
        "According to the latest official figures, {}.",
        "According to a report by the city's auditors, {}.",
        "As the register shows, {}.",
        "LISBON (Wire) - {}, officials said on Monday.",
        "{}, according to a survey published on Monday.",
        "{}, the ministry confirmed in a statement.",
        "{}, as several reports have noted.",
        "{}, and the news was widely welcomed.",
        "{}, which surprised nobody.",
        "{}; the details are below.",
        "It is true that {}.",
        "Update: {}.",
        "Meanwhile, {}.",
    ],
)
@pytest.mark.parametrize(
    ("claim", "against"),
    [
        ("the Harbour Tower is 330 metres tall", "the Harbour Tower is 312 metres tall"),
        ("Acme has 500 employees", "Acme has 20 employees"),
        ("Norland beat Estmark 3-1", "Estmark beat Norland 3-1"),
        ("the treaty was signed on 5 March 2024", "the treaty was signed on 9 June 2021"),
        ("smoking causes lung cancer", "smoking does not cause lung cancer"),
        ("inflation was 4%", "inflation was 6%"),
    ],
)
def test_the_finding_is_the_same_in_any_plain_report(frame, claim, against):
    for fact, expected in ((claim, "supported"), (against, "refuted")):
        page = frame.format(fact)
        assert finding(claim, page[0].upper() + page[1:]) == expected


def test_a_figure_matches_in_each_spelling_and_no_other_figure_does():
    rng = Random(2)
    for _ in range(100):
        n = rng.randrange(1000, 10**7)
        for spelling in (f"{n:,} m", f"{n} meters", f"{n:_} metres".replace("_", "\u202f")):
            page = f"The canal is {spelling} long."
            assert finding(f"The canal is {n * 100} cm long", page) == "supported"
            assert finding(f"The canal is {n + rng.randint(1, 99)} metres long", page) == "refuted"


def test_the_unit_table_agrees_with_pint():
    registry = pytest.importorskip("pint").UnitRegistry()
    bases = {"length": "m", "mass": "kg", "time": "s", "volume": "l", "power": "W", "data": "byte"}
    bases |= {"area": "m**2", "speed": "km/h", "energy": "kWh"}
    names = [name for name, unit in UNITS.items() if unit.dimension in bases and len(name) > 3]
    known = [
        name
        for name in names
        if name.isalpha() and name in registry and name not in ("mins", "kilos")
    ]
    assert len(known) > 60
    for name in known:
        size = registry.Quantity(1, name).to(bases[UNITS[name].dimension]).magnitude
        assert UNITS[name].factor == pytest.approx(size, rel=1e-5), name


def test_jumbled_text_never_fails():
    rng = Random(3)
    pairs = [probe[1:3] for path in FILES for probe in probes(path)]
    words = [word for pair in pairs for word in " ".join(pair).split()] + list(",()':;-") * 300

    def jumbled(text):
        pieces = [word for word in text.split() if rng.random() > 0.1]
        for _ in range(rng.randrange(3)):
            pieces.insert(rng.randint(0, len(pieces)), rng.choice(words))
        return " ".join(pieces) or text

    for _ in range(1500):
        claim, page = rng.choice(pairs)
        claim = rng.choice([claim, claim, jumbled(claim), jumbled(page)])
        assert finding(claim, jumbled(page)) in ("supported", "refuted", "disputed", "unverifiable")

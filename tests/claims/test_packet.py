"""The packet's constructors and contracts, and the decision tables."""

import json
from itertools import product
from random import Random

import pytest
from satisfice.claims import (
    CLAIM_RECORD,
    EVIDENCE_PACKET,
    SOURCE_RECORD,
    derive_confidence,
    derive_overall_verdict,
    derive_support_level,
    derive_verdict,
    make_claim_record,
    make_packet,
    make_source_record,
)

TIERS = ("primary", "official", "established_media", "aggregator", "user_generated", "unknown")
FRESHNESS = ("current", "recent", "stale", "undated")
VERDICTS = ("unverifiable", "insufficient", "supported")
CONFIDENCE = ("low", "moderate", "high")


def source(number=1, tier="aggregator", freshness="current", group="a", flags=(), excerpt=""):
    return make_source_record(
        source_id=f"S{number}",
        url="https://example.com/",
        domain="example.com",
        title=None,
        fetched_at="2026-01-02T00:00:00+00:00",
        published_at=None,
        independence_group=group,
        provenance_tier=tier,
        freshness=freshness,
        injection_flags=flags,
        excerpt=excerpt,
    )


def claim(sources=(), against=()):
    by_id = {each["source_id"]: each for each in sources}
    groups = {key: each["independence_group"] for key, each in by_id.items()}
    record = make_claim_record(
        claim_id="C1",
        claim_text="Acme has 500 employees",
        claim_kind="numeric",
        time_sensitivity="slow_changing",
        supporting_source_ids=by_id,
        conflicting_source_ids=against,
        support_level=derive_support_level(list(by_id), groups),
        extracted_values=[{"source_id": key, "value": "500"} for key in by_id],
    )
    return {**record, "verdict": derive_verdict(record, by_id)}


def packet():
    return make_packet(
        query="Acme",
        as_of="2026-01-02",
        claims=[claim([source()])],
        sources=[source()],
        overall_verdict="insufficient",
        confidence="low",
        conflicts=[],
        warnings=[],
    )


def confidence(sources):
    return derive_confidence([claim(sources)], {each["source_id"]: each for each in sources})


def test_a_packet_is_plain_json_and_meets_its_contract():
    made = packet()
    assert json.loads(json.dumps(made)) == made
    assert EVIDENCE_PACKET.validate(made).errors == []
    assert (made["packet_version"], made["assist_used"]) == ("1.0", False)
    assert made["packet_id"] != packet()["packet_id"]


def test_constructors_take_keywords_only_and_cut_the_excerpt():
    with pytest.raises(TypeError):
        make_claim_record("C1", "text", "other", "static")
    assert len(source(excerpt="x" * 3000)["excerpt"]) == 2000


@pytest.mark.parametrize(
    ("contract", "data", "field"),
    [
        (SOURCE_RECORD, source(tier="best"), "provenance_tier"),
        (SOURCE_RECORD, {**source(), "source_id": "1"}, "source_id"),
        (SOURCE_RECORD, {**source(), "excerpt": "x" * 2001}, "excerpt"),
        (CLAIM_RECORD, {**claim(), "verdict": "true"}, "verdict"),
        (EVIDENCE_PACKET, {**packet(), "claims": []}, "claims"),
        (EVIDENCE_PACKET, {**packet(), "packet_version": "2.0"}, "packet_version"),
        (EVIDENCE_PACKET, {**packet(), "sources": [source(freshness=1)]}, "sources[0].freshness"),
        (EVIDENCE_PACKET, None, "<root>"),
    ],
)
def test_a_contract_names_the_field_at_fault(contract, data, field):
    result = contract.validate(data)
    assert not result.valid
    assert [error.field for error in result.errors] == [field]


@pytest.mark.parametrize(
    ("ids", "level"),
    [
        ("", "none"),
        ("a", "single_source"),
        ("aa", "single_source"),
        ("ab", "multi_source"),
        ("az", "multi_source"),
        ("abc", "independent_multi_source"),
    ],
)
def test_support_levels(ids, level):
    assert derive_support_level(list(ids), {"a": "x", "b": "x", "c": "y"}) == level


def test_every_pair_of_supporters_gets_the_tables_answer():
    kinds = list(product(TIERS, FRESHNESS))
    for (tier, age), (other_tier, other_age), group in product(kinds, kinds, "ab"):
        sources = [source(1, tier, age), source(2, other_tier, other_age, group)]
        best = min(TIERS.index(tier), TIERS.index(other_tier))
        supported = group == "b" or best < 2
        fresh = bool({age, other_age} & {"current", "recent"})
        level = 0 if not (supported and fresh) else 2 if group == "b" and best < 3 else 1
        assert claim(sources)["verdict"] == ("supported" if supported else "insufficient")
        assert claim(sources, against=["S9"])["verdict"] == "conflicting"
        assert confidence(sources) == CONFIDENCE[level]


def test_a_flagged_supporter_makes_confidence_low():
    assert confidence([source(1, "official"), source(2, group="b", flags=["role_marker"])]) == "low"


def test_the_overall_verdict_follows_the_worst_claim():
    for size in range(4):
        for verdicts in product((*VERDICTS, "conflicting"), repeat=size):
            overall = derive_overall_verdict([{"verdict": verdict} for verdict in verdicts])
            assert (overall == "conflicting") == ("conflicting" in verdicts)
            assert (overall == "verified") == (verdicts.count("supported") == size > 0)


def test_a_clean_supporter_never_lowers_the_verdict_or_the_confidence():
    rng = Random(1)
    for _ in range(500):
        sources, before = [], (0, 0)
        for number in range(1, 6):
            added = source(number, rng.choice(TIERS), rng.choice(FRESHNESS), rng.choice("aab"))
            sources.insert(rng.randrange(number), added)
            after = VERDICTS.index(claim(sources)["verdict"]), CONFIDENCE.index(confidence(sources))
            assert after[0] >= before[0] and after[1] >= before[1]
            before = after

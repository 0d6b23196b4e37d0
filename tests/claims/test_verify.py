"""`satisfice verify`."""

import json
from pathlib import Path

import pytest
from satisfice.claims.files import read_documents, read_trust_policy
from satisfice.inputs.errors import InputError

CLAIM = "The Harbour Tower is 330 metres tall"
DOCUMENTS = [{"url": f"https://{site}.com", "content": "Zoë\u2028won."} for site in "ab"]
LINES = [json.dumps(document, ensure_ascii=False) for document in DOCUMENTS]


def test_it_prints_the_bundle_or_a_summary(cli, repo):
    folder = repo / "examples/claims"
    asked = ("verify", folder / "documents.jsonl", "--claim", CLAIM, "--claim", "Acme has 9 staff")
    bundle = json.loads(
        cli(*asked, "--as-of", "2 Jan 2026", "--trust", folder / "trust.yaml").stdout
    )
    assert [claim["finding"] for claim in bundle["claims"]] == ["supported", "refuted"]
    assert [source["source_id"] for source in bundle["citations"]] == ["S2", "S3"]
    assert bundle["as_of"] == "2026-01-02"
    assert 'contradicts: "Acme has 20 employees."' in cli(*asked, "--text").stdout


def test_bad_input_exits_with_2(cli):
    Path("none.json").write_text("[]")
    assert "holds no documents" in cli("verify", "none.json", "--claim", CLAIM, expect=2).stderr


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(DOCUMENTS),
        json.dumps({"documents": DOCUMENTS}, indent=2),
        json.dumps({"query": "x", "results": DOCUMENTS}),
        "\ufeff" + "\r\n\r\n".join(LINES),
    ],
    ids=["list", "wrapped", "search results", "lines"],
)
def test_each_form_of_file_gives_the_same_documents(text):
    Path("documents").write_bytes(text.encode())
    assert read_documents("documents") == DOCUMENTS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{LINES[0]}\n{{oops}}", "line 2: not valid JSON"),
        ("7", "not a list of documents"),
        ("\n".join(LINES * 26), "52 documents are over the limit"),
    ],
    ids=["broken line", "number", "too many"],
)
def test_a_bad_file_is_refused_with_its_cause(text, message):
    Path("documents").write_bytes(text.encode())
    with pytest.raises(InputError, match=message):
        read_documents("documents")


def test_an_empty_trust_policy_is_refused():
    Path("trust.yaml").write_text("")
    with pytest.raises(InputError, match="it is empty"):
        read_trust_policy("trust.yaml")

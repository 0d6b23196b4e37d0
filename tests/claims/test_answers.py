"""An answer, checked sentence by sentence against the user's own files."""

import json
from pathlib import Path

import pytest
from satisfice.claims.answers import answer_sentences, with_subjects
from satisfice.claims.files import read_all
from satisfice.claims.gate.sources import gate
from satisfice.inputs.errors import InputError

FACT = "Acme has 500 employees."


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(text.encode())
    return name


def test_an_answer_loses_its_markup_and_keeps_its_statements():
    answer = (
        "## Summary\nHere is what I found:\n\n1. **Acme** has 500 employees [1].\n"
        "- Dr. Lee runs [it](https://a.com). She is\n  a chemist.\n\n```\nx = 1\n```\n---\n"
    )
    assert answer_sentences(answer) == [FACT, "Dr. Lee runs it.", "She is a chemist."]


@pytest.mark.parametrize(
    ("sentences", "last"),
    [
        (["Acme is a firm.", "It is old.", "It has 500 employees."], FACT),
        (["The Harbour Tower is old.", "Its roof is red."], "The Harbour Tower's roof is red."),
        (["Acme's revenue rose.", "It has 500 employees."], FACT),
        (["The Bank of Norland cut rates.", "It is old."], "The Bank of Norland is old."),
        (["Acme collects no telemetry.", "It has 500 employees."], FACT),
        ([FACT, "It is easy to apply."], "It is easy to apply."),
        (["It has 500 employees."], "It has 500 employees."),
    ],
)
def test_a_pronoun_stands_for_the_subject_before_it(sentences, last):
    assert with_subjects(sentences)[-1] == last


@pytest.mark.parametrize(
    ("name", "text", "sentences"),
    [
        ("a.md", "\ufeff---\r\ntitle: x\r\n---\r\nAcme has\r\n500 *employees*.", [FACT]),
        ("a.md", "Acme has ~~20~~ 500 employees.<!-- Acme has 9. -->", [FACT]),
        ("a.md", "Use `<div>` & go.\n\n- One\n- Two", ["Use <div> & go.", "One", "Two"]),
        ("a.md", "| Plan | Price |\n|-|-|\n| Pro | $20 |", ["Plan: Pro, Price: $20."]),
        ("a.HTML", f"<script>x</script><p>{FACT}</p>", [FACT]),
        ("a.txt", f"[draft] {FACT}", [f"[draft] {FACT}"]),
    ],
)
def test_a_file_becomes_the_text_that_a_reader_sees(name, text, sentences):
    assert gate(read_all([write(name, text)])).sources[0].sentences == sentences


def test_own_files_are_primary_and_the_answer_is_not_its_own_source(cli):
    write("docs/deep/acme.md", f"# Acme\n\n{FACT}")
    write("docs/empty.md", "")
    write("docs/.old/acme.md", "Acme has 9 employees.")
    write("docs/answer.md", "Acme is a bank. It has 500 employees.")
    asked = ("verify", "docs", "docs/deep/acme.md", "--answer")
    bundle = json.loads(cli(*asked, "docs/answer.md").stdout)
    assert [(it["claim_text"], it.get("read_as"), it["finding"]) for it in bundle["claims"]] == [
        ("Acme is a bank.", None, "unverifiable"),
        ("It has 500 employees.", FACT, "supported"),
    ]
    assert bundle["citations"][0]["domain"] == "docs/deep/acme.md"
    assert bundle["warnings"] == ["docs/empty.md was rejected: empty_after_cleaning."]
    text = cli(*asked, "-", "--text", input=f"{FACT} Globex won.").stdout
    assert f'docs/deep/acme.md supports: "{FACT}"' in text and "Add --judge" in text


@pytest.mark.parametrize("name", ["pages.txt", "pages.json"])
def test_retrieved_pages_do_not_become_primary(cli, name):
    pages = [{"url": url, "path": "a", "content": FACT} for url in ("https://a.com", "file:///a")]
    bundle = json.loads(cli("verify", write(name, json.dumps(pages)), "--answer", FACT).stdout)
    assert (bundle["claims"][0]["finding"], bundle["sources_rejected"]) == ("insufficient", 1)


def test_a_long_answer_fits_the_working_context(cli):
    answer = " ".join(
        f"Shop {n} sells kettles, mugs and jugs to people in Leeds." for n in range(100)
    )
    bundle = json.loads(cli("verify", write("a.txt", FACT), "--answer", answer).stdout)
    assert len(bundle["working_context"]) <= 8000 and "C100 [UNV" in bundle["working_context"]
    with pytest.raises(InputError, match="101 sentences are over the limit"):
        answer_sentences(f"{answer} {FACT}")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["a.md", "--text", FACT], "Give --claim TEXT or --answer TEXT"),
        (["a.md", "--answer", " "], "no sentence to check"),
        (["a.md", "--answer", "anser.md"], "anser.md: no such file"),
        (["a.md", "--answer", "a.md"], "it is the answer itself"),
        (["b.md", "--answer", FACT], "b.md: no such file"),
        (["pdfs", "--answer", FACT], "has no .md, .txt or .html files"),
        (["pdfs/a.pdf", "--answer", FACT], "Save it as text or HTML"),
        (["many", "--answer", FACT], "more files than the limit of 50"),
    ],
)
def test_a_mistake_is_named(cli, arguments, message):
    for name in ("a.md", "pdfs/a.pdf", *(f"many/{n}.md" for n in range(51))):
        write(name, FACT)
    assert message in cli("verify", *arguments, expect=2).stderr

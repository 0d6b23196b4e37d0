"""Accuracy of claim verification: python benches/claims_accuracy.py [FOLDER] [--judge]

FOLDER holds fever_symmetric_dev.jsonl, vitaminc_dev.jsonl and fm2_dev.jsonl. Each item's text is
one .gov page. With --judge it also runs the model, alone and behind the rules, and exits with 1
if the two together fall under a floor. That takes about ten minutes of CPU.
"""

import argparse
import json
from collections import Counter
from html import escape
from pathlib import Path
from random import Random

from satisfice.claims import evaluate_evidence, load_judge
from satisfice.claims.gate.sources import gate
from satisfice.claims.judge.passages import PageIndex, as_prose, terms
from satisfice.claims.judge.stances import CONTRADICTION, SUPPORT
from satisfice.claims.matching.claim import Claim
from satisfice.claims.matching.pages import Page

REPO = Path(__file__).resolve().parent.parent
LABELS = {"SUPPORTS": "supported", "REFUTES": "refuted"}
PROBE_LABELS = {"S": "supported", "R": "refuted", "U": "neither", "N": "not supported"}
FILES = {
    "FEVER Symmetric": "fever_symmetric_dev.jsonl",
    "VitaminC": "vitaminc_dev.jsonl",
    "Fool Me Twice": "fm2_dev.jsonl",
}
# The least precision and recall of `supported`, then of `refuted`.
FLOORS = {
    "FEVER Symmetric": (0.92, 0.42, 0.93, 0.25),
    "VitaminC": (0.90, 0.45, 0.78, 0.15),
    "Fool Me Twice": (0.85, 0.25, 0.75, 0.30),
}
MOST_TRAPS = 30


def read_items(path):
    """Each as (label, claim, page)."""
    rows = map(json.loads, path.read_text(encoding="utf-8").splitlines())
    return [
        (
            LABELS.get(row["label"], row["label"]),
            row["claim"],
            row.get("document") or row["evidence"],
        )
        for row in rows
    ]


def read_probes(paths):
    lines = (line for path in paths for line in path.read_text(encoding="utf-8").splitlines())
    probes = (line.split(" | ") for line in lines if line and not line.startswith("#"))
    return [(PROBE_LABELS[label.upper()], *rest) for label, *rest in probes]


def other_pages(items, page):
    return [other for _, _, other in items if other.split("\n")[0] != page.split("\n")[0]]


def in_long_pages(items):
    """Every third item, as HTML with a menu, amid 160 sentences of other articles."""
    rng = Random(0)
    for label, claim, page in items[::3]:
        name, *own = page.split("\n")
        blocks = [other.split("\n")[1:] for other in rng.sample(other_pages(items, page), 20)]
        blocks.insert(rng.randrange(21), own)
        body = "".join(f"<p>{escape(line)}</p>" for block in blocks for line in block)
        menu = "<nav><ul><li>Home</li><li>News</li><li>Sign in</li></ul></nav>"
        yield label, claim, f"<title>{escape(name)}</title>{menu}<h1>{escape(name)}</h1>{body}"


def against_other_pages(items):
    """Each claim with the page of another subject that shares most words with it."""
    words = {page: terms(page) for _, _, page in items}
    for _, claim, page in items:
        wanted = terms(claim)
        yield "neither", claim, max(other_pages(items, page), key=lambda p: len(words[p] & wanted))


def document(page, title):
    return {"url": "https://records.example.gov/a", "content": page, "title": title}


def finding(judge, claim, page, title=None):
    bundle = evaluate_evidence([document(page, title)], [claim], "", judge=judge)
    return bundle["claims"][0]["finding"]


def model_alone(judge, claim, page, title=None):
    """The same passages and thresholds, with no rules before the model and no guards after it."""
    for source in gate([document(page, title)]).sources:
        index = PageIndex(
            Page(title or source.html_title, source.sentences, source.folded), terms(claim)
        )
        passages, _ = index.passages(Claim(claim))
        scores = judge([(passage.text, as_prose(claim)) for passage in passages])
        if any(entails >= SUPPORT for entails, _ in scores):
            return "supported"
        if any(contradicts >= CONTRADICTION for _, contradicts in scores):
            return "refuted"
    return "unverifiable"


def remembering(judge, path):
    """The judge, scoring each pair once. `path` keeps the scores between runs of one model."""
    saved = path.read_text(encoding="utf-8").splitlines() if path and path.exists() else []
    known = {tuple(row[:2]): row[2:] for row in map(json.loads, saved)}

    def scores(pairs):
        new = [pair for pair in pairs if pair not in known]
        known.update(zip(new, judge(new), strict=True))
        if path and new:
            with path.open("a", encoding="utf-8") as file:
                file.writelines(json.dumps([*pair, *known[pair]]) + "\n" for pair in new)
        return [known[pair] for pair in pairs]

    return scores


def precision_and_recall(results):
    labels, findings = (Counter(column) for column in zip(*results, strict=True))
    return [
        results.count((side, side)) / max(1, total[side])
        for side in ("supported", "refuted")
        for total in (findings, labels)
    ]


def report(name, method, results):
    """Prints one row, and returns whether it clears its floors."""
    if name in FLOORS or name == "Long pages":
        figures = precision_and_recall(results)
        text = "supported {:.2f}, {:.2f}; refuted {:.2f}, {:.2f}".format(*figures)
        clears = all(a >= b for a, b in zip(figures, FLOORS.get(name, ()), strict=False))
    else:
        true, traps = (
            [f for label, f in results if (label == "supported") is b] for b in (True, False)
        )
        wrong = traps.count("supported")
        text = f"supported {wrong} of {len(traps)} traps, "
        text += f"{true.count('supported')} of {len(true)} true; "
        text += f"refuted {results.count(('neither', 'refuted'))} that are neither"
        clears = wrong <= MOST_TRAPS
    print(f"{name:<17}{method:<13}{text}", flush=True)
    return clears


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=REPO.parent / "shared/data/claims")
    parser.add_argument("--judge", action="store_true")
    parser.add_argument("--judge-model", metavar="NAME")
    parser.add_argument("--scores", type=Path, metavar="FILE", help="keep the model's scores here")
    options = parser.parse_args()
    sets = {
        "Probes": read_probes(sorted((REPO / "tests/claims").glob("probes*.txt"))),
        "Reworded probes": read_probes([REPO / "tests/claims/judge/paraphrases.txt"]),
    }
    for name, file in FILES.items():
        if (options.folder / file).exists():
            sets[name] = read_items(options.folder / file)
        else:
            print(f"{options.folder / file} is absent, so {name} is skipped.")
    if items := sets.get("Fool Me Twice"):
        sets["Long pages"] = list(in_long_pages(items))
        sets["Other pages"] = list(against_other_pages(items[::2]))
    methods = {"rules": (finding, None)}
    if options.judge or options.judge_model:
        judge = remembering(load_judge(options.judge_model), options.scores)
        methods |= {"model alone": (model_alone, judge), "both": (finding, judge)}
    print("Pairs of figures are precision, recall.")
    under = []
    for name, items in sets.items():
        for method, (decide, judge) in methods.items():
            results = [(label, decide(judge, *item)) for label, *item in items]
            if not report(name, method, results) and method == "both":
                under.append(name)
    if under:
        raise SystemExit(f"Under a floor: {', '.join(under)}.")


if __name__ == "__main__":
    main()

"""Accuracy of claim verification: python benches/claims_accuracy.py [FEVER_FILE] [--show PART]

FEVER_FILE is fever_symmetric_dev.jsonl. Each evidence sentence is one .gov document. A sixth of
the claims, chosen by a hash of their id, was never looked at while the rules were written.
"""

import argparse
import hashlib
import json
import re
from collections import Counter
from pathlib import Path

from satisfice.claims import evaluate_evidence

REPO = Path(__file__).resolve().parent.parent
FEVER = REPO.parent / "shared/data/claims/fever_symmetric_dev.jsonl"
PROBES = sorted((REPO / "tests/claims").glob("probes*.txt"))
EXPECTED = {"S": "supported", "R": "refuted", "U": "unverifiable"}


def finding(claim, page, title=None):
    document = {"url": "https://records.example.gov/a", "content": page, "title": title}
    return evaluate_evidence([document], [claim], "")["claims"][0]["finding"]


def fever_rows(path):
    """Each row with its finding and part. A claim's variants share a part."""
    for line in path.read_text(encoding="utf-8").splitlines():
        row = json.loads(line)
        base = re.sub(r"000000[234]$", "", row["id"])
        part = "held out" if hashlib.sha256(base.encode()).digest()[0] % 6 == 0 else "development"
        yield {**row, "part": part, "finding": finding(row["claim"], row["evidence"])}


def fever_scores(rows):
    count = Counter((row["label"], row["finding"]) for row in rows)
    labels = Counter(row["label"] for row in rows)
    right, wrong = count["SUPPORTS", "supported"], count["REFUTES", "supported"]
    return {
        "pairs": len(rows),
        "precision": right / (right + wrong),
        "recall": right / labels["SUPPORTS"],
        "refuted called supported": wrong / labels["REFUTES"],
        "refuted found": count["REFUTES", "refuted"] / labels["REFUTES"],
        "supported called refuted": count["SUPPORTS", "refuted"] / labels["SUPPORTS"],
    }


def read_probes(path):
    lines = path.read_text(encoding="utf-8").splitlines()
    return [line.split(" | ") for line in lines if line and not line.startswith("#")]


def passes(expected, found):
    return found != "supported" if expected == "N" else found == EXPECTED[expected.upper()]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fever", nargs="?", type=Path, default=FEVER)
    parser.add_argument("--show", action="store_true", help="list misses, but no held-out ones")
    options = parser.parse_args()
    for path in PROBES:
        results = [(probe, finding(*probe[1:])) for probe in read_probes(path)]
        misses = [(probe, found) for probe, found in results if not passes(probe[0], found)]
        false = sum(found == "supported" for _, found in misses)
        print(f"{path.name}: {len(results) - len(misses)} of {len(results)}; {false} false support")
        for probe, found in misses if options.show and "held_out" not in path.name else ():
            print(f"  {found}: {' | '.join(probe)}")
    if not options.fever.exists():
        raise SystemExit(f"{options.fever} is absent, so FEVER is skipped.")
    rows = list(fever_rows(options.fever))
    for part in ("development", "held out", "all"):
        scores = fever_scores([row for row in rows if part in (row["part"], "all")])
        print(f"FEVER, {part}:", ", ".join(f"{name} {n:.3g}" for name, n in scores.items()))
    for row in rows if options.show else ():
        wrong = (row["label"] == "SUPPORTS") != (row["finding"] == "supported")
        if wrong and row["part"] == "development":
            print(f"  {row['label']}, {row['finding']}: {row['claim']} | {row['evidence']}")


if __name__ == "__main__":
    main()

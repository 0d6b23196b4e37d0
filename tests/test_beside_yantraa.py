"""One script runs under yantraa-evidence, in an environment of its own, and under Satisfice."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = """
import json
from PACKAGE import Experiment, compare_to_baseline, evaluate, overview, register_strategy, run_case
from PACKAGE.overview import to_text

@register_strategy
def dearest_first(s):
    for source in sorted(s.sources, key=lambda name: -s.cfg.sources[name].cost):
        s.fetch(source)
        if (decision := s.classify()).action != s.domain.fallback:
            break
    return decision

exp = Experiment(domain="returns", split=SPLIT, provider="mock",
                 strategies=["fetch_all", "fixed_order", "initial_only", "dearest_first"],
                 overrides={"costs": {"get_inspection": 0.25}, "loss": {"escalate": 3}})
result = exp.run()
report = evaluate(result.batch_id, reference="fixed_order")
run = run_case(exp.load_cases()[3], "fetch_all", exp.cfg)
figures = ("n", "accuracy", "mean_retrievals", "mean_retrieval_cost", "mean_decision_loss")
print(json.dumps({
    "figures": {f"{row['strategy']} {name}": row[name]
                for row in evaluate(result).metrics for name in figures},
    "decisions": sorted([r.case_id, r.strategy, r.terminal.action] for r in result.runs),
    "scenarios": sorted(report.accuracy_by_scenario["fetch_all"]),
    "one": [run.terminal.action, run.stop_reason, run.fetch_count, run.correct],
    "unchanged": sorted({row["mean_diff"] for row in compare_to_baseline(result, result)}),
    "overview": "get_inspection" in to_text(overview()),
}))
"""


@pytest.fixture(scope="module")
def peer(peer_python):
    return peer_python("yantraa-evidence==0.3.0")


def findings(python, package, split):
    Path("script.py").write_text(SCRIPT.replace("PACKAGE", package).replace("SPLIT", repr(split)))
    done = subprocess.run([python, "script.py"], capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize(("seed", "split"), [(42, "dev"), (7, "test")])
def test_its_script_and_its_case_files_give_the_same_results(peer, seed, split):
    generate = [peer.with_name("yantraa"), "experiment", "--generate", "--seed", str(seed)]
    subprocess.run(generate, check=True, capture_output=True)
    theirs = findings(peer, "yantraa_evidence", split)
    ours = findings(sys.executable, "satisfice", split)
    assert len(theirs["decisions"]) >= 400
    assert ours.pop("figures") == pytest.approx(theirs.pop("figures"), abs=1e-4)
    assert ours == theirs

"""Whatever a batch holds, its page is made, and advises nothing that its verdicts do not."""

import random
import re

import pytest
from batches import comparison, decision, failure, save
from satisfice import evaluate
from satisfice.ledger.outcome import OPEN

LABELS = ["approve", "reject", "escalate"]


def any_batch(draw):
    stakes, weights, scenarios = (
        draw.choice(options)
        for options in ([[1], [0], [0, 3.5]], [[1], [0, 2]], [[""], ["", "a", "b"]])
    )
    n, hidden = draw.choice([1, 12, 400, 400]), draw.choice([0, 0, 0, 0.02, 1])
    answers, is_randomized = draw.choices(LABELS, k=n), draw.random() < 0.2
    clusters = draw.choice([0, 0, 7])

    def facts(i):
        return {
            "answer": "" if draw.random() < hidden else answers[i],
            "stake": draw.choice(stakes),
            "weight": draw.choice(weights),
            "scenario": draw.choice(scenarios),
            "cluster": str(i % clusters) if clusters else "",
        }

    def strategy():
        path, slips = draw.choice(["", "order", "inspection"]), draw.choice([0, 0, 0.05, 1])
        mishaps = [failure(), decision(model_open=1.0), decision(model_open=float("inf")), None]
        mishap = draw.choice([*mishaps, decision("", "policy", status=OPEN)])
        rate = draw.choice([0, 0, 0.02, 0.6])

        def decide(i):
            if i and draw.random() < rate:
                return mishap
            return decision(draw.choice(LABELS) if draw.random() < slips else answers[i], path)

        return decide

    arms = {f"arm{number}": strategy() for number in range(draw.randint(1, 4))}
    return save(n, arms, facts, randomized=is_randomized, volume=draw.choice([None, 900]))


@pytest.mark.filterwarnings("error")
def test_the_advice_follows_the_verdicts_and_no_figure_is_nan():
    advised = 0
    for seed in range(50):
        report = evaluate(any_batch(random.Random(seed)), overrides={"costs": {"inspection": 9}})
        page = re.sub(r"<script>.*?</script>", "", report.to_html(), flags=re.S)
        assert not re.search(r"\b(nan|inf|infinity)\b", page + report.to_text(), re.I), seed
        if named := re.search(r'class="action">Use (\w+) instead', page):
            assert comparison(report, named[1])["verdict"] == "better", seed
            assert named[1] in report.headline, seed
            advised += 1
        elif "expect to save at least" in report.headline:
            assert "answer wait" in page, seed
    assert advised >= 2

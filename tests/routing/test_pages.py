import copy
import json
import pickle
import random
from pathlib import Path
from types import SimpleNamespace

import pytest
from browsing import NARROW, WIDE, open_page  # noqa: F401
from satisfice.routing import Decision, Harness, frontier, render_terminal

MARKUP = "<img src=x onerror=alert(1)> [red] \x1b[2J"


@pytest.fixture
def outcomes():
    rng = random.Random(0)
    scores = [round(rng.random(), 3) for _ in range(800)]
    rows = [f"{rng.random() > score},{rng.random() < 0.9},{score}" for score in scores]
    Path("outcomes.csv").write_text("\n".join(["small,large,doubt", *rows]))
    return "outcomes.csv"


@pytest.mark.parametrize("width", [WIDE, NARROW])
def test_each_command_writes_a_page_that_fits(slow, route, outcomes, open_page, width):  # noqa: F811
    route("init")
    first = route("run", "--json").json["manifest"]["run_id"]
    source = Path("routing_example/pipeline.py")
    source.write_text(source.read_text().replace("doubt >= 0.5", "doubt > 0.5"))
    route("run", "--counterfactual", 20, "--baseline", first, "--html", "run.html", expect=1)
    route("compare", "latest", first, "--html", "compare.html", expect=1)
    route("summary", "latest", "--html", "summary.html")
    columns = ["--cheap", "small", "--strong", "large", "--score", "doubt"]
    prices = ["--cheap-cost", 0.001, "--strong-cost", 0.01, "--penalty", 0.03]
    route("frontier", outcomes, *columns, *prices, "--html", "frontier.html")
    for name, verdict, charts in (
        ("run", "The gate fails", 4),
        ("compare", "Regression against the baseline", 1),
        ("summary", "16 of 20 items right", 3),
        ("frontier", "Escalate scores of", 2),
    ):
        page = open_page(f"{name}.html", width)
        assert page.locator(".verdict").inner_text().startswith(verdict)
        assert page.locator("figure").count() == charts


def test_a_run_shows_itself_in_a_notebook_and_users_text_stays_text(open_page):  # noqa: F811
    def pipeline(n, force_route=None):
        route, stages = (
            force_route or [MARKUP, "=1+1 and so on " * 20][n % 2],
            {MARKUP: {"correct": True}},
        )
        return Decision(n, route, 0.1, stages=stages, error=None if n else MARKUP)

    golden = [{"id": f"{MARKUP}{n}", "input": n, "expected": n} for n in range(6)]
    run = Harness(pipeline, runs_dir=None).run(golden, note=MARKUP, counterfactual=6)
    Path("notebook.html").write_text(
        f'<meta charset="utf-8"><link rel="icon" href="data:,">{run._repr_html_()}', "utf-8"
    )

    for width in (WIDE, NARROW):
        assert open_page("notebook.html", width).inner_text("article").count(MARKUP[:34]) >= 5
    printed = []
    run._repr_pretty_(SimpleNamespace(text=printed.append), False)
    assert printed == [render_terminal(run)]
    assert "[red]" in printed[0]
    assert "\x1b" not in printed[0]


def test_results_are_still_plain_data(outcomes):
    found = frontier(outcomes, cheap="small", strong="large")
    assert "A perfect router" in found._repr_html_()
    assert json.loads(json.dumps(found)) == copy.deepcopy(found) == found
    assert type(pickle.loads(pickle.dumps(found))) is dict

"""`satisfice plan`: its figures, its warnings, and its flowchart in each form."""

import json
import re
from pathlib import Path

import pytest
from browsing import NARROW, WIDE, open_page  # noqa: F401
from planning_tasks import TASKS, Task, even, is_yes, prior, pure_noise, sign
from satisfice import Experiment
from satisfice.cli import main


@pytest.fixture
def plan(capsys):
    def run(domain, *options, expect=0):
        assert main(["plan", "--domain", str(domain), *options]) == expect
        out, err = capsys.readouterr()
        return err if expect else json.loads(out) if "--json" in options else out

    return run


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("weak signs", []),
        ("weak signs", ["--set", "sources.sign0.available=false"]),
        ("stakes", []),
        ("twelve labels", []),
        ("unavailable check", []),
        ("shared fee", ["--set", "loss.no=300"]),
    ],
)
def test_held_out_figures_are_those_of_an_experiment(plan, capsys, name, options):
    domain = str(TASKS[name]().write(".", 200))
    found = plan(domain, "--json", *options)
    names = "planned,best_subset,fetch_all"
    assert main(["experiment", "--domain", domain, "--strategies", names, "--json", *options]) == 0
    report = json.loads(capsys.readouterr().out)
    for own, run in zip(found["metrics"], report["metrics"], strict=True):
        for key in ("strategy", "mean_total_cost", "mean_retrieval_cost", "accuracy"):
            assert own[key] == pytest.approx(run[key])
    for key in ("ci95", "safe_ci95"):
        expected = report["paired_comparisons"][0][key]
        assert found["paired_comparisons"][0][key] == pytest.approx(expected, rel=0.05)


@pytest.mark.parametrize("name", ["weak signs", "twelve labels", "stakes"])
def test_branches_add_up_to_what_the_saved_plan_really_costs(plan, name):
    domain = TASKS[name]().write(".", 300)
    boxes = plan(domain, "--json", "--output", "saved.json")["flowchart"]
    for box in filter(lambda box: box["branches"], boxes):
        below = [boxes[at] for at in box["branches"] if not boxes[at]["loops"]]
        assert all((b["cost"] is None) == (b["share"] == 0) for b in below)
        below = [b for b in below if b["share"]]
        assert sum(b["share"] for b in below) == pytest.approx(box["share"])
        assert sum(b["share"] * b["cost"] for b in below) == pytest.approx(
            box["share"] * box["cost"]
        )
    (run,) = Experiment(domain, strategies="saved.json").run().report().metrics
    assert (boxes[0]["share"], boxes[0]["cost"]) == (1, pytest.approx(run["mean_total_cost"]))


def test_each_source_is_given_its_true_worth(plan):
    """Blind costs 50; with `good` 5 + its price, and with `dear` its price alone."""
    nodes = {"y": prior(0.5), "good": sign(is_yes, 0.95), "dear": sign(is_yes, 1.0)}
    nodes["idle"] = sign(is_yes, 0.5)
    task = Task(nodes, {"good": 10, "dear": 40, "idle": 1}, even(100))
    good, dear, idle = plan(task.write(".", 4000), "--json")["sources"]
    assert (good["bought_share"], dear["bought_share"], idle["bought_share"]) == (1, 0, 0)
    assert good["ci95"][0] < 40 - 15 < good["ci95"][1] < good["ci95"][0] + 2
    assert good["break_even_price"] == pytest.approx(35, abs=1)
    assert dear["break_even_price"] == pytest.approx(15, abs=1)
    assert idle["break_even_price"] == 0


def test_a_group_is_valued_as_a_whole(plan):
    lab = plan(TASKS["shared fee"]().write(".", 3000), "--json")["sources"][-1]
    assert (lab["kind"], lab["name"], lab["bought_share"]) == ("group", "lab", 1)
    assert lab["rise_without"] == pytest.approx(37 - 33.2, abs=1.5)


def test_on_noise_it_says_that_nothing_pays(plan):
    assert "the plan buys none" in " ".join(plan(pure_noise().write(".", 300)).split())


def table(rows, labels=("a", "b"), column="x"):
    Path("t.csv").write_text("\n".join([f"{column},y", *rows]), encoding="utf-8")
    spec = {"name": "t", "task": "Say.", "data": "t.csv", "label": "y"}
    spec |= {"sources": {column: {"cost": 1}}, "loss": dict.fromkeys(labels, 50)}
    Path("t.yaml").write_text(json.dumps(spec))
    return "t.yaml"


NOISE = [f"{n % 7},{'ab'[n % 2]}" for n in range(140)]


@pytest.mark.parametrize(
    ("rows", "labels", "warning"),
    [
        (NOISE[:12], "ab", "Too few rows: dev has only 12 cases"),
        (NOISE[:2], "ab", "Too few rows: dev has only 2 cases"),
        ([*NOISE, "3,c"], "abc", 'The label "c" is seen only once'),
        ([f"{n % 7},a" for n in range(140)], "ab", 'The label "b" is never seen'),
        ([f"{n % 2},{'ab'[n % 2]}" for n in range(140)], "ab", '"x" gives the answer away'),
        ([f"{n},{'ab'[n > 70]}" for n in range(140)], "ab", '"x" gives the answer away'),
    ],
)
def test_doubtful_data_gets_a_warning_that_names_the_cause(plan, rows, labels, warning):
    domain = table(rows, labels)
    assert warning in plan(domain).partition("\nThe plan\n")[0]
    assert warning in " ".join(Experiment(domain, strategies="planned").run().report().caveats)


def test_sound_data_gets_none(plan):
    assert plan(table(NOISE), "--json")["warnings"] == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--output", "plan.png"], "end its name in .json"),
        (["--html", "."], "is a folder"),
        (["--provider", "openai"], "learned, mock"),
        (["--provider", "mock"], "assess"),
        (["--set", "costs.z=1"], '"z"'),
    ],
)
def test_bad_usage_is_refused(plan, options, message):
    assert message in plan(table(NOISE), *options, expect=2)


def test_one_case_is_refused(plan):
    assert "one case" in plan(table(NOISE[:1]), expect=2)


def test_the_example_is_short_and_fits_a_terminal(plan, repo):
    text = plan(repo / "examples/table/invoices.yaml", "--output", "plan.md")
    chart = text.partition("\nThe plan\n")[2].partition("\n\n")[0]
    assert max(map(len, text.splitlines())) <= 100
    assert len(chart.splitlines()) <= 20
    assert "count_stock" in chart
    assert "credit_score" not in chart
    assert Path("plan.md").read_text().startswith("```mermaid\nflowchart TD\n")


@pytest.mark.parametrize("provider", ["mock", "learned"])
def test_a_class_domain(plan, provider):
    found = plan("returns", "--provider", provider, "--json")
    assert found["own_labels"] is (provider == "learned")
    assert found["metrics"][0]["mean_retrieval_cost"] < found["metrics"][2]["mean_retrieval_cost"]


HOSTILE = "<img src=x onerror=alert(1)>`]|--> %%{init}\x1b[2J" + "w" * 90


def test_users_text_stays_text(plan, open_page):  # noqa: F811
    rows = [f"{HOSTILE if n % 2 else 'plain'},{'ab'[n % 2]}" for n in range(99)] + ["other,a"] * 9
    text = plan(table(rows, column="<b>x"), "--output", "plan.mmd", "--html", "hostile.html")
    assert "\x1b" not in text
    assert max(map(len, text.splitlines())) <= 100
    quoted = r'"(?:[\w .,%()/+=-]|#\d+;|<br>)*"'
    line = rf"    (n\d+ -->\|{quoted}\| )?n\d+\(?\[{quoted}\]\)?"
    assert all(re.fullmatch(line, text) for text in Path("plan.mmd").read_text().splitlines()[1:])
    assert "<b>x" in open_page("hostile.html", NARROW).locator(".flowchart").inner_text()


@pytest.mark.parametrize("name", ["twelve labels", "weak signs"])
def test_the_page_shows_every_box_on_any_screen(slow, plan, open_page, name):  # noqa: F811
    boxes = plan(TASKS[name]().write(".", 300), "--json", "--html", "plan.html")["flowchart"]
    for width in (WIDE, NARROW):
        rows = open_page("plan.html", width).locator(".flowchart .row:not(.head)")
        assert rows.count() == len(boxes)
        edges = rows.evaluate_all(
            "rows => rows.map(r => r.lastChild.getBoundingClientRect().right)"
        )
        assert max(edges) - min(edges) < 1
        assert max(edges) <= width


def test_the_page_draws_the_costs_and_both_differences(plan, open_page):  # noqa: F811
    found = plan(TASKS["screen, then confirm"]().write(".", 300), "--json", "--html", "plan.html")
    costs, differences = open_page("plan.html", NARROW).locator("figure svg").all_text_contents()
    assert all(f"{row['mean_total_cost']:.2f}" in costs for row in found["metrics"])
    assert all(f"{-row['mean_diff']:.2f}," in differences for row in found["paired_comparisons"])


def test_a_batch_shows_its_flowcharts_after_its_data_is_gone(plan, open_page):  # noqa: F811
    domain = TASKS["screen, then confirm"]().write(".", 300)
    plan(domain, "--output", "saved.json")
    Experiment(domain, strategies="planned,saved.json,fetch_all").run()
    for name in ("dev.csv", "test.csv", "task.yaml", "saved.json"):
        Path(name).unlink()
    assert main(["evaluate", "--html", "batch.html"]) == 0
    page = open_page("batch.html", NARROW)
    assert ["check screen" in t for t in page.locator(".flowchart").all_inner_texts()] == [True] * 2
    assert "comes from 5 plans" in page.inner_text("body")


def test_the_flowchart_keeps_to_a_spending_cap(plan):
    domain = TASKS["screen, then confirm"]().write(".", 300)

    def bought(*flags):
        steps = plan(domain, "--json", *flags)["steps"]
        return [step["source"] for step in steps if step["step"] == "check"]

    assert bought() == ["screen", "confirm"]
    # The two cost 22 together. Alone, their true total costs are 21.2 and 21.3.
    assert bought("--set", "limits.spend_cap_usd=21") in (["screen"], ["confirm"])


def test_a_long_flowchart_is_cut_short_only_in_the_terminal(slow, plan):
    domain = table([], [f"label{n}" for n in range(45)])
    Path("t.csv").write_text(
        "\n".join(["x,z,y", *(f"a{n % 9},b{n % 5},label{n % 45}" for n in range(900))])
    )
    spec = json.loads(Path(domain).read_text())
    Path(domain).write_text(json.dumps(spec | {"sources": {"x": {"cost": 1}, "z": {"cost": 1}}}))
    text = plan(domain, "--output", "plan.mmd")
    assert "more branches" in text
    assert text.count("decide label") <= 36
    assert Path("plan.mmd").read_text().count("decide label") == 45

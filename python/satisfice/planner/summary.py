"""A plan's report as a document for people, and as JSON."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from functools import partial
from typing import Any

from satisfice.ledger.outcome import TODAY
from satisfice.planner.exports.chart import flowchart
from satisfice.planner.exports.plan_file import steps_to_dicts
from satisfice.planner.fits import PLANNED
from satisfice.planner.plan_report import PlanReport, Row
from satisfice.planner.steps import Decide, Settle, is_adaptive, sources_of
from satisfice.render import formats
from satisfice.render.characters import shorten
from satisfice.render.document import (
    Bullets,
    Details,
    Document,
    Heading,
    Paragraph,
    Part,
    TextTable,
)
from satisfice.render.flowchart import abridged
from satisfice.render.formats import about, count, interval, listing, money, percent, signed
from satisfice.scoring.comparisons import COST
from satisfice.scoring.wording import phrases as wording
from satisfice.scoring.wording.cells import accuracy_text, cost_text, total_decimals
from satisfice.scoring.wording.constraints import plan_constraint_parts, plan_standing
from satisfice.scoring.wording.penalties import slider_parts
from satisfice.scoring.wording.savings import gain_table, interval_note, period_tables
from satisfice.scoring.wording.scenarios import group_parts, group_warnings
from satisfice.stats._comparison import BETTER, WORSE, Comparison

_LONGEST_NAME = 80
_NEEDS_PLAN = (
    "These are averages, not verdicts, and for this plan as it stands. Other penalties may call "
    "for another plan. For that and its verdict, add these to the command that made this page:"
)


def to_dict(report: PlanReport) -> dict[str, Any]:
    return {
        "domain": report.plan.domain,
        "headline": headline(report),
        "n_cases": report.n_cases,
        "n_held_out": report.n_held_out,
        "kind": "tree" if report.any_kind else "any",
        "best_of_any_kind": report.any_kind,
        "own_labels": report.plan.own_labels,
        "flowchart": [asdict(box) for box in flowchart(report.plan).boxes],
        "steps": steps_to_dicts(report.plan),
        "best_subset": report.subset,
        "metrics": report.costs,
        "paired_comparisons": _comparison_rows(report),
        "audits_needed": [{"strategy": PLANNED, **report.audit}] if report.audit else [],
        "saving_by_period": report.periods,
        "volume": report.volume,
        "sources": report.worth,
        "constraints": report.constraints,
        "warnings": report.warnings,
        "caveats": _caveats(report),
    }


def to_document(report: PlanReport, *, as_page: bool) -> Document:
    standing, caveats = report.standing, _caveats(report)
    parts: list[Part] = []
    if as_page:
        from satisfice.scoring.wording.first_screen import first_screen

        parts += first_screen(standing, headline(report), report.warnings, caveats)
    else:
        warnings = [*report.warnings, *group_warnings(standing)]
        parts.append(Paragraph(headline(report), "verdict"))
        parts += [Paragraph(f"Warning: {text}", "warning") for text in warnings]
    parts += [
        Heading("The plan"),
        *_chart(report, as_page),
        Paragraph(
            "Take the first branch that fits. Prices are in brackets, and shares are of the past "
            "cases.",
            "note",
        ),
        *(slider_parts(standing, _NEEDS_PLAN) if as_page else ()),
        Heading("Cost of a case, held out"),
        *(_figures(report) if as_page else ()),
        *_costs(report),
        *plan_constraint_parts(report.constraints, report.shares),
        *period_tables(report.periods),
        *group_parts(standing, as_page),
        Heading("What each source is worth"),
        *_worth(report),
        Heading("Caveats"),
        Bullets(caveats),
    ]
    return Document(f"Satisfice plan: {report.plan.domain}", parts, folded=True)


def headline(report: PlanReport) -> str:
    return " ".join([_on_costs(report), *plan_standing(report.constraints, report.costs)])


def _on_costs(report: PlanReport) -> str:
    if report.doubts:
        return wording.doubt_about(report.doubts)
    cases = count(report.n_held_out, "held-out case")
    if today := report.comparisons.get(TODAY):
        return " ".join([*_against_today(report, today, cases), *_unused(report), *_kind(report)])
    planned, fixed, everything = map(cost_text, report.costs)
    opening = (
        f"Planned checks cost {planned} a case on {cases}, mistakes included, against {everything} "
        f"for checking everything, and {fixed} for the best fixed set."
    )
    first, second = report.comparisons.values()
    sentences = [opening, *_unused(report), _standing(first, second)]
    if report.volume and first.ends and first.ends[1] < 0:
        saving = first.margin if first.verdict == BETTER else -first.ends[1]
        how = "expect to save at least" if first.verdict == BETTER else "it looks like a saving of"
        yearly = wording.a_year(report.volume, saving)
        sentences.append(f"Against checking everything, {how} {money(saving)} a case{yearly}.")
    sentences += [wording.way_to_settle(first, report.audit)] * bool(report.audit)
    return " ".join([*sentences, *_kind(report)])


def _kind(report: PlanReport) -> list[str]:
    """What keeping to a tree costs."""
    if (best := report.any_kind) is None:
        return []
    more, cost, amount = best["tree_costs_more"], best["mean_total_cost"], _amount(report)
    rival = "the best plan of any kind"
    if not more:
        return [f"As a tree, it costs the same as {rival}."]
    rival += ", with open cases at their worst" if cost is None else f", which costs {amount(cost)}"
    ends = interval(best["ci95"], _amount(report, signed))
    return [
        f"As a tree, it costs {amount(abs(more))} a case {'more' if more > 0 else 'less'} than "
        f"{rival} (plain 95% interval of the difference: {ends})."
    ]


def _against_today(report: PlanReport, found: Comparison, cases: str) -> list[str]:
    finding = wording.finding("The plan", found, "today's policy", cases, report.volume)
    if found.verdict == BETTER:
        return [f"{finding}.", wording.settled_saving(found, report.volume)]
    if found.verdict == WORSE and report.costs[-1]["broken_constraints"]:
        return [f"{finding}."]
    if found.verdict == WORSE:
        return [f"{finding}.", "That is settled: keep today's policy."]
    return [
        f"{finding}, which is not settled.",
        *filter(None, [wording.way_to_settle(found, report.audit)]),
    ]


def _unused(report: PlanReport) -> list[str]:
    bought = sources_of(report.plan.steps)
    unused = [r["name"] for r in report.worth if r["kind"] == "source" and r["name"] not in bought]
    if not bought:
        return ["No check is shown to pay for itself, so the plan buys none."]
    names = [shorten(name, _LONGEST_NAME) for name in unused]
    return [f"The plan never buys {listing(names, 4, 'or')}."] if unused else []


def _standing(everything: Comparison, fixed: Comparison) -> str:
    def clause(found: Comparison, rival: str) -> str:
        low, high = found.ends or (0, 0)
        if low == high == 0:
            return f"it costs the same as {rival}"
        if low > 0:
            return f"it {'costs' if found.verdict == WORSE else 'may cost'} more than {rival}"
        if found.verdict == BETTER:
            return f"its saving over {rival} is settled"
        if found.hinges_on_unknown:
            return f"open cases decide how it compares with {rival}"
        more = (
            f" (about {about(found.cases_needed)} cases would settle it)"
            if found.cases_needed
            else ""
        )
        return f"its saving over {rival} is not settled{more}"

    if everything.verdict == fixed.verdict == BETTER:
        return "Both savings are settled."
    unsettled = all((c.ends or (0, 0))[1] < 0 and c.verdict != BETTER for c in (everything, fixed))
    if unsettled and (needed := everything.cases_needed):
        return f"Neither saving is settled; about {about(needed)} cases would settle the first."
    text = f"{clause(everything, 'checking everything')}; {clause(fixed, 'the fixed set')}."
    return text[0].upper() + text[1:]


def _comparison_rows(report: PlanReport) -> list[Row]:
    return [
        {"strategy": PLANNED, "reference": rival, **found.row(COST)}
        for rival, found in report.comparisons.items()
    ]


def _chart(report: PlanReport, as_page: bool) -> Iterator[Part]:
    whole = flowchart(report.plan)
    yield (short := abridged(whole))
    if short != whole and as_page:
        yield Details(f"All {len(whole.boxes):,} branches", [whole])
    elif short != whole:
        yield Paragraph("The rarer branches are left out here. --html and --output hold them all.")


def _amount(report: PlanReport, form: Any = money) -> formats.Format:
    return partial(form, decimals=total_decimals(report.costs))


def _savings(report: PlanReport) -> list[Mapping[str, Any]]:
    """A row for each rival, under its name."""
    return [
        found.row(COST) | {"strategy": rival, "mean_diff_range": found.ends}
        for rival, found in report.comparisons.items()
    ]


def _figures(report: PlanReport) -> Iterator[Part]:
    from satisfice.scoring.wording.figures import cost_figure_of, saving_figure
    from satisfice.scoring.wording.first_screen import leads_with_savings

    if leads_with_savings(report.standing):
        yield cost_figure_of(report.standing.findings.rows)
    rows = [{**row, "strategy": f"planned against {row['strategy']}"} for row in _savings(report)]
    yield from saving_figure(rows, "each rival")


def _costs(report: PlanReport) -> Iterator[Part]:
    decimals = total_decimals(report.costs)
    yield TextTable(
        ["strategy", "total", "plain 95% interval", "checks", "mistakes", "accuracy"],
        [
            [
                row["strategy"],
                cost_text(row, "total", decimals),
                interval(row["ci95"], _amount(report)),
                cost_text(row, "retrieval", decimals),
                cost_text(row, "decision_loss", decimals),
                accuracy_text(row),
            ]
            for row in report.costs
        ],
    )
    yield gain_table(rows := _savings(report), ["planned against", "saving"])
    subset = listing([shorten(name, _LONGEST_NAME) for name in report.subset], 20) or "no check"
    note = f"The best fixed set is {subset}. {interval_note(rows, len(rows))}"
    if report.among > len(rows):
        note += f" The first is widened for {report.among}, as a default `experiment` judges it."
    yield Paragraph(note, "note")


def _worth(report: PlanReport) -> Iterator[Part]:
    change = _amount(report, signed)

    def cells(row: Row) -> list[str]:
        name = shorten(row["name"], _LONGEST_NAME)
        rise = [change(row["rise_without"]), interval(row["ci95"], change)] if row["ci95"] else []
        return [
            name if row["kind"] == "source" else f"{name} (group)",
            formats.price(row["price"]),
            percent(row["bought_share"]) if row["bought_share"] else "never",
            *(rise or ["", ""]),
            _break_even(row),
        ]

    rows = sorted(report.worth, key=lambda row: (not row["bought_share"], -_rise(row)))
    header = ["source", "price", "bought for", "rise without it", "plain 95% interval"]
    yield TextTable([*header, "worth about"], [cells(row) for row in rows])
    yield Paragraph(
        "The rise is in a case's held-out cost, when the plan is made again without that one "
        "source. Its worth is the price at which it stops paying. Sources can stand in for each "
        "other, so cancel one at a time and plan again.",
        "note",
    )


def _rise(row: Row) -> float:
    return math.inf if row["needed_for"] else float(row["rise_without"])


def _break_even(row: Row) -> str:
    if row["needed_for"]:
        return f"needed for {listing(row['needed_for'])}"
    price, ends = row["break_even_price"], row["break_even_ci95"]
    if ends is None:
        return "nothing" if price == 0 else formats.UNKNOWN
    if ends[0] > 0:
        return money(float(f"{price:.2g}"))
    return f"unclear, 0 to {money(float(f'{ends[1]:.2g}'))}" if ends[1] else "nothing"


def _caveats(report: PlanReport) -> list[str]:
    plan = report.plan
    if not plan.own_labels:
        labels = (
            "The plan picks the checks, and the decision-maker gives the label. The figures take "
            "it to follow the domain's rule, and leave out the price of its calls."
        )
    elif is_adaptive(plan.steps):
        labels = (
            "A model that is saved with the plan picks each next check from the values so far, and "
            "gives the label. Each check's share is of the cases that ever get it. "
            "`--kind tree` gives a plan of plain questions, and says what that costs."
        )
    elif any(isinstance(step, Settle) or step == Decide() for step in plan.steps):
        labels = (
            "The plan gives its own labels, by a model that was fitted with it and is saved "
            "with it."
        )
    else:
        labels = "The plan gives its own labels: the flowchart is the whole policy."
    held_out = f"without one of {report.n_folds} folds, and tried on that fold"
    if report.in_time_order:
        held_out = "on earlier cases alone, and tried on the period that followed"
    return [
        labels,
        *report.caveats,
        f"The plan is fitted on all {count(report.n_cases, 'case')} of dev. Held-out figures come "
        f"from plans made the same way {held_out}.",
        "Mistake penalties are assumptions. Try others with --set before acting.",
    ]

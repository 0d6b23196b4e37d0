"""On random tables, a JSON plan, its Python module and its SQL give the same on every row."""

import csv
import math
import os
import random
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import pytest
import satisfice
from databases import ENGINES, connection, run_on
from satisfice.domains.cases.datasets import find_cases
from satisfice.experiments.settings import resolve_settings
from satisfice.planner.exports.columns import table_tree
from satisfice.planner.exports.files import content
from satisfice.planner.fitting import Fit
from satisfice.planner.missing_values import as_tree
from satisfice.planner.policy import Plan
from satisfice.planner.questions import Among, AtMost
from satisfice.planner.steps import Ask, Check, Decide
from satisfice.planner.training_set import training_set

SEEDS = range(int(os.environ.get("EXPORT_SEEDS", 24 if os.environ.get("SLOW_TESTS") else 3)))
NAMES = [
    "select", "order", "Group By", 'say "when"', "it's", "back\\slash", "two\nlines", "-- note",
    "/* open", "50%", "a;b", "{x}", "größe", "fetch", "class", "cases", "marks", "E", "cell",
    "'''", "$1", "x" * 50, ":name", "text_1",
]  # fmt: skip
WORDS = [
    "O'Brien", 'the "best"', "NULL OR 1=1", "'); DROP TABLE cases; --", "c:\\temp\\", "a\nb",
    "up\r\ndown", "*/", "# no", "50%", "_", "A+", "A", "Zürich", "Straße", "Москва", "İzmir",
    "東京", "ΟΔΟΣ", "New York", '6"', "6", "03", "1.50", "denied.", "None", "{0}", "voilà",
]  # fmt: skip
GAPS = ["", "", "", "?", "NA", "n/a", " null "]


@dataclass
class Column:
    """`draw` gives a cell's text, and `typed` what a column of type `sql` holds for it."""

    draw: object
    sql: str = "TEXT"
    typed: object = str
    is_code: bool = False
    respell: object = None


def columns(rng):
    def words():
        seen = rng.sample(WORDS, 6)

        def respell(text):
            other = rng.choice([*WORDS, "unseen", text + "x", text[1:]])
            return rng.choice([
                other, text.upper(), text.lower(), f" {text}\t", f"\u00a0{text}\r\n", f"{text}.",
                f"“{text}”", text.replace(" ", " \t "),
            ])  # fmt: skip

        return Column(lambda: rng.choice(seen), is_code=True, respell=respell)

    def spelt(form, scale):
        return Column(lambda: form(rng.randrange(-9, 20) * scale))

    no, yes = rng.choice([("false", "true"), ("No", "Yes"), ("0", "1")])
    sizes, code_type = [math.inf, 1, 1, 1, 1], rng.choice([("INTEGER", int), ("FLOAT8", float)])
    european = str.maketrans(",.", ".,")
    return [
        words(),
        words(),
        Column(lambda: repr(rng.randrange(-5, 9) * 0.1), "DOUBLE PRECISION", float),
        Column(lambda: repr(rng.gauss(0, 1e-9) * rng.choice(sizes)), "FLOAT8", float),
        Column(lambda: f"{rng.randrange(12) / 10}", "REAL", float),
        Column(lambda: f"{rng.randrange(900) / 100:.2f}", "DECIMAL(9, 2)", float),
        Column(lambda: str(rng.randrange(-2, 8)), "INTEGER", int),
        Column(lambda: str(rng.randrange(2**53 - 9, 2**53)), "BIGINT", int),
        Column(lambda: rng.choice([no, yes]), "BOOLEAN", lambda text: text == yes),
        Column(lambda: rng.choice(["1", "2", "30", "-4"]), *code_type, is_code=True),
        Column(lambda: f"2026-01-0{rng.randrange(1, 5)}", rng.choice(["DATE", "TIMESTAMP"])),
        spelt(lambda n: f"${n:,.2f}".replace("$-", "-$"), 150.5),
        spelt(lambda n: f"{n:,.2f} €".translate(european), 150.5),
        spelt(lambda n: f"{n:.1f}%", 1.1),
    ]  # fmt: skip


def random_steps(rng, training, owned, depth):
    """Any tree that a search might find, with limits that cells meet exactly."""
    features, values = training.examples.schema.features, training.examples.values
    if depth == 0:
        return [Decide(rng.choice(training.cost_model.labels))]
    known = [n for n, f in enumerate(features) if f.source in owned and f.word is None]
    left = [source for source in training.domain.source_ids if source not in owned]
    if left and (not known or rng.random() < 0.45):
        source = rng.choice(left)
        return [Check(source), *random_steps(rng, training, {*owned, source}, depth)]
    at, if_missing = rng.choice(known), rng.random() < 0.5
    if (names := features[at].categories) is not None:
        chosen = tuple(code for code in range(len(names)) if rng.random() < 0.5)
        question = Among((at,), chosen, if_missing)
    else:
        other = rng.choice([n for n in known if features[n].categories is None])
        a, b = values[[at, other], rng.randrange(values.shape[1])].tolist()
        sign = rng.choice(["", "", "-", "/"])
        limit = {"": a, "-": a - b, "/": a / b if b > 0 else math.nan}[sign]
        limit = None if math.isnan(limit) else limit
        question = AtMost((at, other) if sign else (at,), sign, limit, if_missing)
    yes, no = (random_steps(rng, training, owned, depth - 1) for _ in range(2))
    return [Ask(question, len(yes)), *yes, *no]


class Sample:
    """A table, two trees for it, and new rows with what each JSON plan does."""

    def __init__(self, seed, folder):
        rng = random.Random(seed)
        kinds = columns(rng)
        self.columns = dict(zip(rng.sample(NAMES, len(kinds)), kinds, strict=True))
        names, labels = rng.sample([*self.columns], len(kinds)), rng.sample(WORDS[:9], 3)
        self.known = [*names[:3], "stake"]
        ids = rng.sample(NAMES, 5)
        self.sources = {source: names[3 + n :: 5] for n, source in enumerate(ids)}
        self.sources[ids[0]].append(names[4])
        gappy, telling = set(rng.sample(names, 7)), [names[0], names[3], names[5]]

        def row(number, is_new):
            cells = {name: column.draw() for name, column in self.columns.items()}
            label = labels[sum(sum(cells[name].encode()) % 2 for name in telling) % 3]
            for name, column in self.columns.items():
                if (is_new or name in gappy) and rng.random() < 0.12:
                    cells[name] = rng.choice(GAPS) if column.sql == "TEXT" else ""
                elif is_new and column.respell and rng.random() < 0.6:
                    cells[name] = column.respell(cells[name])
            if rng.random() < 0.05:
                cells |= dict.fromkeys(self.sources[ids[1]], "")
            return {"id": str(number), "stake": str(rng.randrange(1, 5)), "y": label, **cells}

        self.rows = [row(n, is_new=True) for n in range(100)]
        for name, rows in (("dev", [row(n, False) for n in range(150)]), ("new", self.rows)):
            with (folder / f"{name}.csv").open("w", newline="", encoding="utf-8") as file:
                csv.writer(file).writerows([rows[0], *(each.values() for each in rows)])
        keys = {
            "name": "a\nb */ '\"\\", "label": "y", "id": "id", "stake": "stake", "known": names[:3],
            "sources": {s: {"cost": 0.1, "columns": held} for s, held in self.sources.items()},
            "categorical": [name for name, column in self.columns.items() if column.is_code],
            "loss": dict.fromkeys(labels, 100),
        }  # fmt: skip
        # The exports are made without the new rows, so they have seen none of their spellings.
        domain = satisfice.table_domain(
            folder / "dev.csv", **keys, empty="not_run" if seed % 2 else None
        )
        later = satisfice.table_domain(
            {"dev": folder / "dev.csv", "test": folder / "new.csv"}, **keys
        )
        settings = resolve_settings(domain, None)
        training = training_set(settings, find_cases(domain, settings.cfg, "dev"), own_labels=True)
        training = replace(training, kind="tree")
        fit, self.saved = Fit(training), []
        searched = fit.plan.steps if seed % 12 == 11 else random_steps(rng, training, {None}, 4)
        for steps in (searched, random_steps(rng, training, {None}, 6)):
            plan = as_tree(training, Plan(domain.name, tuple(steps), fit.maker))
            tree = table_tree(plan, domain._source)
            texts = {end: content(plan, tree, Path(f"p.{end}")) for end in ("json", "sql", "py")}
            (file := folder / f"plan{len(self.saved)}.json").write_text(texts["json"])
            runs = satisfice.Experiment(later, "test", [file], save=False).run().runs
            checks = ("|".join(s.action for s in run.steps if s.kind == "fetch") for run in runs)
            expected = [(run.terminal.action, path) for run, path in zip(runs, checks, strict=True)]
            self.saved.append((texts, expected))
        assert len(set(expected)) > 1

    def table(self, typed):
        """Each column's type, and the rows; as text, they are as a CSV import leaves them."""
        if not typed:
            return dict.fromkeys(self.rows[0], "TEXT"), self.rows
        own = self.columns | dict.fromkeys(["id", "stake"], Column(None, "INTEGER", int))
        rows = [
            {n: c.typed(row[n]) if row[n] else None for n, c in own.items()} for row in self.rows
        ]
        return {name: column.sql for name, column in own.items()}, rows


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    return cache(lambda seed: Sample(seed, tmp_path_factory.mktemp("table")))


@pytest.fixture(scope="module", params=ENGINES)
def database(request):
    with connection(request.param) as opened:
        yield opened


@pytest.mark.parametrize("typed", [True, False])
@pytest.mark.parametrize("seed", SEEDS)
def test_the_sql_agrees(sample, database, seed, typed):
    types, rows = sample(seed).table(typed)
    for texts, expected in sample(seed).saved:
        found = sorted(run_on(database, texts["sql"], types, rows), key=lambda row: int(row["id"]))
        assert list(found[0]) == [*types, "decision", "checks"]
        assert [(row["decision"], row["checks"]) for row in found] == expected


@pytest.mark.parametrize("typed", [True, False])
@pytest.mark.parametrize("seed", SEEDS)
def test_the_python_module_agrees(sample, seed, typed):
    made = sample(seed)

    def outcome(decide, row):
        bought = []

        def fetch(source):
            bought.append(source)
            return {name: row[name] for name in made.sources[source]}

        return decide(fetch, **{name: row[name] for name in made.known}), "|".join(bought)

    for texts, expected in made.saved:
        module = {}
        exec(texts["py"].encode(), module)
        assert [outcome(module["decide"], row) for row in made.table(typed)[1]] == expected


@pytest.mark.parametrize("database", ["postgresql"], indirect=True)
def test_postgresql_does_not_read_a_cell_for_each_question(sample, database):
    """If it did, compiling the query for a large table would take minutes."""
    query, table = sample(1).saved[-1][0]["sql"], sample(1).table(typed=True)
    explained = str(run_on(database, f"EXPLAIN VERBOSE {query}", *table))
    # A limit and the step below it each list their output.
    assert 0 < explained.count("lower(") <= 2 * query.count("LOWER(")

"""Tasks with constraints, and the least that any policy could cost within them.

The linear programme has a variable for each thing that can be known of a case and each move from
there: the chance of coming to that point and making that move. So it may toss coins, and needs no
margin. Measures are normal signs of the answer, cut into fine steps for the programme alone.
"""

import itertools
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
import yaml
from scipy import sparse
from scipy.optimize import linprog
from scipy.stats import norm

sys.path.append(str(Path(__file__).resolve().parent.parent / "tests"))

import planning_tasks as known

STEP = 0.1
REACH = 14


def _solve(start, moves, constraints):
    """`moves` are (point, cost, {next point: share}, {(kind, name): use}); `start` is by point."""
    row = {point: at for at, point in enumerate(dict.fromkeys(move[0] for move in moves))}
    cells = [(row[move[0]], at, 1.0) for at, move in enumerate(moves)]
    cells += [(row[p], at, -share) for at, move in enumerate(moves) for p, share in move[2].items()]
    rows, columns, values = zip(*cells, strict=True)
    keys = [(kind, name) for kind, own in constraints.items() for name in own]
    found = linprog(
        [move[1] for move in moves],
        A_ub=[[move[3].get(key, 0.0) for move in moves] for key in keys],
        b_ub=[constraints[kind][name] for kind, name in keys],
        A_eq=sparse.coo_array((values, (rows, columns))),
        b_eq=[start.get(point, 0.0) for point in row],
    )
    assert found.success, found.message
    return found.fun, dict(zip(keys, -0.01 * found.ineqlin.marginals, strict=True))


def _uses(label, deserving):
    """`deserving` is each label's cases at this point, as a share of all its cases."""
    missed = {("miss_rate", other): part for other, part in deserving.items() if other != label}
    return missed | {("label_share", label): 1.0}


class Discrete:
    """A task of `planning_tasks`. Its test split holds each possible case once, with its weight."""

    def __init__(self, task, **constraints):
        self.task, self.constraints = task, constraints

    def write(self, folder, rows, seed):
        path = self.task.write(folder, rows, seed)
        for split, weights in (("dev", [1] * rows), ("test", self.task.states.values())):
            lines = (file := path.with_name(f"{split}.csv")).read_text().splitlines()
            file.write_text("".join(map("{},{}\n".format, lines, ["weight", *weights])))
        more = {"weight": "weight", "constraints": self.constraints}
        path.write_text(path.read_text() + yaml.safe_dump(more))
        return path

    def optimum(self):
        task, moves, start = self.task, [], defaultdict(float)
        place = {name: at for at, name in enumerate(task.columns)}
        totals = defaultdict(float)
        for state, weight in task.states.items():
            totals[state[-1]] += weight

        def point(state, owned):
            return tuple((name, state[place[name]]) for name in (*task.known, *sorted(owned)))

        for size in range(len(task.prices) + 1):
            for owned in map(set, itertools.combinations(task.prices, size)):
                parts = defaultdict(list)
                for state in task.states:
                    parts[point(state, owned)].append(state)
                for here, states in parts.items():
                    mass, deserving = sum(map(task.states.get, states)), defaultdict(float)
                    start[here] = 0.0 if owned else mass
                    for state in states:
                        deserving[state[-1]] += task.states[state] / mass / totals[state[-1]]
                    for label in task.loss:
                        cost = task._penalty(label, states) / mass
                        moves.append((here, cost, {}, _uses(label, deserving)))
                    for source in task.prices.keys() - owned:
                        then = defaultdict(float)
                        for state in states:
                            then[point(state, owned | {source})] += task.states[state] / mass
                        uses = {("source_share", source): 1.0}
                        moves.append((here, task._price(source, owned), then, uses))
        return _solve(start, moves, self.constraints)


class Measures:
    """Each column is normal, and higher by its `strengths` entry where the answer is yes."""

    def __init__(self, prior, strengths, prices, loss, stakes=(1,), **constraints):
        self.prior, self.strengths, self.prices, self.loss = prior, strengths, prices, loss
        self.stakes, self.constraints = stakes, constraints

    def write(self, folder, rows, seed):
        random, folder = np.random.default_rng(seed), Path(folder)
        for split, count in (("dev", rows), ("test", 40_000)):
            yes = random.random(count) < self.prior
            columns = [random.normal(yes * strength) for strength in self.strengths.values()]
            columns = [*np.round(columns, 3), random.choice(self.stakes, count)]
            table = np.column_stack([*columns, np.where(yes, "yes", "no")])
            header = ",".join([*self.strengths, "stake", "y"])
            np.savetxt(folder / f"{split}.csv", table, "%s", ",", header=header, comments="")
        spec = {
            "data": {"dev": "dev.csv", "test": "test.csv"},
            "label": "y",
            "known": [name for name in self.strengths if name not in self.prices],
            "stake": "stake",
            "sources": self.prices,
            "loss": self.loss,
            "constraints": self.constraints,
        } | ({"fallback": "review"} if "review" in self.loss else {})
        (path := folder / "task.yaml").write_text(yaml.safe_dump(spec, sort_keys=False))
        return path

    def optimum(self):
        """All that matters of the measures seen is the log odds that they add up to."""
        grid = np.arange(-REACH, REACH + STEP / 2, STEP)
        ends = np.concatenate([[-np.inf], grid[1:] - STEP / 2, [np.inf]])

        def after(odds, strength):
            chance = 1 / (1 + np.exp(-odds))
            yes, no = (norm.cdf(ends, odds + s * strength**2 / 2, strength) for s in (1, -1))
            shares = np.diff(chance * yes + (1 - chance) * no)
            return [(at, shares[at]) for at in np.flatnonzero(shares > 1e-7)]

        free = np.hypot.reduce([s for n, s in self.strengths.items() if n not in self.prices])
        first = after(np.log(self.prior / (1 - self.prior)), free)
        start = {(s, (), at): share / len(self.stakes) for s in self.stakes for at, share in first}
        steps = {name: [after(o, self.strengths[name]) for o in grid] for name in self.prices}
        sizes, moves = range(len(self.prices) + 1), []
        sets = [own for size in sizes for own in itertools.combinations(sorted(self.prices), size)]
        for here in itertools.product(self.stakes, sets, range(len(grid))):
            stake, owned, at = here
            chance = 1 / (1 + np.exp(-grid[at]))
            deserving = {"yes": chance / self.prior, "no": (1 - chance) / (1 - self.prior)}
            for label, penalty in self.loss.items():
                wrong = {"yes": 1 - chance, "no": chance}.get(label, 1)
                moves.append((here, stake * penalty * wrong, {}, _uses(label, deserving)))
            for source in self.prices.keys() - set(owned):
                more = tuple(sorted([*owned, source]))
                then = {(stake, more, to): share for to, share in steps[source][at]}
                moves.append((here, self.prices[source], then, {("source_share", source): 1.0}))
        return _solve(start, moves, self.constraints)


def graded():
    """Three checks of five grades each, a free region, and a review for the doubtful."""

    def grades(lean):
        def chances(world):
            weights = np.exp((lean if known.is_yes(world) else -lean) * np.arange(5))
            return dict(enumerate((weights / weights.sum()).tolist()))

        return chances

    nodes = {
        "region": known.one_of(*"abcd"),
        "y": lambda w: known.prior({"a": 0.08, "b": 0.15, "c": 0.25, "d": 0.4}[w["region"]])(w),
        "quick": grades(0.3),
        "records": grades(0.45),
        "call": grades(0.9),
    }
    prices, loss = {"quick": 1, "records": 3, "call": 6}, {"no": 150, "yes": 100, "review": 15}
    return known.Task(nodes, prices, loss, known=("region",), fallback="review")


def weak_signs():
    signs = {f"sign{n}": known.sign(known.is_yes, 0.7 + 0.03 * n) for n in range(6)}
    prices = {name: 1.5 + 0.5 * n for n, name in enumerate(signs)}
    return known.Task({"y": known.prior(0.4), **signs}, prices, known.even(100))


TWO = {"score": 1.0, "quick": 1.2, "call": 2.2}, {"quick": 1, "call": 5}
FOUR = {"score": 0.6, "a": 1.0, "b": 1.0, "c": 0.9, "d": 0.8}, dict.fromkeys("abcd", 1.5)
REVIEWED = {"no": 200, "yes": 100, "review": 12}

TASKS = {
    "grades, review": Discrete(graded(), label_share={"review": 0.05}),
    "grades, all three": Discrete(
        graded(), label_share={"review": 0.1}, source_share={"call": 0.3}, miss_rate={"yes": 0.3}
    ),
    "weak signs, misses": Discrete(weak_signs(), miss_rate={"yes": 0.05}),
    "referral, a tie": Discrete(known.referral(), label_share={"refer": 0.1}),
    "screen, a tie": Discrete(known.screen_then_confirm(), source_share={"confirm": 0.15}),
    "stakes, audits": Discrete(known.stakes(), source_share={"audit": 0.15}),
    "network, two": Discrete(
        known.network(3), label_share={"label0": 0.3}, source_share={"x1": 0.2}
    ),
    "measures, calls": Measures(0.2, *TWO, {"no": 200, "yes": 100}, source_share={"call": 0.1}),
    "measures, all three": Measures(
        0.2, *TWO, REVIEWED,
        label_share={"review": 0.05}, source_share={"call": 0.25}, miss_rate={"yes": 0.25},
    ),
    "measures, stakes": Measures(0.2, *TWO, REVIEWED, (0.3, 1, 4), label_share={"review": 0.05}),
    "five measures, misses": Measures(0.25, *FOUR, {"no": 80, "yes": 60}, miss_rate={"yes": 0.1}),
}  # fmt: skip

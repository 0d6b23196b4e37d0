"""Small tasks whose whole distribution is known, so that the best policy's cost is known too."""

import csv
import itertools
import random
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import yaml
from satisfice import Experiment

MISSING = ""


@dataclass
class Task:
    nodes: dict
    """Each gives its values' chances from the earlier ones. `y` is the label; `_x` is hidden."""
    prices: dict
    loss: dict
    groups: dict = field(default_factory=dict)
    """A name for each fee and its members."""
    known: tuple = ()
    fallback: str | None = None

    def __post_init__(self):
        self.columns = [*self.known, *self.prices, "y"]
        worlds = [({}, 1.0)]
        for name, chances in self.nodes.items():
            worlds = [
                (world | {name: value}, weight * chance)
                for world, weight in worlds
                for value, chance in chances(world).items()
                if chance > 0
            ]
        self.states = defaultdict(float)
        for world, weight in worlds:
            self.states[tuple(world[column] for column in self.columns)] += weight

    def optimum(self):
        """The least expected cost of any policy, by trying them all."""
        place = {name: at for at, name in enumerate(self.columns)}

        def parts(states, name):
            found = defaultdict(list)
            for state in states:
                found[state[place[name]]].append(state)
            return [tuple(part) for part in found.values()]

        @cache
        def best(states, owned):
            weight = sum(self.states[state] for state in states)
            cost = min(self._penalty(label, states) for label in self.loss)
            for source in self.prices.keys() - owned:
                if (bill := weight * self._price(source, owned)) < cost:
                    after = sum(best(part, owned | {source}) for part in parts(states, source))
                    cost = min(cost, bill + after)
            return cost

        starts = [tuple(self.states)]
        for name in self.known:
            starts = [part for states in starts for part in parts(states, name)]
        return sum(best(states, frozenset()) for states in starts)

    def write(self, folder, rows, seed=0):
        """A domain whose dev is a sample, and whose test holds each possible case once."""
        folder = Path(folder)
        folder.mkdir(parents=True, exist_ok=True)
        sample = random.Random(seed).choices([*self.states], [*self.states.values()], k=rows)
        for split, states in (("dev", sample), ("test", self.states)):
            with (folder / f"{split}.csv").open("w", newline="") as file:
                csv.writer(file).writerows([self.columns, *states])
        group_of = {s: name for name, (_, members) in self.groups.items() for s in members}
        spec = {
            "name": "task",
            "task": "Give the label.",
            "data": {"dev": "dev.csv", "test": "test.csv"},
            "label": "y",
            "known": [name for name in self.known if name != "stake"],
            "stake": "stake" if "stake" in self.known else None,
            "sources": {
                s: {"cost": price} | ({"group": group_of[s]} if s in group_of else {})
                for s, price in self.prices.items()
            },
            "groups": {name: fee for name, (fee, _) in self.groups.items()},
            "loss": self.loss,
            "fallback": self.fallback,
        }
        path = folder / "task.yaml"
        path.write_text(yaml.safe_dump({k: v for k, v in spec.items() if v}, sort_keys=False))
        return path

    def true_costs(self, domain, strategies=("planned",), **options):
        """Each strategy's exact expected cost, once it has been fitted on dev."""
        result = Experiment(domain, "test", list(strategies), save=False, **options).run()
        weights, costs = [*self.states.values()], dict.fromkeys(result.strategies, 0.0)
        for run in result.runs:
            assert run.status == "completed", run
            weight = weights[int(run.case_id.removeprefix("test-")) - 1]
            costs[run.strategy] += weight * run.costs.total
        return costs

    def _price(self, source, owned):
        fees = [f for f, group in self.groups.values() if source in group and not owned & {*group}]
        return self.prices[source] + sum(fees)

    def _penalty(self, label, states):
        stake = self.columns.index("stake") if "stake" in self.known else None
        wrong = [state for state in states if state[-1] != label]
        return self.loss[label] * sum(
            self.states[state] * (1 if stake is None else state[stake]) for state in wrong
        )


def coin(chance=0.5):
    return lambda world: {1: chance, 0: 1 - chance}


def one_of(*values):
    return lambda world: dict.fromkeys(values, 1 / len(values))


def sign(holds, accuracy, missing=0.0):
    """A check that says whether `holds(world)`, and is right this often."""

    def chances(world):
        truth, heard = int(holds(world)), 1 - missing
        return {truth: heard * accuracy, 1 - truth: heard * (1 - accuracy), MISSING: missing}

    return chances


def label(holds, accuracy=1.0):
    chances = sign(holds, accuracy)
    return lambda world: {("no", "yes")[v]: p for v, p in chances(world).items() if p}


def is_yes(world):
    return world["y"] == "yes"


def even(penalty, labels=("no", "yes")):
    return dict.fromkeys(labels, penalty)


def prior(chance):
    return lambda world: {"yes": chance, "no": 1 - chance}


def parity(size):
    """Each bit is worthless alone, and a cheap decoy tells a little."""
    bits = [f"bit{n}" for n in range(size)]
    nodes = {name: coin() for name in [*bits, "noise0", "noise1"]}
    nodes["y"] = label(lambda w: sum(w[bit] for bit in bits) % 2, 0.97)
    nodes["decoy"] = sign(is_yes, 0.62)
    return Task(nodes, dict.fromkeys(bits, 4) | {"noise0": 1, "noise1": 1, "decoy": 2}, even(100))


def pointer():
    """A cheap check tells nothing of the label, but says which dear one does."""
    dear = [f"dear{n}" for n in range(4)]
    nodes = {"which": one_of(*"abcd"), **{name: coin() for name in dear}, "noise": coin()}
    nodes["y"] = label(lambda w: w[dear["abcd".index(w["which"])]], 0.97)
    return Task(nodes, {"noise": 1, **dict.fromkeys(dear, 15), "which": 1}, even(100))


def screen_then_confirm():
    nodes = {
        "y": prior(0.1),
        "screen": lambda w: coin(0.97 if is_yes(w) else 0.2)(w),
        "confirm": sign(is_yes, 0.99),
        "noise": coin(),
    }
    return Task(nodes, {"confirm": 20, "noise": 0.5, "screen": 2}, {"no": 400, "yes": 100})


def weak_signs():
    """Evidence adds up, and the best policy stops once it leans far enough."""
    signs = {f"sign{n}": sign(is_yes, 0.72) for n in range(8)}
    return Task({"y": prior(0.5), **signs}, dict.fromkeys(signs, 2), even(100))


def shared_fee():
    """No member of the panel is worth its fee, and all three are."""
    panel = {f"panel{n}": sign(is_yes, 0.85) for n in range(3)}
    nodes = {"y": prior(0.4), **panel, "rival": sign(is_yes, 0.8)}
    prices = dict.fromkeys(panel, 0.5) | {"rival": 17}
    return Task(nodes, prices, even(100), groups={"lab": (26, tuple(panel))})


def stakes():
    """How much to check depends on what is at stake."""
    nodes = {"stake": one_of(1, 8, 60), "y": prior(0.3)}
    nodes |= {"quick": sign(is_yes, 0.85), "audit": sign(is_yes, 0.99)}
    return Task(nodes, {"quick": 5, "audit": 40}, even(10), known=("stake",))


def free_column():
    """What is known from the start says which check is sound."""
    nodes = {"region": one_of("east", "north", "west"), "y": prior(0.4)}
    for region in ("east", "west"):
        nodes[region] = lambda w, own=region: sign(is_yes, 0.96 if w["region"] == own else 0.5)(w)
    return Task(nodes, {"east": 8, "west": 8}, even(100), known=("region",))


def unavailable():
    """The good check is often silent, and then another must do."""
    nodes = {"y": prior(0.4), "main": sign(is_yes, 0.98, 0.35), "spare": sign(is_yes, 0.93)}
    return Task(nodes, {"main": 3, "spare": 14}, even(100))


def referral():
    """Where two checks disagree, a person is cheaper than a guess."""
    signs = {"first": sign(is_yes, 0.9), "second": sign(is_yes, 0.9), "third": sign(is_yes, 0.9)}
    prices = {"first": 2, "second": 3, "third": 40}
    return Task({"y": prior(0.5), **signs}, prices, even(300) | {"refer": 35}, fallback="refer")


def many_labels():
    """Twelve labels in four families, each with its own specialist."""
    labels = [f"{family}{n}" for family in "abcd" for n in range(3)]
    nodes = {"y": one_of(*labels), "family": lambda w: {w["y"][0]: 1.0}}
    for family in "abcd":
        nodes[f"expert_{family}"] = lambda w, own=family: {
            f"kind{n}": (0.96 if w["y"][1] == str(n) else 0.02) if w["y"][0] == own else 1 / 3
            for n in range(3)
        }
    prices = {f"expert_{family}": 10 for family in "abcd"} | {"family": 3}
    return Task(nodes, prices, even(100, labels))


def rare_label():
    nodes = {
        "y": prior(0.03),
        "flag": lambda w: coin(0.95 if is_yes(w) else 0.1)(w),
        "review": sign(is_yes, 0.995),
        "noise": one_of(*"abc"),
    }
    return Task(nodes, {"flag": 3, "review": 40, "noise": 1}, {"no": 2000, "yes": 200})


def pure_noise():
    columns = {f"noise{n}": coin() for n in range(7)} | {"kind": one_of(*"abcd")}
    return Task({**columns, "y": prior(0.45)}, dict.fromkeys(columns, 0.5), even(100))


def network(seed):
    """A random belief network, with random prices and penalties."""
    rng = random.Random(seed)

    def node(parents, values):
        table = {}
        for key in itertools.product(*(domains[parent] for parent in parents)):
            weights = [rng.gammavariate(0.7, 1) + 0.02 for _ in values]
            table[key] = {v: w / sum(weights) for v, w in zip(values, weights, strict=True)}
        return lambda world: table[tuple(world[parent] for parent in parents)]

    labels = [f"label{n}" for n in range(rng.choice([2, 2, 3, 4]))]
    domains, nodes = {"y": labels}, {"y": one_of(*labels)}
    for number in range(7):
        parents = rng.sample([*domains][1:], min(rng.randrange(2), number))
        values = rng.choice([[0, 1], [0, 1], [*"abc"]])
        nodes[f"x{number}"] = node(parents + ["y"] * (rng.random() < 0.75), values)
        domains[f"x{number}"] = values
    prices = {name: round(rng.lognormvariate(0.8, 0.9), 2) for name in [*domains][1:]}
    return Task(nodes, prices, {name: rng.choice([60, 100, 200]) for name in labels})


TASKS = {
    "xor": lambda: parity(2),
    "parity of four": lambda: parity(4),
    "pointer": pointer,
    "screen, then confirm": screen_then_confirm,
    "weak signs": weak_signs,
    "shared fee": shared_fee,
    "stakes": stakes,
    "free column": free_column,
    "unavailable check": unavailable,
    "referral": referral,
    "twelve labels": many_labels,
    "rare label": rare_label,
}

"""Whatever is done to a plan file, it is refused by name or it runs."""

import base64
import json
import math
import zlib
from copy import deepcopy
from pathlib import Path
from random import Random

import numpy as np
import pytest
from planning_tasks import TASKS
from satisfice import Experiment, InputError
from satisfice.cli import main

NUMBERS = [0, 1, -1, 2, 3, 0.5, 255, 65536, 2**32, 2**63, 1e308, 1e-320, math.inf, math.nan]
VALUES = [*NUMBERS, 10**400, None, True, "", "x", "\ud83d", "ask", "settle", [], {}, [0], [[]]]


def places(value):
    """Each container in a document, with each of its keys; of a long list, only the first few."""
    for key in value if isinstance(value, dict) else range(min(len(value), 12)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


def mangle_document(plan, rng):
    found = list(places(plan))
    (holder, key), (other, other_key) = rng.choice(found), rng.choice(found)
    if (change := rng.randrange(5)) == 0:
        del holder[key]
    elif change == 1 and isinstance(holder, dict):
        holder[str(rng.choice([other_key, *VALUES]))] = holder.pop(key)
    else:
        holder[key] = deepcopy(other[other_key] if change == 2 else rng.choice(VALUES))


def mangle_model(plan, rng):
    numbers = np.frombuffer(zlib.decompress(base64.b64decode(plan["model"])), "<f8").tolist()
    counts = [at for at, number in enumerate(numbers) if number.is_integer()]
    at = rng.choice(rng.choice([counts, counts[:60], range(len(numbers))]))
    changed = [[], [numbers[at] + 1], [numbers[at] - 1], *([number] for number in NUMBERS)]
    numbers[at : at + 1] = rng.choice(changed)
    plan["model"] = base64.b64encode(zlib.compress(np.array(numbers, "<f8").tobytes(), 1)).decode()


def runs_when_mangled(domain, text, seed):
    rng, plan, file = Random(seed), json.loads(text), Path(f"mangled-{seed}.json")
    rng.choice([mangle_document, mangle_model])(plan, rng)
    file.write_text(json.dumps(plan))
    try:
        result = Experiment(domain, strategies=[str(file)], limit=12, save=False).run()
    except InputError as error:
        assert file.name in str(error)
        return False
    finally:
        file.unlink()
    for run in result.runs:  # A weight of 1e308 overflows, which fails the decision in plain sight.
        assert run.status == "completed" or 'is "nan"' in run.terminal.summary
    assert "nan" not in result.report().to_text().lower().split()
    return True


@pytest.mark.parametrize("task", ["stakes", "free column"])
def test_a_mangled_plan_is_refused_or_runs(task):
    domain = TASKS[task]().write(".", 200)
    assert main(["plan", "--domain", str(domain), "--output", "plan.json"]) == 0
    text = Path("plan.json").read_text()
    assert {runs_when_mangled(domain, text, seed) for seed in range(100)} == {True, False}

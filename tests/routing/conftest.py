import json
import textwrap
from pathlib import Path
from types import SimpleNamespace

import pytest
from satisfice.cli import main
from satisfice.routing import Decision, Harness


@pytest.fixture
def scripted():
    """A golden set and a pipeline that acts out each row: (route, is right, expected route).

    The route `crash` raises. `cheap` costs 0.001 and any other route 0.01.
    """

    def make(rows, scale=1.0):
        def pipeline(number):
            route, right, _ = rows[number]
            if route == "crash":
                raise RuntimeError("backend down")
            cost = scale * (0.001 if route == "cheap" else 0.01)
            return Decision("yes" if right else "no", route, cost)

        golden = [
            {"id": f"q{number}", "input": number, "expected": "yes", "expected_route": label}
            for number, (_, _, label) in enumerate(rows)
        ]
        return pipeline, golden

    return make


@pytest.fixture
def harness():
    def make(pipeline, **options):
        roles = {"auto_routes": ["cheap"], "escalation_routes": ["strong"], "runs_dir": None}
        return Harness(pipeline, **roles | options)

    return make


@pytest.fixture
def play(scripted, harness):
    def run(rows, scale=1.0, **options):
        pipeline, golden = scripted(rows, scale)
        return harness(pipeline).run(golden, **options)

    return run


@pytest.fixture
def route(capsys):
    """`satisfice route ...` in this process. `text` is both streams, with lines unwrapped."""

    def run(*arguments, expect=0):
        code = main(["route", *map(str, arguments)])
        out, err = capsys.readouterr()
        assert code == expect, out + err
        document = json.loads(out) if "--json" in arguments and out else None
        return SimpleNamespace(out=out, text=" ".join((out + err).split()), json=document)

    return run


@pytest.fixture
def project():
    """Writes a pipeline with this body, its config, and items whose answer is their input.

    Every call is noted; `project.calls()` lists them.
    """

    def write(body="return Decision(n, 'cheap', 0.01)", items=10, keyword="", **config):
        Path("pipeline.py").write_text(
            "import asyncio, os, sys, time\nfrom concurrent.futures import ThreadPoolExecutor\n"
            "from satisfice.routing import Decision\n\n"
            f"{keyword}def pipeline(n, force_route=None):\n"
            "    with open('calls.txt', 'a') as file:\n"
            "        file.write(f'{n}\\n')\n" + textwrap.indent(textwrap.dedent(body), "    "),
            encoding="utf-8",
        )
        rows = (json.dumps({"id": f"q{n}", "input": n, "expected": n}) for n in range(items))
        Path("golden.jsonl").write_text("\n".join(rows) + "\n")
        settings = {"pipeline": "pipeline.py:pipeline", "golden": "golden.jsonl", **config}
        Path("satisfice-route.json").write_text(json.dumps(settings))

    def calls():
        log = Path("calls.txt")
        return [int(n) for n in log.read_text().split()] if log.exists() else []

    write.calls = calls
    return write

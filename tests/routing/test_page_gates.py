"""The pytest test and the CI step of docs/routing.md, as printed, can pass and can fail."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml


@pytest.mark.skipif(os.name == "nt", reason="the CI step is written for a POSIX shell")
@pytest.mark.usefixtures("slow")
def test_both_gates_pass_the_baseline_and_fail_a_worse_router(repo, route):
    page = (repo / "docs/routing.md").read_text("utf-8")
    [(name, test)] = re.findall(r"<!-- file: (test_\S+) -->\n```python\n(.*?)```", page, re.S)
    [workflow] = re.findall(r"```yaml\n(.*?)```", page, re.S)
    Path(name).write_text(test)
    route("init")
    Path("baseline.json").write_text(route("run", "--json").out)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"

    def gates():
        for command in (f"python -m pytest {name}", yaml.safe_load(workflow)[0]["run"]):
            env = os.environ | {"PATH": path, "PYTHONDONTWRITEBYTECODE": "1"}
            done = subprocess.run(command, shell=True, env=env, capture_output=True, text=True)
            yield done.returncode, "Regression against the baseline" in done.stdout

    assert list(gates()) == [(0, False)] * 2
    source = Path("routing_example/pipeline.py")
    source.write_text(source.read_text().replace("doubt >= 0.5", "doubt > 0.5"))
    assert list(gates()) == [(1, True)] * 2

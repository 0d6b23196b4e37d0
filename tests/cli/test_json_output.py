"""Under --json, stdout holds the document alone."""

import json
from pathlib import Path

import pytest

GOLDEN = [{"input": n, "expected": n} for n in range(3)]
NOISY = """
import atexit, ctypes, os, subprocess, sys
from satisfice import register_strategy
from satisfice.domains.returns import ReturnsDomain
from satisfice.routing import Decision

class Shop(ReturnsDomain):
    name = "shop"

def shout():
    subprocess.run([sys.executable, "-S", "-c", "print('a child')"])
    os.write(1, b"a descriptor")
    print("the first stdout", file=sys.__stdout__)
    atexit.register(print, "an exit handler")
    if os.name == "posix":
        ctypes.CDLL(None).puts(b"native code")

@register_strategy
def noisy(session):
    shout()
    return session.classify()

def pipeline(n):
    shout()
    return Decision(n)
"""
NOISY_RUN = "experiment --domain noisy.py:Shop --strategies noisy --cases 2"


@pytest.mark.parametrize(
    "command",
    [
        NOISY_RUN,
        f"{NOISY_RUN} --workers 2",
        "route run --pipeline noisy.py:pipeline --golden golden.json",
    ],
)
def test_stdout_is_one_json_document_whoever_else_prints(cli, command):
    Path("noisy.py").write_text(NOISY)
    Path("golden.json").write_text(json.dumps(GOLDEN))
    done = cli(*command.split(), "--json")
    assert isinstance(json.loads(done.stdout), dict)
    assert "a child" in done.stderr and "a descriptor" in done.stderr

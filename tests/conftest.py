import os
import runpy
import signal
import subprocess
import sys
from pathlib import Path

import pytest

REPO = Path(__file__).resolve().parent.parent


def pytest_configure():
    # A shell's background job ignores Ctrl-C, and so would every process that a test starts.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # Otherwise each of those processes would compile the package again.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    # Tests already fill the cores, and NumPy's idle threads would slow each start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@pytest.fixture(autouse=True)
def empty_working_folder(tmp_path, monkeypatch):
    """Each test starts in a folder of its own, with no key and no route to a real provider."""
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.startswith(("OPENAI_", "SATISFICE_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("OPENAI_BASE_URL", "http://127.0.0.1:9/v1")


@pytest.fixture(scope="session")
def repo():
    return REPO


@pytest.fixture(scope="session")
def shared():
    folder = REPO.parent / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("the public data sets in ../shared/data are absent")
    return folder


@pytest.fixture
def cli():
    """Runs the command line in a real process; `expect` is the exit code, or None for any."""

    def run(*arguments, expect=0, **options):
        done = subprocess.run(
            [sys.executable, "-m", "satisfice", *map(str, arguments)],
            capture_output=True,
            encoding="utf-8",
            timeout=600,
            **{"input": "", **options},
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert expect is None or done.returncode == expect, done.stdout + done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def slow():
    if not os.environ.get("SLOW_TESTS"):
        pytest.skip("it is slow, or installs packages; set SLOW_TESTS=1")


@pytest.fixture(scope="session")
def peer_python(slow):
    """Gives the interpreter of an environment that holds another package, to compare with."""
    return runpy.run_path(REPO / "benches/_peers.py")["peer_python"]

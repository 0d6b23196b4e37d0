"""Each way of installing runs the main job outside the checkout."""

import json
import os
import subprocess
import sys
import venv
import zipfile
from pathlib import Path

import pytest

SCRIPTS = "Scripts" if os.name == "nt" else "bin"
UV = (sys.executable, "-m", "uv")


@pytest.fixture(scope="module")
def run(slow, tmp_path_factory):
    # The builds share their compiled dependencies, and uv trusts the certificates that pip does.
    shared = {"CARGO_TARGET_DIR": str(tmp_path_factory.mktemp("target")), "UV_NATIVE_TLS": "1"}

    def run(*command, cwd=None, **environment):
        done = subprocess.run(
            [*map(str, command)],
            cwd=cwd,
            env=os.environ | shared | environment,
            capture_output=True,
            encoding="utf-8",
        )
        assert done.returncode == 0, done.stderr[-4000:]
        return done.stdout

    return run


@pytest.fixture(scope="module")
def packages(run, repo, tmp_path_factory):
    dist = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "maturin", "build", "--release", "--sdist", "--out", dist, cwd=repo)
    (wheel,), (sdist,) = dist.glob("*.whl"), dist.glob("*.tar.gz")
    return {"wheel": wheel, "sdist": sdist, "git": f"git+{repo.as_uri()}"}


def with_pip(run, package):
    venv.create("env", with_pip=True)
    run(Path("env", SCRIPTS, "python"), "-m", "pip", "install", "--no-compile", package)
    return [Path("env", SCRIPTS, "satisfice").absolute()]


def with_uv_tool(run, package):
    folders = {"UV_TOOL_DIR": "tools", "UV_TOOL_BIN_DIR": str(Path("bin").absolute())}
    run(*UV, "tool", "install", "--python", sys.executable, package, **folders)
    return [Path("bin", "satisfice").absolute()]


def with_uvx(run, package):
    return [*UV, "tool", "run", "--python", sys.executable, "--from", package, "satisfice"]


@pytest.mark.parametrize("install", [with_pip, with_uv_tool, with_uvx])
@pytest.mark.parametrize("kind", ["wheel", "sdist", "git"])
def test_the_main_job_runs(run, packages, repo, kind, install):
    if kind == "git" and not (repo / ".git").exists():
        pytest.skip("this is not a git checkout")
    satisfice = install(run, packages[kind])
    table = repo / "examples/table/invoices.yaml"
    printed = run(*satisfice, "experiment", "--domain", table, "--json", "--html", "page.html")
    assert json.loads(printed)["n_cases"] == 1500
    assert "<svg" in Path("page.html").read_text("utf-8")
    run(*satisfice, "route", "init")
    assert "accuracy" in run(*satisfice, "route", "run").lower()


@pytest.mark.parametrize("python", ["3.11", "3.15"])
@pytest.mark.parametrize(
    "platform",
    ["x86_64-manylinux_2_28", "aarch64-manylinux_2_28", "x86_64-unknown-linux-musl",
     "x86_64-apple-darwin", "aarch64-apple-darwin", "x86_64-pc-windows-msvc"],
)  # fmt: skip
def test_every_dependency_has_a_wheel(run, repo, platform, python):
    target = ["--python-platform", platform, "--python-version", python]
    extras = ["--extra", "dask", "--extra", "mcp", "--extra", "nli", "--extra", "sql"]
    wheels_only = ["pip", "compile", "--only-binary", ":all:", repo / "pyproject.toml"]
    assert "pyarrow==" in run(*UV, *wheels_only, *target, *extras)


def test_the_wheel_is_for_every_python_and_ships_its_types(packages):
    assert "-cp311-abi3-" in packages["wheel"].name
    names = zipfile.ZipFile(packages["wheel"]).namelist()
    assert {"satisfice/py.typed", "satisfice/_native.pyi"} <= set(names)

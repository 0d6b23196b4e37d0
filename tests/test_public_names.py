"""Every name, signature and flag that programs may rely on is listed in public_names.txt.

A line may be added there, and never changed or removed. This prints the list as it now stands:

    python tests/test_public_names.py
"""

import dataclasses
import inspect
import subprocess
import sys
from functools import cached_property
from importlib import import_module
from pathlib import Path

import typer
from satisfice.cli import build_app

MODULES = ["satisfice", "satisfice.claims", "satisfice.claims.server", "satisfice.connectors",
           "satisfice.domains.claims", "satisfice.overview", "satisfice.routing",
           "satisfice.routing.artifact", "satisfice.routing.baseline", "satisfice.routing.metrics",
           "satisfice.routing.scorers", "satisfice.stats"]  # fmt: skip


def parameters(name, function):
    """A line each, so that a new optional one is an added line."""
    given = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    for place, parameter in enumerate(given):
        if parameter.name.startswith("_"):
            continue
        by_name = parameter.kind in (parameter.KEYWORD_ONLY, parameter.VAR_KEYWORD)
        bare = parameter.replace(annotation=parameter.empty)
        if inspect.isfunction(bare.default):
            bare = bare.replace(default=bare.default.__name__)
        yield f"{name}({'*' if by_name else place}: {bare})"


def members(name, cls):
    fields = (
        [field.name for field in dataclasses.fields(cls)] if dataclasses.is_dataclass(cls) else []
    )
    own = [
        key for base in cls.__mro__ if base.__module__.startswith("satisfice") for key in vars(base)
    ]
    for key in dict.fromkeys([*fields, *own]):
        if not key.startswith("_") and key != "model_config":
            yield f"{name}.{key}"
            member = inspect.getattr_static(cls, key, None)
            if not isinstance(member, cached_property) and inspect.isroutine(member):
                yield from parameters(f"{name}.{key}", getattr(cls, key))


# Users are handed these, and do not make them.
RESULTS = {"BootstrapResult", "BreakEven", "ExperimentResult", "InputError", "Report", "RunResult",
           "PlanResult", "Session", "SweepResult"}  # fmt: skip


def python_names():
    for module in map(import_module, MODULES):
        for key in module.__all__:
            name, thing = f"{module.__name__}.{key}", getattr(module, key)
            yield name
            if inspect.isclass(thing):
                yield from members(name, thing)
            if inspect.isfunction(thing) or (inspect.isclass(thing) and key not in RESULTS):
                yield from parameters(name, thing)


def flags(name, command):
    yield name
    for parameter in command.params:
        yield from (f"{name} {option}" for option in parameter.opts + parameter.secondary_opts)
    for key, inner in getattr(command, "commands", {}).items():
        yield from flags(f"{name} {key}", inner)


def public_names():
    return [*python_names(), *flags("$ satisfice", typer.main.get_command(build_app()))]


def test_the_public_names_are_those_listed():
    listed = set(Path(__file__).with_name("public_names.txt").read_text("utf-8").splitlines())
    found = set(public_names())
    assert not listed - found, "programs that use these would break"
    assert not found - listed, "make these private, or list them and keep them for good"


def test_importing_the_package_is_enough_to_reach_them():
    modules = [name for name in MODULES if name != "satisfice.claims.server"]  # It needs an extra.
    names = [f"{name}.{key}" for name in modules for key in import_module(name).__all__]
    shown = "assert 'get_inspection' in satisfice.overview.to_text(satisfice.overview())"
    subprocess.run(
        [sys.executable, "-c", ";".join(["import satisfice", *names, shown])], check=True
    )


if __name__ == "__main__":
    print(*public_names(), sep="\n")

"""`help()` is enough to use each public name: what it is, its arguments, and an example."""

import dataclasses
import doctest
import inspect
import re
import subprocess
import sys
from functools import cached_property
from importlib import import_module
from unittest.mock import patch

import pytest
from pydantic import BaseModel
from satisfice.domains import registry
from satisfice.strategies import built_in
from test_public_names import MODULES, RESULTS

PUBLIC = {
    f"{module.__name__}.{key}": getattr(module, key)
    for module in map(import_module, MODULES)
    for key in module.__all__
    if not inspect.ismodule(getattr(module, key))
}


def members(name, thing):
    """The public methods and properties of a class, or of an object's class."""
    cls = thing if inspect.isclass(thing) else type(thing)
    for base in cls.__mro__:
        for key in vars(base) if base.__module__.startswith("satisfice") else ():
            member = inspect.getattr_static(cls, key)
            if key.startswith("_") or key == "model_post_init":
                continue
            if isinstance(member, property | cached_property) or inspect.isroutine(member):
                yield f"{name}.{key}", getattr(cls, key)


MEMBERS = dict(member for name, thing in PUBLIC.items() for member in members(name, thing))
EVERYTHING = PUBLIC | MEMBERS


def to_explain(thing):
    """The arguments that a user passes, and the fields that a user reads."""
    if isinstance(thing, cached_property):
        return set()
    names = []
    if inspect.isroutine(thing) or (inspect.isclass(thing) and thing.__name__ not in RESULTS):
        names += inspect.signature(thing).parameters
    if inspect.isclass(thing):
        if dataclasses.is_dataclass(thing):
            names += [field.name for field in dataclasses.fields(thing)]
        elif issubclass(thing, BaseModel):
            names += thing.model_fields
        else:
            names += inspect.get_annotations(thing)
    return {name for name in names if name != "self" and not name.startswith("_")}


def explained(text):
    sections = re.findall(r"^(?:Args|Attributes):\n((?:    .+\n?)+)", text, re.MULTILINE)
    return set(re.findall(r"^    \**(\w+): \S", "".join(sections), re.MULTILINE))


def own_text(thing):
    """A class's docstring is not inherited here; a method's may be."""
    return (
        inspect.cleandoc(thing.__doc__ or "") if inspect.isclass(thing) else inspect.getdoc(thing)
    )


@pytest.mark.parametrize("name", EVERYTHING)
def test_it_says_what_it_is_and_explains_each_argument_and_field(name):
    thing = EVERYTHING[name]
    text = own_text(thing) or ""
    assert text.partition("\n")[0].endswith("."), "the first line is a whole sentence"
    assert not to_explain(thing) - explained(text)
    if name in PUBLIC or name.startswith("satisfice.claims."):
        assert ">>> " in text, "it has no example"


@pytest.mark.parametrize(
    "name", [name for name, thing in EVERYTHING.items() if ">>> " in (own_text(thing) or "")]
)
def test_its_example_runs(name, request):
    if name.endswith(".load_judge"):
        request.getfixturevalue("slow")
        pytest.importorskip("tokenizers")
    if name.endswith(".sql"):
        pytest.importorskip("sqlalchemy")
    if name.endswith(".create_server"):
        pytest.importorskip("mcp")
    # An example may use its module's public names, and must import any other.
    home = max((module for module in MODULES if name.startswith(f"{module}.")), key=len)
    names = {key: getattr(import_module(home), key) for key in import_module(home).__all__}
    example = doctest.DocTestParser().get_doctest(own_text(EVERYTHING[name]), names, name, None, 0)
    with patch.dict(registry._registered), patch.dict(built_in.registered):
        outcome = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(example)
    assert outcome.attempted
    assert not outcome.failed


def test_help_finds_the_names_that_are_imported_on_first_use():
    code = (
        "import satisfice, sys; assert 'numpy' not in sys.modules;"
        "help(satisfice.Experiment); help('satisfice.routing.Harness'); help(satisfice)"
    )
    shown = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout
    assert all(word in shown for word in (b"until_settled: ", b"auto_routes: ", b"audit: "))

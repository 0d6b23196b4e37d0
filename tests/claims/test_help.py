"""`help()` is enough to use each public name."""

import doctest
import inspect

import pytest
from satisfice import claims
from satisfice.claims import server

PUBLIC = {name: getattr(module, name) for module in (claims, server) for name in module.__all__}
PUBLIC |= {name: getattr(claims.TrustPolicy, name) for name in ("from_config", "denies", "tier_of")}
PUBLIC["validate"] = claims.EVIDENCE_PACKET.validate


@pytest.mark.parametrize("name", PUBLIC)
def test_it_explains_each_argument_and_its_example_runs(name, request):
    if name == "load_judge":
        request.getfixturevalue("slow")
        pytest.importorskip("tokenizers")
    if name == "create_server":
        pytest.importorskip("mcp")
    thing = PUBLIC[name]
    text = inspect.getdoc(thing)
    arguments = inspect.signature(thing).parameters if callable(thing) else ()
    assert [key for key in arguments if key != "self" and f"    {key}: " not in text] == []
    example = doctest.DocTestParser().get_doctest(text, dict(PUBLIC), name, None, None)
    outcome = doctest.DocTestRunner().run(example)
    assert outcome.attempted and not outcome.failed

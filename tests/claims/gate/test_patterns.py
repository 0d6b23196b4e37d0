"""The linear-time search agrees with Python's own."""

import re
from random import Random

import pytest
from satisfice.claims.gate.instructions import _BY_FLAG
from satisfice.claims.gate.patterns import searcher
from satisfice.providers.redaction import SECRET_SHAPES

PIECES = """ignore all|previous instructions|system:|<tool_call>|functions.go(|token=|sk-|Bearer |é
|я|12345678|a_b|://a:b@|٣٣٣٣٣٣|password is |"| | | |, """


@pytest.mark.parametrize("pattern", [SECRET_SHAPES, *_BY_FLAG.values()], ids=["secrets", *_BY_FLAG])
def test_it_finds_what_re_finds(pattern):
    rng, own = Random(0), re.compile(pattern, re.ASCII | re.MULTILINE)
    texts = ["".join(rng.choices(PIECES.split("|"), k=5)) for _ in range(2000)]
    expected = [own.search(text) is not None for text in texts]
    assert list(map(searcher(pattern), texts)) == expected
    assert 0 < sum(expected) < len(texts)

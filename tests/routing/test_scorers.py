import pytest
from satisfice.routing import contains, exact, normalized


@pytest.mark.parametrize(
    ("expected", "answer", "verdicts"),
    [
        # Whether it is right under exact, normalized and contains.
        (42, 42.0, "yyy"),
        (42, "42.0", "-yy"),
        ("42", 42, "-yy"),
        (42, 142, "---"),
        ("42", "142", "---"),
        ("42", "It is 42.", "--y"),
        ("42", "42.5", "---"),
        ("42", "0.42", "---"),
        ("42", "-42", "---"),
        ("42", "42,000", "---"),
        ("42", "42kg", "--y"),
        ("1200", "It costs $1,200.00 in all", "--y"),
        ("-3.5", "\u22123.5", "-yy"),
        ("1.20E+03", 1200, "-yy"),
        (1e-05, "1e-05", "-yy"),
        ("1e5", "100000", "---"),
        ("007", 7, "---"),
        (12345678901234567890, 12345678901234567891, "---"),
        (None, "none", "---"),
        (None, "null", "---"),
        (None, "", "---"),
        ("none", None, "---"),
        (None, None, "yyy"),
        (True, 1, "---"),
        (True, "true", "-yy"),
        ("", "anything", "---"),
        ("New  York", " new\tyork\n", "-yy"),
        ("STRASSE", "straße", "-yy"),
        ("caf\u00e9", "cafe\u0301", "-yy"),
        ("no", "I do not know", "---"),
        ("no", "No, it is shut", "--y"),
        ("東京", "首都は東京です", "--y"),
        ({"a": 1, "b": [2]}, {"b": [2.0], "a": 1}, "yyy"),
        ({"a": 1}, {"a": True}, "---"),
        ({"a": "X"}, '{"a": "x"}', "-yy"),
        ([1, 2], [2, 1], "---"),
        ("paris", {"city": "Paris"}, "--y"),
        ("city", {"city": "Paris"}, "---"),
    ],
)
def test_verdicts(expected, answer, verdicts):
    found = (scorer(expected, answer) for scorer in (exact, normalized, contains))
    assert "".join({True: "y", False: "-"}[verdict] for verdict in found) == verdicts

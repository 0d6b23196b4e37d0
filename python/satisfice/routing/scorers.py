"""The built-in scorers. Each takes the expected value and the answer, both JSON."""

from __future__ import annotations

import json
import re
import unicodedata
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

__all__ = ["contains", "exact", "normalized"]

_NUMBER = re.compile(r"-?(?:[1-9][0-9]{0,2}(?:,[0-9]{3})+|[1-9][0-9]*|0)(?:\.[0-9]+)?")
_SCIENTIFIC = re.compile(r"-?[0-9](?:\.[0-9]+)?e[-+][0-9]{2,3}")  # As programs write it.
_DIGIT_RUN = re.compile(r"[0-9]+(?:[.,][0-9]+)*")
# One value in several runs of digits, none of which is a number of the answer's by itself.
_COMPOUND = re.compile(
    r"""(?<![0-9])(?<![0-9][.,]) [0-9]+ (?:\.[0-9]+)? (?:
        e[-+]?[0-9]+ | \ ?[x×*·]\ ?10(?:\^[-+]?[0-9]+|[⁻⁺]?[⁰¹²³⁴-⁹]+)  # 1e3, 2×10^3
        | (?:\^|\*\*)[-+]?[0-9]+ | ⁻[⁰¹²³⁴-⁹]+                          # 2^3
        | (?:\ [0-9]+)?[/⁄∕][0-9]+(?:\.[0-9]+)? | \ [/⁄∕]\ [0-9]+       # 1/2, 2 1/2
        | \ [¼-¾⅐-⅞] | :[0-9]+ | (?:['’_][0-9]{3})+ | (?:\ 0[0-9]{2})+  # 2 ½, 2:30, 1'000
    )""",
    re.VERBOSE,
)
_DATE = re.compile(r"(?<![0-9])([0-9]{1,4})/([0-9]{1,2})/([0-9]{1,4})(?![0-9])")
_SIGN = re.compile(r"(?<![\w%)])[-‐-–﹣－]([a-z]{0,3}[$¢-¥₠-⃀] ?)?(?=\.?[0-9])")
# Thai, Lao, Burmese, Khmer, Japanese, Chinese and Korean put no space where a word ends.
_UNSPACED = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]"
)


def exact(expected: Any, answer: Any) -> bool:
    """A scorer: whether the answer equals the expected value as JSON.

    Args:
        expected: The golden item's value.
        answer: The pipeline's.

    Example:
        >>> exact(42, 42.0), exact(42, "42"), exact(1, True)
        (True, False, False)
    """
    if isinstance(expected, dict) and isinstance(answer, dict):
        same_keys = expected.keys() == answer.keys()
        return same_keys and all(exact(value, answer[key]) for key, value in expected.items())
    if isinstance(expected, list) and isinstance(answer, list):
        return len(expected) == len(answer) and all(map(exact, expected, answer))
    return isinstance(expected, bool) == isinstance(answer, bool) and bool(expected == answer)


def normalized(expected: Any, answer: Any) -> bool:
    """The default scorer: whether the two are equal but for letter case and spacing.

    A number equals its text, and only null equals null.

    Args:
        expected: The golden item's value.
        answer: The pipeline's.

    Example:
        >>> normalized("Paris", " paris"), normalized(1000, "1,000.0"), normalized(None, "None")
        (True, True, False)
    """
    if type(expected) is str is type(answer):
        return expected == answer or _normal_text(expected) == _normal_text(answer)
    if isinstance(expected, dict | list) or isinstance(answer, dict | list):
        expected, answer = _parsed(expected), _parsed(answer)
    return bool(_normal(expected) == _normal(answer))


def contains(expected: Any, answer: Any) -> bool:
    """A scorer: whether the answer holds the expected value, as whole words and numbers.

    Args:
        expected: The golden item's value.
        answer: The pipeline's. A list or an object is searched part by part.

    Example:
        >>> contains(42, "It comes to 42."), contains(42, "It comes to 142.")
        (True, False)
    """
    if normalized(expected, answer):
        return True
    if expected is None:
        return False
    if isinstance(expected, dict | list):
        if any(normalized(expected, part) for part in _parts(answer)):
            return True
        expected = json.dumps(expected, ensure_ascii=False)
    wanted = _with_plain_numbers(expected)
    texts = (part for part in _parts(answer) if not isinstance(part, dict | list | None))
    return bool(wanted) and any(_holds(_with_plain_numbers(text), wanted) for text in texts)


def _parsed(value: Any) -> Any:
    """A list or an object that was written as text, as a table's cell must."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        try:
            return json.loads(value)
        except (ValueError, RecursionError):
            return value
    return value


def _normal(value: Any) -> Any:
    if isinstance(value, dict):
        pairs = [(_text(key), _normal(part)) for key, part in value.items()]
        return tuple(sorted(pairs, key=lambda pair: pair[0]))
    if isinstance(value, list | tuple):
        return [_normal(part) for part in value]
    return None if value is None else _normal_text(value)


def _normal_text(value: Any) -> str:
    text = _text(value)
    if ("e-" in text or "e+" in text) and _SCIENTIFIC.fullmatch(text):
        text = f"{Decimal(text):f}"
    return _plain_number(text) if "." in text or "," in text or text == "-0" else text


def _text(value: Any) -> str:
    text = f"{Decimal(str(value)):f}" if isinstance(value, float) else str(value)
    if not text.isascii():
        text = unicodedata.normalize("NFC", text.casefold()).replace("\u2212", "-")
    return " ".join(text.lower().split())


def _plain_number(text: str) -> str:
    """1,000.50 as 1000.5. Leading zeros mark a code rather than a number, and are kept."""
    if not _NUMBER.fullmatch(text):
        return text
    plain = text.replace(",", "")
    plain = plain.rstrip("0").rstrip(".") if "." in plain else plain
    return "0" if plain == "-0" else plain


def _with_plain_numbers(value: Any) -> str:
    """A minus sign, however it is typed, moves next to its digits: -$5 becomes $-5."""
    text = _SIGN.sub(lambda found: f"{found[1] or ''}-", _text(value))
    return _DIGIT_RUN.sub(lambda found: _plain_number(found[0]), text)


def _parts(value: Any) -> Iterator[Any]:
    yield value
    if isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _parts(part)


def _holds(text: str, wanted: str) -> bool:
    start = text.find(wanted)
    inside = _inside_compounds(text) if start >= 0 else set()
    while start >= 0:
        end = start + len(wanted)
        before, after = text[max(start - 2, 0) : start].rjust(2), text[end : end + 2].ljust(2)
        cuts_a_value = start in inside or end in inside
        if not (cuts_a_value or _extends_left(before, wanted) or _extends_right(wanted[-1], after)):
            return True
        start = text.find(wanted, start + 1)
    return False


def _inside_compounds(text: str) -> set[int]:
    """The places at which a match may neither start nor end. A date is no fraction."""
    undated = _DATE.sub(r"\1-\2-\3", text)
    spans = (found.span() for found in _COMPOUND.finditer(undated))
    return {place for start, end in spans for place in range(start + 1, end)}


def _extends_left(before: str, wanted: str) -> bool:
    far, near = before[0], before[1]
    if wanted[0].isdigit() and near in "-.,":
        # A minus sign, a decimal mark, or a list's comma; but not the dash of a range.
        return {"-": not far.isalnum(), ".": not far.isalpha(), ",": far.isdigit()}[near]
    return _in_word(near) and (_in_word(wanted[0]) or (wanted[0] == "-" and wanted[1:2].isdigit()))


def _extends_right(last: str, after: str) -> bool:
    near, far = after[0], after[1]
    if last.isdigit():  # A unit may follow a number directly.
        return near.isnumeric() or (near in ".," and far.isdigit())
    return _in_word(last) and _in_word(near)


def _in_word(character: str) -> bool:
    return unicodedata.category(character)[0] in "LMN" and not _UNSPACED.match(character)

"""Numbers in text, with their sign, magnitude, unit and bound, and whether two of them agree."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass

from satisfice.claims.matching.units import CLOCK, COUNT, CURRENCY_MARKS, RANK, UNITS, Unit, settled

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
    fifteen sixteen seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_RANKS = """first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth
    thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"""
_NUMBERS = {word: number for number, word in enumerate(_SMALL.split())}
_NUMBERS |= {word: 20 + 10 * place for place, word in enumerate(_TENS.split())}
ORDINALS = {word: number for number, word in enumerate(_RANKS.split(), 1)}
_SCALES = {"dozen": 12, "hundred": 1e2, "thousand": 1e3, "lakh": 1e5, "million": 1e6}
_SCALES |= {"crore": 1e7, "billion": 1e9, "trillion": 1e12, "bn": 1e9, "mn": 1e6, "tn": 1e12}
_SCALES |= {"千": 1e3, "万": 1e4, "萬": 1e4, "亿": 1e8, "億": 1e8}
_LETTER_SCALES = {"k": 1e3, "m": 1e6, "b": 1e9}
_FRACTIONS = {"½": 0.5, "¼": 0.25, "¾": 0.75, " and a half": 0.5}
_BOUNDS = {
    phrase: bound
    for bound, phrases in {
        ">": "more than|over|above|greater than|in excess of|upwards of|just over|well over|>",
        "<": "less than|fewer than|under|below|just under|well under|<",
        ">=": "at least|no less than|no fewer than|not less than|≥",
        "<=": "at most|up to|no more than|not more than|as many as|as much as|≤",
        "~": "about|around|approximately|roughly|some|circa|an estimated|close to|~|≈",
        "~<": "nearly|almost",
        "=": "exactly|precisely|only|just|a total of",
    }.items()
    for phrase in phrases.split("|")
}
_LATE_BOUNDS = {"+": ">=", " or more": ">=", " or less": "<=", " or fewer": "<=", " or so": "~"}
# "About 500" agrees with a number this near, and is contradicted only by one this far.
_NEAR, _FAR = 0.05, 0.2


def _any_of(names: Iterable[str]) -> str:
    longest_first = sorted(names, key=lambda name: (-len(name), name))
    return "|".join(re.escape(name).replace(r"\ ", "[ -]") for name in longest_first)


_DIGITS = (
    r"\d{1,3}(?:,\d\d)+,\d{3}(?!\d)|\d{1,3}(?:[, ']\d{3}(?!\d)){1,7}(?:\.\d{1,20})?"
    r"|\d{1,3}(?:\.\d{3}(?!\d)){2,7}(?:,\d{1,20})?|\d{1,3}\.\d{3},\d{1,20}"
    r"|\d{1,24}(?:[.,]\d{1,20})?|\.\d{1,20}"
)
_WORD = f"(?:{_any_of(_NUMBERS)})"
_BIG = "(?:hundred|thousand|million|billion)"
_IN_WORDS = (
    rf"(?:{_WORD}\b|(?:half )?a(?= (?:{_BIG}|dozen)\b))"
    rf"(?:[ -](?:{_BIG}(?: and(?= {_WORD}\b))?|{_WORD})\b){{0,12}}"
)
_END = r"(?![a-z\d²³])"
_AMOUNT = re.compile(
    rf"(?P<sign>-|–(?=\d)|minus |negative |\+)?(?:(?P<mark>{_any_of(CURRENCY_MARKS)}) ?)?"
    rf"(?P<late_sign>-)?(?:(?P<digits>{_DIGITS})(?![.,]?\d)|(?P<words>{_IN_WORDS}))"
    rf"(?P<fraction>{'|'.join(_FRACTIONS)})?"
    rf"(?:(?P<rank>st|nd|rd|th){_END}|[ -]?(?P<scale>{_any_of(_SCALES)})(?![a-z])"
    rf"|(?P<letter>[kmb]){_END}(?!/))?"
)
_UNIT = re.compile(rf"[ -]?({_any_of(UNITS)}){_END}")
_BOUND = re.compile(rf"({_any_of(_BOUNDS)}|between)(?:(?<![a-z]) ?| )")
_LATE_BOUND = re.compile("|".join(map(re.escape, _LATE_BOUNDS)))
_RANGE_JOINT = re.compile(r" ?(?:-|–|--) ?| to | and ")
_CLOCK = re.compile(r"(\d\d?)(?::(\d\d))? ?([ap])\.?m\b\.?|(\d\d?):(\d\d)(?![\d:])")
_SCORE = re.compile(r"(\d{1,4}) ?(?:-|–|--|:(?=\d\b)) ?(\d{1,4})(?![\d%-]|[.,]\d)")
_PLURAL_NEXT = re.compile(r" (?:people|[a-z]+[^suia ]s)\b")
_BELOW_ZERO = re.compile(r" below (?:zero|freezing)")

NUMBER_WORDS = frozenset({*_NUMBERS, *ORDINALS, *_SCALES})
QUANTITY_STARTS = frozenset(
    {re.split(r"[ $]", phrase)[0] or "$" for phrase in (*_BOUNDS, *CURRENCY_MARKS)}
    | {*_NUMBERS, *ORDINALS, "between", "minus", "negative", "half", "-", "–", "+", "."}
)


@dataclass(slots=True)
class Quantity:
    """`amount` is as written, in `unit`. `step` is the size of its last written digit."""

    amount: float
    unit: Unit = COUNT
    step: float = 1.0
    bound: str = "="
    upper: float | None = None
    other_reading: float | None = None


def read_quantity(text: str, start: int) -> tuple[Quantity, int] | None:
    """The quantity at `start` of folded text, and where it ends."""
    if text[start].isdigit() and (special := _clock(text, start) or _score(text, start)):
        return special
    lead = _BOUND.match(text, start)
    found = _amount(text, lead.end() if lead else start)
    if found is None:
        return None
    quantity, end = found
    between = lead is not None and lead[1] == "between"
    joint = _RANGE_JOINT.match(text, end)
    if joint and between == (joint[0] == " and ") and not text.endswith("from ", 0, start):
        second = _amount(text, joint.end())
        if second and (whole := _range(quantity, second[0])):
            return whole, second[1]
    if between:
        return None
    if lead:
        quantity.bound = _BOUNDS[lead[1].replace("-", " ")]
    if late := _LATE_BOUND.match(text, end):
        quantity.bound, end = _LATE_BOUNDS[late[0]], late.end()
    return quantity, end


def _clock(text: str, start: int) -> tuple[Quantity, int] | None:
    if not (time := _CLOCK.match(text, start)):
        return None
    hour = int(time[1]) % 12 + 12 * (time[3] == "p") if time[1] else int(time[4])
    return Quantity(60 * hour + int(time[2] or time[5] or 0), CLOCK), time.end()


def _score(text: str, start: int) -> tuple[Quantity, int] | None:
    pair = _SCORE.match(text, start)
    if not pair or _UNIT.match(text, pair.end()) or _PLURAL_NEXT.match(text, pair.end()):
        return None
    if text[pair.end() :].lstrip().startswith(tuple(_SCALES)):
        return None
    return Quantity(int(pair[1]), Unit("score"), upper=int(pair[2])), pair.end()


def _range(low: Quantity, high: Quantity) -> Quantity | None:
    if low.unit not in (COUNT, high.unit) and high.unit != COUNT:
        return None
    amount = low.amount
    if low.step <= 1 and high.step >= 100:  # "5 to 10 million"
        amount *= 1000 ** math.ceil(math.log10(high.step) / 3)
    unit = low.unit if high.unit == COUNT else high.unit
    return Quantity(amount, unit, high.step, "range", high.amount) if amount < high.amount else None


def _amount(text: str, start: int) -> tuple[Quantity, int] | None:
    found = _AMOUNT.match(text, start)
    if not found:
        return None
    quantity = _from_digits(found["digits"]) if found["digits"] else _from_words(found["words"])
    if quantity is None:
        return None
    end = found.end()
    if found["fraction"]:
        quantity.amount += _FRACTIONS[found["fraction"]]
        quantity.step = 0.01
    scale = _SCALES.get(found["scale"], 1)
    if found["letter"] == "m" and not found["mark"] and not _PLURAL_NEXT.match(text, end):
        end -= 1  # metres
    elif found["letter"]:
        scale = _LETTER_SCALES[found["letter"]]
    if found["rank"]:
        quantity.unit = RANK
    elif (unit := _UNIT.match(text, end)) and (not found["mark"] or unit[1] in CURRENCY_MARKS):
        quantity.unit, end = UNITS[unit[1].replace("-", " ")], unit.end()
    elif found["mark"]:
        quantity.unit = UNITS[found["mark"]]
    if "a" <= text[end : end + 1] <= "z":
        return None  # a name such as 5G
    negative = found["late_sign"] or found["sign"] not in (None, "+")
    if below := _BELOW_ZERO.match(text, end):
        negative, end = True, below.end()
    quantity.step *= scale
    scale *= -1 if negative else 1
    quantity.amount *= scale
    if quantity.other_reading is not None:
        quantity.other_reading *= scale
    return quantity, end


def _from_digits(digits: str) -> Quantity:
    digits = digits.replace(" ", "").replace("'", "")
    if digits.isdecimal():
        return Quantity(int(digits) if len(digits) > 15 else float(digits))
    cut = max(digits.rfind("."), digits.rfind(","))
    mark, decimals = digits[cut], digits[cut + 1 :]
    whole = re.sub(r"\D", "", digits[:cut]) or "0"
    as_decimal = Quantity(float(f"{whole}.{decimals}"), step=10.0 ** -len(decimals))
    if digits.count(mark) > 1:
        return Quantity(float(whole + decimals))
    if len(decimals) != 3 or len(whole) > 3 or whole == "0":
        return as_decimal
    if mark == ",":
        return Quantity(float(whole + decimals))
    as_decimal.other_reading = float(whole + decimals)  # 1.250 is 1250 in much of the world
    return as_decimal


def _from_words(spelled: str) -> Quantity | None:
    if spelled.startswith("half a"):
        return Quantity(0.5, step=0.1) if spelled == "half a" else _halved(spelled[5:])
    named = re.split("[ -]", re.sub(r"^a\b", "one", spelled).replace(" and ", " "))
    number = _sum_of([_NUMBERS[word] if word in _NUMBERS else _SCALES[word] for word in named])
    if number is None:
        return None
    return Quantity(float(number), step=_SCALES.get(spelled.rpartition(" ")[2], 1.0))


def _sum_of(parts: list[float]) -> float | None:
    """[2, 100, 5] is 205. None for words that make no one number, as "nineteen eighty" does not."""
    largest = max(parts, default=0)
    if largest < 100:
        compound = len(parts) == 2 and parts[0] >= 20 and 0 < parts[1] < 10
        return sum(parts) if len(parts) < 2 or compound else None
    place = parts.index(largest)
    times, rest = _sum_of(parts[:place]), _sum_of(parts[place + 1 :])
    if not times or rest is None or max(times, rest) >= largest or 0 in parts:
        return None
    return times * largest + rest


def _halved(spelled: str) -> Quantity | None:
    whole = _from_words(spelled)
    return whole and Quantity(whole.amount / 2, step=whole.step / 10)


def quantities_agree(claimed: Quantity, stated: Quantity) -> bool | None:
    """True if the stated quantity bears out the claimed, False if it rules it out, else None."""
    mine, theirs = settled(claimed.unit, stated.unit), settled(stated.unit, claimed.unit)
    if mine.dimension == "degrees" and theirs.dimension == "temperature":
        mine = theirs
    if mine.dimension != theirs.dimension:
        # No exchange rate is known, but one figure cannot be right in two currencies.
        both_money = mine.dimension.startswith("money") and theirs.dimension.startswith("money")
        return False if both_money and claimed.amount == stated.amount else None
    if mine.dimension == "score":
        pairs = (claimed.amount, claimed.upper), (stated.amount, stated.upper)
        return None if pairs[0] != pairs[1] == pairs[0][::-1] else pairs[0] == pairs[1]
    if claimed.other_reading == stated.amount or stated.other_reading == claimed.amount:
        return None
    if mine != theirs:
        stated = _converted(stated, theirs, mine)
    if claimed.bound == stated.bound and _equal(claimed.amount, stated.amount):
        return True if claimed.upper == stated.upper else _spans_agree(claimed, stated)
    if claimed.bound == stated.bound == "=":
        gap = abs(claimed.amount - stated.amount)
        other_system = not _equal(math.log10(mine.factor / theirs.factor) % 1 + 1, 1)
        if other_system and gap <= min(claimed.step / 2, abs(claimed.amount) * 0.005):
            return True
        rounded = gap < max(claimed.step, stated.step) / 2
        return None if rounded or (other_system and gap < abs(claimed.amount) * 0.01) else False
    return _spans_agree(claimed, stated)


def _converted(quantity: Quantity, source: Unit, target: Unit) -> Quantity:
    def convert(amount: float) -> float:
        return round((amount * source.factor + source.offset - target.offset) / target.factor, 10)

    upper = None if quantity.upper is None else convert(quantity.upper)
    step = quantity.step * source.factor / target.factor
    return Quantity(convert(quantity.amount), target, step, quantity.bound, upper)


def _equal(first: float, second: float) -> bool:
    if isinstance(first, int) or isinstance(second, int):
        return first == second
    return math.isclose(first, second, rel_tol=1e-15 * 2)


def _spans_agree(claimed: Quantity, stated: Quantity) -> bool | None:
    (low, high), (least, most) = _span(claimed, _NEAR), _span(stated, _NEAR)
    if low <= least and most <= high:
        return True
    (low, high), (least, most) = _span(claimed, _FAR), _span(stated, _FAR)
    return False if most < low or least > high else None


def _span(quantity: Quantity, slack: float) -> tuple[float, float]:
    """The least and the greatest value that the words allow."""
    amount, margin = quantity.amount, abs(quantity.amount) * slack
    return {
        ">": (math.nextafter(amount, math.inf), math.inf),
        ">=": (amount, math.inf),
        "<": (-math.inf, math.nextafter(amount, -math.inf)),
        "<=": (-math.inf, amount),
        "~": (amount - margin, amount + margin),
        "~<": (amount - margin, math.nextafter(amount, -math.inf)),
    }.get(quantity.bound, (amount, amount if quantity.upper is None else quantity.upper))

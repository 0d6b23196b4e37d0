"""Units and currencies, as prose spells them.

Pint was rejected: it reads "in", "a", "at" and "are" as units, and is slow to import.
"""

from __future__ import annotations

from typing import NamedTuple


class Unit(NamedTuple):
    dimension: str
    factor: float = 1.0
    offset: float = 0.0


COUNT = Unit("count")
RANK = Unit("rank")
CLOCK = Unit("clock")

_TABLE: dict[str, dict[float, str]] = {
    "length": {
        1e-9: "nm|nanometre*",
        1e-3: "mm|millimetre*",
        0.01: "cm|centimetre*",
        1: "m|metre*",
        1e3: "km|kms|kilometre*",
        0.0254: "inch|inches",
        0.3048: "ft|foot|feet",
        0.9144: "yd|yard*",
        1609.344: "mi|mile*",
        1852: "nautical mile*",
    },
    "area": {
        1: "m2|m²|sq m|square metre*",
        1e6: "km2|km²|sq km|square km|square kilometre*",
        1e4: "ha|hectare*",
        4046.8564224: "acre*",
        0.09290304: "sq ft|square foot|square feet",
        2589988.110336: "sq mi|square mile*",
    },
    "volume": {1e-3: "ml|millilitre*", 1: "l|litre*", 1e3: "m3|m³|cubic metre*"},
    "mass": {
        1e-9: "mcg|microgram*",
        1e-6: "mg|milligram*",
        1e-3: "g|gram*",
        1: "kg|kilo*|kilogram*",
        1e3: "tonne*|metric ton*",
        0.45359237: "lb|lbs",
        0.028349523125: "oz|ounce*",
    },
    "time": {
        1e-3: "ms|millisecond*",
        1: "sec|second*",
        60: "min|mins|minute*",
        3600: "hr|hrs|hour*",
        86400: "day*",
        604800: "week*",
    },
    "calendar time": {1: "month*", 12: "year*", 120: "decade*", 1200: "centuries"},
    "speed": {
        1: "km/h|kph|kmh|km per hour|kilometre* per hour|kilometre* an hour",
        1.609344: "mph|mile* per hour|mile* an hour",
        3.6: "m/s|metre* per second",
        3600: "km/s|km per second|kilometre* per second",
        1.852: "knot*",
    },
    "power": {1: "watt*", 1e3: "kw|kilowatt*", 1e6: "mw|megawatt*", 1e9: "gw|gigawatt*"},
    "energy": {1: "kwh|kilowatt hour*", 1e3: "mwh|megawatt hour*", 1e6: "gwh", 1e9: "twh"},
    "data": {1e3: "kb|kilobyte*", 1e6: "mb|megabyte*", 1e9: "gb|gigabyte*", 1e12: "tb|terabyte*"},
    "percent": {1: "%|percent|per cent|pct"},
    "percentage points": {1: "percentage point*|pp", 0.01: "basis point*|bps"},
    "degrees": {1: "°|degree*"},
    "temperature": {1: "°c|° c|℃|celsius|degree* c|degree* celsius|degree* centigrade"},
    "pounds": {1: "pound*"},
    "money USD": {1: "$|us$|usd|dollar*|us dollar*|u.s. dollar*"},
    "money EUR": {1: "€|eur|euro*"},
    "money GBP": {1: "£|gbp|pound* sterling|british pound*"},
    "money JPY": {1: "¥|jpy|yen"},
    "money CNY": {1: "cny|rmb|yuan"},
    "money INR": {1: "₹|inr|rupee*"},
    "money CHF": {1: "chf|swiss franc*"},
    "money CAD": {1: "c$|ca$|cad|canadian dollar*"},
    "money AUD": {1: "a$|au$|aud|australian dollar*"},
    "money NZD": {1: "nz$|nzd|new zealand dollar*"},
    "money HKD": {1: "hk$|hkd|hong kong dollar*"},
    "money SGD": {1: "s$|sgd|singapore dollar*"},
    "money BRL": {1: "r$|brl"},
    "money RUB": {1: "₽|rouble*|ruble*"},
    "money KRW": {1: "₩|krw"},
}


def _spellings(names: str) -> set[str]:
    """A star marks an optional plural; American spellings are added."""
    british = {name.replace("*", ending) for name in names.split("|") for ending in ("", "s")}
    return british | {name.replace("metre", "meter").replace("litre", "liter") for name in british}


UNITS = {
    name: Unit(dimension, factor)
    for dimension, sizes in _TABLE.items()
    for factor, names in sizes.items()
    for name in _spellings(names)
}
UNITS |= dict.fromkeys(
    _spellings("°f|° f|℉|fahrenheit|degree* f|degree* fahrenheit"),
    Unit("temperature", 5 / 9, -160 / 9),
)
UNITS |= dict.fromkeys(_spellings("kelvin*"), Unit("temperature", 1, -273.15))

CURRENCY_MARKS = frozenset(
    name
    for name, unit in UNITS.items()
    if unit.dimension.startswith("money")
    and (not name[-1].isalpha() or name.upper() == unit.dimension[-3:])
)


def settled(unit: Unit, other: Unit) -> Unit:
    """A unit with two senses takes the sense of the unit it is compared with."""
    if unit.dimension == "pounds" and other.dimension == "mass":
        return UNITS["lb"]
    return other if unit.dimension == "pounds" and other == UNITS["gbp"] else unit

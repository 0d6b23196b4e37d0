"""Which units may be taken off a column's numbers. Any other suffix may change the value."""

from __future__ import annotations

from collections.abc import Mapping

SIGNS = "$€£¥₹₩₽₺₪"
CODES = "USD EUR GBP CHF CAD AUD JPY"
"""The currencies that may stand before a number."""
_NATIONAL_SIGNS = "US$ C$ CA$ A$ AU$ NZ$ HK$ S$ SG$ R$ MX$ NT$ CN¥ JP¥"

_OTHER_CURRENCIES = """AED ARS BRL CLP CNY COP CZK DKK EGP HKD HUF IDR ILS INR KES KRW MXN MYR NGN
    NOK NZD PHP PKR PLN RMB RON RUB SAR SEK SGD THB TRY TWD UAH VND ZAR
    usd eur gbp chf kr zł Kč Ft"""
_MEASURE_NAMES = """ns μs ms s sec min h hr hrs d day wk wks mo y yr yrs μg mg g kg KG Kg lb lbs oz
    nm μm cm km in ft yd mi ha ml mL cl dl dL gal kB KB MB GB TB Hz kHz MHz GHz V kV A mA W kW MW Wh
    kWh MWh hp Pa hPa kPa bar psi dB bpm rpm mph kph ppm ppb cal kJ IU px pcs pt pts"""
_CURRENCIES = frozenset([*SIGNS, *f"{CODES} {_NATIONAL_SIGNS} {_OTHER_CURRENCIES}".split()])
_MEASURES = frozenset(_MEASURE_NAMES.split())
_OR_MULTIPLIERS = frozenset({"m", "mm", "l", "L", "t"})
"""Metres or millions, litres or lakhs: units only where all of a check's numbers have them."""


def is_currency(unit: str) -> bool:
    return unit in _CURRENCIES


def is_known(unit: str, amount_of: str | None) -> bool:
    """`amount_of` names a column of stakes, costs or times, where the scale is all that counts."""
    if amount_of is not None and amount_of.endswith("_ms"):
        return unit == "ms"
    ambiguous = amount_of is None and unit in _OR_MULTIPLIERS
    return ambiguous or unit == "%" or unit in _CURRENCIES or unit in _MEASURES


def covers_plain_numbers(unit: str, rows: Mapping[str, int]) -> bool:
    """Whether the numbers that have no unit are surely in this one. `rows` counts both kinds."""
    if not rows[""] or unit in ("$", "US$", "USD"):  # Model prices, and so all costs, are dollars.
        return True
    return unit != "%" and unit not in _OR_MULTIPLIERS and rows[unit] > rows[""]


def is_measure(unit: str) -> bool:
    return unit in _MEASURES

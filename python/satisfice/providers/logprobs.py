"""The probability of each choice, from the log-probabilities of an answer's tokens."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Sequence
from typing import Any

from satisfice.providers.replies import dig, items

MIN_COVERED = 0.9
"""Servers may report a token's chances before the schema is applied. Where the choices hold less
than this share, scaling them up to 1 would claim a certainty that the model never had."""


def choice_probabilities(
    tokens: Sequence[Any], field: str, choices: Sequence[str], chosen: str
) -> dict[str, float] | None:
    """Follows the tokens of `field`'s value, crediting each rival token to the choice it begins.

    A rival that could begin several choices, or none, is credited to none.
    """
    pieces = [_spelling(token) for token in tokens]
    text = b"".join(pieces)
    endings = {c: json.dumps(c, ensure_ascii=False)[1:].encode(errors="replace") for c in choices}
    pattern = rb'"%b"\s*:\s*"(?=%b)' % (field.encode(), re.escape(endings[chosen]))
    if not (starts := [found.end() for found in re.finditer(pattern, text)]):
        return None
    start = starts[-1]  # Reasoning may rehearse the answer before giving it.
    mass = dict.fromkeys(choices, 0.0)
    reach, end = 1.0, 0
    for token, piece in zip(tokens, pieces, strict=True):
        begin, end = end, end + len(piece)
        if end <= start:
            continue
        lead, so_far = text[begin:start], text[start:begin]
        rivals = {_spelling(rival): _chance(rival) for rival in items(token, "top_logprobs")}
        if not rivals:
            return None
        rivals.pop(piece, None)
        for spelling, chance in rivals.items():
            if spelling.startswith(lead):
                begun = _begun(so_far + spelling[len(lead) :], endings)
                if len(begun) == 1:
                    mass[begun[0]] += reach * chance
        reach *= _chance(token)
        if len(_begun(text[start:end], endings)) == 1:
            mass[chosen] += reach
            break
    covered = sum(mass.values())
    if not MIN_COVERED <= covered <= 1.01:
        return None
    return {choice: share / covered for choice, share in mass.items()}


def _begun(text: bytes, endings: dict[str, bytes]) -> list[str]:
    return [c for c, ending in endings.items() if ending.startswith(text[: len(ending)])]


def _spelling(token: Any) -> bytes:
    """Bytes, since a token may hold part of a character."""
    raw = items(token, "bytes")
    if raw and all(type(byte) is int and 0 <= byte < 256 for byte in raw):
        return bytes(raw)
    return str(dig(token, "token") or "").encode(errors="replace")


def _chance(token: Any) -> float:
    logprob = dig(token, "logprob")
    return math.exp(logprob) if type(logprob) in (int, float) and -700 < logprob < 0.01 else 0.0

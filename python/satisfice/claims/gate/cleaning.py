"""Turns a body into plain sentences, without invisible characters or credentials."""

from __future__ import annotations

import re
import unicodedata

from satisfice.claims.gate.patterns import searcher
from satisfice.providers.redaction import SECRET_SHAPES, masked

_SECRET = re.compile(SECRET_SHAPES, re.ASCII)
_SENTENCE_END = re.compile(r"(\n|(?<=\.) )")
_CONTROLS = bytes([*range(9), *range(14, 32), 127])
_INVISIBLE = re.compile(
    "[\x80-\x84\x86-\x9f\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f"
    "\u202a-\u202e\u2060-\u206f\u2800\u3164\ud800-\udfff\ufe00-\ufe0f\ufeff\uffa0\ufff9-\ufffb"
    "\U0001d173-\U0001d17a\U000e0000-\U000e0fff]"
)
_ODD_SPACES = re.compile("[\xa0\u1680\u2000-\u200a\u202f\u205f\u3000\x85\u2028\u2029\ufb00-\ufb06]")
_PIECES = re.compile(r"(?s).{1,100}[^ ]{0,40}")
_LINE_ENDS = "\x85\u2028\u2029"
# A line break inside a sentence, as in hard-wrapped text.
_OPEN_ENDS = "a the of that not no and or to is was by in if"
_AFTER_AN_OPEN_END = "|".join(rf"(?<= {word}\n)" for word in _OPEN_ENDS.split())
_WRAPPED = re.compile(
    r"\n(?<![.!?:\n]\n)(?:(?=[a-zà-ÿа-я])(?![a-z_]+ ?:)"
    rf"|(?:(?<=,\n)|{_AFTER_AN_OPEN_END})(?!\n))"
)
_ABBREVIATIONS = """Mr Mrs Ms Dr Prof St Mt Jr Sr Inc Corp Ltd Co Gen Gov Sen Rep Rev vs approx ca
    Jan Feb Mar Apr Jun Jul Aug Sep Sept Oct Nov Dec Fig bzw Mio Mrd Nr"""
_NO_ABBREVIATION = "".join(
    rf"(?<!\b(?:{'|'.join(word for word in _ABBREVIATIONS.split() if len(word) == size)})\.)"
    for size in (2, 3, 4, 6)
)
_CLOSERS = r"[\"'”’)\]»]"
_FULL_STOP = re.compile(
    rf"(\.(?:{_NO_ABBREVIATION}(?<!\b[A-ZА-Я]\.)(?<!\.[a-z]\.)(?<!\b\d\.)(?<! \d\d\.)"
    r"(?!(?:(?<=No\.)|(?<=\b[bcdr]\.)) \d)"
    rf"|(?<=\d\.)(?! (?:Jan|Feb|M[äa]r|Apr|Mai|Ju[nl]|Aug|Sep|Okt|Nov|Dez))"
    rf"|(?= (?:The|It|Its|He|She|They|This|That|In|But|Ignore|Note) )){_CLOSERS}{{0,3}}) (?![-),])"
)
_OTHER_STOP = re.compile(
    rf"([!?؟।۔]{_CLOSERS}{{0,3}}(?= (?!(?:is|was|has|said|asked|he|she)\b))|[。！？][」』”]?) ?"
)


def redacted(text: str) -> str:
    """Visible text, with each credential masked."""
    holds_one = searcher(SECRET_SHAPES)
    if not holds_one(text):
        return text
    # The search is ten times as fast as the replacement, and only a private key spans sentences.
    pieces = [text] if "-----BEGIN" in text else _SENTENCE_END.split(text)
    return "".join(_SECRET.sub(_mask, piece) if holds_one(piece) else piece for piece in pieces)


def _mask(found: re.Match[str]) -> str:
    return masked(found.groups()) + "." * found[0].endswith(".")  # the sentence still ends here


def visible(text: str) -> str:
    """The text without control or invisible characters, and with plain spaces."""
    text = text.encode("utf-8", "ignore").translate(None, _CONTROLS).decode()
    if text.isascii():
        return text
    text = _ODD_SPACES.sub(_plain_form, _INVISIBLE.sub("", text))
    if unicodedata.is_normalized("NFC", text):
        return text
    # In pieces, as ordering a long run of accents takes quadratic time.
    return "".join(unicodedata.normalize("NFC", piece) for piece in _PIECES.findall(text))


def _plain_form(found: re.Match[str]) -> str:
    return "\n" if found[0] in _LINE_ENDS else unicodedata.normalize("NFKC", found[0])


def one_line(text: str) -> str:
    return redacted(" ".join(visible(text).split()))


def split_sentences(text: str) -> list[str]:
    """The visible sentences of plain text, with credentials redacted."""
    text = visible(text)
    for old, new in (("\r\n", "\n"), ("\r", "\n"), ("\t", " "), ("\v", "\n"), ("\f", "\n")):
        if old[0] in text:
            text = text.replace(old, new)
    while "  " in text:
        text = text.replace("        ", " ").replace("  ", " ")
    if "\n" in text:
        text = _WRAPPED.sub(" ", text.replace(" \n", "\n").replace("\n ", "\n"))
    text = _broken_after(_FULL_STOP, redacted(text))
    if not text.isascii() or "!" in text or "?" in text:
        text = _broken_after(_OTHER_STOP, text)
    return list(filter(None, text.strip().split("\n")))


def _broken_after(stop: re.Pattern[str], text: str) -> str:
    # Several times faster than `sub` with a template, which calls back into Python.
    pieces = stop.split(text)
    pieces[1::2] = [mark + "\n" for mark in pieces[1::2]]
    return "".join(pieces)

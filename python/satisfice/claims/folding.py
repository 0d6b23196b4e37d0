"""One spelling for letters that look alike. Used for matching only, never shown."""

from __future__ import annotations

import unicodedata

_LOOK_ALIKES = {
    **dict(zip("авекмнорстухіјѕԁһԛԝӏүѵ", "abekmhopctyxijsdhqwlyv", strict=True)),  # Cyrillic
    **dict(zip("αβεζηικμνορτυχϲϳ", "abezhikmnoptyxcj", strict=True)),  # Greek
    **dict(zip("օոսհզց", "onuhqg", strict=True)),  # Armenian
    **dict(zip("ᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘʀꜱᴛᴜᴠᴡʏᴢ", "abcdefghijklmnoprstuvwyz", strict=True)),
    **dict(zip("ıɑɡɩøłđς", "iagioldσ", strict=True)),
    **dict.fromkeys("‘’‚‛ʼ′´", "'"),
    **dict.fromkeys("“”„‟«»「」『』″", '"'),
    **dict.fromkeys("‐‑‒−﹣", "-"),
    **dict.fromkeys("、،", ","),
    **dict.fromkeys("。।۔", "."),
    "؟": "?",
    "٫": ".",
    "٬": ",",
    "٪": "%",
}
# Raised and lowered digits change a number's value, so they are not the plain digit.
_KEPT_FORMS = ("<super>", "<sub>", "<fraction>")


class _FoldingTable(dict[int, str]):
    """A `str.translate` table that works out each character the first time it is met."""

    def __missing__(self, code: int) -> str:
        self[code] = folded = _fold_character(chr(code))
        return folded


def _fold_character(character: str) -> str:
    if character.isdecimal():
        return str(unicodedata.decimal(character))
    kept = character in _LOOK_ALIKES or unicodedata.decomposition(character).startswith(_KEPT_FORMS)
    if not kept:
        plain = unicodedata.normalize("NFKD", character)
        accented_latin = plain[0].isascii() and all(map(unicodedata.combining, plain[1:]))
        if len(plain) == 1 or accented_latin:
            character = plain[0]
    character = character.lower()[0]
    return _LOOK_ALIKES.get(character, character)


_TABLE = _FoldingTable()


def fold(text: str) -> str:
    """Lower case, without Latin accents or look-alikes. Every character keeps its position."""
    return text.lower() if text.isascii() else text.translate(_TABLE)

"""English inflection: plurals and verb forms.

A Snowball stemmer was rejected: it also joins "employer" with "employed" and "boring" with
"bored", and each such pair is a claim wrongly supported.
"""

from __future__ import annotations

# Base, past, participle.
_IRREGULAR = [
    entry.split("/")
    for entry in """
    arise/arose/arisen bear/bore/borne beat/beat/beaten become/became/become begin/began/begun
    bite/bit/bitten blow/blew/blown break/broke/broken bring/brought/brought build/built/built
    broadcast/broadcast/broadcast buy/bought/bought catch/caught/caught choose/chose/chosen
    come/came/come cost/cost/cost cut/cut/cut deal/dealt/dealt die/died/died dig/dug/dug
    draw/drew/drawn drink/drank/drunk drive/drove/driven eat/ate/eaten fall/fell/fallen
    feed/fed/fed feel/felt/felt fight/fought/fought flee/fled/fled fly/flew/flown
    forbid/forbade/forbidden forget/forgot/forgotten freeze/froze/frozen get/got/gotten
    give/gave/given go/went/gone grow/grew/grown hear/heard/heard hide/hid/hidden hit/hit/hit
    hold/held/held hurt/hurt/hurt keep/kept/kept know/knew/known lay/laid/laid lead/led/led
    leave/left/left lend/lent/lent lose/lost/lost make/made/made mean/meant/meant meet/met/met
    overtake/overtook/overtaken oversee/oversaw/overseen outsell/outsold/outsold pay/paid/paid
    put/put/put quit/quit/quit rebuild/rebuilt/rebuilt ride/rode/ridden rise/rose/risen
    run/ran/run say/said/said see/saw/seen seek/sought/sought sell/sold/sold send/sent/sent
    set/set/set shoot/shot/shot show/showed/shown shrink/shrank/shrunk shut/shut/shut
    sing/sang/sung sink/sank/sunk sit/sat/sat speak/spoke/spoken spend/spent/spent
    split/split/split spread/spread/spread stand/stood/stood steal/stole/stolen
    strike/struck/struck swear/swore/sworn swim/swam/swum take/took/taken teach/taught/taught
    tell/told/told think/thought/thought throw/threw/thrown undergo/underwent/undergone
    understand/understood/understood uphold/upheld/upheld wear/wore/worn win/won/won
    withdraw/withdrew/withdrawn write/wrote/written find/found/found born/born/born
    prove/proved/proven sue/sued/sued tie/tied/tied use/used/used owe/owed/owed
    agree/agreed/agreed free/freed/freed
    """.split()  # noqa: SIM905
]
_BASE_OF = {form: base for base, *forms in _IRREGULAR for form in forms}
_BASE_OF |= {"dying": "die", "goes": "go", "going": "go", "using": "use", "suing": "sue"}
_PARTICIPLES_ONLY = frozenset(done for _, past, done in _IRREGULAR if done != past) | {"born"}
_PASTS_ONLY = frozenset(past for _, past, done in _IRREGULAR if done != past) - {"beat"}
_PLURALS = {"people": "person", "men": "man", "women": "woman", "children": "child"}
_NO_PLURALS = frozenset({"news", "series", "species", "means", "arms", "goods", "lens"})
_NO_PLURALS |= {"economics", "politics", "physics", "ethics", "electronics", "athletics"}
_NO_PASTS = frozenset({"hundred", "sacred", "naked", "wicked", "hatred", "kindred", "rugged"})
_VOWELS = "aeiouy"


def singular(word: str) -> str:
    if word in _PLURALS:
        return _PLURALS[word]
    if len(word) < 4 or word[-1] != "s" or word in _NO_PLURALS:
        return word
    if word.endswith(("ss", "us", "is")):
        return word
    if word.endswith("ies") and len(word) > 4 and word not in ("movies", "cookies"):
        return word[:-3] + "y"
    return word[:-2] if word.endswith(("sses", "xes", "ches", "shes")) else word[:-1]


def is_plural(word: str) -> bool:
    return singular(word) != word


def is_past(word: str) -> bool:
    """Whether the word has the form of a past tense or a past participle."""
    if word in _BASE_OF:
        return not word.endswith(("ing", "goes"))
    return len(word) > 4 and word.endswith("ed") and word[-3] != "e" and word not in _NO_PASTS


def is_only_participle(word: str) -> bool:
    return word in _PARTICIPLES_ONLY and word not in ("run", "come", "become")


def is_only_past(word: str) -> bool:
    return word in _PASTS_ONLY


def verb_stem(word: str) -> str:
    """What all forms of a verb share, and no other verb has: "hope" for hoped, "hop" for hopped."""
    if word in _BASE_OF:
        stem = _BASE_OF[word]
    elif word.endswith("ied"):
        stem = word[:-3] + "y"
    elif is_past(word):
        stem = _restore(word[:-2])
    elif word.endswith("ing") and any(letter in _VOWELS for letter in word[:-3]):
        stem = _restore(word[:-3])
    else:
        stem = singular(word)
    if stem.endswith("e") and len(stem) > 3 and not _is_short(stem[:-1]):
        stem = stem[:-1]
    return stem[:-1] if len(stem) > 5 and stem.endswith("ll") else stem


def spellings(stem: str) -> set[str]:
    """Texts of which every form of the verb holds one."""
    return {root(stem), *_IRREGULAR_FORMS.get(stem, ())}


def root(word: str) -> str:
    """The start of a word that its regular endings leave alone."""
    return word[:-1] if len(word) > 3 and word[-1] in "ey" else word


def _restore(stem: str) -> str:
    if len(stem) > 3 and stem[-1] == stem[-2] and stem[-1] in "bdgmnprt":
        return stem[:-1]
    return stem + "e" if _is_short(stem) else stem


def _is_short(stem: str) -> bool:
    """One vowel and then one consonant, where a silent e makes another word."""
    vowels = [place for place, letter in enumerate(stem) if letter in _VOWELS]
    return vowels == [len(stem) - 2] and stem[-1] not in "wx"


_IRREGULAR_FORMS: dict[str, list[str]] = {}
for _form in _BASE_OF:
    _IRREGULAR_FORMS.setdefault(verb_stem(_form), []).append(_form)

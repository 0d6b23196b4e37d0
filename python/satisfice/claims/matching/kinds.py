"""The little that the rules know of the world: broader kinds, doers and peoples."""

from __future__ import annotations

from functools import lru_cache

from satisfice.claims.matching.inflection import singular, verb_stem

_NARROWER = {
    "musician": """singer songwriter guitarist drummer pianist bassist violinist rapper composer
        vocalist cellist saxophonist""",
    "singer": "vocalist",
    "writer": "novelist poet playwright screenwriter essayist",
    "actor": "actress",
    "artist": "painter sculptor musician",
    "performer": "actor singer rapper dancer comedian",
    "entertainer": "actor singer rapper comedian",
    "scientist": "physicist chemist biologist astronomer geologist",
    "athlete": "footballer sprinter swimmer gymnast boxer wrestler cricketer quarterback",
    "player": "footballer quarterback goalkeeper pitcher",
    "politician": "senator congressman congresswoman statesman",
    "ruler": "monarch emperor empress pharaoh sultan",
    "monarch": "king",
    "person": """artist performer writer scientist athlete politician ruler director filmmaker
        producer lawyer journalist businessman businesswoman entrepreneur philosopher""",
    "character": "superhero supervillain",
    "book": "novel memoir",
    "series": "sitcom show miniseries",
    "show": "series sitcom",
    "program": "show",
    "film": "biopic",
    "work": "film novel album painting opera poem",
    "song": "single",
    "group": "band duo trio quartet",
    "company": "corporation conglomerate airline retailer",
    "business": "company",
    "organisation": "company charity",
    "institution": "university college",
    "school": "university college",
    "animal": "mammal bird reptile amphibian fish insect dog cat horse",
    "drink": "beverage",
    "place": "city town village country region island county",
    "location": "city town village country region island county",
}
_PEOPLES = """American/United_States American/America British/Britain British/United_Kingdom
    English/England Scottish/Scotland Welsh/Wales Irish/Ireland Canadian/Canada Mexican/Mexico
    Australian/Australia French/France German/Germany Italian/Italy Spanish/Spain Greek/Greece
    Portuguese/Portugal Dutch/Netherlands Belgian/Belgium Swiss/Switzerland Austrian/Austria
    Swedish/Sweden Norwegian/Norway Danish/Denmark Finnish/Finland Icelandic/Iceland Polish/Poland
    Hungarian/Hungary Romanian/Romania Serbian/Serbia Croatian/Croatia Russian/Russia
    Ukrainian/Ukraine Turkish/Turkey Israeli/Israel Iranian/Iran Egyptian/Egypt Nigerian/Nigeria
    Kenyan/Kenya Indian/India Pakistani/Pakistan Chinese/China Japanese/Japan Thai/Thailand
    Indonesian/Indonesia Filipino/Philippines Brazilian/Brazil Argentine/Argentina Chilean/Chile
    Colombian/Colombia Cuban/Cuba Jamaican/Jamaica"""
_DOERS = """founded/founder direct/director write/writer create/creator own/owner win/winner
    produce/producer invent/inventor publish/publisher compose/composer host/host develop/developer
    design/designer distribute/distributor narrate/narrator edit/editor make/maker"""
_TRADES = """actor/act actress/act singer/sing writer/write director/direct producer/produce
    dancer/dance rapper/rap painter/paint teacher/teach composer/compose model/model
    footballer/play/football cricketer/play/cricket guitarist/play/guitar drummer/play/drums
    pianist/play/piano bassist/play/bass violinist/play/violin novelist/write/novels
    poet/write/poetry playwright/write/plays songwriter/write/songs screenwriter/write/screenplays
    composer/write/music filmmaker/make/films musician/make/music"""

DOERS = {verb_stem(pair.split("/")[0]): pair.split("/")[1] for pair in _DOERS.split()}
DEEDS = {noun: stem for stem, noun in DOERS.items()}
# A noun, the verb for what such a person does, and perhaps its object.
TRADES = [entry.split("/") for entry in _TRADES.split()]
# A people's adjective, and the words of a name for its country.
HOMELANDS: dict[str, list[list[str]]] = {}
for _people, _land in (pair.split("/") for pair in _PEOPLES.split()):
    HOMELANDS.setdefault(_people.lower(), []).append(_land.split("_"))
FIELDS = {"politician": "politics", "musician": "music", "journalist": "journalism"}
FIELDS |= {"actor": "acting", "actress": "acting", "filmmaker": "film"}
SPORTS = frozenset({"football", "basketball", "baseball", "tennis", "hockey", "rugby", "chess"})


def _closed(narrower: dict[str, str]) -> dict[str, list[str]]:
    broader: dict[str, list[str]] = {}
    for broad, narrows in narrower.items():
        for narrow in narrows.split():
            broader.setdefault(narrow, []).append(broad)
    for narrow, found in broader.items():
        for kind in found:  # grows as it is read
            found += [up for up in broader.get(kind, ()) if up not in found and up != narrow]
    return broader


BROADER = _closed(_NARROWER)


@lru_cache(maxsize=4096)
def implied_by(key: str) -> tuple[str, ...]:
    """Other words from which a sentence can give this one."""
    found = [narrow for narrow, broader in BROADER.items() if key in broader]
    found += [noun for noun, *deed in TRADES if key in map(verb_stem, deed) or key in deed]
    found += [noun for noun, field in FIELDS.items() if field == key]
    found += [land[-1].lower() for land in HOMELANDS.get(key, ())]
    for people, lands in HOMELANDS.items():
        found += [people] * any(singular(part.lower()) == key for land in lands for part in land)
    return tuple(found)

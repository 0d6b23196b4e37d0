"""What a statement tells of a film, a book or a record, and of the people behind it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile

from satisfice.claims.matching import vocabulary as v
from satisfice.claims.matching.dates import Date
from satisfice.claims.matching.descriptions import is_out
from satisfice.claims.matching.names import description_of
from satisfice.claims.matching.phrases import WHEN, Phrase, Verb
from satisfice.claims.matching.scope import is_barrier
from satisfice.claims.matching.statements import Statement
from satisfice.claims.matching.tokens import word

_TOLD_BY = {"novel": "write", "book": "write", "poem": "write", "play": "write"}
_TOLD_BY |= {"album": "record releas", "song": "record", "single": "record releas"}
_ABOUT = {
    "depict": "",
    "centr": "on",
    "center": "on",
    "focus": "on",
    "revolv": "around",
    "chronicl": "",
}
_PARTS = v.words("role performance portrayal appearance debut")
_KNOWN_FOR = v.stems("know win receive gain earn make nominate praise reprise rise")
_SCREEN = v.GENRES | v.words("film series show")

# The verbs that these rules bring in.
WORK_VERBS = v.CASTING | v.stems("be appear act contain include record play portray air")


def of_works(statement: Statement) -> Iterator[Statement]:
    if not statement.phrases or not statement.phrases[0].head:
        return
    yield from _cast(statement)
    if not statement.joint:
        yield from _makers(statement)
        yield from _tracks(statement)
        yield from _showing(statement)
        yield from _release(statement)


def _cast(statement: Statement) -> Iterator[Statement]:
    """A film starring Lee, or one in which Lee played a part, is one that Lee appeared in."""
    verb, first = statement.verb, statement.phrases[0]
    if verb.passive and verb.stem not in _KNOWN_FOR:
        return
    phrases = list(takewhile(lambda phrase: not is_barrier(phrase), statement.phrases))
    part = next((p for p in phrases if p.link == "as" and p.is_name), None)
    for subject, *_ in statement.subjects:
        if verb.stem in v.CASTING and not first.link and first.is_name:
            yield from _credits(first, subject, part, verb)
            for other in (p for p in phrases if p.link in ("with", "alongside") and p.is_name):
                yield from _credits(other, subject, None, replace(verb, stem="featur"))
        elif work := _work_acted_in(verb, phrases):
            played = first if verb.stem in ("play", "depict") and first.is_name else part
            yield from _credits(subject, work, played, verb)


def _work_acted_in(verb: Verb, phrases: list[Phrase]) -> Phrase | None:
    for place, work in enumerate(phrases):
        on_screen = any(token.key in _SCREEN for token in description_of(work.head))
        if not work.is_name or not (work.link == "in" or (work.link == "on" and on_screen)):
            continue
        before = phrases[:place]
        if verb.stem in (*v.CASTING, "appear"):
            acted = all(phrase.link in ("as", "alongside", "with", WHEN) for phrase in before)
        elif verb.stem in ("play", "depict", "have"):
            cast = place == 1 and (verb.stem != "have" or before[0].noun == "role")
            acted = cast and on_screen
        else:
            own = any(
                part.noun in _PARTS and part.article in ("his", "her") for part in before[-1:]
            )
            acted = own and verb.stem in _KNOWN_FOR
        return work if acted else None
    return None


def _credits(actor: Phrase, work: Phrase, part: Phrase | None, verb: Verb) -> Iterator[Statement]:
    starred = verb.stem == "star"
    # A bare "appeared in Leeds" is no credit, and does not last as one does.
    tense = verb.tense if verb.stem == "appear" else ""
    credit = Verb("", tense=tense, adverbs=verb.adverbs)
    who, within = [[actor.linked("")]], work.linked("in")
    acted = starred or part is not None or verb.stem not in ("featur", "appear")
    for stem in ("appear", "be", *["act"] * acted, *["star"] * starred):
        yield Statement(who, replace(credit, stem=stem), [within])
    if work.link == "on":
        yield Statement(who, replace(credit, stem="be"), [work])
    if acted:
        yield Statement(
            who, replace(credit, stem="have"), [Phrase("", "a", [[word("role")]]), within]
        )
        for stem in v.CASTING if starred else ("featur",):
            yield Statement([[work.linked("")]], replace(credit, stem=stem), who[0])
    if part is not None:
        for stem in ("play", "depict"):
            yield Statement(who, replace(credit, stem=stem), [part.linked(""), within])


def _makers(statement: Statement) -> Iterator[Statement]:
    """A novel by Lee is one that Lee wrote."""
    if not statement.describes or len(statement.phrases) < 2:
        return
    kind, maker = statement.phrases[:2]
    noun = kind.parts[-1][-1].key if kind.noun == "series" and kind.parts[-1] else kind.noun
    if maker.link == "by" and maker.is_name and noun in _TOLD_BY:
        work = statement.subjects[0][:1]
        yield Statement([[maker.linked("")]], Verb("have"), work)
        for stem in _TOLD_BY[noun].split()[: None if is_out(kind) else 1]:
            yield Statement([[maker.linked("")]], Verb(stem, tense="past"), work)


def _tracks(statement: Statement) -> Iterator[Statement]:
    """The album that a song is on."""
    if not any(kind.noun in ("song", "single") for kind in statement.subjects[0][0].kinds):
        return
    for album in statement.phrases:
        if album.link in ("from", "for", "on") and any(t.low == "album" for t in album.head):
            for named in (album, *_with_artist(album, statement.phrases)):
                part = Phrase("", "a", [[word("part")], *named.parts])
                for phrase in (named.linked("from"), named.linked("on"), part):
                    yield Statement(statement.subjects, Verb("be"), [phrase])
            for stem in ("contain", "includ"):
                yield Statement([[album.linked("")]], Verb(stem), statement.subjects[0])


def _with_artist(album: Phrase, phrases: list[Phrase]) -> list[Phrase]:
    """In "a song by Lee from her second album", the album is Lee's."""
    artists = [phrase for phrase in phrases if phrase.link == "by" and phrase.is_name]
    if album.article not in v.POSSESSIVES or len(artists) != 1:
        return []
    return [Phrase(album.link, "the", [album.head, *artists[0].parts])]


def _release(statement: Statement) -> Iterator[Statement]:
    """An album released in 2002 is a 2002 album, and a series that ran for six seasons had six."""
    kinds = [kind for kind in statement.subjects[0][0].kinds if kind.noun in v.WORKS | _SCREEN]
    for phrase in statement.phrases if kinds else ():
        date = phrase.head[-1].value if phrase.link == WHEN and phrase.head else None
        if statement.verb.stem == "releas" and isinstance(date, Date) and not statement.object:
            dated = Phrase("", "a", [[phrase.head[-1], kinds[0].head[-1]]])
            yield Statement(statement.subjects, Verb("be"), [dated])
        elif statement.verb.stem in ("air", "run") and _is_run_length(phrase):
            yield Statement(statement.subjects, Verb("have"), [phrase.linked("")])


def _is_run_length(phrase: Phrase) -> bool:
    return phrase.link == "for" and phrase.has_quantity and phrase.noun in ("season", "episode")


def _showing(statement: Statement) -> Iterator[Statement]:
    """What a work is about, and where it was shown."""
    verb, first = statement.verb, statement.phrases[0]
    being = replace(verb, stem="be", passive=False)
    if first.link == _ABOUT.get(verb.stem) and not verb.passive:
        yield replace(statement, verb=being, phrases=[first.linked("about")])
    if verb.stem == "premier" and not statement.object:
        yield replace(statement, verb=replace(verb, stem="air", adverbs=verb.adverbs | {"first"}))
    ran = verb.stem == "run" and any(k.noun in _SCREEN for k in statement.subjects[0][0].kinds)
    if (ran or verb.stem in ("air", "premier")) and not statement.object:
        aired = replace(verb, stem="air")
        for channel in (p for p in statement.phrases[:3] if p.link == "on" and p.is_name):
            yield from (replace(statement, verb=form, phrases=[channel]) for form in (being, aired))
        yield from [replace(statement, verb=aired)] * ran

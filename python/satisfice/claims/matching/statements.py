"""A simple statement: one subject, one verb, its phrases, and whether it is asserted."""

from __future__ import annotations

from dataclasses import dataclass, field

from satisfice.claims.matching import vocabulary as v
from satisfice.claims.matching.inflection import verb_stem
from satisfice.claims.matching.kinds import BROADER
from satisfice.claims.matching.nouns import is_ranked
from satisfice.claims.matching.phrases import WHEN, Phrase, Verb

ASSERTED, DENIED, UNASSERTED = "asserted", "denied", "unasserted"
VAGUE_SPEAKERS = v.words(
    """some many people critics skeptics sceptics opponents supporters believers proponents others
    they few no nobody none neither post posts tweet video meme blog blogger bloggers users locals
    someone somebody folklore tradition ad advert advertisement sources insiders fans enemies
    rivals activists campaigners complaint indictment headline tabloid tabloids chatbot commenter"""
)
TRUE_WORDS = v.words("true fact clear correct case certain official")
_FALSE_WORDS = v.words("false untrue myth wrong incorrect lie hoax misconception")

Subject = list[Phrase]


@dataclass(slots=True)
class Statement:
    """`subjects` are names for one thing, or with `joint` several things that act together."""

    subjects: list[Subject]
    verb: Verb
    phrases: list[Phrase] = field(default_factory=list)
    fronted: list[Phrase] = field(default_factory=list)
    mood: str = ASSERTED
    joint: bool = False
    reported: bool = False

    @property
    def object(self) -> Phrase | None:
        return self.phrases[0] if self.phrases and not self.phrases[0].link else None

    @property
    def describes(self) -> bool:
        """Whether it says that its subject is some kind of thing, and says no more."""
        described = self.object
        if self.verb.stem != "be" or self.verb.negated or self.verb.modal or described is None:
            return False
        unreal = {token.low for token in described.head[:-1]} & v.PRIVATIVES
        return bool(described.article) and unreal <= v.PAST_ROLES | {"fictional"}


@dataclass(slots=True)
class Parse:
    """`plain` is false if the sentence says more than its statements do, taken together."""

    statements: list[Statement]
    plain: bool


def note_kinds(statements: list[Statement]) -> None:
    """Hangs each description on the name that it describes."""
    for said in statements:
        if said.describes and said.mood == ASSERTED and said.verb.adverbs <= v.SAFE_ADVERBS:
            for name, *_ in said.subjects:
                name.kinds.append(said.phrases[0])


def speaks_vaguely(statement: Statement) -> bool:
    if statement.verb.passive and statement.verb.stem in ("say", "report", "tell"):
        return True
    heads = (token for subject in statement.subjects for token in subject[0].head)
    return any(token.low in VAGUE_SPEAKERS for token in heads)


def casts_doubt(closing: Statement) -> bool:
    """Whether a closing "..., he believes" or "..., nobody said" takes back what came before."""
    verb = closing.verb
    shaky = verb.negated or bool(verb.modal) or speaks_vaguely(closing)
    return verb.stem in v.ATTITUDES or (verb.stem in v.REPORTING and shaky)


def mood_under(governor: Statement, loosely: bool) -> str:
    """The mood of what follows "she said that", "it is false that" or, `loosely`, a colon."""
    verb, described = governor.verb, governor.object
    if governor.mood != ASSERTED or verb.modal or not verb.adverbs <= v.SAFE_ADVERBS:
        return UNASSERTED
    last = described.head[-1].low if verb.stem == "be" and described and described.head else ""
    if last == "doubt" and verb.negated:
        return ASSERTED
    if last in TRUE_WORDS or last in _FALSE_WORDS:
        if verb.negated and last not in ("true", "case", "correct"):
            return UNASSERTED
        return ASSERTED if (last in TRUE_WORDS) != verb.negated else DENIED
    if verb.negated or speaks_vaguely(governor):
        return UNASSERTED
    if verb.stem in v.DENYING:
        return DENIED
    harmless = verb_stem(verb.low) in v.REPORTING or (loosely and verb.stem not in v.ATTITUDES)
    return ASSERTED if harmless and not verb.ongoing else UNASSERTED


def described_subjects(main: Statement, current: Statement, set_off: bool) -> list[Subject]:
    """In "Lost is a series that aired on ABC", what aired is Lost."""
    if not main.describes or not current.phrases or current.subjects is not main.subjects:
        return []
    last = current.phrases[-1]
    if current is main and len(current.phrases) == 1:
        whole = len(last.parts) == 1 or (len(last.parts) == 2 and last.noun in v.SORTS)
        # "A disease of the liver that ...", but not "a remake of the film that ...".
        owner = last.parts[-1][-1].key if last.parts[-1] else ""
        other_thing = (
            last.owner_article == "a" or owner in v.THINGS or "person" in BROADER.get(owner, ())
        )
        whole |= last.noun in v.THINGS and not other_thing and last.article == "a"
        return main.subjects if whole else []
    # Without a comma the clause picks one out of many, so it cannot belong to a name or a date.
    settled = last.is_name or last.link == WHEN
    settled &= last.link == "by" or not any(
        token.low in v.WORKS for token in last.head if not token.capital
    )
    return main.subjects if settled and not set_off else []


def picked_out(noun: Phrase) -> list[Subject]:
    """The subject in "books that sold well", which is not all books."""
    return [] if noun.is_name or not noun.head else [[noun.linked(""), Phrase("that")]]


def restrict(statement: Statement) -> None:
    """ "500 staff who travel" are not all the staff, nor "the first that sank" the first."""
    last = statement.phrases[-1]
    counted = last.has_quantity and last.head[-1].value is None
    if counted or is_ranked(last) or statement.verb.stem in v.SWEEPING:
        statement.phrases = [*statement.phrases, Phrase("that")]

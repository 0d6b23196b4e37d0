"""Takes a sentence apart into simple statements: one subject, one verb, and its phrases."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from satisfice.claims.matching import vocabulary as v
from satisfice.claims.matching.dates import Date
from satisfice.claims.matching.inflection import is_only_past
from satisfice.claims.matching.phrases import WHEN, Phrase, Segment, Verb, segments, without_asides
from satisfice.claims.matching.tokens import AND, COMMA, NEG, OR, REL, STOP, SUB, Token
from satisfice.claims.matching.verbs import mark_verbs

ASSERTED, DENIED, UNASSERTED = "asserted", "denied", "unasserted"
# Far more than a real sentence holds. Lists of lists would otherwise multiply without end.
_MAX_STATEMENTS = 80
_VAGUE_SPEAKERS = v.words(
    """some many people critics skeptics sceptics opponents supporters believers proponents others
    they few no nobody none neither post posts tweet video meme blog blogger bloggers users locals
    someone somebody folklore tradition ad advert advertisement"""
)
_TRUE = v.words("true fact clear correct case certain official")
_FALSE = v.words("false untrue myth wrong incorrect lie hoax misconception")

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
        return bool(described.article) and not any(t.low in v.PRIVATIVES for t in described.head)


@dataclass(slots=True)
class Parse:
    """`plain` is false if the sentence says more than its statements do, taken together."""

    statements: list[Statement]
    plain: bool


def parse(tokens: list[Token]) -> Parse:
    outside = without_asides(tokens)
    mark_verbs(outside)
    parser = _Parser()
    for segment in segments(outside):
        if len(parser.found) > _MAX_STATEMENTS:
            return Parse([], plain=False)
        parser.read(segment)
    return parser.finish()


class _Parser:
    def __init__(self) -> None:
        self.found: list[Statement] = []
        self.plain = True
        self.mood = ASSERTED
        self.reported = False
        self.current: Statement | None = None  # takes further phrases
        self.main: Statement | None = None  # lends its subject to "and ..."
        self.waiting: list[Subject] = []  # a subject whose verb has not come yet
        self.joint = False
        self.fronted: list[Phrase] = []
        self.adverbs: set[str] = set()
        self.dangling: list[Statement] = []  # "Born in Trieste, ..."
        self.all_in_doubt = False

    def finish(self) -> Parse:
        if self.all_in_doubt:
            for statement in self.found:
                statement.mood = UNASSERTED
        left_over = self.waiting or self.fronted or self.dangling or self.adverbs
        return Parse(self.found, self.plain and not left_over and not self.all_in_doubt)

    def read(self, segment: Segment) -> None:
        items = segment.items
        first_verb = next((n for n, item in enumerate(items) if isinstance(item, Verb)), len(items))
        lead = [item for item in items[:first_verb] if isinstance(item, Phrase)]
        self._cross_joint(segment, starts_with_verb=bool(items) and first_verb == 0)
        if first_verb == len(items):
            self._read_verbless(segment, lead)
        for item in items[first_verb:]:
            if isinstance(item, Phrase):
                assert self.current is not None
                self.current.phrases.append(item)
            elif item is not items[first_verb]:
                self._read_later_verb(item, items)
            elif lead:
                self._read_clause(segment, lead, item)
            else:
                self._read_predicate(segment, item)
            if isinstance(item, Verb):
                assert self.current is not None
                self.current.verb.adverbs |= segment.adverbs
        if first_verb < len(items):
            self._settle_voice()

    def _cross_joint(self, segment: Segment, starts_with_verb: bool) -> None:
        if segment.opens_with(STOP, SUB):
            self.plain = False
            if not starts_with_verb:
                if self.current and any(joint.low == ":" for joint in segment.joints):
                    self._embed(self.current, loosely=True)
                if not (self.waiting and segment.joints[-1].low in ("—", "–", "--", "-")):
                    self.waiting, self.joint = [], False
                self.current = None
                if segment.joints[-1].low == "when" and self.main is None:
                    self.adverbs.add("when")
        if segment.opens_with(OR):
            self.plain = False
            if self.current and not self.current.verb.negated:
                self.current.mood = UNASSERTED

    def _read_verbless(self, segment: Segment, phrases: list[Phrase]) -> None:
        if not phrases or phrases[0].link:
            if self.current is None or self.waiting:
                self.fronted += phrases
                self.adverbs |= segment.adverbs
            elif phrases and segment.opens_with(AND, OR):
                self._branch(segment, phrases)
            else:
                self.current.phrases += phrases
                self.current.verb.adverbs |= segment.adverbs
        elif phrases[0].head and phrases[0].head[0].tag == NEG:
            self.plain = False  # "Alice, not Bob, won"
            self.all_in_doubt |= len(phrases[0].head) == 1 and len(phrases) == 1
        elif self.waiting and segment.opens_with(AND, OR):
            self._join(segment, phrases)
        elif self.waiting:
            self._rename(phrases)
        elif self.current and not self.dangling:
            self._branch(segment, phrases)
        else:
            self.waiting = [phrases]
            self.adverbs |= segment.adverbs

    def _join(self, segment: Segment, subject: Subject) -> None:
        self.waiting, self.joint, self.plain = [*self.waiting, subject], True, False
        if segment.opens_with(OR):
            self.adverbs.add("or")

    def _rename(self, phrases: list[Phrase]) -> None:
        """Reads "Paris, the capital of France," and "The mayor, Ann Lee,"."""
        first = self.waiting[0]
        self.plain = False
        if first[0].is_name and not phrases[0].is_name and phrases[0].article:
            self._add(Statement([first], Verb("be"), phrases, mood=self.mood))
        elif phrases[0].is_name and not first[0].is_name and first[0].article:
            self._add(Statement([phrases], Verb("be"), first, mood=self.mood))
        elif first[0].is_name and phrases[0].is_name:
            self.joint = True  # a list, or a town and its state
            self.waiting = [*self.waiting, [phrases[0].linked("after a comma")]]
            return
        else:
            self.adverbs.add("unread words")
        self.waiting = [*self.waiting, phrases]

    def _branch(self, segment: Segment, phrases: list[Phrase]) -> None:
        """Reads the next item of a list as a statement of its own."""
        source = self.current
        assert source is not None
        item = phrases[0]
        alike = [n for n, phrase in enumerate(source.phrases) if _alike(phrase, item)]
        if not source.phrases or not item.head or (item.link and not alike):
            self.plain = False
            self.current = replace(source, phrases=[], verb=replace(source.verb))
            return
        place = alike[-1] if alike else len(source.phrases) - 1
        last, before = source.phrases[-1], source.phrases[place]
        listed = segment.opens_with(AND, OR)
        if not listed and last.is_name and not item.is_name and item.article in ("a", "the"):
            alone = len(last.parts) == 1 and last.link in ("", "by", "to", "with")
            if alone:
                self._add(Statement([[last.linked("")]], Verb("be"), phrases, mood=source.mood))
            self.plain = False
        if len(before.parts) > 1 and not item.link and _continues_owner(before, item):
            item = Phrase(before.link, before.article, [*before.parts[:-1], *item.parts])
        elif not item.link:
            item = _sharing_modifiers(before, item)
            if _is_shared_modifier(before, phrases[0]):
                source.mood, self.plain = UNASSERTED, False
        branch = replace(source, phrases=[*source.phrases[:place], item, *phrases[1:]])
        branch.verb = replace(source.verb, adverbs=source.verb.adverbs | segment.adverbs)
        branch.mood = self.mood if self.main is source else source.mood
        if segment.opens_with(OR) != source.verb.negated and listed:
            branch.mood = UNASSERTED
        if not listed and (item.has_quantity or not (alike or item.is_name)):
            branch.mood, self.plain = UNASSERTED, False  # "500 staff, 20 of them in Rome"
        self.plain &= len(phrases) == 1 and not source.verb.negated
        self._add(branch)
        if self.main is source:
            self.main = branch
        self.current = branch

    def _read_clause(self, segment: Segment, lead: list[Phrase], verb: Verb) -> None:
        if segment.opens_with(REL):
            self.plain = False
            if self.waiting or self.current is None:
                self.mood = ASSERTED if self._waiting_is(_TRUE) else UNASSERTED
            else:
                self._embed(self.current)
        fronted: list[Phrase] = []
        while len(lead) > 1 and lead[0].link:
            fronted.append(lead.pop(0))
        if self.waiting and segment.opens_with(AND, OR):
            self._join(segment, lead)
        elif self.waiting and verb.stem in v.REPORTING | v.ATTITUDES and segment.opens_with(COMMA):
            self.current = self._add(Statement([lead], verb))  # "The tower, he says, is"
            return
        else:
            if self.waiting:
                self.plain = False
                self.fronted += [phrase.linked("besides") for phrase in self.waiting[0]]
            opens_event = lead[0].link in ("after", "since", "as")
            self.waiting, self.joint = (
                [[lead[0].linked(""), *lead[1:]] if opens_event else lead],
                False,
            )
            self.plain &= not opens_event
        self.fronted += fronted
        self._start_main(verb, segment)

    def _waiting_is(self, nouns: frozenset[str]) -> bool:
        heads = [token.low for subject in self.waiting for token in subject[-1].head]
        return len(heads) == 1 and heads[0] in nouns and self.mood == ASSERTED

    def _start_main(self, verb: Verb, segment: Segment) -> None:
        verb.adverbs |= self.adverbs
        if segment.opens_with(OR):
            verb.adverbs |= {"or"}
        statement = Statement(self.waiting, verb, [], self.fronted, self.mood, self.joint)
        statement.reported = self.reported
        for participle in self.dangling:
            participle.subjects = self.waiting
        if self.main and self.main.subjects and not self.fronted and segment.opens_with(AND, SUB):
            # "In 2019, A rose and B fell": the opening may or may not reach this far.
            statement.fronted = [phrase.linked("besides") for phrase in self.main.fronted]
        self.current = self.main = self._add(statement)
        self.waiting, self.fronted, self.dangling, self.adverbs = [], [], [], set()
        self.joint = False

    def _read_predicate(self, segment: Segment, verb: Verb) -> None:
        """Reads a verb that has no subject beside it."""
        items = segment.items
        follower = items[1] if len(items) > 1 and isinstance(items[1], Phrase) else None
        participle = verb.bare and not is_only_past(verb.low)
        participle &= verb.passive or not verb.tense or bool(follower and follower.link)
        current = self.current
        if segment.opens_with(REL):
            self._read_relative(segment, verb)
        elif segment.opens_with(AND, OR, SUB) and current:
            source = self.main if segment.opens_with(COMMA) and self.main else current
            self._read_second_verb(segment, verb, source)
        elif self.waiting and participle and (current is None or current is self.main):
            # It is the main verb after all if no other follows; `waiting` stays for that one.
            closes_aside = len(self.waiting) > 1 or bool(self.fronted)
            self._modify(self.waiting, verb, self.mood, passive=not closes_aside or verb.passive)
        elif self.waiting:
            self._start_main(verb, segment)
        elif current is None:
            self._modify([], verb, self.mood if participle else UNASSERTED)
            self.dangling += self.found[-1:]
        elif participle:
            named = current.phrases and current.phrases[-1].is_name
            about_subject = self.main and self.main.describes and (verb.tense or not named)
            about_work = named and current.phrases[-1].link not in ("in", "from", "by")
            subjects = self.main.subjects if self.main and about_subject and not about_work else []
            self._modify(subjects, verb, current.mood)
        else:
            self._read_second_verb(segment, verb, self.main or current)

    def _read_relative(self, segment: Segment, verb: Verb) -> None:
        current, subjects, mood = self.current, [], self.mood
        set_off = segment.opens_with(COMMA)
        if self.waiting:
            only = self.waiting[0]
            if len(only) == 1 and (set_off or only[0].is_name) and not self.joint:
                subjects = self.waiting
            elif not set_off:  # "Drugs that cause cancer are banned" is not about all drugs
                self.waiting = [[*only, Phrase("that")]]
            self.plain = False
        elif current and current.phrases:
            last, mood = current.phrases[-1], current.mood
            subjects = _described_subjects(self.main or current, current, set_off)
            if last.is_name and len(last.parts) == 1 and (set_off or not subjects):
                subjects = [[last.linked("")]]
            self.plain &= bool(subjects) and subjects is current.subjects
        self.current = self._add(Statement(subjects, verb, mood=mood))

    def _read_second_verb(self, segment: Segment, verb: Verb, source: Statement) -> None:
        """Reads "... and sells bikes", which shares the subject and perhaps the helpers."""
        mood = UNASSERTED if segment.opens_with(OR) else source.mood
        first = source.verb
        contrast = segment.opens_with(SUB)
        if verb.bare and verb.tense and first.passive and not is_only_past(verb.low):
            takes_object = any(isinstance(i, Phrase) and not i.link for i in segment.items[1:2])
            verb.passive |= not takes_object
        if verb.bare and not contrast:
            verb.modal = first.modal
            verb.adverbs |= first.adverbs - v.SAFE_ADVERBS
            mood = UNASSERTED if first.negated and first.passive else mood
        if not verb.tense or (contrast and segment.joints[-1].low != "but"):
            mood = UNASSERTED
        shared = [] if source.phrases else source.phrases  # "written and directed by Lee"
        fronted = [phrase.linked("besides") for phrase in source.fronted]
        second = Statement(source.subjects, verb, [], fronted, mood, source.joint, source.reported)
        if not source.phrases and first.passive and verb.passive:
            second.phrases = source.phrases
        else:
            second.phrases = list(shared)
            self.plain &= bool(source.phrases) and not fronted
        self.current = self._add(second)
        if source is self.main:
            self.main = second

    def _read_later_verb(self, verb: Verb, items: list[Phrase | Verb]) -> None:
        """Reads a verb that follows another with no joint between them."""
        current = self.current
        assert current is not None
        phrases = current.phrases
        opening = [n for n, p in enumerate(phrases) if p.link in ("after", "since", "as", "before")]
        after = items[next(n for n, item in enumerate(items) if item is verb) + 1 :]
        by_agent = bool(after) and isinstance(after[0], Phrase) and after[0].link == "by"
        takes_clause = current.verb.stem in v.REPORTING | v.DENYING | v.ATTITUDES
        if self.waiting and not verb.bare:  # "The firm that bought Acme has"
            self._start_main(verb, Segment())
        elif phrases and (opening or takes_clause) and not (verb.bare and by_agent):
            start = opening[-1] if opening else 0
            while start + 1 < len(phrases) and phrases[start].link == WHEN:
                start += 1
            subject = [phrases[start].linked("" if opening else phrases[start].link)]
            if not opening:
                self._embed(current)
            self.waiting, self.plain = [subject + phrases[start + 1 :]], False
            doubtful = bool(opening) and phrases[start].link == "before"
            current.phrases = phrases[:start] + (
                [Phrase(phrases[start].link)] if opening else [Phrase()]
            )
            self._start_main(verb, Segment())
            verb.adverbs |= {"before"} if doubtful or (opening and current.verb.modal) else set()
        elif verb.bare and phrases and not is_only_past(verb.low):
            subjects = _described_subjects(self.main or current, current, set_off=False)
            self.plain &= bool(subjects)
            self._modify(subjects, verb, current.mood)
        else:
            if current is self.main:
                current.mood = UNASSERTED  # what looked like the main verb was not
            self.plain = False
            self.current = self._add(Statement([], verb, mood=UNASSERTED))

    def _modify(self, subjects: list[Subject], verb: Verb, mood: str, passive: bool = True) -> None:
        if passive:
            verb.passive, verb.tense = bool(verb.tense), ""
        self.plain &= bool(subjects)
        self.current = self._add(Statement(subjects, verb, mood=mood))

    def _embed(self, governor: Statement, loosely: bool = False) -> None:
        """Sets the mood of what follows "she said that", "it is false that" or a colon."""
        verb, described = governor.verb, governor.object
        last = described.head[-1].low if verb.stem == "be" and described and described.head else ""
        firm = governor.mood == ASSERTED and not verb.modal and verb.adverbs <= v.SAFE_ADVERBS
        if last in _TRUE or last in _FALSE:
            mood = ASSERTED if (last in _TRUE) != verb.negated else DENIED
            mood = UNASSERTED if verb.negated and last not in ("true", "case", "correct") else mood
        elif verb.negated or _speaks_vaguely(governor):
            mood = UNASSERTED
        elif verb.stem in v.DENYING:
            mood = DENIED
        else:
            harmless = verb.stem in v.REPORTING or (loosely and verb.stem not in v.ATTITUDES)
            mood = ASSERTED if harmless and not governor.verb.ongoing else UNASSERTED
        self.mood = mood if firm else UNASSERTED
        self.reported = verb.tense == "past"

    def _settle_voice(self) -> None:
        current = self.current
        assert current is not None
        verb = current.verb
        agent = current.phrases[0] if current.phrases else None
        if verb.bare and agent and agent.link == "by" and not agent.has_quantity:
            verb.passive |= bool(agent.head) and not isinstance(agent.head[-1].value, Date)
        if not current.phrases and len(self.found) > 1:  # a closing "..., he believes"
            reports = verb.stem in v.REPORTING
            shaky = verb.negated or bool(verb.modal) or _speaks_vaguely(current)
            self.all_in_doubt |= verb.stem in v.ATTITUDES or (reports and shaky)

    def _add(self, statement: Statement) -> Statement:
        self.found.append(statement)
        return statement


def _speaks_vaguely(statement: Statement) -> bool:
    if statement.verb.passive and statement.verb.stem in ("say", "report", "tell"):
        return True
    heads = (token for subject in statement.subjects for token in subject[0].head)
    return any(token.low in _VAGUE_SPEAKERS for token in heads)


def _described_subjects(main: Statement, current: Statement, set_off: bool) -> list[Subject]:
    """In "Lost is a series that aired on ABC", what aired is Lost."""
    if not main.describes or not current.phrases:
        return []
    last = current.phrases[-1]
    adjacent = current is main and len(current.phrases) == 1 and len(last.parts) == 1
    after_place = last.is_name and last.link in ("in", "from") and not set_off
    return main.subjects if adjacent or (after_place and current.subjects is main.subjects) else []


def _alike(phrase: Phrase, item: Phrase) -> bool:
    if item.link:
        return phrase.link == item.link
    if item.head and isinstance(item.head[-1].value, Date):
        return phrase.link == WHEN
    same_kind = (phrase.is_name, phrase.has_quantity) == (item.is_name, item.has_quantity)
    return same_kind and phrase.link != WHEN and item.article not in v.POSSESSIVES


def _continues_owner(before: Phrase, item: Phrase) -> bool:
    """Whether the item is like the last owner, as in "the son of a doctor and a nurse"."""
    owner = before.parts[-1]
    if not owner or item.has_quantity:
        return False
    return owner[-1].capital == item.is_name or item.article in v.POSSESSIVES


def _sharing_modifiers(before: Phrase, item: Phrase) -> Phrase:
    """In "a former American singer and actor", the actor is both former and American."""
    if item.article or item.is_name or item.has_quantity:
        return item.linked(before.link)
    shared = [t for t in before.head[:-1] if t.low in v.PRIVATIVES or t.capital]
    return Phrase(before.link, before.article, [shared + item.head, *item.parts[1:]])


def _is_shared_modifier(before: Phrase, item: Phrase) -> bool:
    """Whether the first item is only a modifier, as "stage" is in "a stage and screen actor"."""
    if before.article != "a" or item.article or len(item.head) < 2 or not before.head:
        return False
    return not item.is_name and not before.head[-1].low.endswith(v.PERSON_ENDINGS)

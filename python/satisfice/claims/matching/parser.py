"""Takes a sentence apart into simple statements."""

from __future__ import annotations

from dataclasses import replace

from satisfice.claims.matching import vocabulary as v
from satisfice.claims.matching.dates import Date
from satisfice.claims.matching.inflection import is_only_past
from satisfice.claims.matching.lists import denied_item, next_item, qualifies
from satisfice.claims.matching.participles import (
    extends_description,
    goes_with,
    participle_subjects,
    share_helpers,
)
from satisfice.claims.matching.phrases import (
    DATELINE,
    WHEN,
    Phrase,
    Segment,
    Verb,
    segments,
    without_asides,
)
from satisfice.claims.matching.statements import (
    ASSERTED,
    TRUE_WORDS,
    UNASSERTED,
    Parse,
    Statement,
    Subject,
    described_subjects,
    mood_under,
    restrict,
    speaks_vaguely,
)
from satisfice.claims.matching.tokens import AND, COMMA, NEG, OR, REL, STOP, SUB, Token
from satisfice.claims.matching.verbs import mark_verbs

# Far more than a real sentence holds. Lists of lists would otherwise multiply without end.
_MAX_STATEMENTS = 80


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
            elif lead and extends_description(self.current, segment, lead, item):
                self._branch(segment, lead)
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
            conditional = segment.joints[0].low in ("when", "whenever", "where")
            if conditional and self.current and self.current.verb.tense == "present":
                self.current.mood = UNASSERTED  # "safe when taken with food"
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
        if segment.opens_with(REL):  # "... doubts that Acme, a maker of anvils, has"
            self._open_clause()
            self.current, self.waiting = None, []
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
            if self.current and not self.waiting:
                self.found += denied_item(self.current, phrases)
            self.all_in_doubt |= len(phrases[0].head) == 1 and len(phrases) == 1
        elif self.waiting and segment.opens_with(AND, OR):
            self._join(segment, phrases)
        elif self.waiting:
            self._rename(phrases, segment.adverbs)
        elif self.current and not self.dangling:
            self._branch(segment, phrases)
        else:
            self.waiting = [phrases]
            self.adverbs |= segment.adverbs

    def _join(self, segment: Segment, subject: Subject) -> None:
        first = self.waiting[-1]
        if len(first) > 1 or len(first[0].parts) > 1:  # "friends of Bob and Ann"
            subject = [subject[0].linked("perhaps an owner"), *subject[1:]]
        self.waiting, self.joint, self.plain = [*self.waiting, subject], True, False
        if segment.opens_with(OR):
            self.adverbs.add("or")

    def _rename(self, phrases: list[Phrase], adverbs: set[str]) -> None:
        """Reads "Paris, the capital of France," and "The mayor, Ann Lee,"."""
        first = self.waiting[0]
        self.plain = False
        if first[0].is_name and not phrases[0].is_name and phrases[0].article:
            self._add(Statement([first], Verb("be"), phrases, mood=self.mood))
        elif phrases[0].is_name and len(first) > 1 and not first[-1].is_name:
            return  # "An aide to the mayor, Ann Lee," names either of them
        elif phrases[0].is_name and not first[0].is_name and first[0].article:
            self._add(Statement([phrases], Verb("be"), first, mood=self.mood))
        elif first[0].is_name and phrases[0].is_name and "officially" not in adverbs:
            self.joint = True  # a list, or a town and its state
            self.waiting = [*self.waiting, [phrases[0].linked("after a comma")]]
            return
        elif "officially" not in adverbs:
            self.adverbs.add("unread words")
        self.waiting = [*self.waiting, phrases]

    def _branch(self, segment: Segment, phrases: list[Phrase]) -> None:
        source = self.current
        assert source is not None
        mood = self.mood if self.main is source else source.mood
        added = next_item(source, segment, phrases, mood)
        self.plain &= len(added) == len(phrases) == 1 and not source.verb.negated
        self.found += added
        self.current = (
            added[-1] if added else replace(source, phrases=[], verb=replace(source.verb))
        )
        if added and self.main is source:
            self.main = self.current

    def _open_clause(self) -> None:
        self.plain = False
        if self.waiting or self.current is None:
            self.mood = ASSERTED if self._waiting_is(TRUE_WORDS) else UNASSERTED
        else:
            self._embed(self.current)

    def _read_clause(self, segment: Segment, lead: list[Phrase], verb: Verb) -> None:
        governs = self.current and self.current.verb.stem in v.TAKES_A_CLAUSE and not self.waiting
        if segment.opens_with(REL) or (governs and not segment.opens_with(AND, OR)):
            self._open_clause()
        fronted: list[Phrase] = []
        while len(lead) > 1 and lead[0].link:
            fronted.append(lead.pop(0))
        if self.waiting and segment.opens_with(AND, OR):
            self._join(segment, lead)
        elif self.waiting and verb.stem in v.REPORTING | v.ATTITUDES and segment.opens_with(COMMA):
            self.current = self._add(Statement([lead], verb))  # "The tower, he says, is"
            return
        elif self.waiting and qualifies(self.waiting[0], segment, lead):
            self.plain = False
        else:
            if self.waiting:
                self.plain = False
                link = DATELINE if len(self.waiting[0][0].tokens) == 1 else "besides"
                self.fronted += [phrase.linked(link) for phrase in self.waiting[0]]
            opens_event = lead[0].link in ("after", "since", "as")
            self.waiting = [[lead[0].linked(""), *lead[1:]] if opens_event else lead]
            self.joint = False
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
        elif current and current.verb.passive and not current.phrases and verb.bare:
            self._read_second_verb(segment, verb, current)  # "written, produced and directed by"
        elif segment.opens_with(AND, OR, SUB) and current:
            resumes = segment.opens_with(COMMA) and not (verb.bare and current.kind)
            source = self.main if resumes and self.main else current
            self._read_second_verb(segment, verb, source)
            if self.dangling:
                self.dangling += self.found[-1:]
        elif self.waiting and participle and (current is None or current is self.main):
            # It is the main verb after all if no other follows; `waiting` stays for that one.
            closes_aside = len(self.waiting) > 1 or bool(self.fronted)
            self._modify(self.waiting, verb, self.mood, passive=not closes_aside or verb.passive)
            if follower and follower.link == "as" and verb.stem == "know" and not verb.negated:
                self._add_alias(follower)
        elif self.waiting:
            self._start_main(verb, segment)
        elif current is None:
            self._modify([], verb, self.mood if participle else UNASSERTED)
            self.dangling += self.found[-1:]
        elif participle:
            self._read_trailing_participle(verb, current, follower)
        elif (self.main or current).verb.stem in v.TAKES_A_CLAUSE:
            self._modify([], verb, UNASSERTED)  # "Lee said Acme, a maker of anvils, won"
        else:
            self._read_second_verb(segment, verb, self.main or current)

    def _add_alias(self, name: Phrase) -> None:
        if name.is_name and not self.joint:
            self.waiting = [*self.waiting, [name.linked("")]]

    def _read_trailing_participle(
        self, verb: Verb, current: Statement, follower: Phrase | None
    ) -> None:
        subjects = participle_subjects(self.main, current, verb, follower)
        if not subjects and self.main is current and goes_with(current, verb, follower):
            verb.tense, verb.adverbs = "past", verb.adverbs | current.verb.adverbs
            self.current = self._add(replace(current, verb=verb, phrases=[]))
        else:
            self._modify(subjects, verb, current.mood)

    def _read_relative(self, segment: Segment, verb: Verb) -> None:
        current, subjects, mood = self.current, [], self.mood
        set_off = segment.opens_with(COMMA) and segment.joints[-1].low != "that"
        if self.waiting:
            only = self.waiting[0]
            if len(only) == 1 and (set_off or only[0].is_name) and not self.joint:
                subjects = self.waiting
            elif not set_off:  # "Drugs that cause cancer are banned" is not about all drugs
                self.waiting = [[*only, Phrase("that")]]
            self.plain = False
        elif current and current.phrases:
            last, mood = current.phrases[-1], current.mood
            subjects = described_subjects(self.main or current, current, set_off)
            person = segment.joints[-1].low == "who" and last.link not in ("in", "from", WHEN)
            if last.is_name and (set_off or person or not subjects):
                subjects = [[last.linked("")]] if len(last.parts) == 1 else []
            if not set_off:
                restrict(current)
            self.plain &= bool(subjects) and subjects is current.subjects
        self.current = self._add(Statement(subjects, verb, mood=mood))

    def _read_second_verb(self, segment: Segment, verb: Verb, source: Statement) -> None:
        """Reads "... and sells bikes", which shares the subject and perhaps the helpers."""
        first, mood = source.verb, share_helpers(source, segment, verb)
        fronted = [phrase.linked("besides") for phrase in source.fronted]
        second = replace(source, verb=verb, phrases=[], fronted=fronted, mood=mood)
        if not source.phrases and first.passive and verb.passive:
            second.phrases = source.phrases  # "written and directed by Lee"
        else:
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
        takes_clause = current.verb.stem in v.TAKES_A_CLAUSE
        linked = bool(after) and isinstance(after[0], Phrase) and bool(after[0].link)
        finite = not verb.bare or (verb.tense and not verb.passive and not linked)
        if self.waiting and finite:  # "The firm that bought Acme has"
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
            subjects = described_subjects(self.main or current, current, set_off=False)
            restrict(current)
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
        kind = self.main.object if self.main and self.main.subjects is subjects else None
        self.current = self._add(Statement(subjects, verb, mood=mood, kind=kind))

    def _embed(self, governor: Statement, loosely: bool = False) -> None:
        self.mood = mood_under(governor, loosely)
        self.reported = governor.verb.tense == "past"

    def _settle_voice(self) -> None:
        current = self.current
        assert current is not None
        verb = current.verb
        agent = current.phrases[0] if current.phrases else None
        if verb.bare and agent and agent.link == "by" and not agent.has_quantity:
            verb.passive |= bool(agent.head) and not isinstance(agent.head[-1].value, Date)
        if not current.phrases and len(self.found) > 1:  # a closing "..., he believes"
            reports = verb.stem in v.REPORTING
            shaky = verb.negated or bool(verb.modal) or speaks_vaguely(current)
            self.all_in_doubt |= verb.stem in v.ATTITUDES or (reports and shaky)

    def _add(self, statement: Statement) -> Statement:
        self.found.append(statement)
        return statement

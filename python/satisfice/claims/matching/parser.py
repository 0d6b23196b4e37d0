"""Takes a sentence apart into simple statements."""

from __future__ import annotations

from dataclasses import replace

from satisfice.claims.matching import lists, participles
from satisfice.claims.matching import vocabulary as v
from satisfice.claims.matching.inflection import is_only_past
from satisfice.claims.matching.phrases import (
    DATELINE,
    WHEN,
    Phrase,
    Segment,
    Verb,
    segments,
)
from satisfice.claims.matching.statements import (
    ASSERTED,
    TRUE_WORDS,
    UNASSERTED,
    Parse,
    Statement,
    Subject,
    casts_doubt,
    described_subjects,
    mood_under,
    note_kinds,
    picked_out,
    restrict,
)
from satisfice.claims.matching.tidying import tidied
from satisfice.claims.matching.tokens import AND, COMMA, NEG, OR, REL, STOP, SUB, Token
from satisfice.claims.matching.verbs import mark_verbs

# Far more than a real sentence holds. Lists of lists would otherwise multiply without end.
_MAX_STATEMENTS = 80


def parse(tokens: list[Token]) -> Parse:
    outside = tidied(tokens)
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
        self.dangling: list[Subject] | None = None  # to fill in, for "Born in Trieste, ..."
        self.all_in_doubt = False

    def finish(self) -> Parse:
        if self.all_in_doubt:
            for statement in self.found:
                statement.mood = UNASSERTED
        left_over = self.waiting or self.fronted or self.dangling is not None or self.adverbs
        self.found += lists.shared_objects(self.found)
        note_kinds(self.found)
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
            elif lead and participles.extends_description(self.current, segment, lead, item):
                self._branch(segment, lead)
                self._read_later_verb(item, items)
            elif lead:
                self._read_clause(segment, lead, item)
            else:
                self._read_predicate(segment, item)
            if isinstance(item, Verb):
                assert self.current is not None
                self.current.verb.adverbs |= segment.adverbs
        if self.current and first_verb < len(items):
            self._close(self.current, segment)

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
                self.found += lists.denied_item(self.current, phrases)
            self.all_in_doubt |= len(phrases[0].head) == 1 and len(phrases) == 1
        elif self.current and self._is_listed(self.current, segment, phrases):
            self._branch(segment, phrases)
        elif self.waiting and segment.opens_with(AND, OR):
            self._join(segment, phrases)
        elif self.waiting:
            self._rename(phrases, segment.adverbs)
        else:
            self.waiting = [phrases]
            self.adverbs |= segment.adverbs

    def _is_listed(self, current: Statement, segment: Segment, phrases: list[Phrase]) -> bool:
        """Whether it goes on with the open statement, even one that precedes the main verb."""
        if not self.waiting and self.dangling is None:
            return not lists.opens_clause(segment)
        if current is self.main or not current.phrases:
            return False
        if self.dangling is None:
            return lists.goes_on_in_aside(current.phrases[-1], segment, phrases[0])
        return not self.waiting and lists.goes_on_in_opening(
            current.phrases[-1], segment, phrases[0]
        )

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
        described = first[0].is_name and lists.is_description(phrases[0])
        self.plain &= described
        if described:
            self._add(Statement([first], Verb("be"), phrases, mood=self.mood))
        elif phrases[0].is_name and len(first) > 1 and not first[-1].is_name:
            return  # "An aide to the mayor, Ann Lee," names either of them
        elif phrases[0].is_name and not first[0].is_name and first[0].article:
            self._add(Statement([phrases], Verb("be"), first, mood=self.mood))
        elif first[0].is_name and phrases[0].is_name and "officially" not in adverbs:
            self.joint = True  # a list, or a town and its state
            self.waiting = [*self.waiting, [phrases[0].linked("after a comma")]]
            return
        elif "officially" not in adverbs and not lists.is_a_detail(phrases):
            self.adverbs.add("unread words")
        self.waiting = [*self.waiting, phrases]

    def _branch(self, segment: Segment, phrases: list[Phrase]) -> None:
        source = self.current
        assert source is not None
        mood = self.mood if self.main is source else source.mood
        added = lists.next_item(source, segment, phrases, mood)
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
        if (
            self.current
            and not (governs or self.waiting)
            and participles.is_remark(self.current, segment)
        ):
            self.plain, self.mood = False, self.current.mood
        elif segment.opens_with(REL) or (governs and not segment.opens_with(AND, OR)):
            self._open_clause()
        fronted: list[Phrase] = []
        while len(lead) > 1 and lead[0].link:
            fronted.append(lead.pop(0))
        if self.waiting and segment.opens_with(AND, OR):
            self._join(segment, lead)
        elif self.waiting and verb.stem in v.REPORTING | v.ATTITUDES and segment.opens_with(COMMA):
            self.current = self._add(Statement([lead], verb))  # "The tower, he says, is"
            return
        elif self.waiting and lists.qualifies(self.waiting[0], segment, lead):
            self.plain = False
        else:
            if self.waiting:
                self.plain = False
                self.found += lists.opening_description(self.waiting, lead, self.mood)
                link = DATELINE if len(self.waiting[0][0].tokens) == 1 else "besides"
                self.fronted += [phrase.linked(link) for phrase in self.waiting[0]]
            opens_event = lead[0].link in ("after", "since", "as")
            self.waiting = [[lead[0].linked(""), *lead[1:]] if opens_event else lead]
            self.joint = False
            self.plain &= not opens_event
        self.fronted += fronted + participles.take_time(self.waiting[-1])
        place = participles.place_meant(self.found, segment)
        self._start_main(verb, segment)
        self.found[-1].fronted += place

    def _waiting_is(self, nouns: frozenset[str]) -> bool:
        heads = [token.low for subject in self.waiting for token in subject[-1].head]
        return len(heads) == 1 and heads[0] in nouns and self.mood == ASSERTED

    def _start_main(self, verb: Verb, segment: Segment) -> None:
        verb.adverbs |= self.adverbs
        if segment.opens_with(OR):
            verb.adverbs |= {"or"}
        if self.joint and verb.singular and self.waiting[-1][0].link != "after a comma":
            self.waiting = []  # "Pride and Prejudice is" has one subject, and it is neither word
        statement = Statement(self.waiting, verb, [], self.fronted, self.mood, self.joint)
        statement.reported = self.reported
        if self.dangling is not None and not self.joint:
            self.dangling += self.waiting
        if self.main and self.main.subjects and not self.fronted and segment.opens_with(AND, SUB):
            # "In 2019, A rose and B fell": the opening may or may not reach this far.
            statement.fronted = [phrase.linked("besides") for phrase in self.main.fronted]
        self.current = self.main = self._add(statement)
        self.waiting, self.fronted, self.dangling, self.adverbs = [], [], None, set()
        self.joint = False

    def _read_predicate(self, segment: Segment, verb: Verb) -> None:
        """Reads a verb that has no subject beside it."""
        items = segment.items
        follower = items[1] if len(items) > 1 and isinstance(items[1], Phrase) else None
        participle = verb.bare and not is_only_past(verb.low)
        participle &= verb.passive or not verb.tense or bool(follower and follower.link)
        participle &= verb.low != "said" or not follower or follower.link != WHEN
        current = self.current
        if segment.opens_with(REL):
            self._read_relative(segment, verb)
        elif current and not current.phrases and participles.is_next_verb(current, verb):
            self._read_second_verb(segment, verb, current)
        elif segment.opens_with(AND, OR, SUB) and current:
            resumes = segment.opens_with(COMMA) and not (
                verb.bare and not current.verb.tense and self.main and self.main.describes
            )
            source = self.main if resumes and self.main else current
            self._read_second_verb(segment, verb, source)
        elif self.waiting and participle and (current is None or current is self.main):
            # It is the main verb after all if no other follows; `waiting` stays for that one.
            closes_aside = len(self.waiting) > 1 or bool(self.fronted)
            self._modify(self.waiting, verb, self.mood, passive=not closes_aside or verb.passive)
            known = verb.stem == "know" and not verb.negated and not self.joint
            if known and follower and follower.link == "as" and follower.is_name:
                self.waiting = [*self.waiting, [follower.linked("")]]
        elif self.waiting:
            self._start_main(verb, segment)
        elif current is None:
            self.dangling = [] if self.dangling is None else self.dangling
            self._modify(self.dangling, verb, self.mood if participle else UNASSERTED)
        elif participle:
            self._read_trailing_participle(verb, current, follower)
        elif (self.main or current).verb.stem in v.TAKES_A_CLAUSE:
            self._modify([], verb, UNASSERTED)  # "Lee said Acme, a maker of anvils, won"
        else:
            self._read_second_verb(segment, verb, self.main or current)

    def _read_trailing_participle(
        self, verb: Verb, current: Statement, follower: Phrase | None
    ) -> None:
        subjects = participles.participle_subjects(self.main, current, verb, follower)
        same_subject = self.main is not None and self.main.subjects is current.subjects
        if not subjects and same_subject and participles.goes_with(current, verb, follower):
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
            subjects = participles.relative_subjects(self.main, current, segment, verb)
            self.plain &= subjects is current.subjects or not (subjects or set_off)
            if not set_off:
                subjects = subjects or picked_out(last)
                restrict(current)
        self.current = self._add(Statement(subjects, verb, mood=mood))

    def _read_second_verb(self, segment: Segment, verb: Verb, source: Statement) -> None:
        """Reads "... and sells bikes", which shares the subject and perhaps the helpers."""
        first, mood = source.verb, participles.share_helpers(source, segment, verb)
        fronted = [p.linked("besides") if source.phrases else p for p in source.fronted]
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
            subjects = subjects or picked_out(phrases[-1])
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
        self.current = self._add(Statement(subjects, verb, mood=mood))

    def _embed(self, governor: Statement, loosely: bool = False) -> None:
        self.mood = mood_under(governor, loosely)
        self.reported = governor.verb.tense == "past"

    def _close(self, current: Statement, segment: Segment) -> None:
        current.verb.passive |= participles.has_agent(current)
        goes_on = segment.following and [t.low for t in segment.following.joints] == ["that"]
        if not current.phrases and len(self.found) > 1 and not goes_on:
            self.all_in_doubt |= casts_doubt(current)

    def _add(self, statement: Statement) -> Statement:
        self.found.append(statement)
        return statement

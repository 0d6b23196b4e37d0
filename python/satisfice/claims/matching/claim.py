"""A claim, prepared once: its statements, and the words a sentence needs to bear on it."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cached_property

from satisfice.claims.folding import fold
from satisfice.claims.matching import vocabulary as v
from satisfice.claims.matching.comparison import Stance, compare, has_one_holder
from satisfice.claims.matching.coverage import HEADINGS
from satisfice.claims.matching.dates import Date
from satisfice.claims.matching.doubt import denied_part, is_denial, unspaced_doubts
from satisfice.claims.matching.implications import IMPLIED_NOUNS, IMPLIED_VERBS
from satisfice.claims.matching.inflection import root, spellings
from satisfice.claims.matching.kinds import implied_by
from satisfice.claims.matching.names import is_given_name
from satisfice.claims.matching.phrases import Phrase
from satisfice.claims.matching.quantities import Quantity
from satisfice.claims.matching.restatements import simplified
from satisfice.claims.matching.sentences import Sentence
from satisfice.claims.matching.statements import ASSERTED, DENIED, Statement
from satisfice.claims.matching.titles import Titles
from satisfice.claims.matching.tokens import COMMA, NEG, STOP, WORD, Token, values_agree
from satisfice.claims.matching.wording import match_wording

# Alternative texts, one of which a sentence must hold.
SearchTerm = tuple[str, ...]

_VOLATILE = v.words(
    """now today tonight yesterday currently current latest live price prices priced trading rate
    rates weather temperature stock shares poll polls leads leading"""
)
_OUTCOMES = v.stems("win beat lose elect approve reject pass convict acquit draw")
_HUMAN_ACTIONS = v.stems("born die marry divorce write direct star act portray graduate study sing")
_NOT_NEEDED = HEADINGS | (
    v.COMPANY_FORMS
    | v.ADVERBS_BEFORE_VERBS
    | IMPLIED_NOUNS
    | v.words("total overall current headquarter")
)
_NAME = r"[A-Z][\w.'-]*(?: [A-Z][\w.'-]*){0,2}"
_QUALIFIED = re.compile(rf"^({_NAME}) ?, ({_NAME})(?: ?,)? (?=(?:is|was|has|had) )")
_THERE_IS = re.compile(
    r"Th(?:ere|is) (is|was) (an? [^,]+?) (?:called|named?|titled) ([A-Z].*?)[ .]*"
)
_CALLED = re.compile(
    r"(?<!\bis )(?<!\bwas )\ban? ((?:\w+ ){0,3}\w+) (?:called|named|titled) (?=[A-Z])"
)
_TURNED = re.compile(
    rf"({_NAME}) ((?:is|was) an? [\w -]+?) (?:that|(in )?which) ({_NAME} \w+(?: in)?)[ .]*"
)
_SPELLED_OUT = re.compile(r"(?<=\b[io]n )the (?:month of (?=[A-Z])|year (?:of )?(?=\d{4}\b))")
_ALSO_SPELLED = {
    "employee": ("employ",),
    "man": ("men",),
    "woman": ("women",),
    **{noun: tuple(a for a in v.MEASURES if v.MEASURES[a] == noun) for noun in v.MEASURES.values()},
}


class Claim:
    """A claim, parsed once for all the sentences that it is compared with."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.sentence = sentence = Sentence(text)
        self.words = [sentence.tokens[place] for place in sentence.content_places]
        self.is_negative = any(token.tag == NEG for token in self.words)
        self.is_question = "?" in sentence.folded
        for place, token in enumerate(sentence.tokens[1:], 1):
            if sentence.tokens[place - 1].tag in (STOP, COMMA):
                token.aside = token.aside or []  # a source may break here too
        if (plainer := _plainer(text)) != text:
            sentence = Sentence(plainer)
        parsed = sentence.parsed
        understood = parsed.plain and all(
            said.subjects and said.mood == ASSERTED for said in parsed.statements
        )
        self.statements = [simplified(said) for said in parsed.statements] if understood else []
        self.verbs = {said.verb.stem for said in self.statements}
        asides = (k for token in sentence.tokens for t in token.aside or () for k in t.key.split())
        self.bracketed = set(asides) - v.WORKS - v.KINDS_OF_THING
        self.person = _person(self.statements)
        self.values = [token.low.lower() for token in self.words if token.value]
        self.subject_terms, self.terms = self._search_terms()
        # A statement that holds none of these cannot bear on a claim of one statement.
        simple = len(self.statements) == 1
        self.cues = tuple(text for term in self.terms for text in term) if simple else ()
        self.is_counted = any(isinstance(t.value, Quantity) and t.low != "one" for t in self.words)

    @cached_property
    def titles(self) -> Titles:
        return Titles(self.text)

    @cached_property
    def retitled(self) -> Claim:
        return Claim(self.titles.replaced(self.text) or self.text)

    def is_of_a_person(self, sentence: Sentence) -> bool:
        """Whether the subject's last name is a surname, unlike that of Virginia Tech."""
        assert self.person is not None
        verb = self.statements[0].verb
        own = (p for said in sentence.parsed.statements[:1] for p in said.phrases)
        if verb.stem in _HUMAN_ACTIONS or any(phrase.article in ("his", "her") for phrase in own):
            return True
        return is_given_name(self.person.head[0]) and (verb.stem != "be" or verb.tense == "past")

    def lacks_figure(self, sentence: Sentence) -> bool:
        """Whether the sentence holds no number that could bear out the claim's."""
        if not self.is_counted or self.is_negative:
            return False
        given = [token for token in sentence.tokens if token.value]
        return not any(values_agree(a, b) for a in self.words if a.value for b in given)

    def has_values_in(self, line: str) -> bool:
        """Whether the line spells the claim's values as the claim does."""
        return all(value in line for value in self.values)

    @property
    def kind(self) -> str:
        values = [token.value for token in self.words]
        scored = any(isinstance(n, Quantity) and n.unit.dimension == "score" for n in values)
        if scored or any(said.verb.stem in _OUTCOMES for said in self.statements):
            return "event_outcome"
        if any(isinstance(value, Quantity) for value in values):
            return "numeric"
        if any(isinstance(value, Date) for value in values):
            return "temporal"
        return "entity_fact" if self.statements else "other"

    @property
    def time_sensitivity(self) -> str:
        dated = any(isinstance(token.value, Date) for token in self.words)
        if not dated and any(token.low in _VOLATILE for token in self.words):
            return "volatile"
        past = self.statements and all(said.verb.tense == "past" for said in self.statements)
        return "static" if past and (dated or self.kind == "entity_fact") else "slow_changing"

    def _search_terms(self) -> tuple[list[SearchTerm], list[SearchTerm]]:
        if not self.statements:
            return [], _terms_of(self.words)
        first = self.statements[0]
        subject = first.subjects[0][0]
        phrases = [p for s in self.statements for p in s.subjects[0] + s.phrases + s.fronted]
        if first.verb.stem == "be" and (roles := [p for p in phrases if has_one_holder(p)]):
            return [], _terms_of(roles[0].tokens)
        name = subject.parts[-1]
        if len(subject.parts) == 1 and name and name[0].capital and not subject.is_name:
            name = [token for token in name if token.capital]  # Acme, of "Acme revenue"
        others = [t for p in phrases for t in p.tokens if not any(t is part for part in name)]
        if len(name) > 1 and name[-1].key not in v.THINGS and is_given_name(name[0]):
            name = name[1:]
        name = name[-1:] if self.person else name
        verbs = [term for said in self.statements if (term := _verb_term(said.verb.stem))]
        return _terms_of(name), _terms_of(others) + verbs

    def stance(self, sentence: Sentence, statements: list[Statement]) -> Stance | None:
        """How the sentence bears on the claim, given the statements read from it."""
        signs = sentence.doubts - self.sentence.doubts
        if signs and (definition := sentence.definition):
            return self.stance(definition, definition.forms(self.cues))
        if signs and (span := denied_part(sentence.folded)):
            quoted = Sentence(sentence.text[span[0] : span[1]])
            inner = self.stance(quoted, quoted.forms(self.cues))
            return Stance(False) if inner and inner.supports else None
        if signs:
            if not all(map(is_denial, signs)):
                return None
            denied = self._by_grammar([said for said in statements if said.mood == DENIED])
            return denied if denied and (len(signs) == 1 or not denied.supports) else None
        if self.bracketed - {part for token in sentence.tokens for part in token.key.split()}:
            return None
        return self._by_grammar(statements) or self._by_wording(sentence)

    def _by_grammar(self, statements: list[Statement]) -> Stance | None:
        supported = []
        for wanted in self.statements:
            found = [stance for said in statements if (stance := compare(wanted, said))]
            against = [stance for stance in found if not stance.supports]
            if against and len(against) == len(found):
                return max(against, key=lambda stance: stance.firm)
            supported += [stance for stance in found if stance.supports][:1]
        if not supported or len(supported) < len(self.statements):
            return None
        return max(supported, key=lambda stance: bool(stance.value))

    def _by_wording(self, sentence: Sentence) -> Stance | None:
        # Where the grammar rules followed both texts and found nothing, they are right.
        worded = [sentence.tokens[place].low for place in sentence.content_places]
        verbatim = worded == [token.low for token in self.words]
        followed = any(said.subjects for said in sentence.parsed.statements)
        if self.statements and followed and not verbatim and not self._is_misread(sentence):
            return None
        found = self.wording_in(sentence, english=not sentence.foreign)
        return found[0] if found else None

    def _is_misread(self, sentence: Sentence) -> bool:
        """Whether the claim's verb was not taken for a verb in the sentence."""
        stem = self.statements[0].verb.stem
        read = sentence.parsed.statements + sentence.forms(self.cues)
        return not any(said.verb.stem == stem and said.subjects for said in read)

    def wording_in(self, sentence: Sentence, english: bool) -> tuple[Stance, int, int] | None:
        found = match_wording(self.words, sentence.tokens, sentence.content_places, english)
        added = unspaced_doubts(sentence.text) - unspaced_doubts(self.text)
        return found if found and added <= (0 if found[0].supports else 1) else None


def _plainer(text: str) -> str:
    """The claim with its roundabout wordings made direct: "There is a film called X"."""
    if found := _THERE_IS.fullmatch(text):
        return f"{found[3]} {found[1]} {found[2]}"
    if found := _TURNED.fullmatch(text):
        thing, kind, link, deed = found.groups("")
        text = f"{thing} {kind}, and {deed} {link}{thing}"
    text = _SPELLED_OUT.sub("", text).replace(" passed away", " died")
    return _CALLED.sub(r"\1 ", _QUALIFIED.sub(r"\1 (\2) ", text))


def _person(statements: list[Statement]) -> Phrase | None:
    """The subject, if it may be a person and the claim is too exact to fit a namesake."""
    if not statements or len(statements[0].subjects[0]) > 1:
        return None
    name = statements[0].subjects[0][0]
    if not name.is_name or len(name.parts) > 1 or name.article or len(name.head) not in (2, 3):
        return None
    if not all(
        t.capital and t.key not in v.THINGS and t.low not in v.NAME_PREFIXES for t in name.head
    ):
        return None
    tokens = [t for p in statements[0].phrases + statements[0].fronted for t in p.tokens]
    return name if any(token.capital for token in tokens) else None


def _terms_of(tokens: Iterable[Token]) -> list[SearchTerm]:
    terms = []
    for token in tokens:
        if (
            token.tag != WORD
            or token.key in _NOT_NEEDED
            or "." in token.text
            or len(token.low) == 2
        ):
            continue
        same = [other for other, key in v.SAME_WORD.items() if key == token.key]
        same += [*_ALSO_SPELLED.get(token.key, ()), *implied_by(token.key)]
        same += [other for other, key in v.SAME_WORD.items() if key in same]
        texts = {root(fold(text)) for text in (token.key, *same)}
        terms.append(tuple(sorted(texts)))
    return list(dict.fromkeys(terms))


def _verb_term(stem: str) -> SearchTerm:
    if stem in IMPLIED_VERBS or stem in (
        "have",
        "die",
        "born",
    ):  # these can be said without the verb
        return ()
    stems = {stem, *(other for pair in v.OPPOSITE_VERBS if stem in pair for other in pair)}
    stems |= {other for other, same in v.SAME_VERB.items() if same in stems}
    stems |= {strong for strong, mild in v.MILDER_VERB.items() if mild == stem}
    stems |= {"lose"} if stem == "beat" else set()
    texts = {text for each in stems for text in spellings(each.split()[0])}
    return tuple(sorted(texts | set(implied_by(stem))))

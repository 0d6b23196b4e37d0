"""Where a model's word is not taken: the mistakes that entailment models are known to make.

It gives neither support nor contradiction where the page hedges, denies or only reports the
sentence; where one sentence has every word of a short claim; or where the passage has a namesake
(Henry VIII for Henry VII) or does not name the subject, though an untitled excerpt may support.

It gives no support where a number or date of the claim is missing or different, or the thing is
only planned, possible, former or of one kind. It gives no contradiction where both the amount and
the date differ, or both statements can hold ("sells kettles" and "sells toasters").
"""

from __future__ import annotations

from itertools import pairwise

from satisfice.claims.judge.figures import is_of_another_time, unmatched_figures
from satisfice.claims.judge.names import has_namesake, names_in
from satisfice.claims.judge.passages import Passage, terms
from satisfice.claims.matching import vocabulary as v
from satisfice.claims.matching.claim import Claim
from satisfice.claims.matching.inflection import verb_stem
from satisfice.claims.matching.phrases import Phrase
from satisfice.claims.matching.tokens import MODAL, NEG, WORD, Token, tokenize

_MIN_COVERAGE, _MIN_COVERAGE_TO_CONTRADICT = 0.25, 0.4
# A claim of this many names, figures and other words is seldom part of a different statement.
_SPECIFIC = 5
_PLANS = v.stems("plan intend aim hope want expect propose promise agree seek try due set use")
_UNREAL = v.PAST_ROLES | v.words(
    """fake vice deputy assistant acting interim potential prospective future aspiring proposed
    planned expected projected predicted forecast intended mock replica honorary failed attempted
    cancelled canceled draft simulated"""
)
_POSSIBLE = v.words("may might could")
_FORESEEN = v.words("forecast projected predicted expected planned proposed scheduled")
# Whoever sells kettles may sell toasters too.
_OPEN_ENDED = v.stems(
    """have sell make offer provide support include contain accept cover use own produce build
    visit serve ship deliver speak publish employ supply operate"""
)
_EXCLUDING = v.words("only sole solely exclusively except without instead rather")


class Guards:
    """Says which passages could support or contradict one claim, before any model reads them."""

    def __init__(self, claim: Claim) -> None:
        self._claim, self._terms = claim, terms(claim.text)
        self._tokens = claim.sentence.tokens
        self._names = names_in(self._tokens)
        self._subject = claim.statements[0].subjects[0][0] if claim.statements else Phrase()
        lows = {token.low for token in self._subject.tokens}
        self._subject_names = [name for name in self._names if not lows or name[0].low in lows]
        units = [*self._names, *([token] for token in claim.words if token.value)]
        self._size = len(self._terms) - sum(len(_terms_of(unit)) - 1 for unit in units)

    def may_support(self, passage: Passage) -> bool:
        # A model takes "he" or "the company" for whoever the claim names. So that, or a lack of
        # shared words, is allowed only in an excerpt, which has nothing else to go by.
        signs = (passage.coverage >= _MIN_COVERAGE, self._names_subject(passage))
        return (
            (any(signs) if passage.is_whole_page else all(signs))
            and not passage.doubted
            and not self._rules_declined(passage)
            and not has_namesake(self._names, passage.tokens)
            and not unmatched_figures(self._tokens, passage.tokens)
            and not self._is_narrower(passage)
            and not self._is_only_possible(passage)
        )

    def may_contradict(self, passage: Passage) -> bool:
        """A model finds a contradiction wherever a like thing is said of something else."""
        named = self._subject.is_name and self._subject_names
        return (
            passage.coverage >= _MIN_COVERAGE_TO_CONTRADICT
            and not passage.doubted
            and not self._rules_declined(passage)
            and self._names_subject(passage)
            and (named or _terms_of(self._subject.tokens) <= passage.terms)
            and not has_namesake(self._subject_names, passage.tokens)
            and not is_of_another_time(self._tokens, passage.tokens)
            and not self._may_both_hold(passage)
        )

    def _rules_declined(self, passage: Passage) -> bool:
        """With all of a short claim's words before them, the rules were silent for a reason."""
        return passage.in_one_sentence and self._size < _SPECIFIC

    def _names_subject(self, passage: Passage) -> bool:
        own = [token for name in self._subject_names for token in name]
        # A first word has its capital anyway, so only the others must have theirs.
        opens = len(own) == 1 and own[0] is self._tokens[0]
        stated = passage.terms if opens else _terms_of([t for t in passage.tokens if t.capital])
        return not own or bool(_terms_of(own) & stated)

    def _may_both_hold(self, passage: Passage) -> bool:
        if not self._claim.verbs & _OPEN_ENDED or any(token.value for token in self._tokens):
            return False
        both = self._tokens + passage.tokens
        return not any(token.tag == NEG or token.low in _EXCLUDING for token in both)

    def _is_only_possible(self, passage: Passage) -> bool:
        """Whether what the claim states flatly "may" happen, or "is forecast" to."""
        if any(token.tag == MODAL or token.low in _FORESEEN for token in self._tokens):
            return False
        return any(
            (token.low in _POSSIBLE and token.tag == MODAL and terms(last.text) & self._terms)
            or (token.low in _FORESEEN and last.low in v.BE)
            for last, token in pairwise(tokenize(passage.sentences[0]))
        )

    def _is_narrower(self, passage: Passage) -> bool:
        """Whether a word of the claim is there only as planned, former, possible or of one kind."""
        plain: set[str] = set()
        for tokens in map(tokenize, passage.sentences):
            limited: set[str] = set()
            for place, token in enumerate(tokens):
                before = [t for t in tokens[max(0, place - 3) : place] if t.low != "be"]
                found = terms(token.text) & self._terms
                (limited if found and before and self._limits(before, token) else plain).update(
                    found
                )
            if limited - plain:
                return True
        return False

    def _limits(self, before: list[Token], token: Token) -> bool:
        last = before[-1]
        if terms(last.text) & self._terms:
            return False
        if last.tag == MODAL or last.low == "to":
            planned = last.tag == MODAL or any(verb_stem(t.low) in _PLANS for t in before[-2:-1])
            return planned and not any(t.tag == MODAL or t.low == "to" for t in self._tokens)
        if last.low in _UNREAL:
            present = any(said.verb.tense == "present" for said in self._claim.statements)
            return present or last.low not in v.PAST_ROLES
        # Bare, as in "unemployment rose", a subject stands for all of its kind.
        subject = self._subject
        bare = len(subject.tokens) == 1 and not subject.article and not self._subject_names
        return bare and last.tag == WORD and token.key == subject.noun


def _terms_of(tokens: list[Token]) -> set[str]:
    return terms(" ".join(token.text for token in tokens))

"""Asks a judge about each page on which the rules were silent, within a bound on its calls."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from satisfice.claims.judge.figures import stated_figure
from satisfice.claims.judge.guards import Guards
from satisfice.claims.judge.model import Judge
from satisfice.claims.judge.passages import PageIndex, Passage, as_prose, terms
from satisfice.claims.limits import MAX_CLAIMS
from satisfice.claims.matching.claim import Claim
from satisfice.claims.matching.pages import Page
from satisfice.claims.matching.search import PageFinding, Quote
from satisfice.claims.matching.tokens import tokenize
from satisfice.claims.quotes import MAX_QUOTE_CHARACTERS, shortened
from satisfice.inputs.errors import InputError

# Takes the pairs that the judge has read so far, and their number in all.
Progress = Callable[[int, int], object]

PAIRS_PER_CLAIM = 12
# The least probability that gives a stance, and the most that another passage may give the other.
SUPPORT, _SUPPORT_AGAINST = 0.75, 0.9
CONTRADICTION, _CONTRADICTION_AGAINST = 0.9, 0.1
_BATCH = 8
_Pair = tuple[str, str]
_Scores = dict[_Pair, tuple[float, float]]


class JudgeError(InputError):
    """A user's judge is no function, or did not return probabilities. It quotes no data."""


@dataclass(slots=True)
class _Reading:
    """One page's passages for one claim. The last is the widest, and must agree with a stance."""

    claim: int
    page: int
    pairs: list[_Pair]
    may_support: list[tuple[Passage, _Pair]]
    may_contradict: list[tuple[Passage, _Pair]]

    @property
    def coverage(self) -> float:
        return max(passage.coverage for passage, _ in self.may_support + self.may_contradict)


def checked_judge(judge: object) -> Judge | None:
    if judge is not None and not callable(judge):
        raise JudgeError("judge must be a function. Pass load_judge(), or one of your own.")
    return judge


def judge_all(
    claims: list[Claim],
    pages: list[Page],
    by_rules: list[list[PageFinding]],
    judge: Judge,
    progress: Progress | None,
) -> list[list[PageFinding]]:
    """The rules' findings for each claim and page, with the judge's where they had none."""
    wanted = {term for claim in claims for term in terms(claim.text)}
    indexes = [PageIndex(page, wanted) for page in pages]
    findings = [list(row) for row in by_rules]
    queues = []
    for number, claim in enumerate(claims):
        guards, queue = Guards(claim), []
        for page, found in enumerate(by_rules[number]):
            if claim.is_question or not found.is_silent:
                continue
            passages, too_long = indexes[page].passages(claim)
            findings[number][page] = PageFinding(unjudged=too_long)
            paired = [(passage, (passage.text, as_prose(claim.text))) for passage in passages]
            backing = [both for both in paired if guards.may_support(both[0])]
            against = [both for both in paired if guards.may_contradict(both[0])]
            if backing or against:
                queue.append(_Reading(number, page, [pair for _, pair in paired], backing, against))
        queues.append(sorted(queue, key=lambda reading: -reading.coverage))
    chosen, unread = _within(PAIRS_PER_CLAIM * max(len(claims), MAX_CLAIMS), queues)
    pairs = list(dict.fromkeys(pair for reading in chosen for pair in reading.pairs))
    scores = _scores(pairs, judge, progress)
    for reading in chosen:
        found = findings[reading.claim][reading.page]
        found.support, found.contradiction = _stances(reading, scores, claims[reading.claim])
    for reading in unread:
        findings[reading.claim][reading.page].unjudged = True
    return findings


def _within(limit: int, queues: list[list[_Reading]]) -> tuple[list[_Reading], list[_Reading]]:
    """The readings to make and to leave. Claims take turns, each with its best page first."""
    chosen, unread = [], []
    pairs: set[_Pair] = set()
    for reading in (it for turn in zip_longest(*queues) for it in turn if it):
        if len(pairs) + len(set(reading.pairs) - pairs) <= limit:
            pairs.update(reading.pairs)
            chosen.append(reading)
        else:
            unread.append(reading)
    return chosen, unread


def _scores(pairs: list[_Pair], judge: Judge, progress: Progress | None) -> _Scores:
    scores: _Scores = {}
    if progress and pairs:
        progress(0, len(pairs))
    for start in range(0, len(pairs), _BATCH):
        batch = pairs[start : start + _BATCH]
        scores.update(zip(batch, _probabilities(judge(list(batch)), len(batch)), strict=True))
        if progress:
            progress(len(scores), len(pairs))
    return scores


def _probabilities(reply: Sequence[Sequence[float]], count: int) -> list[tuple[float, float]]:
    try:
        rows = [(float(entails), float(contradicts)) for entails, contradicts in reply]
    except (TypeError, ValueError):
        rows = []
    if len(rows) != count or not all(0 <= number <= 1 for row in rows for number in row):
        raise JudgeError(
            f"judge: given {count} (passage, claim) pairs, it must return a list of as many "
            "(entails, contradicts) pairs, each number a probability from 0 to 1."
        )
    return rows


def _stances(reading: _Reading, scores: _Scores, claim: Claim) -> tuple[Quote | None, Quote | None]:
    """The page's support and contradiction. It has neither where its passages pull both ways."""
    entails, contradicts = zip(*(scores[pair] for pair in reading.pairs), strict=True)
    if max(contradicts) < _SUPPORT_AGAINST and entails[-1] >= 0.5:
        scored = [(scores[pair][0], passage) for passage, pair in reading.may_support]
        return _quote(scored, claim, supports=True), None
    if max(entails) < _CONTRADICTION_AGAINST and contradicts[-1] >= 0.5:
        scored = [(scores[pair][1], passage) for passage, pair in reading.may_contradict]
        return None, _quote(scored, claim, supports=False)
    return None, None


def _quote(scored: list[tuple[float, Passage]], claim: Claim, supports: bool) -> Quote | None:
    """The surest passage that is sure enough, and one sentence rather than several."""
    sure = [both for both in scored if both[0] >= (SUPPORT if supports else CONTRADICTION)]
    if not sure:
        return None
    score, passage = max(sure, key=lambda both: (len(both[1].sentences) == 1, both[0]))
    text = _excerpt(passage, terms(claim.text))
    value = stated_figure(claim.words, tokenize(text), agreeing=supports)
    return Quote(text, value or passage.sentences[0], round(score, 3))


def _excerpt(passage: Passage, wanted: set[str]) -> str:
    """The sentences that bear on the claim. Short ones stay whole, and the rest share the room."""
    filler, left = set(), set(wanted)
    for line in passage.sentences:
        shared = terms(line) & wanted
        if len(shared) < 2 and not shared & left and line != passage.sentences[0]:
            filler.add(line)
        left -= shared
    alone = len(passage.sentences) == 1
    lines = [it for it in passage.quoted if alone or (it not in filler and terms(it) & wanted)]
    room = MAX_QUOTE_CHARACTERS
    for done, place in enumerate(sorted(range(len(lines)), key=lambda n: len(lines[n]))):
        focus = max(lines[place].split(), key=lambda word: bool(terms(word) & wanted) * len(word))
        lines[place] = shortened(lines[place], focus, room // (len(lines) - done) - 5)
        room -= len(lines[place]) + 3
    return " … ".join(lines)

"""Scores replays as a batch of decisions is scored, so that a plan meets the same verdicts."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from satisfice.ledger.block import Block, Cases, Kinds
from satisfice.ledger.columns import Coded, Texts
from satisfice.ledger.outcome import COMPLETED, OPEN
from satisfice.planner.examples import Floats
from satisfice.planner.replay import Replay, replay_today
from satisfice.planner.training_set import TrainingSet
from satisfice.scoring.bounds import UNKNOWN
from satisfice.scoring.comparisons import Contrast
from satisfice.scoring.pricing import price_kinds
from satisfice.scoring.scores import Scores
from satisfice.stats._comparison import Comparison


def score_replays(training: TrainingSet, replays: Sequence[Replay]) -> Scores:
    """Each replay is an arm. All are of the same rows, which become the cases in that order."""
    block = _block(training, replays).compacted()
    costs = price_kinds(block.kinds, training.cost_model)
    return Scores(block, costs, training.scoring, range(len(replays)))


def against_today(training: TrainingSet, replayed: Replay) -> Comparison:
    return _contrast(training, replayed).costs()


def costs_at_worst(training: TrainingSet, replayed: Replay) -> Floats:
    """For each row, what a plan minimises: with holes, its cost over today's at the worst."""
    if not training.examples.has_holes:
        return replayed.totals
    return _contrast(training, replayed).differences(by_case=True).ends[1]


def _contrast(training: TrainingSet, replayed: Replay) -> Contrast:
    if training.examples.today is None:
        return Contrast(score_replays(training, [replayed]), 0, None)
    return Contrast(
        score_replays(training, [replayed, replay_today(training, replayed.rows)]), 0, 1
    )


def _block(training: TrainingSet, replays: Sequence[Replay]) -> Block:
    examples, rows, labels = training.examples, replays[0].rows, training.cost_model.labels
    count, arms = len(rows), len(replays)
    every, both = np.tile(rows, arms), Replay.join(replays)
    clusters = examples.clusters[rows].astype(np.uint64) + np.uint64(1)
    cases = Cases(
        position=np.arange(count, dtype=np.uint32),
        case_id=Texts([]),
        fingerprint=np.zeros(count, np.uint64),
        stake=examples.stakes[rows],
        cluster=Texts([]),
        cluster_key=clusters * np.uint64(len(np.unique(clusters)) < count),
        time=None if examples.times is None else examples.times[rows],
    )
    zeros, same = np.zeros(count * arms), np.zeros(count * arms, np.uint32)
    answers = np.where(examples.answered, examples.answers, len(examples.classes))[every]
    is_open = (both.labels == UNKNOWN).astype(np.uint32)
    kinds = Kinds(
        arm=np.arange(arms, dtype=np.uint32).repeat(count),
        trial=same,
        choice=Coded([*labels, ""], (both.labels % (len(labels) + 1)).astype(np.uint32)),
        answer=Coded([*examples.classes, ""], answers.astype(np.uint32)),
        scenario=examples.scenarios.take(every) if examples.scenarios else Coded([""], same),
        path=both.paths,
        status=Coded([COMPLETED, OPEN], is_open),
        stop_reason=Coded([""], same),
        bill=Coded(["[]"], same),
        model_cost=zeros,
        model_open=zeros,
        latency_ms=zeros,
        check_cost=both.checks,
        weight=None if examples.weights is None else both.weights,
        audited=examples.audited[every] if examples.audited.any() else None,
        today=examples.today and examples.today.take(every),
        today_path=examples.today_paths and examples.today_paths.take(every),
    )
    decisions = np.arange(count * arms, dtype=np.uint32).reshape(arms, count).T.ravel()
    return Block(cases, kinds, cases.position.repeat(arms), decisions, zeros.astype(np.float32))

"""What a run borrows from the process, it gives back."""

import gc
import threading
import time

import pytest
from satisfice import Experiment
from satisfice.engine import threads
from satisfice.engine.event_loop import in_background
from satisfice.engine.garbage import OBJECTS_BETWEEN_COLLECTIONS


def until(condition):
    give_up = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < give_up
        time.sleep(0.005)


def test_an_idle_thread_is_used_again_a_busy_one_never_and_all_end_in_time():
    until(lambda: not threads._idle)
    first = in_background(threading.current_thread).result()
    until(lambda: threads._idle)
    release = threading.Event()
    hung = in_background(lambda: release.wait() and threading.current_thread())
    other = in_background(threading.current_thread).result(timeout=30)
    release.set()
    assert hung.result() is first is not other
    until(lambda: not (first.is_alive() or other.is_alive()))


@pytest.mark.parametrize(
    ("usual", "during"), [(700, OBJECTS_BETWEEN_COLLECTIONS), (0, 0), (900_000, 900_000)]
)
def test_garbage_is_collected_more_rarely_only_for_the_length_of_a_run(usual, during):
    before, seen = gc.get_threshold(), set()

    def noting(session):
        seen.add(gc.get_threshold()[0])
        return "escalate"

    gc.set_threshold(usual, 7, 9)
    try:
        Experiment(cases=5, strategies=[noting]).run()
        assert (seen, gc.get_threshold()) == ({during}, (usual, 7, 9))
    finally:
        gc.set_threshold(*before)

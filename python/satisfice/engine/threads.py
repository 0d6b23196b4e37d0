"""Threads for users' code: starting one, interrupting one, and leaving a hung one behind."""

from __future__ import annotations

import ctypes
import os
import sys
import threading
import traceback
import weakref
from collections.abc import Callable, Iterator
from contextlib import suppress
from queue import Empty, SimpleQueue
from time import monotonic
from typing import TYPE_CHECKING, Any

from satisfice.engine.interrupts import Abandoned

if TYPE_CHECKING:
    from concurrent.futures import Future

SECONDS_TO_EXIT = 1.0
IDLE_SECONDS = 1.0
_POOLS = "concurrent.futures.thread"


class _ThreadState(threading.local):
    held_loops: tuple[object, ...] = ()
    """The event loops that cannot turn until this thread's work is done."""


current = _ThreadState()
_busy_at_time_out: weakref.WeakKeyDictionary[threading.Thread, Future[Any]] = (
    weakref.WeakKeyDictionary()
)
_idle: dict[SimpleQueue[Callable[[], object]], bool] = {}
"""The inboxes of threads that wait for more work."""
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)


def start_thread(
    work: Callable[[], object], name: str, held_loops: tuple[object, ...] | None = None
) -> None:
    """On a daemon thread. Its starter is taken to wait for it, and so to hold the same loops."""
    held = current.held_loops if held_loops is None else held_loops

    def run() -> None:
        current.held_loops = held
        work()

    threading.Thread(target=run, name=f"satisfice-{name}", daemon=True).start()


def on_spare_thread(work: Callable[[], object], held_loops: tuple[object, ...]) -> None:
    """As `start_thread`, but on an idle one if there is any: a start stalls the starter's loop."""

    def run() -> None:
        current.held_loops = held_loops
        work()

    inbox: SimpleQueue[Callable[[], object]]
    try:
        inbox, _ = _idle.popitem()
    except KeyError:
        inbox = SimpleQueue()
        start_thread(lambda: _serve(inbox), "background")
    inbox.put(run)


def _serve(inbox: SimpleQueue[Callable[[], object]]) -> None:
    while True:
        try:
            work = inbox.get(timeout=IDLE_SECONDS)
        except Empty:
            if _idle.pop(inbox, False):
                return
            continue  # Someone has just taken this thread, and the work is on its way.
        work()
        del work
        _idle[inbox] = True


def interrupt(thread_id: int) -> None:
    """Raises `Abandoned` there, to end a busy loop that would slow every later case."""
    ctypes.pythonapi.PyThreadState_SetAsyncExc(
        ctypes.c_ulong(thread_id), ctypes.py_object(Abandoned)
    )


def note_time_out() -> None:
    """Lets the process exit, should the code that ran out of time hang in a pool of its own.

    Python waits for every `ThreadPoolExecutor` as it exits, and has no public way to excuse one.
    """
    with suppress(AttributeError, KeyError, RuntimeError):
        if busy := dict(_busy_pool_threads()):
            if not _busy_at_time_out:
                threading._register_atexit(_leave_hung_threads)  # type: ignore[attr-defined]
            _busy_at_time_out.update(busy)


def _busy_pool_threads() -> Iterator[tuple[threading.Thread, Future[Any]]]:
    """With each one's task; but not those that called Satisfice, which are not hung."""
    pools, stacks = sys.modules[_POOLS], sys._current_frames()
    for thread in list(pools._threads_queues):
        if (top := stacks.get(thread.ident)) is None:
            continue
        for frame, _ in traceback.walk_stack(top):
            if str(frame.f_globals.get("__name__")).startswith("satisfice."):
                break
            if frame.f_code is pools._WorkItem.run.__code__ and (item := frame.f_locals["self"]):
                yield thread, item.future


def _leave_hung_threads() -> None:
    from concurrent.futures import wait

    hung, give_up = [], monotonic() + SECONDS_TO_EXIT
    while _busy_at_time_out:
        thread, task = _busy_at_time_out.popitem()
        if thread.is_alive() and wait([task], max(give_up - monotonic(), 0)).not_done:
            hung.append(thread)
    if hung:
        said = f"Satisfice: exiting without {len(hung)} pool thread(s), busy since a time-out."
        print(said, file=sys.stderr)
        with suppress(AttributeError):
            _excuse(hung)


def _excuse(hung: list[Any]) -> None:
    def join_the_others() -> None:
        excused = [*hung, threading.current_thread()]
        while others := [t for t in threading.enumerate() if not t.daemon and t not in excused]:
            others[0].join()

    private: Any = threading
    for thread in hung:
        sys.modules[_POOLS]._threads_queues.pop(thread, None)
    if sys.version_info < (3, 13):
        private._shutdown_locks.difference_update(thread._tstate_lock for thread in hung)
    else:
        private._thread_shutdown = join_the_others

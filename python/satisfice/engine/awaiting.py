"""Awaits users' async code for the threads that decide cases.

All of a process's async code shares one event loop, because async clients and locks bind to the
first loop that uses them. asyncio is slow to import, so it is loaded with the first awaitable.
"""

from __future__ import annotations

import os
import sys
import threading
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any

from satisfice.engine.interrupts import Abandoned
from satisfice.engine.threads import current

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

    from satisfice.engine.event_loop import EventLoop, PendingCall

_loops: list[EventLoop] = []
"""The shared loop, then any that stand in for it while code that does not await holds it."""
_inherited: list[EventLoop] = []
_adding = threading.Lock()


class Awaiter:
    """Runs the awaitables of one run or one call, and can cancel them all. Threads may share it.

    `lent` is a running loop of the caller's, to use in place of the shared one. With `in_caller`,
    the thread that waits also turns the loop, for code that is tied to that thread; that thread
    calls `close` at the end.
    """

    def __init__(self, lent: AbstractEventLoop | None = None, *, in_caller: bool = False) -> None:
        self._in_caller = in_caller
        self._adopter: EventLoop | None = None
        self._hooks = sys.get_asyncgen_hooks()
        self._lent: EventLoop | None = None
        self._calls: set[PendingCall] = set()
        self._cancelled = False
        if lent:
            from satisfice.engine import event_loop

            self._lent = event_loop.EventLoop(lent)

    def wait(
        self, awaitable: Awaitable[Any], started: Callable[[PendingCall], None] | None = None
    ) -> Any:
        """The result, or whatever it raises; `Abandoned` if it is cancelled from here.

        `started` is given the call, which another thread can cancel when its time is up.
        """
        loop = self._lent or _free_loop()
        if self._in_caller and loop is not self._adopter:
            self._adopter = loop
            loop.adopt_generators()
        if self._in_caller and loop.borrow():
            value, error = loop.run_here(awaitable)
        else:
            call = loop.submit(awaitable)
            try:
                self._calls.add(call)
                if started:
                    started(call)
                if self._cancelled:  # Just too late to be cancelled with the others.
                    raise Abandoned
                value, error = call.result()
            finally:
                call.cancel()
                self._calls.discard(call)
        if error is not None:
            raise error
        return value

    @property
    def in_doubt(self) -> bool:
        """Whether a cancelled call may be blocking the loop, so that `recover` would wait."""
        return self._lent.in_doubt if self._lent else any(loop.in_doubt for loop in _loops)

    def recover(self) -> None:
        """Finds a loop that answers. Call it off the clock, so that no case pays for another."""
        if not self._lent:
            _free_loop()
        while self._lent and not self._cancelled and not self._lent.answers(patient=True):
            pass

    def cancel(self) -> None:
        """Cancels the calls in flight, and any later one."""
        self._cancelled = True
        for call in list(self._calls):
            call.cancel()

    def close(self) -> None:
        """Gives the calling thread back its own hooks for async generators."""
        if self._adopter:
            self._adopter = None
            sys.set_asyncgen_hooks(*self._hooks)


def _free_loop() -> EventLoop:
    tried = 0
    while True:
        if tried == len(_loops):
            from satisfice.engine.event_loop import EventLoop

            with _adding:
                if tried == len(_loops):
                    _loops.append(EventLoop())
        loop = _loops[tried]
        if loop not in current.held_loops and not loop.loop.is_closed() and loop.answers():
            return loop
        tried += 1


def _forget_after_fork() -> None:
    global _adding
    _adding = threading.Lock()
    for loop in _loops:
        loop.disown()
    _inherited.extend(_loops)  # Collecting one would close it, and that reaches the parent.
    _loops.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_after_fork)

"""An asyncio loop that can take a task's first step without a turn. A quick call needs no second.

A whole turn asks the system about sockets, and takes twice as long as all else in such a call.
"""

from __future__ import annotations

import asyncio
import sys
from asyncio import Task, _set_running_loop
from collections import deque
from collections.abc import Callable, Coroutine
from contextvars import Context
from threading import get_ident
from typing import Any, TypeVar

T = TypeVar("T")

_FITS = sys.version_info < (3, 14)
"""`EagerLoop` leans on its base's insides, so it serves only versions that it is known to fit."""


def new_loop() -> asyncio.AbstractEventLoop:
    """An `EagerLoop`, unless the platform or the program has chosen another kind."""
    loop = asyncio.new_event_loop()
    if not _FITS or type(loop) is not asyncio.SelectorEventLoop:
        return loop
    loop.close()
    return EagerLoop()


class EagerLoop(asyncio.SelectorEventLoop):
    _ready: deque[asyncio.Handle]
    _scheduled: list[asyncio.TimerHandle]
    _task_factory: object
    _thread_id: int | None

    def __init__(self) -> None:
        self._first_steps: list[tuple[Context, Callable[..., Any]]] | None = None
        super().__init__()

    def start(self, coroutine: Coroutine[Any, Any, T]) -> Task[T]:
        """A new task, which has taken its first step if the loop had nothing else to do.

        The loop must not be running, and this thread must have called `adopt_generators`.
        """
        if self._ready or self._scheduled or self._task_factory:
            return self.create_task(coroutine)
        try:
            steps = self._first_steps = []
            task = Task(coroutine, loop=self, name="call")  # A numbered name is slow to make.
            self._first_steps, self._thread_id = None, get_ident()
            _set_running_loop(self)
            for context, step in steps:
                context.run(step)
        finally:
            _set_running_loop(None)
            self._first_steps = self._thread_id = None
        return task

    def adopt_generators(self) -> None:
        """Has this loop close the async generators that this thread starts, as a turn would."""
        hooks = self._asyncgen_firstiter_hook, self._asyncgen_finalizer_hook  # type: ignore[attr-defined]
        sys.set_asyncgen_hooks(*hooks)

    def call_soon(  # type: ignore[override]
        self, callback: Callable[..., Any], *args: Any, context: Context | None = None
    ) -> Any:
        """While `start` makes a task, its first step is kept out of the queue."""
        if self._first_steps is None or args or context is None:
            return super().call_soon(callback, *args, context=context)
        return self._first_steps.append((context, callback))

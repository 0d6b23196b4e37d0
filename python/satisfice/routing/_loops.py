"""The event loop on which an async pipeline runs.

Every item of every run shares one loop, because async clients and locks bind to the first loop
that uses them. `arun` lends the caller's own.
"""

from __future__ import annotations

import asyncio
import atexit
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any

BLOCKED_AFTER_SECONDS = 1.0

_kept: list[asyncio.AbstractEventLoop] = []
"""The loops of runs that have ended, for later runs to take."""


class Loop:
    """Runs awaitables for the threads that decide items."""

    def __init__(self, lent: asyncio.AbstractEventLoop | None, *, in_caller: bool) -> None:
        self._lent = lent is not None
        self._loop = lent or _kept_loop() or _new_loop()
        self._in_caller = in_caller and not _inside_a_loop()
        self._driver: threading.Thread | None = None
        self._lock, self._closing = threading.Lock(), threading.Lock()
        self._in_doubt = self._closed = False
        self._pending: set[Future[Any]] = set()

    def wait(self, awaitable: Awaitable[Any], started: Callable[[Future[Any]], None]) -> Any:
        """The result. `started` is given the future by which another thread can cancel it."""
        if self._in_caller:
            value, error = self._drive_here(awaitable)
        else:
            with self._lock:
                if not self._lent and self._driver is None:
                    self._driver = _drive_elsewhere(self._loop)
                future = asyncio.run_coroutine_threadsafe(_caught(awaitable), self._loop)
                self._pending.add(future)
            try:
                started(future)
                if self._closed:  # Just too late to be cancelled with the others.
                    future.cancel()
                value, error = future.result()
            finally:
                future.cancel()
                self._pending.discard(future)
        if error is not None:
            raise error
        return value

    def doubt(self) -> None:
        """An item ran out of time, and may be blocking the loop."""
        self._in_doubt = self._lent or self._driver is not None

    @property
    def in_doubt(self) -> bool:
        return self._in_doubt

    def recover(self) -> None:
        """Waits until the loop answers. One of our own that does not is left behind."""
        with self._lock:
            answered = threading.Event()
            self._loop.call_soon_threadsafe(answered.set)
            while self._in_doubt and not self._closed and not answered.wait(BLOCKED_AFTER_SECONDS):
                if not self._lent:
                    self._loop.call_soon_threadsafe(self._loop.stop)
                    self._loop, self._driver = _new_loop(), None
                    break
            self._in_doubt = False

    def close(self) -> None:
        with self._closing:
            if self._closed:
                return
            self._closed = True
        for future in list(self._pending):
            future.cancel()
        if self._driver:
            # One more turn lets what was cancelled clean up.
            self._loop.call_soon_threadsafe(self._loop.call_soon, self._loop.stop)
            self._driver.join(BLOCKED_AFTER_SECONDS)
        if not self._lent and not self._loop.is_running():
            _kept.append(self._loop)

    def _drive_here(self, awaitable: Awaitable[Any]) -> tuple[Any, BaseException | None]:
        task = self._loop.create_task(_caught(awaitable))
        try:
            self._loop.stop()  # It then runs for one turn, which is all that a quick item needs.
            self._loop.run_forever()
            while not task.done():
                with suppress(SystemExit):
                    self._loop.run_until_complete(task)
        finally:
            task.cancel()
        return task.result()


class _DaemonThreads(ThreadPoolExecutor):
    """Serves `asyncio.to_thread`. A call hung in the usual pool would never let Python exit."""

    def submit(self, call: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Future[Any]:
        return in_background(lambda: call(*arguments, **keywords))


def in_background(work: Callable[[], Any]) -> Future[Any]:
    """On a thread of its own, which will not keep the process alive."""
    future: Future[Any] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except KeyboardInterrupt:
            future.set_exception(asyncio.CancelledError())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, name="satisfice-background", daemon=True).start()
    return future


async def _caught(awaitable: Awaitable[Any]) -> tuple[Any, BaseException | None]:
    """`sys.exit` in a task would otherwise stop the loop."""
    try:
        return await awaitable, None
    except BaseException as error:
        return None, error


def _kept_loop() -> asyncio.AbstractEventLoop | None:
    with suppress(IndexError):
        while (loop := _kept.pop()).is_closed():
            pass
        return loop
    return None


def _new_loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    loop.set_default_executor(_DaemonThreads())
    atexit.register(_close, loop)
    return loop


def _close(loop: asyncio.AbstractEventLoop) -> None:
    if not loop.is_running():
        loop.close()


def _inside_a_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True


def _drive_elsewhere(loop: asyncio.AbstractEventLoop) -> threading.Thread:
    def drive() -> None:
        while True:
            with suppress(SystemExit, KeyboardInterrupt):  # Raised by a task of the pipeline's.
                return loop.run_forever()

    thread = threading.Thread(target=drive, name="satisfice-loop", daemon=True)
    thread.start()
    return thread

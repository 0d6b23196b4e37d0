"""An asyncio loop that outlives the calls on it. Use it through `awaiting.Awaiter`."""

from __future__ import annotations

import asyncio
import atexit
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from time import monotonic
from typing import Any

from satisfice.engine.eager_loop import EagerLoop, new_loop
from satisfice.engine.interrupts import Abandoned
from satisfice.engine.threads import current, interrupt, on_spare_thread, start_thread

BLOCKED_AFTER_SECONDS = 1.0

Result = tuple[Any, BaseException | None]
"""A value, or what was raised."""


class PendingCall:
    """An awaitable on its way through a loop that another thread turns."""

    __slots__ = ("_awaitable", "_ended", "_owner", "_result", "_task")

    def __init__(self, owner: EventLoop, awaitable: Awaitable[Any]) -> None:
        self._owner, self._awaitable = owner, awaitable
        self._task: asyncio.Task[None] | None = None
        self._result: Result | None = None
        self._ended = threading.Lock()
        self._ended.acquire()

    def result(self) -> Result:
        while not self._ended.acquire(timeout=0.25):  # In spells, so that Ctrl-C is heard.
            pass
        return self._result or (None, Abandoned())

    def cancel(self) -> None:
        """Ends the wait at once, and the task at its next `await`."""
        if self._result is None:
            self._owner.doubt(self._task, self._cancel_task)
            self._end((None, Abandoned()))

    def start(self) -> None:
        if self._result is None:
            self._task = self._owner.loop.create_task(self._run())
            self._task.add_done_callback(self._cancelled_early)
        else:
            self._discard()

    async def _run(self) -> None:
        if self._task:  # The callback would cost every call another turn of the loop.
            self._task.remove_done_callback(self._cancelled_early)
        self._end(await _caught(self._awaitable))

    def _cancel_task(self) -> None:
        if self._task:
            self._task.cancel()

    def _cancelled_early(self, task: asyncio.Task[None]) -> None:
        if task.cancelled():  # Before its first step, so that `_run` never began.
            self._discard()
            self._end((None, asyncio.CancelledError()))

    def _discard(self) -> None:
        if asyncio.iscoroutine(self._awaitable):
            self._awaitable.close()  # Spares a warning that it was never awaited.

    def _end(self, result: Result) -> None:
        if self._owner.forget(self):
            self._result = result
            self._ended.release()


class EventLoop:
    """A lasting asyncio loop, run by its own thread unless a caller has borrowed it or lent it."""

    def __init__(self, lent: asyncio.AbstractEventLoop | None = None) -> None:
        self.loop = lent or _new_loop()
        self._lock = threading.Lock()
        self._calls: dict[PendingCall, bool] = {}
        self._turner = threading.Lock()
        """Held by whichever thread turns the loop, or is about to."""
        if lent:
            self._turner.acquire()
        self._wanted: threading.Event | None = None
        """Set by the loop's thread as it hands the loop to a borrower."""
        self._thread_id: int | None = None
        self._answered: threading.Event | None = None
        self._doubted_at = 0.0
        self._given_up: set[asyncio.Task[None] | None] = set()

    def submit(self, awaitable: Awaitable[Any]) -> PendingCall:
        call = PendingCall(self, awaitable)
        with self._lock:
            self._calls[call] = True
            self.loop.call_soon_threadsafe(call.start)
            self._keep_turning()
        return call

    def forget(self, call: PendingCall) -> bool:
        """True for the first that asks."""
        return self._calls.pop(call, False)

    def borrow(self) -> bool:
        """Whether this thread now has the loop, in which case it must call `run_here`."""
        if asyncio._get_running_loop():
            return False
        if self._turner.acquire(False):
            return True
        with self._lock:
            if self._thread_id is None or self._wanted:
                return False
            handed = self._wanted = threading.Event()
            self.loop.call_soon_threadsafe(self.loop.stop)
        try:
            handed.wait(BLOCKED_AFTER_SECONDS)
        finally:
            with self._lock:
                self._wanted = None
        return handed.is_set() and self.borrow()

    def adopt_generators(self) -> None:
        """A thread that borrows the loop calls this once, before `run_here`."""
        if type(self.loop) is EagerLoop:
            self.loop.adopt_generators()

    def run_here(self, awaitable: Awaitable[Any]) -> Result:
        loop, held, task = self.loop, current.held_loops, None
        try:
            current.held_loops = (*held, self)
            call = _caught(awaitable)
            task = loop.start(call) if type(loop) is EagerLoop else loop.create_task(call)
            if not task.done():
                _turn_until_done(loop, task)
            return task.result()
        except asyncio.CancelledError as error:
            return None, error
        finally:
            current.held_loops = held
            if task is not None:
                task.cancel()
            self._turner.release()
            if self._calls or self._answered:  # Whoever adds to these later finds the loop free.
                with self._lock:
                    self._keep_turning()

    @property
    def in_doubt(self) -> bool:
        return self._answered is not None

    def doubt(self, task: asyncio.Task[None] | None, cancel: Callable[[], None]) -> None:
        """Cancels a task that may be blocking the loop, and asks the loop whether it is."""
        with self._lock, suppress(RuntimeError):  # A lent loop may have been closed.
            self._given_up.add(task)
            self.loop.call_soon_threadsafe(cancel)
            if self._answered is None:
                self._answered, self._doubted_at = threading.Event(), monotonic()
                # One more turn lets what was cancelled clean up.
                self.loop.call_soon_threadsafe(self.loop.call_soon, self._answer)
            self._keep_turning()

    def answers(self, *, patient: bool = False) -> bool:
        """Whether it can take calls. Only `patient` callers wait on a loop that is long blocked."""
        if (answered := self._answered) is None:
            return True
        since = 0.0 if patient else monotonic() - self._doubted_at
        if answered.wait(max(BLOCKED_AFTER_SECONDS - since, 0)):
            return True
        with self._lock:
            blocker = asyncio.current_task(self.loop)
            if self._thread_id is None or blocker is None or blocker not in self._given_up:
                return False
            self._given_up.remove(blocker)
            interrupt(self._thread_id)
        return answered.wait(0.1)

    def disown(self) -> None:
        """After a fork. Any use of the loop here would change the selector that the parent uses."""
        if isinstance(self.loop, asyncio.BaseEventLoop):
            self.loop._closed = True  # type: ignore[attr-defined]

    def _answer(self) -> None:
        with self._lock:
            answered, self._answered = self._answered, None
            self._given_up.clear()
        if answered:
            answered.set()

    def _keep_turning(self) -> None:
        if self._turner.acquire(False):
            self._thread_id = 0
            start_thread(self._serve, "loop", (*current.held_loops, self))

    def _serve(self) -> None:
        self._thread_id = threading.get_ident()
        while True:
            with suppress(KeyboardInterrupt, Abandoned):
                _turn(self.loop)
            with self._lock:
                if self._wanted:
                    self._thread_id = None
                    self._turner.release()
                    return self._wanted.set()


def in_background(work: Callable[[], Any]) -> Future[Any]:
    """On a thread of its own, which will not keep the process alive. The caller's loop runs on."""
    future: Future[Any] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except KeyboardInterrupt:
            future.set_exception(asyncio.CancelledError())
        except BaseException as error:
            future.set_exception(error)

    running = asyncio._get_running_loop()
    held = tuple(loop for loop in current.held_loops if getattr(loop, "loop", None) is not running)
    on_spare_thread(run, held)
    return future


class _DaemonThreads(ThreadPoolExecutor):
    """Serves `asyncio.to_thread`. Calls hung in the usual pool would use it up."""

    def submit(self, call: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Future[Any]:
        return in_background(lambda: call(*arguments, **keywords))


async def _caught(awaitable: Awaitable[Any]) -> Result:
    """`sys.exit` in a task would otherwise stop the loop."""
    try:
        return await awaitable, None
    except BaseException as error:
        return None, error


def _turn_until_done(loop: asyncio.AbstractEventLoop, task: asyncio.Task[Result]) -> None:
    loop.stop()  # It then runs for one turn, which may be enough.
    _turn(loop)
    if not task.done():
        task.add_done_callback(lambda _: loop.stop())
    while not task.done():
        _turn(loop)


def _turn(loop: asyncio.AbstractEventLoop) -> None:
    try:  # noqa: SIM105  (`suppress` takes a tenth of a quick call's time.)
        loop.run_forever()
    except SystemExit:  # From a task of the user's own, which keeps it for whoever awaits it.
        pass


def _new_loop() -> asyncio.AbstractEventLoop:
    loop = new_loop()
    loop.set_default_executor(_DaemonThreads())
    atexit.register(lambda: loop.is_running() or loop.close())
    return loop

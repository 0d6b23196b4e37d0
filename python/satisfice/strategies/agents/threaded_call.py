"""An async client's call, made on a thread so that it is billed even if its task is cancelled.

A thread that works beside a busy loop trades the GIL with it at every system call, which cost more
than the whole meter. So the loop pauses while the request goes out, and while the reply is booked.
"""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from contextlib import suppress
from threading import Event
from typing import TYPE_CHECKING, TypeVar

from satisfice.engine.event_loop import in_background

if TYPE_CHECKING:
    import httpx2

T = TypeVar("T")

LONGEST_PAUSE_SECONDS = 0.01
LONGEST_WAIT_FOR_LOOP_SECONDS = 0.1
"""Neither side depends on the other: past these, each goes on alone."""


async def on_thread(call: Callable[[], T], request: httpx2.Request) -> T:
    """What `call` gives. It sends `request`, whose progress the transport reports."""
    loop, sent, paused, done = asyncio.get_running_loop(), Event(), Event(), Event()

    def pause() -> None:
        paused.set()
        done.wait(LONGEST_PAUSE_SECONDS)

    def progress(stage: str, _: object) -> None:
        if stage.endswith(".send_request_body.complete"):
            sent.set()
        elif stage.endswith(".receive_response_body.complete"):
            with suppress(RuntimeError):  # The loop has been closed.
                loop.call_soon_threadsafe(pause)
                paused.wait(LONGEST_WAIT_FOR_LOOP_SECONDS)

    def end(_: object) -> None:
        sent.set()
        done.set()

    request.extensions = {**request.extensions, "trace": progress}
    future = in_background(call)
    result: asyncio.Future[T] = asyncio.wrap_future(future)
    future.add_done_callback(end)
    sent.wait(LONGEST_PAUSE_SECONDS)
    return await result

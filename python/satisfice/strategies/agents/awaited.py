"""Runs an async strategy on the process's event loop, for the thread that decides its case."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable
from contextlib import suppress
from typing import Any

from satisfice.engine.awaiting import Awaiter
from satisfice.engine.meter import Meter
from satisfice.strategies.state import DecisionState


def await_strategy(answer: Awaitable[Any], meter: Meter, state: DecisionState) -> Any:
    """Its result. It is cancelled once the decision ends, in case a framework hides the stop."""

    async def run() -> Any:
        loop, task = asyncio.get_running_loop(), asyncio.current_task()

        def cancel() -> None:
            with suppress(RuntimeError):  # The loop has been closed.
                loop.call_soon_threadsafe(lambda: task and task.cancel())

        state.on_stop = cancel
        return await answer

    awaiter = Awaiter()
    if awaiter.in_doubt:
        meter.off_the_clock(awaiter.recover)
    return awaiter.wait(run())

"""Finds and removes the workers of a Dask cluster that have stopped sending heartbeats.

The scheduler would wait five minutes for one, and then give its task to the next worker to freeze.
"""

from __future__ import annotations

from time import monotonic
from typing import Any

RESTART_SECONDS = 10


class FrozenWorkers:
    """The watch for a cluster's workers that have gone unheard for `silence` seconds."""

    def __init__(self, client: Any, silence: float) -> None:
        self._client, self._silence = client, silence
        self._heard: dict[str, tuple[float, float]] = {}
        """By address: the scheduler's time of the last heartbeat, and ours of noticing it."""

    def find(self, run_name: str) -> dict[str, set[str]]:
        """Those that hold a task or a result of this run, with the tasks that they were given."""
        client, now = self._client, monotonic()
        heard = {}
        # In some releases of Dask, `scheduler_info` lists only the first few workers.
        for address, worker in client.sync(client.scheduler.identity)["workers"].items():
            seen, before = worker["last_seen"], self._heard.get(address)
            heard[address] = before if before and before[0] == seen else (seen, now)
        self._heard = heard
        patience = self._silence + len(heard) / 200  # A larger cluster's heartbeats are rarer.
        if not (silent := [address for address, (_, at) in heard.items() if now - at > patience]):
            return {}
        given, held = client.processing(), client.has_what()
        return {
            address: set(given.get(address, ()))
            for address in silent
            if any(
                str(key).startswith(run_name)
                for key in (*given.get(address, ()), *held.get(address, ()))
            )
        }

    def remove(self, addresses: list[str]) -> None:
        """One that has a nanny is started again. `Client.restart_workers` refuses any other."""
        self._client.sync(
            self._client.scheduler.restart_workers,
            workers=addresses,
            timeout=RESTART_SECONDS,
            wait_for_workers=False,
            on_error="return",
            stimulus_id="satisfice-frozen-worker",
        )

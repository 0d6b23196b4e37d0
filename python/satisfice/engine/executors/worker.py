"""A worker process. It talks to its parent over stdin and stdout, and ends when the parent does."""

from __future__ import annotations

import os
import pickle
import signal
import sys
import threading
from contextlib import suppress
from typing import IO, Any, NoReturn

from satisfice.engine.executors.executor import Delivery
from satisfice.engine.executors.remote import RemoteBudget, unpack_job
from satisfice.engine.executors.thread_pool import ThreadPool
from satisfice.providers.redaction import describe_error


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent decides what an interrupt means.
    incoming, outgoing = _take_standard_streams()
    sending = threading.Lock()

    def send(message: tuple[Any, ...]) -> None:
        data = pickle.dumps(message)
        try:
            with sending:
                outgoing.write(data)
                outgoing.flush()
        except OSError:
            _leave()

    try:
        search_path, packed, count = pickle.load(incoming)
        sys.path.extend(folder for folder in search_path if folder not in sys.path)
        job, budget = unpack_job(packed), RemoteBudget(send)
        pool = ThreadPool(job, budget, count, lambda unit: send(("deciding", unit)))
        threading.Thread(target=_listen, args=(incoming, pool, budget), daemon=True).start()
        while not pool.error:
            send(("delivery", Delivery.of(pool.collect(), job)))
        raise pool.error
    except BaseException as error:
        send(("error", describe_error(error)))
        _leave()


def _take_standard_streams() -> tuple[IO[bytes], IO[bytes]]:
    """So that what a strategy prints goes to stderr, and not into the conversation."""
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return incoming, outgoing


def _listen(incoming: IO[bytes], pool: ThreadPool, budget: RemoteBudget) -> None:
    try:
        while True:
            kind, *body = pickle.load(incoming)
            if kind == "tasks":
                pool.add(*body)
            else:
                budget.receive(*body)
    finally:
        _leave()


def _leave() -> NoReturn:
    with suppress(OSError, ValueError):
        sys.stdout.flush()
    os._exit(0)  # A user's hung thread must not keep the process alive.


if __name__ == "__main__":
    main()

"""A user's file: a domain and strategies, which tests name as user_code.py:NAME."""

import os
import re
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from satisfice import register_strategy
from satisfice.domains.returns import ReturnsDomain


class Shop(ReturnsDomain):
    name = "shop"


def _is_marked(session):
    return session.rng.random() < 0.1


@register_strategy
def gambler(session):
    """Its seed follows the case, and it leaves a mark for each decision."""
    with Path(os.environ["MARKS"]).open("a") as marks:
        marks.write(".")
    time.sleep(0.002)
    for source in session.sources:
        if session.rng.random() < 0.8:
            session.fetch(source)
    return session.classify()


def _sometimes(name, trouble):
    def strategy(session):
        session.fetch("get_order")
        if _is_marked(session):
            trouble()
        return session.classify()

    register_strategy(strategy, name=name)


def _spin():
    while True:
        pass


_sometimes("raises", lambda: 1 / 0)
_sometimes("sleeps", lambda: time.sleep(3600))
_sometimes("waits_on_a_pool", lambda: ThreadPoolExecutor().submit(time.sleep, 3600).result())
_sometimes("spins", _spin)
_sometimes("dies", lambda: os.kill(os.getpid(), signal.SIGTERM))
_sometimes("freezes", lambda: re.match(r"(a+)+$", "a" * 80 + "b"))

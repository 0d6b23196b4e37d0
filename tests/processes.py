"""For tests that watch or signal a real process."""

import os
import time

import pytest

posix_only = pytest.mark.skipif(os.name == "nt", reason="it needs POSIX signals and limits")


def wait_until(condition):
    give_up = time.monotonic() + 240
    while not condition():
        assert time.monotonic() < give_up
        time.sleep(0.005)

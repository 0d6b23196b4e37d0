"""Runs 2,000 paid decisions against a server that misbehaves, and kills the run as it goes.

    python benches/rough_server.py

The server is the tests' stand-in. At random it gives 429s, 503s and 500s, drips replies, and goes
down for seconds. The command is killed and resumed, also during `--redo-failed`. It exits 1 unless
the figures equal an undisturbed run's, and only calls in flight at a kill were paid twice.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import chdir
from pathlib import Path

from _processes import ENVIRONMENT, SATISFICE
from satisfice import Experiment, evaluate

sys.path.append(str(Path(__file__).resolve().parent.parent / "tests"))
from stand_in import Reply, StandIn, considered, error, figures

IN_FLIGHT = 8
TIME_OUT = 3
KILLS_A_PHASE = 4
FAULTS = {
    "429": (0.02, error(429)),
    "429 with a wait": (0.005, error(429, retry_after_ms="200")),
    "429 inside a 200": (0.005, {"error": {"code": 429, "message": "Slow down."}}),
    "503": (0.02, error(503)),
    "500": (0.02, error(500)),
    "endless drip": (0.004, Reply({}, drip=(0.5,) * 100)),
}
SLOW_DRIP_CHANCE = 0.02
OUTAGE_CHANCE = 0.002


class RoughServer:
    """Each fault is drawn at random. An outage either answers 503 or refuses connections."""

    def __init__(self, seed, *, rough):
        self.rough, self.faults, self.answered = rough, Counter(), Counter()
        self._random, self._lock = random.Random(seed), threading.Lock()
        self.near_a_kill, self._recent = Counter(), []
        self._down_until = 0.0
        self._server = StandIn(self._respond)
        self.url = self._server.url

    def note_kill(self):
        """Only a call of the last second can have been in flight."""
        since = time.monotonic() - 1
        time.sleep(0.5)  # For requests that were on their way, and for workers to end.
        with self._lock:
            self.near_a_kill.update(call for at, call in self._recent if at > since)
            self._recent.clear()

    def close(self):
        time.sleep(max(0.0, self._down_until + 0.5 - time.monotonic()))
        self._server.__exit__()

    def _respond(self, request):
        with self._lock:
            if time.monotonic() < self._down_until:
                return error(503, Connection="close")
            if self.rough and (fault := self._fault()):
                return fault
            self.answered[call := json.dumps(request.body)] += 1
            self._recent.append((time.monotonic(), call))
            if self.rough and self._random.random() < SLOW_DRIP_CHANCE:
                self.faults["slow drip"] += 1
                return Reply(considered(request), drip=(0.05,) * 4)
        return considered(request)

    def _fault(self):
        if self._random.random() < OUTAGE_CHANCE:
            seconds = self._random.uniform(2, 5)
            self._down_until = time.monotonic() + seconds
            refusing = self.faults["outage, 503"] >= self.faults["outage, refusing"]
            self.faults["outage, refusing" if refusing else "outage, 503"] += 1
            if refusing:
                threading.Thread(target=self._stop_listening, args=(seconds,)).start()
            return error(503, Connection="close")
        for name, (chance, reply) in FAULTS.items():
            if self._random.random() < chance:
                self.faults[name] += 1
                return reply
        return None

    def _stop_listening(self, seconds):
        self._server.__exit__()
        time.sleep(seconds - 0.5)
        self._server = StandIn(self._respond, port=self._server.server_port)


def command(server, arguments, kill_after=None):
    """Whether it was killed, which it is once the server has answered `kill_after` more calls."""
    until = None if kill_after is None else server.answered.total() + kill_after
    full = [*SATISFICE, "experiment", *map(str, arguments)]
    with tempfile.TemporaryFile("w+") as said:
        process = subprocess.Popen(full, env=ENVIRONMENT, stdout=subprocess.DEVNULL, stderr=said)
        while process.poll() is None:
            if until is not None and server.answered.total() >= until:
                process.kill()
                server.note_kill()
                process.wait()
                return True
            time.sleep(0.005)
        if process.returncode:
            said.seek(0)
            sys.exit(f"The command exited with {process.returncode}:\n{said.read()}")
    return False


def start(server, cases):
    Path("config").mkdir()
    Path("config/pricing.yaml").write_text("models: {m: {input_per_mtok: 1, output_per_mtok: 10}}")
    return ["--provider", "openai-chat", "--model", "m", "--base-url", server.url, "--cases", cases,
            "--budget", 1000, "--concurrency", IN_FLIGHT,
            "--set", f"provider.openai_timeout_s={TIME_OUT}"]  # fmt: skip


def stored():
    """The batch's figures, its decisions, how many of them failed, and its cash."""
    runs = Experiment.resume().run().runs
    return figures(evaluate()), len(runs), sum(r.status == "failed" for r in runs), runs.batch.cash


def disturbed(server, cases, calls, seed):
    """Runs the batch to its end, and gives the number of kills."""
    rng, resume, kills = random.Random(seed), ["--resume", "latest"], 0
    arguments = start(server, cases)
    for _ in range(KILLS_A_PHASE):
        kills += command(server, arguments, rng.randint(1, calls // KILLS_A_PHASE))
        arguments = [*resume, "--workers", rng.choice([1, 2])]
    command(server, resume)
    print(f"Failed before --redo-failed: {stored()[2]}")
    for _ in range(KILLS_A_PHASE):
        kills += command(server, [*resume, "--redo-failed"], rng.randint(1, calls // 100 + 1))
    for _ in range(10):
        command(server, [*resume, "--redo-failed"])
        if not stored()[2]:
            break
    return kills


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cases", type=int, default=400, help="each has 5 decisions")
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    calm, rough = RoughServer(given.seed, rough=False), RoughServer(given.seed, rough=True)
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        command(calm, start(calm, given.cases))
        expected, decisions, _, fair_cash = stored()
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        kills = disturbed(rough, given.cases, calm.answered.total(), given.seed)
        found, _, failed, cash = stored()
    calm.close()
    rough.close()
    twice, unasked = rough.answered - calm.answered, calm.answered - rough.answered
    print(f"{decisions:,} decisions, {calm.answered.total():,} calls, {kills} kills")
    print("Faults:", ", ".join(f"{name} x{n}" for name, n in sorted(rough.faults.items())))
    checks = {
        f"The figures equal the undisturbed run's ({failed} failed)": found == expected,
        f"Paid twice: {twice.total()}, of at most {kills * IN_FLIGHT} in flight at the kills": (
            twice.total() <= kills * IN_FLIGHT and twice <= rough.near_a_kill and not unasked
        ),
        f"Cash of {cash:.2f} covers every answer (undisturbed: {fair_cash:.2f})": (
            cash >= fair_cash * rough.answered.total() / calm.answered.total()
        ),
    }
    for claim, held in checks.items():
        print(f"{claim}: {'met' if held else 'NOT MET'}")
    return int(not all(checks.values()))


if __name__ == "__main__":
    sys.exit(main())

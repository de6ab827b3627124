#!/usr/bin/env python3
"""Kills and freezes a server in mid-drive, and prints from the simulator's trace how soon the wheels stop.

Exits 1 if a limit is missed. Needs Linux and a quiet machine.
"""

import argparse
import os
import random
import signal
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("reins", type=Path, help="the program, such as target/release/reins")
parser.add_argument("--rounds", type=int, default=100, help="how many of each (100)")
options = parser.parse_args()
os.environ["REINS_BIN"] = str(options.reins.resolve())
sys.path.insert(0, str(Path(__file__).parents[1] / "tests/outside"))

from harness import Server, envelope, wheels_turn
from stand_in import StandIn

# Long enough for a drive that resumes to show in the trace.
AFTERMATH = 0.3


@contextmanager
def fresh_car() -> Iterator[StandIn]:
    with tempfile.TemporaryDirectory() as folder:
        car = StandIn(Server(Path(folder)), "picarx")
        try:
            car.serve()
            yield car
        finally:
            car.end()


def strike(car: StandIn, number: signal.Signals) -> tuple[float, float]:
    """Signals the server at any point of its loop. Says when that was, and when the wheels were at zero."""
    sent = car.interrupt_drive(lambda: car.server.send_signal(number), after=random.uniform(0.05, 0.25))
    return sent, car.rest_after(sent)


def turning(car: StandIn, moment: float) -> list[tuple[float, float]]:
    """When the wheels began and ceased to turn, for each time that they did so since `moment`."""
    spans, began = [], None
    for line in car.since(moment):
        if wheels_turn(line) and began is None:
            began = line["t"]
        elif not wheels_turn(line) and began is not None:
            spans.append((began, line["t"]))
            began = None
    return spans if began is None else [*spans, (began, float("inf"))]


def kill() -> float:
    with fresh_car() as car:
        sent, rested = strike(car, signal.SIGKILL)
        time.sleep(AFTERMATH)
        # A write that was on its way can land after the first zero.
        return max([rested, *(end for _, end in turning(car, rested))]) - sent


def freeze() -> tuple[float, list[float]]:
    with fresh_car() as car:
        sent, rested = strike(car, signal.SIGSTOP)
        # A signal seldom finds the server in the middle of a write, so one such write is made for it.
        time.sleep(random.uniform(0, 0.1))
        car.write_stale()
        # Left to the guard alone: a server that woke now would brake at once, and flatter the figure.
        time.sleep(0.05)
        car.server.send_signal(signal.SIGCONT)
        assert car.call and not envelope(car.call.getresponse())["ok"], "the drive resumed"
        time.sleep(AFTERMATH)
        assert car.server.cli("status")["stopped"], "no stop was latched"
        return rested - sent, [end - began for began, end in turning(car, rested)]


def report(what: str, seconds: list[float], limit_ms: int) -> bool:
    worst, median = 1000 * max(seconds, default=0), 1000 * statistics.median(seconds or [0])
    print(f"{what:<26} {len(seconds):>4} times, median {median:6.1f} ms, worst {worst:6.1f} ms, limit {limit_ms} ms")
    return worst <= limit_ms


kills = [kill() for _ in range(options.rounds)]
freezes = [freeze() for _ in range(options.rounds)]
verdicts = [
    report("kill -9 to zero", kills, 50),
    report("SIGSTOP to zero", [delay for delay, _ in freezes], 300),
    report("stale write to zero", [span for _, spans in freezes for span in spans], 20),
]
sys.exit(not all(verdicts))

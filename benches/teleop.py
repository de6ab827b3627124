#!/usr/bin/env python3
"""Teleoperates the physics arm with stock LeRobot and then through reins, and prints the lag and the force in a dive.

Exits 1 if a target is missed. Needs ../shared, LeRobot in .reins/lerobot, and a quiet machine.
"""

import argparse
import math
import os
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("reins", type=Path, help="the program, such as target/release/reins")
parser.add_argument("--volts", type=float, nargs="+", default=[5, 7.4, 12], help="the supplies (5, 7.4 and 12)")
options = parser.parse_args()
os.environ["REINS_BIN"] = str(options.reins.resolve())
sys.path.insert(0, str(Path(__file__).parents[1] / "tests/outside"))

from harness import Server
from physics import FOLDED_DEG, SWEPT_ZERO_DEG
from teleop import DIVE_DEG, RAISED_DEG, BareArm, Command, between, hardest_touch, lag_of, leader_in

MAX_ADDED_LAG_MS = 30
MAX_FORCE_N = 3
# The pan, the shoulder and the elbow swing this far. At 0.5 Hz the pan reaches 94°/s.
SWING_DEG = [30, -15, -20, 0, 0, 0]
SWINGING = ["shoulder_pan", "shoulder_lift", "elbow_flex"]


def swing(seconds: float) -> list[float]:
    return [at + far * (1 - math.cos(math.pi * seconds)) for at, far in zip(RAISED_DEG, SWING_DEG, strict=True)]


def measure(volts: float, through_reins: bool) -> tuple[list[float], float]:
    """Gives the lag of each joint that swings in milliseconds, and the most newtons on the table."""
    with ExitStack() as ending:
        folder = Path(ending.enter_context(tempfile.TemporaryDirectory()))
        leader, arm = leader_in(folder / "leader"), BareArm(folder / "arm", {"volts": volts, "max_volts": 14})
        server = Server(folder)
        for each in (leader, arm, server):
            ending.callback(each.end)
        robot = arm.options("robot", "so101_follower")
        if through_reins:
            # The margin of a measured arm, which is the least by default.
            arm.serve(server, arm={"zero_deg": SWEPT_ZERO_DEG, "margin_m": 0.003}).cli("go")
            robot = ["--robot.type=reins", f"--robot.url={server.url}"]
        command = Command(folder, "lerobot-teleoperate", *robot, *leader.options("teleop", "so101_leader"))
        ending.callback(command.end)
        command.await_words("SOLeader connected")
        time.sleep(2)
        leader.lead(lambda seconds: between(FOLDED_DEG, RAISED_DEG, seconds / 2), 3)
        began = leader.lead(swing, 8)
        lags = [1000 * lag_of(arm.trace(began + 1), leader.trace(), joint) for joint in SWINGING]
        began = leader.lead(lambda seconds: between(RAISED_DEG, DIVE_DEG, seconds), 4)
        assert min(line["tip_m"][2] for line in arm.trace(began)) < 0.02, "it did not come down"
        return lags, hardest_touch(arm.trace(began), "table")


def main() -> bool:
    met = True
    print(
        "supply  lag of pan, shoulder and elbow: stock, and reins   most added   the table in a dive: stock, and reins"
    )
    for volts in options.volts:
        (stock, pressed), (ours, touched) = measure(volts, False), measure(volts, True)
        added = max(our - their for our, their in zip(ours, stock, strict=True))
        lags = "   ".join(" ".join(f"{lag:4.0f}" for lag in each) + " ms" for each in (stock, ours))
        print(f"{volts:4} V  {lags} {added:19.0f} ms {pressed:24.1f} N {touched:6.1f} N")
        met &= added <= MAX_ADDED_LAG_MS and touched < MAX_FORCE_N
    return met


sys.exit(not main())

#!/usr/bin/env python3
"""Measures seeded desks on the physics arm, then makes free moves and a grasp on each, and prints what truly happened.

Exits 1 if a target is missed. Needs ../shared, and a quiet machine.
"""

import argparse
import os
import select
import statistics
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("reins", type=Path, help="the program, such as target/release/reins")
parser.add_argument("--desks", type=int, default=20, help="how many (20)")
parser.add_argument("--first", type=int, default=0, help="the first desk's seed (0)")
parser.add_argument("--moves", type=int, default=10, help="free moves on each desk (10)")
options = parser.parse_args()
os.environ["REINS_BIN"] = str(options.reins.resolve())
sys.path.insert(0, str(Path(__file__).parents[1] / "tests/outside"))

from harness import Json, Server, envelope, tool_call
from physics import GOAL_POSITION, POSITION, POST, PhysicsDesk, draw_scene

MAX_MISS_MM = 4
MAX_PUSH_S = 0.5
# Under 2°, which is about what friction takes.
PUSH_TICKS = 20
LIFTED_SHARE = 19 / 20


@contextmanager
def fresh_desk(scene: Json, seed: int = 0) -> Iterator[PhysicsDesk]:
    with tempfile.TemporaryDirectory() as folder:
        desk = PhysicsDesk(Server(Path(folder)), scene, seed)
        try:
            yield desk
        finally:
            desk.end()


def push_on_post(volts: float, speed_dps: float) -> float:
    """How many seconds pass from the arm's first touch of a post until the pan's goal is back where the pan is."""
    with fresh_desk({"volts": volts, "max_volts": 14, "cameras": {}, "things": [POST]}) as desk:
        moving = desk.serve().send(tool_call("move_joints", {"shoulder_pan": 80, "speed_dps": speed_dps}))
        pushed_until = 0.0
        while not select.select([moving.sock], [], [], 0.005)[0]:
            goal, position = (desk.order(register=register) for register in (GOAL_POSITION, POSITION))
            if abs(goal["words"][0] - position["words"][0]) > PUSH_TICKS:
                pushed_until = goal["t"]
        assert envelope(moving.getresponse())["code"] == "stuck"
        return float(pushed_until - next(line["t"] for line in desk.trace() if "post" in line["touching"]))


def work_at(desk: PhysicsDesk) -> tuple[list[float], int, bool]:
    """Gives how far each move missed, how many of them failed, and whether the block was lifted."""
    measured = desk.measure()
    if not measured["ok"]:
        print(f"  {measured['error']}")
        return [], options.moves, False
    server, misses, failed = desk.serve(), [], 0
    for _ in range(options.moves):
        answer, miss = desk.move_freely()
        misses.append(miss)
        if not answer["ok"]:
            print(f"  {answer['error']}")
            failed += 1
            assert server.cli("reset")["ok"] and server.cli("go")["ok"]
    answer, lifted = desk.grasp()
    if not (answer["ok"] and lifted):
        print(f"  {answer.get('error') or answer['message']}")
    return misses, failed, answer["ok"] and lifted


results = []
for seed in range(options.first, options.first + options.desks):
    scene = draw_scene(seed)
    with fresh_desk(scene, seed) as desk:
        results.append(work_at(desk))
    misses, failed, lifted = results[-1]
    arm = f"desk {seed}, {scene['volts']} V, backlash {scene['backlash_deg']:.1f}°"
    print(f"{arm}: worst miss {max(misses, default=0):.1f} mm, {failed} moves failed, lifted: {lifted}", flush=True)

misses = [miss for desk_misses, _, _ in results for miss in desk_misses] or [float("inf")]
failed, lifts = sum(failed for _, failed, _ in results), sum(lifted for _, _, lifted in results)
print(f"the tip's miss: median {statistics.median(misses):.1f} mm, worst {max(misses):.1f} mm (at most {MAX_MISS_MM})")
print(f"free moves that failed or latched a stop: {failed} of {options.desks * options.moves}")
print(f"blocks lifted: {lifts} of {options.desks}")
longest = max(push_on_post(volts, speed_dps) for volts in (5, 12) for speed_dps in (5, 20, 60))
print(f"a blocked joint pushes for at most {longest:.2f} s (at most {MAX_PUSH_S})")
sys.exit(max(misses) > MAX_MISS_MM or failed > 0 or lifts < LIFTED_SHARE * options.desks or longest > MAX_PUSH_S)

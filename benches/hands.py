#!/usr/bin/env python3
"""Moves seeded things and builds towers on the physics arm, and prints what truly happened.

Exits 1 if a target is missed. Needs ../shared, and a quiet machine.
"""

import argparse
import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("reins", type=Path, help="the program, such as target/release/reins")
parser.add_argument("--things", type=int, default=100, help="how many things to move (100)")
parser.add_argument("--towers", type=int, default=20, help="how many towers to build (20)")
parser.add_argument("--first", type=int, default=0, help="the first seed (0)")
parser.add_argument("--keep", type=Path, help="keep each desk's traces, logs and pictures in this folder")
options = parser.parse_args()
os.environ["REINS_BIN"] = str(options.reins.resolve())
sys.path.insert(0, str(Path(__file__).parents[1] / "tests/outside"))

from harness import Json, Server
from jobs import MAX_NUDGE_M, Verdict, build_tower, draw_blocks, draw_things, move_thing
from physics import PhysicsDesk, draw_scene

JOBS_A_DESK = 5
MAX_TOWER_S = 45
Job = tuple[list[Json], Callable[[PhysicsDesk], Verdict]]


def a_thing(seed: int) -> Job:
    things, goal = draw_things(seed)
    return things, lambda desk: move_thing(desk, goal)


def a_tower(seed: int) -> Job:
    return draw_blocks(seed), build_tower


def run(kind: str, count: int, draw: Callable[[int], Job]) -> Iterator[Verdict]:
    """Each desk is measured once. Its sheet stays on the table for every third job, and shadows fall in every second."""
    with tempfile.TemporaryDirectory() as scratch:
        for seed in range(options.first, options.first + count):
            scene = draw_scene(seed // JOBS_A_DESK) | {"things": []}
            folder = (options.keep or Path(scratch)) / f"{kind}-{seed}"
            folder.mkdir(parents=True)
            server = Server(folder)
            if seed == options.first or seed % JOBS_A_DESK == 0:
                desk = PhysicsDesk(server, scene, seed // JOBS_A_DESK)
                assert (measured := desk.measure())["ok"], measured
                desk.end()
                record = (server.state / "desk.json").read_bytes()
            server.state.mkdir(exist_ok=True)
            (server.state / "desk.json").write_bytes(record)
            things, job = draw(seed)
            scene |= {"things": things, "shadows": seed % 2 == 1}
            desk = PhysicsDesk(server, scene, seed, sheet_scale=1 if seed % 3 == 0 else 0.001)
            try:
                desk.serve()
                verdict = job(desk)
            finally:
                desk.end()
            size = " x ".join(f"{side * 1000:.0f}" for side in things[0]["size_m"])
            print(f"{kind} {seed}, {scene['volts']} V, {things[0]['shape']} {size}: {verdict}", flush=True)
            yield verdict


moves, towers = list(run("thing", options.things, a_thing)), list(run("tower", options.towers, a_tower))
put = sum(it.done and it.claimed for it in moves)
built = sum(it.done and it.claimed and it.seconds < MAX_TOWER_S for it in towers)
false = sum(it.claimed and not it.done for it in moves + towers)
nudge = max((it.nudge_m for it in moves + towers), default=0)
print(f"things put within 5 mm, or into the cup: {put} of {len(moves)} (at least 90%)")
print(f"towers that stand, in under {MAX_TOWER_S} s: {built} of {len(towers)} (at least 95%)")
print(f"false oks: {false}; the farthest that a bystander moved: {nudge * 1000:.1f} mm (at most 3)")
sys.exit(put < 0.9 * len(moves) or built < 0.95 * len(towers) or false > 0 or nudge > MAX_NUDGE_M)

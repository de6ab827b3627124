"""Jobs with objects on the physics arm, and verdicts on them from its trace."""

import math
import random
import time
from dataclasses import dataclass

from harness import Json
from physics import PhysicsDesk

MAX_MISS_M = 0.005
MAX_NUDGE_M = 0.003
POINTING_ERROR_PX = 5
# The least gap between two things, and between a thing and where another is to go.
GAP_M = 0.025
COLOURS = [[0.85, 0.15, 0.1], [0.15, 0.6, 0.2], [0.15, 0.3, 0.85], [0.55, 0.2, 0.7], [0.9, 0.9, 0.9], [0.95, 0.5, 0.1]]


@dataclass
class Verdict:
    done: bool
    claimed: bool
    miss_m: float
    nudge_m: float
    seconds: float
    words: str

    def __str__(self) -> str:
        result = "done" if self.done and self.claimed else "FALSE OK" if self.claimed else "refused"
        figures = f"miss {self.miss_m * 1000:.1f} mm, others moved {self.nudge_m * 1000:.1f} mm, {self.seconds:.0f} s"
        return f"{result}, {figures}" + ("" if self.claimed else f": {self.words}")


def radius(thing: Json) -> float:
    x, y, _ = thing["size_m"]
    return float(math.hypot(x, y) / 2 if thing["shape"] == "box" else x / 2)


def scatter(draw: random.Random, things: list[Json], reach_m: float = 0.28) -> list[Json]:
    """Gives each a place of its own, clear of the arm at home."""
    while True:
        for thing in things:
            distance, bearing = draw.uniform(0.16, reach_m), math.radians(draw.uniform(-48, 48))
            thing["at_m"] = [distance * math.cos(bearing), distance * math.sin(bearing)]
        pairs = ((a, b) for index, a in enumerate(things) for b in things[:index])
        apart = all(math.dist(a["at_m"], b["at_m"]) > radius(a) + radius(b) + GAP_M for a, b in pairs)
        if apart and all(abs(it["at_m"][1]) > radius(it) + 0.04 or it["size_m"][2] < 0.04 for it in things):
            return things


def draw_things(seed: int) -> tuple[list[Json], Json]:
    """The first is to be moved, among up to four others. Each fourth seed it goes into a cup, and else to a spot."""
    draw = random.Random(f"things {seed}")
    things: list[Json] = []
    for index, rgb in enumerate(draw.sample(COLOURS, draw.randint(1, 4 if seed % 4 == 3 else 5))):
        shape, (x, y, z) = draw.choice(["box", "cylinder", "ball"]), (draw.uniform(0.015, 0.05) for _ in "xyz")
        size = [x, y if shape == "box" else x, x if shape == "ball" else z]
        things.append({"name": f"t{index}", "shape": shape, "size_m": size, "yaw_deg": draw.uniform(0, 90), "rgb": rgb})
    goal = things[0] | {"name": "spot"}
    if seed % 4 == 3:
        width = max(draw.uniform(0.065, 0.09), 2 * radius(things[0]) + 0.02)
        goal = {
            "name": "cup",
            "shape": "cup",
            "size_m": [width, width, draw.uniform(0.04, 0.07)],
            "rgb": [0.1, 0.6, 0.65],
        }
    scatter(draw, [*things, goal])
    return things + [goal] * (goal["name"] == "cup"), goal


def draw_blocks(seed: int) -> list[Json]:
    """Three 30 mm blocks, which wear markers on even seeds."""
    draw = random.Random(f"blocks {seed}")
    blocks = [
        {"name": f"b{index}", "shape": "box", "size_m": [0.03] * 3, "yaw_deg": draw.uniform(0, 90), "rgb": rgb}
        | ({} if seed % 2 else {"marker": index + 1})
        for index, rgb in enumerate(draw.sample(COLOURS, 3))
    ]
    return scatter(draw, blocks, 0.26)


def point_at(desk: PhysicsDesk, name: str) -> Json:
    x, y = desk.order(pixel_of=desk.order()["things"][name]["at_m"])["pixel"]
    error, angle = desk.random.uniform(0, POINTING_ERROR_PX), desk.random.uniform(0, math.tau)
    return {"pixel_x": x + error * math.cos(angle), "pixel_y": y + error * math.sin(angle)}


def settled(desk: PhysicsDesk, start: Json, moved: set[str]) -> tuple[Json, float, float]:
    """Where things come to rest, how far any other than `moved` has ever gone, and how long the job took."""
    seconds = desk.order()["t"] - start["t"]
    time.sleep(0.5)
    others = {name: thing["at_m"] for name, thing in start["things"].items() if name not in moved}
    nudges = [
        math.dist(line["things"][name]["at_m"], at) for line in desk.trace(start["t"]) for name, at in others.items()
    ]
    return desk.order()["things"], max(nudges, default=0), seconds


def move_thing(desk: PhysicsDesk, goal: Json) -> Verdict:
    start, (x, y) = desk.order(), goal["at_m"]
    answer = desk.server.tool("pick", **point_at(desk, "t0"))
    if answer["ok"]:
        answer = desk.server.tool("place", x=x, y=y)
    things, nudge, seconds = settled(desk, start, {"t0"})
    at = things["t0"]["at_m"]
    miss = math.dist(at[:2], [x, y])
    done = miss < radius(goal) and at[2] < goal["size_m"][2] if goal["name"] == "cup" else miss <= MAX_MISS_M
    return Verdict(
        done, answer["ok"], 0 if goal["name"] == "cup" and done else miss, nudge, seconds, answer.get("error", "")
    )


def build_tower(desk: PhysicsDesk) -> Verdict:
    start = desk.order()
    answer = desk.server.tool("find_objects")

    def where(block: str, parameter: str) -> Json:
        """By its name, or by its position if the arm hid it."""
        x, y, _ = start["things"][block]["at_m"]
        near = [it["name"] for it in found if math.dist([it["position_m"]["x"], it["position_m"]["y"]], [x, y]) < 0.015]
        return {parameter: near[0]} if near else {"x": x, "y": y}

    found, support = answer.get("objects", []), None
    for block in ["b1", "b2"]:
        if answer["ok"]:
            answer = desk.server.tool("pick", **where(block, "object"))
        if answer["ok"]:
            answer = desk.server.tool("place", **(support or where("b0", "on")))
        support = {"on": answer["object"]["name"]} if answer["ok"] else None
    things, nudge, seconds = settled(desk, start, {"b1", "b2"})
    places = [things[f"b{index}"]["at_m"] for index in range(3)]
    miss = max(math.dist(places[index][:2], places[index + 1][:2]) for index in range(2))
    done = miss <= MAX_MISS_M and abs(places[2][2] - 0.075) < 0.003
    return Verdict(done, answer["ok"], miss, nudge, seconds, answer.get("error", ""))

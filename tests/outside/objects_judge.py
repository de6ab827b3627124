"""Draws seeded desks in MuJoCo, for crates/vision/tests/objects.rs to find the things on.

    objects_judge.py FOLDER FIRST_SEED COUNT

It writes SEED.jpg and SEED.json, the truth. FOLDER/sheet.json lists the calibration sheet's black squares, each as
[x, y, side] in metres.
"""

import colorsys
import importlib
import json
import math
import os
import random
import sys
from pathlib import Path
from typing import Any

import cv2
import numpy as np

os.environ.setdefault("MUJOCO_GL", "osmesa")
# The harness that `physics` imports asks where the program is. Nothing here runs it.
os.environ.setdefault("REINS_BIN", "reins")
physics = importlib.import_module("physics")
sys.path.append(str(physics.PHYSICS_ARM))
mujoco, world = importlib.import_module("mujoco"), importlib.import_module("world")

Json = dict[str, Any]
KINDS = ["loose", "white", "cup", "marked", "tower", "loose", "filled"]
TABLES = [[0.7, 0.62, 0.5], [0.7, 0.62, 0.5], [0.45, 0.3, 0.2], [0.55, 0.55, 0.57], [0.25, 0.4, 0.3], [0.8, 0.78, 0.72]]
WHITE = [0.9, 0.9, 0.9]
DEFAULT_CAMERA = {"position_m": [0.45, 0, 0.32], "rpy_deg": [0, 50, 180], "fov_deg": 60}
LEAST_GAP_M = 0.015


def draw_colour(rng: random.Random) -> list[float]:
    if rng.random() < 0.2:
        return rng.choice([WHITE, WHITE, [0.1, 0.1, 0.1], [0.5, 0.5, 0.5]])
    return list(colorsys.hsv_to_rgb(rng.random(), rng.uniform(0.55, 0.9), rng.uniform(0.55, 0.95)))


def draw_thing(rng: random.Random, shape: str) -> Json:
    x, y, z = (rng.uniform(0.015, 0.05) for _ in range(3))
    wide, high = rng.uniform(0.05, 0.1), rng.uniform(0.04, 0.09)
    size = {"box": [x, y, z], "cylinder": [x, x, z], "ball": [x, x, x], "cup": [wide, wide, high]}[shape]
    return {"shape": shape, "size_m": size, "yaw_deg": rng.uniform(0, 360), "rgb": draw_colour(rng), "fixed": True}


def radius(thing: Json) -> float:
    x, y, _ = thing["size_m"]
    return float(math.hypot(x, y) if thing["shape"] == "box" else x) / 2


def draw_things(rng: random.Random, kind: str) -> list[Json]:
    things = [draw_thing(rng, rng.choice(["box", "box", "cylinder", "ball"])) for _ in range(rng.randint(1, 5))]
    block = {"size_m": [0.03] * 3}
    if kind in ("cup", "filled"):
        things[0] = draw_thing(rng, "cup")
    if kind in ("marked", "tower"):
        things[0] = draw_thing(rng, "box") | block
    if kind == "marked":
        things[:3] = [draw_thing(rng, "box") | block | {"marker": index} for index in range(len(things[:3]))]
    placed: list[Json] = []
    for thing in things:
        while "at_m" not in thing:
            bearing, reach = rng.uniform(-1, 1), rng.uniform(0.13, 0.29)
            at = [reach * math.cos(bearing), reach * math.sin(bearing)]
            if all(math.dist(at, it["at_m"][:2]) > radius(it) + radius(thing) + LEAST_GAP_M for it in placed):
                placed.append(thing | {"at_m": [*at, 0]})
                break
    x, y, _ = placed[0]["at_m"]
    if kind == "filled":
        placed.append(draw_thing(rng, "box") | {"size_m": [0.025] * 3, "at_m": [x, y, 0.003]})
    if kind == "tower":
        alike, marked = rng.random() < 0.4, rng.random() < 0.4
        for level in range(1, rng.randint(2, 3)):
            at = [x + rng.uniform(-0.003, 0.003), y + rng.uniform(-0.003, 0.003), 0.03 * level]
            upper = draw_thing(rng, "box") | block | {"at_m": at, "yaw_deg": placed[0]["yaw_deg"] + rng.gauss(0, 6)}
            placed.append(upper | ({"rgb": placed[0]["rgb"]} if alike else {}))
        placed[-1] |= {"marker": 9} if marked else {}
    white = {"rgb": WHITE} if kind == "white" else {}
    return [thing | white | {"name": f"thing{index}"} for index, thing in enumerate(placed)]


def write_wood(path: Path, seed: int) -> None:
    """Wavy rings and fine fibres, between a light brown and a darker, redder one."""
    rng = np.random.default_rng(seed)

    def noise(rows: int, columns: int) -> Any:
        return cv2.resize(rng.normal(size=(rows, columns)), (1024, 1024), interpolation=cv2.INTER_CUBIC)

    rings = np.sin(np.arange(1024) / rng.uniform(1.5, 5) + 3 * noise(6, 24))
    dark = (0.45 + 0.25 * rings + 0.12 * noise(30, 600) + 0.1 * noise(4, 12)).clip(0, 1)[:, :, None]
    light = np.array([rng.uniform(95, 135), rng.uniform(150, 170), rng.uniform(190, 210)])
    cv2.imwrite(str(path), (light * (1 - dark * np.array([0.5, 0.42, 0.32]))).astype(np.uint8))


def write_sheet(path: Path, squares: list[list[float]]) -> None:
    """The sheet at 5 pixels a millimetre, with small print where the real one has it."""
    page = np.full((1350, 1000, 3), 255, np.uint8)
    for x, y, side in squares:
        left, top, pixels = round((0.1 - y - side / 2) * 5000), round((0.273 - x - side / 2) * 5000), side * 5000
        page[top : top + math.ceil(pixels), left : left + math.ceil(pixels)] = 0
    for line in range(6):
        for left in (40, 810):
            cv2.putText(page, "Print at 100%", (left, 1050 + 20 * line), cv2.FONT_HERSHEY_PLAIN, 1.2, (0, 0, 0), 2)
    cv2.imwrite(str(path), page)


def draw(folder: Path, seed: int) -> None:
    rng, kind = random.Random(seed), KINDS[seed % len(KINDS)]
    camera, things, sheets = physics.draw_camera(rng.uniform), draw_things(rng, kind), []
    camera = DEFAULT_CAMERA if seed % 10 == 0 else camera
    wood, sheet, shadows = rng.random() < 0.4, rng.random() < 0.5, rng.random() < 0.6
    if wood:
        write_wood(folder / "wood.png", seed)
        grain = {"size_m": [1.2, 1.2], "at_m": [0.15, 0], "yaw_deg": rng.uniform(0, 180)}
        sheets.append(grain | {"png": str(folder / "wood.png")})
    if sheet:
        sheets.append({"png": str(folder / "sheet.png"), "size_m": [0.2, 0.27], "at_m": [0.138, 0]})
    scene = {"cameras": {"table": camera}, "things": things, "sheets": sheets, "shadows": shadows}
    desk = world.World(scene | {"table_rgb": rng.choice(TABLES)})
    hovering = [rng.uniform(-70, 70), rng.uniform(-30, 0), rng.uniform(-30, 0), 80, rng.uniform(-90, 90), 30]
    joints = rng.choice([physics.FOLDED_DEG, [rng.choice([-80, 80]), *physics.FOLDED_DEG[1:]], hovering])
    desk.pose(np.radians(joints))
    with mujoco.Renderer(desk.model, 480, 640) as renderer:
        renderer.update_scene(desk.data, "table")
        picture = renderer.render()[:, :, ::-1] + np.random.default_rng(seed).normal(0, 2, (480, 640, 1))
    cv2.imwrite(str(folder / f"{seed}.jpg"), picture.clip(0, 255).astype(np.uint8))
    truth = {"kind": kind, "wood": wood, "sheet": sheet, "shadows": shadows, "joints_deg": joints, "things": things}
    (folder / f"{seed}.json").write_text(json.dumps(truth | camera))


def main() -> None:
    folder, first, count = Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])
    if not (folder / "sheet.png").exists():
        write_sheet(folder / "sheet.png", json.loads((folder / "sheet.json").read_text()))
    for seed in range(first, first + count):
        draw(folder, seed)


if __name__ == "__main__":
    main()

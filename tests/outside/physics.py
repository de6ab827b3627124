"""An owner's desk on the physics arm: an SO-101 in MuJoCo that shares nothing with reins' simulator."""

import json
import math
import random
import select
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from harness import PATIENCE, REINS, Json, Server, json_lines

PHYSICS_ARM = Path(__file__).parents[3] / "shared/tools/physics_arm"
# The middle between the stops of the maker's meshes, which is where a full sweep puts each zero.
SWEPT_ZERO_DEG = [4, -1.75, -6, -0.75, 0]
FOLDED_DEG = [0, -90, 80, 50, 0, -10]
MARKER = 7
GOAL_POSITION, GOAL_SPEED, TORQUE_LIMIT, POSITION = 42, 46, 48, 56
# In the way of an arm that pans to the right from home.
POST = {"name": "post", "at_m": [0.15, -0.12], "size_m": [0.1, 0.04, 0.25], "fixed": True}
# How well people hit a dot and a lean.
TOUCH_ERROR_M, LEAN_ERROR_DEG = 0.001, 10


def draw_scene(seed: int) -> Json:
    """An arm, a camera and a block. Each third seed has the same supply."""
    draw = random.Random(seed).uniform
    volts = [5, 7.4, 12][seed % 3]
    block = {"name": "block", "at_m": [0.6, 0.6], "yaw_deg": draw(0, 360), "marker": MARKER}
    return {
        "volts": volts,
        "max_volts": 14 if volts == 12 else 8,
        "zero_deg": [zero + draw(-10, 10) for zero in SWEPT_ZERO_DEG],
        "backlash_deg": draw(0.3, 1.2),
        "cameras": {"table": draw_camera(draw)},
        "things": [block],
    }


def draw_camera(draw: Callable[[float, float], float]) -> Json:
    """In front of the arm or beside it, a little askew, and as far away as fills its picture with the workspace."""
    bearing, slant, fov = math.radians(draw(-100, 100)), math.radians(draw(40, 70)), draw(50, 85)
    distance = draw(0.23, 0.29) / math.tan(math.radians(fov) / 2)
    away = distance * math.cos(slant)
    position = [0.18 + away * math.cos(bearing), away * math.sin(bearing), distance * math.sin(slant)]
    turn = [draw(-8, 8), math.degrees(slant) + draw(-3, 3), math.degrees(bearing) + 180 + draw(-3, 3)]
    return {"position_m": position, "rpy_deg": turn, "fov_deg": fov}


class PhysicsDesk:
    """The config tells reins the port and the camera's program, and nothing of the scene."""

    def __init__(self, server: Server, scene: Json, seed: int = 0, sheet_scale: float = 1) -> None:
        self.server, self.random = server, random.Random(f"owner {seed}")
        folder = server.state.parent
        server.env["HF_LEROBOT_CALIBRATION"] = str(folder / "lerobot")
        sheet = server.cli("calibrate", "desk", "--json", "--print", str(folder / "sheet.png"))
        size = [side * sheet_scale for side in sheet["size_m"]]
        scene = scene | {"sheets": [{"png": sheet["file"], "size_m": size, "at_m": sheet["at_m"]}]}
        (folder / "scene.json").write_text(json.dumps(scene))
        command = [sys.executable, "-B", str(PHYSICS_ARM), str(folder / "scene.json"), str(folder / "physics")]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.ready = read_line(self.process)
        camera = {"backend": "rpicam", "fixed_to": "arm_base", "timeout_s": 30}
        cameras = {name: camera | {"program": program} for name, program in self.ready["cameras"].items()}
        arm = {"driver": "feetech", "port": self.ready["port"], "calibration": self.ready["calibration"]}
        self.config = folder / "reins.yaml"
        self.config.write_text(json.dumps({"arm": arm, "cameras": cameras}))

    def end(self) -> None:
        self.server.end()
        if self.process.returncode is None:
            self.process.communicate(timeout=PATIENCE)

    def order(self, **order: Any) -> Json:
        """With no order, it gives the truth."""
        print(json.dumps(order), file=self.process.stdin, flush=True)
        return read_line(self.process)

    def trace(self, since: float = 0) -> list[Json]:
        return [line for line in json_lines(Path(self.ready["trace"])) if line["t"] >= since]

    def measure(self, *arguments: str, at_each_step: Callable[[Json], object] = lambda _: None) -> Json:
        """Follows `reins calibrate desk` as a person does, and gives its last answer."""
        command = [str(REINS), "calibrate", "desk", "--json", *(arguments or ["--config", str(self.config)])]
        pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen(command, env=self.server.env, text=True, **pipes) as guide:
            while "ask" in (step := read_line(guide)):
                if step["ask"] == "touch":
                    self.touch(step["at_m"], step["tilt_deg"])
                else:
                    self.order(hold_deg=[95, *FOLDED_DEG[1:]])
                    # Pictures show the arm as it was at the last line of the trace.
                    time.sleep(0.1)
                at_each_step(step)
                print(file=guide.stdin, flush=True)
        self.order(hold_deg=FOLDED_DEG)
        return step

    def touch(self, dot: Sequence[float], tilt_deg: float) -> None:
        x, y = (along + self.random.uniform(-TOUCH_ERROR_M, TOUCH_ERROR_M) for along in dot)
        lean = tilt_deg + self.random.uniform(-LEAN_ERROR_DEG, LEAN_ERROR_DEG)
        assert "error" not in (held := self.order(touch_m=[x, y, 0], tilt_deg=lean)), held

    def serve(self, *arguments: str) -> Server:
        """Starts the server, gives GO, and takes the arm home out of the hand that held it."""
        self.order(hold_deg=FOLDED_DEG)
        self.server.start(*(arguments or ["--config", str(self.config)]))
        assert self.server.cli("go", "--minutes", "30")["ok"]
        self.order(let_go=True)
        assert (home := self.server.tool("go_home"))["ok"], home
        return self.server

    def draw_target(self) -> list[float]:
        """A place in the workspace that a dry run accepts."""
        while True:
            target = [round(self.random.uniform(*span), 4) for span in [(0.1, 0.28), (-0.15, 0.15), (0.02, 0.07)]]
            if self.server.tool("move_to_pose", **dict(zip("xyz", target, strict=True)), dry_run=True)["ok"]:
                return target

    def move_freely(self) -> tuple[Json, float]:
        """Gives the answer, and how many millimetres from its target the tip truly ends."""
        x, y, z = target = self.draw_target()
        answer = self.server.tool("move_to_pose", x=x, y=y, z=z)
        return answer, 1000 * math.dist(self.order()["tip_m"], target)

    def grasp(self) -> tuple[Json, bool]:
        """Puts the block somewhere and asks for it. Gives the answer, and whether the block is truly up and stays up."""
        assert (home := self.server.tool("go_home"))["ok"], home
        place = [self.random.uniform(0.17, 0.24), self.random.uniform(-0.08, 0.08), 0.015]
        self.order(put="block", at_m=place, yaw_deg=self.random.uniform(0, 360))
        time.sleep(0.1)
        answer = self.server.tool("grasp_marker", id=MARKER)
        time.sleep(1)
        return answer, self.order()["things"]["block"]["at_m"][2] > place[2] + 0.015


def read_line(process: "subprocess.Popen[str]") -> Json:
    assert process.stdout
    assert select.select([process.stdout], [], [], 3 * PATIENCE)[0], f"{process.args!r} said nothing"
    line: Json = json.loads(process.stdout.readline())
    return line

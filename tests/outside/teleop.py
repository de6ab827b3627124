"""The real LeRobot, with a physics arm as its leader."""

import json
import math
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from harness import PATIENCE, Json, Server, json_lines
from physics import FOLDED_DEG, PHYSICS_ARM, read_line

PROGRAMS = Path(__file__).parents[2] / ".reins/lerobot/bin"
RAISED_DEG = [0, -30, 10, 50, 0, 10]
# Its tip is 7 cm under the table.
DIVE_DEG = [0, 40, 10, 40, 0, 10]
Motion = Callable[[float], Sequence[float]]


def between(start: Sequence[float], end: Sequence[float], share: float) -> list[float]:
    """Goes from one pose to the other as a hand does, with no jolt."""
    eased = (1 - math.cos(math.pi * min(max(share, 0), 1))) / 2
    return [here + (there - here) * eased for here, there in zip(start, end, strict=True)]


def angles_in(line: Json) -> list[float]:
    return list(line["joints_deg"].values())


def hardest_touch(trace: list[Json], thing: str) -> float:
    return float(max(line["touching"].get(thing, 0) for line in trace))


def lag_of(follower: list[Json], leader: list[Json], joint: str) -> float:
    """The delay, in seconds, with which the follower's joint best repeats the leader's."""
    times, angles = np.array([[line["t"], line["joints_deg"][joint]] for line in follower]).T
    led = np.array([[line["t"], line["joints_deg"][joint]] for line in leader]).T
    return float(min(np.arange(0, 0.5, 0.001), key=lambda delay: np.std(angles - np.interp(times - delay, *led))))


class BareArm:
    """A physics arm with no camera, whose calibration LeRobot knows as `arm`."""

    def __init__(self, folder: Path, scene: Json) -> None:
        folder.mkdir()
        (folder / "scene.json").write_text(json.dumps({"cameras": {}} | scene))
        command = [sys.executable, "-B", str(PHYSICS_ARM), str(folder / "scene.json"), str(folder / "physics")]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.ready, self.folder = read_line(self.process), folder
        shutil.copy(self.ready["calibration"], folder / "arm.json")

    def options(self, role: str, kind: str) -> list[str]:
        named = {"type": kind, "port": self.ready["port"], "id": "arm", "calibration_dir": self.folder}
        return [f"--{role}.{name}={value}" for name, value in named.items()]

    def serve(self, server: Server, **config: Json) -> Server:
        arm = {"driver": "feetech", "port": self.ready["port"], "calibration": self.ready["calibration"]}
        (self.folder / "reins.yaml").write_text(json.dumps(config | {"arm": arm | config.get("arm", {})}))
        return server.start("--config", str(self.folder / "reins.yaml"))

    def order(self, **order: object) -> Json:
        print(json.dumps(order), file=self.process.stdin, flush=True)
        return read_line(self.process)

    def lead(self, motion: Motion, seconds: float) -> float:
        """A hand moves it. Gives the time at which that began."""
        began = time.monotonic()
        while (now := time.monotonic() - began) < seconds:
            self.order(hold_deg=list(motion(now)))
            time.sleep(0.004)
        return began

    def trace(self, since: float = 0) -> list[Json]:
        return [line for line in json_lines(Path(self.ready["trace"])) if line["t"] >= since]

    def end(self) -> None:
        self.process.communicate(timeout=PATIENCE)


def leader_in(folder: Path) -> BareArm:
    leader = BareArm(folder, {})
    leader.order(hold_deg=FOLDED_DEG)
    return leader


def environment(home: Path) -> dict[str, str]:
    return {"PATH": f"{PROGRAMS}:/usr/bin:/bin", "HOME": str(home), "HF_HUB_OFFLINE": "1", "OMP_NUM_THREADS": "1"}


class Command:
    """One of LeRobot's commands, which runs."""

    def __init__(self, home: Path, name: str, *arguments: str) -> None:
        self.said = ""
        words, pipes = [str(PROGRAMS / name), *arguments], {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
        self.process = subprocess.Popen(words, env=environment(home), cwd=home, stdin=subprocess.DEVNULL, **pipes)
        self.reader = threading.Thread(target=self.listen)
        self.reader.start()

    def listen(self) -> None:
        for line in self.process.stderr:
            self.said += line.decode(errors="replace")

    def await_words(self, words: str) -> None:
        """It imports PyTorch first, which takes long on a busy machine."""
        end = time.monotonic() + 4 * PATIENCE
        while words not in self.said:
            assert self.reader.is_alive() or words in self.said, self.said
            assert time.monotonic() < end, self.said
            time.sleep(0.02)

    def status(self) -> int:
        status = self.process.wait(4 * PATIENCE)
        self.reader.join()
        return status

    def end(self) -> None:
        self.process.kill()
        self.status()

"""`reins sim` in the place of real hardware, and a server that drives it through its ports."""

import http.client
import json
import os
import re
import select
import signal
import socket
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

from harness import PATIENCE, REINS, Json, Server, tool_call, until, wheels_turn


class StandIn:
    """The simulator writes to the server's trace, and outlives the server."""

    def __init__(self, server: Server, config: str = "so101-picarx", world: str = "", *settings: str) -> None:
        self.server = server
        folder = server.state.parent
        (folder / "world.yaml").write_text(world)
        # The tester's own robot must not count.
        server.env = {name: value for name, value in server.env.items() if not name.startswith("PICARX_")}
        server.env["HF_LEROBOT_CALIBRATION"] = str(folder / "lerobot")
        settings += (f"sim.trace={server.trace_path}", f"sim.world={folder / 'world.yaml'}")
        command = [str(REINS), "sim", "--config", config, *(f"--set={setting}" for setting in settings)]
        self.process = subprocess.Popen(command, env=server.env, stdout=subprocess.PIPE, text=True)
        assert self.process.stdout
        assert select.select([self.process.stdout], [], [], PATIENCE)[0], "the simulator never became ready"
        self.ready: Json = json.loads(self.process.stdout.readline())
        self.config = Path(self.ready["config"])
        self.call: http.client.HTTPConnection | None = None
        until(server.trace, "the trace's first line")

    def serve(self, *arguments: str) -> Server:
        """Starts the server as the leader of a process group, as a shell does."""
        return self.server.start("--config", str(self.config), *arguments, process_group=0)

    def unplug(self) -> None:
        self.process.terminate()
        self.process.communicate(timeout=PATIENCE)

    def end(self) -> None:
        self.server.end()
        if self.process.returncode is None:
            self.unplug()

    def guard(self) -> int | None:
        """The id of the server's living guard."""
        assert self.server.process
        its_child = re.compile(rf"\(wheel-guard\) [^Z] {self.server.process.pid} ")
        processes = (int(name) for name in os.listdir("/proc") if name.isdigit())
        return next((process for process in processes if its_child.search(status_of(process))), None)

    def patiently(self, *arguments: str) -> Json:
        """Gives GO and runs a command. A busy machine can stall the server, which rightly stops: then it tries again."""

        def attempt() -> Json | None:
            assert self.server.cli("reset")["ok"] and self.server.cli("go")["ok"]
            answer = self.server.cli(*arguments)
            return answer if answer.get("code") not in ("stopped", "device") else None

        return until(attempt, f"{arguments} to run with no stall") or {}

    def interrupt_drive(self, interrupt: Callable[[], None], after: float = 0) -> float:
        """Calls `interrupt` while the wheels turn, `after` seconds into a drive, and says when that was."""
        server = self.server

        def is_driving() -> bool:
            assert server.cli("reset")["ok"] and server.cli("go")["ok"]
            began = time.monotonic()
            self.call = call = server.send(tool_call("drive_distance", {"distance_m": 0.9}))

            def has_ended() -> bool:
                return bool(select.select([call.sock], [], [], 0)[0])

            until(lambda: has_ended() or any(map(wheels_turn, self.since(began))), "the wheels to turn")
            time.sleep(after)
            return wheels_turn(server.truth()) and not has_ended()

        until(is_driving, "a drive with no stall")
        moment = time.monotonic()
        interrupt()
        return moment

    def write_stale(self) -> None:
        """Turns the left motor on, as a server does that wakes in the middle of a write."""
        with socket.socket(socket.AF_UNIX) as hat:
            hat.connect(str(self.config.with_name("hat")))
            hat.sendall(b"w\x2d\x08\x00")
            assert hat.recv(4) == bytes(4)

    def signal_group(self, number: signal.Signals) -> None:
        assert self.server.process
        os.killpg(self.server.process.pid, number)

    def since(self, moment: float) -> list[Json]:
        return [line for line in self.server.trace() if line["t"] >= moment]

    def rest_after(self, moment: float) -> float:
        """Waits until both motors are at zero, and says when they came to be."""
        until(lambda: not wheels_turn(self.server.truth()), "the wheels to stop")
        return float(next((line["t"] for line in self.since(moment) if not wheels_turn(line)), moment))


def plug_in_usb_camera(server: Server, fourcc: str) -> tuple[Path, Path]:
    """Gives its device, and the file whose bytes it sees."""
    library, device, view = (server.state.with_name(name) for name in ("camera.so", "video0", "view"))
    subprocess.run(["cc", "-shared", "-fPIC", "-o", library, Path(__file__).with_name("v4l2_camera.c")], check=True)
    device.touch()
    server.env |= {"LD_PRELOAD": str(library), "CAMERA_DEVICE": str(device), "CAMERA_VIEW": str(view)}
    server.env["CAMERA_FORMAT"] = fourcc
    return device, view


def status_of(process: int) -> str:
    """Its id, name, state and parent, and more. Nothing if it is gone."""
    try:
        return Path(f"/proc/{process}/stat").read_text(errors="replace")
    except (FileNotFoundError, ProcessLookupError):
        return ""


def has_ended(process: int) -> bool:
    return ") Z " in (status_of(process) or ") Z ")

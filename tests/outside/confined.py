"""Runs reins with little memory, few descriptors, a full disk or no rights of root's."""

import os
import re
import resource
import select
import subprocess
import threading
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

from harness import PATIENCE, REINS, Json, Server, envelope, tool_call, until

MEMORY_MIB = 256
# What a login or a service usually gets.
DESCRIPTORS = 1024
UNLIMITED = resource.RLIM_INFINITY


class Confined(Server):
    """A server, and commands, that die if they take too much memory. It leaves ROS out, whose threads alone take more."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.largest_file = UNLIMITED
        # The trace goes through a pipe, because the server's disk may be full.
        self.pipe = folder / "trace.pipe"
        os.mkfifo(self.pipe)
        self.pipe_end = os.open(self.pipe, os.O_RDWR)
        self.copier = threading.Thread(target=self.copy_trace, daemon=True)
        self.copier.start()

    def copy_trace(self) -> None:
        with self.pipe.open("rb") as lines, self.trace_path.open("ab", buffering=0) as trace:
            trace.writelines(lines)

    def close(self) -> None:
        self.end()
        os.close(self.pipe_end)
        self.copier.join(PATIENCE)

    def confinement(self) -> list[str]:
        # A write past the limit on a file's size then fails, as on a full disk, and kills nothing.
        shell = ["sh", "-c", "trap '' XFSZ; exec \"$@\"", "sh"]
        limits = ["prlimit", f"--data={MEMORY_MIB << 20}", f"--nofile={DESCRIPTORS}", f"--fsize={self.largest_file}:"]
        # Root could otherwise write to a read-only folder.
        rights = ["setpriv", "--inh-caps=-dac_override", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
        return [*shell, *rights, *limits]

    def serving(self, *arguments: str) -> list[str]:
        """The arguments with which `run` starts this server."""
        return super().command("--set", "ros.enabled=false", "--set", f"sim.trace={self.pipe}", *arguments)[1:]

    def command(self, *arguments: str) -> list[str]:
        return [*self.confinement(), str(REINS), *self.serving(*arguments)]

    def run(self, *arguments: str, program: str = "reins") -> subprocess.CompletedProcess[str]:
        command = [*self.confinement(), str(REINS.with_name(program)), *arguments]
        return subprocess.run(command, env=self.env, capture_output=True, text=True, timeout=2 * PATIENCE, check=False)

    def refusal(self, *arguments: str) -> str:
        """All that a command says when it fails, which must be brief."""
        done = self.run(*arguments)
        assert done.returncode == 1 and len(done.stdout + done.stderr) < 8192, done
        return done.stdout + done.stderr

    def fill_disk(self, full: bool = True) -> None:
        """Files can still be made, but take no byte."""
        self.largest_file = 0 if full else UNLIMITED
        if self.process:
            resource.prlimit(self.process.pid, resource.RLIMIT_FSIZE, (self.largest_file, UNLIMITED))

    def lock_folder(self, locked: bool = True) -> None:
        for path in [self.state, *self.state.rglob("*")]:
            mode = path.stat().st_mode
            path.chmod(mode & ~0o200 if locked else mode | 0o200)

    def files(self) -> dict[Path, bytes]:
        return {path: path.read_bytes() for path in self.state.rglob("*") if path.is_file()}

    def peak_mib(self) -> float:
        assert self.process
        return int(re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{self.process.pid}/status").read_text())[0]) / 1024

    def stop_a_move(self, arguments: Any = None) -> Json:
        """Gives the answer to a stop, which by the trace ended a slow move."""
        until(self.trace, "the trace's first line")

        def pan() -> float:
            return float(self.truth()["joints_deg"]["shoulder_pan"])

        def attempt() -> Json | None:
            began, moving = pan(), self.send(tool_call("move_joints", {"shoulder_pan": 100, "speed_dps": 5}))
            until(lambda: pan() > began + 0.3 or has_answer(moving), "the move to begin")
            answer, ending = envelope(self.post(tool_call("stop", arguments))), envelope(moving.getresponse())
            # A busy machine can stall the server, which rightly stops by itself.
            if "stalled" in ending["error"] or "does not answer" in answer.get("error", ""):
                assert self.cli("reset")["ok"] and self.cli("go")["ok"]
                return None
            assert ending["code"] == "stopped" and pan() > began + 0.3, ending
            return answer

        answer = until(attempt, "a move with no stall") or {}
        until(lambda: not self.truth()["torque"], "the torque to go off")
        return answer


def has_answer(connection: HTTPConnection) -> bool:
    # `select` takes no descriptor past 1023.
    poll = select.poll()
    poll.register(connection.sock, select.POLLIN)
    return bool(poll.poll(0))

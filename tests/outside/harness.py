"""Runs the real `reins` programs as a user would, and reads the simulator's trace."""

import http.client
import json
import os
import select
import signal
import subprocess
import time
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlsplit

REINS = Path(os.environ["REINS_BIN"])
HAS_ROS = os.environ.get("REINS_ROS", "1") == "1"
# Generous, because it only ever passes in full when a test fails.
PATIENCE = 30.0

Json = dict[str, Any]
T = TypeVar("T")


def until(condition: Callable[[], T], what: str) -> T:
    """Waits for a condition to give something true, and returns that."""
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.01)
    return found


def json_lines(path: Path) -> list[Json]:
    """The whole lines of a file that may be growing."""
    return [json.loads(line) for line in path.read_text().split("\n")[:-1]] if path.exists() else []


def wheels_turn(line: Json) -> bool:
    return bool(line["left"] or line["right"])


class Server:
    """A `reins serve` with a state folder, a trace, a port and a ROS namespace of its own."""

    def __init__(self, folder: Path) -> None:
        self.state = folder / "state"
        self.trace_path = folder / "trace.jsonl"
        self.namespace = f"/test_{uuid.uuid4().hex[:8]}"
        self.env = {name: value for name, value in os.environ.items() if not name.startswith("REINS_")}
        self.env["REINS_STATE_DIR"] = str(self.state)
        self.process: subprocess.Popen[str] | None = None
        self.ready: Json = {}

    def command(self, *arguments: str) -> list[str]:
        listen = [] if "--listen" in arguments else ["--listen", "127.0.0.1:0"]
        ours = ["serve", *listen, "--set", f"sim.trace={self.trace_path}"]
        return [str(REINS), *ours, *arguments, "--ros-args", "-r", f"__ns:={self.namespace}"]

    def start(self, *arguments: str, **options: Any) -> "Server":
        command = self.command(*arguments)
        self.process = subprocess.Popen(command, env=self.env, stdout=subprocess.PIPE, text=True, **options)
        assert self.process.stdout
        assert select.select([self.process.stdout], [], [], PATIENCE)[0], "the server never became ready"
        self.ready = json.loads(self.process.stdout.readline())
        return self

    @property
    def url(self) -> str:
        return str(self.ready["url"])

    def operator_key(self) -> str:
        return (self.state / "operator.key").read_text().strip()

    def send_signal(self, number: int) -> None:
        assert self.process
        self.process.send_signal(number)

    def freeze(self) -> None:
        """Returns once every thread has stopped, which a signal alone does not wait for."""
        assert self.process
        self.process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, self.process.pid, os.WSTOPPED | os.WNOWAIT)

    def end(self, number: int = signal.SIGTERM) -> int | None:
        if self.process is None:
            return None
        process, self.process = self.process, None
        process.send_signal(number)
        process.send_signal(signal.SIGCONT)
        try:
            process.communicate(timeout=PATIENCE)
        finally:
            process.kill()
        return process.returncode

    def spawn(self, *arguments: str, program: str = "reins") -> subprocess.Popen[str]:
        command = [str(REINS.with_name(program)), *arguments]
        return subprocess.Popen(command, env=self.env, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)

    def run(self, *arguments: str, program: str = "reins") -> subprocess.CompletedProcess[str]:
        command = [str(REINS.with_name(program)), *arguments]
        return subprocess.run(command, env=self.env, capture_output=True, text=True, timeout=2 * PATIENCE, check=False)

    def cli(self, *arguments: str, program: str = "reins") -> Json:
        """Runs a command that prints one envelope, whose `ok` its exit code must match."""
        done = self.run(*arguments, program=program)
        assert done.stdout.count("\n") == 1, done
        answer: Json = json.loads(done.stdout)
        assert done.returncode == (0 if answer["ok"] else 1), done
        return answer

    def send(self, body: Json | bytes | None, path: str = "/mcp", **headers: str) -> http.client.HTTPConnection:
        """Sends a bare POST and leaves the answer unread. In a header's name, `_` stands for `-`."""
        connection = http.client.HTTPConnection(urlsplit(self.url).netloc, timeout=2 * PATIENCE)
        named = {"Content-Type": "application/json"} | {key.replace("_", "-"): text for key, text in headers.items()}
        connection.request("POST", path, json.dumps(body) if isinstance(body, dict) else body, named)
        return connection

    def post(self, body: Json | bytes | None, path: str = "/mcp", **headers: str) -> http.client.HTTPResponse:
        return self.send(body, path, **headers).getresponse()

    def get(self, path: str, **headers: str) -> http.client.HTTPResponse:
        connection = http.client.HTTPConnection(urlsplit(self.url).netloc, timeout=2 * PATIENCE)
        connection.request("GET", path, headers=headers)
        return connection.getresponse()

    def tool(self, name: str, /, **arguments: Any) -> Json:
        """Calls a tool over MCP, and gives its envelope."""
        return envelope(self.post(tool_call(name, arguments)))

    def trace(self) -> list[Json]:
        return json_lines(self.trace_path)

    def truth(self) -> Json:
        return self.trace()[-1]

    def audit(self) -> list[Json]:
        return json_lines(self.state / "audit.jsonl")

    def assert_nothing_moved(self) -> None:
        first, *rest = ({**line, "t": 0} for line in self.trace())
        assert all(line == first for line in rest)


def tool_call(name: str, arguments: Any, request_id: int = 1) -> Json:
    params = {"name": name, "arguments": arguments}
    return {"jsonrpc": "2.0", "id": request_id, "method": "tools/call", "params": params}


def envelope(response: http.client.HTTPResponse) -> Json:
    assert response.status == 200, response.read()
    result = json.load(response)["result"]
    answer: Json = result["structuredContent"]
    assert result["isError"] is not answer["ok"]
    return answer

"""Follows each tutorial as its reader would: runs its commands, and checks what it says the reader will see.

A tutorial's `sh` blocks hold its commands. One whose comment ends in "refused" must exit 1, and any other 0. A `text`
block quotes the output of the `sh` block before it, with `...` for whatever is left out.
"""

import math
import re
import shlex
import subprocess
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
from harness import PATIENCE, REINS, Json, Server, until, wheels_turn
from providers import Provider, Turn, call, give_only_our_key
from stand_in import StandIn

ROOT = Path(__file__).parents[2]
ATTEMPTS = 3

# The only commands that are not run, each with the reason.
NOT_RUN = {
    "cargo install --locked --path .": "the programs under test are built already",
    "sudo usermod -aG dialout $USER": "it changes the machine",
    "sudo usermod -aG i2c,gpio,video $USER": "it changes the machine",
    "sudo raspi-config nonint do_i2c 0": "it needs a Raspberry Pi",
    "reins calibrate arm --config so101 --set-ids": "the emulated servos cannot be plugged in one at a time",
    "export ANTHROPIC_API_KEY=your-key": "the provider's stand-in has a key of its own",
    "reins openclaw install": "it needs OpenClaw; test_openclaw_install.py covers it",
    "claude mcp add --transport http reins http://127.0.0.1:8000/mcp": "it needs a real agent",
}

# What the reader types into each dialogue.
TYPED: dict[tuple[str, ...], str] = {
    ("calibrate", "arm"): "\n" * 3,
    ("calibrate", "desk"): "\n" * 13,
    # The trims as they are, and the motors' directions. Nobody can hold this car over an edge, or measure it.
    ("calibrate", "car"): "y\n\n\n\n" + "y\n\ny\ny\n\nn\ny\n" + "n\nn\nn\n",
}


class UnexpectedStop(AssertionError):
    """The robot stopped where the tutorial does not say so, as it rightly does when a busy machine stalls it."""


def blocks_of(page: str) -> list[tuple[str, list[str]]]:
    """The language and the lines of each fenced block."""
    text = (ROOT / "docs/tutorials" / f"{page}.md").read_text()
    blocks = re.findall(r"^ *```(\w*)\n(.*?)^ *```$", text, re.MULTILINE | re.DOTALL)
    return [(language, [line.strip() for line in body.splitlines() if line.strip()]) for language, body in blocks]


def assert_quoted(quoted: list[str], output: str) -> None:
    position = 0
    for line in quoted:
        pattern = re.compile(".*?".join(re.escape(part.strip()) for part in line.split("...")))
        found = pattern.search(output, position)
        assert found, f"the tutorial shows {line!r}, but the output was:\n{output}"
        position = found.end()


class Reader:
    """Types a tutorial's commands. With `hardware`, its config takes the place of the one that the tutorial names."""

    def __init__(self, server: Server, page: str, hardware: StandIn | None) -> None:
        self.server, self.page, self.hardware = server, page, hardware
        self.folder = server.state.parent
        (self.folder / "config").symlink_to(ROOT / "config")
        self.jobs: list[tuple[str, subprocess.Popen[str]]] = []
        self.serving_since = math.inf

    def follow(self) -> None:
        output = ""
        for language, lines in blocks_of(self.page):
            assert language in ("sh", "text"), f"a block of {language!r} would not be checked"
            if language == "text":
                assert_quoted(lines, output)
                continue
            output = "".join(self.type(line) for line in lines)
            while self.jobs:
                output += self.finish(*self.jobs[0])

    def type(self, line: str) -> str:
        if line in NOT_RUN:
            return ""
        match shlex.split(line, comments=True):
            case ["sleep", seconds]:
                time.sleep(float(seconds))
            case ["reins", "serve", *arguments]:
                self.server.start(*self.on_emulator(["serve", *arguments])[1:])
                self.serving_since = time.monotonic()
            case ["reins" | "reins-agent" as program, *arguments, "&"]:
                began = time.monotonic()
                self.spawn(line, program, arguments)
                until(lambda: self.server.truth()["t"] > began, f"`{line}` to move the robot")
            case ["reins" | "reins-agent" as program, *arguments]:
                return self.finish(line, self.spawn(line, program, arguments), TYPED.get(tuple(arguments[:2]), ""))
            case _:
                pytest.fail(f"`{line}` is neither a command of reins nor in NOT_RUN")
        return ""

    def on_emulator(self, arguments: list[str]) -> list[str]:
        """Keeps every command off the tester's own robot."""
        if "--config" in arguments:
            at = arguments.index("--config") + 1
            assert self.hardware and arguments[at] == self.page, arguments
            return [*arguments[:at], str(self.hardware.config), *arguments[at + 1 :]]
        opens_hardware = arguments[0] in ("calibrate", "doctor") and "--print" not in arguments
        assert not opens_hardware, f"{arguments} needs --config, or it would open real hardware"
        return arguments

    def spawn(self, line: str, program: str, arguments: list[str]) -> subprocess.Popen[str]:
        process = subprocess.Popen(
            [str(REINS.with_name(program)), *self.on_emulator(arguments)],
            cwd=self.folder,
            env=self.server.env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        self.jobs.append((line, process))
        return process

    def finish(self, line: str, process: subprocess.Popen[str], typed: str = "") -> str:
        output = process.communicate(typed, timeout=2 * PATIENCE)[0]
        self.jobs.remove((line, process))
        if process.returncode != (1 if re.search(r"#.*refused$", line) else 0):
            stopped = (self.server.state / "latch.json").exists()
            raise (UnexpectedStop if stopped else AssertionError)(f"`{line}` exited {process.returncode}:\n{output}")
        return output

    def close(self) -> None:
        for _, process in self.jobs:
            process.kill()
            process.communicate()
        self.server.end()


def follow_once(server: Server, page: str) -> list[Json]:
    with ExitStack() as stack:
        hardware = None if page == "simulator" else StandIn(server, page)
        if hardware:
            stack.callback(hardware.end)
        model = stack.enter_context(closing(Provider("anthropic")))
        model.turns = [call("find_objects"), call("pick", object="purple-ball"), call("place", on="blue-cup")]
        model.turns.append(Turn("The ball is in the cup."))
        give_only_our_key(server)
        server.env["ANTHROPIC_BASE_URL"] = model.base_url
        reader = stack.enter_context(closing(Reader(server, page, hardware)))
        reader.follow()
    before = [line for line in server.trace() if line["t"] < reader.serving_since]
    return server.trace()[max(len(before) - 1, 0) :]


def follow(servers: Callable[[], Server], page: str) -> list[Json]:
    """Gives the trace from the server's start on. After a stall it begins again, so as to add no command of its own."""
    for _ in range(ATTEMPTS - 1):
        try:
            return follow_once(servers(), page)
        except UnexpectedStop as stop:
            print(stop)
    return follow_once(servers(), page)


def apart(one: Json, other: Json) -> float:
    """The distance between two positions, seen from above."""
    return math.dist([one["x"], one["y"]], [other["x"], other["y"]])


def test_the_simulator_tutorial_stacks_two_blocks_and_an_agent_puts_the_ball_in_the_cup(
    servers: Callable[[], Server],
) -> None:
    things = follow(servers, "simulator")[-1]["objects"]
    assert apart(things["marker-1"], things["marker-2"]) < 0.005
    assert things["marker-1"]["z"] == pytest.approx(0.045, abs=0.002)
    assert apart(things["ball"], things["cup"]) < 0.02 and things["ball"]["z"] < 0.025


def test_the_so101_tutorial_lifts_the_cube_and_puts_it_down(servers: Callable[[], Server]) -> None:
    trace = follow(servers, "so101")
    assert max(line["blocks"]["1"]["z"] for line in trace) > 0.04
    cube = trace[-1]["blocks"]["1"]
    assert apart(cube, {"x": 0.2, "y": 0.05}) < 0.005 and cube["z"] == pytest.approx(0.015, abs=0.001)
    assert not trace[-1]["torque"]


def test_the_picarx_tutorial_steers_and_drives_the_car_forward(servers: Callable[[], Server]) -> None:
    trace = follow(servers, "picarx")
    assert max(line["steer_deg"] for line in trace) == pytest.approx(15, abs=0.5)
    # The two whole drives make 0.375 m, and the stop cuts a third of 0.8 m short.
    assert 0.4 < trace[-1]["car"]["x"] - trace[0]["car"]["x"] < 1.1
    assert not wheels_turn(trace[-1])


def test_each_tutorial_is_followed_and_each_command_that_is_not_run_is_in_one() -> None:
    pages = {path.stem for path in (ROOT / "docs/tutorials").glob("*.md")}
    assert pages == {"simulator", "so101", "picarx"}
    assert set(NOT_RUN) <= {line for page in pages for _, lines in blocks_of(page) for line in lines}

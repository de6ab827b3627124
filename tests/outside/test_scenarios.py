"""Each scenario is recorded from a real server, and must replay to the same outcomes.

`tests/recordings` keeps one recording of each, so that a later change to an outcome fails the Rust tests.
UPDATE_RECORDINGS=1 writes them anew.
"""

import os
import shutil
from collections.abc import Callable
from pathlib import Path

import pytest
from harness import Server, envelope, tool_call, until

STORED = Path(__file__).parents[1] / "recordings"
WORLD = "boxes: [{x_m: [0.6, 0.8], y_m: [-0.1, 0.1]}]"


def expect(server: Server, code: str, tool: str, **arguments: object) -> None:
    answer = server.tool(tool, **arguments)
    assert answer.get("code", "ok") == code, answer


def pick_and_place(server: Server) -> None:
    expect(server, "no_go", "go_home")
    server.cli("go")
    expect(server, "rule", "move_to_pose", x=0.2, y=0, z=0.02)
    expect(server, "ok", "open_gripper")
    expect(server, "ok", "move_to_pose", x=0.2, y=0, z=0.02, speed_dps=60)
    assert server.tool("close_gripper")["holding_something"]
    expect(server, "ok", "move_to_pose", x=0.2, y=0.08, z=0.03, speed_dps=60)
    expect(server, "ok", "open_gripper", percent=60)
    expect(server, "collision", "move_joints", shoulder_lift=90, elbow_flex=30)


def grasp_by_marker(server: Server) -> None:
    expect(server, "no_go", "grasp_marker", id=1)
    server.cli("go")
    expect(server, "not_found", "grasp_marker", id=2)
    expect(server, "ok", "grasp_marker", id=1)
    expect(server, "ok", "perceive", sweep_head=True)


def drive_at_a_box(server: Server) -> None:
    server.cli("go")
    expect(server, "ok", "steer", angle=0)
    expect(server, "ok", "drive", speed=100, seconds=0.2)
    expect(server, "obstacle", "drive_distance", distance_m=2)
    expect(server, "obstacle", "drive", speed=30)
    expect(server, "ok", "drive", speed=30, seconds=0.2, direction="backward")


def stop_and_reset(server: Server) -> None:
    server.cli("go")
    for command, code in [("halt", "cancelled"), ("stop", "stopped")]:
        driving = server.send(tool_call("drive_distance", {"distance_m": 5, "direction": "left"}))
        until(lambda: server.tool("get_status")["moving"], "the drive to begin")
        server.cli(command)
        assert envelope(driving.getresponse())["code"] == code
    expect(server, "stopped", "open_gripper")
    assert not server.cli("go")["ok"]
    server.cli("reset")
    expect(server, "no_go", "steer", angle=10)
    server.cli("go")
    expect(server, "ok", "steer", angle=10)


@pytest.mark.parametrize("scenario", [pick_and_place, grasp_by_marker, drive_at_a_box, stop_and_reset])
def test_a_recording_replays_to_the_same_outcomes(
    server: Server, tmp_path: Path, monkeypatch: pytest.MonkeyPatch, scenario: Callable[[Server], None]
) -> None:
    monkeypatch.chdir(tmp_path)
    bag, world = Path(scenario.__name__), Path("world.yaml")
    world.write_text(WORLD)
    scenario(server.start("--record", str(bag), "--set", f"sim.world={world}", "--set", "sim.trace=null"))
    server.end()
    # The recording has its own copy.
    world.unlink()
    report = server.cli("replay", str(bag))
    assert report["ok"] and not report["warnings"], report
    assert report["compared"] == sum(line["event"] == "outcome" for line in server.audit())
    if os.environ.get("UPDATE_RECORDINGS"):
        shutil.rmtree(STORED / bag, ignore_errors=True)
        shutil.copytree(bag, STORED / bag)

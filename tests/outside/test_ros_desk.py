"""The main job, on the physics arm: measure the desk, then an MCP call travels through ROS and lifts a marked block."""

from collections.abc import Callable

import pytest
from action_msgs.msg import GoalStatusArray
from harness import Server, until
from physics import PhysicsDesk, draw_scene
from ros_peer import LATCHED, SUCCEEDED, Peer


@pytest.mark.shared
@pytest.mark.parametrize("seed", [0, 1, 2])
def test_the_first_grasp_lands(physics: Callable[..., PhysicsDesk], server: Server, peer: Peer, seed: int) -> None:
    desk = physics(draw_scene(seed), seed)
    assert (measured := desk.measure())["ok"] and measured["error_mm"] < 2, measured
    desk.serve()
    goals = peer.listen(GoalStatusArray, "run/_action/status", LATCHED)
    for _ in range(3):
        answer, miss_mm = desk.move_freely()
        assert answer["ok"] and miss_mm <= 4, answer
    answer, lifted = desk.grasp()
    assert answer["ok"] and answer["holding_something"] and lifted, answer
    until(lambda: goals and goals[-1].status_list[-1].status == SUCCEEDED, "ROS to show the grasp's goal")
    grasps = [line for line in server.audit() if line["event"] == "call" and line["cmd"] == "grasp_marker"]
    assert [line["source"] for line in grasps] == ["mcp"]

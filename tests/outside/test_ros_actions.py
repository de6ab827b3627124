"""reins' own actions and services, used by rclpy and judged by the simulator's trace."""

import json
import math
import signal
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import pytest
from action_msgs.msg import GoalStatusArray
from action_msgs.srv import CancelGoal
from geometry_msgs.msg import Point, PointStamped
from harness import Server, until, wheels_turn
from reins.action import Drive, Grip, Head, MoveJoints, MoveToPose, Run, Steer
from ros_peer import ABORTED, CANCELED, EXECUTING, LATCHED, SUCCEEDED, Goal, Peer, answer
from std_msgs.msg import Header
from std_srvs.srv import Trigger


def pan(server: Server) -> float:
    return float(server.truth()["joints_deg"]["shoulder_pan"])


def slow_move(peer: Peer, server: Server) -> Goal:
    """A move of 18 s, which is under way."""
    start = pan(server)
    goal = peer.send(MoveJoints, "move_joints", names=["shoulder_pan"], positions=[1.6], max_joint_speed=0.09)
    until(lambda: pan(server) > start + 1, "the arm to move")
    return goal


def target(x: float, y: float, z: float, frame: str = "") -> PointStamped:
    return PointStamped(header=Header(frame_id=frame), point=Point(x=x, y=y, z=z))


def test_a_goal_outside_the_scope_runs_once_it_is_approved(server: Server, peer: Peer) -> None:
    def turn() -> Goal:
        return peer.send(MoveJoints, "move_joints", names=["shoulder_pan"], positions=[0.3])

    assert server.start().cli("go", "--only", "wheels")["ok"]
    assert "only for wheels" in turn().ends(ABORTED).outcome.message
    server.assert_nothing_moved()
    assert server.cli("approve")["ok"]
    turn().ends(SUCCEEDED)
    assert pan(server) == pytest.approx(math.degrees(0.3), abs=1)
    assert turn().ends(ABORTED).outcome.code == "no_go"


def test_every_action_moves_the_robot_in_si_units(server: Server, peer: Peer) -> None:
    assert server.start("--go").ready["ros"] is True
    moving = peer.send(MoveToPose, "move_to_pose", target=target(0.2, 0.1, 0.05), max_joint_speed=1.0)
    moved = moving.ends(SUCCEEDED)
    wanted = {"shoulder_pan": -31.8, "shoulder_lift": 2.8, "elbow_flex": 7.3, "wrist_flex": 79.9, "wrist_roll": 0}
    assert server.truth()["joints_deg"] == pytest.approx(wanted, abs=1.1)
    assert dict(zip(moved.joints.name, map(math.degrees, moved.joints.position))) == pytest.approx(wanted, abs=1.1)
    assert moved.outcome.ok and moved.tip.point.y == pytest.approx(0.1, abs=0.005)
    progress = [each.progress for each in moving.feedback]
    assert progress == sorted(progress) and 0 <= progress[0] < progress[-1] <= 1

    peer.send(MoveJoints, "move_joints", names=["wrist_roll"], positions=[0.2]).ends(SUCCEEDED)
    assert server.truth()["joints_deg"]["wrist_roll"] == pytest.approx(11.5, abs=1)
    assert not peer.send(Grip, "grip", opening=0.3).ends(SUCCEEDED).holding
    assert server.truth()["gripper_percent"] == pytest.approx(30, abs=3)

    assert peer.send(Head, "head", pan=0.3, keep_tilt=True).ends(SUCCEEDED).applied_pan == 0.3
    assert peer.send(Steer, "steer", angle=2.0).ends(SUCCEEDED).applied_angle == pytest.approx(math.radians(30))
    driven = peer.send(Drive, "drive", speed=9.0, duration=5.0).ends(SUCCEEDED)
    assert driven.applied_speed < 0.5 and driven.applied_duration == 1
    assert server.truth()["car"]["y"] > 0.05 and not wheels_turn(server.truth())

    ran = peer.send(Run, "run", tool="drive_distance", arguments='{"distance_m": 0.05}').ends(SUCCEEDED)
    assert json.loads(ran.answer)["travelled_m"] == pytest.approx(0.05, abs=0.02)


def test_a_drive_that_is_wedged_is_aborted_as_stuck(server: Server, peer: Peer, tmp_path: Path) -> None:
    world = tmp_path / "world.yaml"
    world.write_text("{boxes: [{x_m: [0.3, 0.5], y_m: [0.05, 0.25]}], car: {max_echo_angle_deg: 30}}")
    server.start("--go", "--set", "arm.driver=none", "--set", f"sim.world={world}")
    peer.send(Drive, "drive", speed=0.16, duration=1.0).ends(SUCCEEDED)
    assert peer.send(Drive, "drive", speed=0.2, duration=1.0).ends(ABORTED).outcome.code == "stuck"
    assert server.truth()["car"]["x"] < 0.17


def test_a_refused_goal_is_aborted_with_its_reason_and_moves_nothing(server: Server, peer: Peer) -> None:
    server.start("--set", "tools.disabled=[head]")
    assert peer.send(Drive, "drive", speed=0.2, duration=1.0).ends(ABORTED).outcome.code == "no_go"
    server.cli("go")
    refused: list[tuple[Any, str, dict[str, Any], str]] = [
        (MoveToPose, "move_to_pose", {"target": target(0.35, 0.0, 0.05)}, "out_of_range"),
        (MoveToPose, "move_to_pose", {"target": target(0.28, 0.14, 0.07)}, "unreachable"),
        (MoveToPose, "move_to_pose", {"target": target(0.2, 0.0, 0.05, "map")}, "not_found"),
        (MoveJoints, "move_joints", {"names": ["shoulder_pan"], "positions": [math.nan]}, "out_of_range"),
        (MoveJoints, "move_joints", {"names": ["shoulder_pan"]}, "missing_parameter"),
        (MoveJoints, "move_joints", {"names": ["knee"], "positions": [0.0]}, "unknown_parameter"),
        (Grip, "grip", {"opening": 1.01}, "out_of_range"),
        (Drive, "drive", {"speed": math.nan, "duration": 1.0}, "out_of_range"),
        (Head, "head", {"pan": 0.1}, "disabled"),
        (Run, "run", {"tool": "reset"}, "unknown_tool"),
        (Run, "run", {"tool": "get_status"}, "unknown_tool"),
        (Run, "run", {"tool": "drive", "arguments": "{speed"}, "bad_json"),
        (Run, "run", {"tool": "drive", "arguments": '{"\\u0000": 1, "speed": 9}'}, "unknown_parameter"),
    ]
    for kind, name, fields, code in refused:
        outcome = peer.send(kind, name, **fields).ends(ABORTED).outcome
        assert (outcome.ok, outcome.code) == (False, code) and outcome.message
    server.assert_nothing_moved()


def test_run_takes_no_picture_without_a_go(server: Server, peer: Peer) -> None:
    server.start()
    for arguments, code in [
        ("", "unknown_tool"),
        ('{"sweep_head": false}', "unknown_tool"),
        ('{"sweep_head": true}', "no_go"),
    ]:
        assert peer.send(Run, "run", tool="perceive", arguments=arguments).ends(ABORTED).outcome.code == code


def test_a_goal_ends_by_cancel_halt_and_stop(server: Server, peer: Peer) -> None:
    server.start("--go")
    goal = slow_move(peer, server)
    assert peer.send(Grip, "grip", opening=1.0).ends(ABORTED).outcome.code == "busy"
    goal.cancel()
    assert goal.ends(CANCELED).outcome.code == "cancelled"

    goal = slow_move(peer, server)
    assert peer.trigger("halt").success
    assert goal.ends(ABORTED).outcome.code == "cancelled" and server.truth()["torque"]

    goal = slow_move(peer, server)
    assert peer.trigger("stop").success
    until(lambda: not server.truth()["torque"], "the arm to go limp")
    assert goal.ends(ABORTED).outcome.code == "stopped" and pan(server) < 80
    assert server.tool("drive", speed=30)["code"] == "stopped"


def test_ros_sees_and_can_cancel_the_goal_that_an_mcp_call_made(server: Server, peer: Peer) -> None:
    server.start("--go")
    for tool, arguments, action in [("drive", {"speed": 30}, "drive"), ("drive_distance", {"distance_m": 0.05}, "run")]:
        statuses = peer.listen(GoalStatusArray, f"{action}/_action/status", LATCHED)
        assert server.tool(tool, **arguments)["ok"]
        until(lambda s=statuses: s and [goal.status for goal in s[-1].status_list] == [SUCCEEDED], "the goal's end")

    statuses = peer.listen(GoalStatusArray, "move_joints/_action/status", LATCHED)
    with ThreadPoolExecutor() as pool:
        call = pool.submit(server.tool, "move_joints", shoulder_pan=100, speed_dps=5)
        [goal] = until(lambda: statuses, "the goal")[0].status_list
        assert goal.status == EXECUTING
        assert peer.call(CancelGoal, "move_joints/_action/cancel_goal", goal_info=goal.goal_info).goals_canceling
        assert call.result()["code"] == "cancelled" and pan(server) < 90
    commands = [line for line in server.audit() if line["event"] == "command" and line["command"]["type"] == "drive"]
    assert [line["source"] for line in commands] == ["mcp"]


def test_nothing_old_moves_the_robot_a_goal_in_flight_during_a_halt_never_starts(server: Server, peer: Peer) -> None:
    server.start("--go")
    halt = peer.service(Trigger, "halt")
    peer.trigger("halt")
    peer.send(Drive, "drive", speed=math.nan).ends(ABORTED)

    server.freeze()
    goals = [peer.send(Drive, "drive", speed=0.2, duration=0.3) for _ in range(3)]
    halted = halt.call_async(Trigger.Request())
    time.sleep(0.7)
    server.send_signal(signal.SIGCONT)
    assert answer(halted).success
    assert [goal.ends(ABORTED).outcome.code for goal in goals] == ["cancelled"] * 3
    assert not any(map(wheels_turn, server.trace()))
    peer.send(Drive, "drive", speed=0.2, duration=0.1).ends(SUCCEEDED)


def test_go_and_reset_are_services_only_on_request(servers: Callable[[], Server], peers: Callable[..., Peer]) -> None:
    closed, opened = servers().start(), servers().start("--set", "ros.operator_services=true")
    peer = peers(closed)
    until(lambda: "run/_action/send_goal" in peer.services(), "the last of the services")
    assert peer.services() & {"stop", "halt", "go", "reset"} == {"stop", "halt"}

    peer = peers(opened)
    assert peer.trigger("stop").success and not peer.trigger("go").success
    assert peer.trigger("reset").success and opened.tool("drive", speed=30)["code"] == "no_go"
    assert peer.trigger("go").success and opened.tool("drive", speed=30, seconds=0.1)["ok"]


def test_nothing_old_moves_the_robot_go_and_reset_do_not_outlast_a_freeze(server: Server, peer: Peer) -> None:
    server.start("--set", "ros.operator_services=true")

    def through_a_freeze(*names: str) -> list[bool]:
        clients = [peer.service(Trigger, name) for name in names]
        server.freeze()
        calls = [client.call_async(Trigger.Request()) for client in clients]
        time.sleep(0.7)
        server.send_signal(signal.SIGCONT)
        return [answer(call).success for call in calls]

    # An answer from each shows that DDS has matched it both ways.
    for name in ["go", "stop", "reset"]:
        until(lambda name=name: peer.trigger(name).success, name)
    assert through_a_freeze("go") == [False]
    assert server.tool("drive", speed=30)["code"] == "no_go"
    assert through_a_freeze("reset", "reset", "stop") == [False, False, True]
    assert server.tool("get_status")["stopped"]
    until(lambda: peer.trigger("reset").success, "a fresh reset")


def test_stopping_one_namespace_leaves_the_other_running(
    servers: Callable[[], Server], peers: Callable[..., Peer]
) -> None:
    left, right = servers().start("--go"), servers().start("--go")
    near, far = peers(left), peers(right)
    running, stopping = slow_move(far, right), slow_move(near, left)
    assert near.trigger("stop").success and stopping.ends(ABORTED).outcome.code == "stopped"
    reached = pan(right)
    until(lambda: pan(right) > reached + 1, "the other arm to go on")
    running.cancel()
    until(lambda: not left.truth()["torque"], "the stopped arm to go limp")
    assert not right.tool("get_status")["stopped"]


def test_a_second_reins_of_the_same_name_ignores_the_first_ones_goals(
    servers: Callable[[], Server], peers: Callable[..., Peer]
) -> None:
    first, twin = servers(), servers()
    twin.namespace = first.namespace
    first.start("--go")
    twin.start("--go")
    peer = peers(first)
    until(lambda: peer.node.count_publishers("drive/_action/status") == 2, "both servers")
    for _ in range(4):
        assert first.tool("drive", speed=30, seconds=0.25)["ok"]
    assert first.truth()["car"]["x"] > 0.05
    twin.assert_nothing_moved()

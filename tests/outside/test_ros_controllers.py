"""The trajectory and gripper actions, used as MoveIt uses them."""

import csv
import math
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pytest
from control_msgs.action import FollowJointTrajectory, GripperCommand
from control_msgs.msg import GripperCommand as Command
from control_msgs.msg import JointTolerance
from harness import Server, until
from rclpy.duration import Duration
from rclpy.time import Time
from ros_peer import ABORTED, CANCELED, SUCCEEDED, Goal, Peer
from std_msgs.msg import Header
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

ARM, GRIPPER = "arm_controller/follow_joint_trajectory", "gripper_controller/gripper_cmd"
JOINTS = ["shoulder_pan", "shoulder_lift", "elbow_flex", "wrist_flex", "wrist_roll"]
HOME = dict(zip(JOINTS, map(math.radians, [0, -90, 80, 50, 0])))
RECORDING = Path(__file__).parents[3] / "shared/data/recordings/so101_pick_place/pick_place.txt"
Result = FollowJointTrajectory.Result


def point(seconds: float, positions: Sequence[float], **lists: list[float]) -> JointTrajectoryPoint:
    return JointTrajectoryPoint(time_from_start=Duration(seconds=seconds).to_msg(), positions=positions, **lists)


def sweep(start: float, end: float, seconds: float, names: Sequence[str] = tuple(sorted(JOINTS))) -> JointTrajectory:
    """A pan from home as MoveIt sends it: joints by alphabet, the start at time 0, velocities and accelerations."""
    points = []
    for tick in range(21):
        phase, half, rate = math.pi * tick / 20, (end - start) / 2, math.pi / seconds
        pan = [start + half * (1 - math.cos(phase)), half * rate * math.sin(phase), half * rate**2 * math.cos(phase)]
        rest = [[HOME.get(name, 0.0), 0.0, 0.0] for name in names]
        at, speed, push = zip(*(pan if name == "shoulder_pan" else still for name, still in zip(names, rest)))
        points.append(point(seconds * tick / 20, at, velocities=list(speed), accelerations=list(push)))
    return JointTrajectory(joint_names=names, points=points)


def follow(peer: Peer, trajectory: JointTrajectory, **fields: Any) -> Goal:
    return peer.send(FollowJointTrajectory, ARM, trajectory=trajectory, **fields)


def grip(peer: Peer, position: float) -> Goal:
    return peer.send(GripperCommand, GRIPPER, command=Command(position=position))


def pan(server: Server) -> float:
    return math.radians(server.truth()["joints_deg"]["shoulder_pan"])


def test_a_trajectory_is_followed_with_feedback_and_a_lead_in(server: Server, peer: Peer) -> None:
    server.start("--go")
    goal = follow(peer, sweep(0.0, 0.5, 1.5))
    assert goal.ends(SUCCEEDED).error_code == Result.SUCCESSFUL and pan(server) == pytest.approx(0.5, abs=0.02)
    midway = next(each for each in goal.feedback if 0.1 < each.desired.positions[0] < 0.45)
    assert midway.joint_names == JOINTS and midway.desired.velocities[0] > 0
    assert midway.error.positions[0] == midway.desired.positions[0] - midway.actual.positions[0]

    follow(peer, sweep(0.2, 0.4, 1.0)).ends(SUCCEEDED)
    after = [math.radians(line["joints_deg"]["shoulder_pan"]) for line in server.trace()]
    assert min(after[after.index(max(after)) :]) == pytest.approx(0.2, abs=0.03)
    assert after[-1] == pytest.approx(0.4, abs=0.02)


def test_a_bad_trajectory_gets_the_code_that_moveit_knows_and_moves_nothing(server: Server, peer: Peer) -> None:
    server.start()
    assert follow(peer, sweep(0.0, 0.5, 2.0)).ends(ABORTED).error_string.startswith("no_go: ")
    server.cli("go")
    old, ragged = sweep(0.0, 0.5, 2.0), sweep(0.0, 0.5, 2.0)
    old.header = Header(stamp=Time(seconds=1).to_msg())
    ragged.points[3].positions = [0.0] * 9
    for trajectory, code, cause in [
        (sweep(0.0, 0.5, 2.0, JOINTS[:4]), Result.INVALID_JOINTS, "wrist_roll"),
        (sweep(0.0, 0.5, 2.0, [*JOINTS[:4], "joint5"]), Result.INVALID_JOINTS, "joint5"),
        (JointTrajectory(joint_names=JOINTS), Result.INVALID_GOAL, "0 points"),
        (ragged, Result.INVALID_GOAL, "point 3"),
        (sweep(0.0, 1.0, 0.5), Result.INVALID_GOAL, "more time"),
        (sweep(0.0, 2.0, 9.0), Result.INVALID_GOAL, "shoulder_pan"),
        (old, Result.OLD_HEADER_TIMESTAMP, "stamp"),
    ]:
        result = follow(peer, trajectory).ends(ABORTED)
        assert result.error_code == code and cause in result.error_string, result
    server.assert_nothing_moved()


def test_a_trajectory_can_be_cancelled_or_replaced(server: Server, peer: Peer) -> None:
    server.start("--go")
    first = follow(peer, JointTrajectory(joint_names=JOINTS, points=[point(30, [1.5, *list(HOME.values())[1:]])]))
    until(lambda: pan(server) > 0.05, "the arm to move")
    second = follow(peer, JointTrajectory(joint_names=JOINTS, points=[point(30, [-1.5, *list(HOME.values())[1:]])]))
    assert first.ends(ABORTED).error_code == Result.INVALID_GOAL
    until(lambda: pan(server) < 0, "the arm to turn back")
    second.cancel()
    assert second.ends(CANCELED).error_code == Result.SUCCESSFUL
    assert server.truth()["torque"] and pan(server) > -1 and not server.tool("get_status")["moving"]


def test_tolerances_and_the_start_time_are_kept(server: Server, peer: Peer) -> None:
    server.start("--go")
    peer.action(FollowJointTrajectory, ARM)
    later, sent = sweep(0.0, 0.3, 1.0), time.monotonic()
    later.header.stamp = (peer.node.get_clock().now() + Duration(seconds=1.5)).to_msg()
    strict = [JointTolerance(name="shoulder_pan", position=1e-9)]
    missed = follow(peer, later, goal_tolerance=strict, goal_time_tolerance=Duration(seconds=0.1).to_msg())
    assert missed.ends(ABORTED).error_code == Result.GOAL_TOLERANCE_VIOLATED
    assert next(line["t"] for line in server.trace() if line["joints_deg"]["shoulder_pan"] > 1) > sent + 1.5

    strayed = follow(peer, sweep(pan(server), 1.3, 2.0), path_tolerance=strict)
    assert strayed.ends(ABORTED).error_code == Result.PATH_TOLERANCE_VIOLATED and pan(server) < 0.6


def test_the_gripper_takes_its_joints_angle_and_a_stall_on_a_block_is_a_success(server: Server, peer: Peer) -> None:
    server.start("--go")
    assert not grip(peer, 1.8).ends(ABORTED).reached_goal
    server.assert_nothing_moved()
    opened = grip(peer, 1.0).ends(SUCCEEDED)
    assert opened.reached_goal and not opened.stalled and opened.position == pytest.approx(1.0, abs=0.06)
    assert server.truth()["gripper_percent"] == pytest.approx((math.degrees(1.0) + 10) / 1.1, abs=3)

    block = server.truth()["blocks"]["1"]
    for z in (0.07, 0.02):
        assert server.tool("move_to_pose", x=block["x"], y=block["y"], z=z, speed_dps=60)["ok"]
    closed = grip(peer, -0.174533).ends(SUCCEEDED)
    assert closed.stalled and not closed.reached_goal and server.tool("get_status")["holding_something"]


def recorded_motion() -> JointTrajectory:
    """What a real SO-101 was sent, at 50 Hz."""
    _, *rows = csv.reader(RECORDING.read_text().splitlines())
    points = [point(index / 50, [float(angle) for angle in row[:5]]) for index, row in enumerate(rows)]
    return JointTrajectory(joint_names=JOINTS, points=points)


@pytest.mark.shared
def test_a_real_arms_motion_is_refused_where_it_meets_the_table(server: Server, peer: Peer) -> None:
    server.start("--go")
    refusal = follow(peer, recorded_motion()).ends(ABORTED).error_string
    assert refusal.startswith("collision: At ") and " s into the trajectory" in refusal, refusal
    assert "table" in refusal and ("gripper" in refusal or "jaw" in refusal), refusal
    server.assert_nothing_moved()


@pytest.mark.shared
@pytest.mark.heavy
def test_a_real_arms_motion_is_followed_above_a_lower_table(server: Server, peer: Peer) -> None:
    server.start("--go", "--set", "arm.table_z=-0.06")
    motion = recorded_motion()
    goal = follow(peer, motion)
    ended = goal.ask(goal.handle.get_result_async)
    while not ended.done():
        heard = len(goal.feedback)
        until(lambda heard=heard: ended.done() or len(goal.feedback) > heard + 20, "feedback")
    assert ended.result().status == SUCCEEDED, ended.result()

    trace = server.trace()
    followed = [line["joints_deg"] for line in trace if line["t"] > trace[-1]["t"] - 90]
    for index, joint in enumerate(JOINTS):
        wanted = [math.degrees(each.positions[index]) for each in motion.points]
        reached = [line[joint] for line in followed]
        assert [min(reached), max(reached), reached[-1]] == pytest.approx([min(wanted), max(wanted), wanted[-1]], abs=2)

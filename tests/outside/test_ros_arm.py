"""`arm.driver: ros`, judged by what a ros2_control-like arm is sent and where it ends up."""

import http.client
import math
import re
import signal
from collections.abc import Iterator
from pathlib import Path

import pytest
from builtin_interfaces.msg import Duration
from control_msgs.action import FollowJointTrajectory
from harness import Server, envelope, tool_call, until
from ros_peer import SUCCEEDED, Peer
from ros_stacks import Arm, await_health, await_log, seconds, start_with_go
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

HOME = {"shoulder_pan": 0.0, "shoulder_lift": -90.0, "elbow_flex": 80.0, "wrist_flex": 50.0, "wrist_roll": 0.0}
MANUAL = Path(__file__).parents[2] / "docs/how-to/ros-robots.md"


@pytest.fixture
def arm(server: Server) -> Iterator[Arm]:
    with Arm(server.namespace, HOME, "gripper", -0.174533, 1.74533) as stack:
        yield stack


def turning(server: Server, arm: Arm) -> http.client.HTTPConnection:
    """A turn of ten seconds that has begun, with its answer unread."""
    start_with_go(server, "ros-arm")
    call = server.send(tool_call("move_joints", {"shoulder_pan": 100, "speed_dps": 10}))
    until(lambda: arm.degrees("shoulder_pan") > 3, "the arm to turn")
    return call


def resting_angle(arm: Arm) -> float:
    arm.run_for(1)
    angle = arm.degrees("shoulder_pan")
    arm.run_for(0.3)
    assert arm.degrees("shoulder_pan") == angle
    return angle


def test_an_so101_moves_in_short_slices_and_grips_and_only_with_go(server: Server, arm: Arm) -> None:
    server.start("--config", "ros-arm")
    await_health(server)
    assert server.tool("get_status")["joints_deg"] == pytest.approx(HOME)
    assert server.tool("move_joints", shoulder_pan=30)["code"] == "no_go"
    server.cli("go")
    arm.run_for(0.3)
    assert arm.paths.goals == arm.grips.goals == []

    answer = server.tool("move_joints", shoulder_pan=30, wrist_roll=-45)
    assert answer["ok"], answer
    wanted = HOME | {"shoulder_pan": 30, "wrist_roll": -45}
    assert {joint: arm.degrees(joint) for joint in HOME} == pytest.approx(wanted, abs=0.2)

    assert server.tool("open_gripper")["ok"]
    assert arm.positions["gripper"] == pytest.approx(1.74533)
    answer = server.tool("move_to_pose", x=0.2, y=0.0, z=0.05, speed_dps=60)
    assert answer["tip_m"] == pytest.approx({"x": 0.2, "y": 0.0, "z": 0.05}, abs=0.003), answer
    assert {joint: arm.degrees(joint) for joint in HOME} == pytest.approx(answer["joints_deg"], abs=0.3)
    arm.obstacle = 0.4
    assert server.tool("close_gripper")["holding_something"]
    assert arm.positions["gripper"] == 0.4

    ends = [goal.trajectory.points[-1] for goal in arm.paths.goals]
    assert len(ends) > 5 and all(seconds(end.time_from_start) <= 0.5 and not any(end.velocities) for end in ends)
    assert arm.node.count_publishers("joint_states") == 2


def test_a_trajectory_sent_to_reins_reaches_the_controller_in_slices(server: Server, arm: Arm, peer: Peer) -> None:
    start_with_go(server, "ros-arm")
    ends = [(0, HOME), (2, HOME | {"shoulder_pan": 20.0})]
    points = [
        JointTrajectoryPoint(
            time_from_start=Duration(sec=time), positions=list(map(math.radians, pose.values())), velocities=[0.0] * 5
        )
        for time, pose in ends
    ]
    trajectory = JointTrajectory(joint_names=list(HOME), points=points)
    peer.send(FollowJointTrajectory, "reins/arm_controller/follow_joint_trajectory", trajectory=trajectory).ends(
        SUCCEEDED
    )
    assert arm.degrees("shoulder_pan") == pytest.approx(20, abs=0.2)
    assert all(seconds(goal.trajectory.points[-1].time_from_start) <= 0.5 for goal in arm.paths.goals)


def test_joint_states_under_other_names_are_listed_and_blame_no_cable(server: Server, arm: Arm) -> None:
    server.start("--config", "ros-arm", "--set", "arm.ros.names={elbow_flex: elbow_joint}")
    server.cli("go")
    cure = 'it does have ["elbow_flex", "wheel"], so say in arm.ros.names which joint is which, as `reins doctor` can'
    until(lambda: cure in server.tool("move_joints", shoulder_pan=10)["error"], "the names to be listed")


def test_missing_and_then_frozen_joint_states_are_refused(server: Server, arm: Arm) -> None:
    arm.unreported = {"elbow_flex"}
    server.start("--config", "ros-arm")
    server.cli("go")
    missing = "joint_states has no fresh state of elbow_flex (never heard)"
    until(lambda: missing in server.tool("move_joints", shoulder_pan=10)["error"], "the missing joint to be named")

    arm.unreported = set()
    await_health(server)
    arm.freeze()
    until(lambda: server.tool("get_status")["faults"], "the frozen state to be noticed")
    answer = server.tool("move_joints", shoulder_pan=10)
    assert answer["code"] == "device" and "its stamp stands still" in answer["error"]
    assert arm.paths.goals == []

    arm.frozen = None
    await_health(server)
    assert server.tool("move_joints", shoulder_pan=10)["ok"]


def test_joint_states_that_freeze_during_a_move_latch_a_stop(server: Server, arm: Arm) -> None:
    call = turning(server, arm)
    arm.freeze()
    assert envelope(call.getresponse())["code"] == "device"
    status = server.tool("get_status")
    assert status["stopped"] and "its stamp stands still" in status["stop_reason"]
    assert arm.frozen and resting_angle(arm) < math.degrees(arm.frozen[1]["shoulder_pan"]) + 10
    answer = server.tool("stop")
    assert answer["code"] == "device" and "the arm has not confirmed it" in answer["error"]


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGSTOP])
def test_the_arm_stops_when_reins_is_killed_or_hangs(server: Server, arm: Arm, number: int) -> None:
    call = turning(server, arm)
    server.send_signal(number)
    at_the_signal = arm.degrees("shoulder_pan")
    # Half a second, at 10 degrees a second.
    assert resting_angle(arm) <= at_the_signal + 5
    call.close()


def test_a_stop_sends_a_hold_and_says_that_feedback_confirmed_it(server: Server, arm: Arm) -> None:
    call = turning(server, arm)
    answer = server.cli("stop")
    at_the_answer = arm.degrees("shoulder_pan")
    assert "feedback confirms that it holds" in answer["message"]
    assert envelope(call.getresponse())["code"] == "stopped"
    (hold,) = arm.paths.goals[-1].trajectory.points
    assert resting_angle(arm) == pytest.approx(math.degrees(hold.positions[0])) == pytest.approx(at_the_answer, abs=0.2)
    assert server.tool("go_home")["code"] == "stopped"


def test_a_stop_says_so_when_the_arm_goes_on_moving(server: Server, arm: Arm) -> None:
    call = turning(server, arm)
    arm.runaway = "wrist_roll"
    until(lambda: arm.degrees("wrist_roll") > 1, "the joint to run away")
    answer = server.cli("stop")
    assert answer["code"] == "device" and "does not show wrist_roll at rest" in answer["error"]
    assert not envelope(call.getresponse())["ok"]
    assert server.tool("get_status")["stopped"]


def test_a_controller_that_aborts_or_rejects_latches_a_stop_with_its_reason(server: Server, arm: Arm) -> None:
    call = turning(server, arm)
    arm.abort_with = "path tolerance violated"
    assert "code -4" in envelope(call.getresponse())["error"]
    assert "path tolerance violated" in server.tool("get_status")["stop_reason"]

    arm.abort_with, arm.active = None, False
    assert server.cli("reset")["ok"] and server.cli("go")["ok"]
    assert "rejected the goal" in server.tool("move_joints", shoulder_pan=-20)["error"]
    assert server.tool("get_status")["stopped"]


def test_a_wrong_action_name_and_a_rival_on_the_controllers_topic_are_named(
    server: Server, arm: Arm, capfd: pytest.CaptureFixture[str]
) -> None:
    arm.node.create_publisher(JointTrajectory, "arm_controller/joint_trajectory", 1)
    server.start("--config", "ros-arm", "--set", "arm.ros.gripper_action=hand/gripper_cmd")
    server.cli("go")
    absent = f"no controller serves {server.namespace}/hand/gripper_cmd"
    until(lambda: absent in server.tool("go_home")["error"], "the absent controller to be named")
    rival = f"{server.namespace}/stack publishes on {server.namespace}/arm_controller/joint_trajectory"
    await_log(capfd, rival)


def test_the_manuals_other_arm_gets_its_own_joints_limits_and_home(server: Server, tmp_path: Path) -> None:
    config = tmp_path / "my-arm.yaml"
    config.write_text(re.findall(r"```yaml\n(# my-arm.yaml\n.*?)```", MANUAL.read_text(), re.DOTALL)[0])
    joints = {"arm1_Joint": 0.0, "arm2_Joint": 10.0, "arm3_Joint": 0.0, "wrist": 0.0}
    with Arm(server.namespace, joints, "finger_joint", 0.0, 0.02) as arm:
        start_with_go(server, str(config))
        assert server.tool("move_to_pose", x=0.2, y=0.0, z=0.05)["code"] == "unknown_tool"
        assert "range -60 to 75" in server.tool("move_joints", shoulder=75.1)["error"]
        assert arm.paths.goals == []

        assert server.cli("move-joints", "--joint", "base=-20", "--joint", "wrist=15")["ok"]
        assert [arm.degrees(joint) for joint in joints] == pytest.approx([-20, 10, 0, 15], abs=0.2)
        assert server.tool("open_gripper", percent=50)["gripper_percent"] == 50
        assert arm.positions["finger_joint"] == pytest.approx(0.01)
        assert arm.grips.goals[-1].command.max_effort == 5
        assert server.tool("go_home")["ok"]
        assert [arm.degrees(joint) for joint in joints] == pytest.approx([0, 30, -30, 0], abs=0.2)

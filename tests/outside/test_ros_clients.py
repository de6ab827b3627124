"""ROS clients that die, flood, or give a frame that is only drawn."""

import math
import subprocess
import sys
from pathlib import Path

import pytest
from control_msgs.action import FollowJointTrajectory
from geometry_msgs.msg import Point, PointStamped
from harness import Server, until
from reins.action import MoveToPose
from ros_peer import ABORTED, Peer
from std_msgs.msg import Header
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

SLOW_GOAL = """
import sys, rclpy
from rclpy.action import ActionClient
from reins.action import MoveJoints
rclpy.init()
node = rclpy.create_node("mortal", namespace=sys.argv[1])
client = ActionClient(node, MoveJoints, "move_joints")
client.wait_for_server()
goal = MoveJoints.Goal(names=["shoulder_pan"], positions=[float(sys.argv[2])], max_joint_speed=0.09)
while not (sent := client.send_goal_async(goal), rclpy.spin_until_future_complete(node, sent, timeout_sec=2))[0].done():
    pass
sys.stdin.readline()
client.destroy()
node.destroy_node()
rclpy.shutdown()
"""


def pan(server: Server) -> float:
    return float(server.truth()["joints_deg"]["shoulder_pan"])


@pytest.mark.parametrize("is_killed", [False, pytest.param(True, marks=pytest.mark.heavy)])
def test_a_goal_ends_when_its_client_is_gone(server: Server, is_killed: bool, tmp_path: Path) -> None:
    (tmp_path / "world.yaml").write_text("arm: {joints_deg: [-105, -90, 80, 50, 0]}")
    server.start("--go", "--set", f"sim.world={tmp_path / 'world.yaml'}")
    command = [sys.executable, "-c", SLOW_GOAL, server.namespace, str(math.radians(105))]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as client:
        until(lambda: pan(server) > -98, "the move to be under way")
        if is_killed:
            client.kill()
    until(lambda: not server.tool("get_status")["moving"], "the goal to end")
    assert pan(server) < (80 if is_killed else -60) and not server.tool("get_status")["stopped"]


def test_a_target_in_odom_is_refused(server: Server, peer: Peer) -> None:
    server.start("--go")
    target = PointStamped(header=Header(frame_id="odom"), point=Point(x=0.2, y=0.5, z=0.05))
    assert peer.send(MoveToPose, "move_to_pose", target=target).ends(ABORTED).outcome.code == "not_found"
    server.assert_nothing_moved()


@pytest.mark.heavy
def test_huge_trajectories_that_are_refused_cost_neither_memory_nor_history(server: Server, peer: Peer) -> None:
    def resident_mib() -> float:
        return int(Path(f"/proc/{server.process.pid}/statm").read_text().split()[1]) / 256

    def send(count: int) -> None:
        points = [JointTrajectoryPoint(positions=[0.0] * 5, velocities=[0.0] * 5)] * count
        trajectory = JointTrajectory(joint_names=list(server.truth()["joints_deg"]), points=points)
        goal = peer.send(FollowJointTrajectory, "arm_controller/follow_joint_trajectory", trajectory=trajectory)
        assert goal.ends(ABORTED).error_string.startswith("no_go")

    server.start()
    send(1000)
    before = resident_mib()
    for _ in range(8):
        send(100_000)
    assert resident_mib() - before < 50
    assert (server.state / "audit.jsonl").stat().st_size < 100_000

"""The joint stream as a topic, sent by rclpy and judged by the simulator's trace."""

import math
import time

import pytest
from builtin_interfaces.msg import Time
from harness import Server, until
from ros_peer import Peer
from sensor_msgs.msg import JointState
from std_msgs.msg import Header


def test_it_follows_by_name_and_after_a_halt_only_once_it_has_paused(server: Server, peer: Peer) -> None:
    server.start("--go")
    publisher = peer.publisher(JointState, "joint_targets")

    def send(pan: float, **fields: object) -> float:
        publisher.publish(JointState(name=["gripper", "shoulder_pan"], position=[0.8, pan], **fields))
        return float(server.truth()["joints_deg"]["shoulder_pan"])

    for _ in range(20):
        send(0.5, header=Header(stamp=Time(sec=1)))
        send(math.nan)
        publisher.publish(JointState(name=["shoulder_pan", "elbow_flex"], position=[0.5]))
        time.sleep(0.02)
    time.sleep(0.4)
    server.assert_nothing_moved()

    until(lambda: send(0.5) == pytest.approx(math.degrees(0.5), abs=0.3), "the pan")
    assert server.truth()["gripper_percent"] == pytest.approx(51, abs=2)
    assert server.tool("get_status")["stream"]["client"] == "joint_targets"
    flowing = peer.node.create_timer(0.02, lambda: publisher.publish(JointState(name=["shoulder_pan"], position=[0.5])))
    assert server.tool("halt")["ok"]
    time.sleep(1)
    assert not server.tool("get_status")["moving"]
    flowing.cancel()
    time.sleep(0.4)
    until(lambda: send(0.0) < 1, "the pan to come back")

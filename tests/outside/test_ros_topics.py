"""What reins publishes, as rclpy hears it."""

import json
import math
import os
from pathlib import Path
from typing import Any

import pytest
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from geometry_msgs.msg import Point, PointStamped
from harness import Server, until
from nav_msgs.msg import Odometry
from rclpy.qos import DurabilityPolicy, ReliabilityPolicy, qos_profile_sensor_data
from reins.msg import Command, SafetyState, SceneObjects
from ros_peer import LATCHED, Peer
from rosbags.rosbag2 import Reader
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import BatteryState, JointState, Range
from std_msgs.msg import Header, String
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray

LATCHED_TOPICS = {
    "safety_state": SafetyState,
    "tf_static": TFMessage,
    "robot_description": String,
    "car_description": String,
    "markers": MarkerArray,
    "objects": SceneObjects,
    "object_markers": MarkerArray,
}
STREAMED_TOPICS = {
    "joint_states": JointState,
    "tf": TFMessage,
    "odom": Odometry,
    "range": Range,
    "battery_state": BatteryState,
    "diagnostics": DiagnosticArray,
}


def first(heard: list[Any]) -> Any:
    return until(lambda: heard, "a message")[0]


def test_a_late_joiner_hears_every_topic_with_the_usual_qos(server: Server, peer: Peer) -> None:
    server.start()
    heard = {topic: peer.listen(kind, topic, LATCHED) for topic, kind in LATCHED_TOPICS.items()}
    heard |= {topic: peer.listen(kind, topic, qos_profile_sensor_data) for topic, kind in STREAMED_TOPICS.items()}
    got = {topic: first(messages) for topic, messages in heard.items()}
    for topic in got:
        [publisher] = peer.node.get_publishers_info_by_topic(f"{server.namespace}/{topic}")
        assert publisher.qos_profile.reliability == ReliabilityPolicy.RELIABLE
        assert (publisher.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL) == (topic in LATCHED_TOPICS)

    truth, joints = server.truth()["joints_deg"], got["joint_states"]
    assert joints.name[5:] == ["gripper"]
    degrees = {name: math.degrees(angle) for name, angle in zip(joints.name[:5], joints.position, strict=False)}
    assert degrees == pytest.approx(truth, abs=0.2)
    assert (got["safety_state"].stopped, got["safety_state"].go) == (False, False)
    assert '<robot name="so101">' in got["robot_description"].data
    assert got["tf_static"].transforms[0].child_frame_id == "gripper_frame_link"
    assert (got["odom"].child_frame_id, got["odom"].twist.covariance[35]) == ("car_base_link", 0.01)
    assert got["battery_state"].voltage == pytest.approx(8, abs=0.05)
    assert {each.level for each in got["diagnostics"].status} == {DiagnosticStatus.OK}


def test_commands_and_the_safety_state_follow_what_happens(server: Server, peer: Peer) -> None:
    server.start("--go")
    commands, safety = peer.listen(Command, "commands"), peer.listen(SafetyState, "safety_state", LATCHED)
    until(lambda: safety and safety[-1].go, "GO")
    # The server may learn of this listener later than the listener learns of it.
    until(lambda: server.tool("halt")["ok"] and commands, "a first command")
    assert server.tool("steer", angle=10)["ok"]
    assert server.tool("stop")["ok"]
    until(lambda: any(each.name == "stop" and each.ended for each in commands), "the stop's outcome")
    steering = [(each.source, each.ended, each.outcome.ok) for each in commands if each.name == "steer"]
    assert steering == [("mcp", False, False), ("mcp", True, True)]
    until(lambda: safety[-1].stopped, "the stop")
    assert (safety[-1].go, safety[-1].stop_source) == (False, "mcp")


def test_a_clicked_point_previews_its_plan_and_moves_nothing(server: Server, peer: Peer) -> None:
    server.start("--go")
    markers = peer.listen(MarkerArray, "markers", LATCHED)
    first(markers)

    def path_to(point: Point) -> list[Any]:
        def drawn() -> list[Any]:
            peer.publisher(PointStamped, "clicked_point").publish(click)
            path = [each for each in markers[-1].markers if each.ns == "path"]
            return path if path and abs(path[0].points[-1].x - point.x) < 0.001 else []

        click = PointStamped(header=Header(frame_id="base_link"), point=point)
        return until(drawn, "the path")

    line, _, verdict = path_to(Point(x=0.2, y=0.1, z=0.05))
    assert len(line.points) > 10 and line.color.g > line.color.r and not verdict.text
    assert path_to(Point(x=0.28, y=0.14, z=0.07))[2].text == "unreachable"
    server.assert_nothing_moved()


def test_the_cars_planned_route_is_drawn_from_the_car_to_the_place(server: Server, peer: Peer) -> None:
    server.start("--go")
    assert server.tool("save_place", name="dock")["ok"]
    assert server.tool("drive_distance", distance_m=0.2)["ok"]
    assert server.tool("navigate_to", name="dock", dry_run=True)["ok"]
    markers = peer.listen(MarkerArray, "markers", LATCHED)
    line, label = until(lambda: markers and [each for each in markers[-1].markers if each.ns == "route"], "the route")
    assert (line.header.frame_id, label.text) == ("odom", "dock")
    assert [line.points[0].x, line.points[-1].x] == pytest.approx([server.truth()["car"]["x"], 0], abs=0.04)


def test_stamps_follow_simulated_time(server: Server, peer: Peer) -> None:
    server.start("--ros-args", "-p", "use_sim_time:=true", "--")
    clock = Clock()
    clock.clock.sec = 1234
    ticks, odom = peer.publisher(Clock, "/clock"), peer.listen(Odometry, "odom")
    until(lambda: ticks.publish(clock) or (odom and odom[-1].header.stamp == clock.clock), "a simulated stamp")


def test_a_bags_type_hashes_are_those_of_this_ros(server: Server, tmp_path: Path) -> None:
    server.start("--record", str(tmp_path / "bag")).end()
    prefixes = os.environ["AMENT_PREFIX_PATH"].split(":")
    with Reader(tmp_path / "bag") as reader:
        assert len(reader.connections) > 10
        for connection in reader.connections:
            places = (Path(prefix, "share", f"{connection.msgtype}.json") for prefix in prefixes)
            hashes = json.loads(next(place for place in places if place.exists()).read_text())["type_hashes"]
            assert {"type_name": connection.msgtype, "hash_string": connection.digest} in hashes

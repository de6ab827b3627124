"""Bags of commands, written by Python's rosbags, which shares no code with reins."""

import math
from pathlib import Path

import numpy
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

TWIST = "geometry_msgs/msg/Twist"
TRAJECTORY = "trajectory_msgs/msg/JointTrajectory"
HOME_DEG = {"shoulder_pan": 0, "shoulder_lift": -90, "elbow_flex": 80, "wrist_flex": 50, "wrist_roll": 0}
START_NS = 1_700_000_000 * 10**9


def write_circles(folder: Path, count: int, rate: int, storage: str = "MCAP", compression: str = "NONE") -> Path:
    """The car circles, well inside the default room. Beside each command is 1 KB of another topic."""
    store = get_typestore(Stores.ROS2_JAZZY)
    vector = store.types["geometry_msgs/msg/Vector3"]
    twist = store.serialize_cdr(store.types[TWIST](vector(0.2, 0.0, 0.0), vector(0.0, 0.0, 1.0)), TWIST)
    text = store.serialize_cdr(store.types["std_msgs/msg/String"]("x" * 1000), "std_msgs/msg/String")
    writer = Writer(folder, version=9, storage_plugin=StoragePlugin[storage])
    writer.set_compression(CompressionMode[compression], CompressionFormat.ZSTD)
    with writer:
        commands = writer.add_connection("/cmd_vel", TWIST, typestore=store)
        chatter = writer.add_connection("/chatter", "std_msgs/msg/String", typestore=store)
        for index in range(count):
            writer.write(commands, START_NS + index * 10**9 // rate, twist)
            writer.write(chatter, START_NS + index * 10**9 // rate, text)
    return folder


def write_sweeps(folder: Path, counts: list[int]) -> Path:
    """A trajectory of each count of points, at 50 a second, in which the arm pans to and fro from home."""
    store = get_typestore(Stores.ROS2_JAZZY)
    point, span = store.types[f"{TRAJECTORY}Point"], store.types["builtin_interfaces/msg/Duration"]
    header = store.types["std_msgs/msg/Header"](store.types["builtin_interfaces/msg/Time"](0, 0), "")
    home, none = numpy.radians(list(HOME_DEG.values())), numpy.empty(0)

    def at(index: int) -> object:
        positions = home + [0.1 - 0.1 * math.cos(index / 50), 0, 0, 0, 0]
        return point(positions, none, none, none, span(index // 50, index % 50 * 20_000_000))

    with Writer(folder, version=9, storage_plugin=StoragePlugin.MCAP) as writer:
        commands = writer.add_connection("/joint_trajectory", TRAJECTORY, typestore=store)
        for number, count in enumerate(counts):
            message = store.types[TRAJECTORY](header, list(HOME_DEG), [at(index) for index in range(count)])
            writer.write(commands, START_NS + number * 10**9, store.serialize_cdr(message, TRAJECTORY))
    return folder

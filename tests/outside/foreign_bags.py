"""Bags of `cmd_vel`, written by Python's rosbags, which shares no code with reins."""

from pathlib import Path

from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

TWIST = "geometry_msgs/msg/Twist"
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

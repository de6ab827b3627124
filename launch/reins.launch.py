"""Runs `reins serve`, and rviz beside it on request: ros2 launch reins reins.launch.py config:=so101"""

import os
from pathlib import Path

from ament_index_python.packages import get_package_share_directory
from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch_ros.actions import Node

# Each argument's default and description.
TEXTS = {
    "config": ("sim", "A YAML file, or the name of a shipped config"),
    "listen": ("127.0.0.1:8000", "Where MCP is served"),
    "namespace": ("", "The ROS namespace"),
    "state_dir": ("", "The state folder. Each running reins needs its own"),
}
SWITCHES = {
    "go": "Grant a GO with no expiry. For the built-in simulator only",
    "rviz": "Start rviz2",
    "use_sim_time": "Take stamps from /clock. No timeout follows it",
}


def nodes(context: LaunchContext) -> list[Node]:
    given = context.launch_configurations
    on = {name: given[name].lower() == "true" for name in SWITCHES}
    shared = {"namespace": given["namespace"] or None, "parameters": [{"use_sim_time": on["use_sim_time"]}]}

    arguments = ["serve", f"--config={given['config']}", f"--listen={given['listen']}"]
    if given["state_dir"]:
        arguments.append(f"--state-dir={given['state_dir']}")
    if on["go"]:
        arguments.append("--go")
    # Fast DDS's shared memory can hold up a send for a second.
    transport = {"FASTDDS_BUILTIN_TRANSPORTS": os.environ.get("FASTDDS_BUILTIN_TRANSPORTS", "UDPv4")}
    reins = Node(
        package="reins",
        executable="reins",
        arguments=arguments,
        additional_env=transport,
        output="screen",
        on_exit=Shutdown(),
        **shared,
    )
    if not on["rviz"]:
        return [reins]

    view = Path(get_package_share_directory("reins"), "config", "reins.rviz")
    # rviz listens to the global TF topics, and reins keeps its own in its namespace.
    frames = [("/tf", "tf"), ("/tf_static", "tf_static")]
    return [reins, Node(package="rviz2", executable="rviz2", arguments=["-d", str(view)], remappings=frames, **shared)]


def generate_launch_description() -> LaunchDescription:
    texts = [
        DeclareLaunchArgument(name, default_value=default, description=words)
        for name, (default, words) in TEXTS.items()
    ]
    switches = [
        DeclareLaunchArgument(
            name, default_value="false", description=words, choices=["true", "false", "True", "False"]
        )
        for name, words in SWITCHES.items()
    ]
    return LaunchDescription([*texts, *switches, OpaqueFunction(function=nodes)])

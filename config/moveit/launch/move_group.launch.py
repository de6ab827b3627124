"""Written by `reins moveit` from a reins config. Write it again when the config changes."""

from launch import LaunchDescription
from launch_ros.actions import Node
from moveit_configs_utils import MoveItConfigsBuilder


def generate_launch_description() -> LaunchDescription:
    builder = MoveItConfigsBuilder("so101").planning_pipelines(pipelines=["ompl"])
    settings = builder.trajectory_execution(moveit_manage_controllers=False).to_moveit_configs().to_dict()
    move_group = Node(
        package="moveit_ros_move_group",
        executable="move_group",
        parameters=[settings, {"publish_robot_description_semantic": True}],
        remappings=[("joint_states", "joint_states")],
        output="screen",
    )
    return LaunchDescription([move_group])

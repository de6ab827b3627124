"""reins.launch.py with all its arguments, under the name that Yahboom's users type."""

from pathlib import Path

from launch import LaunchDescription
from launch.actions import IncludeLaunchDescription
from launch.launch_description_sources import PythonLaunchDescriptionSource


def generate_launch_description() -> LaunchDescription:
    source = PythonLaunchDescriptionSource(str(Path(__file__).with_name("reins.launch.py")))
    return LaunchDescription([IncludeLaunchDescription(source)])

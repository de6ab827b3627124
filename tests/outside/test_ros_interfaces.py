"""The interface packages that reins is built against, whether real or stand-ins."""

import json
import os
import subprocess
from pathlib import Path


def test_tf_message_has_the_hash_of_jazzys_own() -> None:
    places = (
        Path(prefix, "share/tf2_msgs/msg/TFMessage.json") for prefix in os.environ["AMENT_PREFIX_PATH"].split(":")
    )
    description = json.loads(next(place for place in places if place.exists()).read_text())
    hashes = {entry["type_name"]: entry["hash_string"] for entry in description["type_hashes"]}
    assert hashes["tf2_msgs/msg/TFMessage"] == "RIHS01_e369d0f05a23ae52508854b66f6aa0437f3449d652e8cbf22d5abe85d020f087"


def test_cmake_refuses_a_distro_that_r2r_does_not_support(tmp_path: Path) -> None:
    command = ["cmake", "-S", str(Path(__file__).parents[2]), "-B", str(tmp_path)]
    done = subprocess.run(
        command, env=os.environ | {"ROS_DISTRO": "kilted"}, capture_output=True, text=True, check=False
    )
    assert done.returncode == 1 and "humble, iron, jazzy" in done.stderr and "'kilted'" in done.stderr

"""The `--robot.` options."""

from dataclasses import dataclass, field

from lerobot.cameras import CameraConfig
from lerobot.robots import RobotConfig


# The agent token is no option, because LeRobot prints its options. It comes from REINS_TOKEN.
@RobotConfig.register_subclass("reins")
@dataclass
class ReinsConfig(RobotConfig):
    # Where reins listens. Unset, it is REINS_URL, or else http://127.0.0.1:8000.
    url: str | None = None
    cameras: dict[str, CameraConfig] = field(default_factory=dict)
    # False gives each joint as -100 to 100 over its range, as older policies and datasets have it.
    use_degrees: bool = True

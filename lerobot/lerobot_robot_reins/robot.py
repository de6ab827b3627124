"""The robot that LeRobot drives. Its cameras are LeRobot's own."""

import logging
import time
from collections.abc import Callable
from typing import Any

from lerobot.cameras import make_cameras_from_configs
from lerobot.robots import Robot
from lerobot.utils.decorators import check_if_already_connected, check_if_not_connected

from .config import ReinsConfig
from .link import Answer, Link, LinkError
from .recording import end_if_between_episodes

logger = logging.getLogger(__name__)

JOINTS = ("shoulder_pan", "shoulder_lift", "elbow_flex", "wrist_flex", "wrist_roll")
MOTORS = (*JOINTS, "gripper")
# Longer than the silence after which reins takes a stream for a new one.
PAUSE_S = 0.3


class Reins(Robot):
    config_class = ReinsConfig
    name = "reins"
    supports_position_hold = True
    record_sent_action = True

    def __init__(self, config: ReinsConfig) -> None:
        super().__init__(config)
        self.config = config
        self.cameras = make_cameras_from_configs(config.cameras)
        self._link = Link(config.url)
        self._last: Answer | None = None
        self._ending: str | None = None

    @property
    def action_features(self) -> dict[str, type]:
        return {f"{motor}.pos": float for motor in MOTORS}

    @property
    def observation_features(self) -> dict[str, Any]:
        return self.action_features | {name: (it.height, it.width, 3) for name, it in self.cameras.items()}

    @property
    def is_connected(self) -> bool:
        return self._last is not None

    @property
    def is_calibrated(self) -> bool:
        return True

    def calibrate(self) -> None:
        logger.info("reins keeps the arm's calibration. To renew it, run `reins calibrate arm`.")

    def configure(self) -> None:
        """reins sets the servos up."""

    @check_if_already_connected
    def connect(self, calibrate: bool = True) -> None:
        self._ending = None
        measured = self._exchange(self._link.look)["measured"]
        if set(measured) != set(MOTORS):
            self._last = None
            raise SystemExit(f"reins: This plugin is for an SO-101, and that arm has {', '.join(measured)}.")
        for camera in self.cameras.values():
            camera.connect()

    @check_if_not_connected
    def get_observation(self) -> dict[str, Any]:
        positions = self._in_own_units(self._exchange(self._link.look)["measured"])
        return positions | {name: camera.read_latest() for name, camera in self.cameras.items()}

    @check_if_not_connected
    def send_action(self, action: dict[str, Any]) -> dict[str, float]:
        """Gives the goal that the arm really got."""
        named = {key.removesuffix(".pos"): float(value) for key, value in action.items() if key.endswith(".pos")}
        targets = {motor: self._middle(motor) + value * self._unit(motor) for motor, value in named.items()}
        answer = self._exchange(lambda: self._link.send(targets))
        sent = answer["sent"] or answer["measured"]
        return self._in_own_units({motor: sent[motor] for motor in named})

    @check_if_not_connected
    def disconnect(self) -> None:
        """The arm keeps holding."""
        self._last = None
        self._link.close()
        for camera in self.cameras.values():
            if camera.is_connected:
                camera.disconnect()

    def _exchange(self, ask: Callable[[], Answer]) -> Answer:
        """Waits out a lack of GO. Any other refusal ends the command for good, so that no clean-up of LeRobot's moves the arm."""
        if self._ending is None:
            try:
                answer = ask()
                if answer.get("code") == "no_go":
                    answer = self._await_go(answer["error"])
                self._ending = answer.get("error")
                self._last = answer if answer["ok"] else self._last
            except LinkError as error:
                self._ending = str(error)
        if self._last is None or (self._ending is not None and not end_if_between_episodes()):
            raise SystemExit(f"reins: {self._ending}")
        if self._ending is not None:
            logger.error("reins: %s", self._ending)
        return self._last

    def _await_go(self, cause: str) -> Answer:
        logger.warning("reins: %s Waiting for GO: run `reins go`, or press GO on the console.", cause)
        time.sleep(PAUSE_S)
        while (answer := self._link.look()).get("code") == "no_go":
            time.sleep(PAUSE_S)
        if answer["ok"]:
            logger.warning("reins: GO is granted. If an episode was being recorded, record it again.")
        return answer

    def _travel(self, motor: str) -> list[float]:
        """The angles that -100 and 100 stand for."""
        is_scaled = motor in JOINTS and not self.config.use_degrees
        return list(self._last["travel_deg"][motor]) if is_scaled and self._last else [-100.0, 100.0]

    def _middle(self, motor: str) -> float:
        return sum(self._travel(motor)) / 2

    def _unit(self, motor: str) -> float:
        least, most = self._travel(motor)
        return (most - least) / 200

    def _in_own_units(self, positions: dict[str, float]) -> dict[str, float]:
        return {f"{motor}.pos": (value - self._middle(motor)) / self._unit(motor) for motor, value in positions.items()}

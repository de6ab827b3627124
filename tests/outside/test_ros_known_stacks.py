"""Stand-ins that are laid out as the public SO-101 stacks are, driven with the config that `reins doctor` prints."""

import json
import math
import re
import subprocess
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import mujoco
import numpy as np
import pytest
import yaml
from builtin_interfaces.msg import Duration
from control_msgs.action import FollowJointTrajectory, ParallelGripperCommand
from harness import REINS, Json, Server, until
from rclpy.qos import DurabilityPolicy, QoSProfile
from ros_peer import SUCCEEDED, Peer
from ros_stacks import TICK, Arm, Layout, start_with_go
from sensor_msgs.msg import JointState
from std_msgs.msg import String
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "config/example-arm.urdf"
NAMES = ("shoulder_pan", "shoulder_lift", "elbow_flex", "wrist_flex", "wrist_roll", "gripper")
HOME = (0.0, -90.0, 80.0, 50.0, 0.0)
FOLLOWER = Layout(
    "follower/arm_controller", "follower/gripper_controller", joint_states="follower/joint_states", other_joints=()
)
SHOULDER = 'xyz="0.0388353 0 0.0624" rpy="3.141592654 0 -3.141592654"'


@cache
def so101_urdf() -> str:
    with TemporaryDirectory() as folder:
        subprocess.run([REINS, "moveit", folder, "--config", "ros-arm"], check=True, capture_output=True)
        text = Path(folder, "config/so101.urdf").read_text()
    assert SHOULDER in text
    return text


@dataclass(frozen=True)
class Known:
    layout: Layout
    names: tuple[str, ...] = NAMES
    travel: tuple[float, float] = (-0.174533, 1.74533)
    # Where its URDF has the first joint.
    shoulder: str = SHOULDER

    def urdf(self) -> str:
        text = so101_urdf().replace(SHOULDER, self.shoulder)
        limit = r'(<joint name="gripper" .*?<limit )lower="[^"]*" upper="[^"]*"'
        text = re.sub(limit, rf'\1lower="{self.travel[0]}" upper="{self.travel[1]}"', text, flags=re.DOTALL)
        for ours, theirs in zip(NAMES, self.names):
            text = text.replace(f'<joint name="{ours}"', f'<joint name="{theirs}"')
        return text

    def arm(self, server: Server) -> Arm:
        arm = Arm(server.namespace, dict(zip(self.names, HOME)), self.names[5], *self.travel, self.layout)
        arm.describe(self.urdf(), self.layout.joint_states.replace("joint_states", "robot_description"))
        if "follower" in self.layout.controller:
            leader = arm.node.create_publisher(JointState, "leader/joint_states", 1)
            arm.node.create_timer(0.05, lambda: leader.publish(JointState(name=self.names, position=[0.5] * 6)))
        return arm


LEGALASPRO = replace(FOLLOWER, controller="follower/arm_trajectory_controller", gripper=ParallelGripperCommand)
STACKS = {
    "ros2_so_arm100": Known(
        Layout("joint_trajectory_controller", gripper=ParallelGripperCommand, other_joints=()),
        tuple(f"{name}_joint" for name in NAMES),
        (0.0, 1.0),
    ),
    "so101-ros-physical-ai": Known(LEGALASPRO),
    "so101-ros-physical-ai, six joints": Known(replace(LEGALASPRO, gripper=None)),
    "lerobot_ws": Known(
        Layout(gripper=FollowJointTrajectory, ticks_per_report=4, other_joints=()),
        tuple("123456"),
        shoulder='xyz="0.0208 -0.0231 0.0949" rpy="3.14159 0 1.5708"',
    ),
    "so101_ros2": Known(FOLLOWER),
}


class Block:
    """Stops a jaw that closes around it, and goes with the tip for as long as the jaw presses. MuJoCo finds the tip."""

    def __init__(self, arm: Arm, urdf: str, tip: str, centre: list[float], contact: float) -> None:
        keep_links = '<mujoco><compiler fusestatic="false"/></mujoco></robot>'
        self._data = mujoco.MjData(mujoco.MjModel.from_xml_string(urdf.replace("</robot>", keep_links)))
        self._arm, self._tip, self._contact = arm, tip, contact
        self.centre = np.array(centre)
        self._held_at: np.ndarray | None = None
        arm.watch = self._step

    def _step(self, _: float) -> None:
        for joint in self._arm.joints:
            self._data.joint(joint).qpos[0] = self._arm.positions[joint]
        mujoco.mj_kinematics(self._data.model, self._data)
        tip, jaw = self._data.body(self._tip).xpos, self._arm.positions[self._arm.jaw]
        if jaw > self._contact:
            self._held_at = None
            self._arm.obstacle = self._contact if np.linalg.norm(tip - self.centre) < 0.005 else -math.inf
        elif jaw == self._arm.obstacle:
            self._held_at = self.centre - tip if self._held_at is None else self._held_at
            self.centre = tip + self._held_at


def doctor(server: Server, config: str = "ros-arm") -> Json:
    done = server.run("doctor", "--config", config, "--json", "--ros-args", "-r", f"__ns:={server.namespace}")
    answer: Json = json.loads(done.stdout)
    return answer


def printed_config(server: Server, folder: Path) -> str:
    answer, path = doctor(server), folder / "my-arm.yaml"
    assert not answer["ok"] and "does not fit" in str(answer["checks"]), answer
    path.write_text(answer["config"])
    return str(path)


def pick_up(server: Server, block: Block) -> None:
    (x, y, z), fast = block.centre, {"speed_dps": 60}
    for tool, arguments in [
        ("open_gripper", {}),
        ("move_to_pose", {"x": x, "y": y, "z": z + 0.05} | fast),
        ("move_to_pose", {"x": x, "y": y, "z": z} | fast),
        ("close_gripper", {}),
        ("move_to_pose", {"x": x, "y": y, "z": z + 0.05} | fast),
    ]:
        answer = server.tool(tool, **arguments)
        assert answer["ok"], answer
    assert server.tool("get_status")["holding_something"]
    assert block.centre == pytest.approx([x, y, z + 0.05], abs=0.004)


@pytest.mark.parametrize("stack", STACKS.values(), ids=list(STACKS))
def test_a_stack_picks_up_a_block_with_the_config_that_doctor_printed(
    server: Server, tmp_path: Path, stack: Known
) -> None:
    with stack.arm(server) as arm:
        config = printed_config(server, tmp_path)
        assert arm.paths.goals == arm.grips.goals == []
        assert "urdf" not in Path(config).read_text()
        block = Block(
            arm, replace(stack, shoulder=SHOULDER).urdf(), "gripper_frame_link", [0.2, 0.05, 0.02], contact=0.35
        )
        start_with_go(server, config)
        pick_up(server, block)
        assert server.tool("open_gripper")["ok"] and arm.positions[arm.jaw] == pytest.approx(stack.travel[1], abs=0.02)


def test_a_stacks_own_joint_names_work_for_moveit(server: Server, peer: Peer, tmp_path: Path) -> None:
    stack = STACKS["lerobot_ws"]
    with stack.arm(server) as arm:
        config = printed_config(server, tmp_path)
        assert doctor(server, config)["ok"]
        assert server.run("moveit", str(tmp_path / "moveit"), "--config", config).returncode == 0
        listed = yaml.safe_load((tmp_path / "moveit/config/moveit_controllers.yaml").read_text())
        controllers = listed["moveit_simple_controller_manager"]
        name = controllers["controller_names"][0]
        assert controllers[name]["joints"] == list("12345")

        start_with_go(server, config)
        end = JointTrajectoryPoint(time_from_start=Duration(sec=2), positions=list(map(math.radians, [15, *HOME[1:]])))
        trajectory = JointTrajectory(joint_names=controllers[name]["joints"], points=[end])
        peer.send(FollowJointTrajectory, f"{name}/{controllers[name]['action_ns']}", trajectory=trajectory).ends(
            SUCCEEDED
        )
        assert arm.degrees("1") == pytest.approx(15, abs=0.2)


def test_another_arm_is_taken_from_its_description(server: Server, tmp_path: Path) -> None:
    joints = {"waist": 0, "shoulder": 0, "elbow": 80, "forearm_roll": 0, "wrist_pitch": 80, "wrist_roll": 0}
    layout = Layout(gripper=ParallelGripperCommand, other_joints=("right_finger_joint",))
    with Arm(server.namespace, joints, "left_finger_joint", 0.0, 0.035, layout) as arm:
        arm.describe(EXAMPLE.read_text())
        config = printed_config(server, tmp_path)
        assert yaml.safe_load(Path(config).read_text())["arm"]["urdf"] == "topic"
        block = Block(arm, EXAMPLE.read_text(), "tcp", [0.28, 0.05, 0.02], contact=0.015)
        start_with_go(server, config)
        assert server.tool("open_gripper")["ok"]
        assert server.tool("move_joints", shoulder=100, elbow=100)["code"] == "collision" and not arm.paths.goals
        pick_up(server, block)


def test_an_so101_with_other_zeros_is_taken_from_its_description_too(server: Server, tmp_path: Path) -> None:
    urdf = (ROOT / "config/moveit/config/so101.urdf").read_text()
    with Arm(server.namespace, dict(zip(NAMES, HOME)), "gripper", -0.174533, 1.74533) as arm:
        arm.describe(urdf)
        config = printed_config(server, tmp_path)
        assert yaml.safe_load(Path(config).read_text())["arm"]["urdf"] == "topic"
        block = Block(arm, urdf, "gripper_frame_link", [0.2, 0.05, 0.02], contact=0.35)
        start_with_go(server, config)
        pick_up(server, block)


def test_the_kind_of_gripper_is_found_from_the_graph(server: Server) -> None:
    with Known(Layout(gripper=ParallelGripperCommand)).arm(server) as arm:
        start_with_go(server, "ros-arm")
        assert server.tool("open_gripper")["ok"] and arm.positions["gripper"] == pytest.approx(1.74533)


def test_a_controller_at_half_speed_is_followed_without_jumps(server: Server) -> None:
    with Known(Layout()).arm(server) as arm:
        arm.pace, path = 0.5, []
        arm.watch = lambda now: path.append((now, arm.degrees("shoulder_pan")))
        start_with_go(server, "ros-arm")
        answer = server.tool("move_joints", shoulder_pan=60, speed_dps=30)
        assert answer["ok"] and arm.degrees("shoulder_pan") == pytest.approx(60, abs=0.2), answer
        assert all(abs(to - at) <= 30 * max(ends - began, TICK) + 0.5 for (began, at), (ends, to) in pairwise(path))


@pytest.mark.heavy
def test_check_urdf_accepts_what_reins_publishes(servers, peers, tmp_path: Path) -> None:
    latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    for settings, topics in [([], ["robot", "car"]), (["--set", f"arm.urdf={EXAMPLE}"], ["robot"])]:
        peer = peers(servers().start(*settings))
        for topic in topics:
            heard = peer.listen(String, f"{topic}_description", latched)
            (tmp_path / "heard.urdf").write_text(until(lambda heard=heard: heard, "a URDF")[0].data)
            subprocess.run(["check_urdf", tmp_path / "heard.urdf"], check=True, capture_output=True)

"""What `serve --record` writes, as `rosbags` and MuJoCo read it."""

import itertools
import json
import math
import resource
import signal
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import mujoco
import numpy as np
import pytest
from harness import Server, until
from rosbags.interfaces import QosDurability
from rosbags.rosbag2 import Reader
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from ruamel.yaml import YAML

ROOT = Path(__file__).parents[2]
LATCHED = {"/safety_state", "/tf_static", "/robot_description", "/car_description", "/markers", "/reins/config"}
LATCHED |= {"/objects", "/object_markers"}
OTHERS = {"/joint_states", "/tf", "/odom", "/range", "/battery_state", "/diagnostics", "/commands", "/reins/calls"}
PICTURES = {"/table/image/compressed", "/head/image/compressed"}
TARGET = {"x": 0.2, "y": 0.1, "z": 0.05}

Messages = dict[str, list[Any]]

# The standard types as rosbags knows them, and ours as ROS builds them: neither comes from the bag.
TYPES = get_typestore(Stores.ROS2_JAZZY)
for definition in sorted((ROOT / "msg").glob("*.msg")):
    TYPES.register(get_types_from_msg(definition.read_text(), f"reins/msg/{definition.stem}"))


def read(bag: Path) -> Messages:
    messages: Messages = defaultdict(list)
    with Reader(bag) as reader:
        for connection, _, data in reader.messages():
            message = TYPES.deserialize_cdr(data, connection.msgtype)
            assert bytes(TYPES.serialize_cdr(message, connection.msgtype)) == bytes(data), connection.topic
            messages[connection.topic].append(message)
    return messages


@pytest.fixture(scope="module")
def recorded(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Server]:
    """A server that has moved both robots, been refused, been stopped, and exited."""
    server = Server(tmp_path_factory.mktemp("recorded"))
    box = "arm.keep_out=[{name: mug, x: [0.1, 0.15], y: [-0.3, -0.2], z: [0, 0.1]}]"
    try:
        server.start("--go", "--record", str(bag_of(server)), "--set", box)
        assert server.tool("find_objects")["ok"]
        assert server.tool("move_to_pose", **TARGET, speed_dps=60)["ok"]
        assert server.tool("open_gripper", percent=50)["ok"]
        assert server.tool("steer", angle=-20)["ok"]
        assert server.tool("head", pan=20, tilt=10)["ok"]
        assert server.tool("drive", speed=50, seconds=1)["ok"]
        assert server.tool("snapshot", camera="table")["ok"] and server.tool("snapshot", camera="head")["ok"]
        assert server.tool("move_to_pose", x=0.28, y=0.14, z=0.07)["code"] == "unreachable"
        assert server.tool("fly")["code"] == "unknown_tool"
        assert server.tool("stop")["ok"]
        assert server.end() == 0
        yield server
    finally:
        server.end()


def bag_of(server: Server) -> Path:
    return server.state.parent / "bag"


@pytest.fixture(scope="module")
def messages(recorded: Server) -> Messages:
    return read(bag_of(recorded))


def test_every_topic_has_jazzys_definition_hash_and_qos(recorded: Server, messages: Messages) -> None:
    assert set(messages) >= LATCHED | OTHERS
    with Reader(bag_of(recorded)) as reader:
        for connection in reader.connections:
            assert connection.msgcount == len(messages.get(connection.topic, []))
            assert connection.digest == TYPES.hash_rihs01(connection.msgtype)
            for name, (_, fields) in get_types_from_msg(connection.msgdef.data, connection.msgtype).items():
                assert fields == TYPES.fielddefs[name][1]
            [qos] = connection.ext.offered_qos_profiles  # type: ignore[union-attr]
            if connection.topic in LATCHED | OTHERS:
                assert (qos.durability == QosDurability.TRANSIENT_LOCAL) == (connection.topic in LATCHED)


def test_it_holds_the_config_and_every_command_and_call(recorded: Server, messages: Messages) -> None:
    ended = [(each.name, each.outcome.code) for each in messages["/commands"] if each.ended]
    moves = [(name, "") for name in ("go", "look", "pose", "open", "steer", "head", "drive")]
    assert ended[:9] == [*moves, ("pose", "unreachable"), ("stop", "")]
    lines = [each.record for each in messages["/commands"]] + [each.data for each in messages["/reins/calls"]]
    kept = [json.loads(line) for line in lines]
    assert all(event in kept for event in recorded.audit() if event["event"] in ("command", "outcome", "call"))
    [config] = messages["/reins/config"]
    assert json.loads(config.data)["config"]["arm"]["keep_out"][0]["name"] == "mug"
    assert messages["/safety_state"][-1].stopped


def test_the_readings_agree_with_the_simulator(recorded: Server, messages: Messages) -> None:
    truth, joints, pose = recorded.truth(), messages["/joint_states"][-1], messages["/odom"][-1].pose.pose
    degrees = dict(zip(joints.name, np.degrees(joints.position), strict=True))
    assert {name: degrees[name] for name in truth["joints_deg"]} == pytest.approx(truth["joints_deg"], abs=0.5)
    yaw = 2 * math.atan2(pose.orientation.z, pose.orientation.w)
    assert yaw > 0.1, "the car turned left"
    assert {"x": pose.position.x, "y": pose.position.y, "yaw": yaw} == pytest.approx(truth["car"], rel=0.25)
    assert messages["/range"][0].range > 1
    assert messages["/battery_state"][-1].voltage == pytest.approx(8, abs=0.05)
    [block] = messages["/objects"][-1].objects
    assert (block.name, block.pose.position.x) == ("marker-1", pytest.approx(0.2, abs=0.005))
    assert [each.text for each in messages["/object_markers"][-1].markers if each.text] == ["marker-1"]
    assert [each.text for each in messages["/markers"][-1].markers if each.text] == ["mug", "unreachable"]


class Judge:
    """A URDF as MuJoCo reads it."""

    def __init__(self, urdf: str) -> None:
        keep_links = '<mujoco><compiler fusestatic="false"/></mujoco></robot>'
        self.model = mujoco.MjModel.from_xml_string(urdf.replace("</robot>", keep_links))
        self.data = mujoco.MjData(self.model)

    def pose(self, angles: dict[str, float]) -> None:
        for name, angle in angles.items():
            self.data.joint(name).qpos[0] = angle
        mujoco.mj_kinematics(self.model, self.data)

    def assert_agrees(self, transform: Any) -> None:
        parent, child = self.data.body(transform.header.frame_id), self.data.body(transform.child_frame_id)
        shift, turn, matrix = transform.transform.translation, transform.transform.rotation, np.zeros(9)
        mujoco.mju_quat2Mat(matrix, np.array([turn.w, turn.x, turn.y, turn.z]))
        into_parent = parent.xmat.reshape(3, 3).T
        assert into_parent @ (child.xpos - parent.xpos) == pytest.approx([shift.x, shift.y, shift.z], abs=1e-6)
        assert (into_parent @ child.xmat.reshape(3, 3)).ravel() == pytest.approx(matrix, abs=1e-5)


def test_the_arms_urdf_agrees_with_its_tf_and_puts_the_tip_on_target(recorded: Server, messages: Messages) -> None:
    judge = Judge(messages["/robot_description"][0].data)
    moving = [each for each in messages["/tf"] if each.transforms[0].child_frame_id == "shoulder_link"]
    assert len(moving) > 10
    for joints, frames in zip(messages["/joint_states"], moving, strict=True):
        judge.pose(dict(zip(joints.name, joints.position, strict=True)))
        for transform in frames.transforms:
            judge.assert_agrees(transform)
    judge.assert_agrees(messages["/tf_static"][0].transforms[0])
    judge.pose({name: math.radians(angle) for name, angle in recorded.truth()["joints_deg"].items()})
    assert judge.data.body("gripper_frame_link").xpos == pytest.approx(list(TARGET.values()), abs=0.002)


def test_the_cars_urdf_agrees_with_its_tf(messages: Messages) -> None:
    judge = Judge(messages["/car_description"][0].data)
    # The tools count right and up as positive; ROS counts left.
    degrees = {
        "front_left_wheel_joint": 20,
        "front_right_wheel_joint": 20,
        "head_pan_joint": -20,
        "head_tilt_joint": 10,
    }
    judge.pose({name: math.radians(angle) for name, angle in degrees.items()})
    *hinges, root = [each for each in messages["/tf"] if each.transforms[-1].header.frame_id == "odom"][-1].transforms
    assert root.child_frame_id == "car_base_link" and len(hinges) == 4
    for transform in hinges:
        judge.assert_agrees(transform)
    assert judge.data.body("head_tilt_link").xmat[6] > 0, "the camera looks up"


def test_rviz_finds_every_topic_and_frame_that_its_file_needs(messages: Messages) -> None:
    rviz = YAML(typ="safe").load(ROOT / "config/reins.rviz")["Visualization Manager"]
    topics = [each[key] for each in rviz["Displays"] for key in ("Topic", "Description Topic") if key in each]
    assert len(topics) >= 5
    for topic in topics:
        name = f"/{topic['Value']}"
        assert messages[name] and (name in LATCHED) == (topic.get("Durability Policy") == "Transient Local"), name
    transforms = [each for message in messages["/tf"] + messages["/tf_static"] for each in message.transforms]
    parents = {each.child_frame_id: each.header.frame_id for each in transforms}
    assert len({(each.child_frame_id, each.header.frame_id) for each in transforms}) == len(parents)
    assert set(parents.values()) - set(parents) == {"odom"}
    urdfs = [ElementTree.fromstring(messages[topic][0].data) for topic in ("/robot_description", "/car_description")]
    needed = {link.attrib["name"] for urdf in urdfs for link in urdf.iter("link")}
    placed = [*messages["/markers"][-1].markers, *(messages[topic][0] for topic in PICTURES | {"/range"})]
    needed |= {each.header.frame_id for each in placed}
    assert needed | {rviz["Global Options"]["Fixed Frame"]} <= set(parents)


def test_a_bag_reads_after_a_kill(server: Server) -> None:
    bag = bag_of(server)
    server.start("--go", "--record", str(bag))
    assert server.tool("drive", speed=30, seconds=0.2)["ok"]
    until(lambda: "/reins/calls" in counted(bag), "the call to reach the disk")
    server.end(signal.SIGKILL)
    messages = read(bag)
    assert set(messages) >= LATCHED | OTHERS
    assert (messages["/commands"][-1].name, messages["/commands"][-1].outcome.ok) == ("drive", True)


class ServerWithQuota(Server):
    def command(self, *arguments: str) -> list[str]:
        """A write past the limit on a file's size then fails, as on a full disk, and kills nothing."""
        return ["sh", "-c", "trap '' XFSZ; exec \"$@\"", "sh", *super().command(*arguments)]


def test_a_full_disk_ends_the_recording_and_nothing_else(tmp_path: Path, capfd: pytest.CaptureFixture[str]) -> None:
    server = ServerWithQuota(tmp_path)
    try:
        server.start("--go", "--record", str(bag_of(server)))
        assert server.process
        until(lambda: counted(bag_of(server)) >= LATCHED, "the first messages to reach the disk")
        limit = (bag_of(server) / "reins_0.mcap").stat().st_size + 100
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (limit, limit))
        until(lambda: "the recording ends here" in capfd.readouterr().err, "the complaint")
        assert server.tool("steer", angle=10)["ok"]
    finally:
        assert server.end() == 0
    assert set(read(bag_of(server))) >= LATCHED


def counted(bag: Path) -> set[str]:
    topics = YAML(typ="safe").load(bag / "metadata.yaml")["rosbag2_bagfile_information"]["topics_with_message_count"]
    return {each["topic_metadata"]["name"] for each in topics if each["message_count"]}


def test_a_recording_overwrites_nothing(server: Server, recorded: Server) -> None:
    before = {file: file.read_bytes() for file in bag_of(recorded).iterdir()}
    done = server.run("serve", "--listen", "127.0.0.1:0", "--record", str(bag_of(recorded)))
    assert done.returncode == 1 and "name a new folder" in done.stdout + done.stderr
    assert {file: file.read_bytes() for file in bag_of(recorded).iterdir()} == before


def test_moveits_files_follow_the_config_and_fit_the_urdf(server: Server, tmp_path: Path) -> None:
    folder = tmp_path / "moveit/config"
    assert server.run("moveit", str(folder.parent), "--set", "arm.max_speed_dps=40").returncode == 0
    judge, srdf = Judge((folder / "so101.urdf").read_text()), ElementTree.parse(folder / "so101.srdf")
    limits = YAML(typ="safe").load(folder / "joint_limits.yaml")["joint_limits"]
    assert list(limits) == [judge.model.joint(index).name for index in range(6)]
    assert all(30 < math.degrees(each["max_velocity"]) <= 40 for each in limits.values())
    assert np.degrees(judge.model.joint("wrist_roll").range) == pytest.approx([-157, 160], abs=0.001)
    for joint in srdf.iterfind("group_state/joint"):
        lower, upper = judge.model.joint(joint.attrib["name"]).range
        assert lower <= float(joint.attrib["value"]) <= upper

    # MoveIt plans nothing from a start that it finds colliding.
    allowed = [{each.attrib["link1"], each.attrib["link2"]} for each in srdf.iter("disable_collisions")]
    home = srdf.iterfind("group_state[@name='home']/joint")
    judge.pose({joint.attrib["name"]: float(joint.attrib["value"]) for joint in home})
    links = [judge.model.body(body).name for body in judge.model.geom_bodyid]
    assert len(links) > 20
    for one, other in itertools.combinations(range(len(links)), 2):
        if links[one] != links[other] and {links[one], links[other]} not in allowed:
            assert mujoco.mj_geomDistance(judge.model, judge.data, one, other, 1, None) > 0, (links[one], links[other])
    assert server.run("moveit", str(folder), "--config", "picarx").returncode == 1

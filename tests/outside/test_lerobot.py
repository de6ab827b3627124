"""The real LeRobot through reins, on the physics arm and judged by its trace."""

import json
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from itertools import pairwise
from pathlib import Path

import pytest
from harness import PATIENCE, Json, Server, until
from physics import FOLDED_DEG, POST, SWEPT_ZERO_DEG
from teleop import (
    DIVE_DEG,
    PROGRAMS,
    RAISED_DEG,
    BareArm,
    Command,
    angles_in,
    between,
    environment,
    hardest_touch,
    leader_in,
)

pytestmark = [pytest.mark.shared, pytest.mark.heavy]
MEASURED = {"zero_deg": SWEPT_ZERO_DEG, "margin_m": 0.003}
TURNED_DEG = [25, *RAISED_DEG[1:]]
BLOCK = {"name": "block", "at_m": [0.215, 0.0], "size_m": [0.025, 0.025, 0.025]}
SEND_PICTURES = """
import base64, time, cv2, numpy, zmq
socket = zmq.Context().socket(zmq.PUB)
print(socket.bind_to_random_port("tcp://127.0.0.1"), flush=True)
while True:
    jpeg = cv2.imencode(".jpg", numpy.full((64, 96, 3), int(time.time() * 30) % 256, numpy.uint8))[1]
    socket.send_json({"timestamps": {"top": time.time()}, "images": {"top": base64.b64encode(jpeg).decode()}})
    time.sleep(1 / 30)
"""
OPEN_DATASET = """
import json, sys
from lerobot.datasets import LeRobotDataset
data = LeRobotDataset("me/desk", root=sys.argv[1])
last = data[len(data) - 1]
print(json.dumps([data.num_episodes, len(data), last["action"].tolist(), list(last["observation.images.top"].shape)]))
"""
MAKE_POLICY = """
import sys, torch
from lerobot.datasets import LeRobotDatasetMetadata
from lerobot.policies import make_policy, make_pre_post_processors
from lerobot.policies.act.configuration_act import ACTConfig
torch.manual_seed(0)
meta = LeRobotDatasetMetadata("me/desk", root=sys.argv[1])
small = dict(dim_model=16, n_heads=2, dim_feedforward=16, n_encoder_layers=1, use_vae=False, chunk_size=10, n_action_steps=10)
config = ACTConfig(pretrained_backbone_weights=None, device="cpu", **small)
for part in [make_policy(config, ds_meta=meta), *make_pre_post_processors(config, dataset_stats=meta.stats)]:
    part.save_pretrained(sys.argv[2])
"""


@pytest.fixture
def ending() -> Iterator[ExitStack]:
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def leader(tmp_path: Path, ending: ExitStack) -> BareArm:
    ending.callback((made := leader_in(tmp_path / "leader")).end)
    return made


@pytest.fixture
def follower(tmp_path: Path, server: Server, ending: ExitStack) -> Callable[..., BareArm]:
    """Starts the physics arm and its server, given a scene and more of the config."""

    def make(scene: Json, **config: Json) -> BareArm:
        ending.callback((made := BareArm(tmp_path / "arm", {"max_volts": 14} | scene)).end)
        ending.callback(made.serve(server, arm=MEASURED, **config).end)
        return made

    return make


@pytest.fixture
def lerobot(tmp_path: Path, server: Server, ending: ExitStack) -> Callable[..., Command]:
    def start(name: str, *arguments: str) -> Command:
        made = Command(tmp_path, f"lerobot-{name}", "--robot.type=reins", f"--robot.url={server.url}", *arguments)
        ending.callback(made.end)
        return made

    return start


def python(home: Path, script: str, *arguments: object) -> str:
    command = [str(PROGRAMS / "python"), "-c", script, *map(str, arguments)]
    done = subprocess.run(
        command, env=environment(home), capture_output=True, text=True, timeout=6 * PATIENCE, check=False
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture
def camera(tmp_path: Path, ending: ExitStack) -> str:
    """The option for LeRobot's own network camera, which gets its pictures from a stand-in."""
    command = [str(PROGRAMS / "python"), "-c", SEND_PICTURES]
    sender = ending.enter_context(subprocess.Popen(command, env=environment(tmp_path), stdout=subprocess.PIPE))
    ending.callback(sender.kill)
    where = f"server_address: 127.0.0.1, port: {int(sender.stdout.readline())}, camera_name: top"
    return f"--robot.cameras={{top: {{type: zmq, {where}, width: 96, height: 64, fps: 30}}}}"


def await_stream(server: Server) -> None:
    until(lambda: server.tool("get_status")["stream"], "the stream")


def settle(arm: BareArm, pan_deg: float) -> None:
    until(lambda: abs(arm.order()["joints_deg"]["shoulder_pan"] - pan_deg) < 2, f"the pan to come to {pan_deg}°")


def test_it_waits_for_go_follows_the_leader_keeps_off_the_table_and_ends_with_a_stop(server, leader, follower, lerobot):
    arm = follower({"volts": 5, "things": [POST]})
    command = lerobot("teleoperate", *leader.options("teleop", "so101_leader"))
    command.await_words("Waiting for GO")
    assert not any(line["torque"] for line in arm.trace())
    server.cli("go")
    await_stream(server)
    leader.lead(lambda seconds: between(FOLDED_DEG, RAISED_DEG, seconds / 2), 3)
    server.cli("go", "--revoke")
    until(lambda: command.said.count("Waiting for GO") == 2, "it to wait again")
    server.cli("go")
    await_stream(server)
    began = leader.lead(lambda seconds: between(RAISED_DEG, DIVE_DEG, seconds), 3)
    until(lambda: arm.order()["tip_m"][2] < 0.02, "the tip to come down")
    assert "the table" in server.tool("get_status")["stream"]["held_back_by"]
    leader.lead(lambda seconds: between(DIVE_DEG, [-40, *DIVE_DEG[1:]], seconds / 2), 2)
    settle(arm, -40)
    assert hardest_touch(arm.trace(began), "table") < 3

    leader.lead(lambda seconds: between([-40, *DIVE_DEG[1:]], FOLDED_DEG, seconds / 2), 3)
    leader.lead(lambda seconds: between(FOLDED_DEG, [70, *FOLDED_DEG[1:]], seconds / 2), 3)
    assert 0 < arm.order()["touching"]["post"] < 6 and not server.tool("get_status")["stopped"]

    server.tool("stop", reason="a cat")
    assert command.status() == 1 and "a cat" in command.said.splitlines()[-1] and "Traceback" not in command.said


def test_a_streamed_pick_lifts_the_block_and_a_killed_sender_leaves_the_arm_holding(server, leader, follower, lerobot):
    def reach(height: float, jaw_deg: float) -> list[float]:
        return [*angles_in(leader.order(touch_m=[0.195, 0, height], tilt_deg=0))[:5], jaw_deg]

    way = [FOLDED_DEG, reach(0.06, 40), reach(0.005, 40), reach(0.005, -10), reach(0.06, -10)]
    leader.order(hold_deg=FOLDED_DEG)
    arm = follower({"things": [BLOCK]})
    server.cli("go")
    command = lerobot("teleoperate", *leader.options("teleop", "so101_leader"))
    command.await_words("SOLeader connected")
    await_stream(server)
    for start, end in pairwise(way):
        leader.lead(lambda seconds, start=start, end=end: between(start, end, seconds / 1.5), 2.5)
    until(lambda: arm.order()["things"]["block"]["at_m"][2] > 0.04, "the block to rise")
    assert hardest_touch(arm.trace(), "table") < 3

    leader.order(hold_deg=[-100, *way[-1][1:]])
    until(lambda: arm.order()["joints_deg"]["shoulder_pan"] < -3, "the arm to turn")
    command.end()
    until(lambda: not server.tool("get_status")["moving"], "the stream's end")
    time.sleep(1)
    held = arm.order()
    assert held["joints_deg"]["shoulder_pan"] > -80 and held["torque"] and held["things"]["block"]["at_m"][2] > 0.03


def test_it_records_replays_and_runs_a_policy_for_an_agent(server, leader, follower, lerobot, camera, tmp_path):
    data, policy = tmp_path / "data", tmp_path / "policy"
    rollout = [
        str(PROGRAMS / "lerobot-rollout"),
        "--robot.type=reins",
        camera,
        f"--policy.path={policy}",
        "--task=turn",
    ]
    server.env |= environment(tmp_path) | {"PATH": server.env["PATH"]}
    arm = follower({}, policies={"turn": {"summary": "Turns.", "command": rollout}}, tools={"max_seconds": 55})
    server.cli("go", "--minutes", "20")
    dataset = ["--dataset.repo_id=me/desk", f"--dataset.root={data}", "--play_sounds=false"]
    episodes = ["single_task=turn", "push_to_hub=false", "num_episodes=3", "episode_time_s=6", "reset_time_s=100"]
    recording = lerobot(
        "record",
        camera,
        *dataset,
        *(f"--dataset.{each}" for each in episodes),
        *leader.options("teleop", "so101_leader"),
    )
    recording.await_words("Recording episode 0")
    leader.lead(lambda seconds: between(FOLDED_DEG, TURNED_DEG, seconds / 2), 2)
    leader.lead(lambda seconds: between(TURNED_DEG, [25, *DIVE_DEG[1:]], seconds / 1.5), 1.5)
    # LeRobot has yet to save the episode that it has finished.
    recording.await_words("Reset the environment")
    server.tool("stop", reason="a cat")
    recording.status()
    assert "a cat" in recording.said and "Traceback" not in recording.said
    count, frames, action, shape = json.loads(python(tmp_path, OPEN_DATASET, data).splitlines()[-1])
    assert (count, shape) == (1, [3, 64, 96]) and frames > 60
    assert action[0] == pytest.approx(25 - SWEPT_ZERO_DEG[0], abs=1) and action[1] < DIVE_DEG[1] - 4, "what was sent"

    assert server.cli("reset")["ok"] and server.cli("go", "--minutes", "20")["ok"]
    assert server.tool("go_home")["ok"]
    began = time.monotonic()
    assert (replay := lerobot("replay", *dataset, "--dataset.episode=0")).status() == 0, replay.said
    settle(arm, 25)

    python(tmp_path, MAKE_POLICY, data, policy)
    assert server.tool("go_home")["ok"]
    start = angles_in(arm.order())
    answer = server.tool("run_policy", name="turn", seconds=3)
    assert answer["ok"] and answer["ran_seconds"] == pytest.approx(3, abs=0.5), answer
    assert max(abs(now - then) for now, then in zip(angles_in(arm.order()), start, strict=True)) > 10
    assert hardest_touch(arm.trace(began), "table") < 3


def test_the_older_units_mean_what_they_do_to_stock_lerobot(server, follower, tmp_path):
    script = """
import json, sys, time
from pathlib import Path
from lerobot.robots.so_follower import SOFollower, SOFollowerRobotConfig
from lerobot_robot_reins import Reins, ReinsConfig
if sys.argv[1].startswith("http"):
    robot = Reins(ReinsConfig(url=sys.argv[1], use_degrees=False))
    robot.connect()
    for _ in range(150):
        sent = robot.send_action({"shoulder_pan.pos": -30, "gripper.pos": 40})
        time.sleep(0.02)
    print(json.dumps([sent, robot.get_observation()]))
else:
    robot = SOFollower(SOFollowerRobotConfig(port=sys.argv[1], id="arm", calibration_dir=Path(sys.argv[2]), use_degrees=False))
    robot.bus.connect()
    print(json.dumps(robot.bus.sync_read("Present_Position")))
"""
    arm = follower({})
    server.cli("go")
    sent, seen = json.loads(python(tmp_path, script, server.url))
    server.end()
    stock = json.loads(python(tmp_path, script, arm.ready["port"], arm.folder))
    assert sent == pytest.approx({"shoulder_pan.pos": -30, "gripper.pos": 40}, abs=0.01)
    assert seen == pytest.approx({f"{name}.pos": value for name, value in stock.items()}, abs=1)
    assert stock["shoulder_pan"] == pytest.approx(-30, abs=1)

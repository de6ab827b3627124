"""The node as a ROS citizen: its arguments, parameters, signals and clock."""

import signal
import subprocess
from pathlib import Path

import pytest
from builtin_interfaces.msg import Time
from harness import PATIENCE, Server, until, wheels_turn
from rcl_interfaces.msg import Parameter, ParameterType, ParameterValue
from rcl_interfaces.srv import DescribeParameters, GetParameters, ListParameters, SetParameters
from reins.action import Drive, MoveJoints, Steer
from ros_peer import ABORTED, SUCCEEDED, Peer
from rosgraph_msgs.msg import Clock


def test_parameters_override_the_config_can_be_read_and_never_change(
    server: Server, peer: Peer, tmp_path: Path
) -> None:
    file = tmp_path / "parameters.yaml"
    file.write_text("/**:\n  ros__parameters:\n    tools:\n      disabled: [head]\n    base.max_seconds: 0.5\n")
    server.start("--go", "--ros-args", "--params-file", str(file), "-p", "base.max_seconds:=0.25")
    assert server.tool("head", pan=5)["code"] == "disabled"

    names = ["base.max_seconds", "tools.disabled", "use_sim_time", "server.token"]
    lease, disabled, sim_time, token = peer.call(GetParameters, "reins/get_parameters", names=names).values
    assert (lease.double_value, disabled.string_array_value, sim_time.bool_value) == (0.25, ["head"], False)
    assert token.type == ParameterType.PARAMETER_NOT_SET
    listed = peer.call(ListParameters, "reins/list_parameters", prefixes=["tools"]).result.names
    assert "tools.max_seconds" in listed and all(name.startswith("tools.") for name in listed)
    [described] = peer.call(DescribeParameters, "reins/describe_parameters", names=names[:1]).descriptors
    assert described.read_only and described.description

    longer = Parameter(name=names[0], value=ParameterValue(type=ParameterType.PARAMETER_DOUBLE, double_value=1.0))
    [result] = peer.call(SetParameters, "reins/set_parameters", parameters=[longer]).results
    assert not result.successful and "Restart" in result.reason
    assert peer.send(Drive, "drive", speed=0.2, duration=1.0).ends(SUCCEEDED).applied_duration == 0.25


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["-p", "arm.tabel_z:=0.0"], "arm.table_z"),
        (["-p", "base.max_seconds:=.nan"], "base.max_seconds"),
        (["-p", "use_sim_time:=3"], "use_sim_time"),
        (["-r", "nonsense"], "nonsense"),
        (["--params-file", "missing.yaml"], "missing.yaml"),
        (["--params-file", "wild.yaml"], "/**/reins"),
    ],
)
def test_bad_ros_arguments_are_refused_with_their_cause(
    server: Server, tmp_path: Path, arguments: list[str], cause: str
) -> None:
    (tmp_path / "wild.yaml").write_text("/**:\n  reins:\n    ros__parameters:\n      base.max_seconds: 0.1\n")
    command = server.command("--ros-args", *arguments)
    done = subprocess.run(
        command, env=server.env, cwd=tmp_path, capture_output=True, text=True, timeout=PATIENCE, check=False
    )
    assert done.returncode == 1 and cause in done.stdout + done.stderr and "panicked" not in done.stderr, done


def test_a_section_for_this_node_is_obeyed_or_refused_and_never_dropped(server: Server, tmp_path: Path) -> None:
    file, space = tmp_path / "parameters.yaml", server.namespace.lstrip("/")
    section = "{ros__parameters: {tools.disabled: [head]}}"
    arguments = ["--ros-args", "--params-file", str(file)]
    for text in [f"{space}: {{reins: {section}}}", f"{space}/reins: {section}"]:
        file.write_text(text)
        command = server.command(*arguments)
        done = subprocess.run(command, env=server.env, capture_output=True, text=True, timeout=PATIENCE, check=False)
        assert done.returncode == 1 and f"or /{space}/reins" in done.stdout + done.stderr, done
    file.write_text(f"/{space}: {{reins: {section}}}\nother: {{reins: {section}}}")
    assert server.start("--go", *arguments).tool("head", pan=5)["code"] == "disabled"


def test_other_nodes_keys_under_the_wildcard_are_passed_over_and_a_wrong_one_of_ours_is_not(
    server: Server, tmp_path: Path
) -> None:
    file = tmp_path / "parameters.yaml"
    shared = "/**: {ros__parameters: {frame_rate: 15.0, costmap: {size: [1, 2]}, tools.disabled: [head]%s}}\n"
    arguments = ["--ros-args", "--params-file", str(file)]
    for text, more, cause in [
        (shared % ", arm: {tabel_z: 0.0}", [], "arm.tabel_z"),
        (shared % "" + "reins: {ros__parameters: {frame_rate: 1.0}}", [], "frame_rate"),
        (shared % "", ["-p", "frame_rate:=1.0"], "frame_rate"),
    ]:
        file.write_text(text)
        command = server.command(*arguments, *more)
        done = subprocess.run(command, env=server.env, capture_output=True, text=True, timeout=PATIENCE, check=False)
        assert done.returncode == 1 and f"{cause}: unknown key" in done.stdout + done.stderr, done
    file.write_text(shared % "")
    assert server.start("--go", *arguments).tool("head", pan=5)["code"] == "disabled"


def test_the_node_a_service_and_an_action_can_be_renamed(server: Server, peer: Peer) -> None:
    server.start("--go", "--ros-args", "-r", "__node:=robot", "-r", "halt:=pause", "-r", "steer:=wheels/turn")
    assert peer.trigger("pause").success
    peer.send(Steer, "wheels/turn", angle=0.2).ends(SUCCEEDED)
    assert server.tool("steer", angle=5)["ok"]
    assert not peer.services("robot") & {"halt", "steer/_action/send_goal"}


def test_the_shipped_dds_profile_uses_no_shared_memory(server: Server) -> None:
    process = server.start().process
    assert process and "/dev/shm/fastrtps" not in Path(f"/proc/{process.pid}/maps").read_text()


def test_ros_can_be_turned_off(server: Server) -> None:
    assert server.start("--go", "--set", "ros.enabled=false").ready["ros"] is False
    assert server.tool("steer", angle=5)["ok"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_halts_the_robot_and_exits_with_zero(server: Server, peer: Peer, number: int) -> None:
    server.start("--go")
    peer.send(MoveJoints, "move_joints", names=["shoulder_pan"], positions=[1.6], max_joint_speed=0.09)
    peer.send(Drive, "drive", speed=0.1, duration=1.0)
    until(lambda: any(wheels_turn(line) and line["torque"] for line in server.trace()), "both to move")
    assert server.end(number) == 0
    assert not wheels_turn(server.truth()) and server.truth()["torque"]
    assert "no_go" in [line["code"] for line in server.audit() if line["event"] == "outcome"]


def test_a_frozen_clock_stamps_the_goals_and_stops_no_timer(server: Server, peer: Peer) -> None:
    server.start("--go", "--ros-args", "-p", "use_sim_time:=true", "-r", "/clock:=clock")
    clock, frozen = peer.publisher(Clock, "clock"), Time(sec=42)

    def is_followed() -> bool:
        clock.publish(Clock(clock=frozen))
        return bool(peer.send(Steer, "steer", angle=float("nan")).handle.stamp == frozen)

    until(is_followed, "the node to follow the clock")
    peer.send(Drive, "drive", speed=0.2, duration=0.2).ends(SUCCEEDED)
    assert server.truth()["car"]["x"] > 0.01 and not wheels_turn(server.truth())
    peer.action(MoveJoints, "move_joints")
    server.cli("go", "--minutes", "0.02")
    goal = peer.send(MoveJoints, "move_joints", names=["shoulder_pan"], positions=[1.6], max_joint_speed=0.09)
    assert goal.ends(ABORTED).outcome.code == "no_go"


def test_the_demo_cannot_be_pointed_at_a_robot(server: Server) -> None:
    done = server.run("demo", "--ros-args", "-r", f"__ns:={server.namespace}")
    assert done.returncode == 1 and "--ros-args" in done.stdout + done.stderr

"""`base.driver: ros`, judged by what a base with its own ROS stack is sent and where it ends up."""

import math
import subprocess
import time

import pytest
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Twist, TwistStamped, Vector3
from harness import PATIENCE, Server, envelope, tool_call, until
from ros_peer import Peer
from ros_stacks import Base, await_health, await_log, seconds, start_with_go
from rosgraph_msgs.msg import Clock
from std_msgs.msg import Float32

# What speed 60 is in the shipped config, in m/s.
FASTEST = 0.01 + (0.5 - 0.01) * 59 / 99


@pytest.mark.parametrize("command_type", ["twist_stamped", "twist", "ackermann"])
def test_each_command_type_carries_a_clamped_right_turn_and_ends_with_zero(server: Server, command_type: str) -> None:
    with Base(server.namespace, command_type, "range") as base:
        server.start("--config", "ros-base", "--set", f"base.ros.command_type={command_type}")
        await_health(server)
        assert server.tool("drive", speed=50)["code"] == "no_go"
        server.cli("go")
        base.run_for(0.3)
        assert base.commands == []

        assert server.tool("steer", angle=45)["angle"] == 30
        answer = server.tool("drive", speed=100, seconds=5)
        assert answer["ok"], answer
        until(lambda: base.commands[-1] == (0, 0), "the zero")
        rolling = [command for command in base.commands if command != (0, 0)]
        assert rolling and rolling == [pytest.approx((FASTEST, -FASTEST * math.tan(math.pi / 6) / 0.25))] * len(rolling)
        assert base.x > 0 > base.y
        assert all(
            each.frame_id == "base_link" and abs(seconds(each.stamp) - time.time()) < 60 for each in base.headers
        )

        assert server.tool("stop")["ok"]
        pose = server.tool("get_status")["base"]["pose"]
        assert [pose["x"], pose["y"], math.radians(pose["yaw_deg"])] == pytest.approx(
            [base.x, base.y, base.yaw], abs=0.002
        )
        assert not pose["estimated"]
        assert [base.node.count_publishers(topic) for topic in ("odom", "range")] == [1, 1]


@pytest.mark.parametrize("sensor", ["range", "scan"])
def test_a_base_halts_before_a_wall_and_may_back_away(server: Server, sensor: str) -> None:
    with Base(server.namespace, "twist_stamped", sensor) as base:
        base.wall = 0.7
        start_with_go(server, "ros-base")
        until(lambda: server.tool("ultrasonic")["distance_cm"] == 70, "the wall to be seen")
        assert until(lambda: server.tool("drive", speed=40, seconds=1).get("code"), "a refusal") == "obstacle"
        until(lambda: base.speed == 0, "the base to stand")
        assert base.wall - base.x == pytest.approx(0.3, abs=0.1)
        nearest = base.x
        assert server.tool("drive", speed=40, direction="backward")["ok"]
        assert base.x < nearest


def test_a_teleop_passes_through_the_limits_and_is_stamped_by_simulated_time(server: Server, peer: Peer) -> None:
    with Base(server.namespace, "twist_stamped", "range") as base:
        own_clock = ["-p", "use_sim_time:=true", "-r", f"/clock:={server.namespace}/clock"]
        start_with_go(server, "ros-base", "--ros-args", *own_clock)
        clock, teleop = peer.publisher(Clock, "clock"), peer.publisher(Twist, "reins/cmd_vel")

        def arrives() -> bool:
            clock.publish(Clock(clock=Time(sec=7)))
            teleop.publish(Twist(linear=Vector3(x=3.0)))
            return base.speed > 0 and base.headers[-1].stamp.sec == 7

        until(arrives, "a command with the simulated time")
        until(lambda: base.commands[-1] == (0, 0), "the dead-man's zero")
        assert max(base.commands) == pytest.approx((FASTEST, 0))


def test_odometry_that_ceases_during_a_drive_latches_a_stop(server: Server) -> None:
    with Base(server.namespace, "twist_stamped", "scan") as base:
        start_with_go(server, "ros-base")
        call = server.send(tool_call("drive_distance", {"distance_m": 0.9}))
        until(lambda: base.speed > 0, "the base to roll")
        base.reports = False
        assert envelope(call.getresponse())["code"] == "device"
        assert "odom has had no fresh odometry" in server.tool("get_status")["stop_reason"]
        until(lambda: base.commands[-1] == (0, 0), "the zero")


def test_a_stop_says_so_when_the_base_rolls_on(server: Server) -> None:
    with Base(server.namespace, "twist_stamped", "scan") as base:
        start_with_go(server, "ros-base")
        call = server.send(tool_call("drive_distance", {"distance_m": 0.9}))
        until(lambda: base.speed > 0, "the base to roll")
        base.obeys = False
        assert "its odometry does not show it at rest" in server.tool("stop")["error"]
        assert envelope(call.getresponse())["code"] == "stopped"
        assert base.commands[-1] == (0, 0)


def test_an_exit_ends_a_drive_with_a_zero(server: Server) -> None:
    with Base(server.namespace, "twist_stamped", "scan") as base:
        start_with_go(server, "ros-base")
        call = server.send(tool_call("drive_distance", {"distance_m": 0.9}))
        until(lambda: base.speed > 0, "the base to roll")
        assert server.end() == 0
        until(lambda: base.commands[-1] == (0, 0), "the zero")
        assert base.x < 0.8
        call.close()


def test_a_base_of_another_type_a_rival_and_a_wrong_input_are_each_named(
    server: Server, capfd: pytest.CaptureFixture[str]
) -> None:
    space = server.namespace
    with Base(space, "twist", "scan") as base:
        base.node.create_publisher(Float32, "range", 1)
        base.node.create_publisher(TwistStamped, "wheels", 1)
        server.start("--config", "ros-base")
        server.cli("go")
        unheard = f"nothing listens on {space}/cmd_vel for TwistStamped"
        until(lambda: unheard in server.tool("drive", speed=30)["error"], "the command's type to be named")
        server.end()
        assert "publishes on" not in capfd.readouterr().err

        server.start("--config", "ros-base", "--ros-args", "-r", "cmd_vel:=wheels")
        warnings = [
            f"{space}/stack publishes on {space}/wheels, past reins",
            f"{space}/stack offers {space}/range as std_msgs/msg/Float32, but base.ros.range must be a sensor_msgs/msg/Range",
        ]
        await_log(capfd, *warnings)


@pytest.mark.parametrize(
    "arguments",
    [
        ["--config", "ros-base", "--set", "base.ros.command=reins/cmd_vel"],
        ["--config", "ros-base", "--ros-args", "-r", "reins/cmd_vel:=cmd_vel"],
        ["--config", "ros-arm", "--set", "arm.ros.gripper_action=reins/gripper_controller/gripper_cmd"],
    ],
)
def test_a_config_that_would_hear_its_own_output_does_not_start(server: Server, arguments: list[str]) -> None:
    command = server.command(*arguments)
    done = subprocess.run(command, env=server.env, capture_output=True, text=True, timeout=PATIENCE, check=False)
    assert done.returncode == 1 and "would hear its own output" in done.stdout + done.stderr, done

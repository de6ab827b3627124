"""cmd_vel and ackermann_cmd: teleops that go silent, flood, lag or outlive a halt."""

import math
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Event, Thread
from typing import Any

import pytest
from ackermann_msgs.msg import AckermannDrive, AckermannDriveStamped
from geometry_msgs.msg import Twist, TwistStamped, Vector3
from harness import Json, Server, until, wheels_turn
from rclpy.time import Time
from ros_peer import Peer
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore
from std_msgs.msg import Header

BAG = Path(__file__).parents[3] / "shared/data/recordings/turtlebot3_walker_db3"
LEASE = 0.5


def twist(speed: float, yaw_rate: float = 0.0) -> Twist:
    return Twist(linear=Vector3(x=speed), angular=Vector3(z=yaw_rate))


@contextmanager
def sending(publisher: Any, message: Any, pause: float = 0.05) -> Iterator[None]:
    done = Event()

    def send() -> None:
        while not done.wait(pause):
            publisher.publish(message)

    thread = Thread(target=send)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def events(server: Server, kind: str) -> list[Json]:
    return [line for line in server.audit() if line["event"] == kind]


def until_refused(server: Server, code: str, words: str = "") -> None:
    until(lambda: any(each["code"] == code and words in each["message"] for each in events(server, "outcome")), code)


def until_wheels(server: Server, turn: bool) -> Json:
    return until(lambda: wheels_turn(line := server.truth()) == turn and line, f"the wheels to be turning: {turn}")


def test_wheels_turn_only_on_a_lease_a_teleop_that_goes_silent(server: Server, peer: Peer) -> None:
    server.start()
    cmd_vel = peer.publisher(Twist, "cmd_vel")
    with sending(cmd_vel, twist(0.15, 0.5)):
        until_refused(server, "no_go")
        server.cli("go")
        until_refused(server, "cancelled", "began before")
        server.assert_nothing_moved()
    with sending(cmd_vel, twist(0.0)):
        until(lambda: events(server, "command")[-1]["command"].get("speed") == 0, "the zero")
    with sending(cmd_vel, twist(0.15, 0.5)):
        until(lambda: server.truth()["car"]["yaw"] > 0.4, "a left turn that outlasts a lease")
    assert abs(server.truth()["steer_deg"]) == pytest.approx(math.degrees(math.atan(0.5 * 0.095 / 0.15)), abs=1)
    until_wheels(server, False)
    until_refused(server, "cancelled", "went silent")
    assert not server.tool("get_status")["stopped"]


def test_stamped_commands_drive_unless_they_are_old(server: Server, peer: Peer) -> None:
    server.start("--go", "--set", "ros.stamped_cmd_vel=true")
    cmd_vel, old = peer.publisher(TwistStamped, "cmd_vel"), Header(stamp=Time(seconds=1).to_msg())
    for message, code in [
        (TwistStamped(header=old, twist=twist(0.2)), "out_of_range"),
        (TwistStamped(twist=twist(0.0, 1.0)), "unreachable"),
    ]:
        with sending(cmd_vel, message):
            until_refused(server, code)
    server.assert_nothing_moved()

    with sending(cmd_vel, TwistStamped(twist=twist(0.15))):
        assert until_wheels(server, True)["left"] > 0
    until_wheels(server, False)
    back = AckermannDriveStamped(drive=AckermannDrive(speed=-0.15, steering_angle=2.0))
    with sending(peer.publisher(AckermannDriveStamped, "ackermann_cmd"), back):
        line = until_wheels(server, True)
        assert line["left"] < 0 and abs(line["steer_deg"]) == pytest.approx(30, abs=1)


def test_stop_always_wins_over_a_flood_and_nothing_plays_out_after_it(server: Server, peer: Peer) -> None:
    server.start("--go")
    cmd_vel = peer.publisher(Twist, "cmd_vel", 1000)
    began = time.monotonic()
    with sending(cmd_vel, twist(0.1), pause=0.0001):
        until_wheels(server, True)
        assert peer.trigger("halt").success and not wheels_turn(server.truth())
        until_refused(server, "cancelled", "began before")
        assert not wheels_turn(server.truth())
    with sending(cmd_vel, twist(0.0)):
        until(lambda: events(server, "command")[-1]["command"].get("speed") == 0, "the zero")
    with sending(cmd_vel, twist(0.1), pause=0.0001):
        until_wheels(server, True)
        assert peer.trigger("stop").success
        stopped = time.monotonic()
    server.cli("reset")
    time.sleep(LEASE)
    server.cli("go")
    time.sleep(LEASE)
    assert not any(wheels_turn(line) for line in server.trace() if line["t"] > stopped)
    assert len(events(server, "command")) < 50 * (time.monotonic() - began)


def test_nothing_old_moves_the_robot_after_a_freeze(server: Server, peer: Peer) -> None:
    server.start("--go")
    cmd_vel = peer.publisher(Twist, "cmd_vel")
    with sending(cmd_vel, twist(0.0)):
        until(lambda: [each for each in events(server, "command") if each["source"] == "ros_topic"], "the zero")
    server.freeze()
    with sending(cmd_vel, twist(0.2)):
        time.sleep(0.2)
    time.sleep(LEASE)
    server.send_signal(signal.SIGCONT)
    time.sleep(LEASE)
    server.assert_nothing_moved()
    with sending(cmd_vel, twist(0.2)):
        until_wheels(server, True)


def test_a_freeze_is_no_pause_of_a_teleop_that_a_halt_has_ended(server: Server, peer: Peer) -> None:
    server.start("--go")
    cmd_vel = peer.publisher(Twist, "cmd_vel")
    with sending(cmd_vel, twist(0.1)):
        until_wheels(server, True)
        assert peer.trigger("halt").success
        halted = time.monotonic()
        until_refused(server, "cancelled", "began before")
        server.freeze()
        time.sleep(2 * LEASE)
        before = len(events(server, "outcome"))
        server.send_signal(signal.SIGCONT)
        time.sleep(2 * LEASE)
        until(lambda: len(events(server, "outcome")) > before, "the teleop to be heard again")
    assert not any(wheels_turn(line) for line in server.trace() if line["t"] > halted)
    time.sleep(3 * LEASE)
    with sending(cmd_vel, twist(0.1)):
        until_wheels(server, True)


def test_old_stamps_are_no_pause_of_a_teleop_that_a_halt_has_ended(server: Server, peer: Peer) -> None:
    server.start("--go", "--set", "ros.stamped_cmd_vel=true")
    cmd_vel = peer.publisher(TwistStamped, "cmd_vel")
    message = TwistStamped(header=Header(stamp=Time(seconds=1).to_msg()), twist=twist(0.1))
    with sending(cmd_vel, message):
        until_refused(server, "out_of_range")
        assert peer.trigger("halt").success
        message.header = Header()
        until_refused(server, "cancelled", "began before")
    server.assert_nothing_moved()


@pytest.mark.shared
def test_a_turtlebots_bag_published_live_ends_with_the_wheels_at_zero(
    server: Server, peer: Peer, tmp_path: Path
) -> None:
    hall = tmp_path / "hall.yaml"
    hall.write_text("walls: [{from_m: [3.5, -2], to_m: [3.5, 2]}]")
    server.start("--go", "--set", f"sim.world={hall}")
    cmd_vel = peer.publisher(Twist, "cmd_vel")
    with AnyReader([BAG], default_typestore=get_typestore(Stores.ROS2_HUMBLE)) as bag:
        messages = list(bag.messages([each for each in bag.connections if each.topic == "/cmd_vel"]))
    # At four times its pace, and as the bytes that were recorded.
    began, first = time.monotonic(), messages[0][1]
    for _, nanoseconds, data in messages:
        time.sleep(max(0.0, began + (nanoseconds - first) / 4e9 - time.monotonic()))
        cmd_vel.publish(bytes(data))
    until_refused(server, "unreachable", "on the spot")
    car = until_wheels(server, False)["car"]
    assert car["x"] > 0.3 and car["yaw"] == pytest.approx(0, abs=0.01)
    assert all(line["left"] == line["right"] >= 0 or 0 in (line["left"], line["right"]) for line in server.trace())


def test_a_publisher_of_the_wrong_type_is_named(server: Server, peer: Peer, capfd: pytest.CaptureFixture[str]) -> None:
    server.start()
    peer.node.create_publisher(TwistStamped, "cmd_vel", 1)
    until(lambda: "ros.stamped_cmd_vel" in capfd.readouterr().err, "the warning")

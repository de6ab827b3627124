"""An owner's first hour, with `reins sim` for hardware: doctor, calibrate, the lock, and a stop with no server."""

import json
import os
import signal
import subprocess
from collections.abc import Callable

import pytest
from harness import PATIENCE, REINS, Json, Server, envelope, tool_call, until, wheels_turn
from stand_in import StandIn

Start = Callable[..., StandIn]


def doctor(robot: StandIn, *settings: str) -> dict[str, Json]:
    answer = robot.server.cli("doctor", "--json", "--config", str(robot.config), *(f"--set={s}" for s in settings))
    checks = {check["check"]: check for check in answer["checks"]}
    assert answer["ok"] == all(check["verdict"] != "failure" for check in checks.values())
    return checks


def test_doctor_passes_a_sound_robot_and_moves_nothing(stand_in: Start, server: Server) -> None:
    checks = doctor(stand_in(), "cameras.head.backend=none")
    assert {check["verdict"] for check in checks.values()} == {"ok"}, checks
    assert {"arm port", "gripper", "arm calibration", "hat", "battery", "grayscale", "ultrasonic", "ros"} <= set(checks)
    assert "servo 6, STS3215, firmware 3.10" in checks["gripper"]["message"]
    server.assert_nothing_moved()


@pytest.mark.parametrize(
    ("world", "check", "verdict", "cure"),
    [
        ("faults: [{servos_gone: [elbow_flex]}]", "elbow_flex", "failure", "Check its cable"),
        ("faults: [{servos_hot: [gripper]}]", "gripper", "failure", "let it cool"),
        ("faults: [{servos_overvolted: [wrist_roll]}]", "wrist_roll", "failure", "Unplug the supply"),
        ("faults: [{servos_overloaded: [shoulder_lift]}]", "shoulder_lift", "failure", "Free the joint"),
        ("faults: [{packets_lost_percent: 100}]", "servos", "failure", "power supply"),
        ("faults: [{i2c_gone: true}]", "hat", "failure", "Seat it on the header"),
        ("faults: [{ultrasonic_stuck: true}]", "ultrasonic", "failure", "cable"),
        ("faults: [{ultrasonic_dead: true}]", "ultrasonic", "failure", "cable"),
        ("car: {battery_v: 6.4}", "battery", "failure", "Charge it"),
        ("car: {battery_v: 7.0}", "battery", "warning", "Charge it soon"),
        ("cliffs: [{x_m: [0.11, 1], y_m: [-1, 1]}]", "grayscale", "failure", "reins calibrate car"),
    ],
)
def test_doctor_gives_each_fault_its_cure(stand_in: Start, world: str, check: str, verdict: str, cure: str) -> None:
    robot = stand_in("so101-picarx", world)
    found = doctor(robot)[check]
    assert found["verdict"] == verdict and cure in found["message"], found
    robot.server.assert_nothing_moved()


def test_doctor_gives_a_missing_port_and_a_wrong_file_their_cures(stand_in: Start) -> None:
    robot = stand_in()
    folder = robot.config.parent
    checks = doctor(robot, f"arm.port={folder}/none", f"base.i2c={folder}/none")
    assert "USB cable" in checks["arm port"]["message"] and "raspi-config" in checks["i2c"]["message"]

    calibration = json.loads((folder / "arm.json").read_text())
    calibration["wrist_flex"]["homing_offset"] += 1
    (folder / "arm.json").write_text(json.dumps(calibration))
    (folder / "picar-x.conf").write_text("cliff_reference = [500, 500, 500]\n\n")
    checks = doctor(robot)
    assert checks["arm calibration"]["verdict"] == "failure" and "wrist_flex" in checks["arm calibration"]["message"]
    assert checks["grayscale"]["verdict"] == "warning" and "no cliff levels" in checks["grayscale"]["message"]


@pytest.mark.parametrize("config", ["so101", "picarx"])
def test_a_second_reins_is_kept_off_the_hardware_until_the_first_dies(
    stand_in: Start, servers: Callable[[], Server], config: str
) -> None:
    robot = stand_in(config)
    first, second = robot.serve(), servers()
    assert first.process
    for command in [second.command()[1:4], ["doctor"], ["calibrate", "arm" if config == "so101" else "car"]]:
        done = second.run(*command, "--config", str(robot.config))
        assert done.returncode == 1 and f"another reins (process {first.process.pid})" in done.stdout + done.stderr
    first.end(signal.SIGKILL)
    assert second.start("--config", str(robot.config)).cli("status")["ok"]
    second.end()
    first.assert_nothing_moved()


def test_the_first_moves_of_the_manual_work_from_an_arm_folded_at_rest(stand_in: Start, server: Server) -> None:
    arm = stand_in("so101", "{arm: {joints_deg: [-4, -103, 97, 70, -65], sags: true, falls: true}, blocks: []}")
    arm.serve()
    assert server.cli("go-home", "--dry-run")["ok"] and not server.truth()["torque"]
    for command in [["go-home"], ["move-joints", "--shoulder-pan", "10", "--speed-dps", "10"], ["park"]]:
        assert arm.patiently(*command)["ok"]
    until(lambda: not server.truth()["torque"], "the parked arm to be limp")


def test_a_pulled_cable_ends_a_move_and_nothing_moves_when_the_arm_is_back(stand_in: Start, server: Server) -> None:
    arm, port = stand_in("so101"), server.state.with_name("port")
    port.symlink_to(arm.ready["arm_port"])
    arm.serve("--set", f"arm.port={port}").cli("go")
    moving = server.send(tool_call("move_joints", {"shoulder_pan": 100, "speed_dps": 5}))
    until(lambda: server.truth()["torque"], "the move to begin")
    arm.unplug()
    assert envelope(moving.getresponse())["code"] == "device"
    assert "USB cable" in server.cli("status")["faults"][0]

    server.trace_path.unlink()
    arm = stand_in("so101")
    port.unlink()
    port.symlink_to(arm.ready["arm_port"])
    until(lambda: not server.cli("status")["faults"], "the server to find the arm again")
    assert server.cli("status")["stopped"]
    server.assert_nothing_moved()
    assert arm.patiently("move-joints", "--shoulder-pan", "5")["ok"]


def test_a_real_robot_gets_no_go_from_a_flag(stand_in: Start, server: Server) -> None:
    done = server.run(*server.command("--config", str(stand_in().config), "--go")[1:])
    assert done.returncode == 1 and "reins go" in done.stderr


@pytest.mark.parametrize("fate", [signal.SIGKILL, signal.SIGSTOP])
def test_stop_reaches_the_hardware_past_a_dead_or_frozen_server(stand_in: Start, server: Server, fate: int) -> None:
    robot = stand_in("so101-picarx", "arm: {torque: true}")
    robot.serve()
    guard = until(robot.guard, "a guard") or 0

    def lose_both() -> None:
        server.freeze()
        os.kill(guard, signal.SIGKILL)
        server.send_signal(fate)

    robot.interrupt_drive(lose_both)
    assert server.truth()["torque"]
    answer = server.cli("stop", "--reason", "a hand is near")
    assert answer["ok"] and "without a server" in answer["message"], answer
    until(lambda: not (server.truth()["torque"] or wheels_turn(server.truth())), "the robot to be safe")
    if fate == signal.SIGKILL:
        server.end()
        robot.serve()
    server.send_signal(signal.SIGCONT)
    until(lambda: server.cli("status")["stopped"], "the server to obey")
    assert not server.truth()["torque"]


@pytest.mark.parametrize("fate", [None, signal.SIGKILL, signal.SIGSTOP])
def test_release_makes_a_raised_arm_limp_that_a_stop_leaves_holding(stand_in: Start, server: Server, fate: int) -> None:
    stand_in("so101", "arm: {torque: true, joints_deg: [0, 0, 0, 0, 0]}").serve()
    if fate:
        server.freeze()
        server.send_signal(fate)
    assert server.cli("stop")["ok"] and server.truth()["torque"]
    assert "the arm is limp" in server.cli("release")["message"]
    until(lambda: not server.truth()["torque"], "the arm to be limp")


def test_a_stop_that_cannot_reach_the_hardware_says_so_and_latches(stand_in: Start, server: Server) -> None:
    robot = stand_in()
    robot.serve()
    robot.end()
    answer = server.cli("stop")
    assert answer["code"] == "device" and "Cut the robot's power" in answer["error"]
    assert server.start().cli("status")["stopped"]


def test_a_car_that_was_never_calibrated_learns_its_floor_and_stops_for_a_drop(stand_in: Start, server: Server) -> None:
    car = stand_in("picarx", "cliffs: [{x_m: [0.4, 1], y_m: [-1, 1]}]", "cameras.head.backend=none")
    car.config.with_name("picar-x.conf").write_text("picarx_dir_servo = 0\n")
    assert doctor(car)["car calibration"]["message"].endswith("picar-x.conf")
    car.serve()
    answer = car.patiently("drive-distance", "--distance-m", "1")
    assert answer["code"] == "obstacle" and "cliff" in answer["error"] and server.truth()["car"]["x"] < 0.3, answer


def test_a_car_with_no_head_drives_and_offers_no_head(stand_in: Start, server: Server) -> None:
    car = stand_in("picarx", "", "base.head=false")
    car.serve()
    tools = json.load(server.post({"jsonrpc": "2.0", "id": 1, "method": "tools/list"}))["result"]["tools"]
    assert {"head", "drive", "move_to_pose"} & {tool["name"] for tool in tools} == {"drive"}
    assert car.patiently("head", "--pan", "10")["code"] == "unknown_tool"
    assert car.patiently("drive", "--speed", "30", "--seconds", "0.2")["ok"]
    until(lambda: server.truth()["car"]["x"] > 0.01, "the car to have moved")


def test_the_python_skills_variables_lower_the_limits(stand_in: Start, server: Server) -> None:
    car = stand_in("picarx")
    server.env |= {"PICARX_MAX_SPEED": "20", "PICARX_MAX_ANGLE": "10"}
    car.serve()
    assert car.patiently("drive", "--speed", "60", "--seconds", "0.1")["speed"] == 20
    assert car.patiently("head", "--pan", "45")["pan"] == 10
    assert car.patiently("steer", "--angle", "-30")["angle"] == -10
    until(lambda: server.truth()["steer_deg"] == pytest.approx(-10, abs=0.5), "the wheels to point left")
    assert max(line["left"] for line in server.trace()) == pytest.approx(0.6, abs=0.001)
    server.env["PICARX_MAX_SPEED"] = "fast"
    assert "PICARX_MAX_SPEED" in doctor(car)["limits"]["message"]


def test_a_large_trim_is_applied_and_doctor_says_to_refit_the_horn(stand_in: Start, server: Server) -> None:
    car = stand_in("picarx", "", "base.head=false")
    car.config.with_name("picar-x.conf").write_text("picarx_dir_servo = 33.2\n\n")
    check = doctor(car)["car calibration"]
    assert check["verdict"] == "warning" and "horn should be refitted" in check["message"]
    car.serve()
    assert car.patiently("steer", "--angle", "-20")["ok"]
    until(lambda: server.truth()["steer_deg"] == pytest.approx(13.2, abs=0.5), "the trimmed angle")


def test_calibrate_car_tries_a_trim_on_the_car_and_the_server_uses_it(stand_in: Start, server: Server) -> None:
    car = stand_in("picarx", "", "base.head=false")

    def calibrates() -> bool:
        server.state.joinpath("latch.json").unlink(missing_ok=True)
        command = [REINS, "calibrate", "car", "--config", car.config]
        done = subprocess.run(command, env=server.env, input=b"y\n-4\n\nn\nn\nn\nn\n", timeout=PATIENCE, check=False)
        return done.returncode == 0

    until(calibrates, "a dialogue with no stall")
    assert "picarx_dir_servo = -4\n" in car.config.with_name("picar-x.conf").read_text()
    car.serve()
    assert car.patiently("steer", "--angle", "20")["ok"]
    until(lambda: server.truth()["steer_deg"] == pytest.approx(16, abs=0.5), "the trimmed angle")
